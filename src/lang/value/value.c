/* value.c - The life of a value; functions, models and handles. */
#include "base/limits.h"
#include "lang/value/cells.h"
#include "lang/value/signature.h"
#include "model/model.h"

#include <string.h>

void *posi_cell_new(size_t size, size_t extra, posi_error *err)
{
    posi_object *head = posi_alloc(1, size + extra, err);
    if (head)
        head->refs = 1;
    return head;
}

posi_status posi_cell_check_nesting(posi_value item, int32_t containers, posi_error *err)
{
    if (posi_value_nesting(item) + containers <= POSI_MAX_NESTING)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "lists and records would be nested past the limit of %d",
              POSI_MAX_NESTING);
    return posi_error_note(err, "to add an item to a list, write concat(xs, [x]), not [xs, x]");
}

void posi_cell_replaced(posi_value container, int32_t before, posi_value item)
{
    posi_object *head = container.object;
    /* The depth is an upper bound. It is counted afresh only when a deep item goes, so that filling
     * a list stays linear. */
    if (before > 8 && before > posi_value_nesting(item)) {
        bool is_list = container.type == POSI_LIST;
        int64_t count = is_list ? posi_list_count(container) : posi_record_count(container);
        head->nesting = 1;
        for (int64_t i = 0; i < count; i++)
            posi_cell_note(head, is_list ? posi_list_at(container, i)
                                         : posi_record_at(container, (int32_t)i));
    }
    posi_cell_note(head, item);
}

static void destroy(posi_value value)
{
    switch (value.type) {
    case POSI_STRING:
        posi_string_release(value);
        break;
    case POSI_LIST:
        posi_list_release(value);
        break;
    case POSI_RECORD:
        posi_values_unref(POSI_CELL(record, value)->values, posi_record_count(value));
        posi_keys_unref(POSI_CELL(record, value)->keys);
        break;
    case POSI_DISTRIBUTION:
        posi_values_unref(POSI_CELL(distribution, value)->outcomes, posi_distribution_count(value));
        POSI_FREE(POSI_CELL(distribution, value)->sums, POSI_CELL(distribution, value)->guide);
        break;
    case POSI_FUNCTION: {
        const posi_closure *closure = posi_value_closure(value);
        if (closure->code) {
            posi_values_unref(closure->captured, closure->code->ncaptures);
            posi_tree_unref((posi_tree *)closure->code->tree);
        }
        posi_signature_free(closure->signature);
        posi_value_unref(closure->owner);
        break;
    }
    case POSI_MODEL:
        posi_model_unref(POSI_CELL(model, value)->model);
        posi_value_unref(POSI_CELL(model, value)->arguments);
        break;
    case POSI_HANDLE:
        if (posi_handle_type_of(value)->destroy)
            posi_handle_type_of(value)->destroy(POSI_CELL(handle, value)->data);
        break;
    default:
        break;
    }
    posi_free(value.object);
}

/* Functions and handles can form chains of any length, so the dead wait in a list and are destroyed
 * by the outermost call. A dead object's head holds its type and the next one. */
void posi_object_bury(posi_type type, posi_object *object)
{
    static _Thread_local posi_object *waiting;
    static _Thread_local bool busy;
    if (busy) {
        memcpy(&object->refs, (void *)&waiting, sizeof object->refs);
        object->nesting = (int32_t)type;
        waiting = object;
        return;
    }
    busy = true;
    destroy(posi_cell_value(type, object));
    while (waiting) {
        posi_object *dead = waiting;
        memcpy((void *)&waiting, &dead->refs, sizeof dead->refs);
        destroy(posi_cell_value((posi_type)dead->nesting, dead));
    }
    busy = false;
}
G_STATIC_ASSERT(sizeof(size_t) == sizeof(void *));

posi_status posi_closure_new(const posi_function *code, const posi_value *slots, posi_value *out,
                             posi_error *err)
{
    posi_closure *closure =
        posi_cell_new(sizeof *closure, code->ncaptures * sizeof(posi_value), err);
    POSI_NEED(closure);
    closure->code = code;
    posi_tree_ref(code->tree);
    for (int32_t i = 0; i < code->ncaptures; i++) {
        closure->captured[i] = posi_value_ref(slots[code->captures[i].outer]);
        closure->head.symbolic |= posi_is_symbolic(closure->captured[i]);
    }
    *out = posi_cell_value(POSI_FUNCTION, closure);
    return POSI_OK;
}

const posi_builtin *posi_function_builtin(posi_value function)
{
    return function.type == POSI_FUNCTION ? posi_value_closure(function)->builtin : NULL;
}

const posi_external *posi_function_external(posi_value function)
{
    const posi_builtin *builtin = posi_function_builtin(function);
    return builtin && builtin->flags & POSI_EXTERNAL ? (const posi_external *)builtin : NULL;
}

const char *posi_function_name(posi_value function)
{
    const posi_closure *closure = posi_value_closure(function);
    if (closure->builtin)
        return closure->builtin->name;
    return closure->code->name ? closure->code->name : "fn";
}

bool posi_function_is_model(posi_value function)
{
    const posi_function *code = posi_value_closure(function)->code;
    return code && code->is_model;
}

int32_t posi_function_arity(posi_value function)
{
    const posi_function *code = posi_value_closure(function)->code;
    return code ? code->nparams : 0;
}

const char *posi_function_parameter(posi_value function, int32_t index)
{
    return posi_value_closure(function)->code->params[index]->name;
}

posi_status posi_value_from_model(const posi_model *model, posi_value arguments, posi_value *out,
                                  posi_error *err)
{
    posi_model_cell *cell = posi_cell_new(sizeof *cell, 0, err);
    POSI_NEED(cell);
    cell->model = posi_model_ref(model);
    cell->arguments = posi_value_ref(arguments);
    *out = posi_cell_value(POSI_MODEL, cell);
    return POSI_OK;
}

posi_model *posi_value_model(posi_value model)
{
    return POSI_CELL(model, model)->model;
}

posi_value posi_value_model_arguments(posi_value model)
{
    return POSI_CELL(model, model)->arguments;
}

posi_status posi_handle_new(const posi_handle_type *type, void *data, posi_value *out,
                            posi_error *err)
{
    posi_handle_cell *cell = posi_cell_new(sizeof *cell, 0, err);
    if (!cell) {
        if (type->destroy)
            type->destroy(data);
        return POSI_ELIMIT;
    }
    cell->type = type;
    cell->data = data;
    *out = posi_cell_value(POSI_HANDLE, cell);
    return POSI_OK;
}

void *posi_handle_data(posi_value value, const posi_handle_type *type)
{
    bool fits = value.type == POSI_HANDLE && posi_handle_type_of(value) == type;
    return fits ? POSI_CELL(handle, value)->data : NULL;
}

const posi_handle_type *posi_handle_type_of(posi_value handle)
{
    return POSI_CELL(handle, handle)->type;
}
