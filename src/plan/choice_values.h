/* choice_values.h - What each choice is worth at a belief, if play is optimal afterwards. */
#ifndef POSI_PLAN_CHOICE_VALUES_H
#define POSI_PLAN_CHOICE_VALUES_H
#include "plan/solve.h"

/* A distribution of the joint value of some sub-states, listed as in posi_diagram_leaf. */
typedef struct {
    int32_t nvars, count;
    const int32_t *vars, *values;
    const double *probs;
} posi_given;

/* The rest of a model from `step` on, with the given distributions in place of their sub-states'
 * `start` rules. Fails if that would split a joint rule. */
posi_status posi_model_from(const posi_model *model, int32_t step, int32_t count,
                            const posi_given *given, posi_model **out, posi_error *err);

/* One act, after one query and one sight. Values count from this step, and bound the true ones. */
typedef struct {
    const int32_t *row;
    double chance; /* of the sight, given the query */
    double lower, upper;
    double query_lower, query_upper; /* of the query, with the best act after each sight */
    bool opens_query;                /* it is the first act after its query */
    bool best_act, best_query;       /* no other has a higher lower bound */
} posi_choice_value;

/* Start with `posi_choice_values choices = {0}`. */
typedef struct {
    int32_t count;
    posi_choice_value *items; /* by visible values, query, sight and act */
    bool simulated;           /* some lower bound is a confidence bound */
    posi_arena arena;
} posi_choice_values;

/* The choices of a model's first step. The beliefs that can follow are solved with `options`. */
posi_status posi_choice_values_find(const posi_model *model, const posi_solve_options *options,
                                    posi_choice_values *out, posi_error *err);
void posi_choice_values_clear(posi_choice_values *choices);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_choice_values, posi_choice_values_clear)

#endif
