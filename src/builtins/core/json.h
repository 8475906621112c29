/* json.h - Values as JSON.
 *
 * Numbers keep full precision. JSON has no infinite numbers, so they become the strings "Infinity",
 * "-Infinity" and "NaN", which Python's float() and JavaScript's Number() read. none is null. A
 * distribution is a list of {"value", "probability"}. A function, model or handle is the string
 * that `print` shows. */
#ifndef POSI_BUILTINS_CORE_JSON_H
#define POSI_BUILTINS_CORE_JSON_H
#include "lang/value/value.h"

#include <jansson.h>

/* Append the value, on one line. Fails, leaving part of it, if it would not fit in memory. */
posi_status posi_json_append(GString *text, posi_value value, posi_error *err);
/* The caller releases `out` with json_decref. */
posi_status posi_value_to_json(posi_value value, json_t **out, posi_error *err);
/* Objects become records, and the three strings above become numbers. */
posi_status posi_value_from_json(json_t *json, posi_value *out, posi_error *err);

#endif
