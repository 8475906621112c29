/* limits.c - Column generation.
 *
 * The master mixes the policies found so far, which gives the lower bound. Its prices turn the
 * limits into costs, and the best policy under those is the next column. That policy's upper bound,
 * plus the prices times the limits, is an upper bound here. While no mixture meets the limits, the
 * same steps lower the largest excess in place of raising the value. */
#include "plan/limits/limits.h"

#include "base/text.h"
#include "base/vector.h"
#include "model/measures.h"
#include "model/objective.h"
#include "plan/limits/generator.h"
#include "plan/limits/relaxed.h"
#include "plan/solve.h"

#include <math.h>
#include <string.h>

enum { MOST_SEARCHES = 200, MOST_SEARCHES_FOR_A_LIMIT = 40, MOST_NUDGES = 4 };
/* Joint hidden states, past which an average is left to the planners for large models. Those do
 * better sooner on a restless bandit. */
#define MANY_STATES 256
#define MANY_BANDIT_STATES 64
/* By what share the relaxation's prices are varied, to find policies on both sides of a limit. */
#define NUDGE 0.1
/* How closely the least excess is found, where the limits cannot be met. */
#define NEAR 1e-6

static void generator_clear(posi_generator *self)
{
    if (self->pricer)
        self->pricer->free(self->pricer);
    POSI_FREE(self->problem.scales, self->master.columns, self->master.weights, self->master.prices,
              self->simulated, self->weights, self->searched, self->bounded);
    if (self->options.attended)
        posi_status_hide();
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_generator, generator_clear)

/* A limit is measured in itself; one of 0, in the least that a step can add to its measure. */
static posi_status find_scales(posi_problem *problem, posi_error *err)
{
    POSI_TRY(POSI_NEW(problem->scales, problem->count, err));
    for (int32_t i = 0; i < problem->count; i++) {
        const posi_limit *limit = &problem->limits[i];
        g_autoptr(posi_model) alone = NULL;
        POSI_TRY(posi_model_of_measure(problem->model, limit->measure, &alone, err));
        double unit = alone->structure.reward_unit > 0 ? alone->structure.reward_unit : 1;
        double scale = limit->amount != 0 ? fabs(limit->amount) : unit;
        problem->scales[i] = limit->at_least ? -scale : scale;
    }
    return POSI_OK;
}

static posi_status begin(posi_generator *self, posi_error *err)
{
    posi_problem *problem = &self->problem;
    self->master.nlimits = problem->count;
    POSI_TRY(find_scales(problem, err));
    POSI_TRY(POSI_NEW(self->master.prices, problem->count, err));
    POSI_TRY(POSI_NEW(self->searched, problem->count, err));
    POSI_TRY(POSI_NEW(self->weights, (size_t)problem->count + 1, err));
    g_autoptr(posi_arms) arms = NULL;
    POSI_TRY(posi_arms_find(problem->model, &arms, err));
    if (posi_arms_suffice(arms))
        return posi_pricer_general(problem, true, &self->pricer, err);
    if (posi_objective_is_average(problem->model) &&
        posi_layout_joint_size(problem->model->layout, POSI_HIDDEN) <=
            (posi_arms_are_restless(arms) ? MANY_BANDIT_STATES : MANY_STATES))
        POSI_TRY(posi_budget_forgive(
            posi_pricer_average(problem, &self->options, &self->pricer, err), err));
    return self->pricer ? POSI_OK : posi_pricer_general(problem, false, &self->pricer, err);
}

/* Of the next column, as for the `bound` of posi_generator_search. */
static double priced_value(const posi_generator *self, double own)
{
    const double *column = posi_master_column(&self->master, self->master.count);
    return own * column[0] - posi_dot(self->master.prices, column + 1, self->problem.count);
}

static posi_stop must_stop(const posi_generator *self)
{
    return posi_budget_seconds(&self->clock) <= 0 ? POSI_STOP_SECONDS
           : self->searches >= MOST_SEARCHES + MOST_SEARCHES_FOR_A_LIMIT * self->problem.count
               ? POSI_STOP_WORK
               : POSI_STOP_NONE;
}

