/* test_choices.c - Legal choices, and the planners that honour them, against brute force.
 * Each random model also comes without its allows. It then has them as measures, whose diagrams
 * are all that the brute force reads of them. */
#include "belief/filter.h"
#include "model/flat.h"
#include "model/row.h"
#include "model/step.h"
#include "model/symmetry.h"
#include "models.h"
#include "plan/factored/exact.h"
#include "plan/named/policies.h"
#include "plan/named/separable.h"
#include "plan/solve.h"
#include "run/random_policy.h"

#include <math.h>
#include <string.h>

enum { CELLS = 48, MOST_CHOICES = 64, BELIEF = 16 };

typedef struct {
    int32_t cells[CELLS];
} row;

#define ONE_OF(rng, ...)                                                                           \
    ((const char *[]){__VA_ARGS__})[gsl_rng_uniform_int(                                           \
        rng, sizeof((const char *[]){__VA_ARGS__}) / sizeof(char *))]

static const char *draw_atom(gsl_rng *rng, bool bandit)
{
    if (bandit || gsl_rng_uniform(rng) < 0.7)
        return ONE_OF(rng, "a == 1", "a < 3", "b", "not b", "step == 2", "step > 1", "c == 2",
                      "queried(x[1])", "not queried(x[3])", "(queried(x[2]) and x[2])",
                      "(c != none and x[c])", "sum([queried(y) for y in x]) + a <= 3",
                      "sum([queried(y) for y in x]) != 2", "any([queried(y) and y for y in x])");
    return ONE_OF(rng, "v == 0", "v < 2", "a <= v + 1", "o == 2", "o != v");
}

/* M(true) has the allows. A `bandit` has sub-states that only queries show. */
static char *draw_source(gsl_rng *rng, int number, bool bandit)
{
    GString *text = g_string_new(NULL);
    const char *size = ONE_OF(rng, "1", "2", "0..1", "0..3", "1..2");
    const char *stay = ONE_OF(rng, "0.8", "0.8", "0.3 * i", bandit ? "0.4" : "0.2 * a");
    const char *pay = ONE_OF(rng, "0.4 * b", "0.1 * a", "0.5 * (c != none and x[c] and b)");
    g_string_append_printf(
        text,
        "model M%d(limited) {\n horizon 3\n state x[1..3] : bool\n query %s of x\n pick c\n"
        " action a : 1..3\n action b : bool\n for i in 1..3 {\n start x[i] ~ bernoulli(0.2 * i)\n"
        " next x[i] ~ bernoulli(if x[i] then %s else 0.3)\n }\n"
        " reward c != none and x[c]\n reward %s\n",
        number, size, stay, pay);
    if (!bandit)
        g_string_append_printf(
            text,
            " visible v : 0..2\n start v ~ uniform(0..1)\n next v ~ %s\n emit o : 0..2 ~ %s\n",
            ONE_OF(rng, "(v + a) % 3", "uniform([v, 2])"),
            ONE_OF(rng, "v", "uniform([v, 1])", "if queried(x[1]) then 2 * x[2] else 1"));
    for (unsigned long count = 1 + gsl_rng_uniform_int(rng, 3); count > 0; count--) {
        const char *first = draw_atom(rng, bandit), *second = draw_atom(rng, bandit);
        const char *third = draw_atom(rng, bandit);
        g_autofree char *e =
            g_strdup_printf("%s or (%s %s %s)", first, second, ONE_OF(rng, "and", "or"), third);
        g_string_append_printf(text, " if limited { allow(%s) }\n measure(ok = %s)\n", e, e);
    }
    return g_string_free(g_string_append(text, "}\n"), FALSE);
}

/* Brute force, on the model without allows */

static bool act_holds(const posi_model *open, row r)
{
    POSI_EACH (v, open->layout, POSI_HIDDEN)
        r.cells[v] = MAX(r.cells[v], 0);
    for (int32_t c = 0; c < open->measures->count; c++)
        if (posi_diagram_walk(open->measures->clauses[c].root, r.cells)->mean == 0)
            return false;
    return true;
}

static int list_acts(const posi_model *open, row r, row *out)
{
    int count = 0;
    POSI_EACH_CHOICE (open->layout, POSI_ACT, r.cells)
        if (act_holds(open, r))
            out[count++] = r;
    return count;
}

