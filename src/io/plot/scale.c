/* scale.c - The range and the ticks of an axis. */
#include "io/plot/script.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Positions are evenly spaced in this measure. */
static double measure(const posi_scale *scale, double number)
{
    return scale->axis->log ? log10(number) : number;
}

bool posi_axis_holds(const posi_axis *axis, double number)
{
    return number <= 1e100 && number >= (axis->log ? 1e-100 : -1e100);
}

void posi_scale_widen(posi_scale *scale, double number)
{
    if (!posi_axis_holds(scale->axis, number))
        return;
    scale->low = MIN(scale->low, number);
    scale->high = MAX(scale->high, number);
}

double posi_scale_share(const posi_scale *scale, double number)
{
    double low = measure(scale, scale->low);
    return (measure(scale, number) - low) / (measure(scale, scale->high) - low);
}

/* Numbers that differ only by rounding are drawn as equal. */
void posi_scale_pad(posi_scale *scale, double margin)
{
    if (scale->axis->nnames > 0) {
        scale->low = -0.5;
        scale->high = scale->axis->nnames - 0.5;
        return;
    }
    double low = measure(scale, scale->low), high = measure(scale, scale->high);
    margin *= high - low;
    if (scale->high - scale->low <= 1e-10 * fabs(scale->high) + DBL_MIN)
        margin = scale->axis->log || fabs(high) < 1e-290 ? 1 : fabs(high) / 2;
    if (margin == 0)
        return;
    scale->low = scale->axis->log ? pow(10, low - margin) : low - margin;
    scale->high = scale->axis->log ? pow(10, high + margin) : high + margin;
}

/* The least of 1, 2 and 5 times a power of ten that is at least `least`. */
static double round_step(double least)
{
    double unit = pow(10, floor(log10(least))), ratio = least / unit;
    return unit * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

/* gnuplot cuts a tick's label at 49 bytes, even within a character. */
static char *shorten(const char *name)
{
    enum { LONGEST = 46 };
    if (strlen(name) <= LONGEST)
        return g_strdup(name);
    return g_strdup_printf("%.*s…", (int)(g_utf8_prev_char(name + LONGEST) - name), name);
}

static void write_names(const posi_scale *scale, bool characters, posi_buffer *out)
{
    const posi_axis *axis = scale->axis;
    double longest = 0;
    for (int32_t i = 0; i < axis->nnames; i++)
        longest = MAX(longest, (double)g_utf8_strlen(axis->names[i], -1));
    /* Short names are thinned out instead of slanted. */
    enum { SHORT = 4 };
    double room = *scale->name == 'x' ? (longest + 2) * POSI_FIGURE_LETTER : POSI_FIGURE_LINE;
    bool slanted = *scale->name == 'x' && !characters && longest > SHORT &&
                   room * axis->nnames > scale->inches;
    room = slanted ? 1.3 * POSI_FIGURE_LINE : room;
    int32_t stride = (int32_t)round_step(ceil(MIN(room / scale->inches, 1) * axis->nnames));
    posi_buffer_format(out, "set %stics noenhanced %s(", scale->name,
                       slanted ? "rotate by 45 right " : "");
    for (int32_t i = 0; i < axis->nnames; i += stride) {
        posi_buffer_text(out, i ? ", " : "");
        g_autofree char *name = shorten(axis->names[i]);
        posi_figure_quote(out, name, true);
        posi_buffer_format(out, " %d", i);
    }
    posi_buffer_text(out, ")\n");
}

static void write_tick(const posi_scale *scale, double at, bool powers, bool characters,
                       posi_buffer *out)
{
    if (at < scale->low || at > scale->high)
        return;
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    int exponent = powers && at != 0 ? (int)floor(log10(fabs(at)) + 1e-12) : 0;
    g_ascii_formatd(digits, sizeof digits, "%.12g", at / pow(10, exponent));
    posi_buffer_format(out, "set %stics add ('", scale->name);
    if (!powers || at == 0)
        posi_buffer_text(out, digits);
    else if (characters)
        posi_buffer_format(out, "%se%d", digits, exponent);
    else if (scale->axis->log && g_str_equal(digits, "1"))
        posi_buffer_format(out, "10^{%d}", exponent);
    else
        posi_buffer_format(out, "%s×10^{%d}", digits, exponent);
    posi_buffer_text(out, "'");
    posi_figure_number(out, at);
    posi_buffer_text(out, ")\n");
}

static void write_ticks(const posi_scale *scale, bool characters, posi_buffer *out)
{
    double most = MAX(scale->inches * (*scale->name == 'x' ? 1.5 : 2.4), 3);
    double largest = MAX(scale->high, -scale->low), decades = log10(scale->high / scale->low);
    posi_buffer_format(out, "set %stics %senhanced ()\n", scale->name, characters ? "no" : "");
    if (!scale->axis->log || decades < 0.9) {
        double step = round_step((scale->high - scale->low) / most);
        step = scale->axis->whole ? MAX(step, 1) : step;
        for (int i = 0; i <= most; i++)
            write_tick(scale, (ceil(scale->low / step) + i) * step + 0.0,
                       largest >= 1e6 || largest < 1e-3, characters, out);
        return;
    }
    static const int multiples[] = {1, 2, 5};
    int each = decades < 2.5 && 3 * decades <= most + 1 ? 3 : 1;
    int stride = (int)round_step(MAX(decades / most, 1));
    bool powers = scale->high >= 1e5 || scale->low <= 1e-4;
    for (int power = (int)floor(log10(scale->low)); power <= log10(scale->high); power++)
        for (int i = 0; i < each && power % stride == 0; i++)
            write_tick(scale, multiples[i] * pow(10, power), powers, characters, out);
}

void posi_scale_write(const posi_scale *scale, bool characters, posi_buffer *out)
{
    if (scale->axis->log)
        posi_buffer_format(out, "set logscale %s\n", scale->name);
    if (scale->axis->nnames > 0)
        write_names(scale, characters, out);
    else
        write_ticks(scale, characters, out);
    posi_buffer_format(out, "set %srange [", scale->name);
    posi_figure_number(out, scale->low);
    posi_buffer_text(out, " :");
    posi_figure_number(out, scale->high);
    posi_buffer_text(out, "]\n");
}
