/* unmet.c - What the rewards that a simulation never met may be worth.
 * Each sub-state that a term reads gives bounds on its expected excess; the best are kept. */
#include "run/unmet.h"

#include "model/joint_range.h"
#include "model/objective.h"

#include <math.h>

/* A term is simulated unless its mean is within this share of its range from an end. */
#define LOPSIDED 0.01

static bool is_sub_state(const posi_layout *layout, int32_t var)
{
    return var != POSI_LEAF && posi_kind_is_state(layout->vars[var].kind);
}

static bool touches(const posi_model *model, const int32_t *vars, int32_t count, int32_t group)
{
    for (int32_t i = 0; i < count; i++)
        if (model->structure.group_of[vars[i]] == group)
            return true;
    return false;
}

/* Whether anything that a policy sees can tell it of a sub-state. */
static bool may_show(posi_induction *in, int32_t var)
{
    const posi_model *model = in->model;
    const posi_structure *s = &model->structure;
    int32_t group = s->group_of[var];
    if (group < 0)
        return true;
    for (int32_t i = 0; i < s->groups[group].nstates; i++)
        if (model->layout->vars[s->groups[group].vars[i]].position >= 0)
            return true;
    in->budget.spent += model->first[POSI_STAGE_REWARD];
    for (int32_t r = 0; r < model->first[POSI_STAGE_REWARD]; r++) {
        const posi_rule *rule = &model->rules[r];
        if (touches(model, rule->targets, rule->ntargets, -1) &&
            (touches(model, rule->reads, rule->nreads, group) ||
             touches(model, rule->targets, rule->ntargets, group)))
            return true;
    }
    return false;
}

/* Tighten a term's bounds by each sub-state that it reads. A policy that can learn of a rare state
 * may meet it with a choice that it has never made, so what is sure then comes from the `whole`. */
static posi_status tighten(posi_induction *in, const posi_listing *term, const posi_node *whole,
                           posi_unmet *bounds, posi_error *err)
{
    g_auto(posi_listing) all = {0};
    POSI_TRY(posi_diagram_nodes(whole, &all.nodes, &all.count, err));
    for (int32_t i = 0; i < term->count && !posi_budget_over(&in->budget); i++) {
        int32_t var = term->nodes[i]->var, first = 0;
        while (term->nodes[first]->var != var)
            first++;
        in->budget.spent += first;
        if (first < i || !is_sub_state(in->model->layout, var))
            continue;
        double most, negated_least = 0;
        POSI_TRY(posi_induction_bound(in, term, var, 1, &most, err));
        if (!posi_model_may_end(in->model))
            POSI_TRY(posi_induction_bound(in, may_show(in, var) ? &all : term, var, -1,
                                          &negated_least, err));
        bounds->most = fmin(bounds->most, most);
        bounds->least = fmax(bounds->least, -negated_least);
    }
    return POSI_OK;
}

/* Widen `amounts` to hold those of a term. */
static void add_amounts(const posi_listing *term, posi_range *amounts)
{
    for (int32_t i = 0; i < term->count; i++)
        if (term->nodes[i]->var == POSI_LEAF)
            posi_range_include(amounts, term->nodes[i]->mean);
}

static posi_status settle_term(posi_induction *in, posi_forest *forest, const posi_node **root,
                               posi_error *err)
{
    const posi_layout *layout = in->model->layout;
    g_auto(posi_listing) term = {0};
    posi_range amounts = {INFINITY, -INFINITY};
    double most, negated_least;
    POSI_TRY(posi_diagram_nodes(*root, &term.nodes, &term.count, err));
    add_amounts(&term, &amounts);
    POSI_TRY(posi_induction_bound(in, &term, (*root)->var, 1, &most, err));
    int32_t steps = posi_objective_steps(layout, POSI_SIMULATED_SHARE);
    double mean = most / (posi_objective_weight(layout, 0) - posi_objective_weight(layout, steps));
    if (!isfinite(mean) ||
        fmin(mean - amounts.low, amounts.high - mean) > LOPSIDED * (amounts.high - amounts.low))
        return POSI_OK;
    POSI_TRY(posi_induction_bound(in, &term, (*root)->var, -1, &negated_least, err));
    return most == -negated_least ? posi_diagram_amounts(forest, 1, &mean, &(double){1}, root, err)
                                  : POSI_OK;
}

