/* relaxation.c - The arms' values, and the bound, at given prices.
 *
 * Whatever values h an arm's nodes are given, let u be the most that a backup adds to one of them.
 * Then u bounds the arm's average, and h + u W - g^m min h bounds its next m steps, whose discounts
 * g^t sum to W. So the bound does not rest on how well the steady problem was solved. */
#include "plan/arms/relaxation.h"

#include "base/chain.h"
#include "base/threads.h"
#include "model/objective.h"
#include "plan/arms/backup.h"

#include <math.h>

/* The average is the limit of discounted values. This leaves about equal errors of both kinds. */
#define NEARLY_UNDISCOUNTED (1 - 1e-7)
/* For following the steady prices step by step to the horizon, or to the last change of rules. */
#define MOST_TAIL_WORK 2e9
#define WORK_FOR_A_THREAD 1e6

static void measure_table(posi_relaxation *r, const posi_arm_graph *graph, int32_t column)
{
    const posi_arm_table *table = graph->table;
    posi_range own = {INFINITY, -INFINITY}, *all = &r->extents[table->columns[column]];
    for (const posi_arm_options *from = graph->versions; from < graph->versions + table->nversions;
         from++)
        posi_arm_options_include(from, column, &own);
    *all = (posi_range){all->low + table->copies * own.low, all->high + table->copies * own.high};
    r->units[table->columns[column]] = fmax(r->units[table->columns[column]], own.high - own.low);
}

posi_status posi_relaxation_new(posi_arm_graphs *graphs, int threads, posi_relaxation **out,
                                posi_error *err)
{
    g_autoptr(posi_arm_graphs) taken = graphs;
    g_autoptr(posi_relaxation) r = NULL;
    const posi_arm_tables *tables = graphs->tables;
    const posi_layout *layout = tables->arms->model->layout;
    POSI_TRY(POSI_NEW(r, 1, err));
    *r = (posi_relaxation){g_steal_pointer(&taken), tables->arms->model, tables->ncolumns,
                           .threads = threads, .upper = INFINITY};
    r->discount = layout->discount < 1 ? layout->discount
                                       : fmin(1 - 1.0 / layout->horizon, NEARLY_UNDISCOUNTED);
    POSI_TRY(POSI_NEW(r->extents, r->ncolumns, err));
    POSI_TRY(POSI_NEW(r->limits, r->ncolumns, err));
    POSI_TRY(POSI_NEW(r->units, r->ncolumns, err));
    POSI_TRY(POSI_NEW(r->prices, r->ncolumns, err));
    POSI_TRY(POSI_NEW(r->values, tables->count, err));
    POSI_TRY(POSI_NEW(r->bounds, tables->count, err));
    r->prices[0] = 1;
    for (int32_t i = 0; i < tables->count; i++)
        for (int32_t column = 0; column < tables->tables[i].width; column++)
            measure_table(r, &graphs->graphs[i], column);
    for (int32_t column = 0; column < r->ncolumns; column++) {
        r->limits[column] = r->extents[column];
        r->units[column] = r->units[column] > 0 ? r->units[column] : 1;
    }
    *out = g_steal_pointer(&r);
    return POSI_OK;
}

void posi_relaxation_free(posi_relaxation *r)
{
    if (!r)
        return;
    for (int32_t i = 0; r->values && i < r->graphs->tables->count; i++)
        posi_free(r->values[i]);
    posi_arm_graphs_free(r->graphs);
    POSI_FREE(r->extents, r->limits, r->units, r->prices, r->values, r->bounds, r);
}

posi_status posi_relaxation_stage(posi_relaxation *r, int32_t nsteps, posi_error *err)
{
    POSI_TRY(POSI_GROW(r->prices, ((size_t)nsteps + 1) * r->ncolumns, err));
    r->nsteps = nsteps;
    for (int32_t step = 1; step <= nsteps; step++)
        memcpy(posi_relaxation_prices(r, step), r->prices, sizeof *r->prices * r->ncolumns);
    return POSI_OK;
}

posi_range posi_relaxation_range(const posi_relaxation *r, int32_t column, int32_t phase)
{
    int32_t resource = column - posi_resource_column(r->graphs->tables, 0);
    return resource < 0 ? r->limits[column]
                        : r->graphs->tables->arms->resources[resource].ranges[phase];
}

double posi_relaxation_refund(const posi_relaxation *r, const double *prices, int32_t phase)
{
    double refund = 0;
    for (int32_t column = 1; column < r->ncolumns; column++)
        refund += posi_range_refund(posi_relaxation_range(r, column, phase), prices[column]);
    return refund;
}

static int32_t last_phase(const posi_relaxation *r)
{
    return r->model->structure.nphases - 1;
}

posi_stationary posi_relaxation_stationary(const posi_relaxation *r, int32_t table)
{
    return (posi_stationary){*posi_arm_graph_in(&r->graphs->graphs[table], last_phase(r)),
                             .discount = r->discount};
}

