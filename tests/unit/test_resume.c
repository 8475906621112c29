/* test_resume.c - Policies that take over an endless run, or recover in one. */
#include "models.h"

#include "belief/recall.h"
#include "builtins/plan/policy_value.h"
#include "learn/explore.h"
#include "model/row.h"
#include "model/step.h"
#include "plan/named/contest.h"
#include "plan/named/mixture.h"
#include "run/agent.h"
#include "run/environment.h"

#include <math.h>

enum { MOST_VARIABLES = 1000 };

static const char models[] =
    "import \"endless\"\n"
    "let Three = Spectrum([0.9, 0.7, 0.8], [0.1, 0.45, 0.25])\n"
    "let Many = Spectrum([0.9 - i / 200 for i in 1..40], [0.1 + i / 150 for i in 1..40])\n"
    "model Noisy(n = 3) { horizon inf; state x[1..n] : bool; action a : 1..n\n"
    "  for i in 1..n { start x[i] ~ i == 1\n"
    "    next x[i] ~ bernoulli(if x[i] then 0.93 - i / 70 else 0.1 + i / 90)\n"
    "    feedback o[i] : bool ~ bernoulli(if a != i then 0 else if x[i] then 0.8 else 0.1)\n"
    "    reward a == i and x[i] } }\n"
    "model Worn { horizon inf; visible shift : bool; state wear : 0..2; action mend : bool\n"
    "  start shift ~ false; start wear ~ 0; next shift ~ not shift\n"
    "  next wear ~ if mend then 0 else uniform([wear, wear, min(wear + 1, 2)])\n"
    "  emit hum : bool ~ bernoulli(0.15 + 0.3 * wear)\n"
    "  reward if mend then -0.3 - shift else 1 - 0.7 * wear }\n"
    "model Drift(kept = 1) { horizon inf; state x[1..2] : 0..2; query 0..2 of x\n"
    "  state mode : bool; start mode ~ bernoulli(0.9); next mode ~ mode\n"
    "  for i in 1..2 { start x[i] ~ 0; next x[i] ~ {x[i]: kept, (x[i] + 1) % 3: 1 - kept} }\n"
    "  reward mode }\n";

typedef struct {
    posi_environment env;
    posi_chooser chooser;
    posi_recent recent;
    int32_t frame[MOST_VARIABLES], row[MOST_VARIABLES];
} world;

typedef struct {
    posi_player *player;
    void *memory;
} seat;

