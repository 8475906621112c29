/* steps.c - Lay out the keys of the arms' steps. */
#include "plan/arms/steps.h"

posi_status posi_steps_init(posi_steps *steps, const posi_arm_graphs *graphs, posi_error *err)
{
    int32_t count = graphs->tables->count;
    POSI_TRY(POSI_NEW(steps->first_node, (size_t)count + 1, err));
    steps->first_node[0] = 1;
    for (int32_t i = 0; i < count; i++)
        steps->first_node[i + 1] = steps->first_node[i] + graphs->graphs[i].nnodes;
    POSI_TRY(POSI_NEW(steps->cells, 1, err));
    return POSI_NEW(steps->known, steps->first_node[count], err);
}

posi_status posi_steps_add_arm(posi_steps *steps, const posi_arm_graphs *graphs, int32_t arm,
                               posi_error *err)
{
    const posi_arm_codes *codes = &graphs->tables->codes[arm];
    const posi_code *parts[] = {&codes->outcome, &codes->actions, &codes->sight, &codes->bits};
    int32_t table = graphs->tables->table_of[arm];
    posi_step_keys keys = {steps->ncells, steps->ncells, steps->first_node[table]};
    int64_t stride = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(parts) && keys.nodes; stride *= parts[i++]->size) {
        if (stride * parts[i]->size >= INT32_MAX || codes->arm->is_empty ||
            graphs->tables->tables[table].nversions > 1)
            keys.nodes = 0;
        for (int32_t k = 0; k < parts[i]->count && keys.nodes; k++) {
            const posi_digit *digit = &parts[i]->digits[k];
            if (!digit->needs)
                POSI_TRY(POSI_APPEND(steps->cells, steps->ncells, err,
                                     (posi_key_cell){digit->var, (int32_t)stride * digit->stride}));
        }
    }
    keys.end = steps->ncells;
    return POSI_APPEND(steps->arms, steps->count, err, keys);
}

void posi_steps_clear(posi_steps *steps)
{
    POSI_FREE(steps->arms, steps->cells, steps->first_node, steps->known);
}
