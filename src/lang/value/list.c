/* list.c - Lists, which hold their items, share them with other lists, or are ranges. */
#include "base/limits.h"
#include "base/process.h"
#include "lang/value/cells.h"

static posi_status check_count(int64_t count, posi_error *err)
{
    if (count <= POSI_MAX_LIST)
        return POSI_OK;
    return posi_fail(err, POSI_ELIMIT,
                     "this list would have %" G_GINT64_FORMAT " items; the limit is %d", count,
                     POSI_MAX_LIST);
}

posi_status posi_list_new(int64_t capacity, posi_value *out, posi_error *err)
{
    POSI_TRY(check_count(capacity, err));
    capacity = MAX(capacity, 0);
    posi_list_cell *cell = posi_cell_new(sizeof *cell, capacity * sizeof(posi_value), err);
    POSI_NEED(cell);
    cell->head.nesting = 1;
    cell->capacity = capacity;
    *out = posi_cell_value(POSI_LIST, cell);
    return POSI_OK;
}

static posi_item_store *store_of(posi_value list)
{
    return posi_list_is_range(list) ? NULL : POSI_CELL(list, list)->store;
}

static void truncate_store(posi_item_store *store, int64_t count)
{
    while (store->count > count)
        posi_value_unref(store->items[--store->count]);
}

void posi_list_release(posi_value list)
{
    posi_item_store *store = store_of(list);
    if (!store && !posi_list_is_range(list))
        posi_values_unref(POSI_CELL(list, list)->items, posi_list_count(list));
    if (!store || --store->refs > 0)
        return;
    truncate_store(store, 0);
    POSI_FREE(store->items, store);
}

/* Whether the list's items are the only ones in its store, once those of dead lists are gone. */
static bool fills_store(posi_value list)
{
    posi_item_store *store = store_of(list);
    if (store && store->refs == 1)
        truncate_store(store, posi_list_count(list));
    return store && store->count == posi_list_count(list);
}

static bool is_unshared(posi_value list)
{
    return list.object->refs == 1 && !posi_list_is_range(list) &&
           (!store_of(list) || (fills_store(list) && store_of(list)->refs == 1));
}

posi_status posi_list_own(posi_value *list, posi_error *err)
{
    if (is_unshared(*list)) {
        POSI_CELL(list, *list)->hash = 0;
        return POSI_OK;
    }
    posi_value copy;
    POSI_TRY(posi_list_new(posi_list_count(*list), &copy, err));
    posi_list_cell *cell = POSI_CELL(list, copy);
    for (; cell->count < cell->capacity; cell->count++) {
        cell->items[cell->count] = posi_value_ref(posi_list_at(*list, cell->count));
        posi_cell_note(&cell->head, cell->items[cell->count]);
    }
    posi_value_unref(*list);
    *list = copy;
    return POSI_OK;
}

/* Make the list its holder's own, with room for `count` items. */
static posi_status make_room(posi_value *list, int64_t count, posi_error *err)
{
    POSI_TRY(posi_list_own(list, err));
    if (count <= POSI_CELL(list, *list)->capacity)
        return POSI_OK;
    POSI_TRY(check_count(count, err));
    if (store_of(*list))
        return POSI_GROW(store_of(*list)->items, (size_t)count, err);
    /* posi_grow keeps spare room of its own, so asking for a little at a time is still linear. */
    int64_t capacity = MIN(count + 3 + count / 64, POSI_MAX_LIST);
    POSI_TRY(posi_grow((void *)&list->object,
                       sizeof(posi_list_cell) + capacity * sizeof(posi_value), 1, err));
    POSI_CELL(list, *list)->capacity = capacity;
    return POSI_OK;
}

/* TAKES `item`. There must be room, and no longer list in the store. */
static void append(posi_value list, posi_value item)
{
    posi_list_cell *cell = POSI_CELL(list, list);
    posi_value *items = posi_list_items(list);
    if (item.type == POSI_RECORD && cell->count > 0)
        posi_record_share_keys(item, items[cell->count - 1]);
    posi_cell_note(&cell->head, item);
    items[cell->count++] = item;
    if (cell->store)
        cell->store->count++;
}

posi_status posi_list_push(posi_value *list, posi_value item, posi_error *err)
{
    if (posi_cell_try_push(*list, item))
        return POSI_OK;
    posi_status status = item.type > POSI_STRING ? posi_cell_check_nesting(item, 1, err) : POSI_OK;
    if (status == POSI_OK)
        status = make_room(list, posi_list_count(*list) + 1, err);
    if (status != POSI_OK) {
        posi_value_unref(item);
        return status;
    }
    append(*list, item);
    return POSI_OK;
}

