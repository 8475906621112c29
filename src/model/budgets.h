/* budgets.h - The resources of a model's arms. Private to arms.h. */
#ifndef POSI_MODEL_BUDGETS_H
#define POSI_MODEL_BUDGETS_H
#include "model/arms.h"

/* With this range in every phase. `out` gets its number. */
posi_status posi_arms_add_resource(posi_arms *arms, bool of_query, posi_range range, int32_t *out,
                                   posi_error *err);
/* From the allows that the partition left out. `groups` has its entry for each allow. */
posi_status posi_arms_add_budgets(posi_arms *arms, const int32_t *groups, posi_error *err);

#endif
