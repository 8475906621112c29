/* evaluate.c - Choose how to find the value of a policy. */
#include "run/evaluate.h"

#include "model/measures.h"
#include "model/objective.h"
#include "run/forward.h"
#include "run/product.h"
#include "run/random_policy.h"
#include "run/random_value.h"

#include <math.h>

#define USUAL_WORK 2e9
/* A measure may need noise that the reward does not, so it gets this many times the work. */
#define MEASURE_SHARE 2
/* The same for solving a chain once it is listed. Simulating so large a policy is slow too. */
#define SOLVING_SHARE 2
#define PATIENT_SHARE 10

/* The search for exact values: the first `width` of the value and the measures. */
typedef struct {
    const posi_model *model;
    posi_player *player;
    double work;
    int32_t width, known; /* how many have been found */
    double *values;
    bool patient; /* the usual work was asked for, so no caller is counting it */
} search;

/* A method for one value. It fails with POSI_ELIMIT if it does not apply, or runs out of work. */
typedef posi_status method(const posi_model *model, posi_player *player, double work, double *value,
                           posi_error *err);

static posi_status arm_by_arm(const posi_model *model, G_GNUC_UNUSED posi_player *player,
                              double work, double *value, posi_error *err)
{
    posi_status status = posi_random_value(model, work, value, err);
    if (status != POSI_EINPUT)
        return status;
    posi_error_clear(err);
    return posi_fail(err, POSI_ELIMIT, "the model is not made of arms");
}

static posi_status by_short_cut(const posi_model *model, posi_player *player,
                                G_GNUC_UNUSED double work, double *value, posi_error *err)
{
    const posi_policy *policy = player->policy;
    bool found = false;
    POSI_TRY(policy->type->value(policy, model, &found, value, err));
    return found ? POSI_OK : posi_fail(err, POSI_ELIMIT, "the policy has no short cut");
}

/* Go on from what is known, with a model for each measure, for as long as a method succeeds. */
static posi_status one_by_one(search *s, method *find, posi_error *err)
{
    for (; s->known < s->width; s->known++) {
        g_autoptr(posi_model) paid = NULL;
        if (s->known > 0)
            POSI_TRY(posi_model_of_measure(s->model, s->known - 1, &paid, err));
        POSI_TRY(find(paid ? paid : s->model, s->player, s->work * (paid ? MEASURE_SHARE : 1),
                      &s->values[s->known], err));
    }
    return POSI_OK;
}

/* Given a model that is paid by a measure, a policy with no model of its own would plan for that.
 */
static posi_status try_short_cut(search *s, posi_error *err)
{
    const posi_policy *policy = s->player->policy;
    bool found = false;
    if (policy->type->value)
        POSI_TRY(policy->type->value(policy, s->model, &found, s->values, err));
    s->known = found;
    return found && policy->model ? posi_budget_forgive(one_by_one(s, by_short_cut, err), err)
                                  : POSI_OK;
}

static posi_status all_at_once(search *s, posi_error *err)
{
    if (s->known == s->width || s->model->layout->horizon != POSI_ENDLESS)
        return POSI_OK;
    /* A player that has work to do keeps beliefs as a rule, and those seldom repeat. */
    double work = s->player->step_work > 0 ? s->work / 4 : s->work;
    POSI_TRY(posi_product_values(s->model, s->player, s->width > 1, work,
                                 work * (s->patient ? PATIENT_SHARE : SOLVING_SHARE), s->values,
                                 err));
    s->known = s->width;
    return POSI_OK;
}

/* The last few bits of a chain's solution are rounding, so a short decimal that close is as good.
 */
static double tidy(double value)
{
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    double brief = g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.10g", value), NULL);
    return fabs(brief - value) <= 8 * DBL_EPSILON * fabs(value) ? brief : value;
}

/* Carrying beliefs forward suits large factored models; a chain suits many steps, and graphs. */
static posi_status find_exact(search *s, posi_error *err)
{
    const posi_layout *layout = s->model->layout;
    bool is_graph = s->player->memory_size > 0 && s->player->step_work == 0;
    bool chain_first = is_graph || layout->discount > POSI_BRISK_DISCOUNT;
    POSI_TRY(try_short_cut(s, err));
    if (posi_policy_is_random(s->player->policy) && !posi_model_may_end(s->model))
        POSI_TRY(posi_budget_forgive(one_by_one(s, arm_by_arm, err), err));
    if (chain_first)
        POSI_TRY(posi_budget_forgive(all_at_once(s, err), err));
    if (!posi_objective_is_undiscounted(layout))
        POSI_TRY(posi_budget_forgive(one_by_one(s, posi_forward_value, err), err));
    if (!chain_first)
        POSI_TRY(posi_budget_forgive(all_at_once(s, err), err));
    for (int32_t kind = 0; kind < s->known && posi_objective_is_undiscounted(layout); kind++)
        s->values[kind] = tidy(s->values[kind]);
    return POSI_OK;
}

static posi_status check_limit(const search *s, posi_error *err)
{
    if (s->known == 0 || !isnan(s->values[0]))
        return POSI_OK;
    posi_fail(err, POSI_EINPUT,
              "this policy's total reward in %s has no limit: an episode may go on for ever, with "
              "both gains and losses",
              s->model->name);
    return posi_error_note(err, "make the policy end every episode, or give the model an end: "
                                "with(m, horizon = 100), or with(m, discount = 0.999)");
}

posi_status posi_evaluate_exact(const posi_model *model, posi_player *player, double work,
                                bool *found, double *value, posi_error *err)
{
    search s = {model, player, work, 1, 0, value, false};
    *found = false;
    POSI_TRY(find_exact(&s, err));
    POSI_TRY(check_limit(&s, err));
    *found = s.known == s.width;
    return POSI_OK;
}

posi_status posi_evaluate_exact_all(const posi_model *model, posi_player *player, double work,
                                    bool *found, double *values, posi_error *err)
{
    search s = {model, player, work, 1 + posi_measure_count(model), 0, values, false};
    *found = false;
    POSI_TRY(find_exact(&s, err));
    *found = s.known == s.width;
    return POSI_OK;
}

posi_status posi_evaluate(const posi_model *model, posi_player *player,
                          posi_evaluate_options options, gsl_rng *rng, posi_evaluation *out,
                          posi_error *err)
{
    int32_t width = 1 + posi_measure_count(model);
    *out = (posi_evaluation){0};
    POSI_SCRATCH(double, values, (size_t)width, err);
    bool usual = options.work <= 0;
    search s = {model, player, usual ? USUAL_WORK : options.work, width, 0, values, usual};
    if (options.episodes == 0) {
        g_auto(posi_deadline) outer G_GNUC_UNUSED =
            posi_deadline_in(options.seconds > 0 ? options.seconds : INFINITY);
        POSI_TRY(posi_budget_forgive(find_exact(&s, err), err));
    }
    POSI_TRY(check_limit(&s, err));
    options.work = s.work;
    if (s.known < width)
        POSI_TRY(posi_evaluate_simulated(model, player, options, rng, out, err));
    else
        POSI_TRY(POSI_NEW(out->measures, (size_t)width, err));
    if (s.known > 0) {
        out->value = values[0];
        out->error = 0;
        out->exact = true;
        out->losses = out->gains = (posi_unmet){0};
    }
    for (int32_t kind = 1; kind < s.known; kind++)
        out->measures[kind - 1] = (posi_estimate){values[kind], 0};
    return POSI_OK;
}
