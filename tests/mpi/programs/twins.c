/* Faults, each with a correct twin that differs only where WRONG stands. For 3 ranks.
 *
 *     twins right|wrong [SCENARIO]
 *
 * Without a scenario, all run that MPI survives. A comment above a line gives the finding that the line must have: its
 * kind, and a regular expression for its message. */
// clang-format off
#include <mpi.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define IGNORE MPI_STATUS_IGNORE
#define WRONG(wrong, right) (is_wrong ? (wrong) : (right))

static int is_wrong, me;
static int out[64], in[64];
static MPI_Request requests[8];

static void wait_for(int count) { MPI_Waitall(count, requests, MPI_STATUSES_IGNORE); }

static MPI_Datatype committed(MPI_Datatype* type) {
    MPI_Type_commit(type);
    return *type;
}

static MPI_Datatype vector(int count, int length, int stride, MPI_Datatype old) {
    MPI_Datatype type;
    MPI_Type_vector(count, length, stride, old, &type);
    return committed(&type);
}

/* `count` of `first`, and one of `second`. Each has 4 bytes. */
static MPI_Datatype record(int count, MPI_Datatype first, MPI_Datatype second) {
    MPI_Datatype type;
    MPI_Type_create_struct(2, (int[]){count, 1}, (MPI_Aint[]){0, 4L * count}, (MPI_Datatype[]){first, second}, &type);
    return committed(&type);
}

static void send_with(int count, MPI_Datatype type, int tag) {
    // type_mismatch: sends MPI_FLOAT to rank 1 in MPI_Recv at .* as MPI_INT$
    MPI_Send(out, count, type, 1, tag, WORLD);
}

static void types_of_messages(void) {
    MPI_Datatype ints = vector(2, 2, 3, MPI_INT), mixed = record(2, MPI_INT, MPI_FLOAT);
    if (me == 0) {
        // type_mismatch: rank 0 in MPI_Send at .* sends MPI_INT to rank 1 in MPI_Irecv at .*, which receives it as MPI_FLOAT$
        MPI_Send(out, 1, ints, 1, 0, WORLD);
        // type_mismatch: sends {8 B of MPI_INT, 4 B of MPI_FLOAT} to .* as MPI_INT; at byte 8, MPI_FLOAT meets MPI_INT
        MPI_Send(out, 2, mixed, 1, 1, WORLD);
        // type_mismatch: at byte 8, MPI_INT meets MPI_FLOAT
        MPI_Send(out, WRONG(3, 2), MPI_INT, 1, 2, WORLD);
        // loose_type: sends MPI_BYTE .* as MPI_INT; that works only between machines of one kind
        MPI_Send(out, 8, WRONG(MPI_BYTE, MPI_PACKED), 1, 3, WORLD);
        // loose_type: sends MPI_INT32_T .* as MPI_INT
        MPI_Send(out, 1, WRONG(MPI_INT32_T, MPI_2INT), 1, 4, WORLD);
        /* With a branch or a known count, the compiler may make several sites of this line. */
        const MPI_Datatype in_turn[] = {MPI_FLOAT, MPI_INT, MPI_FLOAT, WRONG(MPI_FLOAT, MPI_INT)};
        for (volatile int i = 0; i < 4; ++i) send_with(1, in_turn[i], 5);
        MPI_Send(out, 0, MPI_DOUBLE, 1, 6, WORLD);
        /* Two sites in one line. */
        (void)MPI_Send(out, 1, MPI_INT, 1, 7, WORLD), (void)MPI_Send(out, 1, MPI_FLOAT, 1, 8, WORLD);
        MPI_Send_init(out, 1, MPI_INT, 1, 9, WORLD, requests);
        // type_mismatch: MPI_Start at .* sends MPI_INT to rank 1 in MPI_Start at .* as MPI_UNSIGNED
        MPI_Start(requests);
        wait_for(1);
        MPI_Request_free(requests);
        // type_mismatch: as MPI_SHORT
        MPI_Send(out, 1, MPI_INT, 1, 10, WORLD);
    } else if (me == 1) {
        MPI_Irecv(in, 9, WRONG(MPI_FLOAT, MPI_INT), 0, 0, WORLD, requests);
        wait_for(1);
        MPI_Recv(in, WRONG(6, 1), WRONG(MPI_INT, vector(2, 1, 2, mixed)), 0, 1, WORLD, IGNORE);
        MPI_Recv(in, 1, mixed, 0, 2, WORLD, IGNORE);
        MPI_Recv(in, 2, MPI_INT, 0, 3, WORLD, IGNORE);
        MPI_Recv(in, 2, MPI_INT, 0, 4, WORLD, IGNORE);
        const MPI_Datatype in_turn[] = {MPI_FLOAT, MPI_INT};
        for (volatile int i = 0; i < 4; ++i) MPI_Recv(in, 1, in_turn[i % 2], 0, 5, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 6, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_INT, 0, 7, WORLD, IGNORE);
        MPI_Recv(in, 1, MPI_FLOAT, 0, 8, WORLD, IGNORE);
        MPI_Recv_init(in, 1, WRONG(MPI_UNSIGNED, MPI_INT), 0, MPI_ANY_TAG, WORLD, requests);
        MPI_Start(requests);
        wait_for(1);
        MPI_Request_free(requests);
        MPI_Message message;
        MPI_Mprobe(0, 10, WORLD, &message, IGNORE);
        MPI_Mrecv(in, 2, WRONG(MPI_SHORT, MPI_INT), &message, IGNORE);
    }
}

