/* simplify.h - Rewrite rules so that a model's structure does not depend on how it was written.
 * Private to the model layer. */
#ifndef POSI_SIMPLIFY_H
#define POSI_SIMPLIFY_H
#include "model/model.h"

/* Replace `*model`, which nothing else may hold yet, with an equivalent one in the same forest:
 * noise that one rule reads is summed out, and a joint rule that is a product is split. */
posi_status posi_model_simplify(posi_model **model, posi_error *err);

#endif
