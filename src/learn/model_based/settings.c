/* settings.c - The settings of the learners that estimate a model. */
#include "learn/model_based/settings.h"

#include "infer/fit.h"
#include "learn/model_based/distances.h"
#include "model/choice.h"
#include "model/simplify.h"

#include <math.h>

/* The chance that the default confidence set ever loses the true model. */
static const double DELTA = 0.05;

posi_model_based *posi_model_based_new(const posi_class *class)
{
    posi_model_based *settings = g_new(posi_model_based, 1);
    *settings = (posi_model_based){.class = class ? posi_class_ref(class) : NULL,
                                   .concentration = NAN,
                                   .beta = NAN,
                                   .alpha = NAN,
                                   .gamma = NAN,
                                   .eta = 1,
                                   .growth = NAN,
                                   .steps = 1};
    g_mutex_init(&settings->lock);
    return settings;
}

void posi_model_based_free(void *data)
{
    posi_model_based *settings = data;
    g_clear_pointer(&settings->class, posi_class_unref);
    posi_free(settings->weights);
    posi_distances_free(settings->distances);
    g_mutex_clear(&settings->lock);
    g_free(settings);
}

bool posi_model_based_has_tables(const posi_learner *learner)
{
    const posi_model_based *s = learner->settings;
    return learner->type->digest == posi_model_based_digest && s->class && s->class->tables;
}

posi_status posi_model_based_class(const posi_model_based *settings, const posi_shape *shape,
                                   posi_class **out, posi_error *err)
{
    const posi_class *given = settings->class;
    if (!given)
        return posi_class_tables(shape, "Estimate", out, err);
    const bool *known = given->tables ? given->tables->known : NULL;
    bool unbroken = posi_shape_is_unbroken(shape);
    if (!given->tables || (shape->known_reward && !(known && unbroken))) {
        *out = posi_class_ref(given);
        return POSI_OK;
    }
    g_autoptr(posi_model) example = NULL;
    g_autoptr(posi_shape) untold = NULL;
    if (shape->known_reward)
        example = posi_model_ref(given->example);
    else
        POSI_TRY(posi_model_simplified(given->example, false, &example, err));
    POSI_TRY(posi_shape_knowing(example, shape->known_reward, known, &untold, err));
    for (int32_t r = 0; unbroken && r < untold->first[POSI_STAGE_SIGHT]; r++)
        untold->rules[r].root = NULL;
    untold->reward_low = shape->reward_low;
    untold->reward_high = shape->reward_high;
    return posi_class_tables(untold, example->name, out, err);
}

/* A list or a family is made of whole models, so its rewards cannot be taken away. */
static posi_status warn_of_told_rewards(const posi_learner *learner, const posi_class *class,
                                        posi_error *err)
{
    bool agree;
    POSI_TRY(posi_class_rewards_agree(class, &agree, err));
    if (agree)
        posi_warn("known_reward = false hides nothing from %s, since all the models of its class "
                  "have the same rewards; let them differ, or use tables()",
                  learner->name);
    return POSI_OK;
}

posi_status posi_model_based_admit(const posi_learner *learner, const posi_shape *shape,
                                   bool *serial, posi_error *err)
{
    const posi_class *class = ((const posi_model_based *)learner->settings)->class;
    if (((const posi_model_based *)learner->settings)->paper_beta)
        POSI_TRY(posi_learner_need_horizon(learner, shape, "has beta = \"paper\"", err));
    if (!class)
        return posi_fit_admit(shape, err);
    if (class->kind == POSI_CLASS_FAMILY)
        *serial = true;
    POSI_TRY(posi_class_match(class, shape->layout, err));
    if (class->kind != POSI_CLASS_TABLES && !shape->known_reward)
        return warn_of_told_rewards(learner, class, err);
    g_autoptr(posi_class) used = NULL;
    return posi_model_based_class(learner->settings, shape, &used, err);
}

posi_status posi_model_based_digest(const posi_learner *learner, GChecksum *sum, posi_error *err)
{
    const posi_model_based *s = learner->settings;
    /* Checkpoints of lists hold 1.1. Those of other classes that do were made without reviews. */
    double growth = s->class && s->class->kind == POSI_CLASS_LIST ? 1.1 : -s->growth;
    double numbers[] = {
        s->concentration,           s->beta, s->paper_beta, s->alpha, s->gamma, s->eta,
        isnan(growth) ? 0 : growth, s->steps};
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
    double actions = posi_action_count(layout);
    double readings =
        posi_layout_joint_size(layout, POSI_EMIT) * posi_layout_joint_size(layout, POSI_FEEDBACK);
    double shown = layout->probe ? 0 : layout->query_min;
    double unqueried = pow(hidden, 1 - shown / MAX(1, posi_layout_count(layout, POSI_HIDDEN)));
    return (states * states * actions + unqueried * readings) *
               log(states * actions * readings * layout->horizon * episodes) +
           log(episodes / DELTA);
}

double posi_model_based_gamma(const posi_model_based *settings, const posi_task *task)
{
    return isnan(settings->gamma) ? 10 * sqrt((double)task->episodes) : settings->gamma;
}

double posi_model_based_beta(const posi_model_based *settings, const posi_task *task,
                             int32_t parameters)
{
    if (settings->paper_beta)
        return paper_beta(task->shape->layout, (double)task->episodes);
    if (!isnan(settings->beta))
        return settings->beta;
    /* A union bound over a list; a continuous class counts its parameters in place of members. */
    if (settings->class && settings->class->kind == POSI_CLASS_LIST)
        return log(settings->class->count / DELTA);
    return log((1.0 + parameters) / DELTA);
}

double posi_model_based_unit(const posi_shape *shape)
{
    double low, high;
    posi_shape_earnings(shape, &low, &high);
    return high > low ? high - low : 1;
}
