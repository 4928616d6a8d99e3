/* Rank 0 sends two messages to rank 1, and the second only when the file that the argument names exists. */
#include <commtrail/annotate.h>
#include <mpi.h>
#include <unistd.h>

enum { SOLUTION = 7 };

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    static int rank, data[1024];
    MPI_Comm solvers;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_dup(MPI_COMM_WORLD, &solvers);
    MPI_Comm_set_name(solvers, "solvers");
    commtrail_name_tag(SOLUTION, "Solution");

    commtrail_region_begin("relay \"<b>\"");
    for (int tag = SOLUTION; tag <= SOLUTION + 1; ++tag) {
        if (rank == 0) MPI_Send(data, 1024, MPI_INT, 1, tag, solvers);
        if (rank == 1) MPI_Recv(data, 1024, MPI_INT, 0, tag, solvers, MPI_STATUS_IGNORE);
        commtrail_counter("residual", 1.0 / tag);
        while (rank == 0 && argc > 1 && access(argv[1], F_OK) != 0) usleep(10000);
    }
    commtrail_region_end();

    MPI_Comm_free(&solvers);
    MPI_Finalize();
    return 0;
}
