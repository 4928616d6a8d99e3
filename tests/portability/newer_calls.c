/* A correct program of two ranks, with calls that Open MPI 4 or MPICH 4.0 lacks. */
#include <mpi.h>

int main(void) {
    int rank = 0;
    int out[2] = {1, 1};
    int back[2] = {0, 0};
    MPI_Request request;
    MPI_Comm copy;
    MPI_Init(0, 0);
    MPI_Comm_idup_with_info(MPI_COMM_WORLD, MPI_INFO_NULL, &copy, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Comm_rank(copy, &rank);

    if (rank == 0) {
        MPI_Sendrecv(out, 1, MPI_INT, 1, 1, back, 1, MPI_INT, 1, 1, copy, MPI_STATUS_IGNORE);
    } else {
        MPI_Isendrecv(out, 1, MPI_INT, 0, 1, back, 1, MPI_INT, 0, 1, copy, &request);
#if MPI_VERSION > 4 || (MPI_VERSION == 4 && MPI_SUBVERSION > 0)
        for (int done = 0; !done;) MPI_Request_get_status_all(1, &request, &done, MPI_STATUSES_IGNORE);
#endif
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }

    MPI_Allreduce_init(out, back, 2, MPI_INT, MPI_SUM, copy, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Request_free(&request);
    MPI_Comm_free(&copy);
    MPI_Finalize();
    return back[1] != 2;
}
