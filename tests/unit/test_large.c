/* test_large.c - The methods for large models, on small ones where the truth can be had. */
#include "base/process.h"
#include "base/twister.h"
#include "belief/keeper.h"
#include "belief/marginals.h"
#include "model/flat.h"
#include "model/lookup.h"
#include "model/row.h"
#include "model/step.h"
#include "models.h"
#include "plan/joint/initial_bounds.h"
#include "plan/joint/search.h"
#include "plan/joint/tighter.h"
#include "plan/large/ceiling.h"
#include "plan/large/policies.h"
#include "plan/named/saved.h"
#include "plan/online/online.h"
#include "run/blocks.h"
#include "run/environment.h"
#include "run/evaluate.h"

#include <math.h>

/* A model whose features and numbers all follow from `seed`. Unless `apart`, its parts are tied. */
static const char tangle[] =
    "fn unit(seed, key) = (abs(seed * 12.9898 + key * 78.233)^1.7 * 437.585) % 1\n"
    "model Tangle(seed, H = 3, g = 1, apart = false) {\n"
    "  fn has(key, chance) = unit(seed, key) < chance\n"
    "  fn chances(key, size) = weighted(1..size, [unit(seed, key + v)^2 + 0.02 for v in 1..size])\n"
    "  let asks = has(1, 0.5); let tied = not apart and has(2, 0.7); let size = 2 + has(3, 0.3)\n"
    "  let odd = if has(4, 0.3) and H < inf and not apart then step % 2 else 0\n"
    "  horizon H\n"
    "  discount if g == 1 and H < inf and has(5, 0.3) then 0.8 else g\n"
    "  visible v : 1..2\n"
    "  state x[1..2] : 1..size\n"
    "  if asks { query 1 of x }\n"
    "  action a : 1..3\n"
    "  if has(6, 0.3) { allow(a != v) }\n"
    "  start v ~ chances(10, 2)\n"
    "  next v ~ chances(20 + 3 * v + 9 * a, 2)\n"
    "  if has(7, 0.4) { emit o : bool ~ bernoulli(0.1 + 0.25 * x[1]) }\n"
    "  for i in 1..2 {\n"
    "    start x[i] ~ chances(50 * i, size)\n"
    "    next x[i] ~ chances(1000 * i + 4 * x[i] + 20 * a + 300 * odd +\n"
    "                        (if tied then 100 * x[3 - i] else 0), size)\n"
    "    reward 2 * unit(seed, 5000 * i + 7 * x[i] + 30 * a + v + odd) - 1\n"
    "  }\n"
    "  if has(8, 0.6) { feedback f : bool ~ bernoulli(0.3 * x[2]') }\n"
    "  if has(9, 0.6) { feedback e : bool ~ bernoulli(0.3 * x[1 + a % 2]) }\n"
    "  if has(11, 0.4) and (H < inf or g < 1) {\n"
    "    until a == 3 and x[1] == 1\n"
    "    reward 3 * (a == 3 and x[1] == 1)\n"
    "  }\n"
    "}\n";

static const posi_model *make_tangle(int seed, const char *more)
{
    g_autofree char *call = g_strdup_printf("Tangle(%d%s)", seed, more);
    return test_model(tangle, call);
}

static posi_budget ample(void)
{
    return posi_budget_new(1e10, INFINITY);
}

static double optimum_of(const posi_model *model)
{
    g_auto(posi_solution) best = {0};
    OK(posi_search(model, NULL, &best, ERR));
    ck_assert(best.exact);
    return best.lower;
}

/* One random episode, with a call after each stage that an agent sees. */
typedef void stage_watcher(void *context, posi_stage stage, int32_t *row);

