/* evaluate.c - The exact value of a policy.
 *
 * Probability is carried forward a step at a time over CASES: a memory of the policy, the visible
 * values and the true beliefs. Equal cases merge. A policy that forgets has many beliefs for each
 * memory; once they outnumber the joint states, each is split into the states themselves. */
#include "run/evaluate.h"

#include "base/index.h"
#include "base/process.h"
#include "belief/branches.h"
#include "model/arm_tables.h"

#include <math.h>
#include <string.h>

/* What is left out, as a share of the value: all remaining steps, or one case. */
#define TAIL_SHARE 1e-11
#define CASE_SHARE 1e-18
enum { TURN_WORK = 40, CASE_WORK = 60 };
enum { AFTER_QUERY, AFTER_ACT, AFTER_MOVE, STAGES };

typedef struct {
    posi_index cases;
    double *probs;
} layer;

typedef struct {
    const posi_layout *layout;
    posi_player *player;
    posi_branches *branches;
    size_t memory_size, key_size; /* the memory is padded for doubles */
    char *key, *memories;         /* one memory for each stage */
    posi_chooser choosers[STAGES];
    layer now, next;
    posi_index distinct;
    double reward; /* of this step */
} evaluation;

static void evaluation_clear(evaluation *e)
{
    for (int stage = 0; stage < STAGES; stage++)
        posi_chooser_clear(&e->choosers[stage]);
    posi_branches_free(e->branches);
    posi_index_clear(&e->now.cases);
    posi_index_clear(&e->next.cases);
    posi_index_clear(&e->distinct);
    void *blocks[] = {e->key, e->memories, e->now.probs, e->next.probs};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        posi_free(blocks[i]);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(evaluation, evaluation_clear)

static char *memory_at(const evaluation *e, int stage)
{
    return e->memories + stage * e->memory_size;
}

static size_t visible_size(const evaluation *e)
{
    return sizeof(int32_t) * posi_layout_count(e->layout, POSI_VISIBLE);
}

/* The visible values are in the branch's cells of the kind `visible`. */
static posi_status add_case(evaluation *e, const char *memory, size_t at, posi_kind visible,
                            double prob, posi_error *err)
{
    const int32_t *row = posi_branch(e->branches, at);
    size_t head = e->memory_size + visible_size(e);
    memcpy(e->key, memory, e->memory_size);
    memcpy(e->key + e->memory_size, row + e->layout->first[visible], visible_size(e));
    memcpy(e->key + head, row + e->layout->width, e->key_size - head);
    int32_t id;
    bool added;
    POSI_TRY(posi_index_add(&e->next.cases, e->key, e->key_size, &id, &added, err));
    POSI_TRY(POSI_GROW(e->next.probs, id + 1, err));
    e->next.probs[id] = added ? prob : e->next.probs[id] + prob;
    e->branches->budget.spent += CASE_WORK + (double)e->key_size * (added ? 4 : 1);
    return POSI_OK;
}

/* Make a case the only branch, and return its memory. */
static const char *load_case(evaluation *e, int32_t id, int32_t step)
{
    const char *key = posi_index_key(&e->now.cases, id);
    size_t head = e->memory_size + visible_size(e);
    int32_t *row = posi_branch(e->branches, 0);
    e->branches->top = 1;
    for (int32_t var = 0; var < e->layout->width; var++)
        row[var] = POSI_UNSEEN;
    row[e->layout->first[POSI_STEP]] = step;
    memcpy(row + e->layout->first[POSI_VISIBLE], key + e->memory_size, visible_size(e));
    memcpy(row + e->layout->width, key + head, e->key_size - head);
    return key;
}

/* Push a copy of a branch, and let the policy take one path of a turn in it. */
static posi_status take_turn(evaluation *e, posi_turn turn, int stage, const char *memory,
                             size_t from, double *prob, posi_error *err)
{
    posi_branches *t = e->branches;
    t->budget.spent += TURN_WORK + (double)e->memory_size;
    /* A query is chosen once for all its sights; the interpreter is as slow at every turn. */
    if (stage == AFTER_QUERY || e->player->policy->serial)
        t->budget.spent += e->player->step_work;
    POSI_TRY(posi_branches_copy(t, from, err));
    memcpy(memory_at(e, stage), memory, e->memory_size);
    if (turn)
        POSI_TRY(turn(e->player, memory_at(e, stage), posi_branch(t, t->top - 1),
                      &e->choosers[stage], err));
    *prob *= posi_chooser_weight(&e->choosers[stage]);
    return POSI_OK;
}

/* Add the cases that follow the branches from `base` up, after the policy's begin or advance. */
static posi_status add_cases(evaluation *e, posi_turn turn, posi_kind visible, size_t base,
                             double prob, posi_error *err)
{
    posi_branches *t = e->branches;
    for (size_t at = base, end = t->top; at < end; at++) {
        do {
            double reach = prob * t->probs[at];
            POSI_TRY(take_turn(e, turn, AFTER_MOVE, memory_at(e, AFTER_ACT), at, &reach, err));
            POSI_TRY(add_case(e, memory_at(e, AFTER_MOVE), end, visible, reach, err));
            t->top = end;
        } while (posi_chooser_next(&e->choosers[AFTER_MOVE]));
    }
    return POSI_OK;
}

static posi_status play_acts(evaluation *e, size_t sight, double prob, bool last, posi_error *err)
{
    const posi_policy_type *type = e->player->policy->type;
    posi_branches *t = e->branches;
    size_t at = t->top;
    do {
        double reach = prob, reward;
        POSI_TRY(take_turn(e, type->act, AFTER_ACT, memory_at(e, AFTER_QUERY), sight, &reach, err));
        POSI_TRY(posi_branches_reward(t, at, &reward, err));
        e->reward += reach * reward;
        if (!last) {
            POSI_TRY(posi_branches_move(t, at, err));
            POSI_TRY(add_cases(e, type->advance, POSI_NEXT_VISIBLE, at + 1, reach, err));
        }
        t->top = at;
    } while (posi_chooser_next(&e->choosers[AFTER_ACT]));
    return POSI_OK;
}

static posi_status too_many_cases(posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "there are too many cases to list");
}

