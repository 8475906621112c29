/* explore.c - Exploring variants of a policy, and averages of policies. */
#include "learn/explore.h"

#include "model/choice.h"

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
    return POSI_OK;
}

static void close_player(posi_player *player)
{
    if (player->state)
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
    posi_player *base = player->state;
    posi_turn turn = base->policy->type->begin;
    return turn ? turn(base, memory, row, chooser, err) : POSI_OK;
}

/* The base takes every turn, to keep its memory up to date, and is then overruled. */
static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    posi_player *base = player->state;
    POSI_TRY(base->policy->type->query(base, memory, row, chooser, err));
    if (explores(player, row))
        posi_query_uniform(player->layout, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    posi_player *base = player->state;
    POSI_TRY(base->policy->type->act(base, memory, row, chooser, err));
    if (explores(player, row))
        posi_act_uniform(player->layout, row, chooser);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                           posi_error *err)
{
    posi_player *base = player->state;
    posi_turn turn = base->policy->type->advance;
    return turn ? turn(base, memory, row, chooser, err) : POSI_OK;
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
                                      .destroy = destroy};

posi_status posi_policy_exploring(const posi_policy *base, int32_t from, int32_t steps,
                                  posi_policy **out, posi_error *err)
{
    exploring *data = g_new(exploring, 1);
    *data = (exploring){posi_policy_ref(base), from, steps};
    return posi_policy_new(&type, base->model, data, out, err);
}

void posi_rack_clear(posi_rack *rack)
{
    for (int32_t i = 0; i < rack->index.count; i++)
        g_clear_pointer(&rack->policies[i], posi_policy_unref);
    posi_index_clear(&rack->index);
    posi_free(rack->policies);
    posi_free(rack->weights);
    *rack = (posi_rack){0};
}

/* The policy on the rack keeps the base alive, so its address is never reused. */
static posi_status find_place(posi_rack *rack, const posi_policy *base, int32_t from, int32_t *id,
                              posi_error *err)
{
    uintptr_t key[] = {(uintptr_t)base, (uintptr_t)from};
    POSI_TRY(POSI_GROW(rack->policies, (size_t)rack->index.count + 1, err));
    POSI_TRY(POSI_GROW(rack->weights, (size_t)rack->index.count + 1, err));
    return posi_index_add(&rack->index, key, sizeof key, id, NULL, err);
}

posi_status posi_rack_exploring(posi_rack *rack, const posi_policy *base, int32_t from,
                                int32_t steps, const posi_policy **out, posi_error *err)
{
    int32_t id;
    POSI_TRY(find_place(rack, base, from, &id, err));
    if (!rack->policies[id])
        POSI_TRY(posi_policy_exploring(base, from, steps, &rack->policies[id], err));
    *out = rack->policies[id];
    return POSI_OK;
}

posi_status posi_rack_add(posi_rack *rack, const posi_policy *policy, double weight,
                          posi_error *err)
{
    int32_t id;
    POSI_TRY(find_place(rack, policy, 0, &id, err));
    if (!rack->policies[id])
        rack->policies[id] = posi_policy_ref(policy);
    rack->weights[id] += weight;
    return POSI_OK;
}

void posi_rack_advise(posi_rack *rack, posi_advice *advice)
{
    double sum = 0;
    for (int32_t i = 0; i < rack->index.count; i++)
        sum += rack->weights[i];
    for (int32_t i = 0; i < rack->index.count; i++)
        rack->weights[i] /= sum;
    advice->count = rack->index.count;
    advice->policies = rack->policies;
    advice->weights = rack->weights;
}
