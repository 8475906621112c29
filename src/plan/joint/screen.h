/* screen.h - A quick first test of which points can lower the sawtooth at a belief.
 *
 * A point p whose value has dropped by d gains more than g at a belief b only if g p[i] < d b[i] in
 * every state. The screen holds logarithms in 16 bits, so one instruction tests 16 points. Whatever
 * passes is then worked out in full, so the screen's rounding never makes a bound wrong. */
#ifndef POSI_PLAN_JOINT_SCREEN_H
#define POSI_PLAN_JOINT_SCREEN_H
#include "base/budget.h"
#include "belief/sparse.h"

/* Start with `posi_screen screen = {.size = states}`. */
typedef struct {
    int32_t size, count;
    struct posi_screen_row *tiles;
} posi_screen;

/* One state of the belief in question. */
typedef struct {
    int32_t at;
    int16_t depth;
} posi_log_prob;

/* Drops and gains are fractions of some scale, at most 1. */
posi_status posi_screen_add(posi_screen *screen, posi_sparse_belief point, posi_error *err);
void posi_screen_set_drop(posi_screen *screen, int32_t column, double drop);
void posi_screen_move(posi_screen *screen, int32_t to, int32_t from);
void posi_screen_clear(posi_screen *screen);

/* Describe a belief in the first `size` log_probs, using as many again as a workspace. */
void posi_screen_describe(const posi_screen *screen, posi_sparse_belief belief,
                          posi_log_prob *log_probs);

enum { POSI_SCREEN_TILE = 16 };

/* Find the next tile, from column `*base` on, with points that may gain more than `gain`. Bit k of
 * the result stands for column `*base + k`; it is 0 if there are no more. `*base` is a multiple of
 * POSI_SCREEN_TILE. */
uint32_t posi_screen_next(const posi_screen *screen, const posi_log_prob *log_probs, double gain,
                          int32_t *base, posi_budget *budget);

#endif