/* What the row's query may show, in any state. */
static int list_sights(const posi_model *open, row r, row *out)
{
    const posi_layout *layout = open->layout;
    int count = 0;
    posi_layout_decode(layout, POSI_HIDDEN, 0, r.cells);
    do {
        row shown = r;
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (!r.cells[bit])
                shown.cells[layout->vars[bit].link] = POSI_UNSEEN;
        out[count] = shown;
        count += posi_layout_count(layout, POSI_EMIT) == 0;
        POSI_EACH_RULE (rule, open, POSI_STAGE_SIGHT) {
            const posi_node *leaf = posi_diagram_walk(rule->root, r.cells);
            for (int32_t e = 0; e < leaf->count; e++) {
                posi_rule_assign(rule, leaf, e, shown.cells);
                out[count++] = shown;
            }
        }
    } while (posi_layout_increment(layout, POSI_HIDDEN, r.cells));
    return count;
}

static int list_queries(const posi_model *open, row r, row *out)
{
    int count = 0;
    POSI_EACH_CHOICE (open->layout, POSI_QUERY, r.cells) {
        row sights[MOST_CHOICES], acts[MOST_CHOICES];
        int left = list_sights(open, r, sights);
        while (left > 0 && list_acts(open, sights[left - 1], acts) > 0)
            left--;
        if (left == 0)
            out[count++] = r;
    }
    return count;
}

static row case_of(const posi_layout *layout, int32_t number)
{
    row r;
    posi_unset_all(r.cells, CELLS);
    r.cells[0] = number % 3;
    POSI_EACH (v, layout, POSI_VISIBLE)
        r.cells[v] = number / 3;
    return r;
}

static int32_t count_cases(const posi_layout *layout)
{
    return 3 * (int32_t)posi_layout_joint_size(layout, POSI_VISIBLE);
}

/* False if some case has no legal query, which must then refuse the model. */
static bool draw_model(int seed, bool bandit, const posi_model **open, const posi_model **limited)
{
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(seed, bandit, &rng, ERR));
    g_autofree char *source = draw_source(rng, seed, bandit);
    g_autofree char *without = g_strdup_printf("M%d(false)", seed);
    g_autofree char *with = g_strdup_printf("M%d(true)", seed);
    *open = test_model(source, without);
    for (int32_t number = 0; number < count_cases((*open)->layout); number++) {
        row queries[MOST_CHOICES];
        posi_value unused = {0};
        if (list_queries(*open, case_of((*open)->layout, number), queries) > 0)
            continue;
        FAILS(posi_interp_evaluate(test_interp(), "<e>", with, &unused, ERR), POSI_EINPUT, "legal");
        return false;
    }
    *limited = test_model("", with);
    return true;
}

