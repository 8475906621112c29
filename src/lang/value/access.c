/* access.c - Reading and replacing the items of lists and the fields of records. */
#include "base/text.h"
#include "lang/value/cells.h"
#include "lang/value/operate.h"

enum { MOST_FIELDS_NAMED = 16 };

static posi_status find_item(posi_value list, posi_value index, int64_t *out, posi_error *err)
{
    int64_t count = posi_list_count(list);
    if (index.type != POSI_NUMBER || !posi_is_whole(index.number)) {
        posi_fail(err, POSI_EINPUT, "a list's index must be a whole number, but this is %s",
                  posi_value_brief(index).text);
        if (index.type == POSI_STRING && count > 0 && posi_list_at(list, 0).type == POSI_RECORD)
            return posi_error_note(err, "for a column, write [r[%s] for r in table]",
                                   posi_value_brief(index).text);
        if (index.type == POSI_STRING || index.type == POSI_BOOL)
            return posi_error_note(err, "index(x) is the position of a variable's value in its "
                                        "set, and index(xs, v) that of v in a list");
        if (index.type == POSI_NONE)
            return posi_error_note(err, "a pick is none when nothing is queried; test for that "
                                        "first: if c == none then ... else ...");
        return posi_error_note(err, "to round a number, use floor(x) or round(x)");
    }
    double position = rint(index.number);
    if (position >= 1 && position <= (double)count) {
        *out = (int64_t)position - 1;
        return POSI_OK;
    }
    posi_fail(err, POSI_EINPUT, "there is no item %s in a list of %" G_GINT64_FORMAT ": %s",
              posi_value_brief(index).text, count, posi_value_brief(list).text);
    return position < 1 ? posi_error_note(err, "the first item is xs[1], and the last xs[len(xs)]")
                        : POSI_EINPUT;
}

static posi_status no_field(posi_value record, const char *name, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "this record has no field '%s'", name);
    posi_guess guess = {.word = name};
    g_autoptr(GString) names = g_string_new("");
    for (int32_t i = 0; i < posi_record_count(record); i++) {
        const char *key = posi_record_key(record, i);
        posi_guess_offer(&guess, key);
        if (i <= MOST_FIELDS_NAMED)
            g_string_append_printf(names, "%s%s", i ? ", " : "",
                                   i < MOST_FIELDS_NAMED ? key : "...");
    }
    if (guess.best)
        return posi_error_note(err, "did you mean '%s'?", guess.best);
    return posi_error_note(err, "its fields are: %s", names->len ? names->str : "(none)");
}

static posi_status not_a_record(posi_value value, const char *name, posi_error *err)
{
    posi_fail(err, POSI_EINPUT, "%s has no field '%s'", posi_value_kind(value), name);
    if (value.type == POSI_LIST && posi_list_count(value) > 0 &&
        posi_list_at(value, 0).type == POSI_RECORD)
        return posi_error_note(err, "write xs[1].%s for one item's, or [r.%s for r in xs] for all",
                               name, name);
    if (value.type == POSI_MODEL)
        return posi_error_note(err, "info(m) is a record that describes the model");
    if (value.type == POSI_FUNCTION)
        return posi_error_note(err, "call it first: %s(...).%s", posi_function_name(value), name);
    if (value.type == POSI_NONE)
        return posi_error_note(err, "test for it first: if x == none then ... else ...");
    return posi_error_note(err, "only records have fields; a function is called as f(x)");
}

posi_status posi_operate_field(posi_value record, const char *name, posi_value *out,
                               posi_error *err)
{
    if (record.type != POSI_RECORD)
        return not_a_record(record, name, err);
    int32_t index = posi_record_find(record, name);
    if (index < 0)
        return no_field(record, name, err);
    *out = posi_value_ref(posi_record_at(record, index));
    return POSI_OK;
}

static posi_status cannot_index(posi_value container, posi_value index, posi_error *err)
{
    if (container.type == POSI_RECORD) {
        posi_fail(err, POSI_EINPUT, "a record's index is the name of a field, but this is %s",
                  posi_value_brief(index).text);
        return posi_error_note(err, "write r.name or r[\"name\"]; values(r) is a list");
    }
    posi_fail(err, POSI_EINPUT, "%s cannot be indexed: %s[%s]", posi_value_kind(container),
              posi_value_brief(container).text, posi_value_brief(index).text);
    if (container.type == POSI_DISTRIBUTION)
        return posi_error_note(err, "prob(d, v) is an outcome's probability; a record is written "
                                    "with '=', as in {a = 1}");
    if (container.type == POSI_FUNCTION)
        return posi_error_note(err, "a call has round brackets: %s(...)",
                               posi_function_name(container));
    return posi_error_note(err, "only lists and records have items");
}

