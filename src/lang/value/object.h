/* object.h - What lies behind values, for the interpreter alone.
 * Types from POSI_STRING on are reference counted. Variables and formulas belong to the model that
 * is being built; their `object` is opaque here, and two are the same if their pointers are. */
#ifndef POSI_LANG_VALUE_OBJECT_H
#define POSI_LANG_VALUE_OBJECT_H
#include "lang/syntax/tree.h"
#include "lang/value/call.h"

#include <math.h>

/* What a slot holds before it is bound. It is never passed on as a value. */
static inline posi_value posi_unset(void)
{
    return (posi_value){.type = POSI_NONE, .number = 1};
}

static inline bool posi_is_unset(posi_value value)
{
    return value.type == POSI_NONE && value.number == 1;
}

static inline bool posi_is_formula(posi_value value)
{
    return value.type == POSI_VARIABLE || value.type == POSI_FORMULA;
}

/* A variable or a formula, or something that may hold one. */
static inline bool posi_is_symbolic(posi_value value)
{
    return value.type >= POSI_STRING ? value.object->symbolic : posi_is_formula(value);
}

/* Within 1e-9, as for a set's members, so that 0.1 * 30 can be an index or a count. */
static inline bool posi_is_whole(double number)
{
    return fabs(number - rint(number)) <= 1e-9;
}

/* The larger of `size` and the magnitude of the value, if that is a finite number. */
static inline double posi_value_larger(double size, posi_value value)
{
    return posi_is_numeric(value) && isfinite(value.number) ? fmax(size, fabs(value.number)) : size;
}

/* The object of a POSI_FUNCTION: a builtin, or code with the values that it captured. */
typedef struct {
    posi_object head;
    const posi_builtin *builtin;
    struct posi_signature *signature;
    posi_value owner;          /* of an external builtin's memory */
    const posi_function *code; /* holds a reference to code->tree */
    posi_value captured[];     /* one for each of code->captures; some may be unset */
} posi_closure;

static inline const posi_closure *posi_value_closure(posi_value function)
{
    return (const posi_closure *)function.object;
}

/* Capture from `slots`, the frame of the enclosing function. */
posi_status posi_closure_new(const posi_function *code, const posi_value *slots, posi_value *out,
                             posi_error *err);
posi_status posi_closure_from_builtin(const posi_builtin *builtin, posi_value *out,
                                      posi_error *err);

/* A call's arguments. `names` and `spans` may be NULL; so may each name. Named ones are last. */
typedef struct {
    int32_t count;
    posi_value *values;
    const char *const *names;
    const posi_span *spans;
    posi_span span; /* of the whole call */
    bool ahead;     /* see POSI_CHECKS_AHEAD */
} posi_arguments;

/* Match the arguments, which are borrowed, to a builtin's parameters and run it. Its error gets
 * the place of the call. */
posi_status posi_builtin_call(posi_interp *interp, posi_value function,
                              const posi_arguments *arguments, posi_value *out, posi_error *err);
/* The same, where they are matched already. The caller releases call->args. */
posi_status posi_builtin_run(posi_call *call, posi_value *out, posi_error *err);
/* Move the arguments into the slots, all unset so far, of `code`'s parameters, leaving none in
 * their places. Refuses too many, an unknown or repeated name, and a missing one that has no
 * default. */
posi_status posi_arguments_bind(const posi_function *code, posi_arguments *arguments,
                                posi_value *slots, posi_error *err);

/* Agrees with posi_value_identical and with ==. */
uint64_t posi_value_hash(posi_value value);
/* Stricter than ==: true is not 1, and the order of fields and outcomes counts. */
bool posi_value_identical(posi_value a, posi_value b);

#endif