static void watch_episode(const posi_model *model, int seed, stage_watcher *watch, void *context)
{
    const posi_layout *layout = model->layout;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new((uint64_t)seed, 0, &rng, ERR));
    g_autofree int32_t *frame = g_new0(int32_t, layout->nvars),
                       *row = g_new0(int32_t, layout->nvars);
    posi_chooser chooser = {.rng = rng};
    posi_environment env = {model, frame, &chooser, .steps = layout->horizon};
    posi_environment_reset(&env);
    posi_environment_open(&env, row);
    watch(context, POSI_STAGE_START, row);
    for (;; posi_step_shift(layout, frame)) {
        posi_environment_open(&env, row);
        posi_choice_draw(layout, POSI_QUERY, row, &chooser);
        posi_environment_query(&env, row);
        watch(context, POSI_STAGE_SIGHT, row);
        posi_choice_draw(layout, POSI_ACT, row, &chooser);
        posi_environment_act(&env, row);
        if (env.done)
            return;
        watch(context, POSI_STAGE_MOVE, row);
    }
}

/* The exact filter beside the marginals, or beside particles if there are any. */
typedef struct {
    posi_keeper exact, particles;
    posi_marginals marginals;
    double *truth, *guess;
    posi_chooser chooser;
    double worst;
} comparison;

static void compare_beliefs(void *context, posi_stage stage, int32_t *row)
{
    comparison *c = context;
    const posi_layout *layout = c->exact.model->layout;
    OK(posi_keeper_track(&c->exact, stage, c->truth, row, &c->chooser, ERR));
    OK(c->particles.model ? posi_keeper_track(&c->particles, stage, c->guess, row, &c->chooser, ERR)
                          : posi_marginals_update(&c->marginals, stage, row, c->guess, ERR));
    POSI_EACH (var, layout, POSI_HIDDEN) {
        double truth[3], sampled[3];
        const double *guess = sampled;
        posi_keeper_marginal(&c->exact, c->truth, var, truth);
        if (c->particles.model)
            posi_keeper_marginal(&c->particles, c->guess, var, sampled);
        else
            guess = c->guess + posi_marginals_place(&c->marginals, var);
        for (int32_t k = 0; k < layout->vars[var].size; k++)
            c->worst = fmax(c->worst, fabs(truth[k] - guess[k]));
    }
}

static double belief_error(const posi_model *model, int seed, int32_t particles)
{
    comparison c = {0};
    OK(posi_random_new(1, 1, &c.chooser.rng, ERR));
    OK(posi_keeper_init(&c.exact, model, 0, INFINITY, ERR));
    OK(particles ? posi_keeper_init(&c.particles, model, particles, 0, ERR)
                 : posi_marginals_init(&c.marginals, model, ERR));
    c.truth = g_malloc0(c.exact.size);
    c.guess = g_malloc0(c.particles.size + 1000);
    watch_episode(model, seed, compare_beliefs, &c);
    posi_keeper_clear(&c.exact);
    posi_keeper_clear(&c.particles);
    posi_marginals_clear(&c.marginals);
    gsl_rng_free(c.chooser.rng);
    g_free(c.truth);
    g_free(c.guess);
    return c.worst;
}

START_TEST(marginals_are_exact_where_beliefs_factor)
{
    ck_assert_double_lt(belief_error(make_tangle(_i, ", 8, 1, true"), _i, 0), 1e-12);
}
END_TEST

START_TEST(particles_approach_the_exact_belief)
{
    ck_assert_double_lt(belief_error(make_tangle(_i, ", 5"), _i, 20000), 0.025);
}
END_TEST

static void expect_sights(void *context, posi_stage stage, int32_t *row)
{
    comparison *c = context;
    const posi_layout *layout = c->particles.model->layout;
    OK(posi_keeper_track(&c->particles, stage, c->guess, row, &c->chooser, ERR));
    for (int32_t var = layout->first[POSI_HIDDEN]; stage == POSI_STAGE_SIGHT && var < layout->width;
         var++) {
        double probs[2];
        posi_keeper_marginal(&c->particles, c->guess, var, probs);
        c->worst += row[var] >= 0;
        ck_assert(row[var] < 0 || probs[row[var]] == 1);
    }
}

