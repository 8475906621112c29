/* env.c - Copies of a model that a caller steps, one decision at a time. */
#include "run/env/env.h"

#include "base/process.h"
#include "base/vector.h"
#include "model/measures.h"
#include "run/env/actions.h"
#include "run/env/legal_actions.h"
#include "run/environment.h"

#include <inttypes.h>

enum { MOST_COPIES = 1000000 };

typedef struct {
    posi_environment nature;
    posi_chooser chooser;
    int32_t *row, *observation;
    int64_t decisions; /* in this episode */
    enum { UNBEGUN, RUNNING, OVER } state;
} world;

struct posi_env {
    posi_spaces *spaces;
    posi_env_options options;
    posi_env_shape shape;
    world *worlds;
    gsl_rng *sampler; /* for posi_env_sample */
    int32_t *spare;   /* two rows */
    posi_legal_actions legal;
    posi_arena arena;
};

void posi_env_free(posi_env *env)
{
    if (!env)
        return;
    for (int32_t i = 0; env->worlds && i < env->shape.copies; i++)
        gsl_rng_free(env->worlds[i].chooser.rng);
    gsl_rng_free(env->sampler);
    posi_legal_actions_clear(&env->legal);
    posi_arena_clear(&env->arena);
    posi_spaces_unref(env->spaces);
    g_free(env);
}

static posi_status make_worlds(posi_env *env, posi_error *err)
{
    const posi_layout *layout = env->spaces->layout;
    const posi_model *rules = posi_model_written(env->spaces->model);
    size_t count = (size_t)env->shape.copies;
    size_t cells = (size_t)rules->layout->nvars + (size_t)layout->width + (size_t)env->shape.width;
    POSI_TRY(posi_memory_check((double)count * (double)(sizeof(world) + env->sampler->type->size +
                                                        cells * sizeof(int32_t)),
                               "so many copies", err));
    const posi_lookups *shortcuts = posi_environment_shortcuts(rules, &env->arena);
    int32_t *next;
    POSI_TRY(POSI_ARENA_NEW(&env->arena, env->spare, 2 * (size_t)layout->width, err));
    POSI_TRY(POSI_ARENA_NEW(&env->arena, env->worlds, count, err));
    POSI_TRY(POSI_ARENA_NEW(&env->arena, next, count * cells, err));
    for (world *w = env->worlds; w < env->worlds + count; w++, next += cells) {
        *w = (world){.nature = {rules, next, &w->chooser, layout->horizon, .shortcuts = shortcuts},
                     .row = next + rules->layout->nvars,
                     .observation = next + rules->layout->nvars + layout->width};
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_random_new((uint64_t)(w - env->worlds) + 1, POSI_ENV_NATURE, &w->chooser.rng,
                                 err));
    }
    return POSI_OK;
}

posi_status posi_env_new(const posi_model *model, posi_env_options options, posi_env **out,
                         posi_error *err)
{
    if (options.copies < 0 || options.copies > MOST_COPIES)
        return posi_fail(err, POSI_EINPUT, "an environment has from 1 to %d copies, not %d",
                         MOST_COPIES, options.copies);
    if (options.max_steps < 0)
        return posi_fail(err, POSI_EINPUT, "max_steps must be positive, not %" PRId64,
                         options.max_steps);
    g_autoptr(posi_env) env = g_new0(posi_env, 1);
    env->options = options;
    POSI_TRY(posi_spaces_new(model, &env->spaces, err));
    POSI_TRY(posi_actions_settle(env->spaces, err));
    env->shape = env->spaces->shape;
    env->shape.copies = MAX(options.copies, 1);
    POSI_TRY(posi_random_new(1, POSI_ENV_SAMPLER, &env->sampler, err));
    POSI_TRY(make_worlds(env, err));
    *out = g_steal_pointer(&env);
    return POSI_OK;
}

const posi_spaces *posi_env_spaces(const posi_env *env)
{
    return env->spaces;
}

bool posi_env_is_strict(const posi_env *env)
{
    return env->options.strict;
}

const posi_env_shape *posi_env_describe(const posi_env *env)
{
    return &env->shape;
}

posi_status posi_env_seed(posi_env *env, int32_t copy, uint64_t seed, posi_error *err)
{
    if (copy < 0 || copy >= env->shape.copies)
        return posi_fail(err, POSI_EINPUT, "there is no copy %d: they run from 0 to %d", copy,
                         env->shape.copies - 1);
    posi_random_restart(env->worlds[copy].chooser.rng, seed, POSI_ENV_NATURE);
    if (copy == 0)
        posi_random_restart(env->sampler, seed, POSI_ENV_SAMPLER);
    return POSI_OK;
}

static posi_decision due(const world *w)
{
    return (posi_decision)w->observation[0];
}

static void look(const posi_spaces *spaces, world *w)
{
    posi_environment_query(&w->nature, w->row);
    posi_spaces_observe(spaces, POSI_STAGE_SIGHT, w->row, w->observation);
}

