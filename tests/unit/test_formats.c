/* test_formats.c - The readers of numbers, .pomdp and POMDPX files. */
#include "base/source.h"
#include "config.h"
#include "io/decimal.h"
#include "io/formats.h"
#include "model/step.h"
#include "support.h"

#include <math.h>
#include <string.h>

START_TEST(decimals_agree_with_strtod)
{
    static const char *const formats[] = {"%.18e", "%.17g", "%.15g", "%.6f", "%.25g", "%.16e"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int wrong = 0;
    for (int i = 0; i < 200000; i++) {
        char text[200];
        double x = g_rand_double(random) * pow(10, g_rand_int_range(random, -30, 30)), read;
        g_ascii_formatd(text, sizeof text, formats[i % G_N_ELEMENTS(formats)], i % 7 ? x : -x);
        /* Nineteen random digits fall anywhere between two doubles. */
        if (i % 2)
            g_snprintf(text, sizeof text, "%u%09ue%d", g_rand_int(random),
                       g_rand_int(random) % 1000000000, i % 60 - 30);
        wrong += !posi_decimal_read(text, strlen(text), '.', &read) ||
                 read != g_ascii_strtod(text, NULL);
    }
    ck_assert_int_eq(wrong, 0);
    static const char *const refused[] = {"",    "-",     ".",    "1e",
                                          "1e+", "1.2.3", "0x10", "inf",
                                          " 1",  "1e999", "1,5",  "1e99999999999999999999"};
    double unused;
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
        ck_assert_msg(!posi_decimal_read(refused[i], strlen(refused[i]), '.', &unused), "%s",
                      refused[i]);
}
END_TEST

static posi_status read_text(bool xml, const char *text, posi_model **out, GPtrArray *warnings)
{
    g_autoptr(posi_source) source = NULL;
    OK(posi_source_new("m", text, strlen(text), &source, ERR));
    posi_warn_divert(warnings);
    posi_status status = (xml ? posi_pomdpx_read : posi_pomdp_read)(source, NULL, out, ERR);
    posi_warn_divert(NULL);
    return status;
}

/* Every probability and reward of a model, with each variable's values in order. */
static void tabulate(const posi_model *model, int32_t var, int32_t *frame, GString *text)
{
    const posi_layout *layout = model->layout;
    if (var < layout->nvars) {
        bool varies = layout->vars[var].kind != POSI_STEP && layout->vars[var].kind != POSI_ENDED;
        for (frame[var] = 0; frame[var] < (varies ? layout->vars[var].size : 1); frame[var]++)
            tabulate(model, var + 1, frame, text);
        return;
    }
    double by_stage[POSI_STAGES] = {1, 1, 1};
    for (const posi_rule *rule = model->rules; rule < model->rules + model->nrules; rule++) {
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        double prob = 0;
        for (int32_t entry = 0; rule->ntargets && entry < leaf->count; entry++) {
            bool drawn = true;
            for (int32_t i = 0; i < rule->ntargets; i++)
                drawn =
                    drawn && leaf->values[entry * rule->ntargets + i] == frame[rule->targets[i]];
            prob += drawn ? leaf->probs[entry] : 0;
        }
        by_stage[rule->stage] =
            rule->ntargets ? by_stage[rule->stage] * prob : by_stage[rule->stage] + leaf->mean;
    }
    g_string_append_printf(text, "%g %g %g,", by_stage[POSI_STAGE_START], by_stage[POSI_STAGE_MOVE],
                           by_stage[POSI_STAGE_REWARD] + 0.0);
}

/* The text must load, with a warning that has `words` or else with none. */
static char *table_of(bool xml, const char *text, const char *words)
{
    g_autoptr(posi_model) model = NULL;
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    OK(read_text(xml, text, &model, warnings));
    ck_assert_msg(words ? warnings->len && strstr(warnings->pdata[0], words) : !warnings->len,
                  "%s\nwarned: %s", text, warnings->len ? (char *)warnings->pdata[0] : "nothing");
    g_autofree int32_t *frame = g_new0(int32_t, model->layout->nvars);
    GString *table = g_string_new(NULL);
    tabulate(model, 0, frame, table);
    return g_string_free(table, false);
}

/* `text` with its first `old` replaced. */
static char *edited(const char *text, const char *old, const char *new)
{
    GString *copy = g_string_new(text);
    ck_assert_msg(g_string_replace(copy, old, new, 1) == 1, "no %s", old);
    return g_string_free(copy, false);
}

typedef struct {
    const char *old, *new, *words;
} edit;

static void check_same(bool xml, const char *text, const edit *change)
{
    g_autofree char *other = edited(text, change->old, change->new);
    g_autofree char *wanted = table_of(xml, text, NULL);
    g_autofree char *got = table_of(xml, other, change->words);
    ck_assert_msg(strcmp(got, wanted) == 0, "%s changes the model", change->new);
}

static void check_refused(bool xml, const char *text, const edit *change)
{
    g_autofree char *other = edited(text, change->old, change->new);
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    posi_model *model = NULL;
    FAILS(read_text(xml, other, &model, warnings),
          strstr(change->words, "limit") ? POSI_ELIMIT : POSI_EINPUT, change->words);
}

/* .pomdp */

static const char classic[] =
    "discount: 0.9\nvalues: reward\nstates: up down\nactions: wait fix\nobservations: hum buzz\n"
    "start: 1.0 0.0\n"
    "T: wait\n0.75 0.25\n0 1\n"
    "T: fix\n1 0\n1 0\n"
    "O: wait\n1 0\n0 1\n"
    "O: fix\n0.5 0.5\n0.5 0.5\n"
    "R: fix : * : * : * -2\n"
    "R: wait : up : down : buzz 5000000000\n";

START_TEST(pomdp_means_what_it_says)
{
    /* By action, observation, state and next state: the start, T times O, and the reward. */
    g_autofree char *table = table_of(false, classic, NULL);
    ck_assert_str_eq(table, "1 0.75 0,1 0 0,0 0 0,0 0 0,1 0 0,1 0.25 5e+09,0 0 0,0 1 0,"
                            "1 0.5 -2,1 0 -2,0 0.5 -2,0 0 -2,1 0.5 -2,1 0 -2,0 0.5 -2,0 0 -2,");
}
END_TEST

static const edit classic_forms[] = {
    {"start: 1.0 0.0", "start: up", NULL},
    {"start: 1.0 0.0", "start: 0", NULL},
    {"start: 1.0 0.0", "start include: up 0", NULL},
    {"start: 1.0 0.0", "start exclude : down", NULL},
    {"start: 1.0 0.0", "start: up up", "start include"},
    {"T: wait\n0.75 0.25\n0 1", "T:wait identity T:0:up 75E-2 2.5e-1 # é", NULL},
    {"T: wait\n0.75 0.25\n0 1", "T:*:*:* 0.25 T:wait:up:up\r\n0.75 T:*:down:0 0 T:*:1:1 1.", NULL},
    {"T: wait\n0.75 0.25\n0 1", "T: wait\n0.75 .25\n0 1", "start with a digit"},
    {"T: fix\n1 0\n1 0", "T: fix uniform T: fix : * reset", NULL},
    {"T: fix\n1 0\n1 0", "T: fix : * : up : 1", "colon"},
    {"T: fix\n1 0\n1 0", "t: fix : * : up 0.999995", "letter case"},
    {"O: wait\n1 0\n0 1", "O: * identity", "identity only in T"},
    {"O: wait\n1 0\n0 1", "OO: wait : * 1 0 0 1", "OO:"},
    {"O: fix\n0.5 0.5\n0.5 0.5", "O: fix uniform", NULL},
    {"O: fix\n0.5 0.5\n0.5 0.5", "O: fix : * uniform", NULL},
    {"R: fix : * : * : * -2", "R: fix : * : * - 2 -2", NULL},
    {"R: fix : * : * : * -2", "R: * : * : * : * -2 R: wait : * 0 0 0 +0", NULL},
    {"R: fix : * : * : * -2\nR: wait : up : down : buzz 5000000000",
     "values: cost R: fix:*:*:* 2 R: 0:0:1:1 -5e9", "replaces"},
    {"values: reward", "values: rewards", "singular"},
    {"values: reward", "", "no values"},
    {"discount: 0.9\n",
     "\xEF\xBB\xBF"
     "discount: 0.9 ",
     NULL},
    {"start: 1.0 0.0\nT: wait\n0.75 0.25\n0 1", "T: wait 0.75 0.25 0 1 start: up", "above"},
};

START_TEST(pomdp_forms_agree)
{
    check_same(false, classic, &classic_forms[_i]);
}
END_TEST

static const edit classic_faults[] = {
    {"0.75 0.25", "0.75 0.3",
     "m:7:1: error: in T, the probabilities of s' when a = wait and s = up sum to 1.05"},
    {"O: fix\n0.5 0.5\n0.5 0.5", "", "no probabilities for o when a = fix and s' = up"},
    {"0.75 0.25", "1.25 -0.25", "not between 0 and 1"},
    {"0.75 0.25", "0,75 0,25", "decimal point"},
    {"0.75 0.25", "0.75", "needs 4 numbers, but has 3"},
    {"0.75 0.25", "0.75 lots", "expected a number"},
    {"0.75 0.25", "0.75 1e999", "too large"},
    {"0.75 0.25", "0.75 $", "neither a number nor a name"},
    {"T: wait", "T: wiat", "did you mean wait"},
    {"T: wait", "T: 2", "numbered from 0 to 1"},
    {"T: wait", "T: 0.5", "its index or *"},
    {"T: fix\n1 0\n1 0", "T: fix reset", "reset for a row"},
    {"T: fix\n1 0\n1 0", "T: fix : * reset start: up", "already a start"},
    {"R: fix : * : * : * -2", "R: fix -2", "fields"},
    {"R: fix : * : * : * -2", "costs: 1", "not a statement"},
    {"R: fix : * : * : * -2", "states: 2", "declared twice"},
    {"R: fix : * : * : * -2", "R: : 1", "colon"},
    {"buzz 5000000000", "", "ends in the middle"},
    {"start: 1.0 0.0", "start: 0.5 0.25 0.25", "needs 2 probabilities"},
    {"start: 1.0 0.0", "start exclude: up down", "no state"},
    {"start: 1.0 0.0", "start include: *", "start: uniform"},
    {"states: up down", "states: up up", "listed twice"},
    {"states: up down", "states: up 2", "start with a letter"},
    {"states: up down", "states: 0", "at least one"},
    {"states: up down", "states: 1000001", "limit"},
    {"states: up down", "", "no states"},
    {"observations: hum buzz", "", "no observations"},
    {"discount: 0.9", "discount: 1.1", "between 0 and 1"},
    {"discount: 0.9", "discount: 1", "--horizon"},
    {"discount: 0.9", "discount: 0.9 0.8", "one value"},
    {"discount: 0.9", "0.9", "expected a statement"},
    {"discount: 0.9", "<?xml?>", "looks like POMDPX"},
    {"values: reward", "values: profit", "reward or cost"},
};

START_TEST(pomdp_faults_are_named)
{
    check_refused(false, classic, &classic_faults[_i]);
}
END_TEST

START_TEST(pomdp_without_observations_is_an_mdp)
{
    g_autofree char *table = table_of(
        false, "discount: 0.5 values: reward states: 2 actions: 1 T: 0 0 1 1 0 R: 0 : 1 3 4", NULL);
    ck_assert_str_eq(table, "0.5 0 0,0.5 1 0,0.5 1 3,0.5 0 4,");
}
END_TEST

START_TEST(wildcards_stay_sparse)
{
    g_autoptr(posi_model) model = NULL;
    OK(read_text(
        false,
        "discount: 0.5 values: reward states: 100000 actions: 1000 observations: 1000 start: 0 "
        "T: * : * : * 0 T: * : * : 7 1 O: * : * : 0 1 R: * : * : * : * 1 R: 5 : * : 9 : * 2",
        &model, NULL));
    ck_assert_uint_lt(posi_forest_size(model->forest), 100);
}
END_TEST

#ifdef HAVE_LIBXML2
#define TABLE(var, parents, entries)                                                               \
    "<Var>" var "</Var><Parent>" parents "</Parent><Parameter>" entries "</Parameter>"
#define ENTRY(cells, numbers)                                                                      \
    "<Entry><Instance>" cells "</Instance><ProbTable>" numbers "</ProbTable></Entry>"
#define MOVES ENTRY("wait - -", "0.75 0.25 0 1") ENTRY("fix * up", "1")
#define SIGNALS ENTRY("wait - -", "identity") ENTRY("fix * -", "uniform")
#define AS_DIAGRAM(old, new) "<Parameter>" old, "<Parameter type='DD'>" new
#define NODE(var, edges) "<Node var='" var "'>" edges "</Node>"
#define EDGE(value, child) "<Edge val='" value "'>" child "</Edge>"
#define END(number) "<Terminal>" number "</Terminal>"
#define USE(id) "<SubDAG type='template' idref='" id "'/>"

/* The same model as `classic`. */
static const char factored[] =
    "<?xml version='1.0'?>\n<pomdpx><Discount>0.9</Discount>\n<Variable>"
    "<StateVar vnamePrev='s_0' vnameCurr='s_1'><ValueEnum>up down</ValueEnum></StateVar>"
    "<ObsVar vname='o'><NumValues>2</NumValues></ObsVar>"
    "<ActionVar vname='a'><ValueEnum>wait fix</ValueEnum></ActionVar><RewardVar "
    "vname='r'/></Variable>\n"
    "<InitialStateBelief><CondProb>" TABLE(
        "s_0", "null",
        ENTRY("-",
              "1 0")) "</CondProb></InitialStateBelief>\n"
                      "<StateTransitionFunction><CondProb>" TABLE(
                          "s_1", "a s_0",
                          MOVES) "</CondProb></StateTransitionFunction>\n"
                                 "<ObsFunction><CondProb>" TABLE(
                                     "o", "a s_1",
                                     SIGNALS) "</CondProb></ObsFunction>\n"
                                              "<RewardFunction><Func>" TABLE(
                                                  "r", "a s_0 s_1 o",
                                                  "<Entry><Instance>- * * "
                                                  "*</Instance><ValueTable>0 "
                                                  "-2</ValueTable></Entry>"
                                                  "<Entry><Instance>wait up down "
                                                  "o1</Instance><ValueTable>5e9</ValueTable></"
                                                  "Entry>") "</Func></RewardFunction></pomdpx>";

START_TEST(pomdpx_means_what_pomdp_does)
{
    g_autofree char *wanted = table_of(false, classic, NULL);
    g_autofree char *got = table_of(true, factored, NULL);
    ck_assert_str_eq(got, wanted);
}
END_TEST

static void *read_factored(void *source)
{
    g_auto(posi_error) err = {0};
    posi_model *model = NULL;
    return posi_pomdpx_read(source, NULL, &model, &err) == POSI_OK ? model : NULL;
}

START_TEST(pomdpx_may_first_be_read_in_threads)
{
    g_autoptr(posi_source) source = NULL;
    OK(posi_source_new("m", factored, strlen(factored), &source, ERR));
    GThread *threads[8];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++)
        threads[i] = g_thread_new(NULL, read_factored, source);
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autoptr(posi_model) model = g_thread_join(threads[i]);
        ck_assert(model && model->layout->discount == 0.9);
    }
}
END_TEST

