/* Hand-written loops of calls, to hold a replay against. Usage: replay_loop PATTERN ROUNDS. Prints its seconds. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(int argc, char** argv) {
    int rank;
    double out = 1, in = 0;
    MPI_Request requests[2];
    MPI_Status* volatile no_statuses = MPI_STATUSES_IGNORE;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const long rounds = atol(argv[2]);
    const int peer = strcmp(argv[1], "self") == 0 ? rank : 1 - rank;
    MPI_Barrier(MPI_COMM_WORLD);
    const double began = MPI_Wtime();
    if (strcmp(argv[1], "ping-pong") == 0) {
        for (long round = 0; round < rounds; ++round) {
            if (rank == 0) MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
            MPI_Recv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            if (rank == 1) MPI_Send(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD);
        }
    } else if (strcmp(argv[1], "allreduce") == 0) {
        for (long round = 0; round < rounds; ++round) MPI_Allreduce(&out, &in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    } else {
        for (long round = 0; round < rounds; ++round) {
            MPI_Irecv(&in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[0]);
            MPI_Isend(&out, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitall(2, requests, no_statuses);
        }
    }
    if (rank == 0) printf("%.9f\n", MPI_Wtime() - began);
    MPI_Finalize();
    return 0;
}
