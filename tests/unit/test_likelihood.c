/* test_likelihood.c - Likelihoods, counts and distances against sums over every hidden path. */
#include "infer/em.h"
#include "infer/likelihood.h"
#include "learn/model_based/distances.h"
#include "model/step.h"
#include "models.h"
#include "run/random_policy.h"
#include "run/simulate.h"

#include <string.h>

static const char *const definitions =
    "import \"channels\"\nimport \"fading\"\nimport \"lock\"\nimport \"repair\"\n"
    "import \"tiger\"\nimport \"sensing\"\nimport \"corners\"\n"
    /* Joint rules, linked starts, two `until`s, random rewards, and rules that read the step. */
    "model Knot(p = 0.3) {\n"
    "  horizon 3\n"
    "  visible v : 0..1\n"
    "  state x[1..2] : 0..1\n"
    "  start x[1] ~ bernoulli(p)\n"
    "  start v ~ bernoulli(0.2 + 0.5 * x[1])\n"
    "  start x[2] ~ bernoulli(0.6)\n"
    "  query 0..1 of x\n"
    "  emit e : 0..1 ~ bernoulli(0.1 + 0.6 * x[2] + 0.1 * queried(x[1]))\n"
    "  action a : 0..1\n"
    "  next [v, x[1]] ~ {[a, x[1]]: 0.5, [1 - v, e]: p, [0, 1]: 0.5 - p}\n"
    "  next x[2] ~ bernoulli(0.1 * step + 0.5 * x[2])\n"
    "  reward bernoulli(0.2 + 0.5 * x[2]')\n"
    "  reward bernoulli(0.1 + 0.3 * a)\n"
    "  until bernoulli(0.3 * x[1])\n"
    "  until bernoulli(0.2 * x[2]')\n"
    "}\n";

static const char *const models[] = {
    "Channels(stay = [0.9, 0.6], recover = [0.3, 0.1], sensed = 1, H = 4)",
    "Fading(n = 2, H = 3)",
    "Lock(code = [1, 2])",
    "Repair(wear = [0.2, 0.4], H = 3)",
    "Tiger(H = 3)",
    "Sensing",
    "Parity",
    "Shop",
    "Knot"};

typedef struct {
    const posi_model *model;
    const posi_episode *episode;
} question;

static bool fits(const question *q, int32_t step, const int32_t *frame)
{
    const posi_layout *layout = q->model->layout;
    const int32_t *row = posi_episode_row(q->episode, step);
    for (int32_t var = layout->first[POSI_VISIBLE]; var < layout->width; var++)
        if (row[var] != POSI_UNSEEN && frame[var] != POSI_UNSEEN && row[var] != frame[var] &&
            layout->vars[var].kind != POSI_NEXT_VISIBLE)
            return false;
    return true;
}

/* The probability of the episode from rule r of a step on, by trying every outcome of every rule.
 */
static double sum_paths(const question *q, int32_t step, int32_t r, const int32_t *before,
                        double reward)
{
    const posi_layout *layout = q->model->layout;
    int32_t frame[64], ended = layout->first[POSI_ENDED];
    memcpy(frame, before, sizeof frame);
    memcpy(frame, posi_episode_row(q->episode, step), sizeof *frame * layout->first[POSI_VISIBLE]);
    if (r == q->model->nrules) {
        frame[ended] = frame[ended] == 1;
        if (!fits(q, step, frame) || fabs(reward - q->episode->rewards[step]) > 1e-9)
            return 0;
        if (step + 1 == q->episode->length)
            return 1;
        posi_step_shift(layout, frame);
        for (posi_kind kind = POSI_EMIT; kind <= POSI_ENDED; kind++)
            posi_layout_forget(layout, kind, frame);
        return sum_paths(q, step + 1, q->model->first[POSI_STAGE_SIGHT], frame, 0);
    }
    const posi_rule *rule = &q->model->rules[r];
    const posi_node *leaf = posi_diagram_walk(rule->root, frame);
    double sum = 0;
    for (int32_t i = 0; i < leaf->count; i++) {
        for (int32_t t = 0; t < rule->ntargets; t++)
            frame[rule->targets[t]] = leaf->values[i * leaf->width + t];
        if (rule->stage == POSI_STAGE_UNTIL)
            frame[ended] = before[ended] == 1 || leaf->amounts[i] != 0;
        double paid = rule->stage == POSI_STAGE_REWARD ? leaf->amounts[i] : 0;
        sum += leaf->probs[i] * sum_paths(q, step, r + 1, frame, reward + paid);
    }
    return sum;
}

