/* cells.h - Some of a frame's cells, as fields of a record. */
#ifndef POSI_BUILTINS_DATA_CELLS_H
#define POSI_BUILTINS_DATA_CELLS_H
#include "lang/value/value.h"
#include "model/layout.h"

/* Put the variables of a kind, each under its declared name. An array is a list, and what is unseen
 * is none. */
void posi_put_cells(posi_maker *record, const posi_layout *layout, posi_kind kind,
                    const int32_t *frame);

/* The pick and the actions, as a policy's `act` returns them. */
static inline void posi_put_act(posi_maker *record, const posi_layout *layout, const int32_t *frame)
{
    posi_put_cells(record, layout, POSI_PICK, frame);
    posi_put_cells(record, layout, POSI_ACTION, frame);
}

#endif
