// Programs that were written after the rules for findings.
#include <chrono>
#include <thread>

#include "planted.h"

namespace model {

WORK(trace_rays)
WORK(prepare_task)
WORK(merge_lists)
WORK(update_cells)
WORK(move_particles)
WORK(factorise)

APART static void throttle() { std::this_thread::sleep_for(std::chrono::milliseconds(12)); }

}  // namespace model

namespace {

using namespace model;

/// A thin wrapper, so that all messages have one line.
struct Channel {
    APART void send(int to) { MPI_Send(&value, 1, MPI_INT, to, 0, WORLD); }
    APART int receive(int from) {
        MPI_Status status;
        MPI_Recv(&value, 1, MPI_INT, from, 0, WORLD, &status);
        return status.MPI_SOURCE;
    }
    int value = 0;
} channel;

/// The master is too slow to keep its workers busy. The fix has them do a part of its work.
void master_and_workers() {
    const double each = uneven(0, 22, 6);
    if (me == 0) {
        prepare_task(each);
        for (int worker = 1; worker < ranks; ++worker) channel.send(channel.receive(MPI_ANY_SOURCE));
    } else {
        trace_rays(each);
        channel.send(0);
        channel.receive(0);
    }
}

void tree() {
    update_cells(10);
    merge_lists(uneven(last, 12, 1));
    for (const int child : {2 * me + 1, 2 * me + 2}) {
        if (child < ranks) channel.receive(child);
    }
    if (me > 0) channel.send((me - 1) / 2);
    MPI_Bcast(&channel.value, 1, MPI_INT, 0, WORLD);
}

void put_between_fences(MPI_Win window, double milliseconds) {
    update_cells(milliseconds);
    MPI_Put(&channel.value, 1, MPI_INT, (me + 1) % ranks, 0, 1, MPI_INT, window);
    MPI_Win_fence(0, window);
}

void poll_for_neighbour() {
    MPI_Request request;
    int value = 0;
    MPI_Irecv(&value, 1, MPI_INT, (me + last) % ranks, 0, WORLD, &request);
    move_particles(uneven(0, 20, 6));
    channel.send((me + 1) % ranks);
    for (int done = 0; !done;) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
}

void uneven_threads() {
#pragma omp parallel num_threads(2)
    {
        update_cells(4);
#pragma omp for schedule(static)
        for (int block = 0; block < 2; ++block) factorise(fixed ? 11 : block == 1 ? 20 : 2);
    }
    sum_up();
}

}  // namespace

int main(int argc, char** argv) {
    start(&argc, &argv);
    void* base = nullptr;
    MPI_Win window = MPI_WIN_NULL;
    CASE("rma-fence") MPI_Win_allocate(4, 4, MPI_INFO_NULL, WORLD, &base, &window), MPI_Win_fence(0, window);
    for (int step = 0; step < 50; ++step) {
        CASE("master-and-workers") master_and_workers();
        CASE("tree") tree();
        CASE("rma-fence") put_between_fences(window, uneven(last, 20, 12));
        CASE("polling-loop") poll_for_neighbour();
        CASE("moving-load") move_particles(uneven(step % ranks, 22, 6)), sum_up();
        CASE("uneven-threads") uneven_threads();
        CASE("throttle") {
            trace_rays(10);
            if (!fixed) throttle();
            sum_up();
        }
        CASE("even-phases") update_cells(12), sum_up(), factorise(step % 5 == 0 ? 14 : 4), MPI_Barrier(WORLD);
    }
    if (window != MPI_WIN_NULL) MPI_Win_free(&window);
    return MPI_Finalize();
}
