/* test_modelling.c - Confidence sets, posteriors and E2D's program, against closed forms. */
#include "builtins/learn/learner_value.h"
#include "config.h"
#include "learn/model_based/e2d_program.h"
#include "learn/model_based/state.h"
#include "model/digest.h"
#include "models.h"
#include "run/simulate.h"

#include <gsl/gsl_sf_gamma.h>
#include <gsl/gsl_statistics.h>
#include <string.h>

static const char *const coin = "model Coin(p, H = 1) {\n"
                                "  horizon H\n"
                                "  state x : 0..1\n"
                                "  start x ~ bernoulli(p)\n"
                                "  next x ~ 0\n"
                                "  query 1 of x\n"
                                "  reward x\n"
                                "}\n"
                                "import \"fading\"\n";

/* One run of a learner, driven by hand. */
typedef struct {
    const posi_learner *learner;
    posi_shape *shape;
    posi_task task;
    gsl_rng *nature;
    posi_simulator *simulator;
    void *state;
    posi_candidates *candidates;
} trial;

static void trial_start(trial *t, const posi_model *truth, const char *learner, uint64_t seed)
{
    t->learner = posi_value_learner(test_value("", learner));
    OK(posi_shape_new(truth, true, &t->shape, ERR));
    t->task = (posi_task){.shape = t->shape, .episodes = 1000};
    OK(posi_random_new(seed, 0, &t->task.rng, ERR));
    OK(posi_random_new(seed, 1, &t->nature, ERR));
    OK(posi_simulator_new(truth, &t->simulator, ERR));
    OK(t->learner->type->create(t->learner, &t->task, &t->state, ERR));
    t->candidates = t->state;
}

