// The rules of MPI for collectives: who the root is, when members agree, and whom a member must wait for.
#pragma once

#include <optional>

#include "commset/commset.hpp"
#include "output/model/events.hpp"

namespace commtrail {

inline bool has_root(Operation operation) {
    return operation == Operation::reduce || (operation >= Operation::bcast && operation <= Operation::scatterv);
}

/// Its blocks may differ from rank to rank.
inline bool is_irregular(Operation operation) {
    using enum Operation;
    return operation == gatherv || operation == scatterv || operation == allgatherv || operation == alltoallv ||
           operation == alltoallw || operation == reduce_scatter;
}

/// Whether the member with rank `own` in its group names itself with `root`.
inline bool is_root(Rank root, Rank own, bool is_inter) {
    return root == Rank::root_self || (!is_inter && root == own);
}

/// The process that `caller` names with `root`. Empty if the operation has no root, and for the other members of the
/// root's group on an intercommunicator, which do not name it.
inline std::optional<WorldRank> named_root(const CommSet& set, CommId comm, WorldRank caller, Rank root) {
    if (root == Rank::root_self) return caller;
    if (raw(root) < 0) return std::nullopt;
    return set.world_rank(comm, caller, root);
}

/// What the members of one collective must agree on, besides the sizes of their blocks.
struct CollectiveSignature {
    Operation operation = Operation::barrier;
    std::optional<WorldRank> root;  ///< From `named_root`.

    bool agrees_with(const CollectiveSignature& other) const {
        return operation == other.operation && (!root || !other.root || root == other.root);
    }
};

/// On an intercommunicator, `all` are those of the other group. MPI is free to wait for more members than these.
enum class RequiredParticipants : uint8_t { unknown, root, all };

/// Only a barrier must synchronise. In the others a member needs those whose data it gets, and with empty or uneven
/// blocks that may be nobody.
inline RequiredParticipants required_participants(const event::CollectiveEnd& call, bool at_root) {
    if (call.operation == Operation::barrier) return RequiredParticipants::all;
    if (call.neighbourhood || call.received == Bytes{}) return RequiredParticipants::unknown;
    switch (call.operation) {
        case Operation::allgather:
        case Operation::allreduce:
        case Operation::alltoall:
        case Operation::reduce_scatter:
        case Operation::reduce_scatter_block: return RequiredParticipants::all;
        case Operation::gather:
        case Operation::reduce: return at_root ? RequiredParticipants::all : RequiredParticipants::unknown;
        case Operation::bcast:
        case Operation::scatter:
        case Operation::scatterv: return at_root ? RequiredParticipants::unknown : RequiredParticipants::root;
        default: return RequiredParticipants::unknown;
    }
}

}  // namespace commtrail
