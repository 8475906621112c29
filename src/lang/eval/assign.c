/* assign.c - Assignments that change a value in place, where nothing else holds it. */
#include "lang/eval/assign.h"

#include "base/limits.h"
#include "lang/compile/builder.h"
#include "lang/value/cells.h"
#include "lang/value/operate.h"

static const posi_syntax *root_of(const posi_syntax *target, int32_t *depth)
{
    for (; target->kind != POSI_NODE_NAME; target = target->kids[0])
        ++*depth;
    return target;
}

/* The place that `keys` lead to, if it exists and nothing else holds the containers on the way;
 * otherwise NULL. It may be changed in any way that leaves what those note of it as it is. */
POSI_IN_LINE posi_value *own_place(posi_value *container, const posi_value *keys, int32_t nkeys)
{
    for (int32_t i = 0; i < nkeys; i++) {
        const posi_value *key = &keys[i];
        if (container->type == POSI_LIST) {
            int64_t at = posi_cell_position(*container, *key);
            if (G_UNLIKELY(at < 0 || !posi_list_is_own(*container)))
                return NULL;
            POSI_CELL(list, *container)->hash = 0;
            container = &POSI_CELL(list, *container)->items[at];
            continue;
        }
        if (container->type != POSI_RECORD || key->type != POSI_STRING ||
            container->object->refs > 1)
            return NULL;
        posi_record_cell *record = POSI_CELL(record, *container);
        int32_t at = posi_cell_field(*container, *key);
        if (at < 0)
            return NULL;
        record->hash = 0;
        record->display = NULL;
        container = &record->values[at];
    }
    return container;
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

/* Evaluate the `depth` keys of `target`, outermost first. `count` tells how many are to be
 * released. */
POSI_IN_LINE posi_status eval_keys(posi_frame *frame, const posi_syntax *target, int32_t depth,
                                   posi_value *keys, int32_t *count)
{
    for (; *count < depth; ++*count) {
        const posi_syntax *part = target;
        for (int32_t i = *count + 1; i < depth; i++)
            part = part->kids[0];
        posi_value *key = &keys[*count];
        if (part->kind == POSI_NODE_FIELD)
            *key = posi_value_ref(*(const posi_value *)part->prepared);
        else
            POSI_TRY(posi_eval(frame, part->kids[1], key));
        if (G_UNLIKELY(!posi_is_flat(*key))) {
            g_auto(posi_value) unread = *key;
            POSI_TRY(posi_formula_read(frame->interp->builder, unread, key, frame->err));
        }
    }
    return POSI_OK;
}

/* `values` is as for store_in_copy. This fills in the container, and may take the item. */
G_GNUC_NO_INLINE static posi_status store(posi_frame *frame, const posi_syntax *root,
                                          posi_value *values, int32_t nkeys, posi_span span)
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

G_GNUC_NO_INLINE static posi_status assign_anywhere(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *target = node->kids[0];
    int32_t depth = 0;
    const posi_syntax *root = root_of(target, &depth);
    posi_value *values = g_newa(posi_value, depth + 2);
    int32_t nkeys = 0;
    posi_value item = {0}, *place = NULL;
    posi_status status = eval_keys(frame, target, depth, values + 2, &nkeys);
    if (G_LIKELY(status == POSI_OK))
        status = posi_eval(frame, node->kids[1], &item);
    if (G_LIKELY(status == POSI_OK && posi_is_flat(item)))
        place = own_place(&frame->slots[root->slot], values + 2, depth);
    if (G_LIKELY(place && posi_is_flat(*place))) {
        posi_value_unref(*place);
        posi_value_copy(place, &item);
        posi_values_unref(values + 2, depth);
        return POSI_OK;
    }
    values[0] = posi_none();
    values[1] = item;
    if (status == POSI_OK && (status = store(frame, root, values, nkeys, target->span)) != POSI_OK)
        posi_error_locate(frame->err, target->span);
    posi_values_unref(values, nkeys + 2);
    return status;
}

posi_status posi_assign_part(posi_frame *frame, const posi_syntax *node)
{
    const posi_shortcut *target = node->kids[0]->shortcut;
    posi_value item, *place = NULL;
    if (target && posi_shortcut_try(node->kids[1], frame->slots, &item) && posi_is_flat(item))
        place = posi_shortcut_own(target, frame->slots);
    if (!place || !posi_is_flat(*place))
        return assign_anywhere(frame, node);
    posi_value_ref(item);
    posi_value_unref(*place);
    posi_value_copy(place, &item);
    return POSI_OK;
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

/* The list that `keys` lead to, if `item` can be pushed onto it with no more ado; or NULL. */
static posi_value *open_end(posi_value *slot, const posi_value *keys, int32_t nkeys,
                            posi_value item)
{
    if (nkeys > 0 ? !posi_is_flat(item) : posi_value_nesting(item) >= POSI_MAX_NESTING)
        return NULL;
    posi_value *list = own_place(slot, keys, nkeys);
    return list && list->type == POSI_LIST && posi_list_is_own(*list) ? list : NULL;
}

/* `first` is what `keys` lead to. This may take it. */
static posi_status append_list(posi_frame *frame, const posi_syntax *node, posi_value *slot,
                               const posi_value *keys, int32_t nkeys, posi_value *first,
                               posi_value more)
{
    if (first->type == POSI_LIST && more.type == POSI_LIST)
        return grow_in_place(slot, keys, nkeys, first, more, frame->err);
    posi_value joined = {0};
    POSI_TRY(posi_interp_call(frame->interp, *(const posi_value *)node->prepared, 2,
                              (posi_value[]){*first, more}, NULL, &joined, frame->err));
    return posi_operate_store(slot, keys, nkeys, joined, frame->err);
}

/* In `xs = concat(xs, [item])`, the short list is made only if it is needed. TAKES `item`. */
static posi_status append_item(posi_frame *frame, const posi_syntax *node, posi_value *slot,
                               const posi_value *keys, int32_t nkeys, posi_value *first,
                               posi_value item)
{
    /* The place holds it still, so it is only lent. */
    posi_value lent = posi_value_steal(first);
    posi_value_unref(lent);
    posi_value *list = open_end(slot, keys, nkeys, item);
    if (list)
        return posi_cell_push(list, item, frame->err);
    *first = posi_value_ref(lent);
    g_auto(posi_value) held = item, more = {0};
    if (posi_list_of(&held, 1, &more, frame->err) != POSI_OK)
        return posi_error_locate(frame->err, node->kids[1]->kids[2]->span);
    posi_value_clear(&held);
    return append_list(frame, node, slot, keys, nkeys, first, more);
}

G_GNUC_NO_INLINE static posi_status append_anywhere(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *target = node->kids[0], *call = node->kids[1], *added = call->kids[2];
    g_auto(posi_value) first = {0}, more = {0};
    POSI_TRY(posi_eval(frame, call->kids[1], &first));
    /* A list that nothing else holds is a slice. */
    bool single = added->kind == POSI_NODE_LIST && added->count == 1 && first.type == POSI_LIST &&
                  first.object->refs > 1;
    POSI_TRY(posi_eval(frame, single ? added->kids[0] : added, &more));
    int32_t depth = 0, nkeys = 0;
    posi_value *slot = &frame->slots[root_of(target, &depth)->slot];
    posi_value *keys = g_newa(posi_value, depth + 1);
    posi_status status = eval_keys(frame, target, depth, keys, &nkeys);
    if (status == POSI_OK)
        status = single
                     ? append_item(frame, node, slot, keys, nkeys, &first, posi_value_steal(&more))
                     : append_list(frame, node, slot, keys, nkeys, &first, more);
    posi_values_unref(keys, nkeys);
    if (status != POSI_OK)
        posi_error_locate(frame->err, call->span);
    return status;
}

G_GNUC_NO_INLINE static posi_status append_text(posi_frame *frame, const posi_syntax *node,
                                                posi_value *slot)
{
    g_auto(posi_value) more = {0};
    POSI_TRY(posi_eval(frame, node->kids[1]->kids[2], &more));
    posi_status status = more.type == POSI_STRING && posi_string_is_own(*slot)
                             ? posi_string_extend(slot, more, frame->err)
                             : append_list(frame, node, slot, NULL, 0, slot, more);
    return status == POSI_OK ? status : posi_error_locate(frame->err, node->kids[1]->span);
}

/* The list is in `slot`, and the one item that is added has yet to be evaluated. */
G_GNUC_NO_INLINE static posi_status append_to_name(posi_frame *frame, const posi_syntax *node,
                                                   posi_value *slot)
{
    posi_value item;
    POSI_TRY(posi_eval(frame, node->kids[1]->kids[2]->kids[0], &item));
    g_auto(posi_value) first = posi_value_ref(*slot);
    posi_status status = append_item(frame, node, slot, NULL, 0, &first, item);
    return status == POSI_OK ? status : posi_error_locate(frame->err, node->kids[1]->span);
}

posi_status posi_assign_append(posi_frame *frame, const posi_syntax *node)
{
    const posi_syntax *target = node->kids[0], *added = node->kids[1]->kids[2];
    posi_value item, *slot = target->slot >= 0 ? &frame->slots[target->slot] : NULL, *list = slot;
    if (G_UNLIKELY(added->kind != POSI_NODE_LIST || added->count != 1))
        return slot && slot->type == POSI_STRING ? append_text(frame, node, slot)
                                                 : append_anywhere(frame, node);
    if (G_LIKELY(posi_shortcut_try(added->kids[0], frame->slots, &item))) {
        if (!slot && target->shortcut)
            list = posi_shortcut_own(target->shortcut, frame->slots);
        if (G_LIKELY(list && list->type == POSI_LIST && posi_cell_try_push(*list, item)))
            return POSI_OK;
    }
    return slot && slot->type == POSI_LIST ? append_to_name(frame, node, slot)
                                           : append_anywhere(frame, node);
}
