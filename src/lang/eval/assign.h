/* assign.h - Assignments that change a value in place. `node` is the whole statement. */
#ifndef POSI_LANG_EVAL_ASSIGN_H
#define POSI_LANG_EVAL_ASSIGN_H
#include "lang/eval/frame.h"

/* `xs[i] = e` or `r.name = e`. */
posi_status posi_assign_part(posi_frame *frame, const posi_syntax *node);

/* `xs = concat(xs, more)` lets go of `xs` first, so that it grows in place whatever its items.
 * It is for a statement that is prepared, outside a model. */
posi_status posi_assign_append(posi_frame *frame, const posi_syntax *node);

#endif
