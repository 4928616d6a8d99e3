// Makes and frees the trace's communicators, where the trace does.
#pragma once

#include "tools/replay/plan/blocks.hpp"
#include "tools/replay/plan/survey.hpp"
#include "tools/replay/play/request.hpp"

namespace commtrail::replay {

class Communicators {
public:
    /// Collective. Makes those whose creation the trace lacks.
    Communicators(const Definitions& definitions, const Needs& needs, WorldRank rank);

    MPI_Comm operator[](CommId comm) const { return comms_[comm].handle; }
    const Membership& membership(CommId comm) const { return comms_[comm].membership; }
    /// For a Cartesian topology, which of MPI's neighbours exist. Otherwise empty.
    const std::vector<bool>& grid_neighbours(CommId comm) const { return comms_[comm].grid_neighbours; }

    void create(Request& request);
    void free(CommId comm);

private:
    struct Entry {
        MPI_Comm handle = MPI_COMM_NULL;
        Membership membership;
        bool is_permanent = false;
        std::vector<bool> grid_neighbours;
    };

    MPI_Comm create_in_place(const Step& step);
    std::optional<MPI_Comm> narrow(const Step& step);
    MPI_Comm from_definition(CommId comm);
    MPI_Comm from_group(const Group& group, CommId comm);
    MPI_Comm with_topology(MPI_Comm base, CommId comm);
    void keep(CommId comm, MPI_Comm handle);
    void adopt(CommId comm, MPI_Comm made);
    static int tag_for(CommId comm);

    const Definitions& definitions_;
    const Needs& needs_;
    WorldRank rank_;
    Table<CommId, Entry> comms_;
    /// The intracommunicators that an intercommunicator can be made over. Not those of MPI_Comm_idup, which MPI
    /// forbids to use until it is complete, and none where another thread might be using them.
    std::set<std::pair<GroupId, CommId>> lendable_;
};

/// The members of `all` that have these ranks in it. Frees `all`.
class Subgroup {
public:
    Subgroup(MPI_Group all, const std::vector<int>& ranks);
    Subgroup(const Subgroup&) = delete;
    ~Subgroup();
    MPI_Group handle = MPI_GROUP_EMPTY;
};

}  // namespace commtrail::replay
