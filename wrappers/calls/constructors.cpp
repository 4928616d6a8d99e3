// The calls that make, name and free communicators within a job.
#include "wrappers/calls/constructors.hpp"

#include "wrappers/calls/families.hpp"
#include "wrappers/calls/freed_receives.hpp"
#include "wrappers/runtime/job.hpp"

namespace commtrail {
namespace {

Group ranks_in_parent(MPI_Comm comm, MPI_Comm parent) {
    MPI_Group inner = MPI_GROUP_NULL;
    MPI_Group outer = MPI_GROUP_NULL;
    PMPI_Comm_group(comm, &inner);
    PMPI_Comm_group(parent, &outer);
    Group ranks = ranks_within(inner, outer);
    PMPI_Group_free(&inner);
    PMPI_Group_free(&outer);
    return ranks;
}

/// One call may make several communicators with disjoint groups. This number differs between them, and not within one.
uint64_t distinction_of(const NewComm& comm, MPI_Comm parent, const CommState& parent_state, int colour) {
    if (parent_state.is_inter()) return static_cast<uint64_t>(colour);
    return comm.state.has_strangers ? ranks_in_parent(comm.handle, parent).hash()
                                    : comm.local.hash() ^ job().uuid().low;
}

int derive_with_colour(auto& call, MPI_Comm parent, int colour) {
    MPI_Comm* made = call.last_argument();
    return make_comm(call, parent, made, [&]() -> CommState& {
        CommState& from = *find_comm(parent);
        NewComm comm(*made);
        comm.state.is_first_group = comm.remote.size() == 0 || from.is_first_group;
        const Uuid uuid = from.next_child(distinction_of(comm, parent, from, colour));
        return define_comm(std::move(comm), uuid, from.id, call.call_site());
    });
}

constexpr auto derive = [](auto& call, MPI_Comm parent, auto...) { return derive_with_colour(call, parent, 0); };

constexpr auto split = [](auto& call, MPI_Comm parent, int colour, auto...) {
    return derive_with_colour(call, parent, colour);
};

constexpr auto duplicate = [](auto& call, MPI_Comm parent, auto...) {
    MPI_Comm* made = call.last_argument();
    return make_comm(call, parent, made,
                     [&]() -> CommState& { return define_duplicate(*made, *find_comm(parent), call.call_site()); });
};

constexpr auto idup = [](auto& call, MPI_Comm parent, MPI_Comm* made, MPI_Request* request) {
    if (find_comm(parent) == nullptr) return call.forward();
    return call.forward([&] {
        const CommId id = define_duplicate(*made, *find_comm(parent), call.call_site()).id;
        Collective(call, Operation::create_handle, parent).begin_nonblocking(request).object = raw(id);
    });
};

[[maybe_unused]] constexpr auto idup_with_info = [](auto& call, MPI_Comm parent, MPI_Info, MPI_Comm* made,
                                                    MPI_Request* request) { return idup(call, parent, made, request); };

// Calls with one group and one tag come in one order on all members. Others may overlap, on threads.
constexpr auto create_group = [](auto& call, MPI_Comm parent, MPI_Group, int tag, MPI_Comm* made) {
    return make_comm_among_members(call, made, [&]() -> CommState& {
        CommState& from = *find_comm(parent);
        NewComm comm(*made);
        const Uuid kind = from.lineage.child({'g', static_cast<uint64_t>(tag), distinction_of(comm, parent, from, 0)});
        return define_comm(std::move(comm), job().next_of_kind(kind, &from.creations_by_group), from.id,
                           call.call_site());
    });
};

[[maybe_unused]] constexpr auto create_from_group = [](auto& call, MPI_Group, const char* tag, auto...) {
    MPI_Comm* made = call.last_argument();
    return make_comm_among_members(call, made, [&]() -> CommState& {
        NewComm comm(*made);
        const Uuid kind = job().uuid().child({'f', Uuid::of_text(tag).low, comm.local.hash()});
        return define_comm(std::move(comm), job().next_of_kind(kind), CommId::none, call.call_site());
    });
};

/// An intercommunicator between jobs. Some members may be untraced, so the two sides exchange nothing: each leader
/// computes the UUID, and broadcasts it if its own group belongs to one job.
CommState& define_across_jobs(NewComm comm, MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader, int tag,
                              journal::CallSite creator) {
    CommState& side = *find_comm(local);
    CommState* over = side.rank == leader ? find_comm(bridge) : nullptr;
    Uuid uuid = side.next_child();
    bool is_first = true;
    if (over != nullptr) {
        const bool leads_first = over->is_inter() ? over->is_first_group : over->rank < remote_leader;
        const auto own = static_cast<uint64_t>(over->rank);
        const auto other = static_cast<uint64_t>(remote_leader);
        const Uuid kind = over->lineage.child(
            {'i', static_cast<uint64_t>(tag), leads_first ? own : other, leads_first ? other : own});
        const Uuid shared = job().next_of_kind(kind, &over->creations_by_group);
        if (!side.has_strangers) std::tie(uuid, is_first) = std::pair(shared, leads_first);
    }
    uint64_t told[] = {uuid.high, uuid.low, is_first ? 1U : 0U};
    if (!side.has_strangers) PMPI_Bcast(told, std::size(told), MPI_UINT64_T, leader, local);
    comm.state.is_first_group = told[2] != 0;
    return define_comm(std::move(comm), {told[0], told[1]}, over != nullptr ? over->id : CommId::none, creator);
}

constexpr auto create_intercomm = [](auto& call, MPI_Comm local, int leader, MPI_Comm bridge, int remote_leader,
                                     int tag, MPI_Comm* made) {
    return make_comm_among_members(call, made, [&]() -> CommState& {
        NewComm comm(*made);
        if (comm.state.has_strangers)
            return define_across_jobs(std::move(comm), local, leader, bridge, remote_leader, tag, call.call_site());
        const CommId parent = find_comm(local)->rank == leader ? id_of(bridge) : CommId::none;
        return define_by_agreement(std::move(comm), parent, call.call_site());
    });
};

[[maybe_unused]] constexpr auto create_intercomm_from_groups = [](auto& call, auto...) {
    MPI_Comm* made = call.last_argument();
    return make_comm_among_members(call, made, [&]() -> CommState& {
        NewComm comm(*made);
        if (!comm.state.has_strangers) return define_by_agreement(std::move(comm), CommId::none, call.call_site());
        return define_comm(std::move(comm), Uuid::random(), CommId::none, call.call_site());
    });
};

constexpr auto name_comm = [](auto& call, MPI_Comm comm, const char* name) {
    return call.forward([&] {
        if (CommState* state = find_comm(comm)) name_comm_in_journal(*state, name);
    });
};

constexpr auto free_comm = [](auto& call, MPI_Comm* comm) {
    const MPI_Comm handle = comm != nullptr ? *comm : MPI_COMM_NULL;
    CommState* state = find_comm(handle);
    if (state == nullptr) return call.forward();
    Collective(call, Operation::destroy_handle, handle).begin_blocking();
    release_freed_receives(call, state->id);
    return call.forward([&] {
        call.complete(event::CommDestroy{state->id});
        forget_comm(*state);
    });
};

}  // namespace

CommState& define_by_agreement(NewComm comm, CommId parent, journal::CallSite creator) {
    // A reduction over an intercommunicator gives each group the other's result.
    const Uuid offer = Uuid::random();
    Uuid theirs;
    Uuid ours;
    PMPI_Allreduce(&offer, &theirs, 2, MPI_UINT64_T, MPI_BXOR, comm.handle);
    PMPI_Allreduce(&theirs, &ours, 2, MPI_UINT64_T, MPI_BOR, comm.handle);

    return define_comm(std::move(comm), std::min(ours, theirs).child({}), parent, creator);
}

void bind_constructors(void** wrappers) { COMMTRAIL_ROWS_constructors(COMMTRAIL_BIND) }

}  // namespace commtrail
