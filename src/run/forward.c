/* forward.c - The exact value of a policy, a step at a time.
 *
 * Probability is carried forward a step at a time over CASES: a memory of the policy, the visible
 * values and the true beliefs. Equal cases merge. A policy that forgets has many beliefs for each
 * memory; once they outnumber the joint states, each is split into the states themselves. */
#include "run/forward.h"

#include "base/index.h"
#include "base/process.h"
#include "belief/branches.h"
#include "model/objective.h"
#include "model/row.h"

#include <math.h>

/* What is left out, as a share of the value: all remaining steps, or one case. */
#define TAIL_SHARE 1e-11
#define CASE_SHARE 1e-18
enum { TURN_WORK = 40, CASE_WORK = 60 };
enum { AFTER_QUERY, AFTER_ACT, AFTER_MOVE, TURNS };

typedef struct {
    posi_index cases;
    double *probs;
} layer;

typedef struct {
    const posi_layout *layout;
    posi_player *player;
    posi_branches *branches;
    size_t memory_size, key_size; /* the memory is padded for doubles */
    char *key, *memories;         /* one memory for each turn */
    posi_chooser choosers[TURNS];
    layer now, next;
    posi_index distinct;
    double reward; /* of this step */
} evaluation;

static void evaluation_clear(evaluation *e)
{
    for (int turn = 0; turn < TURNS; turn++)
        posi_chooser_clear(&e->choosers[turn]);
    posi_branches_free(e->branches);
    posi_index_clear(&e->now.cases);
    posi_index_clear(&e->next.cases);
    posi_index_clear(&e->distinct);
    POSI_FREE(e->key, e->memories, e->now.probs, e->next.probs);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(evaluation, evaluation_clear)

static char *memory_at(const evaluation *e, int turn)
{
    return e->memories + turn * e->memory_size;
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
    posi_row_open(e->layout, step, NULL, row);
    memcpy(row + e->layout->first[POSI_VISIBLE], key + e->memory_size, visible_size(e));
    memcpy(row + e->layout->width, key + head, e->key_size - head);
    return key;
}

static posi_status too_many_cases(posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "there are too many cases to list");
}

/* Push a copy of a branch and copy a memory, for the policy to take one path of a turn in. */
static posi_status prepare_turn(evaluation *e, int turn, const char *memory, size_t from,
                                posi_error *err)
{
    posi_branches *t = e->branches;
    t->budget.spent += TURN_WORK + (double)e->memory_size;
    /* A query is chosen once for all its sights. */
    if (turn == AFTER_QUERY || e->player->busy)
        t->budget.spent += e->player->step_work;
    if (e->player->busy && posi_budget_left(&t->budget) < 0)
        return too_many_cases(err);
    memcpy(memory_at(e, turn), memory, e->memory_size);
    return posi_branches_copy(t, from, err);
}

static posi_status answer(evaluation *e, posi_stage stage, size_t from, double *prob,
                          posi_error *err)
{
    int turn = stage == POSI_STAGE_SIGHT ? AFTER_ACT : AFTER_MOVE;
    POSI_TRY(prepare_turn(e, turn, memory_at(e, turn - 1), from, err));
    POSI_TRY(posi_player_answer(e->player, stage, memory_at(e, turn),
                                posi_branch(e->branches, e->branches->top - 1), &e->choosers[turn],
                                err));
    *prob *= posi_chooser_weight(&e->choosers[turn]);
    return POSI_OK;
}

/* Add the cases that the start, or the move from a branch, leads to. */
static posi_status add_cases(evaluation *e, posi_stage stage, size_t from, double prob,
                             posi_error *err)
{
    posi_branches *t = e->branches;
    posi_kind visible = stage == POSI_STAGE_START ? POSI_VISIBLE : POSI_NEXT_VISIBLE;
    size_t base = t->top;
    POSI_TRY(posi_branches_update(t, stage, from, err));
    for (size_t at = base, end = t->top; at < end; at++) {
        do {
            double reach = prob * t->probs[at];
            POSI_TRY(answer(e, stage, at, &reach, err));
            POSI_TRY(add_case(e, memory_at(e, AFTER_MOVE), end, visible, reach, err));
            t->top = end;
        } while (posi_chooser_next(&e->choosers[AFTER_MOVE]));
    }
    return POSI_OK;
}

static posi_status play_acts(evaluation *e, size_t sight, double prob, bool last, posi_error *err)
{
    posi_branches *t = e->branches;
    size_t at = t->top;
    do {
        double reach = prob, reward;
        POSI_TRY(answer(e, POSI_STAGE_SIGHT, sight, &reach, err));
        POSI_TRY(posi_branches_reward(t, at, &reward, err));
        e->reward += reach * reward;
        if (!last)
            POSI_TRY(add_cases(e, POSI_STAGE_MOVE, at, reach, err));
        t->top = at;
    } while (posi_chooser_next(&e->choosers[AFTER_ACT]));
    return POSI_OK;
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
        POSI_TRY(prepare_turn(e, AFTER_QUERY, memory, 0, err));
        POSI_TRY(posi_player_query(e->player, memory_at(e, AFTER_QUERY), posi_branch(t, 1),
                                   &e->choosers[AFTER_QUERY], err));
        double reach = e->now.probs[id] * posi_chooser_weight(&e->choosers[AFTER_QUERY]);
        POSI_TRY(posi_branches_update(t, POSI_STAGE_SIGHT, 1, err));
        for (size_t sight = 2, end = t->top; sight < end; sight++)
            POSI_TRY(
                play_acts(e, sight, reach * t->probs[sight], step + 1 == e->layout->horizon, err));
        t->top = 1;
    } while (posi_chooser_next(&e->choosers[AFTER_QUERY]));
    return POSI_OK;
}

static void swap_layers(evaluation *e)
{
    POSI_SWAP(e->now, e->next);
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
    double largest = posi_model_largest_reward(t->model);
    double gross = 1e-6 * largest, weight = 1;
    bool may_end = posi_model_may_end(t->model);
    int32_t nsteps = posi_objective_steps(layout, TAIL_SHARE);
    *value = 0;
    POSI_TRY(add_cases(e, POSI_STAGE_START, 0, 1, err));
    for (int32_t step = 0; step < layout->horizon; step++, weight *= layout->discount) {
        double before = t->budget.spent, at_stake = largest * posi_objective_weight(layout, step),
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

posi_status posi_forward_value(const posi_model *model, posi_player *player, double work,
                               double *value, posi_error *err)
{
    g_auto(evaluation) e = {.layout = model->layout, .player = player};
    e.memory_size = posi_player_padded_size(player);
    e.key_size = e.memory_size + visible_size(&e) + sizeof(int32_t) * model->structure.ngroups;
    POSI_TRY(POSI_NEW(e.key, e.key_size + 1, err));
    POSI_TRY(POSI_NEW(e.memories, TURNS * e.memory_size + 1, err));
    POSI_TRY(posi_branches_new(model, posi_budget_new(work, INFINITY), &e.branches, err));
    return carry_forward(&e, value, err);
}
