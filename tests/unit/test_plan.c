/* test_plan.c - The methods for many sub-states, against each other and the joint search. */
#include "base/process.h"
#include "model/archive.h"
#include "model/symmetry.h"
#include "models.h"
#include "plan/factored/exact.h"
#include "plan/joint/search.h"
#include "plan/named/policies.h"
#include "plan/named/saved.h"
#include "plan/solve.h"
#include "plan/solver.h"
#include "run/evaluate.h"
#include "run/random_policy.h"

#include <math.h>
#include <signal.h>

/* A restless bandit whose features and numbers all follow from `seed`. */
static const char bandit[] =
    "fn unit(seed, key) = (abs(seed * 12.9898 + key * 78.233)^1.7 * 437.585) % 1\n"
    "model Bandit(seed, H = 3, g = 1) {\n"
    "  fn has(key, chance) = unit(seed, key) < chance\n"
    "  fn chances(key, size) = weighted(1..size, [unit(seed, key + v)^2 + 0.01 for v in 1..size])\n"
    "  let steered = has(1, 0.25); let noisy = has(2, 0.2); let picking = has(3, 0.5)\n"
    "  let varying = has(4, 0.25) and H < inf; let restless = has(5, 0.5); let late = has(6, 0.2)\n"
    "  let alike = has(7, 0.3); let most = 1 + has(8, 0.5); let size = 2 + has(9, 0.3)\n"
    "  horizon H\n"
    "  discount if g == 1 and has(10, 0.3) then 0.8 else g\n"
    "  state x[1..3] : 1..size\n"
    "  query (if has(11, 0.3) then 0 else most)..most of x\n"
    "  if noisy { emit o : bool ~ bernoulli(0.1 + 0.25 * x[1]) }\n"
    "  pick c\n"
    "  action a : 1..(1 + (steered or has(12, 0.4)))\n"
    "  let odd = if varying then step % 2 else 0\n"
    "  for i in 1..3 {\n"
    "    let arm = if alike then 1000 else 1000 * i\n"
    "    start x[i] ~ chances(50 * i, size)\n"
    "    next x[i] ~ chances(arm + 10 * x[i] + 40 * odd + (if steered then 100 * a else 0) +\n"
    "                        (if restless then 400 * queried(x[i]) else 0), size)\n"
    "    let paid = if late then x[i]' else x[i]\n"
    "    let used = if picking then picked(x[i]) else queried(x[i])\n"
    "    reward if used then 2 * unit(seed, arm + 700 + 7 * paid + 3 * a + odd) - 0.5\n"
    "           else if restless then 0.3 * unit(seed, arm + 800 + paid) else 0\n"
    "  }\n"
    "  if has(13, 0.2) { feedback f : bool ~ bernoulli(0.3 * x[2]') }\n"
    "}\n";

static const posi_model *make_bandit(int seed, const char *more)
{
    g_autofree char *call = g_strdup_printf("Bandit(%d%s)", seed, more);
    return test_model(bandit, call);
}

START_TEST(exact_search_agrees_with_the_joint_search)
{
    const posi_model *model = make_bandit(_i, "");
    g_autoptr(posi_policy) policy = NULL;
    g_auto(posi_solution) joint = {0};
    double value;
    OK(posi_exact_solve(model, posi_budget_new(1e10, INFINITY), &value, &policy, ERR));
    OK(posi_search(model, NULL, &joint, ERR));
    ck_assert(joint.exact);
    ck_assert_double_eq_tol(value, joint.lower, 1e-8);
    ck_assert_double_eq_tol(test_exact_value(model, policy), value, 1e-10);
    test_simulation(model, policy, value);
    test_saved_copy(model, policy, value);
}
END_TEST

