/* reads.c - Search a function for the uses of its parameter. Another variable of the same name
 * counts too, which errs on the safe side. */
#include "lang/eval/reads.h"

#include "base/text.h"
#include "lang/value/object.h"

#include <string.h>

static bool node_reads(const posi_syntax *node, const char *name, const char *field);

static bool function_reads(const posi_function *code, const char *name, const char *field)
{
    for (int32_t i = 0; i < code->nparams; i++)
        if (code->params[i]->count > 0 && node_reads(code->params[i]->kids[0], name, field))
            return true;
    return node_reads(code->body, name, field);
}

static bool node_reads(const posi_syntax *node, const char *name, const char *field)
{
    if (node->kind == POSI_NODE_NAME)
        return node->name == name;
    if (node->kind == POSI_NODE_LAMBDA)
        return function_reads(node->function, name, field);
    if (node->kind == POSI_NODE_FIELD && node->kids[0]->kind == POSI_NODE_NAME)
        return node->kids[0]->name == name && strcmp(node->name, field) == 0;
    for (int32_t i = 0; i < node->count; i++)
        if (node_reads(node->kids[i], name, field))
            return true;
    return false;
}

bool posi_function_may_read(posi_value function, const char *field)
{
    const posi_external *external = posi_function_external(function);
    if (external && external->reads)
        return g_strv_contains((const char *const *)external->reads, field);
    const posi_function *code = posi_value_closure(function)->code;
    return !code || code->nparams == 0 || function_reads(code, code->params[0]->name, field);
}

bool posi_tree_mentions(const posi_tree *tree, const char *name)
{
    return function_reads(&tree->main, posi_intern(name), "");
}
