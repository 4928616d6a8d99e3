/* Runs whose calls a replay cannot simply repeat. */
#include "expect.h"

/* On four ranks: an intercommunicator between the second members of two pairs. */
static void narrows(void) {
    const int second = 1;
    MPI_Comm side;
    MPI_Comm bridge;
    MPI_Comm narrow;
    MPI_Group both;
    MPI_Group one;
    MPI_Comm_split(WORLD, rank / 2, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, 2 - rank / 2 * 2, 0, &bridge);
    MPI_Comm_group(side, &both);
    MPI_Group_incl(both, 1, &second, &one);
    MPI_Comm_create(bridge, one, &narrow);
    if (narrow != MPI_COMM_NULL) {
        MPI_Barrier(narrow);
        MPI_Sendrecv(out, 3, MPI_INT, 0, 0, in, 3, MPI_INT, 0, 0, narrow, IGNORE);
        MPI_Comm_free(&narrow);
    }
    MPI_Comm_free(&bridge);
    MPI_Comm_free(&side);
}

static void starts_in_any_order(void) {
#if MPI_VERSION >= 4
    MPI_Request plans[3];
    MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, plans);
    MPI_Allreduce_init(out, in + 8, 6, MPI_INT, MPI_SUM, WORLD, MPI_INFO_NULL, plans + 1);
    MPI_Bcast_init(in + 16, 5, MPI_INT, 1, WORLD, MPI_INFO_NULL, plans + 2);
    for (int round = 0; round < 2; ++round) {
        if (rank == 0) MPI_Barrier(WORLD);
        for (int i = 0; i < 3; ++i) MPI_Start(plans + (rank == 0 ? i : 2 - i));
        if (rank == 1) MPI_Barrier(WORLD);
        MPI_Waitall(3, plans, MPI_STATUSES_IGNORE);
    }
    for (int i = 0; i < 3; ++i) MPI_Request_free(plans + i);
#endif
}

/* Each of these fails on one rank, and the program goes on. */
static void sizes_fail(void) {
    const int counts[] = {2, 2};
    const int places[] = {0, 2};
    MPI_Request request;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (rank == 0) MPI_Send(out, 6, MPI_INT, 1, 0, WORLD);
    if (rank == 1) MPI_Recv(in, 4, MPI_INT, 0, 0, WORLD, IGNORE);
    MPI_Bcast(in, 4 - 2 * rank, MPI_INT, 0, WORLD);
    MPI_Ibcast(in, 2 + 2 * rank, MPI_INT, 0, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Gatherv(out, 2 + rank, MPI_INT, in, counts, places, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
}

static void is_rejected(void) {
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Barrier(WORLD);
    MPI_Bcast(in, rank == 0 ? 1 : -1, MPI_INT, 0, WORLD);
    MPI_Barrier(WORLD);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {{"narrows", narrows},
                                         {"starts-in-any-order", starts_in_any_order},
                                         {"sizes-fail", sizes_fail},
                                         {"is-rejected", is_rejected},
                                         {NULL, NULL}};
    return play(argc, argv, scenarios, MPI_THREAD_SINGLE);
}