static bool same(const row *a, const row *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static int find(const row *rows, int count, const row *wanted)
{
    while (--count >= 0 && !same(&rows[count], wanted))
        continue;
    return count;
}

static double sum_of(const posi_layout *layout, posi_decision decision, double (*gains)[4], row r)
{
    double sum = 0;
    for (int32_t v = 1; v < layout->first[POSI_VISIBLE]; v++)
        if ((layout->vars[v].kind == POSI_QUERIED) == (decision == POSI_QUERY))
            sum += gains[v][r.cells[v]];
    return sum;
}

static void check_maximum(const posi_layout *layout, posi_decision decision, row r,
                          const row *legal, int count, gsl_rng *rng)
{
    double gains[CELLS][4], best = -INFINITY;
    const double *pointers[CELLS];
    for (int32_t v = 0; v < layout->first[POSI_VISIBLE]; v++) {
        pointers[v] = gains[v];
        for (int value = 0; value < 4; value++)
            gains[v][value] = gsl_rng_uniform(rng) - 0.5;
    }
    for (int i = 0; i < count; i++)
        best = fmax(best, sum_of(layout, decision, gains, legal[i]));
    double found = posi_choice_maximise(layout, decision, pointers, r.cells);
    ck_assert(find(legal, count, &r) >= 0 && fabs(found - best) < 1e-12 &&
              fabs(sum_of(layout, decision, gains, r) - best) < 1e-12);
}

static void check_decision(const posi_model *open, const posi_layout *layout,
                           posi_decision decision, row r, const row *legal, int count)
{
    bool right = posi_choice_count(layout, decision, r.cells) == count &&
                 posi_choice_count(layout, decision, NULL) >= count;
    int listed = 0, drawn[MOST_CHOICES] = {0};
    POSI_EACH_CHOICE (layout, decision, r.cells) {
        row ranked = r;
        posi_choice_put(layout, decision, listed, ranked.cells);
        right = right && listed < count && same(&r, &legal[listed]) && same(&r, &ranked) &&
                (decision == POSI_QUERY || posi_act_rank(layout, r.cells) == listed);
        listed++;
    }
    POSI_EACH_CHOICE (open->layout, decision, r.cells)
        right &= posi_choice_is_legal(layout, decision, r.cells) == (find(legal, count, &r) >= 0);
    g_auto(posi_chooser) all = {0};
    do {
        posi_choice_draw(layout, decision, r.cells, &all);
        int at = find(legal, count, &r);
        right =
            right && at >= 0 && !drawn[at]++ && fabs(posi_chooser_weight(&all) * count - 1) < 1e-12;
        listed++;
    } while (posi_chooser_next(&all));
    ck_assert(right && listed == 2 * count);
}

/* The flat form numbers the legal choices; and no others, unless an impossible emission allows
 * them. */
START_TEST(choices_match_brute_force)
{
    int refused = 0, limited_queries = 0, limited_acts = 0;
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(0, 0, &rng, ERR));
    for (int seed = 0; seed < 120; seed++) {
        const posi_model *open, *model;
        if (!draw_model(seed, seed % 4 == 0, &open, &model)) {
            refused++;
            continue;
        }
        const posi_layout *layout = model->layout;
        g_autoptr(posi_flat) flat = NULL;
        OK(posi_flat_new(model, &flat, ERR));
        bool asked[MOST_CHOICES] = {0}, done[MOST_CHOICES][MOST_CHOICES] = {0}, right = true;
        limited_queries += posi_choice_is_limited(layout, POSI_QUERY);
        limited_acts += posi_choice_is_limited(layout, POSI_ACT);
        for (int32_t number = 0; number < count_cases(layout); number++) {
            row queries[MOST_CHOICES], sights[MOST_CHOICES], acts[MOST_CHOICES];
            row r = case_of(layout, number);
            int nqueries = list_queries(open, r, queries);
            check_decision(open, layout, POSI_QUERY, r, queries, nqueries);
            check_maximum(layout, POSI_QUERY, r, queries, nqueries, rng);
            for (int q = 0; q < nqueries; q++) {
                int32_t query = posi_flat_get_query(flat, queries[q].cells);
                ck_assert(query >= 0);
                asked[query] = true;
                for (int s = list_sights(open, queries[q], sights) - 1; s >= 0; s--) {
                    if (find(sights, s, &sights[s]) >= 0)
                        continue;
                    int nacts = list_acts(open, sights[s], acts);
                    check_decision(open, layout, POSI_ACT, sights[s], acts, nacts);
                    check_maximum(layout, POSI_ACT, sights[s], acts, nacts, rng);
                    for (int a = 0; a < nacts; a++) {
                        int32_t act = posi_flat_get_act(flat, query, acts[a].cells);
                        posi_flat_put_act(flat, query, MAX(act, 0), sights[s].cells);
                        right &= act >= 0 && same(&sights[s], &acts[a]);
                        done[query][MAX(act, 0)] = true;
                    }
                }
            }
        }
        for (int32_t q = 0; q < flat->nqueries; q++)
            for (int32_t a = 0; a < flat->nacts[q]; a++)
                right &= asked[q] && (done[q][a] || posi_choice_reads(layout, POSI_ACT, POSI_EMIT));
        ck_assert_msg(right, "seed %d", seed);
    }
    ck_assert(refused > 3 && limited_queries > 10 && limited_acts > 40);
}
END_TEST

typedef struct {
    const posi_model *open;
    posi_filter *filter;
    int32_t horizon;
    bool at_random; /* take the mean over the legal choices, and not the best */
} tree;

typedef struct {
    row row;
    double belief[BELIEF];
} history;

static double choose_value(const tree *t, posi_stage stage, history h);

