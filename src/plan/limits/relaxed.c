/* relaxed.c - Tabulate the limited measures beside the reward, and price them with the resources.
 */
#include "plan/limits/relaxed.h"

#include "model/measures.h"
#include "plan/arms/lagrange.h"

#include <math.h>

/* Of the time. */
#define SHARE 0.2

/* A model that is paid by the reward and the measures has the reward's rules, and then the terms.
 */
static posi_status tabulate(const posi_problem *problem, posi_arm_tables **out, posi_error *err)
{
    const posi_clauses *terms = problem->model->measures;
    g_autoptr(posi_model) paid = NULL;
    POSI_SCRATCH(double, weights, (size_t)problem->count + 1, err);
    posi_fill(weights, problem->count + 1, 1);
    POSI_TRY(posi_problem_priced(problem, weights, &paid, err));
    int32_t count = paid->first[POSI_STAGE_UNTIL] - paid->first[POSI_STAGE_REWARD];
    POSI_SCRATCH(int32_t, column_of, (size_t)count + 1, err);
    for (int32_t t = terms->count - 1; t >= 0; t--)
        for (int32_t i = 0; i < problem->count; i++)
            if (problem->limits[i].measure == terms->clauses[t].name)
                column_of[--count] = 1 + i;
    return posi_arm_tables_of(paid, (posi_tabulation){true, problem->count, column_of}, out, err);
}

posi_status posi_relax_limits(const posi_problem *problem, const posi_solve_options *options,
                              posi_relaxed_limits *out, posi_error *err)
{
    posi_arm_tables *tables;
    g_autoptr(posi_relaxation) r = NULL;
    POSI_SCRATCH(posi_range, ranges, problem->count, err);
    for (int32_t i = 0; i < problem->count; i++) {
        const posi_limit *limit = &problem->limits[i];
        ranges[i] = limit->at_least ? (posi_range){limit->amount, INFINITY}
                                    : (posi_range){-INFINITY, limit->amount};
    }
    POSI_TRY(tabulate(problem, &tables, err));
    posi_budget budget = posi_arms_budget(tables->arms, options, SHARE);
    POSI_TRY(posi_relax(tables, ranges, budget, options->threads, &r, err));
    out->upper = r->upper;
    out->converged = r->converged;
    for (int32_t i = 0; i < problem->count; i++)
        out->prices[i] = fmax(r->prices[1 + i] * problem->scales[i], 0);
    return POSI_OK;
}
