/* script_history.c - Number histories, and list their rows. */
#include "builtins/plan/script_history.h"

#include <math.h>
#include <string.h>

posi_status posi_script_histories_add(posi_script_histories *self, posi_rows *rows, int32_t parent,
                                      const int32_t *row, int32_t width, int32_t *id,
                                      posi_error *err)
{
    bool added;
    POSI_TRY(POSI_GROW(self->key, (size_t)width + 1, err));
    memcpy(self->key, row, sizeof *row * width);
    self->key[width] = parent;
    POSI_TRY(POSI_GROW(self->histories, (size_t)self->known.count + 2, err));
    POSI_TRY(posi_index_add(&self->known, self->key, sizeof *row * (width + 1), id, &added, err));
    self->histories[++*id].parent = parent;
    return added ? posi_rows_record(rows, 0, row, NAN, &self->histories[*id].row, err) : POSI_OK;
}

posi_status posi_script_histories_list(posi_script_histories *self, int32_t id, posi_value *out,
                                       posi_error *err)
{
    posi_auto int32_t *path = NULL;
    int32_t length = 0, at = id;
    for (; at != 0 && (self->listed.type == POSI_NONE || at != self->listed_id);
         at = self->histories[at].parent) {
        POSI_TRY(POSI_APPEND(path, length, err, at));
    }
    g_auto(posi_value) list = posi_value_steal(&self->listed);
    if (at == 0) {
        posi_value_clear(&list);
        POSI_TRY(posi_list_new(length, &list, err));
    }
    while (length > 0)
        POSI_TRY(posi_list_push(&list, posi_value_ref(self->histories[path[--length]].row), err));
    self->listed = posi_value_steal(&list);
    self->listed_id = id;
    *out = posi_value_ref(self->listed);
    return POSI_OK;
}

void posi_script_histories_forget(posi_script_histories *self)
{
    for (int32_t id = 1; id <= self->known.count; id++)
        posi_value_clear(&self->histories[id].row);
    posi_index_reset(&self->known);
    posi_value_clear(&self->listed);
}

void posi_script_histories_clear(posi_script_histories *self)
{
    posi_script_histories_forget(self);
    posi_index_clear(&self->known);
    POSI_FREE(self->histories, self->key);
}
