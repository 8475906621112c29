/* simplify.c - Sum out private noise, and split joint rules that are products. */
#include "model/simplify.h"

#include "base/index.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Leaves that are computed here are equal in theory but differ by rounding, which would look like
 * a dependence. The first of those that agree to about 13 digits stands for them all. */
typedef struct {
    posi_forest *forest;
    posi_index seen;
    const posi_node **leaves;
    int64_t *key;
} snapper;

static void snapper_clear(snapper *s)
{
    posi_index_clear(&s->seen);
    posi_free(s->leaves);
    posi_free(s->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(snapper, snapper_clear)

static posi_status snap(snapper *s, const posi_node **leaf, posi_error *err)
{
    const posi_node *node = *leaf;
    size_t n = (size_t)node->count, width = (size_t)node->width, cells = 1 + n * (width + 2);
    POSI_TRY(POSI_GROW(s->key, cells, err));
    int64_t *key = s->key;
    *key++ = node->width;
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < width; j++)
            *key++ = node->values[i * width + j];
        memcpy(key++, width ? &(double){0} : &node->amounts[i], sizeof *key);
        memcpy(key, &node->probs[i], sizeof *key);
        *key = node->probs[i] < 1e-3 ? -(*key >> 12) : llround(node->probs[i] * 1e13);
        key++;
    }
    int32_t id;
    bool added;
    POSI_TRY(posi_index_add(&s->seen, s->key, cells * sizeof *key, &id, &added, err));
    POSI_TRY(POSI_GROW(s->leaves, (size_t)id + 1, err));
    if (added)
        s->leaves[id] = node;
    *leaf = s->leaves[id];
    return POSI_OK;
}

/* Summing out noise can make a small diagram exponentially larger, so it has a budget. */
typedef struct {
    snapper snapper;
    const posi_rule *noise;
    posi_index seen;
    const posi_node **made;
    double budget;
} mixer;

