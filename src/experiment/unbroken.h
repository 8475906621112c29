/* unbroken.h - Play a learner's stretches in one run of a model that is never reset. */
#ifndef POSI_EXPERIMENT_UNBROKEN_H
#define POSI_EXPERIMENT_UNBROKEN_H
#include "experiment/run.h"

typedef struct posi_unbroken posi_unbroken;

/* Borrows all that it is given. `state` is the learner's, for this task. */
posi_status posi_unbroken_new(const posi_run *run, const posi_task *task, void *state,
                              gsl_rng *nature, posi_unbroken **out, posi_error *err);
void posi_unbroken_free(posi_unbroken *self);

/* Play more steps, and add up what they earn and, by measure, what they measure. */
posi_status posi_unbroken_play(posi_unbroken *self, int64_t steps, double *earned, double *measured,
                               posi_error *err);
/* The one being played, once a step has been. */
const posi_policy *posi_unbroken_policy(const posi_unbroken *self);
/* Give the learner what has been played of its last stretch. */
posi_status posi_unbroken_finish(posi_unbroken *self, posi_error *err);

#endif
