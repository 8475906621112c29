/* script_learner.h - Learners that a script supplies: its own functions, or a fixed policy. */
#ifndef POSI_BUILTINS_LEARN_SCRIPT_LEARNER_H
#define POSI_BUILTINS_LEARN_SCRIPT_LEARNER_H
#include "lang/value/call.h"
#include "learn/learner.h"

/* The builtins learner() and expected_reward(); and legal_queries() and legal_acts(). */
posi_status posi_call_learner(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_expected_reward(posi_call *call, posi_value *out, posi_error *err);
posi_status posi_call_legal(posi_call *call, posi_value *out, posi_error *err);

/* A yardstick that plays the same policy in every episode. */
posi_status posi_learner_from_policy(posi_interp *interp, posi_value policy, posi_learner **out,
                                     posi_error *err);

/* The record that `init` is given. */
posi_status posi_value_from_shape(const posi_task *task, posi_value *out, posi_error *err);

/* The layout of such a record, or NULL for any other value. */
const posi_layout *posi_shape_value_layout(posi_value shape);
/* A frame with what one row of an episode table gives. */
posi_status posi_read_row(const posi_layout *layout, posi_value row, int32_t *frame,
                          posi_error *err);

#endif
