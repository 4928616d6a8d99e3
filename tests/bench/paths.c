/* What call paths and samples cost. Usage: paths depth FRAMES CALLS | paths callers 0 CALLS | paths gaps 0 SECONDS */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#define APART static __attribute__((noinline))

static volatile long sink;

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

APART void send_nothing(void) { sink += MPI_Send(NULL, 0, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD); }

/* The loop is at the bottom, so that the time of getting there does not blur what the tracer adds. */
APART void descend(long frames, long calls) { /* NOLINT(misc-no-recursion) */
    if (frames > 3) descend(frames - 1, calls);
    for (long i = 0; frames <= 3 && i < calls; ++i) send_nothing();
    sink += frames;
}

/* One wrapper with 256 callers, all at one depth of the stack. */
#define FOUR(call) call call call call
APART void from_many_callers(long calls) {
    for (long i = 0; i < calls / 256; ++i) {
        FOUR(FOUR(FOUR(FOUR(send_nothing();))))
    }
    sink += calls;
}

/* The share of the time in which this loop did not run. A busy program loses just that. */
APART double lost_share(double duration) {
    const double start = seconds();
    double lost = 0;
    for (double before = start, now = start; now < start + duration; before = now) {
        now = seconds();
        if (now - before > 5e-7) lost += now - before;
    }
    return lost / duration;
}

int main(int argc, char** argv) {
    if (argc != 4) return 2;
    int rank = 0;
    const long amount = atol(argv[3]);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Barrier(MPI_COMM_WORLD);

    const double start = seconds();
    if (strcmp(argv[1], "depth") == 0) descend(atol(argv[2]), amount);
    if (strcmp(argv[1], "callers") == 0) from_many_callers(amount);
    const double elapsed = seconds() - start;
    const double result =
        strcmp(argv[1], "gaps") == 0 ? 100 * lost_share((double)amount) : 1e9 * elapsed / (double)amount;

    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0) printf("result %f %ld\n", result, usage.ru_maxrss);
    return MPI_Finalize();
}
