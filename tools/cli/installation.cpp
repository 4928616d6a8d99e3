#include "tools/cli/installation.hpp"

#include <algorithm>

namespace commtrail::cli {
namespace fs = std::filesystem;
namespace {

fs::path library_folder() {
    const fs::path from_programs = fs::path(COMMTRAIL_LIBDIR).lexically_relative(COMMTRAIL_BINDIR);
    return (fs::read_symlink("/proc/self/exe").parent_path() / from_programs).lexically_normal();
}

}  // namespace

fs::path preload_library() { return library_folder() / "libcommtrail.so"; }

fs::path backend_folder() { return library_folder() / "commtrail"; }

std::vector<std::string> installed_mpis() {
    std::vector<std::string> names;
    std::error_code none_installed;
    for (const fs::directory_entry& entry : fs::directory_iterator(backend_folder(), none_installed)) {
        if (entry.is_directory() && fs::exists(entry.path() / "backend.so")) names.push_back(entry.path().filename());
    }
    std::sort(names.begin(), names.end());
    return names;
}

}  // namespace commtrail::cli
