/* names.h - Distinct names that a format allows. */
#ifndef POSI_IO_NAMES_H
#define POSI_IO_NAMES_H
#include "base/index.h"
#include "model/set.h"

typedef enum {
    POSI_NAMES_CLASSIC, /* .pomdp and POMDPX: an ASCII letter, then letters, digits, _ and - */
    POSI_NAMES_FIELD,   /* a variable of a model, as a column of its episodes */
    POSI_NAMES_SOURCE   /* a name in a .posi file */
} posi_naming;

/* Whether `name` is well formed and not reserved. */
bool posi_name_allowed(posi_naming naming, const char *name);
/* Add to `names` the allowed name closest to `wanted` that it does not hold yet. */
posi_status posi_names_add(posi_index *names, posi_naming naming, const char *wanted, int32_t *id,
                           posi_error *err);

/* Valid until the next addition. */
static inline const char *posi_names_get(const posi_index *names, int32_t id)
{
    return posi_index_key(names, id);
}

/* The set of the names, in order. */
posi_status posi_names_set(const posi_index *names, posi_set **out, posi_error *err);

#endif
