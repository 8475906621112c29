/* sorting.c - The library: putting lists in order. */
#include "base/process.h"
#include "lang/value/call.h"

#include <math.h>
#include <string.h>

typedef struct {
    posi_value keys;
    int direction;
    bool failed;
    posi_value first, second; /* two values that have no order */
} ordering;

/* Numbers by size, strings by code point, and lists by their first difference. */
static int compare_values(posi_value a, posi_value b, ordering *order)
{
    if (posi_is_numeric(a) && posi_is_numeric(b))
        return (a.number > b.number) - (a.number < b.number);
    if (a.type == POSI_STRING && b.type == POSI_STRING) {
        int difference = strcmp(posi_string_text(a), posi_string_text(b));
        return (difference > 0) - (difference < 0);
    }
    if (a.type != POSI_LIST || b.type != POSI_LIST) {
        *order = (ordering){order->keys, order->direction, true, a, b};
        return 0;
    }
    int64_t m = posi_list_count(a), n = posi_list_count(b);
    /* Two ranges that start alike differ only in length, however long they are. */
    int64_t telling = posi_list_is_range(a) && posi_list_is_range(b) ? 1 : INT64_MAX;
    for (int64_t i = 0; i < MIN(MIN(m, n), telling) && a.object != b.object; i++) {
        int difference = compare_values(posi_list_at(a, i), posi_list_at(b, i), order);
        if (difference != 0)
            return difference;
    }
    return (m > n) - (m < n);
}

static int compare_positions(const void *a, const void *b, void *context)
{
    ordering *order = context;
    if (posi_interrupted()) /* a merge sort soon ends once all is equal */
        return 0;
    return order->direction * compare_values(posi_list_at(order->keys, *(const int32_t *)a),
                                             posi_list_at(order->keys, *(const int32_t *)b), order);
}

typedef struct {
    double key;
    int32_t position;
} numbered;

/* Merge the runs from `left` to `middle` and from there to `end`. */
static void merge_runs(const numbered *left, const numbered *middle, const numbered *end,
                       numbered *to)
{
    const numbered *right = middle;
    while (left < middle && right < end)
        *to++ = right->key < left->key ? *right++ : *left++;
    while (left < middle)
        *to++ = *left++;
    while (right < end)
        *to++ = *right++;
}

/* A short list of numbers, with no call for each comparison. False for any other. */
static bool sort_few_numbers(posi_value keys, bool descending, int32_t *positions)
{
    enum { FEW = 4096 };
    int32_t count = (int32_t)MIN(posi_list_count(keys), FEW + 1);
    if (count > FEW)
        return false;
    numbered space[2 * count + 1], *from = space, *to = space + count;
    for (int32_t i = 0; i < count; i++) {
        posi_value key = posi_list_at(keys, i);
        if (!posi_is_numeric(key) || isnan(key.number))
            return false;
        from[i] = (numbered){descending ? -key.number : key.number, i};
    }
    for (int32_t run = 1; run < count; run *= 2) {
        for (int32_t i = 0; i < count; i += 2 * run)
            merge_runs(from + i, from + MIN(i + run, count), from + MIN(i + 2 * run, count),
                       to + i);
        POSI_SWAP(from, to);
    }
    for (int32_t i = 0; i < count; i++)
        positions[i] = from[i].position;
    return true;
}

/* The positions of `keys`, from 0, in order; equal keys keep theirs. */
static posi_status sort_positions(posi_call *call, posi_value keys, bool descending, int32_t **out,
                                  posi_error *err)
{
    int64_t count = posi_list_count(keys);
    /* Room for the result applies the limit on lists, and covers the merge sort's scratch space. */
    g_auto(posi_value) room = {0};
    POSI_TRY(posi_list_new(count, &room, err));
    posi_value_clear(&room);
    POSI_TRY(POSI_ARENA_NEW(&call->arena, *out, count + 1, err));
    if (sort_few_numbers(keys, descending, *out))
        return POSI_OK;
    for (int32_t i = 0; i < count; i++)
        (*out)[i] = i;
    ordering order = {.keys = keys, .direction = descending ? -1 : 1};
    g_qsort_with_data(*out, (int)count, sizeof **out, compare_positions, &order);
    POSI_TRY(posi_poll(err));
    if (!order.failed)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "%s() cannot put %s and %s in order", call->builtin->name,
              posi_value_brief(order.first).text, posi_value_brief(order.second).text);
    return posi_error_note(err, "it orders numbers, strings or lists of them; to order a table, "
                                "write sort(rows, by = \"column\")");
}

