/* mean_field.c - Choose by the slope of the rewards to come, with all variables taken as
 * independent.
 *
 * The choices are distributions like any other variable. One pass forward through the rules of a
 * few steps gives the rewards, and one pass back their slope in the chance of every value of every
 * choice. The idea is that of Cui and Khardon, "Online Symbolic Gradient-Based Optimization for
 * Factored Action MDPs". */
#include "plan/large/policies.h"

#include "base/process.h"
#include "belief/recall.h"
#include "model/mean_reward.h"
#include "model/row.h"
#include "model/submodel.h"

#include <math.h>

enum { DEEPEST = 1000, CHOICE_SAMPLES = 1000 };
/* A choice gains this share of the STAKE of what it shows: the standard deviation of its slopes. */
#define CURIOSITY 0.4

typedef struct {
    posi_model *means;
    int32_t depth;
    int32_t nrules, *rules; /* those that bear on a reward */
    double *usual;          /* the choices' part of a field, under random play */
    double work;            /* of a step ahead; at least the number of its nodes */
} plan;

/* One rule in one step ahead. */
typedef struct {
    const posi_circuit *circuit;
    size_t masses;
} use;

typedef struct {
    posi_marginals marginals;
    double *fields;    /* by step ahead */
    double *slopes[2]; /* of a step, and of the one after it */
    double *masses;
    use *uses;
    double *rewards, *survival; /* by step ahead */
    const double **gains;
} workspace;

static const plan *plan_of(const posi_player *player)
{
    return player->policy->data;
}

static const posi_node *at_step(const posi_rule *rule, int32_t step)
{
    return rule->root->var == 0 ? posi_diagram_child(rule->root, step) : rule->root;
}

/* Copy the x' of one field to the sub-states of another, or the other way. */
static void carry(const posi_flows *flows, bool forward, double scale, const double *from,
                  double *to)
{
    static const posi_kind pairs[][2] = {{POSI_VISIBLE, POSI_NEXT_VISIBLE},
                                         {POSI_HIDDEN, POSI_NEXT_HIDDEN}};
    for (size_t i = 0; i < G_N_ELEMENTS(pairs); i++) {
        int32_t source = posi_field_start(flows, pairs[i][forward]);
        int32_t target = posi_field_start(flows, pairs[i][!forward]);
        int32_t size =
            posi_field_start(flows, pairs[i][0] + 1) - posi_field_start(flows, pairs[i][0]);
        for (int32_t k = 0; k < size; k++)
            to[target + k] = scale * from[source + k];
    }
}

/* Apply the rules from `first` on to the field of a step ahead, whose drawn parts are zeros. */
static posi_status step_forward(const posi_player *player, int32_t step, int32_t ahead,
                                int32_t first, size_t *used, posi_error *err)
{
    const plan *p = plan_of(player);
    workspace *w = player->state;
    posi_flows *flows = &w->marginals.flows;
    double *field = w->fields + ahead * posi_field_size(flows);
    w->rewards[ahead] = 0;
    w->survival[ahead] = 1;
    for (int32_t i = first; i < p->nrules; i++) {
        const posi_rule *rule = &p->means->rules[p->rules[i]];
        use *u = &w->uses[(size_t)ahead * p->nrules + i];
        POSI_TRY(posi_flows_circuit(flows, at_step(rule, step), &u->circuit, err));
        const posi_circuit *circuit = u->circuit;
        u->masses = *used;
        *used += (size_t)circuit->ngates + circuit->nleaves;
        posi_circuit_push(circuit, field, w->masses + u->masses);
        const double *masses = w->masses + u->masses + circuit->ngates;
        double mean = 0;
        for (int32_t k = 0; rule->ntargets == 0 && k < circuit->nleaves; k++)
            mean += masses[k] * circuit->leaves[k]->mean;
        for (int32_t t = 0; t < rule->ntargets; t++) {
            double *probs = field + flows->offsets[rule->targets[t]];
            for (int32_t k = 0; k < circuit->nleaves; k++) {
                const posi_node *leaf = circuit->leaves[k];
                for (int32_t e = 0; e < leaf->count; e++)
                    probs[leaf->values[(size_t)e * leaf->width + t]] += masses[k] * leaf->probs[e];
            }
        }
        if (rule->stage == POSI_STAGE_UNTIL)
            w->survival[ahead] *= 1 - mean;
        else
            w->rewards[ahead] += mean;
    }
    return POSI_OK;
}

