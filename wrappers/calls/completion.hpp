// What the families of calls that start requests or receive messages share.
#pragma once

#include "wrappers/calls/call.hpp"
#include "wrappers/handles/communicators.hpp"
#include "wrappers/handles/datatypes.hpp"

namespace commtrail {

/// A message that was too long for its buffer has been matched all the same, and later ones must not pair with it.
[[gnu::always_inline]] inline bool has_delivered(int result) {
    if (result == MPI_SUCCESS) [[likely]]
        return true;
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(result, &error_class);
    return error_class == MPI_ERR_TRUNCATE;
}

[[gnu::always_inline]] inline event::Receive arrival(CommId comm, const MPI_Status& status, RequestId request) {
    return {comm, Rank{status.MPI_SOURCE}, Tag{status.MPI_TAG}, bytes_in(status), request};
}

/// Records the start of the collective that `request` describes, with its block_sizes, and makes the request active.
void start_collective(Call& call, Request& request, std::span<const event::BlockSizes> block_sizes);

}  // namespace commtrail
