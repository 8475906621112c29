/* test_run.c - The environment, against closed forms and the filter. */
#include "belief/filter.h"
#include "model/step.h"
#include "models.h"
#include "run/environment.h"

#include <math.h>

enum { MOST_VARIABLES = 32 };

static const char source[] =
    "model M() {\n horizon 2\n state x[1..2] : {0, 1}\n visible seen : {0, 1}\n query 1 of x\n"
    " action go : {0, 1}\n start seen ~ 0\n next seen ~ go\n"
    " for i in 1..2 {\n start x[i] ~ bernoulli(0.25 * i)\n next x[i] ~ 1 - x[i]\n }\n"
    " emit hint : {0, 1} ~ bernoulli(0.1 + 0.8 * x[2])\n"
    " feedback ack : {0, 1} ~ bernoulli(0.2 + 0.6 * x[2])\n"
    " reward go * (1 + 2 * x[2])\n until x[1] == 1 and x[2] == 1\n}";

static int32_t *cell(const posi_model *model, int32_t *row, const char *name)
{
    return &row[posi_layout_find(model->layout, name)];
}

/* Query the first sub-state, and go. */
static void play_step(posi_environment *env, int32_t *row)
{
    posi_environment_open(env, row);
    *cell(env->model, row, "queried(x[1])") = 1;
    *cell(env->model, row, "queried(x[2])") = 0;
    posi_environment_query(env, row);
    ck_assert_int_eq(*cell(env->model, row, "x[1]"), *cell(env->model, env->frame, "x[1]"));
    ck_assert_int_ne(*cell(env->model, row, "hint"), POSI_UNSEEN);
    ck_assert_int_eq(*cell(env->model, row, "ack"), POSI_UNSEEN);
    *cell(env->model, row, "go") = 1;
    posi_environment_act(env, row);
    ck_assert_int_eq(*cell(env->model, row, "x[2]"), POSI_UNSEEN);
    ck_assert_int_ne(*cell(env->model, row, "ack"), POSI_UNSEEN);
    ck_assert_int_eq(*cell(env->model, row, "seen'"), env->done ? POSI_UNSEEN : 1);
}

static double play_episode(posi_environment *env)
{
    int32_t row[MOST_VARIABLES];
    posi_environment_reset(env);
    for (double total = 0;; posi_step_shift(env->model->layout, env->frame)) {
        play_step(env, row);
        total += env->reward;
        if (env->done)
            return total;
    }
}

/* The first step pays 2 on average. The second pays 3 if x[2] began at 0, and otherwise 1 unless
 * x[1] began at 1 too. */
START_TEST(an_environment_is_enumerated_and_sampled_alike)
{
    const double value = 2 + 0.5 * 3 + 0.5 * 0.75;
    int32_t frame[MOST_VARIABLES];
    g_auto(posi_chooser) all = {0};
    posi_environment env = {test_model(source, "M"), frame, &all, .steps = 2};
    double mean = 0;
    do {
        double total = play_episode(&env);
        mean += posi_chooser_weight(&all) * total;
    } while (posi_chooser_next(&all));
    ck_assert_double_eq_tol(mean, value, 1e-12);

    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(1, 0, &rng, ERR));
    env.chooser = &(posi_chooser){.rng = rng};
    mean = 0;
    for (int i = 0; i < 4000; i++)
        mean += play_episode(&env) / 4000;
    ck_assert_double_eq_tol(mean, value, 0.03);
}
END_TEST

/* The mean of 1 / P(row) over all outcomes is the number of rows that can occur: 2 * 2 * 2 with
 * x[1], hint and ack, and 2 * 2 more in which the episode ends. */
START_TEST(the_filter_gives_each_row_the_environment_s_probability)
{
    const posi_model *model = test_model(source, "M");
    int32_t frame[MOST_VARIABLES], row[MOST_VARIABLES];
    g_auto(posi_chooser) all = {0};
    g_autoptr(posi_filter) filter = NULL;
    posi_environment env = {model, frame, &all, .steps = 2};
    OK(posi_filter_new(model, &filter, ERR));
    double rows = 0, belief[MOST_VARIABLES];
    do {
        posi_environment_reset(&env);
        play_step(&env, row);
        *cell(model, row, "seen'") = 1;
        double weight = posi_chooser_weight(&all), log_prob;
        for (posi_stage stage = POSI_STAGE_START; stage <= POSI_STAGE_MOVE; stage++) {
            OK(posi_filter_update(filter, stage, row, NULL, belief, &log_prob, ERR));
            weight /= exp(log_prob);
        }
        rows += weight;
    } while (posi_chooser_next(&all));
    ck_assert_double_eq_tol(rows, 12, 1e-9);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, an_environment_is_enumerated_and_sampled_alike);
    tcase_add_test(tests, the_filter_gives_each_row_the_environment_s_probability);
}
