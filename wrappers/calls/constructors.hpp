// What the calls that make communicators have in common.
#pragma once

#include "wrappers/calls/collective.hpp"
#include "wrappers/runtime/job.hpp"

namespace commtrail {

/// Forwards a call that is collective over `parent` and stores a communicator in `made`. If this rank got one,
/// `define()` returns its state.
int make_comm(auto& call, MPI_Comm parent, const MPI_Comm* made, auto&& define) {
    CommState* state = find_comm(parent);
    if (state == nullptr) return call.forward();
    Collective(call, Operation::create_handle, parent).begin_blocking();
    return call.forward([&] {
        if (*made != MPI_COMM_NULL) return call.complete(event::CommCreate{define().id});
        ++state->creations;
    });
}

/// The same for a call that is collective over the new communicator alone, which is known only when it returns.
int make_comm_among_members(auto& call, const MPI_Comm* made, auto&& define) {
    return call.forward([&] {
        if (*made == MPI_COMM_NULL || !job().is_running()) return;
        const CommId id = define().id;
        Collective(call, Operation::create_handle, *made).begin_blocking();
        call.complete(event::CommCreate{id});
    });
}

/// Defines an intercommunicator between groups that make no collective call together. They agree on its identity over
/// the new communicator, before the program can use it. All members must belong to this job.
CommState& define_by_agreement(NewComm comm, CommId parent, journal::CallSite creator);

}  // namespace commtrail
