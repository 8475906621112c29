/* script.c - A figure as gnuplot commands. */
#include "io/plot/script.h"

#include <math.h>

/* From Okabe and Ito, "Color Universal Design". Dashes and marks differ too, for print in grey. */
static const char *const colours[] = {"0072B2", "D55E00", "009E73", "CC79A7",
                                      "E69F00", "56B4E9", "000000"};
static const char *const dashes[] = {"solid", "(8,4)", "(2,3)", "(10,3,2,3)", "(16,4)"};
static const int marks[] = {7, 5, 9, 13, 11, 6, 4, 8};
#define CYCLE(array, i) (array)[(size_t)(i) % G_N_ELEMENTS(array)]

static int count_breaks(const char *text)
{
    int breaks = 0;
    for (; text && *text; text++)
        breaks += *text == '\n';
    return breaks;
}

static void set_text(posi_buffer *out, const char *what, const char *text)
{
    posi_buffer_format(out, "set %s ", what);
    posi_figure_quote(out, text, false);
    posi_buffer_text(out, " noenhanced\n");
}

/* Characters cannot be turned on their side, so there the upright axes are named at the top. */
static void write_labels(const posi_figure *figure, bool characters, posi_buffer *out)
{
    set_text(out, "xlabel", figure->x.label);
    if (characters) {
        const char *parts[] = {figure->title, figure->z.label, figure->y.label};
        const char *joints[] = {"", "\n", figure->z.label ? ", by " : "\n"};
        g_autoptr(GString) text = g_string_new(NULL);
        for (size_t i = 0; i < G_N_ELEMENTS(parts); i++)
            if (parts[i] && *parts[i])
                g_string_append_printf(text, "%s%s", text->len ? joints[i] : "", parts[i]);
        set_text(out, "title", text->str);
        return;
    }
    set_text(out, "title", figure->title);
    set_text(out, "ylabel", figure->y.label);
    set_text(out, "cblabel", figure->z.label);
    /* gnuplot lets these run into the ticks. */
    posi_buffer_format(out, "set ylabel offset %d,0\nset cblabel offset 1,0\n",
                       -count_breaks(figure->y.label));
}

/* Heat maps */

static void write_cells(const posi_figure *figure, bool as_matrix, posi_buffer *out)
{
    posi_buffer_text(out, "$cells << END\n");
    for (int32_t row = 0; row < figure->y.nnames; row++) {
        for (int32_t column = 0; column < figure->x.nnames; column++) {
            double number = figure->cells[(size_t)row * figure->x.nnames + column];
            if (!as_matrix && isnan(number))
                continue;
            if (!as_matrix)
                posi_buffer_format(out, "%d %d", column, row);
            posi_figure_number(out, number);
            posi_buffer_text(out, as_matrix ? "" : "\n");
        }
        posi_buffer_text(out, as_matrix ? "\n" : "");
    }
    posi_buffer_text(out, "END\n");
}

/* The numbers themselves if they fit, and otherwise a digit for each tenth of their range. */
static void plot_digits(const posi_figure *figure, const posi_scale *x, const posi_scale *z,
                        posi_buffer *out)
{
    enum { WIDEST = 8 };
    if (figure->x.nnames * WIDEST * POSI_FIGURE_LETTER <= x->inches) {
        posi_buffer_text(out, "plot $cells using 1:2:(sprintf('%.3g', $3)) with labels\n");
        return;
    }
    posi_buffer_format(out, "f(z) = %s(z); low =", figure->z.log ? "log" : "");
    posi_figure_number(out, z->low);
    posi_buffer_text(out, "; high =");
    posi_figure_number(out, z->high);
    posi_buffer_text(out, "\nset x2label sprintf('0 stands for %.3g, and 9 for %.3g', low, high)\n"
                          "plot $cells using 1:2:(sprintf('%.0f', 9 * (f($3) - f(low)) / "
                          "(f(high) - f(low)))) with labels\n");
}

static void write_heat_map(const posi_figure *figure, posi_scale *x, posi_scale *y, bool characters,
                           posi_buffer *out)
{
    enum { MOST_RECTANGLES = 10000 };
    size_t count = (size_t)figure->x.nnames * figure->y.nnames;
    bool image =
        !characters && count > MOST_RECTANGLES && MIN(figure->x.nnames, figure->y.nnames) > 1;
    posi_scale z = {"cb", &figure->z, INFINITY, -INFINITY, y->inches};
    for (size_t i = 0; i < count; i++)
        posi_scale_widen(&z, figure->cells[i]);
    write_cells(figure, image, out);
    /* Lightness rises evenly, so it reads the same in grey. */
    posi_buffer_text(out, "unset key\nunset grid\nset border 15 front\nset tics scale 0\n"
                          "set palette defined (0 '#3b0f5c', 1 '#3a538b', 2 '#21908c', "
                          "3 '#5ec962', 4 '#fae722')\n");
    if (!characters) {
        /* gnuplot leaves too little room for the colour bar's text. */
        posi_buffer_format(out, "set rmargin %d\n", figure->z.label ? 5 : 2);
        x->inches *= 0.8;
    }
    posi_scale_pad(x, 0);
    posi_scale_pad(y, 0);
    posi_scale_pad(&z, 0);
    posi_scale_write(x, characters, out);
    posi_scale_write(y, characters, out);
    posi_scale_write(&z, characters, out);
    if (figure->downwards)
        posi_buffer_format(out, "set yrange [%d.5:-0.5]\n", figure->y.nnames - 1);
    if (characters)
        plot_digits(figure, x, &z, out);
    else if (image)
        posi_buffer_text(out, "plot $cells matrix with image\n");
    else
        posi_buffer_text(out, "plot $cells using 1:2:(0.5):(0.5):3 with boxxyerror "
                              "linecolor palette fillstyle solid border\n");
}

