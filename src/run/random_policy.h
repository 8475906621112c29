/* random_policy.h - The policy that draws the query, then the pick and the actions, uniformly. */
#ifndef POSI_RUN_RANDOM_POLICY_H
#define POSI_RUN_RANDOM_POLICY_H
#include "run/policy.h"

posi_status posi_policy_random(posi_policy **out, posi_error *err);
bool posi_policy_is_random(const posi_policy *policy);

#endif