/* Twenty bits are shown at once, so that none of ten particles agrees with them. */
START_TEST(particles_never_run_out)
{
    const posi_model *model = test_model(
        "model Bits { horizon 6\n state x[1..60] : bool\n query 20 of x\n for i in 1..60 {\n"
        " start x[i] ~ bernoulli(0.5); next x[i] ~ x[i] != x[i % 60 + 1] } }",
        "Bits");
    comparison c = {0};
    OK(posi_random_new(1, 1, &c.chooser.rng, ERR));
    OK(posi_keeper_init(&c.particles, model, 10, 0, ERR));
    c.guess = g_malloc0(c.particles.size);
    watch_episode(model, 1, expect_sights, &c);
    ck_assert_double_eq(c.worst, 6 * 20);
    posi_keeper_clear(&c.particles);
    gsl_rng_free(c.chooser.rng);
    g_free(c.guess);
}
END_TEST

/* Bits that never change are read again and again, so resampling alone would leave one particle. */
START_TEST(particles_keep_their_variety)
{
    const posi_model *model =
        test_model("model Fixed { horizon 12\n state x[1..26] : bool\n for i in 1..26 {\n"
                   " start x[i] ~ bernoulli(0.4); next x[i] ~ x[i]\n"
                   " emit o[i] : bool ~ bernoulli(0.3 + 0.4 * x[i]) } }",
                   "Fixed");
    ck_assert_double_lt(belief_error(model, _i, 1000), 0.4);
}
END_TEST

START_TEST(lookups_reach_the_leaves_that_walks_do)
{
    const posi_model *model =
        _i > 0 ? make_tangle(_i, "")
               : test_model("import \"rocks\"", "Rocks(size = 9, rocks = [[3, 4], [7, 2]])");
    const posi_layout *layout = model->layout;
    g_auto(posi_arena) arena = {0};
    const posi_lookups *lookups;
    OK(posi_lookups_new(model, &arena, &lookups, ERR));
    g_autofree int32_t *frame = g_new0(int32_t, layout->nvars);
    for (uint64_t draw = 0; draw < 20000;) {
        for (int32_t var = 0; var < layout->nvars; var++)
            frame[var] = (int32_t)(posi_scenario_uniform(7, draw++) * layout->vars[var].size);
        const posi_agenda *agenda = posi_lookups_agenda(lookups, layout, frame);
        const posi_lookup *at = agenda->rules, *end = at + agenda->first[POSI_STAGES];
        for (int32_t r = 0; r < model->nrules; r++) {
            const posi_rule *rule = &model->rules[r];
            const posi_node *leaf = posi_diagram_walk(rule->root, frame);
            bool right = at < end && at->rule == r ? posi_lookup_leaf(at++, frame) == leaf
                         : rule->ntargets == 0
                             ? leaf->mean == 0
                             : agenda->keeps && leaf->count == 1 &&
                                   leaf->values[0] == frame[layout->vars[rule->targets[0]].link];
            if (!right)
                ck_abort_msg("rule %d differs", r);
        }
    }
}
END_TEST

/* The pick settles what moves and pays. Some leaves are too long for dice, and one reward is random
 * with the mean 0. */
static const char picked[] =
    "model Picked { horizon 4; state x[1..3] : 0..5; query 2 of x; pick c; action a : 0..1\n"
    " for i in 1..3 { start x[i] ~ uniform(0..i + 1)\n"
    "  next x[i] ~ if c != i then x[i] else if a == 0 then {0: 0.1, 1: 1e-12, x[i]: 0.9 - 1e-12}\n"
    "              else {1: 0.25, 2: 0.5, 5: 0.25 - 1e-12, x[i]: 1e-12} }\n"
    " reward x[c] * a\n reward ~ uniform([-1, 1])\n until x[c] == 5 }";

