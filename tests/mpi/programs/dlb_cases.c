/* Usage: dlb_cases RANKS_PER_NODE CASE...
 * Each case checks one promise of the balancer on two ranks or more, and exits with 1 if it is broken. */
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "dlb_check.h"

static int rank, ranks;
static commtrail_dlb_options options;
static int64_t begin, end;

static commtrail_dlb* create(MPI_Comm comm) {
    commtrail_dlb* dlb = NULL;
    OK(commtrail_dlb_create(comm, &options, &dlb));
    return dlb;
}

static int64_t drain(commtrail_dlb* dlb) {
    int64_t jobs = 0;
    while (commtrail_dlb_give_more(dlb, 1, &begin, &end) > 0) ++jobs;
    return jobs;
}

static int64_t sum(int64_t value, MPI_Comm comm) {
    MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_SUM, comm);
    return value;
}

static void misuse_of_create(void) {
    commtrail_dlb* dlb = NULL;
    EXPECT(commtrail_dlb_create(MPI_COMM_WORLD, NULL, NULL), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_create(MPI_COMM_WORLD, NULL, rank == 1 ? NULL : &dlb), COMMTRAIL_DLB_BAD_ARGUMENT);
#if MPI_VERSION < 5
    const int fortran_world = MPI_Comm_c2f(MPI_COMM_WORLD);
    EXPECT(commtrail_dlb_create_f(&fortran_world, NULL, rank == 0 ? NULL : &dlb), COMMTRAIL_DLB_BAD_ARGUMENT);
#endif
    EXPECT(commtrail_dlb_create(MPI_COMM_NULL, NULL, &dlb), COMMTRAIL_DLB_BAD_COMMUNICATOR);
    EXPECT(commtrail_dlb_create(MPI_COMM_WORLD, &(commtrail_dlb_options){.seed = rank}, &dlb), COMMTRAIL_DLB_MISMATCH);
    EXPECT(commtrail_dlb_create(MPI_COMM_WORLD, &(commtrail_dlb_options){.ranks_per_node = -rank}, &dlb),
           COMMTRAIL_DLB_BAD_ARGUMENT);
    MPI_Comm half, inter;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, 0, &half);
    MPI_Intercomm_create(half, 0, MPI_COMM_WORLD, 1 - rank % 2, 0, &inter);
    EXPECT(commtrail_dlb_create(inter, NULL, &dlb), COMMTRAIL_DLB_BAD_COMMUNICATOR);
    MPI_Comm_free(&inter);
    MPI_Comm_free(&half);
    EXPECT(dlb == NULL, 1);
    OK(commtrail_dlb_free(&dlb));
}

static void misuse(void) {
    misuse_of_create();
    commtrail_dlb* dlb = create(MPI_COMM_WORLD);
    EXPECT(commtrail_dlb_give_more(dlb, 1, &begin, &end), COMMTRAIL_DLB_NO_ROUND);
    EXPECT(commtrail_dlb_print_stats(dlb, NULL), COMMTRAIL_DLB_NO_ROUND);
    EXPECT(commtrail_dlb_setup(NULL, 1), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_setup(dlb, rank == 1 ? -1 : 5), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_setup(dlb, rank), COMMTRAIL_DLB_MISMATCH);
    EXPECT(rank == 0 ? commtrail_dlb_setup(dlb, 5) : commtrail_dlb_setup_round_robin(dlb, 5), COMMTRAIL_DLB_MISMATCH);
    EXPECT(commtrail_dlb_setup_range(dlb, 3, 2), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_setup_range(dlb, 10 * rank, 10 * rank + 11), COMMTRAIL_DLB_OVERLAP);
    EXPECT(commtrail_dlb_setup_range(dlb, 0, INT64_MAX), COMMTRAIL_DLB_OVERLAP);
    EXPECT(commtrail_dlb_setup_colours(dlb, 1, NULL), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_setup_colours(dlb, 2, (int64_t[]){INT64_MAX, 1}), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_setup_colours(dlb, 2, (int64_t[]){rank, ranks - rank}), COMMTRAIL_DLB_MISMATCH);

    OK(commtrail_dlb_setup(dlb, 100));
    EXPECT(commtrail_dlb_give_more(dlb, 0, &begin, &end), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_give_more(dlb, 1, NULL, &end), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_colour_of(dlb, 0, NULL), COMMTRAIL_DLB_BAD_ARGUMENT);
    EXPECT(commtrail_dlb_give_more(dlb, 1, &begin, &end), 1);
    EXPECT(commtrail_dlb_setup(dlb, 7), COMMTRAIL_DLB_UNFINISHED);
    EXPECT(sum(1 + drain(dlb), MPI_COMM_WORLD), 100);
    FILE* full = fopen("/dev/full", "w");
    EXPECT(commtrail_dlb_print_stats(dlb, full), rank == 0 ? COMMTRAIL_DLB_CANNOT_WRITE : 0);
    fclose(full);
    OK(commtrail_dlb_free(&dlb));
    EXPECT(dlb == NULL, 1);
}

