/* choices.h - The challengers of a decision, and what each has gained over the guide's choice. */
#ifndef POSI_PLAN_ONLINE_CHOICES_H
#define POSI_PLAN_ONLINE_CHOICES_H
#include "model/choice.h"

/* Later gains weigh more, since the play that follows a choice improves meanwhile. */
typedef struct posi_challenger {
    struct posi_challenger *next;
    double count, mean, variance;
    int32_t cells[]; /* those of the pick, the query and the actions */
} posi_challenger;

/* Start with zeros. */
typedef struct {
    posi_challenger *first;
    const posi_challenger *best; /* NULL while the guide's choice stands */
    int32_t count;
    bool complete; /* every legal choice is here */
    double trials, visits;
} posi_challengers;

/* Add those that are due: all, if they are few, and otherwise more as the trials grow. The row has
 * the guide's choice, and `spare` has room for one. */
posi_status posi_challengers_widen(posi_challengers *all, const posi_layout *layout,
                                   posi_decision decision, const int32_t *row, int32_t *spare,
                                   gsl_rng *rng, posi_arena *arena, posi_error *err);
/* Write the `most` that are best tried next, or all if they are fewer, and give their number. */
int32_t posi_challengers_pick(const posi_challengers *all, int32_t most, gsl_rng *rng,
                              posi_challenger **out);
/* The choice by which to go further down the tree: the `best`, a hopeful one, or any, since a
 * choice may be good only if what follows it changes too. */
const posi_challenger *posi_challengers_follow(const posi_challengers *all, gsl_rng *rng);
void posi_challenger_add(posi_challenger *one, double gain);
/* Whether no challenger has any hope of passing the best. */
bool posi_challengers_are_settled(const posi_challengers *all);
/* After a trial: find the `best`. */
void posi_challengers_judge(posi_challengers *all);

/* Write a challenger to a row, unless it is NULL; and tell whether a row has it already. */
void posi_challenger_put(const posi_challenger *one, const posi_layout *layout, int32_t *row);
bool posi_challenger_is_in(const posi_challenger *one, const posi_layout *layout,
                           const int32_t *row);

#endif
