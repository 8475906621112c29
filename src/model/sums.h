/* sums.h - Read an `allow` as bounds on weighted sums of its variables. */
#ifndef POSI_MODEL_SUMS_H
#define POSI_MODEL_SUMS_H
#include "model/model.h"

typedef struct {
    double *weights;  /* that of value x of the variable vars[i] is at first[i] + x */
    double low, high; /* wherever the allow holds, the sum is within these */
} posi_sum_bound;

/* Start with `g_auto(posi_sums) sums = {0}`. */
typedef struct {
    int32_t nvars, *vars, *first; /* the variables that it tests, ascending */
    int32_t count;
    posi_sum_bound *bounds;
    bool exact; /* the allow holds wherever all the bounds do */
} posi_sums;

/* `root` does not test the step. The bounds are always true, but there may be none. */
posi_status posi_sums_find(const posi_layout *layout, const posi_node *root, posi_sums *out,
                           posi_error *err);
void posi_sums_clear(posi_sums *sums);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_sums, posi_sums_clear)

#endif
