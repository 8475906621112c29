/* ucb.c - Optimistic value iteration on each sub-state's own chain. */
#include "learn/following/ucb.h"

#include "base/process.h"
#include "base/vector.h"
#include "model/allowed.h"

#include <math.h>
#include <string.h>

/* A step, a value and an action of one sub-state. */
struct posi_pair {
    double reward;   /* the mean; 1 while it is unknown */
    double rewarded; /* how many rewards that is the mean of; infinite if it was given */
    double visits;   /* whose outcome was seen */
    double share;    /* 1 / visits */
    double width;    /* 1 / sqrt(the lesser count); 0 while that is 0 */
};

/* Write to a frame that a position is followed with this value, and nothing else. */
static void put_followed(const posi_layout *layout, int32_t position, int32_t step, int32_t value,
                         int32_t *frame)
{
    posi_unset_all(frame, layout->width);
    frame[0] = step;
    POSI_EACH (pick, layout, POSI_PICK)
        frame[pick] = position;
    frame[layout->first[POSI_QUERIED] + position] = 1;
    frame[posi_layout_queryable(layout, position)] = value;
}

static posi_status refuse_allows(const posi_layout *layout, const int32_t *frame, posi_error *err)
{
    posi_place place = posi_allowed_blame(layout, frame);
    if (place.path)
        posi_error_note(err, "see the allow at %s:%d", place.path, place.line);
    return posi_error_note(err, "psrl() learns under any allows");
}

static posi_status need_action(const char *name, posi_allowed *allowed, int32_t size,
                               int32_t position, int32_t *frame, posi_error *err)
{
    const posi_layout *layout = allowed->layout;
    bool legal = false;
    POSI_TRY(posi_poll(err));
    for (int32_t action = 0; !legal && action < posi_action_count(layout); action++) {
        posi_action_put(layout, action, frame);
        POSI_TRY(posi_allowed_always(allowed, POSI_ACT, frame, size, &legal, err));
    }
    if (legal)
        return POSI_OK;
    g_autoptr(GString) given = g_string_new(NULL);
    int32_t var = posi_layout_queryable(layout, position);
    posi_layout_append(given, layout, var, frame[var]);
    posi_fail(err, POSI_EINPUT,
              "%s acts on the step and the followed sub-state alone, so it needs an act that is "
              "legal whatever else is seen; at step %d, with %s, there is none",
              name, frame[0] + 1, given->str);
    return refuse_allows(layout, frame, err);
}

static posi_status check_actions(const posi_layout *layout, posi_error *err)
{
    double count = posi_action_count(layout);
    return count <= INT32_MAX
               ? POSI_OK
               : posi_fail(err, POSI_ELIMIT, "%g joint actions are too many to count", count);
}

posi_status posi_ucb_admit(const char *name, const posi_layout *layout, int32_t size,
                           posi_error *err)
{
    if (!layout->legality)
        return POSI_OK;
    g_auto(posi_allowed) allowed = {.layout = layout};
    POSI_SCRATCH(int32_t, frame, layout->width, err);
    posi_unset_all(frame, layout->width);
    bool legal;
    POSI_TRY(check_actions(layout, err));
    POSI_TRY(posi_allowed_always(&allowed, POSI_QUERY, frame, size, &legal, err));
    if (!legal) {
        posi_fail(err, POSI_EINPUT,
                  "%s keeps its query all episode, so it needs every query of %d sub-state%s to be "
                  "legal at every step, and this model's allows forbid some",
                  name, size, size == 1 ? "" : "s");
        return refuse_allows(layout, frame, err);
    }
    int32_t steps = posi_allows_read(layout, 0) ? layout->horizon : 1;
    for (int32_t position = 0; position < posi_layout_count(layout, POSI_QUERIED); position++)
        for (int32_t step = 0; step < steps; step++)
            for (int32_t value = 0;
                 value < layout->vars[posi_layout_queryable(layout, position)].size; value++) {
                put_followed(layout, position, step, value, frame);
                POSI_TRY(need_action(name, &allowed, size, position, frame, err));
            }
    return POSI_OK;
}

/* A position's pairs, by step, value and action. Each has a row of its `moves`, in that order. */
static struct posi_pair *pairs_at(const posi_ucb *ucb, int32_t position)
{
    return ucb->pairs + ucb->follow->first[position] * (size_t)ucb->nactions;
}

