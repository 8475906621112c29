/* string.c - Strings. Long ones that grow from one another share their bytes.
 *
 * Such strings are prefixes of one store, and only the longest has the store's NUL after it. A
 * shorter one gets a copy if its text is ever asked for; memory is reserved for that, so that
 * asking cannot fail. Text that has been handed out never changes, nor moves. */
#include "lang/value/cells.h"

#include <string.h>

enum { SHORTEST_SHARED = 256 };

struct posi_text_store {
    size_t refs, length;
    char *bytes;
};

/* A string of `length` bytes, which the caller fills in. */
static posi_string_cell *new_plain(size_t length, posi_error *err)
{
    posi_string_cell *cell = posi_cell_new(sizeof *cell, length + 1, err);
    if (cell) {
        cell->length = length;
        cell->text = (char *)(cell + 1);
    }
    return cell;
}

posi_status posi_string_new(const char *text, ssize_t length, posi_value *out, posi_error *err)
{
    posi_string_cell *cell = new_plain(length < 0 ? strlen(text) : (size_t)length, err);
    POSI_NEED(cell);
    if (cell->length > 0)
        memcpy(cell->text, text, cell->length);
    *out = posi_cell_value(POSI_STRING, cell);
    return POSI_OK;
}

posi_status posi_string_of_name(const char *name, posi_value *out, posi_error *err)
{
    posi_string_cell *cell = posi_cell_new(sizeof *cell, 0, err);
    POSI_NEED(cell);
    cell->length = strlen(name);
    cell->text = (char *)name;
    cell->interned = true;
    *out = posi_cell_value(POSI_STRING, cell);
    return POSI_OK;
}

/* Perhaps without a NUL after them. */
static char *bytes_of(const posi_string_cell *cell)
{
    return cell->store ? cell->store->bytes : cell->text;
}

static bool is_outgrown(const posi_string_cell *cell)
{
    return cell->store && cell->length < cell->store->length;
}

const char *posi_string_text(posi_value string)
{
    posi_string_cell *cell = POSI_CELL(string, string);
    if (!cell->text)
        cell->text = is_outgrown(cell) ? g_strndup(bytes_of(cell), cell->length) : bytes_of(cell);
    return cell->text;
}

size_t posi_string_length(posi_value string)
{
    return POSI_CELL(string, string)->length;
}

size_t posi_string_characters(posi_value string)
{
    posi_string_cell *cell = POSI_CELL(string, string);
    if (cell->characters == 0)
        cell->characters = (size_t)g_utf8_strlen(bytes_of(cell), (gssize)cell->length);
    return cell->characters;
}

void posi_string_release(posi_value string)
{
    posi_string_cell *cell = POSI_CELL(string, string);
    if (is_outgrown(cell)) {
        g_free(cell->text);
        posi_memory_release(cell, cell->length);
    }
    if (cell->store && --cell->store->refs == 0)
        POSI_FREE(cell->store->bytes, cell->store);
}

posi_status posi_string_extend(posi_value *string, posi_value more, posi_error *err)
{
    size_t length = posi_string_length(*string), added = posi_string_length(more);
    POSI_TRY(
        posi_grow((void *)&string->object, sizeof(posi_string_cell) + length + added + 1, 1, err));
    posi_string_cell *cell = POSI_CELL(string, *string);
    cell->text = (char *)(cell + 1);
    memcpy(cell->text + length, bytes_of(POSI_CELL(string, more)), added);
    cell->length += added;
    if (cell->characters > 0)
        cell->characters += posi_string_characters(more);
    return POSI_OK;
}

/* Copy the parts from `first` on. They may lie earlier in the same store. */
static void copy_parts(char *to, posi_value parts, int64_t first)
{
    for (int64_t i = first; i < posi_list_count(parts); i++) {
        const posi_string_cell *part = POSI_CELL(string, posi_list_at(parts, i));
        memcpy(to, bytes_of(part), part->length);
        to += part->length;
    }
}

/* Give `cell` the first part's store if that can grow, and otherwise a new one. */
static posi_status join_in_store(posi_string_cell *cell, posi_value parts, size_t length,
                                 posi_error *err)
{
    const posi_string_cell *start = POSI_CELL(string, posi_list_at(parts, 0));
    bool grows = start->store && !start->text && !is_outgrown(start);
    struct posi_text_store *store = start->store;
    if (grows) {
        POSI_TRY(POSI_GROW(store->bytes, length + 1, err));
        POSI_TRY(posi_memory_reserve(start, start->length, err));
    } else {
        POSI_SCRATCH(char, bytes, length + 1, err);
        POSI_TRY(POSI_NEW(store, 1, err));
        store->bytes = g_steal_pointer(&bytes);
    }
    copy_parts(store->bytes + store->length, parts, grows);
    store->length = cell->length = length;
    store->refs++;
    cell->store = store;
    for (int64_t i = 0; i < posi_list_count(parts); i++)
        cell->characters += posi_string_characters(posi_list_at(parts, i));
    return POSI_OK;
}

posi_status posi_string_concat(posi_value parts, posi_value *out, posi_error *err)
{
    size_t length = 0;
    for (int64_t i = 0; i < posi_list_count(parts); i++)
        length += posi_string_length(posi_list_at(parts, i));
    if (length == posi_string_length(posi_list_at(parts, 0))) {
        *out = posi_value_ref(posi_list_at(parts, 0));
        return POSI_OK;
    }
    bool plain = length < SHORTEST_SHARED;
    posi_string_cell *cell = plain ? new_plain(length, err) : posi_cell_new(sizeof *cell, 0, err);
    POSI_NEED(cell);
    g_auto(posi_value) joined = posi_cell_value(POSI_STRING, cell);
    if (plain)
        copy_parts(cell->text, parts, 0);
    else
        POSI_TRY(join_in_store(cell, parts, length, err));
    *out = posi_value_steal(&joined);
    return POSI_OK;
}
