/* reachable.c - Breadth-first search over joint states. */
#include "model/reachable.h"

#include "model/choice.h"
#include "model/step.h"
#include "model/submodel.h"

enum { RULE_WORK = 15, CELL_WORK = 4, OUTCOME_WORK = 100 };
/* A new state costs more, which also holds the memory to a fraction of the work. */
enum { NEW_CELL_WORK = 40, NEW_WORK = 500 };

typedef struct {
    const posi_model *model;
    posi_state_lists *lists;
    posi_budget *budget;
    double most;
    posi_index pairs;       /* of numbers in the two lists: the states found */
    bool moved;             /* outcomes are in the x' */
    int32_t nrules, *rules; /* those that bear on an x' */
    bool chooses[2];        /* by decision: whether they depend on it */
} search;

static void search_clear(search *s)
{
    posi_index_clear(&s->pairs);
    posi_free(s->rules);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

void posi_state_lists_clear(posi_state_lists *lists)
{
    posi_index_clear(&lists->visible);
    posi_index_clear(&lists->hidden);
}

static size_t size_of(const posi_layout *layout, posi_kind kind)
{
    return sizeof(int32_t) * (size_t)posi_layout_count(layout, kind);
}

static posi_status too_many(posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "too many states can be reached");
}

static posi_status add_state(void *context, int32_t *frame, G_GNUC_UNUSED double probability,
                             posi_error *err)
{
    search *s = context;
    const posi_layout *layout = s->model->layout;
    posi_kind visible = s->moved ? POSI_NEXT_VISIBLE : POSI_VISIBLE;
    posi_kind hidden = s->moved ? POSI_NEXT_HIDDEN : POSI_HIDDEN;
    int32_t pair[2], id;
    bool added;
    POSI_TRY(posi_index_add(&s->lists->visible, frame + layout->first[visible],
                            size_of(layout, visible), &pair[0], NULL, err));
    POSI_TRY(posi_index_add(&s->lists->hidden, frame + layout->first[hidden],
                            size_of(layout, hidden), &pair[1], NULL, err));
    POSI_TRY(posi_index_add(&s->pairs, pair, sizeof pair, &id, &added, err));
    s->budget->spent += added ? NEW_WORK + NEW_CELL_WORK * layout->nvars : 0;
    s->budget->spent += OUTCOME_WORK + CELL_WORK * layout->nvars;
    if ((double)s->lists->visible.count * s->lists->hidden.count > s->most)
        return too_many(err);
    return posi_budget_check(s->budget, "listing the states", err);
}

static posi_status find_rules(search *s, posi_error *err)
{
    const posi_model *model = s->model;
    const posi_layout *layout = model->layout;
    POSI_SCRATCH(bool, kept, (size_t)model->nrules + 1, err);
    for (int32_t var = 0; var < layout->nvars; var++)
        if (posi_kind_is_next(layout->vars[var].kind))
            kept[model->rule_of[var]] = true;
    posi_rules_close_step(model, kept);
    for (int32_t r = 0; r < model->nrules; r++) {
        if (!kept[r])
            continue;
        POSI_TRY(POSI_APPEND(s->rules, s->nrules, err, r));
        const posi_rule *rule = &model->rules[r];
        s->chooses[POSI_QUERY] |= posi_rule_first_read(layout, rule, POSI_QUERIED) >= 0;
        s->chooses[POSI_ACT] |= posi_rule_first_read(layout, rule, POSI_PICK) >= 0 ||
                                posi_rule_first_read(layout, rule, POSI_ACTION) >= 0;
    }
    s->chooses[POSI_QUERY] |= s->chooses[POSI_ACT];
    return POSI_OK;
}

/* Without `rules`, they are those of the start. Too many outcomes are refused at once. */
static posi_status expand(search *s, int32_t count, const int32_t *rules, int32_t *frame,
                          posi_error *err)
{
    s->budget->spent += RULE_WORK * count;
    if (posi_step_outcomes(s->model, 0, count, rules, frame) * (OUTCOME_WORK + NEW_WORK) >
        posi_budget_left(s->budget))
        return too_many(err);
    return rules ? posi_step_expand(s->model, count, rules, frame, add_state, s, err)
                 : posi_step_expand_stage(s->model, POSI_STAGE_START, frame, add_state, s, err);
}

/* The row has the step and the visible values, so its choices are legal after some sight. */
static posi_status try_choices(search *s, int32_t *row, int32_t *frame, posi_error *err)
{
    const posi_layout *layout = s->model->layout;
    POSI_EACH_CHOICE (layout, POSI_QUERY, row) {
        POSI_EACH_CHOICE (layout, POSI_ACT, row) {
            memcpy(frame, row, sizeof *row * (size_t)layout->first[POSI_EMIT]);
            POSI_TRY(expand(s, s->nrules, s->rules, frame, err));
            if (!s->chooses[POSI_ACT])
                break;
        }
        if (!s->chooses[POSI_QUERY])
            break;
    }
    return POSI_OK;
}

posi_status posi_reachable_find(const posi_model *model, double most, posi_budget *budget,
                                posi_state_lists *out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_auto(search) s = {model, out, budget, .most = most};
    POSI_SCRATCH(int32_t, frame, (size_t)layout->nvars, err);
    POSI_SCRATCH(int32_t, row, (size_t)layout->nvars, err);
    POSI_TRY(find_rules(&s, err));
    POSI_TRY(expand(&s, model->first[POSI_STAGE_SIGHT], NULL, frame, err));
    s.moved = true;
    double began = budget->spent;
    for (int32_t id = 0; id < s.pairs.count; id++) {
        const int32_t *pair = posi_index_key(&s.pairs, id);
        posi_unset_all(row, layout->nvars);
        memcpy(row + layout->first[POSI_VISIBLE], posi_index_key(&out->visible, pair[0]),
               size_of(layout, POSI_VISIBLE));
        memcpy(frame + layout->first[POSI_HIDDEN], posi_index_key(&out->hidden, pair[1]),
               size_of(layout, POSI_HIDDEN));
        for (int32_t phase = 0; phase < model->structure.nphases; phase++) {
            row[0] = model->structure.phases[phase];
            POSI_TRY(try_choices(&s, row, frame, err));
        }
        /* Judge the states that wait by those that are done. */
        if ((budget->spent - began) / (id + 1) * (s.pairs.count - id - 1) >
            posi_budget_left(budget))
            return too_many(err);
    }
    return POSI_OK;
}