static void begin(const posi_spaces *spaces, world *w)
{
    w->decisions = 0;
    w->state = RUNNING;
    posi_environment_reset(&w->nature);
    posi_environment_open(&w->nature, w->row);
    posi_spaces_observe(spaces, POSI_STAGE_START, w->row, w->observation);
    if (spaces->first == POSI_ACT)
        look(spaces, w);
}

static void show(const posi_env *env, int32_t copy, int32_t *observations)
{
    posi_copy_cells(observations + (size_t)copy * (size_t)env->shape.width,
                    env->worlds[copy].observation, env->shape.width);
}

void posi_env_reset(posi_env *env, const bool *which, int32_t *observations)
{
    for (int32_t i = 0; i < env->shape.copies; i++) {
        if (!which || which[i])
            begin(env->spaces, &env->worlds[i]);
        show(env, i, observations);
    }
}

static posi_status admit(const posi_env *env, world *w, const int64_t *action, posi_error *err)
{
    if (G_UNLIKELY(w->state == UNBEGUN))
        return posi_fail(err, POSI_EINPUT, "reset the environment before its first step");
    if (w->state == OVER && !env->options.restarts)
        return posi_fail(err, POSI_EINPUT, "the episode has ended; reset the environment");
    POSI_TRY(posi_actions_check(env->spaces, action, err));
    return !env->options.strict || w->state == OVER ||
                   posi_actions_put(env->spaces, due(w), action, w->row)
               ? POSI_OK
               : posi_actions_refuse(env->spaces, due(w), action, w->row, err);
}

/* Give the reward. `measures` may be NULL. */
static double move(const posi_spaces *spaces, world *w, double *measures)
{
    posi_environment_act(&w->nature, w->row);
    posi_spaces_observe(spaces, POSI_STAGE_MOVE, w->row, w->observation);
    if (measures)
        posi_measure_amounts(spaces->model, w->nature.frame, NULL, measures);
    if (w->nature.done)
        return w->nature.reward;
    posi_environment_go_on(&w->nature);
    posi_environment_open(&w->nature, w->row);
    if (spaces->first == POSI_ACT)
        look(spaces, w);
    return w->nature.reward;
}

static void step(const posi_env *env, int32_t i, const int64_t *action, const posi_env_outcome *out)
{
    const posi_spaces *spaces = env->spaces;
    world *w = &env->worlds[i];
    size_t count = out->measures ? (size_t)env->shape.measures : 0;
    double *measures = count > 0 ? out->measures + (size_t)i * count : NULL;
    if (measures)
        memset(measures, 0, count * sizeof *measures);
    out->rewards[i] = 0;
    if (w->state == OVER) {
        out->terminated[i] = out->truncated[i] = out->illegal[i] = false;
        begin(spaces, w);
        return;
    }
    posi_decision decision = due(w);
    if ((out->illegal[i] = !posi_actions_put(spaces, decision, action, w->row)))
        posi_choice_put(spaces->layout, decision, 0, w->row);
    if (decision == POSI_QUERY)
        look(spaces, w);
    if (decision == spaces->last)
        out->rewards[i] = move(spaces, w, measures);
    out->terminated[i] = w->nature.done;
    out->truncated[i] = ++w->decisions == env->options.max_steps && !w->nature.done;
    w->state = out->terminated[i] || out->truncated[i] ? OVER : RUNNING;
}

posi_status posi_env_step(posi_env *env, const int64_t *actions, const posi_env_outcome *out,
                          posi_error *err)
{
    size_t width = (size_t)env->shape.action_width;
    for (int32_t i = 0; i < env->shape.copies; i++)
        if (G_UNLIKELY(admit(env, &env->worlds[i], actions + (size_t)i * width, err) != POSI_OK))
            return env->shape.copies > 1 ? posi_error_note(err, "in copy %d", i) : err->status;
    for (int32_t i = 0; i < env->shape.copies; i++) {
        step(env, i, actions + (size_t)i * width, out);
        show(env, i, out->observations);
    }
    return POSI_OK;
}

posi_status posi_env_masks(posi_env *env, bool *masks, posi_error *err)
{
    for (const world *w = env->worlds; w < env->worlds + env->shape.copies; w++) {
        if (w->state == UNBEGUN)
            return posi_fail(err, POSI_EINPUT, "reset the environment before asking what is legal");
        POSI_TRY(posi_legal_actions_find(&env->legal, env->spaces, due(w),
                                         w->state == RUNNING ? w->row : NULL, masks, err));
        masks += env->shape.mask_width;
    }
    return POSI_OK;
}

void posi_env_sample(posi_env *env, int64_t *actions)
{
    const posi_layout *layout = env->spaces->layout;
    size_t width = (size_t)env->shape.action_width;
    memset(actions, 0, (size_t)env->shape.copies * width * sizeof *actions);
    for (const world *w = env->worlds; w < env->worlds + env->shape.copies; w++, actions += width) {
        if (w->state != RUNNING)
            continue;
        posi_copy_cells(env->spare, w->row, layout->width);
        posi_choice_draw(layout, due(w), env->spare, &(posi_chooser){.rng = env->sampler});
        posi_actions_get(env->spaces, due(w), env->spare, env->spare + layout->width, actions);
    }
}
