/* push.h - Bayes' rule over joint states: w'(signal, t) = sum over s of w(s) P(signal, t | s).
 * The weights of one signal are its posterior, and their sum is its probability. */
#ifndef POSI_BELIEF_PUSH_H
#define POSI_BELIEF_PUSH_H
#include "belief/sparse.h"
#include "model/flat.h"

/* Where the sums of a push are: that of a table's entry e is at offsets[its signal] + local[e], or
 * nowhere if local[e] is negative. Without those arrays it is at signal * nstates + state. */
typedef struct {
    double *sums;    /* zero between pushes */
    uint64_t *marks; /* if set: a bit for each sum in use, so that the rest need not be read */
    const size_t *offsets;
    const int32_t *local;
    size_t nstates;
} posi_flow;

/* Add the terms of one state, and return how many there are. `marked` should be a constant. */
static inline size_t posi_flow_add(posi_flow flow, bool marked, const posi_table *table,
                                   int32_t state, double weight)
{
    const posi_entry *entries = table->entries;
    size_t first = table->first[state], end = table->first[state + 1];
    for (size_t e = first; e < end; e++) {
        if (flow.nstates == 0 && flow.local[e] < 0)
            continue;
        size_t slot = flow.nstates == 0 ? flow.offsets[entries[e].signal] + flow.local[e]
                                        : entries[e].signal * flow.nstates + entries[e].state;
        flow.sums[slot] += weight * entries[e].prob;
        if (marked)
            flow.marks[slot / 64] |= (uint64_t)1 << slot % 64;
    }
    return end - first;
}

/* Take the `size` sums of one signal, from `offset` on, as a belief in the arrays `at` and `p`.
 * Return the signal's probability; if that is 0, there is no belief. */
double posi_flow_posterior(const posi_flow *flow, size_t offset, int32_t size, int32_t *at,
                           double *p, posi_sparse_belief *out);

/* Weights of any sign on some states, ascending. Each entry's `prob` is the weight. */
typedef struct {
    const posi_entry *items;
    size_t count;
} posi_weights;

/* Weights after a sight or a move, sorted by signal and then state.
 * Start with `g_auto(posi_spread) spread = {0}`; it can be filled again and again. */
typedef struct {
    posi_entry *items;
    size_t count;
    const posi_table *table;
    int32_t nhidden;
} posi_spread;

void posi_spread_clear(posi_spread *spread);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_spread, posi_spread_clear)
/* The entries from `start` on that look the same: one signal, and one value of what is visible. */
posi_weights posi_spread_run(const posi_spread *spread, size_t start);

#define POSI_EACH_RUN(run, spread)                                                                 \
    for (posi_weights run = posi_spread_run(spread, 0); (run).count > 0;                           \
         (run) = posi_spread_run(spread, (size_t)((run).items - (spread)->items) + (run).count))

/* Take weights through a table, without normalising. Those that cancel exactly are dropped.
 * `sums` is scratch space that the caller keeps and frees; it starts as NULL. */
posi_status posi_push(const posi_flat *flat, const posi_table *table, posi_weights from,
                      double **sums, posi_spread *to, posi_error *err);
double posi_push_work(const posi_flat *flat, const posi_table *table, posi_weights from);

#endif
