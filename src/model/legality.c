/* legality.c - What a model's `allow`s leave of its choices.
 *
 * The allows are joined into one condition on the case and the choices. A frame's order suits one
 * that bounds a sum. Allows that tie the members of several arrays, as x[i] to y[i], need an order
 * that takes those together. So both are tried. */
#include "model/legality.h"

#include "model/masks.h"
#include "model/menu.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* For a first try, and at most; both beside WORK_PER_EDGE for each edge of the allows. */
#define LITTLE_WORK 2e5
#define MOST_WORK 1.5e7
enum { WORK_PER_EDGE = 40, SHORT_ALLOW = 8, SHOWN_VARIABLES = 8, SHOWN_ALLOWS = 4 };

typedef struct {
    double key;
    int32_t item;
} ranked;

static int by_key(const void *x, const void *y)
{
    const ranked *a = x, *b = y;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->item - b->item;
}

/* Single variables come first; then, if `woven`, each member by how far along its array it is. */
static posi_status make_order(const posi_layout *layout, bool woven, posi_masks *masks,
                              posi_error *err)
{
    POSI_SCRATCH(ranked, vars, (size_t)layout->width, err);
    for (int32_t first = 0, end; first < layout->width; first = end) {
        end = first + 1;
        while (end < layout->width && posi_var_same_array(&layout->vars[first], &layout->vars[end]))
            end++;
        for (int32_t v = first; v < end; v++)
            vars[v] = (ranked){
                woven && layout->vars[v].member > 0 ? (double)(v - first) / (end - first) : -1, v};
    }
    qsort(vars, (size_t)layout->width, sizeof *vars, by_key);
    int32_t *level_of, *var_at;
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, level_of, layout->width, err));
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, var_at, layout->width, err));
    for (int32_t level = 0; level < layout->width; level++)
        level_of[var_at[level] = vars[level].item] = level;
    masks->order = (posi_order){level_of, .var_at = var_at};
    return posi_order_plant(&masks->order, err);
}

static posi_status find_last_level(const posi_node *root, int32_t *out, posi_error *err)
{
    g_auto(posi_listing) list = {0};
    POSI_TRY(posi_diagram_nodes(root, &list.nodes, &list.count, err));
    *out = POSI_LEAF;
    for (int32_t i = 0; i < list.count; i++)
        *out = MAX(*out, list.nodes[i]->var);
    return POSI_OK;
}

/* Those that start last go first, so that a short allow changes only the top of the rest. Those
 * that start alike, as with the step, are joined among themselves, from the one that ends last. */
static posi_status join_allows(posi_logic *logic, const posi_clauses *allows, posi_masks *masks,
                               const posi_node **out, posi_error *err)
{
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, masks->each, allows->count, err));
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, masks->last, allows->count, err));
    POSI_SCRATCH(ranked, turns, (size_t)allows->count, err);
    for (int32_t c = 0; c < allows->count; c++) {
        POSI_TRY(posi_logic_import(logic, allows->clauses[c].root, NULL, &masks->each[c], err));
        POSI_TRY(find_last_level(masks->each[c], &masks->last[c], err));
        turns[c] =
            (ranked){-(masks->each[c]->var * (logic->layout->width + 1.0) + masks->last[c]), c};
    }
    qsort(turns, (size_t)allows->count, sizeof *turns, by_key);
    *out = logic->order.yes;
    const posi_node *alike = *out;
    for (int32_t i = 0; i < allows->count; i++) {
        const posi_node *allow = masks->each[turns[i].item];
        POSI_TRY(posi_logic_join(logic, POSI_AND, allow, alike, &alike, err));
        if (i + 1 < allows->count && masks->each[turns[i + 1].item]->var == allow->var)
            continue;
        POSI_TRY(posi_logic_join(logic, POSI_AND, alike, *out, out, err));
        alike = logic->order.yes;
    }
    return POSI_OK;
}

