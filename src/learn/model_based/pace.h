/* pace.h - What a learner does only as its data grow, so that a step has a bounded cost on average.
 */
#ifndef POSI_LEARN_MODEL_BASED_PACE_H
#define POSI_LEARN_MODEL_BASED_PACE_H
#include "learn/model_based/evidence.h"

/* The planner's budget for a model that is used only until the next refit. */
#define POSI_PLAN_WORK 2e7

/* Set the first two, and start the rest with zeros. */
typedef struct {
    const posi_evidence *evidence;
    double growth;                          /* as in the settings */
    int64_t due, next_review, next_contest; /* in the evidence's episodes or steps */
    bool quick;                             /* QMDP is to plan the models */
    /* By the first parameter of a row of tables: its visits before this plan, and under it. */
    double *earlier, *lately;
    int32_t *frame;
    double credit; /* refits that may come early */
} posi_pace;

void posi_pace_clear(posi_pace *pace);
/* A plan that keeps coming to a row of the tables that was seldom met before has learned more than
 * it knew of that, and may be stuck there. The next refit is then due at once. */
posi_status posi_pace_watch(posi_pace *pace, const posi_episode *stretch, posi_error *err);

/* Set when the next refit is `due`. `cheap` says that a new plan costs little. */
void posi_pace_schedule(posi_pace *pace, bool cheap);
/* These two do nothing until it is time. The first may move the point; the second is given that of
 * a model like those that will be planned. */
posi_status posi_pace_review(posi_pace *pace, double *point, posi_error *err);
posi_status posi_pace_choose_planner(posi_pace *pace, const double *point, posi_error *err);

#endif
