// Lays the slots out in each node's shared memory, and opens them to the other nodes.
#pragma once

#include "dlb/private_comm.hpp"

namespace commtrail::dlb {

struct Windows {
    /// Collective. Above zero, `ranks_per_node` splits real nodes into smaller ones.
    Windows(PrivateComm& comm, int ranks_per_node);
    /// Collective.
    void close();

    Layout layout;
    Slot* node_slots = nullptr;
    MPI_Win shared = MPI_WIN_NULL;
    /// Each rank's slot, numbered as in `layout`. One epoch lasts as long as the window. Null on one node.
    MPI_Win remote = MPI_WIN_NULL;

private:
    void share_slots(PrivateComm& comm);
    void open_to_other_nodes(PrivateComm& comm);

    // These last as long as their windows. MPICH 4.0 identifies a window by its communicator's id, which it reuses.
    MPI_Comm node_ = MPI_COMM_NULL;
    MPI_Comm by_node_ = MPI_COMM_NULL;
};

}  // namespace commtrail::dlb
