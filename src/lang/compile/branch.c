/* branch.c - Code that runs once for each way in which its tests can go.
 * The GUARDS say what is known where evaluation stands, so that it never follows a path that no
 * values of the variables would take: such a path may not end. */
#include "lang/compile/builder.h"

/* Past this many nested branches, as in a loop, one run for each value of a variable is cheaper. */
enum { DEEP_BRANCH = 4, MOST_PINNED = 100000 };

typedef struct posi_guard {
    const posi_node *term, *leaf; /* it is assumed that the one comes to the other */
    const posi_node *all;         /* where this and all outer guards hold, once it is needed */
    struct posi_guard *outer;
} guard;

static posi_status assume(posi_builder *builder, const posi_node *term, const posi_node *leaf,
                          posi_error *err)
{
    guard like = {term, leaf, .outer = builder->guard};
    guard *added = posi_arena_copy(&builder->arena, &like, sizeof like, err);
    if (added)
        builder->guard = added;
    return added ? POSI_OK : POSI_ELIMIT;
}

posi_status posi_formula_assume(posi_builder *builder, posi_value test, bool truth, posi_error *err)
{
    return assume(builder, posi_value_formula(test)->term,
                  truth ? builder->terms.yes : builder->terms.no, err);
}

typedef struct {
    const posi_terms *terms;
    const posi_node *leaf;
} match;

/* Where nodes[0] holds and nodes[1] is the leaf. */
static posi_status settle_match(void *context, const posi_node *const *nodes, const posi_node **out,
                                posi_error *err G_GNUC_UNUSED)
{
    const match *m = context;
    if (nodes[0] == m->terms->no || nodes[1]->var == POSI_LEAF)
        *out = nodes[1] == m->leaf ? nodes[0] : m->terms->no;
    return POSI_OK;
}

static posi_status conjoin_guards(posi_builder *builder, const posi_node **out, posi_error *err)
{
    posi_auto guard **open = NULL;
    size_t count = 0;
    guard *known = builder->guard;
    for (; known && !known->all; known = known->outer)
        POSI_TRY(POSI_APPEND(open, count, err, known));
    *out = known ? known->all : builder->terms.yes;
    while (count-- > 0) {
        POSI_TRY(posi_term_apply(builder, 2, (const posi_node *[]){*out, open[count]->term},
                                 settle_match, &(match){&builder->terms, open[count]->leaf}, NULL,
                                 out, err));
        open[count]->all = *out;
    }
    return POSI_OK;
}

/* The term, with the leaf `impossible` wherever a guard fails. */
static posi_status mask(posi_builder *builder, const posi_node *term, const posi_node **out,
                        posi_error *err)
{
    const posi_node *all;
    POSI_TRY(conjoin_guards(builder, &all, err));
    return posi_term_choose(builder, all, term, builder->terms.impossible, out, err);
}

posi_status posi_formula_settle(posi_builder *builder, posi_value *value, posi_error *err)
{
    g_auto(posi_value) given = posi_value_steal(value);
    POSI_TRY(posi_formula_open(builder, given, value, err));
    if (value->type != POSI_FORMULA)
        return POSI_OK;
    const posi_node *term, *only = builder->terms.impossible;
    POSI_TRY(posi_formula_term(builder, *value, &term, err));
    POSI_TRY(mask(builder, term, &term, err));
    posi_auto const posi_node **nodes = NULL;
    int32_t count, possible = 0;
    POSI_TRY(posi_diagram_nodes(term, &nodes, &count, err));
    for (int32_t i = 0; i < count; i++) {
        if (nodes[i]->var == POSI_LEAF && nodes[i] != builder->terms.impossible) {
            only = nodes[i];
            possible++;
        }
    }
    return possible > 1 ? POSI_OK : posi_formula_of(builder, only, value, err);
}

posi_status posi_formula_force(posi_builder *builder, posi_value *value, posi_error *err)
{
    POSI_TRY(posi_formula_settle(builder, value, err));
    if (value->type != POSI_FORMULA)
        return POSI_OK;
    POSI_TRY(posi_formula_term(builder, *value, &builder->split, err));
    posi_fail(err, POSI_EINPUT, "this depends on a variable");
    return posi_error_mark(err, POSI_CAUSE_SPLIT);
}

typedef struct {
    posi_builder *builder;
    posi_attempt *attempt;
    void *context;
    const posi_node *term;
} branching;

static posi_status run_case(const branching *f, const posi_node **out, posi_error *err)
{
    g_auto(posi_value) result = {0};
    POSI_TRY(posi_term_charge(f->builder, 32, 1, &f->term, err));
    posi_status status = posi_formula_branch(f->builder, f->attempt, f->context, &result, err);
    return status == POSI_OK ? posi_formula_term(f->builder, result, out, err)
                             : posi_term_fault(f->builder, status, out, err);
}

static posi_status settle_case(void *context, const posi_node *const *nodes, const posi_node **out,
                               posi_error *err)
{
    const branching *f = context;
    if (nodes[0]->var != POSI_LEAF)
        return POSI_OK;
    if (posi_term_has(&f->builder->terms, nodes[0], POSI_HAS_FAULT)) {
        *out = nodes[0];
        return POSI_OK;
    }
    guard *outer = f->builder->guard;
    POSI_TRY(assume(f->builder, f->term, nodes[0], err));
    posi_status status = run_case(f, out, err);
    f->builder->guard = outer;
    return status;
}

/* `cases` tests one variable. */
static posi_status run_pinned(const branching *f, const posi_node *cases, const posi_node **out,
                              posi_error *err)
{
    posi_builder *builder = f->builder;
    posi_variable *variable = posi_builder_variable(builder, cases->var);
    int32_t size = posi_variable_size(builder, cases->var);
    POSI_SCRATCH(const posi_node *, children, (size_t)size, err);
    uint64_t epoch = builder->epoch;
    posi_status status = POSI_OK;
    for (int32_t i = 0; i < size && status == POSI_OK; i++) {
        variable->pinned = i;
        builder->epoch = ++builder->epochs;
        children[i] = posi_diagram_child(cases, i);
        if (!posi_term_has(&builder->terms, children[i], POSI_HAS_FAULT))
            status = run_case(f, &children[i], err);
    }
    variable->pinned = -1;
    builder->epoch = epoch;
    POSI_TRY(status);
    return posi_term_join(builder, cases->var, size, NULL, children, out, err);
}

posi_status posi_formula_branch(posi_builder *builder, posi_attempt *attempt, void *context,
                                posi_value *out, posi_error *err)
{
    posi_status status = attempt(context, out, err);
    if (status == POSI_OK || !posi_error_has(err, POSI_CAUSE_SPLIT))
        return status;
    posi_error_clear(err);
    branching f = {builder, attempt, context, builder->split};
    const posi_node *cases, *result;
    POSI_TRY(mask(builder, f.term, &cases, err));
    bool pin = builder->branches >= DEEP_BRANCH && cases->depth == 1 &&
               posi_variable_size(builder, cases->var) <= MOST_PINNED;
    builder->branches++;
    status = pin ? run_pinned(&f, cases, &result, err)
                 : posi_term_apply(builder, 1, &cases, settle_case, &f, NULL, &result, err);
    builder->branches--;
    POSI_TRY(status);
    return posi_formula_of(builder, result, out, err);
}
