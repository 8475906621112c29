/* oiposl.c - OIPOSL (Algorithm 3): exponential weights over the one sub-state to query. */
#include "learn/following/exp_weights.h"
#include "learn/following/ucb.h"

typedef struct {
    posi_ucb *ucb;
    gsl_rng *rng;
    double eta;
    bool each_step;
    double *log_weights, *probs;
} oiposl;

static posi_status admit(const posi_learner *learner, const posi_shape *shape,
                         G_GNUC_UNUSED bool *serial, posi_error *err)
{
    if (shape->layout->query_min > 1 && !shape->layout->probe) {
        posi_fail(err, POSI_EINPUT, "oiposl queries one sub-state, and this model queries %d",
                  shape->layout->query_min);
        return posi_error_note(err, "oipol() is the learner for larger queries");
    }
    return posi_exp_weights_admit(learner, shape, false, err);
}

static posi_status create(const posi_learner *learner, const posi_task *task, void **state,
                          posi_error *err)
{
    const posi_exp_weights *settings = learner->settings;
    oiposl *self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    self->rng = task->rng;
    self->eta = posi_exp_weights_eta1(settings, task);
    self->each_step = settings->each_step;
    POSI_TRY(posi_ucb_new(task->shape, 1, settings->bonus, &self->ucb, err));
    posi_follow *follow = self->ucb->follow;
    follow->nmembers = self->each_step ? follow->count : 1;
    follow->followed = self->each_step ? -1 : 0;
    for (int32_t i = 0; i < follow->count; i++)
        follow->members[i] = i;
    self->probs = follow->probs;
    return POSI_NEW(self->log_weights, follow->count, err);
}

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer,
                        G_GNUC_UNUSED posi_error *err)
{
    oiposl *self = state;
    posi_follow *follow = self->ucb->follow;
    posi_exp_weights_mix(self->log_weights, NULL, follow->count, self->eta, self->probs);
    if (!self->each_step)
        follow->members[0] = posi_random_index(self->rng, follow->count, self->probs);
    posi_ucb_offer(self->ucb, offer);
    return POSI_OK;
}

/* Eq. 34 and 35. */
static posi_status update(void *state, const posi_episode *episode, G_GNUC_UNUSED posi_error *err)
{
    oiposl *self = state;
    const posi_follow *follow = self->ucb->follow;
    posi_ucb_count(self->ucb, episode);
    for (int32_t m = 0; m < follow->nmembers; m++) {
        int32_t i = follow->members[m];
        self->log_weights[i] +=
            self->eta / (follow->count * self->probs[i]) * self->ucb->returns[i];
    }
    return POSI_OK;
}

static posi_status recommend(void *state, posi_recommendation *recommendation,
                             G_GNUC_UNUSED posi_error *err)
{
    oiposl *self = state;
    posi_ucb_recommend(self->ucb, self->log_weights, 1, recommendation);
    return POSI_OK;
}

static posi_status keep(void *state, posi_ledger *ledger, posi_error *err)
{
    oiposl *self = state;
    POSI_TRY(posi_ledger_numbers(ledger, "log_weights", self->log_weights, self->ucb->follow->count,
                                 POSI_ANY_NUMBER, err));
    return posi_ucb_keep(self->ucb, ledger, err);
}

static void destroy(void *state)
{
    oiposl *self = state;
    posi_ucb_free(self->ucb);
    POSI_FREE(self->log_weights, self);
}

const posi_learner_type posi_learner_oiposl = {.name = "oiposl",
                                               .admit = admit,
                                               .create = create,
                                               .plan = plan,
                                               .update = update,
                                               .recommend = recommend,
                                               .keep = keep,
                                               .destroy = destroy,
                                               .digest = posi_exp_weights_digest,
                                               .free_settings = g_free};
