/* tracker.c - Follow each arm along its graph, or by Bayes' rule. */
#include "plan/arms/tracker.h"

#include "base/budget.h"
#include "belief/vague.h"

/* Of a step off the graph, for each pair of hidden values. */
enum { BELIEF_WORK = 100 };

static bool is_filtered(const posi_tracker *t, const posi_followed *arm)
{
    return t->filter && arm->codes->hidden.size > 1;
}

static posi_status list_arms(posi_tracker *t, const posi_arm_graphs *graphs, posi_error *err)
{
    const posi_arm_tables *tables = graphs->tables;
    const posi_layout *layout = t->model->layout;
    t->selector = tables->arms->selector;
    POSI_TRY(posi_steps_init(&t->steps, graphs, err));
    for (posi_chosen_by naming = 0; naming < POSI_NAMINGS; naming++) {
        int32_t size = naming == POSI_BY_PICK ? posi_layout_count(layout, POSI_QUERIED) + 1
                       : t->selector >= 0     ? layout->vars[t->selector].size
                                              : 1;
        POSI_TRY(POSI_NEW(t->named[naming], size, err));
        posi_unset_all(t->named[naming], size);
    }
    for (int32_t i = 0; i < tables->arms->total; i++) {
        const posi_arm_codes *codes = &tables->codes[i];
        int32_t table = tables->table_of[i];
        if (codes->nqueries == 1 && codes->nacts == 1 && codes->arm->ncharges == 0)
            continue;
        for (int32_t k = 0; k < codes->bits.count; k++)
            t->named[POSI_BY_PICK][codes->bits.digits[k].var - layout->first[POSI_QUERIED]] =
                t->count;
        for (int32_t k = 0; k < codes->arm->nnames; k++)
            t->named[POSI_BY_SELECTOR][codes->arm->names[k]] = t->count;
        int32_t bit =
            codes->bits.count == 1 && !codes->arm->is_empty ? codes->bits.digits[0].var : -1;
        POSI_TRY(posi_steps_add_arm(&t->steps, graphs, i, err));
        POSI_TRY(POSI_APPEND(t->arms, t->count, err,
                             (posi_followed){codes, &graphs->graphs[table], table, .bit = bit}));
    }
    return POSI_OK;
}

posi_status posi_tracker_init(posi_tracker *t, const posi_arm_graphs *graphs, posi_error *err)
{
    const posi_arm_tables *tables = graphs->tables;
    int32_t largest = 1;
    t->model = tables->arms->model;
    if (posi_arms_have(tables->arms, POSI_TIE_READING))
        POSI_TRY(posi_budget_forgive(posi_filter_new(t->model, &t->filter, err), err));
    POSI_TRY(list_arms(t, graphs, err));
    t->size = sizeof(posi_arm_memory) + sizeof(double) * (((size_t)t->count + 1) / 2);
    for (posi_followed *arm = t->arms; arm != t->arms + t->count; arm++) {
        int32_t size = arm->codes->hidden.size;
        if (posi_arm_graph_is_closed(arm->graph))
            continue;
        largest = MAX(largest, size);
        /* Under exact queries alone, beliefs seldom leave the graph. */
        if (posi_layout_count(t->model->layout, POSI_EMIT) +
                posi_layout_count(t->model->layout, POSI_FEEDBACK) >
            0)
            t->work += (double)BELIEF_WORK * size * size * arm->codes->nacts;
        arm->belief = t->filter ? 0 : t->size;
        t->size += t->filter ? 0 : sizeof(double) * size;
    }
    t->filtered = t->size;
    t->size += t->filter ? posi_tracked_size(t->filter) : 0;
    t->work += t->filter ? posi_filter_work(t->filter) : 0;
    POSI_TRY(POSI_NEW(t->joint, largest, err));
    POSI_TRY(POSI_NEW(t->marginal, largest, err));
    POSI_TRY(POSI_NEW(t->corners, largest, err));
    return POSI_NEW(t->key, (size_t)largest + POSI_KEY_HEAD, err);
}

void posi_tracker_clear(posi_tracker *t)
{
    posi_filter_free(t->filter);
    posi_posteriors_clear(&t->sights);
    posi_posteriors_clear(&t->moves);
    posi_steps_clear(&t->steps);
    POSI_FREE(t->named[POSI_BY_PICK], t->named[POSI_BY_SELECTOR], t->arms, t->joint, t->marginal,
              t->key, t->corners);
}

void posi_tracker_lose(const posi_tracker *t, posi_arm_memory *memory)
{
    memset(memory, 0, t->size);
    memory->lost = true;
}

static void *part_of(const posi_arm_memory *memory, size_t offset)
{
    return (char *)memory + offset;
}

