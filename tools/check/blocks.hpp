// Compares what each member of a collective sends to each other one with what that one expects.
#pragma once

#include <tsl/robin_map.h>

#include <optional>
#include <span>
#include <vector>

#include "output/model/definitions.hpp"
#include "output/model/events.hpp"

namespace commtrail::checking {

/// One member's call.
struct Contribution {
    WorldRank rank = WorldRank::none;
    const event::CollectiveEnd* what = nullptr;
    std::span<const event::BlockSizes> block_sizes{};
};

struct SizeConflict {
    size_t sender = 0;  ///< Both are indices of contributions.
    size_t receiver = 0;
    Bytes sent{};
    Bytes expected{};
};

class SizeComparer {
public:
    /// A trace that is not `detailed` has no block sizes and does not mark MPI_IN_PLACE, so its v and w forms pass.
    SizeComparer(const Definitions& definitions, bool detailed) : definitions_(definitions), detailed_(detailed) {}

    /// A pair of members that disagree, in time linear in the contributions. The members agree on operation and root,
    /// and need not be all.
    std::optional<SizeConflict> find_conflict(std::span<const Contribution> members);

private:
    Rank rank_in(GroupId group, WorldRank process);

    const Definitions& definitions_;
    bool detailed_;
    std::map<GroupId, tsl::robin_map<WorldRank, Rank>> ranks_;  ///< Of the groups that are slow to search.
};

}  // namespace commtrail::checking
