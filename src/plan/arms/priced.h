/* priced.h - The policy that ranks each arm's choices by their advantage under the relaxation's
 * prices. It needs no index, so it suits any arms. */
#ifndef POSI_PLAN_ARMS_PRICED_H
#define POSI_PLAN_ARMS_PRICED_H
#include "plan/arms/relaxation.h"
#include "run/policy.h"

/* Takes over a relaxation that has been settled and has no measures, also on failure. */
posi_status posi_policy_priced(posi_relaxation *relaxation, posi_policy **out, posi_error *err);
bool posi_policy_is_priced(const posi_policy *policy);
/* Read back what the type's `save` wrote: the prices, from which all else is made again. */
posi_status posi_priced_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err);

#endif