static const edit factored_forms[] = {
    {"<?xml version='1.0'?>", "\n<?xml version='1.0' encoding='ISO-8859-1'?><!-- \xE9 -->", NULL},
    {"0.75 0.25", " .75\n<!-- 9 --> 25e-2", NULL},
    {"fix * up", "1 * 0", "index"},
    {"<ValueTable>5e9</ValueTable>", "<ProbTable>5e9</ProbTable>", "ValueTable"},
    {"vnameCurr='s_1'", "vnameCurr='s_1' fullyObs='false'", NULL},
    {AS_DIAGRAM(
         MOVES,
         "<DAG>" NODE(
             "a",
             EDGE("fix", "<SubDAG type='deterministic' var='s_1' val='up'/>") EDGE(
                 "wait",
                 NODE("s_0", EDGE("down", "<SubDAG type='persistent' var='s_1'/>") EDGE(
                                 "up", USE("wear"))))) "</DAG>"
                                                       "<SubDAGTemplate id='wear'>" NODE(
                                                           "s_1",
                                                           EDGE("up", END("0.75")) EDGE(
                                                               "down",
                                                               END("0.25"))) "</SubDAGTemplate>"),
     NULL},
    {AS_DIAGRAM(
         SIGNALS,
         "<DAG>" NODE(
             "a", EDGE("fix", "<SubDAG type='uniform' var='o'/>") EDGE(
                      "wait", NODE("o", EDGE("o0", NODE("s_1", EDGE("up", END("1")))) EDGE(
                                            "o1", NODE("s_1", EDGE("down", END("1"))))))) "</DAG>"),
     NULL},
};

