/* test_family.c - A family's models are the interpreter's, however they are made. */
#include "builtins/infer/family_models.h"
#include "builtins/table.h"
#include "lang/eval/interp.h"
#include "model/digest.h"
#include "support.h"

#include <math.h>

typedef enum { ALWAYS_RUNS, SOMETIMES_RUNS, RARELY_RUNS } need;

/* The rest of a model's body, and how often the function must run for points inside the box. */
static const struct {
    const char *rules;
    need runs;
} cases[] = {
    {"next x ~ if x == 1 then {1: p, 2: 1 - p} else weighted(1..3, [q, p * q, 1])", RARELY_RUNS},
    {"next x ~ row([[p, 1 - p, 0], [q / 2, q / 2, 1 - q], [0, 0, 1]], x)", RARELY_RUNS},
    {"let M = [[p, 1 - p, 0], [0, q, 1 - q], [1, 0, 0]]; next x ~ row(matmul(M, M), x)",
     RARELY_RUNS},
    {"next x ~ categorical([1, exp(-p), q^2 + 1] / (2 + exp(-p) + q^2))", RARELY_RUNS},
    {"noise z : bool ~ bernoulli(normal_cdf(p, std = q + 1)); next x ~ if z then 1 else x",
     RARELY_RUNS},
    {"next x ~ x; reward p * x - q * a + (if y then -p else 0) + max(p, 0.5)", RARELY_RUNS},
    {"next x ~ x; reward sum([p * i for i in 1..3 if x == i]); until bernoulli(p * q)",
     RARELY_RUNS},
    {"next x ~ x; reward {p: q, -1: 1 - q}; measure(cost = a)", RARELY_RUNS},
    {"next x ~ x; feedback f : 0..2 ~ binomial(2, p * step / 3); allow(a == 0 or step > 1)",
     RARELY_RUNS},
    {"state z : bool; start z ~ false; next [x, z] ~ {[1, true]: p * q, [1, false]: p * (1 - q),"
     "[2, true]: (1 - p) * q, [2, false]: (1 - p) * (1 - q)}",
     RARELY_RUNS},
    /* The fault can occur only if q is above 0.75. */
    {"noise z : 1..2 ~ {1: 1 - max(q - 0.75, 0), 2: max(q - 0.75, 0)}; next x ~ [{1: p, 2: 1 - "
     "p}][z]",
     SOMETIMES_RUNS},
    {"next x ~ if p > 0.9 then 1 else {2: q, 3: 1 - q}", SOMETIMES_RUNS},
    {"next x ~ if abs(p - 0.25) < 1e-9 then 3 else {1: p, 2: 1 - p}", SOMETIMES_RUNS},
    {"next x ~ if p == q or [p] in [[0.75]] then 3 else {1: p, 2: 1 - p}", SOMETIMES_RUNS},
    {"next x ~ x; if p < q { reward x } else { reward a * q }", SOMETIMES_RUNS},
    {"next x ~ x; reward if y then p else q; reward (if y then p else q) + x", SOMETIMES_RUNS},
    {"next x ~ x; let t = p; while t < 0.5 { t = t + 0.3 }; reward t", SOMETIMES_RUNS},
    {"next x ~ x; assert p < 0.8; reward 1 / (q - 0.25)", SOMETIMES_RUNS},
    {"next x ~ {1: p + q, 2: 1 - p - q}", SOMETIMES_RUNS},
    {"next x ~ 1 + floor(2 * p)", SOMETIMES_RUNS},
    {"next x ~ x; reward len(unique([p, q])) + len(format(\"{}\", p > q))", SOMETIMES_RUNS},
    {"next x ~ x; reward x * p > 1", SOMETIMES_RUNS},
    {"next x ~ x; reward sum([(x == i % 3) * p for i in 1..20]) >= 3", SOMETIMES_RUNS},
    {"next x ~ x; reward index([p, q], q)", ALWAYS_RUNS},
    {"next x ~ x; reward x <= 4 * p", ALWAYS_RUNS},
    {"next x ~ x; reward (if y then x else 0) == 4 * p", ALWAYS_RUNS},
    {"next x ~ x; reward [5, 6, 7][1 + floor(2 * p)]", ALWAYS_RUNS},
    {"next x ~ x; reward sort([1, 2], by = fn(i) = (i - 1.5) * (p - q))[1]", ALWAYS_RUNS},
    {"next x ~ x; measure(cost = p)", ALWAYS_RUNS},
    {"next x ~ x; discount p", ALWAYS_RUNS},
    {"next x ~ x; let luck = draw(bernoulli(1)); reward luck * p", ALWAYS_RUNS}};

