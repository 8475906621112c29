/* csv_read.c - A table from the cells of a delimited file. */
#include "builtins/data/csv.h"

#include "base/limits.h"
#include "base/process.h"

#include <string.h>

static const uint32_t EMPTY_ROW = UINT32_MAX;

typedef struct {
    const posi_sheet *sheet;
    int64_t header; /* its row, or -1 */
    uint32_t top, width;
    uint32_t shift;     /* 1 if the header has no cell above the rows' names, as R writes it */
    bool plain_numbers; /* some number has no quotes, so quotes mark text */
    posi_value *above;  /* by column: the last string, which the next row may share */
    bool *warned, *has_number; /* by column */
    const posi_column *root;
    posi_keys *keys;
    posi_value *fields;
    guint nfields;
} reader;

static void reader_clear(reader *self)
{
    posi_values_unref(self->above, self->width);
    posi_values_unref(self->fields, self->nfields);
    POSI_FREE(self->above, self->warned, self->has_number, self->fields);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(reader, reader_clear)

static const char *unguarded(const char *text)
{
    return text + (*text == '\'' && posi_csv_is_disguised(text));
}

static bool is_name(const posi_sheet *sheet, uint32_t row, uint32_t column)
{
    posi_value unused;
    if (posi_sheet_quoted(sheet, row, column))
        return posi_sheet_is_word(sheet, row, column);
    return posi_sheet_is_word(sheet, row, column) &&
           !posi_csv_special(posi_sheet_text(sheet, row, column), &unused);
}

/* A header is all names, or has a name where the next row has a number. */
static posi_status find_header(const posi_sheet *sheet, bool *header, posi_error *err)
{
    uint32_t top = sheet->body, names = 0, filled = 0;
    *header = false;
    for (uint32_t i = 0; i < sheet->rows[top].count; i++) {
        bool name = is_name(sheet, top, i);
        names += name;
        filled += *posi_sheet_text(sheet, top, i) != '\0';
        *header = *header ||
                  (name && top + 1 < sheet->nrows && posi_sheet_number(sheet, top + 1, i, NULL));
    }
    *header = *header || names == filled;
    if (*header)
        return posi_sheet_check_header(sheet, err);
    if (names == 0 && *posi_sheet_text(sheet, top, 0))
        return POSI_OK;
    posi_fail_at(err, posi_sheet_span(sheet, top), POSI_EINPUT,
                 "this row may name the columns or be the first of the table");
    return posi_error_note(err, "%s",
                           posi_sheet_say_which(sheet, "header = true", "header = false").text);
}

static posi_status find_rows(reader *self, posi_sheet_choice choice, posi_error *err)
{
    const posi_sheet *sheet = self->sheet;
    uint32_t body = sheet->body;
    bool header = choice == POSI_SHEET_YES;
    if (choice == POSI_SHEET_GUESS)
        POSI_TRY(find_header(sheet, &header, err));
    self->top = body + header;
    self->header = header ? (int64_t)body : -1;
    /* NumPy writes the header as a comment. */
    if (!header && choice == POSI_SHEET_GUESS && body > 0 && sheet->rows[body - 1].comment &&
        sheet->rows[body - 1].count == sheet->width)
        self->header = body - 1;
    uint32_t named = header ? sheet->rows[body].count : sheet->width, longer = 0;
    self->width = posi_sheet_extent(sheet, body);
    for (uint32_t row = self->top; row < sheet->nrows; row++) {
        uint32_t extent = posi_sheet_extent(sheet, row);
        self->width = MAX(self->width, extent);
        longer += extent > named;
    }
    self->shift = header && longer == sheet->nrows - self->top && longer > 0 &&
                  posi_sheet_quoted(sheet, self->top, 0);
    for (uint32_t row = self->top; row < sheet->nrows; row++) {
        uint32_t count = sheet->rows[row].count, wanted = named + self->shift;
        if (posi_sheet_extent(sheet, row) <= wanted && count >= self->width)
            continue;
        if (count < self->width && self->width > wanted)
            continue;
        posi_fail_at(err, posi_sheet_span(sheet, row), POSI_EINPUT,
                     "this row has %u cell%s, but the %s %u", count, count == 1 ? "" : "s",
                     header ? "header has" : "others have", wanted);
        return posi_error_note(err,
                               "an empty cell keeps its separator, and a cell that holds the "
                               "separator needs quotes; %s and %s set the layout",
                               posi_sheet_advise(sheet, "separator = ...").text,
                               posi_sheet_advise(sheet, "skip = N").text);
    }
    return POSI_OK;
}

/* Where the indices start in a name such as m[1][2]; its length if it has none. */
static size_t stem_length(const char *name)
{
    size_t length = strlen(name);
    for (int depth = 1; depth < POSI_MAX_NESTING / 2 && length > 0 && name[length - 1] == ']';
         depth++) {
        size_t digit = length - 1;
        while (digit > 0 && g_ascii_isdigit(name[digit - 1]))
            digit--;
        if (digit == length - 1 || digit < 2 || name[digit - 1] != '[')
            break;
        length = digit - 1;
    }
    return length;
}

static posi_status add_column(posi_column *root, const char *name, uint32_t cell, int64_t *count,
                              posi_error *err)
{
    size_t length = stem_length(name);
    g_autofree char *stem = g_strndup(name, length);
    posi_column *column;
    POSI_TRY(posi_column_field(root, stem, count, &column, err));
    for (char *at = (char *)name + length; *at; at++) {
        int64_t index = g_ascii_strtoll(at + 1, &at, 10);
        if (index == 0)
            return posi_fail(err, POSI_EINPUT,
                             "there is a column %s, but arrays are numbered from 1", name);
        POSI_TRY(posi_column_item(column, index - 1, count, &column, err));
    }
    if (column->cell >= 0)
        return posi_fail(err, POSI_EINPUT, "two columns are called %s; rename one", name);
    column->cell = cell;
    return POSI_OK;
}

static bool is_empty_column(const reader *self, uint32_t column)
{
    for (uint32_t row = self->top; row < self->sheet->nrows; row++)
        if (*posi_sheet_text(self->sheet, row, column))
            return false;
    return true;
}

static posi_status find_columns(const reader *self, posi_column *root, posi_error *err)
{
    int64_t count = 0;
    for (uint32_t i = 0; i < self->width; i++) {
        bool named = self->header >= 0 && i >= self->shift;
        const char *name =
            named ? unguarded(posi_sheet_text(self->sheet, self->header, i - self->shift)) : "";
        if (!*name && is_empty_column(self, i))
            continue;
        g_autofree char *numbered = g_strdup_printf("column%u", i + 1);
        if (add_column(root, *name ? name : numbered, i, &count, err) != POSI_OK)
            return posi_error_locate(err, posi_sheet_span(self->sheet, MAX(self->header, 0)));
    }
    return POSI_OK;
}

static posi_status find_numbers(reader *self, posi_error *err)
{
    POSI_TRY(POSI_NEW(self->has_number, self->width, err));
    for (uint32_t row = self->top; row < self->sheet->nrows; row++)
        for (uint32_t i = 0; i < self->width; i++) {
            bool quoted = posi_sheet_quoted(self->sheet, row, i);
            if ((!self->has_number[i] || (!self->plain_numbers && !quoted)) &&
                posi_sheet_number(self->sheet, row, i, NULL)) {
                self->has_number[i] = true;
                self->plain_numbers = self->plain_numbers || !quoted;
            }
        }
    return POSI_OK;
}

/* Such as 12 kg or 5%, but not a date or a time. */
static bool is_near_number(const char *text)
{
    text += strspn(text, "+-.$(");
    const char *rest = text + strspn(text, "0123456789");
    return rest > text && !(*rest && strchr("-/:", *rest) && g_ascii_isdigit(rest[1]));
}

/* Text that may be meant as a number must not pass unnoticed. */
static void warn_of_text(reader *self, uint32_t row, uint32_t column, const char *text)
{
    if (self->warned[column] || !(self->has_number[column] || is_near_number(text)) ||
        (self->plain_numbers && posi_sheet_quoted(self->sheet, row, column)))
        return;
    self->warned[column] = true;
    posi_warn_at(posi_sheet_span(self->sheet, row),
                 "\"%s\" in column %u is not a number; keeping it and "
                 "others like it as text",
                 text, column + 1);
}

static posi_status read_cell(reader *self, uint32_t row, uint32_t column, posi_value *out,
                             posi_error *err)
{
    const posi_sheet *sheet = self->sheet;
    const char *text = posi_sheet_text(sheet, row, column);
    bool is_text = self->plain_numbers && posi_sheet_quoted(sheet, row, column);
    double number;
    if ((!is_text || strchr(text, ',')) && posi_sheet_number(sheet, row, column, &number)) {
        *out = posi_number(number);
        return POSI_OK;
    }
    if ((!is_text || !*text) && posi_csv_special(text, out))
        return POSI_OK;
    text = unguarded(text);
    posi_value *above = &self->above[column];
    if (above->type != POSI_STRING || strcmp(posi_string_text(*above), text) != 0) {
        warn_of_text(self, row, column, text);
        posi_value_clear(above);
        POSI_TRY(posi_string_new(text, -1, above, err));
    }
    *out = posi_value_ref(*above);
    return POSI_OK;
}

/* A field may have both a column of its own and columns for items; the filled ones count. */
static posi_status read_value(reader *self, uint32_t row, const posi_column *column,
                              posi_value *out, posi_error *err)
{
    g_auto(posi_value) own = {0};
    g_auto(posi_value) list = {0};
    if (column->cell >= 0 && row != EMPTY_ROW)
        POSI_TRY(read_cell(self, row, (uint32_t)column->cell, &own, err));
    bool filled = false;
    if (column->items)
        POSI_TRY(posi_list_new(column->items->len, &list, err));
    for (guint i = 0; column->items && i < column->items->len; i++) {
        posi_value item;
        POSI_TRY(read_value(self, row, column->items->pdata[i], &item, err));
        filled = filled || item.type != POSI_NONE;
        POSI_TRY(posi_list_push(&list, item, err));
    }
    if (filled && own.type != POSI_NONE)
        return posi_fail_at(err, posi_sheet_span(self->sheet, row), POSI_EINPUT,
                            "this row fills both column %d and the columns of its items",
                            (int)column->cell + 1);
    *out = posi_value_steal(filled || column->cell < 0 ? &list : &own);
    return POSI_OK;
}

static posi_status make_keys(const GPtrArray *fields, posi_keys **out, posi_error *err)
{
    POSI_SCRATCH(const char *, names, fields->len, err);
    for (guint i = 0; i < fields->len; i++)
        names[i] = ((posi_column *)fields->pdata[i])->name;
    return posi_keys_new(names, (int32_t)fields->len, out, err);
}

static posi_status add_record(reader *self, uint32_t row, posi_value *table, posi_error *err)
{
    POSI_TRY(posi_poll(err));
    for (guint i = 0; i < self->nfields; i++)
        POSI_TRY(read_value(self, row, self->root->fields->pdata[i], &self->fields[i], err));
    posi_value record;
    POSI_TRY(posi_record_new(self->keys, self->fields, &record, err));
    return posi_list_push(table, record, err);
}

static posi_status add_records(reader *self, bool keep_empty, posi_value *table, posi_error *err)
{
    const posi_sheet *sheet = self->sheet;
    const posi_sheet_gap *gap = keep_empty ? posi_sheet_next_gap(sheet, self->top) : NULL;
    for (uint32_t row = self->top; row <= sheet->nrows; row++) {
        for (; gap && gap < sheet->gaps + sheet->ngaps && gap->row == row; gap++)
            for (uint32_t i = 0; i < gap->count; i++)
                POSI_TRY(add_record(self, EMPTY_ROW, table, err));
        if (row < sheet->nrows)
            POSI_TRY(add_record(self, row, table, err));
    }
    return POSI_OK;
}

static int64_t find_step_column(const reader *self)
{
    for (uint32_t i = self->shift; self->header >= 0 && i < self->width; i++)
        if (!g_ascii_strcasecmp(posi_sheet_text(self->sheet, self->header, i - self->shift),
                                "step"))
            return i;
    return -1;
}

/* Leaving out an empty row moves no later one in time if the next row gives its step. */
static void warn_of_gaps(const reader *self)
{
    const posi_sheet *sheet = self->sheet;
    int64_t step = find_step_column(self);
    uint32_t count = 0, offset = 0;
    for (uint32_t i = 0; i < sheet->ngaps; i++) {
        const posi_sheet_gap *gap = &sheet->gaps[i];
        if (gap->row < self->top ||
            (step >= 0 && posi_sheet_number(sheet, MIN(gap->row, sheet->nrows - 1), step, NULL)))
            continue;
        offset = count ? offset : gap->offset;
        count += gap->count;
    }
    if (count > 0)
        posi_warn_at(posi_line_span(sheet->source, offset),
                     "leaving out %u empty row%s; in a trace such rows are steps in which nothing "
                     "was seen. Say read_csv(path, keep_empty = true) to keep them, or keep_empty "
                     "= false if they are spacers",
                     count, count == 1 ? "" : "s, from this one on");
}

posi_status posi_csv_table(const posi_sheet *sheet, const posi_sheet_options *options,
                           posi_value *out, posi_error *err)
{
    if (sheet->body == sheet->nrows)
        return posi_fail(err, POSI_EINPUT, "%s holds no table", sheet->source->path);
    g_autoptr(posi_column) root = posi_column_new();
    g_autoptr(posi_keys) keys = NULL;
    g_auto(reader) self = {.sheet = sheet, .root = root};
    g_auto(posi_value) table = {0};
    POSI_TRY(find_rows(&self, options->header, err));
    POSI_TRY(find_columns(&self, root, err));
    POSI_TRY(make_keys(root->fields, &keys, err));
    self.keys = keys;
    POSI_TRY(POSI_NEW(self.above, self.width, err));
    POSI_TRY(POSI_NEW(self.warned, self.width, err));
    POSI_TRY(find_numbers(&self, err));
    POSI_TRY(POSI_NEW(self.fields, root->fields->len, err));
    self.nfields = root->fields->len;
    if (options->keep_empty == POSI_SHEET_GUESS)
        warn_of_gaps(&self);
    POSI_TRY(posi_list_new(sheet->nrows - self.top, &table, err));
    POSI_TRY(add_records(&self, options->keep_empty == POSI_SHEET_YES, &table, err));
    *out = posi_value_steal(&table);
    return POSI_OK;
}
