/* threshold.c - Compare a long sum with a bound, without making the sum.
 * The sum of n bits has n^2 / 2 nodes. Its comparison with k has n k, since a partial sum is
 * followed only while the remaining parts can still change the answer. */
#include "lang/compile/threshold.h"

#include "lang/value/operate.h"

#include <math.h>
#include <stdlib.h>

enum { FEW_PARTS = 16, DEEPEST_PART = 3 };
/* Whole numbers up to this add up exactly, in any order. */
#define LARGEST_AMOUNT 1e9

typedef struct {
    const posi_node *term;
    double sign;
    double low, high; /* of this and the later parts together */
    int32_t last;     /* the last variable that it tests */
} part;

/* The parts before `next` have come to `sum`. */
typedef struct {
    double sum;
    int64_t next;
} partial;

typedef struct {
    posi_builder *builder;
    posi_op op;
    double bound;
    bool bound_first; /* the comparison is: bound op sum */
    part *parts;
    int32_t count;
    posi_index partials;
    const posi_node **made; /* by partial; NULL while they are being listed */
} threshold;

static void threshold_clear(threshold *t)
{
    posi_index_clear(&t->partials);
    POSI_FREE(t->parts, t->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(threshold, threshold_clear)

static double parts_of(posi_value value)
{
    return value.type == POSI_FORMULA ? posi_value_formula(value)->nparts : 0;
}

/* Widen a part's range by a node of its term. False unless all its amounts are whole numbers. */
static bool survey(const posi_terms *terms, const posi_node *node, part *p)
{
    if (node->var == POSI_LEAF) {
        if (posi_is_recorded(posi_term_leaf(terms, node)->value))
            return false;
        double amount = p->sign * posi_term_leaf(terms, node)->value.number;
        p->low = fmin(p->low, amount);
        p->high = fmax(p->high, amount);
        return fabs(amount) <= LARGEST_AMOUNT && amount == floor(amount);
    }
    p->last = MAX(p->last, node->var);
    for (int32_t i = 0; i < node->count; i++)
        if (!survey(terms, node->children[i], p))
            return false;
    return true;
}

static posi_status add_side(threshold *t, posi_value value, double sign, bool *suits,
                            posi_error *err)
{
    const posi_terms *terms = &t->builder->terms;
    g_auto(posi_value) opened = {0};
    posi_auto const posi_node **parts = NULL;
    int32_t count = 0;
    POSI_TRY(posi_formula_open(t->builder, value, &opened, err));
    POSI_TRY(posi_lazy_parts(t->builder, opened, &parts, &count, err));
    for (int32_t i = 0; i < count && *suits; i++) {
        part p = {parts[i], sign, INFINITY, -INFINITY, POSI_LEAF};
        *suits = p.term->depth <= DEEPEST_PART &&
                 !posi_term_has(terms, p.term, POSI_HAS_FAULT | POSI_HAS_NON_NUMBER) &&
                 survey(terms, p.term, &p);
        POSI_TRY(POSI_APPEND(t->parts, t->count, err, p));
    }
    return POSI_OK;
}

static int by_first_variable(const void *a, const void *b)
{
    return ((const part *)a)->term->var - ((const part *)b)->term->var;
}

static posi_status holds(const threshold *t, double sum, bool *out, posi_error *err)
{
    posi_value pair[] = {posi_number(sum), posi_number(t->bound)}, truth = {0};
    POSI_TRY(posi_operate(t->op, pair[t->bound_first], pair[!t->bound_first], &truth, err));
    *out = truth.number != 0;
    return POSI_OK;
}

/* The answer from a partial sum on: a leaf if it is settled, and else whatever has been made. */
static posi_status answer(threshold *t, partial at, const posi_node **out, posi_error *err)
{
    double low = at.sum + t->parts[at.next].low, high = at.sum + t->parts[at.next].high;
    bool at_low, at_high;
    POSI_TRY(holds(t, low, &at_low, err));
    POSI_TRY(holds(t, high, &at_high, err));
    *out = at_low ? t->builder->terms.yes : t->builder->terms.no;
    if (at_low == at_high && !(t->op == POSI_OP_EQ && low < t->bound && t->bound < high))
        return POSI_OK;
    int32_t id;
    POSI_TRY(posi_index_add(&t->partials, &at, sizeof at, &id, NULL, err));
    *out = t->made ? t->made[id] : NULL;
    return POSI_OK;
}

/* Follow a node of the next part to the partial sums that it leads to. */
static posi_status extend(threshold *t, partial at, const posi_node *node, const posi_node **out,
                          posi_error *err)
{
    if (node->var == POSI_LEAF) {
        double amount = posi_term_leaf(&t->builder->terms, node)->value.number;
        return answer(t, (partial){at.sum + t->parts[at.next].sign * amount, at.next + 1}, out,
                      err);
    }
    const posi_node *few[2], **children = few;
    posi_auto const posi_node **many = NULL;
    if (node->count > 2) {
        POSI_TRY(POSI_NEW(many, (size_t)node->count, err));
        children = many;
    }
    for (int32_t i = 0; i < node->count; i++)
        POSI_TRY(extend(t, at, node->children[i], &children[i], err));
    if (t->made)
        return posi_term_join(t->builder, node->var, node->count, node->starts, children, out, err);
    posi_status status = posi_term_charge(t->builder, 2 * (int64_t)node->count, 1, &node, err);
    if (status != POSI_ELIMIT)
        return status;
    posi_error_clear(err);
    posi_fail(err, POSI_ELIMIT,
              "this rule is too large: its comparison depends on more than %d partial sums",
              t->partials.count);
    return posi_error_note(
        err, "a bound of k on a sum of n choices has about n * k of them; give each group of "
             "choices a bound of its own, or choose with 'query k of', which needs none");
}

static posi_status extend_partial(threshold *t, int32_t id, const posi_node **out, posi_error *err)
{
    partial at = *(const partial *)posi_index_key(&t->partials, id);
    return extend(t, at, t->parts[at.next].term, out, err);
}

posi_status posi_threshold_compare(posi_builder *builder, posi_op op, posi_value left,
                                   posi_value right, const posi_node **out, posi_error *err)
{
    *out = NULL;
    if (parts_of(left) + parts_of(right) <= FEW_PARTS || builder->epoch != 0)
        return POSI_OK;
    g_auto(threshold) t = {builder, op, .bound_first = posi_is_numeric(left)};
    bool suits = true, bounded = t.bound_first || posi_is_numeric(right);
    t.bound = !bounded ? 0 : t.bound_first ? left.number : right.number;
    POSI_TRY(add_side(&t, t.bound_first ? right : left, 1, &suits, err));
    if (!bounded)
        POSI_TRY(add_side(&t, right, -1, &suits, err));
    qsort(t.parts, (size_t)t.count, sizeof *t.parts, by_first_variable);
    POSI_TRY(POSI_GROW(t.parts, (size_t)t.count + 1, err));
    for (int32_t i = t.count - 1; i >= 0; i--) {
        suits &= i == 0 || t.parts[i - 1].last == POSI_LEAF ||
                 t.parts[i - 1].last < t.parts[i].term->var;
        t.parts[i].low += t.parts[i + 1].low;
        t.parts[i].high += t.parts[i + 1].high;
    }
    if (!suits)
        return POSI_OK;
    POSI_TRY(answer(&t, (partial){0}, out, err));
    for (int32_t id = 0; id < t.partials.count; id++)
        POSI_TRY(extend_partial(&t, id, &(const posi_node *){NULL}, err));
    POSI_TRY(POSI_NEW(t.made, (size_t)t.partials.count + 1, err));
    for (int32_t id = t.partials.count - 1; id >= 0; id--)
        POSI_TRY(extend_partial(&t, id, &t.made[id], err));
    return answer(&t, (partial){0}, out, err);
}

posi_status posi_threshold_advise(posi_value left, posi_value right, posi_status status,
                                  posi_error *err)
{
    if (status != POSI_ELIMIT || parts_of(left) + parts_of(right) <= FEW_PARTS)
        return status;
    return posi_error_note(err, "a long sum can be compared if its terms are whole numbers, and "
                                "each reads one variable: scale any weights to whole numbers");
}
