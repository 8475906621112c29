/* policies.h - The named policies.
 *
 * Each takes its beliefs from `model`. If that is NULL the policy fits any model and uses the one
 * being played, so it cannot be opened inside a learner. After a history that its model calls
 * impossible, a policy chooses uniformly. */
#ifndef POSI_PLAN_NAMED_POLICIES_H
#define POSI_PLAN_NAMED_POLICIES_H
#include "run/policy.h"

/* Maximises this step's expected reward over the legal choices. Ties go to the first choice. */
posi_status posi_policy_myopic(const posi_model *model, posi_policy **out, posi_error *err);
/* Warn if such a policy, made from a model with too many queries, only approximates that. One
 * without a model warns when it is opened. */
void posi_myopic_warn(const posi_policy *policy);

/* Chooses the arms with the highest Whittle indices. Fails with POSI_EINPUT, giving the reason, for
 * a model that is not a restless bandit, or whose arms have no index. */
posi_status posi_policy_whittle(const posi_model *model, posi_policy **out, posi_error *err);

/* QMDP (see large/policies.h). Where the states are too many it is the myopic policy, if that is
 * the same; and otherwise the mean-field policy, with a warning. */
posi_status posi_policy_qmdp_or_near(const posi_model *model, posi_policy **out, posi_error *err);

/* The best policy that queries and picks one sub-state all episode, and chooses its actions from
 * that sub-state's value. Fails with POSI_EINPUT, giving the reason, outside Subclass 1, or
 * if what is legal depends on more than the step and that sub-state. */
posi_status posi_policy_best_fixed(const posi_model *model, posi_policy **out, posi_error *err);
/* Whether the model is in Subclass 1, where best_fixed is defined. */
bool posi_best_fixed_applies(const posi_model *model);
/* That policy's exact value; NaN if the allows let no sub-state be followed. */
posi_status posi_best_fixed_value(const posi_model *model, double *value, posi_error *err);

#endif