/* `slopes` has those of the x', and `later` is the discounted value of the steps after this. */
static void step_back(const posi_player *player, int32_t ahead, int32_t first, double later,
                      double *slopes)
{
    const plan *p = plan_of(player);
    const workspace *w = player->state;
    const posi_flows *flows = &w->marginals.flows;
    for (int32_t i = p->nrules - 1; i >= first; i--) {
        const posi_rule *rule = &p->means->rules[p->rules[i]];
        const use *u = &w->uses[(size_t)ahead * p->nrules + i];
        double *values = flows->values + u->circuit->ngates;
        for (int32_t k = 0; k < u->circuit->nleaves; k++) {
            const posi_node *leaf = u->circuit->leaves[k];
            double value = leaf->mean * (rule->stage == POSI_STAGE_UNTIL ? -later : 1);
            for (int32_t t = 0; t < rule->ntargets; t++) {
                const double *gains = slopes + flows->offsets[rule->targets[t]];
                for (int32_t e = 0; e < leaf->count; e++)
                    value += leaf->probs[e] * gains[leaf->values[(size_t)e * leaf->width + t]];
            }
            values[k] = value;
        }
        posi_circuit_pull(u->circuit, w->fields + ahead * posi_field_size(flows),
                          w->masses + u->masses, false, flows->values, slopes);
    }
}

/* The present step's field: what the row shows, the belief, and the usual chances of the rest. */
static void open_field(const posi_player *player, posi_decision decision, const double *belief,
                       const int32_t *row)
{
    const workspace *w = player->state;
    const posi_flows *flows = &w->marginals.flows;
    const posi_layout *layout = player->layout;
    memcpy(w->fields + posi_field_start(flows, POSI_HIDDEN), belief, player->memory_size);
    POSI_EACH (var, layout, POSI_VISIBLE)
        posi_field_fix(flows, var, row[var], w->fields);
    if (decision == POSI_QUERY)
        return;
    POSI_EACH (var, layout, POSI_EMIT)
        posi_field_fix(flows, var, row[var], w->fields);
    POSI_EACH (bit, layout, POSI_QUERIED)
        posi_field_fix(flows, bit, row[bit], w->fields);
    POSI_EACH (pick, layout, POSI_PICK) {
        double *probs = w->fields + flows->offsets[pick];
        int32_t size = layout->vars[pick].size, positions = posi_layout_count(layout, POSI_QUERIED);
        for (int32_t k = 0; k < size; k++)
            probs[k] =
                k < positions ? row[layout->first[POSI_QUERIED] + k] : posi_sum(probs, k) == 0;
        posi_divide(probs, size, posi_sum(probs, size));
    }
}

