/* symmetry.c - Two sub-states are identical if their rules are, once each one's own variables have
 * been given common names. That needs every rule to be about one sub-state, or to mention
 * sub-states only through the pick. Swapping the two must also leave the same choices allowed. */
#include "model/symmetry.h"

#include "base/budget.h"
#include "base/index.h"
#include "model/choice.h"
#include "model/masks.h"

/* If a node that tests the pick has one child for all picks but `position`, that child; or NULL. */
static const posi_node *pick_otherwise(const posi_layout *layout, const posi_node *node,
                                       int32_t position)
{
    const posi_node *other = NULL;
    for (int32_t i = 0; i < node->count; i++) {
        if (node->starts[i] == position && posi_run_end(layout, node, i) == position + 1)
            continue;
        if (other && other != node->children[i])
            return NULL;
        other = node->children[i];
    }
    return other;
}

#define SWAP_WORK 4e6
enum { MAX_DEPTH = 64, MAX_VISITS = 1 << 20 };
enum { NOBODY = -1, SEVERAL = -2, UNSUITED = -1 };

typedef struct {
    const posi_model *model;
    posi_index shapes; /* numbers each renamed diagram, and each list of them */
    int32_t owner;     /* the position whose variables are renamed */
    bool picked;       /* the rule is shared, and is followed for the pick of `owner` */
    int32_t visits;
} namer;

static int32_t owner_of(const posi_layout *layout, int32_t var)
{
    const posi_var *v = &layout->vars[var];
    bool linked = v->kind == POSI_QUERIED || v->kind == POSI_NEXT_HIDDEN;
    return linked ? layout->vars[v->link].position : v->position;
}

static posi_status combine(namer *n, int32_t a, int32_t b, int32_t c, int32_t *out, posi_error *err)
{
    int32_t key[] = {a, b, c};
    return posi_index_add(&n->shapes, key, sizeof key, out, NULL, err);
}

static posi_status shape_of(namer *n, const posi_node *node, int depth, bool may_mention,
                            int32_t *out, posi_error *err);

static posi_status shape_of_pick(namer *n, const posi_node *node, int depth, int32_t *out,
                                 posi_error *err)
{
    const posi_node *other = n->picked ? NULL : pick_otherwise(n->model->layout, node, n->owner);
    int32_t own, rest = 0;
    POSI_TRY(shape_of(n, posi_diagram_child(node, n->owner), depth + 1, true, &own, err));
    if (other)
        POSI_TRY(shape_of(n, other, depth + 1, true, &rest, err));
    if (own == UNSUITED || rest == UNSUITED || (!other && !n->picked))
        return POSI_OK;
    return combine(n, -POSI_PICK, own, rest, out, err);
}

static posi_status shape_of(namer *n, const posi_node *node, int depth, bool may_mention,
                            int32_t *out, posi_error *err)
{
    const posi_layout *layout = n->model->layout;
    *out = UNSUITED;
    if (node->var == POSI_LEAF)
        return combine(n, INT32_MIN, node->id, 0, out, err);
    if (depth > MAX_DEPTH || ++n->visits > MAX_VISITS)
        return POSI_OK;
    posi_kind kind = layout->vars[node->var].kind;
    if (kind == POSI_PICK)
        return shape_of_pick(n, node, depth, out, err);
    int32_t owner = owner_of(layout, node->var), shape;
    if (owner != NOBODY && (owner != n->owner || !may_mention))
        return POSI_OK;
    POSI_TRY(
        combine(n, INT32_MIN + 1, owner == NOBODY ? node->var : -(int32_t)kind, 0, &shape, err));
    for (int32_t i = 0; i < node->count; i++) {
        int32_t child;
        POSI_TRY(shape_of(n, node->children[i], depth + 1, may_mention, &child, err));
        if (child == UNSUITED)
            return POSI_OK;
        POSI_TRY(combine(n, shape, node->starts[i], child, &shape, err));
    }
    *out = shape;
    return POSI_OK;
}

/* The one position that a rule sets or reads. It may also set what no rule reads. */
static int32_t owner_of_rule(const posi_model *model, const posi_rule *rule, bool *sets_shared,
                             bool *sets_owned)
{
    int32_t owner = NOBODY;
    for (int32_t i = 0; i < rule->ntargets + rule->nreads; i++) {
        int32_t var = i < rule->ntargets ? rule->targets[i] : rule->reads[i - rule->ntargets];
        int32_t found = owner_of(model->layout, var);
        posi_kind kind = model->layout->vars[var].kind;
        bool signal = (kind == POSI_EMIT || kind == POSI_FEEDBACK) && !model->is_read[var] &&
                      !posi_allows_read(model->layout, var);
        if (i < rule->ntargets) {
            *sets_owned |= found != NOBODY;
            *sets_shared |= found == NOBODY && !signal;
        }
        if (found != NOBODY)
            owner = owner == NOBODY || owner == found ? found : SEVERAL;
    }
    return owner;
}

