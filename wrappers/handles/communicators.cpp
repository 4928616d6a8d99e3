#include "wrappers/handles/communicators.hpp"

#include <algorithm>
#include <numeric>

#include "commset/merge.hpp"
#include "wrappers/handles/scratch.hpp"
#include "wrappers/handles/validity.hpp"
#include "wrappers/runtime/job.hpp"
#include "wrappers/runtime/tracer.hpp"

namespace commtrail {
namespace {

struct Registry {
    std::atomic<bool> busy = false;
    uint32_t next_id = 0;
    std::vector<void*> spare_slots;
};

Registry& registry() {
    static auto* const instance = new Registry;
    return *instance;
}

CommState& enrol(MPI_Comm comm, CommState&& state) {
    Registry& all = registry();
    const BriefLock lock(all.busy);
    state.id = CommId{all.next_id++};
    state.lineage = state.row.is_self() ? Uuid::random() : state.row.uuid;
    if (all.spare_slots.empty()) all.spare_slots.push_back(recorder().add_slot());
    state.entry =
        new (all.spare_slots.back()) journal::OpenHandle{.kind = journal::OpenHandle::Kind::comm, .comm = state.id};
    all.spare_slots.pop_back();
    recorder().define(journal::Defines::comm, state.id, state.row);
    if (state.grid) recorder().define(journal::Defines::topology, state.id, *state.grid);
    return communicators.insert(comm, std::move(state));
}

void read_grid(MPI_Comm comm, CommState& state) {
    int dimensions = 0;
    PMPI_Cartdim_get(comm, &dimensions);
    if (dimensions == 0) return;
    std::vector<int> coordinates(static_cast<size_t>(dimensions));
    CartesianTopology& grid = state.grid.emplace(CartesianTopology{coordinates, coordinates});
    PMPI_Cart_get(comm, dimensions, grid.sizes.data(), grid.periodic.data(), coordinates.data());
    state.sources.resize(2 * coordinates.size());
    for (size_t i = 0; i < coordinates.size(); ++i) {
        PMPI_Cart_shift(comm, static_cast<int>(i), 1, &state.sources[2 * i], &state.sources[2 * i + 1]);
    }
    state.destinations = state.sources;
}

void read_topology(MPI_Comm comm, CommState& state) {
    int kind = MPI_UNDEFINED;
    int in = 0;
    int out = 0;
    PMPI_Topo_test(comm, &kind);
    // One more than needed, since MPI may refuse a null array even where it is empty.
    const auto room_for = [](int count) { return std::vector<int>(static_cast<size_t>(count) + 1); };
    if (kind == MPI_CART) return read_grid(comm, state);
    if (kind == MPI_GRAPH) {
        PMPI_Graph_neighbors_count(comm, state.rank, &in);
        state.sources = room_for(out = in);
        PMPI_Graph_neighbors(comm, state.rank, in, state.sources.data());
        state.destinations = state.sources;
    } else if (kind == MPI_DIST_GRAPH) {
        int weighted = 0;
        PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);
        state.sources = room_for(in);
        state.destinations = room_for(out);
        std::vector<int> weights = room_for(in + out);
        PMPI_Dist_graph_neighbors(comm, in, state.sources.data(), weights.data(), out, state.destinations.data(),
                                  weights.data() + in);
    }
    state.sources.resize(static_cast<size_t>(in));
    state.destinations.resize(static_cast<size_t>(out));
}

}  // namespace

Group ranks_within(MPI_Group group, MPI_Group within) {
    int size = 0;
    PMPI_Group_size(group, &size);
    if (size == 0) return {};
    const auto count = static_cast<size_t>(size);
    Scratch<int> rooms[2];
    Scratch<WorldRank> member_room;
    const std::span ranks(rooms[0].room_for(count), count);
    const std::span translated(rooms[1].room_for(count), count);
    const std::span members(member_room.room_for(count), count);
    std::iota(ranks.begin(), ranks.end(), 0);
    std::fill(translated.begin(), translated.end(), MPI_UNDEFINED);
    if (within != MPI_GROUP_NULL) PMPI_Group_translate_ranks(group, size, ranks.data(), within, translated.data());
    std::transform(translated.begin(), translated.end(), members.begin(),
                   [](int rank) { return rank == MPI_UNDEFINED ? WorldRank::none : WorldRank{rank}; });
    return Group(members);
}

