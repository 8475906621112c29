/* pupil.h - A learner that coaches an agent, in a world outside posi. */
#ifndef POSI_LEARN_PUPIL_H
#define POSI_LEARN_PUPIL_H
#include "learn/learner.h"
#include "run/agent.h"

/* What a learner's rates are tuned to, unless it is told. */
enum { POSI_USUAL_EPISODES = 10000, POSI_USUAL_STEPS = 1000000 };

typedef struct {
    posi_coach coach;
    posi_learner *learner;
    posi_shape *shape;
    posi_task task;
    void *state;
    int64_t rounds, steps; /* that it has learned from: episodes or stretches, and their steps */
    posi_episode rows;     /* of the present one */
    bool fresh;            /* it has not been asked for that one's policy */
    /* What the learner needs alive, such as an interpreter; may be NULL. */
    void *owner;
    GDestroyNotify release;
} posi_pupil;

/* It is told only the model's shape. `length` is as a task's `episodes`, or 0. */
posi_status posi_pupil_new(const posi_learner *learner, const posi_model *model, int64_t length,
                           uint64_t seed, posi_pupil **out, posi_error *err);
void posi_pupil_free(posi_pupil *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_pupil, posi_pupil_free)

/* The agent's pupil, or NULL. */
posi_pupil *posi_pupil_of(const posi_agent *agent);
/* Fail unless the learner can be saved. */
posi_status posi_pupil_check_keeping(const posi_pupil *self, posi_error *err);
/* Save all but an unfinished episode; or load it, before the agent is made. */
posi_status posi_pupil_keep(posi_pupil *self, posi_ledger *ledger, uint64_t seed, posi_error *err);

#endif
