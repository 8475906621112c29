/* reads_step.c - Search a policy's function for the uses that it may make of the step. Names are
 * matched without regard to scope, which errs on the safe side. */
#include "lang/eval/reads_step.h"

#include "base/limits.h"
#include "lang/syntax/tree.h"
#include "lang/value/object.h"

#include <string.h>

typedef struct {
    const char *view; /* NULL if it is given a row instead */
    GHashTable *rows; /* the names that a `let` gives to view.now or view.last */
    int32_t steady;
} search;

static bool is_field(const posi_syntax *node, const char *field)
{
    return node->kind == POSI_NODE_FIELD && strcmp(node->name, field) == 0;
}

static bool is_view(const search *s, const posi_syntax *node)
{
    return node->kind == POSI_NODE_NAME && node->name == s->view;
}

static bool is_row(const search *s, const posi_syntax *node)
{
    if (node->kind == POSI_NODE_NAME)
        return node->name != s->view && g_hash_table_contains(s->rows, node->name);
    return (is_field(node, "now") || is_field(node, "last")) && is_view(s, node->kids[0]);
}

/* Whether a comparison is of a row with none, or of its step with a number. */
static bool is_harmless(search *s, const posi_syntax *one, const posi_syntax *other)
{
    if (is_row(s, one))
        return other->kind == POSI_NODE_NAME && other->slot < 0 && strcmp(other->name, "none") == 0;
    if (!is_field(one, "step") || !is_row(s, one->kids[0]) || other->kind != POSI_NODE_NUMBER ||
        !(other->number < POSI_MAX_HORIZON))
        return false;
    s->steady = MAX(s->steady, (int32_t)other->number + 1); /* view.last lags by one */
    return true;
}

static void search_node(search *s, const posi_syntax *node);

static void search_function(search *s, const posi_function *code)
{
    for (int32_t i = 0; i < code->nparams; i++)
        if (code->params[i]->count > 0)
            search_node(s, code->params[i]->kids[0]);
    search_node(s, code->body);
}

static void search_node(search *s, const posi_syntax *node)
{
    posi_syntax *const *kids = node->kids;
    bool of_view = node->kind == POSI_NODE_FIELD && is_view(s, kids[0]);
    bool of_row = node->kind == POSI_NODE_FIELD && is_row(s, kids[0]);
    if (is_view(s, node) || is_row(s, node) || (of_view && is_field(node, "history")) ||
        (of_row && is_field(node, "step"))) {
        s->steady = INT32_MAX;
    } else if (node->kind == POSI_NODE_LAMBDA) {
        search_function(s, node->function);
    } else if (node->kind == POSI_NODE_LET && is_row(s, kids[1]) && !is_view(s, kids[0])) {
        g_hash_table_add(s->rows, (void *)kids[0]->name);
    } else if (!of_view && !of_row &&
               !(node->kind == POSI_NODE_COMPARE &&
                 (is_harmless(s, kids[0], kids[1]) || is_harmless(s, kids[1], kids[0])))) {
        for (int32_t i = 0; i < node->count; i++)
            search_node(s, kids[i]);
    }
}

static int32_t steady_from(posi_value function, bool of_row)
{
    if (function.type != POSI_FUNCTION)
        return 0;
    const posi_function *code = posi_value_closure(function)->code;
    if (!code || code->nparams <= of_row)
        return INT32_MAX;
    g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
    search s = {of_row ? NULL : code->params[0]->name, rows, 0};
    if (of_row)
        g_hash_table_add(rows, (void *)code->params[1]->name);
    /* In a loop a name can be used above its `let`, so go on until no new one is found. */
    guint known;
    do {
        known = g_hash_table_size(rows);
        search_function(&s, code);
    } while (g_hash_table_size(rows) > known);
    return s.steady;
}

int32_t posi_function_steady_from(posi_value function)
{
    return steady_from(function, false);
}

int32_t posi_update_steady_from(posi_value function)
{
    return steady_from(function, true);
}