Group world_ranks(MPI_Group group) { return ranks_within(group, job().world_group()); }

Group world_ranks_of(MPI_Comm comm, bool remote) {
    MPI_Group group = MPI_GROUP_NULL;
    (remote ? PMPI_Comm_remote_group : PMPI_Comm_group)(comm, &group);
    Group members = world_ranks(group);
    PMPI_Group_free(&group);
    return members;
}

NewComm::NewComm(MPI_Comm comm) : handle(comm) {
    int is_inter = 0;
    PMPI_Comm_test_inter(comm, &is_inter);
    PMPI_Comm_rank(comm, &state.rank);
    PMPI_Comm_size(comm, &state.size);
    local = comm == MPI_COMM_WORLD ? Group::world(state.size) : world_ranks_of(comm);
    if (is_inter != 0) remote = world_ranks_of(comm, true);
    if (is_inter == 0) read_topology(comm, state);
    state.peers = is_inter != 0 ? remote.size() : state.size;
    state.has_strangers = has_strangers(local) || has_strangers(remote);
    state.is_first_group = is_inter == 0 || local.member(Rank{0}) < remote.member(Rank{0});
}

CommState& define_comm(NewComm comm, const Uuid& uuid, CommId parent, journal::CallSite creator) {
    Communicator& row =
        comm.state.row = {.uuid = uuid, .parent = parent, .creator = creator.region, .site = creator.site};
    if (comm.handle != MPI_COMM_SELF) row.group = recorder().group(comm.local);
    if (comm.remote.size() > 0) {
        row.other = recorder().group(comm.remote);
        if (!comm.state.is_first_group) std::swap(row.group, row.other);
    }
    return enrol(comm.handle, std::move(comm.state));
}

CommState& define_duplicate(MPI_Comm comm, CommState& original, journal::CallSite creator) {
    CommState copy;
    static_cast<CommShape&>(copy) = original;
    copy.row = {original.next_child(), original.row.group, original.row.other, original.id,
                NameId::none,          creator.region,     creator.site};
    if (original.row.is_self()) copy.row.group = recorder().group(world_ranks_of(MPI_COMM_SELF));
    return enrol(comm, std::move(copy));
}

void define_predefined_comms(journal::CallSite creator) {
    const Uuid run = recorder().identity().run;
    name_comm_in_journal(define_comm(NewComm(MPI_COMM_WORLD), job().uuid().child({'w'}), CommId::none, creator),
                         "MPI_COMM_WORLD");
    name_comm_in_journal(define_comm(NewComm(MPI_COMM_SELF), run.child({'s'}), CommId::none, creator), "MPI_COMM_SELF");
}

CommState* adopt_comm(MPI_Comm comm) {
    if (!job().is_running() || !is_valid_comm(comm)) return nullptr;
    static std::mutex adopting;
    const std::lock_guard lock(adopting);
    if (CommState* known = communicators.find(comm)) return known;
    // Only its members are known. They give it the same UUID if they first use such communicators in the same order.
    NewComm found(comm);
    const Uuid uuid = job().next_of_kind(job().uuid().child({'a', found.local.hash() + found.remote.hash()}));
    return &define_comm(std::move(found), uuid, CommId::none, {});
}

void name_comm_in_journal(CommState& comm, const char* name) {
    const NameId id = recorder().name(name);
    if (std::exchange(comm.row.name, id) != id) recorder().define(journal::Defines::comm, comm.id, comm.row);
}

void forget_comm(CommState& comm) {
    const BriefLock lock(registry().busy);
    comm.entry->kind = journal::OpenHandle::Kind::unused;
    registry().spare_slots.push_back(comm.entry);
    communicators.erase(comm);
}

}  // namespace commtrail
