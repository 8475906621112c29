/* describe.c - Values in messages, and as members of sets. */
#include "base/text.h"
#include "lang/value/object.h"
#include "model/model.h"

#include <string.h>

enum { BRIEF_WIDTH = 60 };

const char *posi_value_kind(posi_value value)
{
    static const char *const kinds[] = {
        [POSI_NONE] = "none",           [POSI_BOOL] = "a truth value",
        [POSI_NUMBER] = "a number",     [POSI_POSITION] = "a position in a set",
        [POSI_VARIABLE] = "a variable", [POSI_FORMULA] = "a formula",
        [POSI_STRING] = "a string",     [POSI_LIST] = "a list",
        [POSI_RECORD] = "a record",     [POSI_DISTRIBUTION] = "a distribution",
        [POSI_FUNCTION] = "a function", [POSI_MODEL] = "a model"};
    return value.type == POSI_HANDLE ? posi_handle_type_of(value)->kind : kinds[value.type];
}

static void sketch(GString *text, posi_value value);

static void sketch_text(GString *text, const char *string)
{
    static const char specials[] = "\n\t\r\"\\", escapes[] = "ntr\"\\";
    size_t end = text->len + BRIEF_WIDTH;
    for (; *string && (text->len < end || (*string & 0xc0) == 0x80); string++) {
        const char *special = strchr(specials, *string);
        if (special)
            g_string_append_c(text, '\\');
        g_string_append_c(text, special ? escapes[special - specials] : *string);
    }
    g_string_append(text, *string ? "..." : "");
}

static void sketch_entry(GString *text, posi_value container, int32_t index)
{
    if (container.type == POSI_LIST) {
        sketch(text, posi_list_at(container, index));
    } else if (container.type == POSI_RECORD) {
        sketch_text(text, posi_record_key(container, index));
        sketch(g_string_append(text, " = "), posi_record_at(container, index));
    } else {
        sketch(text, posi_distribution_outcome(container, index));
        g_string_append_printf(text, ": %s",
                               posi_number_brief(posi_distribution_probs(container)[index]).text);
    }
}

static void sketch_entries(GString *text, posi_value container, int64_t count, const char *brackets)
{
    g_string_append_c(text, brackets[0]);
    for (int32_t i = 0; i < count; i++) {
        g_string_append(text, i ? ", " : "");
        if (text->len > BRIEF_WIDTH - 10) {
            g_string_append(text, "...");
            break;
        }
        sketch_entry(text, container, i);
    }
    g_string_append_c(text, brackets[1]);
}

/* Six digits, unless they would make a number look whole when it is not. */
static posi_digits telling_digits(double number)
{
    posi_digits digits = posi_number_brief(number);
    return strpbrk(digits.text, ".e") ? digits : posi_number_exact(number);
}

static void sketch(GString *text, posi_value value)
{
    switch (value.type) {
    case POSI_NONE:
        g_string_append(text, "none");
        break;
    case POSI_BOOL:
        g_string_append(text, value.number ? "true" : "false");
        break;
    case POSI_NUMBER:
        g_string_append(text, telling_digits(value.number + 0.0).text);
        break;
    case POSI_POSITION:
        g_string_append_printf(text, "<position %d>", value.position.index + 1);
        break;
    case POSI_STRING:
        sketch_text(g_string_append_c(text, '"'), posi_string_text(value));
        g_string_append_c(text, '"');
        break;
    case POSI_LIST:
        if (posi_list_is_range(value) && posi_list_count(value) > 0) {
            sketch(text, posi_list_at(value, 0));
            sketch(g_string_append(text, ".."), posi_list_at(value, posi_list_count(value) - 1));
        } else {
            sketch_entries(text, value, posi_list_count(value), "[]");
        }
        break;
    case POSI_RECORD:
        sketch_entries(text, value, posi_record_count(value), "{}");
        break;
    case POSI_DISTRIBUTION:
        sketch_entries(text, value, posi_distribution_count(value), "{}");
        break;
    case POSI_FUNCTION:
        sketch_text(text, posi_function_name(value));
        break;
    case POSI_MODEL:
        sketch_text(text, posi_value_model(value)->name);
        g_string_append(text, "()");
        break;
    default:
        g_string_append_printf(text, "<%s>", posi_value_kind(value));
    }
}

posi_brief posi_value_brief(posi_value value)
{
    posi_brief brief;
    g_autoptr(GString) text = g_string_new("");
    sketch(text, value);
    if (text->len >= sizeof brief.text) {
        size_t end = sizeof brief.text - sizeof "...";
        while (end > 0 && (text->str[end] & 0xc0) == 0x80)
            end--;
        g_string_append(g_string_truncate(text, end), "...");
    }
    g_strlcpy(brief.text, text->str, sizeof brief.text);
    return brief;
}

posi_status posi_value_from_label(posi_label label, posi_value *out, posi_error *err)
{
    if (label.type == POSI_LABEL_STRING)
        return posi_string_new(label.string, -1, out, err);
    if (label.type == POSI_LABEL_LIST) {
        g_auto(posi_maker) list = {.err = err};
        for (int32_t i = 0; i < label.count; i++)
            posi_put_label(&list, NULL, label.items[i]);
        return posi_make_list(&list, out);
    }
    *out = label.type == POSI_LABEL_NUMBER ? posi_number(label.number)
           : label.type == POSI_LABEL_BOOL ? posi_bool(label.number != 0)
                                           : posi_none();
    return POSI_OK;
}

posi_status posi_value_to_label(posi_value value, posi_arena *arena, posi_label *out,
                                posi_error *err)
{
    switch (value.type) {
    case POSI_NONE:
        *out = (posi_label){.type = POSI_LABEL_NONE};
        return POSI_OK;
    case POSI_BOOL:
    case POSI_NUMBER:
        *out = (posi_label){.type = value.type == POSI_BOOL ? POSI_LABEL_BOOL : POSI_LABEL_NUMBER,
                            .number = value.number};
        return POSI_OK;
    case POSI_STRING:
        *out = (posi_label){.type = POSI_LABEL_STRING, .string = posi_string_text(value)};
        return POSI_OK;
    case POSI_LIST:
        break;
    default:
        posi_fail(err, POSI_EINPUT, "a set cannot hold %s: %s", posi_value_kind(value),
                  posi_value_brief(value).text);
        return posi_error_note(err, "its members are numbers, strings, true, false, none, and "
                                    "lists of those");
    }
    int64_t count = posi_list_count(value);
    if (count > INT32_MAX)
        return posi_fail(err, POSI_ELIMIT, "%s is too long to be a member of a set",
                         posi_value_brief(value).text);
    posi_label *items;
    POSI_TRY(POSI_ARENA_NEW(arena, items, count, err));
    for (int64_t i = 0; i < count; i++)
        POSI_TRY(posi_value_to_label(posi_list_at(value, i), arena, &items[i], err));
    *out = (posi_label){.type = POSI_LABEL_LIST, .count = (int32_t)count, .items = items};
    return POSI_OK;
}

int32_t posi_value_find(const posi_set *set, posi_value value)
{
    if (value.type == POSI_POSITION)
        return value.position.size == posi_set_size(set) ? value.position.index : -1;
    g_auto(posi_arena) arena = {0};
    g_auto(posi_error) ignored = {0};
    posi_label label;
    if (posi_value_to_label(value, &arena, &label, &ignored) != POSI_OK)
        return -1;
    return posi_set_find(set, label);
}
