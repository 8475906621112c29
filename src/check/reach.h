/* reach.h - The states that can occur at each step, and the steps whose windows differ. */
#ifndef POSI_CHECK_REACH_H
#define POSI_CHECK_REACH_H
#include "check/joint.h"

/* The first step whose window of `length` steps is sure to have the same rules as this one's. */
int32_t posi_window_twin(const posi_model *model, int32_t step, int32_t length);
/* The next step that is its own twin, or the horizon. */
int32_t posi_window_next(const posi_model *model, int32_t step, int32_t length);

/* Sets of states, numbered from 0. Within a phase they come to repeat, so a long or endless horizon
 * costs no more than a short one. Start with `posi_reach reach = {0}`. */
typedef struct {
    const posi_model *model;
    posi_index sets;
    struct posi_orbit *orbits; /* by phase */
    int32_t *visits, nvisits;  /* the orbits' sets, in order */
} posi_reach;

posi_status posi_reach_find(posi_joint *joint, posi_reach *reach, posi_error *err);
void posi_reach_clear(posi_reach *reach);

/* The number of a step's set. */
int32_t posi_reach_id(const posi_reach *reach, int32_t step);
/* The set, with weights 1. It is empty if every episode has ended. */
posi_weights posi_reach_states(const posi_reach *reach, int32_t step);
/* Like posi_window_next, but it passes over only those steps whose set is a repeat too. */
int32_t posi_reach_next(const posi_reach *reach, int32_t step, int32_t length);

#endif
