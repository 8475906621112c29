/* call.c - How a builtin reads its arguments. */
#include "base/text.h"
#include "lang/value/signature.h"

#include <string.h>

int32_t posi_arg_position(const posi_call *call, const char *name)
{
    for (int32_t i = 0; i < call->signature->count; i++)
        if (posi_same_name(call->signature->names[i], name))
            return i;
    g_error("%s() has no parameter '%s'", call->builtin->name, name);
}

posi_value posi_arg(const posi_call *call, const char *name)
{
    return call->args[posi_arg_position(call, name)];
}

bool posi_arg_given(const posi_call *call, const char *name)
{
    return posi_arg(call, name).type != POSI_NONE;
}

/* Whether the argument is none, and may be. */
bool posi_arg_left_out(const posi_call *call, const char *name)
{
    int32_t i = posi_arg_position(call, name);
    posi_value fallback = call->signature->defaults[i];
    return call->args[i].type == POSI_NONE && fallback.type == POSI_NONE &&
           !posi_is_unset(fallback);
}

static posi_span span_of(const posi_call *call, const char *name)
{
    posi_span span = call->spans[posi_arg_position(call, name)];
    return span.source ? span : call->span;
}

posi_status posi_arg_fail(const posi_call *call, const char *name, posi_error *err,
                          const char *format, ...)
{
    POSI_FORMATTED(message, format);
    return posi_fail_at(err, span_of(call, name), POSI_EINPUT, "%s", message);
}

posi_status posi_arg_locate(const posi_call *call, const char *name, posi_status status,
                            posi_error *err)
{
    return status == POSI_OK ? POSI_OK : posi_error_locate(err, span_of(call, name));
}

/* `part` is "it", or the part of the argument that `value` is. */
static posi_status wrong_part(const posi_call *call, const char *name, const char *wanted,
                              const char *part, posi_value value, posi_error *err)
{
    bool plain = value.type <= POSI_NUMBER, shown = plain || value.type != POSI_HANDLE;
    posi_arg_fail(call, name, err, "the argument '%s' of %s() must be %s, but %s is %s%s%s", name,
                  call->builtin->name, wanted, part, plain ? "" : posi_value_kind(value),
                  !plain && shown ? ": " : "", shown ? posi_value_brief(value).text : "");
    if (value.type == POSI_FUNCTION && !strstr(wanted, "function"))
        return posi_error_note(err, "to use the result of a function, call it: %s(...)",
                               posi_function_name(value));
    if (value.type == POSI_DISTRIBUTION && strstr(wanted, "number"))
        return posi_error_note(err, "in a model, draw it first, as in noise z : Set ~ ..., and "
                                    "use z; in a script, use draw(d)");
    return POSI_EINPUT;
}

posi_status posi_arg_wrong(const posi_call *call, const char *name, const char *wanted,
                           posi_error *err)
{
    return wrong_part(call, name, wanted, "it", posi_arg(call, name), err);
}

posi_status posi_arg_number(posi_call *call, const char *name, double *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (!posi_is_numeric(value))
        return posi_arg_left_out(call, name) ? POSI_OK
                                             : posi_arg_wrong(call, name, "a number", err);
    *out = value.number;
    return POSI_OK;
}

/* Bounds that only keep the arithmetic safe are named only to those who pass them. */
static posi_status outside(const posi_call *call, const char *name, const char *kind, double low,
                           double high, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    double size = posi_is_numeric(value) ? value.number : 0;
    bool open_below = low < -1e9 && size >= low, open_above = high > 1e9 && size <= high;
    posi_digits from = posi_number_brief(low), to = posi_number_brief(high);
    g_autofree char *wanted = open_below && open_above ? g_strdup(kind)
                              : open_above ? g_strdup_printf("%s of at least %s", kind, from.text)
                              : open_below
                                  ? g_strdup_printf("%s of at most %s", kind, to.text)
                                  : g_strdup_printf("%s from %s to %s", kind, from.text, to.text);
    return posi_arg_wrong(call, name, wanted, err);
}

posi_status posi_arg_between(posi_call *call, const char *name, double low, double high,
                             double *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (!posi_is_numeric(value) || value.number < low || value.number > high)
        return posi_arg_left_out(call, name) ? POSI_OK
                                             : outside(call, name, "a number", low, high, err);
    *out = value.number;
    return POSI_OK;
}

posi_status posi_arg_whole(posi_call *call, const char *name, int64_t low, int64_t high,
                           int64_t *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (posi_is_numeric(value) && posi_is_whole(value.number) && fabs(value.number) < 0x1p63) {
        int64_t whole = llrint(value.number);
        if (whole >= low && whole <= high) {
            *out = whole;
            return POSI_OK;
        }
    }
    return posi_arg_left_out(call, name)
               ? POSI_OK
               : outside(call, name, "a whole number", (double)low, (double)high, err);
}

posi_status posi_arg_bool(posi_call *call, const char *name, bool *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (!posi_is_numeric(value) || (value.number != 0 && value.number != 1))
        return posi_arg_left_out(call, name) ? POSI_OK
                                             : posi_arg_wrong(call, name, "true or false", err);
    *out = value.number != 0;
    return POSI_OK;
}

