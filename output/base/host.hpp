// What a process knows of the host that it runs on.
#pragma once

#include <filesystem>
#include <string>

namespace commtrail {

std::string host_name();
/// Empty if the variable is not set.
std::string environment_value(const char* variable);
/// TMPDIR, or else /tmp.
std::string temporary_folder();
/// The path of the program `name` in the first of the colon-separated `folders` that has it. A name with a slash is not
/// searched for. Relative paths count from `directory`. Empty if there is no such program.
std::filesystem::path find_program(const std::string& name, const std::string& folders = environment_value("PATH"),
                                   const std::filesystem::path& directory = {});

}  // namespace commtrail