static void add(void* from, void* into, int* count, MPI_Datatype* type) { (void)from, (void)into, (void)count, (void)type; }

static void collectives(void) {
    MPI_Datatype odd = is_wrong && me == 2 ? MPI_FLOAT : MPI_INT, pair = vector(2, 1, 2, odd);
    MPI_Op own;
    MPI_Op_create(add, 1, &own);
    // collective_operator: rank 2 .* reduces with MPI_MIN on MPI_COMM_WORLD, but rank 0 in MPI_Allreduce at .* uses MPI_SUM
    MPI_Allreduce(out, in, 4, MPI_INT, is_wrong && me == 2 ? MPI_MIN : MPI_SUM, WORLD);
    // collective_operator: reduces with MPI_SUM .* uses an operator of its own
    MPI_Ireduce(out, me == 0 ? in : NULL, 4, MPI_INT, is_wrong && me == 1 ? MPI_SUM : own, 0, WORLD, requests);
    wait_for(1);
    // type_mismatch: rank 0 in MPI_Bcast .* sends MPI_INT to rank 2 in MPI_Bcast .* as MPI_FLOAT
    MPI_Bcast(in, me == 2 ? 1 : 2, me == 2 ? pair : MPI_INT, 0, WORLD);
    // type_mismatch: rank 2 in MPI_Gather .* sends MPI_FLOAT to rank 1 .* as MPI_INT
    MPI_Gather(me == 1 ? MPI_IN_PLACE : out, 1, me == 1 ? MPI_DOUBLE : odd, in, me == 1 ? 1 : -1, MPI_INT, 1, WORLD);
    // type_mismatch: MPI_Allgather.*(MPI_INT.*MPI_FLOAT|MPI_FLOAT.*MPI_INT)
    MPI_Allgather(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, in, 1, odd, WORLD);
    // type_mismatch: MPI_Scan
    MPI_Scan(out, in, 1, odd, MPI_MAX, WORLD);

    /* Ranks 0 and 1 exchange integers. Rank 2 has floats, and is right to keep them to itself. */
    int counts[3] = {me != 2 || is_wrong, me != 2, me == 2 || (me == 0 && is_wrong)}, places[3] = {0, 1, 2};
    MPI_Datatype type = me == 2 ? MPI_FLOAT : MPI_INT;
    // type_mismatch: MPI_Alltoallv
    MPI_Alltoallv(out, counts, places, type, in, counts, places, type, WORLD);
    MPI_Gatherv(out, me != 2, type, in, me == 0 ? (int[]){1, 1, 0} : NULL, places, MPI_INT, 0, WORLD);
    MPI_Op_free(&own);
}

static void send_to_self(int count, int tag) { MPI_Send(out, count, MPI_INT, me, tag, WORLD); }

