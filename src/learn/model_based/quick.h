/* quick.h - Whether QMDP can stand in for a search, for a learner's models. They call nothing
 * impossible, so their tables are dense, and a search on a small budget often does worse. QMDP also
 * costs far less, so that an unbroken run can draw new models more often. */
#ifndef POSI_LEARN_MODEL_BASED_QUICK_H
#define POSI_LEARN_MODEL_BASED_QUICK_H
#include "model/model.h"

/* It can if it earns, in this estimate, as much as a member's plan with that `work`; in an unbroken
 * run, within what the steps `seen` could show. An index, or an exact plan of episodes, stays. */
posi_status posi_quick_suffices(const posi_model *estimate, double work, int64_t seen,
                                bool *suffices, posi_error *err);

#endif
