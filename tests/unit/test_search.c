/* test_search.c - The searches on the joint state, against plain enumeration of random models. */
#include "base/process.h"
#include "base/source.h"
#include "io/formats.h"
#include "model/objective.h"
#include "models.h"
#include "plan/factored/exact.h"
#include "plan/joint/belief_tree.h"
#include "plan/joint/hsvi.h"
#include "plan/joint/prune.h"
#include "plan/joint/screen.h"
#include "plan/joint/search.h"
#include "plan/joint/tail.h"
#include "plan/named/saved.h"
#include "plan/solve.h"
#include "run/evaluate.h"
#include "run/graph/labelled.h"
#include "run/graph/numbered.h"

#include <math.h>
#include <signal.h>

/* Rewards are at most 1 in size, so this is thousands of times their rounding error. */
#define ROUNDING 1e-10

enum { MOST_STATES = 100, ACTS = 3, SIGNALS = 3 };

/* A classic model, as plain tables. */
typedef struct {
    int states, acts, signals;
    double discount, start[MOST_STATES], rewards[ACTS][MOST_STATES];
    double moves[ACTS][MOST_STATES][MOST_STATES], shows[ACTS][MOST_STATES][SIGNALS];
} tables;

/* Between them, the shapes reach each way of storing the upper bound. `spread` is how many states
 * can follow one, and `hints` how many signals a state can give. */
static const struct {
    int states, acts, signals, spread, hints;
} shapes[] = {{2, 3, 2, 2, 2},  {4, 2, 3, 2, 3},   {7, 3, 3, 3, 1},  {12, 3, 2, 3, 2},
              {40, 2, 2, 6, 3}, {100, 2, 3, 2, 6}, {100, 3, 2, 1, 2}};
enum { SHAPES = G_N_ELEMENTS(shapes) };

static void draw_row(GRand *rand, double *row, int size, int draws)
{
    double sum = 0;
    for (int i = 0; i < draws; i++) {
        double weight = g_rand_double_range(rand, 0.05, 1);
        row[g_rand_int_range(rand, 0, size)] += weight;
        sum += weight;
    }
    for (int i = 0; i < size; i++)
        row[i] /= sum;
}

static tables *draw_tables(int seed, double discount)
{
    g_autoptr(GRand) rand = g_rand_new_with_seed(seed);
    tables *t = g_new0(tables, 1);
    t->states = shapes[seed % SHAPES].states;
    t->acts = shapes[seed % SHAPES].acts;
    t->signals = shapes[seed % SHAPES].signals;
    t->discount = discount;
    double least = seed % 3 ? -1 : 0, most = seed % 3 == 1 ? 0 : 1;
    draw_row(rand, t->start, t->states, seed % 2 ? 4 : 3 * t->states);
    for (int a = 0; a < t->acts; a++) {
        for (int s = 0; s < t->states; s++) {
            draw_row(rand, t->moves[a][s], t->states, shapes[seed % SHAPES].spread);
            draw_row(rand, t->shows[a][s], t->signals, shapes[seed % SHAPES].hints);
            t->rewards[a][s] = g_rand_double_range(rand, least, most);
        }
    }
    return t;
}

static posi_model *read_model(const char *text, int32_t horizon)
{
    g_autoptr(posi_source) source = NULL;
    posi_model *model;
    OK(posi_source_new("test.pomdp", text, strlen(text), &source, ERR));
    OK(posi_pomdp_read(source, &(posi_load_options){.horizon = horizon}, &model, ERR));
    return model;
}

static void write_row(GString *text, const double *row, int size)
{
    for (int i = 0; i < size; i++)
        g_string_append_printf(text, row[i] > 0 ? " %.17f" : " %.0f", row[i]);
}

static posi_model *make_model(const tables *t, int32_t horizon)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_string_printf(text, "discount: %.17f\nvalues: reward\nstates: %d\nactions: %d\n", t->discount,
                    t->states, t->acts);
    g_string_append_printf(text, "observations: %d\nstart:", t->signals);
    write_row(text, t->start, t->states);
    for (int a = 0; a < t->acts; a++) {
        for (int s = 0; s < t->states; s++) {
            g_string_append_printf(text, "\nT: %d : %d\n", a, s);
            write_row(text, t->moves[a][s], t->states);
            g_string_append_printf(text, "\nO: %d : %d\n", a, s);
            write_row(text, t->shows[a][s], t->signals);
            g_string_append_printf(text, "\nR: %d : %d : * : * %.17f\n", a, s, t->rewards[a][s]);
        }
    }
    return read_model(text->str, horizon);
}