static double enumerated(const posi_model *model, const posi_episode *episode)
{
    int32_t frame[64];
    ck_assert_int_le(model->layout->nvars, G_N_ELEMENTS(frame));
    memset(frame, -1, sizeof frame);
    return sum_paths(&(question){model, episode}, 0, 0, frame, 0);
}

/* Add random episodes to a log. Each seen value and reward is lost with chance `loss`, and each
 * hidden value is shown with chance `leak`. */
static void record(const posi_model *model, int count, double loss, double leak, posi_log *log)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    g_autoptr(posi_simulator) simulator = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_policy_random(&policy, ERR));
    OK(posi_player_open(policy, layout, NULL, &player, ERR));
    OK(posi_simulator_new(model, &simulator, ERR));
    OK(posi_random_new(1, 0, &rng, ERR));
    simulator->keep_frames = true;
    for (int i = 0; i < count; i++) {
        OK(posi_simulator_play(simulator, player, layout->horizon, rng, ERR));
        for (int32_t step = 0; step < simulator->episode.length; step++) {
            int32_t *row = posi_episode_row(&simulator->episode, step);
            for (int32_t var = layout->first[POSI_VISIBLE]; var < layout->width; var++)
                if (layout->vars[var].kind == POSI_HIDDEN && gsl_rng_uniform(rng) < leak)
                    row[var] = simulator->frames[step * layout->nvars + var];
                else if (gsl_rng_uniform(rng) < loss)
                    row[var] = POSI_UNSEEN;
            if (gsl_rng_uniform(rng) < loss)
                simulator->episode.rewards[step] = NAN;
        }
        OK(posi_log_add(log, &simulator->episode, ERR));
    }
}

START_TEST(likelihoods_equal_enumeration)
{
    const posi_model *model = test_model(definitions, models[_i]);
    g_auto(posi_log) data = {0};
    record(model, 15, 0, 0, &data);
    record(model, 25, 0.4, 0.3, &data);
    record(model, 10, 0, 1, &data);
    g_autoptr(posi_running_likelihoods) likelihoods = NULL;
    OK(posi_running_likelihoods_new(1, (posi_model *const *)&model, &likelihoods, ERR));
    double total = 0;
    for (int64_t i = 0; i < data.count; i++) {
        posi_score score = {0};
        double wanted = enumerated(model, &data.episodes[i]);
        OK(posi_running_likelihoods_add(likelihoods, &data.episodes[i], &score, ERR));
        ck_assert_double_eq_tol(exp(posi_score_log(score)) / wanted, 1, 1e-12);
        total += log(wanted);
    }
    posi_score whole;
    OK(posi_log_score(&data, model, &whole, ERR));
    ck_assert_double_eq_tol(posi_score_log(whole), total, 1e-6);
}
END_TEST

/* The same episodes in the opposite order must need no further link. */
START_TEST(a_link_does_not_depend_on_the_one_before)
{
    const posi_model *model = test_model(definitions, models[_i]);
    g_auto(posi_log) data = {0};
    record(model, 40, 0.4, 0.3, &data);
    g_autoptr(posi_chains) chains = NULL;
    OK(posi_chains_new(model, &chains, ERR));
    for (int64_t i = 0; i < data.count; i++)
        OK(posi_chains_add(chains, &data.episodes[i], ERR));
    int32_t links = chains->links.count;
    for (int64_t i = data.count - 1; i >= 0; i--)
        OK(posi_chains_add(chains, &data.episodes[i], ERR));
    ck_assert_int_eq(chains->links.count, links);
}
END_TEST

