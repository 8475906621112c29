/* quasi_newton.c - Nocedal's two-loop recursion, with Lewis and Overton's bracketing search. */
#include "base/quasi_newton.h"

#include "base/vector.h"

#include <math.h>

enum { GRADIENT, DIRECTION, TRIAL, TRIAL_GRADIENT, FIRST_PAIR, PAIRS = 30, MOST_TRIALS = 30 };
#define DECREASE 1e-4
#define CURVATURE 0.9

void posi_descent_clear(posi_descent *d)
{
    posi_free(d->block);
}

static double *vector(const posi_descent *d, int32_t which)
{
    return d->block + (size_t)which * d->size;
}

/* A step; its change of gradient follows it. */
static double *pair(const posi_descent *d, int32_t number)
{
    return vector(d, FIRST_PAIR + 2 * (number % PAIRS));
}

posi_status posi_descent_begin(posi_descent *d, double stride, posi_error *err)
{
    POSI_TRY(POSI_GROW(d->block, (size_t)(FIRST_PAIR + 2 * PAIRS) * d->size + 1, err));
    d->npairs = 0;
    d->stride = stride;
    return d->slope(d->context, d->point, &d->value, vector(d, GRADIENT), err);
}

static void find_direction(const posi_descent *d)
{
    int32_t n = d->size, oldest = MAX(d->npairs - PAIRS, 0);
    double *direction = vector(d, DIRECTION), shares[PAIRS], steepest = 0;
    for (int32_t i = 0; i < n; i++) {
        direction[i] = -vector(d, GRADIENT)[i];
        steepest = fmax(steepest, fabs(direction[i]));
    }
    for (int32_t k = d->npairs - 1; k >= oldest; k--) {
        const double *step = pair(d, k), *change = step + n;
        shares[k % PAIRS] = posi_dot(step, direction, n) / posi_dot(step, change, n);
        posi_add_multiple(direction, -shares[k % PAIRS], change, n);
    }
    if (d->npairs > 0) {
        const double *step = pair(d, d->npairs - 1), *change = step + n;
        posi_divide(direction, n, posi_dot(change, change, n) / posi_dot(step, change, n));
    } else if (steepest > 0) {
        posi_divide(direction, n, steepest / d->stride);
    }
    for (int32_t k = oldest; k < d->npairs; k++) {
        const double *step = pair(d, k), *change = step + n;
        posi_add_multiple(direction,
                          shares[k % PAIRS] -
                              posi_dot(change, direction, n) / posi_dot(step, change, n),
                          step, n);
    }
}

/* Move to the trial, and remember the step if it shows curvature. */
static void accept(posi_descent *d, double value, bool curved)
{
    double *gradient = vector(d, GRADIENT), *step = pair(d, d->npairs);
    for (int32_t i = 0; i < d->size; i++) {
        if (curved) {
            step[i] = vector(d, TRIAL)[i] - d->point[i];
            step[d->size + i] = vector(d, TRIAL_GRADIENT)[i] - gradient[i];
        }
        d->point[i] = vector(d, TRIAL)[i];
        gradient[i] = vector(d, TRIAL_GRADIENT)[i];
    }
    d->npairs += curved;
    d->value = value;
}

posi_status posi_descent_step(posi_descent *d, bool *moved, posi_error *err)
{
    find_direction(d);
    double *direction = vector(d, DIRECTION), *trial = vector(d, TRIAL);
    double length = 1, too_far = INFINITY;
    *moved = false;
    for (int32_t trials = 0; trials < MOST_TRIALS; trials++) {
        double fall = posi_dot(direction, vector(d, GRADIENT), d->size), value;
        if (!(fall < 0) || d->value + length * fall == d->value)
            break;
        memcpy(trial, d->point, sizeof *trial * d->size);
        posi_add_multiple(trial, length, direction, d->size);
        POSI_TRY(d->slope(d->context, trial, &value, vector(d, TRIAL_GRADIENT), err));
        if (!(value <= d->value + DECREASE * length * fall)) {
            /* The least of the parabola that fits, within safe limits. */
            too_far = length;
            length *= fmax(-fall * length / (2 * (value - d->value - fall * length)), 0.1);
            length = fmin(length, too_far / 2);
            continue;
        }
        bool curved = posi_dot(direction, vector(d, TRIAL_GRADIENT), d->size) >= CURVATURE * fall;
        accept(d, value, curved);
        *moved = true;
        if (curved)
            break;
        too_far -= length;
        length = isinf(too_far) ? 3 * length : too_far / 2;
    }
    return POSI_OK;
}
