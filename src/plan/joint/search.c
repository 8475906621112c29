/* search.c - Share the work between forward and heuristic search, and decide when to stop. */
#include "plan/joint/search.h"

#include "plan/joint/belief_tree.h"
#include "plan/joint/hsvi.h"

#include <math.h>

/* Forward search goes alone while its outlook is within this much work. */
#define HEAD_START 2e7

typedef struct {
    posi_solve_options options;
    posi_budget budget;
    double started;
    double margin; /* what treating a long horizon as endless may change */
    posi_sites *sites;
    posi_belief_tree *forward;
    double forward_work, head_start;
    posi_hsvi *trials;
    posi_solver *solver; /* or NULL */
    posi_guide guide;    /* which plays the solver's */
    double guided_work;
} search;

static void search_clear(search *self)
{
    posi_belief_tree_free(self->forward);
    posi_hsvi_free(self->trials);
    posi_guide_clear(&self->guide);
    posi_sites_free(self->sites);
    if (self->options.attended)
        posi_status_hide();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

/* Whether to plan without telling the steps apart, and what the steps past the horizon may add. */
static bool is_endless(const posi_model *model, double gap, double *margin)
{
    const posi_layout *layout = model->layout;
    *margin = 0;
    if (layout->horizon == POSI_ENDLESS)
        return true;
    if (model->structure.nphases > 1 || layout->discount >= 1 || layout->horizon < 100)
        return false;
    /* The steps past the horizon weigh g^H / (1 - g). */
    double beyond = pow(layout->discount, layout->horizon) / (1 - layout->discount);
    double reward = posi_model_largest_reward(model);
    if (beyond > 1e-15 && beyond * reward > gap / 20)
        return false;
    *margin = beyond * reward;
    return true;
}

/* A gap that will still be small enough once the bounds have closed. */
static double sure_gap(const search *self, const posi_solution *out)
{
    return self->options.gap > 0 ? self->options.gap / 2
                                 : POSI_EXACT / 10 *
                                       posi_value_scale(self->sites->flat->model,
                                                        MAX(out->lower, 0), MIN(out->upper, 0));
}

/* Let forward search go on while its next few layers fit within `allowance`. It has no bounds to
 * offer until it ends, so if it meets a limit it is just dropped. */
static void run_forward(search *self, double allowance, posi_solution *out)
{
    g_auto(posi_error) ignored = {0};
    while (self->forward && !out->policy) {
        double outlook = posi_belief_tree_outlook(self->forward, INT32_MAX),
               before = self->budget.spent;
        /* Storing beliefs takes about a byte for every three units of work. */
        bool hopeless = outlook > posi_budget_reach(&self->budget) ||
                        posi_budget_over(&self->budget) ||
                        posi_memory_check(outlook, "forward search", &ignored) != POSI_OK;
        if (!hopeless &&
            self->forward_work + posi_belief_tree_outlook(self->forward, 8) > allowance)
            return;
        if (hopeless ||
            posi_belief_tree_step(self->forward, sure_gap(self, out), out, &ignored) != POSI_OK)
            g_clear_pointer(&self->forward, posi_belief_tree_free);
        self->forward_work += self->budget.spent - before;
    }
}

static posi_status read_bounds(const search *self, posi_solution *out, posi_error *err)
{
    posi_hsvi_bounds(self->trials, &out->lower, &out->upper);
    POSI_TRY(posi_bounds_order(self->sites->flat->model, out->lower, &out->upper, err));
    out->upper += self->margin;
    out->lower -= self->margin;
    return POSI_OK;
}

/* While the solver's cheap policy earns more than the lower bound, half of the work follows it. */
static posi_status follow_guide(search *self, const posi_solution *out, posi_error *err)
{
    posi_solver *s = self->solver;
    posi_budget *budget = &self->budget;
    if (s)
        POSI_TRY(posi_solver_review(s, budget, out->lower, out->upper, err));
    if (!s || !s->guide || out->lower >= s->guide_value)
        return POSI_OK;
    if (!self->guide.player)
        POSI_TRY(posi_guide_init(&self->guide, self->sites, s->guide, self->options.seed, err));
    while (2 * self->guided_work < budget->spent && !posi_budget_over(budget)) {
        double before = budget->spent;
        POSI_TRY(posi_hsvi_follow(self->trials, &self->guide, err));
        self->guided_work += budget->spent - before + 1e3;
    }
    return POSI_OK;
}

/* The bounds outlast a trial that meets a limit or Ctrl-C. */
static posi_status run_trial(search *self, const posi_solution *out, double gap, bool *moved,
                             posi_error *err)
{
    self->budget.refusals = posi_memory_refusals(); /* those of forward search stop nothing */
    posi_status status = posi_hsvi_trial(self->trials, gap, moved, err);
    if (status == POSI_OK)
        status = follow_guide(self, out, err);
    if (status != POSI_ELIMIT && status != POSI_EINTERRUPT)
        return status;
    posi_error_clear(err);
    self->budget.stopped = status == POSI_EINTERRUPT                  ? POSI_STOP_INTERRUPT
                           : posi_budget_lacked_memory(&self->budget) ? POSI_STOP_MEMORY
                                                                      : POSI_STOP_WORK;
    return POSI_OK;
}

/* With a floor to fall back on, there is no need to finish the first bounds long after the time. */
static posi_status start_trials(search *self, posi_error *err)
{
    bool floored = self->solver && self->solver->guide;
    g_auto(posi_deadline) outer G_GNUC_UNUSED =
        posi_deadline_in(floored ? posi_budget_seconds(&self->budget) + 0.05 : INFINITY);
    return posi_hsvi_new(self->sites, self->options.gap / 10, &self->budget, &self->trials, err);
}

static posi_status run_trials(search *self, posi_solution *out, posi_error *err)
{
    posi_budget *budget = &self->budget;
    POSI_TRY(start_trials(self, err));
    double next_show = 0;
    for (bool moved = true; !out->policy;) {
        POSI_TRY(read_bounds(self, out, err));
        double gap = posi_search_gap(self->sites->flat->model, &self->options, budget->spent,
                                     out->lower, out->upper);
        if (out->upper - out->lower <= gap || !moved || posi_budget_over(budget)) {
            if (out->upper - out->lower > gap)
                out->stopped = budget->stopped ? budget->stopped : POSI_STOP_WORK;
            out->method = "heuristic search";
            g_clear_pointer(&self->forward, posi_belief_tree_free);
            return posi_hsvi_finish(self->trials, &out->policy, err);
        }
        if (self->options.attended && budget->spent >= next_show) {
            next_show = budget->spent + 1e7;
            posi_status_show(self->started, "solving: %.7g to %.7g, gap %.3g", out->lower,
                             out->upper, out->upper - out->lower);
        }
        POSI_TRY(run_trial(self, out, gap - 2 * self->margin, &moved, err));
        run_forward(self, self->head_start + (budget->spent - self->forward_work) / 2, out);
    }
    return POSI_OK;
}

static posi_status run_search(const posi_model *model, const posi_solve_options *options,
                              posi_solver *solver, posi_solution *out, posi_error *err)
{
    g_auto(search) self = {.started = posi_clock(), .solver = solver};
    if (options)
        self.options = *options;
    self.budget = posi_search_budget(&self.options);
    *out = (posi_solution){.stopped = POSI_STOP_GAP};
    bool endless = is_endless(model, self.options.gap, &self.margin);
    POSI_TRY(posi_sites_new(model, solver ? solver->flat : NULL, endless, &self.budget, &self.sites,
                            err));
    if (solver)
        POSI_TRY(
            posi_solver_review(solver, &self.budget, solver->best.lower, solver->best.upper, err));
    if (!endless)
        POSI_TRY(posi_belief_tree_new(self.sites, &self.budget, &self.forward, err));
    /* Forward search has nothing to show if the work runs out, so it must leave most of it. */
    self.head_start = MIN(HEAD_START, posi_budget_reach(&self.budget) / 8);
    run_forward(&self, self.head_start, out);
    if (!out->policy)
        POSI_TRY(run_trials(&self, out, err));
    out->exact = posi_bounds_meet(model, out->lower, out->upper);
    if (self.budget.stopped != POSI_STOP_INTERRUPT || self.options.attended)
        return POSI_OK;
    g_clear_pointer(&out->policy, posi_policy_unref);
    return posi_fail(err, POSI_EINTERRUPT, "interrupted");
}

posi_status posi_search(const posi_model *model, const posi_solve_options *options,
                        posi_solution *out, posi_error *err)
{
    return run_search(model, options, NULL, out, err);
}

posi_status posi_plan_joint(posi_solver *s, double share, posi_error *err)
{
    posi_solve_options options = posi_solver_begin(s, share);
    g_auto(posi_solution) found = {0};
    POSI_TRY(run_search(s->model, &options, s, &found, err));
    return posi_solver_take(s, &found, err);
}
