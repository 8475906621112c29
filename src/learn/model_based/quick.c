/* quick.c - Compare QMDP with a member's usual plan. */
#include "learn/model_based/quick.h"

#include "infer/member.h"
#include "model/objective.h"
#include "plan/large/policies.h"
#include "run/estimate.h"

#include <math.h>

/* The shortfall that is let pass, in ranges of the reward over the root of the steps. */
static const double TOLERANCE = 2;
enum { FEWEST_RUNS = 4, MOST_RUNS = 200, EPISODES = 1000, SEED = 1 };

posi_status posi_quick_suffices(const posi_model *estimate, double work, int64_t seen,
                                bool *suffices, posi_error *err)
{
    g_autoptr(posi_member) member = posi_member_new(estimate, work);
    g_autoptr(posi_policy) qmdp = NULL;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    posi_budget budget = posi_budget_new(POSI_QUICK_EFFORT * work, INFINITY);
    posi_evaluation worth;
    *suffices = false;
    POSI_TRY(posi_member_plan(member, err));
    bool unbroken = posi_objective_is_average(estimate);
    if (!member->indexed &&
        (unbroken || (!member->exact && estimate->layout->horizon != POSI_ENDLESS)))
        POSI_TRY(posi_budget_forgive(posi_policy_qmdp(estimate, &budget, &qmdp, err), err));
    if (!qmdp)
        return POSI_OK;
    POSI_TRY(posi_player_open(qmdp, estimate->layout, NULL, &player, err));
    POSI_TRY(posi_random_new(SEED, 0, &rng, err));
    POSI_TRY(posi_evaluate_sampled(estimate, player,
                                   unbroken ? CLAMP(seen / POSI_USUAL_RUN, FEWEST_RUNS, MOST_RUNS)
                                            : EPISODES,
                                   rng, &worth, err));
    double range = estimate->structure.reward_high - estimate->structure.reward_low;
    double margin = unbroken ? -TOLERANCE * range / sqrt((double)seen + 1) : worth.error;
    *suffices = worth.value >= member->value + margin;
    return POSI_OK;
}
