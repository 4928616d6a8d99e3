/* Polls in vain 2,000 times from each of 256 call paths, in turn. */
#include <mpi.h>

static __attribute__((noinline)) int poll_once(void) {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
    return found;
}

#define FOUR(call) call call call call

int main(int argc, char** argv) {
    int found = 0;
    MPI_Init(&argc, &argv);
    for (int round = 0; round < 2000; ++round) {
        FOUR(FOUR(FOUR(FOUR(found += poll_once();))))
    }
    return found + MPI_Finalize();
}
