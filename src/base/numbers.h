/* numbers.h - Arithmetic that does not depend on the unit of the numbers. */
#ifndef POSI_BASE_NUMBERS_H
#define POSI_BASE_NUMBERS_H
#include <stdbool.h>
#include <stddef.h>

/* Divide the numbers by the power of two that brings the largest finite one just below 1, so that
 * their sums and squares stay in range. Returns its exponent. */
int posi_numbers_normalise(double *numbers, size_t count);

/* Whether two numbers differ only by rounding: by a part in 10^9, though never by more than 1e-9 or
 * a few of their last digits. What is left of a cancellation matches 0; `largest` is the magnitude
 * of the numbers among which they are compared. */
bool posi_numbers_match(double a, double b, double largest);

#endif
