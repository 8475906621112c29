/* index.h - Number byte strings 0, 1, 2... in order of first appearance.
 * This is the hash table for inner loops and for whatever grows with the model: it counts against
 * the memory limit. Keep what belongs to each key in arrays beside it. */
#ifndef POSI_BASE_INDEX_H
#define POSI_BASE_INDEX_H
#include "base/memory.h"

/* Start with `posi_index index = {0}`. */
typedef struct {
    int32_t count;
    uint32_t mask;
    struct posi_slot *slots;
    size_t *offsets;
    char *keys;
} posi_index;

/* Set `id` to the key's number, adding a copy of the key if it is new, which `added` tells unless
 * it is NULL. The key must not point into the index. */
posi_status posi_index_add(posi_index *index, const void *key, size_t size, int32_t *id,
                           bool *added, posi_error *err);
/* The key's number, or -1. Safe from several threads while none adds. */
int32_t posi_index_find(const posi_index *index, const void *key, size_t size);
/* Start to bring into the cache the place of a key that will soon be looked up. */
void posi_index_fetch(const posi_index *index, const void *key, size_t size);
/* Aligned to 8 bytes, and valid until the next addition. */
const void *posi_index_key(const posi_index *index, int32_t id);
size_t posi_index_key_size(const posi_index *index, int32_t id);
/* Forget the keys but keep the memory. */
void posi_index_reset(posi_index *index);
void posi_index_clear(posi_index *index);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_index, posi_index_clear)

uint64_t posi_hash(const void *bytes, size_t size);

#endif
