/* reduction.h - In a model: sum, len, max and the like of a comprehension. */
#ifndef POSI_LANG_COMPILE_REDUCTION_H
#define POSI_LANG_COMPILE_REDUCTION_H
#include "lang/eval/frame.h"

/* Whether the CALL `node`, of `function`, is one of those. */
bool posi_reduction_applies(const posi_frame *frame, const posi_syntax *node, posi_value function);
posi_status posi_reduction_eval(posi_frame *frame, const posi_syntax *node, posi_value function,
                                posi_value *out);

#endif
