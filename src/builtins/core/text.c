/* text.c - The library: printing, formatting and strings. */
#include "base/text.h"

#include "base/context.h"
#include "builtins/core/json.h"
#include "builtins/core/show.h"
#include "lang/value/call.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WIDEST_FIELD = 1000, MOST_DIGITS = 100 };

static posi_print_mode print_mode;

void posi_print_set_mode(posi_print_mode mode)
{
    print_mode = mode;
}

posi_status posi_print_line(const GString *text, posi_error *err)
{
    const posi_context *context = posi_own_context;
    if (context->listener) {
        g_autofree char *line = g_strconcat(text->str, "\n", NULL);
        context->listener(context->data, POSI_NOTICE_OUTPUT, line);
        return POSI_OK;
    }
    /* Flushed at once: a line should survive a later kill, and keep its order with warnings. */
    if (fwrite(text->str, 1, text->len, stdout) == text->len && putchar('\n') != EOF &&
        fflush(stdout) == 0)
        return POSI_OK;
    return posi_fail(err, POSI_EINPUT, "cannot write to standard output: %s", g_strerror(errno));
}

/* Spaces between the values, but one that takes several lines has them to itself. */
static posi_status show_all(GString *text, posi_value values, posi_error *err)
{
    bool last_was_block = false;
    for (int64_t i = 0; i < posi_list_count(values); i++) {
        posi_value value = posi_list_at(values, i);
        size_t gap = text->len;
        g_string_append(text, i ? " " : "");
        POSI_TRY(posi_show(text, value, err));
        bool is_block = value.type != POSI_STRING && strchr(text->str + gap, '\n');
        if (i > 0 && (is_block || last_was_block))
            text->str[gap] = '\n';
        last_was_block = is_block;
    }
    return POSI_OK;
}

static posi_status call_print(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value values = call->args[0];
    g_autoptr(GString) text = g_string_new("");
    *out = posi_none();
    if (print_mode != POSI_PRINT_JSON)
        POSI_TRY(show_all(text, values, err));
    else if (posi_list_count(values) == 0)
        return POSI_OK;
    else
        POSI_TRY(posi_json_append(
            text, posi_list_count(values) == 1 ? posi_list_at(values, 0) : values, err));
    if (print_mode != POSI_PRINT_ASIDE)
        return posi_print_line(text, err);
    fprintf(stderr, "%s\n", text->str);
    return POSI_OK;
}

static posi_status string_of(const GString *text, posi_value *out, posi_error *err)
{
    return posi_string_new(text->str, (ssize_t)text->len, out, err);
}

static posi_status call_json(posi_call *call, posi_value *out, posi_error *err)
{
    g_autoptr(GString) text = g_string_new("");
    POSI_TRY(posi_json_append(text, call->args[0], err));
    return string_of(text, out, err);
}

/* {:[align][+][0][width][.digits][type]} */
typedef struct {
    char align, type;
    bool sign, zeros;
    int width, digits; /* digits is -1 if not given */
} field;

static int read_count(const char **at)
{
    int count = 0;
    for (; g_ascii_isdigit(**at); (*at)++)
        count = MIN(10 * count + (**at - '0'), WIDEST_FIELD + 1);
    return count;
}

/* The next character, if it is one of `choices`; otherwise 0. */
static char accept(const char **at, const char *choices)
{
    return **at && strchr(choices, **at) ? *(*at)++ : '\0';
}

/* `at` starts after the opening brace, and ends after the closing one. */
static bool read_field(const char **at, field *out)
{
    *out = (field){.digits = -1};
    if (accept(at, ":")) {
        out->align = accept(at, "<>^");
        out->sign = accept(at, "+");
        out->zeros = accept(at, "0");
        out->width = read_count(at);
        if (accept(at, "."))
            out->digits = g_ascii_isdigit(**at) ? read_count(at) : MOST_DIGITS + 1;
        out->type = accept(at, "fegd%s");
    }
    return accept(at, "}") && out->width <= WIDEST_FIELD && out->digits <= MOST_DIGITS;
}

static posi_status write_number(GString *text, field spec, double x, posi_error *err)
{
    if (spec.type == 'd' && x != floor(x)) {
        posi_fail(err, POSI_EINPUT, "{:d} needs a whole number, not %s", posi_number_exact(x).text);
        return posi_error_note(err, "to round it, write {:.0f}");
    }
    char pattern[16], digits[320 + MOST_DIGITS];
    int precision = spec.type == 'd' ? 0 : spec.digits < 0 ? 6 : spec.digits;
    g_snprintf(pattern, sizeof pattern, "%%%s.%d%c", spec.sign ? "+" : "", precision,
               spec.type == 'e'                 ? 'e'
               : spec.type == 'g' || !spec.type ? 'g'
                                                : 'f');
    if (spec.type || spec.digits >= 0)
        g_ascii_formatd(digits, sizeof digits, pattern, (spec.type == '%' ? 100 * x : x) + 0.0);
    else
        g_snprintf(digits, sizeof digits, "%s%s", spec.sign && x >= 0 ? "+" : "",
                   posi_number_brief(x).text);
    g_string_printf(text, "%s%s", digits, spec.type == '%' ? "%" : "");
    while (spec.zeros && isfinite(x) && text->len < (size_t)spec.width)
        g_string_insert_c(text, digits[0] == '-' || digits[0] == '+', '0');
    return POSI_OK;
}

