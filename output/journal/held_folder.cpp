#include "output/journal/held_folder.hpp"

#include <fcntl.h>

#include "output/base/error.hpp"

namespace commtrail {
namespace fs = std::filesystem;

HeldFolder::HeldFolder(const fs::path& path) : file_(path, O_PATH | O_DIRECTORY) {}

fs::path HeldFolder::find() const {
    fs::path handle;
    try {
        handle = fmt::format("/proc/self/fd/{}", file_.checked_descriptor());
    } catch (const Error&) {
        return name();  // The program has closed the descriptor.
    }
    std::error_code absent;
    if (!fs::exists(handle, absent) || fs::equivalent(name(), handle, absent)) return name();
    // The kernel does not know the new name if another node has renamed the folder.
    const fs::path new_name = fs::read_symlink(handle, absent);
    return fs::equivalent(new_name, handle, absent) ? new_name : handle;
}

}  // namespace commtrail
