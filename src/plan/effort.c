/* effort.c - The default work and gaps of the searches. */
#include "plan/effort.h"

#include <math.h>

/* Amounts of work; a processor does about 2e9 a second. */
#define DEFAULT_WORK 1e10
#define PLANNER_WORK 4e9
#define POLISH 1e9 /* after this, an endless search without a gap settles for GOOD_ENOUGH */
#define GOOD_ENOUGH 1e-4

double posi_planner_work(const posi_solve_options *options)
{
    return options->work > 0 ? options->work : fmax(PLANNER_WORK, 1e9 * options->seconds);
}

/* Whoever names a gap is prepared to wait for it, and whoever names a time has set the limit. */
posi_budget posi_search_budget(const posi_solve_options *options)
{
    double usual = options->seconds > 0 ? INFINITY : DEFAULT_WORK * (options->gap > 0 ? 20 : 1);
    return posi_budget_new(options->work > 0 ? options->work : usual,
                           options->seconds > 0 ? options->seconds : INFINITY);
}

/* A value near 0 is compared with the smallest reward, since a large one may be a penalty that is
 * never paid. */
double posi_value_scale(const posi_model *model, double lower, double upper)
{
    return fmax(fmax(isinf(lower) ? 0 : fabs(lower), isinf(upper) ? 0 : fabs(upper)),
                model->structure.reward_unit);
}

double posi_search_gap(const posi_model *model, const posi_solve_options *options, double spent,
                       double lower, double upper)
{
    if (options->gap > 0)
        return options->gap;
    bool settle = model->layout->horizon == POSI_ENDLESS && options->seconds <= 0 && spent > POLISH;
    return (settle ? GOOD_ENOUGH : POSI_EXACT / 10) * posi_value_scale(model, lower, upper);
}