/* Rank 0 starts with all jobs, and its first one lasts until the others are done with the round. */
static void rob_rank_0(void (*pass_time)(commtrail_dlb*)) {
    MPI_Comm reversed;
    MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
    commtrail_dlb* dlb = create(reversed);
    MPI_Comm_free(&reversed);
    OK(commtrail_dlb_setup_range(dlb, 0, rank == 0 ? 100 : 0));
    if (rank == 0) EXPECT(commtrail_dlb_give_more(dlb, 1, &begin, &end), 1);
    MPI_Barrier(MPI_COMM_WORLD);
    char name[32];
    for (int other = 1; other < ranks && rank == 0; ++other) {
        snprintf(name, sizeof name, "done-%d", other);
        while (unlink(name) != 0) pass_time(dlb);
    }
    const int64_t jobs = drain(dlb);
    snprintf(name, sizeof name, "done-%d", rank);
    if (rank != 0) fclose(fopen(name, "w"));
    EXPECT(sum(jobs, MPI_COMM_WORLD), 99);
    if (rank == 0) EXPECT(jobs, 0);
    OK(commtrail_dlb_free(&dlb));
}

static void sleep_outside_mpi(commtrail_dlb* dlb) {
    (void)dlb;
    usleep(100);
}

static void sleep_and_poll(commtrail_dlb* dlb) {
    usleep(100);
    OK(commtrail_dlb_poll(dlb));
}

static void busy_victim(void) { rob_rank_0(sleep_outside_mpi); }
static void polling_victim(void) { rob_rank_0(sleep_and_poll); }

/* Each job of a round on the world runs a round on this rank alone, while one on half of the ranks stands open. */
static void several_balancers(void) {
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, -rank, &half);
    commtrail_dlb* all[] = {create(MPI_COMM_WORLD), create(MPI_COMM_SELF), create(half)};
    for (int round = 0; round < 5; ++round) {
        OK(commtrail_dlb_setup(all[2], 50 + rank % 2));
        OK(commtrail_dlb_setup(all[0], 30));
        int64_t inner_jobs = 0;
        while (commtrail_dlb_give_more(all[0], 1, &begin, &end) > 0) {
            OK(commtrail_dlb_setup(all[1], begin));
            inner_jobs += drain(all[1]);
        }
        EXPECT(sum(drain(all[2]), half), 50 + rank % 2);
        EXPECT(sum(inner_jobs, MPI_COMM_WORLD), 30 * 29 / 2);
    }
    for (int again = 0; again < 5; ++again) { /* Both halves create their windows at once. */
        OK(commtrail_dlb_free(&all[2]));
        MPI_Barrier(MPI_COMM_WORLD);
        all[2] = create(half);
    }
    MPI_Comm_free(&half);
    for (int each = 0; each < 3; ++each) OK(commtrail_dlb_free(&all[each]));
}

static void a_rank_stops_asking(void) {
    commtrail_dlb* dlb = create(MPI_COMM_WORLD);
    for (int round = 0; round < 2 * ranks; ++round) {
        OK(commtrail_dlb_setup(dlb, 100));
        const int64_t jobs = rank == round % ranks ? commtrail_dlb_give_more(dlb, 3, &begin, &end) : drain(dlb);
        EXPECT(sum(jobs, MPI_COMM_WORLD), 100);
    }
    OK(commtrail_dlb_setup(dlb, 100));
    OK(commtrail_dlb_free(&dlb));
}

/* A token that was left behind would reach the next balancer, whose communicator reuses the id. */
static void leaving_while_taking_turns(void) {
    for (int all_leave = 1; all_leave >= 0; --all_leave) {
        commtrail_dlb* dlb = NULL;
        OK(commtrail_dlb_create(MPI_COMM_WORLD, &(commtrail_dlb_options){.deterministic = 1}, &dlb));
        OK(commtrail_dlb_setup(dlb, all_leave ? INT64_MAX : 20));
        const bool leaves = all_leave || rank == 1;
        const int64_t jobs = leaves ? commtrail_dlb_give_more(dlb, 1, &begin, &end) : drain(dlb);
        OK(commtrail_dlb_free(&dlb));
        EXPECT(sum(jobs, MPI_COMM_WORLD), all_leave ? ranks : 20);
    }
}