static posi_status key_of(posi_call *call, posi_value by, posi_value item, posi_value *out,
                          posi_error *err)
{
    if (by.type == POSI_FUNCTION)
        return posi_interp_call(call->interp, by, 1, &item, NULL, out, err);
    if (by.type != POSI_STRING)
        return posi_arg_wrong(call, "by", "a function or the name of a field", err);
    int32_t field = item.type == POSI_RECORD ? posi_record_find(item, posi_string_text(by)) : -1;
    if (field < 0)
        return posi_arg_fail(call, "by", err, "the item %s has no field '%s'",
                             posi_value_brief(item).text, posi_string_text(by));
    *out = posi_value_ref(posi_record_at(item, field));
    return POSI_OK;
}

static posi_status make_keys(posi_call *call, posi_value list, posi_value *keys, posi_error *err)
{
    posi_value by = posi_arg(call, "by");
    if (by.type == POSI_NONE) {
        *keys = posi_value_ref(list);
        return POSI_OK;
    }
    POSI_TRY(posi_list_new(posi_list_count(list), keys, err));
    for (int64_t i = 0; i < posi_list_count(list); i++) {
        posi_value key;
        POSI_TRY(key_of(call, by, posi_list_at(list, i), &key, err));
        POSI_TRY(posi_list_push(keys, key, err));
    }
    return POSI_OK;
}

static posi_status sort(posi_call *call, bool give_positions, posi_value *out, posi_error *err)
{
    posi_value list;
    bool descending;
    int32_t *positions;
    g_auto(posi_value) keys = {0};
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    POSI_TRY(posi_arg_bool(call, "descending", &descending, err));
    POSI_TRY(make_keys(call, list, &keys, err));
    POSI_TRY(sort_positions(call, keys, descending, &positions, err));
    g_auto(posi_value) sorted = {0};
    int64_t count = posi_list_count(list);
    POSI_TRY(posi_list_new(count, &sorted, err));
    for (int64_t i = 0; i < count; i++)
        POSI_TRY(posi_list_push(&sorted,
                                give_positions ? posi_number(positions[i] + 1)
                                               : posi_value_ref(posi_list_at(list, positions[i])),
                                err));
    *out = posi_value_steal(&sorted);
    return POSI_OK;
}

static posi_status call_sort(posi_call *call, posi_value *out, posi_error *err)
{
    return sort(call, false, out, err);
}

static posi_status call_argsort(posi_call *call, posi_value *out, posi_error *err)
{
    return sort(call, true, out, err);
}

static posi_status call_unique(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value list;
    int32_t *positions;
    POSI_TRY(posi_arg_list(call, "xs", &list, err));
    POSI_TRY(sort_positions(call, list, false, &positions, err));
    g_auto(posi_maker) distinct = {.err = err};
    for (int64_t i = 0; i < posi_list_count(list); i++) {
        posi_value item = posi_list_at(list, positions[i]);
        if (i == 0 || !posi_value_equal(item, posi_list_at(list, positions[i - 1])))
            posi_put(&distinct, NULL, item);
    }
    return posi_make_list(&distinct, out);
}

const posi_builtin posi_builtins_sorting[] = {
    {"sort", "xs, by = none, descending = false", call_sort, 0,
     "Numbers, strings or lists of them in order; equal items keep theirs. `by` is a function that "
     "gives each item's key, or the name of a table's column."},
    {"argsort", "xs, by = none, descending = false", call_argsort, 0,
     "The positions of the items, in the order that `sort` gives them."},
    {"unique", "xs", call_unique, 0, "The distinct items of a list, sorted."},
    {0}};
