/* array.h - A model's array as a value: a list, or lists within lists.
 * `indices` are as in posi_var: each from 1, and then 0. */
#ifndef POSI_LANG_VALUE_ARRAY_H
#define POSI_LANG_VALUE_ARRAY_H
#include "lang/value/value.h"

/* Add the next member of one of the innermost lists, TAKING `item`; in place if nothing else holds
 * the array. It may start as none, and rows that are skipped are empty. */
posi_status posi_array_add(posi_value *array, const int32_t *indices, posi_value item,
                           posi_error *err);
/* The same for an array that is a record's field; or, without `indices`, set the field itself. */
posi_status posi_array_set_field(posi_value *record, const char *key, const int32_t *indices,
                                 posi_value item, posi_error *err);
/* Whether the array has a member, or a row, at these indices. If so, it is borrowed. */
bool posi_array_find(posi_value array, const int32_t *indices, posi_value *out);
/* How many members it has, `depth` lists down; -1 if it is not lists that far. */
int64_t posi_array_count(posi_value array, int32_t depth);

#endif
