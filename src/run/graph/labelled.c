/* labelled.c - Policy graphs whose choices and labels are cells of the row. */
#include "run/graph/labelled.h"

#include <string.h>

enum { NSTAGES = POSI_STAGE_MOVE + 1 };

typedef struct {
    int32_t count;
    int32_t *vars;
} cell_list;

/* By stage. A node's choice is its stage, and then the `chosen` cells. */
typedef struct {
    cell_list chosen[NSTAGES], seen[NSTAGES];
    int32_t *row; /* in which a saved graph's choices are checked */
} row_cells;

static void gather(const cell_list *list, const int32_t *row, int32_t *cells)
{
    for (int32_t i = 0; i < list->count; i++)
        cells[i] = row[list->vars[i]];
}

static void put_choice(const row_cells *cells, const int32_t *choice, int32_t *row)
{
    const cell_list *chosen = &cells->chosen[choice[0]];
    for (int32_t i = 0; i < chosen->count; i++)
        row[chosen->vars[i]] = choice[1 + i];
}

static bool choose(const posi_player *player, const int32_t *choice, posi_decision decision,
                   int32_t *row)
{
    const row_cells *cells = ((const posi_graph_policy *)player->policy->data)->context;
    /* The stages differ if a caller has left out a turn. */
    if (choice[0] != (decision == POSI_QUERY ? POSI_STAGE_SIGHT : POSI_STAGE_MOVE))
        return false;
    put_choice(cells, choice, row);
    return true;
}

static posi_status follow(const posi_player *player, G_GNUC_UNUSED posi_stage stage, int32_t *node,
                          const int32_t *row, G_GNUC_UNUSED posi_error *err)
{
    const posi_graph_policy *self = player->policy->data;
    const row_cells *cells = self->context;
    const int32_t *choice = posi_graph_choice(&self->graph, *node);
    const cell_list *chosen = &cells->chosen[choice[0]], *seen = &cells->seen[choice[0]];
    int32_t differs = 0;
    for (int32_t i = 0; i < chosen->count; i++)
        differs |= row[chosen->vars[i]] ^ choice[1 + i];
    gather(seen, row, player->state);
    *node = differs ? POSI_OFF_GRAPH
                    : posi_graph_follow(&self->graph, *node, player->state, seen->count);
    return POSI_OK;
}

static const char *form(const posi_graph_policy *self, int32_t stage, posi_graph_node *out)
{
    const row_cells *cells = self->context;
    if (stage < 0 || stage >= NSTAGES)
        return "is of the wrong kind";
    *out = (posi_graph_node){1 + cells->chosen[stage].count, .nseen = cells->seen[stage].count};
    return NULL;
}

static bool within_sets(const posi_layout *layout, const cell_list *list, const int32_t *cells)
{
    for (int32_t i = 0; i < list->count; i++) {
        const posi_var *var = &layout->vars[list->vars[i]];
        if (cells[i] >= var->size || cells[i] < (var->kind == POSI_HIDDEN ? POSI_UNSEEN : 0))
            return false;
    }
    return true;
}

/* An act is judged with the query that was judged last. */
static bool is_legal(const row_cells *cells, const posi_layout *layout, posi_decision decision,
                     const int32_t *choice)
{
    put_choice(cells, choice, cells->row);
    return posi_choice_is_legal(layout, decision, cells->row);
}

static const char *fault(const posi_graph_policy *self, const posi_layout *layout, int32_t node)
{
    const row_cells *cells = self->context;
    const int32_t *choice = posi_graph_choice(&self->graph, node);
    int32_t stage = choice[0];
    bool queries = stage == POSI_STAGE_SIGHT;
    if ((stage == POSI_STAGE_START) != (node == self->start))
        return "is of the wrong kind";
    if (!within_sets(layout, &cells->chosen[stage], choice + 1))
        return "makes a choice that the model lacks";
    if (queries && !is_legal(cells, layout, POSI_QUERY, choice))
        return layout->legality ? "has a query that is never legal"
                                : "has a query of the wrong size";
    for (int32_t i = 0; i < self->graph.nodes[node].nedges; i++) {
        int32_t target = *posi_graph_target(&self->graph, node, i);
        const int32_t *next = posi_graph_choice(&self->graph, target);
        if (!within_sets(layout, &cells->seen[stage], posi_graph_label(&self->graph, node, i)))
            return "expects to see a value that the model lacks";
        if (target >= node)
            return "leads to a node that does not come before it";
        if (next[0] != (queries ? POSI_STAGE_MOVE : POSI_STAGE_SIGHT))
            return "leads to a node of the wrong kind";
        if (queries && !is_legal(cells, layout, POSI_ACT, next))
            return layout->legality ? "leads to an act that is never legal"
                                    : "leads to a pick outside its query";
    }
    return NULL;
}

static void free_cells(void *context)
{
    row_cells *cells = context;
    if (!cells)
        return;
    for (int stage = 0; stage < NSTAGES; stage++)
        POSI_FREE(cells->chosen[stage].vars, cells->seen[stage].vars);
    POSI_FREE(cells->row, cells);
}

