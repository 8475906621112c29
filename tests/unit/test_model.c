/* test_model.c - Sets, diagrams, layouts, structure, choices, the filter and the archive. */
#include "belief/filter.h"
#include "model/archive.h"
#include "model/arms.h"
#include "model/choice.h"
#include "model/digest.h"
#include "models.h"

#include <math.h>

static posi_label number(double x)
{
    return (posi_label){.type = POSI_LABEL_NUMBER, .number = x};
}

static posi_label word(const char *text)
{
    return (posi_label){.type = POSI_LABEL_STRING, .string = text};
}

START_TEST(a_set_finds_its_members)
{
    posi_label pair[] = {number(1), word("a")};
    posi_label labels[] = {
        word("idle"), number(0.3), {POSI_LABEL_LIST, 2, .items = pair}, {0}, number(1)};
    g_autoptr(posi_set) set = NULL;
    g_autoptr(posi_set) range = NULL;
    OK(posi_set_new(labels, 5, &set, ERR));
    for (int32_t i = 0; i < 5; i++)
        ck_assert_int_eq(posi_set_find(set, labels[i]), i);
    ck_assert_int_eq(posi_set_find(set, number(0.1 + 0.2)), 1);
    ck_assert_int_eq(posi_set_find(set, number(0.3 + 2e-9)), -1);
    ck_assert_int_eq(posi_set_find(set, (posi_label){POSI_LABEL_BOOL, .number = 1}), 4);
    ck_assert_int_eq(posi_set_find(set, (posi_label){POSI_LABEL_LIST, 1, .items = pair}), -1);

    FAILS(posi_set_range(1, 1000001, &range, ERR), POSI_ELIMIT, "limit of 1000000");
    FAILS(posi_set_range(1, 0, &range, ERR), POSI_EINPUT, "empty");
    OK(posi_set_range(-2, 1000000, &range, ERR));
    ck_assert_int_eq(posi_set_find(range, number(5)), 7);
    ck_assert_int_eq(posi_set_find(range, number(5.5)), -1);
    ck_assert_int_eq(posi_set_find(range, word("5")), -1);
    g_autoptr(GString) text = g_string_new(NULL);
    posi_set_append(text, set);
    posi_set_append(text, range);
    ck_assert_str_eq(text->str, "{idle, 0.3, [1, a], none, 1}-2..999997");
    labels[4] = number(0.3 + 1e-12);
    FAILS(posi_set_new(labels, 5, &range, ERR), POSI_EINPUT, "repeats 0.3");
}
END_TEST

START_TEST(equal_diagrams_are_one_node)
{
    g_autoptr(posi_forest) forest = NULL;
    const posi_node *a, *again, *b, *test;
    OK(posi_forest_new(&forest, ERR));
    OK(posi_diagram_leaf(forest, 1, 2, (int32_t[]){0, 2}, (double[]){0.25, 0.75}, &a, ERR));
    OK(posi_diagram_leaf(forest, 1, 4, (int32_t[]){2, 1, 0, 2}, (double[]){1, 0, 1, 2}, &again,
                         ERR));
    ck_assert_ptr_eq(a, again);
    OK(posi_diagram_leaf(forest, 1, 1, (int32_t[]){1}, (double[]){1}, &b, ERR));
    OK(posi_diagram_test(forest, 3, 3, NULL, (const posi_node *[]){a, NULL, a}, &test, ERR));
    ck_assert_ptr_eq(test, a);
    const posi_node *children[] = {a, a, b, b, b, a};
    OK(posi_diagram_test(forest, 3, 6, NULL, children, &test, ERR));
    ck_assert_int_eq(test->count, 3);
    for (int32_t value = 0; value < 6; value++)
        ck_assert_ptr_eq(posi_diagram_child(test, value), children[value]);
}
END_TEST

