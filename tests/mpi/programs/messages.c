/* Point-to-point scenarios for 2 ranks. Rank 0 sends and rank 1 receives; a message's tag tells which it is. */
#include "expect.h"

static void modes(void) {
    static char buffer[4096];
    MPI_Request requests[8];
    MPI_Datatype strided;
    MPI_Type_vector(3, 2, 5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    if (rank == 1) {
        MPI_Irecv(in, 100, MPI_INT, 0, 4, WORLD, &requests[0]);
        MPI_Irecv(in + 100, 100, MPI_INT, MPI_ANY_SOURCE, 8, WORLD, &requests[1]);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Buffer_attach(buffer, sizeof buffer);
        MPI_Send(out, 2, strided, 1, 1, WORLD); /* SITE send */
        MPI_Ssend(out, 2, MPI_INT, 1, 2, WORLD);
        MPI_Bsend(out, 3, MPI_INT, 1, 3, WORLD);
        MPI_Rsend(out, 4, MPI_INT, 1, 4, WORLD);
        MPI_Isend(out, 5, MPI_INT, 1, 5, WORLD, &requests[0]);
        MPI_Issend(out, 6, MPI_INT, 1, 6, WORLD, &requests[1]);
        MPI_Ibsend(out, 7, MPI_INT, 1, 7, WORLD, &requests[2]);
        MPI_Irsend(out, 8, MPI_INT, 1, 8, WORLD, &requests[3]);
        MPI_Isend(out, 9, MPI_INT, MPI_PROC_NULL, 9, WORLD, &requests[4]);
        MPI_Waitall(5, requests, MPI_STATUSES_IGNORE);
    } else {
        MPI_Status status;
        for (int i = 0; i < 6; ++i)
            MPI_Recv(in + 200, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, i ? IGNORE : &status);
        EXPECT(status.MPI_TAG == 1 && in[203] == 3);
        MPI_Recv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    }
    /* The next type may get this one's handle. */
    MPI_Type_free(&strided);
    MPI_Type_contiguous(5, MPI_INT, &strided);
    MPI_Type_commit(&strided);
    MPI_Sendrecv(out, 1 + rank, strided, 1 - rank, 10, in, 100, MPI_INT, MPI_ANY_SOURCE, 10, WORLD, IGNORE);
    MPI_Sendrecv_replace(in, 11, MPI_INT, 1 - rank, 11, 1 - rank, MPI_ANY_TAG, WORLD, IGNORE);
}

static void completions(void) {
    for (int form = 0; form < 8; ++form) {
        MPI_Request requests[3] = {MPI_REQUEST_NULL, MPI_REQUEST_NULL, MPI_REQUEST_NULL};
        int done = 0;
        int indices[3];
        if (rank == 0) {
            MPI_Send(out, form + 1, MPI_INT, 1, form, WORLD);
            continue;
        }
        MPI_Irecv(in, 100, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &requests[1]);
        if (form == 0) MPI_Wait(&requests[1], IGNORE);
        if (form == 1) MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
        if (form == 2) MPI_Waitany(3, requests, indices, IGNORE);
        if (form == 3) MPI_Waitsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
        while (form == 4 && !done) MPI_Test(&requests[1], &done, IGNORE);
        while (form == 5 && !done) MPI_Testall(3, requests, &done, MPI_STATUSES_IGNORE);
        while (form == 6 && !done) MPI_Testany(3, requests, indices, &done, IGNORE);
        while (form == 7 && !done) MPI_Testsome(3, requests, &done, indices, MPI_STATUSES_IGNORE);
    }
}

static void persistent(void) {
    MPI_Request requests[3];
    if (rank == 0) {
        MPI_Send_init(out, 1, MPI_INT, 1, 1, WORLD, &requests[0]);
        MPI_Ssend_init(out, 2, MPI_INT, 1, 2, WORLD, &requests[1]);
    } else {
        MPI_Recv_init(in, 9, MPI_INT, 0, 1, WORLD, &requests[0]);
        MPI_Recv_init(in + 9, 9, MPI_INT, MPI_ANY_SOURCE, 2, WORLD, &requests[1]);
    }
    MPI_Send_init(out, 3, MPI_INT, MPI_PROC_NULL, 3, WORLD, &requests[2]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Startall(3, requests);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    MPI_Start(&requests[0]);
    MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < 3; ++i) MPI_Request_free(&requests[i]);
}

static void tiny_sends(void) {
    MPI_Request requests[100];
    for (int i = 0; i < 100; ++i) {
        if (rank == 0) MPI_Isend(out, 1, MPI_INT, 1, i, WORLD, &requests[i]);
        if (rank == 1) MPI_Irecv(in + i, 1, MPI_INT, 0, i, WORLD, &requests[i]);
    }
    MPI_Wait(&requests[2], IGNORE);
    MPI_Waitall(100, requests, MPI_STATUSES_IGNORE);
}

static void probes(void) {
    MPI_Message message;
    MPI_Request request;
    int found = 0;
    for (int tag = 1; rank == 0 && tag <= 3; ++tag) MPI_Send(out, tag, MPI_INT, 1, tag, WORLD);
    if (rank == 0) return;
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
    MPI_Recv(in, 9, MPI_INT, 0, 1, WORLD, IGNORE);
    MPI_Mprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, &message, IGNORE);
    MPI_Mrecv(in, 9, MPI_INT, &message, IGNORE);
    while (!found) MPI_Improbe(0, MPI_ANY_TAG, WORLD, &found, &message, IGNORE);
    MPI_Imrecv(in, 9, MPI_INT, &message, &request);
    MPI_Wait(&request, IGNORE);
    MPI_Mprobe(MPI_PROC_NULL, 0, WORLD, &message, IGNORE);
    MPI_Mrecv(in, 9, MPI_INT, &message, IGNORE);
}

