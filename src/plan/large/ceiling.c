/* ceiling.c - Bound the reward term by term. */
#include "plan/large/ceiling.h"

#include "model/joint_range.h"
#include "model/mean_reward.h"
#include "model/objective.h"
#include "model/submodel.h"
#include "plan/large/known_state.h"

#include <math.h>

enum { MOST_PAIRS = 1 << 20 };
/* Of the sub-states on which a term depends: more joint values than this are not planned for. */
#define MOST_STATES 1e5

/* The most that the steps of an episode can weigh. A total's is the mean wait for an `until` that
 * has some chance in every case. */
static posi_status find_most_weight(const posi_model *model, double *most, posi_error *err)
{
    bool undiscounted = posi_objective_is_undiscounted(model->layout);
    *most = !undiscounted               ? posi_objective_weight(model->layout, 0)
            : posi_model_may_end(model) ? INFINITY
                                        : 1;
    POSI_EACH_RULE (rule, model, POSI_STAGE_UNTIL) {
        posi_range ending;
        POSI_TRY(posi_term_range(rule->root, &ending, err));
        double discount = model->layout->discount;
        *most = fmin(*most, 1 / (1 - discount + discount * fmin(ending.low, 1)));
    }
    return POSI_OK;
}

static posi_status add_up(const posi_model *model, posi_range step, posi_range *out,
                          posi_error *err)
{
    double most, high = step.high, low = step.low;
    POSI_TRY(find_most_weight(model, &most, err));
    double least = posi_model_may_end(model) ? 1 : most;
    *out = (posi_range){low * (low < 0 ? most : least), high * (high > 0 ? most : least)};
    if (isfinite(isinf(most) ? high - low : out->high - out->low))
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "an episode's rewards may add up to more than a number can hold");
    return posi_error_note(err, "measure them in a larger unit");
}

posi_status posi_value_range(const posi_model *model, posi_range *out, posi_error *err)
{
    return add_up(model, (posi_range){model->structure.reward_low, model->structure.reward_high},
                  out, err);
}

/* The cases of a term and an `until` together: each is a reward, and a chance of ending. */
typedef struct {
    posi_index pairs;
    int32_t count;
    struct outcome {
        double reward, ending;
    } * items;
} cases;

