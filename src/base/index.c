/* index.c - Open addressing over keys that are stored end to end. */
#include "base/index.h"

#include <string.h>

enum { SHORT_KEY = 32 }; /* in bytes */

struct posi_slot {
    uint32_t hash;
    int32_t number; /* the key's id + 1, or 0 if the slot is empty */
};

static uint64_t stir(uint64_t x)
{
    x *= 0x9E3779B97F4A7C15u;
    return x ^ x >> 32;
}

uint64_t posi_hash(const void *bytes, size_t size)
{
    const unsigned char *p = bytes;
    uint64_t hash = size, word;
    for (; size >= sizeof word; p += sizeof word, size -= sizeof word) {
        memcpy(&word, p, sizeof word);
        hash = stir(stir(hash ^ word));
    }
    for (word = 0; size > 0; size--)
        word = word << 8 | *p++;
    return stir(stir(hash ^ word));
}

/* Most keys have just been written cell by cell. A wider load would wait until those stores were
 * complete, and one look-up could not overlap the next. */
static inline uint32_t cell_at(const unsigned char *bytes)
{
    uint32_t cell;
    memcpy(&cell, bytes, sizeof cell);
    return cell;
}

/* Quicker than posi_hash, on which seeds depend. It decides only where a key is kept. */
static inline uint32_t hash_of(const unsigned char *key, size_t size)
{
    uint64_t hash = size, rest = 0;
    for (; size >= 8; key += 8, size -= 8)
        hash = stir(hash ^ (cell_at(key) + cell_at(key + 4) * 0xBF58476D1CE4E5B9U));
    if (size >= 4)
        rest = cell_at(key), key += 4, size -= 4;
    for (; size > 0; size--)
        rest = rest << 8 | *key++;
    return (uint32_t)stir(hash ^ rest);
}

static inline bool same_bytes(const unsigned char *a, const unsigned char *b, size_t size)
{
    if (size > SHORT_KEY || size % 4 != 0)
        return memcmp(a, b, size) == 0;
    uint32_t differences = 0;
    for (size_t i = 0; i < size; i += 4)
        differences |= cell_at(a + i) ^ cell_at(b + i);
    return differences == 0;
}

/* offsets[id] is where key id - 1 ends; the next key starts at the following multiple of 8. */
static size_t key_start(const posi_index *index, int32_t id)
{
    return (index->offsets[id] + 7) & ~(size_t)7;
}

const void *posi_index_key(const posi_index *index, int32_t id)
{
    return index->keys + key_start(index, id);
}

size_t posi_index_key_size(const posi_index *index, int32_t id)
{
    return index->offsets[id + 1] - key_start(index, id);
}

/* The key's slot, or the empty one where it belongs. */
static inline struct posi_slot *probe(const posi_index *index, const void *key, size_t size,
                                      uint32_t hash)
{
    for (uint32_t at = hash;; at++) {
        struct posi_slot *slot = &index->slots[at & index->mask];
        int32_t id = slot->number - 1;
        if (id < 0 || (slot->hash == hash && posi_index_key_size(index, id) == size &&
                       same_bytes(posi_index_key(index, id), key, size)))
            return slot;
    }
}

__attribute__((flatten)) int32_t posi_index_find(const posi_index *index, const void *key,
                                                 size_t size)
{
    return index->slots ? probe(index, key, size, hash_of(key, size))->number - 1 : -1;
}

void posi_index_fetch(const posi_index *index, const void *key, size_t size)
{
    if (index->slots)
        __builtin_prefetch(&index->slots[hash_of(key, size) & index->mask]);
}

__attribute__((noinline)) static posi_status enlarge(posi_index *index, posi_error *err)
{
    if (index->mask >= INT32_MAX)
        return posi_fail(err, POSI_ELIMIT, "this work would pass the limit of 2^30 items");
    uint32_t mask = index->slots ? 2 * index->mask + 1 : 15;
    struct posi_slot *slots;
    POSI_TRY(POSI_NEW(slots, (size_t)mask + 1, err));
    for (size_t i = 0; index->slots && i <= index->mask; i++) {
        if (!index->slots[i].number)
            continue;
        uint32_t at = index->slots[i].hash;
        while (slots[at & mask].number)
            at++;
        slots[at & mask] = index->slots[i];
    }
    posi_free(index->slots);
    index->slots = slots;
    index->mask = mask;
    return POSI_OK;
}

__attribute__((flatten)) posi_status posi_index_add(posi_index *index, const void *key, size_t size,
                                                    int32_t *id, bool *added, posi_error *err)
{
    if ((uint32_t)index->count >= index->mask / 2)
        POSI_TRY(enlarge(index, err));
    uint32_t hash = hash_of(key, size);
    struct posi_slot *slot = probe(index, key, size, hash);
    if (added)
        *added = !slot->number;
    if (!slot->number) {
        POSI_TRY(POSI_GROW(index->offsets, (size_t)index->count + 2, err));
        size_t start = key_start(index, index->count);
        POSI_TRY(POSI_GROW(index->keys, start + size, err));
        if (size > 0)
            memcpy(index->keys + start, key, size);
        index->offsets[++index->count] = start + size;
        *slot = (struct posi_slot){hash, index->count};
    }
    *id = slot->number - 1;
    return POSI_OK;
}

void posi_index_reset(posi_index *index)
{
    /* Wiping a table that is far too large would make each use cost as much as the largest. */
    if (index->mask > 1024 && (uint32_t)index->count < index->mask / 32) {
        g_clear_pointer(&index->slots, posi_free);
        index->mask = 0;
    } else if (index->slots) {
        memset(index->slots, 0, ((size_t)index->mask + 1) * sizeof *index->slots);
    }
    index->count = 0;
}

void posi_index_clear(posi_index *index)
{
    POSI_FREE(index->slots, index->offsets, index->keys);
    *index = (posi_index){0};
}