static int query(void* state, MPI_Status* status) {
    MPI_Status_set_cancelled(status, state != NULL);
    return MPI_Status_set_elements(status, MPI_INT, 0);
}
static int release(void* state) { return state != NULL; }
static int cancel(void* state, int complete) { return state != NULL && complete; }

static void unusual_ends(void) {
    MPI_Request request;
    MPI_Status status;
    int flag = 0;
    MPI_Irecv(in, 1, MPI_INT, 1 - rank, 99, WORLD, &request);
    MPI_Cancel(&request);
    MPI_Wait(&request, &status);
    MPI_Test_cancelled(&status, &flag);
    EXPECT(flag);
    if (rank == 1) {
        MPI_Irecv(in, 9, MPI_INT, MPI_ANY_SOURCE, 1, WORLD, &request);
        MPI_Request_free(&request);
        EXPECT(request == MPI_REQUEST_NULL);
    }
    MPI_Barrier(WORLD);
    if (rank == 0) {
        MPI_Isend(out, 3, MPI_INT, 1, 1, WORLD, &request);
        MPI_Request_free(&request);
        MPI_Send(out, 2, MPI_INT, 1, 2, WORLD);
    } else {
        MPI_Irecv(in + 9, 9, MPI_INT, 0, 2, WORLD, &request);
        for (flag = 0; !flag;) MPI_Request_get_status(request, &flag, IGNORE);
        MPI_Wait(&request, IGNORE);
        EXPECT(in[2] == 2);
    }
    MPI_Grequest_start(query, release, cancel, NULL, &request);
    MPI_Grequest_complete(request);
    MPI_Wait(&request, IGNORE);
}

static void polls(void) {
    MPI_Request request;
    int flag = 0;
    MPI_Irecv(in, 1, MPI_INT, rank, 1, WORLD, &request);
    for (int i = 0; i < 100000; ++i) {
        MPI_Iprobe(MPI_ANY_SOURCE, 7, WORLD, &flag, IGNORE);
        MPI_Test(&request, &flag, IGNORE);
        MPI_Iprobe(1 - rank, i % 5 + 8, WORLD, &flag, IGNORE);
    }
    usleep(100000);
    MPI_Test(&request, &flag, IGNORE);
    MPI_Send(out, 1, MPI_INT, rank, 1, WORLD);
    MPI_Wait(&request, IGNORE);
}

