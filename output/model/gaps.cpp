#include "output/model/gaps.hpp"

#include <fmt/core.h>

#include "output/base/labels.hpp"

namespace commtrail::gap {
namespace {

constexpr std::string_view cut_short_start = "recording was cut short: ";
constexpr std::string_view live_file_end = ", so the last calls may be lost";
constexpr std::string_view only_recent_start = "only the most recent events were kept";
constexpr std::string_view missing_blocks_start = "thread ";
constexpr std::string_view missing_blocks_end = " blocks";

std::string_view after_ranks(std::string_view sentence) {
    const size_t colon = sentence.find(": ");
    return colon == std::string_view::npos ? sentence : sentence.substr(colon + 2);
}

}  // namespace

std::string cut_short(std::string_view reason) { return fmt::format("{}{}", cut_short_start, reason); }

std::string no_journal() { return "no journal was found"; }

std::string live_file_is(std::string_view file_name, std::string_view state) {
    return fmt::format("{} is {}{}", file_name, state, live_file_end);
}

std::string only_recent_events(uint64_t budget_bytes) {
    return fmt::format("{} (--max-size {})", only_recent_start, bytes_label({budget_bytes}));
}

std::string missing_blocks(uint32_t thread, size_t missing, size_t written) {
    return fmt::format("{}{} lacks {} of its {}{}", missing_blocks_start, thread, missing, written, missing_blocks_end);
}

bool hides_the_end(std::string_view sentence) {
    const std::string_view what = after_ranks(sentence);
    return what.starts_with(cut_short_start) || what == no_journal() || what.ends_with(live_file_end);
}

bool may_hide_the_start(std::string_view sentence) {
    const std::string_view what = after_ranks(sentence);
    return what.starts_with(only_recent_start) ||
           (what.starts_with(missing_blocks_start) && what.ends_with(missing_blocks_end));
}

}  // namespace commtrail::gap
