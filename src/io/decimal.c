/* decimal.c - Decimal numbers in data files. */
#include "io/decimal.h"

#include <glib.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

enum { EXACT_POWER = 22, LONGEST = 1100 };
#define EXACT_INTEGER (UINT64_C(1) << 53)
#define NINETEEN_DIGITS UINT64_C(1000000000000000000)

static const double powers[EXACT_POWER + 1] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                               1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                               1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

/* Append digits to `value`, which becomes UINT64_MAX at the twentieth. */
static const char *read_digits(const char *at, const char *end, uint64_t *value)
{
    for (; at < end && g_ascii_isdigit(*at); at++)
        *value = *value < NINETEEN_DIGITS ? *value * 10 + (uint64_t)(*at - '0') : UINT64_MAX;
    return at;
}

static bool read_in_full(const char *text, size_t length, char point, double *out)
{
    char copy[LONGEST + 1];
    memcpy(copy, text, length);
    copy[length] = '\0';
    char *mark = memchr(copy, point, length);
    if (mark)
        *mark = '.';
    *out = g_ascii_strtod(copy, NULL);
    return isfinite(*out);
}

/* If both operands are exact, the one operation rounds correctly (Clinger, "How to Read Floating
 * Point Numbers Accurately"). */
static bool scale(uint64_t digits, int64_t power, double *out)
{
    if (digits > EXACT_INTEGER || ABS(power) > EXACT_POWER)
        return false;
    *out = power < 0 ? (double)digits / powers[-power] : (double)digits * powers[power];
    return true;
}

/* The same in extended precision, which holds the 19 digits that NumPy writes. Rounding twice can
 * go wrong only if the first result lies halfway between two doubles. */
static bool scale_extended(uint64_t digits, int64_t power, double *out)
{
    enum { EXACT_EXTENDED_POWER = 27 };
    if (LDBL_MANT_DIG < 64 || digits == UINT64_MAX || ABS(power) > EXACT_EXTENDED_POWER)
        return false;
    int first = (int)MIN(ABS(power), EXACT_POWER);
    long double factor = (long double)powers[first] * powers[ABS(power) - first];
    long double size = power < 0 ? (long double)digits / factor : (long double)digits * factor;
    *out = (double)size;
    long double opposite = 2 * size - *out;
    return opposite == *out || (double)opposite != opposite;
}

bool posi_decimal_read(const char *text, size_t length, char point, double *out)
{
    if (length == 0 || length > LONGEST)
        return false;
    const char *end = text + length, *first = text + (*text == '-' || *text == '+');
    uint64_t digits = 0;
    const char *at = read_digits(first, end, &digits);
    int64_t count = at - first, power = 0;
    if (at < end && *at == point) {
        first = at + 1;
        at = read_digits(first, end, &digits);
        power = first - at;
        count -= power;
    }
    if (count == 0)
        return false;
    if (at < end && (*at == 'e' || *at == 'E')) {
        bool negative = ++at < end && *at == '-';
        first = at + (negative || (at < end && *at == '+'));
        uint64_t exponent = 0;
        at = read_digits(first, end, &exponent);
        if (at == first)
            return false;
        exponent = MIN(exponent, INT32_MAX);
        power += negative ? -(int64_t)exponent : (int64_t)exponent;
    }
    if (at != end)
        return false;
    double size;
    if (!scale(digits, power, &size) && !scale_extended(digits, power, &size))
        return read_in_full(text, length, point, out);
    *out = *text == '-' ? -size : size;
    return true;
}
