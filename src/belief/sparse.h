/* sparse.h - Sparse beliefs, and a store that merges equal ones. */
#ifndef POSI_BELIEF_SPARSE_H
#define POSI_BELIEF_SPARSE_H
#include "base/index.h"

/* Weights p[i] on the positions at[i] of a region, ascending. It borrows both arrays. */
typedef struct {
    int32_t count;
    const int32_t *at;
    const double *p;
} posi_sparse;

/* out[c] = the sum over the belief of p * matrix[at * columns + c]. */
void posi_sparse_weigh(posi_sparse belief, const double *matrix, int32_t columns, double *out);

typedef struct {
    int32_t site;
    posi_sparse belief; /* its arrays never move */
} posi_stored;

/* Start with `posi_beliefs store = {0}`. */
typedef struct {
    int32_t count;
    posi_stored *items;
    posi_index hashes;
    const int32_t *recent[256]; /* lists of positions, to share; the length comes before each */
    posi_arena arena;
} posi_beliefs;

/* Number a belief that sums to 1. Two beliefs at a site are merged only if they have the same
 * support and each probability agrees to 12 digits. */
posi_status posi_beliefs_add(posi_beliefs *store, int32_t site, posi_sparse belief, int32_t *id,
                             posi_error *err);
void posi_beliefs_clear(posi_beliefs *store);

#endif
