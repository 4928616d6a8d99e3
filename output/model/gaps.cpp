#include "output/model/gaps.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <sstream>

namespace commtrail {
namespace {

constexpr std::array<std::string_view, raw(GapKind::left_out) + 1> kind_names{
    "note",           "unfinished", "died_of_signal",  "paused",
    "cut_short",      "no_journal", "last_calls_lost", "only_recent_events",
    "missing_blocks", "damaged",    "left_out"};

/// Adds the rising ranks of a list such as `0-3,7`, up to the first character that does not belong to it.
void read_ranks(std::istream& list, size_t ranks, Gap& gap) {
    for (int64_t first = 0; list >> first;) {
        int64_t last = first;
        if (list.peek() == '-') list.ignore() >> last;
        first = std::max<int64_t>(first, gap.ranks.empty() ? 0 : raw(gap.ranks.back()) + 1);
        for (; first <= last && static_cast<size_t>(first) < ranks; ++first)
            gap.ranks.push_back(static_cast<WorldRank>(first));
        if (list.get() != ',') return;
    }
}

}  // namespace

bool lacks_events(const std::vector<Gap>& gaps) {
    return std::any_of(gaps.begin(), gaps.end(), [](const Gap& gap) { return gap.kind != GapKind::note; });
}

std::vector<std::string> sentences_of(const std::vector<Gap>& gaps) {
    std::vector<std::string> sentences;
    sentences.reserve(gaps.size());
    for (const Gap& gap : gaps) sentences.push_back(gap.sentence);
    return sentences;
}

std::vector<std::string> kind_and_ranks_texts(const Gap& gap) {
    constexpr size_t longest = 4000;  // A text must fit one OTF2 record.
    const std::string kind(kind_names.at(raw(gap.kind)));
    std::vector<std::string> texts{kind};
    for (size_t first = 0, last = 0; first < gap.ranks.size(); first = ++last) {
        while (last + 1 < gap.ranks.size() && raw(gap.ranks[last + 1]) == raw(gap.ranks[last]) + 1) ++last;
        std::string& text = texts.back().size() > longest ? texts.emplace_back(kind) : texts.back();
        text += fmt::format("{}{}", text == kind ? ' ' : ',', raw(gap.ranks[first]));
        if (last > first) text += fmt::format("-{}", raw(gap.ranks[last]));
    }
    return texts;
}

void read_kind_and_ranks(std::string_view text, size_t ranks, Gap& gap) {
    std::istringstream words{std::string(text)};
    std::string name;
    words >> name;
    const auto* const known = std::find(kind_names.begin(), kind_names.end(), name);
    gap.kind = known != kind_names.end() ? static_cast<GapKind>(known - kind_names.begin()) : GapKind::damaged;
    read_ranks(words, ranks, gap);
}

GapKind gap_kind_of_version_1(std::string_view text) {
    if (text.starts_with("recording was cut short: ")) return GapKind::cut_short;
    if (text.starts_with("recording was paused")) return GapKind::paused;
    if (text.starts_with("only the most recent events were kept")) return GapKind::only_recent_events;
    if (text.starts_with("thread ") && text.ends_with(" blocks")) return GapKind::missing_blocks;
    if (text.ends_with(", so the last calls may be lost")) return GapKind::last_calls_lost;
    if (text == "no journal was found") return GapKind::no_journal;
    if (text == "still running" || text == "stopped without finishing MPI_Finalize") return GapKind::unfinished;
    return text == "not unpacked (--ranks)" ? GapKind::left_out : GapKind::damaged;
}

Gap gap_of_version_1(const std::string& sentence, size_t ranks) {
    const size_t colon = sentence.find(": ");
    Gap gap{gap_kind_of_version_1(sentence.substr(colon == std::string::npos ? 0 : colon + 2)), {}, sentence};
    std::istringstream words(sentence);
    if (std::string first; words >> first && first.starts_with("rank")) read_ranks(words, ranks, gap);
    return gap;
}

}  // namespace commtrail
