/* term.h - Terms: decision diagrams over a draft's variables, whose leaves are values or faults.
 * A leaf may be a variable, or a list that holds formulas, but is never a formula. */
#ifndef POSI_LANG_COMPILE_TERM_H
#define POSI_LANG_COMPILE_TERM_H
#include "base/index.h"
#include "lang/value/object.h"
#include "model/diagram.h"

typedef struct posi_builder posi_builder;

/* What is among a term's leaves. A fault sets only its own flag. */
enum {
    POSI_HAS_FAULT = 1,
    POSI_HAS_VARIABLE = 2,
    POSI_HAS_HOLDER = 4, /* a list, record or function that is symbolic */
    POSI_HAS_DISTRIBUTION = 8,
    POSI_HAS_NON_NUMBER = 16,
    POSI_HAS_NON_BOOL = 32,
    POSI_HAS_NON_VARIABLE = 64,
    POSI_HAS_LIST = 128
};

typedef struct {
    posi_value value;
    posi_error *fault;
    char *calls; /* of a fault: notes on the calls that were under way */
    const posi_node *node;
    int32_t next; /* 1 + the next leaf whose value has the same hash */
} posi_leaf;

/* The results of an operation on tuples of nodes. */
typedef struct {
    posi_index seen;
    const posi_node **made;
} posi_memo;

typedef struct {
    posi_forest *forest;
    posi_leaf *leaves;
    int32_t nleaves;
    posi_index keys;                /* hashes of values, and texts of faults */
    int32_t *first;                 /* by key: 1 + its first leaf */
    uint8_t *flags;                 /* by node */
    struct posi_formula **formulas; /* by node, once made */
    posi_memo sums;
    const posi_node *no, *yes;
    const posi_node *impossible; /* a fault, for combinations that an outer test rules out */
} posi_terms;

posi_status posi_terms_init(posi_builder *builder, posi_error *err);
void posi_terms_clear(posi_terms *terms);

static inline const posi_leaf *posi_term_leaf(const posi_terms *terms, const posi_node *leaf)
{
    return &terms->leaves[leaf->values[0]];
}

static inline bool posi_term_has(const posi_terms *terms, const posi_node *term, int flags)
{
    return terms->flags[term->id] & flags;
}

posi_status posi_term_value(posi_builder *builder, posi_value value, const posi_node **out,
                            posi_error *err);
/* If `status` is a failure that bad input caused, turn `err` into a fault. Else return `status`. */
posi_status posi_term_fault(posi_builder *builder, posi_status status, const posi_node **out,
                            posi_error *err);
/* Fail with a copy of a fault's error. */
posi_status posi_term_raise(const posi_terms *terms, const posi_node *leaf, posi_error *err);

/* Like posi_diagram_test, but the children may test any variables; none may then be NULL. */
posi_status posi_term_join(posi_builder *builder, int32_t var, int32_t count, const int32_t *starts,
                           const posi_node *const *children, const posi_node **out,
                           posi_error *err);
/* Whether a variable's value is one of those from `low` up to, but not including, `high`. */
posi_status posi_term_between(posi_builder *builder, int32_t var, int32_t low, int32_t high,
                              const posi_node **out, posi_error *err);

/* Sets `out` if these nodes settle the result, which they must when all are leaves. */
typedef posi_status posi_settler(void *context, const posi_node *const *nodes,
                                 const posi_node **out, posi_error *err);
/* Walk diagrams together, and join what `settle` gives. `memo` may be NULL. */
posi_status posi_term_apply(posi_builder *builder, int32_t count, const posi_node *const *nodes,
                            posi_settler *settle, void *context, posi_memo *memo,
                            const posi_node **out, posi_error *err);
/* `test` has bools and faults as its leaves. */
posi_status posi_term_choose(posi_builder *builder, const posi_node *test, const posi_node *yes,
                             const posi_node *no, const posi_node **out, posi_error *err);
/* The variables that a diagram tests, ascending. The caller frees them with posi_free. */
posi_status posi_term_reads(const posi_node *term, int32_t **vars, int32_t *count, posi_error *err);
/* Count work on these terms against the statement's budget, and watch for Ctrl-C. */
posi_status posi_term_charge(posi_builder *builder, int64_t work, int32_t count,
                             const posi_node *const *terms, posi_error *err);

#endif
