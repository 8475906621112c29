/* csv_calls.c - read_csv and read_matrix. */
#include "base/limits.h"
#include "base/source.h"
#include "builtins/data/csv.h"

#include <string.h>

static posi_status read_mark(posi_call *call, const char *name, const char *marks,
                             const char *wanted, char *out, posi_error *err)
{
    const char *text = NULL;
    POSI_TRY(posi_arg_string(call, name, &text, err));
    if (text && (strlen(text) != 1 || !strchr(marks, *text)))
        return posi_arg_wrong(call, name, wanted, err);
    *out = text ? *text : '\0';
    return POSI_OK;
}

static posi_status read_choice(posi_call *call, const char *name, posi_sheet_choice *out,
                               posi_error *err)
{
    bool truth = false;
    POSI_TRY(posi_arg_bool(call, name, &truth, err));
    if (posi_arg_given(call, name))
        *out = truth ? POSI_SHEET_YES : POSI_SHEET_NO;
    return POSI_OK;
}

static posi_status read_layout(posi_call *call, posi_sheet_options *options, posi_error *err)
{
    POSI_TRY(read_mark(call, "separator", ",;\t |:", "one of \",\" \";\" \"\\t\" \" \" \"|\" \":\"",
                       &options->separator, err));
    POSI_TRY(read_mark(call, "decimal", ".,", "\".\" or \",\"", &options->point, err));
    options->has_skip = posi_arg_given(call, "skip");
    POSI_TRY(posi_arg_whole(call, "skip", 0, POSI_MAX_SOURCE, &options->skip, err));
    POSI_TRY(read_choice(call, "keep_empty", &options->keep_empty, err));
    return read_choice(call, "header", &options->header, err);
}

static posi_status read_source(posi_call *call, posi_source **out, posi_error *err)
{
    const char *name;
    POSI_TRY(posi_arg_string(call, "path", &name, err));
    g_autofree char *path = posi_call_path(call, name);
    return posi_source_read(path, out, err);
}

posi_status posi_csv_load(posi_call *call, const posi_sheet_options *options, posi_value *out,
                          posi_error *err)
{
    g_autoptr(posi_source) source = NULL;
    g_auto(posi_sheet) sheet = {0};
    POSI_TRY(read_source(call, &source, err));
    POSI_TRY(posi_sheet_read(source, options, &sheet, err));
    return posi_csv_table(&sheet, options, out, err);
}

static posi_status call_read_csv(posi_call *call, posi_value *out, posi_error *err)
{
    posi_sheet_options options = {0};
    POSI_TRY(read_layout(call, &options, err));
    return posi_csv_load(call, &options, out, err);
}

static posi_status call_read_matrix(posi_call *call, posi_value *out, posi_error *err)
{
    posi_sheet_options options = {0};
    g_autoptr(posi_source) source = NULL;
    g_auto(posi_sheet) sheet = {0};
    posi_auto double *numbers = NULL;
    int64_t rows, columns;
    POSI_TRY(read_layout(call, &options, err));
    POSI_TRY(read_choice(call, "labels", &options.labels, err));
    POSI_TRY(read_source(call, &source, err));
    POSI_TRY(posi_sheet_read(source, &options, &sheet, err));
    POSI_TRY(posi_sheet_matrix(&sheet, &options, &numbers, &rows, &columns, err));
    posi_sheet_clear(&sheet);
    return posi_list_matrix(numbers, rows, columns, out, err);
}

const posi_builtin posi_builtins_csv[] = {
    {"read_csv",
     "path, separator = none, decimal = none, skip = none, header = none, keep_empty = none",
     call_read_csv, POSI_READS_FILES,
     "A table from delimited text. Columns such as ch[2] become one list, and an empty cell is "
     "none. `keep_empty` says whether rows of empty cells are data, such as the steps of a trace, "
     "or spacers. The other arguments settle a layout that the file leaves open."},
    {"read_matrix",
     "path, separator = none, decimal = none, skip = none, header = none, labels = none, "
     "keep_empty = none",
     call_read_matrix, POSI_READS_FILES,
     "A matrix from delimited text, without its title, its row of column names (`header`) or its "
     "column of row names (`labels`). Empty rows are left out with a warning; `keep_empty = false` "
     "says that they are spacers, and true makes them an error."},
    {0}};
