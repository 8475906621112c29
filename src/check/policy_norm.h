/* policy_norm.h - How much of a signed belief the agent can bring to light.
 * Weights on states give each trajectory a signed probability b. The policy norm is the largest
 * sum of |b| over the trajectories of one policy. For the difference of two beliefs it is twice
 * the total variation that the best choices put between them. */
#ifndef POSI_CHECK_POLICY_NORM_H
#define POSI_CHECK_POLICY_NORM_H
#include "check/joint.h"

typedef struct {
    double lower, upper;
} posi_interval;

/* `lower` is the norm over `length` steps from `step` on, the first of which has this query and the
 * last of which ends before the act. `upper` bounds the norm over all the steps that remain. */
posi_status posi_policy_norm(posi_joint *joint, int32_t step, int32_t query, int32_t length,
                             posi_weights weights, posi_interval *norm, posi_error *err);

#endif
