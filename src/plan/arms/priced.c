/* priced.c - Play, save and load the policy of a relaxation. */
#include "plan/arms/priced.h"

#include "model/objective.h"
#include "plan/arms/ranker.h"

#include <math.h>

/* Of the value: how much may be lost by counting each arm at its least. */
#define LEVEL 5e-4
#define MOST_PRICE 1e280 /* so that no sum of them overflows */

static const posi_relaxation *relaxation_of(const posi_policy *policy)
{
    return ((const posi_ranking *)policy->data)->relaxation;
}

/* The arms' values take out what is luck in a step: the rest is a regret that varies little. */
static double steadier(posi_player *player)
{
    return relaxation_of(player->policy)->assured - posi_ranker_regret(player->state);
}

static bool can_steady(const posi_relaxation *r)
{
    const posi_arm_tables *tables = r->graphs->tables;
    return posi_objective_is_average(r->model) && r->model->structure.nphases == 1 &&
           !posi_arms_have(tables->arms, POSI_TIE_READING) &&
           r->upper - r->assured <= LEVEL * fmax(fabs(r->upper), r->model->structure.reward_unit);
}

static posi_status open_priced(posi_player *player, posi_error *err)
{
    player->steadier = can_steady(relaxation_of(player->policy)) ? steadier : NULL;
    return posi_ranker_new(player->policy->data, (posi_ranker **)&player->state, player, err);
}

static void close_priced(posi_player *player)
{
    posi_ranker_free(player->state);
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_ranker_follow(player->state, POSI_STAGE_START, memory, row, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    return posi_ranker_choose(player->state, POSI_QUERY, memory, row, chooser, err);
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    return posi_ranker_choose(player->state, POSI_ACT, memory, row, chooser, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_ranker_follow(player->state, POSI_STAGE_MOVE, memory, row, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    return posi_ranker_resume(player->state, memory, from, err);
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const posi_relaxation *r = relaxation_of(policy);
    json_t *steps = json_array();
    bool failed = false;
    for (int32_t step = 0; step <= r->nsteps; step++) {
        json_t *prices = json_array();
        for (int32_t column = 1; column < r->ncolumns; column++)
            failed |= json_array_append_new(
                          prices, json_real(posi_relaxation_prices(r, step)[column])) != 0;
        failed |= json_array_append_new(steps, prices) != 0;
    }
    failed |= json_object_update_new(object, json_pack("{s:i, s:i, s:o}", "version", 2, "nodes",
                                                       r->graphs->nodes, "prices", steps)) != 0;
    return failed ? posi_fail(err, POSI_ELIMIT, "no memory to save the policy") : POSI_OK;
}

static void destroy(void *data)
{
    posi_ranking_free(data);
}

static const posi_policy_type type = {"priced",
                                      open_priced,
                                      close_priced,
                                      begin,
                                      query,
                                      act,
                                      advance,
                                      .save = save,
                                      .destroy = destroy,
                                      .takes_over = true,
                                      .resume = resume,
                                      .is_lost = posi_ranker_is_lost};

bool posi_policy_is_priced(const posi_policy *policy)
{
    return policy->type == &type;
}

static posi_status make_policy(posi_relaxation *settled, posi_policy **out, posi_error *err)
{
    posi_ranking *ranking;
    POSI_TRY(posi_ranking_by_prices(settled, &ranking, err));
    return posi_policy_new(&type, ranking->relaxation->model, ranking, out, err);
}

/* With graphs for playing, and room for the prices. */
static posi_status begin_again(const posi_model *model, int32_t nodes, int32_t nsteps, int threads,
                               posi_relaxation **out, posi_error *err)
{
    posi_arm_tables *tables;
    posi_arm_graphs *graphs;
    POSI_TRY(posi_arm_tables_of(model, (posi_tabulation){0}, &tables, err));
    POSI_TRY(posi_arm_graphs_new(tables, nodes, POSI_FINE_BELIEFS, true, threads, &graphs, err));
    POSI_TRY(posi_relaxation_new(graphs, threads, out, err));
    return posi_relaxation_stage(*out, nsteps, err);
}

/* For the bound, arms that share a reading were shown more than a policy will see. */
posi_status posi_policy_priced(posi_relaxation *relaxation, posi_policy **out, posi_error *err)
{
    if (!posi_arms_have(relaxation->graphs->tables->arms, POSI_TIE_READING))
        return make_policy(relaxation, out, err);
    g_autoptr(posi_relaxation) shown = relaxation;
    g_autoptr(posi_relaxation) r = NULL;
    POSI_TRY(
        begin_again(shown->model, shown->graphs->nodes, shown->nsteps, shown->threads, &r, err));
    memcpy(r->prices, shown->prices, sizeof *r->prices * (r->nsteps + 1) * r->ncolumns);
    POSI_TRY(posi_relaxation_settle(r, true, err));
    return make_policy(g_steal_pointer(&r), out, err);
}

static posi_status damaged(const char *what, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "the saved policy is damaged: its %s not fit its model",
                     what);
}

posi_status posi_priced_load(const posi_model *model, const json_t *object, posi_policy **out,
                             posi_error *err)
{
    const json_t *steps = json_object_get(object, "prices");
    json_int_t nodes = json_integer_value(json_object_get(object, "nodes"));
    size_t count = json_array_size(steps);
    if (nodes < 1 || nodes > INT32_MAX)
        return damaged("count of nodes does", err);
    if (count < 1 || count - 1 > (size_t)model->layout->horizon ||
        (count > 1 && posi_objective_is_undiscounted(model->layout)))
        return damaged("prices do", err);
    g_autoptr(posi_relaxation) r = NULL;
    POSI_TRY(begin_again(model, (int32_t)nodes, (int32_t)count - 1, 1, &r, err));
    for (int32_t step = 0; step <= r->nsteps; step++) {
        const json_t *prices = json_array_get(steps, (size_t)step);
        bool fits = json_is_array(prices) && json_array_size(prices) == (size_t)r->ncolumns - 1;
        for (int32_t column = 1; fits && column < r->ncolumns; column++) {
            const json_t *price = json_array_get(prices, (size_t)column - 1);
            fits = json_is_number(price) && fabs(json_number_value(price)) < MOST_PRICE;
            posi_relaxation_prices(r, step)[column] = json_number_value(price);
        }
        if (!fits)
            return damaged("prices do", err);
    }
    POSI_TRY(posi_relaxation_settle(r, true, err));
    return make_policy(g_steal_pointer(&r), out, err);
}
