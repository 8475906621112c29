/* random_value.h - The value of random() on a model of arms, without its joint states. */
#ifndef POSI_RUN_RANDOM_VALUE_H
#define POSI_RUN_RANDOM_VALUE_H
#include "model/model.h"

/* Up to this discount, few enough steps matter for exact values to take them one by one. */
#define POSI_BRISK_DISCOUNT 0.98

/* The model has no `until`. Fails with POSI_EINPUT if it has no arms, and with POSI_ELIMIT if this
 * method does not apply or the `work` is too little. */
posi_status posi_random_value(const posi_model *model, double work, double *value, posi_error *err);

#endif
