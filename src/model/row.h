/* row.h - Begin a step's row, and tell which of its cells each stage fills. */
#ifndef POSI_MODEL_ROW_H
#define POSI_MODEL_ROW_H
#include "base/vector.h"
#include "model/layout.h"

/* Copy the cells of the kinds from `first` to `last`, between rows or frames. */
static inline void posi_row_copy(const posi_layout *layout, posi_kind first, posi_kind last,
                                 const int32_t *from, int32_t *to)
{
    int32_t start = layout->first[first];
    posi_copy_cells(to + start, from + start, layout->first[last + 1] - start);
}

/* Make a row show only its step and the `visible` values, if they are given. They may be the row's
 * own x', which is how a complete row becomes the next one. */
static inline void posi_row_open(const posi_layout *layout, int32_t step, const int32_t *visible,
                                 int32_t *row)
{
    const int32_t *first = layout->first;
    row[0] = step;
    posi_unset_all(row + 1, first[POSI_VISIBLE] - 1);
    POSI_EACH (v, layout, POSI_VISIBLE)
        row[v] = visible ? visible[v - first[POSI_VISIBLE]] : POSI_UNSEEN;
    posi_unset_all(row + first[POSI_EMIT], layout->width - first[POSI_EMIT]);
}

static inline void posi_row_shift(const posi_layout *layout, int32_t *row)
{
    posi_row_open(layout, row[0] + 1, row + layout->first[POSI_NEXT_VISIBLE], row);
}

/* The sub-state that a queried bit shows in this row, or -1. A probe shows nothing by itself. */
static inline int32_t posi_row_shown(const posi_layout *layout, const int32_t *row, int32_t bit)
{
    return row[bit] > 0 && !layout->probe ? layout->vars[bit].link : -1;
}

#endif
