/* read.c - Split delimited text into cells, with libcsv. */
#include "io/csv/sheet.h"

#include "base/process.h"

#include <csv.h>
#include <string.h>

typedef struct {
    posi_sheet *sheet;
    struct csv_parser parser;
    posi_sheet_row row;
    uint32_t used; /* of the sheet's text */
    bool open, filled;
    bool counts; /* if it is empty, since it is no comment, nor the rest of a line's end */
    char *line;
    posi_status status;
    posi_error *err;
} splitter;

static void splitter_clear(splitter *self)
{
    csv_free(&self->parser);
    posi_free(self->line);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(splitter, splitter_clear)

/* The length of a cell, less a comma that ends the line after a number such as 0,25. */
static size_t trim_comma(const char *bytes, size_t length)
{
    return length - (length > 1 && bytes[length - 1] == ',' &&
                     posi_sheet_is_comma_number(bytes, length - 1));
}

static void on_cell(void *bytes, size_t length, void *context)
{
    splitter *self = context;
    posi_sheet *sheet = self->sheet;
    bool quoted = self->parser.quoted;
    if (self->status != POSI_OK || (sheet->separator == ' ' && length == 0 && !quoted))
        return;
    self->status = POSI_GROW(sheet->cells, sheet->ncells + 1, self->err);
    if (self->status != POSI_OK)
        return;
    sheet->cells[sheet->ncells++] = (struct posi_sheet_cell){self->used, quoted};
    if (sheet->separator == ';' && !quoted)
        length = trim_comma(bytes, length);
    if (length > 0)
        memcpy(sheet->text + self->used, bytes, length);
    self->used += length + 1;
    self->filled = self->filled || length > 0;
}

static posi_status add_gap(posi_sheet *sheet, const posi_sheet_row *row, posi_error *err)
{
    posi_sheet_gap *last = sheet->ngaps ? &sheet->gaps[sheet->ngaps - 1] : NULL;
    bool blank = row->count == 0;
    if (last && last->row == sheet->nrows && last->blank == blank) {
        last->count++;
        return POSI_OK;
    }
    return POSI_APPEND(sheet->gaps, sheet->ngaps, err,
                       (posi_sheet_gap){row->offset, sheet->nrows, 1, blank});
}

static posi_status end_row(splitter *self, posi_error *err)
{
    posi_sheet *sheet = self->sheet;
    self->row.count = sheet->ncells - self->row.first;
    if (!self->filled) {
        sheet->ncells = self->row.first;
        return self->counts ? add_gap(sheet, &self->row, err) : POSI_OK;
    }
    return POSI_APPEND(sheet->rows, sheet->nrows, err, self->row);
}

static void on_row(int terminator G_GNUC_UNUSED, void *context)
{
    splitter *self = context;
    self->open = false;
    if (self->status == POSI_OK)
        self->status = end_row(self, self->err);
}

static posi_status feed(splitter *self, const char *text, size_t length, posi_error *err)
{
    if (csv_parse(&self->parser, text, length, on_cell, on_row, self) == length)
        return self->status;
    posi_span span = posi_line_span(self->sheet->source, self->row.offset);
    if (csv_error(&self->parser) != CSV_EPARSE)
        return posi_fail_at(err, span, POSI_ELIMIT, "there is no memory for this row");
    posi_fail_at(err, span, POSI_EINPUT, "a quotation mark in this row is out of place");
    return posi_error_note(err,
                           "a cell that holds one must be quoted, with the mark doubled; or "
                           "give the right separator, as in %s",
                           posi_sheet_advise(self->sheet, "separator = \";\"").text);
}

static posi_status feed_line(splitter *self, const char *text, size_t length, posi_error *err)
{
    if (self->sheet->separator == ' ' && memchr(text, '\t', length)) {
        POSI_TRY(POSI_GROW(self->line, length + 1, err));
        memcpy(self->line, text, length);
        self->line[length] = '\0';
        text = g_strdelimit(self->line, "\t", ' ');
    }
    /* libcsv updates its `quoted` only between calls, so a quoted cell gets a call of its own. */
    if (!self->parser.quoted && !memchr(text, '"', length))
        return feed(self, text, length, err);
    const char *end = text + length;
    for (const char *next; (next = memchr(text, self->sheet->separator, end - text));
         text = next + 1) {
        POSI_TRY(feed(self, text, next - text, err));
        POSI_TRY(feed(self, next, 1, err));
    }
    return feed(self, text, end - text, err);
}

/* Above the table a # needs no blank after it, unless it is a cell or a spreadsheet's error. */
static bool is_comment(const posi_sheet *sheet, const char *line, bool above)
{
    if (*line != '#')
        return false;
    if (strchr(" \r\n", line[1]))
        return true;
    /* A number that is too wide for its column. */
    const char *rest = line + strspn(line, "#");
    if (rest > line + 2 && *rest != ' ' && *rest == sheet->separator &&
        (g_ascii_isdigit(rest[1]) || rest[1] == '-'))
        return false;
    const char *after = line + 1 + strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0");
    return above && line[1] != sheet->separator && strncmp(line, "#N/A", 4) != 0 &&
           (after == line + 1 || (*after != '!' && *after != '?'));
}

/* Within CR LF, or the CR CR LF that Python's csv module may write on Windows. */
static bool is_within_line_end(const posi_sheet *sheet, const char *at)
{
    return at > sheet->source->text && at[-1] == '\r' && at[*at == '\r'] == '\n';
}

static posi_status split(posi_sheet *sheet, const char *at, posi_error *err)
{
    g_auto(splitter) self = {.sheet = sheet, .err = err};
    csv_init(&self.parser, CSV_STRICT | CSV_REPALL_NL);
    csv_set_delim(&self.parser, sheet->separator);
    csv_set_blk_size(&self.parser, 1 << 16);
    POSI_TRY(POSI_NEW(sheet->text, sheet->source->length + 2, err));
    for (const char *end; *at; at = end + (*end != '\0')) {
        POSI_TRY(posi_poll(err));
        end = at + strcspn(at, "\r\n");
        if (!self.open) {
            bool above = sheet->nrows == 0 || sheet->rows[sheet->nrows - 1].comment;
            bool comment = is_comment(sheet, at, above);
            if (comment && (!above || memchr(at, '"', end - at)))
                continue;
            self.row = (posi_sheet_row){at - sheet->source->text, sheet->ncells, 0, comment};
            self.open = true;
            self.filled = false;
            self.counts = !comment && !is_within_line_end(sheet, at);
            at += comment;
        }
        POSI_TRY(feed_line(&self, at, end - at, err));
        POSI_TRY(feed(&self, *end ? end : "\n", 1, err));
    }
    if (self.open)
        return posi_fail_at(err, posi_line_span(sheet->source, self.row.offset), POSI_EINPUT,
                            "a quotation mark in this row is never closed");
    while (sheet->body < sheet->nrows && sheet->rows[sheet->body].comment)
        sheet->body++;
    return POSI_OK;
}

static const char *next_line(const char *at)
{
    at += strcspn(at, "\r\n");
    return at + (at[0] == '\r' && at[1] == '\n') + (*at != '\0');
}

static void drop_blank_lines(posi_sheet *sheet)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < sheet->ngaps; i++)
        if (!sheet->gaps[i].blank || (sheet->width == 1 && sheet->gaps[i].row < sheet->nrows))
            sheet->gaps[kept++] = sheet->gaps[i];
    sheet->ngaps = kept;
}

