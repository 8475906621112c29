/* solve.c - The table of planners, and when each applies. */
#include "plan/solve.h"

#include "base/text.h"
#include "base/vector.h"
#include "model/objective.h"
#include "plan/arms/lagrange.h"
#include "plan/factored/exact.h"
#include "plan/joint/search.h"
#include "plan/long_run/search.h"
#include "plan/named/compare.h"
#include "run/random_policy.h"

#include <math.h>

/* Joint hidden states of a model of arms: below the first the joint search needs no help, and
 * above the second it cannot match the relaxation. */
#define FEW_STATES 32
#define MANY_STATES 1024
/* The same with the visible ones, which cost the joint search less: from the first the arms get a
 * turn after it, from the second before it, and above the third in its place. */
#define SOME_JOINT_STATES 256
#define MORE_JOINT_STATES 1e5
#define MANY_JOINT_STATES 1e7
#define LONG_EPISODE 32
/* From these discounts on, policy iteration goes before the search that backs up step by step:
 * the first where there are few states, and the second always. If none is hidden it always does. */
#define PATIENT 0.98
#define VERY_PATIENT 0.998

static bool has_several_groups(const posi_model *model)
{
    POSI_EACH (var, model->layout, POSI_HIDDEN)
        if (model->structure.group_of[var] > 0)
            return true;
    return false;
}

static bool has_many_states(const posi_solver *s)
{
    return posi_layout_joint_size(s->model->layout, POSI_HIDDEN) > MANY_STATES;
}

static double count_states(const posi_model *model)
{
    return posi_layout_joint_size(model->layout, POSI_HIDDEN) *
           posi_layout_joint_size(model->layout, POSI_VISIBLE);
}

bool posi_arms_suffice(const posi_arms *arms)
{
    const posi_model *model = arms->model;
    return arms->count > 1 && !posi_model_may_end(model) &&
           (posi_layout_joint_size(model->layout, POSI_HIDDEN) > MANY_STATES ||
            count_states(model) > MANY_JOINT_STATES);
}

/* With many states and queries the joint search may not even catch up with the myopic policy. */
static bool joint_is_weak(const posi_solver *s)
{
    return s->model->layout->query_max > 0 && has_many_states(s);
}

/* Each of these gives a planner's share of the budget, or 0 if it does not apply now. */

static double if_detecting(const posi_solver *s)
{
    return posi_only_detects(s);
}

/* Noisy signals seldom lead to equal beliefs, so alpha vectors soon do better if they fit. Arms are
 * left some of the time, and get their turn sooner where a long episode meets many visible states.
 */
static double if_factored(const posi_solver *s)
{
    const posi_layout *layout = s->model->layout;
    bool noisy =
        posi_layout_count(layout, POSI_EMIT) + posi_layout_count(layout, POSI_FEEDBACK) > 0;
    if (posi_objective_is_undiscounted(layout))
        return 0;
    bool vast = layout->horizon > LONG_EPISODE &&
                posi_layout_joint_size(layout, POSI_VISIBLE) > MANY_JOINT_STATES;
    double most = s->arms && (s->options.seconds > 0 || vast) ? 0.4 : 1;
    return !has_several_groups(s->model) ? 0 : noisy && !has_many_states(s) ? 0.05 : most;
}

static double if_many_arms(const posi_solver *s)
{
    bool many = posi_layout_joint_size(s->model->layout, POSI_HIDDEN) >= FEW_STATES ||
                count_states(s->model) >= MORE_JOINT_STATES;
    return !s->arms || !many || posi_solver_is_done(s) ? 0 : posi_arms_suffice(s->arms) ? 1 : 0.3;
}

static double if_priced(const posi_solver *s)
{
    return !s->priced ? 0 : posi_arms_suffice(s->arms) ? 1 : 0.3;
}

