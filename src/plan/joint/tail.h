/* tail.h - The value of the last decisions at every belief, as vectors at each site. */
#ifndef POSI_PLAN_JOINT_TAIL_H
#define POSI_PLAN_JOINT_TAIL_H
#include "plan/joint/alpha_vectors.h"

/* Start with `back` at the number of layers. It borrows all that it points to. */
typedef struct {
    posi_sites *sites;
    posi_alpha_set *alpha_sets;
    posi_graph *graph;
    posi_budget *budget;
    int32_t back; /* the first layer whose alpha sets are filled */
    double loss;  /* the most by which their values are below the optimum */
} posi_tail;

/* Fill the alpha sets of one more layer, adding at most `tolerance` to the loss. If that takes more
 * work than `allowance`, `back` stays as it is. The last layer is always done. */
posi_status posi_tail_extend(posi_tail *tail, double tolerance, double allowance, posi_error *err);

#endif
