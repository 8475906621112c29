/* size.h - What it takes to read a text of JSON, judged without parsing it. */
#ifndef POSI_IO_JSON_SIZE_H
#define POSI_IO_JSON_SIZE_H
#include "base/error.h"

typedef struct {
    double bytes;  /* of memory for Jansson's tree */
    int64_t depth; /* of its arrays and objects */
} posi_json_size;

posi_json_size posi_json_measure(const char *text, size_t length);
/* For a file that has been written: warn if reading it would pass the memory limit. */
void posi_json_warn_unreadable(const char *path, const char *text, size_t length);

#endif
