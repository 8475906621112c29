/* snap.c - Make computed leaves that are equal in theory the same leaf. */
#include "model/snap.h"

#include <math.h>
#include <string.h>

void posi_snapper_clear(posi_snapper *s)
{
    posi_index_clear(&s->seen);
    POSI_FREE(s->leaves, s->key);
}

posi_status posi_snap(posi_snapper *s, const posi_node **leaf, posi_error *err)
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
        /* Probabilities are alike to 13 places; small ones, in all but their last 12 bits. */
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
