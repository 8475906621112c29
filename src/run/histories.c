/* histories.c - The distribution of whole episodes, a step at a time.
 * A NODE is a history, a state and the player's memory. Equal nodes are merged, so the work grows
 * with the number of histories and not with the number of hidden paths. */
#include "run/histories.h"

#include "base/process.h"
#include "model/step.h"

#include <math.h>
#include <string.h>

typedef struct {
    posi_index nodes;
    double *probs;
} level;

typedef struct {
    posi_histories *histories;
    const posi_model *model;
    posi_player *player;
    posi_chooser chooser;
    level now, next;
    /* The node being worked on, in one block: the memory, the history, and the frame. */
    char *node;
    size_t size;
    int32_t *history, *frame;
    /* The key of a longer history: the reward, the shorter history, and the row. */
    struct step_key {
        double reward;
        int32_t before, row[];
    } * key;
    double reward;
    bool moves_last; /* the last step's move can be seen, or earns something */
} enumeration;

static void enumeration_clear(enumeration *e)
{
    posi_chooser_clear(&e->chooser);
    posi_index_clear(&e->now.nodes);
    posi_index_clear(&e->next.nodes);
    posi_free(e->now.probs);
    posi_free(e->next.probs);
    posi_free(e->node);
    posi_free(e->key);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(enumeration, enumeration_clear)

void posi_histories_clear(posi_histories *histories)
{
    posi_index_clear(&histories->index);
}

/* Draw a stage's targets, and return the sum of its amounts. */
static double choose(enumeration *e, posi_stage stage)
{
    double sum = 0;
    for (int32_t r = e->model->first[stage]; r < e->model->first[stage + 1]; r++) {
        const posi_rule *rule = &e->model->rules[r];
        const posi_node *leaf = posi_diagram_walk(rule->root, e->frame);
        int32_t entry = posi_choose(&e->chooser, leaf->count, leaf->probs);
        for (int32_t i = 0; i < rule->ntargets; i++)
            e->frame[rule->targets[i]] = leaf->values[(size_t)entry * leaf->width + i];
        sum += rule->ntargets == 0 ? leaf->amounts[entry] : 0;
    }
    return sum;
}

/* Copy the kinds from `first` to `last` between the frame and the row. */
static void copy_kinds(const posi_layout *layout, posi_kind first, posi_kind last,
                       const int32_t *from, int32_t *to)
{
    for (int32_t var = layout->first[first]; var < layout->first[last + 1]; var++)
        to[var] = from[var];
}

static void start_row(enumeration *e)
{
    const posi_layout *layout = e->model->layout;
    for (int32_t var = 0; var < layout->width; var++)
        e->key->row[var] = POSI_UNSEEN;
    copy_kinds(layout, POSI_STEP, POSI_STEP, e->frame, e->key->row);
    copy_kinds(layout, POSI_VISIBLE, POSI_VISIBLE, e->frame, e->key->row);
}

static posi_status take_turn(enumeration *e, posi_turn turn, posi_error *err)
{
    return turn ? turn(e->player, e->node, e->key->row, &e->chooser, err) : POSI_OK;
}

static posi_status play_step(enumeration *e, bool last, bool *ended, posi_error *err)
{
    const posi_layout *layout = e->model->layout;
    const posi_policy_type *type = e->player->policy->type;
    int32_t *row = e->key->row;
    start_row(e);
    POSI_TRY(take_turn(e, type->query, err));
    copy_kinds(layout, POSI_QUERIED, POSI_QUERIED, row, e->frame);
    choose(e, POSI_STAGE_SIGHT);
    copy_kinds(layout, POSI_EMIT, POSI_EMIT, e->frame, row);
    POSI_EACH (bit, layout, POSI_QUERIED)
        if (row[bit] && !layout->probe)
            row[layout->vars[bit].link] = e->frame[layout->vars[bit].link];
    POSI_TRY(take_turn(e, type->act, err));
    copy_kinds(layout, POSI_PICK, POSI_ACTION, row, e->frame);
    if (!last || e->moves_last)
        choose(e, POSI_STAGE_MOVE);
    e->reward = choose(e, POSI_STAGE_REWARD);
    /* Rounding to 40 bits makes sums equal that differ only in the order of their terms. */
    int exponent;
    double fraction = frexp(e->reward, &exponent);
    e->key->reward = ldexp(round(ldexp(fraction, 40)), exponent - 40) + 0.0;
    *ended = choose(e, POSI_STAGE_UNTIL) > 0;
    row[layout->first[POSI_ENDED]] = *ended;
    copy_kinds(layout, last || *ended ? POSI_FEEDBACK : POSI_NEXT_VISIBLE, POSI_FEEDBACK, e->frame,
               row);
    return POSI_OK;
}

static posi_status keep_node(enumeration *e, double prob, posi_error *err)
{
    const posi_layout *layout = e->model->layout;
    for (posi_kind kind = POSI_PICK; kind < POSI_KINDS; kind++)
        if (kind != POSI_VISIBLE && kind != POSI_HIDDEN)
            posi_layout_forget(layout, kind, e->frame);
    int32_t id;
    bool added;
    POSI_TRY(posi_index_add(&e->next.nodes, e->node, e->size, &id, &added, err));
    POSI_TRY(POSI_GROW(e->next.probs, (size_t)id + 1, err));
    e->next.probs[id] = (added ? 0 : e->next.probs[id]) + prob;
    return POSI_OK;
}

static posi_status first_nodes(enumeration *e, posi_error *err)
{
    do {
        memset(e->node, 0, e->size);
        *e->history = -1;
        choose(e, POSI_STAGE_START);
        start_row(e);
        POSI_TRY(take_turn(e, e->player->policy->type->begin, err));
        POSI_TRY(keep_node(e, posi_chooser_weight(&e->chooser), err));
    } while (posi_budget_take(&e->histories->budget, 1) && posi_chooser_next(&e->chooser));
    return POSI_OK;
}

static posi_status expand(enumeration *e, int32_t id, int32_t step, double **probs, double *value,
                          posi_error *err)
{
    const posi_layout *layout = e->model->layout;
    size_t key_size = offsetof(struct step_key, row) + sizeof(int32_t) * layout->width;
    double weight = pow(layout->discount, step);
    do {
        bool last = step + 1 == layout->horizon, ended;
        memcpy(e->node, posi_index_key(&e->now.nodes, id), e->size);
        POSI_TRY(play_step(e, last, &ended, err));
        e->key->before = *e->history;
        POSI_TRY(posi_index_add(&e->histories->index, e->key, key_size, e->history, NULL, err));
        if (!last && !ended)
            POSI_TRY(take_turn(e, e->player->policy->type->advance, err));
        double prob = e->now.probs[id] * posi_chooser_weight(&e->chooser);
        *value += prob * weight * e->reward;
        if (last || ended) {
            POSI_TRY(POSI_GROW(*probs, (size_t)*e->history + 1, err));
            (*probs)[*e->history] += prob;
        } else {
            posi_step_shift(layout, e->frame);
            POSI_TRY(keep_node(e, prob, err));
        }
    } while (posi_budget_take(&e->histories->budget, 1) && posi_chooser_next(&e->chooser));
    return posi_poll(err);
}

static bool moves_last(const posi_model *model)
{
    const posi_layout *layout = model->layout;
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->nrules; r++)
        if (posi_rule_reads_move(model, &model->rules[r]))
            return true;
    return posi_layout_count(layout, POSI_FEEDBACK) > 0;
}

