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

typedef struct posi_appraiser posi_appraiser;

/* Borrows the model, which the policies may see only if they are `informed`. */
posi_status posi_appraiser_new(const posi_model *model, bool informed, posi_valuation valuation,
                               posi_appraiser **out, posi_error *err);
void posi_appraiser_free(posi_appraiser *appraiser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_appraiser, posi_appraiser_free)

/* Take one episode's offer. `player` plays it, until the next call. `value` is its exact value, or
 * NaN. Whether it is NaN depends only on this and earlier offers, never on the episode to come, so
 * mixing values with realised returns adds no bias. */
posi_status posi_appraiser_take(posi_appraiser *appraiser, const posi_offer *offer,
                                posi_player **player, double *value, posi_error *err);
/* Start a fresh allowance, for the policies that the run ends with. */
void posi_appraiser_renew(posi_appraiser *appraiser);

#endif
