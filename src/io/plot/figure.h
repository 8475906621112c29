/* figure.h - Curves and heat maps, drawn by gnuplot. A figure borrows all that it points to. */
#ifndef POSI_IO_PLOT_FIGURE_H
#define POSI_IO_PLOT_FIGURE_H
#include "io/buffer.h"

typedef struct {
    const char *label; /* may be NULL, as may all text in a figure */
    bool log;
    bool whole; /* it has no ticks between whole numbers */
    /* If there are names, the axis has the positions 0 .. nnames - 1, and these at its ticks. */
    int32_t nnames;
    const char **names;
} posi_axis;

/* Whether a number can be drawn on the axis: gnuplot overflows on the very largest and smallest. */
bool posi_axis_holds(const posi_axis *axis, double number);

/* With more series than this their looks repeat, so there is no legend. */
enum { POSI_FIGURE_LOOKS = 35 };

/* A y that is NaN leaves a gap; a low or high that is NaN, a point without an interval. */
typedef struct {
    double x, y, low, high;
} posi_point;

typedef struct {
    const char *label;
    int64_t count;
    posi_point *points;
} posi_series;

typedef struct {
    const char *title;
    posi_axis x, y, z;
    double width, height; /* in inches */
    int32_t nseries;
    posi_series *series;
    bool lines, marks;
    bool bands;           /* intervals are shaded, not bars */
    const char *interval; /* what they are, for the legend; NULL if there are none */
    /* A heat map has these instead of series, row by row, with names on both axes. */
    double *cells;
    bool downwards; /* the first row is at the top */
} posi_figure;

/* Fail unless gnuplot is on PATH. */
posi_status posi_figure_check_program(posi_error *err);
/* Append the contents for a file at `path`, or a drawing in characters if that is NULL. */
posi_status posi_figure_draw(const posi_figure *figure, const char *path, posi_buffer *out,
                             posi_error *err);

#endif
