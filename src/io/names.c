/* names.c - Distinct names that a format allows. */
#include "io/names.h"

static bool is_reserved(posi_naming naming, const char *name)
{
    static const char *const classic[] = {"discount", "values", "states", "actions", "observations",
                                          "T",        "O",      "R",      "uniform", "identity",
                                          "reward",   "cost",   "start",  "include", "exclude",
                                          "reset",    NULL};
    static const char *const field[] = {"episode", "step", "query", "reward", NULL};
    /* The keywords, then the library names that generated source relies on. */
    static const char *const source[] = {
        "action",  "and",     "assert",  "discount", "else",    "emit",  "false", "feedback",
        "fn",      "for",     "horizon", "if",       "import",  "in",    "let",   "model",
        "next",    "noise",   "not",     "of",       "or",      "param", "pick",  "probe",
        "query",   "return",  "reward",  "set",      "start",   "state", "then",  "true",
        "until",   "visible", "while",   "bool",     "episode", "index", "inf",   "none",
        "queried", "step",    NULL};
    if (naming == POSI_NAMES_CLASSIC)
        return g_strv_contains(classic, name);
    return g_strv_contains(naming == POSI_NAMES_FIELD ? field : source, name);
}

static bool fits(posi_naming naming, gunichar c, bool first)
{
    if (naming == POSI_NAMES_CLASSIC)
        return c < 128 &&
               (g_ascii_isalpha(c) || (!first && (g_ascii_isdigit(c) || c == '_' || c == '-')));
    return g_unichar_isalpha(c) || c == '_' || (!first && c < 128 && g_ascii_isdigit(c));
}

bool posi_name_allowed(posi_naming naming, const char *name)
{
    for (const char *at = name; *at; at = g_utf8_next_char(at))
        if (!fits(naming, g_utf8_get_char(at), at == name))
            return false;
    return *name && !is_reserved(naming, name);
}

posi_status posi_names_add(posi_index *names, posi_naming naming, const char *wanted, int32_t *id,
                           posi_error *err)
{
    /* Other solvers keep names in buffers of a fixed size. */
    enum { LONGEST_CLASSIC = 80 };
    g_autoptr(GString) name = g_string_new(NULL);
    for (const char *at = wanted; *at; at = g_utf8_next_char(at)) {
        gunichar c = g_utf8_get_char(at);
        if (fits(naming, c, false))
            g_string_append_unichar(name, c);
        else if (at[1])
            g_string_append_c(name, '_');
    }
    if (!fits(naming, g_utf8_get_char(name->str), true))
        g_string_prepend_c(name, 'x');
    if (naming == POSI_NAMES_CLASSIC)
        g_string_truncate(name, LONGEST_CLASSIC);
    if (is_reserved(naming, name->str))
        g_string_append_c(name, '_');
    while (posi_index_find(names, name->str, name->len + 1) >= 0)
        g_string_append_printf(name, "_%d", names->count);
    return posi_index_add(names, name->str, name->len + 1, id, NULL, err);
}

posi_status posi_names_set(const posi_index *names, posi_set **out, posi_error *err)
{
    POSI_SCRATCH(posi_label, labels, names->count + 1, err);
    for (int32_t i = 0; i < names->count; i++)
        labels[i] = (posi_label){.type = POSI_LABEL_STRING, .string = posi_names_get(names, i)};
    return posi_set_new(labels, names->count, out, err);
}
