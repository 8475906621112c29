/* simulate.c - Play episodes of a model. */
#include "run/simulate.h"

#include "base/process.h"
#include "model/step.h"
#include "run/environment.h"
#include "run/unmet.h"

#include <string.h>

posi_status posi_simulator_new(const posi_model *model, posi_simulator **out, posi_error *err)
{
    g_autoptr(posi_simulator) simulator = g_new0(posi_simulator, 1);
    simulator->model = posi_model_ref(model);
    simulator->episode.width = model->layout->width;
    POSI_TRY(POSI_NEW(simulator->frame, (size_t)model->layout->nvars, err));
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
    g_free(simulator);
}

posi_status posi_simulator_expect(posi_simulator *simulator, bool replayed, posi_error *err)
{
    POSI_TRY(posi_payoffs_new(simulator->model, replayed, &simulator->payoffs, err));
    return replayed ? POSI_OK : posi_unmet_settle(simulator->payoffs, err);
}

/* Record the step that has just been played. `weight` is its discount. */
static posi_status record(posi_simulator *simulator, const posi_environment *env,
                          const int32_t *row, double weight, posi_error *err)
{
    size_t step = (size_t)simulator->episode.length++, nvars = (size_t)env->model->layout->nvars;
    simulator->episode.rewards[step] = env->reward;
    simulator->total +=
        weight * (simulator->payoffs ? posi_payoffs_score(simulator->payoffs, env->frame, row)
                                     : env->reward);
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
    /* The written rules still draw every noise, so hiding it or not gives the same episode. */
    posi_environment env = {.model = simulator->model->written ? simulator->model->written
                                                               : simulator->model,
                            .frame = simulator->frame,
                            .chooser = &chooser,
                            .steps = steps,
                            .trace = simulator->trace,
                            .skip_rewards = simulator->skip_rewards};
    posi_episode *episode = &simulator->episode;
    if (player->memory_size > 0 || !simulator->memory)
        POSI_TRY(posi_grow(&simulator->memory, player->memory_size, 1, err));
    simulator->total = episode->length = 0;
    double weight = 1;
    for (int32_t h = 0; h < steps; h++) {
        if (h == simulator->room) {
            POSI_TRY(posi_episode_reserve(episode, h + 1, err));
            simulator->room++;
        }
        if (h % 1024 == 1023)
            POSI_TRY(posi_poll(err));
        int32_t *row = posi_episode_row(episode, h);
        if (h == 0)
            POSI_TRY(posi_environment_begin(&env, player, simulator->memory, row, err));
        POSI_TRY(posi_environment_play(&env, player, simulator->memory, row, err));
        POSI_TRY(record(simulator, &env, row, weight, err));
        if (env.done)
            break;
        weight *= env.model->layout->discount;
        posi_step_shift(env.model->layout, env.frame);
    }
    return POSI_OK;
}
