/* mean_reward.h - Each reward term's expected amount, given a step's state and choices.
 * A simulation that adds these up need not draw a rare outcome of the move to count it. */
#ifndef POSI_MODEL_MEAN_REWARD_H
#define POSI_MODEL_MEAN_REWARD_H
#include "model/model.h"

/* Make in `forest` a diagram for each reward rule, whose leaves have one amount each. Outcomes of
 * the move are summed out from the last backwards, while that is affordable; any that remain are
 * still read, so the mean is right on a whole frame. With `keep_states` every x' remains, for
 * callers that do not draw it from its rule. */
posi_status posi_mean_rewards(const posi_model *model, bool keep_states, posi_forest *forest,
                              const posi_node **roots, posi_error *err);
/* The model with those in place of its rewards. It has the same values, and no measures. */
posi_status posi_model_of_means(const posi_model *model, posi_model **out, posi_error *err);

#endif