typedef struct {
    posi_interp *interp;
    posi_value function;
    int runs;
} subject;

static posi_status call(void *context, const posi_value *numbers, posi_value *out, posi_error *err)
{
    subject *s = context;
    s->runs++;
    return posi_interp_call(s->interp, s->function, 2, numbers, NULL, out, err);
}

static posi_family_models *family_of(const char *rules, subject *s)
{
    g_autofree char *text = g_strdup_printf(
        "model M(p, q) { horizon 3; state x : 1..3; state y : bool; action a : 0..1\n"
        "start x ~ uniform(1..3); start y ~ bernoulli(0.5); next y ~ y\n%s }",
        rules);
    posi_family_models *models;
    OK(posi_interp_new(posi_builtin_areas, NULL, &s->interp, ERR));
    OK(posi_interp_run_text(s->interp, "test", text, ERR));
    ck_assert(posi_interp_lookup(s->interp, "M", &s->function));
    OK(posi_family_models_new(s->interp, call, s, 2, &models, ERR));
    return models;
}

/* The same model or the same error. Only the family's own runs are counted. */
static void expect_same(posi_family_models *models, subject *s, double p, double q)
{
    g_auto(posi_error) expected = {0}, got = {0};
    g_auto(posi_value) plain = {0};
    g_autoptr(posi_model) model = NULL;
    posi_status status = posi_family_models_run(models, (double[]){p, q}, &plain, &expected);
    s->runs--;
    ck_assert_int_eq(posi_family_models_get(models, (double[]){p, q}, &model, &got), status);
    ck_assert_pstr_eq(got.message, expected.message);
    if (status != POSI_OK)
        return;
    g_autofree char *first = NULL;
    g_autofree char *second = NULL;
    OK(posi_model_digest(model, &first, ERR));
    OK(posi_model_digest(posi_value_model(plain), &second, ERR));
    ck_assert_msg(strcmp(first, second) == 0, "the models differ at %g and %g", p, q);
}

START_TEST(models_are_the_functions_own)
{
    enum { POINTS = 60 };
    subject s = {0};
    posi_family_models *models = family_of(cases[_i].rules, &s);
    expect_same(models, &s, 0.4, 0.3);
    for (int i = 1; i <= POINTS; i++)
        expect_same(models, &s, fmod(i * 0.6180339, 1), fmod(i * 0.4142135, 1));
    need runs = s.runs <= 4 ? RARELY_RUNS : s.runs < POINTS ? SOMETIMES_RUNS : ALWAYS_RUNS;
    ck_assert_msg(runs == cases[_i].runs ||
                      (runs == RARELY_RUNS && cases[_i].runs == SOMETIMES_RUNS),
                  "%d runs of: %s", s.runs, cases[_i].rules);
    /* The ends of the ranges, ties, and the exact places of the thresholds. */
    for (int i = 0; i <= 4; i++)
        for (int j = 0; j <= 4; j++)
            expect_same(models, &s, i / 4.0, j / 4.0);
    posi_family_models_free(models);
    posi_interp_free(s.interp);
}
END_TEST

START_TEST(a_point_is_remembered_unless_the_function_draws)
{
    subject s = {0};
    posi_family_models *models =
        family_of(_i ? "next x ~ x; let luck = draw(bernoulli(1))" : "next x ~ x; discount p", &s);
    for (int i = 0; i < 5; i++)
        expect_same(models, &s, 0.5, 0.5);
    ck_assert_int_eq(s.runs, _i ? 5 : 1);
    posi_family_models_free(models);
    posi_interp_free(s.interp);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_loop_test(tests, models_are_the_functions_own, 0, G_N_ELEMENTS(cases));
    tcase_add_loop_test(tests, a_point_is_remembered_unless_the_function_draws, 0, 2);
}
