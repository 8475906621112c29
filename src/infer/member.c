/* member.c - A model that is planned when first needed, and once. */
#include "infer/member.h"

#include "model/objective.h"
#include "plan/large/policies.h"
#include "plan/named/policies.h"
#include "plan/solve.h"
#include "run/evaluate.h"

/* Above so many hidden states, or so many with the visible ones, planning a bandit exactly is too
 * slow to do again and again. */
enum { MAX_EXACT_STATES = 100, MAX_EXACT_JOINT_STATES = 10000 };
/* Episodes, or runs, that value such a policy. One seed serves all members, to compare them better.
 */
enum { WHITTLE_EPISODES = 200, WHITTLE_RUNS = 10, SEED = 1 };
/* A budget is raised once, by this factor, if its gap is this share of the returns' range. */
static const double SECOND_EFFORT = 10, ROUGH = 0.02;

/* The live members by model, so that all the classes that list a model share its plan. The lock
 * also guards the counts of references. */
static GHashTable *members;
G_LOCK_DEFINE_STATIC(members);

posi_member *posi_member_new(const posi_model *model, double work)
{
    G_LOCK(members);
    if (!members)
        members = g_hash_table_new(NULL, NULL);
    posi_member *member = g_hash_table_lookup(members, model);
    if (!member || member->work != work) {
        member = g_new(posi_member, 1);
        *member = (posi_member){.model = posi_model_ref(model), .work = work};
        g_mutex_init(&member->lock);
        g_hash_table_insert(members, member->model, member);
    }
    member->references++;
    G_UNLOCK(members);
    return member;
}

posi_member *posi_member_ref(posi_member *member)
{
    G_LOCK(members);
    member->references++;
    G_UNLOCK(members);
    return member;
}

void posi_member_unref(posi_member *member)
{
    G_LOCK(members);
    bool last = --member->references == 0;
    if (last && g_hash_table_lookup(members, member->model) == member)
        g_hash_table_remove(members, member->model);
    G_UNLOCK(members);
    if (!last)
        return;
    g_clear_pointer(&member->policy, posi_policy_unref);
    posi_model_unref(member->model);
    g_mutex_clear(&member->lock);
    g_free(member);
}

/* Leaves the policy NULL for a model that is small, or has no Whittle policy. */
static posi_status try_whittle(posi_member *member, posi_error *err)
{
    const posi_model *model = member->model;
    double hidden = posi_layout_joint_size(model->layout, POSI_HIDDEN);
    g_autoptr(posi_arms) arms = NULL;
    if (posi_objective_is_average(model))
        POSI_TRY(posi_solver_excuse(posi_arms_find(model, &arms, err), err));
    if (!(arms && arms->count > 1) && hidden <= MAX_EXACT_STATES &&
        hidden * posi_layout_joint_size(model->layout, POSI_VISIBLE) <= MAX_EXACT_JOINT_STATES)
        return POSI_OK;
    posi_status status = posi_policy_whittle(model, &member->policy, err);
    member->indexed = status == POSI_OK;
    if (status != POSI_EINPUT)
        return status;
    posi_error_clear(err);
    return POSI_OK;
}

static bool is_rough(const posi_model *model, const posi_solution *solution)
{
    double range = model->structure.reward_high - model->structure.reward_low;
    double gap = solution->upper - solution->lower;
    if (posi_objective_is_undiscounted(model->layout))
        return gap > ROUGH * MAX(range, ABS(solution->lower));
    return gap > ROUGH * range * posi_objective_weight(model->layout, 0);
}

static posi_status plan(posi_member *member, posi_error *err)
{
    posi_budget budget = posi_budget_new(POSI_QUICK_EFFORT * member->work, INFINITY);
    if (member->quick)
        POSI_TRY(posi_budget_forgive(posi_policy_qmdp(member->model, &budget, &member->policy, err),
                                     err));
    else
        POSI_TRY(try_whittle(member, err));
    if (member->policy)
        return POSI_OK;
    g_auto(posi_solution) solution = {0};
    posi_solve_options options = {.work = member->work, .seed = SEED};
    POSI_TRY(posi_solve(member->model, &options, &solution, err));
    if (options.work > 0 && is_rough(member->model, &solution)) {
        posi_solution_clear(&solution);
        options.work *= SECOND_EFFORT;
        POSI_TRY(posi_solve(member->model, &options, &solution, err));
    }
    POSI_TRY(posi_account_check(err));
    member->policy = g_steal_pointer(&solution.policy);
    member->value = solution.lower;
    member->exact = solution.exact;
    g_atomic_int_set(&member->has_value, true);
    return POSI_OK;
}

posi_status posi_member_plan(posi_member *member, posi_error *err)
{
    if (g_atomic_int_get(&member->has_policy))
        return POSI_OK;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&member->lock);
    if (!member->policy)
        POSI_TRY(plan(member, err));
    g_atomic_int_set(&member->has_policy, true);
    return POSI_OK;
}

posi_status posi_member_solve(posi_member *member, posi_error *err)
{
    POSI_TRY(posi_member_plan(member, err));
    if (g_atomic_int_get(&member->has_value))
        return POSI_OK;
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&member->lock);
    if (g_atomic_int_get(&member->has_value))
        return POSI_OK;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    posi_evaluation worth;
    POSI_TRY(posi_player_open(member->policy, member->model->layout, NULL, &player, err));
    POSI_TRY(posi_random_new(SEED, 0, &rng, err));
    int64_t episodes = posi_objective_is_average(member->model) ? WHITTLE_RUNS : WHITTLE_EPISODES;
    POSI_TRY(posi_evaluate_sampled(member->model, player, episodes, rng, &worth, err));
    member->value = worth.value;
    g_atomic_int_set(&member->has_value, true);
    return POSI_OK;
}
