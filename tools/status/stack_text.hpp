// The stacks of a status as text: what several threads have in common, and where ranks have crashed.
#pragma once

#include <span>

#include "tools/status/status.hpp"

namespace commtrail {

/// `ranks 0-3,7`, from sorted numbers that may repeat.
std::string ranks_label(std::span<const int32_t> numbers);

/// Of the innermost frames in the C library, it keeps only the one that the program has called.
std::span<const PathFrame> without_library_internals(std::span<const PathFrame> stack);

/// Equal for stacks of the same functions, at whichever lines.
std::string functions_key(std::span<const PathFrame> stack);

/// The frames from the innermost outwards, as far as all `stacks` have the same functions. A frame has its place only
/// if all agree on that.
CallPath common_frames(const std::vector<std::span<const PathFrame>>& stacks);

/// Empty if no rank has crashed.
std::string crashes_text(const Status& status);

}  // namespace commtrail
