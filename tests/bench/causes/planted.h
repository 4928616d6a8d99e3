/* What the C and C++ programs with planted causes share. Each is run as: PROGRAM CASE [fixed]. */
#pragma once

#include <mpi.h>
#include <string.h>
#include <time.h>

#define WORLD MPI_COMM_WORLD
#define APART __attribute__((noinline))
#define CASE(name) if (strcmp(argv[1], name) == 0)

static int me, ranks, last, fixed;

static inline double cpu_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return 1e3 * (double)now.tv_sec + 1e-6 * (double)now.tv_nsec;
}

/* Defines a function that computes for so many milliseconds of CPU time, however busy the machine is. */
#define WORK(name)                                                                            \
    APART static void name(double milliseconds) {                                             \
        volatile double value = 0;                                                            \
        for (const double end = cpu_milliseconds() + milliseconds; cpu_milliseconds() < end;) \
            for (int i = 0; i < 10000; ++i) value = value * 0.5 + i;                          \
    }

static inline void start(int* argc, char*** argv) {
    int provided;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &me);
    MPI_Comm_size(WORLD, &ranks);
    last = ranks - 1;
    fixed = *argc > 2;
}

/* `much` on one rank and `little` on the others; or, once fixed, the mean on all. */
static inline double uneven(int rank, double much, double little) {
    if (fixed) return (much + little * (ranks - 1)) / ranks;
    return me == rank ? much : little;
}

static inline void sum_up(void) {
    double value = 1;
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_DOUBLE, MPI_SUM, WORLD);
}
