/* unmet.h - What the rewards that a simulation never met may be worth.
 * A state can be too rare to be drawn, and still cost more than all the others earn. */
#ifndef POSI_RUN_UNMET_H
#define POSI_RUN_UNMET_H
#include "model/arms.h"
#include "run/induction.h"

/* Before any episode: replace each term that has a rare amount, and the same expected total under
 * every policy, by the constant that has that total. */
posi_status posi_unmet_settle(posi_payoffs *payoffs, posi_error *err);

/* An episode's EXCESS is the discounted sum of how far each term goes beyond its amounts met. */
typedef struct {
    double least, most; /* bounds on the expected excess; not negative */
    double amount;      /* the furthest amount of the term that adds the most to `most` */
    posi_place place;   /* of that term */
} posi_unmet;

/* An episode meets a new amount with at most the given `chance`. Terms that cannot go further than
 * `ignored` beyond their amounts met are left out. */
posi_status posi_unmet_bound(const posi_payoffs *payoffs, posi_side side, double chance,
                             double ignored, posi_unmet *out, posi_error *err);

/* How far below `value` one episode's return can be: with only the amounts met, or with `any` that
 * the choices made allow. The `arms` are those of its model. */
posi_status posi_unmet_reach(const posi_payoffs *payoffs, const posi_arms *arms, bool any,
                             double value, double *out, posi_error *err);

#endif
