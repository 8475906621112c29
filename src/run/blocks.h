/* blocks.h - Play a sample's episodes in blocks, on threads and ranks.
 * The blocks and their random streams depend on the job alone, and they are added up in order, so
 * the result does not depend on who plays them. */
#ifndef POSI_RUN_BLOCKS_H
#define POSI_RUN_BLOCKS_H
#include "run/sampling.h"

/* Zeros ask for one thread of this rank. */
typedef struct {
    int threads;
    const char *job; /* if set, every rank is making the same call, and has this name for it */
} posi_crew;

typedef struct {
    const posi_model *model;
    posi_player *player; /* other threads open its policy for themselves */
    posi_crew sharing;
    /* May be NULL. Called after each episode, with the sample that played it. */
    posi_status (*check)(const posi_returns *sample, posi_error *err);
} posi_block_job;

/* Add episodes to a sample that has `scenarios`. They may be unfinished. */
posi_status posi_blocks_play(const posi_block_job *blocks, posi_returns *sample, int64_t episodes,
                             posi_error *err);

#endif
