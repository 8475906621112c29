/* generator.c - Find a column that a mixture can use, even where totals may be infinite. */
#include "plan/limits/generator.h"

#include "model/objective.h"

#include <math.h>
#include <string.h>

enum { MOST_PATIENCE = 1 << 14 };
/* Of the work, and of the time that is left: what one search may take. */
#define SHARE 0.25
#define POLISH 2e8
/* Weights that only decide between a finite total and an infinite one. */
#define LEAST_TRIFLE 4e-10
#define TRIFLE_GROWTH 16
#define TRIFLE 1e-7

posi_status posi_generator_unbounded(const posi_generator *self, posi_error *err)
{
    posi_fail(err, POSI_EINPUT,
              "under these limits, the total of the reward or of a measure of %s may be unbounded",
              self->problem.model->name);
    if (self->patience == MOST_PATIENCE)
        posi_error_note(err, "posi follows a cycle that gains for at most %d steps", MOST_PATIENCE);
    return posi_error_note(err, "give it a horizon or a discount");
}

bool posi_generator_shuns_loss(const posi_generator *self)
{
    return self->weights[0] > 0 && self->weights[0] <= TRIFLE;
}

/* Of the next column. */
static bool is_finite(const posi_generator *self)
{
    const double *column = posi_master_column(&self->master, self->master.count);
    for (int32_t i = 0; i <= self->problem.count; i++)
        if (!isfinite(column[i]))
            return false;
    return true;
}

double posi_generator_gap(const posi_generator *self, bool settle)
{
    const posi_model *model = self->problem.model;
    double gap = posi_search_gap(model, &self->options, settle ? INFINITY : 0, self->master.value,
                                 self->master.value);
    return posi_objective_is_average(model) ? gap / 2 : gap;
}

static posi_status run_pricer(posi_generator *self, double gap, posi_solution *found,
                              posi_error *err)
{
    posi_master *master = &self->master;
    size_t count = (size_t)master->count + 1;
    posi_solve_options options = {gap, .seed = self->options.seed,
                                  .threads = self->options.threads};
    options.work = SHARE * posi_search_budget(&self->options).limit;
    if (self->options.seconds > 0)
        options.seconds =
            fmax(SHARE * posi_budget_seconds(&self->clock), self->options.seconds / 20);
    /* Without a gap or a time, an endless model's last digits get only a little work. */
    if (gap > 0 && gap < posi_generator_gap(self, true) / 2 && self->weights[0] > TRIFLE)
        options.work = fmin(options.work, POLISH);
    options.work = isfinite(options.work) ? options.work : 0;
    POSI_TRY(POSI_GROW(master->columns, count * (master->nlimits + 1), err));
    POSI_TRY(POSI_GROW(master->weights, count, err));
    POSI_TRY(POSI_GROW(self->simulated, count, err));
    self->searches++;
    POSI_TRY(self->pricer->search(self->pricer, self->weights, &options, master->count,
                                  posi_master_column(master, master->count), found, err));
    self->simulated[master->count] = found->simulated;
    self->stopped = found->stopped;
    self->method = found->method;
    memcpy(self->obstacle, found->obstacle, sizeof self->obstacle);
    return POSI_OK;
}

/* What the limits' amounts are worth at the weights of the latest search. */
static double credit(const posi_generator *self)
{
    double sum = 0;
    for (int32_t i = 0; i < self->problem.count; i++)
        sum -= self->weights[1 + i] * self->problem.limits[i].amount;
    return sum;
}

/* A policy may go on for ever at no priced cost, and so have a total that no mixture can use. Any
 * cost of that kind rules it out, so the least that a search can tell from nothing is used. If it
 * is a price on an excess, it also keeps such policies from holding `bound` up. */
