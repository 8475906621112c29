/* mean_reward.c - Each reward term's expected amount, given a step's state and choices. */
#include "model/mean_reward.h"

#include "base/process.h"
#include "model/mix.h"
#include "model/submodel.h"

/* The operations that one term may take, beside a share in proportion to the model's size. */
#define TERM_BUDGET 2e3
#define MODEL_BUDGET 2e5

static posi_status keep_mean(G_GNUC_UNUSED void *context, posi_forest *forest,
                             const posi_node *leaf, const posi_node **out, posi_error *err)
{
    return posi_diagram_amounts(forest, 1, &leaf->mean, &(double){1}, out, err);
}

/* The latest rule of the move whose targets a diagram reads, or NULL. */
static posi_status last_read(const posi_model *model, const posi_node *root, const posi_rule **out,
                             posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    int32_t count, last = -1;
    POSI_TRY(posi_diagram_nodes(root, &nodes, &count, err));
    for (int32_t i = 0; i < count; i++)
        if (nodes[i]->var != POSI_LEAF)
            last = MAX(last, model->rule_of[nodes[i]->var]);
    *out = last >= model->first[POSI_STAGE_MOVE] ? &model->rules[last] : NULL;
    return POSI_OK;
}

static bool draws_state(const posi_model *model, const posi_rule *rule)
{
    for (int32_t t = 0; t < rule->ntargets; t++)
        if (posi_kind_is_next(model->layout->vars[rule->targets[t]].kind))
            return true;
    return false;
}

static posi_status sum_out_move(posi_mixer *m, const posi_model *model, bool keep_states,
                                const posi_node **root, posi_error *err)
{
    for (const posi_node *mixed = *root; mixed;) {
        const posi_rule *rule;
        *root = mixed;
        POSI_TRY(posi_poll(err));
        POSI_TRY(last_read(model, *root, &rule, err));
        if (!rule || (keep_states && draws_state(model, rule)))
            break;
        POSI_TRY(posi_mix(m, rule, *root, &mixed, err));
    }
    return POSI_OK;
}

posi_status posi_mean_rewards(const posi_model *model, bool keep_states, posi_forest *forest,
                              const posi_node **roots, posi_error *err)
{
    g_auto(posi_mixer) m = {.layout = model->layout, .forest = forest, .means = true};
    m.budget = MODEL_BUDGET + 16.0 * (double)posi_forest_size(model->forest);
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++) {
        const posi_rule *rule = &model->rules[r];
        const posi_node **root = &roots[r - model->first[POSI_STAGE_REWARD]];
        POSI_TRY(posi_diagram_rebuild(forest, rule->root, &(posi_rewrite){.leaf = keep_mean}, root,
                                      err));
        m.budget = MAX(m.budget, 0) + TERM_BUDGET;
        if (posi_rule_reads_move(model, rule))
            POSI_TRY(sum_out_move(&m, model, keep_states, root, err));
    }
    return POSI_OK;
}

posi_status posi_model_of_means(const posi_model *model, posi_model **out, posi_error *err)
{
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(const posi_node *, roots, (size_t)model->nrules + 1, err);
    for (int32_t r = 0; r < model->nrules; r++)
        roots[r] = model->rules[r].root;
    POSI_TRY(posi_mean_rewards(model, false, forest, roots + model->first[POSI_STAGE_REWARD], err));
    return posi_model_with_roots(model, model->layout, roots, out, err);
}
