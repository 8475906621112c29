/* hull.h - The best mixture of a matrix's columns that fits under a belief. */
#ifndef POSI_PLAN_JOINT_HULL_H
#define POSI_PLAN_JOINT_HULL_H
#include "plan/joint/tiled_matrix.h"

enum { POSI_HULL_STATES = 32 };

typedef struct {
    int32_t count, columns[POSI_HULL_STATES];
    double weights[POSI_HULL_STATES];
    double prices[POSI_HULL_STATES]; /* what more of each of the belief's entries would gain */
} posi_combination;

/* The matrix's last row is a gain, and it has at most POSI_HULL_STATES others. The weights nearly
 * maximise the total gain, while the weighted columns stay, but for rounding, below the belief.
 * It stops early if the gain reaches `enough`. */
void posi_hull_combine(const posi_tiled *matrix, posi_sparse_belief belief, double tolerance,
                       double enough, posi_combination *out, posi_budget *budget);

#endif
