// Explains why a command that succeeded has left no trace.
#pragma once

#include <string>
#include <vector>

namespace commtrail::cli {

/// The cause where the words of `command` show one, and else the likely causes.
std::string untraced_cause(const std::vector<std::string>& command);

}  // namespace commtrail::cli
