/* Usage: calls PATTERN CALLS [die]. Makes about that many MPI calls in a loop. With `die`, it leaves its journals.
 * Rank 0 prints the calls made, the seconds that the loop took, and its peak memory in KiB after MPI_Finalize. */
#include <commtrail/annotate.h>
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum { many = 5000 };
static int rank;
static char out[4096];
static char in[4096];
static MPI_Win window;
static MPI_File file;

static void null_send(long i) {
    (void)i;
    MPI_Send(out, 8, MPI_BYTE, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
}

static void to_self(int tag, int bytes) {
    MPI_Request requests[2];
    MPI_Irecv(in, bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &requests[0]);
    MPI_Isend(out, bytes, MPI_BYTE, rank, tag, MPI_COMM_WORLD, &requests[1]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
}

static void requests(long i) {
    (void)i;
    to_self(0, 8);
}

static void changing(long i) {
    const unsigned mixed = (unsigned)i * 2654435761U;
    to_self((int)(mixed >> 17), (int)(mixed >> 5) % 512);
}

/* As with six neighbours. */
static void halo(long i) {
    MPI_Request all[12];
    (void)i;
    for (int k = 0; k < 6; ++k) MPI_Irecv(in + 8 * k, 8, MPI_BYTE, 1 - rank, k, MPI_COMM_WORLD, &all[k]);
    for (int k = 0; k < 6; ++k) MPI_Isend(out + 8 * k, 8, MPI_BYTE, 1 - rank, k, MPI_COMM_WORLD, &all[6 + k]);
    MPI_Waitall(12, all, MPI_STATUSES_IGNORE);
}

static void ping_pong(long i) {
    (void)i;
    if (rank == 0) MPI_Send(out, 8, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
    MPI_Recv(in, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1) MPI_Send(out, 8, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

static void allreduce(long i) {
    long sum = 0;
    MPI_Allreduce(&i, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
}

static void iprobe(long i) {
    int found = (int)i;
    MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
}

static void iallreduce(long i) {
    long sum = 0;
    MPI_Request request;
    MPI_Iallreduce(&i, &sum, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

static void alltoallv(long i) {
    const int bytes = 1 + (int)(i % 50);
    const int counts[2] = {bytes + rank, bytes + rank + 1};
    const int places[2] = {0, 64};
    MPI_Alltoallv(out, counts, places, MPI_BYTE, in, counts, places, MPI_BYTE, MPI_COMM_WORLD);
}

static void long_waitall(long i) {
    static MPI_Request all[2 * many];
    static char slots[many][8];
    (void)i;
    for (int k = 0; k < many; ++k) MPI_Irecv(slots[k], 8, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &all[k]);
    for (int k = 0; k < many; ++k) MPI_Isend(out, 8, MPI_BYTE, rank, 0, MPI_COMM_WORLD, &all[many + k]);
    MPI_Waitall(2 * many, all, MPI_STATUSES_IGNORE);
}

static void dup_free(long i) {
    MPI_Comm copy;
    (void)i;
    MPI_Comm_dup(MPI_COMM_WORLD, &copy);
    MPI_Comm_free(&copy);
}

static void split_free(long i) {
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, rank * (int)(i % 2), -rank, &part);
    MPI_Comm_free(&part);
}

static void persistent(long i) {
    static MPI_Request both[2];
    if (i == 0) MPI_Recv_init(in, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &both[0]);
    if (i == 0) MPI_Send_init(out, 8, MPI_BYTE, 1 - rank, 0, MPI_COMM_WORLD, &both[1]);
    MPI_Startall(2, both);
    MPI_Waitall(2, both, MPI_STATUSES_IGNORE);
}

/* As BLACS sends a block of a matrix. */
static void typed_send(long i) {
    MPI_Datatype block;
    MPI_Type_vector(1 + (int)(i % 7), 2, 4, MPI_DOUBLE, &block);
    MPI_Type_commit(&block);
    MPI_Send(out, 1, block, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    MPI_Type_free(&block);
}

static void put_flush(long i) {
    MPI_Put(out, 8, MPI_BYTE, rank, i % 64 * 8, 8, MPI_BYTE, window);
    MPI_Win_flush(rank, window);
}

static void get_fence(long i) {
    MPI_Get(in, 8, MPI_BYTE, 1 - rank, i % 64 * 8, 8, MPI_BYTE, window);
    MPI_Win_fence(0, window);
}

static void write_at(long i) { MPI_File_write_at(file, i % 64 * 8, out, 8, MPI_BYTE, MPI_STATUS_IGNORE); }

static void region(long i) {
    commtrail_region_begin(i % 2 ? "assemble" : "solve");
    commtrail_region_end();
}

static void counter(long i) { commtrail_counter("residual", 1.0 / (double)(i + 1)); }

static volatile long returns;

static __attribute__((noinline)) void descend(long frames) {
    if (frames > 0) descend(frames - 1);
    if (frames == 0) null_send(0);
    returns = returns + 1;
}

static void deep_send(long i) {
    (void)i;
    descend(10);
}

static const struct Pattern {
    const char* name;
    void (*step)(long);
    long calls_per_step;
} patterns[] = {
    {"null-send", null_send, 1},   {"requests", requests, 3},     {"changing", changing, 3},
    {"ping-pong", ping_pong, 2},   {"allreduce", allreduce, 1},   {"iprobe", iprobe, 1},
    {"iallreduce", iallreduce, 2}, {"alltoallv", alltoallv, 1},   {"long-waitall", long_waitall, 2 * many + 1},
    {"dup-free", dup_free, 2},     {"put-flush", put_flush, 2},   {"write-at", write_at, 1},
    {"two-threads", null_send, 1}, {"region", region, 1},         {"deep-send", deep_send, 1},
    {"split-free", split_free, 2}, {"persistent", persistent, 2}, {"typed-send", typed_send, 4},
    {"get-fence", get_fence, 2},   {"counter", counter, 1},       {"halo", halo, 13},
};

static const struct Pattern* chosen;
static long steps;

static void* loop(void* unused) {
    for (long i = 0; i < steps; ++i) chosen->step(i);
    return unused;
}

static double seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(int argc, char** argv) {
    for (size_t i = 0; argc >= 3 && i < sizeof patterns / sizeof patterns[0]; ++i) {
        if (strcmp(patterns[i].name, argv[1]) == 0) chosen = &patterns[i];
    }
    if (chosen == NULL) return 2;
    steps = strtol(argv[2], NULL, 10) / chosen->calls_per_step;
    const int threaded = strcmp(chosen->name, "two-threads") == 0;
    int provided = 0;
    void* base = NULL;
    MPI_Init_thread(&argc, &argv, threaded ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    const int has_window = chosen->step == put_flush || chosen->step == get_fence;
    if (has_window) MPI_Win_allocate(sizeof out, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    if (chosen->step == put_flush) MPI_Win_lock_all(0, window);
    if (chosen->step == get_fence) MPI_Win_fence(0, window);
    const int mode = MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE;
    if (chosen->step == write_at)
        MPI_File_open(MPI_COMM_SELF, rank == 0 ? "first" : "second", mode, MPI_INFO_NULL, &file);
    MPI_Barrier(MPI_COMM_WORLD);

    pthread_t second;
    const double start = seconds();
    if (threaded) pthread_create(&second, NULL, loop, NULL);
    loop(NULL);
    if (threaded) pthread_join(second, NULL);
    const double elapsed = seconds() - start;

    if (chosen->step == put_flush) MPI_Win_unlock_all(window);
    if (argc > 3) MPI_Barrier(MPI_COMM_WORLD);
    if (argc > 3) raise(SIGKILL);
    if (has_window) MPI_Win_free(&window);
    if (chosen->step == write_at) MPI_File_close(&file);
    MPI_Finalize();
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    if (rank == 0) printf("result %ld %.9f %ld\n", steps * chosen->calls_per_step, elapsed, usage.ru_maxrss);
    return 0;
}
