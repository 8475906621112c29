/* Play, save and load a policy graph. */
#include "model/choice.h"
#include "run/graph/graph.h"

#include <string.h>

enum { LOST = -1 };

typedef struct {
    posi_flat *flat;
    posi_graph graph;
    int32_t start;
} graph_policy;

/* A node serves many beliefs, so it cannot tell by itself that a history is impossible. The set of
 * hidden states that fit the history does, and it takes few values, so memories still merge. */
typedef struct {
    int32_t node; /* or LOST, after an impossible history */
    int32_t sight;
    uint64_t possible[];
} graph_memory;

static size_t set_bytes(const posi_flat *flat)
{
    return ((size_t)flat->nhidden + 63) / 64 * sizeof(uint64_t);
}

static const graph_policy *own(const posi_player *player)
{
    return player->policy->data;
}

static posi_status graph_open(posi_player *player, posi_error *err)
{
    size_t bytes = set_bytes(own(player)->flat);
    player->memory_size = sizeof(graph_memory) + bytes;
    player->state = posi_alloc(bytes, 1, err);
    return player->state ? POSI_OK : POSI_ELIMIT;
}

static void graph_close(posi_player *player)
{
    posi_free(player->state);
}

static void lose(const posi_player *player, graph_memory *memory)
{
    memset(memory, 0, player->memory_size);
    memory->node = LOST;
}

static void follow(const posi_player *player, graph_memory *memory, int32_t signal)
{
    const posi_graph *graph = &own(player)->graph;
    const posi_edge *arcs = posi_graph_edges(graph, memory->node);
    int32_t low = 0, high = graph->nodes[memory->node].nedges;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (arcs[middle].signal == signal) {
            memory->node = arcs[middle].node;
            return;
        }
        if (arcs[middle].signal < signal)
            low = middle + 1;
        else
            high = middle;
    }
    lose(player, memory);
}

/* Keep the states that the table can lead to with this signal. False if there are none. */
static bool narrow(const posi_player *player, graph_memory *memory, const posi_table *table,
                   int32_t signal, const int32_t *row)
{
    const posi_flat *flat = own(player)->flat;
    size_t bytes = set_bytes(flat), nhidden = flat->nhidden;
    const size_t *first =
        table->first + posi_layout_encode(player->layout, POSI_VISIBLE, row) * nhidden;
    uint64_t *next = memset(player->state, 0, bytes);
    bool any = false;
    for (size_t word = 0; word < bytes / sizeof *next; word++) {
        for (uint64_t bits = memory->possible[word]; bits; bits &= bits - 1) {
            size_t hidden = word * 64 + __builtin_ctzll(bits);
            for (size_t e = first[hidden]; e < first[hidden + 1]; e++) {
                if (table->entries[e].signal != signal)
                    continue;
                uint32_t after = (uint32_t)table->entries[e].state % (uint32_t)nhidden;
                next[after / 64] |= (uint64_t)1 << after % 64;
                any = true;
            }
        }
    }
    memcpy(memory->possible, next, bytes);
    if (!any)
        lose(player, memory);
    return any;
}

static posi_status graph_begin(posi_player *player, void *bytes, int32_t *row,
                               G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const posi_flat *flat = own(player)->flat;
    graph_memory *memory = bytes;
    int32_t visible = (int32_t)posi_layout_encode(player->layout, POSI_VISIBLE, row);
    for (int32_t hidden = 0; hidden < flat->nhidden; hidden++)
        if (flat->start[visible * flat->nhidden + hidden] > 0)
            memory->possible[hidden / 64] |= (uint64_t)1 << hidden % 64;
    memory->node = own(player)->start;
    follow(player, memory, visible);
    return POSI_OK;
}

static posi_status graph_query(posi_player *player, void *bytes, int32_t *row,
                               posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const graph_policy *self = own(player);
    const graph_memory *memory = bytes;
    if (memory->node == LOST)
        posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
    else
        posi_flat_put_query(self->flat, self->graph.nodes[memory->node].query, row);
    return POSI_OK;
}

static posi_status graph_act(posi_player *player, void *bytes, int32_t *row, posi_chooser *chooser,
                             posi_error *err)
{
    const graph_policy *self = own(player);
    graph_memory *memory = bytes;
    /* An exploring learner may have replaced the policy's choice, which the graph cannot follow. */
    if (memory->node != LOST &&
        posi_flat_get_query(self->flat, row) != self->graph.nodes[memory->node].query)
        lose(player, memory);
    if (memory->node != LOST && self->graph.nodes[memory->node].act < 0) {
        const posi_table *table;
        POSI_TRY(posi_flat_sights(self->flat, row[player->layout->first[POSI_STEP]],
                                  self->graph.nodes[memory->node].query, &table, err));
        int32_t signal = posi_table_get(table, row);
        memory->sight = posi_flat_reads_sight(self->flat) ? signal : 0;
        if (narrow(player, memory, table, signal, row))
            follow(player, memory, signal);
    }
    if (memory->node == LOST) {
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    } else {
        const posi_graph_node *plan = &self->graph.nodes[memory->node];
        posi_choice_put(player->layout, POSI_ACT, plan->act, row);
    }
    return POSI_OK;
}

static posi_status graph_advance(posi_player *player, void *bytes, int32_t *row,
                                 G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    const graph_policy *self = own(player);
    graph_memory *memory = bytes;
    if (memory->node == LOST)
        return POSI_OK;
    const posi_graph_node *plan = &self->graph.nodes[memory->node];
    posi_moment moment = {row[player->layout->first[POSI_STEP]], plan->query, memory->sight,
                          plan->act};
    if (moment.step >= self->flat->model->layout->horizon - 1 || plan->act < 0 ||
        posi_act_rank(player->layout, row) != plan->act) {
        lose(player, memory);
        return POSI_OK;
    }
    const posi_table *table;
    POSI_TRY(posi_flat_moves(self->flat, moment, &table, err));
    int32_t signal = posi_table_get(table, row);
    memory->sight = 0;
    if (narrow(player, memory, table, signal, row))
        follow(player, memory, signal);
    return POSI_OK;
}