/* The optimal value of weights on the states, by trying every act after every history. */
static double enumerate(const tables *t, const double *weights, int steps)
{
    double best = -INFINITY;
    for (int a = 0; a < t->acts; a++) {
        double value = 0, moved[MOST_STATES] = {0}, seen[MOST_STATES];
        for (int s = 0; s < t->states; s++) {
            value += weights[s] * t->rewards[a][s];
            for (int next = 0; steps > 1 && weights[s] > 0 && next < t->states; next++)
                moved[next] += weights[s] * t->moves[a][s][next];
        }
        for (int z = 0; steps > 1 && z < t->signals; z++) {
            for (int s = 0; s < t->states; s++)
                seen[s] = moved[s] * t->shows[a][s][z];
            value += t->discount * enumerate(t, seen, steps - 1);
        }
        best = MAX(best, value);
    }
    return best;
}

/* Five standard errors, since the suite makes many of these comparisons. */
static void check_simulation(const posi_model *model, const posi_solution *solution, int episodes)
{
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    posi_evaluation worth;
    OK(posi_player_open(solution->policy, model->layout, model, &player, ERR));
    OK(posi_random_new(1, 0, &rng, ERR));
    OK(posi_evaluate_sampled(model, player, episodes, rng, &worth, ERR));
    double slack = 5 * worth.error + POSI_SIMULATED_SHARE * posi_objective_weight(model->layout, 0);
    ck_assert_double_ge(worth.value, solution->lower - slack);
    ck_assert_double_le(worth.value, solution->upper + slack);
}

static void check_encloses(const posi_solution *solution, double value, double slack)
{
    ck_assert_double_le(solution->lower, value + slack);
    ck_assert_double_ge(solution->upper, value - slack);
}

/* Run both searches to the end on the same sites, in turns, as posi_search does. The bounds must
 * enclose the value after every trial, and never widen. */
static void check_searches(const posi_model *model, double value)
{
    posi_budget budget = posi_budget_new(INFINITY, INFINITY);
    g_autoptr(posi_sites) sites = NULL;
    OK(posi_sites_new(model, NULL, false, (posi_budget[]){posi_budget_new(INFINITY, INFINITY)},
                      &sites, ERR));
    g_autoptr(posi_belief_tree) forward = NULL;
    g_autoptr(posi_hsvi) trials = NULL;
    g_auto(posi_solution) exhaustive = {0};
    g_auto(posi_solution) now = {0};
    OK(posi_belief_tree_new(sites, &budget, &forward, ERR));
    OK(posi_hsvi_new(sites, 0, &budget, &trials, ERR));
    double lower = -INFINITY, upper = INFINITY;
    while (upper - lower > ROUNDING || !exhaustive.policy) {
        bool moved;
        OK(posi_hsvi_trial(trials, ROUNDING, &moved, ERR));
        ck_assert(moved || upper - lower <= ROUNDING || isinf(upper));
        posi_hsvi_bounds(trials, &now.lower, &now.upper);
        check_encloses(&now, value, ROUNDING);
        ck_assert(now.lower >= lower - ROUNDING && now.upper <= upper);
        lower = now.lower;
        upper = now.upper;
        if (!exhaustive.policy)
            OK(posi_belief_tree_step(forward, 0, &exhaustive, ERR));
    }
    ck_assert_double_eq_tol(exhaustive.lower, value, ROUNDING);
    ck_assert_double_eq(exhaustive.lower, exhaustive.upper);
    ck_assert_double_eq_tol(test_exact_value(model, exhaustive.policy), value, ROUNDING);
    OK(posi_hsvi_finish(trials, &now.policy, ERR));
    ck_assert_double_eq_tol(test_exact_value(model, now.policy), value, 2 * ROUNDING);
    check_simulation(model, &now, 1000);
}

START_TEST(both_searches_reach_the_enumerated_value)
{
    g_autofree tables *t = draw_tables(_i, _i % 4 ? 1 : 0.8);
    int steps = t->acts * t->signals > 6 ? 6 : 7;
    g_autoptr(posi_model) model = make_model(t, steps);
    check_searches(model, enumerate(t, t->start, steps));
}
END_TEST

