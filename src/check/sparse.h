/* sparse.h - Sparse matrices, built column by column, and their diagonal blocks. */
#ifndef POSI_CHECK_SPARSE_H
#define POSI_CHECK_SPARSE_H
#include "check/effort.h"

/* Without padding, so that equal columns have equal bytes. */
typedef struct {
    int64_t row;
    double value;
} posi_cell;

/* Start with `g_auto(posi_sparse) matrix = {0}`. Column j has cells[first[j] .. first[j + 1] - 1],
 * in no order. */
typedef struct {
    int32_t nrows, ncolumns;
    size_t *first;
    posi_cell *cells;
    size_t ncells, capacity;
    size_t open;    /* where the unfinished column starts */
    size_t *latest; /* by row: 1 + the index of its latest cell */
} posi_sparse;

/* Make room for this many cells in all. Optional. */
posi_status posi_sparse_reserve(posi_sparse *matrix, size_t cells, posi_error *err);
/* Add to an entry of the unfinished column. The matrix grows to have the row. */
posi_status posi_sparse_add(posi_sparse *matrix, int32_t row, double value, posi_error *err);
posi_status posi_sparse_end_column(posi_sparse *matrix, posi_error *err);
void posi_sparse_clear(posi_sparse *matrix);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_sparse, posi_sparse_clear)

static inline size_t posi_sparse_length(const posi_sparse *matrix, int32_t column)
{
    return matrix->first[column + 1] - matrix->first[column];
}

/* Start with `g_auto(posi_sparse_list) list = {0}`. */
typedef struct {
    int32_t count;
    posi_sparse *items;
} posi_sparse_list;

/* Append an empty matrix. The pointer is valid until the next addition. */
posi_status posi_sparse_list_add(posi_sparse_list *list, posi_sparse **added, posi_error *err);
void posi_sparse_list_clear(posi_sparse_list *list);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_sparse_list, posi_sparse_list_clear)
/* Put one or more matrices with the same columns below each other, into an empty one. */
posi_status posi_sparse_stack(const posi_sparse_list *list, posi_sparse *stack, posi_error *err);

/* Columns that are connected through shared rows, and those rows. Both ascend. */
typedef struct {
    int32_t nrows, ncolumns;
    int32_t *rows, *columns;
} posi_block;

typedef struct {
    const posi_sparse *matrix;
    int32_t count;
    posi_block *items;
    int32_t *place; /* by row: its index within its block */
    int32_t *storage;
} posi_blocks;

/* The blocks borrow the matrix. */
posi_status posi_blocks_find(const posi_sparse *matrix, posi_blocks *blocks, posi_error *err);
/* A block's entries, row by row, and one spare. The caller frees them with posi_free. */
posi_status posi_blocks_dense(const posi_blocks *blocks, posi_block block, double **out,
                              posi_error *err);
void posi_blocks_clear(posi_blocks *blocks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_blocks, posi_blocks_clear)

/* Replace tall blocks by triangles with the same singular values and right vectors. */
posi_status posi_sparse_compress(posi_sparse *matrix, posi_budget *budget, posi_error *err);
/* The pseudo-inverse, into an empty matrix. */
posi_status posi_sparse_invert(const posi_sparse *matrix, posi_budget *budget, posi_sparse *inverse,
                               posi_error *err);

#endif