static posi_status avoid_infinity(posi_generator *self, double gap, double *bound, posi_error *err)
{
    const posi_problem *problem = &self->problem;
    /* By entry of a column: the weight of a trifle of 1, or 0 if it needs none. */
    POSI_SCRATCH(double, units, (size_t)problem->count + 1, err);
    POSI_SCRATCH(double, priced, (size_t)problem->count + 1, err);
    memcpy(priced, self->weights, ((size_t)problem->count + 1) * sizeof *priced);
    double scale = self->weights[0] * posi_value_scale(problem->model, *bound, *bound);
    scale = scale > 0 ? scale : 1;
    bool bounds = true;
    for (double trifle = LEAST_TRIFLE; trifle <= TRIFLE;) {
        const double *column = posi_master_column(&self->master, self->master.count);
        posi_solution found = {0};
        bool more = false, endless = false;
        /* A weight on the reward gives no bound, so it comes last. */
        for (int32_t i = problem->count; i >= (endless ? 1 : 0); i--) {
            endless |= !isfinite(column[i]);
            bool costless = priced[i] == 0 || (i > 0 && column[i] > 0);
            if (!isfinite(column[i]) && costless && units[i] == 0) {
                units[i] = i == 0 ? 1 : (column[i] < 0 ? scale : -scale) / problem->scales[i - 1];
                bounds &= i > 0 && !(column[i] < 0);
                more |= units[i] != 0;
            }
        }
        trifle *= more ? 1 : TRIFLE_GROWTH;
        for (int32_t i = 0; i <= problem->count; i++)
            self->weights[i] = priced[i] + fmin(trifle, TRIFLE) * units[i];
        POSI_TRY(run_pricer(self, gap, &found, err));
        if (bounds)
            *bound = fmin(*bound, found.upper + credit(self));
        bool finite = is_finite(self);
        if (finite && found.stopped != POSI_STOP_METHOD)
            break;
    }
    return POSI_OK;
}

/* Search at the weights. Under those a total may be unbounded, and `bound` is then infinite. */
static posi_status try_weights(posi_generator *self, double gap, double *bound, posi_error *err)
{
    const posi_model *model = self->problem.model;
    size_t width = (size_t)self->problem.count + 1;
    posi_solution found = {0};
    posi_status status = run_pricer(self, gap, &found, err);
    *bound = status == POSI_OK ? found.upper + credit(self) : INFINITY;
    if (status == POSI_EINPUT && posi_objective_is_undiscounted(model->layout) &&
        posi_model_may_end(model)) {
        posi_error_clear(err);
        return POSI_OK;
    }
    POSI_TRY(status);
    if (self->weights[0] == 1) {
        POSI_TRY(POSI_GROW(self->bounded, width, err));
        memcpy(self->bounded, self->weights, width * sizeof *self->weights);
    }
    return *bound < INFINITY && !is_finite(self) ? avoid_infinity(self, gap, bound, err) : POSI_OK;
}

static void set_weights(posi_generator *self, double own)
{
    self->weights[0] = own;
    for (int32_t i = 0; i < self->problem.count; i++)
        self->weights[1 + i] = -self->master.prices[i] / self->problem.scales[i] + 0.0;
}

/* At these prices some cycle gains for ever, or breaks even. A policy that keeps to it for a long
 * while, and then stops, is the column. Any missing bound comes from prices nearer to those that
 * had one; or higher. */
static posi_status follow_cycle(posi_generator *self, double own, double gap, double *bound,
                                posi_error *err)
{
    /* The first is for a cycle that gains only by rounding. */
    static const double retreats[] = {1e-12, 0.125, 1};
    for (size_t k = 0; own == 1 && *bound == INFINITY && k < G_N_ELEMENTS(retreats); k++) {
        for (int32_t i = 1; i <= self->problem.count; i++)
            self->weights[i] += retreats[k] * (self->bounded ? self->bounded[i] - self->weights[i]
                                                             : self->weights[i]);
        POSI_TRY(try_weights(self, gap, bound, err));
    }
    set_weights(self, own);
    self->exhausted = self->patience == MOST_PATIENCE;
    self->pricer->patience = self->patience = CLAMP(4 * self->patience, 4, MOST_PATIENCE);
    posi_status status = run_pricer(self, gap, &(posi_solution){0}, err);
    self->pricer->patience = 0;
    POSI_TRY(status);
    return is_finite(self) ? POSI_OK : posi_generator_unbounded(self, err);
}

posi_status posi_generator_search(posi_generator *self, double own, double gap, double *bound,
                                  posi_error *err)
{
    self->exhausted = false;
    set_weights(self, own);
    POSI_TRY(try_weights(self, gap, bound, err));
    return *bound < INFINITY && is_finite(self) ? POSI_OK
                                                : follow_cycle(self, own, gap, bound, err);
}
