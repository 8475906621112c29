/* model.c - Assemble a model from its rules. */
#include "model/model.h"

#include "base/vector.h"
#include "model/choice.h"
#include "model/masks.h"
#include "model/structure.h"

#include <stdlib.h>

/* Nodes and variables that the current rule has met carry its stamp. */
typedef struct {
    int32_t *node_stamp, *var_stamp, *reads;
    int32_t stamp, nreads;
} reader;

static void collect_reads(reader *r, const posi_node *node)
{
    if (node->var == POSI_LEAF || r->node_stamp[node->id] == r->stamp)
        return;
    r->node_stamp[node->id] = r->stamp;
    if (r->var_stamp[node->var] != r->stamp) {
        r->var_stamp[node->var] = r->stamp;
        r->reads[r->nreads++] = node->var;
    }
    for (int32_t i = 0; i < node->count; i++)
        collect_reads(r, node->children[i]);
}

static posi_status link_rules(posi_model *model, posi_error *err)
{
    size_t nvars = (size_t)model->layout->nvars;
    POSI_SCRATCH(int32_t, scratch, 2 * nvars + (size_t)posi_forest_count(model->forest), err);
    reader r = {.reads = scratch, .var_stamp = scratch + nvars, .node_stamp = scratch + 2 * nvars};
    posi_unset_all(model->rule_of, nvars);

    for (int32_t i = 0; i < model->nrules; i++) {
        posi_rule *rule = &model->rules[i];
        r.stamp = i + 1;
        r.nreads = 0;
        collect_reads(&r, rule->root);
        qsort(r.reads, (size_t)r.nreads, sizeof *r.reads, posi_compare_int32);
        rule->nreads = r.nreads;
        POSI_NEED(rule->reads =
                      posi_arena_copy(&model->arena, r.reads, r.nreads * sizeof *r.reads, err));
        POSI_NEED(rule->targets = posi_arena_copy(&model->arena, rule->targets,
                                                  rule->ntargets * sizeof(int32_t), err));
        for (int32_t j = 0; j < rule->nreads; j++)
            model->is_read[rule->reads[j]] = true;
        for (int32_t j = 0; j < rule->ntargets; j++)
            model->rule_of[rule->targets[j]] = i;
    }
    return POSI_OK;
}

/* Going backwards, all the readers of a noise are known by the time its rule is reached. */
static posi_status mark_reward_noise(posi_model *model, posi_error *err)
{
    POSI_SCRATCH(bool, has_effect, (size_t)model->layout->nvars, err);
    for (int32_t r = model->nrules - 1; r >= 0; r--) {
        posi_rule *rule = &model->rules[r];
        rule->for_reward = rule->ntargets > 0;
        for (int32_t i = 0; i < rule->ntargets; i++)
            rule->for_reward &= rule->targets[i] >= model->layout->first[POSI_NOISE] &&
                                !has_effect[rule->targets[i]];
        for (int32_t i = 0; i < rule->nreads; i++)
            has_effect[rule->reads[i]] |= !rule->for_reward && rule->stage != POSI_STAGE_REWARD;
    }
    return POSI_OK;
}

/* The step is the first variable, so only a root can test it. */
static posi_status find_phases(posi_model *model, posi_error *err)
{
    const posi_legality *legality = model->layout->legality;
    size_t count = 1, kept = 1;
    POSI_SCRATCH(int32_t, starts, count, err);
    for (int32_t r = 0; r < model->nrules + (legality ? 2 : 0); r++) {
        const posi_node *root = r < model->nrules ? model->rules[r].root
                                                  : legality->masks->of[r - model->nrules].roots[0];
        if (!root || root->var != model->layout->first[POSI_STEP])
            continue;
        POSI_TRY(POSI_GROW(starts, count + (size_t)root->count, err));
        for (int32_t i = 1; i < root->count; i++)
            starts[count++] = root->starts[i];
    }
    qsort(starts, count, sizeof *starts, posi_compare_int32);
    for (size_t i = 1; i < count && starts[i] < model->layout->horizon; i++)
        if (starts[i] != starts[kept - 1])
            starts[kept++] = starts[i];
    model->structure.nphases = (int32_t)kept;
    model->structure.phases = posi_arena_copy(&model->arena, starts, kept * sizeof *starts, err);
    return model->structure.phases ? POSI_OK : POSI_ELIMIT;
}

