/* Jobs for several hosts. In each, all pairs of ranks first trade a message in each of four rounds. */
#include <signal.h>

#include "../mpi/programs/expect.h"

static void talk(void) {
    for (int round = 0; round < 4; ++round) {
        for (int step = 1; step < size; ++step) {
            const int from = (rank + size - step) % size;
            MPI_Sendrecv(out, 100, MPI_INT, (rank + step) % size, round, in, 100, MPI_INT, from, round, WORLD, IGNORE);
            EXPECT(in[99] == 1000 * from + 99);
        }
    }
    MPI_Barrier(WORLD);
}

/* Makes the file `talked` once all ranks have. */
static void talk_and_tell(void) {
    talk();
    if (rank == 0) fclose(fopen("talked", "w"));
}

static void rest(void) {
    talk_and_tell();
    while (access("go-on", F_OK) != 0) usleep(100000);
}

static void crash(void) {
    talk();
    if (rank == size - 1) raise(SIGSEGV);
    for (;;) pause();
}

static void deadlock(void) {
    talk_and_tell();
    if (rank < 2) MPI_Recv(in, 1, MPI_INT, 1 - rank, 9, WORLD, IGNORE);
    for (;;) pause();
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"talk", talk}, {"rest", rest}, {"crash", crash}, {"deadlock", deadlock}, {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