/* The product of the marginals of an arm's hidden sub-states. */
static const double *filtered_belief(posi_tracker *t, const posi_arm_memory *memory,
                                     const posi_code *hidden)
{
    const posi_tracked *tracked = part_of(memory, t->filtered);
    posi_fill(t->joint, hidden->size, 1);
    for (const posi_digit *digit = hidden->digits; digit < hidden->digits + hidden->count;
         digit++) {
        posi_filter_marginal(t->filter, tracked->belief, digit->var, t->marginal);
        for (int32_t x = 0; x < hidden->size; x++)
            t->joint[x] *= t->marginal[posi_digit_of(digit, x)];
    }
    return t->joint;
}

posi_arm_moment posi_tracker_moment(posi_tracker *t, const posi_arm_memory *memory, int32_t i,
                                    const int32_t *row)
{
    const posi_followed *arm = &t->arms[i];
    const posi_arm_table *table = arm->graph->table;
    return (posi_arm_moment){
        table, posi_arm_version(table, t->phase), posi_code_read(&arm->codes->visible, 0, row),
        .belief = memory->nodes[i] >= 0 ? posi_arm_graph_belief(arm->graph, memory->nodes[i])
                  : t->filter           ? filtered_belief(t, memory, &arm->codes->hidden)
                                        : part_of(memory, arm->belief)};
}

static int32_t sight_of(const posi_arm_codes *codes, int32_t query, const int32_t *row)
{
    return posi_code_read(&codes->sight, posi_arm_chosen_early(codes, query), row);
}

static int32_t follow(const posi_arm_options *from, int32_t option, int32_t seen)
{
    POSI_EACH_ARM_LINK (link, from, option)
        if (link->seen == seen)
            return link->to;
    return -1;
}

int32_t posi_tracker_options(const posi_tracker *t, int32_t i, int32_t node, const int32_t *row,
                             int32_t *first)
{
    const posi_followed *arm = &t->arms[i];
    const posi_arm_options *from = posi_arm_graph_in(arm->graph, t->phase);
    int32_t query = posi_tracker_query(t, i, row), sight = sight_of(arm->codes, query, row);
    POSI_EACH_OPTION (option, from, node) {
        if (from->options[option].query != query)
            continue;
        if (from->options[option].act >= 0)
            return (*first = option) + (from->options[option].sight == sight);
        int32_t spot = follow(from, option, sight);
        *first = spot < 0 ? 0 : from->first[spot];
        return spot < 0 ? 0 : from->first[spot + 1];
    }
    return *first = 0;
}

posi_status posi_tracker_sight(posi_tracker *t, const posi_arm_memory *memory, int32_t i,
                               const int32_t *row, posi_arm_moment *out, posi_error *err)
{
    const posi_followed *arm = &t->arms[i];
    *out = posi_tracker_moment(t, memory, i, row);
    out->query = posi_tracker_query(t, i, row);
    out->sight = sight_of(arm->codes, out->query, row);
    if (is_filtered(t, arm))
        return POSI_OK;
    POSI_TRY(posi_arm_sights(out, out->sight, &t->sights, err));
    out->belief = t->sights.count > 0 ? t->sights.beliefs : NULL;
    return POSI_OK;
}

/* The next node along the graph's links, or -1. */
static int32_t next_node(const posi_tracker *t, int32_t i, int32_t node, const int32_t *row)
{
    const posi_arm_codes *codes = t->arms[i].codes;
    const posi_arm_options *from = posi_arm_graph_in(t->arms[i].graph, t->phase);
    int32_t option, end = posi_tracker_options(t, i, node, row, &option);
    if (option == end)
        return -1;
    unsigned chosen = posi_arm_chosen_early(codes, from->options[option].query);
    int32_t act =
        codes->nacts == 1 ? 0 : posi_arm_read_act(codes, from->options[option].query, row, &chosen);
    while (option < end && from->options[option].act != act)
        option++;
    return option < end ? follow(from, option, posi_code_read(&codes->outcome, chosen, row)) : -1;
}

static posi_status move_belief(posi_tracker *t, posi_arm_memory *memory, int32_t i,
                               const int32_t *row, posi_error *err)
{
    const posi_followed *arm = &t->arms[i];
    posi_arm_moment at;
    unsigned chosen;
    POSI_TRY(posi_tracker_sight(t, memory, i, row, &at, err));
    int32_t act = posi_arm_read_act(arm->codes, at.query, row, &chosen);
    int32_t outcome = posi_code_read(&arm->codes->outcome, chosen, row);
    if (at.belief)
        POSI_TRY(posi_arm_moves(&at, act, outcome, &t->moves, err));
    memory->lost = !at.belief || t->moves.count == 0;
    if (memory->lost)
        return POSI_OK;
    double *belief = part_of(memory, arm->belief);
    memory->nodes[i] = posi_arm_graph_find(arm->graph, outcome / arm->codes->per_visible,
                                           t->moves.beliefs, t->key);
    for (int32_t x = 0; x < t->moves.size; x++)
        belief[x] = memory->nodes[i] < 0 ? t->moves.beliefs[x] : 0;
    return POSI_OK;
}

