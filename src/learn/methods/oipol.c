/* oipol.c - OIPOL (Algorithm 1) and its variant PDOL: a leader, and followers beside it.
 *
 * A leader lasts for a BLOCK of episodes, which is split into kappa BATCHES, each with its own
 * followers. In OIPOL a batch is one episode. */
#include "learn/following/exp_weights.h"
#include "learn/following/ucb.h"

#include <math.h>
#include <string.h>

typedef struct {
    void *single; /* with one query there are no followers, and this run of OIPOSL does it all */
    posi_ucb *ucb;
    gsl_rng *rng;
    bool pdol;
    int32_t d, q;
    double eta1, eta2;
    int64_t kappa, block; /* batches and episodes in a block */
    int64_t time, batch;  /* within the block */
    /* Logarithms. `global` runs ahead of the paper's, but is read only when a block starts. */
    double *global, *opening, *local;
    double *probs;
    /* The sub-states other than the leader. The first `used` have been followers in this block. */
    int32_t *others, used;
    int64_t batches, switches;
    int64_t *queried_in; /* by position: the latest batch, counted from 1 over the whole run */
} oipol;

static posi_status admit(const posi_learner *learner, const posi_shape *shape,
                         G_GNUC_UNUSED bool *serial, posi_error *err)
{
    POSI_TRY(posi_exp_weights_admit(learner, shape, true, err));
    if (shape->layout->query_max > 1)
        return POSI_OK;
    if (learner->type == &posi_learner_pdol) {
        posi_fail(err, POSI_EINPUT,
                  "pdol queries a leader and at least one follower, and this model queries one");
        return posi_error_note(err, "oiposl() is the learner for one query");
    }
    posi_warn("oipol needs two or more queries, so with one it runs oiposl");
    return POSI_OK;
}

static posi_status create(const posi_learner *learner, const posi_task *task, void **state,
                          posi_error *err)
{
    const posi_exp_weights *settings = learner->settings;
    oipol *self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    int32_t d = self->d = posi_layout_count(task->shape->layout, POSI_QUERIED);
    int32_t q = self->q = task->shape->layout->query_max;
    if (q == 1)
        return posi_learner_oiposl.create(learner, task, &self->single, err);
    self->rng = task->rng;
    self->pdol = learner->type == &posi_learner_pdol;
    self->eta1 = posi_exp_weights_eta1(settings, task);
    self->eta2 =
        settings->eta2 > 0 ? settings->eta2 : fmin(0.5, 16 * self->eta1 * (d - 1) / (q - 1));
    /* ceil((d - 1) / (q - 1)) episodes query each follower once. */
    self->block = self->kappa = (d - 1 + q - 2) / (q - 1);
    if (self->pdol)
        self->block =
            settings->epoch > 0 ? settings->epoch : (int64_t)ceil(sqrt((double)task->episodes));
    POSI_TRY(posi_ucb_new(task->shape, q, settings->bonus, &self->ucb, err));
    self->ucb->follow->nmembers = q;
    self->ucb->follow->together = true;
    POSI_TRY(POSI_NEW(self->global, 4 * d, err));
    self->opening = self->global + d;
    self->local = self->opening + d;
    self->probs = self->local + d;
    POSI_TRY(POSI_NEW(self->others, d, err));
    return POSI_NEW(self->queried_in, d, err);
}

/* Steps 1 to 3. The leader is member 0. */
static void start_block(oipol *self)
{
    posi_exp_weights_mix(self->global, NULL, self->d, self->eta1, self->probs);
    int32_t leader = posi_random_index(self->rng, self->d, self->probs);
    self->ucb->follow->members[0] = leader;
    memcpy(self->opening, self->global, self->d * sizeof *self->global);
    memcpy(self->local, self->global, self->d * sizeof *self->global);
    for (int32_t i = 0; i < self->d - 1; i++)
        self->others[i] = i + (i >= leader);
    self->used = 0;
    self->batch = -1;
}

/* Swap a uniform choice among others[begin..end-1] into others[begin], and return it. */
static int32_t take(oipol *self, int32_t begin, int32_t end)
{
    int32_t at = begin + (int32_t)gsl_rng_uniform_int(self->rng, (unsigned long)(end - begin));
    int32_t taken = self->others[at];
    self->others[at] = self->others[begin];
    return self->others[begin] = taken;
}

