// Names the nearest right word for a mistyped one.
#pragma once

#include <span>
#include <string>
#include <string_view>

namespace commtrail {

/// `; did you mean WORD?`, or empty if nothing in `known` is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string> known, size_t most_edits = 6);

}  // namespace commtrail
