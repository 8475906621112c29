/* json_lines.h - What `posi play` and `posi env` share: each line is a JSON object, whose keys may
 * name a model's variables. */
#ifndef POSI_CLI_JSON_LINES_H
#define POSI_CLI_JSON_LINES_H
#include "model/archive.h"

posi_status posi_json_line_read(const char *line, size_t length, json_t **out, posi_error *err);
/* To standard output, at once. */
posi_status posi_json_line_write(const json_t *object, posi_error *err);
/* Add the field `error`. */
void posi_json_line_complain(json_t *object, const char *problem);

/* The value of a cell that is not unseen. */
static inline json_t *posi_json_cell(const posi_layout *layout, const int32_t *row, int32_t var)
{
    return posi_label_pack(posi_set_label(layout->vars[var].set, row[var]));
}

typedef posi_status posi_cell_taker(void *context, const char *name, posi_label value,
                                    posi_error *err);
/* Pass on a variable's value; or each of a whole array, as in a row of an episode, where null
 * stands for a member that was not seen. */
posi_status posi_json_cells(const posi_layout *layout, const char *name, const json_t *value,
                            posi_cell_taker *take, void *context, posi_error *err);

#endif
