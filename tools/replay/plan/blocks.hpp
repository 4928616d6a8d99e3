// Works out the arguments of a collective from the totals that a trace holds.
#pragma once

#include <span>
#include <vector>

#include "output/mpi/collective_rules.hpp"
#include "tools/replay/plan/script.hpp"

namespace commtrail::replay {

/// Where a process sits in a communicator.
struct Membership {
    Rank rank = Rank::none;  ///< None if it is no member.
    int32_t size = 0;        ///< Of its own group.
    int32_t peers = 0;       ///< The size of the group that its ranks refer to.
    bool is_inter = false;
};
Membership membership_in(const CommSet& set, CommId comm, WorldRank process);

struct Block {
    Bytes bytes{};  ///< Where blocks differ, this rank's own, if it has just one.
    bool in_place = false;
};
Block block_of(const event::CollectiveEnd& collective, const Membership& membership);

/// The two groups of an intercommunicator divide one vector into different blocks. MPI wants the same datatype and
/// the same total from both.
bool divides_two_ways(Operation operation, const Membership& membership);
/// For such an operation, only a whole factor keeps the totals equal.
SizeScale scale_for(Operation operation, const Membership& membership, SizeScale wanted);

/// How many blocks of that size the send buffer holds, and how many the receive buffer.
std::pair<uint64_t, uint64_t> blocks_held(Operation operation, Rank root, const Membership& membership);

/// One buffer holds what a collective sends and, from the next cache line on, what it receives.
inline Bytes receive_offset(Bytes sent) { return {(sent.value / 64 + 1) * 64}; }
inline Bytes collective_buffer(Bytes sent, Bytes received) { return receive_offset(sent) + received + Bytes{1}; }

struct Totals {
    Bytes sent{};
    Bytes received{};
};
/// Blocks of an irregular collective on which all members agree, from the totals of each. They are exact but for
/// Alltoallv and Alltoallw, where each rank's total is divided in proportion to what the others receive.
std::vector<event::BlockSizes> estimate_block_sizes(Operation operation, Rank me, Rank root,
                                                    std::span<const Totals> totals);

}  // namespace commtrail::replay
