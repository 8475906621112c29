/* archive.h - A compiled model as JSON, to the last bit, for saved policies and results. */
#ifndef POSI_MODEL_ARCHIVE_H
#define POSI_MODEL_ARCHIVE_H
#include "model/model.h"

#include <jansson.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(json_t, json_decref)

posi_status posi_model_pack(const posi_model *model, json_t **out, posi_error *err);
/* Checks all that it reads, since the object may come from a damaged file. */
posi_status posi_model_unpack(const json_t *object, posi_model **out, posi_error *err);

/* A label as the JSON value of its type, or NULL if memory runs out; and back, with lists in
 * `arena` and strings borrowed. */
json_t *posi_label_pack(posi_label label);
posi_status posi_label_unpack(const json_t *json, posi_arena *arena, posi_label *out,
                              posi_error *err);

/* The word for a kind of variable in an archive, or NULL if that kind is never declared. */
const char *posi_archive_kind(posi_kind kind);

#endif