static void append_all(posi_value list, posi_value more)
{
    for (int64_t i = 0, count = posi_list_count(more); i < count; i++)
        append(list, posi_value_ref(posi_list_at(more, i)));
}

/* A store that held one of its own lists would never be freed. So a shared store takes only items
 * that are less deeply nested than its lists, and that hide nothing. */
static bool can_share(posi_value list, posi_value more)
{
    return fills_store(list) && !more.object->opaque &&
           posi_value_nesting(more) <= posi_value_nesting(list);
}

/* Replace `list` with a longer one: in the same store if possible, and otherwise in a new one. */
static posi_status extend_in_store(posi_value *list, posi_value more, posi_error *err)
{
    g_auto(posi_value) longer = {0};
    POSI_TRY(posi_list_new(0, &longer, err));
    posi_list_cell *cell = POSI_CELL(list, longer);
    if (can_share(*list, more)) {
        *cell = *POSI_CELL(list, *list);
        cell->head.refs = 1;
        cell->hash = 0;
    } else {
        POSI_TRY(POSI_NEW(cell->store, 1, err));
    }
    cell->store->refs++;
    size_t count = (size_t)(posi_list_count(*list) + posi_list_count(more));
    POSI_TRY(POSI_GROW(cell->store->items, count, err));
    if (cell->count == 0)
        append_all(longer, *list);
    append_all(longer, more);
    posi_value_unref(*list);
    *list = posi_value_steal(&longer);
    return POSI_OK;
}

posi_status posi_list_extend(posi_value *list, posi_value more, posi_error *err)
{
    if (posi_list_count(more) == 0)
        return POSI_OK;
    int64_t count = posi_list_count(*list) + posi_list_count(more);
    POSI_TRY(check_count(count, err));
    if (posi_list_count(*list) >= POSI_LONG_LIST && !is_unshared(*list))
        return extend_in_store(list, more, err);
    POSI_TRY(make_room(list, count, err));
    append_all(*list, more);
    return POSI_OK;
}

posi_status posi_list_of(const posi_value *items, int64_t count, posi_value *out, posi_error *err)
{
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_list_new(count, &list, err));
    posi_list_cell *cell = POSI_CELL(list, list);
    int64_t plain = 0;
    for (; plain < count && items[plain].type <= POSI_NUMBER; plain++)
        posi_value_copy(&cell->items[plain], &items[plain]);
    cell->count = plain;
    for (int64_t i = plain; i < count; i++) {
        if (items[i].type > POSI_STRING)
            POSI_TRY(posi_cell_check_nesting(items[i], 1, err));
        append(list, posi_value_ref(items[i]));
    }
    *out = posi_value_steal(&list);
    return POSI_OK;
}

posi_status posi_list_numbers(const double *numbers, int64_t count, posi_value *out,
                              posi_error *err)
{
    POSI_TRY(posi_list_new(count, out, err));
    posi_list_cell *cell = POSI_CELL(list, *out);
    for (; cell->count < count; cell->count++)
        cell->items[cell->count] = posi_number(numbers[cell->count]);
    return POSI_OK;
}

posi_status posi_list_matrix(const double *numbers, int64_t rows, int64_t columns, posi_value *out,
                             posi_error *err)
{
    g_auto(posi_value) matrix = {0};
    POSI_TRY(posi_list_new(rows, &matrix, err));
    for (int64_t i = 0; i < rows; i++) {
        posi_value row;
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_list_numbers(numbers + i * columns, columns, &row, err));
        POSI_TRY(posi_list_push(&matrix, row, err));
    }
    *out = posi_value_steal(&matrix);
    return POSI_OK;
}

posi_status posi_list_range(double first, int64_t count, posi_value *out, posi_error *err)
{
    POSI_TRY(posi_list_new(0, out, err));
    posi_list_cell *cell = POSI_CELL(list, *out);
    cell->capacity = -1;
    cell->count = MAX(count, 0);
    cell->first = first;
    return POSI_OK;
}

bool posi_list_is_range(posi_value list)
{
    return POSI_CELL(list, list)->capacity < 0;
}

int64_t posi_list_count(posi_value list)
{
    return POSI_CELL(list, list)->count;
}

posi_value posi_list_at(posi_value list, int64_t index)
{
    return posi_cell_item(list, index);
}