static void buffers(void) {
    MPI_Datatype column = vector(4, 1, 8, MPI_INT), scattered;
    MPI_Type_indexed(2, (int[]){1, 3}, (int[]){0, 5}, MPI_INT, &scattered);
    MPI_Type_commit(&scattered);

    MPI_Irecv(in, 3, MPI_INT, me, 0, WORLD, requests);
    // buffer_overlap: writes a buffer that shares 4 B with that of an open request of MPI_Irecv at buffers
    MPI_Irecv(in + WRONG(2, 3), 3, MPI_INT, me, 1, WORLD, requests + 1);
    for (int tag = 0; tag < 2; ++tag) send_to_self(3, tag);
    wait_for(2);

    MPI_Irecv(in, 1, column, me, 0, WORLD, requests);
    MPI_Irecv(in + 1, 1, column, me, 1, WORLD, requests + 1);
    // buffer_overlap: shares memory
    MPI_Irecv(in + WRONG(17, 18), 4, MPI_INT, me, 2, WORLD, requests + 2);
    for (int tag = 0; tag < 3; ++tag) send_to_self(4, tag);
    wait_for(3);

    MPI_Irecv(in, 1, scattered, me, 0, WORLD, requests);
    // buffer_overlap: shares memory
    MPI_Irecv(in + WRONG(0, 1), 4, MPI_INT, me, 1, WORLD, requests + 1);
    for (int tag = 0; tag < 2; ++tag) send_to_self(4, tag);
    wait_for(2);

    /* Many may read one buffer. */
    for (int tag = 0; tag < 2; ++tag) MPI_Isend(out, 2, MPI_INT, me, tag, WORLD, requests + tag);
    MPI_Recv(in, 2, MPI_INT, me, 0, WORLD, IGNORE);
    // buffer_overlap: MPI_Recv at .* writes .* shares 4 B .* of MPI_Isend
    MPI_Recv(out + WRONG(1, 2), 2, MPI_INT, me, 1, WORLD, IGNORE);
    wait_for(2);

    MPI_Ibcast(in, 1, MPI_INT, 0, WORLD, requests);
    if (!is_wrong) wait_for(1);
    // buffer_overlap: MPI_Allreduce .* of MPI_Ibcast
    MPI_Allreduce(out, in, 1, MPI_INT, MPI_SUM, WORLD);
    wait_for(1);

    // buffer_overlap: with its own send buffer
    MPI_Sendrecv(in, 2, MPI_INT, (me + 1) % 3, 0, in + WRONG(1, 2), 2, MPI_INT, (me + 2) % 3, 0, WORLD, IGNORE);

    /* All of these are right. */
    MPI_Sendrecv(in, 2, MPI_INT, MPI_PROC_NULL, 0, in, 2, MPI_INT, MPI_PROC_NULL, 0, WORLD, IGNORE);
    MPI_Irecv(in, 1, MPI_INT, me, 0, WORLD, requests);
    MPI_Irecv(in, 1, MPI_INT, MPI_PROC_NULL, 0, WORLD, requests + 1);
    MPI_Irecv(in, 0, MPI_INT, me, 1, WORLD, requests + 2);
    send_to_self(1, 0);
    send_to_self(0, 1);
    for (int done = 0; !done;) MPI_Request_get_status(requests[0], &done, IGNORE);
    MPI_Bcast(in, 1, MPI_INT, 0, WORLD);
    wait_for(3);

    /* Short sends may all have one handle. Only the second has ended when its buffer is written. */
    for (int i = 0; i < 3; ++i) MPI_Irecv(in + i, 1, MPI_INT, me, i, WORLD, requests + 2 + i);
    for (int i = 0; i < 2; ++i) {
        MPI_Request request;
        MPI_Isend(out + i, 1, MPI_INT, me, i, WORLD, &request);
        requests[i] = request;
    }
    MPI_Wait(requests + 1, IGNORE);
    MPI_Sendrecv_replace(out + 1, 1, MPI_INT, me, 3, me, 3, WORLD, IGNORE);
    send_to_self(1, 2);
    wait_for(5);
}

static void races(void) {
    MPI_Barrier(WORLD);
    for (int i = 0; i < 2 && me == 0; ++i) {
        // message_race: from rank [12] in MPI_Send at .*, but that of rank [12] in MPI_Send at .* could have come first
        MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, WRONG(1, 1 + i), WORLD, IGNORE);
    }
    if (me != 0) MPI_Send(out, 1, MPI_INT, 0, WRONG(1, me), WORLD);
    MPI_Barrier(WORLD);

    /* Each sender waits for its turn. */
    for (int turn = 1; turn < 3; ++turn) {
        if (me == 0) MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, IGNORE);
        if (me == turn) MPI_Send(out, 1, MPI_INT, 0, 0, WORLD);
        MPI_Barrier(WORLD);
    }
    for (int i = 0; i < 2 && me == 0; ++i) MPI_Recv(in, 1, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
    if (me == 2) MPI_Recv(in, 1, MPI_INT, 1, 0, WORLD, IGNORE);
    if (me != 0) MPI_Ssend(out, 1, MPI_INT, 0, 0, WORLD);
    if (me == 1) MPI_Send(out, 1, MPI_INT, 2, 0, WORLD);
}