/* The mean, over what a stage may show, of the value from there on. */
static double mean_value(const tree *t, posi_stage stage, history from)
{
    g_auto(posi_chooser) all = {0};
    double mean = 0, log_prob;
    do {
        history h = from;
        if (posi_filter_update(t->filter, stage, h.row.cells, &all, h.belief, &log_prob, ERR))
            return NAN;
        if (stage == POSI_STAGE_MOVE)
            posi_row_shift(t->open->layout, h.row.cells);
        mean += exp(log_prob) *
                choose_value(t, stage == POSI_STAGE_SIGHT ? POSI_STAGE_MOVE : POSI_STAGE_SIGHT, h);
    } while (posi_chooser_next(&all));
    return mean;
}

static double choose_value(const tree *t, posi_stage stage, history h)
{
    row legal[MOST_CHOICES];
    int count = (stage == POSI_STAGE_SIGHT ? list_queries : list_acts)(t->open, h.row, legal);
    double best = -INFINITY, sum = 0;
    for (int i = 0; i < count; i++) {
        h.row = legal[i];
        double value = 0;
        if (stage == POSI_STAGE_MOVE)
            value = posi_filter_reward(t->filter, h.row.cells, h.belief);
        if (stage == POSI_STAGE_SIGHT || h.row.cells[0] + 1 < t->horizon)
            value += mean_value(t, stage, h);
        best = fmax(best, value);
        sum += value;
    }
    return t->at_random ? sum / count : best;
}

static double tree_value(const posi_model *open, int32_t horizon, bool at_random)
{
    g_autoptr(posi_filter) filter = NULL;
    OK(posi_filter_new(open, &filter, ERR));
    return mean_value(&(tree){open, filter, horizon, at_random}, POSI_STAGE_START,
                      (history){.row = case_of(open->layout, 0)});
}

/* NaN if the policy does not apply. */
static double named_value(posi_status (*make)(const posi_model *, posi_policy **, posi_error *),
                          const posi_model *model)
{
    g_autoptr(posi_policy) policy = NULL;
    g_auto(posi_error) refusal = {0};
    return make(model, &policy, &refusal) == POSI_OK ? test_exact_value(model, policy) : NAN;
}

START_TEST(planners_match_the_history_tree)
{
    int symmetric = 0, ranked = 0, fixed = 0;
    for (int seed = 0; seed < 36; seed++) {
        const posi_model *open, *whole;
        bool bandit = seed % 2 == 0;
        if (!draw_model(seed, bandit, &open, &whole))
            continue;
        g_autoptr(posi_model) model = NULL, first = NULL;
        g_autoptr(posi_policy) best = NULL, uniform = NULL, follower = NULL;
        OK(posi_model_with(whole, 2, 1, &model, ERR));
        OK(posi_model_with(whole, 1, 1, &first, ERR));
        double optimum = tree_value(open, 2, false), value;
        OK(posi_exact_solve(model, posi_budget_new(1e10, INFINITY), &value, &best, ERR));
        ck_assert_double_eq_tol(value, optimum, 1e-10);
        ck_assert_double_eq_tol(test_exact_value(model, best), optimum, 1e-10);
        ck_assert(optimum <= 2 * model->structure.reward_high + 1e-10);
        ck_assert_double_eq_tol(named_value(posi_policy_myopic, first), tree_value(open, 1, false),
                                1e-10);
        OK(posi_policy_random(&uniform, ERR));
        if (seed % 3 == 0)
            ck_assert_double_eq_tol(test_exact_value(model, uniform), tree_value(open, 2, true),
                                    1e-10);
        int32_t twins[3];
        OK(posi_symmetry_twins(model, twins, ERR));
        symmetric += twins[2] >= 0;

        value = named_value(posi_policy_whittle, model);
        ranked += !isnan(value);
        ck_assert(!(value > optimum + 1e-10));
        value = named_value(posi_policy_best_fixed, model);
        ck_assert(!(value > optimum + 1e-10));
        if (!isnan(value)) {
            /* On a copy of the model it is played, and not merely asked for its value. */
            g_autoptr(posi_model) copy = NULL;
            OK(posi_model_with(whole, 2, 1, &copy, ERR));
            OK(posi_policy_best_fixed(model, &follower, ERR));
            ck_assert_double_eq_tol(test_exact_value(copy, follower), value, 1e-10);
            fixed++;
        }
        ck_assert(test_relaxed_bound(model, 1e8) >= optimum - 1e-10);
    }
    ck_assert(symmetric > 0 && ranked > 5 && fixed > 2);
}
END_TEST

