/* distances.h - What E2D needs to know of some models: what each loses under the others' plans, and
 * how well each policy tells each pair apart. */
#ifndef POSI_LEARN_MODEL_BASED_DISTANCES_H
#define POSI_LEARN_MODEL_BASED_DISTANCES_H
#include "infer/member.h"

/* The policies are, for each model in turn, its plan and then that plan's variants that explore
 * from step 0, 1, ... H - 1. */
typedef struct posi_distances {
    int32_t count, npolicies;
    posi_policy **policies;
    /* [model][plan]: the model's value less what the plan earns in it. */
    double *regrets;
    /* [model][policy][other model]: the squared Hellinger distance, the sum over whole episodes,
     * rewards included, of (sqrt P - sqrt P')^2. */
    double *hellinger;
    bool estimated; /* some had too many episodes to list, and come from samples */
} posi_distances;

/* The members are solved. About `work` steps are enumerated, and as many again may be sampled.
 * The result depends on nothing else. */
posi_status posi_distances_new(int32_t count, posi_member *const *members, int32_t steps,
                               double work, posi_distances **out, posi_error *err);
void posi_distances_free(posi_distances *distances);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_distances, posi_distances_free)

#endif
