/* save.h - Models as .pomdp, POMDPX and .posi files. */
#ifndef POSI_IO_SAVE_H
#define POSI_IO_SAVE_H
#include "io/buffer.h"
#include "model/model.h"

/* Each appends a whole file, or fails with POSI_ELIMIT if posi could not read it back.
 * The first two write the equivalent classic model that classic.h describes. */
posi_status posi_pomdp_write(const posi_model *model, posi_buffer *out, posi_error *err);
posi_status posi_pomdpx_write(const posi_model *model, posi_buffer *out, posi_error *err);
posi_status posi_source_write(const posi_model *model, posi_buffer *out, posi_error *err);

#endif