/* `kinds` has a bit for each kind of variable to drop. */
static posi_status drop_kinds(posi_logic *logic, unsigned kinds, const posi_node *condition,
                              const posi_node **out, posi_error *err)
{
    const posi_layout *layout = logic->layout;
    POSI_SCRATCH(bool, dropped, (size_t)layout->width, err);
    for (int32_t v = 0; v < layout->width; v++)
        dropped[v] = kinds >> layout->vars[v].kind & 1;
    return posi_logic_exists(logic, condition, dropped, out, err);
}

static bool reads_kind(const posi_layout *layout, const bool *reads, posi_kind kind)
{
    POSI_EACH (v, layout, kind)
        if (reads[v])
            return true;
    return false;
}

/* Add that the emissions among `reads` are possible, and extend `reads` by what that tests. With
 * `drop`, they are then left out. */
static posi_status add_emissions(posi_logic *logic, const posi_model *model, bool *reads, bool drop,
                                 const posi_node **condition, posi_error *err)
{
    POSI_SCRATCH(bool, drawn, (size_t)model->layout->width, err);
    for (int32_t r = model->first[POSI_STAGE_MOVE] - 1;
         r >= model->first[POSI_STAGE_SIGHT] && *condition != logic->order.no; r--) {
        const posi_rule *rule = &model->rules[r];
        bool matters = false;
        for (int32_t i = 0; i < rule->ntargets; i++) {
            matters |= reads[rule->targets[i]];
            drawn[rule->targets[i]] = true;
        }
        if (!matters)
            continue;
        for (int32_t i = 0; i < rule->nreads; i++)
            reads[rule->reads[i]] = true;
        const posi_node *possible;
        POSI_TRY(posi_logic_import(logic, rule->root, rule, &possible, err));
        POSI_TRY(posi_logic_join(logic, POSI_AND, possible, *condition, condition, err));
        if (drop)
            POSI_TRY(posi_logic_exists(logic, *condition, drawn, condition, err));
    }
    return POSI_OK;
}

/* That the query leaves a legal act, whatever it shows. */
static posi_status find_safe(posi_logic *logic, const posi_model *model, const posi_node *acts,
                             const posi_node **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_node *some, *stuck, *picked;
    POSI_SCRATCH(bool, reads, (size_t)layout->width, err);
    POSI_TRY(drop_kinds(logic, 1U << POSI_ACTION, acts, &some, err));
    POSI_TRY(posi_logic_reads(&logic->order, some, reads, err));
    if (reads_kind(layout, reads, POSI_PICK)) {
        POSI_TRY(posi_logic_picked(logic, &picked, err));
        POSI_TRY(posi_logic_join(logic, POSI_AND, picked, some, &some, err));
        POSI_TRY(drop_kinds(logic, 1U << POSI_PICK, some, &some, err));
    }
    POSI_TRY(posi_logic_join(logic, POSI_BUT_NOT, logic->order.yes, some, &stuck, err));
    POSI_TRY(add_emissions(logic, model, reads, true, &stuck, err));
    POSI_TRY(drop_kinds(logic, 1U << POSI_HIDDEN, stuck, &stuck, err));
    return posi_logic_join(logic, POSI_BUT_NOT, logic->order.yes, stuck, out, err);
}

static bool same_place(posi_place a, posi_place b)
{
    return a.path == b.path && a.line == b.line;
}

static posi_status note_allows(const posi_clauses *allows, posi_error *err)
{
    posi_place shown[SHOWN_ALLOWS];
    int32_t count = 0;
    for (int32_t c = 0; c < allows->count && count < SHOWN_ALLOWS; c++) {
        int32_t at = 0;
        shown[count] = allows->clauses[c].place;
        while (!same_place(shown[at], shown[count]))
            at++;
        if (at < count || !shown[at].path)
            continue;
        posi_error_note(err, "see the allow at %s:%d", shown[at].path, shown[at].line);
        count++;
    }
    return err->status;
}