START_TEST(dice_change_faces_where_leaves_do)
{
    g_auto(posi_arena) arena = {0};
    const posi_lookups *lookups;
    OK(posi_lookups_new(test_model(picked, "Picked"), &arena, &lookups, ERR));
    ck_assert_int_eq(lookups->count, 6);
    for (int32_t rank = 0; rank < lookups->count; rank++) {
        const posi_agenda *agenda = &lookups->agendas[rank];
        const posi_lookup *move = &agenda->rules[agenda->first[POSI_STAGE_MOVE]];
        for (int32_t place = 0; place < 6; place++)
            for (int32_t i = 0; i < 2 * (POSI_DIE_FACES - 1); i++) {
                const posi_node *leaf = move->nodes[place];
                uint32_t word = move->dice[place].last[i / 2] + (uint32_t)i % 2;
                ck_assert_int_eq(posi_die_value(&move->dice[place], word),
                                 leaf->values[posi_leaf_entry(leaf, posi_twister_uniform(word))]);
            }
    }
}
END_TEST

/* A hash of the rows, frames and rewards of many random steps. */
static uint64_t hash_of_steps(const posi_model *model, const posi_lookups *shortcuts)
{
    const posi_layout *layout = model->layout;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(1, 0, &rng, ERR));
    g_autofree int32_t *frame = g_new0(int32_t, layout->nvars + layout->width);
    int32_t *row = frame + layout->nvars;
    posi_chooser chooser = {.rng = rng};
    posi_environment env = {model,       frame, &chooser, layout->horizon, .shortcuts = shortcuts,
                            .done = true};
    uint64_t hash = 0;
    for (int step = 0; step < 3000; step++) {
        if (env.done)
            posi_environment_reset(&env);
        posi_environment_open(&env, row);
        posi_choice_draw(layout, POSI_QUERY, row, &chooser);
        posi_environment_query(&env, row);
        posi_choice_draw(layout, POSI_ACT, row, &chooser);
        posi_environment_act(&env, row);
        hash = 31 * hash +
               posi_hash(frame, sizeof *frame * (size_t)(layout->nvars + layout->width)) +
               posi_hash(&env.reward, sizeof env.reward);
        posi_step_shift(layout, frame);
    }
    return hash;
}

START_TEST(shortcuts_change_no_draw)
{
    const posi_model *model = _i > 0 ? make_tangle(_i, "") : test_model(picked, "Picked");
    model = model->written ? model->written : model;
    g_auto(posi_arena) arena = {0};
    const posi_lookups *lookups;
    OK(posi_lookups_new(model, &arena, &lookups, ERR));
    ck_assert_uint_eq(hash_of_steps(model, lookups), hash_of_steps(model, NULL));
}
END_TEST

START_TEST(cheap_policies_and_ceilings_enclose_the_optimum)
{
    const posi_model *model = make_tangle(_i, _i % 2 ? ", 3, 1, true" : "");
    double optimum = optimum_of(model), upper;
    posi_budget budget = ample();
    OK(posi_ceiling_by_cases(model, &upper, ERR));
    ck_assert_double_ge(upper, optimum - 1e-9);
    OK(posi_ceiling_by_terms(model, &budget, &upper, ERR));
    ck_assert(isfinite(upper) && upper >= optimum - 1e-9);

    posi_policy *policies[6] = {0};
    OK(posi_policy_qmdp(model, &budget, &policies[0], ERR));
    ck_assert_double_ge(posi_qmdp_bound(policies[0]), optimum - 1e-9);
    OK(posi_policy_likeliest(policies[0], &policies[1], ERR));
    OK(posi_policy_mean_field(model, 3, &policies[2], ERR));
    g_autofree int32_t *row = g_new0(int32_t, model->layout->width);
    posi_choice_put(model->layout, POSI_QUERY, 0, row);
    OK(posi_policy_repeated(model, row, &policies[3], ERR));
    if (_i % 2) {
        OK(posi_policy_gittins(model, &budget, &policies[4], ERR));
        OK(posi_policy_greedy_gittins(policies[4], &policies[5], ERR));
    }
    for (size_t i = 0; i < G_N_ELEMENTS(policies) && policies[i]; i++) {
        double value = test_exact_value(model, policies[i]);
        ck_assert_double_le(value, optimum + 1e-9);
        test_saved_copy(model, policies[i], value);
        posi_policy_unref(policies[i]);
    }
}
END_TEST

