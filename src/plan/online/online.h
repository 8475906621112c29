/* online.h - The policy that searches from its belief at each decision. */
#ifndef POSI_PLAN_ONLINE_ONLINE_H
#define POSI_PLAN_ONLINE_ONLINE_H
#include "run/policy.h"

enum { POSI_MOST_SIMULATIONS = 1000000000, POSI_MOST_PARTICLES = 10000000 };

/* Zeros ask for what is usual. At most one of the first two is set. */
typedef struct {
    int64_t simulations;
    double seconds;
    int64_t particles;          /* by default there are none, if an exact belief fits */
    const posi_policy *rollout; /* the guide; by default the best of the cheap policies */
} posi_online_options;

/* If `model` is NULL, the policy takes the one being played. */
posi_status posi_policy_online(const posi_model *model, posi_online_options options,
                               posi_policy **out, posi_error *err);
posi_status posi_online_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err);

#endif
