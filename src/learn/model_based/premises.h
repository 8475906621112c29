/* premises.h - Warn when a class lacks what a learner's guarantee assumes.
 * A learner cannot test the true model, so it tests members of a list, or a typical model of a
 * continuous class. A test that would be slow is left out. */
#ifndef POSI_LEARN_MODEL_BASED_PREMISES_H
#define POSI_LEARN_MODEL_BASED_PREMISES_H
#include "learn/model_based/settings.h"

/* Both do all that posi_model_based_admit does, and serve as a posi_learner_type's `admit`. */

/* For omle_posi: Subclass 2. */
posi_status posi_premises_revealing(const posi_learner *learner, const posi_shape *shape,
                                    bool *serial, posi_error *err);
/* For the learners that explore: revealing or decodable within their `steps`. */
posi_status posi_premises_stable(const posi_learner *learner, const posi_shape *shape, bool *serial,
                                 posi_error *err);

#endif
