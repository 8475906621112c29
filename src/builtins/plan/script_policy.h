/* script_policy.h - Policies written in the language. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_POLICY_H
#define POSI_BUILTINS_PLAN_SCRIPT_POLICY_H
#include "lang/value/call.h"
#include "run/policy.h"

/* `query` and `act` are functions of a view, or none for a model that has no such choice. Beliefs
 * come from `model` or, if it is NULL, from the one being played. */
posi_status posi_script_policy_new(posi_interp *interp, posi_value query, posi_value act,
                                   const posi_model *model, posi_policy **out, posi_error *err);
/* Feed the functions to a digest, if the policy is written in the language. */
posi_status posi_script_policy_digest(posi_digest *digest, const posi_policy *policy,
                                      posi_error *err);

#endif
