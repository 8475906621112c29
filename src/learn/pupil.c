/* pupil.c - Gather an agent's steps into a learner's episodes or stretches. */
#include "learn/pupil.h"

#include "base/process.h"

/* The agent's own draws have the stream 0. */
enum { STREAM = 1 };
enum { LONG_EPISODE = 1000 };

static posi_status plan(posi_coach *coach, const posi_policy **policy, posi_error *err)
{
    posi_pupil *self = (posi_pupil *)coach;
    posi_offer offer = {0};
    if (self->fresh)
        POSI_TRY(self->learner->type->plan(self->state, self->rounds, &offer, err));
    self->fresh = false;
    *policy = offer.policy;
    return POSI_OK;
}

static posi_status update(posi_pupil *self, posi_error *err)
{
    posi_episode rows = self->rows;
    self->rows.length = 0;
    self->fresh = true;
    if (rows.length == 0)
        return POSI_OK;
    rows.continues = rows.cells[0] > 0;
    self->rounds++;
    self->steps += rows.length;
    return self->learner->type->update(self->state, &rows, err);
}

static posi_status note(posi_coach *coach, const int32_t *row, double reward, posi_error *err)
{
    posi_pupil *self = (posi_pupil *)coach;
    posi_episode *rows = &self->rows;
    POSI_TRY(posi_episode_reserve(rows, rows->length + 1, err));
    memcpy(posi_episode_row(rows, rows->length), row, sizeof *row * rows->width);
    rows->rewards[rows->length++] = reward;
    if (rows->length == LONG_EPISODE && coach->may_end && coach->layout->horizon == POSI_ENDLESS)
        posi_warn(
            "this episode has lasted %d steps, and the learner learns from it only when it is "
            "told of its end",
            LONG_EPISODE);
    return posi_shape_is_unbroken(self->shape) && rows->length == self->task.every
               ? update(self, err)
               : POSI_OK;
}

static posi_status end(posi_coach *coach, posi_error *err)
{
    posi_pupil *self = (posi_pupil *)coach;
    if (self->rows.length > 0 && !posi_shape_is_unbroken(self->shape))
        posi_layout_forget(self->shape->layout, POSI_NEXT_VISIBLE,
                           posi_episode_row(&self->rows, self->rows.length - 1));
    return self->rows.length > 0 ? update(self, err) : POSI_OK;
}

static void free_coach(posi_coach *coach)
{
    posi_pupil_free((posi_pupil *)coach);
}

posi_status posi_pupil_new(const posi_learner *learner, const posi_model *model, int64_t length,
                           uint64_t seed, posi_pupil **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    bool serial = false, unbroken = posi_objective_is_average(model);
    posi_init();
    if (layout->horizon == POSI_ENDLESS && layout->discount < 1) {
        posi_fail(err, POSI_EINPUT, "a learner cannot take %s, which has a discount and no horizon",
                  model->name);
        return posi_error_note(err, "give it a horizon; or the discount 1, for one unbroken run");
    }
    g_autoptr(posi_pupil) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *self = (posi_pupil){{layout, posi_model_may_end(model), {0, 0}, plan, note, end, free_coach},
                         posi_learner_ref(learner),
                         .rows.width = layout->width,
                         .fresh = true};
    POSI_TRY(posi_shape_new(model, true, &self->shape, err));
    self->coach.rewards = (posi_range){self->shape->reward_low, self->shape->reward_high};
    length = length > 0 ? length : unbroken ? POSI_USUAL_STEPS : POSI_USUAL_EPISODES;
    self->task = (posi_task){self->shape, length, posi_learner_every(learner, 1), .foreign = true,
                             .kept = true};
    POSI_TRY(posi_random_new(seed, STREAM, &self->task.rng, err));
    if (learner->type->admit)
        POSI_TRY(learner->type->admit(learner, self->shape, &serial, err));
    POSI_TRY(learner->type->create(learner, &self->task, &self->state, err));
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

void posi_pupil_free(posi_pupil *self)
{
    if (!self)
        return;
    if (self->state)
        self->learner->type->destroy(self->state);
    posi_learner_unref(self->learner);
    posi_shape_free(self->shape);
    g_clear_pointer(&self->task.rng, gsl_rng_free);
    posi_episode_clear(&self->rows);
    if (self->release)
        self->release(self->owner);
    posi_free(self);
}

posi_pupil *posi_pupil_of(const posi_agent *agent)
{
    return agent->coach && agent->coach->plan == plan ? (posi_pupil *)agent->coach : NULL;
}

posi_status posi_pupil_check_keeping(const posi_pupil *self, posi_error *err)
{
    return self->learner->type->keep
               ? POSI_OK
               : posi_fail(err, POSI_EINPUT,
                           "%s is written in the language, so what it learns cannot be saved",
                           self->learner->name);
}

/* Of what gives the rows their meaning. The probabilities in a model's source may change. */
static char *describe_shape(const posi_shape *shape)
{
    const posi_layout *layout = shape->layout;
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "%d %d %d %d", layout->horizon, layout->query_min, layout->query_max,
                    layout->probe);
    for (const posi_var *var = layout->vars + 1; var < layout->vars + layout->width; var++) {
        g_string_append_printf(text, "\n%d %s %d", var->kind, var->name, var->size);
        for (int32_t i = 0; var->set && i < var->size; i++)
            posi_label_append(g_string_append_c(text, ' '), posi_set_label(var->set, i));
    }
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, text->str, (gssize)text->len);
}

posi_status posi_pupil_keep(posi_pupil *self, posi_ledger *ledger, uint64_t seed, posi_error *err)
{
    const posi_learner_type *type = self->learner->type;
    g_autofree char *shape = describe_shape(self->shape);
    posi_ledger state;
    bool same;
    POSI_TRY(posi_pupil_check_keeping(self, err));
    POSI_TRY(posi_ledger_mark(ledger, "learner", type->name, &same, err));
    if (!same)
        return posi_fail(err, POSI_EINPUT, "it was learned by %.40s, and not by %s",
                         json_string_value(json_object_get(ledger->object, "learner")), type->name);
    POSI_TRY(posi_ledger_mark(ledger, "variables", shape, &same, err));
    if (!same)
        return posi_fail(err, POSI_EINPUT,
                         "it was learned on a model with other variables, or another horizon");
    POSI_TRY(posi_ledger_count_of(ledger, "rounds", &self->rounds, err));
    POSI_TRY(posi_ledger_count_of(ledger, "steps", &self->steps, err));
    POSI_TRY(posi_ledger_part(ledger, "state", &state, err));
    /* Otherwise each restart would repeat the same draws. */
    if (ledger->loading)
        posi_random_restart(self->task.rng, seed, STREAM + (uint64_t)self->steps);
    return type->keep(self->state, &state, err);
}
