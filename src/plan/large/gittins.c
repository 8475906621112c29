/* gittins.c - Serve one group at a time, by Gittins's index.
 *
 * Each part (see part.h) is solved with the option of RETIRING: for what the visible sub-states
 * earn by themselves, and a bonus that stands for all the other groups. Its index is the highest
 * bonus, of a few LEVELS, at which it would still go on. The bonus is also the price of its time,
 * so a part looks before it goes a long way. */
#include "plan/large/policies.h"

#include "belief/recall.h"
#include "model/joint_range.h"
#include "model/mean_reward.h"
#include "plan/large/part.h"

#include <math.h>

enum { LEVELS = 7, GREEDY_LEVEL = 4, MOST_SWEEPS = 2000 };
#define TOLERANCE 2e-4 /* of the range of the rewards */
#define MOST_DISCOUNT 0.99

typedef struct {
    posi_grid grid;
    float *scores; /* by level and opening node: the levels left at which it goes on, and less than
                    * 1 for its gain at the first of those; 0 if there is none */
    int32_t *choices; /* by level and node */
    int32_t count;    /* nodes */
} table;

typedef struct {
    posi_flat *flat; /* of the empty part, which numbers the choices and the visible values */
    int32_t ngroups;
    double range;
    table *tables; /* by group, and then the empty part's */
    posi_arena arena;
} plan;

/* A policy's data. Levels above the first do not count. */
typedef struct {
    plan *plan; /* reference counted */
    int32_t first;
} outlook;

/* The memory. */
typedef struct {
    int32_t served, level; /* from the query to the act */
    double marginals[];
} attention;

typedef struct {
    const posi_group_part *part;
    double discount, range;
    const double *alone; /* by visible value: the empty part's value, or NULL for that part */
    double *values;
    posi_budget *budget;
} solver;

/* The best option of a node, and the change in its value. */
static double back_up(const solver *s, int32_t node, double bonus, int32_t *choice)
{
    const posi_group_part *part = s->part;
    bool opens = node < part->nopenings, asks = opens && part->count > part->nopenings;
    double best = -INFINITY, before = s->values[node];
    for (size_t o = part->first[node]; o < part->first[node + 1]; o++) {
        const posi_part_option *option = &part->options[o];
        double future = 0;
        for (size_t e = option->first; e < option[1].first; e++)
            future += part->edges[e].prob * s->values[part->edges[e].node];
        double value = option->reward + (asks ? 1 : s->discount) * future;
        if (value > best + 1e-9 * s->range) {
            best = value;
            *choice = option->choice;
        }
    }
    s->values[node] =
        opens && s->alone ? MAX(best, s->alone[node / part->grid.count] + bonus) : best;
    return fabs(s->values[node] - before);
}

static posi_status iterate(const solver *s, double bonus, int32_t *choices, posi_error *err)
{
    const posi_group_part *part = s->part;
    double change = INFINITY, tolerance = TOLERANCE * s->range * (s->alone ? 1 : 1e-3);
    for (int sweep = 0; sweep < MOST_SWEEPS && change > tolerance; sweep++) {
        change = 0;
        for (int32_t i = 0; i < part->count; i++) {
            int32_t node = sweep % 2 ? i : part->count - 1 - i;
            double moved = back_up(s, node, bonus, &choices[node]);
            change = MAX(change, moved);
        }
        s->budget->spent += 4.0 * (double)(part->nedges + part->noptions);
        POSI_TRY(posi_budget_check(s->budget, "planning each group apart", err));
    }
    return POSI_OK;
}

/* From half of what the best reward would earn for ever, down to an eighth of one; and then 0. */
static double bonus_at(const solver *s, int level)
{
    double top = s->range / (2 * (1 - s->discount)), bottom = s->range / 8;
    return level == LEVELS - 1 ? 0 : top * pow(bottom / top, level / (LEVELS - 2.0));
}

/* What a node gains over retiring only rises as the bonus falls, so each level starts the next. */
static posi_status solve_levels(const solver *s, table *t, posi_error *err)
{
    const posi_group_part *part = s->part;
    for (int32_t node = 0; node < part->count; node++)
        s->values[node] = s->alone[node % part->nopenings / part->grid.count];
    for (int level = 0; level < LEVELS; level++) {
        double bonus = bonus_at(s, level), change = bonus - (level ? bonus_at(s, level - 1) : 0);
        for (int32_t node = 0; node < part->count; node++)
            s->values[node] += change;
        POSI_TRY(iterate(s, bonus, t->choices + (size_t)level * part->count, err));
        for (int32_t node = 0; node < part->nopenings; node++) {
            double gain = s->values[node] - s->alone[node / part->grid.count] - bonus;
            for (int first = level; first >= 0 && gain > TOLERANCE * s->range; first--) {
                float *score = &t->scores[(size_t)first * part->nopenings + node];
                *score = MAX(*score, (float)(LEVELS - level + 0.99 * gain / (gain + s->range)));
            }
        }
    }
    return POSI_OK;
}

