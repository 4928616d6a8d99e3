/* Frames that the compiler takes away: inlined functions, and those that jump to MPI as their last act. */
#include <mpi.h>

static volatile int sink;

static inline __attribute__((always_inline)) void innermost(void) {
    sink += MPI_Barrier(MPI_COMM_SELF); /* SITE innermost */
}

static inline __attribute__((always_inline)) void between(void) { innermost(); /* SITE between */ }

__attribute__((noinline)) void jumps(void) { MPI_Barrier(MPI_COMM_SELF); /* SITE jump */ }

__attribute__((noinline)) void jumps_twice(void) {
    sink += 1;
    jumps(); /* SITE twice */
}

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    between();     /* SITE inlined */
    jumps();       /* SITE once */
    jumps_twice(); /* SITE chain */
#pragma omp parallel num_threads(2)
    {
#pragma omp master
        MPI_Op_commutative(MPI_SUM, (int*)&sink); /* SITE parallel */
    }
    sink += MPI_Finalize();
    return 0;
}
