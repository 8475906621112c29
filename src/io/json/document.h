/* document.h - Read and write a whole file of JSON. `what` is as in "policy". */
#ifndef POSI_IO_JSON_DOCUMENT_H
#define POSI_IO_JSON_DOCUMENT_H
#include "base/source.h"
#include "model/archive.h"

/* One that as yet only names its format, the format's version and posi's. */
json_t *posi_document_new(const char *format, int version);
posi_status posi_document_read(const posi_source *source, const char *what, json_t **out,
                               posi_error *err);
/* `remedy` says how to make one that is too large smaller. The caller frees the text. */
posi_status posi_document_text(const json_t *document, const char *what, const char *remedy,
                               char **out, posi_error *err);
/* The same to a file, atomically. */
posi_status posi_document_write(const json_t *document, const char *path, const char *what,
                                const char *remedy, posi_error *err);
/* Fail unless its version is from 1 to `latest`. */
posi_status posi_document_check_version(const json_t *document, const char *what, int latest,
                                        posi_error *err);

#endif