static posi_status list_kind(cell_list *list, const posi_layout *layout, posi_kind kind,
                             posi_error *err)
{
    POSI_TRY(POSI_GROW(list->vars, list->count + posi_layout_count(layout, kind) + 1, err));
    POSI_EACH (var, layout, kind)
        if (kind != POSI_HIDDEN || (layout->vars[var].position >= 0 && !layout->probe))
            list->vars[list->count++] = var;
    return POSI_OK;
}

posi_status posi_labelled_begin(posi_labelled_builder *builder, const posi_layout *layout,
                                posi_error *err)
{
    static const posi_graph_coding coding = {
        "controller",           false,      choose, follow, form, fault,
        "has the wrong length", free_cells, false,  NULL};
    row_cells *c;
    POSI_TRY(POSI_NEW(c, 1, err));
    builder->parts = (posi_graph_policy){&coding, c, sizeof(int32_t),
                                         .scratch_size = sizeof(int32_t) * layout->width};
    POSI_TRY(POSI_NEW(c->row, layout->width, err));
    posi_unset_all(c->row, layout->width);
    POSI_TRY(list_kind(&c->seen[POSI_STAGE_START], layout, POSI_VISIBLE, err));
    POSI_TRY(list_kind(&c->chosen[POSI_STAGE_SIGHT], layout, POSI_QUERIED, err));
    POSI_TRY(list_kind(&c->seen[POSI_STAGE_SIGHT], layout, POSI_EMIT, err));
    POSI_TRY(list_kind(&c->seen[POSI_STAGE_SIGHT], layout, POSI_HIDDEN, err));
    POSI_TRY(list_kind(&c->chosen[POSI_STAGE_MOVE], layout, POSI_PICK, err));
    POSI_TRY(list_kind(&c->chosen[POSI_STAGE_MOVE], layout, POSI_ACTION, err));
    POSI_TRY(list_kind(&c->seen[POSI_STAGE_MOVE], layout, POSI_NEXT_VISIBLE, err));
    return list_kind(&c->seen[POSI_STAGE_MOVE], layout, POSI_FEEDBACK, err);
}

void posi_labelled_clear(posi_labelled_builder *builder)
{
    free_cells(builder->parts.context);
    posi_graph_clear(&builder->parts.graph);
    posi_index_clear(&builder->known);
    posi_free(builder->pending);
}

posi_status posi_labelled_edge(posi_labelled_builder *b, posi_stage stage, const int32_t *row,
                               int32_t child, posi_error *err)
{
    const cell_list *seen = &((const row_cells *)b->parts.context)->seen[stage];
    POSI_TRY(POSI_GROW(b->pending, b->npending + seen->count + 1, err));
    gather(seen, row, b->pending + b->npending);
    b->npending += seen->count;
    b->pending[b->npending++] = child;
    return POSI_OK;
}

posi_status posi_labelled_node(posi_labelled_builder *b, posi_stage stage, const int32_t *row,
                               size_t nedges, int32_t *node, posi_error *err)
{
    const row_cells *lists = b->parts.context;
    posi_graph_node made = {1 + lists->chosen[stage].count, lists->seen[stage].count,
                            .nedges = (int32_t)nedges};
    size_t size = posi_graph_node_size(&made), edge_cells = size - made.nchosen;
    POSI_TRY(POSI_GROW(b->pending, b->npending + made.nchosen, err));
    b->npending -= edge_cells;
    int32_t *cells = b->pending + b->npending;
    memmove(cells + made.nchosen, cells, edge_cells * sizeof *cells);
    g_qsort_with_data(cells + made.nchosen, made.nedges, (made.nseen + 1) * sizeof *cells,
                      posi_graph_compare, &made.nseen);
    cells[0] = stage;
    gather(&lists->chosen[stage], row, cells + 1);
    bool added;
    POSI_TRY(posi_index_add(&b->known, cells, size * sizeof *cells, node, &added, err));
    if (added) {
        POSI_TRY(posi_graph_add(&b->parts.graph, made, node, err));
        memcpy(posi_graph_choice(&b->parts.graph, *node), cells, size * sizeof *cells);
    }
    return POSI_OK;
}

static posi_graph_policy take_parts(posi_labelled_builder *builder)
{
    posi_graph_policy parts = builder->parts;
    parts.start = parts.graph.count - 1;
    builder->parts = (posi_graph_policy){0};
    return parts;
}

posi_status posi_labelled_policy(posi_labelled_builder *builder, const posi_model *model,
                                 posi_policy **out, posi_error *err)
{
    return posi_graph_policy_new(take_parts(builder), model, out, err);
}

posi_status posi_labelled_load(const posi_model *model, const json_t *object, posi_policy **out,
                               posi_error *err)
{
    g_auto(posi_labelled_builder) builder = {0};
    POSI_TRY(posi_labelled_begin(&builder, model->layout, err));
    return posi_graph_policy_load(take_parts(&builder), model, object, out, err);
}
