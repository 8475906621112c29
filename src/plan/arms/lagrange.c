/* lagrange.c - Fit the relaxation to a budget: how many beliefs to list, and which steps get prices
 * of their own. */
#include "plan/arms/lagrange.h"

#include "model/objective.h"
#include "plan/arms/priced.h"
#include "plan/arms/prices.h"

#include <math.h>

/* What a node costs: to list it and find the steady prices, and then in each step. */
#define STEADY_NODE_WORK 4e3
#define STEP_NODE_WORK 3e3
/* Without a horizon, the steps after these weigh too little, or have settled. */
#define TAIL_SHARE 1e-4
enum { MOST_EARLY_STEPS = 300, MOST_STEPS = 5000 };
/* Steps get their own prices only if the search can afford to try so many. */
enum { FEWEST_TRIALS = 30, ARMS_FOR_A_BUDGET = 1000 };

static const char *const methods[] = POSI_METHODS(POSI_PRICED_POLICY);

static int32_t wanted_steps(const posi_layout *layout)
{
    if (posi_objective_is_undiscounted(layout))
        return 0;
    int32_t steps = posi_objective_steps(layout, TAIL_SHARE);
    return steps == layout->horizon && steps <= MOST_STEPS ? steps : MIN(steps, MOST_EARLY_STEPS);
}

static void set_limits(posi_relaxation *r, const posi_range *limits)
{
    const posi_layout *layout = r->model->layout;
    double weight = posi_objective_is_undiscounted(layout) ? 1 : posi_objective_weight(layout, 0);
    for (int32_t i = 0; i < r->graphs->tables->nmeasures; i++) {
        posi_range *own = &r->limits[1 + i],
                   given = {limits[i].low / weight, limits[i].high / weight};
        *own = isinf(given.low) ? (posi_range){fmin(own->low, given.high), given.high}
                                : (posi_range){given.low, fmax(own->high, given.low)};
    }
}

posi_status posi_relax(posi_arm_tables *tables, const posi_range *limits, posi_budget budget,
                       int threads, posi_relaxation **out, posi_error *err)
{
    int32_t wanted = wanted_steps(tables->arms->model->layout), nsteps = 0;
    int32_t nodes = posi_arm_graphs_afford(tables, posi_budget_reach(&budget),
                                           STEADY_NODE_WORK + STEP_NODE_WORK * wanted);
    posi_arm_graphs *graphs;
    g_autoptr(posi_relaxation) r = NULL;
    POSI_TRY(posi_arm_graphs_new(tables, nodes, POSI_FINE_BELIEFS, false, threads, &graphs, err));
    POSI_TRY(posi_relaxation_new(graphs, threads, &r, err));
    set_limits(r, limits);

    posi_budget steady =
        wanted == 0 ? budget : posi_budget_new(budget.limit / 3, posi_budget_seconds(&budget) / 3);
    POSI_TRY(posi_prices_steady(r, &steady, err));
    budget.spent += steady.spent;
    for (double left = posi_budget_reach(&budget) / FEWEST_TRIALS; nsteps < wanted; nsteps++)
        if ((left -= posi_relaxation_step_work(r, nsteps)) < 0)
            break;
    POSI_TRY(posi_relaxation_stage(r, nsteps, err));
    POSI_TRY(posi_relaxation_settle(r, true, err));
    if (nsteps > 0) {
        POSI_TRY(posi_prices_by_step(r, &budget, err));
        POSI_TRY(posi_relaxation_settle(r, true, err));
    }
    r->converged &= nsteps == wanted;
    *out = g_steal_pointer(&r);
    return POSI_OK;
}

double posi_arms_effort(const posi_arms *arms)
{
    return fmax((double)arms->count / ARMS_FOR_A_BUDGET, 1);
}

posi_budget posi_arms_budget(const posi_arms *arms, const posi_solve_options *options, double share)
{
    return posi_budget_new(posi_planner_work(options) * posi_arms_effort(arms),
                           options->seconds > 0 ? share * options->seconds : INFINITY);
}

posi_status posi_plan_relaxed(posi_solver *s, double share, posi_error *err)
{
    posi_arm_tables *tables;
    g_autoptr(posi_relaxation) r = NULL;
    s->relaxed = POSI_RELAXED_IN_VAIN;
    s->budget.limit *= s->options.work > 0 ? 1 : posi_arms_effort(s->arms);
    POSI_TRY(posi_arm_tables_new(s->arms, (posi_tabulation){.shown = true}, &tables, err));
    POSI_TRY(posi_relax(tables, NULL, posi_solver_budget(s, s->budget.limit, share / 3),
                        s->options.threads, &r, err));
    if (r->upper < s->best.upper)
        s->relaxed = r->converged ? POSI_RELAXED_FULLY : POSI_RELAXED_IN_PART;
    POSI_TRY(posi_solver_cap(s, r->upper, err));
    posi_solver_show(s, s->best.lower);
    POSI_TRY(posi_policy_priced(g_steal_pointer(&r), &s->priced, err));
    posi_solver_prefer(s, s->priced, methods[s->relaxed]);
    return POSI_OK;
}

posi_status posi_relax_alone(const posi_model *model, const posi_solve_options *options,
                             posi_solution *out, posi_error *err)
{
    posi_arm_tables *tables;
    g_autoptr(posi_relaxation) r = NULL;
    POSI_TRY(posi_arm_tables_of(model, (posi_tabulation){.shown = true}, &tables, err));
    posi_budget budget = posi_arms_budget(tables->arms, options, 0.5);
    POSI_TRY(posi_relax(tables, NULL, budget, options->threads, &r, err));
    *out = (posi_solution){-INFINITY, r->upper, .simulated = true, .stopped = POSI_STOP_METHOD,
                           .method =
                               methods[r->converged ? POSI_RELAXED_FULLY : POSI_RELAXED_IN_PART]};
    return posi_policy_priced(g_steal_pointer(&r), &out->policy, err);
}