/* Curves */

/* Series on an axis of names stand side by side. A blank line is a gap. */
static void write_points(const posi_figure *figure, int32_t s, const posi_scale *y,
                         posi_buffer *out)
{
    double shift =
        figure->x.nnames > 0 && !figure->lines ? 0.5 * (s + 0.5) / figure->nseries - 0.25 : 0;
    posi_buffer_format(out, "$s%d << END\n", s);
    for (int64_t i = 0; i < figure->series[s].count; i++) {
        posi_point point = figure->series[s].points[i];
        bool ranged = !isnan(point.low) && !isnan(point.high);
        /* An interval that the axis cannot hold runs to its end. */
        double numbers[] = {point.x + shift, point.y,
                            ranged ? CLAMP(point.low, y->low, y->high) : point.y,
                            ranged ? CLAMP(point.high, y->low, y->high) : point.y};
        for (size_t k = 0; !isnan(point.y) && k < G_N_ELEMENTS(numbers); k++)
            posi_figure_number(out, numbers[k]);
        posi_buffer_text(out, "\n");
    }
    posi_buffer_text(out, "END\n");
}

static bool has_lone_point(const posi_series *series)
{
    const posi_point *points = series->points;
    for (int64_t i = 0; i < series->count; i++)
        if (!isnan(points[i].y) && (i == 0 || isnan(points[i - 1].y)) &&
            (i + 1 == series->count || isnan(points[i + 1].y)))
            return true;
    return false;
}

static void plot_series(const posi_figure *figure, int32_t s, bool characters, posi_buffer *out)
{
    bool marked = figure->marks || has_lone_point(&figure->series[s]);
    posi_buffer_format(out, "$s%d using 1:2 with %s%s", s, figure->lines ? "lines" : "",
                       marked ? "points" : "");
    if (!characters)
        posi_buffer_format(out, " linecolor '#%s' linewidth 2 dashtype %s", CYCLE(colours, s),
                           CYCLE(dashes, s));
    if (!characters && marked)
        posi_buffer_format(out, " pointtype %d", CYCLE(marks, s));
    posi_buffer_text(out, characters && figure->nseries > 1 ? " title ' ' . " : " title ");
    posi_figure_quote(out, figure->series[s].label, false);
}

static void write_curves(const posi_figure *figure, posi_scale *x, posi_scale *y, bool characters,
                         posi_buffer *out)
{
    bool intervals = figure->interval && !characters;
    for (int32_t s = 0; s < figure->nseries; s++)
        for (int64_t i = 0; i < figure->series[s].count; i++) {
            posi_point point = figure->series[s].points[i];
            if (isnan(point.y))
                continue;
            posi_scale_widen(x, point.x);
            posi_scale_widen(y, point.y);
            posi_scale_widen(y, intervals ? point.low : NAN);
            posi_scale_widen(y, intervals ? point.high : NAN);
        }
    posi_scale_pad(x, 0.03);
    posi_scale_pad(y, 0.04);
    for (int32_t s = 0; s < figure->nseries; s++)
        write_points(figure, s, y, out);
    if (figure->nseries > POSI_FIGURE_LOOKS)
        posi_buffer_text(out, "unset key\n");
    else if (characters)
        posi_buffer_text(out, "set key noenhanced below Left reverse\n");
    else
        posi_figure_legend(figure, x, y, out);
    posi_scale_write(x, characters, out);
    posi_scale_write(y, characters, out);
    posi_buffer_text(out, "plot ");
    for (int32_t s = 0; intervals && s < figure->nseries; s++)
        posi_buffer_format(out, "$s%d using 1:%s linecolor '#%s' notitle, " POSI_FIGURE_CONTINUE, s,
                           figure->bands
                               ? "3:4 with filledcurves fillstyle transparent solid 0.2 noborder"
                               : "2:3:4 with yerrorbars pointtype -1 linewidth 1.2",
                           CYCLE(colours, s));
    for (int32_t s = 0; s < figure->nseries; s++) {
        posi_buffer_text(out, s ? ", " : "");
        plot_series(figure, s, characters, out);
    }
    if (intervals) {
        posi_buffer_format(out, ", keyentry with %s linecolor '#505050' title ",
                           figure->bands ? "boxes fillstyle transparent solid 0.25 noborder"
                                         : "yerrorbars pointtype -1");
        posi_figure_quote(out, figure->interval, false);
    }
    posi_buffer_text(out, "\n");
}

double posi_figure_zoom(const posi_figure *figure)
{
    return CLAMP(MIN(figure->width / 5, figure->height / 3.5), 0.7, 1);
}

void posi_figure_script(const posi_figure *figure, bool characters, posi_buffer *out)
{
    double zoom = characters ? 1 : posi_figure_zoom(figure);
    /* What is left of the figure once the labels have their room. */
    double lines =
        3.5 + count_breaks(figure->x.label) + (figure->title ? 2 + count_breaks(figure->title) : 0);
    posi_scale x = {"x", &figure->x, INFINITY, -INFINITY, figure->width / zoom - 1.1};
    posi_scale y = {"y", &figure->y, INFINITY, -INFINITY,
                    MAX(figure->height / zoom - lines * POSI_FIGURE_LINE, 1)};
    posi_buffer_format(out, "set border 3\nset tics nomirror out scale %s\n",
                       characters ? "0" : "0.6");
    if (!characters)
        posi_buffer_text(out,
                         "set grid linetype 1 linecolor '#e4e4e4' linewidth 0.6 dashtype solid\n");
    write_labels(figure, characters, out);
    if (figure->cells)
        write_heat_map(figure, &x, &y, characters, out);
    else
        write_curves(figure, &x, &y, characters, out);
}
