/* step_prices.c - A price for each step and resource, by a quasi-Newton method.
 *
 * The bound has a kink wherever an arm is indifferent, so it is smoothed, and by less in each
 * stage. At a stage's minimum the smoothed policies keep the limits on average, and so what the
 * smoothing adds to their value is all that the bound can still fall. */
#include "base/quasi_newton.h"
#include "base/threads.h"
#include "model/objective.h"
#include "plan/arms/backup.h"
#include "plan/arms/prices.h"

#include <math.h>

#define TOLERANCE 2e-5
/* A stage ends once some steps together have gained this share of what its smoothing adds. */
#define STALLED 0.01
enum { PATIENCE = 5, SHRINK = 4, LIKELY_STAGES = 5, MOST_STAGES = 40 };

typedef struct {
    float *shares;
    double *block;
} workspace;

typedef struct {
    double value, plain; /* with the smoothing, and of the smoothed policy without it */
    double *amounts;     /* by step and the table's column */
} outcome;

typedef struct {
    posi_relaxation *r;
    posi_budget *budget;
    int threads;
    double work, smoothing;
    workspace *spaces;
    outcome *outcomes; /* by table */
    double *used;      /* by step and column */
    /* By step and column: the variable that sets its price, or -1. A measure's serves all steps. */
    int32_t nvariables, *variable_of;
    double *scales; /* by variable: the price of a unit of it */
    double *discounts;
    double added; /* by the smoothing, at the latest point */
    posi_arena arena;
} search;

