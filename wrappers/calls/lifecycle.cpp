// The calls that start, pause and end MPI.
#include <mutex>

#include "wrappers/calls/collective.hpp"
#include "wrappers/calls/families.hpp"
#include "wrappers/calls/freed_receives.hpp"
#include "wrappers/calls/unknown_functions.hpp"
#include "wrappers/handles/validity.hpp"
#include "wrappers/paths/rebuilt_modules.hpp"
#include "wrappers/runtime/job.hpp"
#include "wrappers/sampler/sampler.hpp"

namespace commtrail {
namespace {

Call* finalizing = nullptr;

/// Once the process has its place in a job.
void start_background_work() {
    static std::once_flag started;
    std::call_once(started, [] {
        warn_of_unlisted_functions();
        sampler::start();
        if (recorder().identity().rank == WorldRank{0}) keep_rebuilt_modules();
    });
}

void start_world(Call& init) {
    MPI_Comm parent = MPI_COMM_NULL;
    PMPI_Comm_get_parent(&parent);
    const Uuid link_uuid = job().start_world(parent != MPI_COMM_NULL);
    start_background_work();
    define_predefined_comms(init.call_site());
    Collective(init, Operation::create_handle, MPI_COMM_WORLD).begin_blocking();
    init.complete(event::CommCreate{id_of(MPI_COMM_WORLD)});
    init.complete(event::CommCreate{id_of(MPI_COMM_SELF)});
    if (parent == MPI_COMM_NULL) return;

    NewComm link(parent);
    link.state.is_first_group = false;
    init.complete(event::CommCreate{define_comm(std::move(link), link_uuid, CommId::none, init.call_site()).id});
}

void end_world(Call& finalize) {
    job().end_world([&](bool converts) {
        release_freed_receives(finalize);
        free_error_comm(0);
        finalize.complete(event::CommDestroy{id_of(MPI_COMM_WORLD)});
        finalize.complete(event::CommDestroy{id_of(MPI_COMM_SELF)});
        if (converts) finalize.leave();
    });
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, while MPI still works. The tracer's is
/// the oldest, so the program's callbacks have run, and been recorded, when this one does.
int on_finalize(MPI_Comm, int, void*, void*) {
    if (finalizing != nullptr) end_world(*finalizing);
    return MPI_SUCCESS;
}

constexpr auto init = [](auto& call, auto...) {
    return call.forward([&] {
        on_own_stack([&] { start_world(call); });
        if (MPI_Comm own = MPI_COMM_NULL; needs_error_comm && PMPI_Comm_dup(MPI_COMM_SELF, &own) == MPI_SUCCESS)
            add_error_comm(0, own);
        int key = MPI_KEYVAL_INVALID;
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, nullptr);
        PMPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
        PMPI_Comm_free_keyval(&key);
    });
};

constexpr auto finalize = [](auto& call) {
    Collective(call, Operation::destroy_handle, MPI_COMM_WORLD).begin_blocking();
    // MPICH would run the callback only as the last session ends.
    if (!is_open_mpi && job().has_sessions()) end_world(call);
    finalizing = &call;
    const int result = call.forward_unchecked();
    finalizing = nullptr;
    call.leave();
    on_own_stack([] { job().leave_trace(); });
    return result;
};

#ifdef OPEN_MPI
// Open MPI 4 lacks these, and a back end that is linked with it also serves Open MPI 5.
#pragma weak PMPI_Group_from_session_pset
#pragma weak PMPI_Comm_create_from_group
#endif

#if MPI_VERSION >= 4 || defined(OPEN_MPI)
void start_session(MPI_Session session) {
    MPI_Group group = MPI_GROUP_NULL;
    PMPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    job().start_session(key_of(session), group);
    start_background_work();
    if (!needs_error_comm) return;
    MPI_Comm own = MPI_COMM_NULL;
    PMPI_Group_from_session_pset(session, "mpi://SELF", &group);
    if (PMPI_Comm_create_from_group(group, "commtrail", MPI_INFO_NULL, MPI_ERRORS_RETURN, &own) == MPI_SUCCESS)
        add_error_comm(key_of(session), own);
    PMPI_Group_free(&group);
}

constexpr auto init_session = [](auto& call, MPI_Info, MPI_Errhandler, MPI_Session* session) {
    return call.forward([&] { on_own_stack([&] { start_session(*session); }); });
};

constexpr auto finalize_session = [](auto& call, MPI_Session* session) {
    release_freed_receives(call);
    if (session != nullptr && key_of(*session) != 0) {
        free_error_comm(key_of(*session));
        job().end_session(key_of(*session));
    }
    return call.forward();
};
#endif

/// Level 0 pauses and level 1 resumes, for all threads. The standard gives 2 to flushing, which is not needed here.
constexpr auto control = [](auto& call, int level) {
    const int result = call.forward();
    call.leave();
    if (level != 0 && level != 1) return result;
    if (level == 0 && !recorder().identity().paused)
        on_own_stack([] { recorder().identify([](journal::Identity& identity) { identity.paused = true; }); });
    tracer().change_state([&](Tracer& all) { all.paused = level == 0; });
    Thread::current();
    return result;
};

[[gnu::destructor]] void on_exit() {
    on_own_stack([] { job().exit(); });
}

}  // namespace

void bind_lifecycle(void** wrappers) { COMMTRAIL_ROWS_lifecycle(COMMTRAIL_BIND) }

}  // namespace commtrail
