/* Ranks that never end, or that crash, each in a known function. The first argument names the scenario. */
#include <commtrail/annotate.h>

#include "expect.h"

#define APART static __attribute__((noinline))

static volatile double sink;
static volatile int goes_on = 1;

APART void compute(void) {
    while (goes_on) sink = sink * 0.5 + 1;
}

APART void nap(void) {
    while (goes_on) pause();
}

APART void read_empty_pipe(void) {
    int ends[2];
    EXPECT(pipe(ends) == 0 && read(ends[0], in, 1) == 1);
}

APART void receive(int from) { MPI_Recv(in, 1, MPI_INT, from, 7, WORLD, IGNORE); /* SITE receive */ }
APART void halo(void) { receive(0); /* SITE halo */ }
APART void balance(void) { receive(0); /* SITE balance */ }

/* The region of ranks 0 and 1 begins more calls ago than `status` reads. */
static void scattered(void) {
    if (rank < 2) {
        commtrail_region_begin("output");
        null_sends(rank == 0 ? 1000000 : 1);
        commtrail_region_begin("over");
        null_sends(rank == 0 ? 50000 : 1);
        commtrail_region_end();
        if (rank == 1) MPI_Barrier(MPI_COMM_SELF);
        nap();
    }
    if (rank == 2) read_empty_pipe();
    if (rank == 3) halo();
    if (rank == 4) balance();
}

static void computes(void) { compute(); }

APART void fail(const char* how) {
    static int* volatile nowhere;
    if (strcmp(how, "abort") == 0) abort(); /* SITE abort */
    *nowhere = 1;                           /* SITE fault */
}

/* Rank 1 fails as HOW says, while rank 0 waits for it. */
static void crashes(void) {
    MPI_Barrier(WORLD);
    if (rank == 1) fail(getenv("HOW")); /* SITE fail */
    receive(1);
}

/* As MPI does when it loses a peer. */
static void abort_in_reduction(void* from, void* into, int* count, MPI_Datatype* type) {
    if (from && into && count && type) abort();
}

static void aborts_inside_mpi(void) {
    MPI_Op operation;
    MPI_Op_create(abort_in_reduction, 1, &operation);
    MPI_Barrier(WORLD);
    if (rank == 1) MPI_Reduce_local(out, in, 1, MPI_INT, operation);
    receive(1);
}

APART void leak(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy); /* SITE leak */
}

static void leaks(void) {
    leak(); /* SITE first */
    leak(); /* SITE second */
    leak();
    leak();
}

int main(int argc, char** argv) {
    static const struct Scenario scenarios[] = {{"scattered", scattered}, {"computes", computes},
                                                {"crashes", crashes},     {"aborts-inside-mpi", aborts_inside_mpi},
                                                {"leaks", leaks},         {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
