/* relaxation.h - The Lagrangian relaxation at given prices.
 *
 * Each resource, and each limit on a measure, gets a PRICE in place of its limit. The arms are then
 * planned apart, and their values, with what the prices refund, bound the optimum. Any prices give
 * a bound. The first steps have prices of their own, and all later ones share the STEADY prices. */
#ifndef POSI_PLAN_ARMS_RELAXATION_H
#define POSI_PLAN_ARMS_RELAXATION_H
#include "plan/arms/graph.h"
#include "plan/arms/stationary.h"

typedef struct {
    posi_arm_graphs *graphs;
    const posi_model *model; /* theirs */
    int32_t ncolumns;
    posi_range *extents; /* by column: the least and the most that a step can hold */
    posi_range *limits;  /* by column, for the measures: on their mean in a step */
    double *units;   /* by column: the most by which an arm's options differ; 1 if they do not */
    double discount; /* of the steady problem */
    int threads;

    int32_t nsteps;
    /* By step and column, with the steady prices last. The reward's own entry is its weight. */
    double *prices;
    /* From posi_relaxation_settle. By table, and then by step and node, with the steady values
     * last: what the node is worth at the next step. */
    double **values;
    double upper;
    /* For the average: any policy earns at least this, less its mean regret in a step against the
     * values and the prices. It is about `upper`, unless an arm's average depends on its start. */
    double assured;
    posi_range *bounds; /* by table: its parts of those two */
    bool converged;     /* no prices are much better */
} posi_relaxation;

/* Takes over the graphs, also on failure. The prices start steady, and at 0. */
posi_status posi_relaxation_new(posi_arm_graphs *graphs, int threads, posi_relaxation **out,
                                posi_error *err);
void posi_relaxation_free(posi_relaxation *r);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_relaxation, posi_relaxation_free)

/* Give so many steps prices of their own, which start as the steady ones. There were none. */
posi_status posi_relaxation_stage(posi_relaxation *r, int32_t nsteps, posi_error *err);
/* Find the `values` from the prices alone, so that equal prices give equal bits; and, if `bounded`,
 * `upper`. Without that, no step has prices of its own. */
posi_status posi_relaxation_settle(posi_relaxation *r, bool bounded, posi_error *err);

static inline double *posi_relaxation_prices(const posi_relaxation *r, int32_t step)
{
    return r->prices + (size_t)MIN(step, r->nsteps) * r->ncolumns;
}

static inline double *posi_relaxation_ahead(const posi_relaxation *r, int32_t table, int32_t step)
{
    return r->values[table] + (size_t)MIN(step, r->nsteps) * r->graphs->graphs[table].nnodes;
}

/* What multiplies each of a table's columns. */
static inline void posi_price_weights(const posi_arm_table *table, const double *prices,
                                      double *weights)
{
    for (int32_t c = 0; c < table->width; c++)
        weights[c] = c == 0 ? prices[0] : -prices[table->columns[c]];
}

/* What the arms together may use of a column in a step. */
posi_range posi_relaxation_range(const posi_relaxation *r, int32_t column, int32_t phase);
/* What some prices pay back in a step. */
double posi_relaxation_refund(const posi_relaxation *r, const double *prices, int32_t phase);

/* For the searches. The stationary problem of a table, under the rules that last. */
posi_stationary posi_relaxation_stationary(const posi_relaxation *r, int32_t table);
/* The mean at the start of values by node, `stride` apart. */
double posi_arm_graph_at_start(const posi_arm_graph *graph, const double *values, size_t stride);
/* The work of one step backwards through all the graphs. */
double posi_relaxation_step_work(const posi_relaxation *r, int32_t step);
/* The threads that are worth starting for so much work. */
int posi_relaxation_threads(const posi_relaxation *r, double work);

#endif
