/* repetition.h - Find the choice that earns the most when it is made in every step. */
#ifndef POSI_PLAN_NAMED_REPETITION_H
#define POSI_PLAN_NAMED_REPETITION_H
#include "run/policy.h"

/* By simulation, with about the budget's time or, if that is unlimited, its work. Every choice is
 * tried if that is affordable, and otherwise some that are drawn. */
posi_status posi_best_repetition(const posi_model *model, uint64_t seed, posi_budget budget,
                                 posi_policy **out, posi_error *err);

#endif