/* Value iteration alone, with so much tolerance that it drops vectors that matter. */
START_TEST(the_tail_owns_up_to_what_it_drops)
{
    g_autofree tables *t = draw_tables(_i / 3 * SHAPES + _i % 3, 1);
    g_autoptr(posi_model) model = make_model(t, 5);
    g_autoptr(posi_sites) sites = NULL;
    g_auto(posi_graph) graph = {0};
    posi_budget budget = posi_budget_new(INFINITY, INFINITY);
    OK(posi_sites_new(model, NULL, false, (posi_budget[]){posi_budget_new(INFINITY, INFINITY)},
                      &sites, ERR));
    posi_tail tail = {sites, NULL, &graph, &budget, .back = sites->nlayers};
    OK(posi_alpha_sets_new(sites, &tail.alpha_sets, ERR));
    while (tail.back > 0)
        OK(posi_tail_extend(&tail, 0.2, INFINITY, ERR));
    int32_t slot;
    posi_solution found = {0};
    found.lower = posi_alpha_set_value(tail.alpha_sets, sites->roots->belief,
                                       &(posi_best_vector){0}, &slot, &budget);
    found.upper = found.lower + tail.loss;
    check_encloses(&found, enumerate(t, t->start, 5), ROUNDING);
    ck_assert_double_le(tail.loss, 5 * 0.2);
    posi_alpha_sets_free(sites, tail.alpha_sets);
}
END_TEST

/* Every point of a sphere's surface is the best somewhere, and no mean of two is. */
START_TEST(the_filter_keeps_the_corners_of_the_hull)
{
    enum { CORNERS = 500, SIZE = 5 };
    g_autoptr(GRand) rand = g_rand_new_with_seed(1);
    static double vectors[2 * CORNERS][SIZE];
    for (int k = 0; k < CORNERS; k++) {
        draw_row(rand, vectors[2 * k + 1], SIZE - 1, 50);
        for (int i = 0; i < SIZE; i++)
            vectors[2 * k + 1][i] = 1000 + sqrt(vectors[2 * k + 1][i]);
    }
    for (int k = 0; k < CORNERS; k++)
        for (int i = 0; i < SIZE; i++)
            vectors[2 * k][i] =
                (vectors[2 * k + 1][i] + vectors[(2 * k + 3) % (2 * CORNERS)][i]) / 2;
    posi_budget budget = posi_budget_new(INFINITY, INFINITY);
    posi_pruner pruner = {.budget = &budget, .end = INFINITY, .tolerance = 1e-10};
    OK(posi_pruner_run(&pruner, *vectors, 2 * CORNERS, SIZE, ERR));
    ck_assert_int_eq(pruner.count, CORNERS);
    for (int k = 0; k < CORNERS; k++)
        ck_assert_int_eq(pruner.kept[k], 2 * k + 1);
    pruner.end = 1.5 * budget.spent;
    OK(posi_pruner_run(&pruner, *vectors, 2 * CORNERS, SIZE, ERR));
    ck_assert_int_eq(pruner.count, 0);
    posi_pruner_clear(&pruner);
}
END_TEST

/* A model with queries, whose features and numbers all follow from `seed`. */
static const char nested[] =
    "fn unit(seed, key) = (abs(seed * 12.9898 + key * 78.233)^1.7 * 437.585) % 1\n"
    "model Nested(seed, H = 4, g = 1) {\n"
    "  fn has(key, chance) = unit(seed, key) < chance\n"
    "  fn chances(key, size) = weighted(1..size, [unit(seed, key + v)^3 + 0.01 for v in 1..size])\n"
    "  let varying = has(1, 0.5); let echoed = has(2, 0.4)\n"
    "  horizon H\n"
    "  discount g\n"
    "  state x[1..2] : 1..3\n"
    "  visible v : 1..(1 + has(3, 0.5))\n"
    "  start v ~ chances(10, 1 + has(3, 0.5))\n"
    "  for i in 1..2 { start x[i] ~ chances(20 * i, 3) }\n"
    "  if has(4, 0.3) { probe 1 of x } else { query (if has(5, 0.3) then 0 else 1)..1 of x }\n"
    "  emit o : 1..2 ~ chances(100 + 10 * (if queried(x[1]) then x[1] else 3 + x[2]), 2)\n"
    "  action a : 1..2\n"
    "  let odd = if varying and (step == 1 or step == 3) then 1 else 0\n"
    "  let heard = if echoed then o else 0\n"
    "  next v ~ chances(200 + 10 * v + 30 * a, 1 + has(3, 0.5))\n"
    "  next x[1] ~ chances(300 + 10 * x[1] + 40 * odd + 100 * a, 3)\n"
    "  next x[2] ~ chances(700 + 10 * x[2] + 40 * heard + 200 * v, 3)\n"
    "  reward 2 * unit(seed, 2000 + x[1] + 3 * x[2] + 10 * a + 30 * odd + 60 * heard) - 1\n"
    "  if has(6, 0.3) { until x[1]' == 1 and a == 2 }\n"
    "}\n";

