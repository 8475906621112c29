/* evaluate.h - The value of a policy under its model's objective, and the same for each measure.
 * The player was opened for the model's layout. All of it is safe to call from several threads. */
#ifndef POSI_RUN_EVALUATE_H
#define POSI_RUN_EVALUATE_H
#include "run/estimate.h"

/* The exact value, if about `work` operations suffice, which `found` tells. An undiscounted total
 * may be infinite; one that has no limit is an error. */
posi_status posi_evaluate_exact(const posi_model *model, posi_player *player, double work,
                                bool *found, double *value, posi_error *err);
/* The same with the measures: `values` gets the value, and then each of them. A total that has no
 * limit is NaN. */
posi_status posi_evaluate_exact_all(const posi_model *model, posi_player *player, double work,
                                    bool *found, double *values, posi_error *err);

/* The value and the measures: exact where that is affordable, and otherwise simulated.
 * Release `out` with posi_evaluation_clear, also after a failure. */
posi_status posi_evaluate(const posi_model *model, posi_player *player,
                          posi_evaluate_options options, gsl_rng *rng, posi_evaluation *out,
                          posi_error *err);

#endif
