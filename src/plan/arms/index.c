/* index.c - One index, on a graph of the beliefs that can follow the given one. */
#include "plan/arms/index.h"

#include "model/objective.h"
#include "model/ties.h"
#include "plan/arms/whittle.h"

#include <math.h>

#define SWEEP_WORK 2e9
/* Of the rewards' range, or of the index: how near two estimates of a limit must be, and two on
 * grids of different sizes. */
#define LIMIT_TOLERANCE 1e-6
#define GRID_TOLERANCE 1e-3
enum { FEWEST_NODES = 4000, NODES_FOR_A_STATE = 150, MOST_NODES = 60000, COARSER = 4 };

posi_status posi_index_tables(const posi_model *model, posi_arm_tables **out, posi_error *err)
{
    g_autoptr(posi_arms) arms = NULL;
    POSI_TRY(posi_arms_find(model, &arms, err));
    POSI_TRY(posi_whittle_check(arms, err));
    for (posi_tie_kind kind = POSI_TIE_JOIN + 1; kind < POSI_TIES; kind++) {
        if (!posi_arms_have(arms, kind))
            continue;
        posi_tie_refuse_index(arms, kind, err);
        return posi_error_note(err, "whittle() still plays, by indices that leave this out");
    }
    return posi_arm_tables_new(arms, (posi_tabulation){0}, out, err);
}

static posi_status check_arm(const posi_arm_tables *tables, int32_t arm, posi_error *err)
{
    const posi_arm_table *table = &tables->tables[tables->table_of[arm]];
    const char *model = tables->arms->model->name, *name = posi_arm_name(&tables->codes[arm]);
    if (table->nversions > 1) {
        posi_fail(err, POSI_EINPUT,
                  "%s has no Whittle index: the rules of the arm of %s change with `step`", model,
                  name);
        return posi_error_note(err, "solve(m).policy plans for the changes; whittle() still plays, "
                                    "as if each step's rules would last");
    }
    for (int32_t c = 1; c < table->width && table->codes->nqueries > 1; c++) {
        if (tables->arms->resources[table->columns[c] - 1].of_query ||
            c == posi_pick_column(tables, table))
            continue;
        posi_fail(err, POSI_EINPUT,
                  "%s has no Whittle index: the arm of %s competes for the query, and then for an "
                  "act too",
                  model, name);
        return posi_error_note(err,
                               "solve(m).policy prices both; whittle() still plays, by indices "
                               "that leave the second out");
    }
    return POSI_OK;
}

/* Turn an index at a discount near 1 into its limit, by extrapolation from lower discounts.
 * Higher ones would lose more to rounding than they gain. */
static posi_status find_limit(posi_subsidy *arm, int32_t node, const char *name, double *index,
                              posi_error *err)
{
    enum { NPOINTS = 4 };
    double estimates[NPOINTS] = {*index}, leak = 1 - arm->plan.discount, change = 0;
    for (int i = 1; i < NPOINTS; i++) {
        estimates[i] = estimates[i - 1];
        POSI_TRY(posi_whittle_refine(arm, node, 1 - (i + 1) * leak, &estimates[i], err));
    }
    for (int order = 1; order < NPOINTS; order++)
        for (int i = NPOINTS - 1; i >= order; i--)
            estimates[i] -= estimates[i - 1];
    /* These are now the forward differences at 1, 2, 3, 4; Newton's series gives the value at 0. */
    *index = 0;
    for (int order = 0; order < NPOINTS; order++)
        *index += change = order % 2 ? -estimates[order] : estimates[order];
    if (fabs(change) <= LIMIT_TOLERANCE * fmax(arm->range, fabs(estimates[0])))
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "the index of %s does not settle as the discount nears 1", name);
    return posi_error_note(err, "being chosen may change its long-run reward for good, or for very "
                                "long; try with(m, discount = 0.999). whittle() still works");
}

/* The index at the start of a graph, from an estimate unless that is NaN. `range` is the rewards'.
 */
static posi_status find_index(const posi_arm_tables *tables, int32_t arm, posi_graph_plan plan,
                              posi_index_result *out, double *range, posi_error *err)
{
    const posi_layout *layout = tables->arms->model->layout;
    const char *name = posi_arm_name(&tables->codes[arm]);
    double discount = posi_whittle_playing_discount(layout);
    g_auto(posi_arm_graph) graph = {0};
    g_auto(posi_subsidy) paid = {0};
    POSI_TRY(
        posi_arm_graph_make(tables, &tables->tables[tables->table_of[arm]], plan, &graph, err));
    POSI_TRY(posi_subsidy_begin(&paid, tables, &graph, 0, discount, err));
    if (paid.lever.column == 0)
        return posi_fail(err, POSI_EINPUT,
                         "the arm of %s has no Whittle index: from there on, no query, budget or "
                         "action chooses it",
                         name);
    if (isnan(out->index)) {
        POSI_SCRATCH(double, indices, graph.nnodes, err);
        int32_t witness;
        POSI_TRY(posi_whittle_indices(&paid, SWEEP_WORK, indices, &witness, err));
        *out = (posi_index_result){indices[0], posi_arm_graph_is_closed(&graph) ? NAN : 0,
                                   witness < 0, graph.visibles[MAX(witness, 0)], out->belief};
        memcpy(out->belief, posi_arm_graph_belief(&graph, MAX(witness, 0)),
               sizeof *out->belief * graph.table->codes->hidden.size);
    }
    *range = paid.range;
    POSI_TRY(posi_whittle_refine(&paid, 0, discount, &out->index, err));
    return posi_objective_is_undiscounted(layout) && isfinite(out->index)
               ? find_limit(&paid, 0, name, &out->index, err)
               : POSI_OK;
}

posi_status posi_whittle_index(const posi_arm_tables *tables, int32_t arm, int32_t visible,
                               const double *belief, posi_index_result *out, posi_error *err)
{
    const posi_arm_codes *codes = &tables->codes[arm];
    double states = (double)codes->visible.size * codes->hidden.size, range;
    int32_t nodes = (int32_t)CLAMP(NODES_FOR_A_STATE * states, FEWEST_NODES, MOST_NODES);
    posi_graph_plan plan = {nodes, nodes / 2, POSI_FINE_BELIEFS, false, belief, visible};
    POSI_TRY(check_arm(tables, arm, err));
    out->index = NAN;
    POSI_TRY(find_index(tables, arm, plan, out, &range, err));
    if (isnan(out->error) || isinf(out->index))
        return POSI_OK;
    posi_index_result rough = *out;
    plan.exact /= COARSER;
    plan.grid /= COARSER;
    POSI_TRY(find_index(tables, arm, plan, &rough, &range, err));
    out->error = fabs(out->index - rough.index);
    if (out->error <= GRID_TOLERANCE * fmax(range, fabs(out->index)) &&
        nodes >= COARSER * COARSER * states)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT,
              "the arm of %s has too many beliefs for a sure index: two grids give %.4g and %.4g",
              posi_arm_name(codes), rough.index, out->index);
    return posi_error_note(err, "a lower discount needs fewer of them; whittle() still works");
}