START_TEST(policies_and_relaxation_enclose_the_optimum)
{
    const posi_model *model = make_bandit(_i, "");
    g_autoptr(posi_policy) optimal = NULL;
    double optimum;
    OK(posi_exact_solve(model, posi_budget_new(1e10, INFINITY), &optimum, &optimal, ERR));
    ck_assert_double_ge(test_relaxed_bound(model, 1e8), optimum - 1e-9);
    for (int which = 0; which < 3; which++) {
        g_autoptr(posi_policy) policy = NULL;
        if (which == 0)
            OK(posi_policy_random(&policy, ERR));
        else if (which == 1)
            OK(posi_policy_myopic(model, &policy, ERR));
        else if (posi_policy_whittle(model, &policy, ERR) != POSI_OK)
            FAILS(test_error.status, POSI_EINPUT, "reads an action");
        if (!policy)
            continue;
        double value = test_exact_value(model, policy);
        ck_assert_double_le(value, optimum + 1e-9);
        test_simulation(model, policy, value);
        test_saved_copy(model, policy, value);
    }
}
END_TEST

START_TEST(endless_relaxation_is_above_the_joint_lower_bound)
{
    const posi_model *model = make_bandit(_i, ", inf, 0.6");
    g_auto(posi_solution) joint = {0};
    OK(posi_search(model, &(posi_solve_options){.work = 2e7}, &joint, ERR));
    ck_assert_double_ge(test_relaxed_bound(model, 1e8), joint.lower - 1e-9);
    /* So little work cuts the chains short. */
    ck_assert_double_ge(test_relaxed_bound(model, 4e5), joint.lower - 1e-9);
}
END_TEST

/* With too little work for an exact answer, whichever method is left must still be honest. */
START_TEST(starved_solve_encloses_the_optimum)
{
    const posi_model *model = make_bandit(_i, "");
    g_auto(posi_solution) full = {0};
    OK(posi_solve(model, NULL, &full, ERR));
    ck_assert(full.exact);
    for (int digits = 2; digits <= 6; digits++) {
        g_auto(posi_solution) rough = {0};
        OK(posi_solve(model, &(posi_solve_options){.work = pow(10, digits)}, &rough, ERR));
        ck_assert_double_ge(rough.upper, full.lower - 1e-8);
        ck_assert_double_ge(test_exact_value(model, rough.policy), rough.lower - 1e-8);
    }
}
END_TEST

START_TEST(identical_sub_states_are_found)
{
    const posi_model *model = test_model(
        "import \"channels\"", "Channels([0.9, 0.8, 0.9, 0.8, 0.9], [0.3, 0.2, 0.3, 0.1, 0.3])");
    int32_t twins[5], expected[] = {-1, -1, 0, -1, 2};
    OK(posi_symmetry_twins(model, twins, ERR));
    ck_assert_mem_eq(twins, expected, sizeof twins);
}
END_TEST

START_TEST(batches_pool_to_the_whole_sample)
{
    const posi_model *model = make_bandit(1, "");
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL, same = NULL;
    posi_evaluation whole;
    g_auto(posi_returns) pooled = {0};
    OK(posi_policy_random(&policy, ERR));
    OK(posi_player_open(policy, model->layout, model, &player, ERR));
    OK(posi_random_new(1, 0, &rng, ERR));
    OK(posi_random_new(1, 0, &same, ERR));
    OK(posi_evaluate_sampled(model, player, 20, same, &whole, ERR));
    for (int size = 2; size <= 6; size++)
        OK(posi_returns_add(&pooled, model, player, size, rng, ERR));
    ck_assert_double_eq(pooled.tally.mean, whole.value);
    ck_assert_double_eq(posi_tally_error(&pooled.tally), whole.error);
}
END_TEST

START_TEST(interrupt_gives_the_bounds_so_far)
{
    const posi_model *model = test_model("import \"channels\"", "Channels");
    g_auto(posi_solution) solution = {0};
    posi_interrupt_install();
    ck_assert_int_eq(raise(SIGINT), 0);
    FAILS(posi_solve(model, NULL, &solution, ERR), POSI_EINTERRUPT, "");
    OK(posi_solve(model, &(posi_solve_options){.attended = true}, &solution, ERR));
    ck_assert_int_eq(solution.stopped, POSI_STOP_INTERRUPT);
    ck_assert(solution.lower < 5.383 && solution.upper > 5.384 && solution.policy);
    ck_assert(posi_interrupted());
    posi_interrupt_clear();
}
END_TEST

