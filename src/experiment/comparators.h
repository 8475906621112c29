/* comparators.h - What regret is measured against. */
#ifndef POSI_EXPERIMENT_COMPARATORS_H
#define POSI_EXPERIMENT_COMPARATORS_H
#include "plan/solve.h"

typedef struct {
    double lower, upper; /* of the optimal value; regret uses `lower` */
    bool exact;
    bool simulated; /* `lower` is a confidence bound */
    double fixed;   /* the value of best_fixed(), or NaN outside Subclass 1 */
} posi_comparators;

/* The values of a result's `comparator`. */
#define POSI_AGAINST_OPTIMUM "optimum"
#define POSI_AGAINST_BOUND "lower bound"
#define POSI_AGAINST_SIMULATED "simulated lower bound"

/* The better of a solution and of best_fixed() gives `lower`. Fails if the bounds then cross by
 * more than rounding. */
posi_status posi_comparators_settle(const posi_model *model, const posi_solution *best,
                                    double fixed, posi_comparators *out, posi_error *err);
const char *posi_comparators_name(posi_comparators comparators);

#endif
