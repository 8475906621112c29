/* sheet.h - Delimited text, as spreadsheets and numerical programs save it. */
#ifndef POSI_IO_CSV_SHEET_H
#define POSI_IO_CSV_SHEET_H
#include "base/memory.h"

typedef enum { POSI_SHEET_GUESS, POSI_SHEET_YES, POSI_SHEET_NO } posi_sheet_choice;

/* Zeros leave everything to be told from the file. */
typedef struct {
    char separator; /* a space means any run of blanks */
    char point;     /* the decimal mark */
    bool has_skip;
    int64_t skip; /* lines above the table */
    posi_sheet_choice header, labels, keep_empty;
    bool loaded; /* by a caller that takes none of these, so advice must name read_csv */
} posi_sheet_options;

typedef struct {
    uint32_t offset;       /* in the source */
    uint32_t first, count; /* of its cells, some of which are filled */
    bool comment;          /* a # line above the table, without the # */
} posi_sheet_row;

/* A run of rows in which no cell is filled. */
typedef struct {
    uint32_t offset; /* in the source */
    uint32_t row;    /* the one that follows, or nrows */
    uint32_t count;
    bool blank; /* the lines have no separator either */
} posi_sheet_gap;

typedef struct {
    const posi_source *source;
    char separator, point;
    bool loaded; /* as in the options */
    uint32_t nrows, ncells, ngaps;
    posi_sheet_row *rows;
    posi_sheet_gap *gaps;
    uint32_t body;  /* the first row below any titles and comments */
    uint32_t width; /* the usual number of cells in a row */
    struct posi_sheet_cell {
        uint32_t begin : 31, quoted : 1;
    } * cells;
    char *text;
} posi_sheet;

/* Split a source, which the sheet borrows. Titles get a warning. Empty rows go to `gaps`; a blank
 * line is one only in a single column, and not at its end. */
posi_status posi_sheet_read(const posi_source *source, const posi_sheet_options *options,
                            posi_sheet *out, posi_error *err);
void posi_sheet_clear(posi_sheet *sheet);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_sheet, posi_sheet_clear)

/* A cell past the end of its row is empty. */
const char *posi_sheet_text(const posi_sheet *sheet, uint32_t row, uint32_t column);
bool posi_sheet_quoted(const posi_sheet *sheet, uint32_t row, uint32_t column);
/* Whether the cell is a finite number. `out` may be NULL. */
bool posi_sheet_number(const posi_sheet *sheet, uint32_t row, uint32_t column, double *out);
/* Whether it is filled, with something other than a number. */
bool posi_sheet_is_word(const posi_sheet *sheet, uint32_t row, uint32_t column);
/* Whether the text is empty, or a word for a missing value such as NA. */
bool posi_sheet_is_missing(const char *text);
/* Whether it is what a spreadsheet shows for a failed formula, such as #DIV/0!. */
bool posi_sheet_is_fault(const char *text);
/* The cells up to the last filled one. */
uint32_t posi_sheet_extent(const posi_sheet *sheet, uint32_t row);
posi_span posi_sheet_span(const posi_sheet *sheet, uint32_t row);
/* The first gap that is just above `row` or further down, or NULL. */
const posi_sheet_gap *posi_sheet_next_gap(const posi_sheet *sheet, uint32_t row);

/* For messages: how to give an argument such as "skip = N", and how to choose between two. */
typedef struct {
    char text[128];
} posi_sheet_advice;
posi_sheet_advice posi_sheet_advise(const posi_sheet *sheet, const char *argument);
posi_sheet_advice posi_sheet_say_which(const posi_sheet *sheet, const char *one, const char *other);

/* For read.c: settle the separator before splitting `text`, and the rest afterwards. */
char posi_sheet_find_separator(const char *text);
posi_status posi_sheet_find_layout(posi_sheet *sheet, const posi_sheet_options *options,
                                   posi_error *err);
/* Whether the bytes, which need no NUL, are a number if the decimal mark is a comma. */
bool posi_sheet_is_comma_number(const char *bytes, size_t length);
/* Whether a file that was split at commas may be one column of numbers with decimal commas. */
bool posi_sheet_may_be_column(const posi_sheet *sheet);
/* Warn or fail where commas that were taken for separators may be decimal marks. */
posi_status posi_sheet_check_commas(const posi_sheet *sheet, posi_error *err);
/* Warn of a comment that may be the first row. */
void posi_sheet_check_comments(const posi_sheet *sheet);
/* Read a number whose thousands may be set off by the mark that is not `point`. */
bool posi_sheet_parse(const char *text, size_t length, char point, double *out);

/* Whether a name needs quotes, so as not to pass for a bad cell of data. */
bool posi_sheet_is_doubtful_name(const char *text);
/* The first row looks like a header. Warn or fail where it may be data with a bad cell. */
posi_status posi_sheet_check_header(const posi_sheet *sheet, posi_error *err);

/* The numbers, row by row, without row and column labels. The caller frees `out` (posi_free). */
posi_status posi_sheet_matrix(const posi_sheet *sheet, const posi_sheet_options *options,
                              double **out, int64_t *rows, int64_t *columns, posi_error *err);

#endif
