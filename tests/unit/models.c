/* models.c - Models and other values for the Check suites, written in the language. */
#include "models.h"

#include "builtins/table.h"
#include "model/archive.h"
#include "plan/arms/lagrange.h"
#include "plan/named/saved.h"
#include "run/evaluate.h"

#include <math.h>

/* Check runs each test in a process of its own, which ends with these still reachable. */
static posi_interp *interp;
static posi_value kept;

posi_interp *test_interp(void)
{
    if (interp)
        return interp;
    g_autofree char *path =
        g_strjoin(":", test_path("models"), test_path("tests/conformance"), NULL);
    g_setenv("POSI_PATH", path, true);
    OK(posi_interp_new(posi_builtin_areas, NULL, &interp, ERR));
    OK(posi_list_new(0, &kept, ERR));
    return interp;
}

posi_value test_value(const char *code, const char *expression)
{
    posi_value value = {0};
    OK(posi_interp_run_text(test_interp(), "<code>", code, ERR));
    OK(posi_interp_evaluate(interp, "<expression>", expression, &value, ERR));
    OK(posi_list_push(&kept, value, ERR));
    return value;
}

double test_number(const char *code, const char *expression)
{
    posi_value value = test_value(code, expression);
    ck_assert_msg(posi_is_numeric(value), "%s is %s", expression, posi_value_kind(value));
    return value.number;
}

const posi_model *test_model(const char *code, const char *expression)
{
    posi_value value = test_value(code, expression), model = {0};
    OK(posi_interp_model(interp, value, &model, ERR));
    OK(posi_list_push(&kept, model, ERR));
    return posi_value_model(model);
}

double test_exact_value(const posi_model *model, const posi_policy *policy)
{
    g_autoptr(posi_player) player = NULL;
    bool found;
    double value;
    OK(posi_player_open(policy, model->layout, model, &player, ERR));
    OK(posi_evaluate_exact(model, player, 1e10, &found, &value, ERR));
    ck_assert(found);
    return value;
}

double test_relaxed_bound(const posi_model *model, double work)
{
    g_autoptr(posi_arms) arms = NULL;
    g_autoptr(posi_relaxation) relaxation = NULL;
    posi_arm_tables *tables;
    OK(posi_arms_find(model, &arms, ERR));
    OK(posi_arm_tables_new(arms, (posi_tabulation){.shown = true}, &tables, ERR));
    OK(posi_relax(tables, NULL, posi_budget_new(work, INFINITY), 1, &relaxation, ERR));
    ck_assert(isfinite(relaxation->upper));
    return relaxation->upper;
}

/* Five standard errors: the suite makes a few hundred of these comparisons. */
void test_simulation(const posi_model *model, const posi_policy *policy, double value)
{
    g_autoptr(posi_player) player = NULL;
    g_autoptr(gsl_rng) rng = NULL;
    posi_evaluation worth;
    OK(posi_player_open(policy, model->layout, model, &player, ERR));
    OK(posi_random_new(1, 0, &rng, ERR));
    OK(posi_evaluate_sampled(model, player, 2000, rng, &worth, ERR));
    ck_assert_double_eq_tol(worth.value, value, 5 * worth.error + 1e-9);
}

void test_saved_copy(const posi_model *model, const posi_policy *policy, double value)
{
    g_autoptr(json_t) packed = NULL;
    g_autoptr(posi_policy) copy = NULL;
    OK(posi_policy_pack(policy, &packed, ERR));
    OK(posi_policy_unpack(packed, NULL, &copy, ERR));
    ck_assert_double_eq_tol(test_exact_value(model, copy), value, 1e-12);
}