posi_status posi_model_new(const char *name, const posi_layout *layout, const posi_forest *forest,
                           int32_t nrules, const posi_rule *rules, posi_model **out,
                           posi_error *err)
{
    g_autoptr(posi_model) model = g_atomic_rc_box_new0(posi_model);
    model->name = g_strdup(name);
    model->layout = posi_layout_ref(layout);
    model->forest = posi_forest_ref(forest);
    POSI_TRY(POSI_NEW(model->rules, (size_t)nrules, err));
    POSI_TRY(POSI_NEW(model->rule_of, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(model->is_read, (size_t)layout->nvars, err));
    for (posi_stage stage = 0; stage < POSI_STAGES; stage++) {
        for (int32_t i = 0; i < nrules; i++)
            if (rules[i].stage == stage)
                model->rules[model->nrules++] = rules[i];
        model->first[stage + 1] = model->nrules;
    }
    POSI_TRY(link_rules(model, err));
    POSI_TRY(mark_reward_noise(model, err));
    POSI_TRY(find_phases(model, err));
    POSI_TRY(posi_structure_traits(model, err));
    POSI_TRY(posi_structure_groups(model, err));
    POSI_TRY(posi_structure_reward_range(model, err));
    model->reads_step = model->is_read[layout->first[POSI_STEP]] ||
                        posi_allows_read(layout, layout->first[POSI_STEP]);
    *out = g_steal_pointer(&model);
    return POSI_OK;
}

static void release(void *data)
{
    posi_model *model = data;
    g_free(model->name);
    posi_layout_unref(model->layout);
    posi_forest_unref(model->forest);
    POSI_FREE(model->rules, model->rule_of, model->is_read);
    posi_model_unref(model->written);
    posi_clauses_unref(model->measures);
    posi_arena_clear(&model->arena);
}
POSI_DEFINE_REFERENCES(posi_model, release)

int32_t posi_model_phase(const posi_model *model, int32_t step)
{
    return posi_last_at_most(model->structure.phases, model->structure.nphases, step);
}

int32_t posi_rule_first_read(const posi_layout *layout, const posi_rule *rule, posi_kind kind)
{
    for (int32_t i = 0; i < rule->nreads; i++)
        if (layout->vars[rule->reads[i]].kind == kind)
            return rule->reads[i];
    return -1;
}

bool posi_rule_reads_move(const posi_model *model, const posi_rule *rule)
{
    for (int32_t i = 0; i < rule->nreads; i++)
        if (model->rule_of[rule->reads[i]] >= model->first[POSI_STAGE_MOVE])
            return true;
    return false;
}

const posi_rule *posi_model_reward_noise(const posi_model *model)
{
    model = posi_model_written(model);
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD)
        if (rule->nreads > 0 && rule->reads[rule->nreads - 1] >= model->layout->first[POSI_NOISE])
            return &model->rules[model->rule_of[rule->reads[rule->nreads - 1]]];
    return NULL;
}

posi_status posi_model_check_order(const posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    for (int32_t v = layout->first[POSI_VISIBLE]; v < layout->nvars; v++)
        if (model->rule_of[v] < 0 && layout->vars[v].kind != POSI_ENDED &&
            (layout->vars[v].kind != POSI_NOISE || model->is_read[v]))
            return posi_fail(err, POSI_EINPUT, "%s has no rule", layout->vars[v].name);
    for (int32_t r = 0; r < model->nrules; r++) {
        const posi_rule *rule = &model->rules[r];
        for (int32_t i = 0; i < rule->ntargets; i++)
            if (model->rule_of[rule->targets[i]] != r)
                return posi_fail(err, POSI_EINPUT, "%s has two rules",
                                 layout->vars[rule->targets[i]].name);
        for (int32_t i = 0; i < rule->nreads; i++)
            if (model->rule_of[rule->reads[i]] >= r)
                return posi_fail(err, POSI_EINPUT, "%s is read before its rule has set it",
                                 layout->vars[rule->reads[i]].name);
    }
    return POSI_OK;
}
