/* Jobs that hang, crash or run out of room. */
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "expect.h"

static char big[1 << 20];

static void receive_from(int peer) { MPI_Recv(in, 1, MPI_INT, peer, 7, WORLD, IGNORE); /* SITE receive */ }

static void rest(void) {
    for (;;) pause();
}

/* Rank 0 makes 50,000 sends, waits until rank 1 is about to receive, and ends as DEATH says. */
static void dies(void) {
    const char* death = getenv("DEATH");
    null_sends(50000);
    MPI_Barrier(WORLD); /* SITE last */
    if (rank == 1) receive_from(0);
    usleep(500000);
    if (strcmp(death, "abort") == 0) MPI_Abort(WORLD, 9);
    if (strcmp(death, "exit") == 0) exit(9);
    if (strcmp(death, "bad-rank") == 0) MPI_Send(out, 1, MPI_INT, 99, 0, WORLD);
    raise(strcmp(death, "segfault") == 0 ? SIGSEGV : SIGKILL);
}

/* NOLINTNEXTLINE(bugprone-signal-handler): unsafe, and what real programs do. */
static void abort_job(int number) { MPI_Abort(WORLD, number); }

/* A timer interrupts the tracer at any point, and its handler calls MPI. */
static void aborts_in_a_handler(void) {
    signal(SIGALRM, abort_job);
    ualarm(20000, 0);
    null_sends(1L << 40);
}

static void ring(void) { receive_from((rank + 1) % size); }

static void head_to_head(void) {
    if (rank < 2) MPI_Send(big, sizeof big, MPI_BYTE, 1 - rank, 3, WORLD);
}

static void wrong_tag(void) {
    MPI_Send(out, 1, MPI_INT, 1 - rank, 8, WORLD);
    receive_from(1 - rank);
}

static void skips_barrier(void) {
    if (rank == 1) receive_from(MPI_ANY_SOURCE);
    MPI_Barrier(WORLD);
}

static void frees_instead(void) {
    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    for (int round = rank; round < 2; ++round) MPI_Barrier(copy);
    MPI_Comm_free(&copy);
}

static void crossed_roots(void) { MPI_Bcast(in, 1, MPI_INT, 1 - rank, WORLD); }

/* The request was started megabytes of journal before it is waited for. */
static void old_request(void) {
    MPI_Request request;
    int done = 0;
    MPI_Irecv(in, 1, MPI_INT, 1 - rank, 4, WORLD, &request);
    null_sends(2000000);
    if (rank == 0) MPI_Wait(&request, IGNORE);
    while (!done) MPI_Test(&request, &done, IGNORE);
}

static void slow_rank(void) {
    if (rank == 0) rest();
    if (rank == 1) receive_from(0);
    MPI_Barrier(WORLD);
}

/* Rank 1 waits for rank 0, whose Waitall has had rank 1's message and now waits only for the slow rank 2. */
static void half_done(void) {
    MPI_Request requests[2];
    if (rank == 2) rest();
    if (rank == 1) {
        MPI_Send(out, 1, MPI_INT, 0, 1, WORLD);
        receive_from(0);
    }
    MPI_Irecv(in, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
    MPI_Irecv(in + 1, 1, MPI_INT, 2, 1, WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void works_and_polls(void) {
    if (rank == 1) receive_from(0);
    for (int found = 0; !found; usleep(2000)) MPI_Iprobe(1, 0, WORLD, &found, IGNORE);
}

static void busy(void) {
    for (long i = 0; i < strtol(getenv("ROUNDS"), NULL, 10); ++i) {
        MPI_Request requests[2];
        MPI_Irecv(in, 1, MPI_INT, rank, (int)(i % 30000), WORLD, &requests[0]);
        MPI_Isend(out, 1, MPI_INT, rank, (int)(i % 30000), WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    if (getenv("THEN_HANG")) ring();
    if (rank == 0) puts("done");
}

static void file_size_limit(void) {
    const struct rlimit limit = {1 << 20, 1 << 20};
    setrlimit(RLIMIT_FSIZE, &limit);
    busy();
}

static void no_descriptors(void) {
    const struct rlimit limit = {256, 256};
    setrlimit(RLIMIT_NOFILE, &limit);
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    busy();
}

/* For the soak test. After each call that returns, it raises a count in a file that outlives it. With a
 * further argument the loop never ends, so that a late kill still hits it. */
static int counted(int argc, char** argv) {
    const char* place = getenv("PMI_RANK") ? getenv("PMI_RANK") : getenv("OMPI_COMM_WORLD_RANK");
    volatile long* counts = mmap(NULL, 64, PROT_READ | PROT_WRITE, MAP_SHARED, open(argv[2], O_RDWR), 0);
    volatile long* returned = counts + strtol(place, NULL, 10);
    int found = 0;
    MPI_Init(&argc, &argv), ++*returned;
    MPI_Comm_rank(WORLD, &rank);
    for (int i = 0; i < 6000 || argc > 3; ++i) {
        if (i >= 6000) usleep(200);
        MPI_Request requests[2];
        const int peer = i % 600 == 0 ? 1 - rank : rank;
        MPI_Irecv(in, 9, MPI_INT, peer, i % 30000, WORLD, &requests[0]), ++*returned;
        MPI_Iprobe(peer, 30000, WORLD, &found, IGNORE), ++*returned;
        MPI_Isend(out, i % 9, MPI_INT, peer, i % 30000, WORLD, &requests[1]), ++*returned;
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE), ++*returned;
        if (i % 1000 == 0) MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD), ++*returned;
    }
    MPI_Finalize(), ++*returned;
    return 0;
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {{"dies", dies},
                                         {"ring", ring},
                                         {"aborts-in-a-handler", aborts_in_a_handler},
                                         {"head-to-head", head_to_head},
                                         {"wrong-tag", wrong_tag},
                                         {"skips-barrier", skips_barrier},
                                         {"frees-instead", frees_instead},
                                         {"crossed-roots", crossed_roots},
                                         {"old-request", old_request},
                                         {"slow-rank", slow_rank},
                                         {"half-done", half_done},
                                         {"works-and-polls", works_and_polls},
                                         {"busy", busy},
                                         {"file-size-limit", file_size_limit},
                                         {"no-descriptors", no_descriptors},
                                         {NULL, NULL}};
    return strcmp(argv[1], "counted") == 0 ? counted(argc, argv) : play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
