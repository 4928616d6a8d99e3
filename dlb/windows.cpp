#include "dlb/windows.hpp"

#include <memory>

#include "dlb/failure.hpp"
#include "dlb/window_lock.hpp"

namespace commtrail::dlb {
namespace {

int rank_in(MPI_Comm comm) {
    int rank = 0;
    check(MPI_Comm_rank(comm, &rank));
    return rank;
}

void open_epoch(MPI_Win window, const char* name) {
    check(MPI_Win_set_errhandler(window, MPI_ERRORS_RETURN));
    check(MPI_Win_set_name(window, name));
    int* model = nullptr;
    int found = 0;
    check(MPI_Win_get_attr(window, MPI_WIN_MODEL, &model, &found));
    require(found != 0 && *model == MPI_WIN_UNIFIED, COMMTRAIL_DLB_MPI_FAILED);
    check(MPI_Win_lock_all(MPI_MODE_NOCHECK, window));
}

}  // namespace

Windows::Windows(PrivateComm& comm, int ranks_per_node) {
    MPI_Comm machine = MPI_COMM_NULL;
    check(MPI_Comm_split_type(comm.handle(), MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine));
    const int on_machine = rank_in(machine);
    check(MPI_Comm_split(machine, ranks_per_node == 0 ? 0 : on_machine / ranks_per_node, 0, &node_));
    check(MPI_Comm_free(&machine));
    layout.ranks = comm.size();
    layout.rank = rank_in(node_);
    check(MPI_Comm_size(node_, &layout.node_size));
    share_slots(comm);
    if (layout.one_node()) return;
    const WindowLock lock(comm, on_machine == 0);
    open_to_other_nodes(comm);
}

void Windows::share_slots(PrivateComm& comm) {
    // The extra slot gives room to align the slots. A mapping starts on a page, so all ranks skip the same bytes.
    const size_t slot_bytes = layout.node_size * sizeof(Slot);
    size_t room = slot_bytes + sizeof(Slot);
    void* memory = nullptr;
    check(MPI_Win_allocate_shared(layout.rank == 0 ? static_cast<MPI_Aint>(room) : 0, 1, MPI_INFO_NULL, node_, &memory,
                                  &shared));
    open_epoch(shared, "dlb node");
    MPI_Aint bytes = 0;
    int unit = 0;
    check(MPI_Win_shared_query(shared, 0, &bytes, &unit, &memory));
    node_slots = static_cast<Slot*>(std::align(alignof(Slot), slot_bytes, memory, room));
    std::construct_at(node_slots + layout.rank)->shown.world_rank = rank_in(MPI_COMM_WORLD);
    // MPI shows a plain store to other ranks only if both sides synchronise the window, before and after they meet.
    check(MPI_Win_sync(shared));
    comm.barrier();
    check(MPI_Win_sync(shared));
}

void Windows::open_to_other_nodes(PrivateComm& comm) {
    // Numbering ranks node by node makes each node a range of ranks, wherever the launcher has put them.
    int node_name = comm.rank();
    check(MPI_Bcast(&node_name, 1, MPI_INT, 0, node_));
    check(MPI_Comm_split(comm.handle(), 0, node_name, &by_node_));
    const int on_node = layout.rank;
    layout.rank = rank_in(by_node_);
    layout.node_first = layout.rank - on_node;
    check(MPI_Win_create(node_slots + on_node, sizeof(Slot), 1, MPI_INFO_NULL, by_node_, &remote));
    open_epoch(remote, "dlb");
}

void Windows::close() {
    for (MPI_Win* window : {&remote, &shared}) {
        if (*window == MPI_WIN_NULL) continue;
        check(MPI_Win_unlock_all(*window));
        check(MPI_Win_free(window));
    }
    if (by_node_ != MPI_COMM_NULL) check(MPI_Comm_free(&by_node_));
    check(MPI_Comm_free(&node_));
}

}  // namespace commtrail::dlb
