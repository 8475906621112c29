/* models.c - Models and other values for the Check suites, written in the language. */
#include "models.h"

#include "builtins/table.h"
#include "run/evaluate.h"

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
