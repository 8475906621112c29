/* assign.c - Assignments that change a value in place, where nothing else holds it. */
#include "lang/eval/assign.h"

#include "lang/compile/builder.h"
#include "lang/value/cells.h"
#include "lang/value/operate.h"

#include <string.h>

static const posi_syntax *root_of(const posi_syntax *target, int32_t *depth)
{
    for (; target->kind != POSI_NODE_NAME; target = target->kids[0])
        ++*depth;
    return target;
}

/* `values` are the container, the item and then the keys, whose number is the context. */
static posi_status store_in_copy(void *context, const posi_value *values, posi_value *out,
                                 posi_error *err)
{
    g_auto(posi_value) copy = posi_value_ref(values[0]);
    POSI_TRY(posi_operate_store(&copy, values + 2, *(const int32_t *)context,
                                posi_value_ref(values[1]), err));
    *out = posi_value_steal(&copy);
    return POSI_OK;
}

/* Evaluate the keys of `target`, outermost first. `count` tells how many are to be released. */
static posi_status eval_keys(posi_frame *frame, const posi_syntax *target, posi_value *keys,
                             int32_t *count)
{
    if (target->kind == POSI_NODE_NAME)
        return POSI_OK;
    POSI_TRY(eval_keys(frame, target->kids[0], keys, count));
    g_auto(posi_value) key = {0};
    POSI_TRY(target->kind == POSI_NODE_FIELD ? posi_string_new(target->name, -1, &key, frame->err)
                                             : posi_eval(frame, target->kids[1], &key));
    POSI_TRY(posi_formula_read(frame->interp->builder, key, &keys[*count], frame->err));
    ++*count;
    return POSI_OK;
}

/* `values` is as for store_in_copy. This fills in the container, and may take the item. */
static posi_status store(posi_frame *frame, const posi_syntax *root, posi_value *values,
                         int32_t nkeys, posi_span span)
{
    posi_value *slot = &frame->slots[root->slot], result = {0};
    bool symbolic = posi_is_formula(*slot) || posi_is_unset(*slot);
    for (int32_t i = 0; i < nkeys; i++)
        symbolic |= posi_is_formula(values[2 + i]);
    if (!symbolic)
        return posi_operate_store(slot, values + 2, nkeys, posi_value_steal(&values[1]),
                                  frame->err);
    posi_builder *builder = frame->interp->builder;
    g_auto(posi_value) container = {0};
    POSI_TRY(posi_eval(frame, root, &container));
    POSI_TRY(posi_formula_open(builder, container, &values[0], frame->err));
    POSI_TRY(posi_formula_map(builder, nkeys + 2, values, store_in_copy, &nkeys, span, &result,
                              frame->err));
    posi_frame_bind(frame, root->slot, result);
    return POSI_OK;
}

posi_status posi_assign_part(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *target = node->kids[0];
    int32_t depth = 0, nkeys = 0;
    const posi_syntax *root = root_of(target, &depth);
    posi_value *values = g_newa(posi_value, depth + 2);
    values[0] = values[1] = posi_none();
    posi_status status = eval_keys(frame, target, values + 2, &nkeys);
    if (status == POSI_OK)
        status = posi_eval(frame, node->kids[1], &values[1]);
    if (status == POSI_OK && (status = store(frame, root, values, nkeys, target->span)) != POSI_OK)
        posi_error_locate(frame->err, target->span);
    posi_values_unref(values, nkeys + 2);
    return status;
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

bool posi_assign_appends(const posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *call = node->kids[1];
    return call->kind == POSI_NODE_CALL && call->count == 3 && !frame->interp->builder &&
           call->kids[0]->kind == POSI_NODE_NAME && call->kids[0]->slot < 0 &&
           call->kids[2]->kind != POSI_NODE_NAMED && strcmp(call->kids[0]->name, "concat") == 0 &&
           is_same_place(node->kids[0], call->kids[1]);
}

/* `keys` lead from `slot` to `list`. The place lets go of the list while it grows. */
static posi_status grow_in_place(posi_value *slot, const posi_value *keys, int32_t nkeys,
                                 posi_value *list, posi_value more, posi_error *err)
{
    POSI_TRY(posi_cell_check_nesting(more, nkeys, err));
    POSI_TRY(posi_operate_store(slot, keys, nkeys, posi_none(), err));
    posi_status status = posi_list_extend(list, more, err);
    POSI_TRY(posi_operate_store(slot, keys, nkeys, posi_value_steal(list), err));
    return status;
}

posi_status posi_assign_append(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *target = node->kids[0], *call = node->kids[1];
    g_auto(posi_value) function = {0}, first = {0}, more = {0}, joined = {0};
    POSI_TRY(posi_eval(frame, call->kids[1], &first));
    POSI_TRY(posi_eval(frame, call->kids[2], &more));
    bool lists = first.type == POSI_LIST && more.type == POSI_LIST;
    int32_t depth = 0, nkeys = 0;
    posi_value *slot = &frame->slots[root_of(target, &depth)->slot];
    posi_value *keys = g_newa(posi_value, depth + 1);
    posi_status status = posi_eval(frame, call->kids[0], &function);
    if (status == POSI_OK && !lists)
        status = posi_interp_call(frame->interp, function, 2, (posi_value[]){first, more}, NULL,
                                  &joined, frame->err);
    if (status == POSI_OK)
        status = eval_keys(frame, target, keys, &nkeys);
    if (status == POSI_OK)
        status = lists
                     ? grow_in_place(slot, keys, nkeys, &first, more, frame->err)
                     : posi_operate_store(slot, keys, nkeys, posi_value_steal(&joined), frame->err);
    posi_values_unref(keys, nkeys);
    if (status != POSI_OK)
        posi_error_locate(frame->err, call->span);
    return status;
}
