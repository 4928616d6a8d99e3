/* Jobs for several hosts. In most, all pairs of ranks first trade a message in each of four rounds. */
#include <dlfcn.h>
#include <signal.h>
#include <time.h>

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

/* Two ranks play ping-pong. Half-way, the clock of rank 1 becomes 50 ppm faster, and it prints what that clock read.
 * See skewed_clock.c. */
static void change_rate(void) {
    void (*skew_more)(int) = NULL;
    *(void**)&skew_more = dlsym(dlopen(NULL, RTLD_NOW), "skew_more");
    EXPECT(skew_more != NULL);
    for (int burst = 0; burst < 200; ++burst) {
        if (burst == 100 && rank == 1) {
            struct timespec now;
            clock_gettime(CLOCK_MONOTONIC, &now);
            skew_more(50);
            printf("%lld%09ld\n", (long long)now.tv_sec, now.tv_nsec);
        }
        for (int turn = 0; turn < 8; ++turn) {
            if (turn % 2 == rank) {
                MPI_Send(out, 1, MPI_INT, 1 - rank, 0, WORLD);
            } else {
                MPI_Recv(in, 1, MPI_INT, 1 - rank, 0, WORLD, IGNORE);
            }
        }
        usleep(50000);
    }
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"talk", talk}, {"rest", rest}, {"crash", crash}, {"deadlock", deadlock}, {"change-rate", change_rate},
        {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
