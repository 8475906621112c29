/* induction.c - Backward induction over one sub-state alone. All the other variables are chosen to
 * make a term as large as it can be, so the bound holds for any policy. */
#include "run/induction.h"

#include "base/vector.h"
#include "model/objective.h"
#include "model/value_graph.h"

#include <math.h>
#include <string.h>

#define MOST_WORK 2e8

void posi_induction_clear(posi_induction *in)
{
    POSI_FREE(in->best, in->by_value);
}

posi_induction posi_induction_new(const posi_model *model, posi_side side)
{
    return (posi_induction){model, side, .budget = posi_budget_new(MOST_WORK, INFINITY)};
}

static posi_status list_nodes(posi_induction *in, const posi_node *root, posi_listing *out,
                              posi_error *err)
{
    POSI_TRY(posi_diagram_nodes(root, &out->nodes, &out->count, err));
    return POSI_GROW(in->best, (size_t)root->id + 1, err);
}

static double counted(const posi_induction *in, const posi_node *leaf)
{
    return in->side == POSI_WHOLE ? leaf->mean : fmax(in->side * (leaf->mean - in->edge), 0);
}

/* Give each leaf of the rule that draws `var` the mean of `values` over that variable. */
static void average_leaves(posi_induction *in, const posi_listing *list, int32_t var,
                           const double *values)
{
    int32_t target = posi_rule_target_of(in->model, var);
    for (int32_t i = 0; i < list->count; i++) {
        const posi_node *leaf = list->nodes[i];
        double mean = 0;
        for (int32_t j = 0; leaf->var == POSI_LEAF && j < leaf->count; j++)
            mean += leaf->probs[j] * values[leaf->values[(size_t)j * leaf->width + target]];
        in->best[leaf->id] = mean;
        in->budget.spent += leaf->count;
    }
}

static bool comes_after(const posi_node *node, int32_t var)
{
    return node->var == POSI_LEAF || node->var > var;
}

/* For each value of `var`, the greatest `best` among the leaves that the diagram then allows. */
static void maximise(posi_induction *in, const posi_listing *list, int32_t var, double *out)
{
    const posi_layout *layout = in->model->layout;
    const posi_node *root = list->nodes[list->count - 1];
    int32_t size = layout->vars[var].size;
    double untested = -INFINITY; /* over the paths that pass `var` by */
    posi_fill(out, size, -INFINITY);
    for (int32_t i = 0; i < list->count; i++) {
        const posi_node *node = list->nodes[i];
        for (int32_t run = 0; node->var != POSI_LEAF && run < node->count; run++) {
            double below = in->best[node->children[run]->id];
            in->best[node->id] = run ? fmax(in->best[node->id], below) : below;
            if (node->var < var && comes_after(node->children[run], var))
                untested = fmax(untested, below);
            int32_t end = node->var == var ? posi_run_end(layout, node, run) : 0;
            for (int32_t value = node->starts[run]; value < end; value++)
                out[value] = fmax(out[value], below);
        }
        in->budget.spent += node->count + (node->var == var ? size : 0);
    }
    if (comes_after(root, var))
        untested = in->best[root->id];
    for (int32_t value = 0; value < size; value++)
        out[value] = fmax(out[value], untested);
    in->budget.spent += 3.0 * size;
}

/* For any totals, no policy's average is above the most that a backup adds to a value that can be
 * reached. The backups are damped, so that this comes down to the best average if the chain is
 * periodic too. */
static posi_status bound_average(posi_induction *in, const posi_listing *move, int32_t var,
                                 double *out, posi_error *err)
{
    enum { MOST_BACKUPS = 1000 };
    const posi_var *state = &in->model->layout->vars[var];
    double *now = in->by_value, *total = now + state->size, *later = total + state->size;
    g_auto(posi_chain) graph = {0};
    POSI_SCRATCH(bool, reached, (size_t)state->size, err);
    POSI_TRY(posi_value_graph(in->model, var, &in->budget, &graph, reached, err));
    POSI_TRY(posi_value_graph_spread(&graph, reached, err));
    for (int32_t i = 0; i < MOST_BACKUPS && !posi_budget_over(&in->budget); i++) {
        average_leaves(in, move, state->link, total);
        maximise(in, move, var, later);
        posi_range added = {INFINITY, -INFINITY};
        for (int32_t value = 0; value < state->size; value++) {
            double change = now[value] + (later[value] - total[value]) / 2;
            total[value] += change;
            if (reached[value])
                posi_range_include(&added, change);
        }
        *out = added.high;
        if (added.high - added.low <= 1e-3 * fabs(added.high))
            break;
    }
    return POSI_OK;
}

posi_status posi_induction_bound(posi_induction *in, const posi_listing *term, int32_t var,
                                 double sign, double *out, posi_error *err)
{
    const posi_model *model = in->model;
    const posi_var *state = &model->layout->vars[var];
    g_auto(posi_listing) start = {0};
    g_auto(posi_listing) move = {0};
    POSI_TRY(list_nodes(in, model->rules[model->rule_of[var]].root, &start, err));
    POSI_TRY(list_nodes(in, model->rules[model->rule_of[state->link]].root, &move, err));
    POSI_TRY(POSI_GROW(in->best, (size_t)term->nodes[term->count - 1]->id + 1, err));
    POSI_TRY(POSI_GROW(in->by_value, 3 * (size_t)state->size, err));
    double *now = in->by_value, *total = now + state->size, *later = total + state->size;
    for (int32_t i = 0; i < term->count; i++)
        if (term->nodes[i]->var == POSI_LEAF)
            in->best[term->nodes[i]->id] = sign * counted(in, term->nodes[i]);
    maximise(in, term, var, now);
    memcpy(total, now, (size_t)state->size * sizeof *total);
    *out = INFINITY;
    if (posi_objective_is_average(model))
        return posi_budget_forgive(bound_average(in, &move, var, out, err), err);
    if (posi_objective_is_undiscounted(model->layout))
        return POSI_OK;
    int32_t steps = posi_objective_steps(model->layout, POSI_SIMULATED_SHARE);
    for (int32_t step = 1; step < steps && !posi_budget_over(&in->budget); step++) {
        average_leaves(in, &move, state->link, total);
        maximise(in, &move, var, later);
        for (int32_t value = 0; value < state->size; value++)
            total[value] = now[value] + model->layout->discount * later[value];
    }
    average_leaves(in, &start, var, total);
    maximise(in, &start, var, later); /* which does not read its own target */
    *out = posi_budget_over(&in->budget) ? INFINITY : later[0];
    return POSI_OK;
}
