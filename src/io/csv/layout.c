/* layout.c - Tell a file's separator, decimal mark and titles, or call it ambiguous. */
#include "io/csv/sheet.h"

#include <string.h>

enum { SAMPLE = 50, MOST_TITLES = 10 };

/* The value that occurs most often, the later one on a tie. */
static uint32_t commonest(const uint32_t *values, uint32_t count, uint32_t *times)
{
    uint32_t best = 0;
    *times = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t same = 0;
        for (uint32_t k = 0; k < count; k++)
            same += values[k] == values[i];
        if (values[i] > 0 && same >= *times) {
            *times = same;
            best = values[i];
        }
    }
    return best;
}

/* Blanks are tried last, and do not count beside another separator. */
static const char separators[] = "\t;,| ";
enum { BLANKS = sizeof separators - 2 };

/* Count each separator in the row at `at`, outside quotes. Returns the row's end. */
static const char *count_separators(const char *at, uint32_t counts[][SAMPLE], uint32_t row,
                                    bool *numeric)
{
    bool quoted = false;
    for (char before = ','; *at && (quoted || !strchr("\r\n", *at)); before = *at++) {
        quoted ^= *at == '"';
        if (quoted)
            continue;
        const char *found = strchr(separators, *at);
        if (found && *at != ' ')
            counts[found - separators][row]++;
        else if (g_ascii_isdigit(*at) && strchr(" \t,-.", before))
            *numeric = true;
        if (strchr(" \t", *at) && !strchr(separators, before) &&
            !strchr(";,|\r\n", at[strspn(at, " \t")]))
            counts[BLANKS][row]++;
    }
    return at;
}

char posi_sheet_find_separator(const char *text)
{
    uint32_t counts[BLANKS + 1][SAMPLE] = {{0}}, rows = 0;
    bool numeric = false;
    while (rows < SAMPLE && *(text += strspn(text, " \r\n"))) {
        if (*text == '#' || strchr("\r\n", text[strspn(text, separators)]))
            text += strcspn(text, "\r\n");
        else
            text = count_separators(text, counts, rows++, &numeric);
    }
    /* With none of these the file has one column, in which a comma may be a decimal mark. */
    char best = '\t';
    uint32_t most = 0, times;
    for (int i = 0; i < BLANKS + numeric; i++) {
        commonest(counts[i], rows, &times);
        /* Rows of unequal length are a fault to report, not a sign of another separator. */
        bool ends =
            rows > 0 && counts[i][rows - 1] > 0 && counts[i][(rows - 1) / 2 + rows % 2 / 2] > 0;
        if (times > most &&
            (2 * times > rows || ends || (i < BLANKS && times > 1 && 2 * times == rows) ||
             (rows == 2 && counts[i][1] > 0))) {
            most = times;
            best = separators[i];
        }
    }
    return best;
}

/* What the cells say about the decimal mark: the first row with each sign, plus 1. */
typedef struct {
    uint32_t point, comma;             /* 0.5 and 0,5 */
    uint32_t maybe_point, maybe_comma; /* 1.234 and 1,234 */
} evidence;

static void weigh(evidence *seen, const char *text, uint32_t row)
{
    size_t length = strlen(text);
    double unused;
    if (!strpbrk(text, ".,"))
        return;
    bool point = posi_sheet_parse(text, length, '.', &unused);
    bool comma = posi_sheet_parse(text, length, ',', &unused);
    uint32_t *sign = point ? &seen->point : &seen->comma;
    if (point && comma)
        sign = strchr(text, '.') ? &seen->maybe_point : &seen->maybe_comma;
    if ((point || comma) && !*sign)
        *sign = row + 1;
}

static posi_status find_point(posi_sheet *sheet, posi_error *err)
{
    sheet->point = '.';
    bool european = sheet->separator == ';';
    if (!european && !strchr(sheet->source->text, sheet->separator == ',' ? '"' : ','))
        return POSI_OK;
    evidence seen = {0};
    for (uint32_t row = 0; row < sheet->nrows; row++)
        for (uint32_t i = 0; !sheet->rows[row].comment && i < sheet->rows[row].count; i++)
            weigh(&seen, posi_sheet_text(sheet, row, i), row);
    uint32_t doubt = european ? seen.maybe_point : seen.maybe_comma;
    if (seen.point && seen.comma)
        posi_fail_at(err, posi_sheet_span(sheet, MAX(seen.point, seen.comma) - 1), POSI_EINPUT,
                     "this file has both decimal points and decimal commas");
    else if (!seen.point && !seen.comma && doubt)
        posi_fail_at(err, posi_sheet_span(sheet, doubt - 1), POSI_EINPUT,
                     "the %s in a number here may be a decimal mark or set off thousands",
                     european ? "point" : "comma");
    else {
        sheet->point = seen.comma || (european && !seen.point) ? ',' : '.';
        return POSI_OK;
    }
    return posi_error_note(err, "%s",
                           posi_sheet_say_which(sheet, "decimal = \".\"", "decimal = \",\"").text);
}

