/* lazy.c - Sums put off, so that a reward over n channels has n parts and not 2^n cases. */
#include "base/limits.h"
#include "base/stack.h"
#include "lang/compile/builder.h"

/* Parts over at most this many joint values may be added up again. Only recent ones are tried. */
enum { SMALL_PART = 4096, RECENT_PARTS = 16, MOST_PARTS = 4 * POSI_MAX_VARIABLES };

static double parts_of(posi_value value)
{
    return value.type == POSI_FORMULA ? posi_value_formula(value)->nparts : 0;
}

static bool is_number(const posi_builder *builder, posi_value value)
{
    if (value.type != POSI_FORMULA)
        return posi_acts_as_number(value);
    return parts_of(value) > 0 ||
           !posi_term_has(&builder->terms, posi_value_formula(value)->term, POSI_HAS_NON_NUMBER);
}

static posi_status put_off(posi_builder *builder, const posi_formula *lazy, posi_value *out,
                           posi_error *err)
{
    if (!is_number(builder, lazy->left) || !is_number(builder, lazy->right) ||
        lazy->nparts > MOST_PARTS)
        return POSI_OK;
    POSI_TRY(posi_term_charge(builder, 1, 0, NULL, err));
    posi_object *object = posi_arena_copy(&builder->arena, lazy, sizeof *lazy, err);
    *out = (posi_value){POSI_FORMULA, .object = object};
    return object ? POSI_OK : POSI_ELIMIT;
}

posi_status posi_lazy_operate(posi_builder *builder, posi_op op, posi_value left, posi_value right,
                              posi_span span, posi_value *out, posi_error *err)
{
    double a = parts_of(left), b = parts_of(right);
    posi_formula lazy = {.op = op, .left = left, .right = right, .span = span};
    if (op <= POSI_OP_SUB && (a + b > 0 || left.type == right.type))
        lazy.nparts = MAX(a, 1) + MAX(b, 1);
    else if (op == POSI_OP_MUL || op == POSI_OP_DIV)
        lazy.nparts = op == POSI_OP_MUL ? MAX(a, b) : a;
    return lazy.nparts > 0 ? put_off(builder, &lazy, out, err) : POSI_OK;
}

posi_status posi_lazy_choose(posi_builder *builder, posi_value test, posi_value yes, posi_value no,
                             posi_value *out, posi_error *err)
{
    if (parts_of(yes) + parts_of(no) == 0)
        return POSI_OK;
    g_auto(posi_value) a = {0}, b = {0};
    POSI_TRY(posi_formula_open(builder, yes, &a, err));
    POSI_TRY(posi_formula_open(builder, no, &b, err));
    posi_formula lazy = {
        .nparts = MAX(parts_of(a), 1) + MAX(parts_of(b), 1), .test = test, .left = a, .right = b};
    return put_off(builder, &lazy, out, err);
}

static posi_status work_out(posi_builder *builder, const posi_formula *lazy, const posi_node *left,
                            const posi_node *right, const posi_node **out, posi_error *err)
{
    if (lazy->op == POSI_OP_NONE)
        return posi_term_choose(builder, posi_value_formula(lazy->test)->term, left, right, out,
                                err);
    return posi_formula_combine(builder, lazy->op, left, right, lazy->span, out, err);
}

typedef struct {
    posi_builder *builder;
    posi_formula *lazy;
} demand;

static posi_status make_whole(void *data, posi_error *err)
{
    if (posi_stack_low())
        return posi_stack_extend(make_whole, data, err);
    const demand *d = data;
    const posi_node *left, *right;
    POSI_TRY(posi_formula_term(d->builder, d->lazy->left, &left, err));
    POSI_TRY(posi_formula_term(d->builder, d->lazy->right, &right, err));
    POSI_TRY(work_out(d->builder, d->lazy, left, right, &d->lazy->term, err));
    d->lazy->epoch = d->builder->epoch;
    return POSI_OK;
}

posi_status posi_lazy_term(posi_builder *builder, posi_formula *lazy, const posi_node **out,
                           posi_error *err)
{
    if (!lazy->term || (lazy->epoch != 0 && lazy->epoch != builder->epoch))
        POSI_TRY(make_whole(&(demand){builder, lazy}, err));
    *out = lazy->term;
    return POSI_OK;
}

typedef struct {
    posi_builder *builder;
    const posi_node **parts, *zero;
    int32_t count;
    posi_value next; /* the argument of `gather` */
} splitter;

static posi_status gather(void *data, posi_error *err);