static int32_t first_node(const posi_followed *arm, const int32_t *row)
{
    int32_t visible = posi_code_read(&arm->codes->visible, 0, row);
    for (int32_t i = 0; i < arm->graph->nstarts; i++)
        if (arm->graph->starts[i].seen == visible)
            return arm->graph->starts[i].to;
    return -1;
}

static void start_arms(const posi_tracker *t, posi_arm_memory *memory, const int32_t *row)
{
    for (int32_t i = 0; i < t->count; i++) {
        memory->nodes[i] = is_filtered(t, &t->arms[i]) ? -1 : first_node(&t->arms[i], row);
        memory->lost |= memory->nodes[i] < 0 && !is_filtered(t, &t->arms[i]);
    }
}

static int32_t picked_position(const posi_layout *layout, const int32_t *row)
{
    int32_t position = 0, count = posi_layout_count(layout, POSI_QUERIED);
    if (posi_layout_count(layout, POSI_PICK) > 0)
        return row[layout->first[POSI_PICK]];
    while (position < count &&
           (layout->query_max > 1 || !row[layout->first[POSI_QUERIED] + position]))
        position++;
    return position;
}

static posi_status move_arms(posi_tracker *t, posi_arm_memory *memory, const int32_t *row,
                             posi_error *err)
{
    int32_t picked = t->named[POSI_BY_PICK][picked_position(t->model->layout, row)];
    int32_t named = t->named[POSI_BY_SELECTOR][t->selector < 0 ? 0 : row[t->selector]];
    for (int32_t i = 0; i < t->count && !memory->lost; i++) {
        int32_t node = memory->nodes[i];
        int32_t *known =
            node < 0 || i == picked || i == named ? NULL : posi_steps_find(&t->steps, i, node, row);
        node = known && *known >= 0 ? *known : node < 0 ? -1 : next_node(t, i, node, row);
        if (known)
            *known = node;
        if (node >= 0)
            memory->nodes[i] = node;
        else if (t->arms[i].belief)
            POSI_TRY(move_belief(t, memory, i, row, err));
        else
            memory->lost = !is_filtered(t, &t->arms[i]);
    }
    return POSI_OK;
}

void posi_tracker_note_query(posi_tracker *t, const int32_t *row)
{
    const posi_layout *layout = t->model->layout;
    t->empty = layout->query_min == 0;
    for (int32_t bit = layout->first[POSI_QUERIED]; t->empty && bit < layout->first[POSI_ACTION];
         bit++)
        t->empty = row[bit] <= 0;
}

posi_status posi_tracker_update(posi_tracker *t, posi_stage stage, posi_arm_memory *memory,
                                int32_t *row, posi_error *err)
{
    const posi_layout *layout = t->model->layout;
    t->phase = posi_model_phase(t->model, row[layout->first[POSI_STEP]]);
    posi_tracker_note_query(t, row);
    if (t->filter && !memory->lost) {
        posi_tracked *tracked = part_of(memory, t->filtered);
        POSI_TRY(posi_filter_track(t->filter, stage, tracked, row, err));
        memory->lost = tracked->lost;
    }
    if (stage == POSI_STAGE_START)
        start_arms(t, memory, row);
    if (stage == POSI_STAGE_MOVE)
        POSI_TRY(move_arms(t, memory, row, err));
    if (memory->lost)
        posi_tracker_lose(t, memory);
    return POSI_OK;
}

/* The beliefs of all the arms, end to end, while they are recalled. */
typedef struct {
    posi_tracker *tracker;
    double *beliefs;
    int32_t *vars; /* scratch space */
} recalling;

static void forget_arm(const recalling *r, const posi_code *hidden, double *belief)
{
    for (int32_t i = 0; i < hidden->count; i++)
        r->vars[i] = hidden->digits[i].var;
    posi_vague_belief(r->tracker->model, hidden->count, r->vars, belief);
}

