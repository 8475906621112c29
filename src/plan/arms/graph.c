/* graph.c - List an arm's beliefs. */
#include "plan/arms/graph.h"

#include "base/mass.h"
#include "base/process.h"
#include "base/threads.h"

#include <math.h>

/* More nodes than these add little: for each state, and on a grid over two hidden values. */
enum { NODES_FOR_A_STATE = 300, POINTS_ON_A_LINE = 128, FEWEST_NODES = 48, MOST_NODES = 50000 };
#define MOST_LINKS 1e8

typedef struct {
    posi_arm_options nodes, spots;
    posi_index keys; /* of the spots */
} version_lists;

typedef struct {
    posi_arm_graph *graph;
    posi_graph_plan plan;
    int32_t size, version;
    version_lists *lists;
    posi_arm_expander expander;
    uint64_t *key;
    posi_corner *corners;
    double *belief; /* of the node at hand, since the graph's own may move */
} builder;

static void builder_clear(builder *b)
{
    for (int32_t v = 0; b->lists && v < b->graph->table->nversions; v++) {
        posi_arm_options_clear(&b->lists[v].nodes);
        posi_arm_options_clear(&b->lists[v].spots);
        posi_index_clear(&b->lists[v].keys);
    }
    posi_arm_expander_clear(&b->expander);
    POSI_FREE(b->lists, b->key, b->corners, b->belief);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

/* Each probability is rounded relative to itself, so a slow drift towards 0 is followed. */
static size_t round_belief(const posi_arm_graph *graph, const double *belief, uint64_t *key)
{
    size_t size = (size_t)graph->table->codes->hidden.size;
    for (size_t i = 0; i < size; i++)
        key[i] = posi_rounded_bits(belief[i], DBL_MANT_DIG - graph->digits);
    return size * sizeof *key;
}

static size_t make_key(const posi_arm_graph *graph, int32_t visible, const double *belief,
                       uint64_t *key)
{
    key[0] = (uint64_t)visible;
    return sizeof *key + round_belief(graph, belief, key + 1);
}

int32_t posi_arm_graph_find(const posi_arm_graph *graph, int32_t visible, const double *belief,
                            uint64_t *key)
{
    int32_t id = posi_index_find(&graph->keys, key, make_key(graph, visible, belief, key));
    return id < 0 ? -1 : graph->node_of[id];
}

static int32_t mix(const posi_arm_graph *graph, int32_t visible, const double *belief,
                   posi_corner *corners)
{
    int32_t count = graph->grid_at[visible] < 0 ? 0 : posi_grid_mix(&graph->grid, belief, corners);
    for (int32_t i = 0; i < count; i++)
        corners[i].point += graph->grid_at[visible];
    return count;
}

int32_t posi_arm_graph_locate(const posi_arm_graph *graph, int32_t visible, const double *belief,
                              uint64_t *key, posi_corner *corners)
{
    corners[0] = (posi_corner){1, posi_arm_graph_find(graph, visible, belief, key)};
    return corners[0].point >= 0 ? 1 : mix(graph, visible, belief, corners);
}

/* A NULL belief is left to the caller. */
static posi_status add_node(builder *b, int32_t visible, const double *belief, posi_error *err)
{
    posi_arm_graph *g = b->graph;
    POSI_TRY(POSI_GROW(g->beliefs, ((size_t)g->nnodes + 1) * b->size, err));
    if (belief)
        memcpy(g->beliefs + (size_t)g->nnodes * b->size, belief, sizeof *belief * b->size);
    return POSI_APPEND(g->visibles, g->nnodes, err, visible);
}

static posi_status add_grid(builder *b, int32_t visible, posi_error *err)
{
    posi_arm_graph *g = b->graph;
    int32_t nvisible = g->table->codes->visible.size;
    if (!g->grid_at) {
        POSI_TRY(posi_grid_init(&g->grid, b->size, (double)b->plan.grid / nvisible, err));
        POSI_TRY(POSI_NEW(g->grid_at, nvisible, err));
        posi_unset_all(g->grid_at, nvisible);
    }
    if (g->grid_at[visible] >= 0)
        return POSI_OK;
    g->grid_at[visible] = g->nnodes;
    for (int32_t point = 0; point < g->grid.count; point++) {
        POSI_TRY(add_node(b, visible, NULL, err));
        posi_grid_point(&g->grid, point, g->beliefs + ((size_t)g->nnodes - 1) * b->size);
    }
    return POSI_OK;
}

/* Sets `node` to -1 if the belief is new, and there is no room for it. */
static posi_status find_node(builder *b, int32_t visible, const double *belief, int32_t *node,
                             posi_error *err)
{
    posi_arm_graph *g = b->graph;
    int32_t id;
    bool added;
    if (g->keys.count >= b->plan.exact) {
        *node = posi_arm_graph_find(g, visible, belief, b->key);
        return POSI_OK;
    }
    POSI_TRY(
        posi_index_add(&g->keys, b->key, make_key(g, visible, belief, b->key), &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(g->node_of, (size_t)id + 1, err));
        g->node_of[id] = g->nnodes;
        POSI_TRY(add_node(b, visible, belief, err));
    }
    *node = g->node_of[id];
    return POSI_OK;
}

static posi_status link_belief(void *context, posi_arm_options *from, int32_t visible,
                               const double *belief, posi_arm_link link, posi_error *err)
{
    builder *b = context;
    POSI_TRY(find_node(b, visible, belief, &link.to, err));
    if (link.to >= 0)
        return POSI_APPEND(from->links, from->nlinks, err, link);
    POSI_TRY(add_grid(b, visible, err));
    for (int32_t i = 0, count = mix(b->graph, visible, belief, b->corners); i < count; i++)
        POSI_TRY(POSI_APPEND(
            from->links, from->nlinks, err,
            (posi_arm_link){b->corners[i].point, POSI_MIXED, link.prob * b->corners[i].weight}));
    return POSI_OK;
}

static posi_status number_spot(void *context, const posi_arm_moment *at, int32_t *spot,
                               posi_error *err)
{
    builder *b = context;
    b->key[0] = (uint64_t)at->visible;
    b->key[1] = (uint64_t)at->query;
    b->key[2] = (uint64_t)at->sight;
    size_t size =
        POSI_KEY_HEAD * sizeof *b->key + round_belief(b->graph, at->belief, b->key + POSI_KEY_HEAD);
    return posi_index_add(&b->lists[b->version].keys, b->key, size, spot, NULL, err);
}

static posi_status add_starts(builder *b, posi_error *err)
{
    posi_arm_graph *g = b->graph;
    posi_posteriors *starts = &b->expander.moves;
    POSI_TRY(posi_arm_starts(g->table, POSI_ALL_SEEN, starts, err));
    g->nstarts = b->plan.belief ? 1 : starts->count;
    POSI_TRY(POSI_NEW(g->starts, g->nstarts, err));
    for (int32_t i = 0; i < g->nstarts; i++) {
        posi_arm_link *start = &g->starts[i];
        *start = b->plan.belief ? (posi_arm_link){.seen = b->plan.visible, 1}
                                : (posi_arm_link){.seen = starts->seen[i], starts->probs[i]};
        POSI_TRY(find_node(b, start->seen,
                           b->plan.belief ? b->plan.belief : posi_posterior(starts, i), &start->to,
                           err));
    }
    return b->plan.open && b->size > 1 ? add_grid(b, g->starts[0].seen, err) : POSI_OK;
}

static posi_status expand_node(builder *b, int32_t node, posi_error *err)
{
    const posi_arm_graph *g = b->graph;
    const posi_arm_table *table = g->table;
    memcpy(b->belief, posi_arm_graph_belief(g, node), sizeof *b->belief * b->size);
    for (b->version = 0; b->version < table->nversions; b->version++) {
        version_lists *lists = &b->lists[b->version];
        b->expander.nodes = &lists->nodes;
        b->expander.spots = &lists->spots;
        POSI_TRY(posi_arm_add_node(
            &b->expander,
            (posi_arm_moment){table, b->version, g->visibles[node], .belief = b->belief}, err));
        if (lists->nodes.first[node] == lists->nodes.noptions)
            return posi_fail(err, POSI_EINPUT, "an arm of %s has a case with no legal choice",
                             table->codes->arms->model->name);
        if (((double)lists->nodes.nlinks + lists->spots.nlinks) * table->nversions > MOST_LINKS)
            return posi_fail(err, POSI_ELIMIT, "an arm of %s has too many states to plan",
                             table->codes->arms->model->name);
    }
    return posi_poll(err);
}

/* A belief that has left the exact nodes may come to any visible value, so each gets a grid. */
static posi_status explore(builder *b, posi_error *err)
{
    posi_arm_graph *g = b->graph;
    int32_t stride = g->table->nversions + 1, gridded = 0;
    for (int32_t node = 0; node < g->nnodes;) {
        int32_t end = g->nnodes;
        bool layered = posi_arm_graph_is_closed(g);
        for (; node < end; node++)
            POSI_TRY(expand_node(b, node, err));
        for (; !posi_arm_graph_is_closed(g) && gridded < g->nnodes; gridded++)
            POSI_TRY(add_grid(b, g->visibles[gridded], err));
        if (!layered)
            continue;
        POSI_TRY(POSI_GROW(g->layers, (size_t)++g->nlayers * stride, err));
        int32_t *layer = g->layers + ((size_t)g->nlayers - 1) * stride;
        for (int32_t i = 0; i < stride; i++)
            layer[i] = i == 0 ? end : b->lists[i - 1].spots.nvertices;
    }
    return POSI_OK;
}

static void append_options(posi_arm_options *to, const posi_arm_options *from)
{
    for (int32_t i = 0; i <= from->nvertices; i++)
        to->first[to->nvertices + i] = to->noptions + from->first[i];
    for (int32_t i = 0; i <= from->noptions; i++) {
        to->options[to->noptions + i] = from->options[i];
        to->options[to->noptions + i].first += to->nlinks;
    }
    memcpy(to->links + to->nlinks, from->links, sizeof *to->links * from->nlinks);
    for (size_t i = 0; i < (size_t)from->noptions * to->width; i++)
        to->amounts[(size_t)to->noptions * to->width + i] = from->amounts[i];
    to->nvertices += from->nvertices;
    to->noptions += from->noptions;
    to->nlinks += from->nlinks;
}

static posi_status join_lists(const version_lists *lists, posi_arm_options *to, posi_error *err)
{
    const posi_arm_options *nodes = &lists->nodes, *spots = &lists->spots;
    size_t noptions = (size_t)nodes->noptions + spots->noptions;
    to->width = nodes->width;
    POSI_TRY(POSI_NEW(to->first, (size_t)nodes->nvertices + spots->nvertices + 1, err));
    POSI_TRY(POSI_NEW(to->options, noptions + 1, err));
    POSI_TRY(POSI_NEW(to->links, (size_t)nodes->nlinks + spots->nlinks, err));
    POSI_TRY(POSI_NEW(to->amounts, noptions * to->width, err));
    append_options(to, nodes);
    for (int32_t option = 0; option < nodes->noptions; option++)
        for (int32_t i = to->options[option].first;
             to->options[option].act < 0 && i < to->options[option + 1].first; i++)
            to->links[i].to += nodes->nvertices;
    append_options(to, spots);
    return POSI_OK;
}

posi_status posi_arm_graph_make(const posi_arm_tables *tables, const posi_arm_table *table,
                                posi_graph_plan plan, posi_arm_graph *out, posi_error *err)
{
    *out = (posi_arm_graph){table, .digits = plan.digits};
    g_auto(builder) b = {out, plan, .size = table->codes->hidden.size};
    /* Room for the starts, and for the beliefs that follow sure ones. */
    b.plan.exact =
        (int32_t)fmax(plan.exact, fmin((b.size + 1.0) * table->codes->visible.size, INT32_MAX));
    b.expander = (posi_arm_expander){.naveraged = posi_resource_column(tables, 0),
                                     .link = link_belief,
                                     .number = number_spot,
                                     .context = &b};
    POSI_TRY(POSI_NEW(b.lists, table->nversions, err));
    POSI_TRY(POSI_NEW(b.key, (size_t)b.size + POSI_KEY_HEAD, err));
    POSI_TRY(POSI_NEW(b.corners, b.size, err));
    POSI_TRY(POSI_NEW(b.belief, b.size, err));
    for (int32_t v = 0; v < table->nversions; v++) {
        POSI_TRY(posi_arm_options_reset(&b.lists[v].nodes, table->width, err));
        POSI_TRY(posi_arm_options_reset(&b.lists[v].spots, table->width, err));
    }
    POSI_TRY(add_starts(&b, err));
    POSI_TRY(explore(&b, err));
    POSI_TRY(POSI_NEW(out->versions, table->nversions, err));
    for (int32_t v = 0; v < table->nversions; v++)
        POSI_TRY(join_lists(&b.lists[v], &out->versions[v], err));
    if (posi_arm_graph_is_closed(out)) {
        posi_index_clear(&out->keys);
        g_clear_pointer(&out->node_of, posi_free);
    }
    return POSI_OK;
}

void posi_arm_graph_clear(posi_arm_graph *graph)
{
    for (int32_t v = 0; graph->versions && v < graph->table->nversions; v++)
        posi_arm_options_clear(&graph->versions[v]);
    posi_index_clear(&graph->keys);
    POSI_FREE(graph->beliefs, graph->visibles, graph->starts, graph->versions, graph->layers,
              graph->grid.ranks, graph->grid_at, graph->node_of);
}

typedef struct {
    posi_arm_graphs *all;
    posi_graph_plan plan;
} order;

static posi_status make_one(void *context, int32_t item, G_GNUC_UNUSED int worker, posi_error *err)
{
    const order *o = context;
    const posi_arm_table *table = &o->all->tables->tables[item];
    double nvisible = table->codes->visible.size, size = table->codes->hidden.size;
    posi_graph_plan plan = o->plan;
    plan.exact = (int32_t)fmin(o->all->nodes, NODES_FOR_A_STATE * nvisible * size);
    plan.grid = (int32_t)fmin(o->all->nodes / 2.0, POINTS_ON_A_LINE * nvisible * pow(size - 1, 2));
    return posi_arm_graph_make(o->all->tables, table, plan, &o->all->graphs[item], err);
}

posi_status posi_arm_graphs_new(posi_arm_tables *tables, int32_t nodes, int32_t digits,
                                bool playing, int threads, posi_arm_graphs **out, posi_error *err)
{
    g_autoptr(posi_arm_tables) taken = tables;
    g_autoptr(posi_arm_graphs) all = NULL;
    POSI_TRY(POSI_NEW(all, 1, err));
    *all =
        (posi_arm_graphs){g_steal_pointer(&taken), .nodes = CLAMP(nodes, FEWEST_NODES, MOST_NODES)};
    POSI_TRY(POSI_NEW(all->graphs, tables->count, err));
    order o = {
        all, {.digits = digits, .open = playing && posi_arms_have(tables->arms, POSI_TIE_READING)}};
    POSI_TRY(posi_threads_each(threads, tables->count, make_one, &o, err));
    *out = g_steal_pointer(&all);
    return POSI_OK;
}

void posi_arm_graphs_free(posi_arm_graphs *graphs)
{
    if (!graphs)
        return;
    for (int32_t i = 0; graphs->graphs && i < graphs->tables->count; i++)
        posi_arm_graph_clear(&graphs->graphs[i]);
    posi_arm_tables_free(graphs->tables);
    POSI_FREE(graphs->graphs, graphs);
}

int32_t posi_arm_graphs_afford(const posi_arm_tables *tables, double work, double node_work)
{
    /* The cost of a node is for two hidden values and two acts. Arms with none have few nodes. */
    double cost = 0;
    for (const posi_arm_table *t = tables->tables; t < tables->tables + tables->count; t++)
        if (t->codes->hidden.size > 1)
            cost += t->nversions * (t->codes->hidden.size / 2.0) * fmax(t->codes->nacts / 2.0, 1);
    return (int32_t)fmin(work / node_work / fmax(cost, 1), MOST_NODES);
}
