// How every command spells sizes, times, counts and ranks.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "commset/ids.hpp"

namespace commtrail {

/// `512 B`, `4 KiB`, `1.5 MiB`.
std::string bytes_label(Bytes bytes);
/// `850 ns`, `12.3 ms`, `0.40 s`.
std::string seconds_label(double seconds);
/// `61%`, or `0.4%` below 10%.
std::string percent_label(double share);
/// `1,234,567`.
std::string count_label(uint64_t count);
/// `1 rank`, `4,096 ranks`.
std::string count_label(uint64_t count, std::string_view thing);
/// `rank 3` or `ranks 0-7,9`, from sorted ranks. A long list ends with how many are left out.
std::string ranks_label(std::span<const WorldRank> ranks);
/// `text` with control characters and invalid UTF-8 escaped as `\xNN`, so that a name cannot control the terminal.
std::string printable(std::string_view text);

}  // namespace commtrail
