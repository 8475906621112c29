/* load.h - Models from the field's files: Cassandra's .pomdp, and POMDPX. */
#ifndef POSI_IO_LOAD_H
#define POSI_IO_LOAD_H
#include "model/model.h"

/* What to put in place of the file's own settings. A NULL pointer or zeros change nothing.
 * Only a file that posi wrote has a horizon, so one with discount 1 usually needs one here. */
typedef struct {
    int32_t horizon; /* or POSI_ENDLESS */
    bool has_discount;
    double discount;
} posi_load_options;

/* Whether `path` ends in `suffix`, such as ".csv", in any letter case. */
bool posi_path_has_suffix(const char *path, const char *suffix);
/* Whether `path` ends in .pomdp or .pomdpx. */
bool posi_load_handles(const char *path);
/* Read a model in the format that the suffix names. Dialects give warnings. */
posi_status posi_load_model(const char *path, const posi_load_options *options, posi_model **out,
                            posi_error *err);

/* The same for text in memory. A .pomdp file's variables are called s, a and o. */
posi_status posi_pomdp_read(const posi_source *source, const posi_load_options *options,
                            posi_model **out, posi_error *err);
posi_status posi_pomdpx_read(const posi_source *source, const posi_load_options *options,
                             posi_model **out, posi_error *err);

#endif