START_TEST(endless_bounds_are_above_the_joint_search)
{
    const posi_model *model = make_tangle(_i, ", inf, 0.7");
    g_auto(posi_solution) joint = {0};
    g_autoptr(posi_policy) qmdp = NULL;
    posi_budget budget = ample();
    double upper;
    OK(posi_search(model, &(posi_solve_options){.work = 2e7}, &joint, ERR));
    OK(posi_policy_qmdp(model, &budget, &qmdp, ERR));
    ck_assert_double_ge(posi_qmdp_bound(qmdp), joint.lower - 1e-9);
    OK(posi_ceiling_by_cases(model, &upper, ERR));
    ck_assert_double_ge(upper, joint.lower - 1e-9);
    OK(posi_ceiling_by_terms(model, &budget, &upper, ERR));
    ck_assert_double_ge(upper, joint.lower - 1e-9);
}
END_TEST

/* With the tiger known, each step opens the right door for 10; the first has to listen for -1. */
START_TEST(known_state_bounds_have_their_closed_forms)
{
    static const struct {
        const char *model;
        double bound;
    } cases[] = {{"with(Tiger(H = 4), discount = 1)", 29},
                 {"with(Tiger(), horizon = inf, discount = 0.95)", -1 + 0.95 * 200},
                 {"with(Tiger(), horizon = inf, discount = 1)", 10}};
    g_autoptr(posi_policy) qmdp = NULL;
    posi_budget budget = ample();
    OK(posi_policy_qmdp(test_model("import \"tiger\"", cases[_i].model), &budget, &qmdp, ERR));
    ck_assert_double_eq_tol(posi_qmdp_bound(qmdp), cases[_i].bound, 1e-3);
}
END_TEST

START_TEST(ceilings_respect_until_and_the_query)
{
    const posi_model *model = test_model(
        "model Once { discount 0.9\n state x[1..30] : bool\n query 2 of x\n action stop : bool\n"
        " for i in 1..30 { start x[i] ~ true; next x[i] ~ bernoulli(0.1 + 0.8 * x[i % 30 + 1])\n"
        "  feedback ack[i] : bool ~ bernoulli(0.5 * (queried(x[i]) and x[i])); reward ack[i] }\n"
        " until stop and x[1]\n reward 100 * (stop and x[1]) }",
        "Once");
    double upper;
    OK(posi_ceiling_by_cases(model, &upper, ERR));
    ck_assert_double_eq_tol(upper, 100 + 2 * 0.5 / (1 - 0.9), 1e-9);
}
END_TEST

static double bound_at_start(const posi_sites *sites, posi_upper_bounds *bounds,
                             posi_budget *budget)
{
    double value = 0;
    for (const posi_root *root = sites->roots; root < sites->roots + sites->nroots; root++)
        value += root->mass * posi_upper_bounds_value(bounds, root->site, root->belief, budget);
    return value;
}

/* How much it takes off the informed bound, which must stay above `lower`. */
static double tightening(const posi_model *model, double lower)
{
    g_autoptr(posi_sites) sites = NULL;
    g_autoptr(posi_tighter) tighter = NULL;
    posi_upper_bounds bounds = {0};
    posi_budget budget = ample();
    OK(posi_sites_new(model, NULL, model->layout->horizon == POSI_ENDLESS, &budget, &sites, ERR));
    OK(posi_upper_bounds_init(&bounds, sites, ERR));
    OK(posi_initial_upper(sites, bounds.at, 0, &budget, ERR));
    double informed = bound_at_start(sites, &bounds, &budget);
    OK(posi_tighter_new(sites, &bounds, &budget, &tighter, ERR));
    posi_tighter_apply(tighter, &bounds, 1e9, &budget);
    double tight = bound_at_start(sites, &bounds, &budget);
    posi_upper_bounds_clear(&bounds);
    ck_assert_double_ge(tight, lower - 1e-9);
    return informed - tight;
}

