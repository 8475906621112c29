/* term.c - Making terms. */
#include "lang/compile/builder.h"

#include <string.h>

posi_status posi_terms_init(posi_builder *builder, posi_error *err)
{
    posi_terms *terms = &builder->terms;
    POSI_TRY(posi_forest_new(&terms->forest, err));
    POSI_TRY(posi_term_value(builder, posi_bool(false), &terms->no, err));
    POSI_TRY(posi_term_value(builder, posi_bool(true), &terms->yes, err));
    return posi_term_fault(builder, posi_fail(err, POSI_EINPUT, "this case cannot occur"),
                           &terms->impossible, err);
}

void posi_terms_clear(posi_terms *terms)
{
    for (int32_t i = 0; i < terms->nleaves; i++) {
        posi_value_unref(terms->leaves[i].value);
        if (terms->leaves[i].fault)
            posi_error_clear(terms->leaves[i].fault);
        g_free(terms->leaves[i].calls);
    }
    posi_forest_unref(terms->forest);
    posi_index_clear(&terms->keys);
    posi_index_clear(&terms->sums.seen);
    POSI_FREE(terms->sums.made, terms->leaves, terms->first, terms->flags, terms->formulas);
}

static posi_status set_flags(posi_terms *terms, const posi_node *node, int flags, posi_error *err)
{
    POSI_TRY(POSI_GROW(terms->flags, (size_t)node->id + 1, err));
    terms->flags[node->id] = (uint8_t)flags;
    return POSI_OK;
}

static posi_status find_key(posi_terms *terms, const void *key, size_t size, int32_t *id,
                            posi_error *err)
{
    POSI_TRY(posi_index_add(&terms->keys, key, size, id, NULL, err));
    return POSI_GROW(terms->first, (size_t)*id + 1, err);
}

/* The new leaf is terms->leaves[terms->nleaves - 1], for the caller to fill. */
static posi_status add_leaf(posi_terms *terms, int32_t key, int flags, const posi_node **out,
                            posi_error *err)
{
    POSI_TRY(POSI_GROW(terms->leaves, (size_t)terms->nleaves + 1, err));
    POSI_TRY(posi_diagram_leaf(terms->forest, 1, 1, &terms->nleaves, &(double){1}, out, err));
    POSI_TRY(set_flags(terms, *out, flags, err));
    terms->leaves[terms->nleaves++] = (posi_leaf){.node = *out, .next = terms->first[key]};
    terms->first[key] = terms->nleaves;
    return POSI_OK;
}

static int flags_of(posi_value value)
{
    return (value.type == POSI_VARIABLE ? POSI_HAS_VARIABLE : POSI_HAS_NON_VARIABLE) |
           (value.type >= POSI_STRING && value.object->symbolic ? POSI_HAS_HOLDER : 0) |
           (value.type == POSI_DISTRIBUTION ? POSI_HAS_DISTRIBUTION : 0) |
           (value.type == POSI_LIST ? POSI_HAS_LIST : 0) |
           (posi_is_numeric(value) ? 0 : POSI_HAS_NON_NUMBER) |
           (value.type == POSI_BOOL ? 0 : POSI_HAS_NON_BOOL);
}

posi_status posi_term_value(posi_builder *builder, posi_value value, const posi_node **out,
                            posi_error *err)
{
    posi_terms *terms = &builder->terms;
    uint64_t hash = posi_value_hash(value);
    int32_t key;
    POSI_TRY(find_key(terms, &hash, sizeof hash, &key, err));
    for (int32_t at = terms->first[key]; at > 0; at = terms->leaves[at - 1].next) {
        if (posi_value_identical(terms->leaves[at - 1].value, value)) {
            *out = terms->leaves[at - 1].node;
            return POSI_OK;
        }
    }
    POSI_TRY(add_leaf(terms, key, flags_of(posi_tape_current(value)), out, err));
    terms->leaves[terms->nleaves - 1].value = posi_value_ref(value);
    return POSI_OK;
}

posi_status posi_term_fault(posi_builder *builder, posi_status status, const posi_node **out,
                            posi_error *err)
{
    if ((status != POSI_EINPUT && status != POSI_EFAILED) || posi_error_has(err, POSI_CAUSE_SPLIT))
        return status;
    g_auto(posi_error) caught = {0}, calls = {0};
    posi_error_move(&caught, err);
    int shown = 0;
    for (const posi_caller *call = builder->caller; call && shown++ < 20; call = call->outer)
        posi_note_call(&calls, call->name, call->span);
    g_autofree char *text =
        g_strconcat("a fault: ", caught.message, caught.place ? caught.place : "",
                    caught.notes ? caught.notes : "", calls.notes, NULL);
    posi_terms *terms = &builder->terms;
    int32_t key;
    POSI_TRY(find_key(terms, text, strlen(text), &key, err));
    if (terms->first[key] > 0) {
        *out = terms->leaves[terms->first[key] - 1].node;
        return POSI_OK;
    }
    /* Its texts are outside the memory limit, so it counts as much work. */
    builder->work += 32;
    posi_error *fault;
    POSI_TRY(POSI_ARENA_NEW(&builder->arena, fault, 1, err));
    POSI_TRY(add_leaf(terms, key, POSI_HAS_FAULT, out, err));
    posi_error_move(fault, &caught);
    terms->leaves[terms->nleaves - 1].fault = fault;
    terms->leaves[terms->nleaves - 1].calls = g_steal_pointer(&calls.notes);
    return POSI_OK;
}

