/* test_arms.c - The relaxation and the arms' policies on small models, against exact optima. */
#include "models.h"
#include "plan/arms/grid.h"
#include "plan/arms/lagrange.h"
#include "plan/joint/search.h"
#include "plan/named/policies.h"
#include "plan/solve.h"

#include <math.h>

/* Arms that are chosen by a query, a probe, a selector or budgets, as `seed` says. Its other
 * features and its numbers follow from it too. */
static const char system_of_arms[] =
    "fn unit(seed, key) = (abs(seed * 12.9898 + key * 78.233)^1.7 * 437.585) % 1\n"
    "model System(seed, H = 3, g = 1, hides = true) {\n"
    "  fn has(key, chance) = unit(seed, key) < chance\n"
    "  let style = [\"query\", \"probe\", \"selector\", \"budgets\"][1 + seed % 4]\n"
    "  let asks = seed % 4 < 2; let n = 2 + (has(1, 0.5) and H != 3); let alike = has(2, 0.25)\n"
    "  let least = has(3, 0.5); let most = 1 + (n == 3 and has(4, 0.5))\n"
    "  horizon H\n"
    "  discount g\n"
    "  visible v[1..n] : bool\n"
    "  state x[1..n] : 0..(0 + hides)\n"
    "  if style == \"query\" { query least..most of x }\n"
    "  if style == \"probe\" { probe least..most of x }\n"
    "  if style == \"selector\" { action serve : least..n }\n"
    "  let acts = style == \"budgets\" or has(5, 0.3)\n"
    "  action a[1..n] : 0..(acts * (1 + has(6, 0.5)))\n"
    "  let odd = if has(7, 0.25) and H < inf then step % 2 else 0\n"
    "  allow(sum(a) <= most + odd)\n"
    "  if has(8, 0.3) { allow(sum([i * (a[i] > 0) for i in 1..n]) <= n) }\n"
    "  if has(9, 0.15) { allow(a[1] * a[2] != 1 or v[1]) }\n"
    "  fn chosen(i) = if asks then queried(x[i]) else if style == \"selector\" then serve == i\n"
    "                 else a[i] > 0\n"
    "  if has(10, 0.2) { feedback sum_of : bool ~ bernoulli(0.2 + 0.3 * (x[1] + x[2])) }\n"
    "  if has(11, 0.3) {\n"
    "    feedback ack : bool ~ bernoulli(0.3 * sum([chosen(i) * x[i] for i in 1..n]))\n"
    "  }\n"
    "  for i in 1..n {\n"
    "    let key = (if alike then 1000 else 1000 * i) + 2 * v[i] + 4 * chosen(i) + 8 * a[i]\n"
    "    if has(12, 0.3) { allow(a[i] <= 1 + v[i] - has(13, 0.5)) }\n"
    "    if style == \"probe\" {\n"
    "      emit heard[i] : bool ~ bernoulli(queried(x[i]) * (0.2 + 0.6 * x[i]))\n"
    "    }\n"
    "    noise jolt[i] : bool ~ bernoulli(0.3 * has(14, 0.4))\n"
    "    start v[i] ~ bernoulli(0.5 * has(15, 0.5))\n"
    "    start x[i] ~ if hides then {1: unit(seed, 20 + i), 0: 1 - unit(seed, 20 + i)} else 0\n"
    "    next v[i] ~ if jolt[i] then true\n"
    "                else bernoulli(unit(seed, key + 100 + x[i] * (chosen(i) or has(16, 0.3))))\n"
    "    let flip = hides * unit(seed, key + 200 + x[i] + 32 * odd)\n"
    "    next x[i] ~ if flip == 0 then 0 else {1: flip, 0: 1 - flip}\n"
    "    reward 2 * unit(seed, key + 300 + x[i] + 32 * odd) - 0.5 - jolt[i]\n"
    "  }\n"
    "}\n";

static const posi_model *make_system(int seed, const char *more)
{
    g_autofree char *call = g_strdup_printf("System(%d%s)", seed, more);
    const posi_model *model = test_model(system_of_arms, call);
    g_autoptr(posi_arms) arms = NULL;
    OK(posi_arms_find(model, &arms, ERR));
    ck_assert_int_ge(arms->count, posi_layout_count(model->layout, POSI_VISIBLE));
    return model;
}

static double optimum_of(const posi_model *model)
{
    g_auto(posi_solution) joint = {0};
    OK(posi_search(model, NULL, &joint, ERR));
    ck_assert(joint.exact);
    return joint.lower;
}

START_TEST(the_relaxation_and_its_policy_enclose_the_optimum)
{
    const posi_model *model = make_system(_i, _i % 3 == 0 ? ", 2" : _i % 3 == 1 ? "" : ", 3, 0.7");
    g_auto(posi_solution) relaxed = {0};
    double optimum = optimum_of(model);
    OK(posi_relax_alone(model, &(posi_solve_options){.work = 1e8}, &relaxed, ERR));
    double value = test_exact_value(model, relaxed.policy);
    ck_assert_double_ge(relaxed.upper, optimum - 1e-9);
    ck_assert_double_le(value, optimum + 1e-9);
    ck_assert_double_ge(value, optimum - 0.25);
    test_saved_copy(model, relaxed.policy, value);
    test_simulation(model, relaxed.policy, value);
}
END_TEST

