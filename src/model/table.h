/* table.h - Build the sparse tables of the flat form. Private to the model layer. */
#ifndef POSI_MODEL_TABLE_H
#define POSI_MODEL_TABLE_H
#include "model/flat.h"

/* The table of the SIGHT or MOVE stage, under the step and the choices in `frame`. */
posi_status posi_table_build(const posi_flat *flat, posi_stage stage, int32_t *frame,
                             posi_table **out, posi_error *err);
void posi_table_free(posi_table *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_table, posi_table_free)

#endif