static posi_status fill_rewards(posi_ucb *ucb, int32_t position, int32_t *frame, posi_error *err)
{
    const posi_shape *shape = ucb->shape;
    const posi_layout *layout = shape->layout;
    const posi_rule *rules = shape->rules + shape->first[POSI_STAGE_REWARD];
    int32_t count = shape->first[POSI_STAGE_UNTIL] - shape->first[POSI_STAGE_REWARD];
    int32_t var = posi_layout_queryable(layout, position);
    struct posi_pair *pair = pairs_at(ucb, position);
    for (frame[0] = 0; frame[0] < layout->horizon; frame[0]++) {
        POSI_TRY(posi_poll(err));
        for (int32_t value = 0; value < layout->vars[var].size; value++)
            for (int32_t action = 0; action < ucb->nactions; action++, pair++) {
                pair->reward = 1;
                if (!ucb->knows_reward)
                    continue;
                frame[var] = value;
                posi_action_put(layout, action, frame);
                double reward = posi_follow_reward(layout, rules, count, position, frame);
                pair->reward = (reward - ucb->low) * ucb->scale;
                pair->rewarded = INFINITY;
            }
    }
    return POSI_OK;
}

/* The pairs that are sometimes illegal get a reward of -inf, and are never chosen or counted. */
static posi_status mark_illegal(posi_ucb *ucb, int32_t position, posi_error *err)
{
    const posi_layout *layout = ucb->shape->layout;
    g_auto(posi_allowed) allowed = {.layout = layout};
    POSI_SCRATCH(int32_t, frame, layout->width, err);
    struct posi_pair *pair = pairs_at(ucb, position);
    for (int32_t step = 0; step < layout->horizon; step++) {
        POSI_TRY(posi_poll(err));
        for (int32_t value = 0; value < ucb->follow->sizes[position]; value++) {
            put_followed(layout, position, step, value, frame);
            for (int32_t action = 0; action < ucb->nactions; action++, pair++) {
                bool legal;
                posi_action_put(layout, action, frame);
                POSI_TRY(posi_allowed_always(&allowed, POSI_ACT, frame, ucb->size, &legal, err));
                if (!legal)
                    *pair = (struct posi_pair){.reward = -INFINITY};
            }
        }
    }
    return POSI_OK;
}

static posi_status allocate(posi_ucb *ucb, posi_error *err)
{
    const posi_layout *layout = ucb->shape->layout;
    double nactions = posi_action_count(layout), bytes = 0;
    int32_t count = posi_layout_count(layout, POSI_QUERIED), widest = 0;
    for (int32_t i = 0; i < count; i++) {
        double size = layout->vars[posi_layout_queryable(layout, i)].size;
        bytes +=
            layout->horizon * size * nactions * (sizeof *ucb->pairs + size * sizeof *ucb->moves);
        widest = MAX(widest, (int32_t)size);
    }
    POSI_TRY(posi_memory_check(bytes, "counts for each sub-state, step, value and action", err));
    POSI_TRY(check_actions(layout, err));
    ucb->nactions = (int32_t)nactions;
    POSI_TRY(posi_follow_new(layout, &ucb->policy, err));
    const posi_follow *follow = ucb->follow = ucb->policy->data;
    POSI_TRY(POSI_NEW(ucb->first_move, count + 1, err));
    for (int32_t i = 0; i < count; i++)
        ucb->first_move[i + 1] = ucb->first_move[i] + (follow->first[i + 1] - follow->first[i]) *
                                                          ucb->nactions * follow->sizes[i];
    POSI_TRY(POSI_NEW(ucb->pairs, follow->first[count] * ucb->nactions, err));
    POSI_TRY(POSI_NEW(ucb->moves, ucb->first_move[count], err));
    POSI_TRY(POSI_NEW(ucb->returns, count, err));
    POSI_TRY(POSI_NEW(ucb->after_end, (size_t)layout->horizon + 1, err));
    POSI_TRY(POSI_NEW(ucb->values, 2 * widest, err));
    return POSI_NEW(ucb->key, follow->first[count] + 4 * (size_t)count + 1, err);
}

posi_status posi_ucb_new(const posi_shape *shape, int32_t size, double bonus, posi_ucb **out,
                         posi_error *err)
{
    const posi_layout *layout = shape->layout;
    g_autoptr(posi_ucb) ucb = NULL;
    POSI_TRY(POSI_NEW(ucb, 1, err));
    bool ends = posi_shape_may_end(shape);
    double low, high;
    posi_shape_earnings(shape, &low, &high);
    *ucb = (posi_ucb){.shape = shape,
                      .size = size,
                      .bonus = bonus,
                      .low = low,
                      .scale = high > low ? 1 / (high - low) : 0,
                      .knows_reward = shape->known_reward && shape->reward_noise < 0 &&
                                      shape->picked_reward.holds,
                      .value_ignores_query =
                          shape->independent.holds && shape->picked_reward.holds && !ends};
    POSI_TRY(allocate(ucb, err));
    for (int32_t step = layout->horizon - 1; ends && step >= 0; step--)
        ucb->after_end[step] = -low * ucb->scale + layout->discount * ucb->after_end[step + 1];
    POSI_SCRATCH(int32_t, frame, layout->nvars, err);
    for (int32_t position = 0; position < ucb->follow->count; position++) {
        POSI_TRY(fill_rewards(ucb, position, frame, err));
        if (layout->legality)
            POSI_TRY(mark_illegal(ucb, position, err));
    }
    ucb->follow->legal = true;
    *out = g_steal_pointer(&ucb);
    return POSI_OK;
}

