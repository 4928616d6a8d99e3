// What the end of a request records.
#pragma once

#include "wrappers/call.hpp"
#include "wrappers/communicators.hpp"
#include "wrappers/datatypes.hpp"

namespace commtrail {

[[gnu::always_inline]] inline event::Receive arrival(CommId comm, const MPI_Status& status, RequestId request) {
    return {comm, Rank{status.MPI_SOURCE}, Tag{status.MPI_TAG}, bytes_in(status), request};
}

/// Records the start of the collective that `request` describes, with its shares, and makes the request active.
void start_collective(Call& call, Request& request, std::span<const event::Share> shares);

/// Records the freed receives that have arrived meanwhile. With `give_up`, lets go of the others too.
void collect_freed_receives(Call& call, bool give_up);

}  // namespace commtrail
