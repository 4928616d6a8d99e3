/* Collectives on 3 ranks. A block is 2 ints, or in the v and w forms the rank plus 1; the root is rank 1. */
#include "expect.h"

#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif
#if MPI_VERSION >= 4 || OMPI_MAJOR_VERSION >= 5
#define PERSISTENT(name) MPI_##name##_init
#else
#define PERSISTENT(name) MPIX_##name##_init
#endif

static enum { blocking, nonblocking, persistent } form;
static MPI_Request request;

#define CALL(name, iname, ...)                                                          \
    do {                                                                                \
        if (form == blocking) MPI_##name(__VA_ARGS__);                                  \
        if (form == nonblocking) MPI_##iname(__VA_ARGS__, &request);                    \
        if (form == persistent) PERSISTENT(name)(__VA_ARGS__, MPI_INFO_NULL, &request); \
        finish();                                                                       \
    } while (0)

static void finish(void) {
    if (form == persistent) MPI_Start(&request);
    if (form != blocking) MPI_Wait(&request, IGNORE);
    if (form == persistent) MPI_Request_free(&request);
}

static const int counts[] = {1, 2, 3};
static const int places[] = {0, 16, 32, 48};

static void every_operation(void) {
    const int mine[] = {rank + 1, rank + 1, rank + 1};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT, MPI_INT};
    /* What MPI ignores is null or invalid. */
    const int* at_root = rank == 1 ? counts : NULL;
    MPI_Datatype root_type = rank == 1 ? MPI_INT : MPI_DATATYPE_NULL;
    CALL(Barrier, Ibarrier, WORLD);
    in[1] = out[1];
    CALL(Bcast, Ibcast, in, 2, MPI_INT, 1, WORLD);
    EXPECT(in[1] == 1001);
    CALL(Gather, Igather, out, 2, MPI_INT, in, 2, root_type, 1, WORLD);
    CALL(Gatherv, Igatherv, out, rank + 1, MPI_INT, in, at_root, places, root_type, 1, WORLD);
    CALL(Scatter, Iscatter, out, 2, root_type, in, 2, MPI_INT, 1, WORLD);
    CALL(Scatterv, Iscatterv, out, at_root, places, root_type, in, rank + 1, MPI_INT, 1, WORLD);
    CALL(Allgather, Iallgather, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    CALL(Allgatherv, Iallgatherv, out, rank + 1, MPI_INT, in, counts, places, MPI_INT, WORLD);
    CALL(Alltoall, Ialltoall, out, 2, MPI_INT, in, 2, MPI_INT, WORLD);
    CALL(Alltoallv, Ialltoallv, out, mine, places, MPI_INT, in, counts, places, MPI_INT, WORLD);
    CALL(Alltoallw, Ialltoallw, out, mine, places, ints, in, counts, places, ints, WORLD);
    CALL(Allreduce, Iallreduce, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    EXPECT(in[1] == 3003);
    CALL(Reduce, Ireduce, out, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    CALL(Reduce_scatter, Ireduce_scatter, out, in, counts, MPI_INT, MPI_SUM, WORLD);
    CALL(Scan, Iscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    CALL(Exscan, Iexscan, out, in, 2, MPI_INT, MPI_SUM, WORLD);
    CALL(Reduce_scatter_block, Ireduce_scatter_block, out, in, 2, MPI_INT, MPI_SUM, WORLD);
}

static void all_forms(void) {
    for (form = blocking; form <= persistent; ++form) every_operation();
}

static void in_place(void) {
    const int twos[] = {2, 2, 2};
    void* at_root = rank == 1 ? MPI_IN_PLACE : out;
    MPI_Datatype own_type = rank == 1 ? MPI_DATATYPE_NULL : MPI_INT;
    MPI_Gather(at_root, 2, own_type, in, 2, MPI_INT, 1, WORLD);
    MPI_Scatterv(in, counts, places, MPI_INT, at_root, rank + 1, own_type, 1, WORLD);
    MPI_Reduce(at_root, in, 2, MPI_INT, MPI_SUM, 1, WORLD);
    MPI_Allreduce(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
    MPI_Allgatherv(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, counts, places, MPI_INT, WORLD);
    MPI_Alltoallv(MPI_IN_PLACE, (const int*)8, NULL, MPI_DATATYPE_NULL, in, twos, places, MPI_INT, WORLD);
    MPI_Scan(MPI_IN_PLACE, in, 2, MPI_INT, MPI_SUM, WORLD);
}

/* A line of 3, whose ends have one neighbour. */
static void neighbours(void) {
    const int open = 0;
    const int mine[] = {rank + 1, rank + 1};
    const int theirs[] = {rank, rank + 2};
    const MPI_Aint bytes[] = {0, 64};
    const MPI_Datatype ints[] = {MPI_INT, MPI_INT};
    MPI_Comm line;
    MPI_Cart_create(WORLD, 1, &size, &open, 0, &line);
    for (form = blocking; form <= persistent; ++form) {
        CALL(Neighbor_allgather, Ineighbor_allgather, out, 2, MPI_INT, in, 2, MPI_INT, line);
        CALL(Neighbor_alltoall, Ineighbor_alltoall, out, 2, MPI_INT, in, 2, MPI_INT, line);
        CALL(Neighbor_allgatherv, Ineighbor_allgatherv, out, rank + 1, MPI_INT, in, theirs, places, MPI_INT, line);
        CALL(Neighbor_alltoallv, Ineighbor_alltoallv, out, mine, places, MPI_INT, in, theirs, places, MPI_INT, line);
        CALL(Neighbor_alltoallw, Ineighbor_alltoallw, out, mine, bytes, ints, in, theirs, bytes, ints, line);
    }
}

/* Ranks 0 and 1 face rank 2. */
static void between_groups(void) {
    MPI_Comm side;
    MPI_Comm both;
    MPI_Comm_split(WORLD, rank / 2, 0, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank < 2 ? 2 : 0, 0, &both);
    const int root = rank == 0 ? MPI_PROC_NULL : rank == 1 ? MPI_ROOT : 1;
    MPI_Bcast(in, 2, MPI_INT, root, both);
    MPI_Gather(out, 2, rank == 2 ? MPI_INT : MPI_DATATYPE_NULL, in, 2, MPI_INT, root, both);
    MPI_Allreduce(out, in, 2, MPI_INT, MPI_SUM, both);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {{"all-forms", all_forms},
                                         {"in-place", in_place},
                                         {"neighbours", neighbours},
                                         {"between-groups", between_groups},
                                         {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
