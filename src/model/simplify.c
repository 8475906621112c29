/* simplify.c - Sum out private noise, and split joint rules that are products. */
#include "model/simplify.h"

#include "model/mix.h"

#include <math.h>
#include <string.h>

enum { NO_READER = -1, MANY_READERS = -2 };

static int32_t both_readers(int32_t a, int32_t b)
{
    return a == NO_READER || a == b ? b : b == NO_READER ? a : MANY_READERS;
}

static bool is_noise(const posi_model *model, const posi_rule *rule)
{
    return rule->ntargets > 0 && model->layout->vars[rule->targets[0]].kind == POSI_NOISE;
}

/* Make the model with the rules that still have a root, if they differ from its own. */
static posi_status replace(posi_model **model, posi_rule *rules, int32_t count, posi_error *err)
{
    int32_t kept = 0;
    for (int32_t r = 0; r < count; r++)
        if (rules[r].root)
            rules[kept++] = rules[r];
    const posi_model *old = *model;
    if (kept == old->nrules)
        return POSI_OK;
    posi_model *changed;
    POSI_TRY(posi_model_new(old->name, old->layout, old->forest, kept, rules, &changed, err));
    posi_model_unref(*model);
    *model = changed;
    return POSI_OK;
}

/* Going backwards, all the readers of a noise are known by the time its rule is reached. */
static posi_status sum_out_noise(posi_model **model, bool keep_reward_noise, posi_error *err)
{
    const posi_model *old = *model;
    POSI_SCRATCH(posi_rule, rules, (size_t)old->nrules, err);
    POSI_SCRATCH(int32_t, reader, (size_t)old->layout->nvars, err);
    memcpy(rules, old->rules, (size_t)old->nrules * sizeof *rules);
    for (int32_t v = 0; v < old->layout->nvars; v++)
        reader[v] = NO_READER;
    g_auto(posi_mixer) m = {.layout = old->layout,
                            .forest = old->forest,
                            .budget = 2e5 + 64.0 * (double)posi_forest_size(old->forest)};

    for (int32_t r = old->nrules - 1; r >= 0; r--) {
        posi_rule *rule = &rules[r];
        int32_t sole = is_noise(old, rule) ? NO_READER : MANY_READERS, heir = r;
        for (int32_t i = 0; i < rule->ntargets; i++)
            sole = both_readers(sole, reader[rule->targets[i]]);
        const posi_node *mixed = NULL;
        if (sole >= 0 && !(keep_reward_noise && rules[sole].stage == POSI_STAGE_REWARD))
            POSI_TRY(posi_mix(&m, rule, rules[sole].root, &mixed, err));
        if (mixed)
            rules[sole].root = mixed;
        if (sole == NO_READER || mixed) {
            rule->root = NULL;
            heir = sole;
        }
        for (int32_t i = 0; i < rule->nreads; i++)
            reader[rule->reads[i]] = both_readers(reader[rule->reads[i]], heir);
    }
    return replace(model, rules, old->nrules, err);
}

typedef struct {
    posi_snapper *snapper;
    int32_t target;
} projection;

static posi_status marginal(void *context, posi_forest *forest, const posi_node *leaf,
                            const posi_node **out, posi_error *err)
{
    const projection *onto = context;
    POSI_SCRATCH(int32_t, values, (size_t)leaf->count, err);
    for (int32_t i = 0; i < leaf->count; i++)
        values[i] = leaf->values[(size_t)i * leaf->width + onto->target];
    POSI_TRY(posi_diagram_leaf(forest, 1, leaf->count, values, leaf->probs, out, err));
    return posi_snap(onto->snapper, out, err);
}

/* A product's sorted entries count through its marginals' entries, the last target fastest. */
static posi_status is_product(posi_snapper *s, posi_forest *forest, const posi_node *leaf,
                              bool *product, posi_error *err)
{
    POSI_SCRATCH(double, ratio, (size_t)leaf->count, err);
    memcpy(ratio, leaf->probs, (size_t)leaf->count * sizeof *ratio);
    int64_t stride = 1;
    for (int32_t t = leaf->width - 1; t >= 0 && stride <= leaf->count; t--) {
        const posi_node *part;
        POSI_TRY(marginal(&(projection){s, t}, forest, leaf, &part, err));
        for (int32_t i = 0; i < leaf->count; i++)
            ratio[i] /= part->probs[i / stride % part->count];
        stride *= part->count;
    }
    *product = stride == leaf->count;
    for (int32_t i = 0; i < leaf->count; i++)
        *product = *product && fabs(ratio[i] - 1) <= 1e-12;
    return POSI_OK;
}

static posi_status all_products(posi_snapper *s, posi_forest *forest, const posi_node *root,
                                bool *product, posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    int32_t count;
    POSI_TRY(posi_diagram_nodes(root, &nodes, &count, err));
    *product = true;
    for (int32_t i = 0; i < count && *product; i++)
        if (nodes[i]->var == POSI_LEAF)
            POSI_TRY(is_product(s, forest, nodes[i], product, err));
    return POSI_OK;
}

static posi_status split_products(posi_model **model, bool only_noise, posi_error *err)
{
    const posi_model *old = *model;
    g_auto(posi_snapper) s = {0};
    POSI_SCRATCH(posi_rule, rules, (size_t)old->nrules + (size_t)old->layout->nvars, err);
    int32_t count = 0;
    for (const posi_rule *rule = old->rules; rule < old->rules + old->nrules; rule++) {
        bool product = false;
        if (rule->ntargets > 1 && (!only_noise || is_noise(old, rule)))
            POSI_TRY(all_products(&s, old->forest, rule->root, &product, err));
        if (!product)
            rules[count++] = *rule;
        for (int32_t t = 0; product && t < rule->ntargets; t++) {
            posi_rule *part = &rules[count++];
            *part = (posi_rule){rule->stage, 1, rule->targets + t, .place = rule->place};
            posi_rewrite how = {.leaf = marginal, .context = &(projection){&s, t}};
            POSI_TRY(posi_diagram_rebuild(old->forest, rule->root, &how, &part->root, err));
        }
    }
    return replace(model, rules, count, err);
}

posi_status posi_model_simplify(posi_model **model, bool keep_reward_noise, posi_error *err)
{
    g_autoptr(posi_model) written = NULL;
    if (posi_layout_count((*model)->layout, POSI_NOISE) > 0) {
        POSI_TRY(split_products(model, true, err));
        written = posi_model_ref(*model);
        POSI_TRY(sum_out_noise(model, keep_reward_noise, err));
    }
    bool lost_noise = written && written != *model;
    POSI_TRY(split_products(model, false, err));
    if (lost_noise)
        (*model)->written = g_steal_pointer(&written);
    return POSI_OK;
}

posi_status posi_model_simplified(const posi_model *model, bool keep_reward_noise, posi_model **out,
                                  posi_error *err)
{
    const posi_model *from = posi_model_written(model);
    g_autoptr(posi_forest) forest = NULL;
    g_autoptr(posi_model) copy = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(posi_rule, rules, (size_t)from->nrules, err);
    for (int32_t r = 0; r < from->nrules; r++) {
        rules[r] = from->rules[r];
        POSI_TRY(posi_diagram_rebuild(forest, rules[r].root, NULL, &rules[r].root, err));
    }
    POSI_TRY(posi_model_new(from->name, from->layout, forest, from->nrules, rules, &copy, err));
    POSI_TRY(posi_model_simplify(&copy, keep_reward_noise, err));
    *out = g_steal_pointer(&copy);
    return POSI_OK;
}