/* Rank 1 has 4 integers, and the others have 32. */
static MPI_Win window(void) {
    MPI_Win win;
    MPI_Win_create(in, me == 1 ? 16 : 128, 4, MPI_INFO_NULL, WORLD, &win);
    return win;
}

static void windows(void) {
    MPI_Win win = window();
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    MPI_Win_fence(0, win);
    if (me == 0) {
        MPI_Put(out, 1, MPI_INT, 2, 31, 1, MPI_INT, win);
        // type_mismatch: has MPI_INT at the origin, but MPI_FLOAT at the target
        MPI_Put(out, 1, MPI_INT, 2, 0, 1, WRONG(MPI_FLOAT, MPI_INT), win);
        // invalid_argument: passes target_rank = 3, but the ranks are 0 to 2
        MPI_Put(out, 1, MPI_INT, WRONG(3, MPI_PROC_NULL), 0, 1, MPI_INT, win);
        // invalid_argument: passes op = MPI_OP_NULL
        MPI_Accumulate(out, 1, MPI_INT, 2, 1, 1, MPI_INT, WRONG(MPI_OP_NULL, MPI_REPLACE), win);
    }
    MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    if (!is_wrong) MPI_Win_lock(MPI_LOCK_SHARED, me, 0, win);
    // rma_epoch: needs an epoch that MPI_Win_lock or MPI_Win_lock_all has opened
    MPI_Win_unlock(me, win);
    MPI_Win_free(&win);
}

static void exchange(const void* data, int count, MPI_Datatype type, int peer, int tag, MPI_Comm comm) {
    if (is_wrong) return;
    MPI_Sendrecv(data, count, type, peer, tag, in, 8, MPI_INT, peer, tag, comm, IGNORE);
}

static void rejected_arguments(void) {
    MPI_Datatype raw;
    MPI_Comm split = MPI_COMM_NULL;
    MPI_Type_contiguous(2, MPI_INT, &raw);
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    if (is_wrong) {
        // invalid_argument: passes count = -5, but it must be 0 or more
        MPI_Send(out, -5, MPI_INT, me, 0, WORLD);
        // invalid_argument: passes dest = 3, but the ranks are 0 to 2
        MPI_Isend(out, 1, MPI_INT, 3, 0, WORLD, requests);
        // invalid_argument: passes tag = -7, but it must be from 0 to \d+, or MPI_ANY_TAG
        MPI_Recv(in, 1, MPI_INT, me, -7, WORLD, IGNORE);
        // invalid_argument: \(MPI_ANY_TAG\), but a send needs a tag
        MPI_Send(out, 1, MPI_INT, me, MPI_ANY_TAG, WORLD);
        // invalid_argument: passes buf = NULL, but it must be the address of 8 B
        MPI_Send(NULL, 2, MPI_INT, me, 0, WORLD);
        // invalid_argument: passes datatype = a type that is not committed
        MPI_Send(out, 1, raw, me, 0, WORLD);
        // invalid_argument: passes datatype = MPI_DATATYPE_NULL
        MPI_Recv(in, 1, MPI_DATATYPE_NULL, me, 0, WORLD, IGNORE);
        // invalid_argument: passes comm = MPI_COMM_NULL
        MPI_Barrier(split);
        // invalid_argument: passes request = NULL
        MPI_Irecv(in, 1, MPI_INT, me, 0, WORLD, NULL);
    }
    MPI_Aint place;
    MPI_Datatype absolute;
    MPI_Get_address(out, &place);
    MPI_Type_create_hindexed(1, (int[]){1}, &place, MPI_INT, &absolute);
    exchange(MPI_BOTTOM, 1, committed(&absolute), me, 32767, WORLD);
    exchange(NULL, 0, MPI_INT, 0, 40000, MPI_COMM_SELF);
    exchange(out, 1, committed(&raw), MPI_PROC_NULL, 0, WORLD);

    // invalid_argument: passes root = 9, but the ranks are 0 to 2
    MPI_Bcast(in, 1, MPI_INT, WRONG(9, 2), WORLD);
    // invalid_argument: passes op = MPI_REPLACE, but only one-sided calls allow it
    MPI_Allreduce(out, in, 1, MPI_INT, WRONG(MPI_REPLACE, MPI_MAX), WORLD);
    // invalid_argument: passes op = MPI_BXOR, but it is not defined for MPI_FLOAT
    MPI_Allreduce(out, in, 1, WRONG(MPI_FLOAT, MPI_INT), MPI_BXOR, WORLD);
    // invalid_argument: passes recvcounts\[2\] = -1
    MPI_Reduce_scatter(out, in, (int[]){1, 0, WRONG(-1, 1)}, MPI_INT, MPI_SUM, WORLD);
    // invalid_argument: passes blocklength = -2
    MPI_Type_vector(1, WRONG(-2, 0), 1, MPI_INT, &raw);
    // invalid_argument: fails with MPI_ERR_TOPOLOGY
    if (is_wrong) MPI_Cart_shift(WORLD, 0, 1, in, in + 1);
}

