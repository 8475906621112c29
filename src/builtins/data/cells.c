/* cells.c - Some of a frame's cells, as fields of a record. */
#include "builtins/data/cells.h"

#include "lang/value/array.h"

static posi_status put_cell(posi_value *record, const posi_var *var, int32_t cell, posi_error *err)
{
    g_auto(posi_value) label = {0};
    if (cell != POSI_UNSEEN)
        POSI_TRY(posi_value_from_label(posi_set_label(var->set, cell), &label, err));
    return posi_array_set_field(record, var->base, var->indices, posi_value_steal(&label), err);
}

void posi_put_cells(posi_maker *record, const posi_layout *layout, posi_kind kind,
                    const int32_t *frame)
{
    POSI_EACH (var, layout, kind)
        if (record->status == POSI_OK)
            record->status =
                put_cell(&record->value, &layout->vars[posi_layout_unprimed(layout, var)],
                         frame[var], record->err);
}
