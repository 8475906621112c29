/* search.c - Take turns between the two bounds, and store more beliefs. */
#include "plan/long_run/search.h"

#include "model/objective.h"

#include <math.h>

enum { MOST_REMIXES = 6, MOST_SWEEPS = 30, MOST_ITERATIONS = 100, IDLE_ROUNDS = 3 };
/* In a round, the beliefs may grow by this share, and by at least so many. */
#define GROWTH 0.25
#define LEAST_GROWTH 12

posi_status posi_long_run_start(posi_long_run *self, const posi_model *model, posi_error *err)
{
    self->started = posi_clock();
    self->bound = INFINITY;
    self->beliefs.budget = &self->budget;
    self->upper.beliefs = self->lower.beliefs = &self->beliefs;
    POSI_TRY(posi_random_new(1, 0, &self->rng, err));
    POSI_TRY(posi_sites_new(model, self->solver ? self->solver->flat : NULL, true, &self->budget,
                            &self->beliefs.sites, err));
    /* A small model gets its first bounds however little time there is. */
    self->budget.deadline = fmax(self->budget.deadline, self->started + 0.01);
    POSI_TRY(posi_beliefs_start(&self->beliefs, err));
    POSI_TRY(posi_iteration_start(&self->iteration, &self->beliefs, err));
    return posi_lower_start(&self->lower, err);
}

void posi_long_run_clear(posi_long_run *self)
{
    posi_iteration_clear(&self->iteration);
    posi_lower_clear(&self->lower);
    posi_upper_clear(&self->upper);
    posi_beliefs_clear(&self->beliefs);
    posi_sites_free(self->beliefs.sites);
    g_clear_pointer(&self->rng, gsl_rng_free);
    if (self->options.attended)
        posi_status_hide();
}

void posi_long_run_reprice(posi_long_run *self)
{
    posi_beliefs_reprice(&self->beliefs);
    posi_controller_clear(&self->lower.best);
    self->lower.value = self->lower.best_value = -INFINITY;
    self->bound = INFINITY;
    self->adopted = self->iteration.begun = false;
    self->next_pass = self->next_raise = self->iterating = 0;
}

static const posi_model *model_of(const posi_long_run *self)
{
    return self->beliefs.sites->flat->model;
}

static double gap_of(const posi_long_run *self)
{
    return posi_gap(self->lower.best_value, self->bound);
}

static bool is_closed(const posi_long_run *self)
{
    return !self->probing && self->lower.best.count > 0 &&
           gap_of(self) <= posi_search_gap(model_of(self), &self->options, self->budget.spent,
                                           self->lower.best_value, self->bound);
}

/* The beliefs that the policy does not visit are backed up with a third of the work at most. */
static posi_status remix(posi_long_run *self, posi_error *err)
{
    double before = self->budget.spent;
    bool all = before >= self->next_pass;
    POSI_TRY(posi_upper_weigh(&self->upper, self->probing, err));
    for (int32_t id = self->beliefs.count - 1; id >= 0; id--) {
        POSI_TRY(posi_budget_check(&self->budget, "mixing beliefs", err));
        if (all || self->upper.weights[id] > 0)
            POSI_TRY(posi_upper_back_up(&self->upper, id, err));
    }
    if (all)
        self->next_pass = self->budget.spent + 2 * (self->budget.spent - before);
    return POSI_OK;
}

/* Go on from a controller, if it is better than the present one. */
static posi_status consider(posi_long_run *self, const posi_controller *controller, posi_error *err)
{
    posi_lower *lower = &self->lower;
    double value;
    POSI_TRY(posi_lower_offer(lower, controller, &value, err));
    if (is_closed(self) || (self->adopted && value <= lower->value && lower->value > -INFINITY))
        return POSI_OK;
    self->adopted = true;
    return posi_lower_adopt(lower, controller, err);
}

static posi_status imitate(posi_long_run *self, posi_error *err)
{
    g_auto(posi_controller) copy = {.sites = self->beliefs.sites};
    POSI_TRY(posi_lower_imitate(&self->lower, self->upper.mdp.policy, &copy, err));
    return consider(self, &copy, err);
}

/* Value iteration gets as much work as all the rest. */
static posi_status iterate(posi_long_run *self, double work, posi_error *err)
{
    double end = self->budget.spent + work + self->iterating;
    int sweeps = 0;
    for (; sweeps < MOST_ITERATIONS && self->budget.spent < end; sweeps++)
        POSI_TRY(posi_iteration_sweep(&self->iteration, err));
    self->iterating = fmin(end - self->budget.spent, 0);
    return sweeps > 0 ? consider(self, &self->iteration.controller, err) : POSI_OK;
}

/* At least once, and then while that helps and the work allows. */
static posi_status improve(posi_long_run *self, double work, posi_error *err)
{
    posi_lower *lower = &self->lower;
    double end = self->budget.spent + work;
    bool changed = true;
    for (int sweep = 0; sweep < MOST_SWEEPS && changed && !is_closed(self); sweep++) {
        double before = lower->best_value;
        POSI_TRY(posi_lower_sweep(lower, NULL, &changed, err));
        if (changed)
            POSI_TRY(posi_lower_evaluate(lower, err));
        if (self->budget.spent > end && !(lower->best_value - before > gap_of(self) / 10))
            break;
    }
    return POSI_OK;
}

