/* show.h - Values as text for people. Nothing here ends with a line break.
 * The calls fail, leaving part of the text, on Ctrl-C or if it would not fit in memory. */
#ifndef POSI_BUILTINS_CORE_SHOW_H
#define POSI_BUILTINS_CORE_SHOW_H
#include "lang/value/value.h"

/* As `print` shows it: a record's own display, a laid-out table, matrix or record, or one line. */
posi_status posi_show(GString *text, posi_value value, posi_error *err);
/* On one line, much as it would be written. Unless `quoted`, a string has quotes only where it is
 * an item that could be misread without them. */
posi_status posi_show_inline(GString *text, posi_value value, bool quoted, posi_error *err);
/* The columns that `text` takes on a terminal. */
size_t posi_show_width(const char *text);
/* Call this between appends to a text that grows with the input, before adding `more` bytes. */
posi_status posi_show_reserve(const GString *text, size_t more, posi_error *err);

/* What `print` does with its arguments: one setting for the process, like standard output. */
typedef enum { POSI_PRINT_TEXT, POSI_PRINT_JSON, POSI_PRINT_ASIDE } posi_print_mode;
/* POSI_PRINT_JSON writes a line of JSON for each call; POSI_PRINT_ASIDE, text on standard error. */
void posi_print_set_mode(posi_print_mode mode);
/* Write the text and a line break to the context's listener or to standard output, and fail if
 * they could not be written. */
posi_status posi_print_line(const GString *text, posi_error *err);

#endif