static const posi_model *make_nested(int seed, const char *more)
{
    g_autofree char *call = g_strdup_printf("Nested(%d%s)", seed, more);
    return test_model(nested, call);
}

/* The search of factored beliefs shares no code with the joint one. */
static double factored_value(const posi_model *model)
{
    g_autoptr(posi_policy) policy = NULL;
    double value;
    OK(posi_exact_solve(model, posi_budget_new(1e10, INFINITY), &value, &policy, ERR));
    return value;
}

START_TEST(both_searches_handle_queries_and_steps)
{
    const posi_model *model = make_nested(_i, "");
    check_searches(model, factored_value(model));
}
END_TEST

/* However little work is allowed, the bounds hold and the policy earns the lower one. The first
 * `steps` are worth `value`, and the rest at most `slack`. */
static void check_starved(const posi_model *model, int32_t steps, double value, double slack)
{
    g_autoptr(posi_model) shortened = NULL;
    OK(posi_model_with(model, steps, model->layout->discount, &shortened, ERR));
    for (int step = 0; step < 8; step++) {
        g_auto(posi_solution) solution = {0};
        OK(posi_search(model, &(posi_solve_options){.work = pow(8, step)}, &solution, ERR));
        check_encloses(&solution, value, slack);
        ck_assert(solution.exact || solution.stopped == POSI_STOP_WORK);
        ck_assert_double_ge(test_exact_value(shortened, solution.policy), solution.lower - slack);
    }
}

START_TEST(starved_search_encloses_a_finite_value)
{
    g_autofree tables *t = draw_tables(_i, _i % 2 ? 1 : 0.5);
    g_autoptr(posi_model) model = make_model(t, 5);
    check_starved(model, 5, enumerate(t, t->start, 5), ROUNDING);
}
END_TEST

/* With a discount of 0.2, the steps after the sixth weigh 0.2^6 / 0.8 together. */
START_TEST(endless_search_encloses_the_enumerated_value)
{
    g_autofree tables *t = draw_tables(_i, 0.2);
    g_autoptr(posi_model) model = make_model(t, POSI_ENDLESS);
    check_starved(model, 6, enumerate(t, t->start, 6), 8e-5);
}
END_TEST

START_TEST(endless_search_handles_queries_and_steps)
{
    double value = factored_value(make_nested(_i, ", H = 4, g = 0.1"));
    const posi_model *model = make_nested(_i, ", H = inf, g = 0.1");
    check_starved(model, 4, value, 1e-4 / 0.9);
    g_auto(posi_solution) solution = {0};
    model = make_nested(_i, ", H = inf, g = 0.8");
    OK(posi_search(model, &(posi_solve_options){.gap = 0.01}, &solution, ERR));
    ck_assert_int_eq(solution.stopped, POSI_STOP_GAP);
    check_simulation(model, &solution, 300);
}
END_TEST

START_TEST(endless_search_follows_the_early_steps)
{
    g_auto(posi_solution) solution = {0};
    const posi_model *model =
        test_model("model Early {\n discount 0.5\n action a : bool\n"
                   " reward if step <= 2 then 1 else if a == (step == 4) then 0.25 else 0\n}",
                   "Early");
    OK(posi_search(model, NULL, &solution, ERR));
    ck_assert(solution.exact);
    check_encloses(&solution, 1.5 + 0.25 * 0.5, ROUNDING);
    ck_assert_double_eq_tol(test_exact_value(model, solution.policy), 1.625, 1e-8);
}
END_TEST

