/* Usage: dlb_rounds PLAN RANKS_PER_NODE DETERMINISTIC SEED SLOW_RANK
 * Runs the rounds of PLAN, a line each: set-up, at_most, microseconds a slice on the slow rank (-1 for all), and a
 * count of arguments with the arguments. Each rank writes its slices to the file slices-RANK: round, begin, end,
 * colour. */
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "dlb_check.h"

enum { most_arguments = 16 };

static int set_up(commtrail_dlb* dlb, const char* kind, int rank, int count, const int64_t* arguments) {
    if (strcmp(kind, "blocks") == 0) return commtrail_dlb_setup(dlb, arguments[0]);
    if (strcmp(kind, "ranges") == 0)
        return commtrail_dlb_setup_range(dlb, arguments[2 * rank], arguments[2 * rank + 1]);
    if (strcmp(kind, "colours") == 0) return commtrail_dlb_setup_colours(dlb, count, arguments);
    return commtrail_dlb_setup_round_robin(dlb, arguments[0]);
}

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    char name[32];
    snprintf(name, sizeof name, "slices-%d", rank);
    FILE* plan = fopen(argv[1], "r");
    FILE* slices = fopen(name, "w");
    const commtrail_dlb_options options = {atoi(argv[4]), atoi(argv[3]), atoi(argv[2])};
    commtrail_dlb* dlb = NULL;
    OK(commtrail_dlb_create(MPI_COMM_WORLD, &options, &dlb));

    int64_t at_most = 0, arguments[most_arguments] = {0}, won = 0, remote = 0;
    int delay = 0, count = 0;
    for (int round = 0; fscanf(plan, "%31s %" SCNd64 " %d %d", name, &at_most, &delay, &count) == 4; ++round) {
        for (int each = 0; each < count; ++each) EXPECT(fscanf(plan, "%" SCNd64, &arguments[each]), 1);
        const int overlapping = strcmp(name, "overlapping") == 0;
        EXPECT(set_up(dlb, overlapping ? "ranges" : name, rank, count, arguments), overlapping * COMMTRAIL_DLB_OVERLAP);
        if (overlapping) continue;
        int64_t begin = 0, end = 0, length = 0, jobs = 0;
        while ((length = commtrail_dlb_give_more(dlb, at_most, &begin, &end)) != 0) {
            EXPECT(length, end - begin);
            jobs += length;
            fprintf(slices, "%d %" PRId64 " %" PRId64 " %" PRId64 "\n", round, begin, end,
                    commtrail_dlb_colour_of(dlb, begin, NULL));
            if (delay > 0 && (rank == atoi(argv[5]) || atoi(argv[5]) < 0)) usleep(delay);
        }
        EXPECT(commtrail_dlb_give_more(dlb, at_most, &begin, &end), 0);
        commtrail_dlb_stats stats;
        OK(commtrail_dlb_get_stats(dlb, &stats));
        EXPECT(stats.jobs, jobs);
        won += stats.steals_won;
        remote += stats.steals_remote;
    }
    fprintf(slices, "%" PRId64 " %" PRId64 "\n", won, remote);
    fclose(slices);
    OK(commtrail_dlb_free(&dlb));
    MPI_Finalize();
}
