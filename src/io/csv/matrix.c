/* matrix.c - A matrix from delimited text, without its labels. */
#include "io/csv/sheet.h"

#include "base/process.h"

#include <math.h>

/* Where the numbers are. */
typedef struct {
    uint32_t top, left, right;
} region;

/* Whether `count` cells along a row or a column are 0, 1, 2... or 1, 2, 3... */
static bool counts_up(const posi_sheet *sheet, uint32_t row, uint32_t column, bool along_row,
                      uint32_t count)
{
    double first = 0, number;
    for (uint32_t i = 0; i < count; i++) {
        if (!posi_sheet_number(sheet, along_row ? row : row + i, along_row ? column + i : column,
                               &number))
            return false;
        first = i == 0 ? number : first;
        if (number != first + i)
            return false;
    }
    return count >= 2 && (first == 0 || first == 1);
}

static bool has_fraction(const posi_sheet *sheet, uint32_t top)
{
    double number;
    for (uint32_t row = top; row < sheet->nrows; row++)
        for (uint32_t i = 0; i < sheet->rows[row].count; i++)
            if (posi_sheet_number(sheet, row, i, &number) && number != floor(number))
                return true;
    return false;
}

/* A word that could name a row or a column, unlike a missing value or a mistyped number. */
static bool is_label(const posi_sheet *sheet, uint32_t row, uint32_t column)
{
    static const char *const infinite[] = {"Inf", "inf", "-Inf", "-inf", NULL};
    const char *text = posi_sheet_text(sheet, row, column);
    char *rest;
    g_ascii_strtod(text, &rest);
    return posi_sheet_is_word(sheet, row, column) && !posi_sheet_is_missing(text) &&
           !posi_sheet_is_fault(text) && !g_strv_contains(infinite, text) &&
           (rest == text || g_ascii_isalpha(*text) || g_ascii_isalpha(rest[*rest == ' ']));
}

static posi_status find_header(const posi_sheet *sheet, uint32_t right, bool *header,
                               posi_error *err)
{
    uint32_t top = sheet->body, extent = posi_sheet_extent(sheet, top), words = 0;
    for (uint32_t i = extent > 1; i < extent; i++)
        words += is_label(sheet, top, i);
    *header = words == extent - (extent > 1);
    if (*header || top + 1 == sheet->nrows)
        return POSI_OK;
    bool corner = !*posi_sheet_text(sheet, top, 0) || is_label(sheet, top, 0);
    if (!counts_up(sheet, top, corner, true, extent - corner))
        return POSI_OK;
    bool named_rows = is_label(sheet, top + 1, 0) && *posi_sheet_text(sheet, top, 0);
    *header = corner ? !named_rows : extent + 1 == right;
    if (*header || !has_fraction(sheet, top + 1))
        return POSI_OK;
    posi_fail_at(err, posi_sheet_span(sheet, top), POSI_EINPUT,
                 "this row counts upwards, so it may number the columns or be part of the matrix");
    return posi_error_note(err, "say which with header = true or header = false");
}

static posi_status find_labels(const posi_sheet *sheet, region area, bool *labels, posi_error *err)
{
    uint32_t words = 0, count = sheet->nrows - area.top, above = sheet->body;
    for (uint32_t row = area.top; row < sheet->nrows; row++)
        words += is_label(sheet, row, 0);
    *labels = words == count && area.right > 1;
    if (*labels || area.top == above)
        return POSI_OK;
    *labels =
        !*posi_sheet_text(sheet, above, 0) || posi_sheet_extent(sheet, above) + 1 == area.right;
    if (*labels || area.right == 1 || !counts_up(sheet, area.top, 0, false, count))
        return POSI_OK;
    posi_fail_at(
        err, posi_sheet_span(sheet, area.top), POSI_EINPUT,
        "the first column counts upwards, so it may number the rows or be part of the matrix");
    return posi_error_note(err, "say which with labels = true or labels = false");
}

/* An empty corner may be a missing number, unless the rows have labels of their own. */
static void check_corner(const posi_sheet *sheet)
{
    uint32_t top = sheet->body;
    if (!*posi_sheet_text(sheet, top, 0) && posi_sheet_number(sheet, top, 1, NULL) &&
        top + 2 < sheet->nrows && posi_sheet_number(sheet, top + 1, 0, NULL) &&
        !counts_up(sheet, top + 1, 0, false, sheet->nrows - top - 1))
        posi_warn_at(posi_sheet_span(sheet, top),
                     "taking this row and the first column as labels, but they may be data with an "
                     "empty cell; say which with header = true or header = false");
}