static void cases_clear(cases *c)
{
    posi_index_clear(&c->pairs);
    posi_free(c->items);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(cases, cases_clear)

static posi_status list_cases(cases *c, const posi_node *term, const posi_node *until,
                              posi_error *err)
{
    const posi_node *pair[] = {term, until}, *below[2];
    int32_t id, runs[2] = {0}, var = (int32_t)MIN((uint32_t)term->var, (uint32_t)until->var);
    bool added;
    POSI_TRY(posi_index_add(&c->pairs, pair, sizeof pair, &id, &added, err));
    if (id > MOST_PAIRS)
        return posi_fail(err, POSI_ELIMIT, "a term and an `until` have too many cases");
    if (added && var == POSI_LEAF)
        return POSI_APPEND(c->items, c->count, err, (struct outcome){term->mean, until->mean});
    for (int32_t value = 0; added && value < INT32_MAX;) {
        value = posi_diagram_sweep(pair, 2, var, value, runs, below);
        POSI_TRY(list_cases(c, below[0], below[1], err));
    }
    return POSI_OK;
}

/* A term pays at most `steady` in a step, and `once` times the share of the episode's weight that
 * the step uses up; those shares add up to at most 1. This gives `once`. */
static double beyond(const cases *c, double discount, double steady)
{
    double once = 0;
    for (const struct outcome *o = c->items; o < c->items + c->count; o++)
        if (o->reward > steady)
            once = fmax(once, (o->reward - steady) / (1 - discount * (1 - o->ending)));
    return once;
}

/* Lower `bound` to what an `until` lets a term earn, if that is less. */
static posi_status bound_term(const posi_model *model, const posi_rule *term,
                              const posi_rule *until, double weight, double *bound, bool *lowered,
                              posi_error *err)
{
    g_auto(cases) c = {0};
    POSI_TRY(list_cases(&c, term->root, until->root, err));
    double highest = 0, steady = 0;
    for (const struct outcome *o = c.items; o < c.items + c.count; o++) {
        highest = fmax(highest, o->reward);
        steady = o->ending == 0 ? fmax(steady, o->reward) : steady;
    }
    double total = (steady > 0 ? steady * weight : 0) + beyond(&c, model->layout->discount, steady);
    if (highest > 0 && total < fmin(*bound, (1 - 1e-9) * highest * weight)) {
        *bound = total;
        *lowered = true;
    }
    return POSI_OK;
}

/* By the range of a step's mean reward, which knows of the query's size and of the allows. */
static posi_status bound_by_range(const posi_model *model, const bool *kept, double *upper,
                                  posi_error *err)
{
    g_autoptr(posi_model) rest = NULL, means = NULL;
    POSI_TRY(posi_model_keep(model, kept, &rest, err));
    POSI_TRY(posi_model_of_means(rest, &means, err));
    POSI_SCRATCH(const posi_node *, terms, (size_t)means->nrules + 1, err);
    int32_t count = 0;
    POSI_EACH_RULE (rule, means, POSI_STAGE_REWARD)
        terms[count++] = rule->root;
    posi_range range = {means->structure.reward_low, means->structure.reward_high};
    POSI_TRY(posi_terms_narrow(means->layout, means->forest, count, terms, &range, err));
    POSI_TRY(add_up(means, range, &range, err));
    *upper = range.high;
    return POSI_OK;
}

posi_status posi_ceiling_by_cases(const posi_model *model, double *upper, posi_error *err)
{
    double weight, ending = 0, rest;
    bool any = false;
    POSI_TRY(find_most_weight(model, &weight, err));
    POSI_SCRATCH(bool, kept, (size_t)model->nrules + 1, err);
    memset(kept, true, (size_t)model->nrules);
    POSI_TRY(bound_by_range(model, kept, upper, err));
    POSI_EACH_RULE (term, model, POSI_STAGE_REWARD) {
        double bound = INFINITY;
        bool lowered = false;
        POSI_EACH_RULE (until, model, POSI_STAGE_UNTIL) {
            POSI_TRY(posi_budget_forgive(
                bound_term(model, term, until, weight, &bound, &lowered, err), err));
            POSI_TRY(posi_poll(err));
        }
        kept[term - model->rules] = !lowered;
        ending += lowered ? bound : 0;
        any |= lowered;
    }
    if (any) {
        POSI_TRY(bound_by_range(model, kept, &rest, err));
        *upper = fmin(*upper, ending + rest);
    }
    return POSI_OK;
}

static double count_states(const posi_model *model, const bool *kept)
{
    double count = 1;
    POSI_EACH_RULE (rule, model, POSI_STAGE_START)
        for (int32_t t = 0; kept[rule - model->rules] && t < rule->ntargets; t++)
            count *= model->layout->vars[rule->targets[t]].size;
    return count;
}

/* Plan for a term, and for all later ones that need no other rules. They are taken from `left`. */
static posi_status plan_terms(const posi_model *model, int32_t first, bool *left,
                              posi_budget *budget, double *sum, posi_error *err)
{
    size_t nrules = (size_t)model->nrules;
    POSI_SCRATCH(bool, kept, nrules + 1, err);
    kept[first] = true;
    posi_rules_close(model, kept);
    budget->spent += 20.0 * model->nrules;
    if (count_states(model, kept) > MOST_STATES)
        return POSI_OK;
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++) {
        bool within = left[r];
        for (int32_t i = 0; within && i < model->rules[r].nreads; i++) {
            int32_t drawer = model->rule_of[model->rules[r].reads[i]];
            within = drawer < 0 || kept[drawer];
        }
        kept[r] = within;
    }
    g_autoptr(posi_model) part = NULL;
    g_autoptr(posi_known_state) known = NULL;
    budget->spent += 2e3 * model->nrules;
    POSI_TRY(posi_model_keep(model, kept, &part, err));
    POSI_TRY(posi_known_state_solve(part, budget, &known, err));
    if (known->upper == INFINITY)
        return POSI_OK;
    *sum += known->upper;
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++)
        left[r] &= !kept[r];
    return POSI_OK;
}

posi_status posi_ceiling_by_terms(const posi_model *model, posi_budget *budget, double *upper,
                                  posi_error *err)
{
    POSI_SCRATCH(bool, left, (size_t)model->nrules + 1, err);
    memset(left, true, (size_t)model->nrules);
    double sum = 0;
    posi_status status = POSI_OK;
    for (int32_t r = model->first[POSI_STAGE_REWARD];
         r < model->first[POSI_STAGE_UNTIL] && status == POSI_OK && !posi_budget_over(budget); r++)
        status = left[r] ? plan_terms(model, r, left, budget, &sum, err) : POSI_OK;
    POSI_TRY(posi_budget_forgive(status, err));
    *upper = INFINITY;
    if (!memchr(left, false, (size_t)model->nrules))
        return POSI_OK;
    g_autoptr(posi_model) rest = NULL;
    POSI_TRY(posi_model_keep(model, left, &rest, err));
    POSI_TRY(posi_ceiling_by_cases(rest, upper, err));
    *upper += sum;
    return POSI_OK;
}
