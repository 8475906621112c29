/* submodel.h - Some of a model's rules, with all that they depend on; and a model of those alone.
 * A set of rules is an array of flags by rule. */
#ifndef POSI_MODEL_SUBMODEL_H
#define POSI_MODEL_SUBMODEL_H
#include "model/model.h"

/* Add the rules that draw, within the step, whatever those in the set read. */
void posi_rules_close_step(const posi_model *model, bool *kept);
/* Add also the `start` and `next` of each sub-state that they read or draw, and so on. Every
 * `until` is added, and so is what the allows read, since those bear on any rule. */
void posi_rules_close(const posi_model *model, bool *kept);

/* The model with the diagrams `roots`, by rule, which may come from any forest. Where one is NULL,
 * the targets always take their first values, and a reward or an `until` is left out. `layout` is
 * the model's own, or that with another horizon and discount. It has no measures. */
posi_status posi_model_with_roots(const posi_model *model, const posi_layout *layout,
                                  const posi_node *const *roots, posi_model **out, posi_error *err);
/* The same with the kept rules as they are. */
posi_status posi_model_keep(const posi_model *model, const bool *kept, posi_model **out,
                            posi_error *err);

#endif
