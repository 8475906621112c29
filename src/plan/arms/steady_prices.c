/* steady_prices.c - One price for each column, by cutting planes.
 *
 * The arms' best policies at some prices are a column of the master program, whose best mixture
 * gives the next prices and shows how far the bound can still fall. That takes too many rounds
 * where the prices are many, so those go to a quasi-Newton method, which proves nothing. */
#include "base/master.h"
#include "base/quasi_newton.h"
#include "base/threads.h"
#include "plan/arms/prices.h"

#include <math.h>

enum { MOST_CUT_PRICES = 16, ROUNDS_FOR_A_PRICE = 100, MOST_DESCENTS = 1000 };
#define TOLERANCE 1e-6

/* One side of a column's range, as a limit of the master's. */
typedef struct {
    int32_t column;
    double amount, scale; /* the second is negative for the low side */
} side;

typedef struct {
    posi_relaxation *r;
    posi_budget *budget;
    int32_t phase;
    int threads;
    posi_stationary *plans;      /* by table */
    posi_stationary_work *works; /* by worker */
    double *tried, *totals;      /* by column: prices, and the mean in a step at those */
    double bound, best;
    side *sides;
    posi_master master;
} search;

static void search_clear(search *s)
{
    for (int32_t i = 0; s->plans && i < s->r->graphs->tables->count; i++)
        posi_stationary_clear(&s->plans[i]);
    for (int i = 0; s->works && i < s->threads; i++)
        posi_stationary_work_clear(&s->works[i]);
    POSI_FREE(s->plans, s->works, s->tried, s->totals, s->sides, s->master.columns,
              s->master.weights, s->master.prices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

static posi_status plan_table(void *context, int32_t table, int worker, posi_error *err)
{
    const search *s = context;
    POSI_SCRATCH(double, weights, s->plans[table].from.width, err);
    posi_price_weights(s->r->graphs->graphs[table].table, s->tried, weights);
    return posi_stationary_optimise(&s->plans[table], weights, &s->works[worker], err);
}

/* Plan the arms at the prices being tried, and keep those if they are the best so far. */
static posi_status try_prices(search *s, posi_error *err)
{
    posi_relaxation *r = s->r;
    const posi_arm_tables *tables = r->graphs->tables;
    POSI_TRY(posi_budget_check(s->budget, "the relaxation", err));
    POSI_TRY(posi_threads_each(s->threads, tables->count, plan_table, s, err));
    posi_fill(s->totals, r->ncolumns, 0);
    for (int32_t i = 0; i < tables->count; i++) {
        const posi_arm_table *table = &tables->tables[i];
        for (int32_t c = 0; c < table->width; c++)
            s->totals[table->columns[c]] +=
                table->copies * (1 - r->discount) *
                posi_arm_graph_at_start(&r->graphs->graphs[i], s->plans[i].values + c,
                                        table->width);
        s->budget->spent += s->plans[i].spent;
        s->plans[i].spent = 0;
    }
    s->bound = s->tried[0] * s->totals[0] - posi_dot(s->tried + 1, s->totals + 1, r->ncolumns - 1) +
               posi_relaxation_refund(r, s->tried, s->phase);
    if (s->tried[0] == 1 && s->bound < s->best) {
        s->best = s->bound;
        memcpy(r->prices, s->tried, sizeof *r->prices * r->ncolumns);
    }
    return POSI_OK;
}

static posi_status list_sides(search *s, posi_error *err)
{
    const posi_relaxation *r = s->r;
    for (int32_t column = 1; column < r->ncolumns; column++) {
        posi_range range = posi_relaxation_range(r, column, s->phase), extent = r->extents[column];
        double scale = fmax(fmax(fabs(range.low), fabs(range.high)), r->units[column]);
        if (range.high < extent.high)
            POSI_TRY(
                POSI_APPEND(s->sides, s->master.nlimits, err, (side){column, range.high, scale}));
        if (range.low > extent.low)
            POSI_TRY(
                POSI_APPEND(s->sides, s->master.nlimits, err, (side){column, range.low, -scale}));
    }
    return POSI_NEW(s->master.prices, (size_t)s->master.nlimits + 1, err);
}

static posi_status add_cut(search *s, posi_error *err)
{
    posi_master *master = &s->master;
    size_t count = (size_t)master->count + 1, height = (size_t)master->nlimits + 1;
    POSI_TRY(POSI_GROW(master->columns, count * height, err));
    POSI_TRY(POSI_GROW(master->weights, count, err));
    double *column = posi_master_column(master, master->count++);
    column[0] = s->totals[0];
    for (int32_t i = 0; i < master->nlimits; i++)
        column[1 + i] = (s->totals[s->sides[i].column] - s->sides[i].amount) / s->sides[i].scale;
    s->budget->spent += 4.0 * (double)(count * count * height);
    return posi_master_solve(master, -1, err);
}

/* While no mixture keeps within the ranges, the reward has no weight. */
static posi_status cut(search *s, posi_error *err)
{
    posi_relaxation *r = s->r;
    const posi_master *master = &s->master;
    POSI_TRY(list_sides(s, err));
    while (master->count < ROUNDS_FOR_A_PRICE * r->ncolumns && !r->converged) {
        POSI_TRY(try_prices(s, err));
        if (s->tried[0] == 0 && s->bound < -POSI_LIMIT_ROUNDING) /* none can */
            break;
        POSI_TRY(add_cut(s, err));
        posi_fill(s->tried, r->ncolumns, 0);
        s->tried[0] = master->excess == 0;
        for (int32_t i = 0; i < master->nlimits; i++)
            s->tried[s->sides[i].column] += master->prices[i] / s->sides[i].scale;
        r->converged = master->excess == 0 &&
                       s->best - master->value <=
                           TOLERANCE * fmax(fabs(s->best), r->model->structure.reward_unit);
    }
    return POSI_OK;
}

static posi_status slope(void *context, const double *point, double *value, double *gradient,
                         posi_error *err)
{
    search *s = context;
    const posi_relaxation *r = s->r;
    for (int32_t column = 1; column < r->ncolumns; column++)
        s->tried[column] = point[column - 1] / r->units[column];
    POSI_TRY(try_prices(s, err));
    for (int32_t column = 1; column < r->ncolumns; column++) {
        posi_range range = posi_relaxation_range(r, column, s->phase);
        double price = s->tried[column], used = s->totals[column];
        double allowed = price > 0   ? range.high
                         : price < 0 ? range.low
                                     : CLAMP(used, range.low, range.high);
        gradient[column - 1] = (allowed - used) / r->units[column];
    }
    *value = s->bound;
    return POSI_OK;
}

static posi_status descend(search *s, posi_error *err)
{
    POSI_SCRATCH(double, point, s->r->ncolumns, err);
    g_auto(posi_descent) descent = {s->r->ncolumns - 1, point, slope, .context = s};
    bool moved = true;
    POSI_TRY(posi_descent_begin(&descent, s->r->units[0] / 4, err));
    for (int32_t step = 0; moved && step < MOST_DESCENTS; step++)
        POSI_TRY(posi_descent_step(&descent, &moved, err));
    return POSI_OK;
}

posi_status posi_prices_steady(posi_relaxation *r, posi_budget *budget, posi_error *err)
{
    int32_t count = r->graphs->tables->count;
    int threads = posi_relaxation_threads(r, 10 * posi_relaxation_step_work(r, POSI_ENDLESS));
    g_auto(search) s = {r, budget, r->model->structure.nphases - 1, MAX(threads, 1),
                        .best = INFINITY};
    POSI_TRY(POSI_NEW(s.plans, count, err));
    POSI_TRY(POSI_NEW(s.works, s.threads, err));
    POSI_TRY(POSI_NEW(s.tried, r->ncolumns, err));
    POSI_TRY(POSI_NEW(s.totals, r->ncolumns, err));
    for (int32_t i = 0; i < count; i++)
        s.plans[i] = posi_relaxation_stationary(r, i);
    s.tried[0] = 1;
    r->converged = false;
    return posi_budget_forgive(r->ncolumns - 1 <= MOST_CUT_PRICES ? cut(&s, err) : descend(&s, err),
                               err);
}