/* Add the parts of one side of `lazy`, each put through its operation with `other`, if any. */
static posi_status gather_side(splitter *s, const posi_formula *lazy, bool left,
                               const posi_node *other, posi_error *err)
{
    int32_t first = s->count;
    s->next = left ? lazy->left : lazy->right;
    POSI_TRY(gather(s, err));
    for (int32_t i = first; other && i < s->count; i++)
        POSI_TRY(work_out(s->builder, lazy, left ? s->parts[i] : other, left ? other : s->parts[i],
                          &s->parts[i], err));
    return POSI_OK;
}

static posi_status gather(void *data, posi_error *err)
{
    if (posi_stack_low())
        return posi_stack_extend(gather, data, err);
    splitter *s = data;
    if (parts_of(s->next) == 0) {
        POSI_TRY(POSI_GROW(s->parts, (size_t)s->count + 1, err));
        return posi_formula_term(s->builder, s->next, &s->parts[s->count++], err);
    }
    const posi_formula *lazy = posi_value_formula(s->next);
    if (lazy->op <= POSI_OP_SUB) {
        POSI_TRY(gather_side(s, lazy, true, lazy->op == POSI_OP_NONE ? s->zero : NULL, err));
        return gather_side(s, lazy, false, lazy->op == POSI_OP_ADD ? NULL : s->zero, err);
    }
    bool left = lazy->op == POSI_OP_DIV || parts_of(lazy->left) >= parts_of(lazy->right);
    const posi_node *factor;
    POSI_TRY(posi_formula_term(s->builder, left ? lazy->right : lazy->left, &factor, err));
    return gather_side(s, lazy, left, factor, err);
}

/* The variables of a small part; `count` is -1 for a large one. */
typedef struct {
    int32_t count, vars[12];
} scope;

static posi_status find_scope(posi_builder *builder, const posi_node *term, scope *out,
                              posi_error *err)
{
    posi_auto int32_t *vars = NULL;
    POSI_TRY(posi_term_reads(term, &vars, &out->count, err));
    double size = 1;
    for (int32_t i = 0; i < out->count && size <= SMALL_PART; i++) {
        size *= posi_draft_kind(vars[i]) == POSI_STEP ? term->count
                                                      : posi_variable_size(builder, vars[i]);
        if (size <= SMALL_PART)
            out->vars[i] = vars[i];
    }
    if (size > SMALL_PART)
        out->count = -1;
    return POSI_OK;
}

/* Whether `inner` adds no variable to `outer`, nor a hidden one to any of its paths. */
static bool fits_in(const scope *inner, const scope *outer)
{
    if (inner->count <= 0)
        return inner->count == 0;
    int32_t found = 0;
    for (int32_t i = 0; i < outer->count && found < inner->count; i++)
        found += outer->vars[i] == inner->vars[found];
    return found == inner->count &&
           (found == outer->count || posi_draft_kind(inner->vars[found - 1]) < POSI_HIDDEN);
}

/* Fewer parts are quicker to evaluate, and give tighter bounds on the reward. */
static posi_status merge_parts(splitter *s, posi_span span, posi_error *err)
{
    scope recent[RECENT_PARTS];
    int32_t kept = 0;
    for (int32_t i = 0; i < s->count; i++) {
        scope own;
        POSI_TRY(find_scope(s->builder, s->parts[i], &own, err));
        int32_t at = MAX(kept - RECENT_PARTS, 0);
        while (at < kept && !fits_in(&own, &recent[at % RECENT_PARTS]) &&
               !fits_in(&recent[at % RECENT_PARTS], &own))
            at++;
        if (at == kept || !fits_in(&own, &recent[at % RECENT_PARTS]))
            recent[at % RECENT_PARTS] = own;
        if (at == kept)
            s->parts[kept++] = s->parts[i];
        else
            POSI_TRY(posi_formula_combine(s->builder, POSI_OP_ADD, s->parts[at], s->parts[i], span,
                                          &s->parts[at], err));
    }
    s->count = kept;
    return POSI_OK;
}

posi_status posi_lazy_parts(posi_builder *builder, posi_value value, const posi_node ***parts,
                            int32_t *count, posi_error *err)
{
    splitter s = {builder, .next = value};
    POSI_TRY(posi_term_value(builder, posi_number(0), &s.zero, err));
    posi_status status = gather(&s, err);
    if (status == POSI_OK && s.count > 1)
        status = merge_parts(&s, posi_value_formula(value)->span, err);
    *parts = s.parts;
    *count = s.count;
    return status;
}
