/* Jobs for collectors, packs and clocks. */
#include <dlfcn.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#include "expect.h"

static char* program;

/* Each pair of ranks trades a message in each round. */
static void converse(void) {
    for (int round = 0; round < 8; ++round) {
        usleep(40000);
        for (int step = 1; step < size; ++step) {
            MPI_Sendrecv(out, 1, MPI_INT, (rank + step) % size, round, in, 1, MPI_INT, (rank + size - step) % size,
                         round, WORLD, IGNORE);
        }
    }
}

/* The rate of the last rank's clock changes by CHANGE_PPM between two conversations. See skewed_clock.c. */
static void change_rate(void) {
    void (*skew_more)(int) = NULL;
    *(void**)&skew_more = dlsym(dlopen(NULL, RTLD_NOW), "skew_more");
    const char* ppm = getenv("CHANGE_PPM");
    EXPECT(skew_more != NULL && ppm != NULL);
    converse();
    if (rank == size - 1) skew_more(atoi(ppm));
    converse();
}

static void* send_to_nobody(void* count) {
    for (int i = 0; i < *(int*)count; ++i) MPI_Send(out, i % 100, MPI_INT, MPI_PROC_NULL, 0, WORLD);
    return NULL;
}

/* Rank 0 and 1 talk, rank 1 has two more threads, rank 2 does nothing, and rank 3 fills several blocks. */
static void uneven(void) {
    int counts[] = {1, 50, 30000};
    if (rank < 2) MPI_Sendrecv(out, 10, MPI_INT, 1 - rank, 7, in, 10, MPI_INT, 1 - rank, 7, WORLD, IGNORE);
    for (int i = 0; i < 2 && rank == 1; ++i) {
        pthread_t thread;
        pthread_create(&thread, NULL, send_to_nobody, &counts[i]);
        pthread_join(thread, NULL);
    }
    if (rank == 3) send_to_nobody(&counts[2]);
}

static void die(void) {
    MPI_Barrier(WORLD);
    raise(SIGKILL);
}

static void converse_and_die(void) {
    converse();
    die();
}

static void change_rate_and_die(void) {
    change_rate();
    die();
}

static void uneven_and_die(void) {
    uneven();
    die();
}

/* Rank 2 has room for its own events, but not for those of rank 3. */
static void cramped(void) {
    const struct rlimit limit = {12000, 12000};
    uneven();
    if (rank == 2) setrlimit(RLIMIT_FSIZE, &limit);
}

static void spawn(void) {
    MPI_Comm other = MPI_COMM_NULL;
    MPI_Comm_get_parent(&other);
    if (other != MPI_COMM_NULL) {
        MPI_Send(out, 1, MPI_INT, 0, 5, other);
    } else {
        char* words[] = {"spawn", NULL};
        MPI_Comm_spawn(program, words, 1, MPI_INFO_NULL, 0, WORLD, &other, MPI_ERRCODES_IGNORE);
        if (rank == 0) MPI_Recv(in, 1, MPI_INT, 0, 5, other, IGNORE);
    }
    MPI_Comm_disconnect(&other);
}

int main(int argc, char** argv) {
    program = argv[0];
#if MPI_VERSION >= 4
    if (strcmp(argv[1], "session") == 0) {
        MPI_Session session;
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
        return MPI_Session_finalize(&session);
    }
#endif
    const struct Scenario scenarios[] = {{"converse", converse},
                                         {"converse-and-die", converse_and_die},
                                         {"change-rate", change_rate},
                                         {"change-rate-and-die", change_rate_and_die},
                                         {"uneven", uneven},
                                         {"uneven-and-die", uneven_and_die},
                                         {"cramped", cramped},
                                         {"spawn", spawn},
                                         {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SERIALIZED);
}
