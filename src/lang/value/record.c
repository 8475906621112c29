/* record.c - Records, the keys that they share, and the maker. */
#include "lang/value/cells.h"

#include <string.h>

enum { MOST_SCANNED = 12 }; /* more keys than this get an index */

static const char *key_at(const posi_keys *keys, int32_t index)
{
    return keys->text + keys->starts[index];
}

static int32_t find_key(const posi_keys *keys, const char *name)
{
    int32_t found = keys->index.count ? posi_index_find(&keys->index, name, strlen(name)) : -1;
    for (int32_t i = keys->index.count; found < 0 && i < keys->count; i++)
        if (*key_at(keys, i) == *name && strcmp(key_at(keys, i), name) == 0)
            found = i;
    return found;
}

/* On failure the keys mean what they did. */
static posi_status add_key(posi_keys *keys, const char *name, posi_error *err)
{
    while (keys->count >= MOST_SCANNED && keys->index.count < keys->count) {
        const char *old = key_at(keys, keys->index.count);
        int32_t id;
        POSI_TRY(posi_index_add(&keys->index, old, strlen(old), &id, NULL, err));
    }
    size_t size = strlen(name) + 1;
    POSI_TRY(POSI_GROW(keys->text, keys->length + size, err));
    POSI_TRY(POSI_GROW(keys->starts, keys->count + 1, err));
    memcpy(keys->text + keys->length, name, size);
    keys->starts[keys->count++] = keys->length;
    keys->length += size;
    return POSI_OK;
}

posi_status posi_keys_new(const char *const *names, int32_t count, posi_keys **out, posi_error *err)
{
    g_autoptr(posi_keys) keys = NULL;
    POSI_TRY(POSI_NEW(keys, 1, err));
    keys->refs = 1;
    for (int32_t i = 0; i < count; i++) {
        if (find_key(keys, names[i]) >= 0)
            return posi_fail(err, POSI_EINPUT, "the field '%s' is repeated", names[i]);
        POSI_TRY(add_key(keys, names[i], err));
    }
    *out = g_steal_pointer(&keys);
    return POSI_OK;
}

static posi_keys *ref_keys(const posi_keys *keys)
{
    posi_keys *shared = (posi_keys *)keys;
    shared->refs++;
    return shared;
}

void posi_keys_unref(posi_keys *keys)
{
    if (!keys || --keys->refs > 0)
        return;
    POSI_FREE(keys->text, keys->starts);
    posi_index_clear(&keys->index);
    posi_free(keys);
}

static posi_status own_keys(posi_keys **keys, posi_error *err)
{
    if ((*keys)->refs == 1)
        return POSI_OK;
    g_autoptr(posi_keys) copy = NULL;
    POSI_TRY(posi_keys_new(NULL, 0, &copy, err));
    for (int32_t i = 0; i < (*keys)->count; i++)
        POSI_TRY(add_key(copy, key_at(*keys, i), err));
    posi_keys_unref(*keys);
    *keys = g_steal_pointer(&copy);
    return POSI_OK;
}

/* A record whose values are all none. */
static posi_record_cell *blank_record(const posi_keys *keys, posi_error *err)
{
    posi_record_cell *cell = posi_cell_new(sizeof *cell, keys->count * sizeof(posi_value), err);
    if (cell) {
        cell->head.nesting = 1;
        cell->keys = ref_keys(keys);
    }
    return cell;
}

posi_status posi_record_new(const posi_keys *keys, posi_value *values, posi_value *out,
                            posi_error *err)
{
    posi_record_cell *cell = blank_record(keys, err);
    if (!cell) {
        for (int32_t i = 0; i < keys->count; i++)
            posi_value_clear(&values[i]);
        return POSI_ELIMIT;
    }
    for (int32_t i = 0; i < keys->count; i++) {
        posi_cell_note(&cell->head, values[i]);
        posi_value_copy(&cell->values[i], &values[i]);
        values[i] = posi_none();
    }
    g_auto(posi_value) record = posi_cell_value(POSI_RECORD, cell);
    POSI_TRY(posi_cell_check_nesting(record, 0, err));
    *out = posi_value_steal(&record);
    return POSI_OK;
}

posi_status posi_record_own(posi_value *record, posi_error *err)
{
    posi_record_cell *old = POSI_CELL(record, *record);
    if (old->head.refs == 1) {
        old->hash = 0;
        old->display = NULL;
        return POSI_OK;
    }
    posi_record_cell *cell = blank_record(old->keys, err);
    POSI_NEED(cell);
    for (int32_t i = 0; i < old->keys->count; i++) {
        cell->values[i] = posi_value_ref(old->values[i]);
        posi_cell_note(&cell->head, cell->values[i]);
    }
    posi_value_unref(*record);
    *record = posi_cell_value(POSI_RECORD, cell);
    return POSI_OK;
}

static posi_status empty_record(posi_value *out, posi_error *err)
{
    g_autoptr(posi_keys) keys = NULL;
    POSI_TRY(posi_keys_new(NULL, 0, &keys, err));
    posi_record_cell *cell = blank_record(keys, err);
    POSI_NEED(cell);
    *out = posi_cell_value(POSI_RECORD, cell);
    return POSI_OK;
}

posi_status posi_record_set(posi_value *record, const char *key, posi_value value, posi_error *err)
{
    g_auto(posi_value) held = value;
    POSI_TRY(posi_cell_check_nesting(value, 1, err));
    POSI_TRY(record->type == POSI_NONE ? empty_record(record, err) : posi_record_own(record, err));
    int32_t index = posi_record_find(*record, key);
    if (index < 0) {
        index = posi_record_count(*record);
        POSI_TRY(posi_grow((void *)&record->object,
                           sizeof(posi_record_cell) + (index + 1) * sizeof value, 1, err));
        POSI_TRY(own_keys(&POSI_CELL(record, *record)->keys, err));
        POSI_TRY(add_key(POSI_CELL(record, *record)->keys, key, err));
    }
    posi_value *place = &POSI_CELL(record, *record)->values[index];
    held = *place;
    *place = value;
    posi_cell_replaced(*record, posi_value_nesting(held), value);
    return POSI_OK;
}

