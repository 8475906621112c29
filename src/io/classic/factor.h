/* factor.h - A model as .pomdp and POMDPX files state it: sparse tables with wildcards.
 * Readers fill these tables and compile them to the IR; writers print them. */
#ifndef POSI_IO_CLASSIC_FACTOR_H
#define POSI_IO_CLASSIC_FACTOR_H
#include "io/model_file.h"
#include "model/draft.h"

/* Besides a value's index, a cell may stand for every value alike, or for each in turn. */
enum { POSI_CELL_ANY = -1, POSI_CELL_EACH = -2 };

/* How far a probability or a sum of them may pass 1, with room for the sum's own rounding. */
#define POSI_SUM_TOLERANCE (1e-5 + 1e-12)

/* The comment in an exported file that gives its horizon, which the readers take as the default. */
#define POSI_HORIZON_MARK "posi export, version 1, horizon "

/* A conditional probability table, or with no targets a reward table.
 * Where entries overlap the later one wins, and what none covers is 0. */
typedef struct {
    posi_stage stage;
    int32_t width, ntargets;
    int32_t *vars;     /* the parents, then the targets, in the draft's numbering */
    const char *title; /* what messages call the table */
    int32_t unnamed;   /* a parent that messages leave out, or -1 */
    uint32_t offset;   /* of its definition in the source */
    int32_t count;
    int32_t *cells; /* `width` for each entry: an index or POSI_CELL_ANY */
    double *numbers;
    uint32_t *offsets;
} posi_factor;

/* Start with `posi_tabular model = {0}`, and give it a draft to hold the variables. */
typedef struct {
    posi_draft *draft;
    int32_t count;
    posi_factor **list;
    double discount;
    int32_t horizon; /* 0 unless posi wrote the file */
} posi_tabular;

void posi_tabular_clear(posi_tabular *model);

/* Make the draft, named after the file. */
posi_status posi_tabular_begin(posi_tabular *model, const posi_source *source, posi_error *err);
/* Add an empty table over `width` distinct variables, which `model` owns. */
posi_status posi_tabular_add(posi_tabular *model, posi_stage stage, int32_t width, int32_t ntargets,
                             const int32_t *vars, posi_factor **out, posi_error *err);
/* Take the horizon from a POSI_HORIZON_MARK near the start of `text`, unless it has one. */
void posi_tabular_read_horizon(posi_tabular *model, const char *text);
/* Compile the tables, in an order that their parents allow, and finish the draft. */
posi_status posi_tabular_finish(posi_tabular *model, const posi_source *source,
                                const posi_load_options *options, posi_model **out,
                                posi_error *err);

/* Add one entry. `offset` is where the source states it. */
posi_status posi_factor_set(posi_factor *factor, const int32_t *cells, double number,
                            uint32_t offset, posi_error *err);
/* How many numbers the POSI_CELL_EACH cells call for. */
double posi_factor_block_size(const posi_factor *factor, const posi_draft *draft,
                              const int32_t *cells);
/* Set that many numbers, the last such cell moving fastest. Zeros take no room. */
posi_status posi_factor_set_block(posi_factor *factor, const posi_draft *draft,
                                  const int32_t *cells, const double *numbers, uint32_t offset,
                                  posi_error *err);
/* Set a unit matrix of `size` rows over the POSI_CELL_EACH cells, of which there are two. */
posi_status posi_factor_set_identity(posi_factor *factor, const int32_t *cells, int32_t size,
                                     uint32_t offset, posi_error *err);

/* Make the table's diagram in the draft's forest. Fails if a row is not a distribution. */
posi_status posi_factor_compile(const posi_factor *factor, posi_draft *draft,
                                const posi_source *source, const posi_node **out, posi_error *err);

#endif
