/* prices.h - Search for the prices that give the least bound. Each search sets `converged`, and
 * leaves the best prices that it found if the budget ends. */
#ifndef POSI_PLAN_ARMS_PRICES_H
#define POSI_PLAN_ARMS_PRICES_H
#include "plan/arms/relaxation.h"

/* The steady prices. There are no others yet. */
posi_status posi_prices_steady(posi_relaxation *r, posi_budget *budget, posi_error *err);
/* Those of the first steps, in a relaxation that has just been settled. */
posi_status posi_prices_by_step(posi_relaxation *r, posi_budget *budget, posi_error *err);

#endif
