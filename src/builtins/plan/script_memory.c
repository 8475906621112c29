/* script_memory.c - Number the values that a policy remembers. */
#include "builtins/plan/script_memory.h"

#include "lang/value/object.h"

/* In items of the values. One that is kept counts several times, which bounds their size too. */
#define MOST_WORK 4e7
enum { KEEPING = 8 };

/* About how many items a value holds, at any depth; but the count stops soon after `most`. */
static double weigh(posi_value value, double most)
{
    double items = 1;
    if (value.type == POSI_STRING)
        return items + (double)posi_string_length(value) / sizeof value;
    if (value.type == POSI_LIST && !posi_list_is_range(value))
        for (int64_t i = 0; i < posi_list_count(value) && items <= most; i++)
            items += weigh(posi_list_at(value, i), most - items);
    if (value.type == POSI_RECORD)
        for (int32_t i = 0; i < posi_record_count(value) && items <= most; i++)
            items += weigh(posi_record_at(value, i), most - items);
    if (value.type == POSI_DISTRIBUTION)
        for (int32_t i = 0; i < posi_distribution_count(value) && items <= most; i++)
            items += weigh(posi_distribution_outcome(value, i), most - items);
    return items;
}

posi_status posi_script_memories_add(posi_script_memories *self, posi_value value, int32_t *number,
                                     posi_error *err)
{
    g_auto(posi_value) own = value;
    *number = self->count;
    return POSI_APPEND(self->values, self->count, err, posi_value_steal(&own));
}

posi_status posi_script_memories_merge(posi_script_memories *self, posi_value value,
                                       int32_t *number, posi_error *err)
{
    g_auto(posi_value) own = value;
    double items = weigh(value, MOST_WORK - self->work);
    uint64_t key[2] = {0};
    for (;; key[1]++) {
        self->work += items;
        if (self->work > MOST_WORK)
            return posi_fail(err, POSI_ELIMIT, "the policy has too many memories to list");
        key[0] = posi_value_hash(value);
        int32_t entry = posi_index_find(&self->hashes, key, sizeof key);
        if (entry < 0)
            break;
        *number = self->numbers[entry];
        if (posi_value_identical(self->values[*number], value))
            return POSI_OK;
    }
    self->work += KEEPING * items;
    POSI_TRY(POSI_GROW(self->numbers, (size_t)self->hashes.count + 1, err));
    POSI_TRY(posi_script_memories_add(self, posi_value_steal(&own), number, err));
    self->numbers[self->hashes.count] = *number;
    return posi_index_add(&self->hashes, key, sizeof key, &(int32_t){0}, NULL, err);
}

void posi_script_memories_forget(posi_script_memories *self)
{
    posi_values_unref(self->values, self->count);
    self->count = 0;
    if (self->hashes.count > 0)
        posi_index_reset(&self->hashes);
}

void posi_script_memories_clear(posi_script_memories *self)
{
    posi_script_memories_forget(self);
    posi_index_clear(&self->hashes);
    POSI_FREE(self->values, self->numbers);
}
