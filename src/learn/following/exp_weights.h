/* exp_weights.h - The learners that find one sub-state to follow: OIPOL, OIPOSL and PDOL.
 * Equations are those of Shi, Liang and Shroff on POMDPs with partial online state information. */
#ifndef POSI_LEARN_FOLLOWING_EXP_WEIGHTS_H
#define POSI_LEARN_FOLLOWING_EXP_WEIGHTS_H
#include "learn/learner.h"

/* The default of `bonus`; doc/following.md has the measurement. */
#define POSI_UCB_BONUS 0.5

typedef struct {
    double eta1, eta2; /* 0 for the default */
    double bonus;      /* an action's bonus is this times H / sqrt(N) */
    int64_t epoch;     /* PDOL: episodes for each leader; 0 for the default */
    bool each_step;    /* OIPOSL: draw the sub-state in each step, not in each episode */
} posi_exp_weights;

extern const posi_learner_type posi_learner_oipol, posi_learner_oiposl, posi_learner_pdol;

/* A learner of one of those types, with a copy of the settings. */
posi_status posi_exp_weights_new(const posi_learner_type *type, posi_exp_weights settings,
                                 posi_learner **out, posi_error *err);

/* What the three types share. */

/* Refuse a model without an exact query, and warn of one outside the guarantee's premises.
 * `several` says that the learner queries as many sub-states as it may. */
posi_status posi_exp_weights_admit(const posi_learner *learner, const posi_shape *shape,
                                   bool several, posi_error *err);
posi_status posi_exp_weights_digest(const posi_learner *learner, GChecksum *sum, posi_error *err);
double posi_exp_weights_eta1(const posi_exp_weights *settings, const posi_task *task);
/* probs[m] = (1 - eta) * (the share of member m's weight) + eta / count. With NULL `members`,
 * member m is position m. */
void posi_exp_weights_mix(const double *log_weights, const int32_t *members, int32_t count,
                          double eta, double *probs);

#endif
