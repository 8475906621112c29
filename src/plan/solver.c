/* solver.c - Keep the best bounds that planners offer, and never let them cross. */
#include "plan/solver.h"

#include "model/objective.h"

#include <math.h>

/* Of the value; and of the largest total of rewards, which may cancel to a value near 0. */
#define VALUE_ROUNDING 1e-9
#define REWARD_ROUNDING 1e-11
/* What stands for the number of rewards in that total, where there is no bound on it. */
#define UNDISCOUNTED_STEPS 100
/* After this share of its budget, a search counts as slow. */
#define SLOW_SHARE 0.05
/* The floor gets time for a proof only if it may raise the lower bound by this share of the gap
 * that would be left. */
#define WORTH_PROVING 0.01

bool posi_bounds_meet(const posi_model *model, double lower, double upper)
{
    return posi_gap(lower, upper) <= POSI_EXACT * posi_value_scale(model, lower, upper);
}

bool posi_bounds_cross(const posi_model *model, double lower, double upper)
{
    if (isinf(lower) || isinf(upper))
        return !(lower <= upper);
    double steps = posi_objective_is_undiscounted(model->layout)
                       ? UNDISCOUNTED_STEPS
                       : posi_objective_weight(model->layout, 0);
    double rounding = fmax(VALUE_ROUNDING * fmax(fabs(lower), fabs(upper)),
                           REWARD_ROUNDING * posi_model_largest_reward(model) * steps);
    return !(lower - upper <= rounding);
}

posi_status posi_bounds_order(const posi_model *model, double lower, double *upper, posi_error *err)
{
    if (!posi_bounds_cross(model, lower, *upper)) {
        *upper = fmax(*upper, lower);
        return POSI_OK;
    }
    posi_fail(err, POSI_EFAILED,
              "the bounds on the value of %s cross: the lower is %.12g, and the upper %.12g",
              model->name, lower, *upper);
    return posi_error_note(err, "this is a fault in posi; please report it, with the model");
}

void posi_solution_clear(posi_solution *solution)
{
    g_clear_pointer(&solution->policy, posi_policy_unref);
}

bool posi_solution_is_exact(const posi_solution *solution)
{
    double gap = posi_gap(solution->lower, solution->upper);
    return !solution->simulated && isfinite(gap) &&
           gap <= POSI_EXACT * fmax(fabs(solution->lower), fabs(solution->upper));
}

bool posi_bounds_are_wide(const posi_model *model, double lower, double upper, double share)
{
    return posi_gap(lower, upper) > share * posi_value_scale(model, lower, upper);
}

bool posi_solver_is_closed(const posi_solver *s)
{
    return s->best.exact || posi_solution_is_exact(&s->best) ||
           posi_gap(s->best.lower, s->best.upper) <= s->options.gap;
}

bool posi_solver_is_done(const posi_solver *s)
{
    return posi_solver_is_closed(s) || posi_budget_seconds(&s->budget) <= 0 ||
           s->best.stopped == POSI_STOP_INTERRUPT;
}

posi_status posi_solver_excuse(posi_status status, posi_error *err)
{
    if (status != POSI_ELIMIT && status != POSI_EINPUT)
        return status;
    posi_error_clear(err);
    return POSI_OK;
}

posi_budget posi_solver_budget(const posi_solver *s, double work, double share)
{
    return posi_budget_new(work, share * fmax(posi_budget_seconds(&s->budget), 0));
}

void posi_solver_show(const posi_solver *s, double lower)
{
    if (s->options.attended)
        posi_status_show(s->began, "solving: %.7g to %.7g, gap %.3g", lower, s->best.upper,
                         s->best.upper - lower);
}

void posi_solver_offer(posi_solver *s, const posi_policy *policy, double lower, bool simulated,
                       const char *method)
{
    if (s->best.policy && lower <= s->best.lower)
        return;
    posi_solution_clear(&s->best);
    s->best.policy = posi_policy_ref(policy);
    s->best.lower = lower;
    s->best.simulated = simulated;
    s->best.unmet = (posi_unmet){0};
    s->best.margin = 0;
    s->best.method = method;
    posi_solver_show(s, s->best.lower);
}

/* Any policy earns the least rewards, and there may be no time to show that this earns more. */
void posi_solver_prefer(posi_solver *s, const posi_policy *policy, const char *method)
{
    if (s->best.lower > s->worst)
        return;
    posi_solution_clear(&s->best);
    posi_solver_offer(s, policy, s->worst, false, method);
}

void posi_solver_warn_of_chance(const posi_solver *s, double lower, double upper)
{
    posi_warn("a simulation of %s gave the lower bound %.7g, above the sure upper bound %.7g; "
              "chance does that once in %.0f times at most, and the bound is not used",
              s->model->name, lower, upper, 1 / (1 - POSI_CONFIDENCE));
}

posi_status posi_solver_cap(posi_solver *s, double upper, posi_error *err)
{
    s->best.upper = fmin(s->best.upper, upper);
    if (!s->best.simulated || !posi_bounds_cross(s->model, s->best.lower, s->best.upper))
        return posi_bounds_order(s->model, s->best.lower, &s->best.upper, err);
    posi_solver_warn_of_chance(s, s->best.lower, s->best.upper);
    s->best.lower = s->worst;
    s->best.simulated = false;
    return POSI_OK;
}

posi_status posi_solver_settle(posi_solver *s, const posi_policy *policy, double value,
                               const char *method, posi_error *err)
{
    POSI_TRY(posi_bounds_order(s->model, value, &s->best.upper, err));
    POSI_TRY(posi_solver_cap(s, value, err));
    posi_solution_clear(&s->best);
    s->best.upper = value;
    posi_solver_offer(s, policy, value, false, method);
    return POSI_OK;
}

posi_solve_options posi_solver_begin(posi_solver *s, double share)
{
    posi_solve_options options = s->options;
    if (options.seconds > 0)
        options.seconds = fmax(share * posi_budget_seconds(&s->budget), 1e-3);
    s->search_began = posi_clock();
    s->search_end = s->search_began + options.seconds;
    return options;
}

posi_status posi_solver_review(posi_solver *s, posi_budget *budget, double lower, double upper,
                               posi_error *err)
{
    double seconds = s->search_end - s->search_began;
    double used =
        seconds > 0 ? (posi_clock() - s->search_began) / seconds : budget->spent / budget->limit;
    s->searched = lower;
    if (s->secure && !s->floor && used > SLOW_SHARE &&
        posi_bounds_are_wide(s->model, lower, upper, POSI_SEARCH_GAP))
        POSI_TRY(s->secure(s, err));
    if (seconds > 0 && s->guide) {
        double gain = s->guide_value - fmax(lower, s->best.lower);
        bool behind = !s->proved &&
                      gain > WORTH_PROVING * (fmin(upper, s->best.upper) - s->guide_value) &&
                      gain > 0;
        budget->deadline =
            fmin(s->search_end, s->budget.deadline - behind * POSI_PROOF_SHARE * seconds);
    }
    return POSI_OK;
}

posi_status posi_solver_take(posi_solver *s, const posi_solution *found, posi_error *err)
{
    s->listed = true;
    double upper = fmin(s->best.upper, found->upper);
    POSI_TRY(posi_solver_cap(s, upper, err));
    if (found->exact || found->lower >= s->best.lower) {
        posi_solution_clear(&s->best);
        s->best.upper = upper;
    }
    posi_solver_offer(s, found->policy, found->lower, found->simulated, found->method);
    s->best.exact = found->exact;
    s->best.stopped = found->stopped;
    return POSI_OK;
}
