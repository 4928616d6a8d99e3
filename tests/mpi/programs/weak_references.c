/* A module that tests for MPI's functions through weak references, as mpi4py does. */
#include <mpi.h>

#pragma weak MPI_Barrier
/* MPICH 4 and 5 lack the one, and Open MPI the other. */
#ifdef OPEN_MPI
int absent(void) __asm__("MPIX_Grequest_start") __attribute__((weak));
#else
int absent(void) __asm__("MPIX_Barrier_init") __attribute__((weak));
#endif

/* Returns how many of the two functions it has found. */
int call_what_exists(void) {
    MPI_Init(0, 0);
    const int found = (MPI_Barrier != 0) + (absent != 0);
    if (MPI_Barrier != 0) MPI_Barrier(MPI_COMM_WORLD);
    MPI_Finalize();
    return found;
}