static void search_clear(search *s)
{
    for (int i = 0; s->spaces && i < s->threads; i++)
        POSI_FREE(s->spaces[i].shares, s->spaces[i].block);
    posi_arena_clear(&s->arena);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

static posi_status plan_table(void *context, int32_t table, int worker, posi_error *err)
{
    const search *s = context;
    const posi_relaxation *r = s->r;
    const posi_arm_graph *graph = &r->graphs->graphs[table];
    workspace *w = &s->spaces[worker];
    outcome *out = &s->outcomes[table];
    size_t width = (size_t)graph->table->width, nvertices = 0, noptions = 0;
    for (int32_t v = 0; v < graph->table->nversions; v++) {
        nvertices = MAX(nvertices, (size_t)graph->versions[v].nvertices);
        noptions = MAX(noptions, (size_t)graph->versions[v].noptions);
    }
    POSI_TRY(POSI_GROW(w->shares, noptions * r->nsteps, err));
    POSI_TRY(POSI_GROW(w->block, 2 * nvertices + width, err));
    double *now = w->block, *ahead = now + nvertices, *weights = ahead + nvertices;
    const double *last = posi_relaxation_ahead(r, table, r->nsteps - 1);
    memcpy(now, last, sizeof *now * graph->nnodes);
    for (int32_t step = r->nsteps - 1, live = graph->nnodes; step >= 0; step--) {
        posi_arm_layer layer = posi_arm_layer_at(graph, posi_model_phase(r->model, step), step);
        for (int32_t node = 0; node < live; node++)
            ahead[node] = r->model->layout->discount * now[node];
        posi_price_weights(graph->table, posi_relaxation_prices(r, step), weights);
        posi_arm_back_up(layer, weights, s->smoothing, ahead, now, w->shares + step * noptions);
        live = layer.nnodes;
    }
    out->value = posi_arm_graph_at_start(graph, now, 1);

    posi_fill(w->block, 2 * (int64_t)nvertices, 0);
    posi_fill(out->amounts, (int64_t)width * r->nsteps, 0);
    for (int32_t i = 0; i < graph->nstarts; i++)
        now[graph->starts[i].to] = graph->starts[i].prob;
    out->plain = 0;
    for (int32_t step = 0; step < r->nsteps; step++) {
        double *amounts = out->amounts + step * width;
        posi_arm_run_forward(posi_arm_layer_at(graph, posi_model_phase(r->model, step), step),
                             w->shares + step * noptions, now, ahead, amounts);
        POSI_SWAP(now, ahead);
        posi_price_weights(graph->table, posi_relaxation_prices(r, step), weights);
        out->plain += s->discounts[step] * posi_dot(weights, amounts, (int64_t)width);
    }
    out->plain += s->discounts[r->nsteps] * posi_dot(now, last, graph->nnodes);
    return posi_poll(err);
}

static void set_prices(const search *s, const double *point)
{
    for (size_t i = 0; i < (size_t)s->r->nsteps * s->r->ncolumns; i++)
        if (s->variable_of[i] >= 0)
            s->r->prices[i] = point[s->variable_of[i]] * s->scales[s->variable_of[i]];
}

/* Of the arms, into `used`. Gives their value. */
static double add_up(search *s)
{
    const posi_relaxation *r = s->r;
    double value = s->added = 0;
    posi_fill(s->used, (int64_t)r->nsteps * r->ncolumns, 0);
    for (int32_t i = 0; i < r->graphs->tables->count; i++) {
        const posi_arm_table *table = &r->graphs->tables->tables[i];
        const double *amounts = s->outcomes[i].amounts;
        value += table->copies * s->outcomes[i].value;
        s->added += table->copies * (s->outcomes[i].value - s->outcomes[i].plain);
        for (int32_t step = 0; step < r->nsteps; step++)
            for (int32_t c = 0; c < table->width; c++)
                s->used[(size_t)step * r->ncolumns + table->columns[c]] +=
                    table->copies * *amounts++;
    }
    return value;
}

/* The value leaves out what the steady prices refund. */
static posi_status slope(void *context, const double *point, double *value, double *gradient,
                         posi_error *err)
{
    search *s = context;
    const posi_relaxation *r = s->r;
    POSI_TRY(posi_budget_check(s->budget, "the relaxation", err));
    s->budget->spent += s->work;
    set_prices(s, point);
    POSI_TRY(posi_threads_each(s->threads, r->graphs->tables->count, plan_table, s, err));
    *value = add_up(s);
    posi_fill(gradient, s->nvariables, 0);
    for (int32_t step = 0; step < r->nsteps; step++) {
        for (int32_t column = 1; column < r->ncolumns; column++) {
            size_t at = (size_t)step * r->ncolumns + column;
            posi_range range = posi_relaxation_range(r, column, posi_model_phase(r->model, step));
            double room = range.high - range.low, price = r->prices[at], share;
            double smoothing = fmax(s->smoothing / r->units[column], POSI_NO_SMOOTHING);
            double paid = posi_smooth_max(0, price, smoothing, &share);
            *value += s->discounts[step] * (price * range.low + paid * room);
            s->added += s->discounts[step] * (paid - share * price) * room;
            if (s->variable_of[at] >= 0)
                gradient[s->variable_of[at]] += s->discounts[step] * s->scales[s->variable_of[at]] *
                                                (range.low + share * room - s->used[at]);
        }
    }
    return POSI_OK;
}

/* Each variable is scaled so that the bound curves about equally along all of them. A measure's
 * price stays as it is if it also serves the steady steps. */
static posi_status list_variables(search *s, double **point, posi_error *err)
{
    const posi_relaxation *r = s->r;
    size_t count = (size_t)r->nsteps * r->ncolumns;
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->variable_of, count, err));
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->scales, count, err));
    POSI_TRY(POSI_ARENA_NEW(&s->arena, *point, 3 * count, err));
    for (size_t at = 0; at < count; at++) {
        int32_t step = (int32_t)(at / r->ncolumns), column = (int32_t)(at % r->ncolumns);
        bool measure = column < posi_resource_column(r->graphs->tables, 0);
        if (column == 0 || (measure && r->nsteps < r->model->layout->horizon)) {
            s->variable_of[at] = -1;
        } else if (measure && step > 0) {
            s->variable_of[at] = s->variable_of[column];
        } else {
            double weight = measure ? posi_sum(s->discounts, r->nsteps) : s->discounts[step];
            s->scales[s->nvariables] = 1 / (r->units[column] * sqrt(fmax(weight, DBL_EPSILON)));
            (*point)[s->nvariables] = r->prices[at] / s->scales[s->nvariables];
            s->variable_of[at] = s->nvariables++;
        }
    }
    return POSI_OK;
}

