/* comparators.h - What regret is measured against. */
#ifndef POSI_EXPERIMENT_COMPARATORS_H
#define POSI_EXPERIMENT_COMPARATORS_H
#include "experiment/points.h"
#include "plan/solve.h"

typedef enum { POSI_BY_SOLVING, POSI_AS_GIVEN, POSI_IN_HINDSIGHT } posi_comparator_source;

typedef struct {
    posi_comparator_source source; /* but for the first, both bounds are that one value */
    double lower, upper;           /* of the optimal value; regret uses `lower` */
    bool exact;
    bool simulated;                    /* `lower` is a confidence bound */
    double fixed;                      /* the value of best_fixed(), or NaN outside Subclass 1 */
    double hindsight[POSI_MAX_POINTS]; /* by point: what that choice had earned; otherwise 0 */
} posi_comparators;

/* What the comparator has earned by a point. */
static inline double posi_comparators_earned(const posi_comparators *comparators,
                                             const posi_points *points, int32_t point)
{
    return comparators->source == POSI_IN_HINDSIGHT
               ? comparators->hindsight[point]
               : comparators->lower * (double)points->episodes[point];
}

/* The values of a result's `comparator`. */
#define POSI_AGAINST_OPTIMUM "optimum"
#define POSI_AGAINST_BOUND "lower bound"
#define POSI_AGAINST_SIMULATED "simulated lower bound"
#define POSI_AGAINST_GIVEN "given value"
#define POSI_AGAINST_HINDSIGHT "best single choice in hindsight"

/* The better of a solution and of best_fixed() gives `lower`. Fails if the bounds then cross by
 * more than rounding. */
posi_status posi_comparators_settle(const posi_model *model, const posi_solution *best,
                                    double fixed, posi_comparators *out, posi_error *err);
const char *posi_comparators_name(const posi_comparators *comparators);

#endif