/* Long enough for pruning, and for the loops that it closes in the policy. */
START_TEST(endless_policy_earns_its_lower_bound)
{
    g_autofree tables *t = draw_tables(_i, 0.9);
    g_autoptr(posi_model) model = make_model(t, POSI_ENDLESS);
    g_auto(posi_solution) rough = {0};
    g_auto(posi_solution) fine = {0};
    OK(posi_search(model, &(posi_solve_options){.work = 3e6}, &rough, ERR));
    OK(posi_search(model, &(posi_solve_options){.work = 1e8}, &fine, ERR));
    check_encloses(&rough, fine.lower, ROUNDING);
    ck_assert_double_le(fine.lower, fine.upper);
    check_simulation(model, &fine, 500);
    if (t->states < 10) {
        double value = test_exact_value(model, rough.policy);
        ck_assert(value >= rough.lower - 1e-8 && value <= fine.upper + 1e-8);
    }
}
END_TEST

static const char tiger[] =
    "discount: 0.95\nvalues: reward\nstates: left right\n"
    "actions: listen open-left open-right\nobservations: left right\n"
    "T: * uniform\nT: listen identity\n"
    "O: * uniform\nO: listen 0.85 0.15 0.15 0.85\n"
    "R: * : * : * : * 10\nR: listen : * : * : * -1\n"
    "R: open-left : left : * : * -100\nR: open-right : right : * : * -100\n";

/* The best policy listens until one side leads by two. With V0 and V1 the values at a lead of 0 and
 * 1, V0 = -1 + g V1, and V1 = -1 + g (0.7225 * 10 - 0.0225 * 100 + 0.745 g V0 + 0.255 V0). */
static double tiger_value(void)
{
    double g = 0.95;
    return (-1 - g + g * g * 4.975) / (1 - g * g * (0.745 * g + 0.255));
}

START_TEST(tiger_has_its_known_value)
{
    g_autoptr(posi_model) model = read_model(tiger, POSI_ENDLESS);
    g_auto(posi_solution) solution = {0};
    OK(posi_solve(model, NULL, &solution, ERR));
    ck_assert(solution.exact);
    ck_assert_double_eq_tol(solution.lower, 19.37137, 5e-6);
    check_encloses(&solution, tiger_value(), ROUNDING);
    ck_assert_double_eq_tol(test_exact_value(model, solution.policy), tiger_value(), 1e-7);
}
END_TEST

START_TEST(a_long_horizon_is_planned_as_endless_with_a_margin)
{
    g_autoptr(posi_model) model = read_model(tiger, 200);
    g_auto(posi_solution) exact = {0};
    g_auto(posi_solution) quick = {0};
    OK(posi_search(model, NULL, &exact, ERR));
    OK(posi_search(model, &(posi_solve_options){.gap = 2}, &quick, ERR));
    ck_assert(exact.exact && exact.upper < tiger_value() - 1e-4);
    check_encloses(&quick, exact.lower, 0);
    ck_assert(quick.upper - quick.lower <= 2 && quick.upper - quick.lower > 2000 * pow(0.95, 200));
    ck_assert_double_ge(test_exact_value(model, quick.policy), quick.lower);
}
END_TEST

/* Each limit makes another allocation fail. */
START_TEST(every_memory_limit_gives_bounds_or_a_refusal)
{
    g_autofree tables *t = draw_tables(_i, 0.95);
    g_autoptr(posi_model) model = make_model(t, _i % 2 ? 30 : POSI_ENDLESS);
    g_auto(posi_solution) roomy = {0};
    OK(posi_search(model, &(posi_solve_options){.work = 5e7}, &roomy, ERR));
    size_t limit = posi_memory_limit(), used = posi_memory_used(), stops = 0;
    for (size_t room = 1000; stops < 8; room += room / 16) {
        g_auto(posi_solution) solution = {0};
        ck_assert_uint_eq(posi_memory_used(), used);
        posi_memory_set_limit(used + room);
        posi_status status = posi_search(model, NULL, &solution, ERR);
        posi_memory_set_limit(limit);
        if (status != POSI_OK) {
            FAILS(status, POSI_ELIMIT, "memory limit");
            continue;
        }
        ck_assert_int_eq(solution.stopped, POSI_STOP_MEMORY);
        ck_assert(solution.lower <= roomy.upper && solution.upper >= roomy.lower);
        if (++stops == 8)
            check_simulation(model, &solution, 200);
    }
}
END_TEST

