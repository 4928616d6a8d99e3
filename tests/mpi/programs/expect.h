/* What the test programs share. A program checks its own results, so that a tracer that disturbs them fails the test.
 */
#ifndef EXPECT_H
#define EXPECT_H

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)
#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE

static int rank;
static int size;
static int out[4096];
static int in[4096];

static inline void expect(int holds, const char* text, int line) {
    if (holds) return;
    fprintf(stderr, "rank %d, line %d: expected %s\n", rank, line, text);
    exit(70);
}

/* Never inlined, so that all its sends have one call site. */
__attribute__((noinline, unused)) static void null_sends(long count) {
    for (long i = 0; i < count; ++i) MPI_Send(out, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

struct Scenario {
    const char* name;
    void (*play)(void);
};

/* Starts MPI, plays the scenario that the first argument names, and ends MPI. */
static inline int play(int argc, char** argv, const struct Scenario* scenarios, int thread_level) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, thread_level, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Comm_size(WORLD, &size);
    for (int i = 0; i < 4096; ++i) in[i] = out[i] = 1000 * rank + i;
    while (scenarios->name && strcmp(scenarios->name, argv[1]) != 0) ++scenarios;
    EXPECT(scenarios->name != NULL);
    scenarios->play();
    return MPI_Finalize();
}

#endif
