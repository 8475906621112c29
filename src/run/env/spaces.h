/* spaces.h - A model's observations and actions as integers, in the forms that posi.h describes. */
#ifndef POSI_RUN_ENV_SPACES_H
#define POSI_RUN_ENV_SPACES_H
#include "base/index.h"
#include "model/choice.h"
#include "model/model.h"

/* Immutable and reference counted. */
typedef struct {
    posi_model *model;
    const posi_layout *layout;
    uint64_t id; /* from 1; no others in this process have had it */
    /* The decision that begins a step, and the one that ends it. A model with neither has one act,
     * which chooses nothing. */
    posi_decision first, last;
    int32_t last_step; /* an observation shows any later one as this */
    posi_env_shape shape;
    /* By decision, if the choices are listed: a query's positions; an act's pick and actions. */
    posi_index listed[2];
    int32_t *variables, *sizes, *action_sizes; /* the shape's */
} posi_spaces;

posi_status posi_spaces_new(const posi_model *model, posi_spaces **out, posi_error *err);
posi_spaces *posi_spaces_ref(const posi_spaces *object);
void posi_spaces_unref(posi_spaces *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_spaces, posi_spaces_unref)

/* The cell of an observation that shows a variable. It must be one that the agent may see. */
int32_t posi_spaces_cell(const posi_spaces *spaces, int32_t var);
/* Add to an observation what a row has gained in the START, SIGHT or MOVE stage. */
void posi_spaces_observe(const posi_spaces *spaces, posi_stage stage, const int32_t *row,
                         int32_t *observation);

/* The cells of an act are the pick and then the actions. */
static inline int32_t posi_act_cells(const posi_layout *layout)
{
    return posi_layout_count(layout, POSI_PICK) + posi_layout_count(layout, POSI_ACTION);
}

#endif