START_TEST(tighter_bound_lies_between_the_optimum_and_the_informed_one)
{
    double gain = 0;
    for (int seed = 0; seed < 12; seed++) {
        const posi_model *model = make_tangle(seed, _i ? ", inf, 0.7" : ", 4");
        g_auto(posi_solution) joint = {0};
        OK(posi_search(model, &(posi_solve_options){.work = 2e7}, &joint, ERR));
        double own = tightening(model, joint.lower);
        ck_assert_double_ge(own, 0);
        gain += own;
    }
    ck_assert_double_gt(gain, 0.01);
}
END_TEST

/* The guide repeats one choice, so all that is gained is the search's. */
START_TEST(online_search_approaches_the_optimum)
{
    static const int64_t simulations[] = {1, 100, 10000};
    posi_policy_register("online", posi_online_load);
    double loss[G_N_ELEMENTS(simulations)] = {0};
    for (int seed = 4 * _i; seed < 4 * _i + 4; seed++) {
        const posi_model *model = make_tangle(seed, ", 2");
        g_autoptr(posi_policy) guide = NULL;
        g_autofree int32_t *row = g_new0(int32_t, model->layout->width);
        posi_choice_put(model->layout, POSI_QUERY, 0, row);
        row[model->layout->first[POSI_ACTION]] = 2;
        OK(posi_policy_repeated(model, row, &guide, ERR));
        for (size_t i = 0; i < G_N_ELEMENTS(simulations); i++) {
            g_autoptr(posi_policy) policy = NULL;
            OK(posi_policy_online(model, (posi_online_options){simulations[i], .rollout = guide},
                                  &policy, ERR));
            double value = test_exact_value(model, policy);
            loss[i] += optimum_of(model) - value;
            if (i == 1)
                test_saved_copy(model, policy, value);
        }
    }
    ck_assert_double_gt(loss[0], 1);
    ck_assert_double_lt(loss[1], loss[0] / 4);
    ck_assert_double_lt(loss[2], loss[0] / 50);
}
END_TEST

/* Of 8 * 2^10 joint states, 8 occur. What is hidden follows from what is visible. */
static const char ring[] =
    "model Ring(H = 4) { horizon H\n discount 0.9\n visible seen : 1..8\n state lit[1..10] : bool\n"
    " action a : 1..2\n start seen ~ uniform(1..2)\n"
    " next seen ~ {seen % 8 + 1: 0.3 * a, seen: 1 - 0.3 * a}\n"
    " for i in 1..10 { start lit[i] ~ seen == i; next lit[i] ~ seen' == i }\n"
    " reward lit[3] - 0.1 * a }";

START_TEST(only_reachable_states_are_listed)
{
    const posi_model *model = test_model(ring, "Ring");
    g_autoptr(posi_flat) flat = NULL;
    g_auto(posi_solution) best = {0};
    OK(posi_flat_reachable(model, INFINITY, ample(), &flat, ERR));
    ck_assert_int_eq(flat->nvisible, 8);
    ck_assert_int_eq(flat->nhidden, 8);
    OK(posi_search(model, NULL, &best, ERR));
    ck_assert(best.exact);
    const posi_model *plain = test_model(
        "model Plain { horizon 4\n discount 0.9\n visible seen : 1..8\n action a : 1..2\n"
        " start seen ~ uniform(1..2)\n next seen ~ {seen % 8 + 1: 0.3 * a, seen: 1 - 0.3 * a}\n"
        " reward (seen == 3) - 0.1 * a }",
        "Plain");
    ck_assert_double_eq_tol(best.lower, optimum_of(plain), 1e-12);
    test_saved_copy(model, best.policy, best.lower);
}
END_TEST

