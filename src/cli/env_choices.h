/* env_choices.h - The choices in a line that `posi env` reads, as `posi play` writes them. Each
 * call writes one to a row, and fails unless it is legal there. */
#ifndef POSI_CLI_ENV_CHOICES_H
#define POSI_CLI_ENV_CHOICES_H
#include "model/archive.h"

posi_status posi_env_read_query(const posi_layout *layout, json_t *query, int32_t *row,
                                posi_error *err);
posi_status posi_env_read_act(const posi_layout *layout, json_t *act, int32_t *row,
                              posi_error *err);

#endif