/* Add a rule to the signatures of the positions that it concerns. */
static posi_status sign_rule(namer *n, const posi_rule *rule, int32_t *signatures, bool *suited,
                             posi_error *err)
{
    const posi_layout *layout = n->model->layout;
    int32_t count = posi_layout_count(layout, POSI_QUERIED), shape = UNSUITED;
    bool sets_shared = false, sets_owned = false;
    n->owner = owner_of_rule(n->model, rule, &sets_shared, &sets_owned);
    n->picked = false;
    if (n->owner >= 0 && !sets_shared && !(sets_owned && rule->ntargets > 1))
        POSI_TRY(shape_of(n, rule->root, 0, true, &shape, err));
    if (shape != UNSUITED)
        return combine(n, signatures[n->owner], 2 * (int32_t)rule->stage + sets_owned, shape,
                       &signatures[n->owner], err);
    n->picked = true;
    *suited = !sets_owned;
    /* The last position stands for the empty pick, and owns nothing. */
    for (n->owner = 0; *suited && n->owner < count + (layout->query_min == 0); n->owner++) {
        POSI_TRY(shape_of(n, rule->root, 0, false, &shape, err));
        *suited = shape != UNSUITED;
        POSI_TRY(combine(n, signatures[n->owner], -1, shape, &signatures[n->owner], err));
    }
    return POSI_OK;
}

static posi_status allowed_if_swapped(posi_logic *logic, int32_t a, int32_t b,
                                      const posi_node **out, posi_error *err)
{
    const posi_clauses *allows = logic->layout->legality->allows;
    logic->swapped[0] = a;
    logic->swapped[1] = b;
    *out = logic->order.yes;
    for (int32_t c = allows->count - 1; c >= 0; c--) {
        const posi_node *allow;
        POSI_TRY(posi_logic_import(logic, allows->clauses[c].root, NULL, &allow, err));
        POSI_TRY(posi_logic_join(logic, POSI_AND, allow, *out, out, err));
    }
    return POSI_OK;
}

/* Make each of `twins` the nearest along its chain in `alike` that the allows treat the same. */
static posi_status keep_allowed(const posi_layout *layout, const int32_t *alike, int32_t *twins,
                                posi_error *err)
{
    g_autoptr(posi_forest) forest = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    g_auto(posi_logic) logic = {layout, layout->legality->masks->order, .work = SWAP_WORK};
    logic.order.forest = forest;
    const posi_node *allowed = NULL, *swapped;
    for (int32_t i = 0; i < posi_layout_count(layout, POSI_QUERIED); i++) {
        for (int32_t j = alike[i]; j >= 0 && twins[i] < 0; j = alike[j]) {
            if (!allowed)
                POSI_TRY(allowed_if_swapped(&logic, 0, 0, &allowed, err));
            POSI_TRY(allowed_if_swapped(&logic, i, j, &swapped, err));
            twins[i] = swapped == allowed ? j : -1;
        }
    }
    return POSI_OK;
}

posi_status posi_symmetry_twins(const posi_model *model, int32_t *twins, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_structure *structure = &model->structure;
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    namer n = {.model = model};
    bool suited = count > 1 && !layout->ways;
    POSI_SCRATCH(int32_t, signatures, count + 1, err);
    for (int32_t i = 0; i < count; i++)
        twins[i] = -1;
    for (int32_t i = 0; i < count && suited; i++) {
        int32_t var = posi_layout_queryable(layout, i);
        suited &= structure->groups[structure->group_of[var]].nvars == 2;
        signatures[i] = -layout->vars[var].size - POSI_KINDS;
    }
    posi_status status = POSI_OK;
    for (int32_t i = model->first[POSI_STAGE_SIGHT]; i < model->nrules && suited && !status; i++)
        status = sign_rule(&n, &model->rules[i], signatures, &suited, err);
    int32_t nshapes = n.shapes.count;
    posi_index_clear(&n.shapes);
    if (status != POSI_OK || !suited)
        return status;
    POSI_SCRATCH(int32_t, latest, nshapes, err);
    POSI_SCRATCH(int32_t, alike, count, err);
    for (int32_t i = 0; i < count; i++) {
        (layout->legality ? alike : twins)[i] = latest[signatures[i]] - 1;
        latest[signatures[i]] = i + 1;
    }
    return layout->legality ? posi_budget_forgive(keep_allowed(layout, alike, twins, err), err)
                            : POSI_OK;
}
