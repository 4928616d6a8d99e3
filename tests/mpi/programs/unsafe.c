/* On three ranks: exchanges that need MPI to buffer or not to synchronise, and correct ones that are close to them.
 * In the correct ones, messages go in the same order as in a faulty one wherever a test can arrange that. */
#include <pthread.h>

#include "expect.h"

#define OTHER (1 - rank)
#define SEND(to, tag) MPI_Send(out, 2, MPI_INT, to, tag, WORLD)
#define RECEIVE(from, tag) MPI_Recv(in, 2, MPI_INT, from, tag, WORLD, IGNORE)
#define ISEND(to, tag, request) MPI_Isend(out, 2, MPI_INT, to, tag, WORLD, request)
#define IRECEIVE(from, tag, request) MPI_Irecv(in + 8 * (tag), 2, MPI_INT, from, tag, WORLD, request)

static MPI_Request requests[2];
static MPI_Comm pair;
static int flag;

static void faulty_pairs(void) {
    for (int round = 0; round < 3; ++round) {
        SEND(OTHER, 1);    /* SITE head-to-head */
        RECEIVE(OTHER, 1); /* SITE head-to-head-receive */
    }
    SEND(OTHER, 2); /* SITE before-wildcard */
    RECEIVE(MPI_ANY_SOURCE, 2);

    ISEND(OTHER, 3, requests);
    MPI_Wait(requests, IGNORE); /* SITE waited */
    RECEIVE(OTHER, 3);

    if (rank == 0) SEND(1, 4); /* SITE tags */
    if (rank == 0) SEND(1, 5);
    if (rank == 1) RECEIVE(0, 5), RECEIVE(0, 4);

    if (rank == 0) SEND(1, 6); /* SITE over-barrier */
    MPI_Barrier(pair);
    if (rank == 1) RECEIVE(0, 6);

    if (rank == 0) SEND(0, 7); /* SITE to-itself */
    if (rank == 0) RECEIVE(0, 7);

    if (rank == 1) RECEIVE(0, 8);
    MPI_Bcast(in, 1, MPI_INT, 0, pair); /* SITE broadcast */
    if (rank == 0) MPI_Ssend(out, 2, MPI_INT, 1, 8, WORLD);
}

static void faulty(void) {
    if (rank < 2) faulty_pairs();
    MPI_Barrier(WORLD);
    SEND((rank + 1) % 3, 9); /* SITE ring */
    RECEIVE((rank + 2) % 3, 9);

    MPI_Comm copy;
    MPI_Comm_dup(WORLD, &copy);
    MPI_Bcast(in, 1, MPI_INT, 0, rank == 0 ? WORLD : copy); /* SITE crossed */
    MPI_Bcast(in, 1, MPI_INT, 0, rank == 0 ? copy : WORLD);
    MPI_Comm_free(&copy);
}

static void correct_orders(void) {
    if (rank == 0) SEND(1, 1);
    RECEIVE(OTHER, 1);
    if (rank == 1) SEND(0, 1);

    MPI_Sendrecv(out, 2, MPI_INT, OTHER, 2, in, 2, MPI_INT, OTHER, 2, WORLD, IGNORE);
    MPI_Sendrecv_replace(in, 2, MPI_INT, rank, 2, rank, 2, WORLD, IGNORE);

    IRECEIVE(OTHER, 3, requests);
    SEND(OTHER, 3);
    MPI_Wait(requests, IGNORE);

    ISEND(OTHER, 4, requests);
    RECEIVE(OTHER, 4);
    MPI_Wait(requests, IGNORE);

    MPI_Ibcast(in + 100, 1, MPI_INT, 0, pair, requests);
    if (rank == 0) SEND(1, 5);
    if (rank == 1) RECEIVE(0, 5);
    MPI_Wait(requests, IGNORE);
}

