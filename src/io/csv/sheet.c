/* sheet.c - What the cells of a sheet hold. */
#include "io/csv/sheet.h"

#include "io/decimal.h"

#include <string.h>

void posi_sheet_clear(posi_sheet *sheet)
{
    POSI_FREE(sheet->rows, sheet->gaps, sheet->cells, sheet->text);
    *sheet = (posi_sheet){0};
}

const char *posi_sheet_text(const posi_sheet *sheet, uint32_t row, uint32_t column)
{
    const posi_sheet_row *at = &sheet->rows[row];
    return column < at->count ? sheet->text + sheet->cells[at->first + column].begin : "";
}

bool posi_sheet_quoted(const posi_sheet *sheet, uint32_t row, uint32_t column)
{
    const posi_sheet_row *at = &sheet->rows[row];
    return column < at->count && sheet->cells[at->first + column].quoted;
}

bool posi_sheet_parse(const char *text, size_t length, char point, double *out)
{
    if (posi_decimal_read(text, length, point, out))
        return true;
    size_t minus = strlen("−");
    if (strncmp(text, "−", minus) == 0 && g_ascii_isdigit(text[minus]) &&
        posi_sheet_parse(text + minus, length - minus, point, out)) {
        *out = -*out;
        return true;
    }
    char plain[64], group = point == '.' ? ',' : '.';
    size_t kept = *text == '-' || *text == '+', lead = strspn(text + kept, "0123456789");
    if (length >= sizeof plain || lead < 1 || lead > 3 || text[kept] == '0')
        return false;
    const char *at = text + (kept += lead);
    memcpy(plain, text, kept);
    for (; *at == group && strspn(at + 1, "0123456789") == 3; at += 4, kept += 3)
        memcpy(plain + kept, at + 1, 3);
    g_strlcpy(plain + kept, at, sizeof plain - kept);
    return posi_decimal_read(plain, strlen(plain), point, out);
}

bool posi_sheet_number(const posi_sheet *sheet, uint32_t row, uint32_t column, double *out)
{
    const char *text = posi_sheet_text(sheet, row, column);
    double unused;
    return posi_sheet_parse(text, strlen(text), sheet->point, out ? out : &unused);
}

bool posi_sheet_is_word(const posi_sheet *sheet, uint32_t row, uint32_t column)
{
    return *posi_sheet_text(sheet, row, column) && !posi_sheet_number(sheet, row, column, NULL);
}

bool posi_sheet_is_missing(const char *text)
{
    static const char *const missing[] = {"",    "NA",  "N/A",  "n/a", "#N/A",
                                          "NaN", "nan", "NULL", NULL};
    return g_strv_contains(missing, text);
}

bool posi_sheet_is_fault(const char *text)
{
    if (*text != '#')
        return g_str_has_prefix(text, "Err:5") && strlen(text) == strlen("Err:502");
    return g_str_has_prefix(text, "###") || (text[1] && strchr("!?", text[strlen(text) - 1]));
}

uint32_t posi_sheet_extent(const posi_sheet *sheet, uint32_t row)
{
    uint32_t count = sheet->rows[row].count;
    while (count > 0 && !*posi_sheet_text(sheet, row, count - 1))
        count--;
    return count;
}

posi_span posi_sheet_span(const posi_sheet *sheet, uint32_t row)
{
    return posi_line_span(sheet->source, sheet->rows[row].offset);
}

const posi_sheet_gap *posi_sheet_next_gap(const posi_sheet *sheet, uint32_t row)
{
    for (uint32_t i = 0; i < sheet->ngaps; i++)
        if (sheet->gaps[i].row >= row)
            return &sheet->gaps[i];
    return NULL;
}
