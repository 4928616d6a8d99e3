#include "commset/group.hpp"

#include <xxhash.h>

#include <algorithm>

namespace commtrail {

Group::Group(std::span<const WorldRank> members) {
    for (size_t start = 0, end = 0; start < members.size(); start = end) {
        end = start + 1;
        const int32_t stride = end < members.size() ? raw(members[end]) - raw(members[start]) : 1;
        while (end < members.size() && raw(members[end]) - raw(members[end - 1]) == stride) ++end;
        runs_.push_back({raw(members[start]), stride, static_cast<int32_t>(end)});
    }
}

Group Group::world(int32_t size) { return size > 0 ? Group(std::vector<Run>{{0, 1, size}}) : Group(); }

WorldRank Group::member(Rank rank) const {
    if (raw(rank) < 0 || raw(rank) >= size()) return WorldRank::none;
    const auto run = std::partition_point(runs_.begin(), runs_.end(), [&](const Run& r) { return r.end <= raw(rank); });
    const int64_t start = run == runs_.begin() ? 0 : run[-1].end;
    return static_cast<WorldRank>(run->first + (raw(rank) - start) * run->stride);
}

Rank Group::rank_of(WorldRank process) const {
    int32_t start = 0;
    for (const Run& run : runs_) {
        const int64_t distance = int64_t{raw(process)} - run.first;
        const int64_t steps = run.stride == 0 ? 0 : distance / run.stride;
        if (steps >= 0 && steps < run.end - start && steps * run.stride == distance) {
            return static_cast<Rank>(start + steps);
        }
        start = run.end;
    }
    return Rank::none;
}

std::vector<WorldRank> Group::members() const {
    std::vector<WorldRank> result;
    result.reserve(static_cast<size_t>(size()));
    for (const Run& run : runs_) {
        for (int64_t next = run.first; std::ssize(result) < run.end; next += run.stride) {
            result.push_back(static_cast<WorldRank>(next));
        }
    }
    return result;
}

uint64_t Group::hash() const { return XXH3_64bits(runs_.data(), runs_.size() * sizeof(Run)); }

}  // namespace commtrail