static void correct_without_waiting(void) {
    static char room[4096];
    void* detached = NULL;
    MPI_Buffer_attach(room, sizeof room);
    MPI_Bsend(out, 2, MPI_INT, OTHER, 1, WORLD);
    MPI_Bsend_init(out, 2, MPI_INT, OTHER, 2, WORLD, requests);
    MPI_Start(requests);
    MPI_Wait(requests, IGNORE);
    MPI_Request_free(requests);
    RECEIVE(OTHER, 2), RECEIVE(OTHER, 1);
    MPI_Buffer_detach(&detached, &flag);

    ISEND(OTHER, 3, requests);
    MPI_Request_free(requests);
    RECEIVE(OTHER, 3);

    ISEND(OTHER, 4, requests);
    MPI_Test(requests, &flag, IGNORE);
    RECEIVE(OTHER, 4);
    MPI_Wait(requests, IGNORE);

    ISEND(OTHER, 5, requests);
    MPI_Request_get_status(requests[0], &flag, IGNORE);
    if (flag) MPI_Wait(requests, IGNORE);
    RECEIVE(OTHER, 5);
    MPI_Wait(requests, IGNORE);

    /* Both sends get one handle, and a copy does not tell which is meant. */
    ISEND(OTHER, 6, requests);
    MPI_Request late = requests[0];
    IRECEIVE(OTHER, 7, requests + 1);
    ISEND(OTHER, 7, requests);
    MPI_Request early = requests[0];
    MPI_Wait(&early, IGNORE);
    RECEIVE(OTHER, 6);
    MPI_Wait(&late, IGNORE);
    MPI_Wait(requests + 1, IGNORE);
}

/* Rank 1 takes the second message first if it is there. It would take the first one otherwise. */
static void correct_by_choice(void) {
    for (int way = 0; way < 3; ++way) {
        if (rank == 0) SEND(1, 1), SEND(1, 2);
        if (rank == 0) continue;
        if (way > 0) IRECEIVE(0, 2, requests);
        flag = 0;
        for (int tries = 0; tries < 300 && !flag; ++tries, usleep(1000)) {
            if (way == 0) MPI_Iprobe(0, 2, WORLD, &flag, IGNORE);
            if (way == 1) MPI_Test(requests, &flag, IGNORE);
            if (way == 2) MPI_Request_get_status(requests[0], &flag, IGNORE);
        }
        for (int turn = 0; turn < 2; ++turn) {
            if (turn == flag) {
                RECEIVE(0, 1);
            } else {
                way == 0 ? RECEIVE(0, 2) : MPI_Wait(requests, IGNORE);
            }
        }
    }

    if (rank == 0) SEND(1, 3), SEND(1, 4);
    if (rank == 0) return;
    MPI_Status status;
    IRECEIVE(0, 4, requests);
    usleep(20000);
    MPI_Iprobe(0, 99, WORLD, &flag, IGNORE);
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &flag);
    RECEIVE(0, 3);
    if (flag) RECEIVE(0, 4);
}

static void correct(void) {
    if (rank < 2) correct_orders(), correct_without_waiting(), correct_by_choice();
}

static void* receive_from_other(void* unused) {
    RECEIVE(OTHER, 1);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    if (rank == 2) return;
    pthread_create(&thread, NULL, receive_from_other, NULL);
    SEND(OTHER, 1);
    pthread_join(thread, NULL);
}

/* Without the first receive, the others seem to come a round too late. */
static void paused(void) {
    for (int round = 0; round < 3 && rank < 2; ++round) {
        MPI_Pcontrol(rank == 0 || round > 0);
        if (rank == 0) SEND(1, 1);
        RECEIVE(OTHER, 1);
        MPI_Pcontrol(1);
        if (rank == 1) SEND(0, 1);
    }
}

static void with_pair(void (*exchange)(void)) {
    MPI_Comm_split(WORLD, rank / 2, rank, &pair);
    exchange();
    MPI_Comm_free(&pair);
}
static void play_faulty(void) { with_pair(faulty); }
static void play_correct(void) { with_pair(correct); }

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"faulty", play_faulty}, {"correct", play_correct}, {"threads", threads}, {"paused", paused}, {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_MULTIPLE);
}
