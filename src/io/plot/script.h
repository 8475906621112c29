/* script.h - What the parts of the gnuplot script's writer share. */
#ifndef POSI_IO_PLOT_SCRIPT_H
#define POSI_IO_PLOT_SCRIPT_H
#include "io/plot/figure.h"

/* The room that text takes, in inches, in the widest of the usual fonts. */
#define POSI_FIGURE_LETTER 0.08
#define POSI_FIGURE_LINE 0.2

/* An axis with its extent. */
typedef struct {
    const char *name; /* gnuplot's: x, y or cb */
    const posi_axis *axis;
    double low, high; /* start as INFINITY and -INFINITY */
    double inches;
} posi_scale;

/* Make the extent hold a number, if that can be drawn. */
void posi_scale_widen(posi_scale *scale, double number);
/* Add a `margin`, as a share of the extent, on each side. */
void posi_scale_pad(posi_scale *scale, double margin);
/* Write the range and the ticks. */
void posi_scale_write(const posi_scale *scale, bool characters, posi_buffer *out);
/* Where a number lies, from 0 to 1. */
double posi_scale_share(const posi_scale *scale, double number);

/* gnuplot 6.0 cuts a command's line at about 2,000 bytes. This continues it, even in a string. */
#define POSI_FIGURE_CONTINUE "\\\n"

/* Write a string that gnuplot takes as plain text. */
void posi_figure_quote(posi_buffer *out, const char *text, bool tick);
/* Write a blank and a number. */
void posi_figure_number(posi_buffer *out, double number);

/* Write the `set key` command that keeps the legend off the curves. It may narrow `x`. */
void posi_figure_legend(const posi_figure *figure, posi_scale *x, const posi_scale *y,
                        posi_buffer *out);
/* How far text and lines shrink in a small figure. The room above is given before that. */
double posi_figure_zoom(const posi_figure *figure);
/* Write the commands that follow the choice of a terminal. */
void posi_figure_script(const posi_figure *figure, bool characters, posi_buffer *out);

#endif
