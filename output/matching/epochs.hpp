// The calls of an RMA epoch (post, start, complete, wait) pair up as messages do, so a MessageMatcher can match them.
#pragma once

#include "output/model/events.hpp"
#include "output/mpi/function_kind.hpp"

namespace commtrail {

/// A call of kind `sender` sends this to each rank of its group, where a call of kind `receiver` takes it.
struct EpochMessage {
    int32_t number;
    FunctionKind sender;
    FunctionKind receiver;

    /// Negative, so that no real message has it. The tags above `highest_tag` are left for other uses.
    Tag tag(WindowId window) const { return Tag{highest_tag - 3 * static_cast<int32_t>(raw(window)) - number}; }

    static constexpr int32_t highest_tag = -5;
};

/// MPI may block in either MPI_Win_start or MPI_Win_complete until the target has posted.
inline constexpr EpochMessage post_to_start{0, FunctionKind::win_post, FunctionKind::win_start};
inline constexpr EpochMessage post_to_complete{1, FunctionKind::win_post, FunctionKind::win_complete};
inline constexpr EpochMessage complete_to_wait{2, FunctionKind::win_complete, FunctionKind::win_wait};

/// Calls `visit(rank)` for each process of the group that `caller` names, with its rank in the window's communicator.
template <typename Visit>
void for_each_epoch_peer(const CommSet& set, const event::RmaGroupSync& sync, WorldRank caller, Visit&& visit) {
    if (!set.windows.contains(sync.window) || !set.groups.contains(sync.group)) return;
    const CommId comm = set.windows[sync.window].comm;
    if (!set.comms.contains(comm)) return;
    const Group* members = set.peers(comm, caller);
    for (const WorldRank process : set.groups[sync.group].members())
        visit(members != nullptr ? members->rank_of(process) : Rank{0});
}

}  // namespace commtrail
