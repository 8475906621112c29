/* operate.h - The operators, on plain values. Errors have no place: the caller adds it.
 * Operands are borrowed. Only the containers of the last three may hold variables and formulas. */
#ifndef POSI_LANG_VALUE_OPERATE_H
#define POSI_LANG_VALUE_OPERATE_H
#include "lang/value/object.h"

/* Whether the operators refuse a value because it has yet to be drawn. */
static inline bool posi_is_undrawn(posi_value value)
{
    return value.type == POSI_DISTRIBUTION || value.type == POSI_POSITION;
}

/* Any posi_op. Refuses distributions, division by zero, and a result that is not a number. */
posi_status posi_operate(posi_op op, posi_value left, posi_value right, posi_value *out,
                         posi_error *err);
posi_status posi_operate_negate(posi_value operand, posi_value *out, posi_error *err);
/* low..high */
posi_status posi_operate_range(posi_value low, posi_value high, posi_value *out, posi_error *err);
/* A condition: true, false, 0 or 1. */
posi_status posi_operate_truth(posi_value value, bool *out, posi_error *err);

/* xs[i], xs[2..4], xs[[1, 3]] and r["name"]. */
posi_status posi_operate_index(posi_value container, posi_value index, posi_value *out,
                               posi_error *err);
posi_status posi_operate_field(posi_value record, const char *name, posi_value *out,
                               posi_error *err);
/* container[keys[0]][keys[1]]... = item, which it TAKES; in place wherever nothing else holds what
 * changes. A key is a position in a list or a string that names a field; the last may be a new
 * field. On failure the container keeps its value. */
posi_status posi_operate_store(posi_value *container, const posi_value *keys, int32_t nkeys,
                               posi_value item, posi_error *err);

#endif
