/* legend.c - Find a place for the legend: an empty part of the plot, or else outside it. */
#include "io/plot/script.h"

#include <math.h>

/* In shares of the plot's width and height. */
typedef struct {
    double left, right, bottom, top;
} box;

typedef struct {
    int entries, lines; /* each entry gets as many lines as the tallest has */
    int letters;
} extent;

static void add_entry(extent *size, const char *text)
{
    if (!text || !*text)
        return;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    size->entries++;
    size->lines = MAX(size->lines, (int)g_strv_length(lines));
    for (char **line = lines; *line; line++)
        size->letters = MAX(size->letters, (int)g_utf8_strlen(*line, -1));
}

/* What is drawn at a point: its interval, as shares of the axes. */
static box footprint(const posi_scale *x, const posi_scale *y, posi_point point)
{
    double across = posi_scale_share(x, point.x), up = posi_scale_share(y, point.y);
    return (box){across, across,
                 fmin(up, posi_scale_share(y, point.low < y->low ? y->low : point.low)),
                 fmax(up, posi_scale_share(y, point.high))};
}

/* Whether the strip from one footprint to the next, on its right, meets the area. */
static bool crosses(box from, box to, box area)
{
    if (to.left < area.left || from.left > area.right)
        return false;
    double width = to.left - from.left;
    double first = from.left < area.left ? (area.left - from.left) / width : 0;
    double last = to.left > area.right ? (area.right - from.left) / width : 1;
    double rise = to.top - from.top, climb = to.bottom - from.bottom;
    return from.top + MAX(first * rise, last * rise) >= area.bottom &&
           from.bottom + MIN(first * climb, last * climb) <= area.top;
}

static bool is_empty(const posi_figure *figure, const posi_scale *x, const posi_scale *y, box area)
{
    for (int32_t s = 0; s < figure->nseries; s++) {
        const posi_point *points = figure->series[s].points;
        for (int64_t i = 0; i < figure->series[s].count; i++) {
            bool joined = figure->lines && i > 0 && !isnan(points[i - 1].y);
            if (!isnan(points[i].y) &&
                crosses(footprint(x, y, points[i - joined]), footprint(x, y, points[i]), area))
                return false;
        }
    }
    return true;
}

void posi_figure_legend(const posi_figure *figure, posi_scale *x, const posi_scale *y,
                        posi_buffer *out)
{
    static const struct {
        const char *name;
        double across, up;
    } places[] = {{"top left", 0, 1},    {"top right", 1, 1},      {"bottom right", 1, 0},
                  {"bottom left", 0, 0}, {"center right", 1, 0.5}, {"center left", 0, 0.5}};
    const double sample = 0.8, spare = 0.2;
    extent size = {.lines = 1};
    for (int32_t s = 0; s < figure->nseries; s++)
        add_entry(&size, figure->series[s].label);
    add_entry(&size, figure->interval);
    double width = (size.letters * POSI_FIGURE_LETTER + sample) / x->inches;
    double height = (size.entries * size.lines * POSI_FIGURE_LINE + spare) / y->inches;
    const char *place = NULL;
    for (size_t i = 0; !place && width <= 1 && height <= 1 && i < G_N_ELEMENTS(places); i++) {
        double left = places[i].across * (1 - width), bottom = places[i].up * (1 - height);
        if (is_empty(figure, x, y, (box){left, left + width, bottom, bottom + height}))
            place = places[i].name;
    }
    if (!place && width < 0.6 && height < 1.1) {
        place = "outside top right";
        x->inches *= 1 - width;
    }
    if (!place && height / MAX(floor(1 / width), 1) > 0.85)
        posi_warn("the legend leaves the curves little room, or covers them; give plot() a larger "
                  "height or width, or shorter labels");
    posi_buffer_format(out, "set key noenhanced %s Left reverse samplen 3 spacing %d.08\n",
                       place ? place : "below height 1", size.lines);
}
