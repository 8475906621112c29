/* compare.c - Equality and hashing of values. */
#include "lang/value/cells.h"

#include <string.h>

static bool same(posi_value a, posi_value b, bool strict);

static bool same_lists(posi_value a, posi_value b, bool strict)
{
    int64_t count = posi_list_count(a);
    if (count != posi_list_count(b))
        return false;
    if (posi_list_is_range(a) && posi_list_is_range(b))
        count = MIN(count, 1);
    for (int64_t i = 0; i < count; i++)
        if (!same(posi_list_at(a, i), posi_list_at(b, i), strict))
            return false;
    return true;
}

static bool same_records(posi_value a, posi_value b, bool strict)
{
    if (posi_record_count(a) != posi_record_count(b))
        return false;
    bool shared = posi_record_keys(a) == posi_record_keys(b);
    for (int32_t i = 0; i < posi_record_count(a); i++) {
        int32_t j = shared ? i : posi_record_find(b, posi_record_key(a, i));
        if (j < 0 || (strict && j != i) ||
            !same(posi_record_at(a, i), posi_record_at(b, j), strict))
            return false;
    }
    return true;
}

static bool same_distributions(posi_value a, posi_value b, bool strict)
{
    const posi_distribution_cell *x = POSI_CELL(distribution, a), *y = POSI_CELL(distribution, b);
    if (x->count != y->count)
        return false;
    for (int32_t i = 0; i < x->count; i++) {
        bool found = false;
        for (int32_t shift = 0; !found && shift < (strict ? 1 : x->count); shift++) {
            int32_t j = (i + shift) % x->count;
            found = x->probs[i] == y->probs[j] && same(x->outcomes[i], y->outcomes[j], strict);
        }
        if (!found)
            return false;
    }
    return true;
}

static bool same(posi_value a, posi_value b, bool strict)
{
    if (posi_is_numeric(a) && posi_is_numeric(b))
        return a.number == b.number && (!strict || a.type == b.type);
    if (a.type != b.type)
        return false;
    if (a.type == POSI_NONE)
        return !strict || posi_is_unset(a) == posi_is_unset(b);
    if (a.type == POSI_POSITION)
        return a.position.index == b.position.index && a.position.size == b.position.size;
    if (a.object == b.object)
        return true;
    switch (a.type) {
    case POSI_STRING:
        return posi_string_length(a) == posi_string_length(b) &&
               memcmp(posi_string_text(a), posi_string_text(b), posi_string_length(a)) == 0;
    case POSI_LIST:
        return same_lists(a, b, strict);
    case POSI_RECORD:
        return same_records(a, b, strict);
    case POSI_DISTRIBUTION:
        return same_distributions(a, b, strict);
    default:
        return false;
    }
}

bool posi_value_equal(posi_value a, posi_value b)
{
    return same(a, b, false);
}

bool posi_value_identical(posi_value a, posi_value b)
{
    return same(a, b, true);
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = (hash ^ word ^ word >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

static uint64_t hash_number(double number)
{
    uint64_t bits;
    number += 0.0; /* -0 equals 0 */
    memcpy(&bits, &number, sizeof bits);
    return mix(1, bits);
}

/* Whether the list equals a range, whose hash cannot visit every item. */
static bool counts_up(posi_value list)
{
    if (posi_list_is_range(list))
        return true;
    const posi_value *items = posi_list_items(list);
    for (int64_t i = 0; i < posi_list_count(list); i++)
        if (!posi_is_numeric(items[i]) || items[i].number != items[0].number + (double)i)
            return false;
    return true;
}

static uint64_t hash_list(posi_value list)
{
    int64_t count = posi_list_count(list), visited = counts_up(list) ? MIN(count, 1) : count;
    uint64_t hash = mix(POSI_LIST, count);
    for (int64_t i = 0; i < visited; i++)
        hash = mix(hash, posi_value_hash(posi_list_at(list, i)));
    return hash;
}

static uint64_t hash_record(posi_value record)
{
    uint64_t hash = POSI_RECORD;
    for (int32_t i = 0; i < posi_record_count(record); i++) {
        const char *key = posi_record_key(record, i);
        hash += mix(posi_hash(key, strlen(key)), posi_value_hash(posi_record_at(record, i)));
    }
    return hash;
}

/* It agrees with == too, so the order of fields and outcomes does not count. */
uint64_t posi_value_hash(posi_value value)
{
    switch (value.type) {
    case POSI_NONE:
        return 0;
    case POSI_BOOL:
    case POSI_NUMBER:
        return hash_number(value.number);
    case POSI_POSITION:
        return mix(POSI_POSITION, value.position.index);
    case POSI_STRING:
        return posi_hash(posi_string_text(value), posi_string_length(value));
    case POSI_LIST:
        if (!POSI_CELL(list, value)->hash)
            POSI_CELL(list, value)->hash = hash_list(value);
        return POSI_CELL(list, value)->hash;
    case POSI_RECORD:
        if (!POSI_CELL(record, value)->hash)
            POSI_CELL(record, value)->hash = hash_record(value);
        return POSI_CELL(record, value)->hash;
    case POSI_DISTRIBUTION: {
        const posi_distribution_cell *cell = POSI_CELL(distribution, value);
        uint64_t hash = POSI_DISTRIBUTION;
        for (int32_t i = 0; i < cell->count; i++)
            hash += mix(posi_value_hash(cell->outcomes[i]) * 3, hash_number(cell->probs[i]));
        return hash;
    }
    default:
        return mix(value.type, (uintptr_t)value.object);
    }
}
