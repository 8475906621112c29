/* evidence.h - What a run has shown, as a class of models needs it, in bounded memory. */
#ifndef POSI_LEARN_MODEL_BASED_EVIDENCE_H
#define POSI_LEARN_MODEL_BASED_EVIDENCE_H
#include "infer/estimator.h"
#include "learn/learner.h"
#include "learn/segment.h"

/* Start with zeros. It must not move. */
typedef struct {
    const posi_class *class;
    const posi_task *task;
    bool unbroken;
    int64_t seen;    /* episodes; or steps, if the run is unbroken */
    posi_log sample; /* the first episodes, for the test of fit */
    double cells;    /* at most what the episodes so far have */
    posi_log recent; /* the latest ones, if the state may be saved */
    posi_segments segments;
    bool provisional; /* the estimator has the open segment, as it then was */
    const double *point;
    /* For a list. */
    posi_running_likelihoods *likelihoods;
    posi_score *scores, *settled; /* the second without the open segment */
    /* Otherwise. */
    posi_estimator *estimator;
} posi_evidence;

/* Borrows the class and the task. */
posi_status posi_evidence_init(posi_evidence *self, const posi_class *class,
                               posi_pseudocounts pseudocounts, const posi_task *task,
                               posi_error *err);
void posi_evidence_clear(posi_evidence *self);

/* An episode or a stretch. `point` is the learner's present one, if the class is continuous. */
posi_status posi_evidence_add(posi_evidence *self, const posi_episode *episode, const double *point,
                              posi_error *err);
/* Bring the scores, or the estimator, up to the latest step. */
posi_status posi_evidence_refresh(posi_evidence *self, posi_error *err);
/* With that point. */
posi_status posi_evidence_keep(posi_evidence *self, double *point, posi_ledger *ledger,
                               posi_error *err);

#endif