posi_status posi_sheet_read(const posi_source *source, const posi_sheet_options *options,
                            posi_sheet *out, posi_error *err)
{
    *out =
        (posi_sheet){.source = source, .separator = options->separator, .loaded = options->loaded};
    const char *at = source->text, *bad;
    if (!g_utf8_validate_len(at, source->length, &bad)) {
        posi_span span = {source, bad - at, bad - at};
        return posi_fail(err, POSI_EINPUT, "line %d of %s is not UTF-8 text; save it as CSV UTF-8",
                         posi_span_place(span).line, source->path);
    }
    /* Excel's way to name the separator. */
    if (g_str_has_prefix(at, "sep=") && strcspn(at, "\r\n") == strlen("sep=;")) {
        out->separator = out->separator ? out->separator : at[strlen("sep=")];
        at = options->skip ? at : next_line(at);
    }
    for (int64_t i = 0; i < options->skip && *at; i++)
        at = next_line(at);
    bool guessed = !out->separator;
    if (guessed)
        out->separator = posi_sheet_find_separator(at);
    POSI_TRY(split(out, at, err));
    bool doubtful = guessed && out->separator == ',';
    if (doubtful && options->point == ',' && posi_sheet_may_be_column(out)) {
        posi_sheet_clear(out);
        *out = (posi_sheet){.source = source, .separator = ';', .loaded = options->loaded};
        POSI_TRY(split(out, at, err));
    } else if (doubtful && options->point != '.') {
        POSI_TRY(posi_sheet_check_commas(out, err));
    }
    POSI_TRY(posi_sheet_find_layout(out, options, err));
    drop_blank_lines(out);
    return POSI_OK;
}
