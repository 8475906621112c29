/* explore_commit.c - Explore uniformly, then play the optimal policy of the estimated model. */
#include "learn/methods/explore_commit.h"

#include "base/process.h"
#include "infer/fit.h"
#include "infer/likelihood.h"
#include "learn/placeholders.h"
#include "learn/segment.h"
#include "plan/solve.h"
#include "run/random_policy.h"

#include <math.h>

typedef struct {
    const posi_task *task;
    int64_t explore, seen; /* episodes; or steps, if the run is unbroken */
    posi_log log;
    posi_segments segments;
    posi_policy *policy;
} committer;

static posi_status admit(G_GNUC_UNUSED const posi_learner *learner, const posi_shape *shape,
                         G_GNUC_UNUSED bool *serial, posi_error *err)
{
    return posi_fit_admit(shape, err);
}

/* The fit learns how segments begin, as its `start`. */
static posi_status take(void *log, const posi_episode *episode, posi_error *err)
{
    posi_episode whole = *episode;
    whole.continues = false;
    return posi_log_add(log, &whole, err);
}

static posi_status create(const posi_learner *learner, const posi_task *task, void **state,
                          posi_error *err)
{
    committer *self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    *state = self;
    self->task = task;
    self->explore = *(const int64_t *)learner->settings;
    /* K^(2/3), which must not be rounded up where it is whole. */
    if (self->explore == 0)
        self->explore = (int64_t)ceil(cbrt((double)task->episodes * (double)task->episodes) - 1e-9);
    self->explore = MIN(self->explore, task->episodes);
    const posi_layout *layout = task->shape->layout;
    self->segments =
        (posi_segments){posi_segment_size(layout), take, &self->log, .open.width = layout->width};
    if (!posi_shape_is_unbroken(task->shape))
        POSI_TRY(POSI_GROW(self->log.episodes, self->explore, err));
    POSI_TRY(posi_placeholders_warn(task, NULL, err));
    return posi_policy_random(&self->policy, err);
}

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer,
                        G_GNUC_UNUSED posi_error *err)
{
    offer->policy = ((committer *)state)->policy;
    return POSI_OK;
}

static posi_status commit(committer *self, posi_error *err)
{
    g_autoptr(posi_model) estimate = NULL;
    g_auto(posi_solution) best = {0};
    POSI_TRY(posi_segments_close(&self->segments, err));
    POSI_TRY(posi_fit_shape(self->task->shape, self->log.count, self->log.episodes, self->task->rng,
                            &estimate, err));
    POSI_TRY(posi_solve(estimate, &(posi_solve_options){0}, &best, err));
    posi_policy_unref(self->policy);
    self->policy = posi_policy_ref(best.policy);
    return POSI_OK;
}

static posi_status update(void *state, const posi_episode *episode, posi_error *err)
{
    committer *self = state;
    bool unbroken = posi_shape_is_unbroken(self->task->shape);
    if (self->seen >= self->explore)
        return POSI_OK;
    POSI_TRY(unbroken ? posi_segments_add(&self->segments, episode, err)
                      : take(&self->log, episode, err));
    self->seen += unbroken ? episode->length : 1;
    return self->seen >= self->explore ? commit(self, err) : POSI_OK;
}

static posi_status keep(void *state, posi_ledger *ledger, posi_error *err)
{
    committer *self = state;
    POSI_TRY(posi_ledger_count_of(ledger, "seen", &self->seen, err));
    POSI_TRY(posi_ledger_log(ledger, "explored", self->task->shape->layout, &self->log,
                             &self->segments.open, err));
    for (int64_t i = 0; i < self->log.count; i++)
        self->log.episodes[i].continues = false;
    return ledger->loading && self->seen >= self->explore ? commit(self, err) : POSI_OK;
}

static posi_status recommend(void *state, posi_recommendation *recommendation,
                             G_GNUC_UNUSED posi_error *err)
{
    committer *self = state;
    if (self->seen < self->explore)
        posi_warn("explore_commit was stopped while it still played at random; lower `explore`, or "
                  "give learn() a length that it can reach");
    recommendation->count = 1;
    recommendation->policies = &self->policy;
    recommendation->extras[recommendation->nextras++] =
        (posi_extra){"explored", (double)self->explore};
    return POSI_OK;
}

static void destroy(void *state)
{
    committer *self = state;
    g_clear_pointer(&self->policy, posi_policy_unref);
    posi_log_clear(&self->log);
    posi_episode_clear(&self->segments.open);
    posi_free(self);
}

static posi_status digest(const posi_learner *learner, GChecksum *sum,
                          G_GNUC_UNUSED posi_error *err)
{
    posi_digest_number(sum, (double)*(const int64_t *)learner->settings);
    return POSI_OK;
}

static const posi_learner_type explore_commit = {.name = "explore_commit",
                                                 .admit = admit,
                                                 .create = create,
                                                 .plan = plan,
                                                 .update = update,
                                                 .recommend = recommend,
                                                 .keep = keep,
                                                 .destroy = destroy,
                                                 .digest = digest,
                                                 .free_settings = g_free};

posi_status posi_explore_commit_new(int64_t explore, posi_learner **out, posi_error *err)
{
    return posi_learner_new(&explore_commit, NULL, g_memdup2(&explore, sizeof explore), out, err);
}