static posi_status play_case(evaluation *e, int32_t id, int32_t step, posi_error *err)
{
    posi_branches *t = e->branches;
    const char *memory = load_case(e, id, step);
    const posi_policy_type *type = e->player->policy->type;
    double reward = NAN;
    if (step + 1 == e->layout->horizon && type->last_reward && e->player->model == t->model)
        POSI_TRY(type->last_reward(e->player, memory, &reward, &t->budget, err));
    if (!isnan(reward)) {
        e->reward += e->now.probs[id] * reward;
        return posi_budget_left(&t->budget) >= 0 ? posi_poll(err) : too_many_cases(err);
    }
    do {
        double reach = e->now.probs[id];
        POSI_TRY(take_turn(e, type->query, AFTER_QUERY, memory, 0, &reach, err));
        POSI_TRY(posi_branches_see(t, 1, err));
        for (size_t sight = 2, end = t->top; sight < end; sight++)
            POSI_TRY(
                play_acts(e, sight, reach * t->probs[sight], step + 1 == e->layout->horizon, err));
        t->top = 1;
    } while (posi_chooser_next(&e->choosers[AFTER_QUERY]));
    return POSI_OK;
}

static void swap_layers(evaluation *e)
{
    layer spare = e->now;
    e->now = e->next;
    e->next = spare;
    posi_index_reset(&e->next.cases);
}

static posi_status split_if_crowded(evaluation *e, posi_error *err)
{
    double states = posi_layout_joint_size(e->layout, POSI_HIDDEN);
    if (e->now.cases.count <= 2 * states)
        return POSI_OK;
    posi_index_reset(&e->distinct);
    for (int32_t id = 0, number; id < e->now.cases.count; id++)
        POSI_TRY(posi_index_add(&e->distinct, posi_index_key(&e->now.cases, id),
                                e->memory_size + visible_size(e), &number, NULL, err));
    if (e->now.cases.count <= 2 * states * e->distinct.count)
        return POSI_OK;
    for (int32_t id = 0; id < e->now.cases.count; id++) {
        const char *memory = load_case(e, id, 0);
        POSI_TRY(posi_branches_reveal(e->branches, 0, err));
        for (size_t at = 1; at < e->branches->top; at++)
            POSI_TRY(add_case(e, memory, at, POSI_VISIBLE,
                              e->now.probs[id] * e->branches->probs[at], err));
    }
    swap_layers(e);
    return POSI_OK;
}

static posi_status carry_forward(evaluation *e, double *value, posi_error *err)
{
    const posi_layout *layout = e->layout;
    posi_branches *t = e->branches;
    const posi_structure *structure = &t->model->structure;
    double largest = fmax(fabs(structure->reward_low), fabs(structure->reward_high));
    double gross = 1e-6 * largest, weight = 1;
    bool may_end = posi_model_may_end(t->model);
    int32_t nsteps = posi_evaluate_steps(layout, TAIL_SHARE);
    *value = 0;
    POSI_TRY(posi_branches_start(t, err));
    POSI_TRY(add_cases(e, e->player->policy->type->begin, POSI_VISIBLE, 0, 1, err));
    for (int32_t step = 0; step < layout->horizon; step++, weight *= layout->discount) {
        double before = t->budget.spent, at_stake = largest * posi_evaluate_weight(layout, step),
               alive = 0;
        swap_layers(e);
        POSI_TRY(split_if_crowded(e, err));
        for (int32_t id = 0; id < e->now.cases.count; id++)
            alive += e->now.probs[id];
        if (alive * at_stake <= TAIL_SHARE * gross)
            break;
        e->reward = 0;
        for (int32_t id = 0; id < e->now.cases.count; id++)
            if (e->now.probs[id] * at_stake > CASE_SHARE * gross)
                POSI_TRY(play_case(e, id, step, err));
        *value += weight * e->reward;
        gross += weight * fabs(e->reward);
        /* Later steps are seldom much cheaper, so give up early if they cannot be paid for. */
        if (!may_end &&
            (t->budget.spent - before) * (nsteps - step - 1) > 4 * posi_budget_left(&t->budget))
            return too_many_cases(err);
    }
    return POSI_OK;
}

