/* MPI_THREAD_MULTIPLE on one rank, which sends to itself. */
#include <dirent.h>
#include <malloc.h>
#include <pthread.h>

#include "expect.h"

enum { workers = 4, rounds = 500 };
static MPI_Comm comm;
static MPI_Request handed[2];

static void* exchange(void* number) {
    const int tag = (int)(long)number;
    for (int i = 0; i < rounds; ++i) {
        MPI_Request requests[2];
        MPI_Irecv(in + 8 * tag, 8, MPI_INT, 0, tag, WORLD, &requests[0]);
        MPI_Isend(out, tag + 1, MPI_INT, 0, tag, WORLD, &requests[1]);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    return NULL;
}

static void at_once(void) {
    pthread_t threads[workers];
    for (long i = 0; i < workers; ++i) pthread_create(&threads[i], NULL, exchange, (void*)i);
    for (int i = 0; i < workers; ++i) pthread_join(threads[i], NULL);
}

static void* start_requests(void* unused) {
    MPI_Irecv(in, 8, MPI_INT, MPI_ANY_SOURCE, 1, comm, &handed[0]);
    MPI_Issend(out, 3, MPI_INT, 0, 1, comm, &handed[1]);
    return unused;
}

static void start_on_a_new_thread(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, start_requests, NULL);
    pthread_join(thread, NULL);
}

static void handed_over(void) {
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_name(comm, "gone");
    start_on_a_new_thread();
    MPI_Comm_free(&comm);
    MPI_Waitall(2, handed, MPI_STATUSES_IGNORE);
}

static long descriptors(void) {
    long count = 0;
    DIR* open = opendir("/proc/self/fd");
    while (readdir(open)) ++count;
    closedir(open);
    return count;
}

static void short_lived(void) {
    size_t heap = 0;
    long open = 0;
    comm = WORLD;
    for (int i = 0; i < 2000; ++i) {
        start_on_a_new_thread();
        MPI_Waitall(2, handed, MPI_STATUSES_IGNORE);
        if (i == 100) heap = mallinfo2().uordblks, open = descriptors();
    }
    EXPECT(mallinfo2().uordblks < heap + 50000 && descriptors() == open);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"at-once", at_once}, {"handed-over", handed_over}, {"short-lived", short_lived}, {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_MULTIPLE);
}
