/* labelled.c - A policy as a graph. */
#include "run/graph/labelled.h"

#include "base/index.h"
#include "model/choice.h"

#include <string.h>

enum { LOST = -1 };

typedef struct {
    int32_t count;
    int32_t *vars;
} cell_list;

/* A node is its kind, its choice, and its edges in order; an edge is what was seen and a child. */
struct posi_controller {
    posi_index nodes;
    cell_list chosen[POSI_NODE_KINDS], seen[POSI_NODE_KINDS];
    int32_t *pending; /* edges */
    size_t npending;
};

static posi_status list_kind(cell_list *list, const posi_layout *layout, posi_kind kind,
                             posi_error *err)
{
    POSI_TRY(POSI_GROW(list->vars, list->count + posi_layout_count(layout, kind) + 1, err));
    POSI_EACH (var, layout, kind)
        if (kind != POSI_HIDDEN || (layout->vars[var].position >= 0 && !layout->probe))
            list->vars[list->count++] = var;
    return POSI_OK;
}

posi_status posi_controller_new(const posi_layout *layout, posi_controller **out, posi_error *err)
{
    g_autoptr(posi_controller) c = NULL;
    POSI_TRY(POSI_NEW(c, 1, err));
    POSI_TRY(list_kind(&c->seen[POSI_NODE_START], layout, POSI_VISIBLE, err));
    POSI_TRY(list_kind(&c->chosen[POSI_NODE_QUERY], layout, POSI_QUERIED, err));
    POSI_TRY(list_kind(&c->seen[POSI_NODE_QUERY], layout, POSI_EMIT, err));
    POSI_TRY(list_kind(&c->seen[POSI_NODE_QUERY], layout, POSI_HIDDEN, err));
    POSI_TRY(list_kind(&c->chosen[POSI_NODE_ACT], layout, POSI_PICK, err));
    POSI_TRY(list_kind(&c->chosen[POSI_NODE_ACT], layout, POSI_ACTION, err));
    POSI_TRY(list_kind(&c->seen[POSI_NODE_ACT], layout, POSI_NEXT_VISIBLE, err));
    POSI_TRY(list_kind(&c->seen[POSI_NODE_ACT], layout, POSI_FEEDBACK, err));
    *out = g_steal_pointer(&c);
    return POSI_OK;
}

void posi_controller_free(posi_controller *controller)
{
    if (!controller)
        return;
    for (int kind = 0; kind < POSI_NODE_KINDS; kind++) {
        posi_free(controller->chosen[kind].vars);
        posi_free(controller->seen[kind].vars);
    }
    posi_index_clear(&controller->nodes);
    posi_free(controller->pending);
    posi_free(controller);
}

posi_status posi_controller_edge(posi_controller *controller, posi_node_kind kind,
                                 const int32_t *row, int32_t child, posi_error *err)
{
    const cell_list *seen = &controller->seen[kind];
    POSI_TRY(POSI_GROW(controller->pending, controller->npending + seen->count + 1, err));
    for (int32_t i = 0; i < seen->count; i++)
        controller->pending[controller->npending++] = row[seen->vars[i]];
    controller->pending[controller->npending++] = child;
    return POSI_OK;
}

static int compare_edges(const void *left, const void *right, void *seen)
{
    const int32_t *a = left, *b = right;
    for (int32_t i = 0; i < ((const cell_list *)seen)->count; i++)
        if (a[i] != b[i])
            return a[i] < b[i] ? -1 : 1;
    return 0;
}

posi_status posi_controller_node(posi_controller *controller, posi_node_kind kind,
                                 const int32_t *row, size_t nedges, int32_t *node, posi_error *err)
{
    const cell_list *chosen = &controller->chosen[kind];
    size_t edge_size = controller->seen[kind].count + 1, ncells = nedges * edge_size;
    size_t head = 1 + chosen->count;
    POSI_TRY(POSI_GROW(controller->pending, controller->npending + head, err));
    controller->npending -= ncells;
    int32_t *cells = controller->pending + controller->npending;
    memmove(cells + head, cells, ncells * sizeof *cells);
    g_qsort_with_data(cells + head, (int)nedges, edge_size * sizeof *cells, compare_edges,
                      &controller->seen[kind]);
    cells[0] = kind;
    for (int32_t i = 0; i < chosen->count; i++)
        cells[1 + i] = row[chosen->vars[i]];
    return posi_index_add(&controller->nodes, cells, (head + ncells) * sizeof *cells, node, NULL,
                          err);
}

