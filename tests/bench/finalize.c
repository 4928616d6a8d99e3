/* finalize ROUNDS: an exchange of small messages. Each rank then prints how long MPI_Finalize took, and its peak
 * memory. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

int main(int argc, char** argv) {
    int rank = 0;
    int size = 0;
    char out[64] = {0};
    char in[64];
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    /* More than two ranks may have to share cores, and so talk to themselves. */
    const int peer = size == 2 ? 1 - rank : rank;
    for (long round = atol(argv[1]); round > 0; --round) {
        MPI_Request request;
        MPI_Irecv(in, sizeof in, MPI_BYTE, peer, 0, MPI_COMM_WORLD, &request);
        MPI_Send(out, (int)(round % 61), MPI_BYTE, peer, 0, MPI_COMM_WORLD);
        MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    const double began = now();
    MPI_Finalize();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    printf("%d %f %ld\n", rank, now() - began, usage.ru_maxrss);
    return 0;
}
