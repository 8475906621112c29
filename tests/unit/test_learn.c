/* test_learn.c - The shape, the following policies, the learners' steps and the run's accounts. */
#include "experiment/summary.h"
#include "learn/explore.h"
#include "learn/following/exp_weights.h"
#include "learn/following/policy.h"
#include "models.h"
#include "plan/named/mixture.h"
#include "plan/named/policies.h"
#include "run/evaluate.h"
#include "run/random_policy.h"
#include "run/simulate.h"
#include "support.h"

#include <math.h>
#include <string.h>

/* Sub-states of different sizes, two actions, and rules that read the step. */
static const char *const plots =
    "model Plots(seen, d = 3, moved = true, H = 3) {\n"
    "  horizon H\n"
    "  discount 0.9\n"
    "  for i in 1..d { state x[i] : 0..1 + i % 2 }\n"
    "  query seen of x\n"
    "  pick c\n"
    "  action a : 0..1\n"
    "  action b : 0..2\n"
    "  reward x[c] * (1 + a) - 0.2 * b + 0.1 * step * c\n"
    "  for i in 1..d {\n"
    "    start x[i] ~ bernoulli(0.1 * i)\n"
    "    let p = 0.05 * i + 0.1 * step + (if moved then 0.2 * a else 0)\n"
    "    next x[i] ~ {0: p, min(x[i] + 1, 1 + i % 2): 1 - p}\n"
    "  }\n"
    "}\n";

START_TEST(a_shape_holds_no_probabilities)
{
    const posi_model *model = test_model(plots, "Plots(2)");
    g_autoptr(posi_shape) shape = NULL;
    OK(posi_shape_new(model, _i, &shape, ERR));
    for (int32_t r = 0; r < shape->nrules; r++) {
        ck_assert((shape->rules[r].root != NULL) ==
                  (_i && shape->rules[r].stage == POSI_STAGE_REWARD));
        ck_assert_ptr_ne(shape->rules[r].root, model->rules[r].root);
        ck_assert_ptr_ne(shape->rules[r].reads, model->rules[r].reads);
        ck_assert_int_eq(shape->rules[r].nreads, model->rules[r].nreads);
    }
    ck_assert_ptr_ne(shape->forest, model->forest);
    ck_assert((posi_forest_count(shape->forest) > 0) == _i);
}
END_TEST

/* The bits of _i: whether actions move the sub-states, both are queried, and the pick is redrawn.
 */
START_TEST(the_chain_agrees_with_general_evaluation)
{
    g_autofree char *call = g_strdup_printf("Plots(%d, moved = %d)", _i & 2 ? 2 : 1, _i & 1);
    const posi_model *model = test_model(plots, call);
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_follow_new(model->layout, &policy, ERR));
    OK(posi_random_new(1, _i, &rng, ERR));
    posi_follow *follow = policy->data;
    for (size_t cell = 0; cell < follow->first[follow->count]; cell++)
        follow->actions[cell] = (int32_t)gsl_rng_uniform_int(rng, 6);
    follow->nmembers = 2;
    follow->members[0] = 2, follow->members[1] = 1;
    follow->probs[0] = 0.3, follow->probs[1] = 0.7;
    follow->together = _i & 2;
    follow->followed = _i & 4 ? -1 : 1;

    bool found = false;
    double quick = 0, general = 0;
    OK(posi_follow_value(policy, model, &found, &quick, ERR));
    ck_assert(found);
    posi_policy_type plain = *policy->type;
    plain.value = NULL;
    plain.destroy = NULL;
    g_autoptr(posi_policy) twin = NULL;
    g_autoptr(posi_player) player = NULL;
    OK(posi_policy_new(&plain, NULL, follow, &twin, ERR));
    OK(posi_player_open(twin, model->layout, NULL, &player, ERR));
    OK(posi_evaluate_exact(model, player, 1e9, &found, &general, ERR));
    ck_assert(found);
    ck_assert_double_eq_tol(quick, general, 1e-10); /* rounding */
}
END_TEST

/* A learner driven by hand. */
typedef struct {
    const posi_model *model;
    posi_shape *shape;
    posi_learner *learner;
    posi_task task;
    posi_simulator *simulator;
    void *state;
} bench;

static void bench_start(bench *b, const char *call, const posi_learner_type *type,
                        posi_exp_weights settings)
{
    b->model = test_model(plots, call);
    OK(posi_shape_new(b->model, true, &b->shape, ERR));
    OK(posi_exp_weights_new(type, settings, &b->learner, ERR));
    b->task = (posi_task){.shape = b->shape, .episodes = 1000};
    OK(posi_random_new(3, 0, &b->task.rng, ERR));
    OK(posi_simulator_new(b->model, &b->simulator, ERR));
    OK(type->create(b->learner, &b->task, &b->state, ERR));
}

