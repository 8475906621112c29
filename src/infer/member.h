/* member.h - A model that is planned when first needed, and once. Safe to share between threads. */
#ifndef POSI_INFER_MEMBER_H
#define POSI_INFER_MEMBER_H
#include "run/policy.h"

/* The budget of QMDP, which either finishes or gives nothing, over that of a search. */
enum { POSI_QUICK_EFFORT = 10 };

/* Reference counted. */
typedef struct {
    posi_model *model;
    double work; /* the planner's budget; 0 for its default */
    bool quick;  /* set this on a new model to have it planned by QMDP, if that can be had */
    /* Set by the calls below, and fixed from then on. */
    posi_policy *policy;
    double value;
    bool exact, indexed; /* the second if that is the Whittle policy */
    int has_policy, has_value, references;
    GMutex lock;
} posi_member;

/* Takes a new reference to the model. If it already has a member with this budget, that is it. */
posi_member *posi_member_new(const posi_model *model, double work);
posi_member *posi_member_ref(posi_member *member);
void posi_member_unref(posi_member *member);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_member, posi_member_unref)

/* Set `policy` and `exact`. A restless bandit gets the Whittle policy if it has many states, or the
 * average objective. */
posi_status posi_member_plan(posi_member *member, posi_error *err);
/* Set `value` too. */
posi_status posi_member_solve(posi_member *member, posi_error *err);

#endif
