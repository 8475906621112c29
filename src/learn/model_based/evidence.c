/* evidence.c - Hand episodes and segments to a list's likelihoods, or to an estimator. */
#include "learn/model_based/evidence.h"

#include "infer/em.h"
#include "infer/fit.h"

enum { SAMPLE_CELLS = 1000000, RECENT_CELLS = 1 << 20 };

static void retract(posi_evidence *self)
{
    if (self->provisional)
        self->estimator->type->retract(self->estimator);
    self->provisional = false;
}

/* Tables learn how segments begin, as their `start`. */
static posi_status estimate_from(posi_evidence *self, posi_episode episode, posi_error *err)
{
    retract(self);
    episode.continues &= !self->class->tables;
    return self->estimator->type->add(self->estimator, &episode, err);
}

static posi_status take(void *context, const posi_episode *episode, posi_error *err)
{
    posi_evidence *self = context;
    int32_t horizon = self->task->shape->layout->horizon;
    if (!posi_class_is_free(self->class) && self->sample.count < POSI_MISFIT_EPISODES &&
        self->cells < SAMPLE_CELLS)
        POSI_TRY(posi_log_add(&self->sample, episode, err));
    self->cells += (double)episode->width * (horizon == POSI_ENDLESS ? episode->length : horizon);
    if (!self->estimator)
        return posi_running_likelihoods_add(self->likelihoods, episode, self->settled, err);
    if (self->task->kept) {
        POSI_TRY(posi_log_add(&self->recent, episode, err));
        POSI_TRY(posi_log_trim(&self->recent, RECENT_CELLS, err));
    }
    POSI_TRY(estimate_from(self, *episode, err));
    return self->estimator->type->trim(self->estimator, self->point, err);
}

posi_status posi_evidence_init(posi_evidence *self, const posi_class *class,
                               posi_pseudocounts pseudocounts, const posi_task *task,
                               posi_error *err)
{
    const posi_layout *layout = task->shape->layout;
    self->class = class;
    self->task = task;
    self->unbroken = posi_shape_is_unbroken(task->shape);
    self->segments = (posi_segments){class->tables ? posi_segment_size(layout) : POSI_LONG_SEGMENT,
                                     take, self, .open.width = layout->width};
    if (class->kind != POSI_CLASS_LIST)
        return posi_estimator_new(class, pseudocounts, task->rng, &self->estimator, err);
    POSI_TRY(POSI_NEW(self->scores, 2 * (size_t) class->count, err));
    self->settled = self->scores + (self->unbroken ? class->count : 0);
    return posi_running_likelihoods_new(class->count, class->models, &self->likelihoods, err);
}

void posi_evidence_clear(posi_evidence *self)
{
    posi_running_likelihoods_free(self->likelihoods);
    posi_estimator_free(self->estimator);
    posi_log_clear(&self->sample);
    posi_log_clear(&self->recent);
    posi_episode_clear(&self->segments.open);
    posi_free(self->scores);
}

posi_status posi_evidence_add(posi_evidence *self, const posi_episode *episode, const double *point,
                              posi_error *err)
{
    self->point = point;
    self->seen += self->unbroken ? episode->length : 1;
    return self->unbroken ? posi_segments_add(&self->segments, episode, err)
                          : take(self, episode, err);
}

posi_status posi_evidence_refresh(posi_evidence *self, posi_error *err)
{
    const posi_episode *open = &self->segments.open;
    if (!self->estimator)
        memmove(self->scores, self->settled, sizeof *self->scores * self->class->count);
    if (open->length == 0)
        return POSI_OK;
    if (!self->estimator)
        return posi_running_likelihoods_add(self->likelihoods, open, self->scores, err);
    POSI_TRY(estimate_from(self, *open, err));
    self->provisional = true;
    return POSI_OK;
}

static posi_status keep_scores(posi_evidence *self, posi_ledger *ledger, posi_error *err)
{
    size_t count = (size_t)self->class->count;
    POSI_SCRATCH(double, logs, 2 * count, err);
    double *misses = logs + count;
    for (size_t i = 0; i < count; i++) {
        logs[i] = self->scores[i].log;
        misses[i] = self->scores[i].impossible;
    }
    POSI_TRY(posi_ledger_numbers(ledger, "log_likelihoods", logs, count, POSI_ANY_NUMBER, err));
    POSI_TRY(posi_ledger_numbers(ledger, "impossible", misses, count, POSI_ANY_COUNT, err));
    for (size_t i = 0; ledger->loading && i < count; i++)
        self->settled[i] = (posi_score){logs[i], misses[i]};
    return POSI_OK;
}

/* The expected counts of all that was seen. What the saved episodes do not account for is retired.
 */
static posi_status keep_counts(posi_evidence *self, const double *point, posi_ledger *ledger,
                               posi_error *err)
{
    posi_em *em = (posi_em *)self->estimator;
    int32_t size = em->base.size;
    if (ledger->loading ? posi_ledger_count(ledger, "counts") == 0 : !self->recent.trimmed)
        return POSI_OK;
    POSI_TRY(posi_em_count(em, point, NULL, &(posi_score){0}, err));
    if (!ledger->loading)
        return posi_ledger_numbers(ledger, "counts", em->uses, size, POSI_ANY_COUNT, err);
    self->recent.trimmed = true;
    POSI_TRY(POSI_GROW(em->base.retired, size, err));
    POSI_TRY(posi_ledger_numbers(ledger, "counts", em->base.retired, size, POSI_ANY_COUNT, err));
    for (int32_t i = 0; i < size; i++)
        em->base.retired[i] = fmax(em->base.retired[i] - em->uses[i], 0);
    return POSI_OK;
}

static posi_status check_class(const posi_evidence *self, posi_ledger *ledger, posi_error *err)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    bool same;
    POSI_TRY(posi_class_digest(self->class, sum, err));
    POSI_TRY(posi_ledger_mark(ledger, "class", g_checksum_get_string(sum), &same, err));
    return same ? POSI_OK
                : posi_fail(err, POSI_EINPUT, "it was learned over another class of models");
}

posi_status posi_evidence_keep(posi_evidence *self, double *point, posi_ledger *ledger,
                               posi_error *err)
{
    posi_estimator *e = self->estimator;
    POSI_TRY(check_class(self, ledger, err));
    POSI_TRY(posi_evidence_refresh(self, err));
    POSI_TRY(posi_ledger_count_of(ledger, "seen", &self->seen, err));
    if (!e) {
        POSI_TRY(keep_scores(self, ledger, err));
        return posi_evidence_refresh(self, err);
    }
    POSI_TRY(posi_ledger_numbers(ledger, "point", point, e->size, (posi_range){0, 1}, err));
    POSI_TRY(posi_ledger_log(ledger, "recent", self->task->shape->layout, &self->recent,
                             &self->segments.open, err));
    if (ledger->loading)
        e->type->project(e, point);
    for (int64_t i = 0; ledger->loading && i < self->recent.count; i++)
        POSI_TRY(estimate_from(self, self->recent.episodes[i], err));
    return self->class->tables ? keep_counts(self, point, ledger, err) : POSI_OK;
}
