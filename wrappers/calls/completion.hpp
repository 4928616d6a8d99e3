// What the families of calls that start requests or receive messages share.
#pragma once

#include "output/model/unknown_size.hpp"
#include "wrappers/calls/call.hpp"
#include "wrappers/handles/communicators.hpp"
#include "wrappers/handles/datatypes.hpp"

namespace commtrail {

inline int class_of(int error) {
    int error_class = MPI_SUCCESS;
    PMPI_Error_class(error, &error_class);
    return error_class;
}

/// A message that was too long for its buffer has been matched too, and later receives must not pair with it.
[[gnu::always_inline]] inline bool has_delivered(int result) {
    return __builtin_expect(result == MPI_SUCCESS, 1) || class_of(result) == MPI_ERR_TRUNCATE;
}

/// Whether an operation that returned `error` has run. The other errors are about arguments, which MPI checks first.
inline bool has_run(int error) {
    const int found = class_of(error);
    return found == MPI_ERR_TRUNCATE || found == MPI_ERR_OTHER || found == MPI_ERR_IN_STATUS ||
           found == MPI_ERR_INTERN || found == MPI_ERR_UNKNOWN;
}

/// `result` is one for which `has_delivered` holds.
[[gnu::always_inline]] inline event::Receive arrival(CommId comm, const MPI_Status& status, RequestId request,
                                                     int result = MPI_SUCCESS) {
    Bytes bytes = bytes_in(status);
    if (result != MPI_SUCCESS) [[unlikely]]
        bytes = truncated_size(is_open_mpi ? bytes : Bytes{});  // MPICH may leave the count of an earlier message.
    return {comm, Rank{status.MPI_SOURCE}, Tag{status.MPI_TAG}, bytes, request};
}

/// Records the start of the collective that `request` describes, with its block_sizes, and makes the request active.
void start_collective(Call& call, Request& request, std::span<const event::BlockSizes> block_sizes);

}  // namespace commtrail
