/* Calls that fail after they have run, and receives that MPI says little about. */
#include "expect.h"

static void truncated(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    for (int tag = 0; tag < 3; ++tag) {
        MPI_Request request;
        if (rank == 1 && tag < 2) MPI_Irecv(in, tag == 0 ? 100 : 4, MPI_INT, 0, tag, WORLD, &request);
        MPI_Barrier(WORLD);
        if (rank == 0) MPI_Send(out, tag == 0 ? 100 : 6, MPI_INT, 1, tag, WORLD);
        if (rank == 0) continue;
        const int result = tag < 2 ? MPI_Wait(&request, IGNORE) : MPI_Recv(in, 4, MPI_INT, 0, tag, WORLD, IGNORE);
        EXPECT((result == MPI_SUCCESS) == (tag == 0));
    }
}

static void failed_broadcast(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    EXPECT((MPI_Bcast(out, rank == 0 ? 8 : 4, MPI_INT, 0, WORLD) == MPI_SUCCESS) == (rank == 0));
    MPI_Barrier(WORLD);
}

static void failed_ibroadcast(void) {
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Ibcast(out, rank == 0 ? 4 : 8, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE); /* It fails in MPICH. */
    MPI_Barrier(WORLD);
}

#if MPI_VERSION >= 4
static void exchange(int count, int from, int tag) {
    MPI_Request request;
    MPI_Isendrecv(out, count, MPI_INT, (rank + 1) % size, count, in, 100, MPI_INT, from, tag, WORLD, &request);
    MPI_Wait(&request, IGNORE);
}

static void roomy(void) { exchange(2, (rank + size - 1) % size, 2); }

static void wildcards(void) {
    exchange(2, MPI_ANY_SOURCE, 2);
    exchange(3, MPI_ANY_SOURCE, MPI_ANY_TAG);
    exchange(4, (rank + size - 1) % size, MPI_ANY_TAG);
}

static void two_senders(void) {
    if (rank != 0) MPI_Send(out, rank, MPI_INT, 0, 0, WORLD);
    MPI_Barrier(WORLD);
    for (int i = 0; rank == 0 && i < 2; ++i) {
        MPI_Request request;
        MPI_Isendrecv(out, 1, MPI_INT, 1, 1, in, 9, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, &request);
        MPI_Wait(&request, IGNORE);
    }
    for (int i = 0; rank == 1 && i < 2; ++i) MPI_Recv(in, 1, MPI_INT, 0, 1, WORLD, IGNORE);
}
#endif

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"truncated", truncated},
        {"MPI_Bcast", failed_broadcast},
        {"MPI_Ibcast", failed_ibroadcast},
#if MPI_VERSION >= 4
        {"roomy", roomy},
        {"wildcards", wildcards},
        {"two-senders", two_senders},
#endif
        {NULL, NULL}
    };
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
