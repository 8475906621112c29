/* source.h - Read and keep users' text. */
#ifndef POSI_BASE_SOURCE_H
#define POSI_BASE_SOURCE_H
#include "base/error.h"

/* Read a file or a pipe of at most POSI_MAX_SOURCE bytes. The bytes are not validated. */
posi_status posi_source_read(const char *path, posi_source **out, posi_error *err);
posi_status posi_source_new(const char *name, const char *text, size_t length, posi_source **out,
                            posi_error *err);
posi_source *posi_source_ref(const posi_source *object);
void posi_source_unref(posi_source *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_source, posi_source_unref)

#endif
