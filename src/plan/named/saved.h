/* saved.h - Policies as JSON, to the last bit. Safe to call from several threads. */
#ifndef POSI_PLAN_NAMED_SAVED_H
#define POSI_PLAN_NAMED_SAVED_H
#include "run/policy.h"

/* An object with the policy's `kind`, its `model` if it has one, and what its type adds. */
posi_status posi_policy_pack(const posi_policy *policy, json_t **out, posi_error *err);
/* Make the policy again. `fallback`, which may be NULL, stands in if the object has no model. */
posi_status posi_policy_unpack(const json_t *object, const posi_model *fallback, posi_policy **out,
                               posi_error *err);

/* The policy that a name, such as "myopic", and a model or NULL are enough to make. */
posi_status posi_policy_named(const char *name, const posi_model *model, posi_policy **out,
                              posi_error *err);

/* Makes a policy of one kind from the object that its type saved, checking all that it reads. */
typedef posi_status (*posi_policy_loader)(const posi_model *model, const json_t *object,
                                          posi_policy **out, posi_error *err);
/* Add a kind, by name, from a higher layer. Call before threads start; repeating it is harmless. */
void posi_policy_register(const char *name, posi_policy_loader loader);

#endif
