/* json.c - Values as JSON. */
#include "builtins/core/json.h"

#include "base/process.h"
#include "base/text.h"
#include "builtins/core/show.h"

#include <math.h>
#include <string.h>

enum { BYTES_PER_ITEM = 60 };

static const char *nonfinite_name(double x)
{
    return isnan(x) ? "NaN" : x > 0 ? "Infinity" : "-Infinity";
}

static posi_status not_utf8(posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "text that is not UTF-8 cannot be written as JSON");
}

static int append_bytes(const char *bytes, size_t size, void *text)
{
    g_string_append_len(text, bytes, (gssize)size);
    return 0;
}

static posi_status append_string(GString *text, const char *string, posi_error *err)
{
    POSI_TRY(posi_show_reserve(text, 6 * strlen(string), err));
    json_auto_t *json = json_string(string);
    if (!json || json_dump_callback(json, append_bytes, text, JSON_ENCODE_ANY) != 0)
        return not_utf8(err);
    return POSI_OK;
}

/* Jansson would write 0.1 as 0.10000000000000001, so it is left only the strings. */
static void append_number(GString *text, double x)
{
    if (isfinite(x))
        g_string_append(text, posi_number_exact(x).text);
    else
        g_string_append_printf(text, "\"%s\"", nonfinite_name(x));
}

static posi_status append_list(GString *text, posi_value list, posi_error *err)
{
    int64_t count = posi_list_count(list);
    POSI_TRY(posi_show_reserve(text, 3 * (size_t)count, err));
    g_string_append_c(text, '[');
    for (int64_t i = 0; i < count; i++) {
        g_string_append(text, i ? ", " : "");
        POSI_TRY(posi_json_append(text, posi_list_at(list, i), err));
    }
    g_string_append_c(text, ']');
    return POSI_OK;
}

static posi_status append_record(GString *text, posi_value record, posi_error *err)
{
    g_string_append_c(text, '{');
    for (int32_t i = 0; i < posi_record_count(record); i++) {
        g_string_append(text, i ? ", " : "");
        POSI_TRY(append_string(text, posi_record_key(record, i), err));
        g_string_append(text, ": ");
        POSI_TRY(posi_json_append(text, posi_record_at(record, i), err));
    }
    g_string_append_c(text, '}');
    return POSI_OK;
}

static posi_status append_distribution(GString *text, posi_value distribution, posi_error *err)
{
    g_string_append_c(text, '[');
    for (int32_t i = 0; i < posi_distribution_count(distribution); i++) {
        g_string_append(text, i ? ", {\"value\": " : "{\"value\": ");
        POSI_TRY(posi_json_append(text, posi_distribution_outcome(distribution, i), err));
        g_string_append(text, ", \"probability\": ");
        append_number(text, posi_distribution_probs(distribution)[i]);
        g_string_append_c(text, '}');
    }
    g_string_append_c(text, ']');
    return POSI_OK;
}

posi_status posi_json_append(GString *text, posi_value value, posi_error *err)
{
    POSI_TRY(posi_show_reserve(text, 0, err));
    switch (value.type) {
    case POSI_NONE:
        g_string_append(text, "null");
        return POSI_OK;
    case POSI_BOOL:
        g_string_append(text, value.number ? "true" : "false");
        return POSI_OK;
    case POSI_NUMBER:
        append_number(text, value.number);
        return POSI_OK;
    case POSI_STRING:
        return append_string(text, posi_string_text(value), err);
    case POSI_LIST:
        return append_list(text, value, err);
    case POSI_RECORD:
        return append_record(text, value, err);
    case POSI_DISTRIBUTION:
        return append_distribution(text, value, err);
    default: {
        g_autoptr(GString) shown = g_string_new("");
        POSI_TRY(posi_show_inline(shown, value, false, err));
        return append_string(text, shown->str, err);
    }
    }
}

/* A number that posi prints without a point or an exponent is an integer to Jansson too. */
static json_t *number_to_json(double x)
{
    if (!isfinite(x))
        return json_string(nonfinite_name(x));
    bool whole = x == floor(x) && !strchr(posi_number_exact(x).text, 'e');
    return whole ? json_integer((json_int_t)x) : json_real(x);
}

