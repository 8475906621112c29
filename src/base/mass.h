/* mass.h - Probabilities that never underflow.
 * A MASS is one double. From 0 up it is the probability itself; a negative one is the logarithm of
 * a probability too small for that. So ordinary probabilities are masses as they stand, and keep
 * their speed and their digits; and only 0 is impossible. */
#ifndef POSI_BASE_MASS_H
#define POSI_BASE_MASS_H
#include <math.h>
#include <stdint.h>
#include <string.h>

/* Results below this are kept as logarithms. */
#define POSI_LEAST_PLAIN_MASS 1e-290

/* The nearest double, which may be 0. */
static inline double posi_mass_plain(double mass)
{
    return mass < 0 ? exp(mass) : mass;
}

static inline double posi_mass_log(double mass)
{
    return mass < 0 ? mass : log(mass);
}

static inline double posi_mass_exp(double logarithm)
{
    return logarithm < log(POSI_LEAST_PLAIN_MASS) && logarithm > -INFINITY ? logarithm
                                                                           : exp(logarithm);
}

static inline double posi_mass_times(double a, double b)
{
    double product = a * b;
    if (a > 0 && product >= POSI_LEAST_PLAIN_MASS)
        return product;
    return a == 0 || b == 0 ? 0 : posi_mass_exp(posi_mass_log(a) + posi_mass_log(b));
}

/* `b` is not 0, nor much less than `a`. */
static inline double posi_mass_over(double a, double b)
{
    double ratio = a / b;
    if (a > 0 && ratio >= POSI_LEAST_PLAIN_MASS)
        return ratio;
    return a == 0 ? 0 : posi_mass_exp(posi_mass_log(a) - posi_mass_log(b));
}

static inline double posi_mass_plus(double a, double b)
{
    if ((a >= 0 && b >= 0) || a == 0 || b == 0)
        return a + b;
    double x = posi_mass_log(a), y = posi_mass_log(b);
    return posi_mass_exp(fmax(x, y) + log1p(exp(-fabs(x - y))));
}

/* Add `mass` to `*sum`. */
static inline void posi_mass_add(double *sum, double mass)
{
    *sum = posi_mass_plus(*sum, mass);
}

/* A key under which masses are equal if they round alike without their last `ignored` bits. */
static inline uint64_t posi_rounded_bits(double mass, int ignored)
{
    uint64_t bits;
    memcpy(&bits, &mass, sizeof bits);
    return (bits + ((uint64_t)1 << (ignored - 1))) >> ignored;
}

/* The plain probability a / b. */
static inline double posi_mass_share(double a, double b)
{
    return posi_mass_plain(posi_mass_over(a, b));
}

#endif
