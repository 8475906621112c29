/* library_call.c - A script's calls of builtins, and how they go on a tape. */
#include "lang/eval/machine.h"

/* Whether it holds a function, a model or a handle. Through those, a builtin could reach recorded
 * values or effects unseen. */
static bool holds_code(posi_value value)
{
    if (value.type >= POSI_FUNCTION)
        return !posi_is_recorded(value);
    if (value.type < POSI_STRING || !value.object->opaque)
        return false;
    bool list = value.type == POSI_LIST, found = value.type == POSI_DISTRIBUTION;
    for (int32_t i = 0; !found && i < (list ? posi_list_count(value) : posi_record_count(value));
         i++)
        found = holds_code(list ? posi_list_at(value, i) : posi_record_at(value, i));
    return found;
}

/* The values are the function, its arguments, and then each one's name or none. */
static posi_status call_again(posi_interp *interp, int32_t count, const posi_value *values,
                              posi_value *out, posi_error *err)
{
    int32_t given = count / 2;
    POSI_SCRATCH(const char *, names, (size_t)given, err);
    for (int32_t i = 0; i < given; i++)
        if (values[1 + given + i].type == POSI_STRING)
            names[i] = posi_string_text(values[1 + given + i]);
    posi_arguments arguments = {given, (posi_value *)values + 1, .names = names};
    return posi_builtin_call(interp, values[0], &arguments, out, err);
}

static posi_status record_call(posi_tape *tape, posi_value function,
                               const posi_arguments *arguments, posi_value *out, posi_error *err)
{
    int32_t given = arguments->count;
    POSI_SCRATCH(posi_value, values, 2 * (size_t)given + 1, err);
    posi_value *names = values + 1 + given;
    posi_status status = POSI_OK;
    values[0] = function;
    for (int32_t i = 0; i < given && status == POSI_OK; i++) {
        values[1 + i] = arguments->values[i];
        if (arguments->names && arguments->names[i])
            status = posi_string_new(arguments->names[i], -1, &names[i], err);
    }
    if (status == POSI_OK)
        status = posi_tape_record(tape, call_again, 2 * given + 1, values, out, err);
    posi_values_unref(names, given);
    return status;
}

posi_status posi_interp_builtin(posi_interp *interp, posi_value function,
                                const posi_arguments *arguments, posi_value *out, posi_error *err)
{
    const posi_builtin *builtin = posi_value_closure(function)->builtin;
    interp->impure_calls += posi_builtin_is_impure(builtin);
    if (interp->tape && posi_builtin_is_impure(builtin))
        return posi_tape_spoil(interp->tape, err);
    /* What can pass on a model's variables unread does the same with recorded values. */
    bool reads =
        interp->tape &&
        !(builtin->flags & (POSI_KEEPS_VARIABLES | POSI_NAMES_VARIABLES | POSI_TAKES_FORMULAS));
    bool recorded = false;
    for (int32_t i = 0; reads && i < arguments->count; i++) {
        if (holds_code(arguments->values[i]))
            return posi_tape_spoil(interp->tape, err);
        recorded |= posi_tape_within(arguments->values[i]) != NULL;
    }
    return recorded ? record_call(interp->tape, function, arguments, out, err)
                    : posi_builtin_call(interp, function, arguments, out, err);
}