static void trial_clear(trial *t)
{
    t->learner->type->destroy(t->state);
    posi_simulator_free(t->simulator);
    gsl_rng_free(t->nature);
    gsl_rng_free(t->task.rng);
    posi_shape_free(t->shape);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(trial, trial_clear)

/* Plan and play an episode, and return its return. */
static double play(trial *t, int64_t k)
{
    posi_offer offer = {0};
    g_autoptr(posi_player) player = NULL;
    OK(t->learner->type->plan(t->state, k, &offer, ERR));
    OK(posi_player_open(offer.policy, t->shape->layout, NULL, &player, ERR));
    OK(posi_simulator_play(t->simulator, player, t->shape->layout->horizon, t->nature, ERR));
    OK(t->learner->type->update(t->state, &t->simulator->episode, ERR));
    return t->simulator->total;
}

/* The share of runs in which omle_posi ever chooses a model of less value than the first, which is
 * the true one and the most valuable: exactly those in which its confidence set lost it. */
static double share_that_lose_the_truth(const char *learner)
{
    enum { RUNS = 400, EPISODES = 150 };
    const posi_model *truth = test_model("", "class[1]");
    int lost = 0;
    for (int seed = 0; seed < RUNS; seed++) {
        g_auto(trial) t = {0};
        trial_start(&t, truth, learner, seed);
        bool kept = true;
        for (int k = 0; k < EPISODES && kept; k++) {
            play(&t, k);
            kept = ((posi_model_based_state *)t.state)->chosen->model == truth;
        }
        lost += !kept;
    }
    return (double)lost / RUNS;
}

START_TEST(the_confidence_set_keeps_the_truth_at_the_stated_rate)
{
    test_value(coin, "0");
    test_value("let class = [Coin(p) for p in [2 / 3, 1 / 3]]\n"
               "let usual = omle_posi(class)\n"
               "let tight = omle_posi(class, beta = 1.5 * log(2))",
               "0");
    /* The log-likelihood ratio is a walk in steps of log 2 that rises with chance 1/3, so it ever
     * climbs n steps with chance 2^-n. log(2 / 0.05) is 5.3 steps. Three standard errors. */
    double usual = share_that_lose_the_truth("usual");
    ck_assert_double_le(usual, 0.05);
    ck_assert_double_eq_tol(usual, 1.0 / 64, 0.019);
    ck_assert_double_eq_tol(share_that_lose_the_truth("tight"), 1.0 / 4, 0.065);
}
END_TEST

START_TEST(it_keeps_the_truth_when_the_state_is_partly_seen)
{
    test_value(coin, "0");
    test_value("let rivals = [Fading(2, a, i, 3) for a in [0.8, 0.85] for i in [0.13, 0.2]]\n"
               "let class = concat([Fading(2, 0.85, 0.1, 3)], rivals)\n"
               "let usual = omle_posi(class)",
               "0");
    ck_assert_double_le(share_that_lose_the_truth("usual"), 0.05);
    ck_assert_double_gt(share_that_lose_the_truth("omle_posi(class, beta = 0.1)"), 0.5);
}
END_TEST

START_TEST(a_list_is_weighed_by_its_tempered_posterior)
{
    g_auto(trial) t = {0};
    trial_start(&t, test_model(coin, "Coin(0.6)"),
                "mops([Coin(0.3), Coin(0.6), Coin(0.9)], eta = 0.25, prior = [1, 3, 0])", 1);
    double heads = 0;
    for (int k = 0; k < 20; k++)
        heads += play(&t, k);
    OK(posi_candidates_weigh(t.candidates, 1, ERR));
    posi_candidates_normalise(t.candidates);
    double odds = 3 * pow(pow(0.6 / 0.3, heads) * pow(0.4 / 0.7, 20 - heads), 0.25);
    ck_assert_double_eq_tol(t.candidates->log_weights[1], odds / (1 + odds), 1e-12);
    ck_assert_double_eq(t.candidates->log_weights[2], 0);
}
END_TEST

static const char *const samplers[] = {"psrl(prior = 1, growth = 1)",
                                       "psrl(family(Coin, p = between(0, 1)), growth = 1)"};

START_TEST(draws_follow_the_beta_posterior)
{
    enum { EPISODES = 12, DRAWS = 600 };
    g_auto(trial) t = {0};
    trial_start(&t, test_model(coin, "Coin(0.7)"), samplers[_i], 1);
    double a = 1, draws[DRAWS];
    for (int k = 0; k < EPISODES; k++)
        a += play(&t, k);
    posi_estimator *e = t.candidates->evidence.estimator;
    for (int i = 0; i < DRAWS; i++) {
        OK(e->type->sample_posterior(e, 1, t.candidates->drawn, ERR));
        /* The tables start with the chance of 0. */
        draws[i] = t.candidates->drawn[_i == 0 ? 1 : 0];
    }
    double mean = a / (EPISODES + 2), spread = sqrt(mean * (1 - mean) / (EPISODES + 3));
    /* Four standard errors. */
    ck_assert_double_eq_tol(gsl_stats_mean(draws, 1, DRAWS), mean, 4 * spread / sqrt(DRAWS));
    ck_assert_double_eq_tol(gsl_stats_sd(draws, 1, DRAWS), spread, 4 * spread / sqrt(2 * DRAWS));
}
END_TEST

/* After n heads and no tails, the prior Beta(c, c) weighs B(c + n, c) / B(c, c), and gives tails
 * the chance c / (2 c + n). */
START_TEST(the_default_prior_is_a_mixture_of_three)
{
    enum { HEADS = 3, DRAWS = 1500 };
    const double choices[] = {1, 0.3, 0.1};
    g_auto(trial) t = {0};
    trial_start(&t, test_model(coin, "Coin(1)"), "psrl()", 1);
    for (int k = 0; k < HEADS; k++)
        play(&t, k);
    double total = 0, tails = 0, draws[DRAWS];
    for (size_t i = 0; i < G_N_ELEMENTS(choices); i++) {
        double c = choices[i], weight = gsl_sf_beta(c + HEADS, c) / gsl_sf_beta(c, c);
        total += weight;
        tails += weight * c / (2 * c + HEADS);
    }
    for (int i = 0; i < DRAWS; i++) {
        OK(t.candidates->evidence.estimator->type->sample_posterior(
            t.candidates->evidence.estimator, 1, t.candidates->drawn, ERR));
        draws[i] = t.candidates->drawn[0];
    }
    ck_assert_double_eq_tol(gsl_stats_mean(draws, 1, DRAWS), tails / total,
                            4 * gsl_stats_sd(draws, 1, DRAWS) / sqrt(DRAWS));
}
END_TEST

static const char *const learners[] = {"psrl()",           "psrl(class)",     "psrl(smooth)",
                                       "omle_posi(class)", "omle_posi(free)", "omle_posi(smooth)",
                                       "omle(free)",       "mops(class)",     "mops(free)",
#ifdef HAVE_GLPK
                                       "e2d(class)",       "e2d(smooth)"
#endif
};

/* Two runs have different true models but are fed the same episodes. Anything that reached a
 * learner from its true model, or from the one that `tables` was given, would set them apart. */
START_TEST(no_learner_can_reach_the_true_probabilities)
{
    test_value(coin, "0");
    const posi_model *one = test_model("let class = [Fading(2, a, 0.3, 2) for a in [0.6, 0.9]]\n"
                                       "let smooth = family(Fading, n = 2, H = 2, "
                                       "accuracy = between(0.5, 1))\n"
                                       "let free = tables(Fading(2, 0.9, 0.1, 2))",
                                       "Fading(2, 0.9, 0.1, 2)");
    g_auto(trial) a = {0}, b = {0};
    trial_start(&a, one, learners[_i], 1);
    const posi_model *two =
        test_model("let free = tables(Fading(2, 0.6, 0.4, 2))", "Fading(2, 0.6, 0.4, 2)");
    trial_start(&b, two, learners[_i], 1);
    posi_simulator_free(b.simulator);
    OK(posi_simulator_new(one, &b.simulator, ERR));
    for (int k = 0; k < 12; k++) {
        play(&a, k);
        play(&b, k);
        ck_assert_mem_eq(a.simulator->episode.cells, b.simulator->episode.cells,
                         2 * sizeof(int32_t) * one->layout->width);
        ck_assert_int_eq(a.candidates->count, b.candidates->count);
        g_autofree char *first = NULL, *second = NULL;
        OK(posi_model_digest(a.candidates->members[0]->model, &first, ERR));
        OK(posi_model_digest(b.candidates->members[0]->model, &second, ERR));
        ck_assert_str_eq(first, second);
    }
}
END_TEST

START_TEST(members_are_planned_when_needed_and_once)
{
    g_auto(trial) t = {0}, other = {0};
    test_value(coin, "0");
    const posi_model *truth =
        test_model("let class = [Coin(p) for p in linspace(0.1, 0.9, 20)]", "Coin(0.5)");
    trial_start(&t, truth, "psrl(class)", 1);
    trial_start(&other, truth, "omle(class)", 1);
    play(&t, 0);
    int planned = 0;
    for (int32_t i = 0; i < t.candidates->count; i++) {
        planned += t.candidates->members[i]->policy != NULL;
        ck_assert_ptr_eq(t.candidates->members[i], other.candidates->members[i]);
    }
    ck_assert_int_eq(planned, 1);
}
END_TEST

/* Each of two models loses 1 and 2 by the other's plan. The first exploring policy gains 0.4
 * against model 1 and the second 0.1 against model 2. With x = p_out[0] and y = p_exp[0] the risks
 * are (1 - x) - 0.4 gamma y   and   2 x - 0.1 gamma (1 - y). At the optimum they are equal, and so
 * both are (2 - gamma (0.1 + 0.7 y)) / 3. That is least at y = 1, where with gamma = 1 it is 0.4,
 * and x = 0.2. With gamma = 5, y = 1 would need x < 0, so x = 0 and 1 - 2 y = -0.5 (1 - y): y =
 * 0.6, and the risk is -0.2. */
START_TEST(the_program_of_e2d_matches_a_case_worked_by_hand)
{
    const double regrets[] = {0, 1, 2, 0}, gains[] = {0.4, 0, 0, 0.1};
    const double cases[][4] = {{1, 0.2, 1, 0.4}, {5, 0, 0.6, -0.2}};
    posi_e2d_program program = {2, 2, 2, regrets, gains, cases[_i][0]};
    double p_out[2], p_exp[2], risk;
#ifdef HAVE_GLPK
    OK(posi_e2d_program_solve(&program, p_out, p_exp, &risk, ERR));
    ck_assert_double_eq_tol(p_out[0], cases[_i][1], 1e-9);
    ck_assert_double_eq_tol(p_exp[0], cases[_i][2], 1e-9);
    ck_assert_double_eq_tol(risk, cases[_i][3], 1e-9);
#else
    FAILS(posi_e2d_program_solve(&program, p_out, p_exp, &risk, ERR), POSI_EINPUT, "libglpk-dev");
#endif
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, the_confidence_set_keeps_the_truth_at_the_stated_rate);
    tcase_add_test(tests, it_keeps_the_truth_when_the_state_is_partly_seen);
    tcase_add_test(tests, a_list_is_weighed_by_its_tempered_posterior);
    tcase_add_loop_test(tests, draws_follow_the_beta_posterior, 0, G_N_ELEMENTS(samplers));
    tcase_add_test(tests, the_default_prior_is_a_mixture_of_three);
    tcase_add_loop_test(tests, no_learner_can_reach_the_true_probabilities, 0,
                        G_N_ELEMENTS(learners));
    tcase_add_test(tests, members_are_planned_when_needed_and_once);
    tcase_add_loop_test(tests, the_program_of_e2d_matches_a_case_worked_by_hand, 0, 2);
}
