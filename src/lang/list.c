/* list.c - Lists, which either store their items or are ranges. */
#include "base/limits.h"
#include "lang/cells.h"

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
    if (!cell)
        return POSI_ELIMIT;
    cell->head.nesting = 1;
    cell->capacity = capacity;
    *out = posi_cell_value(POSI_LIST, cell);
    return POSI_OK;
}

posi_status posi_list_own(posi_value *list, posi_error *err)
{
    if (list->object->refs == 1 && !posi_list_is_range(*list)) {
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

static posi_status make_room(posi_value *list, posi_value item, posi_error *err)
{
    if (item.type > POSI_STRING)
        POSI_TRY(posi_cell_check_nesting(item, 1, err));
    POSI_TRY(posi_list_own(list, err));
    int64_t count = posi_list_count(*list);
    if (count < POSI_CELL(list, *list)->capacity)
        return POSI_OK;
    POSI_TRY(check_count(count + 1, err));
    /* posi_grow keeps spare room of its own, so asking for a little at a time is still linear. */
    int64_t capacity = MIN(count + 4 + count / 64, POSI_MAX_LIST);
    POSI_TRY(posi_grow((void *)&list->object,
                       sizeof(posi_list_cell) + capacity * sizeof(posi_value), 1, err));
    POSI_CELL(list, *list)->capacity = capacity;
    return POSI_OK;
}

posi_status posi_list_push(posi_value *list, posi_value item, posi_error *err)
{
    posi_status status = make_room(list, item, err);
    if (status != POSI_OK) {
        posi_value_unref(item);
        return status;
    }
    posi_list_cell *cell = POSI_CELL(list, *list);
    if (item.type == POSI_RECORD && cell->count > 0)
        posi_record_share_keys(item, cell->items[cell->count - 1]);
    posi_cell_note(&cell->head, item);
    cell->items[cell->count++] = item;
    return POSI_OK;
}

posi_status posi_list_extend(posi_value *list, posi_value more, posi_error *err)
{
    int64_t count = posi_list_count(*list);
    posi_status status = check_count(count + posi_list_count(more), err);
    for (int64_t i = 0; status == POSI_OK && i < posi_list_count(more); i++)
        status = posi_list_push(list, posi_value_ref(posi_list_at(more, i)), err);
    for (posi_list_cell *cell = POSI_CELL(list, *list); status != POSI_OK && cell->count > count;)
        posi_value_unref(cell->items[--cell->count]);
    return status;
}

posi_status posi_list_of(const posi_value *items, int64_t count, posi_value *out, posi_error *err)
{
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_list_new(count, &list, err));
    for (int64_t i = 0; i < count; i++)
        POSI_TRY(posi_list_push(&list, posi_value_ref(items[i]), err));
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
    const posi_list_cell *cell = POSI_CELL(list, list);
    return cell->capacity < 0 ? posi_number(cell->first + (double)index) : cell->items[index];
}