static uint32_t count_filled(const posi_sheet *sheet, uint32_t row, uint32_t *words)
{
    uint32_t filled = 0;
    *words = 0;
    for (uint32_t i = 0; i < sheet->rows[row].count; i++) {
        filled += *posi_sheet_text(sheet, row, i) != '\0';
        *words += posi_sheet_is_word(sheet, row, i);
    }
    return filled;
}

/* In a single column of numbers, the words above the header. */
static bool is_title_of_column(const posi_sheet *sheet, uint32_t row)
{
    uint32_t below = row + 1;
    while (below < sheet->nrows && below - row < MOST_TITLES && posi_sheet_is_word(sheet, below, 0))
        below++;
    if (below == row + 1 || below == sheet->nrows)
        return false;
    while (below < sheet->nrows && !posi_sheet_is_word(sheet, below, 0))
        below++;
    return below == sheet->nrows && strchr(posi_sheet_text(sheet, row, 0), ' ');
}

/* A title starts with a word and does not fit the table: it is a lone cell, or it has the wrong
 * length and a better header follows. */
static bool is_title(const posi_sheet *sheet, uint32_t row)
{
    if (row + 1 >= sheet->nrows || !posi_sheet_is_word(sheet, row, 0))
        return false;
    if (sheet->width == 1)
        return sheet->rows[row].count > 1 || is_title_of_column(sheet, row);
    uint32_t words, filled = count_filled(sheet, row, &words);
    if (filled == sheet->width && sheet->rows[row].count == filled)
        return sheet->separator == ' ' && !posi_sheet_quoted(sheet, row, 0) && words < filled &&
               count_filled(sheet, row + 1, &words) == filled && words == filled;
    for (uint32_t below = row + 1; below < sheet->nrows && below - row <= MOST_TITLES; below++) {
        uint32_t other = count_filled(sheet, below, &words);
        bool fits = sheet->rows[below].count == sheet->width;
        if (filled == 1 && other > 1)
            return !(sheet->rows[row].count == 1 && sheet->width == 2 &&
                     posi_sheet_quoted(sheet, row, 0) && posi_sheet_quoted(sheet, below, 0) &&
                     words < other);
        if (fits && words == other && other > 1 && (other > filled || filled > sheet->width))
            return true;
        if (fits && words == 0 && sheet->separator == ' ' &&
            (filled > sheet->width || filled + 1 < sheet->width))
            return true;
    }
    return false;
}

/* A title with a cell for each column may also be a row of data in which little was recorded. */
static void warn_of_title(const posi_sheet *sheet, uint32_t row)
{
    bool fits = sheet->width > 1 && sheet->rows[row].count == sheet->width;
    posi_warn_at(posi_sheet_span(sheet, row),
                 "passing over this title%s; %s says how many lines are above the table",
                 fits ? ", though it may be a row of data with a bad first cell" : "",
                 posi_sheet_advise(sheet, "skip = N").text);
}

posi_status posi_sheet_find_layout(posi_sheet *sheet, const posi_sheet_options *options,
                                   posi_error *err)
{
    uint32_t counts[SAMPLE] = {0}, top = sheet->body, sample = MIN(sheet->nrows - top, SAMPLE),
             times;
    for (uint32_t i = 0; i < sample; i++)
        counts[i] = sheet->rows[top + i].count;
    sheet->width = commonest(counts, sample, &times);
    sheet->point = options->point;
    if (!sheet->point)
        POSI_TRY(find_point(sheet, err));
    posi_sheet_check_comments(sheet);
    while (!options->has_skip && sheet->body - top < MOST_TITLES && is_title(sheet, sheet->body))
        warn_of_title(sheet, sheet->body++);
    return POSI_OK;
}