static posi_status refuse(const posi_generator *self, double least, posi_error *err)
{
    const posi_problem *problem = &self->problem;
    const char *plural = problem->count > 1 ? "s" : "";
    g_autoptr(GString) nearest = g_string_new(NULL);
    POSI_SCRATCH(double, column, (size_t)problem->count + 1, err);
    posi_master_mix(&self->master, column);
    posi_problem_append(nearest, problem, column, false);
    if (least <= POSI_LIMIT_ROUNDING && posi_generator_shuns_loss(self)) {
        posi_fail(err, POSI_EINPUT,
                  "under the limit%s, the loss in %s may be unbounded: of the policies found that "
                  "do not pay for ever, the nearest has %s",
                  plural, problem->model->name, nearest->str);
        return posi_error_note(err, "loosen the limit%s, or give it a horizon or a discount",
                               plural);
    }
    if (least <= POSI_LIMIT_ROUNDING) {
        posi_fail(err, POSI_ELIMIT,
                  "posi found no policy for %s that is sure to meet the limit%s, though there may "
                  "be one: the nearest has %s",
                  problem->model->name, plural, nearest->str);
        return posi_error_note(err, "loosen the limit%s, or allow more `seconds`", plural);
    }
    bool sure = self->master.excess - least <= 10 * NEAR * least;
    posi_fail(err, POSI_EFAILED, "no policy for %s can meet the limit%s: the nearest%s has %s",
              problem->model->name, plural, sure ? "" : " that posi found", nearest->str);
    if (problem->count == 1 && !sure)
        return posi_error_note(err, "none does better than %s",
                               posi_number_brief(posi_problem_measure(problem, 0, least)).text);
    return posi_error_note(err, problem->count == 1 ? "loosen the limit to that"
                                                    : "loosen the limits to those; the nearest "
                                                      "misses them by the least share of each");
}

static posi_status meet_limits(posi_generator *self, posi_error *err)
{
    posi_master *master = &self->master;
    double least = 0, bound;
    POSI_TRY(posi_master_solve(master, -1, err));
    while (master->excess > 0) {
        double open = master->excess - least;
        if (open <= NEAR * least || must_stop(self))
            return refuse(self, least, err);
        POSI_TRY(posi_generator_search(self, 0, open / 10, &bound, err));
        least = fmax(least, -bound);
        double gain = priced_value(self, 0) + master->excess;
        if (gain > 0) {
            master->count++;
            POSI_TRY(posi_master_solve(master, -1, err));
        }
        bool stuck = self->stopped != POSI_STOP_GAP ? gain <= (master->excess - least) / 10
                                                    : gain <= 0 && posi_generator_shuns_loss(self);
        if (master->excess > 0 && (stuck || (self->exhausted && gain <= 0)))
            return refuse(self, least, err);
    }
    return POSI_OK;
}

/* One search at the master's prices. `done` says that no more can be had at those. */
static posi_status improve(posi_generator *self, bool *done, posi_error *err)
{
    posi_master *master = &self->master;
    double wanted = posi_generator_gap(self, self->settles), bound;
    double open = isfinite(self->upper) ? self->upper - master->value : 0;
    double gap = fmax(wanted / 2, open / 100);
    int32_t patience = self->patience;
    POSI_TRY(posi_generator_search(self, 1, fmax(gap, G_MINDOUBLE), &bound, err));
    self->upper = fmin(self->upper, bound);
    double gain = priced_value(self, 1) - master->value;
    bool hard = self->stopped != POSI_STOP_GAP, polished = gap < posi_generator_gap(self, true) / 2;
    self->settles |= hard;
    *done = bound - master->value <= posi_generator_gap(self, self->settles) ||
            (hard && !polished && gain <= (self->upper - master->value) / 10) ||
            (!hard && gain <= wanted / 100 && gap <= wanted);
    /* A longer cycle may gain where this one did not. */
    if (self->patience > patience)
        *done = self->upper - master->value <= wanted;
    if (self->exhausted && gain <= wanted) {
        *done = true;
        self->stopped = POSI_STOP_METHOD;
    }
    if (*done)
        memcpy(self->searched, master->prices, master->nlimits * sizeof *self->searched);
    master->count += gain > wanted / 100;
    if (self->options.attended)
        posi_status_show(self->began, "solving: %.7g to %.7g, gap %.3g", master->value, self->upper,
                         self->upper - master->value);
    return POSI_OK;
}

static bool was_searched(const posi_generator *self)
{
    for (int32_t i = 0; i < self->problem.count; i++)
        if (!(fabs(self->master.prices[i] - self->searched[i]) <= 1e-9 * self->searched[i]))
            return false;
    return true;
}

/* At a kink there are many optimal prices. The rate at which the value rises is a limit's least
 * one, so each limit's is found with that limit a little looser. */
static posi_status raise_value(posi_generator *self, double *prices, posi_error *err)
{
    for (int32_t i = 0; i < self->problem.count; i++) {
        for (bool done = false; !done;) {
            POSI_TRY(posi_master_solve(&self->master, i, err));
            for (int32_t j = i; j < self->problem.count; j++)
                prices[j] = self->master.prices[j] / fabs(self->problem.scales[j]);
            if (must_stop(self))
                self->stopped = must_stop(self);
            done = must_stop(self) || was_searched(self);
            if (!done)
                POSI_TRY(improve(self, &done, err));
        }
    }
    return POSI_OK;
}

/* A search at the master's prices, whose column is kept whatever it is worth. */
static posi_status add_column(posi_generator *self, double gap, posi_error *err)
{
    double bound;
    POSI_TRY(posi_generator_search(self, 1, gap, &bound, err));
    self->upper = fmin(self->upper, bound);
    self->master.count++;
    return POSI_OK;
}

