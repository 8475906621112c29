/* numbers.c - Arithmetic that does not depend on the unit of the numbers. */
#include "base/numbers.h"

#include <float.h>
#include <math.h>

int posi_numbers_normalise(double *numbers, size_t count)
{
    double largest = 0;
    int exponent = 0;
    for (size_t i = 0; i < count; i++)
        largest = isfinite(numbers[i]) ? fmax(largest, fabs(numbers[i])) : largest;
    frexp(largest, &exponent);
    for (size_t i = 0; i < count; i++)
        numbers[i] = ldexp(numbers[i], -exponent);
    return exponent;
}

bool posi_numbers_match(double a, double b, double largest)
{
    if (isinf(a) || isinf(b))
        return a == b;
    double size = fmax(fabs(a), fabs(b));
    double scale = a == 0 || b == 0 ? largest : size;
    double allowed = a == 0 || b == 0 ? 1e-12 * largest : 1e-9 * size;
    return fabs(a - b) <= fmin(allowed, fmax(1e-9, 4 * DBL_EPSILON * scale));
}