static const posi_follow *bench_play(bench *b, int64_t k)
{
    posi_offer offer = {0};
    g_autoptr(posi_player) player = NULL;
    OK(b->learner->type->plan(b->state, k, &offer, ERR));
    OK(posi_player_open(offer.policy, b->model->layout, NULL, &player, ERR));
    OK(posi_simulator_play(b->simulator, player, b->model->layout->horizon, b->task.rng, ERR));
    OK(b->learner->type->update(b->state, &b->simulator->episode, ERR));
    return offer.policy->data;
}

static void bench_clear(bench *b)
{
    b->learner->type->destroy(b->state);
    posi_simulator_free(b->simulator);
    gsl_rng_free(b->task.rng);
    posi_learner_unref(b->learner);
    posi_shape_free(b->shape);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(bench, bench_clear)

/* With d = 6 and q = 3, a block has 3 batches, and the last has to repeat one follower. */
START_TEST(a_block_keeps_its_leader_and_meets_every_follower)
{
    g_auto(bench) b = {0};
    bench_start(&b, "Plots(3, d = 6)", _i ? &posi_learner_pdol : &posi_learner_oipol,
                (posi_exp_weights){.epoch = 12});
    int batch = _i ? 4 : 1;
    for (int64_t k = 0; k < 240;) {
        int leader = -1, times[6] = {0};
        for (int t = 0; t < 3 * batch; t++) {
            const int32_t *members = bench_play(&b, k++)->members;
            ck_assert(t == 0 || members[0] == leader);
            ck_assert_int_ne(members[1], members[2]);
            leader = members[0];
            times[members[1]]++, times[members[2]]++;
        }
        for (int i = 0; i < 6; i++)
            ck_assert(i == leader ? times[i] == 0 : times[i] == batch || times[i] == 2 * batch);
    }
}
END_TEST

/* What following a position would have earned in the latest episode, rescaled. */
static double scaled_return(const bench *b, int32_t position)
{
    const posi_layout *layout = b->model->layout;
    double total = 0, range = b->shape->reward_high - b->shape->reward_low;
    for (int32_t h = 0; h < 3; h++) {
        const int32_t *row = posi_episode_row(&b->simulator->episode, h);
        const int32_t *actions = row + layout->first[POSI_ACTION];
        int32_t x = row[posi_layout_queryable(layout, position)];
        double reward = x * (1 + actions[0]) - 0.2 * actions[1] + 0.1 * (h + 1) * (position + 1);
        total += x == POSI_UNSEEN ? 0 : pow(0.9, h) * (reward - b->shape->reward_low) / range;
    }
    return total;
}

START_TEST(oiposl_follows_equation_34)
{
    g_auto(bench) b = {0};
    bench_start(&b, "Plots(1)", &posi_learner_oiposl, (posi_exp_weights){.each_step = _i});
    double eta = sqrt(3 * log(3) / (9 * 1000)), w[3] = {1, 1, 1};
    for (int64_t k = 0; k < 200; k++) {
        const posi_follow *follow = bench_play(&b, k);
        double total = w[0] + w[1] + w[2];
        for (int32_t i = 0; i < 3; i++) {
            double p = (1 - eta) * w[i] / total + eta / 3;
            ck_assert_double_eq_tol(follow->probs[i], p, 1e-10); /* rounding */
            w[i] *= exp(eta / (3 * p) * scaled_return(&b, i));
        }
    }
}
END_TEST

START_TEST(oipol_follows_equations_2_and_3)
{
    g_auto(bench) b = {0};
    bench_start(&b, "Plots(2)", &posi_learner_oipol, (posi_exp_weights){.eta1 = 0.01});
    double eta2 = 16 * 0.01 * 2, global[3] = {1, 1, 1}, local[3] = {0};
    for (int64_t k = 0; k < 200; k++) {
        for (int32_t i = 0; k % 2 == 0 && i < 3; i++)
            local[i] = global[i];
        const posi_follow *follow = bench_play(&b, k);
        int32_t leader = follow->members[0], other = follow->members[1];
        double p = (1 - eta2) * local[other] / (local[leader] + local[other]) + eta2 / 2;
        ck_assert_double_eq_tol(follow->probs[1], p, 1e-10); /* rounding */
        global[other] *= exp(0.01 * 2 / 3 * (scaled_return(&b, other) - scaled_return(&b, leader)));
        local[leader] *= exp(eta2 / 2 * scaled_return(&b, leader));
        local[other] *= exp(eta2 / 2 * scaled_return(&b, other));
    }
}
END_TEST

START_TEST(remembered_values_stay_right_in_bounded_memory)
{
    const posi_model *model = test_model(plots, "Plots(1)");
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_true_values) true_values = NULL;
    OK(posi_follow_new(model->layout, &policy, ERR));
    OK(posi_true_values_new(model, false, POSI_VALUES_AFFORDABLE, &true_values, ERR));
    posi_follow *follow = policy->data;
    follow->nmembers = 1;
    size_t settled = 0;
    for (int32_t k = 0; k < 40000; k++) {
        int32_t key = k / 2;
        follow->members[0] = key % 3;
        posi_offer offer = {.policy = policy, .key = &key, .key_size = sizeof key};
        if (k % 7 == 0)
            offer = (posi_offer){.policy = policy, .changed = true};
        posi_player *player = NULL;
        bool found = false;
        double value = 0, direct = 0;
        OK(posi_true_values_take(true_values, &offer, &player, &value, ERR));
        OK(posi_follow_value(policy, model, &found, &direct, ERR));
        if (value != direct)
            ck_abort_msg("offer %d is valued at %g, not %g", k, value, direct);
        settled = k == 20000 ? posi_memory_used() : settled;
    }
    ck_assert_uint_le(posi_memory_used(), settled);
}
END_TEST

