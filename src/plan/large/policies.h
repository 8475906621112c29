/* policies.h - Policies that are cheap to make and to play, for models that cannot be searched.
 * Each can be saved, and follows whatever choices were really made, so it can guide a search. */
#ifndef POSI_PLAN_LARGE_POLICIES_H
#define POSI_PLAN_LARGE_POLICIES_H
#include "run/policy.h"

/* What is best if the state becomes known after this step's sights. It keeps an exact belief over
 * the states that can be reached. Fails with POSI_ELIMIT if those are too many for the budget. */
posi_status posi_policy_qmdp(const posi_model *model, posi_budget *budget, posi_policy **out,
                             posi_error *err);
/* The value with the state known, which bounds that of any policy. It may be infinite. */
double posi_qmdp_bound(const posi_policy *qmdp);
/* The same policy, but it acts as if the likeliest state were sure. Where QMDP waits for news that
 * will not come, this goes to look. */
posi_status posi_policy_likeliest(const posi_policy *qmdp, posi_policy **out, posi_error *err);

enum { POSI_USUAL_LOOK_AHEAD = 8 };
/* Carries the marginals `depth` steps ahead under random choices, and makes the choice in which the
 * rewards of those steps rise the fastest. A query also gains by what it shows; and so does an act,
 * from a depth of 3. It never lists choices or states. */
posi_status posi_policy_mean_field(const posi_model *model, int32_t depth, posi_policy **out,
                                   posi_error *err);

/* Plans for each group of hidden sub-states alone, with the visible ones, and serves the group with
 * the highest Gittins index. Fails with POSI_EINPUT or POSI_ELIMIT if the model does not suit. */
posi_status posi_policy_gittins(const posi_model *model, posi_budget *budget, posi_policy **out,
                                posi_error *err);
/* The same policy, but among groups with a high index it serves the one that gains the most. */
posi_status posi_policy_greedy_gittins(const posi_policy *gittins, posi_policy **out,
                                       posi_error *err);

/* Makes the query and the act of this row wherever they are legal, and otherwise draws. */
posi_status posi_policy_repeated(const posi_model *model, const int32_t *row, posi_policy **out,
                                 posi_error *err);

/* From what their types saved. */
typedef posi_status posi_large_loader(const posi_model *model, const json_t *object,
                                      posi_policy **out, posi_error *err);
posi_large_loader posi_qmdp_load, posi_likeliest_load, posi_mean_field_load, posi_gittins_load,
    posi_repeated_load;

/* The work that making a policy again may take: more than any that was saved. */
#define POSI_LOADING_WORK 1e12

#endif
