/* policy.h - The policy that chooses by tables of values. Its learner changes them in place. */
#ifndef POSI_LEARN_BASELINES_POLICY_H
#define POSI_LEARN_BASELINES_POLICY_H
#include "learn/baselines/qtable.h"
#include "run/policy.h"

/* With empty tables, which are its `data`. */
posi_status posi_qtable_policy_new(const posi_layout *layout, int32_t window, posi_policy **out,
                                   posi_error *err);
/* Read back what the type's `save` wrote for this model. It does not explore. */
posi_status posi_qtable_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err);

#endif