START_TEST(time_and_interrupts_end_with_bounds)
{
    g_autofree tables *t = draw_tables(4, 0.95);
    g_autoptr(posi_model) model = make_model(t, _i ? 30 : POSI_ENDLESS);
    g_auto(posi_solution) timed = {0};
    g_auto(posi_solution) halted = {0};
    OK(posi_search(model, &(posi_solve_options){.seconds = 0.05}, &timed, ERR));
    ck_assert_int_eq(timed.stopped, POSI_STOP_SECONDS);
    check_simulation(model, &timed, 200);
    posi_interrupt_install();
    ck_assert_int_eq(raise(SIGINT), 0);
    FAILS(posi_search(model, NULL, &halted, ERR), POSI_EINTERRUPT, "");
    posi_interrupt_clear();
}
END_TEST

START_TEST(what_cannot_be_listed_is_refused_with_its_size)
{
    g_auto(posi_solution) solution = {0};
    const char *code = "model Wide(n, k) {\n horizon 2\n state x[1..n] : bool\n"
                       " action a : 1..k\n action b : 1..k\n"
                       " for i in 1..n { start x[i] ~ bernoulli(0.5); next x[i] ~ x[i] }\n}";
    FAILS(posi_search(test_model(code, "Wide(27, 1)"), NULL, &solution, ERR), POSI_ELIMIT,
          "1.342e+08 joint states");
    FAILS(posi_search(test_model("", "Wide(1, 3000)"), NULL, &solution, ERR), POSI_ELIMIT,
          "9e+06 combinations");
    g_autofree tables *t = draw_tables(4, 1);
    g_autoptr(posi_model) model = make_model(t, 1000000);
    posi_memory_set_limit(100000000);
    FAILS(posi_search(model, NULL, &solution, ERR), POSI_ELIMIT, "planning 1000000 steps ahead");
}
END_TEST

/* A point gains its drop times the least ratio of the belief to it. */
START_TEST(the_sieve_passes_the_points_that_gain)
{
    enum { SIZE = 40, POINTS = 300 };
    g_autoptr(GRand) rand = g_rand_new_with_seed(_i);
    double belief[SIZE] = {0}, gains[POINTS], least = 0.05;
    int32_t at[SIZE], wanted = 0, passed = 0;
    for (int32_t i = 0; i < SIZE; i++)
        at[i] = i;
    draw_row(rand, belief, SIZE, 12 * SIZE);
    posi_screen screen = {.size = SIZE};
    for (int32_t k = 0; k < POINTS; k++) {
        double point[SIZE] = {0}, drop = g_rand_double_range(rand, 0, 0.3);
        draw_row(rand, point, SIZE, 12 * SIZE);
        OK(posi_screen_add(&screen, (posi_sparse_belief){SIZE, at, point}, ERR));
        posi_screen_set_drop(&screen, k, drop);
        gains[k] = INFINITY;
        for (int32_t i = 0; i < SIZE; i++)
            gains[k] = fmin(gains[k], drop * belief[i] / point[i]);
        wanted += gains[k] > least;
    }
    posi_log_prob log_probs[2 * SIZE];
    posi_budget budget = {0};
    posi_screen_describe(&screen, (posi_sparse_belief){SIZE, at, belief}, log_probs);
    for (int32_t base = 0; base < POINTS; base += POSI_SCREEN_TILE) {
        uint32_t bits = posi_screen_next(&screen, log_probs, least, &base, &budget);
        for (; bits; bits &= bits - 1) {
            double gain = gains[base + __builtin_ctz(bits)];
            ck_assert_double_gt(gain, 0.98 * least);
            passed += gain > least;
        }
    }
    ck_assert(wanted > 0 && passed == wanted);
    posi_screen_clear(&screen);
}
END_TEST

START_TEST(a_damaged_graph_is_refused)
{
    static const char *const cases[][2] = {
        {"[]", "needs a list"},
        {"[[0, -1, 0]]", "is not a list of a query"},
        {"[[0, -1, 0, 1], [0, 3]]", "a choice that the model does not have"},
        {"[[0, -1, 0, 1], [0, 0, 1, 1, 0, 1]]", "ascending"},
        {"[[0, -1, 0, 2], [0, 0]]", "does not exist"},
        {"[[0, -1, 0, 1], [0, 0, 0, 0]]", "back to the start"},
        {"[[0, -1, 0, 1], [0, -1, 0, 1]]", "leads to no act"}};
    g_autoptr(posi_model) model = read_model(tiger, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(posi_policy) policy = NULL;
        json_auto_t *object =
            json_pack("{siso}", "start", 0, "nodes", json_loads(cases[i][0], 0, NULL));
        FAILS(posi_numbered_load(model, object, &policy, ERR), POSI_EINPUT, cases[i][1]);
    }
}
END_TEST

