/* Plants one kind of delay: delays SCENARIO SECONDS. The last rank is late, and the others wait for it.
 *
 * A loaded machine stretches any delay. So each rank prints when it reached each marked line, by its own reading of
 * the machine's clock, and the tests take the true waits from that. */
#include <commtrail/annotate.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define LARGE (1 << 20)
#define TIMED(name, call) (note(name, __LINE__), call)

static int rank, last;
static double delay;
static char data[LARGE];
static struct {
    const char* name;
    int line;
    double time;
} notes[16];
static int noted;

static void note(const char* name, int line) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    notes[noted].name = name;
    notes[noted].line = line;
    notes[noted++].time = (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static void work(double seconds) {
    const struct timespec span = {(time_t)seconds, (long)((seconds - (double)(time_t)seconds) * 1e9)};
    commtrail_region_begin("work");
    nanosleep(&span, NULL);
    commtrail_region_end();
}

static void messages(const char* scenario) {
    MPI_Request request;
    MPI_Message message;
    if (rank == last) {
        work(delay);
        if (!strcmp(scenario, "send")) {
            TIMED("late", MPI_Recv(data, LARGE, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        } else {
            TIMED("late", MPI_Send(data, 8, MPI_CHAR, 0, 0, MPI_COMM_WORLD));
        }
    } else if (!strcmp(scenario, "send")) {
        TIMED("early", MPI_Send(data, LARGE, MPI_CHAR, last, 0, MPI_COMM_WORLD));
    } else if (!strcmp(scenario, "recv")) {
        TIMED("early", MPI_Recv(data, 8, MPI_CHAR, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
    } else if (!strcmp(scenario, "probe")) {
        TIMED("early", MPI_Probe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE));
        MPI_Recv(data, 8, MPI_CHAR, last, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (!strcmp(scenario, "mprobe")) {
        TIMED("early", MPI_Mprobe(last, 0, MPI_COMM_WORLD, &message, MPI_STATUS_IGNORE));
        MPI_Mrecv(data, 8, MPI_CHAR, &message, MPI_STATUS_IGNORE);
    } else {
        MPI_Irecv(data, 8, MPI_CHAR, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);
        if (!strcmp(scenario, "wait")) TIMED("early", MPI_Wait(&request, MPI_STATUS_IGNORE));
        int done = strcmp(scenario, "poll") != 0;
        if (!done) note("early", __LINE__ + 1);
        while (!done) MPI_Test(&request, &done, MPI_STATUS_IGNORE);
    }
}

static void one_sided(const char* scenario) {
    MPI_Win window;
    void* base;
    MPI_Win_allocate(64, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &window);
    if (!strcmp(scenario, "fence")) {
        MPI_Win_fence(0, window);
        if (rank == last) work(delay);
        MPI_Put(data, 8, MPI_CHAR, rank == 0 ? last : 0, 0, 8, MPI_CHAR, window);
        TIMED(rank == last ? "late" : "early", MPI_Win_fence(0, window));
    } else {
        MPI_Group world, peer;
        const int other = rank == 0 ? last : 0;
        MPI_Comm_group(MPI_COMM_WORLD, &world);
        MPI_Group_incl(world, 1, &other, &peer);
        if (rank == last) {
            MPI_Win_start(peer, 0, window);
            work(delay);
            TIMED("late", MPI_Win_complete(window));
        } else {
            MPI_Win_post(peer, 0, window);
            TIMED("early", MPI_Win_wait(window));
        }
    }
    MPI_Win_free(&window);
}

/* Each rank works in turn, rank r for r + 1 delays, so that the critical path runs through them all. */
static void relay(void) {
    if (rank > 0) MPI_Recv(data, 8, MPI_CHAR, rank - 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    TIMED("begin", work(delay * (rank + 1)));
    note("end", 0);
    if (rank < last) MPI_Send(data, 8, MPI_CHAR, rank + 1, 0, MPI_COMM_WORLD);
}

/* Gives every kind of name that a report shows. */
static void names(const char* name) {
    MPI_Comm half, copy;
    MPI_Comm_split(MPI_COMM_WORLD, 0, rank, &half);
    MPI_Comm_set_name(half, name);
    MPI_Comm_dup(half, &copy);
    MPI_Comm_set_name(copy, "copy");
    commtrail_region_begin(name);
    messages("recv");
    MPI_Barrier(half);
    commtrail_region_end();
    work(delay * 4);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &last);
    --last;
    const char* scenario = argv[1];
    delay = atof(argv[2]);
    if (!strcmp(scenario, "allreduce")) {
        if (rank == last) work(delay);
        TIMED(rank == last ? "late" : "early", MPI_Allreduce(data, data + 8, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD));
    } else if (!strcmp(scenario, "bcast")) {
        if (rank == last) work(delay);
        TIMED(rank == last ? "late" : "early", MPI_Bcast(data, 8, MPI_CHAR, last, MPI_COMM_WORLD));
    } else if (!strcmp(scenario, "fence") || !strcmp(scenario, "epoch")) {
        one_sided(scenario);
    } else if (!strcmp(scenario, "relay")) {
        relay();
    } else if (!strcmp(scenario, "names")) {
        names(argv[3]);
    } else {
        messages(scenario);
    }
    MPI_Finalize();
    for (int i = 0; i < noted; ++i) printf("%d %s %d %.9f\n", rank, notes[i].name, notes[i].line, notes[i].time);
    return 0;
}
