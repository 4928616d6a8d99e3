#include "tools/replay/play/communicators.hpp"

#include <array>

#include "tools/replay/play/mpi.hpp"

namespace commtrail::replay {

Subgroup::Subgroup(MPI_Group all, const std::vector<int>& ranks) {
    if (!ranks.empty()) check(MPI_Group_incl(all, static_cast<int>(ranks.size()), ranks.data(), &handle));
    check(MPI_Group_free(&all));
}

Subgroup::~Subgroup() {
    if (handle != MPI_GROUP_EMPTY) MPI_Group_free(&handle);
}

Communicators::Communicators(const Definitions& definitions, const Needs& needs, WorldRank rank)
    : definitions_(definitions), needs_(needs), rank_(rank) {
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        Entry& entry = comms_.grow_to(id);
        entry.membership = membership_in(definitions, id, rank);
        entry.is_permanent = id == needs.world || comm.is_self() || needs.made_early[raw(id)] != 0;
    });
    definitions.comms.for_each([&](CommId id, const Communicator& comm) {
        if (id == needs.world) {
            keep(id, MPI_COMM_WORLD);
        } else if (comm.is_self()) {
            comms_[id].handle = needs.neighbours.contains(id) ? with_topology(MPI_COMM_SELF, id) : MPI_COMM_SELF;
        } else if (comms_[id].is_permanent && membership(id).rank != Rank::none) {
            adopt(id, from_definition(id));
        }
    });
}

void Communicators::create(Request& request) {
    const Step& step = request.step;
    const bool is_wanted = step.created != CommId::none && !comms_[step.created].is_permanent;
    if (!step.blocks()) {
        MPI_Comm* made = is_wanted ? &comms_[step.created].handle : &request.unwanted_comm;
        return check(MPI_Comm_idup((*this)[step.comm], made, &request.handle));
    }
    if (is_wanted && needs_.has_topology[raw(step.created)] != 0 && step.comm != step.created &&
        definitions_.comms[step.comm].group == definitions_.comms[step.created].group &&
        !definitions_.comms[step.comm].is_inter()) {
        return keep(step.created, with_topology((*this)[step.comm], step.created));
    }
    MPI_Comm made = create_in_place(step);
    if (is_wanted) return adopt(step.created, made);
    if (made != MPI_COMM_NULL) check(MPI_Comm_free(&made));
}

void Communicators::free(CommId comm) {
    Entry& entry = comms_[comm];
    if (entry.is_permanent || entry.handle == MPI_COMM_NULL) return;
    lendable_.erase({definitions_.comms[comm].group, comm});
    check(MPI_Comm_free(&entry.handle));
}

MPI_Comm Communicators::create_in_place(const Step& step) {
    if (step.function == FunctionKind::comm_create_group || step.function == FunctionKind::intercomm_create) {
        return from_definition(step.created);
    }
    MPI_Comm parent = (*this)[step.comm];
    MPI_Comm made = MPI_COMM_NULL;
    // Score-P gives all communicators of one member the same id.
    const bool is_left_out = step.created == CommId::none || definitions_.comms[step.created].is_self();
    const int key = is_left_out ? 0 : raw(membership(step.created).rank);
    if (step.function == FunctionKind::comm_dup) {
        check(MPI_Comm_dup(parent, &made));
    } else if (step.function == FunctionKind::intercomm_merge) {
        check(MPI_Intercomm_merge(parent, key != raw(membership(step.comm).rank) ? 1 : 0, &made));
    } else if (const std::optional<MPI_Comm> narrowed = narrow(step)) {
        return *narrowed;
    } else {
        check(MPI_Comm_split(parent, is_left_out ? MPI_UNDEFINED : static_cast<int>(raw(step.created)), key, &made));
    }
    return made;
}

/// MPICH 4.0 hangs on an intercommunicator that MPI_Comm_split has left members out of. So where a call makes just one
/// from another, it is MPI_Comm_create. Empty for any other call.
std::optional<MPI_Comm> Communicators::narrow(const Step& step) {
    if (!membership(step.comm).is_inter) return std::nullopt;
    // Those that are left out must name the group too. The other side has members in all that the call makes.
    const int64_t id = raw(step.created);
    const std::array own = step.created == CommId::none ? std::array{INT64_MIN, INT64_MIN} : std::array{id, -id};
    std::array<int64_t, 2> bounds{};
    MPI_Comm parent = (*this)[step.comm];
    check(COMMTRAIL_UNTRACED(MPI_Allreduce)(own.data(), bounds.data(), 2, MPI_INT64_T, MPI_MAX, parent));
    if (bounds[0] == INT64_MIN || bounds[0] != -bounds[1]) return std::nullopt;

    const Communicator& wanted = definitions_.comms[static_cast<CommId>(bounds[0])];
    const Communicator& whole = definitions_.comms[step.comm];
    const bool is_first = definitions_.groups[whole.group].rank_of(rank_) != Rank::none;
    const Group& side = definitions_.groups[is_first ? whole.group : whole.other];
    std::vector<int> ranks;
    for (const GroupId group : {wanted.group, wanted.other}) {
        if (group == GroupId::none) continue;
        for (const WorldRank member : definitions_.groups[group].members()) {
            if (const Rank place = side.rank_of(member); place != Rank::none) ranks.push_back(raw(place));
        }
    }
    MPI_Group local = MPI_GROUP_NULL;
    check(MPI_Comm_group(parent, &local));
    MPI_Comm made = MPI_COMM_NULL;
    check(MPI_Comm_create(parent, Subgroup(local, ranks).handle, &made));
    return made;
}