static posi_status select_items(posi_value list, posi_value indices, posi_value *out,
                                posi_error *err)
{
    int64_t count = posi_list_count(indices), first = 0, at = 0;
    if (posi_list_is_range(indices) && count > 0) {
        POSI_TRY(find_item(list, posi_list_at(indices, 0), &first, err));
        POSI_TRY(find_item(list, posi_list_at(indices, count - 1), &at, err));
        if (posi_list_is_range(list))
            return posi_list_range(posi_list_at(list, first).number, count, out, err);
        return posi_list_of(posi_list_items(list) + first, count, out, err);
    }
    g_auto(posi_value) chosen = {0};
    POSI_TRY(posi_list_new(count, &chosen, err));
    for (int64_t i = 0; i < count; i++) {
        POSI_TRY(find_item(list, posi_list_at(indices, i), &at, err));
        POSI_TRY(posi_list_push(&chosen, posi_value_ref(posi_list_at(list, at)), err));
    }
    *out = posi_value_steal(&chosen);
    return POSI_OK;
}

posi_status posi_operate_index(posi_value container, posi_value index, posi_value *out,
                               posi_error *err)
{
    if (container.type == POSI_RECORD && index.type == POSI_STRING) {
        int32_t field = posi_record_seek(container, index);
        if (field < 0)
            return no_field(container, posi_string_text(index), err);
        *out = posi_value_ref(posi_record_at(container, field));
        return POSI_OK;
    }
    if (container.type != POSI_LIST)
        return cannot_index(container, index, err);
    if (index.type == POSI_LIST)
        return select_items(container, index, out, err);
    int64_t at = 0;
    POSI_TRY(find_item(container, index, &at, err));
    *out = posi_value_ref(posi_list_at(container, at));
    return POSI_OK;
}

/* Make the container its holder's own, and point at the item or field that `key` names. */
static posi_status open_place(posi_value *container, posi_value key, posi_value **out,
                              posi_error *err)
{
    if (container->type == POSI_RECORD && key.type == POSI_STRING) {
        int32_t index = posi_record_find(*container, posi_string_text(key));
        if (index < 0)
            return no_field(*container, posi_string_text(key), err);
        POSI_TRY(posi_record_own(container, err));
        *out = &POSI_CELL(record, *container)->values[index];
        return POSI_OK;
    }
    if (key.type == POSI_STRING)
        return not_a_record(*container, posi_string_text(key), err);
    if (container->type != POSI_LIST)
        return cannot_index(*container, key, err);
    if (key.type == POSI_LIST) {
        posi_fail(err, POSI_EINPUT, "only one item can be assigned at a time");
        return posi_error_note(err, "use a loop, or concat() the parts of a new list");
    }
    int64_t at = 0;
    if (find_item(*container, key, &at, err) != POSI_OK)
        return key.type == POSI_NUMBER && key.number > (double)posi_list_count(*container)
                   ? posi_error_note(err, "to add an item, write xs = concat(xs, [x])")
                   : POSI_EINPUT;
    POSI_TRY(posi_list_own(container, err));
    *out = &posi_list_items(*container)[at];
    return POSI_OK;
}

/* `item` is borrowed. */
static posi_status store(posi_value *container, const posi_value *keys, int32_t nkeys,
                         posi_value item, posi_error *err)
{
    if (nkeys == 0) {
        posi_value old = *container;
        *container = posi_value_ref(item);
        posi_value_unref(old);
        return POSI_OK;
    }
    if (nkeys == 1 && container->type == POSI_RECORD && keys->type == POSI_STRING)
        return posi_record_set(container, posi_string_text(*keys), posi_value_ref(item), err);
    posi_value *place = NULL;
    POSI_TRY(open_place(container, *keys, &place, err));
    int32_t before = posi_value_nesting(*place);
    POSI_TRY(store(place, keys + 1, nkeys - 1, item, err));
    posi_cell_replaced(*container, before, *place);
    return POSI_OK;
}

posi_status posi_operate_store(posi_value *container, const posi_value *keys, int32_t nkeys,
                               posi_value item, posi_error *err)
{
    g_auto(posi_value) held = item;
    POSI_TRY(posi_cell_check_nesting(held, nkeys, err));
    return store(container, keys, nkeys, held, err);
}
