/* diagram.c - Hash-consed decision diagrams. */
#include "model/diagram.h"

#include "base/index.h"
#include "base/limits.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t hash;
    const posi_node *node;
} slot;

/* An entry of a leaf, before sorting. */
typedef struct {
    const int32_t *values;
    int32_t width, rank;
    double amount, weight;
} entry;

struct posi_forest {
    posi_arena arena;
    slot *slots;
    size_t mask, size;
    int32_t count;
    entry *entries; /* scratch, as are the two arrays of the node being made */
    void *keys, *data;
};

posi_status posi_forest_new(posi_forest **out, posi_error *err)
{
    slot *slots;
    POSI_TRY(POSI_NEW(slots, 64, err));
    *out = g_atomic_rc_box_new0(posi_forest);
    **out = (posi_forest){.slots = slots, .mask = 63};
    return POSI_OK;
}

static void release(void *data)
{
    posi_forest *forest = data;
    posi_arena_clear(&forest->arena);
    POSI_FREE(forest->slots, forest->entries, forest->keys, forest->data);
}
POSI_DEFINE_REFERENCES(posi_forest, release)

int32_t posi_forest_count(const posi_forest *forest)
{
    return forest->count;
}

size_t posi_forest_size(const posi_forest *forest)
{
    return forest->size;
}

/* A node's two arrays, as bytes: starts and children, or outcomes and probabilities. */
typedef struct {
    const void *keys, *data;
    size_t keys_size, data_size;
} contents;

static contents contents_of(const posi_node *node)
{
    size_t n = (size_t)node->count;
    if (node->var != POSI_LEAF)
        return (contents){node->starts, node->children, n * sizeof(int32_t), n * sizeof(void *)};
    if (node->width == 0)
        return (contents){node->amounts, node->probs, n * sizeof(double), n * sizeof(double)};
    return (contents){node->values, node->probs, n * (size_t)node->width * sizeof(int32_t),
                      n * sizeof(double)};
}

static bool same_node(const posi_node *a, const posi_node *b)
{
    if (a->var != b->var || a->count != b->count || (a->var == POSI_LEAF && a->width != b->width))
        return false;
    contents x = contents_of(a), y = contents_of(b);
    return memcmp(x.keys, y.keys, x.keys_size) == 0 && memcmp(x.data, y.data, x.data_size) == 0;
}

static posi_status enlarge(posi_forest *forest, posi_error *err)
{
    size_t mask = 2 * forest->mask + 1;
    slot *slots;
    POSI_TRY(POSI_NEW(slots, mask + 1, err));
    for (size_t i = 0; i <= forest->mask; i++) {
        if (!forest->slots[i].node)
            continue;
        size_t at = forest->slots[i].hash;
        while (slots[at & mask].node)
            at++;
        slots[at & mask] = forest->slots[i];
    }
    posi_free(forest->slots);
    forest->slots = slots;
    forest->mask = mask;
    return POSI_OK;
}

static posi_status store(posi_forest *forest, const posi_node *like, const posi_node **out,
                         posi_error *err)
{
    if (forest->size + (size_t)like->count > POSI_MAX_MODEL_SIZE)
        return posi_fail(err, POSI_ELIMIT,
                         "the model's rules pass the limit of 2^28 edges and leaf entries");
    if (like->depth > POSI_MAX_RULE_DEPTH)
        return posi_fail(err, POSI_ELIMIT, "one rule reads more than the limit of %d variables",
                         POSI_MAX_RULE_DEPTH);
    contents c = contents_of(like);
    bool is_long = like->var == POSI_LEAF && like->count > POSI_LONG_LEAF;
    size_t data_room = c.data_size * (is_long ? 2 : 1);
    posi_node *node =
        posi_arena_alloc(&forest->arena, 1, sizeof *node + data_room + c.keys_size, err);
    POSI_NEED(node);
    *node = *like;
    node->id = forest->count++;
    void *data = memcpy(node + 1, c.data, c.data_size);
    void *keys = memcpy((char *)data + data_room, c.keys, c.keys_size);
    for (int32_t i = 1; is_long && i < like->count; i++) {
        double *sums = (double *)data + like->count;
        sums[i] = sums[i - 1] + like->probs[i - 1];
    }
    if (node->var != POSI_LEAF) {
        node->starts = keys;
        node->children = data;
    } else {
        node->probs = data;
        node->values = node->width ? keys : NULL;
        node->amounts = node->width ? NULL : keys;
    }
    forest->size += (size_t)node->count;
    *out = node;
    return POSI_OK;
}

/* The forest's node that equals `like`, made if it is new. */
static posi_status intern(posi_forest *forest, const posi_node *like, const posi_node **out,
                          posi_error *err)
{
    if ((size_t)forest->count > forest->mask / 2)
        POSI_TRY(enlarge(forest, err));
    contents c = contents_of(like);
    uint64_t hash = posi_hash(c.keys, c.keys_size) * 31 + posi_hash(c.data, c.data_size) +
                    posi_hash(&like->var, sizeof like->var);
    for (size_t at = hash;; at++) {
        slot *s = &forest->slots[at & forest->mask];
        if (!s->node) {
            POSI_TRY(store(forest, like, &s->node, err));
            s->hash = hash;
        } else if (s->hash != hash || !same_node(s->node, like)) {
            continue;
        }
        *out = s->node;
        return POSI_OK;
    }
}