/* MPI may end the job over each of the following, or may not notice. */

static void negative_count(void) {
    // fatal invalid_argument: rank 0 in MPI_Send at .* passes count = -5, but it must be 0 or more
    if (me == 0) MPI_Send(out, WRONG(-5, 5), MPI_INT, 1, 0, WORLD);
    if (me == 1) MPI_Recv(in, 5, MPI_INT, 0, 0, WORLD, IGNORE);
}

static void long_message(void) {
    if (me == 0) MPI_Send(out, WRONG(3, 2), MPI_INT, 1, 0, WORLD);
    // fatal truncated_message: has a buffer of 8 bytes for the 12 bytes that rank 0 in MPI_Send
    if (me == 1) MPI_Recv(in, 2, MPI_INT, MPI_ANY_SOURCE, 0, WORLD, IGNORE);
}

static void long_message_for_request(void) {
    if (me == 0) MPI_Send(out, WRONG(3, 2), MPI_INT, 1, 0, WORLD);
    // fatal truncated_message: MPI_Irecv at .* has a buffer of 8 bytes for the 12 bytes
    if (me == 1) MPI_Irecv(in, 2, MPI_INT, 0, 0, WORLD, requests);
    if (me == 1) MPI_Wait(requests, IGNORE);
}

static void no_epoch(void) {
    MPI_Win win = window();
    if (!is_wrong) MPI_Win_lock_all(0, win);
    // fatal rma_epoch: accesses rank 1 in window \d+ outside an epoch
    if (me == 0) MPI_Get(out, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    if (!is_wrong) MPI_Win_unlock_all(win);
    MPI_Win_free(&win);
}

static void no_last_fence(void) {
    MPI_Win win = window();
    MPI_Win_fence(0, win);
    // fatal rma_epoch: starts an operation on window \d+ that no MPI_Win_fence completes
    if (me == 0) MPI_Put(out, 1, MPI_INT, 1, 0, 1, MPI_INT, win);
    if (!is_wrong) MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void past_the_end(void) {
    MPI_Win win = window();
    MPI_Win_fence(0, win);
    // fatal rma_range: accesses 8 bytes from displacement 3 in window \d+, where rank 1 has 16 bytes in units of 4
    for (int i = 0; i < 2 && me == 0; ++i) MPI_Put(out, 2, MPI_INT, 1, i * WRONG(3, 2), 2, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

static void unequal_sizes(void) {
    MPI_Win win = window();
    MPI_Win_fence(0, win);
    // fatal rma_size: moves 12 B into a buffer of 8 B
    if (me == 0) MPI_Put(out, WRONG(3, 2), MPI_INT, 2, 0, 2, MPI_INT, win);
    MPI_Win_fence(0, win);
    MPI_Win_free(&win);
}

#define SCENARIO(name, is_fatal) \
    { #name, name, is_fatal }
static const struct {
    const char* name;
    void (*run)(void);
    int is_fatal;
} scenarios[] = {SCENARIO(types_of_messages, 0), SCENARIO(collectives, 0), SCENARIO(buffers, 0), SCENARIO(races, 0),
    SCENARIO(windows, 0), SCENARIO(negative_count, 1), SCENARIO(long_message, 1), SCENARIO(long_message_for_request, 1),
    SCENARIO(no_epoch, 1), SCENARIO(no_last_fence, 1), SCENARIO(past_the_end, 1), SCENARIO(unequal_sizes, 1),
    SCENARIO(rejected_arguments, 0)};

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &me);
    is_wrong = strcmp(argv[1], "wrong") == 0;
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; ++i) {
        if (argc > 2 ? strcmp(argv[2], scenarios[i].name) != 0 : is_wrong && scenarios[i].is_fatal) continue;
        scenarios[i].run();
        MPI_Barrier(WORLD);
    }
    MPI_Finalize();
}
