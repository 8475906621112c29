/* prepare.c - Make once what a node would otherwise make, or look up, each time that it runs. */
#include "lang/eval/prepare.h"

#include "lang/eval/shortcut.h"
#include "lang/value/signature.h"

#include <string.h>

/* A longer literal is data, of which the tree should not hold a second copy. */
enum { SHORT_LIST = 16, SHORT_STRING = 200 };

/* In the tree's arena. */
typedef struct kept {
    posi_value value;
    struct kept *next;
} kept;

typedef struct {
    const posi_interp *interp;
    posi_tree *tree;
    bool in_model; /* in a model's own body, where most names hold variables */
    posi_error *err;
} preparer;

static void release(void *first)
{
    for (const kept *at = first; at; at = at->next)
        posi_value_unref(at->value);
}

/* TAKES `value`. */
static posi_status keep(const preparer *p, posi_syntax *node, posi_value value)
{
    kept *own =
        posi_arena_copy(&p->tree->arena, &(kept){value, p->tree->prepared}, sizeof *own, p->err);
    if (!own) {
        posi_value_unref(value);
        return POSI_ELIMIT;
    }
    p->tree->prepared = own;
    node->prepared = &own->value;
    return POSI_OK;
}

static posi_status prepare_name(const preparer *p, posi_syntax *node)
{
    const posi_value *known = g_hash_table_lookup(p->interp->library, node->name);
    return node->slot < 0 && known ? keep(p, node, posi_value_ref(*known)) : POSI_OK;
}

static posi_status prepare_string(const preparer *p, posi_syntax *node)
{
    posi_value string;
    if (strlen(node->text) > SHORT_STRING)
        return POSI_OK;
    POSI_TRY(posi_string_new(node->text, -1, &string, p->err));
    return keep(p, node, string);
}

static posi_status prepare_field(const preparer *p, posi_syntax *node)
{
    posi_value string;
    POSI_TRY(posi_string_of_name(node->name, &string, p->err));
    return keep(p, node, string);
}

static posi_status prepare_list(const preparer *p, posi_syntax *node)
{
    posi_value items[SHORT_LIST], list;
    if (node->count == 0 || node->count > SHORT_LIST)
        return POSI_OK;
    for (int32_t i = 0; i < node->count; i++) {
        const posi_syntax *kid = node->kids[i];
        if (kid->kind == POSI_NODE_NUMBER)
            items[i] = posi_number(kid->number);
        else if (kid->kind == POSI_NODE_STRING && kid->prepared)
            items[i] = *(const posi_value *)kid->prepared;
        else
            return POSI_OK;
    }
    POSI_TRY(posi_list_of(items, node->count, &list, p->err));
    return keep(p, node, list);
}

static posi_status prepare_record(const preparer *p, posi_syntax *node)
{
    g_auto(posi_value) record = {0};
    if (node->count == 0 || node->count > POSI_PREPARED_FIELDS)
        return POSI_OK;
    for (int32_t i = 0; i < node->count; i++)
        POSI_TRY(posi_record_set(&record, node->kids[i]->name, posi_none(), p->err));
    return keep(p, node, posi_value_steal(&record));
}

/* The builtin that a call names, if all its arguments are given by position. */
static const posi_closure *library_callee(const posi_syntax *call)
{
    if (call->kind != POSI_NODE_CALL || call->kids[0]->kind != POSI_NODE_NAME ||
        call->kids[call->count - 1]->kind == POSI_NODE_NAMED)
        return NULL;
    const posi_value *function = call->kids[0]->prepared;
    return function && function->type == POSI_FUNCTION ? posi_value_closure(*function) : NULL;
}