static void mixer_clear(mixer *m)
{
    snapper_clear(&m->snapper);
    posi_index_clear(&m->seen);
    posi_free(m->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(mixer, mixer_clear)

/* The mixture of leaves[i], each weighted by entry i of `noise`. */
static posi_status mix_leaves(mixer *m, const posi_node *noise, const posi_node *const *leaves,
                              const posi_node **out, posi_error *err)
{
    size_t count = 0, width = (size_t)leaves[0]->width;
    size_t size = width ? width * sizeof(int32_t) : sizeof(double);
    posi_auto double *weights = NULL;
    posi_auto char *outcomes = NULL;
    for (int32_t i = 0; i < noise->count; i++) {
        const posi_node *leaf = leaves[i];
        POSI_TRY(POSI_GROW(weights, count + (size_t)leaf->count, err));
        POSI_TRY(POSI_GROW(outcomes, (count + (size_t)leaf->count) * size, err));
        memcpy(outcomes + count * size, width ? (const void *)leaf->values : leaf->amounts,
               (size_t)leaf->count * size);
        for (int32_t j = 0; j < leaf->count; j++)
            weights[count++] = noise->probs[i] * leaf->probs[j];
    }
    m->budget -= (double)count;
    posi_forest *forest = m->snapper.forest;
    POSI_TRY(
        width ? posi_diagram_leaf(forest, (int32_t)width, (int32_t)count, (void *)outcomes, weights,
                                  out, err)
              : posi_diagram_amounts(forest, (int32_t)count, (void *)outcomes, weights, out, err));
    return snap(&m->snapper, out, err);
}

/* Take the branches of a reader that entry i of the noise's leaf decides. */
static const posi_node *follow(const mixer *m, const posi_node *noise, int32_t i,
                               const posi_node *node)
{
    for (int32_t j = 0; j < noise->width; j++) {
        if (node->var == m->noise->targets[j]) {
            node = posi_diagram_child(node, noise->values[(size_t)i * noise->width + j]);
            j = -1;
        }
    }
    return node;
}

static posi_status mix(mixer *m, const posi_node *const *nodes, int32_t count,
                       const posi_node **out, posi_error *err);

/* Split all the nodes on `var`, at every value at which one of them changes. */
static posi_status mix_test(mixer *m, int32_t var, const posi_node *const *nodes, int32_t count,
                            const posi_node **out, posi_error *err)
{
    posi_auto const posi_node **below = NULL;
    posi_auto const posi_node **children = NULL;
    posi_auto int32_t *starts = NULL;
    posi_auto int32_t *run = NULL;
    POSI_TRY(POSI_NEW(below, (size_t)count, err));
    POSI_TRY(POSI_NEW(run, (size_t)count, err));
    int32_t n = 0;
    for (int32_t value = 0, end; value < INT32_MAX && m->budget >= 0; value = end) {
        end = posi_diagram_sweep(nodes, (size_t)count, var, value, run, below);
        POSI_TRY(POSI_GROW(starts, (size_t)n + 1, err));
        POSI_TRY(POSI_GROW(children, (size_t)n + 1, err));
        starts[n] = value;
        POSI_TRY(mix(m, below, count, &children[n++], err));
    }
    return posi_diagram_test(m->snapper.forest, var, n, starts, children, out, err);
}

/* nodes[0] is in the noise's diagram. It is followed by one node of the reader, or, once it is a
 * leaf, by one for each of its entries. The result is meaningless if the budget runs out. */
static posi_status mix(mixer *m, const posi_node *const *nodes, int32_t count,
                       const posi_node **out, posi_error *err)
{
    const posi_node *noise = nodes[0];
    posi_auto const posi_node **followed = NULL;
    if (noise->var == POSI_LEAF) {
        POSI_TRY(POSI_NEW(followed, (size_t)noise->count + 1, err));
        followed[0] = noise;
        for (int32_t i = 0; i < noise->count; i++)
            followed[i + 1] = follow(m, noise, i, nodes[MIN(i + 1, count - 1)]);
        nodes = followed;
        count = noise->count + 1;
    }
    m->budget -= count;
    int32_t id, var = INT32_MAX;
    bool added;
    POSI_TRY(posi_index_add(&m->seen, nodes, count * sizeof *nodes, &id, &added, err));
    POSI_TRY(POSI_GROW(m->made, (size_t)id + 1, err));
    if (!added) {
        *out = m->made[id];
        return POSI_OK;
    }
    for (int32_t i = 0; i < count; i++)
        if (nodes[i]->var != POSI_LEAF)
            var = MIN(var, nodes[i]->var);
    POSI_TRY(var == INT32_MAX ? mix_leaves(m, noise, nodes + 1, out, err)
                              : mix_test(m, var, nodes, count, out, err));
    m->made[id] = *out;
    return POSI_OK;
}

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
static posi_status sum_out_noise(posi_model **model, posi_error *err)
{
    const posi_model *old = *model;
    posi_auto posi_rule *rules = NULL;
    posi_auto int32_t *reader = NULL;
    POSI_TRY(POSI_NEW(rules, (size_t)old->nrules, err));
    POSI_TRY(POSI_NEW(reader, (size_t)old->layout->nvars, err));
    memcpy(rules, old->rules, (size_t)old->nrules * sizeof *rules);
    for (int32_t v = 0; v < old->layout->nvars; v++)
        reader[v] = NO_READER;
    g_auto(mixer) m = {.snapper.forest = old->forest,
                       .budget = 2e5 + 64.0 * (double)posi_forest_size(old->forest)};

    for (int32_t r = old->nrules - 1; r >= 0; r--) {
        posi_rule *rule = &rules[r];
        int32_t sole = is_noise(old, rule) ? NO_READER : MANY_READERS, heir = r;
        for (int32_t i = 0; i < rule->ntargets; i++)
            sole = both_readers(sole, reader[rule->targets[i]]);
        const posi_node *mixed = NULL;
        if (sole >= 0 && m.budget >= 0) {
            m.noise = rule;
            posi_index_reset(&m.seen);
            POSI_TRY(mix(&m, (const posi_node *[]){rule->root, rules[sole].root}, 2, &mixed, err));
        }
        if (mixed && m.budget >= 0)
            rules[sole].root = mixed;
        if (sole == NO_READER || (mixed && m.budget >= 0)) {
            rule->root = NULL;
            heir = sole;
        }
        for (int32_t i = 0; i < rule->nreads; i++)
            reader[rule->reads[i]] = both_readers(reader[rule->reads[i]], heir);
    }
    return replace(model, rules, old->nrules, err);
}

typedef struct {
    snapper *snapper;
    int32_t target;
} projection;

static posi_status marginal(void *context, posi_forest *forest, const posi_node *leaf,
                            const posi_node **out, posi_error *err)
{
    const projection *onto = context;
    posi_auto int32_t *values = NULL;
    POSI_TRY(POSI_NEW(values, (size_t)leaf->count, err));
    for (int32_t i = 0; i < leaf->count; i++)
        values[i] = leaf->values[(size_t)i * leaf->width + onto->target];
    POSI_TRY(posi_diagram_leaf(forest, 1, leaf->count, values, leaf->probs, out, err));
    return snap(onto->snapper, out, err);
}

/* A product's sorted entries count through its marginals' entries, the last target fastest. */
static posi_status is_product(snapper *s, const posi_node *leaf, bool *product, posi_error *err)
{
    posi_auto double *ratio = NULL;
    POSI_TRY(POSI_NEW(ratio, (size_t)leaf->count, err));
    memcpy(ratio, leaf->probs, (size_t)leaf->count * sizeof *ratio);
    int64_t stride = 1;
    for (int32_t t = leaf->width - 1; t >= 0 && stride <= leaf->count; t--) {
        const posi_node *part;
        POSI_TRY(marginal(&(projection){s, t}, s->forest, leaf, &part, err));
        for (int32_t i = 0; i < leaf->count; i++)
            ratio[i] /= part->probs[i / stride % part->count];
        stride *= part->count;
    }
    *product = stride == leaf->count;
    for (int32_t i = 0; i < leaf->count; i++)
        *product = *product && fabs(ratio[i] - 1) <= 1e-12;
    return POSI_OK;
}

static posi_status all_products(snapper *s, const posi_node *root, bool *product, posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    int32_t count;
    POSI_TRY(posi_diagram_nodes(root, &nodes, &count, err));
    *product = true;
    for (int32_t i = 0; i < count && *product; i++)
        if (nodes[i]->var == POSI_LEAF)
            POSI_TRY(is_product(s, nodes[i], product, err));
    return POSI_OK;
}

static posi_status split_products(posi_model **model, bool only_noise, posi_error *err)
{
    const posi_model *old = *model;
    g_auto(snapper) s = {.forest = old->forest};
    posi_auto posi_rule *rules = NULL;
    POSI_TRY(POSI_NEW(rules, (size_t)old->nrules + (size_t)old->layout->nvars, err));
    int32_t count = 0;
    for (const posi_rule *rule = old->rules; rule < old->rules + old->nrules; rule++) {
        bool product = false;
        if (rule->ntargets > 1 && (!only_noise || is_noise(old, rule)))
            POSI_TRY(all_products(&s, rule->root, &product, err));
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

posi_status posi_model_simplify(posi_model **model, posi_error *err)
{
    g_autoptr(posi_model) written = NULL;
    if (posi_layout_count((*model)->layout, POSI_NOISE) > 0) {
        POSI_TRY(split_products(model, true, err));
        written = posi_model_ref(*model);
        POSI_TRY(sum_out_noise(model, err));
    }
    bool lost_noise = written && written != *model;
    POSI_TRY(split_products(model, false, err));
    if (lost_noise)
        (*model)->written = g_steal_pointer(&written);
    return POSI_OK;
}
