/* explore.c - Exploring variants of a policy, and averages of policies. */
#include "learn/explore.h"

#include "base/vector.h"
#include "model/choice.h"
#include "run/resume.h"

typedef struct {
    posi_policy *base;
    int32_t from, steps;
} exploring;

static posi_status open_player(posi_player *player, posi_error *err)
{
    const exploring *data = player->policy->data;
    posi_player *base;
    POSI_TRY(posi_player_open(data->base, player->layout, player->model, &base, err));
    player->state = base;
    player->memory_size = base->memory_size;
    player->step_work = base->step_work;
    player->busy = base->busy;
    player->steady_from = POSI_ENDLESS;
    return POSI_OK;
}

static void close_player(posi_player *player)
{
    posi_player_close(player->state);
}

static bool explores(const posi_player *player, const int32_t *row)
{
    const exploring *data = player->policy->data;
    int32_t since = row[player->layout->first[POSI_STEP]] - data->from;
    return since >= 0 && since < data->steps;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    return posi_player_answer(player->state, POSI_STAGE_START, memory, row, chooser, err);
}

/* The base takes every turn, to keep its memory up to date, and is then overruled. */
static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    POSI_TRY(posi_player_query(player->state, memory, row, chooser, err));
    if (explores(player, row))
        posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    POSI_TRY(posi_player_answer(player->state, POSI_STAGE_SIGHT, memory, row, chooser, err));
    if (explores(player, row))
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                           posi_error *err)
{
    return posi_player_answer(player->state, POSI_STAGE_MOVE, memory, row, chooser, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    return posi_player_resume(player->state, memory, from, err);
}

static bool is_lost(const posi_player *player, const void *memory)
{
    return posi_player_is_lost(player->state, memory);
}

static void destroy(void *data)
{
    posi_policy_unref(((exploring *)data)->base);
    g_free(data);
}

static const posi_policy_type type = {.name = "exploring",
                                      .open = open_player,
                                      .close = close_player,
                                      .begin = begin,
                                      .query = query,
                                      .act = act,
                                      .advance = advance,
                                      .destroy = destroy,
                                      .resume = resume,
                                      .is_lost = is_lost};

posi_status posi_policy_exploring(const posi_policy *base, int32_t from, int32_t steps,
                                  posi_policy **out, posi_error *err)
{
    exploring *data = g_new(exploring, 1);
    *data = (exploring){posi_policy_ref(base), from, steps};
    return posi_policy_new(&type, base->model, data, out, err);
}

void posi_policy_set_clear(posi_policy_set *set)
{
    for (int32_t i = 0; i < set->index.count; i++)
        g_clear_pointer(&set->policies[i], posi_policy_unref);
    posi_index_clear(&set->index);
    POSI_FREE(set->policies, set->weights);
    *set = (posi_policy_set){0};
}

/* The policy in the set keeps the base alive, so its address is never reused. */
static posi_status find_place(posi_policy_set *set, const posi_policy *base, int32_t from,
                              int32_t *id, posi_error *err)
{
    uintptr_t key[] = {(uintptr_t)base, (uintptr_t)from};
    POSI_TRY(POSI_GROW(set->policies, (size_t)set->index.count + 1, err));
    POSI_TRY(POSI_GROW(set->weights, (size_t)set->index.count + 1, err));
    return posi_index_add(&set->index, key, sizeof key, id, NULL, err);
}

posi_status posi_policy_set_exploring(posi_policy_set *set, const posi_policy *base, int32_t from,
                                      int32_t steps, const posi_policy **out, posi_error *err)
{
    int32_t id;
    POSI_TRY(find_place(set, base, from, &id, err));
    if (!set->policies[id])
        POSI_TRY(posi_policy_exploring(base, from, steps, &set->policies[id], err));
    *out = set->policies[id];
    return POSI_OK;
}

posi_status posi_policy_set_add(posi_policy_set *set, const posi_policy *policy, double weight,
                                posi_error *err)
{
    int32_t id;
    POSI_TRY(find_place(set, policy, 0, &id, err));
    if (!set->policies[id])
        set->policies[id] = posi_policy_ref(policy);
    set->weights[id] += weight;
    return POSI_OK;
}

void posi_policy_set_recommend(posi_policy_set *set, posi_recommendation *recommendation)
{
    double sum = posi_sum(set->weights, set->index.count);
    posi_divide(set->weights, set->index.count, sum);
    recommendation->count = set->index.count;
    recommendation->policies = set->policies;
    recommendation->weights = set->weights;
}