START_TEST(blocks_add_up_to_the_whole_sample_on_any_threads)
{
    enum { EPISODES = 60000 };
    const posi_model *model = make_tangle(_i, "");
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(0, 0, &rng, ERR));
    OK(posi_policy_mean_field(model, 1, &policy, ERR));
    OK(posi_player_open(policy, model->layout, model, &player, ERR));
    g_auto(posi_returns) whole = {.scenarios = 5}, one = whole, three = whole;
    OK(posi_returns_add(&whole, model, player, EPISODES, rng, ERR));
    OK(posi_blocks_play(&(posi_block_job){model, player, .sharing.threads = 1}, &one, EPISODES,
                        ERR));
    OK(posi_blocks_play(&(posi_block_job){model, player, .sharing.threads = 3}, &three, EPISODES,
                        ERR));
    ck_assert_mem_eq(&one.tally, &three.tally, sizeof one.tally);
    ck_assert_double_eq_tol(one.tally.mean, whole.tally.mean, 1e-12);
    ck_assert_double_eq_tol(posi_tally_error(&one.tally), posi_tally_error(&whole.tally), 1e-12);
    posi_confidence_bound bounds[2];
    OK(posi_returns_bound(&whole, &bounds[0], ERR));
    OK(posi_returns_bound(&three, &bounds[1], ERR));
    ck_assert_double_eq_tol(bounds[0].lower, bounds[1].lower, 1e-12);
    ck_assert_double_eq_tol(whole.tally.mean, test_exact_value(model, policy),
                            5 * posi_tally_error(&whole.tally));
}
END_TEST

START_TEST(damaged_settings_are_refused)
{
    static const char *const damage[] = {
        "{\"kind\": \"mean_field\", \"depth\": 0}",
        "{\"kind\": \"repeated\", \"choice\": [7]}",
        "{\"kind\": \"repeated\", \"choice\": []}",
        "{\"kind\": \"gittins\"}",
        "{\"kind\":\"online\",\"simulations\":5,\"seconds\":1,\"particles\":0,\"rollout\":null}",
        "{\"kind\": \"online\", \"simulations\": 5}"};
    json_auto_t *object = json_loads(damage[_i], 0, NULL);
    g_autoptr(posi_policy) none = NULL;
    posi_policy_register("online", posi_online_load);
    FAILS(posi_policy_unpack(object, test_model("import \"tiger\"", "Tiger"), &none, ERR),
          POSI_EINPUT, "damaged");
}
END_TEST

START_TEST(a_deadline_holds_within_its_scope)
{
    {
        g_auto(posi_deadline) outer G_GNUC_UNUSED = posi_deadline_in(-1);
        g_auto(posi_deadline) inner G_GNUC_UNUSED = posi_deadline_in(1e6);
        FAILS(posi_poll(ERR), POSI_ELIMIT, "time");
    }
    OK(posi_poll(ERR));
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, marginals_are_exact_where_beliefs_factor, 0, 20);
    tcase_add_loop_test(tests, particles_approach_the_exact_belief, 0, 12);
    tcase_add_loop_test(tests, particles_keep_their_variety, 0, 4);
    tcase_add_test(tests, particles_never_run_out);
    tcase_add_loop_test(tests, lookups_reach_the_leaves_that_walks_do, 0, 6);
    tcase_add_test(tests, dice_change_faces_where_leaves_do);
    tcase_add_loop_test(tests, shortcuts_change_no_draw, 0, 12);
    tcase_add_loop_test(tests, cheap_policies_and_ceilings_enclose_the_optimum, 0, 40);
    tcase_add_loop_test(tests, endless_bounds_are_above_the_joint_search, 0, 12);
    tcase_add_loop_test(tests, known_state_bounds_have_their_closed_forms, 0, 3);
    tcase_add_test(tests, ceilings_respect_until_and_the_query);
    tcase_add_loop_test(tests, tighter_bound_lies_between_the_optimum_and_the_informed_one, 0, 2);
    tcase_add_loop_test(tests, online_search_approaches_the_optimum, 0, 3);
    tcase_add_test(tests, only_reachable_states_are_listed);
    tcase_add_loop_test(tests, blocks_add_up_to_the_whole_sample_on_any_threads, 0, 3);
    tcase_add_loop_test(tests, damaged_settings_are_refused, 0, 6);
    tcase_add_test(tests, a_deadline_holds_within_its_scope);
}