void posi_ucb_free(posi_ucb *ucb)
{
    if (!ucb)
        return;
    posi_policy_unref(ucb->policy);
    POSI_FREE(ucb->returns, ucb->pairs, ucb->moves, ucb->first_move, ucb->after_end, ucb->values,
              ucb->key, ucb);
}

/* Eq. 4, backwards over the steps. Without `hope`, there is no bonus, and a pair that was never
 * tried is worth only what it is known to pay. */
static inline void back_up(posi_ucb *ucb, int32_t position, const int32_t size,
                           const int32_t nactions, bool hope)
{
    const int32_t steps = ucb->shape->layout->horizon;
    const double discount = ucb->shape->layout->discount, cap = steps;
    const double bonus = hope ? ucb->bonus * steps : 0;
    /* `later` is V at the next step less the value of having ended, so that visits that ended the
     * episode, which are in no count of moves, need no term of their own. */
    double *later = ucb->values, *now = ucb->values + size;
    posi_fill(later, size, 0);
    const struct posi_pair *pairs = pairs_at(ucb, position);
    const double *all_moves = ucb->moves + ucb->first_move[position];
    int32_t *all_actions = ucb->follow->actions + ucb->follow->first[position];
    for (int32_t step = steps - 1; step >= 0; step--) {
        size_t cell = (size_t)step * size;
        const struct posi_pair *pair = pairs + cell * nactions;
        const double *moves = all_moves + cell * nactions * size, ended = ucb->after_end[step + 1];
        int32_t *actions = all_actions + cell;
#pragma GCC unroll 4
        for (int32_t value = 0; value < size; value++) {
            double best = -1;
            int32_t chosen = 0;
#pragma GCC unroll 2
            for (int32_t action = 0; action < nactions; action++, pair++, moves += size) {
                double q;
                if (G_LIKELY(pair->width > 0)) {
                    double sum = moves[0] * later[0];
#pragma GCC unroll 4
                    for (int32_t next = 1; next < size; next++)
                        sum += moves[next] * later[next];
                    q = pair->reward + discount * (ended + sum * pair->share) + bonus * pair->width;
                    q = q < cap ? q : cap;
                } else if (pair->reward == -INFINITY) {
                    continue;
                } else {
                    q = hope ? cap : pair->rewarded > 0 ? pair->reward : 0;
                }
                chosen = q > best ? action : chosen;
                best = q > best ? q : best;
            }
            actions[value] = chosen;
            now[value] = best - ucb->after_end[step];
        }
        POSI_SWAP(later, now);
    }
}

static inline void back_up_values(posi_ucb *ucb, int32_t position, int32_t size, bool hope)
{
    if (ucb->nactions == 1)
        back_up(ucb, position, size, 1, hope);
    else if (ucb->nactions == 2)
        back_up(ucb, position, size, 2, hope);
    else
        back_up(ucb, position, size, ucb->nactions, hope);
}

/* Values and actions are usually few, and loops of constant length can be unrolled. */
__attribute__((flatten)) static void choose_actions(posi_ucb *ucb, int32_t position, bool hope)
{
    int32_t size = ucb->follow->sizes[position];
    if (size == 2)
        back_up_values(ucb, position, 2, hope);
    else if (size == 3)
        back_up_values(ucb, position, 3, hope);
    else if (size == 4)
        back_up_values(ucb, position, 4, hope);
    else
        back_up_values(ucb, position, size, hope);
}

void posi_ucb_offer(posi_ucb *ucb, posi_offer *offer)
{
    const posi_follow *follow = ucb->follow;
    int32_t *key = ucb->key;
    for (int32_t m = 0; m < follow->nmembers; m++) {
        int32_t position = follow->members[m];
        if (follow->followed >= 0 && follow->followed != m) {
            if (!ucb->value_ignores_query)
                *key++ = -1 - position;
            continue;
        }
        choose_actions(ucb, position, true);
        size_t cells = follow->first[position + 1] - follow->first[position];
        *key++ = position;
        memcpy(key, follow->actions + follow->first[position], cells * sizeof *key);
        key += cells;
    }
    size_t size = (size_t)(key - ucb->key) * sizeof *key;
    size_t probs = follow->followed < 0 ? follow->nmembers * sizeof *follow->probs : 0;
    memcpy(key, follow->probs, probs);
    *offer = (posi_offer){.policy = ucb->policy, .key = ucb->key, .key_size = size + probs};
}

