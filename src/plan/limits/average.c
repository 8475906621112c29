/* average.c - Price limits on a long-run average, over one growing set of beliefs. */
#include "base/vector.h"
#include "plan/limits/blend.h"
#include "plan/long_run/search.h"
#include "plan/named/mixture.h"

#include <math.h>

/* For what follows the searches, which must not be left undone for want of time. */
#define BLENDING_WORK 4e10

typedef struct {
    posi_pricer base;
    posi_long_run run;
    posi_accounts accounts;
    int32_t count;
    posi_priced_part *parts;
    posi_arena arena;
} pricer;

/* One kind of reward at every menu. The flat forms of models that differ only in their rewards
 * number the states, choices and sights alike. */
static posi_status list_kind(pricer *self, const posi_model *alone, int32_t kind, posi_error *err)
{
    const posi_sites *sites = self->run.beliefs.sites;
    g_autoptr(posi_flat) flat = NULL;
    POSI_TRY(posi_flat_like(sites->flat, alone, &flat, err));
    for (int32_t m = 0; m < sites->nmenus; m++) {
        const posi_menu *menu = sites->menus[m];
        double *table;
        POSI_TRY(POSI_ARENA_NEW(&self->arena, table, (size_t)menu->size * menu->nchoices, err));
        self->accounts.tables[(size_t)m * self->accounts.width + kind] = table;
        for (int32_t c = 0; menu->query >= 0 && c < menu->nchoices; c++) {
            const double *rewards;
            POSI_TRY(posi_flat_rewards(flat, posi_menu_moment(menu, c), &rewards, err));
            for (size_t i = 0; i < (size_t)menu->size; i++)
                table[i * menu->nchoices + c] = rewards[menu->states[i]];
        }
    }
    return POSI_OK;
}

/* The sites are those of a model that pays all the kinds, and so reads whatever any of them does.
 */
static posi_status start(pricer *self, posi_error *err)
{
    const posi_problem *problem = self->base.problem;
    int32_t width = self->accounts.width = problem->count + 1;
    g_autoptr(posi_model) all = NULL;
    POSI_SCRATCH(double, weights, width, err);
    posi_fill(weights, width, 1);
    POSI_TRY(posi_problem_priced(problem, weights, &all, err));
    POSI_TRY(posi_long_run_start(&self->run, all, err));
    POSI_TRY(POSI_ARENA_NEW(&self->arena, self->accounts.tables,
                            (size_t)self->run.beliefs.sites->nmenus * width, err));
    for (int32_t kind = 0; kind < width; kind++) {
        g_autoptr(posi_model) alone = NULL;
        posi_fill(weights, width, 0);
        weights[kind] = 1;
        POSI_TRY(posi_problem_priced(problem, weights, &alone, err));
        POSI_TRY(list_kind(self, alone, kind, err));
    }
    return POSI_OK;
}

static posi_status search(posi_pricer *base, const double *weights,
                          const posi_solve_options *options, int32_t number, double *column,
                          posi_solution *found, posi_error *err)
{
    pricer *self = (pricer *)base;
    posi_long_run *run = &self->run;
    run->options = *options;
    run->budget = posi_search_budget(options);
    posi_accounts_price(self->accounts, weights, run);
    POSI_TRY(posi_long_run_solve(run, &found->stopped, err));
    found->lower = run->lower.best_value;
    found->upper = run->bound;
    found->method = POSI_LONG_RUN_METHOD;
    POSI_TRY(POSI_GROW(self->parts, (size_t)number + 1, err));
    self->count = MAX(self->count, number + 1);
    POSI_TRY(posi_controller_copy(&self->parts[number].controller, &run->lower.best, err));
    POSI_NEED(self->parts[number].prices = posi_arena_copy(
                  &self->arena, weights, self->accounts.width * sizeof *weights, err));
    posi_budget ample = posi_budget_new(INFINITY, INFINITY);
    POSI_TRY(posi_controller_values(&run->lower.best, self->accounts, &ample, column, err));
    posi_problem_column(base->problem, column);
    return POSI_OK;
}

/* Draw a part once, and say so if that lets a run fail. */
static posi_status mix_at_start(const posi_blending *job, const char *cause, posi_policy **out,
                                posi_error *err)
{
    POSI_SCRATCH(double, worst, (size_t)job->problem->count + 1, err);
    POSI_SCRATCH(posi_policy *, policies, job->count, err);
    posi_status status = POSI_OK;
    bool fails = false;
    for (int32_t k = 0; k < job->count && status == POSI_OK; k++) {
        status = posi_blend_worst(job, &job->parts[k].controller, worst, &fails, err);
        if (status == POSI_OK)
            status = posi_controller_policy(&job->parts[k].controller, &policies[k], err);
    }
    if (status == POSI_OK)
        status = posi_mixture_new(job->problem->model, job->count, policies, job->weights,
                                  POSI_MIXTURE_PLANNED, out, err);
    if (status == POSI_OK && fails)
        posi_warn_of_single_runs(job->problem, cause, worst);
    for (int32_t k = 0; k < job->count; k++)
        posi_policy_unref(policies[k]);
    return status;
}

static posi_status mix(posi_pricer *base, const posi_master *master, double loss,
                       posi_solution *out, posi_error *err)
{
    pricer *self = (pricer *)base;
    const posi_problem *problem = base->problem;
    POSI_SCRATCH(posi_priced_part, parts, master->count, err);
    POSI_SCRATCH(double, weights, master->count, err);
    POSI_SCRATCH(double, prices, (size_t)problem->count + 1, err);
    posi_blending job = {problem, self->accounts, &self->run, prices, 0, parts, weights};
    for (int32_t k = 0; k < master->count; k++) {
        parts[job.count] = self->parts[k];
        weights[job.count] = master->weights[k];
        job.count += master->weights[k] > 0;
    }
    prices[0] = 1;
    for (int32_t i = 0; i < problem->count; i++)
        prices[1 + i] = -master->prices[i] / problem->scales[i];
    self->run.budget = posi_budget_new(BLENDING_WORK, INFINITY);
    g_auto(posi_controller) joined = {0};
    posi_status status =
        job.count > 1 ? posi_blend_find(&job, loss, &joined, &out->lower, err) : POSI_OK;
    POSI_TRY(posi_budget_forgive(status, err));
    self->run.budget = posi_budget_new(INFINITY, INFINITY);
    if (joined.count > 0)
        return posi_controller_policy(&joined, &out->policy, err);
    return mix_at_start(&job,
                        status == POSI_OK ? "runs settle into different long-run behaviour"
                                          : "finding one that does is too much work",
                        &out->policy, err);
}

static void release(posi_pricer *base)
{
    pricer *self = (pricer *)base;
    for (int32_t k = 0; k < self->count; k++)
        posi_controller_clear(&self->parts[k].controller);
    posi_long_run_clear(&self->run);
    posi_arena_clear(&self->arena);
    POSI_FREE(self->parts, self);
}

posi_status posi_pricer_average(const posi_problem *problem, const posi_solve_options *options,
                                posi_pricer **out, posi_error *err)
{
    pricer *self;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->base = (posi_pricer){search, mix, release, .problem = problem};
    self->run.budget = posi_search_budget(options);
    posi_status status = start(self, err);
    if (status != POSI_OK)
        release(&self->base);
    *out = status == POSI_OK ? &self->base : NULL;
    return status;
}
