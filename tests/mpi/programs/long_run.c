/* Fills its journal quickly: long_run ROUNDS [communicators]. With 0 rounds it never ends.
   The ranks meet seldom, so the job is quick on a busy machine too. */
#include <commtrail/annotate.h>
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void __attribute__((noinline)) doze(void) {
    usleep(600000);
    __asm__ volatile("");
}

/* The file rounds-RANK holds the number of finished rounds, also after a kill. */
static volatile long* shared_counter(int rank) {
    char name[32];
    snprintf(name, sizeof name, "rounds-%d", rank);
    const int file = open(name, O_RDWR | O_CREAT, 0600);
    if (ftruncate(file, sizeof(long)) != 0) abort();
    return mmap(NULL, sizeof(long), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    static int rank, size, out[4], in[4];
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    const long rounds = atol(argv[1]);
    volatile long* finished = shared_counter(rank);
    if (rounds != 0 && argc == 2) doze();
    commtrail_region_begin("loop");
    for (long round = 0; rounds == 0 || round < rounds; *finished = ++round) {
        MPI_Comm comm = MPI_COMM_SELF;
        if (argc > 2) MPI_Comm_dup(MPI_COMM_SELF, &comm);
        const int tag = rand() % 32768; /* So that compression cannot make the journal small. */
        MPI_Sendrecv(out, 1, MPI_INT, 0, tag, in, 1, MPI_INT, 0, tag, comm, MPI_STATUS_IGNORE);
        if (argc > 2) MPI_Comm_free(&comm);
        if (round % 10000 != 9999) continue;
        MPI_Sendrecv_replace(out, 4, MPI_INT, (rank + 1) % size, 0, (rank + size - 1) % size, 0, MPI_COMM_WORLD,
                             MPI_STATUS_IGNORE);
    }
    commtrail_region_end();
    MPI_Finalize();
    return 0;
}
