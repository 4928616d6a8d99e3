// Tells whether an unknown handle is valid, without a call of the program's error handlers.
//
// MPI reports a query about an invalid handle to the handler of MPI_COMM_WORLD or MPI_COMM_SELF, which by default ends
// the job. The tracer cannot change these handlers for a moment, because other threads use them.
#pragma once

#include <cstdint>

#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

/// Takes over `comm`, a new communicator of this process alone, to which MPI can report such errors. `session` is 0 for
/// the world model. Only an MPI for which `needs_error_comm` holds is given one.
void add_error_comm(uint64_t session, MPI_Comm comm);
void free_error_comm(uint64_t session);
inline constexpr bool needs_error_comm = !is_open_mpi;

bool is_valid_comm(MPI_Comm comm);
bool is_valid_datatype(MPI_Datatype type);

}  // namespace commtrail
