/* simulate.c - Play episodes of a model. */
#include "run/simulate.h"

#include "base/process.h"
#include "model/step.h"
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
    posi_free(simulator->frames);
    posi_free(simulator->frame);
    posi_free(simulator->memory);
    g_free(simulator);
}

posi_status posi_simulator_expect(posi_simulator *simulator, bool replayed, posi_error *err)
{
    POSI_TRY(posi_payoffs_new(simulator->model, replayed, &simulator->payoffs, err));
    return replayed ? POSI_OK : posi_unmet_settle(simulator->payoffs, err);
}

/* Copy the cells of the kinds from `first` to `last`. */
static inline void copy_kinds(const posi_layout *layout, posi_kind first, posi_kind last,
                              const int32_t *from, int32_t *to)
{
    for (int32_t v = layout->first[first], end = layout->first[last + 1]; v < end; v++)
        to[v] = from[v];
}

/* Draw a START or MOVE stage, except that its sub-states come from a row of the trace. */
static void replay(const posi_model *model, posi_stage stage, const int32_t *row, int32_t *frame,
                   gsl_rng *rng)
{
    for (int32_t r = model->first[stage]; r < model->first[stage + 1]; r++) {
        const posi_rule *rule = &model->rules[r];
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        int32_t entry = posi_leaf_draw(leaf, rng);
        for (int32_t t = 0; t < rule->ntargets; t++) {
            int32_t v = rule->targets[t];
            int32_t state = stage == POSI_STAGE_START ? v : model->layout->vars[v].link;
            frame[v] = state >= 0 ? row[state] : leaf->values[(size_t)entry * rule->ntargets + t];
        }
    }
}

static void draw_states(const posi_simulator *simulator, const posi_model *model, posi_stage stage,
                        int32_t step, gsl_rng *rng)
{
    if (simulator->trace && step < simulator->trace->length)
        replay(model, stage, posi_episode_row(simulator->trace, step), simulator->frame, rng);
    else
        posi_step_draw(model, stage, simulator->frame, rng);
}

/* Let the player query and act, showing it only its row. */
static posi_status decide(posi_simulator *simulator, const posi_model *model, posi_player *player,
                          int32_t *row, gsl_rng *rng, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_policy_type *type = player->policy->type;
    int32_t *frame = simulator->frame;
    posi_chooser chooser = {.rng = rng,
                            .rarest = simulator->payoffs ? &simulator->payoffs->rarest : NULL};
    memset(row, 0xFF, (size_t)layout->width * sizeof *row); /* POSI_UNSEEN */
    row[0] = frame[0];
    copy_kinds(layout, POSI_VISIBLE, POSI_VISIBLE, frame, row);
    if (row[0] == 0 && type->begin)
        POSI_TRY(type->begin(player, simulator->memory, row, &chooser, err));
    POSI_TRY(type->query(player, simulator->memory, row, &chooser, err));

    POSI_EACH (bit, layout, POSI_QUERIED) {
        frame[bit] = row[bit];
        if (row[bit] && !layout->probe)
            row[layout->vars[bit].link] = frame[layout->vars[bit].link];
    }
    posi_step_draw(model, POSI_STAGE_SIGHT, frame, rng);
    copy_kinds(layout, POSI_EMIT, POSI_EMIT, frame, row);
    POSI_TRY(type->act(player, simulator->memory, row, &chooser, err));
    copy_kinds(layout, POSI_PICK, POSI_PICK, row, frame);
    copy_kinds(layout, POSI_ACTION, POSI_ACTION, row, frame);
    return POSI_OK;
}

/* After the move: set the frame's POSI_ENDED cell and the episode's reward, and return what the
 * step adds to the total. */
static double settle(posi_simulator *simulator, const posi_model *model, const int32_t *row,
                     gsl_rng *rng)
{
    int32_t *frame = simulator->frame;
    double *reward = &simulator->episode.rewards[simulator->episode.length - 1];
    frame[model->layout->first[POSI_ENDED]] =
        posi_step_draw_amount(model, POSI_STAGE_UNTIL, frame, rng) > 0;
    *reward =
        simulator->skip_rewards ? 0 : posi_step_draw_amount(model, POSI_STAGE_REWARD, frame, rng);
    return simulator->payoffs ? posi_payoffs_score(simulator->payoffs, frame, row) : *reward;
}

posi_status posi_simulator_play(posi_simulator *simulator, posi_player *player, int32_t steps,
                                gsl_rng *rng, posi_error *err)
{
    /* The written rules still draw every noise, so hiding it or not gives the same episode. */
    const posi_model *model =
        simulator->model->written ? simulator->model->written : simulator->model;
    const posi_layout *layout = model->layout;
    posi_episode *episode = &simulator->episode;
    int32_t *frame = simulator->frame;
    size_t nvars = (size_t)layout->nvars;
    if (player->memory_size > 0 || !simulator->memory) {
        POSI_TRY(posi_grow(&simulator->memory, player->memory_size, 1, err));
        memset(simulator->memory, 0, player->memory_size);
    }
    simulator->total = 0;
    episode->length = frame[0] = 0;
    draw_states(simulator, model, POSI_STAGE_START, 0, rng);

    double weight = 1;
    for (int32_t h = 0; h < steps; h++) {
        if (h == simulator->room) {
            POSI_TRY(posi_episode_reserve(episode, h + 1, err));
            simulator->room++;
        }
        if (h % 1024 == 1023)
            POSI_TRY(posi_poll(err));
        int32_t *row = posi_episode_row(episode, episode->length++);
        POSI_TRY(decide(simulator, model, player, row, rng, err));
        draw_states(simulator, model, POSI_STAGE_MOVE, h + 1, rng);
        simulator->total += weight * settle(simulator, model, row, rng);
        weight *= layout->discount;
        copy_kinds(layout, POSI_FEEDBACK, POSI_ENDED, frame, row);
        if (simulator->keep_frames) {
            POSI_TRY(POSI_GROW(simulator->frames, ((size_t)h + 1) * nvars, err));
            memcpy(simulator->frames + h * nvars, frame, nvars * sizeof *frame);
        }
        if (h + 1 == steps || frame[layout->first[POSI_ENDED]])
            break;
        copy_kinds(layout, POSI_NEXT_VISIBLE, POSI_NEXT_VISIBLE, frame, row);
        if (player->policy->type->advance)
            POSI_TRY(player->policy->type->advance(player, simulator->memory, row,
                                                   &(posi_chooser){.rng = rng}, err));
        posi_step_shift(layout, frame);
    }
    return POSI_OK;
}
