/* script_memory.h - The values that a policy in the language remembers, under numbers that can
 * stand for them in a player's memory. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_MEMORY_H
#define POSI_BUILTINS_PLAN_SCRIPT_MEMORY_H
#include "base/index.h"
#include "lang/value/value.h"

/* Start with zeros. */
typedef struct {
    int32_t count;
    posi_value *values;
    posi_index hashes; /* of those that merge, each with a count of the earlier ones that it had */
    int32_t *numbers;  /* by entry of that */
    double work;       /* of merging; the caller may set it back to 0 */
} posi_script_memories;

/* Both TAKE the value. The first gives it a new number, in constant time. The second gives that of
 * an identical one if it can, and fails with POSI_ELIMIT once that has been too much work. */
posi_status posi_script_memories_add(posi_script_memories *self, posi_value value, int32_t *number,
                                     posi_error *err);
posi_status posi_script_memories_merge(posi_script_memories *self, posi_value value,
                                       int32_t *number, posi_error *err);
/* Release all the values. */
void posi_script_memories_forget(posi_script_memories *self);
void posi_script_memories_clear(posi_script_memories *self);

#endif
