/* Jobs that wait for ever in calls on windows, files and several requests, jobs that only seem to, and one that dies.
 */
#include <pthread.h>

#include "expect.h"

static char big[4][1 << 20];
static MPI_Win window;
static MPI_File file;

static void rest(void) {
    for (;;) sleep(1);
}

/* Rank 1 never gets past this, and so never makes the call that rank 0 needs. */
static void hold_rank_1(void) {
    if (rank == 1) MPI_Recv(in, 1, MPI_INT, 0, 7, WORLD, IGNORE);
}

static void make_window(void) { MPI_Win_create(in, sizeof in, sizeof *in, MPI_INFO_NULL, WORLD, &window); }

static MPI_Group group_of(int member) {
    MPI_Group all;
    MPI_Group one;
    MPI_Comm_group(WORLD, &all);
    MPI_Group_incl(all, 1, &member, &one);
    return one;
}

static void creates(void) {
    if (rank == 0) make_window();
    MPI_Barrier(WORLD);
}

static void fences(void) {
    make_window();
    MPI_Win_fence(0, window);
    hold_rank_1();
    MPI_Win_fence(0, window);
}

static void frees(void) {
    make_window();
    if (rank == 0) MPI_Win_free(&window);
    MPI_Barrier(WORLD);
}

static void lock_against(void (*holder_does)(void)) {
    make_window();
    if (rank == 1) MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window);
    MPI_Barrier(WORLD);
    if (rank == 1) holder_does();
    MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, window);
    MPI_Get(out, 1, MPI_INT, 1, 0, 1, MPI_INT, window);
    MPI_Win_unlock(1, window);
}
static void locks(void) { lock_against(hold_rank_1); }
static void slow_holder(void) { lock_against(rest); }

/* The first epoch is whole. In the second, rank 1 fails rank 0. */
static void epochs(int origin) {
    make_window();
    for (int round = 0; round < 2; ++round) {
        if (round == 1) hold_rank_1();
        if (rank == origin) {
            MPI_Win_start(group_of(1 - rank), 0, window);
            MPI_Put(out, 1, MPI_INT, 1 - rank, 0, 1, MPI_INT, window);
            MPI_Win_complete(window);
        } else {
            MPI_Win_post(group_of(1 - rank), 0, window);
            MPI_Win_wait(window);
        }
    }
}
static void never_posted(void) { epochs(0); }
static void never_completed(void) { epochs(1); }

static void open_file(void) {
    MPI_File_open(WORLD, getenv("FILE"), MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL, &file);
}

static void opens(void) {
    hold_rank_1();
    open_file();
}

static void writes(void) {
    open_file();
    MPI_File_write_at_all(file, 4 * rank, out, 1, MPI_INT, IGNORE);
    hold_rank_1();
    MPI_File_write_at_all(file, 4 * rank, out, 1, MPI_INT, IGNORE);
    MPI_File_close(&file);
}

static void sets_view(void) {
    open_file();
    hold_rank_1();
    MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL);
}

static void starts(void) {
#if MPI_VERSION >= 4
    MPI_Request request;
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, &request);
    for (int round = 0; round < 3; ++round) {
        if (round == 2) hold_rank_1();
        MPI_Start(&request);
        MPI_Wait(&request, IGNORE);
    }
#endif
}

/* Rank 1 has answered long ago. Rank 2 has posted its receive, and rank 3 has not. */
static void waits_for_some(void) {
    MPI_Request requests[5];
    if (rank == 2) MPI_Irecv(big[0], sizeof *big, MPI_BYTE, 0, 2, WORLD, requests);
    if (rank == 1) MPI_Send(out, 1, MPI_INT, 0, 5, WORLD);
    if (rank == 1) MPI_Recv(big[0], sizeof *big, MPI_BYTE, 0, 1, WORLD, IGNORE);
    if (rank != 0) rest();
    MPI_Irecv(in, 1, MPI_INT, 1, 5, WORLD, requests);
    for (int to = 1; to < 4; ++to) MPI_Isend(big[to], sizeof *big, MPI_BYTE, to, to, WORLD, requests + to);
    MPI_Isend(out, 1, MPI_INT, 1, 6, WORLD, requests + 4);
    MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
}

static void bad_count(void) {
    if (rank == 0) MPI_Send(out, -5, MPI_INT, 1, 7, WORLD);
    hold_rank_1();
}

static void* sleeps(void* unused) {
    rest();
    return unused;
}

static void* parks(void* unused) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;) pthread_cond_wait(&never, &mutex);
    return unused;
}

static void receive_beside(void* (*work)(void*)) {
    pthread_t thread;
    if (work != NULL) pthread_create(&thread, NULL, work, NULL);
    MPI_Recv(in, 1, MPI_INT, 1 - rank, 7, WORLD, IGNORE);
}
static void alone(void) { receive_beside(NULL); }
static void beside_sleeper(void) { receive_beside(sleeps); }
static void beside_parked(void) { receive_beside(parks); }

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {{"creates", creates},
                                         {"fences", fences},
                                         {"frees", frees},
                                         {"locks", locks},
                                         {"slow-holder", slow_holder},
                                         {"never-posted", never_posted},
                                         {"never-completed", never_completed},
                                         {"opens", opens},
                                         {"writes", writes},
                                         {"sets-view", sets_view},
                                         {"starts", starts},
                                         {"waits-for-some", waits_for_some},
                                         {"bad-count", bad_count},
                                         {"alone", alone},
                                         {"beside-sleeper", beside_sleeper},
                                         {"beside-parked", beside_parked},
                                         {NULL, NULL}};
    return play(argc, argv, scenarios, getenv("MULTIPLE") ? MPI_THREAD_MULTIPLE : MPI_THREAD_FUNNELED);
}
