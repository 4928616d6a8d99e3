/* What the load balancer measures on one rank during one round. */
#ifndef COMMTRAIL_DLB_STATS_H
#define COMMTRAIL_DLB_STATS_H

#include <stdint.h>

typedef struct commtrail_dlb_stats {
    int64_t jobs;
    int64_t slices;
    int64_t smallest_slice;
    int64_t largest_slice;
    int64_t steals_tried; /* The sum of the next three. */
    int64_t steals_won;
    int64_t steals_empty;     /* The victim had no job. */
    int64_t steals_contended; /* Another rank was using the victim's range. */
    int64_t steals_remote;    /* Those won from another node. */
    int64_t jobs_stolen;
    double seconds;      /* From the set-up until give_more returned 0, or until now. */
    double wait_seconds; /* Without a job, inside give_more. */
    double longest_wait_seconds;
    double final_wait_seconds; /* The wait that ended with the round. */
    double efficiency;         /* 1 - wait_seconds / seconds */
} commtrail_dlb_stats;

#endif
