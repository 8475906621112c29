/* operators.h - B-representations: matrices whose products are the probabilities of episodes.
 *
 * Each step and query has a list of TESTS: the rows of its window matrix, cut off at the horizon.
 * A vector over them holds the probability of the episode so far and of each test. An operator
 * takes that vector through one step, to the next query's tests or, at the end, to a number. */
#ifndef POSI_CHECK_OPERATORS_H
#define POSI_CHECK_OPERATORS_H
#include "check/stability.h"

/* Rows of an episode. */
typedef struct {
    int32_t count;
    const int32_t *cells;
} posi_test_rows;

typedef struct {
    int32_t count;
    posi_test_rows *tests;
    const int32_t *row; /* the step and the query */
    double *start;      /* in the first step: the tests' probabilities */
} posi_tests;

typedef struct {
    const posi_tests *from, *to; /* `to` is NULL where the episode ends */
    const int32_t *row;          /* what is seen and chosen; the last step has no act */
    double *matrix;              /* row by row: one for each test of `to`, or just one */
} posi_operator;

/* Start with `g_auto(posi_operators) result = {0}`. */
typedef struct {
    int32_t nlists, noperators;
    posi_tests *lists;        /* by step, then query */
    posi_operator *operators; /* in the same order; those that are left out are 0 */
    posi_arena arena;
} posi_operators;

/* For a basis that is not by nothing. Fails if the horizon is endless, and with POSI_ELIMIT if the
 * matrices would be too large. Thread safe. */
posi_status posi_operators_find(const posi_model *model, posi_basis basis, double effort,
                                posi_operators *result, posi_error *err);
void posi_operators_clear(posi_operators *result);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_operators, posi_operators_clear)

#endif
