/* Calls that a trace counts and does not store, and blocks that it stores only when they change. */
#include <commtrail/annotate.h>
#include <signal.h>

#include "expect.h"

static void typed_sends(int count) {
    for (int i = 0; i < count; ++i) {
        MPI_Datatype column;
        MPI_Type_vector(2, 1, 4, MPI_INT, &column); /* SITE vector */
        MPI_Type_commit(&column);
        MPI_Send(out, 1, column, MPI_PROC_NULL, 0, WORLD);
        MPI_Type_free(&column);
    }
}

static void add_slowly(void* from, void* to, int* count, MPI_Datatype* type) {
    (void)from, (void)to, (void)count, (void)type;
    usleep(2000);
}

static void local(void) {
    MPI_Op slow;
    typed_sends(2000);
    commtrail_region_begin("solve");
    typed_sends(1000);
    commtrail_region_end();
    MPI_Op_create(add_slowly, 1, &slow);
    MPI_Reduce_local(out, in, 1, MPI_INT, slow);
    MPI_Op_free(&slow);
    typed_sends(500);
}

static void killed(void) {
    local();
    raise(SIGKILL);
}

/* All blocks differ, and that from rank 0 to rank 1 grows once. */
static int block(int from, int to, int round) {
    return 1 + from + 4 * to + (round >= 30 && from == 0 && to == 1 ? 20 : 0);
}

static void steady_blocks(void) {
    const int places[] = {0, 100, 200};
    for (int round = 0; round < 60; ++round) {
        int sent[3];
        int received[3];
        for (int peer = 0; peer < 3; ++peer) {
            sent[peer] = block(rank, peer, round);
            received[peer] = block(peer, rank, round);
        }
        MPI_Alltoallv(out, sent, places, MPI_BYTE, in, received, places, MPI_BYTE, WORLD);
    }
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"local", local}, {"killed", killed}, {"steady-blocks", steady_blocks}, {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