posi_status posi_unmet_settle(posi_payoffs *payoffs, posi_error *err)
{
    const posi_model *model = payoffs->model;
    g_auto(posi_induction) in = posi_induction_new(model, POSI_WHOLE);
    for (int32_t t = 0; t < payoffs->nterms && !posi_budget_over(&in.budget); t++)
        if (is_sub_state(model->layout, payoffs->terms[t]->var) && !posi_model_may_end(model))
            POSI_TRY(settle_term(&in, payoffs->forest, &payoffs->terms[t], err));
    return POSI_OK;
}

static posi_status list_chosen(const posi_payoffs *payoffs, int32_t term, posi_listing *list,
                               posi_range *amounts, posi_error *err)
{
    const posi_node *root;
    POSI_TRY(posi_payoffs_chosen(payoffs, term, &root, err));
    POSI_TRY(posi_diagram_nodes(root, &list->nodes, &list->count, err));
    *amounts = payoffs->met[term];
    add_amounts(list, amounts);
    return POSI_OK;
}

static double furthest(posi_range amounts, posi_side side)
{
    return side == POSI_LOSSES ? amounts.low : amounts.high;
}

posi_status posi_unmet_bound(const posi_payoffs *payoffs, posi_side side, double chance,
                             double ignored, posi_unmet *out, posi_error *err)
{
    const posi_model *model = payoffs->model;
    g_auto(posi_induction) in = posi_induction_new(model, side);
    double largest = 0;
    *out = (posi_unmet){0};
    for (int32_t t = 0; t < payoffs->nterms; t++) {
        g_auto(posi_listing) term = {0};
        posi_range amounts;
        POSI_TRY(list_chosen(payoffs, t, &term, &amounts, err));
        in.edge = furthest(payoffs->met[t], side);
        double beyond = side * (furthest(amounts, side) - in.edge);
        if (beyond <= ignored)
            continue;
        posi_unmet bounds = {.most = chance * beyond * payoffs->weight};
        POSI_TRY(tighten(&in, &term, payoffs->terms[t], &bounds, err));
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

/* The range of an arm's reward in a step. */
static double stake_of(const posi_payoffs *payoffs, const posi_range *amounts, const posi_arm *arm)
{
    double stake = 0;
    for (int32_t i = 0; i < arm->nrules; i++) {
        int32_t term = arm->rules[i] - payoffs->model->first[POSI_STAGE_REWARD];
        if (term >= 0 && term < payoffs->nterms)
            stake += amounts[term].high - amounts[term].low;
    }
    return stake;
}

/* How far below `value` an episode can end if each term keeps within its `amounts`, and no step
 * earns less than the `least`. */
static double reach(const posi_payoffs *payoffs, const posi_arms *arms, const posi_range *amounts,
                    double least, double value)
{
    const posi_model *model = payoffs->model;
    bool apart = arms->count > 1 && !posi_model_may_end(model) &&
                 !posi_arms_have(arms, POSI_TIE_ACTION) && !posi_arms_have(arms, POSI_TIE_ALLOW);
    double low = 0, lent = 0, stake = 0, weight = payoffs->weight;
    for (int32_t t = 0; t < payoffs->nterms; t++)
        low += amounts[t].low;
    for (posi_chosen_by naming = 0; apart && naming < POSI_NAMINGS; naming++)
        lent += stake_of(payoffs, amounts, &arms->lent[naming]);
    for (int32_t i = 0; apart && i < arms->total; i++)
        stake = fmax(stake, lent + stake_of(payoffs, amounts, &arms->arms[i]));
    low = fmax(low, least);
    double most =
        fmax(value - (posi_model_may_end(model) ? fmin(low, weight * low) : weight * low), 0);
    /* Arms that share nothing do not fail together: one rare event costs an arm's rewards, and
     * those of the arm that the policy would have chosen. */
    return apart ? fmin(most, 2 * weight * stake) : most;
}

posi_status posi_unmet_reach(const posi_payoffs *payoffs, const posi_arms *arms, bool any,
                             double value, double *out, posi_error *err)
{
    POSI_SCRATCH(posi_range, amounts, (size_t)payoffs->nterms, err);
    for (int32_t t = 0; any && t < payoffs->nterms; t++) {
        g_auto(posi_listing) term = {0};
        POSI_TRY(list_chosen(payoffs, t, &term, &amounts[t], err));
    }
    posi_range step = {payoffs->model->structure.reward_low, INFINITY};
    POSI_TRY(posi_terms_narrow(payoffs->model->layout, payoffs->forest, payoffs->nterms,
                               payoffs->terms, &step, err));
    *out = reach(payoffs, arms, any ? amounts : payoffs->met, step.low, value);
    return POSI_OK;
}
