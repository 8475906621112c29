/* histories.h - The distribution of whole episodes, rewards included, by enumeration. */
#ifndef POSI_RUN_HISTORIES_H
#define POSI_RUN_HISTORIES_H
#include "base/index.h"
#include "run/policy.h"

/* Numbers episodes and their beginnings, in the same way for every model that is enumerated.
 * Start with `posi_histories histories = {.budget = ...}`. */
typedef struct {
    posi_index index;
    posi_budget budget; /* its unit is one outcome of a step */
} posi_histories;

void posi_histories_clear(posi_histories *histories);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_histories, posi_histories_clear)

/* Add each episode's probability to `*probs`, which is grown to cover the index, and its share of
 * the expected return to `value`. If the budget is overdrawn, the sums are void. */
posi_status posi_histories_add(posi_histories *histories, const posi_model *model,
                               posi_player *player, double **probs, double *value, posi_error *err);

#endif
