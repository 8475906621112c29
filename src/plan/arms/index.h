/* index.h - The Whittle index of one arm at one belief, or the reason why the model has none. */
#ifndef POSI_PLAN_ARMS_INDEX_H
#define POSI_PLAN_ARMS_INDEX_H
#include "model/arm_tables.h"

/* The tables of a model whose arms are tied by nothing that an index would leave out. */
posi_status posi_index_tables(const posi_model *model, posi_arm_tables **out, posi_error *err);

typedef struct {
    double index; /* infinite where only one choice is legal */
    double error; /* an estimate, if the beliefs were too many to list; otherwise NaN */
    /* Tested at every belief that can follow this one. If it fails, the witness is one of those. */
    bool indexable;
    int32_t visible;
    double *belief; /* the caller provides it */
} posi_index_result;

posi_status posi_whittle_index(const posi_arm_tables *tables, int32_t arm, int32_t visible,
                               const double *belief, posi_index_result *out, posi_error *err);

#endif