posi_status posi_histories_add(posi_histories *histories, const posi_model *model,
                               posi_player *player, double **probs, double *value, posi_error *err)
{
    const posi_layout *layout = model->layout;
    size_t memory = (player->memory_size + 7) / 8 * 8;
    g_auto(enumeration) e = {.histories = histories,
                             .model = model,
                             .player = player,
                             .size = memory + sizeof(int32_t) * (1 + layout->nvars),
                             .moves_last = moves_last(model)};
    POSI_TRY(POSI_NEW(e.node, e.size, err));
    e.history = (int32_t *)(e.node + memory);
    e.frame = e.history + 1;
    e.key = posi_alloc(1, sizeof *e.key + sizeof(int32_t) * layout->width, err);
    if (!e.key)
        return POSI_ELIMIT;
    POSI_TRY(first_nodes(&e, err));
    for (int32_t step = 0; e.next.nodes.count > 0 && posi_budget_left(&histories->budget) >= 0;
         step++) {
        level spare = e.now;
        e.now = e.next;
        e.next = spare;
        posi_index_reset(&e.next.nodes);
        for (int32_t id = 0; id < e.now.nodes.count && posi_budget_left(&histories->budget) >= 0;
             id++)
            POSI_TRY(expand(&e, id, step, probs, value, err));
    }
    return POSI_GROW(*probs, (size_t)histories->index.count + 1, err);
}