/* In Tiger a query node has no cells, and an act node has the action, and labels of one cell. */
START_TEST(a_damaged_controller_is_refused)
{
    static const char *const cases[][2] = {
        {"[]", "no list of `nodes`"},
        {"[[3], [0, 0]]", "wrong kind"},
        {"[[2], [1, 0], [0, 1]]", "wrong length"},
        {"[[2, 3], [1, 0], [0, 1]]", "a choice that the model lacks"},
        {"[[2, 0], [1, 0], [2, 0, 2, 1], [1, 2], [0, 3]]", "a value that the model lacks"},
        {"[[2, 0], [1, 0], [2, 0, 1, 1, 0, 1], [1, 2], [0, 3]]", "ascending"},
        {"[[2, 0, 0, 1], [1, 0], [0, 1]]", "does not come before it"},
        {"[[2, 0], [0, 0]]", "leads to a node of the wrong kind"},
        {"[[2, 0], [1, 7], [0, 1]]", "does not exist"}};
    g_autoptr(posi_model) model = read_model(tiger, 2);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(posi_policy) policy = NULL;
        json_auto_t *object = json_pack("{so}", "nodes", json_loads(cases[i][0], 0, NULL));
        FAILS(posi_labelled_load(model, object, &policy, ERR), POSI_EINPUT, cases[i][1]);
    }
}
END_TEST

START_TEST(a_graph_plays_on_when_saved_or_cut_short)
{
    g_autoptr(posi_model) model = read_model(tiger, 10);
    g_auto(posi_solution) solution = {0};
    json_auto_t *packed = NULL;
    g_autoptr(posi_policy) copy = NULL;
    g_autoptr(posi_policy) stump = NULL;
    OK(posi_search(model, NULL, &solution, ERR));
    OK(posi_policy_pack(solution.policy, &packed, ERR));
    OK(posi_policy_unpack(packed, NULL, &copy, ERR));
    ck_assert_double_eq_tol(test_exact_value(model, copy), solution.lower, ROUNDING);
    /* It listens once and has no plan after that, so it chooses uniformly. */
    json_auto_t *object = json_loads("{\"start\": 0, \"nodes\": [[0, -1, 0, 1], [0, 0]]}", 0, NULL);
    OK(posi_numbered_load(model, object, &stump, ERR));
    ck_assert_double_eq_tol(test_exact_value(model, stump),
                            -1 - 91.0 / 3 * (0.95 - pow(0.95, 10)) / 0.05, 1e-9);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, both_searches_reach_the_enumerated_value, 0, 4 * SHAPES);
    tcase_add_loop_test(tests, the_tail_owns_up_to_what_it_drops, 0, 30);
    tcase_add_test(tests, the_filter_keeps_the_corners_of_the_hull);
    tcase_add_loop_test(tests, both_searches_handle_queries_and_steps, 0, 20);
    tcase_add_loop_test(tests, starved_search_encloses_a_finite_value, 0, 2 * SHAPES);
    tcase_add_loop_test(tests, endless_search_encloses_the_enumerated_value, 0, 2 * SHAPES);
    tcase_add_loop_test(tests, endless_search_handles_queries_and_steps, 0, 8);
    tcase_add_loop_test(tests, endless_policy_earns_its_lower_bound, 0, SHAPES);
    tcase_add_test(tests, endless_search_follows_the_early_steps);
    tcase_add_test(tests, tiger_has_its_known_value);
    tcase_add_test(tests, a_long_horizon_is_planned_as_endless_with_a_margin);
    tcase_add_loop_test(tests, every_memory_limit_gives_bounds_or_a_refusal, 3, 6);
    tcase_add_loop_test(tests, time_and_interrupts_end_with_bounds, 0, 2);
    tcase_add_test(tests, what_cannot_be_listed_is_refused_with_its_size);
    tcase_add_loop_test(tests, the_sieve_passes_the_points_that_gain, 0, 3);
    tcase_add_test(tests, a_damaged_graph_is_refused);
    tcase_add_test(tests, a_damaged_controller_is_refused);
    tcase_add_test(tests, a_graph_plays_on_when_saved_or_cut_short);
}
