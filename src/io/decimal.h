/* decimal.h - Decimal numbers in data files. */
#ifndef POSI_IO_DECIMAL_H
#define POSI_IO_DECIMAL_H
#include <stdbool.h>
#include <stddef.h>

/* Read all of the `length` bytes as a number such as -12, .5 or 1.5e-3, correctly rounded.
 * `point` is the decimal mark. False for any other text, and for a number that overflows. */
bool posi_decimal_read(const char *text, size_t length, char point, double *out);

#endif
