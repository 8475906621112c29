/* objective.c - How much each step counts in the return. */
#include "model/objective.h"

#include <math.h>

int32_t posi_objective_steps(const posi_layout *layout, double share)
{
    if (layout->discount >= 1)
        return layout->horizon;
    /* The steps from n on are discount^n of the whole. */
    double steps = layout->discount > 0 ? ceil(log(share) / log(layout->discount)) : 1;
    return (int32_t)fmin(fmax(steps, 1), MIN(layout->horizon, POSI_ENDLESS - 1));
}

double posi_objective_weight(const posi_layout *layout, int32_t first)
{
    double discount = layout->discount, steps = (double)layout->horizon - first;
    if (discount >= 1 || steps <= 0)
        return steps;
    /* The geometric sum g^first (1 - g^steps) / (1 - g); expm1 keeps its digits for g near 1. */
    double share = layout->horizon == POSI_ENDLESS ? 1 : -expm1(steps * log(discount));
    return pow(discount, first) * share / (1 - discount);
}
