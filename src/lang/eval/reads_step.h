/* reads_step.h - How far a policy's function can depend on the step, judged from its text. */
#ifndef POSI_LANG_EVAL_READS_STEP_H
#define POSI_LANG_EVAL_READS_STEP_H
#include "lang/value/value.h"

/* The step, from 0, from which a function of a view cannot tell steps apart; or INT32_MAX. It is 0
 * for a value that is no function. */
int32_t posi_function_steady_from(posi_value function);
/* The same for a function whose second parameter is a row. */
int32_t posi_update_steady_from(posi_value function);

#endif
