/* lower.c - From a rule's term to the model's diagram: outcomes become positions in sets. */
#include "base/text.h"
#include "lang/compile/builder.h"
#include "lang/value/operate.h"

#include <string.h>

/* "x'" or "[x', y']". The caller frees it with g_free. */
static char *targets_text(const posi_builder *builder, const posi_stated *rule)
{
    GString *text = g_string_new(rule->joint ? "[" : "");
    for (int32_t i = 0; i < MIN(rule->ntargets, 5); i++)
        g_string_append_printf(text, "%s%s", i ? ", " : "",
                               i < 4 ? posi_builder_name(builder, rule->targets[i]) : "...");
    return g_string_free(g_string_append(text, rule->joint ? "]" : ""), FALSE);
}

void posi_lower_blame(const posi_builder *builder, const posi_stated *rule, posi_error *err)
{
    if (rule->ntargets == 0 || !posi_error_has(err, POSI_CAUSE_BAD_SUM))
        return;
    g_autofree char *targets = targets_text(builder, rule);
    posi_error_reword(err, "the probabilities of %s%s", targets,
                      err->message + strlen("the probabilities"));
}

posi_status posi_lower_check_joint(const posi_builder *builder, const posi_stated *rule,
                                   posi_value outcome, posi_error *err)
{
    if (outcome.type == POSI_LIST && posi_list_count(outcome) == rule->ntargets)
        return POSI_OK;
    g_autofree char *targets = targets_text(builder, rule);
    posi_fail_at(err, rule->span, POSI_EINPUT,
                 "an outcome for %s must be a list of %d, but this is %s", targets, rule->ntargets,
                 posi_value_brief(outcome).text);
    return posi_error_note(err, "this is a joint rule; to draw each member by itself, put the "
                                "statement in a loop: for i in 1..n { ... x[i] ... }");
}

posi_status posi_lower_fail_nested(posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "an item of a joint outcome cannot be a distribution");
    return posi_error_note(err, "for independent draws, give each variable its own rule");
}

static posi_status find_member(const posi_builder *builder, int32_t target, posi_value value,
                               int32_t *out, posi_error *err)
{
    const posi_var *var = posi_draft_var(builder->draft, target);
    if ((*out = posi_value_find(var->set, value)) >= 0)
        return POSI_OK;
    if (value.type == POSI_DISTRIBUTION)
        return posi_lower_fail_nested(err);
    g_autoptr(GString) members = g_string_new(NULL);
    posi_set_append(members, var->set);
    posi_fail(err, POSI_EINPUT, "%s would be %s, which is not in its set %s", var->name,
              posi_value_brief(value).text, members->str);
    if (value.type == POSI_LIST)
        return posi_error_note(err, "for a list of probabilities, write categorical(ps); for a "
                                    "list of equally likely values, uniform(xs)");
    if (!posi_is_numeric(value) ||
        !(posi_variable_survey(builder, target)->types & 1 << POSI_LABEL_NUMBER))
        return POSI_EINPUT;
    return posi_error_note(err, value.number > 0 && value.number < 1
                                    ? "if this is a probability, write bernoulli(p)"
                                    : "keep it within the set, as with clamp(x, low, high), or "
                                      "make the set larger");
}

/* The outcome of `categorical`, among the targets' joint values. */
static posi_status decode(const posi_builder *builder, const posi_stated *rule, posi_value outcome,
                          int32_t *out, posi_error *err)
{
    double size = 1;
    for (int32_t i = rule->ntargets - 1, code = outcome.position.index; i >= 0; i--) {
        int32_t own = posi_draft_var(builder->draft, rule->targets[i])->size;
        out[i] = code % own;
        code /= own;
        size *= own;
    }
    if (size == outcome.position.size)
        return POSI_OK;
    g_autofree char *targets = targets_text(builder, rule);
    return posi_fail(err, POSI_EINPUT, "there are %d probabilities, but %s has %s values",
                     outcome.position.size, targets, posi_number_brief(size).text);
}

static posi_status to_members(const posi_builder *builder, const posi_stated *rule,
                              posi_value outcome, int32_t *out, posi_error *err)
{
    if (outcome.type == POSI_POSITION)
        return decode(builder, rule, outcome, out, err);
    if (!rule->joint)
        return find_member(builder, rule->targets[0], outcome, out, err);
    POSI_TRY(posi_lower_check_joint(builder, rule, outcome, err));
    for (int32_t i = 0; i < rule->ntargets; i++)
        POSI_TRY(find_member(builder, rule->targets[i], posi_list_at(outcome, i), &out[i], err));
    return POSI_OK;
}