START_TEST(a_rule_reads_at_most_ten_thousand_variables)
{
    g_autoptr(posi_forest) forest = NULL;
    const posi_node *zero, *node, *copy;
    OK(posi_forest_new(&forest, ERR));
    OK(posi_diagram_amounts(forest, 1, (double[]){0}, (double[]){1}, &zero, ERR));
    OK(posi_diagram_amounts(forest, 1, (double[]){1}, (double[]){1}, &node, ERR));
    for (int32_t var = 10000; var > 0; var--)
        OK(posi_diagram_test(forest, var, 2, NULL, (const posi_node *[]){zero, node}, &node, ERR));
    OK(posi_diagram_rebuild(forest, node, NULL, &copy, ERR));
    ck_assert_ptr_eq(copy, node);
    FAILS(posi_diagram_test(forest, 0, 2, NULL, (const posi_node *[]){zero, node}, &node, ERR),
          POSI_ELIMIT, "limit of 10000");
}
END_TEST

/* Two bits, one of them queried, with the given statements. */
static const posi_model *pair_with(const char *statements)
{
    g_autofree char *code =
        g_strdup_printf("model M { horizon 3; state x[1..2] : 0..1; query 1 of x; pick c\n"
                        "action a : 0..1; for i in 1..2 { start x[i] ~ bernoulli(0.3 * i) }\n%s }",
                        statements);
    return test_model(code, "M");
}

#define STILL "next x[1] ~ x[1]; next x[2] ~ x[2]; "

static const struct {
    const char *statements;
    bool independent, restless, picked_reward, factored;
} structures[] = {
    {STILL "reward x[c] * a", true, true, true, true},
    {STILL "for i in 1..2 { reward queried(x[i]) and x[i] }", true, true, true, true},
    {STILL "reward x[1]", true, true, false, true},
    {STILL "reward x[1] * x[2]", true, false, false, true},
    {STILL "emit o : 0..1 ~ sum(x) % 2", true, true, true, false},
    {STILL "feedback o : 0..1 ~ x[c]", true, true, true, true},
    {"next x[1] ~ x[2]; next x[2] ~ x[2]", false, false, true, false},
    {"next x[1] ~ max(x[1], 0 * x[2]); next x[2] ~ a", true, true, true, true},
    {"for i in 1..2 { next x[i] ~ if queried(x[i]) then 0 else x[i] }", false, true, true, true},
    {"noise z : 0..1 ~ bernoulli(0.1); next x[1] ~ z; next x[2] ~ x[2]", true, true, true, true},
    {"noise z : 0..1 ~ bernoulli(0.1); next x[1] ~ z; next x[2] ~ z", false, false, true, false},
    {"next x ~ {[0, 0]: 0.06, [0, 1]: 0.14, [1, 0]: 0.24, [1, 1]: 0.56}", true, true, true, true},
    {"next x ~ {[0, 0]: 0.07, [0, 1]: 0.13, [1, 0]: 0.24, [1, 1]: 0.56}", false, false, true,
     false},
};

START_TEST(structure_is_read_from_the_compiled_rules)
{
    const posi_model *model = pair_with(structures[_i].statements);
    const posi_structure *s = &model->structure;
    g_autoptr(posi_arms) arms = NULL;
    OK(posi_arms_find(model, &arms, ERR));
    ck_assert_int_eq(s->independent.holds, structures[_i].independent);
    ck_assert_int_eq(posi_arms_are_restless(arms), structures[_i].restless);
    ck_assert_int_eq(s->picked_reward.holds, structures[_i].picked_reward);
    ck_assert_int_eq(s->factored.holds, structures[_i].factored);
}
END_TEST

START_TEST(the_reward_range_counts_only_what_can_be_chosen)
{
    const posi_structure *s =
        &pair_with(STILL "for i in 1..2 { reward queried(x[i]) * (3 * x[i] - i) }")->structure;
    ck_assert(s->reward_low == -2 && s->reward_high == 2);
}
END_TEST

START_TEST(a_model_that_reads_the_step_has_phases)
{
    const posi_model *model = pair_with(STILL "reward step == 3");
    g_autoptr(posi_model) shorter = NULL;
    ck_assert(posi_model_phase(model, 1) == 0 && posi_model_phase(model, 2) == 1);
    FAILS(posi_model_with(model, 4, 1, &shorter, ERR), POSI_EINPUT, "reads step");
    FAILS(posi_model_with(model, 2, 1.5, &shorter, ERR), POSI_EINPUT, "between 0 and 1");
    OK(posi_model_with(model, 2, 1, &shorter, ERR));
    ck_assert_int_eq(shorter->structure.nphases, 1);
}
END_TEST

