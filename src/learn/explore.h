/* explore.h - Exploring variants of a policy, and the average of the policies that a run outputs.
 */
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
} posi_rack;

void posi_rack_clear(posi_rack *rack);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_rack, posi_rack_clear)

/* The exploring variant, borrowed from the rack. `steps` is the same in every call. */
posi_status posi_rack_exploring(posi_rack *rack, const posi_policy *base, int32_t from,
                                int32_t steps, const posi_policy **out, posi_error *err);
/* On another rack: add to a policy's weight; and at the end, recommend the weighted average. */
posi_status posi_rack_add(posi_rack *rack, const posi_policy *policy, double weight,
                          posi_error *err);
void posi_rack_advise(posi_rack *rack, posi_advice *advice);

#endif