double posi_arm_graph_at_start(const posi_arm_graph *graph, const double *values, size_t stride)
{
    double mean = 0;
    for (int32_t i = 0; i < graph->nstarts; i++)
        mean += graph->starts[i].prob * values[graph->starts[i].to * stride];
    return mean;
}

double posi_relaxation_step_work(const posi_relaxation *r, int32_t step)
{
    double work = 0;
    for (int32_t i = 0; i < r->graphs->tables->count; i++) {
        posi_arm_layer layer = posi_arm_layer_at(&r->graphs->graphs[i], last_phase(r), step);
        const posi_arm_options *from = layer.from;
        work += (2.0 * from->nlinks + (3.0 + from->width) * from->noptions) *
                (layer.nnodes + layer.end_spot - layer.first_spot) / from->nvertices;
    }
    return work;
}

int posi_relaxation_threads(const posi_relaxation *r, double work)
{
    return (int)fmin(r->threads, work / WORK_FOR_A_THREAD);
}

/* The same bound on the average for each node, from `added`, which is what a backup adds to it.
 * Among the vertices that lead to each other it is their most, or that of what they lead on to. */
static posi_status bound_by_classes(const posi_arm_options *from, int32_t nnodes, double *added,
                                    posi_error *err)
{
    g_auto(posi_chain) chain = {0};
    g_auto(posi_classes) classes = {0};
    for (int32_t v = 0; v < from->nvertices; v++) {
        POSI_EACH_OPTION (option, from, v)
            POSI_EACH_ARM_LINK (link, from, option)
                POSI_TRY(posi_chain_link(&chain, link->to, 1, err));
        POSI_TRY(posi_chain_add(&chain, 0, err));
    }
    POSI_TRY(posi_chain_classes(&chain, &classes, err));
    POSI_SCRATCH(double, gains, classes.count, err);
    posi_fill(gains, classes.count, -INFINITY);
    for (int32_t i = 0; i < from->nvertices; i++) {
        int32_t v = classes.members[i], own = classes.of[v];
        gains[own] = v < nnodes ? fmax(gains[own], added[v]) : gains[own];
        POSI_EACH_OPTION (option, from, v) {
            double leaving = 0, sum = 0;
            POSI_EACH_ARM_LINK (link, from, option) {
                leaving += classes.of[link->to] != own ? link->prob : 0;
                sum += classes.of[link->to] != own ? link->prob * gains[classes.of[link->to]] : 0;
            }
            gains[own] = leaving > 0 ? fmax(gains[own], sum / leaving) : gains[own];
        }
    }
    for (int32_t node = 0; node < nnodes; node++)
        added[node] = gains[classes.of[node]];
    return POSI_OK;
}

typedef struct {
    posi_relaxation *r;
    int32_t followed; /* the step up to which values are backed up one by one */
    bool bounded;
} settlement;

typedef struct {
    const posi_relaxation *r;
    int32_t table;
    const posi_arm_graph *graph;
    double *weights, *ahead, *now;
} arm_values;

/* Replace `now`, the values of a step, by those of the step before. */
static void step_back(const arm_values *a, int32_t phase, int32_t step)
{
    for (int32_t node = 0; node < a->graph->nnodes; node++)
        a->ahead[node] = a->r->model->layout->discount * a->now[node];
    posi_price_weights(a->graph->table, posi_relaxation_prices(a->r, step), a->weights);
    posi_arm_back_up(posi_arm_layer_at(a->graph, phase, step), a->weights, POSI_NO_SMOOTHING,
                     a->ahead, a->now, NULL);
}

/* Find the steady values, and leave in `now` what a backup adds to each. */
static posi_status solve_steady(const arm_values *a, double *steady, posi_error *err)
{
    g_auto(posi_stationary) plan = posi_relaxation_stationary(a->r, a->table);
    g_auto(posi_stationary_work) work = {0};
    int32_t width = a->graph->table->width;
    posi_price_weights(a->graph->table, posi_relaxation_prices(a->r, POSI_ENDLESS), a->weights);
    POSI_TRY(posi_stationary_optimise(&plan, a->weights, &work, err));
    /* Without a discount only differences matter, and small numbers keep more digits. */
    double base = a->r->model->layout->discount < 1 ? 0 : posi_dot(a->weights, plan.values, width);
    for (int32_t node = 0; node < a->graph->nnodes; node++)
        a->now[node] = steady[node] =
            posi_dot(a->weights, plan.values + (size_t)node * width, width) - base;
    step_back(a, last_phase(a->r), POSI_ENDLESS);
    for (int32_t node = 0; node < a->graph->nnodes; node++)
        a->now[node] -= steady[node];
    return POSI_OK;
}

/* Where the nodes' bounds differ, the start may settle which of them count. */
static posi_status bound_average(const arm_values *a, posi_range *out, posi_error *err)
{
    posi_range added = posi_range_of(a->now, a->graph->nnodes);
    *out = added;
    if (a->graph->table->nversions > 1 || added.high - added.low <= 1e-3 * a->r->units[0])
        return POSI_OK;
    POSI_TRY(bound_by_classes(a->graph->versions, a->graph->nnodes, a->now, err));
    out->high = posi_arm_graph_at_start(a->graph, a->now, 1);
    return POSI_OK;
}