static posi_status typed(posi_call *call, const char *name, posi_type type, const char *wanted,
                         posi_value *out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (value.type != type)
        return posi_arg_left_out(call, name) ? POSI_OK : posi_arg_wrong(call, name, wanted, err);
    *out = value;
    return POSI_OK;
}

posi_status posi_arg_string(posi_call *call, const char *name, const char **out, posi_error *err)
{
    posi_value value = {0};
    POSI_TRY(typed(call, name, POSI_STRING, "a string", &value, err));
    if (value.type == POSI_STRING)
        *out = posi_string_text(value);
    return POSI_OK;
}

posi_status posi_arg_list(posi_call *call, const char *name, posi_value *out, posi_error *err)
{
    return typed(call, name, POSI_LIST, "a list", out, err);
}

posi_status posi_arg_record(posi_call *call, const char *name, posi_value *out, posi_error *err)
{
    return typed(call, name, POSI_RECORD, "a record", out, err);
}

posi_status posi_arg_function(posi_call *call, const char *name, posi_value *out, posi_error *err)
{
    return typed(call, name, POSI_FUNCTION, "a function", out, err);
}

/* The index of the first item that is not a number, or -1 once all are copied. */
static int64_t copy_numbers(posi_value list, double *numbers)
{
    int64_t count = posi_list_count(list);
    for (int64_t i = 0; i < count; i++) {
        posi_value item = posi_list_at(list, i);
        if (!posi_is_numeric(item))
            return i;
        numbers[i] = item.number;
    }
    return -1;
}

posi_status posi_arg_numbers(posi_call *call, const char *name, double **out, int64_t *count,
                             posi_error *err)
{
    static const char wanted[] = "a list of numbers";
    posi_value list = {0};
    POSI_TRY(typed(call, name, POSI_LIST, wanted, &list, err));
    if (list.type == POSI_NONE)
        return POSI_OK;
    double *numbers;
    POSI_TRY(POSI_ARENA_NEW(&call->arena, numbers, posi_list_count(list), err));
    int64_t bad = copy_numbers(list, numbers);
    if (bad >= 0) {
        g_autofree char *part = g_strdup_printf("item %" G_GINT64_FORMAT, bad + 1);
        return wrong_part(call, name, wanted, part, posi_list_at(list, bad), err);
    }
    *out = numbers;
    *count = posi_list_count(list);
    return POSI_OK;
}

posi_status posi_arg_matrix(posi_call *call, const char *name, double **out, int64_t *rows,
                            int64_t *columns, posi_error *err)
{
    static const char wanted[] = "a matrix, which is a list of rows of numbers";
    posi_value matrix = {0};
    POSI_TRY(typed(call, name, POSI_LIST, wanted, &matrix, err));
    if (matrix.type == POSI_NONE)
        return POSI_OK;
    int64_t height = posi_list_count(matrix);
    posi_value first = height > 0 ? posi_list_at(matrix, 0) : posi_none();
    int64_t width = first.type == POSI_LIST ? posi_list_count(first) : 0;
    if (width == 0)
        return posi_arg_wrong(call, name, wanted, err);
    double *numbers = posi_arena_alloc(&call->arena, height, width * sizeof *numbers, err);
    POSI_NEED(numbers);
    for (int64_t i = 0; i < height; i++) {
        posi_value row = posi_list_at(matrix, i);
        if (row.type == POSI_LIST && posi_list_count(row) != width)
            return posi_arg_fail(call, name, err,
                                 "the rows of '%s' in %s() must have one length, but the first has "
                                 "%" G_GINT64_FORMAT " items and row %" G_GINT64_FORMAT
                                 " has %" G_GINT64_FORMAT,
                                 name, call->builtin->name, width, i + 1, posi_list_count(row));
        if (row.type != POSI_LIST || copy_numbers(row, numbers + i * width) >= 0) {
            g_autofree char *part = g_strdup_printf("row %" G_GINT64_FORMAT, i + 1);
            return wrong_part(call, name, wanted, part, row, err);
        }
    }
    *out = numbers;
    *rows = height;
    *columns = width;
    return POSI_OK;
}

posi_status posi_arg_handle(posi_call *call, const char *name, const posi_handle_type *type,
                            void **out, posi_error *err)
{
    posi_value value = posi_arg(call, name);
    if (value.type != POSI_HANDLE || posi_handle_type_of(value) != type)
        return posi_arg_left_out(call, name) ? POSI_OK
                                             : posi_arg_wrong(call, name, type->kind, err);
    *out = posi_handle_data(value, type);
    return POSI_OK;
}

char *posi_call_path(const posi_call *call, const char *path)
{
    const char *script = call->span.source ? call->span.source->path : NULL;
    /* A script that came down a pipe, as /dev/stdin does, has no folder of its own. */
    if (!script || g_path_is_absolute(path) || g_str_has_prefix(script, "/dev/"))
        return g_strdup(path);
    g_autofree char *folder = g_path_get_dirname(script);
    return strcmp(folder, ".") == 0 ? g_strdup(path) : g_build_filename(folder, path, NULL);
}
