/* syntax.h - Statements of a .pomdp file, on their way from the grammar to the reader. */
#ifndef POSI_IO_POMDP_SYNTAX_H
#define POSI_IO_POMDP_SYNTAX_H
#include "base/memory.h"

#include <setjmp.h>

typedef enum {
    POSI_POMDP_NAME,
    POSI_POMDP_INTEGER, /* only digits, so it may be an index */
    POSI_POMDP_NUMBER,
    POSI_POMDP_STAR
} posi_pomdp_kind;

typedef struct {
    posi_pomdp_kind kind;
    uint32_t begin, end;
    double number;
} posi_pomdp_word;

/* `head qualifier : field : field ... data`. The first word after the colon counts as a field. */
typedef struct {
    posi_pomdp_word head;
    posi_pomdp_word qualifier; /* `include` or `exclude`; empty if there is none */
    posi_pomdp_word *words;    /* the fields, then the data */
    size_t nfields, count;
} posi_pomdp_statement;

typedef posi_status (*posi_pomdp_take)(void *context, const posi_pomdp_statement *statement,
                                       posi_error *err);

/* Call `take` for each statement in turn. Only one is in memory at a time. */
posi_status posi_pomdp_parse(const posi_source *source, posi_pomdp_take take, void *context,
                             posi_error *err);

/* What the scanner and the parser share. */
typedef struct {
    const posi_source *source;
    posi_pomdp_take take;
    void *context;
    posi_error *err;
    posi_pomdp_statement statement;
    uint32_t offset;
    bool after_colon;
    void *scanner;
    jmp_buf fatal;
} posi_pomdp_parser;

#endif
