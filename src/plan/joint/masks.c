/* masks.c - List the choices that are legal in a case. */
#include "plan/joint/masks.h"

#include "base/vector.h"

static posi_status list_legal(const posi_flat *flat, posi_moment moment, int32_t state,
                              const posi_table *sights, int32_t *numbers, int32_t *count,
                              posi_error *err)
{
    const posi_layout *layout = flat->model->layout;
    posi_decision decision = moment.query < 0 ? POSI_QUERY : POSI_ACT;
    POSI_SCRATCH(int32_t, row, layout->nvars, err);
    posi_unset_all(row, layout->nvars);
    row[0] = moment.step;
    posi_flat_put_part(flat, POSI_VISIBLE, state / flat->nhidden, row);
    if (decision == POSI_ACT)
        posi_flat_put_query(flat, moment.query, row);
    if (sights)
        posi_table_put(sights, moment.sight, row);
    int32_t all = *count;
    *count = 0;
    for (int32_t number = 0; number < all; number++) {
        if (layout->legality && decision == POSI_QUERY)
            posi_flat_put_query(flat, number, row);
        else if (layout->legality)
            posi_flat_put_act(flat, moment.query, number, row);
        if (!layout->legality || posi_choice_is_legal(layout, decision, row))
            numbers[(*count)++] = number;
    }
    /* A region may hold states that cannot occur. Any choice will do for what only they lead to. */
    *count = MAX(*count, 1);
    return posi_flat_poll(flat, err);
}

posi_status posi_site_masks_find(posi_site_masks *masks, posi_moment moment, int32_t state,
                                 const posi_table *sights, int32_t *mask, posi_error *err)
{
    const posi_flat *flat = masks->flat;
    int32_t key[4] = {moment.query}, id;
    bool added;
    if (flat->model->layout->legality) {
        key[1] = posi_model_phase(flat->model, moment.step);
        key[2] = state / flat->nhidden;
        key[3] = moment.sight;
    }
    POSI_TRY(posi_index_add(&masks->cases, key, sizeof key, &id, &added, err));
    if (!added) {
        *mask = masks->mask_of[id];
        return POSI_OK;
    }
    int32_t count = moment.query < 0 ? flat->nqueries : flat->nacts[moment.query];
    POSI_SCRATCH(int32_t, numbers, count, err);
    POSI_TRY(list_legal(flat, moment, state, sights, numbers, &count, err));
    size_t bytes = count * sizeof *numbers;
    POSI_TRY(posi_index_add(&masks->lists, numbers, bytes, mask, &added, err));
    POSI_TRY(POSI_APPEND(masks->mask_of, id, err, *mask));
    if (!added)
        return POSI_OK;
    POSI_TRY(POSI_GROW(masks->items, (size_t)*mask + 1, err));
    masks->items[*mask] =
        (posi_site_mask){count, posi_arena_copy(masks->arena, numbers, bytes, err)};
    POSI_NEED(masks->items[*mask].numbers);
    return POSI_OK;
}

void posi_site_masks_clear(posi_site_masks *masks)
{
    POSI_FREE(masks->items, masks->mask_of);
    posi_index_clear(&masks->cases);
    posi_index_clear(&masks->lists);
}