/* Step 4: followers that this block has not had, and then, if those run out, ones that it has. */
static void start_batch(oipol *self)
{
    int32_t *members = self->ucb->follow->members, old = self->used, refilled = 0;
    for (int32_t m = 1; m < self->q; m++)
        members[m] = self->used < self->d - 1 ? take(self, self->used++, self->d - 1)
                                              : take(self, refilled++, old);
    if (!self->pdol)
        return;
    bool same = true;
    for (int32_t m = 0; m < self->q; m++) {
        self->local[members[m]] = self->opening[members[m]];
        same &= self->queried_in[members[m]] == self->batches;
        self->queried_in[members[m]] = self->batches + 1;
    }
    self->batches++;
    self->switches += !same;
}

static posi_status plan(void *state, int64_t k, posi_offer *offer, posi_error *err)
{
    oipol *self = state;
    if (self->single)
        return posi_learner_oiposl.plan(self->single, k, offer, err);
    if (self->time == 0)
        start_block(self);
    int64_t batch = self->pdol ? self->time * self->kappa / self->block : self->time;
    if (batch != self->batch)
        start_batch(self);
    self->batch = batch;
    self->time = self->time + 1 < self->block ? self->time + 1 : 0;

    /* Steps 5 to 7. */
    posi_follow *follow = self->ucb->follow;
    posi_exp_weights_mix(self->local, follow->members, self->q, self->eta2, follow->probs);
    follow->followed = self->pdol ? -1 : posi_random_index(self->rng, self->q, follow->probs);
    posi_ucb_offer(self->ucb, offer);
    return POSI_OK;
}

/* Eq. 2, with the rate of Eq. 59, and Eq. 3. */
static posi_status update(void *state, const posi_episode *episode, posi_error *err)
{
    oipol *self = state;
    if (self->single)
        return posi_learner_oiposl.update(self->single, episode, err);
    posi_ucb_count(self->ucb, episode);
    const int32_t *members = self->ucb->follow->members;
    const double *returns = self->ucb->returns;
    double global_rate = self->eta1 * (self->d - 1) / ((double)self->d * (self->q - 1));
    double local_rate = self->eta2 / self->q;
    for (int32_t m = 0; m < self->q; m++) {
        self->global[members[m]] += global_rate * (returns[members[m]] - returns[members[0]]);
        self->local[members[m]] += local_rate * returns[members[m]];
    }
    return POSI_OK;
}

static posi_status recommend(void *state, posi_recommendation *recommendation, posi_error *err)
{
    oipol *self = state;
    if (self->single)
        return posi_learner_oiposl.recommend(self->single, recommendation, err);
    posi_ucb_recommend(self->ucb, self->global, self->q, recommendation);
    if (self->pdol)
        recommendation->extras[recommendation->nextras++] =
            (posi_extra){"switches", (double)self->switches};
    return POSI_OK;
}

/* After a restart, a new block begins. */
static posi_status keep(void *state, posi_ledger *ledger, posi_error *err)
{
    oipol *self = state;
    if (self->single)
        return posi_learner_oiposl.keep(self->single, ledger, err);
    POSI_TRY(
        posi_ledger_numbers(ledger, "log_weights", self->global, self->d, POSI_ANY_NUMBER, err));
    return posi_ucb_keep(self->ucb, ledger, err);
}

static void destroy(void *state)
{
    oipol *self = state;
    if (self->single)
        posi_learner_oiposl.destroy(self->single);
    posi_ucb_free(self->ucb);
    POSI_FREE(self->global, self->others, self->queried_in, self);
}

#define LEADER_AND_FOLLOWERS(title)                                                                \
    {                                                                                              \
        .name = (title), .admit = admit, .create = create, .plan = plan, .update = update,         \
        .recommend = recommend, .keep = keep, .destroy = destroy,                                  \
        .digest = posi_exp_weights_digest, .free_settings = g_free                                 \
    }

const posi_learner_type posi_learner_oipol = LEADER_AND_FOLLOWERS("oipol");
const posi_learner_type posi_learner_pdol = LEADER_AND_FOLLOWERS("pdol");