static void world_clear(world *w)
{
    gsl_rng_free(w->chooser.rng);
    posi_recent_clear(&w->recent);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(world, world_clear)

static void seat_clear(seat *s)
{
    posi_player_close(s->player);
    g_free(s->memory);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(seat, seat_clear)

static void world_start(world *w, const char *expression)
{
    const posi_model *model = test_model(models, expression);
    ck_assert_int_le(model->layout->nvars, MOST_VARIABLES);
    OK(posi_random_new(1, 0, &w->chooser.rng, ERR));
    w->env = (posi_environment){model, w->frame, &w->chooser, .steps = POSI_ENDLESS};
    w->recent.rows.width = model->layout->width;
    posi_environment_reset(&w->env);
    posi_environment_open(&w->env, w->row);
}

static const posi_policy *policy_of(const char *expression)
{
    return posi_value_policy(test_value("", expression));
}

static void take_over(world *w, seat *s)
{
    posi_episode recent = posi_recent_view(&w->recent);
    OK(posi_player_take_over(s->player, s->memory, &recent, w->row, &w->chooser, ERR));
}

static seat sit_down(world *w, const posi_policy *policy)
{
    seat s;
    OK(posi_player_open(policy, w->env.model->layout, w->env.model, &s.player, ERR));
    s.memory = memset(g_malloc(s.player->memory_size + 1), 0x55, s.player->memory_size);
    take_over(w, &s);
    return s;
}

static void next_step(world *w)
{
    OK(posi_recent_add(&w->recent, w->row, w->env.reward, ERR));
    posi_step_shift(w->env.model->layout, w->frame);
    posi_environment_open(&w->env, w->row);
}

/* The mean reward. `losses`, unless NULL, counts the steps that left the player lost. */
static double play(world *w, seat *s, int steps, int *losses)
{
    double total = 0;
    for (int i = 0; i < steps; i++) {
        posi_episode recent = posi_recent_view(&w->recent);
        if (posi_player_recover(s->player, s->memory, &recent, w->row, &w->chooser, ERR) ||
            posi_environment_play(&w->env, s->player, s->memory, w->row, ERR))
            ck_abort_msg("%s", test_error.message);
        total += w->env.reward;
        if (losses)
            *losses += posi_player_is_lost(s->player, s->memory);
        next_step(w);
    }
    return total / steps;
}

/* One player makes random choices for a while, having seen them all; the other takes over then. */
static void expect_the_same_choices(const char *model, const posi_policy *policy, int32_t start)
{
    g_auto(world) w = {0};
    g_autoptr(posi_policy) exploring = NULL;
    world_start(&w, model);
    const posi_layout *layout = w.env.model->layout;
    OK(posi_policy_exploring(policy, 0, start, &exploring, ERR));
    g_auto(seat) witness = sit_down(&w, exploring);
    play(&w, &witness, start, NULL);
    g_auto(seat) heir = sit_down(&w, policy);
    for (int i = 0; i < 20; i++) {
        int32_t row[MOST_VARIABLES];
        posi_environment again = w.env;
        int32_t frame[MOST_VARIABLES];
        g_autoptr(gsl_rng) rng = gsl_rng_clone(w.chooser.rng);
        again.frame = memcpy(frame, w.frame, sizeof frame);
        again.chooser = &(posi_chooser){.rng = rng};
        OK(posi_environment_play(&again, heir.player, heir.memory, row, ERR));
        OK(posi_environment_play(&w.env, witness.player, witness.memory, w.row, ERR));
        ck_assert_msg(memcmp(row, w.row, sizeof *row * (size_t)layout->width) == 0,
                      "%s differs in %s at step %d", policy->type->name, model, row[0]);
        next_step(&w);
    }
}

START_TEST(an_heir_chooses_like_one_who_saw_every_step)
{
    static const char *const names[] = {"Three", "Noisy", "Worn", "Many"};
    const posi_model *model = test_model(models, names[_i]);
    g_auto(posi_contest) contest = {model, 0, posi_budget_new(1e6, INFINITY), .bar = -INFINITY};
    int made = 0;
    for (posi_cheap kind = POSI_WHITTLE; kind < POSI_CHEAP_KINDS; kind++) {
        g_autoptr(posi_policy) policy = NULL;
        g_auto(posi_error) unsuited = {0};
        posi_contest_try(&contest, kind, posi_budget_new(1e8, INFINITY),
                         posi_budget_new(1, INFINITY), &policy, &(posi_placing){0}, &unsuited);
        made += policy != NULL;
        for (int32_t start = 3; policy && start < 300; start += 230)
            expect_the_same_choices(names[_i], policy, start);
    }
    ck_assert_int_ge(made, 4);
}
END_TEST

START_TEST(policies_that_hold_others_pass_the_run_on)
{
    const posi_model *model = test_model(models, "Three");
    posi_policy *parts[] = {(posi_policy *)policy_of("whittle(Three)"),
                            (posi_policy *)policy_of("qmdp(Three)")};
    g_autoptr(posi_policy) turns = NULL;
    g_autoptr(posi_policy) mixture = NULL;
    OK(posi_mixture_new(model, 2, parts, NULL, POSI_MIXTURE_IN_TURN, &turns, ERR));
    OK(posi_mixture_new(model, 1, parts, NULL, POSI_MIXTURE_LEARNED, &mixture, ERR));
    const posi_policy *all[] = {
        turns, mixture, policy_of("online(Three, simulations = 10, rollout = myopic(Three))"),
        policy_of("policy(query = fn(v) = argmax([prob(b, true) for b in v.belief.idle]))"),
        policy_of("policy(query = fn(v) = 1 + (v.last == none or v.last.idle[1] == false))")};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++)
        expect_the_same_choices("Three", all[i], 150);
}
END_TEST

/* Rotor's graph starts from a known phase, and so do its particles. */
START_TEST(an_heir_to_random_play_earns_its_value)
{
    static const struct {
        const char *model, *policy;
        double tolerance;
    } cases[] = {
        {"Rotor(5)", "solve(m, gap = 0.01).policy", 0.04},
        {"Three", "solve(m, gap = 0.01).policy", 0.04},
        {"Worn", "solve(m, gap = 0.01).policy", 0.04},
        {"Freshness(oldest = 6)", "solve(m).policy", 0.2},
        {"Three", "solve(with(m, horizon = 4)).policy", 0.05},
        {"Rotor(5)", "online(m, simulations = 1, particles = 30, rollout = qmdp(m))", 0.1}};
    g_auto(world) w = {0};
    world_start(&w, cases[_i].model);
    g_autofree char *code = g_strdup_printf("let m = %s", cases[_i].model);
    double best = test_number(code, "solve(m, gap = 0.01).value"), mean = 0;
    g_auto(seat) idler = sit_down(&w, policy_of("random()"));
    g_auto(seat) heir = sit_down(&w, policy_of(cases[_i].policy));
    for (int round = 0; round < 20; round++) {
        play(&w, &idler, round % 2 ? 7 : 120, NULL);
        take_over(&w, &heir);
        play(&w, &heir, 10, NULL);
        mean += play(&w, &heir, _i == 5 ? 40 : 200, NULL) / 20;
    }
    ck_assert_double_eq_tol(mean, best, cases[_i].tolerance);
}
END_TEST

/* In the policy's model the good channel always moves on; in truth it stays put one time in ten.
 * Each stall costs a step, and then at most a search through the other channels. */
START_TEST(a_policy_with_a_wrong_model_keeps_recovering)
{
    static const char *const policies[] = {"solve(Rotor(3, 1)).policy", "myopic(Rotor(3, 1))",
                                           "qmdp(Rotor(3, 1))"};
    g_auto(world) w = {0};
    world_start(&w, "Rotor(3, 0.9)");
    g_auto(seat) s = sit_down(&w, policy_of(policies[_i]));
    int losses = 0;
    ck_assert_double_gt(play(&w, &s, 1000, &losses), 0.55);
    ck_assert_int_gt(losses, 60);
}
END_TEST

START_TEST(only_the_group_concerned_forgets)
{
    const posi_model *model = test_model(models, "Drift(0.75)");
    const posi_layout *layout = model->layout;
    int32_t first = posi_layout_find(layout, "x[1]"), row[MOST_VARIABLES];
    g_auto(posi_recent) recent = {.rows.width = layout->width};
    /* x[1] cannot go from 1 to 0. x[2] is seen only at first. */
    for (int32_t step = 500; step < 502; step++) {
        posi_row_open(layout, step, NULL, row);
        row[layout->first[POSI_QUERIED]] = 1;
        row[layout->first[POSI_QUERIED] + 1] = step == 500;
        row[first] = step == 500;
        row[first + 1] = step == 500 ? 0 : POSI_UNSEEN;
        OK(posi_recent_add(&recent, row, NAN, ERR));
    }
    g_autoptr(posi_filter) filter = NULL;
    OK(posi_filter_new(model, &filter, ERR));
    g_autofree posi_tracked *memory = g_malloc0(posi_tracked_size(filter));
    OK(posi_filter_recall(filter, &recent.rows, row, memory, ERR));
    const double wanted[] = {0.75, 0.25, 0, 9.0 / 16, 6.0 / 16, 1.0 / 16, 0.1, 0.9};
    ck_assert_uint_eq(posi_filter_size(filter), G_N_ELEMENTS(wanted));
    for (size_t i = 0; i < G_N_ELEMENTS(wanted); i++)
        ck_assert_double_eq_tol(memory->belief[i], wanted[i], 1e-12);
}
END_TEST

START_TEST(the_latest_rows_are_kept_in_order)
{
    g_auto(posi_recent) recent = {.rows.width = 2};
    for (int32_t step = 0; step < 5 * POSI_RECENT_STEPS; step++) {
        OK(posi_recent_add(&recent, (int32_t[]){step, -step}, step, ERR));
        posi_episode view = posi_recent_view(&recent);
        int32_t oldest = MAX(step + 1 - POSI_RECENT_STEPS, 0);
        ck_assert(view.length == step + 1 - oldest && view.cells[1] == -oldest &&
                  view.rewards[0] == oldest && view.cells[2 * view.length - 2] == step);
    }
    ck_assert_int_le(recent.rows.length, 2 * POSI_RECENT_STEPS);
}
END_TEST

START_TEST(an_agent_outlives_its_rows_count_of_steps)
{
    g_autoptr(posi_agent) agent = NULL;
    test_model(models, "Three");
    OK(posi_agent_new(policy_of("myopic(Rotor(4, 1))"), 1, &agent, ERR));
    agent->step = agent->row[0] = INT32_MAX - 5;
    for (int i = 0; i < 12; i++) {
        bool impossible;
        ck_assert_int_eq(*posi_agent_choice(agent, "tune") - '0', i % 4);
        OK(posi_agent_see(agent, "ack", "true", ERR));
        OK(posi_agent_step(agent, &impossible, ERR));
        ck_assert(!impossible && agent->episode == 1 && agent->row[0] > 0);
    }
    ck_assert_int_eq(agent->step, (int64_t)INT32_MAX + 7);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, an_heir_chooses_like_one_who_saw_every_step, 0, 4);
    tcase_add_test(tests, policies_that_hold_others_pass_the_run_on);
    tcase_add_loop_test(tests, an_heir_to_random_play_earns_its_value, 0, 6);
    tcase_add_loop_test(tests, a_policy_with_a_wrong_model_keeps_recovering, 0, 3);
    tcase_add_test(tests, only_the_group_concerned_forgets);
    tcase_add_test(tests, the_latest_rows_are_kept_in_order);
    tcase_add_test(tests, an_agent_outlives_its_rows_count_of_steps);
}
