/* family_models.h - A family's models, with as few runs of its function as is safe.
 * A model comes from the latest few if its point repeats; or from a recording that fits the point;
 * or from the function. One that has effects or reads files is run every time. */
#ifndef POSI_BUILTINS_INFER_FAMILY_MODELS_H
#define POSI_BUILTINS_INFER_FAMILY_MODELS_H
#include "lang/compile/recording.h"

typedef struct posi_family_models posi_family_models;

/* Borrows the interpreter and the context. A point has `size` numbers. */
posi_status posi_family_models_new(posi_interp *interp, posi_model_function *function,
                                   void *context, int32_t size, posi_family_models **out,
                                   posi_error *err);
void posi_family_models_free(posi_family_models *models);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_family_models, posi_family_models_free)

/* The caller owns `out`. Every error in the model is the function's own. */
posi_status posi_family_models_get(posi_family_models *models, const double *point,
                                   posi_model **out, posi_error *err);
/* The function's own result, whatever is known. */
posi_status posi_family_models_run(const posi_family_models *models, const double *point,
                                   posi_value *out, posi_error *err);

#endif
