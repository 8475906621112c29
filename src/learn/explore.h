/* explore.h - Exploring variants of a policy, and the average of a run's outputs. */
#ifndef POSI_LEARN_EXPLORE_H
#define POSI_LEARN_EXPLORE_H
#include "base/index.h"
#include "learn/learner.h"

/* Follow `base`, but choose uniformly for `steps` steps from the step `from`. */
posi_status posi_policy_exploring(const posi_policy *base, int32_t from, int32_t steps,
                                  posi_policy **out, posi_error *err);

/* Policies that are made once, so that the run loop values each once. Start with `{0}`. */
typedef struct {
    posi_index index;
    posi_policy **policies;
    double *weights;
} posi_policy_set;

void posi_policy_set_clear(posi_policy_set *set);

/* The exploring variant, borrowed from the set. `steps` is the same in every call. */
posi_status posi_policy_set_exploring(posi_policy_set *set, const posi_policy *base, int32_t from,
                                      int32_t steps, const posi_policy **out, posi_error *err);
/* On another set: add to a policy's weight; and at the end, recommend the weighted average. */
posi_status posi_policy_set_add(posi_policy_set *set, const posi_policy *policy, double weight,
                                posi_error *err);
void posi_policy_set_recommend(posi_policy_set *set, posi_recommendation *recommendation);

#endif