/* Take in a stage, unless it is impossible, which leaves the belief as it was. */
static posi_status update_arm(posi_tracker *t, int32_t i, posi_stage stage, const int32_t *row,
                              double *belief, bool *possible, posi_error *err)
{
    const posi_arm_codes *codes = t->arms[i].codes;
    const posi_arm_table *table = t->arms[i].graph->table;
    posi_arm_moment at = {table, posi_arm_version(table, t->phase),
                          posi_code_read(&codes->visible, 0, row), .belief = belief};
    if (stage == POSI_STAGE_START) {
        POSI_TRY(posi_arm_starts(table, at.visible, &t->moves, err));
    } else {
        at.query = posi_tracker_query(t, i, row);
        at.sight = sight_of(codes, at.query, row);
    }
    if (stage == POSI_STAGE_SIGHT)
        POSI_TRY(posi_arm_sights(&at, at.sight, &t->moves, err));
    if (stage == POSI_STAGE_MOVE) {
        unsigned chosen;
        int32_t act = posi_arm_read_act(codes, at.query, row, &chosen);
        POSI_TRY(
            posi_arm_moves(&at, act, posi_code_read(&codes->outcome, chosen, row), &t->moves, err));
    }
    *possible = t->moves.count > 0;
    if (*possible)
        memcpy(belief, t->moves.beliefs, sizeof *belief * (size_t)codes->hidden.size);
    return POSI_OK;
}

static posi_status update_arms(void *context, posi_stage stage, int32_t *row, posi_error *err)
{
    const recalling *r = context;
    posi_tracker *t = r->tracker;
    double *belief = r->beliefs;
    t->phase = posi_model_phase(t->model, row[0]);
    posi_tracker_note_query(t, row);
    for (int32_t i = 0; i < t->count; belief += t->arms[i++].codes->hidden.size) {
        bool possible = true;
        if (t->arms[i].codes->hidden.size > 1)
            POSI_TRY(update_arm(t, i, stage, row, belief, &possible, err));
        if (possible)
            continue;
        forget_arm(r, &t->arms[i].codes->hidden, belief);
        POSI_TRY(update_arm(t, i, stage, row, belief, &possible, err));
    }
    return POSI_OK;
}

/* The node with these visible values whose belief is nearest, or -1 if there is none. */
static int32_t nearest_node(const posi_arm_graph *graph, int32_t visible, const double *belief)
{
    int32_t nearest = -1;
    double least = INFINITY;
    for (int32_t node = 0; node < graph->nnodes && least > 0; node++) {
        const double *own = posi_arm_graph_belief(graph, node);
        double distance = graph->visibles[node] == visible ? 0 : INFINITY;
        for (int32_t x = 0; x < graph->table->codes->hidden.size && distance < least; x++)
            distance += fabs(own[x] - belief[x]);
        nearest = distance < least ? node : nearest;
        least = MIN(least, distance);
    }
    return nearest;
}

static void place_arm(posi_tracker *t, int32_t i, const int32_t *row, const double *belief,
                      posi_arm_memory *memory)
{
    const posi_followed *arm = &t->arms[i];
    int32_t visible = posi_code_read(&arm->codes->visible, 0, row);
    if (is_filtered(t, arm)) {
        memory->nodes[i] = -1;
    } else if (arm->belief) {
        memory->nodes[i] = posi_arm_graph_find(arm->graph, visible, belief, t->key);
        if (memory->nodes[i] < 0)
            memcpy(part_of(memory, arm->belief), belief,
                   sizeof *belief * (size_t)arm->codes->hidden.size);
    } else {
        memory->nodes[i] = nearest_node(arm->graph, visible, belief);
        memory->lost |= memory->nodes[i] < 0;
    }
}

posi_status posi_tracker_recall(posi_tracker *t, const posi_episode *recent, int32_t *row,
                                posi_arm_memory *memory, posi_error *err)
{
    size_t size = 1;
    for (int32_t i = 0; i < t->count; i++)
        size += (size_t)t->arms[i].codes->hidden.size;
    POSI_SCRATCH(double, beliefs, size, err);
    POSI_SCRATCH(int32_t, vars, (size_t)t->model->layout->width, err);
    recalling r = {t, beliefs, vars};
    double *belief = beliefs;
    for (int32_t i = 0; i < t->count; belief += t->arms[i++].codes->hidden.size)
        forget_arm(&r, &t->arms[i].codes->hidden, belief);
    memset(memory, 0, t->size);
    POSI_TRY(t->filter
                 ? posi_filter_recall(t->filter, recent, row, part_of(memory, t->filtered), err)
                 : posi_recall_stages(recent, row, update_arms, &r, err));
    t->phase = posi_model_phase(t->model, row[0]);
    belief = beliefs;
    for (int32_t i = 0; i < t->count; belief += t->arms[i++].codes->hidden.size)
        place_arm(t, i, row, belief, memory);
    if (memory->lost)
        posi_tracker_lose(t, memory);
    return POSI_OK;
}
