// What a trace lacks, on which ranks, and why.
#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail {

/// Packs store the numbers, so a new kind goes last.
enum class GapKind : uint8_t {
    note,                ///< No event is lost, but the user should know.
    unfinished,          ///< The process runs, or has stopped without finishing MPI_Finalize.
    died_of_signal,      ///< It has stopped so, and the signal is known.
    paused,              ///< By MPI_Pcontrol.
    cut_short,           ///< The recording stopped, and the program went on.
    no_journal,          ///< Nothing is known of the rank.
    last_calls_lost,     ///< The live file is missing or damaged.
    only_recent_events,  ///< By a limit on the size. From version 2 on, the totals of the others are kept.
    missing_blocks,
    damaged,
    left_out,  ///< Ranks, by `unpack --ranks`; or the effects of a function that the back end does not know.
};

/// Why one process has a gap.
struct GapCause {
    GapKind kind = GapKind::note;
    std::string text{};  ///< For the user, and without the rank.

    auto operator<=>(const GapCause&) const = default;
};

struct Gap {
    GapKind kind = GapKind::note;
    std::vector<WorldRank> ranks{};  ///< Sorted.
    std::string sentence{};          ///< For the user. It names the ranks.

    /// Whether the last calls of its ranks are unknown.
    bool hides_the_end() const {
        return kind == GapKind::cut_short || kind == GapKind::no_journal || kind == GapKind::last_calls_lost;
    }
    /// Whether their events may begin later than their calls did.
    bool may_hide_the_start() const { return kind == GapKind::only_recent_events || kind == GapKind::missing_blocks; }
    bool operator==(const Gap&) const = default;
};

/// Whether any of them is more than a note.
bool lacks_events(const std::vector<Gap>& gaps);
std::vector<std::string> sentences_of(const std::vector<Gap>& gaps);

/// The kind and ranks as an archive stores them: `paused 0-3,7`. Many ranks take several texts.
std::vector<std::string> kind_and_ranks_texts(const Gap& gap);
/// Reads one such text into `gap`. Ranks from `ranks` on are left out.
void read_kind_and_ranks(std::string_view text, size_t ranks, Gap& gap);

// Version 1 of archives and packs stores only the words.
GapKind gap_kind_of_version_1(std::string_view text);
/// It has only those ranks that the sentence lists.
Gap gap_of_version_1(const std::string& sentence, size_t ranks);

}  // namespace commtrail
