/* step.c - Run a model's rules on a frame. */
#include "model/step.h"

#include "base/process.h"

void posi_step_shift(const posi_layout *layout, int32_t *frame)
{
    const int32_t *first = layout->first;
    posi_copy_cells(frame + first[POSI_VISIBLE], frame + first[POSI_NEXT_VISIBLE],
                    posi_layout_count(layout, POSI_VISIBLE));
    posi_copy_cells(frame + first[POSI_HIDDEN], frame + first[POSI_NEXT_HIDDEN],
                    posi_layout_count(layout, POSI_HIDDEN));
    frame[first[POSI_STEP]]++;
}

void posi_step_stay(const posi_layout *layout, int32_t *frame)
{
    const int32_t *first = layout->first;
    posi_copy_cells(frame + first[POSI_NEXT_VISIBLE], frame + first[POSI_VISIBLE],
                    posi_layout_count(layout, POSI_VISIBLE));
    posi_copy_cells(frame + first[POSI_NEXT_HIDDEN], frame + first[POSI_HIDDEN],
                    posi_layout_count(layout, POSI_HIDDEN));
}

double posi_step_survival(const posi_model *model, const int32_t *frame)
{
    double survival = 1;
    POSI_EACH_RULE (rule, model, POSI_STAGE_UNTIL)
        survival *= 1 - posi_diagram_walk(rule->root, frame)->mean;
    return survival;
}

int32_t posi_clauses_last_change(const posi_clauses *clauses)
{
    int32_t last = 0;
    for (int32_t c = 0; clauses && c < clauses->count; c++) {
        const posi_node *root = clauses->clauses[c].root;
        if (root->var == 0) /* the step is the first variable, so only a root can test it */
            last = MAX(last, root->starts[root->count - 1]);
    }
    return last;
}

int32_t posi_step_last_change(const posi_model *model)
{
    const posi_legality *legality = model->layout->legality;
    int32_t allows = posi_clauses_last_change(legality ? legality->allows : NULL);
    return MAX(model->structure.phases[model->structure.nphases - 1], allows);
}

/* One wheel of the odometer that runs through joint outcomes. */
typedef struct {
    const posi_rule *rule;
    const posi_node *leaf;
    int32_t entry;
    double prob; /* of the outcomes up to and including this one */
} wheel;

/* The rules are `rules[0..count-1]`, or if that is NULL the `count` from `first` on. */
static posi_status expand(const posi_model *model, int32_t first, int32_t count,
                          const int32_t *rules, int32_t *frame, posi_visit visit, void *context,
                          posi_error *err)
{
    wheel few[32], *wheels = few;
    posi_auto wheel *many = NULL;
    if (count > (int32_t)G_N_ELEMENTS(few)) {
        POSI_TRY(POSI_NEW(many, (size_t)count, err));
        wheels = many;
    }
    for (int32_t i = 0; i < count; i++)
        wheels[i].rule = &model->rules[rules ? rules[i] : first + i];

    uint16_t visits = 0;
    for (int32_t turned = -1;;) {
        for (int32_t i = MAX(turned, 0); i < count; i++) {
            wheel *w = &wheels[i];
            if (i > turned) {
                w->leaf = posi_diagram_walk(w->rule->root, frame);
                w->entry = 0;
            }
            posi_rule_assign(w->rule, w->leaf, w->entry, frame);
            w->prob = (i > 0 ? w[-1].prob : 1) * w->leaf->probs[w->entry];
        }
        POSI_TRY(visit(context, frame, count > 0 ? wheels[count - 1].prob : 1, err));
        if (++visits == 0)
            POSI_TRY(posi_poll(err));
        turned = count - 1;
        while (turned >= 0 && ++wheels[turned].entry == wheels[turned].leaf->count)
            turned--;
        if (turned < 0)
            return POSI_OK;
    }
}

posi_status posi_step_expand(const posi_model *model, int32_t count, const int32_t *rules,
                             int32_t *frame, posi_visit visit, void *context, posi_error *err)
{
    return expand(model, 0, count, rules, frame, visit, context, err);
}

double posi_step_outcomes(const posi_model *model, int32_t first, int32_t count,
                          const int32_t *rules, int32_t *frame)
{
    double outcomes = 1;
    for (int32_t i = 0; i < count; i++) {
        const posi_rule *rule = &model->rules[rules ? rules[i] : first + i];
        const posi_node *leaf = posi_diagram_walk(rule->root, frame);
        posi_rule_assign(rule, leaf, 0, frame);
        outcomes *= leaf->count;
    }
    return outcomes;
}

posi_status posi_step_expand_stage(const posi_model *model, posi_stage stage, int32_t *frame,
                                   posi_visit visit, void *context, posi_error *err)
{
    int32_t first = model->first[stage];
    return expand(model, first, model->first[stage + 1] - first, NULL, frame, visit, context, err);
}

double posi_step_expect(const posi_model *model, const posi_node *root, int32_t *frame,
                        posi_step_average average, void *context)
{
    const posi_node *node = posi_diagram_walk(root, frame), *needed = node;
    if (node->var == POSI_LEAF)
        return node->mean;
    /* Go back from the variable that is wanted to one whose own rule has all that it needs. */
    const posi_rule *rule;
    do {
        rule = &model->rules[model->rule_of[needed->var]];
        if (rule->stage == POSI_STAGE_START)
            return average(context, needed->var, node, frame);
        needed = posi_diagram_walk(rule->root, frame);
    } while (needed->var != POSI_LEAF);

    double mean = 0;
    for (int32_t i = 0; i < needed->count; i++) {
        posi_rule_assign(rule, needed, i, frame);
        mean += needed->probs[i] * posi_step_expect(model, node, frame, average, context);
    }
    for (int32_t t = 0; t < rule->ntargets; t++)
        frame[rule->targets[t]] = POSI_UNSEEN;
    return mean;
}

double posi_step_reward(const posi_model *model, int32_t *frame)
{
    double total = 0;
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD)
        total += posi_step_expect(model, rule->root, frame, NULL, NULL);
    return total;
}