void posi_record_share_keys(posi_value record, posi_value other)
{
    if (other.type != POSI_RECORD || record.object->refs > 1)
        return;
    posi_keys *own = POSI_CELL(record, record)->keys, *theirs = POSI_CELL(record, other)->keys;
    if (own == theirs || own->length != theirs->length ||
        (own->length > 0 && memcmp(own->text, theirs->text, own->length) != 0))
        return;
    POSI_CELL(record, record)->keys = ref_keys(theirs);
    posi_keys_unref(own);
}

int32_t posi_record_count(posi_value record)
{
    return posi_record_keys(record)->count;
}

const char *posi_record_key(posi_value record, int32_t index)
{
    return key_at(posi_record_keys(record), index);
}

posi_value posi_record_at(posi_value record, int32_t index)
{
    return POSI_CELL(record, record)->values[index];
}

int32_t posi_record_find(posi_value record, const char *key)
{
    return find_key(posi_record_keys(record), key);
}

posi_value posi_record_get(posi_value record, const char *key)
{
    int32_t index = posi_record_find(record, key);
    return index < 0 ? posi_none() : posi_record_at(record, index);
}

int32_t posi_record_seek(posi_value record, posi_value key)
{
    posi_keys *keys = POSI_CELL(record, record)->keys;
    posi_string_cell *string = POSI_CELL(string, key);
    const char *name = string->text ? string->text : posi_string_text(key);
    int32_t at = string->field;
    if (at < 0 || at >= keys->count || strcmp(key_at(keys, at), name) != 0)
        at = string->field = find_key(keys, name);
    if (string->interned && at >= 0 && at < POSI_KNOWN_KEYS)
        keys->known[at] = name;
    return at;
}

const posi_keys *posi_record_keys(posi_value record)
{
    return POSI_CELL(record, record)->keys;
}

const posi_display *posi_record_display(posi_value record)
{
    return POSI_CELL(record, record)->display;
}

void posi_put_taken(posi_maker *maker, const char *key, posi_value value)
{
    if (maker->status == POSI_OK && !key && maker->value.type == POSI_NONE)
        maker->status = posi_list_new(4, &maker->value, maker->err);
    if (maker->status != POSI_OK)
        posi_value_unref(value);
    else if (key)
        maker->status = posi_record_set(&maker->value, key, value, maker->err);
    else
        maker->status = posi_list_push(&maker->value, value, maker->err);
}

void posi_put(posi_maker *maker, const char *key, posi_value value)
{
    posi_put_taken(maker, key, posi_value_ref(value));
}

void posi_put_number(posi_maker *maker, const char *key, double number)
{
    posi_put_taken(maker, key, posi_number(number));
}

void posi_put_bool(posi_maker *maker, const char *key, bool truth)
{
    posi_put_taken(maker, key, posi_bool(truth));
}

void posi_put_string(posi_maker *maker, const char *key, const char *text)
{
    posi_value value = {0};
    if (maker->status == POSI_OK && text)
        maker->status = posi_string_new(text, -1, &value, maker->err);
    posi_put_taken(maker, key, value);
}

void posi_put_numbers(posi_maker *maker, const char *key, const double *numbers, int64_t count)
{
    posi_value value = {0};
    if (maker->status == POSI_OK)
        maker->status = posi_list_numbers(numbers, count, &value, maker->err);
    posi_put_taken(maker, key, value);
}

void posi_put_label(posi_maker *maker, const char *key, posi_label label)
{
    posi_value value = {0};
    if (maker->status == POSI_OK)
        maker->status = posi_value_from_label(label, &value, maker->err);
    posi_put_taken(maker, key, value);
}

static void put_inner(posi_maker *maker, const char *key, posi_maker *inner,
                      posi_status (*close)(posi_maker *, posi_value *))
{
    posi_value value = {0};
    if (maker->status == POSI_OK)
        maker->status = close(inner, &value);
    posi_maker_clear(inner);
    posi_put_taken(maker, key, value);
}

void posi_put_record(posi_maker *maker, const char *key, posi_maker *inner)
{
    put_inner(maker, key, inner, posi_make_record);
}

void posi_put_list(posi_maker *maker, const char *key, posi_maker *inner)
{
    put_inner(maker, key, inner, posi_make_list);
}

static posi_status finish(posi_maker *maker, posi_value *out)
{
    posi_status status = maker->status;
    if (status == POSI_OK)
        *out = posi_value_steal(&maker->value);
    posi_maker_clear(maker);
    return status;
}

posi_status posi_make_record(posi_maker *maker, posi_value *out)
{
    if (maker->status == POSI_OK && maker->value.type == POSI_NONE)
        maker->status = empty_record(&maker->value, maker->err);
    if (maker->status == POSI_OK && maker->display) {
        maker->status = posi_record_own(&maker->value, maker->err);
        if (maker->status == POSI_OK)
            POSI_CELL(record, maker->value)->display = maker->display;
    }
    return finish(maker, out);
}

posi_status posi_make_list(posi_maker *maker, posi_value *out)
{
    if (maker->status == POSI_OK && maker->value.type == POSI_NONE)
        maker->status = posi_list_new(0, &maker->value, maker->err);
    return finish(maker, out);
}

void posi_maker_clear(posi_maker *maker)
{
    posi_value_clear(&maker->value);
    maker->status = POSI_OK;
}
