/* measures.c - Named quantities beside the reward, and the models that are paid by them. */
#include "model/measures.h"

#include "base/text.h"
#include "model/simplify.h"
#include "model/step.h"

#include <math.h>
#include <string.h>

posi_status posi_measure_find(const posi_model *model, const char *name, int32_t *out,
                              posi_error *err)
{
    *out = model->measures ? posi_index_find(&model->measures->names, name, strlen(name) + 1) : -1;
    if (*out >= 0)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "%s has no measure '%s'", model->name, name);
    int32_t count = posi_measure_count(model);
    if (count == 0)
        return posi_error_note(err, "name one in the model's body: measure(%s = ...)", name);
    posi_guess guess = {.word = name};
    g_autoptr(GString) all = g_string_new(NULL);
    for (int32_t i = 0; i < count; i++) {
        posi_guess_offer(&guess, posi_measure_name(model, i));
        g_string_append_printf(all, "%s%s", i ? ", " : "", posi_measure_name(model, i));
    }
    return guess.best ? posi_error_note(err, "did you mean '%s'?", guess.best)
                      : posi_error_note(err, "its measures are: %s", all->str);
}

void posi_measure_amounts(const posi_model *model, const int32_t *frame, gsl_rng *rng,
                          double *amounts)
{
    posi_fill(amounts, (size_t)posi_measure_count(model), 0);
    for (int32_t t = 0; model->measures && t < model->measures->count; t++) {
        const posi_clause *term = &model->measures->clauses[t];
        const posi_node *leaf = posi_diagram_walk(term->root, frame);
        amounts[term->name] += rng ? leaf->amounts[posi_leaf_draw(leaf, rng)] : leaf->mean;
    }
}

static posi_status scale_leaf(void *context, posi_forest *forest, const posi_node *leaf,
                              const posi_node **out, posi_error *err)
{
    POSI_SCRATCH(double, amounts, (size_t)leaf->count, err);
    for (int32_t i = 0; i < leaf->count; i++) {
        amounts[i] = *(const double *)context * leaf->amounts[i] + 0.0; /* never -0 */
        if (!isfinite(amounts[i]))
            return posi_fail(err, POSI_EINPUT, "a weighted reward is more than a number can hold");
    }
    return posi_diagram_amounts(forest, leaf->count, amounts, leaf->probs, out, err);
}

static posi_status add_rule(posi_forest *forest, posi_rule rule, double weight, posi_rule *rules,
                            int32_t *count, posi_error *err)
{
    if (weight == 0)
        return POSI_OK;
    posi_rewrite how = {.leaf = weight == 1 ? NULL : scale_leaf, .context = &weight};
    POSI_TRY(posi_diagram_rebuild(forest, rule.root, &how, &rule.root, err));
    rules[(*count)++] = rule;
    return POSI_OK;
}

posi_status posi_model_reweigh(const posi_model *model, double own, const double *weights,
                               posi_model **out, posi_error *err)
{
    const posi_model *from = posi_model_written(model);
    int32_t nterms = model->measures ? model->measures->count : 0, count = 0;
    g_autoptr(posi_forest) forest = NULL;
    g_autoptr(posi_model) made = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(posi_rule, rules, (size_t)from->nrules + (size_t)nterms, err);
    for (const posi_rule *rule = from->rules; rule < from->rules + from->nrules; rule++)
        POSI_TRY(add_rule(forest, *rule, rule->stage == POSI_STAGE_REWARD ? own : 1, rules, &count,
                          err));
    for (int32_t t = 0; t < nterms; t++) {
        const posi_clause *term = &model->measures->clauses[t];
        posi_rule rule = {POSI_STAGE_REWARD, .root = term->root, .place = term->place};
        POSI_TRY(add_rule(forest, rule, weights[term->name], rules, &count, err));
    }
    POSI_TRY(posi_model_new(from->name, from->layout, forest, count, rules, &made, err));
    POSI_TRY(posi_model_simplify(&made, false, err));
    made->reads_step = model->reads_step;
    made->measures = posi_clauses_ref(model->measures);
    *out = g_steal_pointer(&made);
    return POSI_OK;
}

posi_status posi_model_of_measure(const posi_model *model, int32_t measure, posi_model **out,
                                  posi_error *err)
{
    POSI_SCRATCH(double, weights, (size_t)posi_measure_count(model), err);
    weights[measure] = 1;
    return posi_model_reweigh(model, 0, weights, out, err);
}

posi_status posi_model_of_measures(const posi_model *model, posi_model **out, posi_error *err)
{
    POSI_SCRATCH(double, weights, (size_t)posi_measure_count(model), err);
    posi_fill(weights, (size_t)posi_measure_count(model), 1);
    return posi_model_reweigh(model, 0, weights, out, err);
}
