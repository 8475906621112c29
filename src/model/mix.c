/* mix.c - Sum a rule's targets out of a diagram that reads them. */
#include "model/mix.h"

#include <string.h>

void posi_mixer_clear(posi_mixer *m)
{
    posi_snapper_clear(&m->snapper);
    posi_index_clear(&m->seen);
    posi_free(m->made);
}

/* The mean of leaves[i], each weighted by entry i of `noise`. Equal means stay exactly equal. */
static posi_status mix_means(posi_mixer *m, const posi_node *noise, const posi_node *const *leaves,
                             const posi_node **out, posi_error *err)
{
    double mean = 0;
    bool equal = true;
    for (int32_t i = 0; i < noise->count; i++) {
        mean += noise->probs[i] * leaves[i]->mean;
        equal = equal && leaves[i]->mean == leaves[0]->mean;
    }
    return posi_diagram_amounts(m->forest, 1, equal ? &leaves[0]->mean : &mean, &(double){1}, out,
                                err);
}

/* The mixture of leaves[i], each weighted by entry i of `noise`. */
static posi_status mix_leaves(posi_mixer *m, const posi_node *noise, const posi_node *const *leaves,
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
    posi_forest *forest = m->forest;
    POSI_TRY(
        width ? posi_diagram_leaf(forest, (int32_t)width, (int32_t)count, (void *)outcomes, weights,
                                  out, err)
              : posi_diagram_amounts(forest, (int32_t)count, (void *)outcomes, weights, out, err));
    return posi_snap(&m->snapper, out, err);
}

/* Take the branches of a reader that entry i of the noise's leaf decides. */
static const posi_node *follow(const posi_mixer *m, const posi_node *noise, int32_t i,
                               const posi_node *node)
{
    for (int32_t j = 0; j < noise->width; j++) {
        if (node->var == m->rule->targets[j]) {
            node = posi_diagram_child(node, noise->values[(size_t)i * noise->width + j]);
            j = -1;
        }
    }
    return node;
}

/* The place of entry i among all joint values of the targets, first target slowest. */
static int32_t joint_value(const posi_mixer *m, const posi_node *noise, int32_t i)
{
    int32_t code = 0;
    for (int32_t j = 0; j < noise->width; j++)
        code = code * m->layout->vars[m->rule->targets[j]].size +
               noise->values[(size_t)i * noise->width + j];
    return code;
}

static posi_status mix(posi_mixer *m, const posi_node *const *nodes, int32_t count,
                       const posi_node **out, posi_error *err);

/* Split all the nodes on `var`, at every value at which one of them changes. */
static posi_status mix_test(posi_mixer *m, int32_t var, const posi_node *const *nodes,
                            int32_t count, const posi_node **out, posi_error *err)
{
    posi_auto const posi_node **children = NULL;
    posi_auto int32_t *starts = NULL;
    POSI_SCRATCH(const posi_node *, below, (size_t)count, err);
    POSI_SCRATCH(int32_t, run, (size_t)count, err);
    int32_t n = 0;
    for (int32_t value = 0, end; value < INT32_MAX && m->budget >= 0; value = end) {
        end = posi_diagram_sweep(nodes, (size_t)count, var, value, run, below);
        POSI_TRY(POSI_GROW(starts, (size_t)n + 1, err));
        POSI_TRY(POSI_GROW(children, (size_t)n + 1, err));
        starts[n] = value;
        POSI_TRY(mix(m, below, count, &children[n++], err));
    }
    return posi_diagram_test(m->forest, var, n, starts, children, out, err);
}

/* nodes[0] is in the rule's diagram. It is followed by one node of the reader, or by one for each
 * joint value of the targets, or, once it is a leaf, by one for each of its entries. The result is
 * meaningless if the budget runs out. */
static posi_status mix(posi_mixer *m, const posi_node *const *nodes, int32_t count,
                       const posi_node **out, posi_error *err)
{
    const posi_node *noise = nodes[0];
    posi_auto const posi_node **followed = NULL;
    if (noise->var == POSI_LEAF) {
        POSI_TRY(POSI_NEW(followed, (size_t)noise->count + 1, err));
        followed[0] = noise;
        for (int32_t i = 0; i < noise->count; i++) {
            int32_t at = count == 2 ? 0 : count - 1 == noise->count ? i : joint_value(m, noise, i);
            followed[i + 1] = follow(m, noise, i, nodes[at + 1]);
        }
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
    POSI_TRY(var < INT32_MAX ? mix_test(m, var, nodes, count, out, err)
                             : (m->means ? mix_means : mix_leaves)(m, noise, nodes + 1, out, err));
    m->made[id] = *out;
    return POSI_OK;
}

typedef struct {
    const posi_mixer *mixer;
    int32_t code;
} outcome;

static int32_t target_value(void *context, int32_t var)
{
    const outcome *o = context;
    const posi_rule *rule = o->mixer->rule;
    int32_t code = o->code;
    for (int32_t j = rule->ntargets - 1; j >= 0; j--) {
        int32_t size = o->mixer->layout->vars[rule->targets[j]].size;
        if (rule->targets[j] == var)
            return code % size;
        code /= size;
    }
    return -1;
}

/* The reader tests a target before the rule's diagram has reached a leaf, so it is first split
 * into its cofactors: one diagram for each joint value of the targets. */
static posi_status mix_cofactors(posi_mixer *m, const posi_node *reader, const posi_node **out,
                                 posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    int32_t size;
    double count = 1;
    POSI_TRY(posi_diagram_nodes(reader, &nodes, &size, err));
    for (int32_t j = 0; j < m->rule->ntargets; j++)
        count *= m->layout->vars[m->rule->targets[j]].size;
    m->budget -= count * size;
    if (m->budget < 0)
        return POSI_OK;
    POSI_TRY(POSI_GROW(nodes, (size_t)count + 1, err));
    nodes[0] = m->rule->root;
    for (int32_t code = 0; code < count; code++) {
        posi_rewrite how = {.fix = target_value, .context = &(outcome){m, code}};
        POSI_TRY(posi_diagram_rebuild(m->forest, reader, &how, &nodes[code + 1], err));
    }
    return mix(m, nodes, (int32_t)count + 1, out, err);
}

posi_status posi_mix(posi_mixer *m, const posi_rule *rule, const posi_node *reader,
                     const posi_node **out, posi_error *err)
{
    bool reads_later = false;
    for (int32_t j = 0; j < rule->ntargets && rule->nreads > 0; j++)
        reads_later |= rule->reads[rule->nreads - 1] > rule->targets[j];
    m->rule = rule;
    posi_index_reset(&m->seen);
    if (m->budget >= 0)
        POSI_TRY(reads_later ? mix_cofactors(m, reader, out, err)
                             : mix(m, (const posi_node *[]){rule->root, reader}, 2, out, err));
    if (m->budget < 0)
        *out = NULL;
    return POSI_OK;
}
