/* placeholders.h - Warn where the numbers in a model's source reach a learner of its tables. */
#ifndef POSI_LEARN_PLACEHOLDERS_H
#define POSI_LEARN_PLACEHOLDERS_H
#include "learn/learner.h"

/* `known` is as in posi_tables. */
posi_status posi_placeholders_warn(const posi_task *task, const bool *known, posi_error *err);

#endif