START_TEST(only_what_the_allows_treat_alike_is_merged)
{
    static const struct {
        const char *call;
        int32_t twins[4];
    } cases[] = {{"T(1)", {-1, 0, 1, 2}},
                 {"T(2)", {-1, -1, 0, 1}},
                 {"T(3)", {-1, 0, 1, 2}},
                 {"T(4)", {-1, -1, 1, 2}}};
    test_value("model T(k) {\n horizon 2\n state x[1..4] : bool\n query 1..3 of x\n pick c\n"
               " action b : bool\n reward b and x[c]\n"
               " for y in x { start y ~ bernoulli(0.5)\n next y ~ y }\n"
               " allow([sum([queried(y) for y in x]) + b <= 2,\n"
               "        not (queried(x[1]) and queried(x[3])), not b or x[c], c != 1][k])\n}",
               "0");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        int32_t twins[4];
        OK(posi_symmetry_twins(test_model("", cases[i].call), twins, ERR));
        ck_assert_mem_eq(twins, cases[i].twins, sizeof twins);
    }
}
END_TEST

START_TEST(large_counts_have_their_closed_forms)
{
    const posi_model *crews = test_model("import \"workshop\"", "Workshop(1000, 50, 5)");
    double sum = 0, ways = 1;
    for (int k = 0; k <= 50; ways *= (1000.0 - k) / (k + 1), k++)
        sum += ways;
    ck_assert_double_eq_tol(posi_choice_count(crews->layout, POSI_ACT, NULL) / sum, 1, 1e-12);
    ck_assert_double_eq_tol(crews->structure.reward_low, -10, 1e-9);
    const posi_model *matching =
        test_model("import \"matching\"", "Matching(repeat(repeat(0.8, 10), 8))");
    ck_assert(posi_choice_count(matching->layout, POSI_ACT, NULL) == 1814400); /* 10! / 2! */
    g_autoptr(posi_flat) flat = NULL;
    OK(posi_flat_new(test_model("model One { horizon 2\n action a[1..30] : bool\n"
                                "allow(sum(a) <= 1); reward a[7] }",
                                "One"),
                     &flat, ERR));
    ck_assert_int_eq(flat->nacts[0], 31);
}
END_TEST

/* There are 2^3000 + 3^3000 acts, and the second kind must be all but sure. Among those, each pair
 * takes its three values equally often. */
START_TEST(draws_are_uniform_past_the_range_of_numbers)
{
    const posi_layout *layout =
        test_model("model Pairs { horizon 1\n action mode : bool\n action p[1..3000] : bool\n"
                   " action q[1..3000] : bool\n reward mode\n"
                   " for i in 1..3000 { allow(not (p[i] and (q[i] or mode))) } }",
                   "Pairs")
            ->layout;
    g_autofree int32_t *r = g_new0(int32_t, layout->width);
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(1, 0, &rng, ERR));
    ck_assert(isinf(posi_choice_count(layout, POSI_ACT, r)));
    const int32_t *mode = r + layout->first[POSI_ACTION], *p = mode + 1, *q = p + 3000;
    int counts[4] = {0};
    for (int draw = 0; draw < 30; draw++) {
        posi_choice_draw(layout, POSI_ACT, r, &(posi_chooser){.rng = rng});
        ck_assert(!*mode);
        for (int i = 0; i < 3000; i++)
            counts[2 * p[i] + q[i]]++;
    }
    ck_assert(counts[3] == 0 && abs(counts[0] - 30000) < 600 && abs(counts[1] - 30000) < 600);
}
END_TEST