static const char *const rivals[][2] = {{"Lock(code = [1, 2])", "Lock(code = [2, 2])"},
                                        {"Fading(n = 2, H = 3)", "Fading(2, 1, 0, 3)"},
                                        {"Knot", "Knot(0.5)"}};

/* The rivals have other rules, and most call some episodes impossible. */
START_TEST(a_rival_is_scored_as_enumeration_scores_it)
{
    const posi_model *pair[] = {test_model(definitions, rivals[_i][0]),
                                test_model("", rivals[_i][1])};
    g_auto(posi_log) data = {0};
    g_autoptr(posi_running_likelihoods) likelihoods = NULL;
    record(pair[0], 60, 0.1, 0.5, &data);
    OK(posi_running_likelihoods_new(2, (posi_model *const *)pair, &likelihoods, ERR));
    int impossible = 0;
    for (int64_t i = 0; i < data.count; i++) {
        posi_score scores[2] = {0};
        double wanted = enumerated(pair[1], &data.episodes[i]);
        OK(posi_running_likelihoods_add(likelihoods, &data.episodes[i], scores, ERR));
        ck_assert_double_le(fabs(exp(posi_score_log(scores[1])) - wanted), 1e-12 * wanted);
        impossible += wanted == 0;
    }
    ck_assert_int_gt(impossible, 0);
}
END_TEST

static posi_em *new_em(const posi_model *model, const posi_log *log, double smoothing, gsl_rng *rng,
                       posi_tables **tables)
{
    g_autoptr(posi_shape) shape = NULL;
    posi_estimator *e = NULL;
    OK(posi_shape_new(model, true, &shape, ERR));
    OK(posi_tables_new(shape, "Free", tables, ERR));
    OK(posi_em_new(*tables, (posi_pseudocounts){smoothing, 1}, rng, &e, ERR));
    for (int64_t i = 0; i < log->count; i++)
        OK(e->type->add(e, &log->episodes[i], ERR));
    return (posi_em *)e;
}

START_TEST(em_never_lowers_the_likelihood)
{
    const posi_model *model = test_model(definitions, models[_i]);
    g_auto(posi_log) data = {0};
    g_autoptr(gsl_rng) rng = NULL;
    g_autoptr(posi_tables) tables = NULL;
    record(model, 60, 0.2, 0, &data);
    OK(posi_random_new(2, _i, &rng, ERR));
    posi_em *em = new_em(model, &data, 0, rng, &tables);
    g_autoptr(posi_estimator) e = &em->base;
    g_autofree double *point = g_new(double, e->size);
    e->type->sample_prior(e, point);

    double first = 0, before = -INFINITY, height = 0;
    for (int i = 0; i < 25; i++, before = height) {
        /* The height is the likelihood of the point's model, found without EM's tables. */
        g_autoptr(posi_model) made = NULL;
        posi_score score;
        OK(e->type->model(e, point, &made, ERR));
        OK(posi_log_score(&data, made, &score, ERR));
        OK(posi_em_step(em, point, point, &height, ERR));
        ck_assert_double_eq_tol(height, posi_score_log(score), 1e-8);
        ck_assert_double_ge(height, before - 1e-9);
        first = i == 0 ? height : first;
    }
    ck_assert_double_gt(height, first);

    /* Nor do the leaps that speed it up. */
    e->type->sample_prior(e, point);
    before = -INFINITY;
    for (int32_t iterations = 0; iterations < 8; iterations++) {
        posi_ascent ascent = {.iterations = iterations};
        OK(e->type->ascend(e, point, &ascent, ERR));
        ck_assert_double_ge(ascent.height, before - 1e-9);
        before = ascent.height;
    }
}
END_TEST