static posi_status find_region(const posi_sheet *sheet, const posi_sheet_options *options,
                               region *area, posi_error *err)
{
    bool header = options->header == POSI_SHEET_YES, labels = options->labels == POSI_SHEET_YES;
    if (sheet->body < sheet->nrows && options->header == POSI_SHEET_GUESS)
        POSI_TRY(find_header(sheet, posi_sheet_extent(sheet, sheet->nrows - 1), &header, err));
    if (header && options->header == POSI_SHEET_GUESS) {
        POSI_TRY(posi_sheet_check_header(sheet, err));
        check_corner(sheet);
    }
    area->top = sheet->body + header;
    if (area->top < sheet->nrows) {
        area->right = posi_sheet_extent(sheet, area->top);
        if (options->labels == POSI_SHEET_GUESS)
            POSI_TRY(find_labels(sheet, *area, &labels, err));
        if (header)
            area->right = MAX(area->right, posi_sheet_extent(sheet, sheet->body));
        area->left = labels;
    }
    if (area->left >= area->right)
        return posi_fail(err, POSI_EINPUT, "%s holds no numbers", sheet->source->path);
    return POSI_OK;
}

static bool is_total(const char *label)
{
    return !g_ascii_strcasecmp(label, "total") || !g_ascii_strcasecmp(label, "sum");
}

/* The labels are dropped, so say where they show that the numbers are not the plain matrix. */
static void check_labels(const posi_sheet *sheet, region area)
{
    uint32_t above = sheet->body, last = sheet->nrows - 1, names = posi_sheet_extent(sheet, above);
    bool header = area.top > above;
    if (header && is_total(posi_sheet_text(sheet, above, names - 1)))
        posi_warn_at(posi_sheet_span(sheet, above),
                     "the last column looks like totals, but it is kept in the matrix");
    if (area.left && is_total(posi_sheet_text(sheet, last, 0)))
        posi_warn_at(posi_sheet_span(sheet, last),
                     "this row looks like totals, but it is kept in the matrix");
    uint32_t count = area.right - area.left;
    if (header && names < count)
        posi_warn_at(posi_sheet_span(sheet, above),
                     "this row names %u column%s, but the matrix has %u; a decimal comma may have "
                     "been taken for a separator",
                     names, names == 1 ? "" : "s", count);
    if (!header || !area.left || count != sheet->nrows - area.top || names < count)
        return;
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < count; k++) {
            const char *name = posi_sheet_text(sheet, area.top + i, 0);
            if (g_str_equal(name, posi_sheet_text(sheet, above, names - count + i)))
                break;
            if (!g_str_equal(name, posi_sheet_text(sheet, above, names - count + k)))
                continue;
            posi_warn_at(posi_sheet_span(sheet, area.top + i),
                         "%s is row %u but column %u; the matrix keeps the file's order", name,
                         i + 1, k + 1);
            return;
        }
}

static posi_status fail_cell(const posi_sheet *sheet, uint32_t row, uint32_t column,
                             posi_error *err)
{
    const char *text = posi_sheet_text(sheet, row, column);
    posi_fail_at(err, posi_sheet_span(sheet, row), POSI_EINPUT, "cell %u of this row is %s%s%s",
                 column + 1, *text ? "\"" : "", *text ? text : "empty",
                 *text ? "\", not a finite number" : "");
    return posi_error_note(err,
                           "a matrix needs a number in every cell; read_csv() takes words and "
                           "gaps, and separator, decimal, skip, header and labels set the layout");
}

/* Empty rows below the last numbers are no part of the matrix. */
static posi_status check_gaps(const posi_sheet *sheet, region area, posi_sheet_choice keep,
                              posi_error *err)
{
    const posi_sheet_gap *gap = posi_sheet_next_gap(sheet, area.top);
    if (keep == POSI_SHEET_NO || !gap || gap->row == sheet->nrows)
        return POSI_OK;
    posi_span span = posi_line_span(sheet->source, gap->offset);
    if (keep == POSI_SHEET_YES) {
        posi_fail_at(err, span, POSI_EINPUT,
                     "this row is empty, but a matrix needs a number in every cell");
        return posi_error_note(err, "read_csv() can keep such rows");
    }
    posi_warn_at(span,
                 "leaving out empty rows such as this; if they are spacers, say keep_empty = "
                 "false, and if they are missing data, use read_csv(path, keep_empty = true)");
    return POSI_OK;
}

posi_status posi_sheet_matrix(const posi_sheet *sheet, const posi_sheet_options *options,
                              double **out, int64_t *rows, int64_t *columns, posi_error *err)
{
    region area = {0};
    POSI_TRY(find_region(sheet, options, &area, err));
    POSI_TRY(check_gaps(sheet, area, options->keep_empty, err));
    *rows = sheet->nrows - area.top;
    *columns = area.right - area.left;
    POSI_SCRATCH(double, numbers, sheet->ncells, err);
    double *next = numbers;
    for (uint32_t row = area.top; row < sheet->nrows; row++) {
        POSI_TRY(posi_poll(err));
        uint32_t extent = posi_sheet_extent(sheet, row);
        if (extent != area.right)
            return posi_fail_at(err, posi_sheet_span(sheet, row), POSI_EINPUT,
                                "this row has %u cell%s, but the first has %u", extent,
                                extent == 1 ? "" : "s", area.right);
        for (uint32_t column = area.left; column < area.right; column++)
            if (!posi_sheet_number(sheet, row, column, next++))
                return fail_cell(sheet, row, column, err);
    }
    check_labels(sheet, area);
    *out = g_steal_pointer(&numbers);
    return POSI_OK;
}
