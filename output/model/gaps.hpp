// The kinds of gap that tools act on. Archives keep a gap as a sentence alone, so its wording is part of their format.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace commtrail::gap {

// What is missing on some ranks. `Definitions::gaps` has it after their names and a colon.
std::string cut_short(std::string_view reason);
std::string no_journal();
std::string live_file_is(std::string_view file_name, std::string_view state);
std::string only_recent_events(uint64_t budget_bytes);
std::string missing_blocks(uint32_t thread, size_t missing, size_t written);

/// Whether this one of `Definitions::gaps` means that the last calls of some ranks are unknown.
bool hides_the_end(std::string_view sentence);
/// Whether it means that their events may begin later than their calls did.
bool may_hide_the_start(std::string_view sentence);

}  // namespace commtrail::gap
