/* models.h - Models and other values for the Check suites, written in the language.
 * Each call runs `code`, then evaluates `expression`, and fails the test on any error. A test has
 * one interpreter, so names last from call to call. The results are borrowed until the test ends.
 * `import "tiger"` finds the files of models/ and of tests/conformance/. */
#ifndef POSI_TEST_MODELS_H
#define POSI_TEST_MODELS_H
#include "lang/eval/interp.h"
#include "model/model.h"
#include "run/policy.h"
#include "support.h"

/* test_model("model M(H = 2) { ... }", "M(3)"); "M" means "M()". */
const posi_model *test_model(const char *code, const char *expression);
posi_value test_value(const char *code, const char *expression);
double test_number(const char *code, const char *expression);
posi_interp *test_interp(void);

double test_exact_value(const posi_model *model, const posi_policy *policy);
/* The policy must earn `value`: in simulation, and exactly once it is saved and loaded. */
void test_simulation(const posi_model *model, const posi_policy *policy, double value);
void test_saved_copy(const posi_model *model, const posi_policy *policy, double value);
/* The arms' relaxation. */
double test_relaxed_bound(const posi_model *model, double work);

#endif
