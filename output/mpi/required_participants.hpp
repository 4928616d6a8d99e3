// Whose arrival a member of a collective needs, by the rules of MPI.
#pragma once

#include <string_view>

#include "output/model/events.hpp"

namespace commtrail {

/// On an intercommunicator, `all` are those of the other group. MPI is free to wait for more members than these.
enum class RequiredParticipants : uint8_t { unknown, root, all };

/// Only a barrier must synchronise. In the others a member needs those whose data it gets, and with empty or uneven
/// blocks that may be nobody.
inline RequiredParticipants required_participants(const event::CollectiveEnd& call, bool is_root) {
    if (call.operation == Operation::barrier) return RequiredParticipants::all;
    if (call.neighbourhood || call.received == Bytes{}) return RequiredParticipants::unknown;
    switch (call.operation) {
        case Operation::allgather:
        case Operation::allreduce:
        case Operation::alltoall:
        case Operation::reduce_scatter:
        case Operation::reduce_scatter_block: return RequiredParticipants::all;
        case Operation::gather:
        case Operation::reduce: return is_root ? RequiredParticipants::all : RequiredParticipants::unknown;
        case Operation::bcast:
        case Operation::scatter:
        case Operation::scatterv: return is_root ? RequiredParticipants::unknown : RequiredParticipants::root;
        default: return RequiredParticipants::unknown;
    }
}

/// MPI_Neighbor_allgather, MPI_Ineighbor_alltoallw and their kin.
inline bool is_among_neighbours(std::string_view function) {
    return function.find("eighbor_all") != std::string_view::npos;
}

}  // namespace commtrail
