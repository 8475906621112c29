/* true_values.h - The true values of the policies that one run offers, remembered in bounded memory
 * and found within an allowance of work that grows with the episodes. */
#ifndef POSI_EXPERIMENT_TRUE_VALUES_H
#define POSI_EXPERIMENT_TRUE_VALUES_H
#include "learn/learner.h"

typedef enum {
    POSI_VALUES_AFFORDABLE, /* exact while the allowance lasts */
    POSI_VALUES_EXACT,      /* exact, or an error */
    POSI_VALUES_REALISED    /* never exact */
} posi_valuation;

typedef struct posi_true_values posi_true_values;

/* Borrows the model, which the policies may see only if they are `informed`. */
posi_status posi_true_values_new(const posi_model *model, bool informed, posi_valuation valuation,
                                 posi_true_values **out, posi_error *err);
void posi_true_values_free(posi_true_values *values);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_true_values, posi_true_values_free)

/* Take one episode's offer. `player` plays it, until the next call. `value` is its exact value, or
 * NaN. Whether it is NaN depends only on this and earlier offers, never on the episode to come, so
 * mixing values with realised returns adds no bias. */
posi_status posi_true_values_take(posi_true_values *values, const posi_offer *offer,
                                  posi_player **player, double *value, posi_error *err);
/* Start again with a share of the first allowance, for the policies that the run ends with. */
void posi_true_values_renew(posi_true_values *values, double share);

#endif
