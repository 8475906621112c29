/* learner_value.h - Learners as values of the language. */
#ifndef POSI_BUILTINS_LEARN_LEARNER_VALUE_H
#define POSI_BUILTINS_LEARN_LEARNER_VALUE_H
#include "lang/eval/interp.h"
#include "learn/pupil.h"

/* The value that a builtin such as oipol() returns. Takes a new reference to `learner`.
 * The builtin must have the parameter `name = none`; if it was given, the learner is renamed. */
posi_status posi_value_from_learner(posi_call *call, posi_learner *learner, posi_value *out,
                                    posi_error *err);
/* The policy or the learner that a user's text stands for, in a source with this name. A function
 * such as `psrl` means `psrl()`, and one that needs a class gets the model's tables. */
posi_status posi_agent_evaluate(posi_interp *interp, posi_value model, const char *name,
                                const char *text, posi_value *out, posi_error *err);
/* Such a learner, as for posi_pupil_new. The interpreter must outlive it. */
posi_status posi_pupil_evaluate(posi_interp *interp, posi_value model, const char *name,
                                const char *text, int64_t length, uint64_t seed, posi_pupil **out,
                                posi_error *err);
/* The learner, or NULL if the value is not one. */
posi_learner *posi_value_learner(posi_value value);

#endif
