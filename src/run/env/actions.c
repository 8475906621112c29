/* actions.c - Actions of an environment. One that is a row has a SLOT for each position that may be
 * queried, and then the cells of an act. */
#include "run/env/actions.h"

#include "base/process.h"
#include "base/vector.h"

#include <inttypes.h>

/* Choices are listed up to so many of each decision, and so many cells in all of them. */
enum { MOST_LISTED = 1 << 16, MOST_CELLS = 1 << 24 };

/* Write the positions of a row's query, or the cells of its act, and count them. */
static int32_t key_of(const posi_layout *layout, posi_decision decision, const int32_t *row,
                      int32_t *key)
{
    int32_t count = 0;
    if (decision == POSI_ACT)
        for (; count < posi_act_cells(layout); count++)
            key[count] = row[posi_act_var(layout, count)];
    else
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (row[bit] > 0)
                key[count++] = bit - layout->first[POSI_QUERIED];
    return count;
}

/* Listing */

/* Of those that are legal in some case. `row` has nothing seen. */
static bool are_few(const posi_layout *layout, posi_decision decision, const int32_t *row)
{
    double count = decision == POSI_QUERY ? posi_choice_count(layout, decision, NULL)
                   : posi_choice_is_limited(layout, decision)
                       ? posi_choice_count(layout, decision, row)
                       : posi_layout_joint_size(layout, POSI_PICK) * posi_action_count(layout);
    int32_t cells =
        decision == POSI_ACT ? posi_act_cells(layout) : posi_layout_count(layout, POSI_QUERIED);
    return count <= MOST_LISTED && count * cells <= MOST_CELLS;
}

static posi_status add_all(posi_spaces *spaces, posi_decision decision, int32_t *row,
                           posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    POSI_SCRATCH(int32_t, key, (size_t)layout->width, err);
    POSI_EACH_CHOICE (layout, decision, row) {
        size_t size = (size_t)key_of(layout, decision, row, key) * sizeof *key;
        POSI_TRY(posi_poll(err));
        POSI_TRY(posi_index_add(&spaces->listed[decision], key, size, &(int32_t){0}, NULL, err));
    }
    return POSI_OK;
}

static posi_status list_acts(posi_spaces *spaces, int32_t *row, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    POSI_TRY(add_all(spaces, POSI_ACT, row, err));
    if (posi_layout_count(layout, POSI_PICK) == 0 || layout->query_min > 0 ||
        posi_choice_is_limited(layout, POSI_ACT))
        return POSI_OK;
    /* Without allows, an unseen query lets every position be picked, but not `none`. */
    POSI_EACH (bit, layout, POSI_QUERIED)
        row[bit] = 0;
    return add_all(spaces, POSI_ACT, row, err);
}

static posi_status list_choices(posi_spaces *spaces, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    POSI_SCRATCH(int32_t, row, (size_t)layout->nvars, err);
    posi_unset_all(row, layout->nvars);
    for (posi_decision decision = spaces->first; decision <= spaces->last; decision++)
        if (!are_few(layout, decision, row))
            return POSI_OK;
    if (spaces->first == POSI_QUERY)
        POSI_TRY(add_all(spaces, POSI_QUERY, row, err));
    posi_unset_all(row, layout->nvars);
    return spaces->last == POSI_ACT ? list_acts(spaces, row, err) : POSI_OK;
}

posi_status posi_actions_settle(posi_spaces *spaces, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    posi_env_shape *shape = &spaces->shape;
    POSI_TRY(list_choices(spaces, err));
    shape->queries = spaces->listed[POSI_QUERY].count;
    shape->acts = spaces->listed[POSI_ACT].count;
    bool listed = posi_actions_are_listed(spaces);
    shape->action_width = listed ? 1 : layout->query_max + posi_act_cells(layout);
    POSI_TRY(POSI_NEW(spaces->action_sizes, (size_t)shape->action_width, err));
    int64_t total = 0;
    for (int32_t i = 0; i < shape->action_width; i++)
        total += spaces->action_sizes[i] =
            listed ? shape->queries + shape->acts
            : i < layout->query_max
                ? posi_layout_count(layout, POSI_QUERIED) + (layout->query_min < layout->query_max)
                : layout->vars[posi_act_var(layout, i - layout->query_max)].size;
    if (total > INT32_MAX)
        return posi_fail(err, POSI_ELIMIT,
                         "the cells of an action would have %" PRId64
                         " values in all; the limit is %d",
                         total, INT32_MAX);
    shape->action_sizes = spaces->action_sizes;
    shape->mask_width = (int32_t)total;
    return POSI_OK;
}

/* To and from rows */