/* Leave the slopes of the present step in the first of the two arrays. */
static posi_status find_slopes(const posi_player *player, posi_decision decision,
                               const double *belief, const int32_t *row, posi_error *err)
{
    const plan *p = plan_of(player);
    workspace *w = player->state;
    const posi_flows *flows = &w->marginals.flows;
    const posi_layout *layout = p->means->layout;
    size_t size = posi_field_size(flows), used = 0;
    int32_t depth = CLAMP(layout->horizon - row[0], 1, p->depth), first = 0;
    while (decision == POSI_ACT && first < p->nrules &&
           p->means->rules[p->rules[first]].stage == POSI_STAGE_SIGHT)
        first++;
    posi_fill(w->fields, (int64_t)size * depth, 0);
    for (int32_t ahead = 0; ahead < depth; ahead++) {
        double *field = w->fields + ahead * size;
        memcpy(field, p->usual, sizeof *field * posi_field_start(flows, POSI_VISIBLE));
        if (ahead == 0)
            open_field(player, decision, belief, row);
        else
            carry(flows, true, 1, field - size, field);
        POSI_TRY(step_forward(player, row[0] + ahead, ahead, ahead ? 0 : first, &used, err));
    }
    double later = 0;
    for (int32_t ahead = depth - 1; ahead >= 0; ahead--) {
        POSI_SWAP(w->slopes[0], w->slopes[1]);
        posi_fill(w->slopes[0], (int64_t)size, 0);
        if (ahead + 1 < depth)
            carry(flows, false, layout->discount * w->survival[ahead], w->slopes[1], w->slopes[0]);
        step_back(player, ahead, ahead ? 0 : first, later, w->slopes[0]);
        later = layout->discount * (w->rewards[ahead] + w->survival[ahead] * later);
    }
    return POSI_OK;
}

/* What is seen after the act is of use only from the next step on. */
static double stake_of(const workspace *w, posi_decision decision, int32_t var)
{
    const int32_t *offsets = w->marginals.flows.offsets;
    const posi_var *about = &w->marginals.flows.model->layout->vars[var];
    int32_t useful = decision == POSI_ACT && about->kind == POSI_HIDDEN ? about->link : var;
    const double *probs = w->fields + offsets[var], *slopes = w->slopes[0] + offsets[useful];
    int32_t size = offsets[var + 1] - offsets[var];
    double mean = posi_dot(probs, slopes, size), squares = 0;
    for (int32_t k = 0; k < size; k++)
        squares += probs[k] * (slopes[k] - mean) * (slopes[k] - mean);
    return sqrt(squares);
}

/* How well a rule of one target tells a test's first and last ways apart: from 0 to 1. */
static double contrast(const posi_node *test)
{
    const posi_node *a = test->children[0], *b = test->children[test->count - 1];
    if (a->var != POSI_LEAF || b->var != POSI_LEAF || a->width > 1)
        return 0.5;
    double shared = 0;
    for (int32_t i = 0, j = 0; i < a->count && j < b->count;) {
        int32_t x = a->values[i], y = b->values[j];
        shared += x == y ? MIN(a->probs[i], b->probs[j]) : 0;
        i += x <= y;
        j += y <= x;
    }
    return 1 - shared;
}

/* Add to the slopes of the choices the stakes of the hidden variables that they lead a reading to
 * test. The other slopes go to the second array, which is not needed any more. */
static posi_status add_curiosity(const posi_player *player, posi_decision decision, int32_t step,
                                 posi_error *err)
{
    const plan *p = plan_of(player);
    workspace *w = player->state;
    posi_flows *flows = &w->marginals.flows;
    const posi_layout *layout = player->layout;
    size_t choices = (size_t)posi_field_start(flows, POSI_VISIBLE);
    posi_fill(w->slopes[1], (int64_t)choices, 0);
    POSI_EACH_RULE (rule, p->means, decision == POSI_QUERY ? POSI_STAGE_SIGHT : POSI_STAGE_MOVE) {
        const posi_node *root = at_step(rule, step);
        const posi_circuit *circuit;
        if (rule->targets[0] >= layout->first[POSI_HIDDEN] ||
            (uint32_t)root->var >= (uint32_t)layout->first[POSI_VISIBLE])
            continue;
        POSI_TRY(posi_flows_circuit(flows, root, &circuit, err));
        double stake = 0;
        for (int32_t n = 0, last = POSI_LEAF; n < circuit->ngates + circuit->nleaves; n++) {
            int32_t var = circuit->nodes[n]->var;
            if (var != last)
                stake = (last = var) < layout->first[POSI_HIDDEN] ? 0 : stake_of(w, decision, var);
            flows->values[n] = stake > 0 ? CURIOSITY * stake * contrast(circuit->nodes[n]) : 0;
        }
        posi_circuit_push(circuit, w->fields, flows->masses);
        posi_circuit_pull(circuit, w->fields, flows->masses, true, flows->values, w->slopes[1]);
    }
    posi_add_multiple(w->slopes[0], 1, w->slopes[1], choices);
    return POSI_OK;
}

