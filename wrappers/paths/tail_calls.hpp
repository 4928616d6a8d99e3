// Finds the functions that jumped to MPI as their last act, and so have no frame on the stack. For x86-64.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "wrappers/paths/code_map.hpp"

namespace commtrail {

/// The frames that are missing between `path` and the MPI function `callee`, from the innermost outwards. None where
/// the code leaves any doubt. The modules of `path` must be on the calling thread's stack.
std::vector<CodeAddress> find_tail_calls(std::span<const CodeAddress> path, std::string_view callee);

}  // namespace commtrail