static int compare_outcomes(const entry *a, const entry *b)
{
    for (int32_t i = 0; i < a->width; i++)
        if (a->values[i] != b->values[i])
            return a->values[i] < b->values[i] ? -1 : 1;
    return (a->amount > b->amount) - (a->amount < b->amount);
}

/* Repeats keep their order, so that their sum does not depend on the sorting routine. */
static int compare_entries(const void *a, const void *b)
{
    int order = compare_outcomes(a, b);
    return order ? order : ((const entry *)a)->rank - ((const entry *)b)->rank;
}

/* Sort the entries and add up repeats; return how many remain. */
static int32_t merge_entries(entry *entries, int32_t count)
{
    int32_t ordered = 1;
    while (ordered < count && compare_outcomes(&entries[ordered - 1], &entries[ordered]) < 0)
        ordered++;
    if (ordered >= count)
        return count;
    qsort(entries, (size_t)count, sizeof *entries, compare_entries);
    int32_t kept = 1;
    for (int32_t i = 1; i < count; i++) {
        if (compare_outcomes(&entries[kept - 1], &entries[i]) == 0)
            entries[kept - 1].weight += entries[i].weight;
        else
            entries[kept++] = entries[i];
    }
    return kept;
}

static posi_status make_leaf(posi_forest *forest, int32_t width, int32_t count,
                             const int32_t *values, const double *amounts, const double *weights,
                             const posi_node **out, posi_error *err)
{
    POSI_TRY(POSI_GROW(forest->entries, (size_t)count, err));
    int32_t n = 0;
    for (int32_t i = 0; i < count; i++) {
        /* Adding 0 turns -0 into 0, so that equal amounts have equal bytes. */
        if (weights[i] > 0)
            forest->entries[n++] = (entry){width ? values + (size_t)i * width : NULL, width, i,
                                           width ? 0 : amounts[i] + 0.0, weights[i]};
    }
    if (n == 0)
        return posi_fail(err, POSI_EINPUT, "a distribution has no possible outcome");
    n = merge_entries(forest->entries, n);

    size_t outcome_size = width ? width * sizeof(int32_t) : sizeof(double);
    POSI_TRY(posi_grow(&forest->keys, (size_t)n, outcome_size, err));
    POSI_TRY(posi_grow(&forest->data, (size_t)n, sizeof(double), err));
    double *probs = forest->data, total = 0, mean = 0;
    for (int32_t i = 0; i < n; i++)
        total += forest->entries[i].weight;
    /* A sum that misses 1 only by rounding is left alone, so saving changes no bit. */
    if (n > 1 && ABS(total - 1) <= (n + 2) * DBL_EPSILON)
        total = 1;
    for (int32_t i = 0; i < n; i++) {
        const entry *e = &forest->entries[i];
        memcpy((char *)forest->keys + i * outcome_size,
               width ? (const void *)e->values : (const void *)&e->amount, outcome_size);
        probs[i] = MIN(e->weight / total, 1);
        mean += probs[i] * e->amount;
    }
    posi_node like = {.var = POSI_LEAF, .count = n};
    like.probs = probs;
    like.values = forest->keys;
    like.amounts = forest->keys;
    like.mean = mean;
    like.width = width;
    return intern(forest, &like, out, err);
}

posi_status posi_diagram_leaf(posi_forest *forest, int32_t width, int32_t count,
                              const int32_t *values, const double *weights, const posi_node **out,
                              posi_error *err)
{
    return make_leaf(forest, width, count, values, NULL, weights, out, err);
}

posi_status posi_diagram_amounts(posi_forest *forest, int32_t count, const double *amounts,
                                 const double *weights, const posi_node **out, posi_error *err)
{
    return make_leaf(forest, 0, count, NULL, amounts, weights, out, err);
}

posi_status posi_diagram_test(posi_forest *forest, int32_t var, int32_t count,
                              const int32_t *starts, const posi_node *const *children,
                              const posi_node **out, posi_error *err)
{
    POSI_TRY(posi_grow(&forest->keys, (size_t)count, sizeof(int32_t), err));
    POSI_TRY(posi_grow(&forest->data, (size_t)count, sizeof(void *), err));
    int32_t *run_starts = forest->keys, n = 0, depth = 0;
    const posi_node **run_children = forest->data;
    for (int32_t i = 0; i < count; i++) {
        if (!children[i] || (n > 0 && children[i] == run_children[n - 1]))
            continue;
        g_assert(children[i]->var == POSI_LEAF || children[i]->var > var);
        run_starts[n] = n == 0 ? 0 : starts ? starts[i] : i;
        run_children[n++] = children[i];
        depth = MAX(depth, children[i]->depth);
    }
    if (n < 2) {
        *out = n ? run_children[0] : NULL;
        return POSI_OK;
    }
    posi_node like = {.var = var, .count = n, .depth = depth + 1};
    like.starts = run_starts;
    like.children = run_children;
    return intern(forest, &like, out, err);
}