START_TEST(layouts_that_differ_say_where)
{
    static const char code[] =
        "model M(values = 0..1, n = 2, k = 1, probes = false, other = false) { horizon 1\n"
        "state x[1..n] : values; for i in 1..n { start x[i] ~ 0; next x[i] ~ 0 }\n"
        "if probes { probe k of x } else { query k of x }\n"
        "if other { action b : bool } else { action a : bool } }";
    static const char *const cases[][2] = {{"M(values = 0..2)", "0..1 in one model and 0..2"},
                                           {"M(n = 3)", "has x[3]"},
                                           {"M(k = 2)", "1..1 sub-states and the other 2..2"},
                                           {"M(probes = true)", "a probe"},
                                           {"M(other = true)", "a where the other has b"}};
    const posi_layout *usual = test_model(code, "M")->layout;
    OK(posi_layout_match(usual, test_model("", "M([0, 1])")->layout, ERR));
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        FAILS(posi_layout_match(usual, test_model("", cases[i][0])->layout, ERR), POSI_EINPUT,
              cases[i][1]);
}
END_TEST

START_TEST(choices_are_listed_once_and_drawn_uniformly)
{
    const posi_layout *layout =
        test_model("model M { horizon 1; state x[1..5] : 0..1; query 0..3 of x; pick c\n"
                   "action a : 1..3; for i in 1..5 { start x[i] ~ 0; next x[i] ~ 0 } }",
                   "M")
            ->layout;
    int32_t row[64] = {0}, queries = 0, acts = 0, times[32] = {0};
    POSI_EACH_CHOICE (layout, POSI_QUERY, row) {
        queries++;
        times[posi_layout_encode(layout, POSI_QUERIED, row)]++;
        acts -= (int32_t)posi_choice_count(layout, POSI_ACT, row);
        int64_t rank = 0;
        POSI_EACH_CHOICE (layout, POSI_ACT, row) {
            ck_assert_int_eq(posi_act_rank(layout, row), rank);
            posi_choice_put(layout, POSI_ACT, rank++, row);
            acts++;
        }
    }
    ck_assert(queries == 1 + 5 + 10 + 10 &&
              posi_choice_count(layout, POSI_QUERY, NULL) == queries && acts == 0);

    g_auto(posi_chooser) all = {0};
    double mass[32] = {0};
    do {
        posi_choice_draw(layout, POSI_QUERY, row, &all);
        posi_choice_draw(layout, POSI_ACT, row, &all);
        int32_t pick = row[layout->first[POSI_PICK]];
        ck_assert(pick == 5 || row[layout->first[POSI_QUERIED] + pick]);
        mass[posi_layout_encode(layout, POSI_QUERIED, row)] += posi_chooser_weight(&all);
    } while (posi_chooser_next(&all));
    for (int code = 0; code < 32; code++) {
        ck_assert_int_eq(times[code], __builtin_popcount(code) <= 3);
        ck_assert_double_eq_tol(mass[code], times[code] / 26.0, 1e-12);
    }
}
END_TEST

START_TEST(the_filter_follows_bayes)
{
    const posi_model *model =
        pair_with("emit o : 0..1 ~ bernoulli(0.1 + 0.4 * sum(x))\n"
                  "next x[1] ~ x[2]; next x[2] ~ bernoulli(0.2 + 0.5 * x[1])\n"
                  "reward 10 * x[2]");
    const posi_layout *layout = model->layout;
    int32_t x1 = posi_layout_find(layout, "x[1]"), row[32] = {0};
    double belief[4], marginal[2], log_prob, reward;
    g_autoptr(posi_filter) filter = NULL;
    OK(posi_filter_new(model, &filter, ERR));
    ck_assert_int_eq(posi_filter_size(filter), 4);
    OK(posi_filter_update(filter, POSI_STAGE_START, row, NULL, belief, &log_prob, ERR));
    row[layout->first[POSI_QUERIED]] = row[x1] = row[posi_layout_find(layout, "o")] = 1;
    OK(posi_filter_update(filter, POSI_STAGE_SIGHT, row, NULL, belief, &log_prob, ERR));
    double sight = 0.4 * 0.5 + 0.6 * 0.9, second = 0.6 * 0.9 / sight;
    ck_assert_double_eq_tol(exp(log_prob), 0.3 * sight, 1e-15);
    reward = posi_filter_reward(filter, row, belief);
    ck_assert_double_eq_tol(reward, 10 * second, 1e-14);
    OK(posi_filter_update(filter, POSI_STAGE_MOVE, row, NULL, belief, &log_prob, ERR));
    posi_filter_marginal(filter, belief, x1, marginal);
    ck_assert_double_eq_tol(marginal[1], second, 1e-15);
    ck_assert_double_eq_tol(belief[3], second * 0.7, 1e-15);
}
END_TEST

