/* modelling.c - The settings of the learners that estimate a model. */
#include "learn/modelling.h"

#include "learn/distances.h"
#include "learn/estimate.h"

#include <math.h>

/* The chance that the default confidence set ever loses the true model. */
static const double DELTA = 0.05;

posi_modelling *posi_modelling_new(const posi_class *class)
{
    posi_modelling *settings = g_new(posi_modelling, 1);
    *settings = (posi_modelling){.class = class ? posi_class_ref(class) : NULL,
                                 .concentration = NAN,
                                 .beta = NAN,
                                 .alpha = NAN,
                                 .gamma = NAN,
                                 .eta = 1,
                                 .growth = 1.1,
                                 .steps = 1};
    g_mutex_init(&settings->lock);
    return settings;
}

void posi_modelling_free(void *data)
{
    posi_modelling *settings = data;
    g_clear_pointer(&settings->class, posi_class_unref);
    posi_free(settings->weights);
    posi_distances_free(settings->distances);
    g_mutex_clear(&settings->lock);
    g_free(settings);
}

posi_status posi_modelling_admit(const posi_learner *learner, const posi_shape *shape, bool *serial,
                                 posi_error *err)
{
    const posi_class *class = ((const posi_modelling *)learner->settings)->class;
    if (!class)
        return posi_estimate_admit(shape, err);
    if (class->kind == POSI_CLASS_FAMILY)
        *serial = true;
    return posi_class_match(class, shape->layout, err);
}

posi_status posi_modelling_digest(const posi_learner *learner, GChecksum *sum, posi_error *err)
{
    const posi_modelling *s = learner->settings;
    double numbers[] = {s->concentration, s->beta, s->paper_beta, s->alpha,
                        s->gamma,         s->eta,  s->growth,     s->steps};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        posi_digest_number(sum, numbers[i]);
    for (int32_t i = 0; s->weights && i < s->class->count; i++)
        posi_digest_number(sum, s->weights[i]);
    return s->class ? posi_class_digest(s->class, sum, err) : POSI_OK;
}

/* Lemma 8 of Shi, Liang and Shroff, with constant 1. Sub-states of unequal sizes count as their
 * geometric mean. */
static double paper_beta(const posi_layout *layout, double episodes)
{
    double hidden = posi_layout_joint_size(layout, POSI_HIDDEN);
    double states = hidden * posi_layout_joint_size(layout, POSI_VISIBLE);
    double actions = posi_layout_joint_size(layout, POSI_ACTION);
    double readings =
        posi_layout_joint_size(layout, POSI_EMIT) * posi_layout_joint_size(layout, POSI_FEEDBACK);
    double shown = layout->probe ? 0 : layout->query_min;
    double unqueried = pow(hidden, 1 - shown / MAX(1, posi_layout_count(layout, POSI_HIDDEN)));
    return (states * states * actions + unqueried * readings) *
               log(states * actions * readings * layout->horizon * episodes) +
           log(episodes / DELTA);
}

double posi_modelling_gamma(const posi_modelling *settings, const posi_task *task)
{
    return isnan(settings->gamma) ? 10 * sqrt((double)task->episodes) : settings->gamma;
}

double posi_modelling_beta(const posi_modelling *settings, const posi_task *task,
                           int32_t parameters)
{
    if (settings->paper_beta)
        return paper_beta(task->shape->layout, (double)task->episodes);
    if (!isnan(settings->beta))
        return settings->beta;
    if (settings->class && settings->class->kind == POSI_CLASS_LIST)
        return log(settings->class->count / DELTA);
    return log((1.0 + parameters) / DELTA);
}

double posi_modelling_unit(const posi_shape *shape)
{
    /* An episode that has ended earns 0. */
    bool ends = shape->first[POSI_STAGE_UNTIL] < shape->first[POSI_STAGES];
    double low = ends ? fmin(shape->reward_low, 0) : shape->reward_low;
    double high = ends ? fmax(shape->reward_high, 0) : shape->reward_high;
    return high > low ? high - low : 1;
}
