/* lookup.c - A model's rules as small arrays of leaves. */
#include "model/lookup.h"

#include <stdlib.h>

enum { MOST_ADDENDS = 6, MOST_PLACES = 512, MOST_PATHS = 2 * MOST_PLACES };

/* The values of one variable at which some test changes its way. */
typedef struct {
    int32_t var, count, paths;
    int32_t values[MOST_PATHS];
} cuts;

/* False if the diagram has too many paths. */
static bool collect(const posi_node *node, cuts *found)
{
    if (node->var == POSI_LEAF || node->var > found->var)
        return true;
    if ((found->paths += node->count) > MOST_PATHS)
        return false;
    for (int32_t i = 0; i < node->count; i++) {
        if (node->var == found->var && i > 0)
            found->values[found->count++] = node->starts[i];
        if (!collect(node->children[i], found))
            return false;
    }
    return true;
}

/* Cuts in a row share an addend. Gives the number of places, or 0 if they are too many. */
static int32_t find_addends(const posi_rule *rule, posi_addend *addends, int32_t *count)
{
    int32_t places = 1;
    for (int32_t i = 0; i < rule->nreads; i++) {
        cuts found;
        found.var = rule->reads[i];
        found.count = found.paths = 0;
        if (!collect(rule->root, &found))
            return 0;
        qsort(found.values, (size_t)found.count, sizeof *found.values, posi_compare_int32);
        int32_t classes = 1;
        for (int32_t k = 0; k < found.count; k++) {
            int32_t cut = found.values[k], before = k > 0 ? found.values[k - 1] : -1;
            if (cut > before + 1 && *count == MOST_ADDENDS)
                return 0;
            if (cut > before + 1)
                addends[(*count)++] = (posi_addend){found.var, cut - 1, 0, places};
            addends[*count - 1].span += cut > before;
            classes += cut > before;
        }
        if ((places *= classes) > MOST_PLACES)
            return 0;
    }
    return places;
}

/* Give each variable a value that leads to this place. */
static void put_place(const posi_lookup *rule, int32_t place, int32_t *frame)
{
    for (int32_t end = rule->naddends, first; end > 0; end = first) {
        const posi_addend *last = &rule->addends[end - 1];
        for (first = end - 1; first > 0 && rule->addends[first - 1].var == last->var;)
            first--;
        int32_t above = place / last->stride;
        const posi_addend *a = &rule->addends[first];
        for (place %= last->stride; above > a->span; a++)
            above -= a->span;
        frame[a->var] = a->low + above;
    }
}

static bool is_aimed(const posi_layout *layout, const posi_rule *rule)
{
    posi_kind kind = rule->ntargets == 1 ? layout->vars[rule->targets[0]].kind : POSI_KINDS;
    return (kind == POSI_EMIT || kind == POSI_FEEDBACK) && rule->nreads > 1 &&
           rule->reads[rule->reads[0] == 0] < layout->first[POSI_VISIBLE] &&
           rule->reads[rule->nreads - 2] >= layout->first[POSI_HIDDEN];
}

posi_status posi_lookups_new(const posi_model *model, posi_arena *arena, const posi_lookup **out,
                             posi_error *err)
{
    posi_lookup *all;
    POSI_SCRATCH(int32_t, frame, (size_t)model->layout->nvars, err);
    POSI_TRY(POSI_ARENA_NEW(arena, all, model->nrules, err));
    for (int32_t r = 0; r < model->nrules; r++) {
        const posi_rule *rule = &model->rules[r];
        posi_addend addends[MOST_ADDENDS] = {0};
        int32_t count = 0, places = find_addends(rule, addends, &count);
        posi_lookup *made = &all[r];
        made->target = rule->ntargets == 1 ? rule->targets[0] : -1;
        made->aimed = is_aimed(model->layout, rule);
        made->naddends = places > 0 ? count : 0;
        POSI_NEED(made->addends =
                      posi_arena_copy(arena, addends, sizeof *addends * MAX(count, 1), err));
        POSI_TRY(POSI_ARENA_NEW(arena, made->nodes, places, err));
        made->nodes[0] = rule->root;
        for (int32_t place = 0; place < places; place++) {
            put_place(made, place, frame);
            made->nodes[place] = posi_diagram_walk(rule->root, frame);
        }
    }
    *out = all;
    return POSI_OK;
}