static posi_status check_cases(posi_logic *logic, const posi_model *model,
                               const posi_clauses *allows, const posi_masks *masks,
                               const posi_node *queries, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_node *stuck;
    POSI_TRY(drop_kinds(logic, 1U << POSI_QUERIED, queries, &stuck, err));
    POSI_TRY(posi_logic_join(logic, POSI_BUT_NOT, logic->order.yes, stuck, &stuck, err));
    if (stuck == logic->order.no)
        return POSI_OK;
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    posi_unset_all(row, layout->width);
    posi_logic_example(&logic->order, stuck, row);
    g_autoptr(GString) text = g_string_new(NULL);
    for (int32_t v = 0, shown = 0; v < layout->width && shown <= SHOWN_VARIABLES; v++) {
        if (row[v] < 0)
            continue;
        g_string_append(text, shown ? ", " : " when ");
        if (shown++ < SHOWN_VARIABLES)
            posi_layout_append(text, layout, v, row[v]);
        else
            g_string_append(text, "...");
    }
    posi_fail(err, POSI_EINPUT, "%s has no legal %s%s", model->name,
              layout->query_max > 0 ? "query" : "act", text->str);
    note_allows(allows, err);
    if (reads_kind(layout, masks->reads, POSI_EMIT) ||
        reads_kind(layout, masks->reads, POSI_HIDDEN))
        posi_error_note(err, "some act must be legal whatever is seen before acting");
    return posi_error_note(err, "leave a choice for every step and all visible values, even those "
                                "that are never reached");
}

static bool is_chosen(posi_decision decision, posi_kind kind)
{
    return decision == POSI_QUERY ? kind == POSI_QUERIED : posi_kind_is_act(kind);
}

/* `legal` is `root`, but only with queries that are legal. */
static posi_status make_mask(posi_logic *logic, posi_masks *masks, posi_decision decision,
                             const posi_node *root, const posi_node *legal, posi_error *err)
{
    const posi_layout *layout = logic->layout;
    posi_mask *mask = &masks->of[decision];
    POSI_SCRATCH(bool, reads, (size_t)layout->width, err);
    POSI_TRY(posi_logic_reads(&logic->order, root, reads, err));
    if (decision == POSI_ACT && !reads_kind(layout, reads, POSI_PICK) &&
        !reads_kind(layout, reads, POSI_ACTION))
        return POSI_OK;
    if (legal != root)
        POSI_TRY(posi_logic_reads(&logic->order, legal, reads, err));
    mask->limits = true;
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, mask->chosen, layout->width, err));
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, mask->given, layout->width, err));
    unsigned kinds[POSI_PART_SETS] = {0}; /* by part: those of its kinds that are read */
    for (int32_t level = 0; level < layout->width; level++) {
        int32_t var = logic->order.var_at[level];
        posi_kind kind = layout->vars[var].kind;
        mask->kinds[kind] |= reads[var];
        if (is_chosen(decision, kind)) {
            mask->chosen[mask->nchosen++] = var;
        } else if (reads[var]) {
            mask->given[mask->ngiven++] = var;
            kinds[posi_part_of(kind)] |= 1U << kind;
        }
    }
    mask->roots[0] = legal;
    for (int parts = 1; parts < POSI_PART_SETS; parts++) {
        int part = parts & -parts;
        mask->roots[parts] = mask->roots[parts - part];
        if (kinds[part])
            POSI_TRY(drop_kinds(logic, kinds[part], mask->roots[parts], &mask->roots[parts], err));
    }
    mask->roots[0] = root;
    return POSI_OK;
}

static posi_status compact(posi_masks *masks, int32_t nallows, posi_error *err)
{
    POSI_SCRATCH(const posi_node **, conditions, (size_t)nallows + 2 * (size_t)POSI_PART_SETS + 1,
                 err);
    int32_t count = 0;
    conditions[count++] = &masks->legal;
    for (int32_t c = 0; c < nallows; c++)
        conditions[count++] = &masks->each[c];
    for (int i = 0; i < 2 * POSI_PART_SETS; i++)
        conditions[count++] = &masks->of[i % 2].roots[i / 2];
    return posi_logic_compact(&masks->order, conditions, count, err);
}