/* Takes over `item`. Jansson's memory is not counted, so `bytes` adds up an estimate of it. */
static posi_status put(json_t *container, const char *key, json_t *item, double *bytes,
                       posi_error *err)
{
    if ((key ? json_object_set_new(container, key, item)
             : json_array_append_new(container, item)) != 0)
        return posi_fail(err, POSI_ELIMIT, "there is no memory for this JSON document");
    *bytes += BYTES_PER_ITEM + (double)json_string_length(item);
    return posi_memory_check(*bytes, "the JSON document", err);
}

static posi_status to_json(posi_value value, json_t **out, double *bytes, posi_error *err)
{
    if (value.type > POSI_DISTRIBUTION || value.type == POSI_STRING) {
        g_autoptr(GString) shown = g_string_new("");
        if (value.type != POSI_STRING)
            POSI_TRY(posi_show_inline(shown, value, false, err));
        *out = json_string(value.type == POSI_STRING ? posi_string_text(value) : shown->str);
        return *out ? POSI_OK : not_utf8(err);
    }
    if (value.type <= POSI_NUMBER) {
        *out = value.type == POSI_NONE   ? json_null()
               : value.type == POSI_BOOL ? json_boolean(value.number)
                                         : number_to_json(value.number);
        return POSI_OK;
    }
    bool record = value.type == POSI_RECORD, list = value.type == POSI_LIST;
    json_auto_t *container = record ? json_object() : json_array();
    int64_t count = record ? posi_record_count(value)
                    : list ? posi_list_count(value)
                           : posi_distribution_count(value);
    for (int64_t i = 0; i < count; i++) {
        json_t *item;
        POSI_TRY(to_json(record ? posi_record_at(value, (int32_t)i)
                         : list ? posi_list_at(value, i)
                                : posi_distribution_outcome(value, (int32_t)i),
                         &item, bytes, err));
        if (!record && !list)
            item = json_pack("{so so}", "value", item, "probability",
                             number_to_json(posi_distribution_probs(value)[i]));
        POSI_TRY(
            put(container, record ? posi_record_key(value, (int32_t)i) : NULL, item, bytes, err));
    }
    POSI_TRY(posi_poll(err));
    *out = g_steal_pointer(&container);
    return POSI_OK;
}

posi_status posi_value_to_json(posi_value value, json_t **out, posi_error *err)
{
    return to_json(value, out, &(double){0}, err);
}

static posi_status string_from_json(json_t *json, posi_value *out, posi_error *err)
{
    const char *text = json_string_value(json);
    if (strcmp(text, "Infinity") != 0 && strcmp(text, "-Infinity") != 0 && strcmp(text, "NaN") != 0)
        return posi_string_new(text, -1, out, err);
    *out = posi_number(g_ascii_strtod(text, NULL));
    return POSI_OK;
}

static posi_status container_from_json(json_t *json, posi_value *out, posi_error *err)
{
    g_auto(posi_maker) maker = {.err = err};
    posi_value item;
    json_t *member;
    if (json_is_array(json)) {
        size_t i;
        json_array_foreach (json, i, member) {
            POSI_TRY(posi_value_from_json(member, &item, err));
            posi_put_taken(&maker, NULL, item);
        }
        return posi_make_list(&maker, out);
    }
    const char *key;
    json_object_foreach (json, key, member) {
        POSI_TRY(posi_value_from_json(member, &item, err));
        posi_put_taken(&maker, key, item);
    }
    return posi_make_record(&maker, out);
}

posi_status posi_value_from_json(json_t *json, posi_value *out, posi_error *err)
{
    POSI_TRY(posi_poll(err));
    if (json_is_array(json) || json_is_object(json))
        return container_from_json(json, out, err);
    if (json_is_string(json))
        return string_from_json(json, out, err);
    *out = json_is_number(json)    ? posi_number(json_number_value(json))
           : json_is_boolean(json) ? posi_bool(json_is_true(json))
                                   : posi_none();
    return POSI_OK;
}