START_TEST(pomdpx_forms_agree)
{
    check_same(true, factored, &factored_forms[_i]);
}
END_TEST

static const edit factored_faults[] = {
    {"0.75 0.25", "0.75 0.15",
     "m:5:1: error: in StateTransitionFunction, the probabilities of s' when a = wait and s = up "
     "sum to 0.9"},
    {"0.75 0.25", "0.75", "needs 4 numbers"},
    {"0.75 0.25", "0,75 0,25", "such as 0.25"},
    {"0.75 0.25", "1.5 -0.5", "between 0 and 1"},
    {"0.75 0.25", "<b/>", "takes text"},
    {"fix * up", "fix *", "needs 3 words"},
    {"fix * up", "fix * dwon", "did you mean down"},
    {"wait - -</Instance><ProbTable>id", "wait * -</Instance><ProbTable>id", "identity needs two"},
    {"<pomdpx>", "<!DOCTYPE pomdpx [<!ENTITY e 'x'>]><pomdpx>", "entities"},
    {"</pomdpx>", "", "not well-formed"},
    {"<?xml version='1.0'?>", "discount: 1", "suffix .pomdp"},
    {"<Discount>0.9</Discount>", "", "needs a <Discount>"},
    {"<Discount>0.9", "<Discount>2", "between 0 and 1"},
    {"<Variable>", "<Discount/><Variable>", "second <Discount>"},
    {"<Variable>", "<Variable>stray", "text outside"},
    {"<RewardVar vname='r'/>", "<TerminalStateRewardVar/>", "cannot hold"},
    {"<RewardVar vname='r'/>", "<RewardVar vname='a'/>", "two variables"},
    {"<RewardVar vname='r'/>", "<RewardVar/>", "attribute vname"},
    {"<RewardVar vname='r'/>",
     "<RewardVar vname='r'/><ObsVar vname='p'><NumValues>1</NumValues></ObsVar>",
     "p needs a <CondProb>"},
    {"<NumValues>2", "<NumValues>two", "whole number"},
    {"<NumValues>2", "<NumValues>1000001", "limit"},
    {"<NumValues>2</NumValues>", "", "needs one <ValueEnum>"},
    {"up down", "up up", "listed twice"},
    {"up down", "up *", "all values"},
    {"vnameCurr='s_1'", "vnameCurr='s_1' fullyobs='true'", "not fullyobs"},
    {"vnameCurr='s_1'", "vnameCurr='s_1' fullyObs='yes'", "true or false"},
    {"<Parent>a s_0<", "<Parent>a s_2<", "declares no s_2"},
    {"<Parent>a s_0<", "<Parent>a a<", "named twice"},
    {"<Parent>null", "<Parent>a", "cannot be a parent"},
    {"<Var>s_1", "<Var>s_0", "must name a vnameCurr"},
    {"<Parent>a s_0</Parent><Parameter>" MOVES, "<Parent>o</Parent><Parameter>" ENTRY("* *", "0.5"),
     "depends on itself"},
    {"</InitialStateBelief>",
     "<CondProb>" TABLE("s_0", "null", "") "</CondProb></InitialStateBelief>", "second table"},
    {"<Parameter>", "<Parameter type='CONT'>", "TBL or DD"},
    {AS_DIAGRAM(MOVES,
                "<DAG>" USE("t") "</DAG><SubDAGTemplate id='t'>" USE("t") "</SubDAGTemplate>"),
     "limit"},
    {AS_DIAGRAM(MOVES, "<DAG>" USE("t") "</DAG>"), "no <SubDAGTemplate> t"},
    {AS_DIAGRAM(MOVES, "<DAG/>"), "needs one <Node>"},
    {AS_DIAGRAM(MOVES, "<DAG>" NODE("o", "") "</DAG>"), "neither"},
    {AS_DIAGRAM(MOVES, "<DAG>" NODE("a", EDGE("fix", NODE("a", ""))) "</DAG>"), "tested twice"},
    {AS_DIAGRAM(MOVES, "<DAG>" NODE("a", EDGE("fix", END("1")) EDGE("fix", END("1"))) "</DAG>"),
     "already has"},
    {AS_DIAGRAM(MOVES, "<DAG><SubDAG type='persistent' var='a'/></DAG>"), "persistent"},
    {AS_DIAGRAM(MOVES, "<DAG><SubDAG type='other' var='a'/></DAG>"), "not other"},
};

