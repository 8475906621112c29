/* comparators.c - Bounds on the optimal value, from the planner and from best_fixed(). */
#include "experiment/comparators.h"

#include "plan/solver.h"

#include <math.h>

posi_status posi_comparators_settle(const posi_model *model, const posi_solution *best,
                                    double fixed, posi_comparators *out, posi_error *err)
{
    double lower = fmax(best->lower, fixed), upper = best->upper;
    POSI_TRY(posi_bounds_order(model, lower, &upper, err));
    bool simulated = best->simulated && !(fixed >= best->lower);
    *out = (posi_comparators){.lower = lower,
                              .upper = upper,
                              .exact = best->exact ||
                                       (!simulated && upper - lower <= 1e-9 * fabs(lower)),
                              .simulated = simulated,
                              .fixed = fixed};
    return POSI_OK;
}

const char *posi_comparators_name(const posi_comparators *comparators)
{
    return comparators->source == POSI_AS_GIVEN       ? POSI_AGAINST_GIVEN
           : comparators->source == POSI_IN_HINDSIGHT ? POSI_AGAINST_HINDSIGHT
           : comparators->exact                       ? POSI_AGAINST_OPTIMUM
           : comparators->simulated                   ? POSI_AGAINST_SIMULATED
                                                      : POSI_AGAINST_BOUND;
}