static posi_status prepare(search *s, posi_error *err)
{
    const posi_relaxation *r = s->r;
    const posi_arm_tables *tables = r->graphs->tables;
    for (int32_t step = 0; step < r->nsteps; step++)
        s->work += 1.5 * posi_relaxation_step_work(r, step) + 200.0 * r->ncolumns;
    s->threads = MAX(posi_relaxation_threads(r, s->work), 1);
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->spaces, s->threads, err));
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->outcomes, tables->count, err));
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->used, (size_t)r->nsteps * r->ncolumns, err));
    POSI_TRY(POSI_ARENA_NEW(&s->arena, s->discounts, (size_t)r->nsteps + 1, err));
    for (int32_t step = 0; step <= r->nsteps; step++)
        s->discounts[step] = pow(r->model->layout->discount, step);
    for (int32_t i = 0; i < tables->count; i++)
        POSI_TRY(POSI_ARENA_NEW(&s->arena, s->outcomes[i].amounts,
                                (size_t)r->nsteps * tables->tables[i].width, err));
    return POSI_OK;
}

/* Tells whether it came to the stage's minimum within so much `work`. */
static posi_status run_stage(search *s, posi_descent *descent, double work, double floor,
                             bool *finished, posi_error *err)
{
    double past[PATIENCE], end = s->budget->spent + work;
    POSI_TRY(posi_descent_begin(descent, s->smoothing, err));
    *finished = false;
    for (int32_t step = 0; !*finished && s->budget->spent < end; step++) {
        bool moved;
        past[step % PATIENCE] = descent->value;
        POSI_TRY(posi_descent_step(descent, &moved, err));
        *finished =
            !moved || (step + 1 >= PATIENCE && past[(step + 1) % PATIENCE] - descent->value <=
                                                   STALLED * fmax(s->added, floor));
    }
    return POSI_OK;
}

/* `rest` is what the value lacks of the bound. */
static posi_status run_stages(search *s, posi_descent *descent, double rest, posi_error *err)
{
    posi_relaxation *r = s->r;
    s->smoothing = r->units[0] / SHRINK;
    for (int32_t stage = 0; stage < MOST_STAGES && !r->converged; stage++) {
        double work = posi_budget_reach(s->budget) / MAX(LIKELY_STAGES - stage, 2);
        double tolerance =
            TOLERANCE * fmax(fabs(descent->value + rest), r->model->structure.reward_unit);
        bool finished;
        POSI_TRY(run_stage(s, descent, fmax(work, PATIENCE * s->work), tolerance, &finished, err));
        r->converged = finished && s->added <= tolerance;
        s->smoothing /= s->added > tolerance ? SHRINK : 1;
    }
    return POSI_OK;
}

posi_status posi_prices_by_step(posi_relaxation *r, posi_budget *budget, posi_error *err)
{
    g_auto(search) s = {r, budget, .smoothing = POSI_NO_SMOOTHING};
    double *point, first, last;
    POSI_TRY(prepare(&s, err));
    POSI_TRY(list_variables(&s, &point, err));
    r->converged = s.nvariables == 0;
    if (r->converged)
        return POSI_OK;
    double *start = point + s.nvariables, *unused = start + s.nvariables;
    posi_budget plenty = posi_budget_new(INFINITY, INFINITY);
    memcpy(start, point, sizeof *point * s.nvariables);
    s.budget = &plenty;
    POSI_TRY(slope(&s, start, &first, unused, err));
    s.budget = budget;
    g_auto(posi_descent) descent = {s.nvariables, point, slope, &s, .value = first};
    POSI_TRY(posi_budget_forgive(run_stages(&s, &descent, r->upper - first, err), err));
    /* A search that was cut short while it smoothed much may have done harm. */
    s.budget = &plenty;
    s.smoothing = POSI_NO_SMOOTHING;
    POSI_TRY(slope(&s, point, &last, unused, err));
    set_prices(&s, last < first ? point : start);
    return POSI_OK;
}
