/* stack.h - Deep recursion, whatever the size of the caller's stack.
 *
 *     if (posi_stack_low())
 *         return posi_stack_extend(go_on, &state, err);
 *
 * Code that does not check may use POSI_STACK_RESERVE bytes below the last check. */
#ifndef POSI_BASE_STACK_H
#define POSI_BASE_STACK_H
#include "base/error.h"

enum { POSI_STACK_RESERVE = 4 << 20 };

/* Private: the address at which this thread's reserve begins; the highest until it is measured. */
extern _Thread_local uintptr_t posi_stack_floor;
bool posi_stack_measure(void);

/* Whether only the reserve is left. It costs one comparison. */
static inline bool posi_stack_low(void)
{
    return G_UNLIKELY((uintptr_t)__builtin_frame_address(0) < posi_stack_floor) &&
           posi_stack_measure();
}

/* Run `work` on a fresh stack, that of a new thread, and wait for it. The stacks in use count
 * against the memory limit. */
posi_status posi_stack_extend(posi_status (*work)(void *data, posi_error *err), void *data,
                              posi_error *err);

#endif
