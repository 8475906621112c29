/* test_embedding.c - Contexts, sessions and environments, through posi.h alone. */
#include "support.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

static const char pair[] = "model Pair(H = 2) {\n"
                           "  horizon H\n"
                           "  state x[1..2] : {low, high}\n"
                           "  query 1 of x; pick c\n"
                           "  start x[1] ~ low; start x[2] ~ {low: 0.25, high: 0.75}\n"
                           "  for y in x { next y ~ y }\n"
                           "  reward x[c] == high\n"
                           "}\n";

static posi_session *session;

static posi_datum open_pair(void)
{
    posi_datum model;
    OK(posi_session_new(&session, ERR));
    OK(posi_session_model(session, pair, NULL, (posi_datum){0}, &model, ERR));
    return model;
}

static void close_pair(posi_datum model)
{
    posi_session_free(session);
    posi_datum_free(model);
}

static double value_of(posi_datum model, posi_datum policy)
{
    posi_datum worth;
    OK(posi_session_call(session, "evaluate", 2, (posi_datum[]){model, policy}, NULL, &worth, ERR));
    ck_assert(posi_datum_number(posi_datum_field(worth, "exact")));
    double value = posi_datum_number(posi_datum_field(worth, "value"));
    posi_datum_free(worth);
    return value;
}

START_TEST(any_function_can_be_called)
{
    posi_datum model = open_pair(), longer, plan;
    posi_datum arguments[] = {model, posi_datum_of_number(4)};
    OK(posi_session_call(session, "with", 2, arguments, (const char *[]){NULL, "horizon"}, &longer,
                         ERR));
    OK(posi_session_call(session, "solve", 1, &longer, NULL, &plan, ERR));
    ck_assert_int_eq(posi_datum_type_of(plan), POSI_IS_REPORT);
    ck_assert_str_eq(posi_datum_key(plan, 0), "value");
    ck_assert_double_eq(value_of(longer, posi_datum_field(plan, "policy")), 3);
    FAILS(posi_session_call(session, "slove", 0, NULL, NULL, &plan, ERR), POSI_EINPUT, "'solve'");
    FAILS(posi_session_call(session, "with", 2, arguments, (const char *[]){"m", NULL}, &plan, ERR),
          POSI_EINPUT, "needs a name");
    FAILS(posi_session_apply(session, model, 0, NULL, NULL, &plan, ERR), POSI_EINPUT,
          "not a function");
    FAILS(posi_datum_of_string("\xff", &plan, ERR), POSI_EINPUT, "UTF-8");
    FAILS(posi_datum_of_result(plan, &plan, ERR), POSI_EINPUT, "missing");
    ck_assert(!posi_datum_string(model) && !posi_datum_policy(model) && !posi_datum_key(plan, -1));
    ck_assert_int_eq(posi_datum_type_of(posi_datum_at(plan, 99)), POSI_IS_NONE);
    posi_datum_free(plan);
    posi_datum_free(longer);
    close_pair(model);
}
END_TEST

static posi_status second(void *calls, posi_datum arguments G_GNUC_UNUSED,
                          posi_datum named G_GNUC_UNUSED, posi_datum *out, posi_error *err)
{
    *out = posi_datum_of_number(2);
    return --*(int *)calls >= 0 ? POSI_OK : posi_error_set(err, POSI_EINPUT, "no calls are left");
}

static void mark_released(void *calls)
{
    *(int *)calls = 99;
}

START_TEST(a_callback_is_a_policy)
{
    int calls = 2;
    posi_datum model = open_pair(), function, policy, rows;
    posi_callback callback = {"second",      second, &calls,
                              mark_released, true,   (const char *[]){NULL}};
    OK(posi_datum_of_callback(&callback, &function, ERR));
    OK(posi_session_call(session, "policy", 1, &function, NULL, &policy, ERR));
    posi_datum_free(function);
    ck_assert_ptr_null(posi_datum_policy(policy));
    calls = 50;
    ck_assert_double_eq(value_of(model, policy), 1.5);
    calls = 1;
    FAILS(
        posi_session_call(session, "simulate", 2, (posi_datum[]){model, policy}, NULL, &rows, ERR),
        POSI_EINPUT, "no calls are left");
    close_pair(model);
    posi_datum_free(policy);
    ck_assert_int_eq(calls, 99);
}
END_TEST

static void count_notices(void *counts, posi_notice notice, const char *text G_GNUC_UNUSED)
{
    ((int *)counts)[notice]++;
}

static void *solve_elsewhere(void *model)
{
    g_auto(posi_error) err = {0};
    posi_bounds bounds;
    return posi_model_solve(model, 0, 0, &bounds, NULL, &err) == POSI_OK ? model : NULL;
}

