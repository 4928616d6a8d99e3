// Turns the positions that ranks hold and steal into the jobs of a round.
#pragma once

#include <algorithm>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "dlb/slot.hpp"

namespace commtrail::dlb {

inline Word hash_of(std::span<const Word> words) {
    return std::hash<std::string_view>{}({reinterpret_cast<const char*>(words.data()), words.size_bytes()});
}

/// A rank's block when the jobs are split as evenly as they can be.
inline Range share_of(Word jobs, Word rank, Word ranks) {
    const auto start = [&](Word of) { return jobs / ranks * of + std::min(of, jobs % ranks); };
    return {start(rank), start(rank + 1)};
}

/// By default a position is a job.
class Numbering {
public:
    /// `ends` holds, for each colour, the position after its last job.
    static Numbering coloured(std::vector<Word> ends) {
        Numbering numbering;
        numbering.colour_ends_ = std::move(ends);
        return numbering;
    }

    /// The block of rank r holds the jobs r, r + ranks, r + 2 ranks and so on.
    static Numbering round_robin(Word jobs, Word ranks) {
        Numbering numbering;
        numbering.stride_ = ranks;
        numbering.short_block_ = jobs / ranks;
        numbering.long_blocks_ = jobs % ranks;
        return numbering;
    }

    /// Cuts the next slice off the front of a range that is not empty.
    Range cut(Range& range, Word at_most) const {
        Word length = stride_ != 0 ? 1 : std::min(at_most, range.size());
        if (length > 1 && !colour_ends_.empty()) length = std::min(length, *colour_end(range.front) - range.front);
        const Word job = stride_ != 0 ? dealt_to(range.front) : range.front;
        range.front += length;
        return {job, job + length};
    }

    /// A job's colour and its number within it. Nothing if it has no colour.
    std::optional<std::pair<Word, Word>> colour_of(Word job) const {
        const auto end = colour_end(job);
        if (end == colour_ends_.end()) return std::nullopt;
        return std::pair<Word, Word>{end - colour_ends_.begin(), end == colour_ends_.begin() ? job : job - end[-1]};
    }

private:
    std::vector<Word>::const_iterator colour_end(Word job) const {
        return std::upper_bound(colour_ends_.begin(), colour_ends_.end(), job);
    }

    Word dealt_to(Word position) const {
        const Word in_long_blocks = long_blocks_ * (short_block_ + 1);
        if (position < in_long_blocks) return position % (short_block_ + 1) * stride_ + position / (short_block_ + 1);
        position -= in_long_blocks;
        return position % short_block_ * stride_ + long_blocks_ + position / short_block_;
    }

    std::vector<Word> colour_ends_;
    Word stride_ = 0;
    Word short_block_ = 0;
    Word long_blocks_ = 0;
};

}  // namespace commtrail::dlb
