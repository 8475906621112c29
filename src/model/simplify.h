/* simplify.h - Rewrite rules so that a model's structure does not depend on how it was written. */
#ifndef POSI_MODEL_SIMPLIFY_H
#define POSI_MODEL_SIMPLIFY_H
#include "model/model.h"

/* Replace `*model`, which nothing else may hold yet, with an equivalent one in the same forest:
 * noise that one rule reads is summed out, and a joint rule that is a product is split. */
posi_status posi_model_simplify(posi_model **model, bool keep_reward_noise, posi_error *err);
/* A simplified copy, in a forest of its own. With `keep_reward_noise` no noise is summed into a
 * reward, so the rewards hold none of the noise's probabilities. */
posi_status posi_model_simplified(const posi_model *model, bool keep_reward_noise, posi_model **out,
                                  posi_error *err);

#endif