/* Start from the prices at which the relaxed arms keep the limits. A real policy misses them by a
 * little, so each price is then moved against its miss, by more each time, until that changes sign.
 */
static posi_status start_from_arms(posi_generator *self, posi_relaxed_limits *relaxed,
                                   posi_error *err)
{
    posi_master *master = &self->master;
    int32_t count = self->problem.count;
    POSI_TRY(posi_relax_limits(&self->problem, &self->options, relaxed, err));
    POSI_SCRATCH(double, prices, count, err);
    memcpy(prices, relaxed->prices, sizeof *prices * count);
    self->upper = relaxed->upper;
    for (int32_t round = 0; round < MOST_NUDGES && (round == 0 || !must_stop(self)); round++) {
        memcpy(master->prices, prices, sizeof *prices * count);
        POSI_TRY(add_column(self, self->options.gap / 2, err));
        const double *first = posi_master_column(master, 0) + 1;
        const double *latest = posi_master_column(master, master->count - 1) + 1;
        bool moved = false;
        for (int32_t i = 0; i < count; i++) {
            bool stays = prices[i] > 0 && (latest[i] > 0) == (first[i] > 0);
            prices[i] *= stays ? pow(1 + ldexp(NUDGE, 2 * round), latest[i] > 0 ? 1 : -1) : 1;
            moved |= stays;
        }
        if (!moved)
            break;
    }
    return POSI_OK;
}

/* A limit or Ctrl-C leaves the mixture so far. */
static posi_status excuse(posi_generator *self, posi_status status, posi_error *err)
{
    if (status != POSI_ELIMIT && !(status == POSI_EINTERRUPT && self->options.attended))
        return status;
    posi_error_clear(err);
    self->stopped = status == POSI_EINTERRUPT                 ? POSI_STOP_INTERRUPT
                    : posi_budget_lacked_memory(&self->clock) ? POSI_STOP_MEMORY
                    : self->options.seconds > 0               ? POSI_STOP_SECONDS
                                                              : POSI_STOP_WORK;
    return POSI_OK;
}

static posi_status finish(posi_generator *self, posi_solution *out, posi_error *err)
{
    const posi_model *model = self->problem.model;
    posi_master *master = &self->master;
    if (self->upper == INFINITY)
        return posi_interrupted() ? posi_poll(err) : posi_generator_unbounded(self, err);
    POSI_TRY(posi_master_solve(master, -1, err));
    *out = (posi_solution){master->value, self->upper, .method = self->method};
    memcpy(out->obstacle, self->obstacle, sizeof out->obstacle);
    for (int32_t k = 0; k < master->count; k++)
        out->simulated |= master->weights[k] > 0 && self->simulated[k];
    double open = fmax(out->upper - out->lower, 0);
    /* Whatever gap would be accepted, even with a time to fill. */
    double wanted = posi_search_gap(model, &(posi_solve_options){.gap = self->options.gap},
                                    INFINITY, out->lower, out->lower);
    bool interrupted = self->stopped == POSI_STOP_INTERRUPT;
    if (interrupted)
        posi_interrupt_clear();
    POSI_TRY(self->pricer->mix(self->pricer, master, open < wanted ? wanted - open : open / 4, out,
                               err));
    if (interrupted)
        posi_interrupt();
    POSI_TRY(posi_bounds_order(model, out->lower, &out->upper, err));
    open = out->upper - out->lower;
    out->exact = !out->simulated && posi_bounds_meet(model, out->lower, out->upper);
    out->stopped = out->exact || open <= wanted     ? POSI_STOP_GAP
                   : self->stopped != POSI_STOP_GAP ? self->stopped
                                                    : POSI_STOP_METHOD;
    return POSI_OK;
}

posi_status posi_solve_limited(const posi_model *model, int32_t count, const posi_limit *limits,
                               const posi_solve_options *options, posi_solution *out,
                               double *prices, posi_error *err)
{
    g_auto(posi_generator) self = {{model, count, limits, NULL}, *options, .began = posi_clock()};
    self.clock = posi_budget_new(INFINITY, options->seconds > 0 ? options->seconds : INFINITY);
    POSI_TRY(begin(&self, err));
    posi_relaxed_limits relaxed = {.prices = prices};
    self.upper = INFINITY;
    if (self.pricer->by_arms)
        POSI_TRY(posi_solver_excuse(start_from_arms(&self, &relaxed, err), err));
    /* Otherwise the first search has no prices, and settles it if no limit binds. */
    if (self.master.count == 0)
        POSI_TRY(add_column(&self, options->gap / 2, err));
    if (self.upper == INFINITY)
        self.searched[0] = NAN;
    POSI_TRY(meet_limits(&self, err));
    for (int32_t i = 0; relaxed.converged && i < count; i++)
        prices[i] /= fabs(self.problem.scales[i]);
    if (!relaxed.converged)
        POSI_TRY(excuse(&self, raise_value(&self, prices, err), err));
    return finish(&self, out, err);
}
