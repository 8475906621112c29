/* legal_actions.c - Which of an environment's actions are legal. */
#include "run/env/legal_actions.h"

#include "base/process.h"
#include "base/vector.h"
#include "model/allowed.h"
#include "run/env/actions.h"

enum { MOST_KEPT_BYTES = 16 << 20 };

/* `gains` has 1 for each value that is sought, by variable. Those that some legal choice has become
 * 0: each best choice finds at least one, until none is left. */
static void find_legal_values(const posi_layout *layout, posi_decision decision,
                              double *const *gains, int32_t *row)
{
    while (posi_choice_maximise(layout, decision, (const double *const *)gains, row) > 0)
        for (int32_t var = 1; var < layout->first[POSI_VISIBLE]; var++)
            if (gains[var])
                gains[var][row[var]] = 0;
}

static posi_status mask_slots(const posi_spaces *spaces, int32_t *row, bool *mask, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    int32_t count = posi_layout_count(layout, POSI_QUERIED), size = spaces->action_sizes[0];
    memset(mask, true, (size_t)layout->query_max * (size_t)size);
    if (!posi_choice_is_limited(layout, POSI_QUERY))
        return POSI_OK;
    POSI_SCRATCH(double *, gains, (size_t)layout->nvars, err);
    POSI_SCRATCH(double, sought, 2 * (size_t)count, err);
    for (int32_t i = 0; i < count; i++)
        (gains[layout->first[POSI_QUERIED] + i] = sought + 2 * i)[1] = 1;
    find_legal_values(layout, POSI_QUERY, gains, row);
    for (int32_t i = 0; i < count; i++) {
        mask[i] = sought[2 * i + 1] == 0;
        sought[2 * i + 1] = -1;
    }
    if (size > count)
        mask[count] = -posi_choice_maximise(layout, POSI_QUERY, (const double *const *)gains, row) <
                      layout->query_max;
    for (int32_t i = 1; i < layout->query_max; i++)
        memcpy(mask + (size_t)i * (size_t)size, mask, (size_t)size);
    return POSI_OK;
}

static posi_status mask_act_cells(const posi_layout *layout, int32_t width, int32_t *row,
                                  bool *mask, posi_error *err)
{
    if (!posi_choice_is_limited(layout, POSI_ACT)) {
        int32_t count = posi_layout_count(layout, POSI_QUERIED), size = 0;
        memset(mask, true, (size_t)width);
        POSI_EACH (pick, layout, POSI_PICK)
            for (int32_t i = 0; i < layout->vars[pick].size; i++)
                size += mask[i] = i < count ? row[layout->first[POSI_QUERIED] + i] : size == 0;
        return POSI_OK;
    }
    POSI_SCRATCH(double *, gains, (size_t)layout->nvars, err);
    POSI_SCRATCH(double, sought, (size_t)width, err);
    for (int32_t i = 0; i < width; i++)
        sought[i] = 1;
    for (int32_t i = 0, at = 0; i < posi_act_cells(layout); i++) {
        gains[posi_act_var(layout, i)] = sought + at;
        at += layout->vars[posi_act_var(layout, i)].size;
    }
    find_legal_values(layout, POSI_ACT, gains, row);
    for (int32_t i = 0; i < width; i++)
        mask[i] = sought[i] == 0;
    return POSI_OK;
}

static posi_status find_mask(const posi_spaces *spaces, posi_decision decision, const int32_t *row,
                             int32_t *spare, bool *mask, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    const posi_env_shape *shape = &spaces->shape;
    memset(mask, false, (size_t)shape->mask_width);
    for (int32_t i = 0, at = 0; i < shape->action_width; at += shape->action_sizes[i++])
        mask[at] = true;
    if (!row)
        return POSI_OK;
    posi_copy_cells(spare, row, layout->width);
    if (posi_actions_are_listed(spaces)) {
        bool any = decision == POSI_QUERY && !posi_choice_is_limited(layout, decision);
        for (int64_t action = 0; action < shape->mask_width; action++) {
            POSI_TRY(posi_poll(err));
            mask[action] =
                any ? action < shape->queries : posi_actions_put(spaces, decision, &action, spare);
        }
        return POSI_OK;
    }
    int32_t slots = layout->query_max * shape->action_sizes[0];
    return decision == POSI_QUERY
               ? mask_slots(spaces, spare, mask, err)
               : mask_act_cells(layout, shape->mask_width - slots, spare, mask + slots, err);
}

/* Write all that the mask depends on, and count it. */
static size_t case_of(const posi_spaces *spaces, posi_decision decision, const int32_t *row,
                      int32_t *key)
{
    const posi_layout *layout = spaces->layout;
    bool picks = posi_layout_count(layout, POSI_PICK) > 0;
    int32_t ngiven;
    const int32_t *given = posi_allowed_given(layout, &ngiven);
    size_t count = 0;
    key[count++] = decision;
    for (int32_t i = 0; decision == POSI_QUERY && i < ngiven; i++)
        key[count++] = given[i] == 0 ? MIN(row[0], spaces->last_step) : row[given[i]];
    for (int32_t var = 0; decision == POSI_ACT && var < layout->width; var++) {
        posi_kind kind = layout->vars[var].kind;
        if (!posi_kind_is_act(kind) &&
            (posi_allows_read(layout, var) || (picks && kind == POSI_QUERIED)))
            key[count++] = var == 0 ? MIN(row[0], spaces->last_step) : row[var];
    }
    return count;
}

posi_status posi_legal_actions_find(posi_legal_actions *self, const posi_spaces *spaces,
                                    posi_decision decision, const int32_t *row, bool *mask,
                                    posi_error *err)
{
    size_t width = (size_t)spaces->shape.mask_width, cells = (size_t)spaces->layout->width;
    POSI_TRY(POSI_GROW(self->spare, 2 * cells + 1, err));
    if (!row || !posi_choice_is_limited(spaces->layout, decision))
        return find_mask(spaces, decision, row, self->spare, mask, err);
    int32_t *key = self->spare + cells;
    size_t size = case_of(spaces, decision, row, key) * sizeof *key;
    int32_t id = posi_index_find(&self->cases, key, size);
    if (id >= 0) {
        memcpy(mask, self->masks + (size_t)id * width, width);
        return POSI_OK;
    }
    POSI_TRY(find_mask(spaces, decision, row, self->spare, mask, err));
    if ((size_t)self->cases.count * (width + size) > MOST_KEPT_BYTES)
        posi_index_reset(&self->cases);
    POSI_TRY(POSI_GROW(self->masks, ((size_t)self->cases.count + 1) * width, err));
    POSI_TRY(posi_index_add(&self->cases, key, size, &id, NULL, err));
    memcpy(self->masks + (size_t)id * width, mask, width);
    return POSI_OK;
}

void posi_legal_actions_clear(posi_legal_actions *self)
{
    posi_index_clear(&self->cases);
    POSI_FREE(self->masks, self->spare);
}