/* `alone` gets the values of the empty part, which goes first. */
static posi_status solve_part(plan *p, const posi_model *means, int32_t group, const int32_t *held,
                              posi_budget *budget, double **alone, posi_error *err)
{
    const posi_layout *layout = means->layout;
    bool empty = group == p->ngroups;
    g_auto(posi_group_part) part = {0};
    POSI_TRY(
        posi_part_build(means, empty ? means->structure.ngroups : group, held, budget, &part, err));
    POSI_SCRATCH(double, values, (size_t)part.count, err);
    table *t = &p->tables[group];
    t->grid = part.grid;
    part.grid.ranks = NULL;
    t->count = part.count;
    POSI_TRY(POSI_ARENA_NEW(&p->arena, t->scores, (size_t)part.nopenings * LEVELS, err));
    POSI_TRY(POSI_ARENA_NEW(&p->arena, t->choices, (size_t)part.count * (empty ? 1 : LEVELS), err));
    solver s = {&part,    fmin(fmin(layout->discount, MOST_DISCOUNT), 1 - 1.0 / layout->horizon),
                p->range, *alone,
                values,   budget};
    if (!empty)
        return solve_levels(&s, t, err);
    POSI_TRY(iterate(&s, 0, t->choices, err));
    p->flat = posi_flat_ref(part.flat);
    *alone = g_steal_pointer(&values);
    return POSI_OK;
}

static const plan *plan_of(const posi_player *player)
{
    return ((const outlook *)player->policy->data)->plan;
}

/* The point that is nearest to a group's belief. */
static int32_t point_of(const posi_player *player, int32_t group, const double *marginals)
{
    const posi_group *g = &player->model->structure.groups[group];
    if (group == plan_of(player)->ngroups)
        return 0;
    const posi_grid *grid = &plan_of(player)->tables[group].grid;
    const double *probs = marginals + posi_marginals_place(player->state, g->vars[0]);
    if (g->nstates == 1 && grid->size == 2)
        return (int32_t)(probs[1] * grid->resolution + 0.5);
    double belief[POSI_LARGEST_PART];
    int32_t values[POSI_LARGEST_PART], nearest = 0;
    posi_corner corners[POSI_LARGEST_PART];
    for (int32_t state = 0; state < grid->size; state++) {
        posi_vars_decode(player->layout, g->nstates, g->vars, state, values);
        belief[state] = 1;
        for (int32_t i = 0; i < g->nstates; i++)
            belief[state] *= marginals[posi_marginals_place(player->state, g->vars[i]) + values[i]];
    }
    for (int32_t k = posi_grid_mix(grid, belief, corners) - 1; k > 0; k--)
        nearest = corners[k].weight > corners[nearest].weight ? k : nearest;
    return corners[nearest].point;
}

static int32_t node_of(const posi_player *player, int32_t group, int32_t query, int32_t visible,
                       const attention *memory)
{
    const plan *p = plan_of(player);
    return posi_part_node(player->layout, &p->tables[group].grid, p->flat->nvisible, query, visible,
                          point_of(player, group, memory->marginals));
}

