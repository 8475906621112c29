/* diagram.h - Decision diagrams: the compiled form of a rule.
 * Inner nodes test one variable, in increasing order along every path. Leaves are sparse
 * distributions. Within a forest, equal diagrams are the same pointer. */
#ifndef POSI_MODEL_DIAGRAM_H
#define POSI_MODEL_DIAGRAM_H
#include "base/memory.h"
#include "base/vector.h"

enum { POSI_LEAF = -1, POSI_LONG_LEAF = 32 };

typedef struct posi_node {
    int32_t var;   /* the variable tested, or POSI_LEAF */
    int32_t count; /* runs, at least 2; or a leaf's entries, at least 1 */
    int32_t id;    /* 0, 1, 2... within the forest; children come before parents */
    int32_t depth; /* tests on the longest path */
    union {
        struct {
            /* Run i covers the values from starts[i] up to the next start; the last run covers all
             * that remain. starts[0] is 0, and neighbouring children differ. */
            const int32_t *starts;
            const struct posi_node *const *children;
        };
        struct {
            /* Entries are sorted and distinct, with positive probabilities that sum to 1. Past
             * POSI_LONG_LEAF entries, `probs` goes on with the sum before each entry. */
            const double *probs;
            const int32_t *values; /* `width` per entry, one for each target of the rule */
            const double *amounts; /* instead, if `width` is 0: a reward, or 0 and 1 for `until` */
            double mean;           /* of the amounts */
            int32_t width;
        };
    };
} posi_node;

/* Owns nodes. Reference counted. Nodes never change or move; only one thread may add them. */
typedef struct posi_forest posi_forest;

posi_status posi_forest_new(posi_forest **out, posi_error *err);
posi_forest *posi_forest_ref(const posi_forest *object);
void posi_forest_unref(posi_forest *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_forest, posi_forest_unref)
/* One more than the largest id. */
int32_t posi_forest_count(const posi_forest *forest);
/* Edges and leaf entries. Adding past POSI_MAX_MODEL_SIZE fails. */
size_t posi_forest_size(const posi_forest *forest);

/* Both take entries in any order, add repeats, drop zeros and rescale to sum to 1. The caller has
 * checked that the weights are finite, not negative and not all zero. */
posi_status posi_diagram_leaf(posi_forest *forest, int32_t width, int32_t count,
                              const int32_t *values, const double *weights, const posi_node **out,
                              posi_error *err);
posi_status posi_diagram_amounts(posi_forest *forest, int32_t count, const double *amounts,
                                 const double *weights, const posi_node **out, posi_error *err);
/* A test of `var`, whose children test only later variables. NULL `starts` means one child per
 * value. Equal neighbours are merged, and a test with one run is that child. A NULL child marks
 * values that cannot occur and joins a neighbour; if all are NULL, so is the result. */
posi_status posi_diagram_test(posi_forest *forest, int32_t var, int32_t count,
                              const int32_t *starts, const posi_node *const *children,
                              const posi_node **out, posi_error *err);

static inline const posi_node *posi_diagram_child(const posi_node *node, int32_t value)
{
    int32_t last = node->count - 1;
    if (node->starts[last] == last) /* each value below the last run has a child of its own */
        return node->children[value < last ? value : last];
    return node->children[posi_last_at_most(node->starts, node->count, value)];
}

/* One step through the values of `var` in several diagrams at once. `below` gets what each is at
 * `value`, and the result is the next value at which one of them changes, or INT32_MAX. Start at 0
 * with `run` all 0; it keeps the place in each diagram. */
int32_t posi_diagram_sweep(const posi_node *const *nodes, size_t count, int32_t var, int32_t value,
                           int32_t *run, const posi_node **below);

/* Follow the frame down to a leaf, or to the first test of a variable that it has not assigned. */
static inline const posi_node *posi_diagram_walk(const posi_node *node, const int32_t *frame)
{
    while (node->var != POSI_LEAF && frame[node->var] >= 0)
        node = posi_diagram_child(node, frame[node->var]);
    return node;
}

/* From so many on, diagrams that are walked in turn outgrow the processor's nearer caches. Their
 * nodes are then fetched in three stages, each this many diagrams before the next. */
enum { POSI_MANY_DIAGRAMS = 3000, POSI_FETCH_AHEAD = 6 };

/* Start to fetch the node that a walk reaches after some tests. */
static inline void posi_diagram_fetch(const posi_node *node, const int32_t *frame, int tests)
{
    for (; tests > 0 && node->var != POSI_LEAF && frame[node->var] >= 0; tests--)
        node = posi_diagram_child(node, frame[node->var]);
    __builtin_prefetch(node);
    __builtin_prefetch((const char *)node + 2 * sizeof *node);
}

/* List a diagram's distinct nodes, children before parents. The caller frees `out` (posi_free). */
posi_status posi_diagram_nodes(const posi_node *root, const posi_node ***out, int32_t *count,
                               posi_error *err);

/* Such a list, whose last node is the root. */
typedef struct {
    const posi_node **nodes;
    int32_t count;
} posi_listing;

static inline void posi_listing_clear(posi_listing *list)
{
    posi_free(list->nodes);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_listing, posi_listing_clear)

/* How posi_diagram_rebuild changes a diagram. A NULL member changes nothing. */
typedef struct {
    /* The new number of a variable; it must keep the order. */
    int32_t (*rename)(void *context, int32_t var);
    /* The value at which to fix a variable, or a negative number to leave it free. */
    int32_t (*fix)(void *context, int32_t var);
    /* The replacement of a leaf, made in `forest`. Called once per distinct leaf. */
    posi_status (*leaf)(void *context, posi_forest *forest, const posi_node *leaf,
                        const posi_node **out, posi_error *err);
    void *context;
} posi_rewrite;

/* Make in `forest` a changed copy of `root`, which may come from any forest. `how` may be NULL. */
posi_status posi_diagram_rebuild(posi_forest *forest, const posi_node *root,
                                 const posi_rewrite *how, const posi_node **out, posi_error *err);

#endif