START_TEST(the_relaxation_bounds_an_endless_optimum)
{
    const posi_model *model = make_system(_i, _i % 3 ? ", inf, 1, false" : ", inf, 0.9, false");
    g_auto(posi_solution) best = {0};
    OK(posi_solve(model, NULL, &best, ERR));
    ck_assert(best.exact);
    ck_assert_double_ge(test_relaxed_bound(model, 1e8), best.lower - 1e-9);
}
END_TEST

/* So little work puts the beliefs on a coarse grid, and cuts the search for prices short. */
START_TEST(a_hurried_relaxation_is_still_a_bound)
{
    const posi_model *model = make_system(_i, ", inf, 0.6");
    g_auto(posi_solution) joint = {0};
    OK(posi_search(model, &(posi_solve_options){.work = 2e7}, &joint, ERR));
    ck_assert_double_ge(test_relaxed_bound(model, 1e5), joint.lower - 1e-9);
    ck_assert_double_ge(test_relaxed_bound(model, 3e7), joint.lower - 1e-9);
}
END_TEST

START_TEST(myopic_is_optimal_for_one_step)
{
    const posi_model *model = make_system(_i, ", 1");
    g_autoptr(posi_policy) myopic = NULL;
    OK(posi_policy_myopic(model, &myopic, ERR));
    ck_assert_double_eq_tol(test_exact_value(model, myopic), optimum_of(model), 1e-9);
}
END_TEST

START_TEST(a_budget_is_read_however_it_is_written)
{
    static const struct {
        const char *allow;
        double best;
    } cases[] = {
        {"sum(on) <= 4", 34},
        {"sum([2.5 * x for x in on]) < 11", 34},
        {"sum([not x for x in on]) >= 6", 34},
        {"not (sum(on) > 4)", 34},
        {"sum(on) == 4 - step", 27},
        {"[sum(on) <= 4, sum([on[i] * (if i > 6 then 3 else 1) for i in 1..10]) <= 6]", 25},
        /* Of these the best for their weight are 6, 5, 4, 10 and 9. */
        {"sum([on[i] * (if i > 6 then 3 else 1) for i in 1..10]) <= 9", 34}};
    g_autofree char *code = g_strdup_printf(
        "model M {\n horizon 1\n visible v[1..10] : bool\n action on[1..10] : bool\n allow(%s)\n"
        " for i in 1..10 { start v[i] ~ true; next v[i] ~ v[i]; reward i * on[i] * v[i] }\n}",
        cases[_i].allow);
    ck_assert_double_eq_tol(test_relaxed_bound(test_model(code, "M"), 1e8), cases[_i].best, 1e-3);
}
END_TEST

START_TEST(a_belief_is_the_mixture_of_its_corners)
{
    enum { MOST = 6 };
    int32_t size = 1 + _i;
    posi_grid grid;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(1, 0, &rng, ERR));
    OK(posi_grid_init(&grid, size, 300, ERR));
    ck_assert_int_le(grid.count, 300);
    for (int trial = 0; trial < 200; trial++) {
        double belief[MOST], point[MOST], mixed[MOST] = {0}, total = 0;
        posi_corner corners[MOST];
        for (int32_t x = 0; x < size; x++)
            total += belief[x] = x > 0 && gsl_rng_uniform(rng) < 0.3 ? 0 : gsl_rng_uniform_pos(rng);
        for (int32_t x = 0; x < size; x++)
            belief[x] /= total;
        for (int32_t k = posi_grid_mix(&grid, belief, corners) - 1; k >= 0; k--) {
            ck_assert(corners[k].weight > 0 && corners[k].point < grid.count);
            posi_grid_point(&grid, corners[k].point, point);
            for (int32_t x = 0; x < size; x++) {
                ck_assert_double_le(fabs(point[x] - belief[x]), 1.0 / grid.resolution + 1e-12);
                mixed[x] += corners[k].weight * point[x];
            }
        }
        for (int32_t x = 0; x < size; x++)
            ck_assert_double_eq_tol(mixed[x], belief[x], 1e-12);
    }
    posi_free(grid.ranks);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, the_relaxation_and_its_policy_enclose_the_optimum, 0, 48);
    tcase_add_loop_test(tests, the_relaxation_bounds_an_endless_optimum, 0, 24);
    tcase_add_loop_test(tests, a_hurried_relaxation_is_still_a_bound, 0, 12);
    tcase_add_loop_test(tests, myopic_is_optimal_for_one_step, 0, 24);
    tcase_add_loop_test(tests, a_budget_is_read_however_it_is_written, 0, 7);
    tcase_add_loop_test(tests, a_belief_is_the_mixture_of_its_corners, 0, 6);
}
