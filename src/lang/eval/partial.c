/* partial.c - Lists and strings with unknown parts. */
#include "lang/eval/partial.h"

#include <string.h>

static bool is_short_text(posi_value value)
{
    return value.type == POSI_STRING && posi_string_length(value) <= POSI_PARTIAL_LONGEST;
}

static bool is_known(posi_value value)
{
    if (value.type == POSI_STRING)
        return is_short_text(value) && !strstr(posi_string_text(value), POSI_UNKNOWN_TEXT);
    if (value.type != POSI_LIST)
        return !posi_is_unset(value);
    int64_t count = posi_list_count(value);
    for (int64_t i = 0; i < count; i++)
        if (count > POSI_PARTIAL_LONGEST || posi_is_unset(posi_list_at(value, i)))
            return false;
    return true;
}

bool posi_partial_are_known(const posi_value *values, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (!is_known(values[i]))
            return false;
    return true;
}

/* An item is wholly known or unset, so that is_known() need not look into it. */
posi_value posi_partial_list(const posi_value *items, int32_t count)
{
    g_auto(posi_error) ignored = {0};
    g_autofree posi_value *kept = g_new(posi_value, count + 1);
    for (int32_t i = 0; i < count; i++)
        kept[i] = is_known(items[i]) ? items[i] : posi_unset();
    posi_value list;
    return posi_list_of(kept, count, &list, &ignored) == POSI_OK ? list : posi_unset();
}

static posi_value string_of(const char *text)
{
    g_auto(posi_error) ignored = {0};
    posi_value string;
    return text && posi_string_new(text, -1, &string, &ignored) == POSI_OK ? string : posi_unset();
}

static posi_value partial_format(posi_value pattern)
{
    if (!is_short_text(pattern))
        return posi_unset();
    const char *text = posi_string_text(pattern);
    if (strstr(text, "{{") || strstr(text, POSI_UNKNOWN_TEXT))
        return posi_unset();
    g_autoptr(GRegex) field = g_regex_new("\\{[^}]*\\}", G_REGEX_RAW, 0, NULL);
    g_autofree char *filled =
        g_regex_replace_literal(field, text, -1, 0, POSI_UNKNOWN_TEXT, 0, NULL);
    return filled && !strchr(filled, '}') ? string_of(filled) : posi_unset();
}

/* If one part is a string, so are all. */
static posi_value partial_concat(const posi_value *parts, int32_t count)
{
    g_autoptr(GString) text = g_string_new(NULL);
    bool strings = false;
    for (int32_t i = 0; i < count; i++) {
        strings = strings || is_short_text(parts[i]);
        g_string_append(text,
                        is_short_text(parts[i]) ? posi_string_text(parts[i]) : POSI_UNKNOWN_TEXT);
    }
    return strings ? string_of(text->str) : posi_unset();
}

posi_value posi_partial_call(const char *name, const posi_value *arguments, int32_t count)
{
    if (g_str_equal(name, "format") && count > 0)
        return partial_format(arguments[0]);
    return g_str_equal(name, "concat") ? partial_concat(arguments, count) : posi_unset();
}

posi_value posi_partial_argument(posi_value value)
{
    if (value.type != POSI_STRING)
        return is_known(value) ? posi_value_ref(value) : posi_none();
    const char *mark = g_strrstr(posi_string_text(value), POSI_UNKNOWN_TEXT);
    return !mark || strchr(mark, '.') ? posi_value_ref(value) : posi_none();
}
