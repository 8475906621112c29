/* baselines.c - The learners that ignore the hidden state: ucb, thompson and q_learning. */
#include "builtins/learn/learner_value.h"
#include "learn/baselines/state.h"

static posi_status finish(posi_call *call, const posi_learner_type *type, posi_baseline settings,
                          posi_value *out, posi_error *err)
{
    g_autoptr(posi_learner) learner = NULL;
    POSI_TRY(posi_learner_new(type, NULL, g_memdup2(&settings, sizeof settings), &learner, err));
    return posi_value_from_learner(call, learner, out, err);
}

static posi_status call_ucb(posi_call *call, posi_value *out, posi_error *err)
{
    return finish(call, &posi_learner_ucb,
                  (posi_baseline){POSI_EXPLORE_BY_BOUND, .window = POSI_BANDIT}, out, err);
}

static posi_status call_thompson(posi_call *call, posi_value *out, posi_error *err)
{
    return finish(call, &posi_learner_thompson,
                  (posi_baseline){POSI_EXPLORE_BY_DRAW, .window = POSI_BANDIT}, out, err);
}

static posi_status call_q_learning(posi_call *call, posi_value *out, posi_error *err)
{
    posi_baseline settings = {POSI_EXPLORE_AT_RANDOM, .chance = NAN, .discount = NAN};
    int64_t window = 1;
    POSI_TRY(posi_arg_whole(call, "window", 0, POSI_LONGEST_WINDOW, &window, err));
    POSI_TRY(posi_arg_between(call, "epsilon", 0, 1, &settings.chance, err));
    POSI_TRY(posi_arg_between(call, "discount", 0, 1, &settings.discount, err));
    settings.window = (int32_t)window;
    return finish(call, &posi_learner_q_learning, settings, out, err);
}

const posi_builtin posi_builtins_baselines[] = {
    {"ucb", "name = none", call_ucb, 0,
     "A baseline learner that ignores the hidden state: it makes the choice with the highest upper "
     "confidence bound on a step's reward."},
    {"thompson", "name = none", call_thompson, 0,
     "A baseline learner that ignores the hidden state: it draws each choice's mean reward from a "
     "Beta posterior, and makes the best."},
    {"q_learning", "window = 1, epsilon = none, discount = none, name = none", call_q_learning, 0,
     "A baseline learner that takes the latest `window` steps for the state, and chooses at random "
     "with the chance `epsilon`."},
    {0}};