/* Even with no time left, since a small model gets its first bounds at once. */
static double if_open(const posi_solver *s)
{
    return posi_solver_is_closed(s) || (s->priced && posi_arms_suffice(s->arms)) ||
                   s->best.stopped == POSI_STOP_INTERRUPT
               ? 0
           : joint_is_weak(s) ? 0.7
                              : 1;
}

static double if_patient(const posi_solver *s)
{
    const posi_layout *layout = s->model->layout;
    double hidden = posi_layout_joint_size(layout, POSI_HIDDEN);
    double least = hidden == 1 ? 0 : hidden <= FEW_STATES ? PATIENT : VERY_PATIENT;
    if (layout->horizon != POSI_ENDLESS || layout->discount < least)
        return 0;
    return layout->discount < 1 ? if_open(s) / 2 : if_open(s);
}

static double if_discounted(const posi_solver *s)
{
    return posi_objective_is_undiscounted(s->model->layout) ? 0 : if_open(s);
}

static double if_unanswered(const posi_solver *s)
{
    bool weak =
        !s->listed || joint_is_weak(s) || (s->arms && count_states(s->model) >= SOME_JOINT_STATES);
    return !s->compared && weak && !posi_solver_is_done(s);
}

static double if_unrelaxed(const posi_solver *s)
{
    return s->arms && !s->relaxed ? if_unanswered(s) : 0;
}

static double if_unlisted(const posi_solver *s)
{
    bool suits = !has_several_groups(s->model) && !posi_objective_is_undiscounted(s->model->layout);
    return !s->listed && suits ? if_unanswered(s) : 0;
}

/* In the order in which they are tried. */
static const struct {
    posi_planner *plan;
    double (*share)(const posi_solver *s);
} planners[] = {
    {posi_plan_detection, if_detecting},
    {posi_plan_factored, if_factored},
    {posi_plan_relaxed, if_many_arms},
    {posi_plan_named, if_priced},
    {posi_plan_long_run, if_patient},
    {posi_plan_joint, if_discounted},
    /* For what the joint search could not do. */
    {posi_plan_factored, if_unlisted},
    {posi_plan_relaxed, if_unrelaxed},
    {posi_plan_named, if_unanswered},
};

static posi_status run_planners(posi_solver *s, posi_error *err)
{
    if (!posi_model_may_end(s->model))
        POSI_TRY(posi_solver_excuse(posi_arms_find(s->model, &s->arms, err), err));
    if (s->arms && s->arms->count < 2)
        g_clear_pointer(&s->arms, posi_arms_unref);
    for (size_t i = 0; i < G_N_ELEMENTS(planners); i++) {
        double share = planners[i].share(s);
        if (share > 0)
            POSI_TRY(posi_solver_excuse(planners[i].plan(s, share, err), err));
    }
    return POSI_OK;
}

/* The most that the steps of an episode can weigh. A total's is the mean wait for an `until` that
 * has some chance in every case. */
static posi_status find_most_weight(const posi_model *model, double *most, posi_error *err)
{
    bool undiscounted = posi_objective_is_undiscounted(model->layout);
    *most = !undiscounted               ? posi_objective_weight(model->layout, 0)
            : posi_model_may_end(model) ? INFINITY
                                        : 1;
    POSI_EACH_RULE (rule, model, POSI_STAGE_UNTIL) {
        posi_auto const posi_node **nodes = NULL;
        int32_t count = 0;
        double least = undiscounted;
        if (undiscounted)
            POSI_TRY(posi_diagram_nodes(rule->root, &nodes, &count, err));
        for (int32_t i = 0; i < count; i++)
            if (nodes[i]->var == POSI_LEAF)
                least = fmin(least, posi_dot(nodes[i]->amounts, nodes[i]->probs, nodes[i]->count));
        *most = fmin(*most, 1 / least);
    }
    return POSI_OK;
}

