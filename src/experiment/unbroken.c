/* unbroken.c - The loop of an unbroken run. */
#include "experiment/unbroken.h"

#include "model/measures.h"
#include "model/reads.h"
#include "model/step.h"
#include "run/environment.h"
#include "run/payoffs.h"
#include "run/resume.h"

struct posi_unbroken {
    const posi_run *run;
    const posi_task *task;
    void *state;
    posi_chooser chooser;
    posi_environment env;
    posi_payoffs *payoffs; /* NULL if the rewards that are drawn count */
    double *amounts;       /* by measure */
    int64_t stretches;
    posi_episode stretch;
    posi_recent recent;
    posi_policy *policy; /* as it was offered */
    posi_player *player;
    void *memory;
    posi_arena arena;
};

static posi_status has_chancy_rewards(const posi_model *model, bool *chancy, posi_error *err)
{
    *chancy = false;
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD) {
        bool drawn;
        POSI_TRY(posi_diagram_is_chancy(rule->root, &drawn, err));
        *chancy |= drawn || posi_rule_reads_move(model, rule);
    }
    return POSI_OK;
}

posi_status posi_unbroken_new(const posi_run *run, const posi_task *task, void *state,
                              gsl_rng *nature, posi_unbroken **out, posi_error *err)
{
    const posi_model *model = run->model;
    const posi_layout *layout = model->layout;
    POSI_TRY(POSI_NEW(*out, 1, err));
    posi_unbroken *self = *out;
    *self = (posi_unbroken){run,
                            task,
                            state,
                            {.rng = nature},
                            .stretch.width = layout->width,
                            .recent.rows.width = layout->width};
    self->env = (posi_environment){.model = posi_model_written(model),
                                   .chooser = &self->chooser,
                                   .steps = POSI_ENDLESS,
                                   .trace = run->trace.pieces};
    bool chancy;
    POSI_TRY(has_chancy_rewards(self->env.model, &chancy, err));
    if (chancy && run->valuation != POSI_VALUES_REALISED)
        POSI_TRY(posi_payoffs_new(model, run->trace.count > 0, &self->payoffs, err));
    if (run->trace.count == 0 && model->nrules < POSI_MANY_DIAGRAMS)
        POSI_TRY(posi_lookups_new(self->env.model, &self->arena, &self->env.shortcuts, err));
    POSI_TRY(POSI_NEW(self->env.frame, layout->nvars, err));
    POSI_TRY(POSI_NEW(self->amounts, (size_t)posi_measure_count(model) + 1, err));
    return posi_episode_reserve(&self->stretch, task->every, err);
}

void posi_unbroken_free(posi_unbroken *self)
{
    if (!self)
        return;
    posi_player_close(self->player);
    posi_policy_unref(self->policy);
    posi_payoffs_free(self->payoffs);
    posi_episode_clear(&self->stretch);
    posi_arena_clear(&self->arena);
    posi_recent_clear(&self->recent);
    POSI_FREE(self->env.frame, self->amounts, self->memory, self);
}

const posi_policy *posi_unbroken_policy(const posi_unbroken *self)
{
    return self->policy;
}

static posi_status begin_stretch(posi_unbroken *self, int32_t *row, posi_error *err)
{
    const posi_learner_type *type = self->run->learner->type;
    const posi_model *model = self->run->model;
    posi_offer offer = {0};
    POSI_TRY(type->plan(self->state, self->stretches, &offer, err));
    self->stretch.continues = self->stretches++ > 0;
    if (offer.policy == self->policy)
        return POSI_OK;
    g_clear_pointer(&self->player, posi_player_close);
    posi_policy_unref(self->policy);
    self->policy = posi_policy_ref(offer.policy);
    POSI_TRY(posi_player_open(offer.policy, model->layout, type->informed ? model : NULL,
                              &self->player, err));
    POSI_TRY(posi_grow(&self->memory, self->player->memory_size, 1, err));
    if (!self->stretch.continues)
        return posi_environment_begin(&self->env, self->player, self->memory, row, err);
    posi_episode recent = posi_recent_view(&self->recent);
    posi_environment_open(&self->env, row);
    return posi_player_take_over(self->player, self->memory, &recent, row, &self->chooser, err);
}

static posi_status recover(posi_unbroken *self, int32_t *row, posi_error *err)
{
    posi_episode recent = posi_recent_view(&self->recent);
    posi_environment_open(&self->env, row);
    return posi_player_recover(self->player, self->memory, &recent, row, &self->chooser, err);
}

posi_status posi_unbroken_finish(posi_unbroken *self, posi_error *err)
{
    if (self->stretch.length > 0)
        POSI_TRY(self->run->learner->type->update(self->state, &self->stretch, err));
    self->stretch.length = 0;
    return POSI_OK;
}

static posi_status play_step(posi_unbroken *self, double *earned, double *measured, posi_error *err)
{
    const posi_model *model = self->run->model;
    posi_environment *env = &self->env;
    int32_t *row = posi_episode_row(&self->stretch, self->stretch.length);
    if (self->stretch.length == 0)
        POSI_TRY(begin_stretch(self, row, err));
    if (posi_player_is_lost(self->player, self->memory))
        POSI_TRY(recover(self, row, err));
    POSI_TRY(posi_environment_play(env, self->player, self->memory, row, err));
    POSI_TRY(posi_recent_add(&self->recent, row, env->reward, err));
    *earned += self->payoffs ? posi_payoffs_score(self->payoffs, env->frame, row) : env->reward;
    if (model->measures) {
        posi_measure_amounts(model, env->frame, NULL, self->amounts);
        posi_add_multiple(measured, 1, self->amounts, (size_t)posi_measure_count(model));
    }
    self->stretch.rewards[self->stretch.length++] = env->reward;
    posi_step_shift(model->layout, env->frame);
    return self->stretch.length == self->task->every ? posi_unbroken_finish(self, err) : POSI_OK;
}

posi_status posi_unbroken_play(posi_unbroken *self, int64_t steps, double *earned, double *measured,
                               posi_error *err)
{
    for (int64_t i = 0; i < steps; i++) {
        int32_t step = self->env.frame[0];
        if (play_step(self, earned, measured, err) != POSI_OK)
            return err->status == POSI_EINTERRUPT ? POSI_EINTERRUPT
                                                  : posi_error_note(err, "at step %d", step + 1);
    }
    return POSI_OK;
}
