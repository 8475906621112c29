/* script_policy.h - Policies written in the language. */
#ifndef POSI_BUILTINS_PLAN_SCRIPT_POLICY_H
#define POSI_BUILTINS_PLAN_SCRIPT_POLICY_H
#include "lang/value/call.h"
#include "run/policy.h"

/* The arguments of `policy`, each none if it was left out. `update` needs `init`. */
typedef struct {
    posi_value query, act, init, update;
} posi_script_parts;

/* Beliefs come from `model` or, if it is NULL, from the one being played. */
posi_status posi_script_policy_new(posi_interp *interp, posi_script_parts parts,
                                   const posi_model *model, posi_policy **out, posi_error *err);
/* Feed the functions to a digest, if the policy is written in the language. */
posi_status posi_script_policy_digest(posi_digest *digest, const posi_policy *policy,
                                      posi_error *err);

#endif
