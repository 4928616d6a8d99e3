/* gated GATE: each rank makes 100 sends and creates GATE.RANK. Once the file GATE exists, it makes SENDS more (50 by
 * default), and finishes, or with DIE set is killed. */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void send_to_nobody(long count) {
    for (long i = 0; i < count; ++i) MPI_Send(&i, 1, MPI_LONG, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

int main(int argc, char** argv) {
    int rank = 0;
    char ready[4096];
    const char* sends = getenv("SENDS");
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    send_to_nobody(100);
    snprintf(ready, sizeof ready, "%s.%d", argv[1], rank);
    fclose(fopen(ready, "w"));
    while (access(argv[1], F_OK) != 0) usleep(10000);
    send_to_nobody(sends ? strtol(sends, NULL, 10) : 50);
    MPI_Barrier(MPI_COMM_WORLD);
    if (getenv("DIE")) raise(SIGKILL);
    MPI_Finalize();
    return 0;
}