START_TEST(points_rise_to_the_last_episode)
{
    static const int64_t totals[] = {1, 2, 99, 101, 20000, 1000000000000};
    posi_points points;
    posi_points_set(&points, totals[_i]);
    ck_assert_int_le(points.count, POSI_MAX_POINTS);
    ck_assert_int_eq(points.episodes[0], 1);
    ck_assert_int_eq(points.episodes[points.count - 1], totals[_i]);
    posi_summary summary = {.points = points, .reached = points.count, .regret = {{.mean = 3}}};
    posi_tally *regret = summary.regret;
    for (int32_t p = 1; p < points.count; p++) {
        ck_assert_int_gt(points.episodes[p], points.episodes[p - 1]);
        regret[p].mean = 3 * sqrt((double)points.episodes[p]);
    }
    double slope = posi_summary_slope(&summary, regret);
    ck_assert(totals[_i] == 1 ? isnan(slope) : fabs(slope - 0.5) < 1e-12);
}
END_TEST

/* Or an evaluation would overrun its budget by what the parts' decisions cost. */
START_TEST(a_step_costs_what_its_dearest_part_does)
{
    const posi_model *model = test_model(plots, "Plots(2)");
    g_autoptr(posi_policy) cheap = NULL, dear = NULL, exploring = NULL, mixture = NULL;
    OK(posi_policy_random(&cheap, ERR));
    OK(posi_policy_myopic(model, &dear, ERR));
    OK(posi_policy_exploring(dear, 1, 1, &exploring, ERR));
    OK(posi_mixture_new(model, 3, (posi_policy *[]){cheap, dear, cheap}, NULL, POSI_MIXTURE_LEARNED,
                        &mixture, ERR));
    g_autoptr(posi_player) alone = NULL, within = NULL;
    OK(posi_player_open(dear, model->layout, model, &alone, ERR));
    OK(posi_player_open(_i ? mixture : exploring, model->layout, model, &within, ERR));
    ck_assert_double_gt(alone->step_work, 0);
    ck_assert_double_eq(within->step_work, alone->step_work);
}
END_TEST

START_TEST(comparators_are_named_and_never_cross_in_silence)
{
    double unit = ldexp(1, 600 * (_i - 1));
    g_autofree char *call = g_strdup_printf("Flat(2^%d)", 600 * (_i - 1));
    const posi_model *model = test_model("model Flat(unit) { horizon 4; reward unit }", call);
    posi_solution best = {.lower = 2 * unit, .upper = 3 * unit, .simulated = true};
    const struct {
        double fixed, lower;
        const char *name;
    } cases[] = {{NAN, 2, "simulated lower bound"},
                 {1, 2, "simulated lower bound"},
                 {2.5, 2.5, "lower bound"},
                 {3 + 1e-13, 3 + 1e-13, "optimum"}};
    posi_comparators got;
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        OK(posi_comparators_settle(model, &best, cases[i].fixed * unit, &got, ERR));
        ck_assert(got.lower == cases[i].lower * unit && got.lower <= got.upper);
        ck_assert_str_eq(posi_comparators_name(&got), cases[i].name);
    }
    g_auto(posi_error) err = {0};
    ck_assert_int_eq(posi_comparators_settle(model, &best, 3.000001 * unit, &got, &err),
                     POSI_EFAILED);
    ck_assert_ptr_nonnull(strstr(err.message, "cross"));
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, a_shape_holds_no_probabilities, 0, 2);
    tcase_add_loop_test(tests, the_chain_agrees_with_general_evaluation, 0, 8);
    tcase_add_loop_test(tests, a_block_keeps_its_leader_and_meets_every_follower, 0, 2);
    tcase_add_loop_test(tests, oiposl_follows_equation_34, 0, 2);
    tcase_add_test(tests, oipol_follows_equations_2_and_3);
    tcase_add_test(tests, remembered_values_stay_right_in_bounded_memory);
    tcase_add_loop_test(tests, points_rise_to_the_last_episode, 0, 6);
    tcase_add_loop_test(tests, a_step_costs_what_its_dearest_part_does, 0, 2);
    tcase_add_loop_test(tests, comparators_are_named_and_never_cross_in_silence, 0, 3);
}
