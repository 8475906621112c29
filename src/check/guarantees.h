/* guarantees.h - Which classes a model is in, and which learners' guarantees follow.
 * The subclasses and Theorems 2, 3 and 5 are those of Shi, Liang and Shroff on partial online state
 * information; the count of episodes is that of Chen, Bai and Mei on B-stability. */
#ifndef POSI_CHECK_GUARANTEES_H
#define POSI_CHECK_GUARANTEES_H
#include "check/survey.h"
#include "model/arms.h"

typedef enum { POSI_NO, POSI_YES, POSI_UNKNOWN } posi_answer;

typedef struct {
    const char *name;
    posi_answer answer;
    char *reason;     /* unless the answer is yes */
    posi_place place; /* of the rule to blame, if there is one */
    /* For a learner with a bound: its formula, and its order of growth in this model, which is
     * 10^log10_order times `unit`. Constants and logarithmic factors are left out. */
    const char *bound, *unit;
    double log10_order;
} posi_verdict;

enum { POSI_SUBCLASS_1, POSI_SUBCLASS_2, POSI_RESTLESS, POSI_FACTORED, POSI_CLASSES };
enum { POSI_JUDGED_LEARNERS = 8 };

/* Start with `g_auto(posi_guarantees) result = {0}`. */
typedef struct {
    posi_verdict classes[POSI_CLASSES], learners[POSI_JUDGED_LEARNERS];
} posi_guarantees;

void posi_guarantees_judge(const posi_arms *arms, const posi_survey *survey,
                           posi_guarantees *result);
void posi_guarantees_clear(posi_guarantees *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_guarantees, posi_guarantees_clear)

/* Theorem 2 takes for granted that a sub-state earns as much while another is followed as it would
 * under its own actions. That holds if no action moves a sub-state that can be queried and, with
 * `or_pays`, no reward term reads both an action and what is picked. Uses only the reads. */
posi_trait posi_actions_leave_alone(const posi_layout *layout, const posi_rule *rules,
                                    int32_t nrules, bool or_pays);

#endif