static posi_status write_field(GString *text, field spec, posi_value value, posi_error *err)
{
    bool numeric = spec.type != 's' && (spec.type || spec.digits >= 0 || spec.sign || spec.zeros);
    if (!numeric && spec.width == 0)
        return posi_show_inline(text, value, false, err);
    g_autoptr(GString) shown = g_string_new("");
    if (numeric && !posi_is_numeric(value)) {
        posi_fail(err, POSI_EINPUT, "this format is for a number, but its value is %s",
                  posi_value_brief(value).text);
        return posi_error_note(err, "{} takes any value");
    }
    POSI_TRY(numeric ? write_number(shown, spec, value.number, err)
                     : posi_show_inline(shown, value, false, err));
    int spare = spec.width - (int)MIN(posi_show_width(shown->str), (size_t)spec.width);
    bool right = spec.align ? spec.align == '>' : numeric || value.type == POSI_NUMBER;
    int before = spec.align == '^' ? spare / 2 : right ? spare : 0;
    POSI_TRY(posi_show_reserve(text, shown->len + spare, err));
    g_string_append_printf(text, "%*s", before, "");
    g_string_append(text, shown->str);
    g_string_append_printf(text, "%*s", spare - before, "");
    return POSI_OK;
}

static posi_status call_format(posi_call *call, posi_value *out, posi_error *err)
{
    const char *at;
    POSI_TRY(posi_arg_string(call, "pattern", &at, err));
    posi_value values = call->args[1];
    int64_t used = 0, count = posi_list_count(values);
    g_autoptr(GString) text = g_string_new("");
    while (*at) {
        char character = *at++;
        field spec;
        if ((character != '{' && character != '}') || (*at == character && at++)) {
            POSI_TRY(posi_show_reserve(text, 1, err));
            g_string_append_c(text, character);
        } else if (character == '}' || !read_field(&at, &spec)) {
            posi_arg_fail(call, "pattern", err,
                          "the pattern has a '%c' that is not part of a field", character);
            return posi_error_note(err,
                                   "fields look like {}, {:.3f} or {:>8}, with at most %d digits "
                                   "and %d columns; for a brace itself, write it twice",
                                   MOST_DIGITS, WIDEST_FIELD);
        } else if (used++ < count) {
            POSI_TRY(write_field(text, spec, posi_list_at(values, used - 1), err));
        }
    }
    if (used == count)
        return string_of(text, out, err);
    posi_arg_fail(call, "pattern", err,
                  "the pattern has fields for %" G_GINT64_FORMAT
                  " value%s, but is given %" G_GINT64_FORMAT,
                  used, used == 1 ? "" : "s", count);
    return posi_error_note(err, "each value needs one field, such as {} or {:.3f}");
}

static posi_status call_join(posi_call *call, posi_value *out, posi_error *err)
{
    posi_value items;
    const char *separator;
    POSI_TRY(posi_arg_list(call, "xs", &items, err));
    POSI_TRY(posi_arg_string(call, "separator", &separator, err));
    g_autoptr(GString) text = g_string_new("");
    size_t length = strlen(separator);
    POSI_TRY(posi_memory_check((double)posi_list_count(items) * (length + 1.0), "this text", err));
    for (int64_t i = 0; i < posi_list_count(items); i++) {
        POSI_TRY(posi_show_reserve(text, length, err));
        g_string_append(text, i ? separator : "");
        POSI_TRY(posi_show_inline(text, posi_list_at(items, i), false, err));
    }
    return string_of(text, out, err);
}

static posi_status call_split(posi_call *call, posi_value *out, posi_error *err)
{
    const char *at, *separator;
    POSI_TRY(posi_arg_string(call, "text", &at, err));
    POSI_TRY(posi_arg_string(call, "separator", &separator, err));
    if (!*separator)
        return posi_arg_wrong(call, "separator", "at least one character", err);
    g_auto(posi_maker) pieces = {.err = err};
    while (at && pieces.status == POSI_OK) {
        const char *end = strstr(at, separator);
        posi_value piece;
        POSI_TRY(posi_string_new(at, end ? end - at : -1, &piece, err));
        posi_put_taken(&pieces, NULL, piece);
        at = end ? end + strlen(separator) : NULL;
    }
    return posi_make_list(&pieces, out);
}

static posi_status call_number(posi_call *call, posi_value *out, posi_error *err)
{
    const char *text;
    char *end;
    POSI_TRY(posi_arg_string(call, "text", &text, err));
    double x = g_ascii_strtod(text, &end);
    if (end == text || end[strspn(end, " \t\r\n")] || !isfinite(x) || strpbrk(text, "xX"))
        return posi_arg_wrong(call, "text", "a number such as \"-1.5e3\"", err);
    *out = posi_number(x);
    return POSI_OK;
}

const posi_builtin posi_builtins_text[] = {
    {"print", "values...", call_print, POSI_HAS_EFFECTS | POSI_KEEPS_VARIABLES,
     "Write the values on one line, with spaces between them. Numbers have six significant "
     "digits. Tables, and long records and matrices, are laid out on lines of their own."},
    {"format", "pattern, values...", call_format, 0,
     "The pattern with each field replaced by the next value. `{}` shows it as `print` does, "
     "`{:.3f}` with three decimals, and `{:>8}` aligned right in eight columns. The types are "
     "`f`, `e`, `g`, `d`, `%` and `s`."},
    {"json", "x", call_json, 0,
     "The value as a string of JSON, at full precision. `none` is null and `inf` is \"Infinity\"."},
    {"join", "xs, separator = \"\"", call_join, 0,
     "One string from the items of a list, each shown as `print` shows it."},
    {"split", "text, separator = \" \"", call_split, 0,
     "The pieces of a string between its separators."},
    {"number", "text", call_number, 0, "The number that a string spells."},
    {0}};
