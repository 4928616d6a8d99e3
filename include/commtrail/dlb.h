/* A load balancer for MPI programs: it hands out numbered jobs by work stealing, with no master rank.
 *
 * Build with the MPI compiler wrapper and `pkg-config --cflags --libs commtrail-dlb-mpich` (or -openmpi).
 * Every call returns a negative COMMTRAIL_DLB_ code when it fails. One thread at a time may use a balancer. */
#ifndef COMMTRAIL_DLB_H
#define COMMTRAIL_DLB_H

#include <mpi.h>
#include <stdint.h>
#include <stdio.h>

#include "dlb_stats.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

enum {
    COMMTRAIL_DLB_SUCCESS = 0,
    COMMTRAIL_DLB_BAD_ARGUMENT = -1,
    COMMTRAIL_DLB_BAD_COMMUNICATOR = -2,
    COMMTRAIL_DLB_NO_MPI = -3,
    COMMTRAIL_DLB_NO_ROUND = -4,
    COMMTRAIL_DLB_UNFINISHED = -5,
    COMMTRAIL_DLB_MISMATCH = -6,
    COMMTRAIL_DLB_OVERLAP = -7,
    COMMTRAIL_DLB_NO_MEMORY = -8,
    COMMTRAIL_DLB_MPI_FAILED = -9,
    COMMTRAIL_DLB_CANNOT_WRITE = -10
};

typedef struct commtrail_dlb commtrail_dlb;

/* All zeros are the defaults. All ranks give the same options. */
typedef struct commtrail_dlb_options {
    int64_t seed;       /* Chooses the victims. */
    int deterministic;  /* Not zero: ranks take turns, and the seed fixes which rank gets which job. */
    int ranks_per_node; /* Above zero: at most so many ranks share memory. The others count as other nodes. */
} commtrail_dlb_options;

/* Collective over an intracommunicator. `options` may be NULL. */
int commtrail_dlb_create(MPI_Comm comm, const commtrail_dlb_options* options, commtrail_dlb** dlb);

/* Collective. Sets *dlb to NULL. MPI_Finalize closes the balancers that are left; they may be freed after it. */
int commtrail_dlb_free(commtrail_dlb** dlb);

/* Each set-up is collective, and starts a round. One that is refused is refused on all ranks, and changes nothing. */

/* The jobs 0 to jobs - 1. Each rank starts with an equal block. */
int commtrail_dlb_setup(commtrail_dlb* dlb, int64_t jobs);

/* This rank starts with [begin, end). The ranks' ranges may leave gaps, and must not overlap. */
int commtrail_dlb_setup_range(commtrail_dlb* dlb, int64_t begin, int64_t end);

/* counts[c] jobs of each colour c, numbered from 0 through all colours. A slice never mixes colours. */
int commtrail_dlb_setup_colours(commtrail_dlb* dlb, int64_t colours, const int64_t* counts);

/* For jobs sorted largest first: rank r of P starts with r, r + P, r + 2P and so on. A slice holds one job. */
int commtrail_dlb_setup_round_robin(commtrail_dlb* dlb, int64_t jobs);

/* Returns the length of the next slice [*begin, *end), or 0 once no job is left to hand out on any rank. */
int64_t commtrail_dlb_give_more(commtrail_dlb* dlb, int64_t at_most, int64_t* begin, int64_t* end);

/* Returns the colour of a job of this round. `index`, unless NULL, receives its number within the colour. */
int64_t commtrail_dlb_colour_of(const commtrail_dlb* dlb, int64_t job, int64_t* index);

/* Call it now and then inside a long job. Some MPIs let other nodes steal only while the victim is inside MPI. */
int commtrail_dlb_poll(commtrail_dlb* dlb);

/* This rank's statistics for the latest round. */
int commtrail_dlb_get_stats(const commtrail_dlb* dlb, commtrail_dlb_stats* stats);

/* Collective. Rank 0 prints a table of all ranks' statistics to `file`, or to standard output if that is NULL. */
int commtrail_dlb_print_stats(const commtrail_dlb* dlb, FILE* file);

/* What a code means. The text is static. */
const char* commtrail_dlb_error_text(int64_t code);

/* For the Fortran module: a Fortran communicator, and a text padded with blanks. */
int commtrail_dlb_create_f(const int* comm, const commtrail_dlb_options* options, commtrail_dlb** dlb);
void commtrail_dlb_error_text_f(int code, char* text, int length);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