static posi_status bound_trivially(posi_solver *s, posi_error *err)
{
    const posi_structure *structure = &s->model->structure;
    double most, high = structure->reward_high, low = structure->reward_low;
    POSI_TRY(find_most_weight(s->model, &most, err));
    double least = posi_model_may_end(s->model) ? 1 : most;
    g_autoptr(posi_policy) uniform = NULL;
    POSI_TRY(posi_policy_random(&uniform, err));
    s->best.upper = high * (high > 0 ? most : least);
    s->worst = low * (low < 0 ? most : least);
    if (!isfinite(isinf(most) ? high - low : s->best.upper - s->worst)) {
        posi_fail(err, POSI_ELIMIT,
                  "an episode's rewards may add up to more than a number can hold");
        return posi_error_note(err, "measure them in a larger unit");
    }
    posi_solver_offer(s, uniform, s->worst, false, "range of the rewards");
    return POSI_OK;
}

static posi_stop why_stopped(const posi_solver *s)
{
    if (posi_solver_is_closed(s))
        return POSI_STOP_GAP;
    if (s->best.stopped)
        return s->best.stopped;
    if (posi_budget_lacked_memory(&s->budget))
        return POSI_STOP_MEMORY;
    if (s->relaxed == POSI_RELAXED_IN_PART)
        return s->options.seconds > 0 ? POSI_STOP_SECONDS : POSI_STOP_WORK;
    /* Planners leave some of the time to those after them. */
    return posi_budget_seconds(&s->budget) < s->options.seconds / 5 ? POSI_STOP_SECONDS
                                                                    : POSI_STOP_METHOD;
}

static posi_status refuse_unbounded(const posi_solver *s, posi_error *err)
{
    const char *name = s->model->name;
    if (s->best.lower == INFINITY) {
        posi_fail(err, POSI_EINPUT,
                  "the total reward of %s is unbounded: a policy can gain for ever without ending "
                  "the episode",
                  name);
    } else {
        posi_fail(err, POSI_EINPUT,
                  "the total reward of %s may be unbounded: posi cannot rule out a policy that "
                  "gains for ever without ending the episode",
                  name);
        if (isfinite(s->best.lower))
            posi_error_note(err, "the best policy that it found earns %s",
                            posi_number_brief(s->best.lower).text);
    }
    posi_place until = s->model->rules[s->model->first[POSI_STAGE_UNTIL]].place;
    if (until.path)
        posi_error_note(err, "its `until` is at %s:%d", until.path, until.line);
    return posi_error_note(err, "give it a horizon or a discount; or leave out `until`, for the "
                                "long-run average");
}

static void solver_clear(posi_solver *s)
{
    posi_solution_clear(&s->best);
    posi_arms_unref(s->arms);
    posi_policy_unref(s->priced);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_solver, solver_clear)

posi_status posi_solve(const posi_model *model, const posi_solve_options *options,
                       posi_solution *out, posi_error *err)
{
    g_auto(posi_solver) s = {.model = model, .began = posi_clock()};
    if (options)
        s.options = *options;
    s.budget = posi_budget_new(posi_planner_work(&s.options),
                               s.options.seconds > 0 ? s.options.seconds : INFINITY);
    POSI_TRY(bound_trivially(&s, err));
    posi_status status = run_planners(&s, err);
    if (s.options.attended)
        posi_status_hide();
    if (status != POSI_OK && !(status == POSI_EINTERRUPT && s.options.attended))
        return status;
    posi_error_clear(err);
    if (s.best.upper == INFINITY)
        return posi_interrupted() ? posi_poll(err) : refuse_unbounded(&s, err);
    s.best.stopped = status == POSI_OK ? why_stopped(&s) : POSI_STOP_INTERRUPT;
    POSI_TRY(posi_bounds_order(model, s.best.lower, &s.best.upper, err));
    s.best.exact |= posi_solution_is_exact(&s.best);
    *out = s.best;
    s.best.policy = NULL;
    return POSI_OK;
}
