/* prune.h - Keep, of a set of vectors, those that some belief needs. */
#ifndef POSI_PLAN_JOINT_PRUNE_H
#define POSI_PLAN_JOINT_PRUNE_H
#include "plan/joint/tiled_matrix.h"

/* Start with `posi_filter filter = {.meter = meter, .end = ...}`. */
typedef struct {
    posi_meter *meter;
    double end;       /* the work at which to give up */
    double tolerance; /* how much one run may lower the best value at a belief */
    double loss;      /* the sum over the runs of how much they did, at most */
    int32_t count;    /* of the vectors kept by the last run... */
    int32_t *kept;    /* ...and their numbers, ascending */
    posi_bank bank;
} posi_filter;

/* Filter `count` vectors of length `size`, which lie end to end. If the work runs out, or the meter
 * stops, it keeps none. */
posi_status posi_filter_run(posi_filter *filter, const double *vectors, int32_t count, size_t size,
                            posi_error *err);
void posi_filter_clear(posi_filter *filter);

#endif
