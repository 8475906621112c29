/* lookup.c - A model's rules as small arrays of leaves. */
#include "model/lookup.h"

#include "base/index.h"
#include "base/twister.h"
#include "model/choice.h"
#include "model/step.h"

#include <stdlib.h>

enum { MOST_ADDENDS = 6, MOST_PLACES = 512, MOST_PATHS = 2 * MOST_PLACES, MOST_DICE = 128 };
/* Lists times rules: past this, the lists would outgrow the processor's caches. */
#define MOST_LISTED 1e4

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
static int32_t find_addends(const posi_rule *rule, const posi_node *root, posi_addend *addends,
                            int32_t *count)
{
    int32_t places = 1;
    for (int32_t i = 0; i < rule->nreads; i++) {
        cuts found;
        found.var = rule->reads[i];
        found.count = found.paths = 0;
        if (!collect(root, &found))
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

static posi_die die_of(const posi_node *leaf)
{
    posi_die die = {.last = {UINT32_MAX, UINT32_MAX, UINT32_MAX}, .words = leaf->count > 1};
    memcpy(die.values, leaf->values, sizeof *die.values * (size_t)leaf->count);
    for (int32_t entry = 0; entry < leaf->count - 1; entry++) {
        /* Start just too high, since a draw rounds otherwise than this sum. */
        uint32_t word = (uint32_t)MIN(posi_sum(leaf->probs, entry + 1) * 0x1p32 + 1, UINT32_MAX);
        while (posi_leaf_entry(leaf, posi_twister_uniform(word)) > entry)
            word--;
        die.last[entry] = word;
    }
    return die;
}

/* No addend spans the step, since a run may go on past the horizon. */
static bool are_whole(const posi_layout *layout, const posi_addend *addends, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        if (addends[i].var == 0 || addends[i].span + 1 != layout->vars[addends[i].var].size)
            return false;
    return true;
}

static posi_status make_amounts(posi_lookup *rule, int32_t places, posi_arena *arena,
                                posi_error *err)
{
    for (int32_t place = 0; place < places; place++)
        if (rule->nodes[place]->count > 1)
            return POSI_OK;
    double *amounts;
    POSI_TRY(POSI_ARENA_NEW(arena, amounts, places, err));
    for (int32_t place = 0; place < places; place++)
        amounts[place] = rule->nodes[place]->amounts[0];
    rule->amounts = amounts;
    return POSI_OK;
}

static posi_status make_dice(posi_lookup *rule, int32_t places, posi_arena *arena, posi_error *err)
{
    for (int32_t place = 0; place < places; place++)
        if (rule->nodes[place]->count > POSI_DIE_FACES)
            return POSI_OK;
    posi_die *dice;
    POSI_TRY(POSI_ARENA_NEW(arena, dice, places, err));
    for (int32_t place = 0; place < places; place++)
        dice[place] = die_of(rule->nodes[place]);
    rule->dice = dice;
    return POSI_OK;
}

/* `root` is what is left of the rule's diagram. */
static posi_status make_lookup(const posi_model *model, int32_t r, const posi_node *root,
                               int32_t *frame, posi_arena *arena, posi_lookup *made,
                               posi_error *err)
{
    const posi_rule *rule = &model->rules[r];
    posi_addend addends[MOST_ADDENDS] = {0};
    int32_t count = 0, places = find_addends(rule, root, addends, &count);
    *made =
        (posi_lookup){.naddends = places > 0 ? count : 0,
                      .nwhole = places > 0 && are_whole(model->layout, addends, count) ? count : 0,
                      .var = addends[0].var,
                      .rule = r,
                      .target = rule->ntargets == 1 ? rule->targets[0] : -1,
                      .aimed = is_aimed(model->layout, rule)};
    POSI_NEED(made->addends =
                  posi_arena_copy(arena, addends, sizeof *addends * MAX(count, 1), err));
    POSI_TRY(POSI_ARENA_NEW(arena, made->nodes, places, err));
    made->nodes[0] = root;
    for (int32_t place = 0; place < places; place++) {
        put_place(made, place, frame);
        made->nodes[place] = posi_diagram_walk(root, frame);
    }
    if (places == 0 || places > MOST_DICE || rule->ntargets > 1 ||
        model->nrules >= POSI_MANY_DIAGRAMS)
        return POSI_OK;
    return (rule->ntargets == 0 ? make_amounts : make_dice)(made, places, arena, err);
}

/* Lookups are shared between the lists. */
typedef struct {
    const posi_model *model;
    posi_arena *arena;
    int32_t *frame;
    posi_index keys;
    posi_lookup *made;
} builder;

static void builder_clear(builder *b)
{
    posi_index_clear(&b->keys);
    POSI_FREE(b->frame, b->made);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

/* `known` has the act, or its actions, or nothing. */
static posi_status make_agenda(builder *b, const int32_t *known, posi_agenda *agenda,
                               posi_error *err)
{
    const posi_model *model = b->model;
    posi_lookup *rules;
    int32_t count = 0, id;
    POSI_TRY(POSI_ARENA_NEW(b->arena, rules, model->nrules, err));
    for (posi_stage stage = 0; stage < POSI_STAGES; agenda->first[++stage] = count) {
        POSI_EACH_RULE (rule, model, stage) {
            const posi_node *root = posi_diagram_walk(rule->root, known);
            bool keeps = stage == POSI_STAGE_MOVE && posi_rule_keeps(model->layout, rule, root),
                 added;
            agenda->keeps |= keeps;
            if (keeps || (root->count == 1 && root->width == 0 && root->mean == 0))
                continue;
            int32_t key[] = {(int32_t)(rule - model->rules), root->id};
            POSI_TRY(posi_index_add(&b->keys, key, sizeof key, &id, &added, err));
            POSI_TRY(POSI_GROW(b->made, (size_t)id + 1, err));
            if (added)
                POSI_TRY(make_lookup(model, key[0], root, b->frame, b->arena, &b->made[id], err));
            rules[count++] = b->made[id];
        }
    }
    agenda->rules = rules;
    return POSI_OK;
}

int32_t posi_lookups_count(const posi_model *model)
{
    const posi_layout *layout = model->layout;
    double actions = posi_action_count(layout), most = MOST_LISTED / (model->nrules + 1);
    POSI_EACH (pick, layout, POSI_PICK)
        if (model->is_read[pick] && actions * layout->vars[pick].size <= most)
            return (int32_t)actions * layout->vars[pick].size;
    return actions <= most ? (int32_t)actions : 1;
}

posi_status posi_lookups_new(const posi_model *model, posi_arena *arena, const posi_lookups **out,
                             posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_auto(builder) b = {.model = model, .arena = arena};
    posi_lookups *all;
    POSI_SCRATCH(int32_t, known, (size_t)layout->nvars, err);
    posi_unset_all(known, layout->nvars);
    POSI_TRY(POSI_NEW(b.frame, (size_t)layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(arena, all, 1, err));
    all->count = posi_lookups_count(model);
    int32_t actions = (int32_t)MIN(posi_action_count(layout), all->count);
    all->pick = all->count > actions ? layout->first[POSI_PICK] : -1;
    POSI_TRY(POSI_ARENA_NEW(arena, all->agendas, all->count, err));
    for (int32_t rank = 0; rank < all->count; rank++) {
        if (all->pick >= 0)
            known[all->pick] = rank / actions;
        if (all->count > 1)
            posi_action_put(layout, rank % actions, known);
        POSI_TRY(make_agenda(&b, known, &all->agendas[rank], err));
    }
    *out = all;
    return POSI_OK;
}
