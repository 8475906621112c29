/* submodel.c - Some of a model's rules, with all that they depend on. */
#include "model/submodel.h"

#include "model/choice.h"

void posi_rules_close_step(const posi_model *model, bool *kept)
{
    for (int32_t r = model->nrules - 1; r >= 0; r--) {
        for (int32_t i = 0; kept[r] && i < model->rules[r].nreads; i++) {
            int32_t drawer = model->rule_of[model->rules[r].reads[i]];
            if (drawer >= model->first[POSI_STAGE_SIGHT])
                kept[drawer] = true;
        }
    }
}

/* Keep a variable's rule, and that of its sub-state or its x'. Gives the last rule that is new. */
static int32_t keep_variable(const posi_model *model, int32_t var, bool *kept)
{
    const posi_var *about = &model->layout->vars[var];
    bool linked = posi_kind_is_state(about->kind) || posi_kind_is_next(about->kind);
    int32_t drawers[] = {model->rule_of[var], linked ? model->rule_of[about->link] : -1}, last = -1;
    for (size_t i = 0; i < G_N_ELEMENTS(drawers); i++) {
        if (drawers[i] >= 0 && !kept[drawers[i]]) {
            kept[drawers[i]] = true;
            last = MAX(last, drawers[i]);
        }
    }
    return last;
}

void posi_rules_close(const posi_model *model, bool *kept)
{
    for (int32_t r = model->first[POSI_STAGE_UNTIL]; r < model->nrules; r++)
        kept[r] = true;
    for (int32_t var = 0; var < model->layout->width; var++)
        if (posi_allows_read(model->layout, var))
            keep_variable(model, var, kept);
    /* Rules are taken from the last, and a new one that was passed already calls for a return. */
    for (int32_t r = model->nrules - 1; r >= 0;) {
        const posi_rule *rule = &model->rules[r];
        int32_t next = r - 1;
        for (int32_t i = 0; kept[r] && i < rule->nreads + rule->ntargets; i++) {
            int32_t var = i < rule->nreads ? rule->reads[i] : rule->targets[i - rule->nreads];
            int32_t added = keep_variable(model, var, kept);
            next = MAX(next, added);
        }
        r = next;
    }
}

posi_status posi_model_with_roots(const posi_model *model, const posi_layout *layout,
                                  const posi_node *const *roots, posi_model **out, posi_error *err)
{
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(posi_rule, rules, (size_t)model->nrules + 1, err);
    POSI_SCRATCH(int32_t, firsts, (size_t)layout->nvars, err);
    int32_t count = 0;
    for (int32_t r = 0; r < model->nrules; r++) {
        posi_rule *rule = &rules[count];
        *rule = model->rules[r];
        if (roots[r])
            POSI_TRY(posi_diagram_rebuild(forest, roots[r], NULL, &rule->root, err));
        else if (rule->ntargets > 0)
            POSI_TRY(posi_diagram_leaf(forest, rule->ntargets, 1, firsts, &(double){1}, &rule->root,
                                       err));
        count += roots[r] || rule->ntargets > 0;
    }
    return posi_model_new(model->name, layout, forest, count, rules, out, err);
}

posi_status posi_model_keep(const posi_model *model, const bool *kept, posi_model **out,
                            posi_error *err)
{
    POSI_SCRATCH(const posi_node *, roots, (size_t)model->nrules + 1, err);
    for (int32_t r = 0; r < model->nrules; r++)
        roots[r] = kept[r] ? model->rules[r].root : NULL;
    return posi_model_with_roots(model, model->layout, roots, out, err);
}
