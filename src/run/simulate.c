/* simulate.c - Play episodes of a model. */
#include "run/simulate.h"

#include "base/process.h"
#include "model/measures.h"
#include "model/objective.h"
#include "model/step.h"
#include "run/environment.h"
#include "run/unmet.h"

#include <string.h>

/* A list of lookups takes about as long to make as it saves in this many steps. */
enum { STEPS_PER_LIST = 500 };

posi_status posi_simulator_new(const posi_model *model, posi_simulator **out, posi_error *err)
{
    g_autoptr(posi_simulator) simulator = g_new0(posi_simulator, 1);
    simulator->model = posi_model_ref(model);
    simulator->wait =
        (int64_t)STEPS_PER_LIST * posi_lookups_count(posi_model_written(simulator->model));
    simulator->episode.width = model->layout->width;
    POSI_TRY(POSI_NEW(simulator->frame, (size_t)model->layout->nvars, err));
    POSI_TRY(POSI_NEW(simulator->measure_totals, (size_t)posi_measure_count(model), err));
    *out = g_steal_pointer(&simulator);
    return POSI_OK;
}

void posi_simulator_free(posi_simulator *simulator)
{
    if (!simulator)
        return;
    posi_model_unref(simulator->model);
    posi_payoffs_free(simulator->payoffs);
    posi_episode_clear(&simulator->episode);
    POSI_FREE(simulator->frames, simulator->frame, simulator->memory);
    POSI_FREE(simulator->measures, simulator->measure_totals);
    posi_arena_clear(&simulator->arena);
    g_free(simulator);
}

posi_status posi_simulator_expect(posi_simulator *simulator, bool replayed, posi_error *err)
{
    POSI_TRY(posi_payoffs_new(simulator->model, replayed, &simulator->payoffs, err));
    return replayed || posi_objective_is_undiscounted(simulator->model->layout)
               ? POSI_OK
               : posi_unmet_settle(simulator->payoffs, err);
}

posi_status posi_simulator_use_scenarios(posi_simulator *simulator, posi_error *err)
{
    const posi_model *model = posi_model_written(simulator->model);
    POSI_TRY(POSI_ARENA_NEW(&simulator->arena, simulator->looks, model->layout->nvars, err));
    return posi_lookups_new(model, &simulator->arena, &simulator->lookups, err);
}

static posi_status record_measures(posi_simulator *simulator, size_t step, double weight,
                                   posi_error *err)
{
    size_t count = (size_t)posi_measure_count(simulator->model);
    POSI_TRY(POSI_GROW(simulator->measures, (step + 1) * count + 1, err));
    double *amounts = simulator->measures + step * count, *totals = simulator->measure_totals;
    posi_measure_amounts(simulator->model, simulator->frame, simulator->measure_rng, amounts);
    for (size_t m = 0; m < count; m++)
        totals[m] = (step > 0 ? totals[m] : 0) + weight * amounts[m];
    return POSI_OK;
}

/* Record the step that has just been played. `weight` is its discount. */
static posi_status record(posi_simulator *simulator, const posi_environment *env,
                          posi_player *player, const int32_t *row, double weight, posi_error *err)
{
    size_t step = (size_t)simulator->episode.length++, nvars = (size_t)env->model->layout->nvars;
    double amount =
        simulator->payoffs ? posi_payoffs_score(simulator->payoffs, env->frame, row) : env->reward;
    amount = simulator->steadier ? player->steadier(player) : amount;
    simulator->episode.rewards[simulator->skip_rows ? 0 : step] = env->reward;
    simulator->total += weight * amount;
    if (simulator->watcher)
        simulator->watcher(simulator->context, env->frame, amount, weight);
    if (simulator->keep_measures)
        POSI_TRY(record_measures(simulator, step, weight, err));
    if (simulator->keep_frames) {
        POSI_TRY(POSI_GROW(simulator->frames, (step + 1) * nvars, err));
        memcpy(simulator->frames + step * nvars, env->frame, nvars * sizeof *env->frame);
    }
    return POSI_OK;
}

posi_status posi_simulator_play(posi_simulator *simulator, posi_player *player, int32_t steps,
                                gsl_rng *rng, posi_error *err)
{
    posi_chooser chooser = {.rng = rng,
                            .rarest = simulator->payoffs ? &simulator->payoffs->rarest : NULL};
    posi_environment env = {.model = posi_model_written(simulator->model),
                            .lookups = simulator->lookups,
                            .scenario = simulator->scenario,
                            .looks = simulator->looks,
                            .frame = simulator->frame,
                            .chooser = &chooser,
                            .steps = steps,
                            .trace = simulator->trace,
                            .shortcuts = simulator->shortcuts,
                            .skip_rewards = simulator->skip_rewards};
    posi_episode *episode = &simulator->episode;
    if (player->memory_size > 0 || !simulator->memory)
        POSI_TRY(posi_grow(&simulator->memory, player->memory_size, 1, err));
    if (env.looks)
        memset(env.looks, 0, sizeof *env.looks * (size_t)env.model->layout->nvars);
    simulator->total = episode->length = 0;
    double weight = 1;
    for (int32_t h = 0; h < steps; h++) {
        int32_t kept = simulator->skip_rows ? 0 : h;
        if (kept == simulator->room) {
            POSI_TRY(posi_episode_reserve(episode, h + 1, err));
            simulator->room++;
        }
        if (h % 1024 == 1023)
            POSI_TRY(posi_poll(err));
        if (--simulator->wait == 0 && !simulator->lookups && !simulator->trace)
            env.shortcuts = simulator->shortcuts =
                posi_environment_shortcuts(env.model, &simulator->arena);
        int32_t *row = posi_episode_row(episode, kept);
        if (h == 0)
            POSI_TRY(posi_environment_begin(&env, player, simulator->memory, row, err));
        POSI_TRY(posi_environment_play(&env, player, simulator->memory, row, err));
        POSI_TRY(record(simulator, &env, player, row, weight, err));
        if (env.done)
            break;
        weight *= env.model->layout->discount;
        posi_step_shift(env.model->layout, env.frame);
    }
    simulator->ended = env.frame[env.model->layout->first[POSI_ENDED]] > 0;
    return POSI_OK;
}