/* A parameter's expected count is its logarithm's slope, and the mean of the counts drawn. */
START_TEST(counts_are_the_gradient_and_the_mean_of_the_draws)
{
    enum { DRAWS = 400 };
    const posi_model *model = test_model(definitions, models[_i]);
    g_auto(posi_log) data = {0};
    g_autoptr(gsl_rng) rng = NULL;
    g_autoptr(posi_tables) tables = NULL;
    record(model, 20, 0.3, 0, &data);
    OK(posi_random_new(3, _i, &rng, ERR));
    posi_em *em = new_em(model, &data, 0, rng, &tables);
    g_autoptr(posi_estimator) e = &em->base;
    g_autofree double *point = g_new(double, e->size), *means = g_new0(double, e->size);
    posi_score score, moved;
    e->type->sample_prior(e, point);
    for (int draw = 0; draw < DRAWS; draw++) {
        OK(posi_em_count(em, point, rng, &score, ERR));
        for (int32_t i = 0; i < e->size; i++)
            means[i] += em->uses[i] / DRAWS;
    }
    OK(posi_em_count(em, point, NULL, &score, ERR));
    for (int32_t i = 0; i < e->size; i++) {
        double kept = point[i];
        point[i] *= exp(1e-6);
        OK(e->type->score(e, point, &moved, ERR));
        point[i] = kept;
        ck_assert_double_eq_tol((moved.log - score.log) / 1e-6, em->uses[i], 1e-3);
        /* Five standard errors: an episode adds at most 4, so the variance is below 4 means. */
        ck_assert_double_eq_tol(means[i], em->uses[i], 0.01 + 5 * sqrt(4 * em->uses[i] / DRAWS));
    }
}
END_TEST

/* Under the point that retires them, episodes count as they did in the window. */
START_TEST(a_window_keeps_the_counts_of_what_leaves_it)
{
    const posi_model *model = test_model(definitions, models[_i]);
    g_auto(posi_log) data = {0};
    g_autoptr(gsl_rng) rng = NULL;
    g_autoptr(posi_tables) tables = NULL;
    record(model, 1500, 0.3, 0, &data);
    OK(posi_random_new(3, _i, &rng, ERR));
    posi_em *em = new_em(model, &data, 0, rng, &tables);
    g_autoptr(posi_estimator) e = &em->base;
    g_autofree double *point = g_new(double, e->size);
    e->type->sample_prior(e, point);
    OK(posi_em_count(em, point, NULL, &(posi_score){0}, ERR));
    g_autofree double *before = g_memdup2(em->uses, sizeof *before * e->size);
    size_t stored = em->chains->stored;
    OK(e->type->add(e, &data.episodes[0], ERR));
    e->type->retract(e);
    em->density = 1e9; /* so that the window is as small as it can be */
    OK(e->type->trim(e, point, ERR));
    ck_assert(e->retired && em->chains->stored < stored);
    OK(posi_em_count(em, point, NULL, &(posi_score){0}, ERR));
    for (int32_t i = 0; i < e->size; i++)
        ck_assert_double_eq_tol(em->uses[i], before[i], 1e-8);
}
END_TEST

START_TEST(a_piece_of_a_run_starts_anywhere)
{
    const char *code = "model Chain(p) { horizon 4; state x : 1..2; start x ~ {1: p, 2: 1 - p}\n"
                       "  next x ~ {x: 0.9, 3 - x: 0.1}; emit o : 1..2 ~ {x: 0.8, 3 - x: 0.2} }\n";
    const posi_model *even = test_model(code, "Chain(0.5)"), *sure = test_model(code, "Chain(1)");
    g_auto(posi_log) data = {0}, pieces = {0};
    double wanted = 0;
    posi_score score;
    record(even, 40, 0, 0, &data);
    for (int64_t i = 0; i < data.count; i++) {
        data.episodes[i].continues = true;
        OK(posi_log_add(&pieces, &data.episodes[i], ERR));
        OK(posi_log_trim(&pieces, 1000000, ERR));
        wanted += log(enumerated(even, &data.episodes[i]));
    }
    OK(posi_log_add(&pieces, &data.episodes[0], ERR));
    OK(posi_log_score(&pieces, sure, &score, ERR));
    posi_log_retract(&pieces);
    OK(posi_log_score(&pieces, sure, &score, ERR));
    ck_assert_double_eq_tol(score.log, wanted, 1e-9);
    OK(posi_log_trim(&pieces, (size_t)8 * data.episodes[0].width, ERR));
    OK(posi_log_score(&pieces, sure, &score, ERR));
    ck_assert_double_eq_tol(score.log, log(enumerated(even, &data.episodes[39])), 1e-9);
}
END_TEST

