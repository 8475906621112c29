/* learner_value.h - Learners as values of the language. */
#ifndef POSI_BUILTINS_LEARN_LEARNER_VALUE_H
#define POSI_BUILTINS_LEARN_LEARNER_VALUE_H
#include "lang/value/call.h"
#include "learn/learner.h"

/* The value that a builtin such as oipol() returns. Takes a new reference to `learner`.
 * The builtin must have the parameter `name = none`; if it was given, the learner is renamed. */
posi_status posi_value_from_learner(posi_call *call, posi_learner *learner, posi_value *out,
                                    posi_error *err);
/* The learner, or NULL if the value is not one. */
posi_learner *posi_value_learner(posi_value value);

#endif