START_TEST(bounds_that_cross_are_reported)
{
    const posi_model *model = test_model("import \"channels\"", "Channels");
    double upper = 5;
    OK(posi_bounds_order(model, 5 + 1e-12, &upper, ERR));
    ck_assert_double_eq(upper, 5 + 1e-12);
    FAILS(posi_bounds_order(model, 5 + 1e-7, &upper, ERR), POSI_EFAILED, "cross");
    FAILS(posi_bounds_order(model, NAN, &upper, ERR), POSI_EFAILED, "cross");
}
END_TEST

START_TEST(memory_limit_gives_the_bounds_so_far)
{
    const posi_model *model = test_model("import \"channels\"", "Channels(H = 60)");
    g_auto(posi_solution) solution = {0};
    size_t limit = posi_memory_limit();
    posi_memory_set_limit(posi_memory_used() + 300000);
    OK(posi_solve(model, &(posi_solve_options){.work = 2e8}, &solution, ERR));
    posi_memory_set_limit(limit);
    ck_assert_int_eq(solution.stopped, POSI_STOP_MEMORY);
    /* Following the best channel earns 0.75 a step. */
    ck_assert(solution.lower >= 45 - 1e-9 && solution.upper <= 60 && !solution.exact);
}
END_TEST

/* Whichever cell of a saved controller is changed, it is refused or it plays legally. */
START_TEST(damaged_controller_is_refused_or_legal)
{
    const posi_model *model = test_model("import \"channels\"", "Channels(H = 2)");
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(json_t) packed = NULL;
    double optimum;
    int refused = 0;
    OK(posi_exact_solve(model, posi_budget_new(1e9, INFINITY), &optimum, &policy, ERR));
    OK(posi_policy_pack(policy, &packed, ERR));
    json_object_del(packed, "model");
    json_t *nodes = json_object_get(packed, "nodes");
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        for (size_t j = 0; j < json_array_size(json_array_get(nodes, i)); j++) {
            json_t *cell = json_array_get(json_array_get(nodes, i), j);
            json_int_t kept = json_integer_value(cell);
            for (json_int_t change = -2; change <= 2; change++) {
                g_autoptr(posi_policy) copy = NULL;
                g_auto(posi_error) err = {0};
                json_integer_set(cell, kept + change);
                if (posi_policy_unpack(packed, model, &copy, &err) == POSI_OK)
                    ck_assert_double_le(test_exact_value(model, copy), optimum + 1e-12);
                refused += err.status == POSI_EINPUT;
            }
            json_integer_set(cell, kept);
        }
    }
    ck_assert_int_gt(refused, 100);
    g_autoptr(posi_policy) none = NULL;
    FAILS(posi_policy_unpack(packed, NULL, &none, ERR), POSI_EINPUT, "no model");
    json_object_del(packed, "nodes");
    FAILS(posi_policy_unpack(packed, model, &none, ERR), POSI_EINPUT, "`nodes`");
    json_object_set_new(packed, "kind", json_string("oracle"));
    FAILS(posi_policy_unpack(packed, model, &none, ERR), POSI_EINPUT, "oracle");
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, exact_search_agrees_with_the_joint_search, 0, 40);
    tcase_add_loop_test(tests, policies_and_relaxation_enclose_the_optimum, 0, 60);
    tcase_add_loop_test(tests, endless_relaxation_is_above_the_joint_lower_bound, 0, 15);
    tcase_add_loop_test(tests, starved_solve_encloses_the_optimum, 0, 15);
    tcase_add_test(tests, identical_sub_states_are_found);
    tcase_add_test(tests, batches_pool_to_the_whole_sample);
    tcase_add_test(tests, interrupt_gives_the_bounds_so_far);
    tcase_add_test(tests, bounds_that_cross_are_reported);
    tcase_add_test(tests, memory_limit_gives_the_bounds_so_far);
    tcase_add_test(tests, damaged_controller_is_refused_or_legal);
}
