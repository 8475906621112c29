/* formula.h - Evaluation with a model's variables.
 *
 * While a model is built, code that reads a variable gives a FORMULA: its result for every value of
 * the variables, as a decision diagram. Where the result would be an error, the formula holds a
 * FAULT, which is reported only if a rule can reach it. A formula that turns out not to depend on
 * any variable is returned as its plain value, or its error. Arguments are borrowed. */
#ifndef POSI_LANG_COMPILE_FORMULA_H
#define POSI_LANG_COMPILE_FORMULA_H
#include "lang/compile/term.h"

/* The object of a POSI_FORMULA. A LAZY one is a numeric operation that is put off, so that a reward
 * can be split into its parts and never be made whole. */
typedef struct posi_formula {
    const posi_node *term; /* of a lazy one: NULL, or what it came to in the builder's `epoch` */
    uint64_t epoch;
    double nparts; /* 0 unless it is lazy */
    posi_op op;    /* or POSI_OP_NONE, for: if test then left else right */
    posi_value test, left, right;
    posi_span span;
} posi_formula;

static inline posi_formula *posi_value_formula(posi_value value)
{
    return (posi_formula *)value.object;
}

/* The term of any value. A variable stays unread, as a leaf. */
posi_status posi_formula_term(posi_builder *builder, posi_value value, const posi_node **out,
                              posi_error *err);
posi_status posi_formula_of(posi_builder *builder, const posi_node *term, posi_value *out,
                            posi_error *err);

/* Read a variable, also where a formula chooses among variables; lists keep theirs unread. */
posi_status posi_formula_open(posi_builder *builder, posi_value value, posi_value *out,
                              posi_error *err);
/* Read every variable, at any depth. */
posi_status posi_formula_read(posi_builder *builder, posi_value value, posi_value *out,
                              posi_error *err);

typedef posi_status posi_mapper(void *context, const posi_value *values, posi_value *out,
                                posi_error *err);
/* Call `map` for each combination of the formulas among `values`; the others are passed as they
 * are. Its errors become faults at `span`. Its results may depend on variables in turn. */
posi_status posi_formula_map(posi_builder *builder, int32_t count, const posi_value *values,
                             posi_mapper *map, void *context, posi_span span, posi_value *out,
                             posi_error *err);
/* The same, after opening or reading all of `values`. */
posi_status posi_formula_map_open(posi_builder *builder, int32_t count, const posi_value *values,
                                  posi_mapper *map, void *context, posi_span span, posi_value *out,
                                  posi_error *err);
posi_status posi_formula_map_read(posi_builder *builder, int32_t count, const posi_value *values,
                                  posi_mapper *map, void *context, posi_span span, posi_value *out,
                                  posi_error *err);

posi_status posi_formula_operate(posi_builder *builder, posi_op op, posi_value left,
                                 posi_value right, posi_span span, posi_value *out,
                                 posi_error *err);
posi_status posi_formula_compare(posi_builder *builder, posi_op op, posi_value left,
                                 posi_value right, posi_span span, posi_value *out,
                                 posi_error *err);
/* Any value as a condition: a bool or a formula of bools. */
posi_status posi_formula_test(posi_builder *builder, posi_value value, posi_span span,
                              posi_value *out, posi_error *err);
posi_status posi_formula_choose(posi_builder *builder, posi_value test, posi_value yes,
                                posi_value no, posi_value *out, posi_error *err);
/* `status` is that of code that runs only for some values of the variables. If it failed by bad
 * input, succeed with a fault in `out`, fit only for posi_formula_choose. */
posi_status posi_formula_catch(posi_builder *builder, posi_status status, posi_value *out,
                               posi_error *err);

/* lazy.c. `left` and `right` are opened. These leave `out` alone unless they put the work off. */
posi_status posi_lazy_operate(posi_builder *builder, posi_op op, posi_value left, posi_value right,
                              posi_span span, posi_value *out, posi_error *err);
posi_status posi_lazy_choose(posi_builder *builder, posi_value test, posi_value yes, posi_value no,
                             posi_value *out, posi_error *err);
posi_status posi_lazy_term(posi_builder *builder, posi_formula *lazy, const posi_node **out,
                           posi_error *err);
/* Terms that add up to an opened value. The caller frees the array with posi_free. */
posi_status posi_lazy_parts(posi_builder *builder, posi_value value, const posi_node ***parts,
                            int32_t *count, posi_error *err);
/* An arithmetic operator on two terms without variables among their leaves. */
posi_status posi_formula_combine(posi_builder *builder, posi_op op, const posi_node *left,
                                 const posi_node *right, posi_span span, const posi_node **out,
                                 posi_error *err);

/* branch.c. Assume that a formula of bools is `truth`, until the builder's `guard` is put back. */
posi_status posi_formula_assume(posi_builder *builder, posi_value test, bool truth,
                                posi_error *err);
/* Open `value`, and replace it with a plain one if the assumptions allow only that. */
posi_status posi_formula_settle(posi_builder *builder, posi_value *value, posi_error *err);
/* Statements need plain values. If `value` does not settle, posi_formula_force unwinds, failing
 * with POSI_CAUSE_SPLIT, to the nearest posi_formula_branch. That runs its code again for each
 * value that is possible, and joins the results. */
typedef posi_status posi_attempt(void *context, posi_value *out, posi_error *err);
posi_status posi_formula_force(posi_builder *builder, posi_value *value, posi_error *err);
posi_status posi_formula_branch(posi_builder *builder, posi_attempt *attempt, void *context,
                                posi_value *out, posi_error *err);

/* Call a builtin, some of whose arguments depend on variables. */
posi_status posi_formula_call(posi_builder *builder, posi_value function,
                              const posi_arguments *arguments, posi_value *out, posi_error *err);
/* x' */
posi_status posi_formula_prime(posi_builder *builder, posi_value value, posi_span span,
                               posi_value *out, posi_error *err);
/* The name of a variable that a symbolic value depends on, for messages. */
const char *posi_formula_culprit(posi_builder *builder, posi_value value);

#endif