static posi_status prepare_call(const preparer *p, posi_syntax *node)
{
    const posi_closure *closure = library_callee(node);
    if (!closure)
        return POSI_OK;
    const posi_signature *signature = closure->signature;
    int32_t given = node->count - 1;
    int32_t plain = signature->rest >= 0 ? MIN(given, signature->rest) : given;
    bool fits = signature->others < 0 && plain <= signature->count && given <= POSI_MAX_PARAMETERS;
    for (int32_t i = plain; fits && i < signature->count; i++)
        fits = !posi_is_unset(signature->defaults[i]);
    if (!fits)
        return POSI_OK;
    posi_call_plan *plan = posi_arena_alloc(
        &p->tree->arena, 1, sizeof *plan + signature->count * sizeof *plan->spans, p->err);
    POSI_NEED(plan);
    plan->closure = closure;
    plan->plain = plain;
    for (int32_t i = 0; i < plain; i++)
        plan->spans[i] = node->kids[i + 1]->span;
    node->prepared = plan;
    return POSI_OK;
}

/* Whether both are sure to name one place, and reading it has no effect. */
static bool is_same_place(const posi_syntax *a, const posi_syntax *b)
{
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case POSI_NODE_NAME:
        return a->name == b->name && a->slot == b->slot;
    case POSI_NODE_NUMBER:
        return a->number == b->number;
    case POSI_NODE_FIELD:
        return a->name == b->name && is_same_place(a->kids[0], b->kids[0]);
    case POSI_NODE_INDEX:
        return is_same_place(a->kids[0], b->kids[0]) && is_same_place(a->kids[1], b->kids[1]);
    default:
        return false;
    }
}

static void prepare_assignment(posi_syntax *node)
{
    const posi_syntax *call = node->kids[1];
    const posi_closure *closure = library_callee(call);
    if (closure && call->count == 3 && strcmp(closure->builtin->name, "concat") == 0 &&
        is_same_place(node->kids[0], call->kids[1]))
        node->prepared = call->kids[0]->prepared;
    node->binds = !node->prepared && node->kids[0]->kind == POSI_NODE_NAME;
}

static posi_status prepare_node(const preparer *p, posi_syntax *node, bool repeats)
{
    switch (node->kind) {
    case POSI_NODE_NAME:
        return prepare_name(p, node);
    case POSI_NODE_FIELD:
        return prepare_field(p, node);
    case POSI_NODE_LET:
    case POSI_NODE_ASSIGN:
        prepare_assignment(node);
        return POSI_OK;
    case POSI_NODE_STRING:
        return repeats ? prepare_string(p, node) : POSI_OK;
    case POSI_NODE_LIST:
        return repeats ? prepare_list(p, node) : POSI_OK;
    case POSI_NODE_RECORD:
        return repeats ? prepare_record(p, node) : POSI_OK;
    case POSI_NODE_CALL:
        return repeats ? prepare_call(p, node) : POSI_OK;
    default:
        return POSI_OK;
    }
}

/* `repeats` tells whether the node is within a function, a loop or a comprehension. */
static posi_status prepare(const preparer *p, posi_syntax *node, bool repeats)
{
    if (node->kind == POSI_NODE_LAMBDA) {
        preparer inner = {p->interp, p->tree, node->function->is_model, p->err};
        for (int32_t i = 0; i < node->function->nparams; i++)
            POSI_TRY(prepare(&inner, node->function->params[i], true));
        return prepare(&inner, node->function->body, true);
    }
    repeats |= node->kind == POSI_NODE_FOR || node->kind == POSI_NODE_WHILE ||
               node->kind == POSI_NODE_LIST_FOR || node->kind == POSI_NODE_DISTRIBUTION_FOR;
    /* The rows of a table that is written out are data too. */
    bool data = node->kind == POSI_NODE_LIST && node->count > SHORT_LIST;
    for (int32_t i = 0; i < node->count; i++)
        POSI_TRY(prepare(p, node->kids[i], repeats && !data));
    POSI_TRY(prepare_node(p, node, repeats));
    return repeats && !p->in_model ? posi_shortcut_add(&p->tree->arena, node, p->err) : POSI_OK;
}

posi_status posi_prepare(const posi_interp *interp, posi_tree *tree, posi_error *err)
{
    tree->release = release;
    return prepare(&(preparer){interp, tree, false, err}, tree->main.body, false);
}
