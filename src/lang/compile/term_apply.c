/* term_apply.c - Walking terms together, within a budget of work. */
#include "base/process.h"
#include "base/stack.h"
#include "base/vector.h"
#include "lang/compile/builder.h"

#include <stdlib.h>
#include <string.h>

/* For one statement. A combination of nodes is one unit, and up to eight in diagrams that test many
 * variables: those grow exponentially, so they are stopped within a second or two. */
enum { MOST_WORK = 1 << 24, NAMED_VARIABLES = 4 };

posi_status posi_term_reads(const posi_node *term, int32_t **vars, int32_t *count, posi_error *err)
{
    posi_auto const posi_node **nodes = NULL;
    int32_t nnodes = 1, n = 0;
    if (term->depth > 1)
        POSI_TRY(posi_diagram_nodes(term, &nodes, &nnodes, err));
    POSI_TRY(POSI_NEW(*vars, (size_t)nnodes, err));
    for (int32_t i = 0; i < nnodes; i++)
        (*vars)[i] = nodes ? nodes[i]->var : term->var;
    qsort(*vars, (size_t)nnodes, sizeof **vars, posi_compare_int32);
    for (int32_t i = 0; i < nnodes; i++)
        if ((*vars)[i] != POSI_LEAF && (n == 0 || (*vars)[n - 1] != (*vars)[i]))
            (*vars)[n++] = (*vars)[i];
    *count = n;
    return POSI_OK;
}

/* Name the variables on the longest path of each term. */
static posi_status fail_too_large(posi_builder *builder, int32_t count,
                                  const posi_node *const *terms, posi_error *err)
{
    g_auto(posi_index) seen = {0};
    g_autoptr(GString) names = g_string_new(NULL);
    for (int32_t i = 0; i < count; i++) {
        for (const posi_node *node = terms[i]; node->var != POSI_LEAF;) {
            int32_t id, run = 0;
            bool added;
            POSI_TRY(posi_index_add(&seen, &node->var, sizeof node->var, &id, &added, err));
            if (added && id <= NAMED_VARIABLES)
                g_string_append_printf(names, "%s%s", id ? ", " : "; it reads ",
                                       id < NAMED_VARIABLES ? posi_builder_name(builder, node->var)
                                                            : "and more");
            while (node->children[run]->depth < node->depth - 1)
                run++;
            node = node->children[run];
        }
    }
    posi_fail(err, POSI_ELIMIT,
              "this rule is too large: it passes the limit on work for one statement%s",
              names->str);
    return posi_error_note(
        err, "draw the parts one at a time with 'noise', or write a separate "
             "'reward', 'next' or 'allow' for each part; to count or add up, write the "
             "comprehension inside len() or sum()");
}

posi_status posi_term_charge(posi_builder *builder, int64_t work, int32_t count,
                             const posi_node *const *terms, posi_error *err)
{
    builder->work += work;
    return builder->work > MOST_WORK ? fail_too_large(builder, count, terms, err) : posi_poll(err);
}

typedef struct {
    posi_builder *builder;
    int32_t count, cost;
    const posi_node *const *roots;
    posi_settler *settle;
    void *context;
    posi_memo *memo;
} walk;

typedef struct {
    const walk *walk;
    const posi_node **nodes, **out;
} visit;

static posi_status descend(void *data, posi_error *err);

/* Split the nodes on their first variable, at every value at which one of them changes. */
static posi_status split(const walk *w, const posi_node *const *nodes, const posi_node **out,
                         posi_error *err)
{
    int32_t var = INT32_MAX, n = 0;
    size_t count = (size_t)w->count, most = 0;
    for (size_t i = 0; i < count; i++)
        if (nodes[i]->var != POSI_LEAF)
            var = MIN(var, nodes[i]->var);
    for (size_t i = 0; i < count; i++)
        most += nodes[i]->var == var ? (size_t)nodes[i]->count : 0;
    POSI_SCRATCH(const posi_node *, below, (count + most) * 3 / 2 + 1, err);
    const posi_node **children = below + count;
    int32_t *run = (int32_t *)(children + most), *starts = run + count;
    for (int32_t value = 0, end; value < INT32_MAX; value = end) {
        end = posi_diagram_sweep(nodes, count, var, value, run, below);
        starts[n] = value;
        POSI_TRY(descend(&(visit){w, below, &children[n++]}, err));
    }
    return posi_term_join(w->builder, var, n, starts, children, out, err);
}

static posi_status descend(void *data, posi_error *err)
{
    if (posi_stack_low())
        return posi_stack_extend(descend, data, err);
    const visit *v = data;
    const walk *w = v->walk;
    for (int32_t i = 0; w->builder->epoch > 0 && i < w->count; i++)
        v->nodes[i] = posi_variable_follow(w->builder, v->nodes[i]);
    int32_t id;
    POSI_TRY(posi_index_add(&w->memo->seen, v->nodes, w->count * sizeof *v->nodes, &id, NULL, err));
    POSI_TRY(POSI_GROW(w->memo->made, (size_t)id + 1, err));
    const posi_node *result = w->memo->made[id];
    POSI_TRY(
        posi_term_charge(w->builder, result ? 1 + w->count / 8 : w->cost, w->count, w->roots, err));
    if (!result)
        POSI_TRY(w->settle(w->context, v->nodes, &result, err));
    if (!result)
        POSI_TRY(split(w, v->nodes, &result, err));
    *v->out = w->memo->made[id] = result;
    return POSI_OK;
}

posi_status posi_term_apply(posi_builder *builder, int32_t count, const posi_node *const *nodes,
                            posi_settler *settle, void *context, posi_memo *memo,
                            const posi_node **out, posi_error *err)
{
    POSI_SCRATCH(const posi_node *, copy, (size_t)count, err);
    memcpy(copy, nodes, (size_t)count * sizeof *copy);
    /* What is found with a variable pinned does not hold elsewhere. */
    posi_memo own = {0};
    int32_t depth = 0;
    for (int32_t i = 0; i < count; i++)
        depth = MIN(depth + nodes[i]->depth, 14);
    walk w = {builder,
              count,
              1 + depth / 2 + count / 8,
              nodes,
              settle,
              context,
              memo && builder->epoch == 0 ? memo : &own};
    posi_status status = descend(&(visit){&w, copy, out}, err);
    posi_index_clear(&own.seen);
    posi_free(own.made);
    return status;
}