static double received(const posi_ucb *ucb, const posi_episode *episode, int32_t step)
{
    return (episode->rewards[step] - ucb->low) * ucb->scale;
}

/* `seen` says that the visit's outcome is known. */
static inline void count_visit(struct posi_pair *pair, bool seen)
{
    double visits = pair->visits + seen, share = seen ? 1 / visits : pair->share;
    pair->visits = visits;
    pair->share = share;
    if (G_LIKELY(visits <= pair->rewarded))
        pair->width = sqrt(share);
    else if (pair->rewarded > 0)
        pair->width = 1 / sqrt(pair->rewarded);
}

/* Count the steps in which a sub-state was queried, and give its return over them. */
static double count_member(posi_ucb *ucb, const posi_episode *episode, int32_t position)
{
    const posi_layout *layout = ucb->shape->layout;
    const int32_t var = posi_layout_queryable(layout, position), size = layout->vars[var].size;
    const int32_t bit = layout->first[POSI_QUERIED] + position, last = episode->length - 1;
    const int32_t pick = posi_layout_count(layout, POSI_PICK) > 0 ? layout->first[POSI_PICK] : -1;
    const double discount = layout->discount, tail = discount * ucb->after_end[last + 1];
    struct posi_pair *pairs = pairs_at(ucb, position);
    double *moves = ucb->moves + ucb->first_move[position], total = 0, weight = 1;
    const int32_t *row = episode->cells;
    for (int32_t step = 0; step <= last; step++, row += episode->width, weight *= discount) {
        if (!row[bit])
            continue;
        size_t rank =
            ((size_t)step * size + row[var]) * ucb->nactions + posi_action_rank(layout, row);
        struct posi_pair *pair = pairs + rank;
        double reward = 0;
        if (pair->reward != -INFINITY) { /* or else the action was chosen for another sub-state */
            if (!ucb->knows_reward && (pick < 0 || row[pick] == position))
                pair->reward += (received(ucb, episode, step) - pair->reward) / ++pair->rewarded;
            int32_t next = step < last ? row[episode->width + var] : POSI_UNSEEN;
            if (next != POSI_UNSEEN)
                moves[rank * size + next]++;
            count_visit(pair, next != POSI_UNSEEN || step == last);
            reward = pair->reward;
        }
        /* Eq. 35 uses the reward received; only Eq. 2 needs those that were not. */
        if (!ucb->follow->together)
            reward = received(ucb, episode, step);
        total += weight * (step < last ? reward : reward + tail);
    }
    return total;
}

void posi_ucb_count(posi_ucb *ucb, const posi_episode *episode)
{
    const posi_follow *follow = ucb->follow;
    for (int32_t m = 0; m < follow->nmembers; m++)
        ucb->returns[follow->members[m]] = count_member(ucb, episode, follow->members[m]);
}

posi_status posi_ucb_keep(posi_ucb *ucb, posi_ledger *ledger, posi_error *err)
{
    enum { FIELDS = sizeof(struct posi_pair) / sizeof(double) };
    size_t count = (size_t)ucb->follow->count, pairs = ucb->follow->first[count] * ucb->nactions;
    POSI_TRY(posi_ledger_numbers(ledger, "pairs", (double *)ucb->pairs, FIELDS * pairs,
                                 POSI_ANY_NUMBER, err));
    return posi_ledger_numbers(ledger, "moves", ucb->moves, ucb->first_move[count], POSI_ANY_COUNT,
                               err);
}

static int by_weight(const void *a, const void *b, void *log_weights)
{
    int32_t left = *(const int32_t *)a, right = *(const int32_t *)b;
    const double *weights = log_weights;
    return weights[left] == weights[right] ? left - right : weights[left] > weights[right] ? -1 : 1;
}

void posi_ucb_recommend(posi_ucb *ucb, const double *log_weights, int32_t queried,
                        posi_recommendation *recommendation)
{
    posi_follow *follow = ucb->follow;
    for (int32_t i = 0; i < follow->count; i++)
        follow->members[i] = i;
    g_qsort_with_data(follow->members, follow->count, sizeof *follow->members, by_weight,
                      (void *)log_weights);
    follow->nmembers = queried;
    follow->followed = 0;
    follow->together = true;
    choose_actions(ucb, follow->members[0], false);
    recommendation->count = 1;
    recommendation->policies = &ucb->policy;
}
