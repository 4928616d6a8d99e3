#include "output/base/host.hpp"

#include <unistd.h>

#include <sstream>

namespace commtrail {
namespace fs = std::filesystem;

std::string host_name() {
    char name[256] = {};
    gethostname(name, sizeof name - 1);
    return name;
}

std::string environment_value(const char* variable) {
    const char* value = std::getenv(variable);
    return value != nullptr ? value : "";
}

std::string temporary_folder() {
    const std::string chosen = environment_value("TMPDIR");
    return chosen.empty() ? "/tmp" : chosen;
}

std::filesystem::path find_program(const std::string& name, const std::string& folders, const fs::path& directory) {
    const auto runs = [&](const fs::path& file) {
        std::error_code absent;
        return fs::is_regular_file(directory / file, absent) && access((directory / file).c_str(), X_OK) == 0;
    };
    if (name.find('/') != std::string::npos) return runs(name) ? name : "";
    std::istringstream list(folders);
    for (std::string folder; std::getline(list, folder, ':');) {
        fs::path file = fs::path(folder.empty() ? "." : folder) / name;
        if (runs(file)) return file;
    }
    return {};
}

}  // namespace commtrail
