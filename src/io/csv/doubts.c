/* doubts.c - Say where a file could be read in another way than the one that was guessed.
 * A guess that is likely right gets a warning, and any other an error. */
#include "io/csv/sheet.h"

#include <math.h>
#include <string.h>

posi_sheet_advice posi_sheet_advise(const posi_sheet *sheet, const char *argument)
{
    posi_sheet_advice advice;
    g_snprintf(advice.text, sizeof advice.text, sheet->loaded ? "read_csv(path, %s)" : "%s",
               argument);
    return advice;
}

posi_sheet_advice posi_sheet_say_which(const posi_sheet *sheet, const char *one, const char *other)
{
    posi_sheet_advice advice;
    g_snprintf(advice.text, sizeof advice.text, "say which with %s or %s",
               posi_sheet_advise(sheet, one).text, posi_sheet_advise(sheet, other).text);
    return advice;
}

/* Decimal commas */

bool posi_sheet_is_comma_number(const char *bytes, size_t length)
{
    char text[64];
    double unused;
    if (length >= sizeof text)
        return false;
    memcpy(text, bytes, length);
    text[length] = '\0';
    return posi_sheet_parse(text, length, ',', &unused);
}

static bool is_comma_row(const posi_sheet *sheet, uint32_t row)
{
    posi_span span = posi_sheet_span(sheet, row);
    const char *line = sheet->source->text + span.begin;
    size_t indent = strspn(line, " \t"), length = span.end - span.begin - indent;
    while (length > 0 && strchr(", \t\r", line[indent + length - 1]))
        length--;
    return posi_sheet_is_comma_number(line + indent, length);
}

/* Words with a blank after their comma, as in "Power, dBm", may be a single name. */
static bool is_phrase(const posi_sheet *sheet, uint32_t row)
{
    const char *line = sheet->source->text + sheet->rows[row].offset;
    return !g_ascii_isdigit(line[strspn(line, " \t+-.")]) &&
           g_str_has_prefix(line + strcspn(line, ",\"\r\n"), ", ");
}

static uint32_t below_phrases(const posi_sheet *sheet)
{
    uint32_t row = sheet->body;
    while (row < sheet->nrows && is_phrase(sheet, row))
        row++;
    return row;
}