/* What a walk knows of each node that it has met. A diagram's nodes are mostly made in a row, so
 * keeping them in pages of neighbouring ids spares most misses of the cache. */
enum { PAGE = 16 };

typedef struct {
    const posi_node *made;
    bool met;
} note;

typedef struct {
    posi_index pages;
    note *notes;
} memo;

static void memo_clear(memo *m)
{
    posi_index_clear(&m->pages);
    posi_free(m->notes);
}

/* Set `at` to the place of the node's note, and `first` to whether this is the first visit. */
static posi_status visit(memo *m, const posi_node *node, size_t *at, bool *first, posi_error *err)
{
    int32_t key = node->id / PAGE, page;
    POSI_TRY(posi_index_add(&m->pages, &key, sizeof key, &page, NULL, err));
    POSI_TRY(POSI_GROW(m->notes, ((size_t)page + 1) * PAGE, err));
    *at = (size_t)page * PAGE + (size_t)node->id % PAGE;
    *first = !m->notes[*at].met;
    m->notes[*at].met = true;
    return POSI_OK;
}

typedef struct {
    memo seen;
    const posi_node **nodes;
    int32_t count;
} listing;

static posi_status list_below(listing *list, const posi_node *node, posi_error *err)
{
    size_t at;
    bool first;
    POSI_TRY(visit(&list->seen, node, &at, &first, err));
    if (!first)
        return POSI_OK;
    for (int32_t i = 0; node->var != POSI_LEAF && i < node->count; i++)
        POSI_TRY(list_below(list, node->children[i], err));
    return POSI_APPEND(list->nodes, list->count, err, node);
}

posi_status posi_diagram_nodes(const posi_node *root, const posi_node ***out, int32_t *count,
                               posi_error *err)
{
    listing list = {0};
    posi_status status = list_below(&list, root, err);
    memo_clear(&list.seen);
    if (status != POSI_OK)
        g_clear_pointer(&list.nodes, posi_free);
    *out = list.nodes;
    *count = list.count;
    return status;
}

typedef struct {
    posi_forest *forest;
    posi_rewrite how;
    memo seen;
    const posi_node **stack; /* the children of the nodes under way */
    size_t top;
} rebuilder;

static posi_status rebuild(rebuilder *r, const posi_node *node, const posi_node **out,
                           posi_error *err);

static posi_status rebuild_test(rebuilder *r, const posi_node *node, const posi_node **out,
                                posi_error *err)
{
    int32_t fixed = r->how.fix ? r->how.fix(r->how.context, node->var) : -1;
    if (fixed >= 0)
        return rebuild(r, posi_diagram_child(node, fixed), out, err);
    size_t base = r->top;
    r->top += (size_t)node->count;
    POSI_TRY(POSI_GROW(r->stack, r->top, err));
    for (int32_t i = 0; i < node->count; i++) {
        const posi_node *child;
        POSI_TRY(rebuild(r, node->children[i], &child, err));
        r->stack[base + i] = child;
    }
    r->top = base;
    int32_t var = r->how.rename ? r->how.rename(r->how.context, node->var) : node->var;
    return posi_diagram_test(r->forest, var, node->count, node->starts, r->stack + base, out, err);
}

static posi_status rebuild(rebuilder *r, const posi_node *node, const posi_node **out,
                           posi_error *err)
{
    size_t at;
    bool first;
    POSI_TRY(visit(&r->seen, node, &at, &first, err));
    if (!first) {
        *out = r->seen.notes[at].made;
        return POSI_OK;
    }
    if (node->var != POSI_LEAF)
        POSI_TRY(rebuild_test(r, node, out, err));
    else if (r->how.leaf)
        POSI_TRY(r->how.leaf(r->how.context, r->forest, node, out, err));
    else
        POSI_TRY(intern(r->forest, node, out, err));
    r->seen.notes[at].made = *out;
    return POSI_OK;
}

posi_status posi_diagram_rebuild(posi_forest *forest, const posi_node *root,
                                 const posi_rewrite *how, const posi_node **out, posi_error *err)
{
    rebuilder r = {.forest = forest, .how = how ? *how : (posi_rewrite){0}};
    posi_status status = rebuild(&r, root, out, err);
    memo_clear(&r.seen);
    posi_free(r.stack);
    return status;
}

int32_t posi_diagram_sweep(const posi_node *const *nodes, size_t count, int32_t var, int32_t value,
                           int32_t *run, const posi_node **below)
{
    int32_t end = INT32_MAX;
    for (size_t i = 0; i < count; i++) {
        const posi_node *node = below[i] = nodes[i];
        if (node->var != var)
            continue;
        run[i] += run[i] + 1 < node->count && node->starts[run[i] + 1] == value;
        below[i] = node->children[run[i]];
        if (run[i] + 1 < node->count)
            end = MIN(end, node->starts[run[i] + 1]);
    }
    return end;
}
