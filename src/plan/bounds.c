/* bounds.c - What to do when a lower bound is above an upper one. */
#include "plan/bounds.h"

#include "run/evaluate.h"

#include <math.h>

/* Of the value; and of the largest total of rewards, which may cancel to a value near 0. */
#define VALUE_ROUNDING 1e-9
#define REWARD_ROUNDING 1e-11

bool posi_bounds_cross(const posi_model *model, double lower, double upper)
{
    double largest = posi_model_largest_reward(model);
    double rounding = fmax(VALUE_ROUNDING * fmax(fabs(lower), fabs(upper)),
                           REWARD_ROUNDING * largest * posi_evaluate_weight(model->layout, 0));
    return !(lower - upper <= rounding);
}

posi_status posi_bounds_order(const posi_model *model, double lower, double *upper, posi_error *err)
{
    if (!posi_bounds_cross(model, lower, *upper)) {
        *upper = fmax(*upper, lower);
        return POSI_OK;
    }
    posi_fail(err, POSI_EFAILED,
              "the bounds on the value of %s cross: the lower is %.12g, and the upper %.12g",
              model->name, lower, *upper);
    return posi_error_note(err, "this is a fault in posi; please report it, with the model");
}
