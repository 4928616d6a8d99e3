/* Misuses MPI, on 2 ranks, in ways that it lets pass, and with an argument in one that it does not.
 * A comment names the finding that its line must get. */
#include <mpi.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    static int rank, out[4], in[4];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm copy;
    MPI_Request request;

    if (argc > 1) MPI_Bcast(out, rank == 0 ? 4 : 1, MPI_INT, 0, MPI_COMM_WORLD);

    MPI_Comm_dup(MPI_COMM_WORLD, &copy); /* leaked_communicator */
    MPI_Comm_set_name(copy, "solvers");
    MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(out, 2, MPI_INT, 1, 7, copy);           /* unmatched_send */
    if (rank == 1) MPI_Irecv(in, 1, MPI_INT, 0, 8, copy, &request); /* unfinished_request */

    const int counts[2] = {1, 2}, places[2] = {0, 1};
    MPI_Gatherv(out, 1, MPI_INT, in, counts, places, MPI_INT, 0, copy); /* collective_size */
    MPI_Bcast(out, 0, MPI_INT, rank, copy);                             /* collective_root */
    if (rank == 0) MPI_Bcast(out, 0, MPI_INT, 0, copy);
    if (rank == 1) MPI_Reduce(out, in, 0, MPI_INT, MPI_SUM, 0, copy); /* collective_operation */

    MPI_Win window;
    MPI_Win_create(in, 0, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window); /* leaked_window */
    MPI_Finalize();
    return 0;
}
