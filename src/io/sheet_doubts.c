/* sheet_doubts.c - Say where a file could be read in another way than the one that was guessed.
 * A guess that is likely right gets a warning, and any other an error. */
#include "io/sheet.h"

#include <string.h>

/* Decimal commas */

static bool is_comma_number(const posi_sheet *sheet, uint32_t row)
{
    posi_span span = posi_sheet_span(sheet, row);
    const char *line = sheet->source->text + span.begin;
    size_t indent = strspn(line, " \t"), length = span.end - span.begin - indent;
    char text[64];
    double unused;
    if (length >= sizeof text)
        return false;
    memcpy(text, line + indent, length);
    text[length] = '\0';
    g_strchomp(text);
    return posi_sheet_parse(text, strlen(text), ',', &unused);
}

/* A lone cell may be a title, a header, a whole number or a missing one. */
bool posi_sheet_may_be_column(const posi_sheet *sheet)
{
    bool pairs = false;
    for (uint32_t row = sheet->body; row < sheet->nrows; row++) {
        if (sheet->rows[row].count > 1 && !is_comma_number(sheet, row))
            return false;
        pairs = pairs || sheet->rows[row].count > 1;
    }
    return pairs;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* What the cells show if each two of them are one number: the first row with each sign, plus 1. */
typedef struct {
    uint32_t pair, lone;
    uint32_t padded; /* 0,05 */
    uint32_t large;  /* a fraction other than 0 or 1 */
    uint32_t whole;  /* a whole part other than 0 */
    uint32_t other;  /* no number */
} signs;

static void mark(uint32_t *sign, bool seen, uint32_t row)
{
    *sign = seen && !*sign ? row + 1 : *sign;
}

static signs find_signs(const posi_sheet *sheet, bool column)
{
    signs seen = {0};
    for (uint32_t row = sheet->body; row < sheet->nrows && (column || !seen.other); row++) {
        uint32_t count = sheet->rows[row].count;
        mark(&seen.lone, count == 1, row);
        mark(&seen.pair, count > 1, row);
        for (uint32_t i = 0; count > 1 && i < count; i += 2) {
            const char *whole = posi_sheet_text(sheet, row, i);
            const char *fraction = posi_sheet_text(sheet, row, i + 1);
            whole += *whole == '-';
            mark(&seen.padded, fraction[0] == '0' && fraction[1], row);
            mark(&seen.large, *fraction && (fraction[0] > '1' || fraction[1]), row);
            mark(&seen.whole, !g_str_equal(whole, "0"), row);
            mark(&seen.other, !is_digits(whole) || !is_digits(fraction), row);
        }
    }
    return seen;
}

/* Zeros and ones alone are surely flags. */
posi_status posi_sheet_check_commas(const posi_sheet *sheet, posi_error *err)
{
    bool column = posi_sheet_may_be_column(sheet);
    signs seen = find_signs(sheet, column);
    /* Several lines above the numbers are more likely titles than one is. */
    bool titled = seen.pair > sheet->body + 2 && posi_sheet_is_word(sheet, sheet->body, 0);
    if (column && (seen.padded || (seen.lone && !titled))) {
        posi_fail_at(err, posi_sheet_span(sheet, seen.pair - 1), POSI_EINPUT,
                     "this may be two whole numbers, or one number with a decimal comma");
        return posi_error_note(err, "say which with separator = \",\" or separator = \";\"");
    }
    if (column && seen.large)
        posi_warn_at(posi_sheet_span(sheet, seen.large - 1),
                     "taking this as two numbers, but it may be one with a decimal comma; say "
                     "which with separator = \",\" or separator = \";\"");
    else if (!seen.other && seen.large && (seen.padded || !seen.whole))
        posi_warn_at(posi_sheet_span(sheet, seen.large - 1),
                     "taking every comma as a separator, but some may be decimal commas; save the "
                     "file with semicolons between its cells, or say separator = \",\"");
    return POSI_OK;
}

/* The first row */

void posi_sheet_check_comments(const posi_sheet *sheet)
{
    if (sheet->body == 0 || sheet->width < 2)
        return;
    uint32_t row = sheet->body - 1;
    bool like_data = sheet->rows[row].count == sheet->width && posi_sheet_is_word(sheet, row, 0) &&
                     sheet->source->text[sheet->rows[row].offset + 1] != ' ';
    for (uint32_t i = 1; like_data && i < sheet->width; i++)
        like_data = posi_sheet_number(sheet, row, i, NULL);
    if (like_data)
        posi_warn_at(posi_sheet_span(sheet, row),
                     "taking this as a comment, but it may be a row whose first cell is \"#%s\"; "
                     "mend that cell, or put a blank after the #",
                     posi_sheet_text(sheet, row, 0));
}

/* Quotes mark text, unless the numbers below have them too. */
static bool is_marked(const posi_sheet *sheet, uint32_t column)
{
    uint32_t below = sheet->body + 1;
    return posi_sheet_quoted(sheet, sheet->body, column) &&
           !(below < sheet->nrows && posi_sheet_quoted(sheet, below, column) &&
             posi_sheet_number(sheet, below, column, NULL));
}

/* Unlike 0.5x, O.5, -- or a logger's word for a failed reading. */
static bool is_plain_name(const char *text)
{
    static const char *const failures[] = {"err", "error", "missing", "none", "null", "timeout"};
    for (size_t i = 0; i < G_N_ELEMENTS(failures); i++)
        if (!g_ascii_strcasecmp(text, failures[i]))
            return false;
    const char *point = strpbrk(text, ".,");
    if (point && g_ascii_isdigit(point[1]))
        return false;
    return *text == '_' || *text == '\'' || g_unichar_isalpha(g_utf8_get_char(text));
}

static bool recurs(const posi_sheet *sheet, uint32_t column)
{
    enum { SAMPLE = 1000 };
    const char *text = posi_sheet_text(sheet, sheet->body, column);
    for (uint32_t row = sheet->body + 1; row < MIN(sheet->nrows, sheet->body + SAMPLE); row++)
        if (g_str_equal(text, posi_sheet_text(sheet, row, column)))
            return true;
    return false;
}

typedef struct {
    uint32_t words, numbers, missing;
    uint32_t plain;    /* of the words */
    uint32_t counting; /* of the numbers: those that go 0, 1, 2..., as pandas names columns */
    bool word_first;
    int64_t word, fault, repeated; /* the first such column, or -1 */
} census;

static census take_census(const posi_sheet *sheet)
{
    census row = {.word = -1, .fault = -1, .repeated = -1};
    for (uint32_t i = 0; i < sheet->rows[sheet->body].count; i++) {
        const char *text = posi_sheet_text(sheet, sheet->body, i);
        bool marked = is_marked(sheet, i);
        double number;
        if (!marked && posi_sheet_number(sheet, sheet->body, i, &number)) {
            row.counting += number == row.numbers++;
        } else if (!marked && posi_sheet_is_missing(text)) {
            row.missing += *text != '\0';
        } else if (*text) {
            row.word_first = row.word_first || row.words + row.numbers + row.missing == 0;
            row.word = row.words++ ? row.word : i;
            row.plain += marked || is_plain_name(text);
            row.fault = row.fault < 0 && !marked && posi_sheet_is_fault(text) ? i : row.fault;
            row.repeated = row.repeated < 0 && recurs(sheet, i) ? i : row.repeated;
        }
    }
    return row;
}

posi_status posi_sheet_check_header(const posi_sheet *sheet, posi_error *err)
{
    static const char way_out[] = "say which with header = true or header = false";
    census row = take_census(sheet);
    bool mixed = row.words > 0 && row.numbers > 0;
    bool nameless = row.plain == 0 && row.words + row.missing > 0;
    bool numeric = !row.word_first && row.words <= row.numbers && row.counting < row.numbers;
    bool unlikely = row.fault >= 0 ? mixed || nameless : mixed && numeric;
    bool doubtful = mixed || nameless || row.fault >= 0;
    if (!unlikely && !doubtful && row.repeated < 0)
        return POSI_OK;
    uint32_t column = row.fault >= 0 ? row.fault : MAX(doubtful ? row.word : row.repeated, 0);
    const char *text = posi_sheet_text(sheet, sheet->body, column);
    posi_span span = posi_sheet_span(sheet, sheet->body);
    if (unlikely) {
        posi_fail_at(err, span, POSI_EINPUT,
                     "cell %u of this row is \"%s\", so the row may be data with a bad cell, or "
                     "name the columns",
                     column + 1, text);
        return posi_error_note(err, "mend the cell, or %s", way_out);
    }
    posi_warn_at(span,
                 "taking this row as the columns' names, but it may be data, %s \"%s\" in "
                 "cell %u%s; %s",
                 doubtful ? "with a bad" : "since the", text, column + 1,
                 doubtful ? "" : " is also a value below", way_out);
    return POSI_OK;
}
