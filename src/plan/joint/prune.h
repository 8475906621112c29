/* prune.h - Keep, of a set of vectors, those that some belief needs. */
#ifndef POSI_PLAN_JOINT_PRUNE_H
#define POSI_PLAN_JOINT_PRUNE_H
#include "plan/joint/tiled_matrix.h"

/* Start with `posi_pruner pruner = {.budget = budget, .end = ...}`. */
typedef struct {
    posi_budget *budget;
    double end;       /* the work at which to give up */
    double tolerance; /* how much one run may lower the best value at a belief */
    double loss;      /* the sum over the runs of how much they did, at most */
    int32_t count;    /* of the vectors kept by the last run... */
    int32_t *kept;    /* ...and their numbers, ascending */
    posi_tiled matrix;
} posi_pruner;

/* Filter `count` vectors of length `size`, which lie end to end. If the work runs out, or the
 * budget stops, it keeps none. */
posi_status posi_pruner_run(posi_pruner *pruner, const double *vectors, int32_t count, size_t size,
                            posi_error *err);
void posi_pruner_clear(posi_pruner *pruner);

#endif