/* A lone cell may be a title, a header, a whole number or a missing one. */
bool posi_sheet_may_be_column(const posi_sheet *sheet)
{
    uint32_t above = sheet->body - 1;
    /* NumPy writes the header as a comment. */
    if (sheet->body > 0 && posi_sheet_extent(sheet, above) == 2 && !is_phrase(sheet, above))
        return false;
    bool pairs = false;
    for (uint32_t row = below_phrases(sheet); row < sheet->nrows; row++) {
        bool several = posi_sheet_extent(sheet, row) > 1;
        if (several && !is_comma_row(sheet, row))
            return false;
        pairs = pairs || several;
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
    uint32_t minus;
    uint32_t other; /* no number */
} signs;

static void mark(uint32_t *sign, bool seen, uint32_t row)
{
    *sign = seen && !*sign ? row + 1 : *sign;
}

static signs find_signs(const posi_sheet *sheet, bool column)
{
    signs seen = {0};
    for (uint32_t row = below_phrases(sheet); row < sheet->nrows && (column || !seen.other);
         row++) {
        uint32_t count = posi_sheet_extent(sheet, row);
        mark(&seen.lone, sheet->rows[row].count == 1, row);
        mark(&seen.pair, count > 1, row);
        for (uint32_t i = 0; count > 1 && i < count; i += 2) {
            const char *whole = posi_sheet_text(sheet, row, i);
            const char *fraction = posi_sheet_text(sheet, row, i + 1);
            mark(&seen.minus, *whole == '-', row);
            whole += *whole == '-';
            mark(&seen.padded, fraction[0] == '0' && fraction[1], row);
            mark(&seen.large, *fraction && (fraction[0] > '1' || fraction[1]), row);
            mark(&seen.whole, !g_str_equal(whole, "0"), row);
            mark(&seen.other, !is_digits(whole) || !is_digits(fraction), row);
        }
    }
    return seen;
}

/* Two rows of two counts, such as payoffs, unless they read as two fractions below 1. */
static bool is_square(const posi_sheet *sheet, signs seen)
{
    return sheet->nrows == sheet->body + 2 && seen.pair == sheet->body + 1 && seen.whole &&
           !seen.padded && !seen.minus && !seen.other;
}

/* Zeros and ones alone are surely flags. */
posi_status posi_sheet_check_commas(const posi_sheet *sheet, posi_error *err)
{
    bool column = posi_sheet_may_be_column(sheet);
    signs seen = find_signs(sheet, column);
    posi_sheet_advice way_out =
        posi_sheet_say_which(sheet, "separator = \",\"", "separator = \";\"");
    /* Several lines above the numbers are more likely titles than one is. */
    bool titled = seen.pair > sheet->body + 2 && posi_sheet_is_word(sheet, sheet->body, 0);
    if (column && !is_phrase(sheet, sheet->body) && (seen.padded || (seen.lone && !titled))) {
        posi_fail_at(err, posi_sheet_span(sheet, seen.pair - 1), POSI_EINPUT,
                     "this may be two whole numbers, or one number with a decimal comma");
        return posi_error_note(err, "%s", way_out.text);
    }
    if (!seen.large || is_square(sheet, seen))
        return POSI_OK;
    if (column)
        posi_warn_at(posi_sheet_span(sheet, seen.large - 1),
                     "taking this as two numbers, but it may be one with a decimal comma; %s",
                     way_out.text);
    else if (!seen.other && (seen.padded || !seen.whole))
        posi_warn_at(posi_sheet_span(sheet, seen.large - 1),
                     "taking every comma as a separator, but some may be decimal commas; save the "
                     "file with semicolons between its cells, or say %s",
                     posi_sheet_advise(sheet, "separator = \",\"").text);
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
                     "leaving this line out of the data, but it may be a row whose first cell is "
                     "\"#%s\"; mend that cell, or put a blank after the #",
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

static int count_letters(const char *text)
{
    int count = 0;
    for (; *text; text = g_utf8_next_char(text))
        count += g_unichar_isalpha(g_utf8_get_char(text)) || *text == '_' || *text == '\'';
    return count;
}

/* Unlike --, 12:30 or a logger's word for a failed reading. */
static bool is_plain_name(const char *text)
{
    return count_letters(text) > 0 && !posi_sheet_is_fault(text) &&
           g_ascii_strcasecmp(text, "err") != 0 && g_ascii_strcasecmp(text, "none") != 0 &&
           g_ascii_strcasecmp(text, "null") != 0;
}

/* A number with one stray letter, as in 0.5x or O.5. */
static bool is_mistyped(const char *text)
{
    return count_letters(text) == 1 &&
           (strchr("+-.0123456789", *text) || (strchr("Ool", *text) && text[1] == '.'));
}

bool posi_sheet_is_doubtful_name(const char *text)
{
    return !is_plain_name(text) || is_mistyped(text);
}

/* The end of the rows that the first is compared with. */
static uint32_t sample_end(const posi_sheet *sheet)
{
    return MIN(sheet->nrows, sheet->body + 1000);
}

static bool recurs(const posi_sheet *sheet, uint32_t column)
{
    const char *text = posi_sheet_text(sheet, sheet->body, column);
    for (uint32_t row = sheet->body + 1; row < sample_end(sheet); row++)
        if (g_str_equal(text, posi_sheet_text(sheet, row, column)))
            return true;
    return false;
}

static double largest_below(const posi_sheet *sheet, uint32_t column)
{
    double largest = 0, number;
    for (uint32_t row = sheet->body + 1; row < sample_end(sheet); row++)
        if (posi_sheet_number(sheet, row, column, &number))
            largest = MAX(largest, fabs(number));
    return largest;
}

typedef struct {
    uint32_t words, numbers, missing;
    uint32_t plain; /* of the words */
    bool word_first;
    /* The first such column, or -1. A suspect is a word above a number. */
    int64_t word, suspect, fault, repeated;
    /* Of the numbers: whether each exceeds the one before, and by 1, starting from 0 or 1. */
    bool rising, counting;
    double first, last, largest_below;
} census;

static void count_number(const posi_sheet *sheet, uint32_t column, double number, census *row)
{
    bool first = row->numbers++ == 0;
    row->rising = first || (row->rising && number > row->last);
    row->counting = first ? number == 0 || number == 1 : row->counting && number == row->last + 1;
    row->first = first ? number : row->first;
    row->last = number;
    row->largest_below = fmax(row->largest_below, largest_below(sheet, column));
}

static void find_first(int64_t *found, bool seen, uint32_t column)
{
    *found = seen && *found < 0 ? column : *found;
}

static void count_word(const posi_sheet *sheet, uint32_t column, census *row)
{
    uint32_t below = sheet->body + 1;
    const char *text = posi_sheet_text(sheet, sheet->body, column);
    bool marked = is_marked(sheet, column);
    row->word_first = row->word_first || row->words + row->numbers + row->missing == 0;
    row->words++;
    row->plain += marked || is_plain_name(text);
    find_first(&row->word, true, column);
    find_first(&row->suspect, below < sheet->nrows && posi_sheet_number(sheet, below, column, NULL),
               column);
    find_first(&row->fault, !marked && posi_sheet_is_fault(text), column);
    find_first(&row->repeated, row->repeated < 0 && recurs(sheet, column), column);
}

static census take_census(const posi_sheet *sheet)
{
    census row = {.word = -1, .suspect = -1, .fault = -1, .repeated = -1};
    for (uint32_t i = 0; i < sheet->rows[sheet->body].count; i++) {
        const char *text = posi_sheet_text(sheet, sheet->body, i);
        bool marked = is_marked(sheet, i);
        double number;
        if (!marked && posi_sheet_number(sheet, sheet->body, i, &number))
            count_number(sheet, i, number, &row);
        else if (!marked && posi_sheet_is_missing(text))
            row.missing += *text != '\0';
        else if (*text)
            count_word(sheet, i, &row);
    }
    /* One such cell is a slip, but several are names, as in 4G,5G. */
    if (row.words == 1 && !is_marked(sheet, row.word) &&
        is_mistyped(posi_sheet_text(sheet, sheet->body, row.word)))
        row.plain = 0;
    return row;
}

/* Numbers that name columns rise. They follow an empty corner, count on after a word, or dwarf the
 * data, as years and frequencies do. */
static bool has_numbered_columns(const posi_sheet *sheet, const census *row)
{
    return row->numbers > 1 && row->rising && row->plain == row->words &&
           (!*posi_sheet_text(sheet, sheet->body, 0) ||
            (row->word_first && row->counting && row->last > 1) ||
            row->first > 10 * row->largest_below);
}

/* Whether a row of words and numbers is more likely data than names. */
static bool is_mostly_data(const census *row)
{
    return !row->word_first && row->words <= row->numbers && !row->counting &&
           (row->plain < row->words || row->numbers == 1 || !row->rising);
}

static uint32_t find_culprit(const census *row, bool doubtful)
{
    if (row->fault >= 0)
        return row->fault;
    if (!doubtful)
        return row->repeated;
    return row->suspect >= 0 ? row->suspect : MAX(row->word, 0);
}

posi_status posi_sheet_check_header(const posi_sheet *sheet, posi_error *err)
{
    census row = take_census(sheet);
    bool mixed = row.words > 0 && row.numbers > 0 && !has_numbered_columns(sheet, &row);
    bool nameless = row.plain == 0 && row.words + row.missing > 0;
    bool unlikely = row.fault >= 0 ? mixed || nameless : mixed && is_mostly_data(&row);
    bool doubtful = mixed || nameless || row.fault >= 0;
    if (!doubtful && row.repeated < 0)
        return POSI_OK;
    uint32_t column = find_culprit(&row, doubtful);
    const char *text = posi_sheet_text(sheet, sheet->body, column);
    posi_span span = posi_sheet_span(sheet, sheet->body);
    posi_sheet_advice way_out = posi_sheet_say_which(sheet, "header = true", "header = false");
    if (unlikely) {
        posi_fail_at(err, span, POSI_EINPUT,
                     "cell %u of this row is \"%s\", so the row may be data with a bad cell, or "
                     "name the columns",
                     column + 1, text);
        return posi_error_note(err, "mend the cell, or %s", way_out.text);
    }
    posi_warn_at(span,
                 "taking this row as the columns' names, but it may be data, %s \"%s\" in "
                 "cell %u%s; %s",
                 doubtful ? "with a bad" : "since the", text, column + 1,
                 doubtful ? "" : " is also a value below", way_out.text);
    return POSI_OK;
}