static posi_status to_amount(const posi_stated *rule, posi_value outcome, double *out,
                             posi_error *err)
{
    bool truth;
    if (rule->stage == POSI_STAGE_UNTIL)
        POSI_TRY(posi_operate_truth(outcome, &truth, err));
    if (posi_is_numeric(outcome) && isfinite(outcome.number)) {
        *out = outcome.number;
        return POSI_OK;
    }
    posi_fail(err, POSI_EINPUT, "%s%s must be a finite number, but this is %s",
              rule->measure ? "the measure " : "a reward", rule->measure ? rule->measure : "",
              posi_value_brief(outcome).text);
    if (!rule->measure && outcome.type == POSI_NUMBER && isinf(outcome.number))
        return posi_error_note(err, "to forbid a choice, write allow(e), where e holds for the "
                                    "choices that are legal");
    if (outcome.type == POSI_POSITION)
        return posi_error_note(err, "name the amounts: weighted(amounts, ps)");
    if (outcome.type == POSI_LIST)
        return posi_error_note(
            err, "to add up a list, write sum(xs); a list of lists, sum(flatten(xs))");
    return POSI_EINPUT;
}

posi_status posi_lower_outcomes(const posi_builder *builder, const posi_stated *rule,
                                posi_value value, int32_t *members, double *amounts,
                                posi_error *err)
{
    int32_t width = rule->ntargets;
    for (int32_t i = 0; i < posi_outcome_count(value); i++) {
        posi_value outcome = posi_outcome_at(value, i);
        POSI_TRY(width ? to_members(builder, rule, outcome, members + (size_t)i * width, err)
                       : to_amount(rule, outcome, &amounts[i], err));
    }
    return POSI_OK;
}

posi_status posi_lower_leaf(posi_builder *builder, const posi_stated *rule, const posi_node *leaf,
                            const posi_node **out, posi_error *err)
{
    if (posi_term_has(&builder->terms, leaf, POSI_HAS_FAULT))
        return posi_term_raise(&builder->terms, leaf, err);
    posi_value value = posi_tape_current(posi_term_leaf(&builder->terms, leaf)->value);
    int32_t count = posi_outcome_count(value), width = rule->ntargets;
    const double *probs = posi_outcome_probs(value);
    posi_auto int32_t *members = NULL;
    posi_auto double *amounts = NULL;
    POSI_TRY(width ? POSI_NEW(members, (size_t)count * (size_t)width, err)
                   : POSI_NEW(amounts, (size_t)count, err));
    POSI_TRY(posi_lower_outcomes(builder, rule, value, members, amounts, err));
    posi_forest *forest = posi_draft_forest(builder->draft);
    return width ? posi_diagram_leaf(forest, width, count, members, probs, out, err)
                 : posi_diagram_amounts(forest, count, amounts, probs, out, err);
}

typedef struct {
    posi_builder *builder;
    const posi_stated *rule;
    bool faulty;
} lowering;

static posi_status lower_or_skip(void *context, posi_forest *forest G_GNUC_UNUSED,
                                 const posi_node *leaf, const posi_node **out, posi_error *err)
{
    lowering *l = context;
    posi_status status = posi_lower_leaf(l->builder, l->rule, leaf, out, err);
    if (status != POSI_EINPUT && status != POSI_EFAILED)
        return status;
    posi_error_clear(err);
    l->faulty = true;
    *out = NULL;
    return POSI_OK;
}

posi_status posi_lower_rule(posi_builder *builder, posi_stated *rule, const posi_node *term,
                            posi_error *err)
{
    lowering l = {builder, rule, false};
    posi_forest *forest = posi_draft_forest(builder->draft);
    POSI_TRY(posi_diagram_rebuild(
        forest, term, &(posi_rewrite){.leaf = lower_or_skip, .context = &l}, &rule->root, err));
    rule->source = term;
    rule->term = l.faulty ? term : NULL;
    if (rule->root)
        return POSI_OK;
    /* It is faulty everywhere, so it is either refused later or never used. */
    POSI_SCRATCH(int32_t, zeros, (size_t)rule->ntargets, err);
    return rule->ntargets
               ? posi_diagram_leaf(forest, rule->ntargets, 1, zeros, &(double){1}, &rule->root, err)
               : posi_diagram_amounts(forest, 1, &(double){0}, &(double){1}, &rule->root, err);
}
