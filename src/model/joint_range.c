/* joint_range.c - Sweep the terms together; below those cases, each takes its own extremes. */
#include "model/joint_range.h"

enum { MOST_WORK = 1000000, DEEPEST = 64 };

typedef struct {
    int32_t seen; /* the first variable that is not swept */
    size_t count;
    posi_range *below, all; /* the first by node, where `known` */
    bool *known;
    int64_t work;
} sweeper;

static posi_range range_below(const sweeper *s, const posi_node *node)
{
    if (node->var == POSI_LEAF)
        return (posi_range){node->mean, node->mean};
    posi_range *own = &s->below[node->id];
    for (int32_t i = 0; !s->known[node->id] && i < node->count; i++) {
        posi_range child = range_below(s, node->children[i]);
        *own = i == 0 ? child : posi_range_union(*own, child);
    }
    s->known[node->id] = true;
    return *own;
}

static posi_status sweep(sweeper *s, const posi_node *const *nodes, int depth, posi_error *err)
{
    uint32_t var = (uint32_t)s->seen;
    s->work += (int64_t)s->count + 10;
    for (size_t t = 0; t < s->count; t++)
        var = MIN(var, (uint32_t)nodes[t]->var);
    if (var == (uint32_t)s->seen || depth == DEEPEST) {
        posi_range sum = {0};
        for (size_t t = 0; t < s->count; t++) {
            posi_range own = range_below(s, nodes[t]);
            sum = (posi_range){sum.low + own.low, sum.high + own.high};
        }
        posi_range_include(&s->all, sum.low);
        posi_range_include(&s->all, sum.high);
        return POSI_OK;
    }
    POSI_SCRATCH(const posi_node *, next, s->count, err);
    POSI_SCRATCH(int32_t, runs, s->count, err);
    for (int32_t value = 0; value < INT32_MAX && s->work <= MOST_WORK;) {
        value = posi_diagram_sweep(nodes, s->count, (int32_t)var, value, runs, next);
        POSI_TRY(sweep(s, next, depth + 1, err));
    }
    return POSI_OK;
}

posi_status posi_term_range(const posi_node *root, posi_range *out, posi_error *err)
{
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(root, &list.nodes, &list.count, err));
    *out = (posi_range){INFINITY, -INFINITY};
    for (int32_t i = 0; i < list.count; i++)
        if (list.nodes[i]->var == POSI_LEAF)
            posi_range_include(out, list.nodes[i]->mean);
    return POSI_OK;
}

posi_status posi_terms_narrow(const posi_layout *layout, const posi_forest *forest, int32_t count,
                              const posi_node *const *terms, posi_range *range, posi_error *err)
{
    if (count < 2)
        return POSI_OK;
    POSI_SCRATCH(posi_range, below, (size_t)posi_forest_count(forest), err);
    POSI_SCRATCH(bool, known, (size_t)posi_forest_count(forest), err);
    sweeper s = {
        layout->first[POSI_EMIT], (size_t)count, below, {INFINITY, -INFINITY}, .known = known};
    POSI_TRY(sweep(&s, terms, 0, err));
    if (s.work <= MOST_WORK)
        *range = (posi_range){MAX(range->low, s.all.low), MIN(range->high, s.all.high)};
    return POSI_OK;
}
