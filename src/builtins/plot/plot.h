/* plot.h - Figures from values of the language. What they point to lives in the call's arena. */
#ifndef POSI_BUILTINS_PLOT_PLOT_H
#define POSI_BUILTINS_PLOT_PLOT_H
#include "io/plot/figure.h"
#include "lang/value/call.h"

/* The columns to draw. Each is a name, a list of names, or none. */
typedef struct {
    posi_value x, y, z, by, error;
} posi_plot_columns;

/* Fail if no figure could be drawn to `path`, or to the terminal if that is NULL. */
posi_status posi_plot_check(const posi_interp *interp, const char *path, posi_error *err);

/* Fill in the figure's series or cells, and the labels of its axes. */
posi_status posi_plot_table(posi_call *call, posi_value table, posi_plot_columns columns,
                            posi_figure *figure, posi_error *err);
/* The same for a list of numbers, or a matrix. */
posi_status posi_plot_numbers(posi_call *call, posi_figure *figure, posi_error *err);

/* Set `out` to a formatted text in the call's arena. */
posi_status posi_plot_text(posi_call *call, const char **out, posi_error *err, const char *format,
                           ...) G_GNUC_PRINTF(4, 5);

enum { POSI_PLOT_MOST_SERIES = 100, POSI_PLOT_MOST_POINTS = 5000000 };

#endif
