/* player.c - Play, save and load a policy graph. */
#include "run/graph/player.h"

#include "run/evaluate.h"
#include "run/graph/draws.h"
#include "run/landmarks.h"

#include <string.h>

#define PART_WORK 1e10

/* A player's state is the coding's scratch space, and then its landmarks, once they are needed. */
static size_t landmarks_slot(const posi_player *player)
{
    return ((const posi_graph_policy *)player->policy->data)->scratch_size / sizeof(void *) + 1;
}

static posi_landmarks **landmarks_of(const posi_player *player)
{
    return (posi_landmarks **)player->state + landmarks_slot(player);
}

static posi_status open_player(posi_player *player, posi_error *err)
{
    const posi_graph_policy *self = player->policy->data;
    player->memory_size = self->memory_size;
    if (self->graph.in_turn)
        player->steady_from = POSI_ENDLESS;
    return posi_grow(&player->state, landmarks_slot(player) + 1, sizeof(void *), err);
}

static void close_player(posi_player *player)
{
    if (player->state)
        posi_landmarks_free(*landmarks_of(player));
    posi_free(player->state);
}

/* All memories that are off the graph are equal, so that they merge. */
static void leave(const posi_player *player, int32_t *memory)
{
    memset(memory, 0, player->memory_size);
    *memory = POSI_OFF_GRAPH;
}

static inline posi_status follow(const posi_player *player, posi_stage stage, int32_t *memory,
                                 const int32_t *row, posi_error *err)
{
    const posi_graph_policy *self = player->policy->data;
    if (*memory != POSI_OFF_GRAPH)
        POSI_TRY(self->coding->follow(player, stage, memory, row, err));
    if (*memory == POSI_OFF_GRAPH)
        leave(player, memory);
    return POSI_OK;
}

