/* json_lines.c - Read and write lines of JSON. */
#include "cli/json_lines.h"

#include <stdio.h>
#include <string.h>

posi_status posi_json_line_read(const char *line, size_t length, json_t **out, posi_error *err)
{
    if (strspn(line, " \t\r\n") >= length)
        return posi_fail(err, POSI_EINPUT,
                         "the line is blank; send one JSON object, or {} if nothing is needed");
    json_error_t failure;
    g_autoptr(json_t) object =
        json_loadb(line, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &failure);
    if (!json_is_object(object))
        return posi_fail(err, POSI_EINPUT, "a line must be one JSON object%s%s", object ? "" : ": ",
                         object ? "" : failure.text);
    *out = g_steal_pointer(&object);
    return POSI_OK;
}

posi_status posi_json_line_write(const json_t *object, posi_error *err)
{
    if (json_dumpf(object, stdout, 0) != 0 || putchar('\n') == EOF || fflush(stdout) != 0)
        return posi_fail(err, POSI_EINPUT, "cannot write to standard output");
    return POSI_OK;
}

void posi_json_line_complain(json_t *object, const char *problem)
{
    g_autofree char *text = g_utf8_make_valid(problem, -1);
    json_object_set_new(object, "error", json_string(text));
}

typedef struct {
    const posi_layout *layout;
    posi_cell_taker *take;
    void *context;
} taker;

static posi_status pass_one(const taker *to, const char *name, const json_t *value, posi_error *err)
{
    g_auto(posi_arena) arena = {0};
    posi_label label;
    POSI_TRY(posi_label_unpack(value, &arena, &label, err));
    return to->take(to->context, name, label, err);
}

static posi_status pass_all(const taker *to, const char *name, const json_t *value, bool member,
                            posi_error *err)
{
    bool whole = posi_layout_find(to->layout, name) < 0 && json_is_array(value) &&
                 (member || json_array_size(value) > 0);
    for (size_t i = 0; whole && i < json_array_size(value); i++) {
        g_autofree char *inner = g_strdup_printf("%s[%zu]", name, i + 1);
        POSI_TRY(pass_all(to, inner, json_array_get(value, i), true, err));
    }
    if (whole || pass_one(to, name, value, err) == POSI_OK)
        return POSI_OK;
    if (!member || !json_is_null(value))
        return err->status;
    posi_error_clear(err);
    return POSI_OK;
}

posi_status posi_json_cells(const posi_layout *layout, const char *name, const json_t *value,
                            posi_cell_taker *take, void *context, posi_error *err)
{
    return pass_all(&(taker){layout, take, context}, name, value, false, err);
}