static double bernoulli_distance(double p, double q)
{
    return 2 - 2 * (sqrt(p * q) + sqrt((1 - p) * (1 - q)));
}

/* Only the last reward differs: it is 1 with chance 0.8 under the right code and 0.5 otherwise. */
START_TEST(hellinger_distances_match_a_closed_form)
{
    g_autoptr(posi_member) one =
        posi_member_new(test_model(definitions, "Lock(code = [1], epsilon = 0.3)"), 0);
    g_autoptr(posi_member) two = posi_member_new(test_model("", "Lock([2], epsilon = 0.3)"), 0);
    g_autoptr(posi_distances) d = NULL;
    OK(posi_member_solve(one, ERR));
    OK(posi_member_solve(two, ERR));
    OK(posi_distances_new(2, (posi_member *[]){one, two}, 1, 1e6, &d, ERR));
    ck_assert(!d->estimated);
    ck_assert_int_eq(d->npolicies, 6);
    for (size_t policy = 0; policy < 6; policy++) {
        ck_assert_double_eq(d->hellinger[2 * policy], 0);
        ck_assert_double_eq_tol(d->hellinger[2 * policy + 1], bernoulli_distance(0.8, 0.5), 1e-12);
    }
    double regrets[] = {0, 0.3, 0.3, 0};
    for (int i = 0; i < 4; i++)
        ck_assert_double_eq_tol(d->regrets[i], regrets[i], 1e-12);
}
END_TEST

/* Affinities multiply over independent steps. */
START_TEST(estimated_distances_are_labelled_and_close)
{
    const char *code = "model Coin(p, H) { horizon H; state x : 0..1; start x ~ 0; next x ~ 0\n"
                       "  reward bernoulli(p) }";
    g_autoptr(posi_member) one = posi_member_new(test_model(code, "Coin(0.4, 30)"), 0);
    g_autoptr(posi_member) two = posi_member_new(test_model("", "Coin(0.6, 30)"), 0);
    g_autoptr(posi_distances) d = NULL;
    OK(posi_member_solve(one, ERR));
    OK(posi_member_solve(two, ERR));
    OK(posi_distances_new(2, (posi_member *[]){one, two}, 1, 2e6, &d, ERR));
    ck_assert(d->estimated);
    /* Two means of 268 numbers between 0 and 1: the standard error is about 0.03. */
    ck_assert_double_eq_tol(d->hellinger[1], 2 - 2 * pow(1 - bernoulli_distance(0.4, 0.6) / 2, 30),
                            0.1);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, likelihoods_equal_enumeration, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, a_link_does_not_depend_on_the_one_before, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, a_rival_is_scored_as_enumeration_scores_it, 0, G_N_ELEMENTS(rivals));
    tcase_add_loop_test(tests, em_never_lowers_the_likelihood, 0, G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, counts_are_the_gradient_and_the_mean_of_the_draws, 0,
                        G_N_ELEMENTS(models));
    tcase_add_loop_test(tests, a_window_keeps_the_counts_of_what_leaves_it, 0, 3);
    tcase_add_test(tests, a_piece_of_a_run_starts_anywhere);
    tcase_add_test(tests, hellinger_distances_match_a_closed_form);
    tcase_add_test(tests, estimated_distances_are_labelled_and_close);
}