START_TEST(a_separable_reward_is_maximised_without_a_list)
{
    const posi_model *model =
        test_model("model Links {\n horizon 1\n state good[1..4, 1..5] : bool\n"
                   " action on[1..4] : 1..5\n reward 0.5\n for u in 1..4 {\n"
                   "  for v in 1..u - 1 { allow(on[u] != on[v]) }\n"
                   "  feedback ack[u] : bool ~ good[u, on[u]]\n reward u * ack[u]\n"
                   "  for c in 1..5 { start good[u, c] ~ bernoulli((u * c * c % 7 + c) / 12)\n"
                   "   next good[u, c] ~ good[u, c] } } }",
                   "Links");
    const posi_layout *layout = model->layout;
    g_autoptr(posi_filter) filter = NULL;
    g_autoptr(posi_separable) separable = NULL;
    OK(posi_filter_new(model, &filter, ERR));
    OK(posi_separable_new(model, &separable, ERR));
    double belief[40], log_prob, best = 0;
    row r = case_of(layout, 0);
    OK(posi_filter_update(filter, POSI_STAGE_START, r.cells, NULL, belief, &log_prob, ERR));
    POSI_EACH_CHOICE (layout, POSI_ACT, r.cells)
        best = fmax(best, posi_filter_reward(filter, r.cells, belief));
    ck_assert_double_eq_tol(posi_separable_best(separable, layout, filter, belief, r.cells), best,
                            1e-12);
    ck_assert_double_eq_tol(posi_filter_reward(filter, r.cells, belief), best, 1e-12);
    ck_assert(posi_choice_is_legal(layout, POSI_ACT, r.cells));
}
END_TEST

/* The arms may be periodic or frozen, move when queried, give feedback, and change with the step.
 */
static const posi_model *draw_endless(int seed)
{
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(seed, 2, &rng, ERR));
    const char *size = ONE_OF(rng, "1", "1", "0..1", "1..2", "0..2");
    const char *move = ONE_OF(rng, "bernoulli(if x[i] then 0.5 + 0.2 * i else 0.2)", "not x[i]",
                              "x[i]", "bernoulli(if x[i] then 0.2 else 0.9)",
                              "bernoulli(if queried(x[i]) then 0.1 else 0.3 + 0.6 * x[i])",
                              "bernoulli(if b then 0.9 else 0.1 + 0.5 * x[i])",
                              "bernoulli(if step < 3 then 0.9 else 0.2 + 0.6 * x[i])");
    const char *pay = ONE_OF(rng, "picked(x[i]) and x[i]", "queried(x[i]) * (x[i] - 0.4)",
                             "picked(x[i]) * (x[i] - 0.3 * b)", "(1 + queried(x[i])) * x[i] / i");
    const char *extra =
        ONE_OF(rng, "", "", "feedback f : bool ~ x[1]'", "allow(not b or c != none and x[c])",
               "allow(step < 2 or not queried(x[1]) or not queried(x[2]))");
    g_autofree char *source = g_strdup_printf(
        "model E%d {\n horizon inf\n state x[1..2] : bool\n query %s of x\n pick c\n"
        " action b : bool\n for i in 1..2 {\n start x[i] ~ bernoulli(0.4)\n next x[i] ~ %s\n"
        " reward %s }\n %s\n}",
        seed, size, move, pay, extra);
    g_autofree char *name = g_strdup_printf("E%d", seed);
    return test_model(source, name);
}

START_TEST(the_relaxation_bounds_the_average)
{
    int tight = 0, fixed = 0;
    for (int seed = 0; seed < 40; seed++) {
        const posi_model *model = draw_endless(seed);
        g_auto(posi_solution) best = {0};
        double upper = test_relaxed_bound(model, 1e8);
        OK(posi_solve(model, &(posi_solve_options){.gap = 1e-3, .work = 2e7}, &best, ERR));
        ck_assert_msg(isfinite(upper) && upper >= best.lower - 1e-9, "seed %d", seed);
        tight += upper < best.lower + 1e-3;
        if (!posi_best_fixed_applies(model))
            continue;
        g_autoptr(posi_policy) follower = NULL;
        g_autoptr(posi_model) copy = NULL;
        OK(posi_policy_best_fixed(model, &follower, ERR));
        OK(posi_model_with(model, POSI_ENDLESS, 1, &copy, ERR));
        ck_assert_double_eq_tol(test_exact_value(copy, follower), test_exact_value(model, follower),
                                1e-9);
        fixed++;
    }
    ck_assert_msg(tight > 5 && fixed > 5, "%d tight, %d fixed", tight, fixed);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, choices_match_brute_force);
    tcase_add_test(tests, planners_match_the_history_tree);
    tcase_add_test(tests, the_relaxation_bounds_the_average);
    tcase_add_test(tests, only_what_the_allows_treat_alike_is_merged);
    tcase_add_test(tests, large_counts_have_their_closed_forms);
    tcase_add_test(tests, draws_are_uniform_past_the_range_of_numbers);
    tcase_add_test(tests, a_separable_reward_is_maximised_without_a_list);
}