START_TEST(a_context_keeps_its_callers_apart)
{
    posi_datum model = open_pair(), policy, result;
    OK(posi_session_call(session, "random", 0, NULL, NULL, &policy, ERR));
    posi_datum too_long[] = {model, policy, posi_datum_of_number(9)};
    posi_datum many[] = {posi_datum_of_number(0), posi_datum_of_number(1e6)};
    int counts[2] = {0};
    posi_context *context = posi_context_new();
    posi_context_listen(context, count_notices, counts);
    posi_context_limit(context, 1 << 20, 1);
    ck_assert_ptr_null(posi_context_enter(context));

    for (int i = 0; i < 2; i++) {
        OK(posi_session_call(session, "simulate", 3, too_long,
                             (const char *[]){NULL, NULL, "steps"}, &result, ERR));
        posi_datum_free(result);
    }
    OK(posi_session_call(session, "print", 1, &model, NULL, &result, ERR));
    ck_assert(counts[POSI_NOTICE_WARNING] == 1 && counts[POSI_NOTICE_OUTPUT] == 1);
    FAILS(posi_session_call(session, "repeat", 2, many, NULL, &result, ERR), POSI_ELIMIT, "memory");

    posi_bounds bounds;
    pthread_t thread;
    void *solved;
    posi_context_interrupt(context);
    FAILS(posi_model_solve(posi_datum_model(model), 0, 0, &bounds, NULL, ERR), POSI_EINTERRUPT, "");
    pthread_create(&thread, NULL, solve_elsewhere, (void *)posi_datum_model(model));
    pthread_join(thread, &solved);
    ck_assert_ptr_nonnull(solved);
    posi_context_reset(context);

    /* What it made outlives it, and its limit goes with it. */
    posi_datum kept;
    OK(posi_session_call(session, "solve", 1, &model, NULL, &kept, ERR));
    posi_context_free(context);
    OK(posi_session_call(session, "repeat", 2, many, NULL, &result, ERR));
    ck_assert_double_eq(value_of(model, posi_datum_field(kept, "policy")), 1.5);
    posi_datum_free(kept);
    posi_datum_free(result);
    posi_datum_free(policy);
    close_pair(model);
}
END_TEST

START_TEST(an_environment_steps_rows_of_integers)
{
    enum { COPIES = 2000, WIDTH = 7, SECOND_QUERY = 1, SECOND_PICK = 3 };
    static int32_t observations[COPIES][WIDTH];
    static int64_t actions[COPIES];
    static double rewards[COPIES];
    static bool terminated[COPIES], truncated[COPIES], illegal[COPIES], masks[COPIES][4];
    posi_env_outcome outcome = {observations[0], rewards, NULL, terminated, truncated, illegal};
    posi_datum model = open_pair(), values;
    posi_env *env;
    OK(posi_env_new(posi_datum_model(model), (posi_env_options){.copies = COPIES}, &env, ERR));
    const posi_env_shape *shape = posi_env_describe(env);
    ck_assert(shape->width == WIDTH && shape->queries == 2 && shape->mask_width == 4);

    posi_variable_entry variable;
    ck_assert(posi_model_variable(posi_datum_model(model), shape->variables[6], &variable));
    ck_assert_str_eq(variable.name, "x[2]");
    OK(posi_model_set(posi_datum_model(model), shape->variables[6], &values, ERR));
    ck_assert_str_eq(posi_datum_string(posi_datum_at(values, 1)), "high");
    posi_datum_free(values);
    close_pair(model);

    FAILS(posi_env_step(env, actions, &outcome, ERR), POSI_EINPUT, "reset");
    posi_env_reset(env, NULL, observations[0]);
    double total = 0;
    for (int decision = 0; decision < 4; decision++) {
        OK(posi_env_masks(env, masks[0], ERR));
        ck_assert(masks[7][0] == (decision % 2 == 0) && !masks[7][2]);
        for (int i = 0; i < COPIES; i++)
            actions[i] = decision % 2 ? SECOND_PICK : SECOND_QUERY;
        OK(posi_env_step(env, actions, &outcome, ERR));
        for (int i = 0; i < COPIES; i++) {
            total += rewards[i];
            ck_assert(rewards[i] == (decision % 2 && observations[i][6] == 2) && !illegal[i] &&
                      terminated[i] == (decision == 3));
        }
    }
    ck_assert_double_eq_tol(total / COPIES, 1.5, 4 * 2 * sqrt(0.25 * 0.75 / COPIES));
    FAILS(posi_env_step(env, actions, &outcome, ERR), POSI_EINPUT, "has ended");
    FAILS(posi_env_seed(env, COPIES, 1, ERR), POSI_EINPUT, "no copy");
    posi_env_free(env);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, any_function_can_be_called);
    tcase_add_test(tests, a_callback_is_a_policy);
    tcase_add_test(tests, a_context_keeps_its_callers_apart);
    tcase_add_test(tests, an_environment_steps_rows_of_integers);
}
