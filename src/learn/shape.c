/* shape.c - Strip a model of its probabilities. */
#include "learn/shape.h"

#include <string.h>

static posi_status copy_rule(posi_shape *shape, const posi_rule *from, posi_rule *to,
                             posi_error *err)
{
    *to = (posi_rule){.stage = from->stage,
                      .ntargets = from->ntargets,
                      .nreads = from->nreads,
                      .place = from->place};
    /* Copies, so that no pointer leads back into the model. */
    int32_t *vars =
        posi_arena_alloc(&shape->arena, from->ntargets + from->nreads + 1, sizeof *vars, err);
    if (!vars)
        return POSI_ELIMIT;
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

posi_status posi_shape_new(const posi_model *model, bool known_reward, posi_shape **out,
                           posi_error *err)
{
    const posi_structure *structure = &model->structure;
    g_autoptr(posi_shape) shape = NULL;
    POSI_TRY(POSI_NEW(shape, 1, err));
    *shape = (posi_shape){.layout = posi_layout_ref(model->layout),
                          .nrules = model->nrules,
                          .known_reward = known_reward,
                          .reward_low = structure->reward_low,
                          .reward_high = structure->reward_high,
                          .independent = structure->independent,
                          .picked_reward = structure->picked_reward,
                          .factored = structure->factored};
    memcpy(shape->first, model->first, sizeof shape->first);
    POSI_TRY(posi_forest_new(&shape->forest, err));
    POSI_TRY(POSI_NEW(shape->rules, model->nrules, err));
    for (int32_t r = 0; r < model->nrules; r++)
        POSI_TRY(copy_rule(shape, &model->rules[r], &shape->rules[r], err));
    *out = g_steal_pointer(&shape);
    return POSI_OK;
}

void posi_shape_free(posi_shape *shape)
{
    if (!shape)
        return;
    posi_layout_unref(shape->layout);
    if (shape->forest)
        posi_forest_unref(shape->forest);
    posi_free(shape->rules);
    posi_arena_clear(&shape->arena);
    posi_free(shape);
}
