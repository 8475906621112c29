/* learn.c - The table of the builtins that run learners, and of the papers' learners that need no
 * class of models. */
#include "builtins/learn/experiment.h"
#include "builtins/learn/learner_value.h"
#include "builtins/learn/results.h"
#include "builtins/learn/script_learner.h"
#include "experiment/experiment.h"
#include "learn/following/exp_weights.h"
#include "learn/methods/explore_commit.h"

#include <string.h>

/* Read a rate, which is also a mixing weight. */
static posi_status read_eta(posi_call *call, const char *name, double *eta, posi_error *err)
{
    POSI_TRY(posi_arg_number(call, name, eta, err));
    if (posi_arg_given(call, name) && !(*eta > 0 && *eta <= 1))
        return posi_arg_wrong(call, name, "above 0 and at most 1", err);
    return POSI_OK;
}

static posi_status make_following(posi_call *call, const posi_learner_type *type,
                                  posi_exp_weights settings, posi_value *out, posi_error *err)
{
    settings.bonus = POSI_UCB_BONUS;
    POSI_TRY(read_eta(call, "eta1", &settings.eta1, err));
    if (type != &posi_learner_oiposl)
        POSI_TRY(read_eta(call, "eta2", &settings.eta2, err));
    POSI_TRY(posi_arg_between(call, "bonus", 0, 1e6, &settings.bonus, err));
    g_autoptr(posi_learner) learner = NULL;
    POSI_TRY(posi_exp_weights_new(type, settings, &learner, err));
    return posi_value_from_learner(call, learner, out, err);
}

static posi_status call_oipol(posi_call *call, posi_value *out, posi_error *err)
{
    return make_following(call, &posi_learner_oipol, (posi_exp_weights){0}, out, err);
}

static posi_status call_oiposl(posi_call *call, posi_value *out, posi_error *err)
{
    const char *redraw = NULL;
    POSI_TRY(posi_arg_string(call, "redraw", &redraw, err));
    posi_exp_weights settings = {.each_step = strcmp(redraw, "step") == 0};
    if (!settings.each_step && strcmp(redraw, "episode") != 0)
        return posi_arg_wrong(call, "redraw", "\"episode\" or \"step\"", err);
    return make_following(call, &posi_learner_oiposl, settings, out, err);
}

static posi_status call_pdol(posi_call *call, posi_value *out, posi_error *err)
{
    posi_exp_weights settings = {0};
    POSI_TRY(posi_arg_whole(call, "epoch", 1, POSI_MAX_EPISODES, &settings.epoch, err));
    return make_following(call, &posi_learner_pdol, settings, out, err);
}

static posi_status call_explore_commit(posi_call *call, posi_value *out, posi_error *err)
{
    int64_t explore = 0;
    g_autoptr(posi_learner) learner = NULL;
    POSI_TRY(posi_arg_whole(call, "explore", 1, POSI_MAX_EPISODES, &explore, err));
    POSI_TRY(posi_explore_commit_new(explore, &learner, err));
    return posi_value_from_learner(call, learner, out, err);
}

/* Lists of results may nest, as from a comprehension over calls of learn(). */
static posi_status gather_results(posi_call *call, posi_value value, posi_value *all,
                                  posi_error *err)
{
    if (value.type != POSI_LIST || posi_list_count(value) == 0)
        return posi_value_is_results(value)
                   ? posi_list_push(all, posi_value_ref(value), err)
                   : posi_arg_wrong(call, "results", "what learn() returns", err);
    for (int64_t i = 0; i < posi_list_count(value); i++)
        POSI_TRY(gather_results(call, posi_list_at(value, i), all, err));
    return POSI_OK;
}

static posi_status call_tabulate(posi_call *call, posi_value *out, posi_error *err)
{
    g_auto(posi_value) all = {0};
    POSI_TRY(posi_list_new(0, &all, err));
    POSI_TRY(gather_results(call, posi_arg(call, "results"), &all, err));
    bool curves = strcmp(call->builtin->name, "curves") == 0;
    return curves ? posi_results_curves(all, out, err) : posi_results_table(all, out, err);
}

const posi_builtin posi_builtins_learn[] = {
    {"learn",
     "m, learner, episodes = none, runs = 1, seed = none, known_reward = true, exact = none, "
     "steps = none, every = none, trace = none, seconds = none, optimum = none",
     posi_call_learn, 0,
     "Run a learner on a model, and measure its regret against the optimum and against "
     "best_fixed(). With a list of models or of learners, gives a list with a result for each "
     "pair. A policy may stand for a learner. A model with the average objective is learned in one "
     "unbroken run of `steps`, whose rewards arrive after each stretch of `every`. `trace` gives "
     "measured states, `seconds` stops it early, and `optimum` gives the comparator."},
    {"summary", "results", call_tabulate, 0,
     "A table with a row for each result of learn(): the model's parameters, the mean regrets with "
     "their 95% intervals, the slopes and the gap."},
    {"curves", "results", call_tabulate, 0,
     "The regret curves of results of learn() as one table, with the learner and the model's "
     "parameters in each row."},
    {"oipol", "eta1 = none, eta2 = none, bonus = none, name = none", call_oipol, 0,
     "The learner OIPOL, which finds the best single sub-state to follow by querying a leader and "
     "followers."},
    {"oiposl", "eta1 = none, bonus = none, redraw = \"episode\", name = none", call_oiposl, 0,
     "The learner OIPOSL, which finds the best single sub-state to follow with one query. It draws "
     "the sub-state anew in each \"episode\" or \"step\"."},
    {"pdol", "epoch = none, eta1 = none, eta2 = none, bonus = none, name = none", call_pdol, 0,
     "The variant of OIPOL that keeps a leader for `epoch` episodes, and so rarely changes its "
     "query. Its result adds `switches`."},
    {"explore_commit", "explore = none, name = none", call_explore_commit, 0,
     "A baseline learner: play at random for `explore` episodes or steps, by default K^(2/3); then "
     "estimate "
     "the model once and play its optimal policy."},
    {"learner",
     "name = none, init = none, plan = none, update = none, recommend = none, every = none",
     posi_call_learner, 0,
     "A learner written in the language. init(shape) gives its memory, plan(memory, k) the policy "
     "for episode k, update(memory, episode) the new memory, and recommend(memory) the final "
     "policy. In an unbroken run, stretches of `every` steps stand for episodes."},
    {"expected_reward", "shape, row", posi_call_expected_reward, 0,
     "For a learner: the mean reward of a step, given as a row of an episode table."},
    {"legal_queries", "shape, row", posi_call_legal, 0,
     "The queries that a model or a learner's shape allows, given the step and the visible "
     "sub-states in a row such as `view.now`."},
    {"legal_acts", "shape, row", posi_call_legal, 0,
     "The acts that a model or a learner's shape allows, as records, after the query and the sight "
     "in a row such as `view.now`."},
    {0}};
