/* ties.c - Say what ties a model's arms together. */
#include "model/ties.h"

char *posi_rule_name(const posi_layout *layout, const posi_rule *rule)
{
    if (rule->ntargets == 0)
        return g_strdup(rule->stage == POSI_STAGE_REWARD ? "the reward" : "`until`");
    const posi_var *target = &layout->vars[rule->targets[0]];
    if (posi_kind_is_next(target->kind))
        return g_strdup_printf("`next %s`", layout->vars[target->link].name);
    const char *keyword = rule->stage == POSI_STAGE_START ? "start"
                          : target->kind == POSI_EMIT     ? "emit"
                          : target->kind == POSI_NOISE    ? "noise"
                                                          : "feedback";
    return g_strdup_printf("`%s %s`", keyword, target->name);
}

static bool sets(const posi_rule *rule, int32_t var)
{
    for (int32_t t = 0; rule && t < rule->ntargets; t++)
        if (rule->targets[t] == var)
            return true;
    return false;
}

static char *advise_on_join(const posi_layout *layout, const posi_rule *rule, int32_t read)
{
    if (sets(rule, read))
        return g_strdup("give each sub-state a rule of its own");
    if (read < 0)
        return g_strdup("give each arm its own copy of that rule, which asks only whether that arm "
                        "is the one chosen");
    const posi_var *var = &layout->vars[read];
    if (rule && rule->stage == POSI_STAGE_REWARD && var->member > 0)
        return g_strdup("write the reward as a sum, with terms that each read one arm");
    if (var->kind == POSI_ACTION)
        return g_strdup_printf("replace %s with an array of actions, one for each arm, under a "
                               "budget such as allow(sum(...) <= 1)",
                               var->base);
    if (var->member == 0)
        return g_strdup_printf("give each arm its own copy of %s, in an array", var->name);
    return g_strdup_printf("let it read only its own arm's variables, and not %s", var->name);
}

void posi_tie_describe(const posi_arms *arms, posi_tie_kind kind, posi_tie_text *out)
{
    const posi_model *model = arms->model;
    const posi_layout *layout = model->layout;
    const posi_tie *tie = &arms->ties[kind];
    const posi_rule *rule = tie->rule < model->nrules ? &model->rules[tie->rule] : NULL;
    g_autofree char *subject = rule ? posi_rule_name(layout, rule) : g_strdup("an allow");
    const char *read = tie->var >= 0 ? layout->vars[tie->var].name : "which arm is chosen";
    out->place =
        rule ? rule->place : layout->legality->allows->clauses[tie->rule - model->nrules].place;
    switch (kind) {
    case POSI_TIE_JOIN:
        out->reason = g_strdup_printf("%s %s %s, which joins %s and %s", subject,
                                      sets(rule, tie->var) ? "also draws" : "reads", read,
                                      layout->vars[MIN(tie->ends[0], tie->ends[1])].name,
                                      layout->vars[MAX(tie->ends[0], tie->ends[1])].name);
        out->advice = advise_on_join(layout, rule, tie->var);
        break;
    case POSI_TIE_ACTION:
        out->reason =
            g_strdup_printf("%s reads an action, %s, that several arms share", subject, read);
        out->advice = g_strdup("give each arm its own action, in an array; or its own copy of each "
                               "rule that reads the action, which asks only whether that names it");
        break;
    case POSI_TIE_READING:
        out->reason = g_strdup_printf("%s tells of several arms, since it reads %s", subject, read);
        out->advice = g_strdup("give each arm its own reading, or read only the chosen arm");
        break;
    case POSI_TIE_ALLOW:
        out->reason = g_strdup("an allow spans several arms, and is not a sum that posi can read");
        out->advice = g_strdup("give each budget an allow of its own, as allow(sum(...) <= k) with "
                               "few distinct weights, and each arm its own too");
        break;
    default:
        out->reason = g_strdup("an `until` ends the episode for all the arms at once");
        out->advice = g_strdup("leave it out; a constant chance of ending is a discount");
    }
}

void posi_arms_describe_lack(const posi_arms *arms, posi_tie_text *out)
{
    if (posi_arms_have(arms, POSI_TIE_JOIN))
        posi_tie_describe(arms, POSI_TIE_JOIN, out);
    else if (posi_arms_have(arms, POSI_TIE_ACTION))
        posi_tie_describe(arms, POSI_TIE_ACTION, out);
    else if (arms->model->layout->ways)
        out->reason = g_strdup("the probe is not among sub-states");
    else
        out->reason = g_strdup("there is no query, budget or action that chooses among arms");
}

void posi_tie_text_clear(posi_tie_text *text)
{
    g_free(text->reason);
    g_free(text->advice);
}

static posi_status refuse(const posi_arms *arms, const char *claim, const posi_tie_text *text,
                          posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "%s %s: %s", arms->model->name, claim, text->reason);
    if (text->place.path)
        posi_error_note(err, "the rule is at %s:%d", text->place.path, text->place.line);
    if (text->advice)
        posi_error_note(err, "to part the arms, %s", text->advice);
    return err->status;
}

posi_status posi_tie_refuse_index(const posi_arms *arms, posi_tie_kind kind, posi_error *err)
{
    g_auto(posi_tie_text) text = {0};
    posi_tie_describe(arms, kind, &text);
    return refuse(arms, "has no Whittle index", &text, err);
}

posi_status posi_arms_require_restless(const posi_arms *arms, posi_error *err)
{
    if (posi_arms_are_restless(arms))
        return POSI_OK;
    g_auto(posi_tie_text) text = {0};
    posi_arms_describe_lack(arms, &text);
    refuse(arms, "is not a restless bandit", &text, err);
    return posi_error_note(err, "myopic() and solve(m).policy need no such structure");
}