/* Turn `now` into a bound on the steps from `first` on. */
static void bound_tail(const arm_values *a, const double *steady, int32_t first)
{
    const posi_layout *layout = a->r->model->layout;
    double discount = layout->discount, left = (double)layout->horizon - first;
    double last = layout->horizon == POSI_ENDLESS ? 0 : pow(discount, left);
    double shift = posi_range_of(a->now, a->graph->nnodes).high *
                       (discount < 1 ? (1 - last) / (1 - discount) : left) -
                   last * posi_range_of(steady, a->graph->nnodes).low;
    for (int32_t node = 0; node < a->graph->nnodes; node++)
        a->now[node] = left > 0 ? steady[node] + shift : 0;
}

static posi_status settle_table(void *context, int32_t table, G_GNUC_UNUSED int worker,
                                posi_error *err)
{
    const settlement *s = context;
    posi_relaxation *r = s->r;
    const posi_arm_graph *graph = &r->graphs->graphs[table];
    size_t nnodes = (size_t)graph->nnodes, nvertices = 0;
    for (int32_t v = 0; v < graph->table->nversions; v++)
        nvertices = MAX(nvertices, (size_t)graph->versions[v].nvertices);
    POSI_SCRATCH(double, block, nnodes + nvertices + graph->table->width, err);
    arm_values a = {r, table, graph, block + nnodes + nvertices, block + nnodes, block};
    POSI_TRY(POSI_GROW(r->values[table], ((size_t)r->nsteps + 1) * nnodes, err));
    double *steady = posi_relaxation_ahead(r, table, POSI_ENDLESS);
    if (r->nsteps < r->model->layout->horizon)
        POSI_TRY(solve_steady(&a, steady, err));
    if (!s->bounded)
        return POSI_OK;
    if (posi_objective_is_undiscounted(r->model->layout))
        return bound_average(&a, &r->bounds[table], err);
    bound_tail(&a, steady, s->followed);
    for (int32_t step = s->followed - 1; step >= 0; step--) {
        POSI_TRY(posi_poll(err));
        if (step < r->nsteps)
            memcpy(posi_relaxation_ahead(r, table, step), a.now, nnodes * sizeof *a.now);
        step_back(&a, posi_model_phase(r->model, step), step);
    }
    r->bounds[table].high = posi_arm_graph_at_start(graph, a.now, 1);
    return POSI_OK;
}

static double total_refund(const posi_relaxation *r)
{
    const posi_structure *s = &r->model->structure;
    const posi_layout *layout = r->model->layout;
    const double *steady = posi_relaxation_prices(r, POSI_ENDLESS);
    if (posi_objective_is_undiscounted(layout))
        return posi_relaxation_refund(r, steady, last_phase(r));
    double total = 0;
    for (int32_t step = 0; step < r->nsteps; step++)
        total +=
            pow(layout->discount, step) * posi_relaxation_refund(r, posi_relaxation_prices(r, step),
                                                                 posi_model_phase(r->model, step));
    for (int32_t phase = 0; phase < s->nphases; phase++) {
        double later = phase + 1 < s->nphases
                           ? posi_objective_weight(layout, MAX(s->phases[phase + 1], r->nsteps))
                           : 0;
        total += posi_relaxation_refund(r, steady, phase) *
                 (posi_objective_weight(layout, MAX(s->phases[phase], r->nsteps)) - later);
    }
    return total;
}

posi_status posi_relaxation_settle(posi_relaxation *r, bool bounded, posi_error *err)
{
    const posi_arm_tables *tables = r->graphs->tables;
    const posi_layout *layout = r->model->layout;
    double work = posi_relaxation_step_work(r, POSI_ENDLESS);
    double most = r->nsteps + MOST_TAIL_WORK / work;
    if (!bounded)
        return posi_threads_each(1, tables->count, settle_table, &(settlement){.r = r}, err);
    settlement s = {r, r->nsteps, true};
    for (int32_t i = 0; i < tables->count && !posi_objective_is_undiscounted(layout); i++)
        if (tables->tables[i].nversions > 1)
            s.followed = MAX(s.followed, r->model->structure.phases[last_phase(r)]);
    if (s.followed > most)
        return posi_fail(err, POSI_ELIMIT, "the rules of %s change too late for the relaxation",
                         r->model->name);
    s.followed =
        layout->horizon <= most && layout->horizon != POSI_ENDLESS ? layout->horizon : s.followed;
    POSI_TRY(posi_threads_each(posi_relaxation_threads(r, work * (s.followed + 10.0)),
                               tables->count, settle_table, &s, err));
    r->upper = r->assured = total_refund(r);
    for (int32_t i = 0; i < tables->count; i++) {
        r->upper += tables->tables[i].copies * r->bounds[i].high;
        r->assured += tables->tables[i].copies * r->bounds[i].low;
    }
    return POSI_OK;
}
