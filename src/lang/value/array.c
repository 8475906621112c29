/* array.c - A model's array as a value. */
#include "lang/value/array.h"

#include "lang/value/cells.h"

posi_status posi_array_add(posi_value *array, const int32_t *indices, posi_value item,
                           posi_error *err)
{
    g_auto(posi_value) held = item, empty = {0};
    if (array->type == POSI_NONE)
        POSI_TRY(posi_list_new(0, array, err));
    if (indices[1] == 0)
        return posi_list_push(array, posi_value_steal(&held), err);
    while (posi_list_count(*array) < indices[0]) {
        if (empty.type == POSI_NONE)
            POSI_TRY(posi_list_new(0, &empty, err));
        POSI_TRY(posi_list_push(array, posi_value_ref(empty), err));
    }
    POSI_TRY(posi_list_own(array, err));
    posi_value *row = &posi_list_items(*array)[indices[0] - 1];
    int32_t before = posi_value_nesting(*row);
    POSI_TRY(posi_array_add(row, indices + 1, posi_value_steal(&held), err));
    posi_cell_replaced(*array, before, *row);
    return POSI_OK;
}

posi_status posi_array_set_field(posi_value *record, const char *key, const int32_t *indices,
                                 posi_value item, posi_error *err)
{
    if (!indices)
        return posi_record_set(record, key, item, err);
    g_auto(posi_value) held = item, array = {0};
    /* Out of the record, the array grows in place. */
    if (record->type == POSI_RECORD)
        array = posi_value_ref(posi_record_get(*record, key));
    POSI_TRY(posi_record_set(record, key, posi_none(), err));
    POSI_TRY(posi_array_add(&array, indices, posi_value_steal(&held), err));
    return posi_record_set(record, key, posi_value_steal(&array), err);
}

bool posi_array_find(posi_value array, const int32_t *indices, posi_value *out)
{
    for (; indices && *indices; indices++) {
        if (array.type != POSI_LIST || posi_list_count(array) < *indices)
            return false;
        array = posi_list_at(array, *indices - 1);
    }
    *out = array;
    return true;
}

int64_t posi_array_count(posi_value array, int32_t depth)
{
    if (depth == 0 || array.type != POSI_LIST)
        return depth == 0 ? 1 : -1;
    if (depth == 1)
        return posi_list_count(array);
    int64_t total = 0;
    for (int64_t i = 0; i < posi_list_count(array); i++) {
        int64_t count = posi_array_count(posi_list_at(array, i), depth - 1);
        if (count < 0)
            return -1;
        total += count;
    }
    return total;
}