posi_status posi_term_raise(const posi_terms *terms, const posi_node *leaf, posi_error *err)
{
    posi_error_copy(err, posi_term_leaf(terms, leaf)->fault);
    return err->status;
}

static posi_status make_test(posi_terms *terms, int32_t var, int32_t count, const int32_t *starts,
                             const posi_node *const *children, const posi_node **out,
                             posi_error *err)
{
    int flags = 0;
    for (int32_t i = 0; i < count; i++)
        flags |= children[i] ? terms->flags[children[i]->id] : 0;
    POSI_TRY(posi_diagram_test(terms->forest, var, count, starts, children, out, err));
    return *out ? set_flags(terms, *out, flags, err) : POSI_OK;
}

/* nodes[0] gives the position of one of the others. */
static posi_status settle_selection(void *context, const posi_node *const *nodes,
                                    const posi_node **out, posi_error *err G_GNUC_UNUSED)
{
    if (nodes[0]->var == POSI_LEAF)
        *out = nodes[(int32_t)posi_term_leaf(context, nodes[0])->value.number];
    return POSI_OK;
}

/* A named probe has the value of its first bit that is set, or else its last value. Every term
 * reads it in this one way, so none grows with the sets of bits that no query has. */
static posi_status join_ways(posi_builder *builder, int32_t count, const int32_t *starts,
                             const posi_node *const *children, const posi_node **out,
                             posi_error *err)
{
    int32_t last = builder->counts[POSI_QUERIED] - 1, run = count - 1;
    for (int32_t way = last; way >= 0; way--) {
        while ((starts ? starts[run] : run) > way || !children[run])
            run--;
        if (way == last)
            *out = children[run];
        else
            POSI_TRY(posi_term_join(builder, posi_draft_id(POSI_QUERIED, way), 2, NULL,
                                    (const posi_node *[]){*out, children[run]}, out, err));
    }
    return POSI_OK;
}

posi_status posi_term_join(posi_builder *builder, int32_t var, int32_t count, const int32_t *starts,
                           const posi_node *const *children, const posi_node **out, posi_error *err)
{
    if (var == POSI_DRAFT_PROBE)
        return join_ways(builder, count, starts, children, out, err);
    bool ordered = true;
    for (int32_t i = 0; i < count; i++)
        ordered &= !children[i] || children[i]->var == POSI_LEAF || children[i]->var > var;
    if (ordered)
        return make_test(&builder->terms, var, count, starts, children, out, err);
    POSI_SCRATCH(const posi_node *, nodes, (size_t)count + 1, err);
    for (int32_t i = 1; i <= count; i++)
        POSI_TRY(posi_term_value(builder, posi_number(i), &nodes[i], err));
    POSI_TRY(make_test(&builder->terms, var, count, starts, nodes + 1, &nodes[0], err));
    memcpy(nodes + 1, children, (size_t)count * sizeof *nodes);
    return posi_term_apply(builder, count + 1, nodes, settle_selection, &builder->terms, NULL, out,
                           err);
}

posi_status posi_term_between(posi_builder *builder, int32_t var, int32_t low, int32_t high,
                              const posi_node **out, posi_error *err)
{
    posi_terms *terms = &builder->terms;
    int32_t size = posi_variable_size(builder, var);
    high = MIN(high, size);
    if (low >= high) {
        *out = terms->no;
        return POSI_OK;
    }
    const posi_node *children[] = {low > 0 ? terms->no : NULL, terms->yes,
                                   high < size ? terms->no : NULL};
    return posi_term_join(builder, var, 3, (int32_t[]){0, low, high}, children, out, err);
}

static posi_status settle_choice(void *context, const posi_node *const *nodes,
                                 const posi_node **out, posi_error *err G_GNUC_UNUSED)
{
    const posi_terms *terms = context;
    const posi_node *test = nodes[0];
    if (test->var == POSI_LEAF)
        *out = test == terms->yes ? nodes[1] : test == terms->no ? nodes[2] : test;
    else if (nodes[1] == terms->yes && nodes[2] == terms->no)
        *out = test;
    else if (nodes[1] == nodes[2] && !posi_term_has(terms, test, POSI_HAS_FAULT))
        *out = nodes[1];
    return POSI_OK;
}

posi_status posi_term_choose(posi_builder *builder, const posi_node *test, const posi_node *yes,
                             const posi_node *no, const posi_node **out, posi_error *err)
{
    return posi_term_apply(builder, 3, (const posi_node *[]){test, yes, no}, settle_choice,
                           &builder->terms, NULL, out, err);
}