static int32_t choice_of(const posi_player *player, int32_t query, int32_t visible,
                         const attention *memory)
{
    const table *t = &plan_of(player)->tables[memory->served];
    return t->choices[(size_t)memory->level * t->count +
                      node_of(player, memory->served, query, visible, memory)];
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_marginals_update(player->state, POSI_STAGE_START, row,
                                 ((attention *)memory)->marginals, err);
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         G_GNUC_UNUSED posi_error *err)
{
    const plan *p = plan_of(player);
    attention *now = memory;
    int32_t visible = posi_flat_get_part(p->flat, POSI_VISIBLE, row);
    size_t first = (size_t)((const outlook *)player->policy->data)->first * p->flat->nvisible;
    float best = 0;
    now->served = p->ngroups;
    for (int32_t group = 0; group < p->ngroups; group++) {
        const table *t = &p->tables[group];
        float score = t->scores[first * t->grid.count + node_of(player, group, -1, visible, now)];
        now->served = score > best ? group : now->served;
        best = MAX(best, score);
    }
    now->level = best > 0 ? LEVELS - (int32_t)best : 0;
    posi_flat_put_query(
        p->flat, player->layout->query_max > 0 ? choice_of(player, -1, visible, now) : 0, row);
    posi_player_obey(player, POSI_QUERY, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       posi_error *err)
{
    const posi_flat *flat = plan_of(player)->flat;
    attention *now = memory;
    POSI_TRY(posi_marginals_update(player->state, POSI_STAGE_SIGHT, row, now->marginals, err));
    int32_t asked = player->layout->query_max > 0 ? posi_flat_get_query(flat, row) : 0;
    if (asked < 0)
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
    else
        posi_flat_put_act(
            flat, asked, choice_of(player, asked, posi_flat_get_part(flat, POSI_VISIBLE, row), now),
            row);
    posi_player_obey(player, POSI_ACT, row, chooser);
    now->served = now->level = 0;
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, posi_error *err)
{
    return posi_marginals_update(player->state, POSI_STAGE_MOVE, row,
                                 ((attention *)memory)->marginals, err);
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    return posi_marginals_recall(player->state, from->recent, from->row,
                                 ((attention *)memory)->marginals, err);
}

static posi_status open_player(posi_player *player, posi_error *err)
{
    posi_marginals *marginals;
    POSI_TRY(POSI_NEW(marginals, 1, err));
    player->state = marginals;
    POSI_TRY(posi_marginals_init(marginals, player->model, err));
    player->memory_size = sizeof(attention) + sizeof(double) * posi_marginals_size(marginals);
    player->step_work = posi_marginals_work(marginals) + 30.0 * plan_of(player)->ngroups;
    return POSI_OK;
}

static void close_player(posi_player *player)
{
    if (player->state)
        posi_marginals_clear(player->state);
    posi_free(player->state);
}

static void release(void *data)
{
    plan *p = data;
    for (int32_t group = 0; p->tables && group <= p->ngroups; group++)
        posi_free(p->tables[group].grid.ranks);
    posi_flat_unref(p->flat);
    posi_arena_clear(&p->arena);
}

static void destroy(void *data)
{
    g_atomic_rc_box_release_full(((outlook *)data)->plan, release);
    g_free(data);
}

static posi_status save(const posi_policy *policy, json_t *object, posi_error *err)
{
    return posi_policy_save_fields(
        object, json_pack("{s:b}", "greedy", ((const outlook *)policy->data)->first > 0), err);
}

static const posi_policy_type type = {
    "gittins",    open_player,        close_player,       begin,           query, act, advance,
    .save = save, .destroy = destroy, .takes_over = true, .resume = resume};

/* The levels are shared, so they go by the widest range of any term. */
static posi_status find_range(const posi_model *means, double *range, posi_error *err)
{
    POSI_EACH_RULE (rule, means, POSI_STAGE_REWARD) {
        posi_range amounts;
        POSI_TRY(posi_term_range(rule->root, &amounts, err));
        *range = fmax(*range, amounts.high - amounts.low);
    }
    return *range > 0 ? POSI_OK : posi_fail(err, POSI_EINPUT, "the rewards are constant");
}

static posi_status foresee(const posi_model *model, const posi_budget *budget, posi_error *err)
{
    const posi_layout *layout = model->layout;
    double queries = posi_choice_count(layout, POSI_QUERY, NULL), work = 0;
    double choices = queries * posi_choice_count(layout, POSI_ACT, NULL);
    for (const posi_group *g = model->structure.groups; g->nstates > 0; g++)
        work += posi_layout_joint_size(layout, POSI_VISIBLE) *
                    (choices * (600 + 20 * g->size * model->nrules) +
                     queries * posi_part_points(g) * 5e3) +
                300.0 * (double)posi_forest_size(model->forest);
    return posi_budget_foresee(posi_budget_new(posi_budget_reach(budget), INFINITY), work, err,
                               "planning each group apart");
}

posi_status posi_policy_gittins(const posi_model *model, posi_budget *budget, posi_policy **out,
                                posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_model) means = NULL;
    posi_auto double *alone = NULL;
    POSI_TRY(posi_parts_suit(model, err));
    POSI_TRY(foresee(model, budget, err));
    plan *p = g_atomic_rc_box_new0(plan);
    POSI_TRY(
        posi_policy_new(&type, model, g_memdup2(&(outlook){p, 0}, sizeof(outlook)), &policy, err));
    while (model->structure.groups[p->ngroups].nstates > 0)
        p->ngroups++;
    POSI_TRY(POSI_ARENA_NEW(&p->arena, p->tables, p->ngroups + 1, err));
    POSI_SCRATCH(int32_t, held, (size_t)model->layout->nvars, err);
    POSI_TRY(posi_model_of_means(model, &means, err));
    POSI_TRY(find_range(means, &p->range, err));
    POSI_TRY(posi_parts_hold(means, held, err));
    for (int32_t group = p->ngroups; group >= 0; group--)
        POSI_TRY(solve_part(p, means, group, held, budget, &alone, err));
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

posi_status posi_policy_greedy_gittins(const posi_policy *gittins, posi_policy **out,
                                       posi_error *err)
{
    outlook greedy = {g_atomic_rc_box_acquire(((const outlook *)gittins->data)->plan),
                      GREEDY_LEVEL};
    return posi_policy_new(&type, gittins->model, g_memdup2(&greedy, sizeof greedy), out, err);
}

posi_status posi_gittins_load(const posi_model *model, const json_t *object, posi_policy **out,
                              posi_error *err)
{
    const json_t *greedy = json_object_get(object, "greedy");
    if (!json_is_boolean(greedy))
        return posi_fail(err, POSI_EINPUT, "the saved policy is damaged: it needs `greedy`");
    posi_budget budget = posi_budget_new(POSI_LOADING_WORK, INFINITY);
    POSI_TRY(posi_policy_gittins(model, &budget, out, err));
    if (json_is_true(greedy))
        ((outlook *)(*out)->data)->first = GREEDY_LEVEL;
    return POSI_OK;
}
