/* play.c - Set up a game from a call's arguments, and `simulate` it. */
#include "builtins/plan/play.h"

#include "base/limits.h"
#include "base/process.h"
#include "builtins/data/episodes.h"
#include "builtins/plan/measures.h"
#include "builtins/plan/plan.h"
#include "builtins/plan/policy_value.h"
#include "model/measures.h"
#include "model/objective.h"

#define MOST_EPISODES 1000000000000

void posi_game_clear(posi_game *g)
{
    posi_player_close(g->player);
    g_clear_pointer(&g->rng, gsl_rng_free);
}

static void doubt_horizon(const posi_call *call, const posi_game *g)
{
    static const char *const plans[] = {"graph", "controller", "mixture", "qmdp", NULL};
    const posi_policy *policy = g->player->policy;
    int32_t played = MIN(g->steps > 0 ? g->steps : POSI_ENDLESS, g->model->layout->horizon);
    if (g_strv_contains(plans, policy->type->name) && policy->model &&
        policy->model->layout->horizon < played)
        posi_warn_at(call->span,
                     "this policy was planned for a horizon of %d, and after that it may choose at "
                     "random; solve the model with the horizon that is played",
                     policy->model->layout->horizon);
}

posi_status posi_game_read(posi_call *call, posi_game *g, posi_error *err)
{
    const posi_policy *policy = NULL;
    int64_t steps = 0;
    POSI_TRY(posi_arg_model(call, "m", &g->model, err));
    POSI_TRY(posi_arg_policy(call, "policy", &policy, err));
    POSI_TRY(posi_arg_whole(call, "episodes", 1, MOST_EPISODES, &g->episodes, err));
    POSI_TRY(posi_arg_whole(call, "steps", 1, POSI_MAX_HORIZON, &steps, err));
    g->steps = (int32_t)steps;
    POSI_TRY(posi_arg_seed(call, &g->seed, err));
    POSI_TRY(posi_random_new(g->seed, 0, &g->rng, err));
    POSI_TRY(posi_player_open(policy, g->model->layout, g->model, &g->player, err));
    doubt_horizon(call, g);
    return POSI_OK;
}

/* Where episodes are cut. */
static posi_status find_length(posi_call *call, const posi_game *g, int32_t *out, posi_error *err)
{
    int32_t horizon = g->model->layout->horizon;
    *out = g->steps > 0 ? MIN(g->steps, horizon) : horizon;
    if (g->steps > horizon)
        posi_warn_at(call->span, "%s has a horizon of %d, so no episode has %d steps",
                     g->model->name, horizon, g->steps);
    if (*out == POSI_ENDLESS && posi_model_may_end(g->model))
        *out = POSI_EPISODE_CAP;
    if (*out != POSI_ENDLESS)
        return POSI_OK;
    posi_arg_fail(call, "m", err, "an episode of %s never ends, so simulate() needs `steps`",
                  g->model->name);
    return posi_error_note(err, "say how many to play: simulate(m, policy, steps = 100), or "
                                "--steps 100");
}

static posi_status check_table_size(const posi_game *g, double rows, posi_error *err)
{
    const posi_layout *layout = g->model->layout;
    double cells = 4 + posi_layout_count(layout, POSI_HIDDEN) + layout->first[POSI_NEXT_VISIBLE] -
                   layout->first[POSI_ACTION] + posi_measure_count(g->model);
    if (rows > POSI_MAX_LIST)
        posi_fail(err, POSI_ELIMIT, "the table would have %.3g rows; the limit is %d", rows,
                  POSI_MAX_LIST);
    else if (posi_memory_check(rows * cells * sizeof(posi_value), "the table", err) == POSI_OK)
        return POSI_OK;
    return posi_error_note(err, "evaluate(m, policy, episodes = ...) keeps only the mean return");
}

/* Only `steps` may cut an episode short. */
static posi_status check_ended(const posi_game *g, const posi_simulator *simulator, int64_t number,
                               posi_error *err)
{
    if (simulator->ended || g->steps > 0 || g->model->layout->horizon != POSI_ENDLESS)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "episode %" G_GINT64_FORMAT " of %s had not ended after %d steps",
              number, g->model->name, simulator->episode.length);
    return posi_error_note(err, "say where to cut it: simulate(m, policy, steps = 100), or "
                                "--steps 100");
}

static posi_status append_rows(posi_rows *rows, int64_t number, const posi_simulator *simulator,
                               posi_value *table, posi_error *err)
{
    const posi_model *model = simulator->model;
    const posi_episode *episode = &simulator->episode;
    size_t nvars = model->layout->nvars, nmeasures = posi_measure_count(model);
    for (int32_t step = 0; step < episode->length; step++) {
        g_auto(posi_value) record = {0};
        const int32_t *cells = simulator->keep_frames ? simulator->frames + step * nvars
                                                      : posi_episode_row(episode, step);
        POSI_TRY(posi_rows_record(rows, number, cells, episode->rewards[step], &record, err));
        if (nmeasures > 0)
            POSI_TRY(posi_add_measures(model, simulator->measures + step * nmeasures, *table,
                                       &record, err));
        POSI_TRY(posi_list_push(table, posi_value_steal(&record), err));
    }
    return POSI_OK;
}

posi_status posi_call_simulate(posi_call *call, posi_value *out, posi_error *err)
{
    g_auto(posi_game) g = {0};
    g_autoptr(posi_simulator) simulator = NULL;
    g_autoptr(posi_rows) rows = NULL;
    g_autoptr(gsl_rng) apart = NULL;
    g_auto(posi_value) table = {0};
    bool hidden = false;
    int32_t steps;
    POSI_TRY(posi_game_read(call, &g, err));
    POSI_TRY(posi_arg_bool(call, "hidden", &hidden, err));
    POSI_TRY(find_length(call, &g, &steps, err));
    POSI_TRY(
        check_table_size(&g, (double)g.episodes * (posi_model_may_end(g.model) ? 1 : steps), err));
    int flags = POSI_ROWS_USUAL | (hidden ? POSI_ROWS_NOISE : 0) |
                (posi_model_may_end(g.model) ? POSI_ROWS_ENDED : 0);
    POSI_TRY(posi_rows_new(g.model->layout, flags, &rows, err));
    POSI_TRY(posi_simulator_new(g.model, &simulator, err));
    POSI_TRY(posi_list_new(0, &table, err));
    /* Measures draw from a stream of their own, so that they change no episode. */
    if (g.model->measures)
        POSI_TRY(posi_random_new(g.seed, 1, &apart, err));
    simulator->measure_rng = apart;
    simulator->keep_measures = apart != NULL;
    simulator->keep_frames = hidden;
    for (int64_t number = 1; number <= g.episodes; number++) {
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_simulator_play(simulator, g.player, steps, g.rng, err));
        POSI_TRY(check_ended(&g, simulator, number, err));
        POSI_TRY(append_rows(rows, number, simulator, &table, err));
    }
    *out = posi_value_steal(&table);
    return POSI_OK;
}
