/* shape.c - Strip a model of its probabilities. */
#include "infer/shape.h"

#include "model/simplify.h"

#include <string.h>

static posi_status copy_rule(posi_shape *shape, const posi_rule *from, posi_rule *to,
                             posi_error *err)
{
    *to = (posi_rule){.stage = from->stage,
                      .ntargets = from->ntargets,
                      .nreads = from->nreads,
                      .place = from->place,
                      .for_reward = from->for_reward};
    /* Copies, so that no pointer leads back into the model. */
    int32_t *vars;
    POSI_TRY(POSI_ARENA_NEW(&shape->arena, vars, from->ntargets + from->nreads + 1, err));
    to->targets = vars;
    for (int32_t i = 0; i < from->ntargets; i++)
        *vars++ = from->targets[i];
    to->reads = vars;
    for (int32_t i = 0; i < from->nreads; i++)
        *vars++ = from->reads[i];
    if (from->stage == POSI_STAGE_REWARD && shape->known_reward)
        return posi_diagram_rebuild(shape->forest, from->root, NULL, &to->root, err);
    return POSI_OK;
}

/* A trait of `model`, with its rule numbered as in `told`, which may have more rules for noise. */
static posi_trait renumber(posi_trait trait, const posi_model *model, const posi_model *told)
{
    if (trait.holds || trait.rule < 0)
        return trait;
    const posi_rule *rule = &model->rules[trait.rule];
    trait.rule = rule->ntargets > 0 ? told->rule_of[rule->targets[0]]
                                    : trait.rule + told->nrules - model->nrules;
    return trait;
}

static bool is_known(const posi_layout *layout, const bool *known, int32_t var)
{
    return known[posi_layout_unprimed(layout, var)];
}

/* Whether summing noise out would mix probabilities that are known with some that are not. */
static bool knows_noise(const posi_model *written, const bool *known)
{
    const posi_layout *layout = written->layout;
    const posi_rule *end = written->rules + written->first[POSI_STAGE_REWARD];
    for (const posi_rule *rule = written->rules; rule < end; rule++)
        if (is_known(layout, known, rule->targets[0]) &&
            (layout->vars[rule->targets[0]].kind == POSI_NOISE ||
             posi_rule_first_read(layout, rule, POSI_NOISE) >= 0))
            return true;
    return false;
}

static posi_status tell_rule(posi_shape *shape, const bool *known, const posi_rule *from,
                             posi_rule *to, posi_error *err)
{
    const posi_layout *layout = shape->layout;
    for (int32_t i = 1; i < from->ntargets; i++)
        if (is_known(layout, known, from->targets[i]) != is_known(layout, known, from->targets[0]))
            return posi_fail(err, POSI_EINPUT,
                             "one rule draws %s and %s together, so both must be known, or neither",
                             layout->vars[from->targets[0]].name,
                             layout->vars[from->targets[i]].name);
    if (from->ntargets == 0 || !is_known(layout, known, from->targets[0]))
        return POSI_OK;
    return posi_diagram_rebuild(shape->forest, from->root, NULL, &to->root, err);
}

posi_status posi_shape_new(const posi_model *model, bool known_reward, posi_shape **out,
                           posi_error *err)
{
    return posi_shape_knowing(model, known_reward, NULL, out, err);
}

posi_status posi_shape_knowing(const posi_model *model, bool known_reward, const bool *known,
                               posi_shape **out, posi_error *err)
{
    g_autoptr(posi_model) told = NULL;
    if (known && model->written && knows_noise(model->written, known))
        told = posi_model_ref(model->written);
    else if (known_reward && model->written && posi_model_reward_noise(model))
        POSI_TRY(posi_model_simplified(model, true, &told, err));
    else
        told = posi_model_ref(model);
    const posi_rule *noise = known_reward ? posi_model_reward_noise(told) : NULL;
    const posi_structure *structure = &model->structure;
    g_autoptr(posi_shape) shape = NULL;
    POSI_TRY(POSI_NEW(shape, 1, err));
    *shape = (posi_shape){.layout = posi_layout_ref(model->layout),
                          .nrules = told->nrules,
                          .known_reward = known_reward,
                          .reward_noise = noise ? told->rule_of[noise->targets[0]] : -1,
                          .reward_low = told->structure.reward_low,
                          .reward_high = told->structure.reward_high,
                          .independent = renumber(structure->independent, model, told),
                          .picked_reward = renumber(structure->picked_reward, model, told),
                          .factored = renumber(structure->factored, model, told)};
    memcpy(shape->first, told->first, sizeof shape->first);
    POSI_TRY(posi_forest_new(&shape->forest, err));
    POSI_TRY(POSI_NEW(shape->rules, told->nrules, err));
    for (int32_t r = 0; r < told->nrules; r++)
        POSI_TRY(copy_rule(shape, &told->rules[r], &shape->rules[r], err));
    for (int32_t r = 0; known && r < told->nrules; r++)
        POSI_TRY(tell_rule(shape, known, &told->rules[r], &shape->rules[r], err));
    *out = g_steal_pointer(&shape);
    return POSI_OK;
}

void posi_shape_free(posi_shape *shape)
{
    if (!shape)
        return;
    posi_layout_unref(shape->layout);
    posi_forest_unref(shape->forest);
    posi_free(shape->rules);
    posi_arena_clear(&shape->arena);
    posi_free(shape);
}
