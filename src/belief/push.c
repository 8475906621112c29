/* push.c - Bayes' rule over joint states. */
#include "belief/push.h"

#include "base/vector.h"

#include <stdlib.h>

enum { SORTED_WORK = 50 };

/* Both move the positive sums of one outcome to `at` and `p`, and return their number. */
static int32_t gather_all(double *sums, int32_t size, int32_t *at, double *p)
{
    int32_t count = 0;
    for (int32_t i = 0; i < size; i++) {
        double sum = sums[i];
        sums[i] = 0;
        at[count] = i;
        p[count] = sum;
        count += sum > 0;
    }
    return count;
}

static int32_t gather_marked(const posi_flow *flow, size_t offset, int32_t size, int32_t *at,
                             double *p)
{
    int32_t count = 0;
    size_t end = offset + size;
    for (size_t word = offset / 64; word * 64 < end; word++) {
        for (uint64_t *bits = &flow->marks[word]; *bits; *bits &= *bits - 1) {
            size_t slot = word * 64 + __builtin_ctzll(*bits);
            if (slot >= end)
                break;
            at[count] = (int32_t)(slot - offset);
            p[count] = flow->sums[slot];
            flow->sums[slot] = 0;
            count += p[count] > 0;
        }
    }
    return count;
}

double posi_flow_posterior(const posi_flow *flow, size_t offset, int32_t size, int32_t *at,
                           double *p, posi_sparse_belief *out)
{
    int32_t count = flow->marks ? gather_marked(flow, offset, size, at, p)
                                : gather_all(flow->sums + offset, size, at, p);
    double mass = posi_sum(p, count);
    /* Less than this has no finite reciprocal, and no effect on any value. */
    if (mass < 1e-300)
        return 0;
    double scale = 1 / mass;
    for (int32_t i = 0; i < count; i++)
        p[i] *= scale;
    *out = (posi_sparse_belief){count, at, p};
    return mass;
}

void posi_spread_clear(posi_spread *spread)
{
    posi_free(spread->items);
    *spread = (posi_spread){0};
}

posi_weights posi_spread_run(const posi_spread *spread, size_t start)
{
    if (start == spread->count)
        return (posi_weights){0};
    const posi_entry *first = spread->items + start, *past = first + 1;
    int32_t next_visible = (first->state / spread->nhidden + 1) * spread->nhidden;
    while (past < spread->items + spread->count && past->signal == first->signal &&
           past->state < next_visible)
        past++;
    return (posi_weights){first, (size_t)(past - first)};
}

static size_t count_terms(const posi_table *table, posi_weights from)
{
    size_t count = 0;
    for (size_t i = 0; i < from.count; i++)
        count += table->first[from.items[i].state + 1] - table->first[from.items[i].state];
    return count;
}

/* Few terms are sorted, which costs less than reading a sum for every signal and state. */
static bool is_dense(size_t terms, size_t places)
{
    return places <= 8 * terms;
}

double posi_push_work(const posi_flat *flat, const posi_table *table, posi_weights from)
{
    size_t terms = count_terms(table, from), places = (size_t)flat->nstates * table->nsignals;
    return (double)(is_dense(terms, places) ? 3 * terms + 2 * places : SORTED_WORK * terms);
}

static void push_sorted(posi_weights from, posi_spread *to)
{
    const posi_table *table = to->table;
    posi_entry *items = to->items;
    size_t count = 0;
    for (const posi_entry *source = from.items; source < from.items + from.count; source++)
        for (size_t i = table->first[source->state]; i < table->first[source->state + 1]; i++) {
            items[count] = table->entries[i];
            items[count++].prob *= source->prob;
        }
    if (from.count > 1)
        qsort(items, count, sizeof *items, posi_entry_compare);
    for (size_t i = 0; i < count;) {
        posi_entry sum = items[i++];
        while (i < count && items[i].signal == sum.signal && items[i].state == sum.state)
            sum.prob += items[i++].prob;
        if (sum.prob != 0)
            items[to->count++] = sum;
    }
}

posi_status posi_push(const posi_flat *flat, const posi_table *table, posi_weights from,
                      double **sums, posi_spread *to, posi_error *err)
{
    size_t terms = count_terms(table, from), places = (size_t)flat->nstates * table->nsignals;
    POSI_TRY(POSI_GROW(to->items, MIN(terms, places) + 1, err));
    *to = (posi_spread){to->items, 0, table, flat->nhidden};
    if (!is_dense(terms, places)) {
        push_sorted(from, to);
        return POSI_OK;
    }
    POSI_TRY(POSI_GROW(*sums, places, err));
    for (const posi_entry *source = from.items; source < from.items + from.count; source++)
        posi_flow_add((posi_flow){*sums, .nstates = flat->nstates}, false, table, source->state,
                      source->prob);
    double *sum = *sums;
    for (int32_t signal = 0; signal < table->nsignals; signal++)
        for (int32_t state = 0; state < flat->nstates; state++, sum++)
            if (*sum != 0) {
                to->items[to->count++] = (posi_entry){signal, state, *sum};
                *sum = 0;
            }
    return POSI_OK;
}
