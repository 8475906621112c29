/* datum.h - A datum of posi.h is a value of the language, in the same bytes. */
#ifndef POSI_API_DATUM_H
#define POSI_API_DATUM_H
#include "lang/value/value.h"

#include <string.h>

G_STATIC_ASSERT(sizeof(posi_value) <= sizeof(posi_datum));

static inline posi_value posi_value_of(posi_datum datum)
{
    posi_value value;
    memcpy(&value, &datum, sizeof value);
    return value;
}

static inline posi_datum posi_datum_of(posi_value value)
{
    posi_datum datum = {0};
    memcpy(&datum, &value, sizeof value);
    return datum;
}

/* Return the status of a call that has made `*value`; if it succeeded, move that to `out`. */
static inline posi_status posi_datum_give(posi_status status, posi_value *value, posi_datum *out)
{
    if (status == POSI_OK)
        *out = posi_datum_of(posi_value_steal(value));
    return status;
}

/* The same values, borrowed, in a block from posi_alloc. */
posi_status posi_values_of(int64_t count, const posi_datum *data, posi_value **out,
                           posi_error *err);
/* The session's interpreter. */
struct posi_interp *posi_session_interp(const posi_session *session);

#endif