/* Each node is a list: its query, its act, then a signal and a node for each arc. */
static posi_status graph_save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const graph_policy *self = policy->data;
    const posi_graph *graph = &self->graph;
    POSI_TRY(
        posi_memory_check(100.0 * (2.0 * graph->count + graph->nedges), "saving the policy", err));
    json_t *nodes = json_array();
    bool failed = false;
    for (int32_t node = 0; node < graph->count && !failed; node++) {
        json_t *list = json_pack("[ii]", graph->nodes[node].query, graph->nodes[node].act);
        for (int32_t i = 0; i < graph->nodes[node].nedges; i++) {
            posi_edge arc = posi_graph_edges(graph, node)[i];
            failed |= json_array_append_new(list, json_integer(arc.signal)) != 0;
            failed |= json_array_append_new(list, json_integer(arc.node)) != 0;
        }
        failed |= json_array_append_new(nodes, list) != 0;
    }
    failed |= json_object_set_new(object, "start", json_integer(self->start)) != 0;
    failed |= json_object_set_new(object, "nodes", nodes) != 0;
    return failed ? posi_fail(err, POSI_ELIMIT, "there is no memory to save the policy") : POSI_OK;
}

static void graph_destroy(void *data)
{
    graph_policy *self = data;
    posi_flat_unref(self->flat);
    posi_graph_clear(&self->graph);
    posi_free(self);
}

static const posi_policy_type graph_type = {
    .name = "graph",
    .open = graph_open,
    .close = graph_close,
    .begin = graph_begin,
    .query = graph_query,
    .act = graph_act,
    .advance = graph_advance,
    .save = graph_save,
    .destroy = graph_destroy,
};

posi_status posi_graph_policy(posi_graph *graph, int32_t start, const posi_flat *flat,
                              posi_policy **out, posi_error *err)
{
    POSI_TRY(posi_graph_trim(graph, 1, &start, err));
    graph_policy *self;
    POSI_TRY(POSI_NEW(self, 1, err));
    *self = (graph_policy){posi_flat_ref(flat), *graph, start};
    *graph = (posi_graph){0};
    return posi_policy_new(&graph_type, flat->model, self, out, err);
}

static bool read_index(const json_t *value, json_int_t low, json_int_t end, int32_t *out)
{
    json_int_t number = json_integer_value(value);
    *out = (int32_t)number;
    return json_is_integer(value) && number >= low && number < end;
}

static posi_status damaged(int32_t node, const char *fault, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "node %d of the saved policy %s", node, fault);
}

static posi_status read_node(posi_graph *graph, const posi_flat *flat, const json_t *list,
                             int32_t count, posi_error *err)
{
    size_t size = json_array_size(list);
    int32_t node = graph->count, query, act;
    if (size < 2 || size % 2 != 0 || size > INT32_MAX)
        return damaged(node, "is not a list of a query, an act and pairs of numbers", err);
    if (!read_index(json_array_get(list, 0), 0, flat->nqueries, &query) ||
        !read_index(json_array_get(list, 1), -1, flat->nacts[query], &act))
        return damaged(node, "makes a choice that the model does not have", err);
    POSI_TRY(posi_graph_add(graph, query, act, (int32_t)(size / 2 - 1), &node, err));
    posi_edge *arcs = posi_graph_edges(graph, node);
    for (size_t i = 0; i < size / 2 - 1; i++) {
        if (!read_index(json_array_get(list, 2 * i + 2), i ? arcs[i - 1].signal + 1 : 0, INT32_MAX,
                        &arcs[i].signal))
            return damaged(node, "does not list its signals in ascending order", err);
        if (!read_index(json_array_get(list, 2 * i + 3), 0, count, &arcs[i].node))
            return damaged(node, "leads to a node that does not exist", err);
    }
    return POSI_OK;
}

static posi_status check_arcs(const posi_graph *graph, int32_t start, posi_error *err)
{
    for (int32_t node = 0; node < graph->count; node++) {
        const posi_graph_node *plan = &graph->nodes[node];
        for (int32_t i = 0; i < plan->nedges; i++) {
            int32_t target = posi_graph_edges(graph, node)[i].node;
            const posi_graph_node *next = &graph->nodes[target];
            if (target == start)
                return damaged(node, "leads back to the start", err);
            if (node != start && plan->act < 0 && (next->act < 0 || next->query != plan->query))
                return damaged(node, "makes a query, but leads to no act on that query", err);
        }
    }
    return POSI_OK;
}

posi_status posi_graph_load(const posi_model *model, const json_t *object, posi_policy **out,
                            posi_error *err)
{
    const json_t *nodes = json_object_get(object, "nodes");
    int32_t count = (int32_t)MIN(json_array_size(nodes), INT32_MAX), start;
    if (!read_index(json_object_get(object, "start"), 0, count, &start))
        return posi_fail(
            err, POSI_EINPUT,
            "the saved policy needs a list of \"nodes\", and one of them as \"start\"");
    g_autoptr(posi_flat) flat = NULL;
    g_auto(posi_graph) graph = {0};
    POSI_TRY(posi_flat_new(model, &flat, err));
    for (int32_t node = 0; node < count; node++)
        POSI_TRY(read_node(&graph, flat, json_array_get(nodes, node), count, err));
    POSI_TRY(check_arcs(&graph, start, err));
    return posi_graph_policy(&graph, start, flat, out, err);
}
