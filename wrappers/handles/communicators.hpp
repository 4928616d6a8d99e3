// The communicators of the traced process, by handle.
#pragma once

#include <map>

#include "commset/commset.hpp"
#include "output/journal/local_definitions.hpp"
#include "wrappers/handles/handle_table.hpp"
#include "wrappers/runtime/mpi.hpp"

namespace commtrail {

/// What a duplicate has in common with its original. It never changes.
struct CommShape {
    int rank = 0;
    int size = 0;
    int peers = 0;               ///< The remote size of an intercommunicator, and else `size`.
    bool is_first_group = true;  ///< This process is in `row.group`, and not in `row.other`.
    bool has_strangers = false;  ///< Some members belong to another job.
    std::vector<int> sources;    ///< Its topology's neighbours.
    std::vector<int> destinations;
    std::optional<CartesianTopology> grid;
};

struct CommState : CommShape {
    CommId id = CommId::none;
    journal::OpenHandle* entry = nullptr;  ///< Counts the collectives, for `commtrail status`.
    Communicator row;
    /// Its children's UUIDs are derived from this. It is its own UUID, except for MPI_COMM_SELF, whose UUID is shared.
    Uuid lineage;
    /// Counts the collective calls on it that create a handle. All members make them in the same order.
    uint64_t creations = 0;
    std::map<Uuid, uint64_t> creations_by_group;

    bool is_inter() const { return row.is_inter(); }
    /// The identity of the next communicator, window or file that is made from it.
    Uuid next_child(uint64_t distinction = 0) { return lineage.child({++creations, distinction}); }
};

inline HandleTable<MPI_Comm, CommState> communicators;

/// For a handle that no recorded call has made. Null if it is no communicator.
CommState* adopt_comm(MPI_Comm comm);

[[gnu::always_inline]] inline CommState* find_comm(MPI_Comm comm) {
    CommState* state = communicators.find(comm);
    return state != nullptr ? state : adopt_comm(comm);
}
[[gnu::always_inline]] inline CommId id_of(MPI_Comm comm) {
    const CommState* state = find_comm(comm);
    return state != nullptr ? state->id : CommId::none;
}

inline Rank rank_of(int peer) { return peer == MPI_ANY_SOURCE ? Rank::any : peer >= 0 ? Rank{peer} : Rank::none; }
inline Tag tag_of(int tag) { return tag == MPI_ANY_TAG ? Tag::any : tag >= 0 ? Tag{tag} : Tag::none; }

/// The members of `group` as ranks in `within`; none for those that are not in it.
Group ranks_within(MPI_Group group, MPI_Group within);
/// The members of `group` as ranks of this job.
Group world_ranks(MPI_Group group);
/// The same for the local group of `comm`, or its remote one.
Group world_ranks_of(MPI_Comm comm, bool remote = false);

/// A communicator that has just been made, before it has an identity.
struct NewComm {
    explicit NewComm(MPI_Comm comm);

    MPI_Comm handle;
    Group local;
    Group remote;
    CommState state;
};

/// Gives the communicator its id, and defines it in the journal.
CommState& define_comm(NewComm comm, const Uuid& uuid, CommId parent, journal::CallSite creator);
/// The same for a copy of `original`. It asks MPI nothing, so it suits a duplicate that is not yet complete.
CommState& define_duplicate(MPI_Comm comm, CommState& original, journal::CallSite creator);
void define_predefined_comms(journal::CallSite creator);
void name_comm_in_journal(CommState& comm, const char* name);
void forget_comm(CommState& comm);

}  // namespace commtrail