/* `work` is that of the upper bound in this round. A turn that gains little waits for the next. */
static posi_status raise_lower(posi_long_run *self, double work, posi_error *err)
{
    double began = self->budget.spent, before = self->lower.best_value;
    POSI_TRY(imitate(self, err));
    POSI_TRY(improve(self, work / 2, err));
    if (!is_closed(self))
        POSI_TRY(iterate(self, self->budget.spent - began + work, err));
    bool gained = !(self->lower.best_value - before < gap_of(self) / 20);
    self->next_raise = gained ? 0 : self->budget.spent + (self->budget.spent - began);
    return POSI_OK;
}

posi_status posi_long_run_bound(posi_long_run *self, posi_error *err)
{
    double began = self->budget.spent;
    POSI_TRY(posi_upper_solve(&self->upper, &self->bound, err));
    if (self->lower.best.count == 0)
        POSI_TRY(imitate(self, err));
    for (int pass = 0; pass < MOST_REMIXES && !is_closed(self); pass++) {
        double before = self->bound;
        POSI_TRY(remix(self, err));
        POSI_TRY(posi_upper_solve(&self->upper, &self->bound, err));
        if (!(before - self->bound > gap_of(self) / 5))
            break;
    }
    double work = self->budget.spent - began;
    if (!is_closed(self) && (self->probing || self->budget.spent >= self->next_raise))
        POSI_TRY(raise_lower(self, work, err));
    return POSI_OK;
}

posi_status posi_long_run_grow(posi_long_run *self, bool *grew, posi_error *err)
{
    const posi_model *model = model_of(self);
    posi_beliefs *beliefs = &self->beliefs;
    int32_t before = beliefs->count;
    int32_t count = (int32_t)(LEAST_GROWTH + GROWTH * (before - 0.8 * beliefs->ncorners));
    double gap = isfinite(gap_of(self)) ? fabs(gap_of(self)) : posi_model_largest_reward(model);
    if (!posi_model_may_end(model) && model->layout->discount < 1)
        gap *= 1 - model->layout->discount;
    POSI_TRY(posi_upper_weigh(&self->upper, self->probing, err));
    POSI_TRY(posi_grow_above(&self->upper, &self->lower, count, gap, err));
    POSI_TRY(posi_grow_below(&self->upper, &self->lower, count / 4, self->rng, err));
    *grew = beliefs->count > before;
    return POSI_OK;
}

static posi_status take_turns(posi_long_run *self, posi_error *err)
{
    for (int idle = 0; idle < IDLE_ROUNDS;) {
        double before = gap_of(self);
        bool grew;
        POSI_TRY(posi_long_run_bound(self, err));
        if (is_closed(self))
            break;
        if (self->options.attended)
            posi_status_show(self->started, "solving: %.7g to %.7g, gap %.3g",
                             self->lower.best_value, self->bound, gap_of(self));
        if (self->solver)
            POSI_TRY(posi_solver_review(self->solver, &self->budget, self->lower.best_value,
                                        self->bound, err));
        POSI_TRY(posi_long_run_grow(self, &grew, err));
        if (!grew)
            self->next_pass = self->next_raise = 0;
        idle = grew || gap_of(self) < 0.99 * before ? 0 : idle + 1;
    }
    return POSI_OK;
}

posi_status posi_long_run_solve(posi_long_run *self, posi_stop *stopped, posi_error *err)
{
    posi_status status = take_turns(self, err);
    bool stops = status == POSI_ELIMIT || (status == POSI_EINTERRUPT && self->options.attended);
    if (status != POSI_OK && !(stops && self->lower.best.count > 0))
        return status;
    posi_error_clear(err);
    *stopped = is_closed(self)                            ? POSI_STOP_GAP
               : status == POSI_OK                        ? POSI_STOP_METHOD
               : status == POSI_EINTERRUPT                ? POSI_STOP_INTERRUPT
               : posi_budget_lacked_memory(&self->budget) ? POSI_STOP_MEMORY
               : self->budget.stopped                     ? self->budget.stopped
                                                          : POSI_STOP_WORK;
    return POSI_OK;
}

posi_status posi_plan_long_run(posi_solver *s, double share, posi_error *err)
{
    posi_solve_options options = posi_solver_begin(s, share);
    g_auto(posi_long_run) search = {options, posi_search_budget(&options), .solver = s};
    g_auto(posi_solution) found = {.method = POSI_LONG_RUN_METHOD};
    search.budget.limit *= share;
    POSI_TRY(posi_long_run_start(&search, s->model, err));
    search.bound = s->best.upper;
    POSI_TRY(posi_solver_review(s, &search.budget, s->best.lower, s->best.upper, err));
    POSI_TRY(posi_long_run_solve(&search, &found.stopped, err));
    found.lower = search.lower.best_value;
    found.upper = search.bound;
    POSI_TRY(posi_bounds_order(s->model, found.lower, &found.upper, err));
    found.exact = posi_bounds_meet(s->model, found.lower, found.upper);
    posi_upper_clear(&search.upper); /* which makes room for the policy */
    POSI_TRY(posi_controller_policy(&search.lower.best, &found.policy, err));
    return posi_solver_take(s, &found, err);
}