/* Every rank is refused, whoever has left early. No job is lost, and the next set-up works. */
static void setup_after_leaving_early(void) {
    commtrail_dlb* dlb = NULL;
    OK(commtrail_dlb_create(MPI_COMM_WORLD, &(commtrail_dlb_options){.deterministic = 1}, &dlb));
    for (int leaver = 0; leaver <= ranks; ++leaver) {
        OK(commtrail_dlb_setup(dlb, 40));
        const bool leaves = rank == leaver || leaver == ranks;
        const int64_t jobs = leaves ? commtrail_dlb_give_more(dlb, 1, &begin, &end) : drain(dlb);
        EXPECT(commtrail_dlb_setup(dlb, 1), COMMTRAIL_DLB_UNFINISHED);
        EXPECT(sum(jobs + drain(dlb), MPI_COMM_WORLD), 40);
    }
    OK(commtrail_dlb_setup(dlb, 40));
    EXPECT(commtrail_dlb_setup(dlb, 1), COMMTRAIL_DLB_UNFINISHED);
    OK(commtrail_dlb_free(&dlb));
}

static bool awaits_probe, promises_no_wildcard;

/* Stands in front of MPI's own, to see what the balancer's communicator promises. */
int MPI_Iprobe(int from, int tag, MPI_Comm comm, int* found, MPI_Status* status) {
    if (awaits_probe && from == MPI_ANY_SOURCE) {
        MPI_Info hints;
        char value[8] = "";
        MPI_Comm_get_info(comm, &hints);
        MPI_Info_get(hints, "mpi_assert_no_any_source", sizeof value - 1, value, found);
        MPI_Info_free(&hints);
        promises_no_wildcard = strcmp(value, "true") == 0;
        awaits_probe = false;
    }
    return PMPI_Iprobe(from, tag, comm, found, status);
}

/* As MPI 3.1 defines it. Later versions, and some MPIs before them, leave the hints behind. */
int MPI_Comm_dup(MPI_Comm comm, MPI_Comm* copy) {
    MPI_Info hints;
    MPI_Comm_get_info(comm, &hints);
    const int code = MPI_Comm_dup_with_info(comm, hints, copy);
    MPI_Info_free(&hints);
    return code;
}

static void hints_of_the_program(void) {
    MPI_Info hints;
    MPI_Comm promising;
    commtrail_dlb* dlb = NULL;
    MPI_Info_create(&hints);
    MPI_Info_set(hints, "mpi_assert_no_any_source", "true");
    MPI_Comm_dup_with_info(MPI_COMM_WORLD, hints, &promising);
    OK(commtrail_dlb_create(promising, &(commtrail_dlb_options){.ranks_per_node = 1}, &dlb));
    awaits_probe = true;
    OK(commtrail_dlb_poll(dlb));
    EXPECT(awaits_probe, false);
    EXPECT(promises_no_wildcard, false);
    OK(commtrail_dlb_free(&dlb));
    MPI_Comm_free(&promising);
    MPI_Info_free(&hints);
}

int main(int argc, char** argv) {
    static const struct {
        const char* name;
        void (*run)(void);
    } cases[] = {{"misuse", misuse},
                 {"busy-victim", busy_victim},
                 {"polling-victim", polling_victim},
                 {"several-balancers", several_balancers},
                 {"a-rank-stops-asking", a_rank_stops_asking},
                 {"hints-of-the-program", hints_of_the_program},
                 {"setup-after-leaving-early", setup_after_leaving_early},
                 {"leaving-while-taking-turns", leaving_while_taking_turns}};
    commtrail_dlb* forgotten = NULL;
    EXPECT(commtrail_dlb_create(MPI_COMM_WORLD, NULL, &forgotten), COMMTRAIL_DLB_NO_MPI);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    options.ranks_per_node = atoi(argv[1]);
    forgotten = create(MPI_COMM_WORLD);
    for (int word = 2; word < argc; ++word) {
        for (size_t each = 0; each < sizeof cases / sizeof *cases; ++each) {
            if (strcmp(argv[word], cases[each].name) != 0) continue;
            cases[each].run();
            if (rank == 0) puts(cases[each].name);
        }
    }
    MPI_Finalize();
    EXPECT(commtrail_dlb_setup(forgotten, 1), COMMTRAIL_DLB_NO_MPI);
    OK(commtrail_dlb_free(&forgotten));
}
