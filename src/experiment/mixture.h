/* mixture.h - The policy that a run ends with: it draws one of several at the start of each
 * episode. Its model is the true one, so that it can be saved and played; its parts do not see
 * that. */
#ifndef POSI_EXPERIMENT_MIXTURE_H
#define POSI_EXPERIMENT_MIXTURE_H
#include "learn/learner.h"

/* Takes references to the recommendation's policies, which see the model if `informed`. */
posi_status posi_mixture_new(const posi_model *model, const posi_recommendation *recommendation,
                             bool informed, posi_policy **out, posi_error *err);
/* Read back what the type's `save` wrote for this model. */
posi_status posi_mixture_load(const posi_model *model, const json_t *object, posi_policy **out,
                              posi_error *err);

/* A mixture that is made only if the policy is ever opened. The policy takes over the context. */
typedef struct {
    void *context;
    posi_status (*make)(void *context, posi_policy **mixture, posi_error *err);
    void (*free)(void *context);
} posi_later;
posi_status posi_mixture_later(const posi_model *model, posi_later later, posi_policy **out,
                               posi_error *err);

/* Let posi_policy_unpack read the kinds of policy that learners make. */
void posi_learn_register_policies(void);

#endif
