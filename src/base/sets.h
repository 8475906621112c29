/* sets.h - Disjoint sets of the numbers 0, 1, 2..., each named by its least member.
 * Start with parent[i] = i. */
#ifndef POSI_BASE_SETS_H
#define POSI_BASE_SETS_H
#include <stdint.h>

static inline int32_t posi_sets_find(int32_t *parent, int32_t member)
{
    while (parent[member] != member)
        member = parent[member] = parent[parent[member]];
    return member;
}

static inline void posi_sets_join(int32_t *parent, int32_t a, int32_t b)
{
    a = posi_sets_find(parent, a);
    b = posi_sets_find(parent, b);
    parent[a > b ? a : b] = a > b ? b : a;
}

#endif
