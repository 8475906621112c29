/* order.h - Comparisons for qsort and bsearch. */
#ifndef POSI_BASE_ORDER_H
#define POSI_BASE_ORDER_H
#include <stdint.h>

static inline int posi_compare_int32(const void *a, const void *b)
{
    int32_t x = *(const int32_t *)a, y = *(const int32_t *)b;
    return (x > y) - (x < y);
}

#endif
