// An ordered set of processes, stored as arithmetic runs so that a world, row or column takes constant space.
#pragma once

#include <span>
#include <vector>

#include "commset/ids.hpp"

namespace commtrail {

class Group {
public:
    struct Run {
        int32_t first = 0;
        int32_t stride = 0;
        int32_t end = 0;  ///< The first rank of the group that is after this run.

        friend bool operator==(const Run&, const Run&) = default;
    };

    Group() = default;
    explicit Group(std::span<const WorldRank> members);
    explicit Group(std::vector<Run> runs) : runs_(std::move(runs)) {}
    /// The world ranks 0 to `size` - 1.
    static Group world(int32_t size);

    int32_t size() const { return runs_.empty() ? 0 : runs_.back().end; }
    /// `WorldRank::none` if `rank` is outside the group.
    WorldRank member(Rank rank) const;
    /// `Rank::none` if `process` is no member. Linear in the number of runs.
    Rank rank_of(WorldRank process) const;
    std::vector<WorldRank> members() const;
    const std::vector<Run>& runs() const { return runs_; }
    std::vector<Run>& runs() { return runs_; }
    uint64_t hash() const;

    friend bool operator==(const Group&, const Group&) = default;

private:
    std::vector<Run> runs_;
};

struct GroupHash {
    size_t operator()(const Group& group) const { return group.hash(); }
};

}  // namespace commtrail