START_TEST(pomdpx_faults_are_named)
{
    check_refused(true, factored, &factored_faults[_i]);
}
END_TEST

START_TEST(fully_observed_variables_are_visible)
{
    g_autofree char *text = edited(factored, "vnameCurr='s_1'", "vnameCurr='s_1' fullyObs='true'");
    g_autoptr(posi_model) model = NULL;
    OK(read_text(true, text, &model, NULL));
    ck_assert_int_eq(model->layout->vars[posi_layout_find(model->layout, "s")].kind, POSI_VISIBLE);
}
END_TEST
#endif

START_TEST(the_suffix_picks_the_format)
{
    ck_assert(posi_format_of("a.b/Tiger.95.POMDP")->read == posi_pomdp_read);
    ck_assert(posi_format_of("a.pomdpx")->write == posi_pomdpx_write);
    ck_assert_int_eq(posi_format_of("a.Tsv")->separator, '\t');
    ck_assert_int_eq(posi_format_of("a.csv/b")->kind, POSI_FILE_UNKNOWN);
    ck_assert_int_eq(posi_format_of("csv")->kind, POSI_FILE_UNKNOWN);
    ck_assert(posi_format_is_data("a.json") && !posi_format_is_data("a.posi"));
    ck_assert_str_eq(posi_format_suffixes(POSI_FILE_FIGURE).text, ".svg, .pdf or .png");
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, decimals_agree_with_strtod);
    tcase_add_test(tests, pomdp_means_what_it_says);
    tcase_add_loop_test(tests, pomdp_forms_agree, 0, G_N_ELEMENTS(classic_forms));
    tcase_add_loop_test(tests, pomdp_faults_are_named, 0, G_N_ELEMENTS(classic_faults));
    tcase_add_test(tests, pomdp_without_observations_is_an_mdp);
    tcase_add_test(tests, wildcards_stay_sparse);
#ifdef HAVE_LIBXML2
    tcase_add_test(tests, pomdpx_means_what_pomdp_does);
    tcase_add_test(tests, pomdpx_may_first_be_read_in_threads);
    tcase_add_loop_test(tests, pomdpx_forms_agree, 0, G_N_ELEMENTS(factored_forms));
    tcase_add_loop_test(tests, pomdpx_faults_are_named, 0, G_N_ELEMENTS(factored_faults));
    tcase_add_test(tests, fully_observed_variables_are_visible);
#endif
    tcase_add_test(tests, the_suffix_picks_the_format);
}
