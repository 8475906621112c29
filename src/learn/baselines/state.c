/* state.c - What the runs of the learners that ignore the hidden state have in common. */
#include "learn/baselines/state.h"

/* Tables whose contexts come up less often than this, in a run that is not short, learn little. */
enum { FEW_VISITS = 3, SHORT_RUN = 1000 };

posi_status posi_baseline_admit(const posi_learner *learner, const posi_shape *shape,
                                G_GNUC_UNUSED bool *serial, posi_error *err)
{
    g_autoptr(posi_qtable) trial = NULL;
    return posi_qtable_new(shape->layout, ((const posi_baseline *)learner->settings)->window,
                           &trial, err);
}

posi_status posi_baseline_create(const posi_learner *learner, const posi_task *task, void **state,
                                 posi_error *err)
{
    const posi_layout *layout = task->shape->layout;
    posi_baseline_state *self;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    self->task = task;
    self->settings = learner->settings;
    POSI_TRY(posi_qtable_policy_new(layout, self->settings->window, &self->policy, err));
    self->qtable = self->policy->data;
    self->qtable->exploration = self->settings->exploration;
    self->qtable->chance = self->settings->chance;
    POSI_TRY(POSI_NEW(self->scratch, posi_qtable_past(self->qtable) + layout->width, err));
    POSI_TRY(POSI_NEW(self->past, posi_qtable_past(self->qtable) + 1, err));
    POSI_TRY(POSI_NEW(self->frame, layout->nvars, err));
    posi_unset_all(self->frame, layout->nvars);
    return POSI_NEW(self->credits, 2 * (size_t)layout->width, err);
}

posi_status posi_baseline_plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer,
                               G_GNUC_UNUSED posi_error *err)
{
    posi_baseline_state *self = state;
    if (self->settings->exploration == POSI_EXPLORE_BY_DRAW)
        self->qtable->scenario =
            posi_scenario_bits(self->qtable->scenario, gsl_rng_get(self->task->rng));
    offer->policy = self->policy;
    offer->changed = true;
    return POSI_OK;
}

posi_status posi_baseline_recommend(void *state, posi_recommendation *recommendation,
                                    G_GNUC_UNUSED posi_error *err)
{
    posi_baseline_state *self = state;
    const posi_arm_values *table = &self->qtable->tables[POSI_QUERY];
    double visits = posi_sum(table->visits, table->contexts.count);
    if (self->steps >= SHORT_RUN &&
        (visits < self->steps || visits < (double)FEW_VISITS * table->contexts.count))
        posi_warn("q_learning seldom met the same window twice, so it learned little; shorten "
                  "`window`, or let it run for longer");
    if (self->qtable->coarse)
        recommendation->approximate = "too much can be seen in a step, so its choices ignore some";
    self->qtable->exploration = POSI_EXPLORE_NEVER;
    recommendation->count = 1;
    recommendation->policies = &self->policy;
    return POSI_OK;
}

posi_status posi_baseline_keep(void *state, posi_ledger *ledger, posi_error *err)
{
    posi_baseline_state *self = state;
    double window = self->settings->window;
    if (ledger->loading &&
        json_number_value(json_array_get(json_object_get(ledger->object, "window"), 0)) != window)
        return posi_fail(err, POSI_EINPUT, "it was learned with another `window`");
    POSI_TRY(posi_ledger_numbers(ledger, "window", &window, 1, POSI_ANY_NUMBER, err));
    POSI_TRY(posi_ledger_numbers(ledger, "steps", &self->steps, 1, POSI_ANY_COUNT, err));
    POSI_TRY(posi_ledger_numbers(ledger, "mean", &self->mean, 1, POSI_ANY_NUMBER, err));
    return posi_qtable_keep(self->qtable, ledger, err);
}

void posi_baseline_destroy(void *state)
{
    posi_baseline_state *self = state;
    posi_policy_unref(self->policy);
    POSI_FREE(self->scratch, self->past, self->frame, self->credits, self);
}

posi_status posi_baseline_digest(const posi_learner *learner, GChecksum *sum,
                                 G_GNUC_UNUSED posi_error *err)
{
    const posi_baseline *settings = learner->settings;
    posi_digest_number(sum, settings->window);
    posi_digest_number(sum, settings->chance);
    posi_digest_number(sum, settings->discount);
    return POSI_OK;
}