static posi_status make_masks(const posi_model *model, posi_legality *legality, bool woven,
                              double work, posi_error *err)
{
    static atomic_uint_fast64_t made;
    const posi_layout *layout = model->layout;
    const posi_clauses *allows = legality->allows;
    POSI_TRY(POSI_NEW(legality->masks, 1, err));
    posi_masks *masks = legality->masks;
    masks->id = ++made;
    POSI_TRY(POSI_ARENA_NEW(&masks->arena, masks->reads, layout->nvars, err));
    POSI_TRY(posi_clauses_reads(allows, masks->reads, err));
    for (int32_t v = layout->first[POSI_NEXT_VISIBLE]; v < layout->nvars; v++)
        if (masks->reads[v] &&
            (layout->vars[v].kind != POSI_HIDDEN || layout->probe || layout->vars[v].position < 0))
            return posi_fail(err, POSI_EINPUT, "an allow cannot read %s", layout->vars[v].name);
    POSI_TRY(make_order(layout, woven, masks, err));

    g_auto(posi_logic) logic = {layout, masks->order,
                                .work = work +
                                        WORK_PER_EDGE * (double)posi_forest_size(allows->forest)};
    const posi_node *acts, *safe, *sized, *queries;
    POSI_TRY(join_allows(&logic, allows, masks, &acts, err));
    POSI_TRY(find_safe(&logic, model, acts, &safe, err));
    masks->legal = acts;
    if (safe != logic.order.yes) {
        POSI_TRY(posi_logic_sized(&logic, &sized, err));
        POSI_TRY(posi_logic_join(&logic, POSI_AND, sized, safe, &queries, err));
        POSI_TRY(check_cases(&logic, model, allows, masks, queries, err));
        if (queries != sized) {
            POSI_TRY(make_mask(&logic, masks, POSI_QUERY, queries, queries, err));
            POSI_TRY(posi_logic_join(&logic, POSI_AND, safe, acts, &masks->legal, err));
        }
    }
    POSI_TRY(make_mask(&logic, masks, POSI_ACT, acts, masks->legal, err));
    posi_logic_clear(&logic);
    POSI_TRY(compact(masks, allows->count, err));
    return posi_menu_survey(layout, masks, err);
}

/* Whether an order puts the variables that the allows read as a frame does. */
static bool keeps_frame_order(const posi_layout *layout, const posi_masks *masks)
{
    for (int32_t v = 0, level = 0; masks && masks->order.level_of && v < layout->width; v++) {
        if (masks->reads[v] && masks->order.level_of[v] < level)
            return false;
        level = masks->reads[v] ? masks->order.level_of[v] : level;
    }
    return true;
}

posi_status posi_legality_new(const posi_model *model, const posi_clauses *allows,
                              posi_legality **out, posi_error *err)
{
    static const struct {
        bool woven;
        double work;
    } tries[] = {{false, LITTLE_WORK}, {true, MOST_WORK}, {false, MOST_WORK}};
    size_t refusals = posi_memory_refusals();
    bool hopeless = false;
    for (size_t i = 0; i < G_N_ELEMENTS(tries) && !hopeless; i++) {
        posi_error_clear(err);
        posi_legality *legality = g_atomic_rc_box_new0(posi_legality);
        legality->allows = posi_clauses_ref(allows);
        posi_status status = make_masks(model, legality, tries[i].woven, tries[i].work, err);
        if (status == POSI_OK) {
            *out = legality;
            return POSI_OK;
        }
        hopeless = tries[i].woven && keeps_frame_order(model->layout, legality->masks);
        posi_legality_unref(legality);
        /* The order numbers the choices, so it must not depend on the memory at hand. */
        if (status != POSI_ELIMIT || posi_memory_refusals() > refusals)
            return status;
    }
    posi_error_reword(err, "the legal choices of %s are too intricate: %s", model->name,
                      err->message);
    note_allows(allows, err);
    return posi_error_note(err, "use fewer or smaller sums, or let each allow read variables that "
                                "are declared close together");
}

