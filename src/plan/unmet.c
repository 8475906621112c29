/* unmet.c - What the rewards that a simulation never met may be worth.
 *
 * For each sub-state that a term reads, backward induction over that sub-state alone bounds the
 * term's expected excess. All the other variables are chosen to make it as large, or as small, as
 * it can be, so the bounds hold for any policy. Each sub-state gives a pair; the best is kept. */
#include "plan/unmet.h"

#include "base/process.h"
#include "plan/evaluate.h"

#include <math.h>
#include <string.h>

/* For all the inductions together. Without them, a term counts at its furthest in every step. */
#define INDUCTION_WORK 2e8

/* A diagram's nodes, children first, so that the root is the last. */
typedef struct {
    const posi_node **nodes;
    int32_t count;
} listing;

static void listing_clear(listing *list)
{
    posi_free(list->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(listing, listing_clear)

typedef struct {
    const posi_model *model;
    posi_side side;
    double edge; /* the term's furthest amount met */
    double work;
    double *best; /* by node, of the diagram at hand */
    double *by_value;
} inducer;

static void inducer_clear(inducer *in)
{
    posi_free(in->best);
    posi_free(in->by_value);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(inducer, inducer_clear)

static posi_status list_nodes(inducer *in, const posi_node *root, listing *out, posi_error *err)
{
    POSI_TRY(posi_diagram_nodes(root, &out->nodes, &out->count, err));
    return POSI_GROW(in->best, (size_t)root->id + 1, err);
}

static double excess(const inducer *in, const posi_node *leaf)
{
    return fmax(in->side * (leaf->mean - in->edge), 0);
}

/* Give each leaf of the rule that draws `var` the mean of `values` over that variable. */
static void average_leaves(inducer *in, const listing *list, int32_t var, const double *values)
{
    const posi_rule *rule = &in->model->rules[in->model->rule_of[var]];
    int32_t target = 0;
    while (rule->targets[target] != var)
        target++;
    for (int32_t i = 0; i < list->count; i++) {
        const posi_node *leaf = list->nodes[i];
        double mean = 0;
        for (int32_t j = 0; leaf->var == POSI_LEAF && j < leaf->count; j++)
            mean += leaf->probs[j] * values[leaf->values[(size_t)j * leaf->width + target]];
        in->best[leaf->id] = mean;
        in->work -= leaf->count;
    }
}

static bool comes_after(const posi_node *node, int32_t var)
{
    return node->var == POSI_LEAF || node->var > var;
}

/* For each value of `var`, the greatest `best` among the leaves that the diagram then allows. */
static void maximise(inducer *in, const listing *list, int32_t var, double *out)
{
    const posi_layout *layout = in->model->layout;
    const posi_node *root = list->nodes[list->count - 1];
    int32_t size = layout->vars[var].size;
    double untested = -INFINITY; /* over the paths that pass `var` by */
    for (int32_t value = 0; value < size; value++)
        out[value] = -INFINITY;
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
        in->work -= node->count + (node->var == var ? size : 0);
    }
    if (comes_after(root, var))
        untested = in->best[root->id];
    for (int32_t value = 0; value < size; value++)
        out[value] = fmax(out[value], untested);
    in->work -= 3.0 * size;
}

/* The greatest expected value of `sign` times a term's excess, following only the sub-state `var`.
 * Infinite if the work runs out, or on Ctrl-C. */
static posi_status induce(inducer *in, const listing *term, int32_t var, double sign, double *out,
                          posi_error *err)
{
    const posi_model *model = in->model;
    const posi_var *state = &model->layout->vars[var];
    g_auto(listing) start = {0};
    g_auto(listing) move = {0};
    POSI_TRY(list_nodes(in, model->rules[model->rule_of[var]].root, &start, err));
    POSI_TRY(list_nodes(in, model->rules[model->rule_of[state->link]].root, &move, err));
    POSI_TRY(POSI_GROW(in->by_value, 3 * (size_t)state->size, err));
    double *now = in->by_value, *total = now + state->size, *later = total + state->size;
    for (int32_t i = 0; i < term->count; i++)
        if (term->nodes[i]->var == POSI_LEAF)
            in->best[term->nodes[i]->id] = sign * excess(in, term->nodes[i]);
    maximise(in, term, var, now);
    memcpy(total, now, (size_t)state->size * sizeof *total);
    int32_t steps = posi_evaluate_steps(model->layout, POSI_SIMULATED_SHARE);
    for (int32_t step = 1; step < steps && in->work >= 0; step++) {
        if (posi_interrupted())
            in->work = -1;
        average_leaves(in, &move, state->link, total);
        maximise(in, &move, var, later);
        for (int32_t value = 0; value < state->size; value++)
            total[value] = now[value] + model->layout->discount * later[value];
    }
    average_leaves(in, &start, var, total);
    maximise(in, &start, var, later); /* which does not read its own target */
    *out = in->work >= 0 ? later[0] : INFINITY;
    return POSI_OK;
}

/* Tighten a term's bounds by each sub-state that it reads. */
static posi_status tighten(inducer *in, const listing *term, posi_unmet *bounds, posi_error *err)
{
    const posi_layout *layout = in->model->layout;
    for (int32_t i = 0; i < term->count && in->work >= 0; i++) {
        int32_t var = term->nodes[i]->var, first = 0;
        while (term->nodes[first]->var != var)
            first++;
        in->work -= first;
        posi_kind kind = var == POSI_LEAF ? POSI_KINDS : layout->vars[var].kind;
        if (first < i || (kind != POSI_VISIBLE && kind != POSI_HIDDEN))
            continue;
        double most, negated_least;
        POSI_TRY(induce(in, term, var, 1, &most, err));
        POSI_TRY(induce(in, term, var, -1, &negated_least, err));
        bounds->most = fmin(bounds->most, most);
        if (!posi_model_may_end(in->model))
            bounds->least = fmax(bounds->least, -negated_least);
    }
    return POSI_OK;
}

static posi_status list_chosen(const posi_payoffs *payoffs, int32_t term, listing *list,
                               posi_extremes *amounts, posi_error *err)
{
    const posi_node *root;
    POSI_TRY(posi_payoffs_chosen(payoffs, term, &root, err));
    POSI_TRY(posi_diagram_nodes(root, &list->nodes, &list->count, err));
    *amounts = payoffs->met[term];
    for (int32_t i = 0; i < list->count; i++) {
        if (list->nodes[i]->var == POSI_LEAF) {
            amounts->low = fmin(amounts->low, list->nodes[i]->mean);
            amounts->high = fmax(amounts->high, list->nodes[i]->mean);
        }
    }
    return POSI_OK;
}

static double furthest(posi_extremes amounts, posi_side side)
{
    return side == POSI_LOSSES ? amounts.low : amounts.high;
}

posi_status posi_unmet_bound(const posi_payoffs *payoffs, posi_side side, double chance,
                             double ignored, posi_unmet *out, posi_error *err)
{
    const posi_model *model = payoffs->model;
    g_auto(inducer) in = {.model = model, .side = side, .work = INDUCTION_WORK};
    double largest = 0;
    *out = (posi_unmet){0};
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        g_auto(listing) term = {0};
        posi_extremes amounts;
        POSI_TRY(list_chosen(payoffs, t, &term, &amounts, err));
        in.edge = furthest(payoffs->met[t], side);
        double beyond = side * (furthest(amounts, side) - in.edge);
        if (beyond <= ignored)
            continue;
        posi_unmet bounds = {.most = chance * beyond * posi_evaluate_weight(model->layout, 0)};
        POSI_TRY(POSI_GROW(in.best, (size_t)posi_forest_count(payoffs->forest), err));
        POSI_TRY(tighten(&in, &term, &bounds, err));
        bounds.most = fmax(bounds.most, bounds.least);
        out->least += bounds.least;
        out->most += bounds.most;
        if (bounds.most > largest) {
            largest = bounds.most;
            out->amount = furthest(amounts, side);
            out->place = model->rules[model->first[POSI_STAGE_REWARD] + t].place;
        }
    }
    return POSI_OK;
}

/* How far below `value` an episode can end if each term keeps within its `amounts`. */
static posi_status reach(const posi_payoffs *payoffs, const posi_extremes *amounts, double value,
                         double *out, posi_error *err)
{
    const posi_model *model = payoffs->model;
    const posi_layout *layout = model->layout;
    posi_auto double *stakes = NULL; /* by sub-state */
    POSI_TRY(POSI_NEW(stakes, (size_t)layout->nvars, err));
    double low = 0, stake = 0, weight = posi_evaluate_weight(layout, 0);
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        const posi_rule *rule = &model->rules[model->first[POSI_STAGE_REWARD] + t];
        double range = amounts[t].high - amounts[t].low;
        low += amounts[t].low;
        stake = fmax(stake, range);
        for (int32_t i = 0; i < rule->nreads; i++) {
            const posi_var *var = &layout->vars[rule->reads[i]];
            if (var->kind == POSI_HIDDEN || var->kind == POSI_NEXT_HIDDEN) {
                int32_t state = var->kind == POSI_HIDDEN ? rule->reads[i] : var->link;
                stake = fmax(stake, stakes[state] += range);
            }
        }
    }
    low = fmax(low, model->structure.reward_low);
    *out = fmax(value - (posi_model_may_end(model) ? fmin(low, weight * low) : weight * low), 0);
    /* Arms that share nothing do not fail together: one rare event costs an arm's rewards, and
     * those of the arm that the policy would have chosen. */
    if (model->structure.restless.holds && !posi_model_may_end(model) &&
        posi_layout_count(layout, POSI_ACTION) + posi_layout_count(layout, POSI_VISIBLE) == 0)
        *out = fmin(*out, 2 * weight * stake);
    return POSI_OK;
}

posi_status posi_unmet_reach(const posi_payoffs *payoffs, double value, double *met, double *any,
                             posi_error *err)
{
    posi_auto posi_extremes *amounts = NULL;
    POSI_TRY(POSI_NEW(amounts, (size_t)payoffs->nterms, err));
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        g_auto(listing) term = {0};
        POSI_TRY(list_chosen(payoffs, t, &term, &amounts[t], err));
    }
    POSI_TRY(reach(payoffs, payoffs->met, value, met, err));
    return reach(payoffs, amounts, value, any, err);
}
