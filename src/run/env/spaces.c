/* spaces.c - Observations. After the phase come the first cells of a row, as far as the emissions;
 * then the feedback, and the sub-state at each query position. */
#include "run/env/spaces.h"

#include "model/measures.h"
#include "model/step.h"

#include <stdatomic.h>

static int32_t first_feedback(const posi_layout *layout)
{
    return 1 + layout->first[POSI_NEXT_VISIBLE];
}

static int32_t first_shown(const posi_layout *layout)
{
    return first_feedback(layout) + posi_layout_count(layout, POSI_FEEDBACK);
}

static int32_t count_shown(const posi_layout *layout)
{
    return layout->probe ? 0 : posi_layout_count(layout, POSI_QUERIED);
}

int32_t posi_spaces_cell(const posi_spaces *spaces, int32_t var)
{
    const posi_layout *layout = spaces->layout;
    if (layout->vars[var].kind == POSI_FEEDBACK)
        return first_feedback(layout) + var - layout->first[POSI_FEEDBACK];
    return layout->vars[var].kind == POSI_HIDDEN ? first_shown(layout) + layout->vars[var].position
                                                 : 1 + posi_layout_unprimed(layout, var);
}

static inline void show(const posi_layout *layout, posi_kind kind, const int32_t *row,
                        int32_t *cells)
{
    POSI_EACH (var, layout, kind)
        *cells++ = row[var] + 1;
}

void posi_spaces_observe(const posi_spaces *spaces, posi_stage stage, const int32_t *row,
                         int32_t *observation)
{
    const posi_layout *layout = spaces->layout;
    const int32_t *first = layout->first;
    int32_t *cells = observation + 1;
    if (stage == POSI_STAGE_START) {
        memset(observation, 0, (size_t)spaces->shape.width * sizeof *observation);
        show(layout, POSI_VISIBLE, row, cells + first[POSI_VISIBLE]);
    } else if (stage == POSI_STAGE_SIGHT) {
        show(layout, POSI_QUERIED, row, cells + first[POSI_QUERIED]);
        show(layout, POSI_EMIT, row, cells + first[POSI_EMIT]);
        for (int32_t i = 0; i < count_shown(layout); i++)
            observation[first_shown(layout) + i] = row[posi_layout_queryable(layout, i)] + 1;
    } else {
        show(layout, POSI_PICK, row, cells + first[POSI_PICK]);
        show(layout, POSI_ACTION, row, cells + first[POSI_ACTION]);
        show(layout, POSI_NEXT_VISIBLE, row, cells + first[POSI_VISIBLE]);
        show(layout, POSI_FEEDBACK, row, observation + first_feedback(layout));
    }
    observation[0] = stage == POSI_STAGE_SIGHT ? spaces->last : spaces->first;
    cells[0] = MIN(row[0] + (stage == POSI_STAGE_MOVE), spaces->last_step) + 1;
}

static void add_cell(posi_spaces *spaces, int32_t var, int32_t size)
{
    spaces->variables[spaces->shape.width] = var;
    spaces->sizes[spaces->shape.width++] = size;
}

static posi_status list_cells(posi_spaces *spaces, posi_error *err)
{
    const posi_layout *layout = spaces->layout;
    POSI_TRY(POSI_NEW(spaces->variables, (size_t)layout->width + 1, err));
    POSI_TRY(POSI_NEW(spaces->sizes, (size_t)layout->width + 1, err));
    add_cell(spaces, -1, 2);
    add_cell(spaces, 0, spaces->last_step + 2);
    for (int32_t var = 1; var < layout->first[POSI_ENDED]; var++)
        if (layout->vars[var].kind != POSI_NEXT_VISIBLE)
            add_cell(spaces, var, layout->vars[var].size + 1);
    for (int32_t i = 0; i < count_shown(layout); i++) {
        int32_t var = posi_layout_queryable(layout, i);
        add_cell(spaces, var, layout->vars[var].size + 1);
    }
    spaces->shape.variables = spaces->variables;
    spaces->shape.sizes = spaces->sizes;
    return POSI_OK;
}

static void release(void *object)
{
    posi_spaces *spaces = object;
    posi_model_unref(spaces->model);
    posi_index_clear(&spaces->listed[POSI_QUERY]);
    posi_index_clear(&spaces->listed[POSI_ACT]);
    POSI_FREE(spaces->variables, spaces->sizes, spaces->action_sizes);
}
POSI_DEFINE_REFERENCES(posi_spaces, release)

posi_status posi_spaces_new(const posi_model *model, posi_spaces **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_spaces) spaces = g_atomic_rc_box_new0(posi_spaces);
    bool queries = posi_layout_count(layout, POSI_QUERIED) > 0;
    bool acts = posi_act_cells(layout) > 0;
    static atomic_uint_fast64_t made;
    spaces->id = ++made;
    spaces->model = posi_model_ref(model);
    spaces->layout = layout;
    spaces->first = queries ? POSI_QUERY : POSI_ACT;
    spaces->last = queries && !acts ? POSI_QUERY : POSI_ACT;
    spaces->last_step =
        layout->horizon != POSI_ENDLESS
            ? layout->horizon
            : MAX(posi_step_last_change(model), posi_clauses_last_change(model->measures));
    spaces->shape.measures = posi_measure_count(model);
    POSI_TRY(list_cells(spaces, err));
    *out = g_steal_pointer(&spaces);
    return POSI_OK;
}