posi_status posi_model_restrict(posi_model **model, const posi_clauses *allows, posi_error *err)
{
    const posi_model *old = *model;
    posi_model *made;
    posi_legality *legality = NULL;
    POSI_TRY(posi_legality_new(old, allows, &legality, err));
    posi_legality_unref(old->layout->legality);
    old->layout->legality = legality;
    POSI_TRY(
        posi_model_new(old->name, old->layout, old->forest, old->nrules, old->rules, &made, err));
    posi_model_unref(*model);
    *model = made;
    return POSI_OK;
}

/* Most faults are ruled out by one short allow, which spares a pass over all that is legal. */
static posi_status try_short_allows(posi_logic *logic, const posi_legality *legality,
                                    const posi_node **condition, posi_error *err)
{
    const posi_masks *masks = legality->masks;
    int32_t first = (*condition)->var, last;
    POSI_TRY(find_last_level(*condition, &last, err));
    for (int32_t c = 0; c < legality->allows->count && *condition != logic->order.no; c++) {
        const posi_node *allow = masks->each[c], *both = NULL;
        if (allow->depth <= SHORT_ALLOW && allow->var <= last && masks->last[c] >= first)
            POSI_TRY(posi_logic_join(logic, POSI_AND, allow, *condition, &both, err));
        if (both == logic->order.no)
            *condition = both;
    }
    return POSI_OK;
}

static posi_status narrow(posi_logic *logic, const posi_model *model, bool acted, bool *reads,
                          const posi_node **found, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_masks *masks = layout->legality->masks;
    const posi_mask *queries = &masks->of[POSI_QUERY];
    const posi_node *part = queries->roots[0];
    if (acted) {
        POSI_TRY(try_short_allows(logic, layout->legality, found, err));
        POSI_TRY(posi_logic_join(logic, POSI_AND, masks->legal, *found, found, err));
        for (int32_t v = 0; v < layout->width; v++)
            reads[v] |= masks->reads[v];
        POSI_TRY(add_emissions(logic, model, reads, false, found, err));
    }
    bool picks = reads_kind(layout, reads, POSI_PICK);
    if (*found == logic->order.no ||
        !(picks || queries->limits || reads_kind(layout, reads, POSI_QUERIED)))
        return POSI_OK;
    if (!queries->limits)
        POSI_TRY(posi_logic_sized(logic, &part, err));
    POSI_TRY(posi_logic_join(logic, POSI_AND, part, *found, found, err));
    if (!picks)
        return POSI_OK;
    POSI_TRY(posi_logic_picked(logic, &part, err));
    return posi_logic_join(logic, POSI_AND, part, *found, found, err);
}

posi_status posi_legality_find(const posi_model *model, const posi_node *condition, bool acted,
                               int32_t *row, bool *found, posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    g_auto(posi_logic) logic = {layout, layout->legality->masks->order, .work = MOST_WORK};
    logic.order.forest = forest;
    /* Nodes are told apart by their ids, so `no` and `yes` keep theirs to themselves. */
    const posi_node *cases;
    for (int leaf = 0; leaf < 2; leaf++)
        POSI_TRY(posi_diagram_amounts(forest, 1, &(double){leaf}, &(double){1}, &cases, err));
    POSI_SCRATCH(bool, reads, (size_t)layout->width, err);
    POSI_TRY(posi_logic_import(&logic, condition, NULL, &cases, err));
    POSI_TRY(posi_logic_reads(&logic.order, cases, reads, err));
    POSI_TRY(narrow(&logic, model, acted, reads, &cases, err));
    *found = cases != logic.order.no;
    posi_unset_all(row, layout->width);
    if (*found)
        posi_logic_example(&logic.order, cases, row);
    return POSI_OK;
}
