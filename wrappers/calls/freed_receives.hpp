// MPI never tells what a freed receive got. So the tracer keeps the request, and frees it when it is complete.
#pragma once

#include "wrappers/calls/call.hpp"

namespace commtrail {

/// Takes over a receive that the program frees.
void hold_freed_receive(Call& call, MPI_Request handle, Request& request);
/// Records those on `comm` that have arrived, and frees those that would keep `comm` from being freed.
void release_freed_receives(Call& call, CommId comm);
/// Records all that have arrived, and frees the others.
void release_freed_receives(Call& call);

}  // namespace commtrail
