/* Another PMPI tool, which counts barriers. */
#include <mpi.h>
#include <stdio.h>

static int barriers;

int MPI_Barrier(MPI_Comm comm) {
    const int result = PMPI_Barrier(comm);
    ++barriers;
    return result;
}

int MPI_Finalize(void) {
    printf("tool saw %d\n", barriers);
    return PMPI_Finalize();
}