MPI_Comm Communicators::from_definition(CommId comm) {
    const Communicator& wanted = definitions_.comms[comm];
    if (wanted.is_self()) return MPI_COMM_NULL;
    if (!wanted.is_inter()) return from_group(definitions_.groups[wanted.group], comm);

    const Group& remote = *definitions_.peers(comm, rank_);
    const GroupId own = &remote == &definitions_.groups[wanted.other] ? wanted.group : wanted.other;
    MPI_Comm local = membership(comm).size == 1 ? MPI_COMM_SELF : MPI_COMM_NULL;
    const auto lender = lendable_.lower_bound({own, CommId{0}});
    if (local == MPI_COMM_NULL && lender != lendable_.end() && lender->first == own) local = (*this)[lender->second];
    const bool is_borrowed = local != MPI_COMM_NULL;
    if (!is_borrowed) local = from_group(definitions_.groups[own], comm);
    MPI_Comm made = MPI_COMM_NULL;
    check(MPI_Intercomm_create(local, 0, MPI_COMM_WORLD, raw(remote.member(Rank{0})), tag_for(comm), &made));
    if (!is_borrowed) check(MPI_Comm_free(&local));
    return made;
}

MPI_Comm Communicators::from_group(const Group& group, CommId comm) {
    std::vector<int> ranks;
    for (const WorldRank member : group.members()) ranks.push_back(raw(member));
    MPI_Group everyone = MPI_GROUP_NULL;
    check(MPI_Comm_group(MPI_COMM_WORLD, &everyone));
    MPI_Comm made = MPI_COMM_NULL;
    check(MPI_Comm_create_group(MPI_COMM_WORLD, Subgroup(everyone, ranks).handle, tag_for(comm), &made));
    return made;
}

void Communicators::keep(CommId comm, MPI_Comm handle) {
    comms_[comm].handle = handle;
    const Communicator& defined = definitions_.comms[comm];
    if (!needs_.has_threads && !defined.is_inter()) lendable_.insert({defined.group, comm});
}

void Communicators::adopt(CommId comm, MPI_Comm made) {
    if (needs_.has_topology[raw(comm)] == 0) return keep(comm, made);
    keep(comm, with_topology(made, comm));
    check(MPI_Comm_free(&made));
}

MPI_Comm Communicators::with_topology(MPI_Comm base, CommId comm) {
    MPI_Comm made = MPI_COMM_NULL;
    CommId original = comm;
    while (!definitions_.topologies.contains(original) && definitions_.comms[original].parent != CommId::none &&
           definitions_.regions.contains(definitions_.comms[original].creator) &&
           function_kind(definitions_, definitions_.comms[original].creator) == FunctionKind::comm_dup) {
        original = definitions_.comms[original].parent;
    }
    // A graph would not do for a grid: MPI pairs the two edges between the same two ranks in another way.
    if (const auto grid = definitions_.topologies.find(original); grid != definitions_.topologies.end()) {
        const auto dimensions = static_cast<int>(grid->second.sizes.size());
        check(MPI_Cart_create(base, dimensions, grid->second.sizes.data(), grid->second.periodic.data(), 0, &made));
        comms_[comm].grid_neighbours.clear();
        for (int dimension = 0; dimension < dimensions; ++dimension) {
            int below = 0;
            int above = 0;
            check(MPI_Cart_shift(made, dimension, 1, &below, &above));
            for (const int rank : {below, above}) comms_[comm].grid_neighbours.push_back(rank != MPI_PROC_NULL);
        }
        return made;
    }
    const auto known = needs_.neighbours.find(comm);
    const auto [sources, destinations] = known != needs_.neighbours.end() ? known->second : Neighbours{};
    // Equal weights say the same as MPI_UNWEIGHTED, at which compilers warn.
    const std::vector<int> weights(sources.size() + destinations.size() + 1, 1);
    check(MPI_Dist_graph_create_adjacent(base, static_cast<int>(sources.size()), sources.data(), weights.data(),
                                         static_cast<int>(destinations.size()), destinations.data(), weights.data(),
                                         MPI_INFO_NULL, 0, &made));
    return made;
}

/// Some MPIs make a communicator with ordinary messages under this tag, so it is one that programs are unlikely to use.
int Communicators::tag_for(CommId comm) { return raw(largest_tag()) - 1 - static_cast<int>(raw(comm) % 4096); }

}  // namespace commtrail::replay