static posi_status decide(posi_player *player, posi_decision decision, const double *belief,
                          int32_t *row, posi_error *err)
{
    const workspace *w = player->state;
    const posi_layout *layout = player->layout;
    const int32_t *offsets = w->marginals.flows.offsets;
    POSI_TRY(find_slopes(player, decision, belief, row, err));
    if (decision == POSI_QUERY || plan_of(player)->depth > 2)
        POSI_TRY(add_curiosity(player, decision, row[0], err));
    for (int32_t var = 1; var < layout->first[POSI_VISIBLE]; var++)
        w->gains[var] = w->slopes[0] + offsets[var];
    for (int32_t k = 0; decision == POSI_QUERY && k < posi_layout_count(layout, POSI_QUERIED);
         k++) {
        double *gain = &w->slopes[0][offsets[layout->first[POSI_QUERIED] + k] + 1];
        POSI_EACH (pick, layout, POSI_PICK)
            *gain += w->gains[pick][k] - w->gains[pick][layout->vars[pick].size - 1];
        if (posi_layout_queryable(layout, k) >= 0)
            *gain += CURIOSITY * stake_of(w, decision, posi_layout_queryable(layout, k));
    }
    posi_choice_maximise(layout, decision, w->gains, row);
    return posi_poll(err);
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_marginals_update(player->state, POSI_STAGE_START, row, memory, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    if (player->layout->query_max > 0)
        return decide(player, POSI_QUERY, memory, row, err);
    posi_choice_put(player->layout, POSI_QUERY, 0, row);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row,
                       G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    POSI_TRY(posi_marginals_update(player->state, POSI_STAGE_SIGHT, row, memory, err));
    return decide(player, POSI_ACT, memory, row, err);
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_marginals_update(player->state, POSI_STAGE_MOVE, row, memory, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    return posi_marginals_recall(player->state, from->recent, from->row, memory, err);
}

static posi_status open_player(posi_player *player, posi_error *err)
{
    const plan *p = plan_of(player);
    const posi_layout *layout = player->layout;
    workspace *w;
    POSI_TRY(POSI_NEW(w, 1, err));
    player->state = w;
    POSI_TRY(posi_marginals_init(&w->marginals, p->means, err));
    posi_arena *arena = &w->marginals.flows.arena;
    size_t size = posi_field_size(&w->marginals.flows), depth = (size_t)p->depth;
    player->memory_size = sizeof(double) * posi_marginals_size(&w->marginals);
    player->step_work =
        posi_marginals_work(&w->marginals) +
        (1 + (layout->query_max > 0)) * p->depth * (12 * p->work + 4.0 * (double)size) +
        posi_choice_maximise_work(layout, POSI_QUERY) + posi_choice_maximise_work(layout, POSI_ACT);
    POSI_TRY(POSI_ARENA_NEW(arena, w->fields, size * depth, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->slopes[0], size, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->slopes[1], size, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->masses, (size_t)p->work * depth, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->uses, (size_t)p->nrules * depth, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->rewards, depth, err));
    POSI_TRY(POSI_ARENA_NEW(arena, w->survival, depth, err));
    return POSI_ARENA_NEW(arena, w->gains, layout->width, err);
}

static void close_player(posi_player *player)
{
    if (player->state)
        posi_marginals_clear(player->state);
    posi_free(player->state);
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    return posi_policy_save_fields(
        object, json_pack("{s:i}", "depth", ((const plan *)policy->data)->depth), err);
}

static void destroy(void *data)
{
    plan *p = data;
    posi_model_unref(p->means);
    POSI_FREE(p->rules, p->usual, p);
}

static const posi_policy_type type = {
    "mean_field", open_player,        close_player,       begin,           query, act, advance,
    .save = save, .destroy = destroy, .takes_over = true, .resume = resume};

static posi_status find_rules(plan *p, posi_error *err)
{
    const posi_model *model = p->means;
    POSI_SCRATCH(bool, kept, (size_t)model->nrules + 1, err);
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->nrules; r++)
        kept[r] = true;
    (p->depth > 1 ? posi_rules_close : posi_rules_close_step)(model, kept);
    for (int32_t r = model->first[POSI_STAGE_SIGHT]; r < model->nrules; r++) {
        g_auto(posi_listing) list = {0};
        if (!kept[r])
            continue;
        POSI_TRY(posi_diagram_nodes(model->rules[r].root, &list.nodes, &list.count, err));
        POSI_TRY(POSI_APPEND(p->rules, p->nrules, err, r));
        for (int32_t i = 0; i < list.count; i++)
            p->work += 1 + list.nodes[i]->count / 4.0;
    }
    return posi_poll(err);
}

/* Without allows the values of a choice are alike; with them, its chances come from a sample. */
static posi_status find_usual(plan *p, posi_error *err)
{
    const posi_layout *layout = p->means->layout;
    size_t size = 0;
    for (int32_t var = 1; var < layout->first[POSI_VISIBLE]; var++)
        size += (size_t)layout->vars[var].size;
    POSI_TRY(POSI_NEW(p->usual, size + 1, err));
    double *probs = p->usual, queried = (layout->query_min + layout->query_max) / 2.0;
    for (int32_t var = 1; !layout->legality && var < layout->first[POSI_VISIBLE]; var++) {
        posi_fill(probs, layout->vars[var].size, 1.0 / layout->vars[var].size);
        if (layout->vars[var].kind == POSI_QUERIED)
            probs[0] = 1 - (probs[1] = queried / posi_layout_count(layout, POSI_QUERIED));
        probs += layout->vars[var].size;
    }
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(0, 0, &rng, err));
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    double samples = ceil(CHOICE_SAMPLES / (1 + posi_choice_draw_work(layout) / 1e5));
    for (int32_t i = 0; layout->legality && i < samples; i++) {
        posi_unset_all(row, layout->width);
        posi_choice_draw(layout, POSI_QUERY, row, &(posi_chooser){.rng = rng});
        posi_choice_draw(layout, POSI_ACT, row, &(posi_chooser){.rng = rng});
        probs = p->usual;
        for (int32_t var = 1; var < layout->first[POSI_VISIBLE]; probs += layout->vars[var++].size)
            probs[row[var]] += 1 / samples;
        POSI_TRY(posi_poll(err));
    }
    return POSI_OK;
}

posi_status posi_policy_mean_field(const posi_model *model, int32_t depth, posi_policy **out,
                                   posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    plan *p;
    POSI_TRY(POSI_NEW(p, 1, err));
    POSI_TRY(posi_policy_new(&type, model, p, &policy, err));
    p->depth = MIN(depth, model->layout->horizon);
    POSI_TRY(posi_model_of_means(model, &p->means, err));
    POSI_TRY(find_rules(p, err));
    POSI_TRY(find_usual(p, err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

posi_status posi_mean_field_load(const posi_model *model, const json_t *object, posi_policy **out,
                                 posi_error *err)
{
    json_int_t depth = json_integer_value(json_object_get(object, "depth"));
    if (depth < 1 || depth > DEEPEST)
        return posi_fail(err, POSI_EINPUT,
                         "the saved policy is damaged: its depth is not from 1 to %d", DEEPEST);
    return posi_policy_mean_field(model, (int32_t)depth, out, err);
}