static int compare_seen(const cell_list *list, const int32_t *row, const int32_t *cells)
{
    for (int32_t i = 0; i < list->count; i++)
        if (row[list->vars[i]] != cells[i])
            return row[list->vars[i]] < cells[i] ? -1 : 1;
    return 0;
}

static int32_t follow(const posi_controller *c, int32_t node, const int32_t *row)
{
    if (node == LOST)
        return LOST;
    const int32_t *cells = posi_index_key(&c->nodes, node);
    const cell_list *chosen = &c->chosen[cells[0]], *seen = &c->seen[cells[0]];
    if (compare_seen(chosen, row, cells + 1) != 0)
        return LOST;
    size_t head = 1 + chosen->count, edge_size = seen->count + 1, low = 0;
    size_t high = (posi_index_key_size(&c->nodes, node) / sizeof *cells - head) / edge_size;
    while (low < high) {
        size_t middle = (low + high) / 2;
        const int32_t *edge = cells + head + middle * edge_size;
        int order = compare_seen(seen, row, edge);
        if (order == 0)
            return edge[seen->count];
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return LOST;
}

/* Write a node's choice. Fails off the graph, and if a caller has left out a turn. */
static bool choose(const posi_controller *c, int32_t *node, posi_node_kind kind, int32_t *row)
{
    const int32_t *cells = *node == LOST ? NULL : posi_index_key(&c->nodes, *node);
    if (!cells || cells[0] != (int32_t)kind) {
        *node = LOST;
        return false;
    }
    for (int32_t i = 0; i < c->chosen[kind].count; i++)
        row[c->chosen[kind].vars[i]] = cells[1 + i];
    return true;
}

static posi_status open_controller(posi_player *player, G_GNUC_UNUSED posi_error *err)
{
    player->memory_size = sizeof(int32_t);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    int32_t *node = memory;
    *node = follow(player->policy->data, *node, row);
    return POSI_OK;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         posi_error *err)
{
    const posi_controller *c = player->policy->data;
    *(int32_t *)memory = c->nodes.count - 1;
    return advance(player, memory, row, chooser, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         G_GNUC_UNUSED posi_error *err)
{
    if (!choose(player->policy->data, memory, POSI_NODE_QUERY, row))
        posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    POSI_TRY(advance(player, memory, row, chooser, err));
    if (!choose(player->policy->data, memory, POSI_NODE_ACT, row))
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    return POSI_OK;
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const posi_index *nodes = &((const posi_controller *)policy->data)->nodes;
    double bytes = 0;
    for (int32_t id = 0; id < nodes->count; id++)
        bytes += 16.0 * (double)posi_index_key_size(nodes, id);
    POSI_TRY(posi_memory_check(bytes, "the saved policy", err));
    json_t *list = json_array();
    bool failed = false;
    for (int32_t id = 0; id < nodes->count && !failed; id++) {
        const int32_t *cells = posi_index_key(nodes, id);
        json_t *node = json_array();
        for (size_t i = 0; i < posi_index_key_size(nodes, id) / sizeof *cells; i++)
            failed |= json_array_append_new(node, json_integer(cells[i])) != 0;
        failed |= json_array_append_new(list, node) != 0;
    }
    failed |= json_object_set_new(object, "nodes", list) != 0;
    return failed ? posi_fail(err, POSI_ELIMIT, "there is no memory to save the policy") : POSI_OK;
}

static void destroy(void *data)
{
    posi_controller_free(data);
}

static const posi_policy_type controller_type = {.name = "controller",
                                                 .open = open_controller,
                                                 .begin = begin,
                                                 .query = query,
                                                 .act = act,
                                                 .advance = advance,
                                                 .save = save,
                                                 .destroy = destroy};

posi_status posi_controller_policy(posi_controller *controller, const posi_model *model,
                                   posi_policy **out, posi_error *err)
{
    return posi_policy_new(&controller_type, model, controller, out, err);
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

/* Whether an act may follow a query of `size` positions. */
static bool may_pick(const posi_layout *layout, const int32_t *bits, int32_t size,
                     const int32_t *chosen)
{
    if (posi_layout_count(layout, POSI_PICK) == 0)
        return true;
    return chosen[0] < posi_layout_count(layout, POSI_QUERIED) ? bits[chosen[0]] : size == 0;
}

/* What is wrong with a node that was read, or NULL. */
static const char *fault_in(posi_controller *c, const posi_layout *layout, const int32_t *cells,
                            size_t count, bool last)
{
    if (count == 0 || cells[0] < 0 || cells[0] >= POSI_NODE_KINDS ||
        (cells[0] == POSI_NODE_START) != last)
        return "is of the wrong kind";
    cell_list *chosen = &c->chosen[cells[0]], *seen = &c->seen[cells[0]];
    size_t head = 1 + chosen->count, edge_size = seen->count + 1;
    if (count < head || (count - head) % edge_size != 0)
        return "has the wrong length";
    if (!within_sets(layout, chosen, cells + 1))
        return "makes a choice that the model lacks";
    bool queries = cells[0] == POSI_NODE_QUERY;
    int32_t size = 0;
    for (int32_t i = 0; queries && i < chosen->count; i++)
        size += cells[1 + i];
    if (queries && (size < layout->query_min || size > layout->query_max))
        return "has a query of the wrong size";
    for (const int32_t *edge = cells + head; edge < cells + count; edge += edge_size) {
        if (!within_sets(layout, seen, edge))
            return "expects to see a value that the model lacks";
        if (edge > cells + head && compare_edges(edge - edge_size, edge, seen) >= 0)
            return "has its edges out of order";
        if (edge[seen->count] < 0 || edge[seen->count] >= c->nodes.count)
            return "leads to a node that does not come before it";
        const int32_t *child = posi_index_key(&c->nodes, edge[seen->count]);
        if (child[0] != (queries ? POSI_NODE_ACT : POSI_NODE_QUERY))
            return "leads to a node of the wrong kind";
        if (queries && !may_pick(layout, cells + 1, size, child + 1))
            return "leads to a pick outside its query";
    }
    return NULL;
}

posi_status posi_controller_load(const posi_model *model, const json_t *object, posi_policy **out,
                                 posi_error *err)
{
    const json_t *list = json_object_get(object, "nodes");
    size_t count = json_array_size(list);
    if (count == 0)
        return posi_fail(err, POSI_EINPUT, "the policy has no list of `nodes`");
    g_autoptr(posi_controller) c = NULL;
    POSI_TRY(posi_controller_new(model->layout, &c, err));
    for (size_t i = 0; i < count; i++) {
        const json_t *node = json_array_get(list, i);
        size_t size = json_array_size(node);
        POSI_TRY(POSI_GROW(c->pending, size + 1, err));
        for (size_t j = 0; j < size; j++) {
            const json_t *cell = json_array_get(node, j);
            json_int_t number = json_integer_value(cell);
            bool fits = json_is_integer(cell) && number >= -1 && number <= INT32_MAX;
            c->pending[j] = fits ? (int32_t)number : INT32_MIN;
        }
        const char *fault = fault_in(c, model->layout, c->pending, size, i + 1 == count);
        int32_t id;
        bool added = false;
        if (!fault)
            POSI_TRY(posi_index_add(&c->nodes, c->pending, size * sizeof id, &id, &added, err));
        if (!added)
            return posi_fail(err, POSI_EINPUT, "node %zu of the policy %s", i,
                             fault ? fault : "repeats an earlier one");
    }
    return posi_controller_policy(g_steal_pointer(&c), model, out, err);
}