/* The chance of each role of a queryable arm under uniform choices, and of the empty query. */
static void uniform_roles(const posi_layout *layout, double *roles, double *empty)
{
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    double total = 0, queried = 0, weight = 1;
    *empty = layout->query_min == 0;
    for (int32_t size = layout->query_min; size <= layout->query_max; size++) {
        total += weight;
        queried += weight * size;
        /* Rescale as the binomial coefficients grow, so that they never overflow. */
        weight *= (double)(count - size) / (size + 1) / total;
        queried /= total;
        *empty /= total;
        total = 1;
    }
    roles[POSI_PICKED] = (1 - *empty) / MAX(count, 1);
    roles[POSI_SENSED] = queried / MAX(count, 1) - roles[POSI_PICKED];
    roles[POSI_RESTING] = 1 - queried / MAX(count, 1);
}

/* Add one step of uniform play by one arm, and move its marginal on. */
static double random_step(const posi_arms *arms, const posi_arm *arm, int32_t phase,
                          const double *roles, const double *marginal, double *next)
{
    double reward = 0;
    memset(next, 0, sizeof(double) * arm->size);
    for (posi_role role = 0; role < POSI_ROLES; role++) {
        double chance = arm->position >= 0 ? roles[role] : role == POSI_RESTING;
        for (int32_t a = 0; a < arms->nactions; a++)
            reward +=
                chance / arms->nactions *
                posi_arm_mean(arm->size, marginal, posi_arm_reward(arms, arm, phase, role, a));
        for (int32_t a = 0; a < arms->move_actions; a++)
            posi_arm_propagate(arm->size, marginal,
                               posi_arm_move(arms, arm, phase, role != POSI_RESTING, a),
                               chance / arms->move_actions, next);
    }
    return reward;
}

/* Uniform choices ignore the state, so each arm's marginal is a Markov chain of its own. */
static posi_status random_value(const posi_model *model, double work, double *value,
                                posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_arms) arms = NULL;
    posi_auto double *block = NULL;
    POSI_TRY(posi_arms_new(model, &arms, err));
    int32_t nsteps = posi_evaluate_steps(layout, 1e-14);
    double roles[POSI_ROLES], empty, weight = 1;
    uniform_roles(layout, roles, &empty);
    *value = 0;
    for (const posi_arm *arm = arms->arms; arm < arms->arms + arms->count; arm++) {
        if (arm->copies == 0)
            continue;
        work -=
            3.0 * nsteps * arm->size * (arms->nactions + (double)arms->move_actions * arm->size);
        if (work < 0)
            return posi_fail(err, POSI_ELIMIT, "there are too many steps");
        POSI_TRY(posi_poll(err));
        POSI_TRY(POSI_GROW(block, 2 * (size_t)arm->size, err));
        memcpy(block, arm->start, sizeof(double) * arm->size);
        weight = arm->copies;
        for (int32_t step = 0; step < nsteps; step++, weight *= layout->discount)
            *value += weight * random_step(arms, arm, posi_model_phase(model, step), roles,
                                           block + step % 2 * arm->size,
                                           block + (1 - step % 2) * arm->size);
    }
    weight = (arms->picks ? empty : 1) / arms->nactions;
    for (int32_t step = 0; step < nsteps; step++, weight *= layout->discount)
        for (int32_t a = 0; a < arms->nactions; a++)
            *value += weight * arms->idle[posi_model_phase(model, step) * arms->nactions + a];
    return POSI_OK;
}

static posi_status list_cases(const posi_model *model, posi_player *player, double work,
                              double *value, posi_error *err)
{
    g_auto(evaluation) e = {.layout = model->layout, .player = player};
    e.memory_size = (player->memory_size + 7) / 8 * 8;
    e.key_size = e.memory_size + visible_size(&e) + sizeof(int32_t) * model->structure.ngroups;
    POSI_TRY(POSI_NEW(e.key, e.key_size + 1, err));
    POSI_TRY(POSI_NEW(e.memories, STAGES * e.memory_size + 1, err));
    POSI_TRY(posi_branches_new(model, posi_budget_new(work, INFINITY), &e.branches, err));
    return carry_forward(&e, value, err);
}

posi_status posi_evaluate_exact(const posi_model *model, posi_player *player, double work,
                                bool *found, double *value, posi_error *err)
{
    const posi_policy *policy = player->policy;
    *found = false;
    if (policy->type->value)
        POSI_TRY(policy->type->value(policy, model, found, value, err));
    if (*found)
        return POSI_OK;
    g_auto(posi_error) failure = {0};
    posi_status status = POSI_ELIMIT;
    if (strcmp(policy->type->name, "random") == 0 && !posi_model_may_end(model))
        status = random_value(model, work, value, &failure);
    if (status != POSI_OK && status != POSI_EINTERRUPT)
        status = list_cases(model, player, work, value, &failure);
    *found = status == POSI_OK;
    return *found || status == POSI_ELIMIT ? POSI_OK : posi_error_move(err, &failure);
}