static inline void decide(const posi_player *player, posi_decision decision, int32_t *memory,
                          int32_t *row, posi_chooser *chooser)
{
    const posi_graph_policy *self = player->policy->data;
    if (*memory != POSI_OFF_GRAPH &&
        self->coding->choose(player, posi_graph_choice(&self->graph, *memory), decision, row))
        return;
    leave(player, memory);
    posi_choice_draw(player->layout, decision, row, chooser);
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    *(int32_t *)memory = ((const posi_graph_policy *)player->policy->data)->start;
    return follow(player, POSI_STAGE_START, memory, row, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         G_GNUC_UNUSED posi_error *err)
{
    const posi_graph *graph = &((const posi_graph_policy *)player->policy->data)->graph;
    int32_t *node = memory;
    if (*node != POSI_OFF_GRAPH && posi_graph_draws(graph, *node))
        *node = posi_draws_follow(graph, *node, row[0], chooser);
    decide(player, POSI_QUERY, memory, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    POSI_TRY(follow(player, POSI_STAGE_SIGHT, memory, row, err));
    decide(player, POSI_ACT, memory, row, chooser);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return follow(player, POSI_STAGE_MOVE, memory, row, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    posi_landmarks **landmarks = landmarks_of(player);
    if (!*landmarks)
        POSI_TRY(posi_landmarks_new(player, landmarks, err));
    leave(player, memory);
    return posi_landmarks_nearest(*landmarks, from, memory, err);
}

static bool is_lost(G_GNUC_UNUSED const posi_player *player, const void *memory)
{
    return *(const int32_t *)memory == POSI_OFF_GRAPH;
}

/* Each node is saved as the list of its cells. */
static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    const posi_graph_policy *self = policy->data;
    const posi_graph *graph = &self->graph;
    POSI_TRY(posi_memory_check(100.0 * graph->count + 50.0 * (double)graph->ncells,
                               "saving the policy", err));
    json_t *nodes = json_array();
    bool failed = false;
    for (int32_t node = 0; node < graph->count && !failed; node++) {
        json_t *list = json_array();
        for (size_t i = 0; i < posi_graph_node_size(&graph->nodes[node]); i++)
            failed |=
                json_array_append_new(list, json_integer(posi_graph_choice(graph, node)[i])) != 0;
        failed |= json_array_append_new(nodes, list) != 0;
    }
    if (self->coding->saves_start)
        failed |= json_object_set_new(object, "start", json_integer(self->start)) != 0;
    failed |= self->coding->describe && !self->coding->describe(self, object);
    failed |= !posi_draws_save(graph, object);
    failed |= json_object_set_new(object, "nodes", nodes) != 0;
    return failed ? posi_fail(err, POSI_ELIMIT, "there is no memory to save the policy") : POSI_OK;
}

/* The value of a copy of the policy that borrows its graph, but always draws one part. */
static posi_status part_value(const posi_policy *policy, const posi_model *model, int32_t part,
                              bool *found, double *value, posi_error *err)
{
    posi_graph_policy alone = *(const posi_graph_policy *)policy->data;
    size_t nparts = (size_t)alone.graph.nparts;
    g_autoptr(posi_policy) copy = NULL;
    g_autoptr(posi_player) player = NULL;
    POSI_SCRATCH(double, chances, nparts *nparts, err);
    for (size_t row = 0; row < nparts; row++)
        chances[row * nparts + part] = 1;
    alone.graph.chances = chances;
    alone.graph.in_turn = false;
    alone.type.destroy = NULL;
    POSI_TRY(posi_policy_new(&alone.type, policy->model, &alone, &copy, err));
    POSI_TRY(posi_player_open(copy, model->layout, NULL, &player, err));
    return posi_evaluate_exact(model, player, PART_WORK, found, value, err);
}

/* Parts that play in turn earn the mean of their own averages, in the model that they were made
 * for: there each settles into its own ways, from wherever it takes over. */
static posi_status value_in_turn(const posi_policy *policy, const posi_model *model, bool *found,
                                 double *value, posi_error *err)
{
    const posi_graph *graph = &((const posi_graph_policy *)policy->data)->graph;
    *found = false;
    *value = 0;
    if (graph->in_turn)
        POSI_TRY(posi_same_long_run(model, policy->model, found, err));
    for (int32_t part = 0; *found && part < graph->nparts; part++) {
        double own = 0;
        POSI_TRY(part_value(policy, model, part, found, &own, err));
        *value += graph->chances[part] * own;
    }
    return POSI_OK;
}

static void destroy(void *data)
{
    posi_graph_policy *self = data;
    self->coding->release(self->context);
    posi_graph_clear(&self->graph);
    g_free(self);
}

static posi_status wrap(posi_graph_policy parts, const posi_model *model, posi_policy **out,
                        posi_error *err)
{
    posi_graph_policy *self = g_new(posi_graph_policy, 1);
    *self = parts;
    self->type = (posi_policy_type){parts.coding->name,
                                    open_player,
                                    close_player,
                                    begin,
                                    query,
                                    act,
                                    advance,
                                    .value = value_in_turn,
                                    .save = save,
                                    .destroy = destroy,
                                    .resume = resume,
                                    .is_lost = is_lost};
    return posi_policy_new(&self->type, model, self, out, err);
}

posi_status posi_graph_policy_new(posi_graph_policy parts, const posi_model *model,
                                  posi_policy **out, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(wrap(parts, model, &policy, err));
    posi_graph_policy *self = policy->data;
    POSI_TRY(posi_graph_trim(&self->graph, 1, &self->start, err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

/* What is no cell becomes a number that is in no range. */
static int32_t read_cell(const json_t *value)
{
    json_int_t number = json_integer_value(value);
    return json_is_integer(value) && number >= -1 && number < INT32_MAX ? (int32_t)number
                                                                        : INT32_MIN;
}

static posi_status verdict(int32_t node, const char *fault, posi_error *err)
{
    return fault ? posi_fail(err, POSI_EINPUT, "node %d of the saved policy %s", node, fault)
                 : POSI_OK;
}

static posi_status read_node(posi_graph_policy *self, const json_t *list, int32_t count,
                             posi_error *err)
{
    posi_graph *graph = &self->graph;
    posi_graph_node form;
    int32_t node = graph->count, size = (int32_t)MIN(json_array_size(list), INT32_MAX);
    POSI_TRY(
        verdict(node, self->coding->form(self, read_cell(json_array_get(list, 0)), &form), err));
    form.nedges = (size - form.nchosen) / (form.nseen + 1);
    if (size < form.nchosen || posi_graph_node_size(&form) != json_array_size(list))
        return verdict(node, self->coding->misshapen, err);
    POSI_TRY(posi_graph_add(graph, form, &node, err));
    for (int32_t i = 0; i < size; i++)
        posi_graph_choice(graph, node)[i] = read_cell(json_array_get(list, i));
    for (int32_t i = 0; i < form.nedges; i++) {
        int32_t *label = posi_graph_label(graph, node, i), target = label[form.nseen];
        if (i > 0 && posi_graph_compare(label - form.nseen - 1, label, &form.nseen) >= 0)
            return verdict(node, "does not list its signals in ascending order", err);
        if (target < 0 || target >= count)
            return verdict(node, "leads to a node that does not exist", err);
        if (target == self->start)
            return verdict(node, "leads back to the start", err);
    }
    return POSI_OK;
}

posi_status posi_graph_policy_load(posi_graph_policy parts, const posi_model *model,
                                   const json_t *object, posi_policy **out, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    POSI_TRY(wrap(parts, model, &policy, err));
    posi_graph_policy *self = policy->data;
    const json_t *nodes = json_object_get(object, "nodes");
    int32_t count = (int32_t)MIN(json_array_size(nodes), INT32_MAX);
    self->start =
        parts.coding->saves_start ? read_cell(json_object_get(object, "start")) : count - 1;
    if (self->start < 0 || self->start >= count)
        return posi_fail(
            err, POSI_EINPUT,
            parts.coding->saves_start
                ? "the saved policy needs a list of \"nodes\", and one of them as \"start\""
                : "the policy has no list of `nodes`");
    for (int32_t node = 0; node < count; node++)
        POSI_TRY(read_node(self, json_array_get(nodes, node), count, err));
    if (parts.coding->may_draw)
        POSI_TRY(posi_draws_load(&self->graph, object, err));
    for (int32_t node = 0; node < count; node++)
        POSI_TRY(verdict(node,
                         node != self->start && posi_graph_draws(&self->graph, node)
                             ? posi_draws_fault(&self->graph, node)
                             : parts.coding->fault(self, model->layout, node),
                         err));
    POSI_TRY(posi_graph_trim(&self->graph, 1, &self->start, err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}