START_TEST(the_filter_does_not_underflow)
{
    enum { N = 400 };
    const posi_model *model =
        test_model("model M { horizon 1; state x[1..400] : 0..1; query 400 of x\n"
                   "for i in 1..400 { start x[i] ~ bernoulli(0.01); next x[i] ~ 0 } }",
                   "M");
    int32_t row[3 * N] = {0};
    double belief[2 * N], log_prob;
    g_autoptr(posi_filter) filter = NULL;
    OK(posi_filter_new(model, &filter, ERR));
    OK(posi_filter_update(filter, POSI_STAGE_START, row, NULL, belief, &log_prob, ERR));
    for (int32_t v = 1; v < model->layout->width; v++)
        row[v] = 1;
    OK(posi_filter_update(filter, POSI_STAGE_SIGHT, row, NULL, belief, &log_prob, ERR));
    ck_assert_double_eq_tol(log_prob, N * log(0.01), 1e-9);
    row[model->layout->width - 1] = 0;
    OK(posi_filter_update(filter, POSI_STAGE_SIGHT, row, NULL, belief, &log_prob, ERR));
    ck_assert(log_prob == -INFINITY);
}
END_TEST

static char *digest_of(const posi_model *model)
{
    char *digest;
    OK(posi_model_digest(model, &digest, ERR));
    return digest;
}

START_TEST(an_archive_restores_every_bit)
{
    static const char *const names[] = {"Shop", "Weather", "Sensing", "Tiger", "Odd"};
    static const char code[] =
        "import \"corners\"; import \"sensing\"; import \"tiger\"\n"
        "model Odd { horizon 4; state s : [[1, \"é\"], inf, -inf, none, 1e20, 0.1]\n"
        "start s ~ 0.1; noise z : bool ~ bernoulli(1 / 3); next s ~ if z then inf else s\n"
        "reward {1 / 7: 0.5, step: 0.5}; until s == inf }";
    const posi_model *model = test_model(code, names[_i]);
    g_autoptr(json_t) packed = NULL;
    g_autoptr(posi_model) restored = NULL;
    OK(posi_model_pack(model, &packed, ERR));
    g_autofree char *text = json_dumps(packed, 0);
    g_autoptr(json_t) parsed = json_loads(text, 0, NULL);
    OK(posi_model_unpack(parsed, &restored, ERR));
    g_autofree char *before = digest_of(model);
    g_autofree char *after = digest_of(restored);
    g_autofree char *other = digest_of(test_model("", names[(_i + 1) % 5]));
    ck_assert_str_eq(before, after);
    ck_assert_str_ne(before, other);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, a_set_finds_its_members);
    tcase_add_test(tests, equal_diagrams_are_one_node);
    tcase_add_test(tests, a_rule_reads_at_most_ten_thousand_variables);
    tcase_add_loop_test(tests, structure_is_read_from_the_compiled_rules, 0,
                        G_N_ELEMENTS(structures));
    tcase_add_test(tests, the_reward_range_counts_only_what_can_be_chosen);
    tcase_add_test(tests, a_model_that_reads_the_step_has_phases);
    tcase_add_test(tests, layouts_that_differ_say_where);
    tcase_add_test(tests, choices_are_listed_once_and_drawn_uniformly);
    tcase_add_test(tests, the_filter_follows_bayes);
    tcase_add_test(tests, the_filter_does_not_underflow);
    tcase_add_loop_test(tests, an_archive_restores_every_bit, 0, 5);
}