static void report(int result) {
    int class = 0;
    MPI_Error_class(result, &class);
    if (rank == 1) printf("%d\n", class);
}

/* Errors on `comm` are returned, and all others stay fatal. */
static void errors(void) {
    MPI_Comm comm;
    MPI_Request requests[2];
    MPI_Status statuses[2];
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_set_errhandler(comm, MPI_ERRORS_RETURN);
    report(MPI_Send(out, 1, MPI_INT, 7, 0, comm));
    report(MPI_Send(out, 1, MPI_DATATYPE_NULL, 1 - rank, 0, comm));
    report(MPI_Send(out, -1, MPI_INT, 1 - rank, 0, comm));
    report(MPI_Isend(out, 1, MPI_INT, 1 - rank, -5, comm, requests));
    report(MPI_Irecv(in, 1, MPI_INT, 7, 0, comm, requests));
    report(MPI_Bcast(out, 1, MPI_INT, 7, comm));
    report(MPI_Allreduce(out, in, 1, MPI_DATATYPE_NULL, MPI_SUM, comm));
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    report(MPI_Send(out, 1, MPI_INT, 0, 0, MPI_COMM_NULL));
    report(MPI_Wait(NULL, IGNORE));
    if (rank == 0) {
        MPI_Send(out, 1, MPI_INT, 1, 1, comm);
        MPI_Send(out, 2, MPI_INT, 1, 2, comm);
    } else {
        MPI_Probe(0, 2, comm, IGNORE);
        MPI_Irecv(in, 1, MPI_INT, 0, 1, comm, &requests[0]);
        MPI_Irecv(in + 1, 1, MPI_INT, 0, 2, comm, &requests[1]);
        report(MPI_Waitall(2, requests, statuses));
        report(statuses[1].MPI_ERROR);
    }
}

#if MPI_VERSION >= 4
static void version_4(void) {
    MPI_Request request;
    if (rank == 0) MPI_Send_c(out, 1, MPI_INT, 1, 1, WORLD);
    if (rank == 1) MPI_Recv_c(in, 9, MPI_INT, 0, 1, WORLD, IGNORE);
    MPI_Isendrecv(out, 2, MPI_INT, 1 - rank, 2, in, 2, MPI_INT, 1 - rank, 2, WORLD, &request);
    MPI_Wait(&request, IGNORE);
    if (rank == 0) MPI_Psend_init(out, 3, 2, MPI_INT, 1, 3, WORLD, MPI_INFO_NULL, &request);
    if (rank == 1) MPI_Precv_init(in, 3, 2, MPI_INT, 0, 3, WORLD, MPI_INFO_NULL, &request);
    MPI_Start(&request);
    if (rank == 0) MPI_Pready_range(0, 2, request);
    MPI_Wait(&request, IGNORE);
    MPI_Request_free(&request);
}
#endif

/* More bytes than 32 bits count, in a broadcast that has nobody to send them to. */
static void huge(void) {
    MPI_Datatype block;
    MPI_Type_contiguous(1 << 20, MPI_BYTE, &block);
    MPI_Type_commit(&block);
    MPI_Bcast(out, 4100, block, 0, MPI_COMM_SELF);
}

int main(int argc, char** argv) {
    const struct Scenario scenarios[] = {
        {"modes", modes},
        {"completions", completions},
        {"persistent", persistent},
        {"tiny-sends", tiny_sends},
        {"probes", probes},
        {"unusual-ends", unusual_ends},
        {"polls", polls},
        {"errors", errors},
        {"huge", huge},
#if MPI_VERSION >= 4
        {"version-4", version_4},
#endif
        {NULL, NULL}
    };
    return play(argc, argv, scenarios, argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE);
}