posi_status posi_actions_check(const posi_spaces *spaces, const int64_t *action, posi_error *err)
{
    for (int32_t i = 0; i < spaces->shape.action_width; i++) {
        int32_t size = spaces->action_sizes[i];
        if (G_LIKELY(action[i] >= 0 && action[i] < size))
            continue;
        if (posi_actions_are_listed(spaces))
            return posi_fail(err, POSI_EINPUT,
                             "there is no action %" PRId64 ": those of %s run from 0 to %d",
                             action[i], spaces->model->name, size - 1);
        return posi_fail(err, POSI_EINPUT,
                         "cell %d of the action is %" PRId64 ", but its values run from 0 to %d", i,
                         action[i], size - 1);
    }
    return POSI_OK;
}

static bool is_for(const posi_spaces *spaces, posi_decision decision, const int64_t *action)
{
    return !posi_actions_are_listed(spaces) ||
           (*action < spaces->shape.queries) == (decision == POSI_QUERY);
}

static bool put_listed(const posi_spaces *spaces, posi_decision decision, int32_t id, int32_t *row)
{
    const posi_layout *layout = spaces->layout;
    const posi_index *listed = &spaces->listed[decision];
    const int32_t *key = posi_index_key(listed, id);
    int32_t *bits = row + layout->first[POSI_QUERIED];
    bool sure = !layout->legality;
    if (decision == POSI_QUERY) {
        memset(bits, 0, (size_t)posi_layout_count(layout, POSI_QUERIED) * sizeof *bits);
        for (size_t i = 0; i < posi_index_key_size(listed, id) / sizeof *key; i++)
            bits[key[i]] = 1;
    } else {
        POSI_EACH (pick, layout, POSI_PICK) {
            row[pick] = *key++;
            sure &= row[pick] < posi_layout_count(layout, POSI_QUERIED) && bits[row[pick]];
        }
        POSI_EACH (var, layout, POSI_ACTION)
            row[var] = *key++;
    }
    return sure || posi_choice_is_legal(layout, decision, row);
}

/* Were a repeat illegal, an agent that chooses each slot by itself could hardly ever be legal. */
static void put_slots(const posi_layout *layout, const int64_t *action, int32_t *bits)
{
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    memset(bits, 0, (size_t)count * sizeof *bits);
    for (int32_t i = 0; i < layout->query_max; i++) {
        int64_t position = action[i];
        while (position < count && bits[position])
            position = (position + 1) % count;
        if (position < count)
            bits[position] = 1;
    }
}

bool posi_actions_put(const posi_spaces *spaces, posi_decision decision, const int64_t *action,
                      int32_t *row)
{
    const posi_layout *layout = spaces->layout;
    if (posi_actions_are_listed(spaces))
        return is_for(spaces, decision, action) &&
               put_listed(spaces, decision,
                          (int32_t)*action - (decision == POSI_ACT ? spaces->shape.queries : 0),
                          row);
    if (decision == POSI_ACT) {
        for (int32_t i = 0; i < posi_act_cells(layout); i++)
            row[posi_act_var(layout, i)] = (int32_t)action[layout->query_max + i];
    } else {
        put_slots(layout, action, row + layout->first[POSI_QUERIED]);
    }
    return posi_choice_is_legal(layout, decision, row);
}

posi_status posi_actions_refuse(const posi_spaces *spaces, posi_decision decision,
                                const int64_t *action, const int32_t *row, posi_error *err)
{
    int32_t queries = spaces->shape.queries;
    if (is_for(spaces, decision, action))
        return posi_choice_check(spaces->layout, decision, row, err);
    if (decision == POSI_QUERY)
        return posi_fail(err, POSI_EINPUT,
                         "action %" PRId64 " is an act, but a query is due: one of 0 to %d",
                         *action, queries - 1);
    return posi_fail(err, POSI_EINPUT,
                     "action %" PRId64 " is a query, but an act is due: one of %d to %d", *action,
                     queries, queries + spaces->shape.acts - 1);
}

void posi_actions_get(const posi_spaces *spaces, posi_decision decision, const int32_t *row,
                      int32_t *spare, int64_t *action)
{
    const posi_layout *layout = spaces->layout;
    int32_t count = key_of(layout, decision, row, spare);
    if (posi_actions_are_listed(spaces)) {
        *action = posi_index_find(&spaces->listed[decision], spare, (size_t)count * sizeof *spare);
        *action += decision == POSI_ACT && *action >= 0 ? spaces->shape.queries : 0;
        return;
    }
    memset(action, 0, (size_t)spaces->shape.action_width * sizeof *action);
    for (int32_t i = 0; decision == POSI_QUERY && i < layout->query_max; i++)
        action[i] = i < count ? spare[i] : posi_layout_count(layout, POSI_QUERIED);
    for (int32_t i = 0; decision == POSI_ACT && i < count; i++)
        action[layout->query_max + i] = spare[i];
}
