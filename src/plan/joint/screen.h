/* screen.h - A quick first test of which points can lower the sawtooth at a belief.
 *
 * A point p whose value has dropped by d gains more than g at a belief b only if g p[i] < d b[i] in
 * every state. The sieve holds logarithms in 16 bits, so one instruction tests 16 points. Whatever
 * passes is then worked out in full, so the sieve's rounding never makes a bound wrong. */
#ifndef POSI_PLAN_JOINT_SCREEN_H
#define POSI_PLAN_JOINT_SCREEN_H
#include "belief/sparse.h"
#include "plan/joint/meter.h"

/* Start with `posi_sieve sieve = {.size = states}`. */
typedef struct {
    int32_t size, count;
    struct posi_mesh *tiles;
} posi_sieve;

/* One state of the belief in question. */
typedef struct {
    int32_t at;
    int16_t depth;
} posi_sounding;

/* Drops and gains are fractions of some scale, at most 1. */
posi_status posi_sieve_add(posi_sieve *sieve, posi_sparse point, posi_error *err);
void posi_sieve_set_drop(posi_sieve *sieve, int32_t column, double drop);
void posi_sieve_move(posi_sieve *sieve, int32_t to, int32_t from);
void posi_sieve_clear(posi_sieve *sieve);

/* Describe a belief in the first `size` soundings, using as many again as a workspace. */
void posi_sieve_sound(const posi_sieve *sieve, posi_sparse belief, posi_sounding *soundings);

enum { POSI_SIEVE_TILE = 16 };

/* Find the next tile, from column `*base` on, with points that may gain more than `gain`. Bit k of
 * the result stands for column `*base + k`; it is 0 if there are no more. `*base` is a multiple of
 * POSI_SIEVE_TILE. */
uint32_t posi_sieve_next(const posi_sieve *sieve, const posi_sounding *soundings, double gain,
                         int32_t *base, posi_meter *meter);

#endif
