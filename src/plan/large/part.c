/* part.c - Cut a model down to one group, and list what each choice does to its beliefs. */
#include "plan/large/part.h"

#include "belief/push.h"
#include "model/submodel.h"
#include "plan/joint/masks.h"

#include <math.h>

enum { OPTION_WORK = 600 };

posi_status posi_parts_suit(const posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_structure *s = &model->structure;
    bool suits = s->nphases == 1 && s->ngroups > 1 && s->groups[1].nstates > 0 &&
                 !posi_choice_reads(layout, POSI_ACT, POSI_EMIT) &&
                 !posi_choice_reads(layout, POSI_ACT, POSI_HIDDEN);
    for (int32_t g = 0; g < s->ngroups; g++)
        suits &= fmax(s->groups[g].size, s->groups[g].nstates) <= POSI_LARGEST_PART;
    for (const posi_rule *rule = model->rules + model->first[POSI_STAGE_MOVE];
         rule < model->rules + model->nrules; rule++) {
        bool moves_visible = false, draws_hidden = false;
        for (int32_t t = 0; t < rule->ntargets; t++) {
            moves_visible |= layout->vars[rule->targets[t]].kind == POSI_NEXT_VISIBLE;
            draws_hidden |= rule->targets[t] >= layout->first[POSI_HIDDEN];
        }
        suits &=
            !(moves_visible && draws_hidden) && posi_rule_first_read(layout, rule, POSI_EMIT) < 0;
    }
    return suits ? POSI_OK
                 : posi_fail(err, POSI_EINPUT,
                             "%s is not made of small groups that can be planned "
                             "apart",
                             model->name);
}

posi_status posi_parts_hold(const posi_model *model, int32_t *held, posi_error *err)
{
    const posi_layout *layout = model->layout;
    POSI_SCRATCH(double, best, (size_t)posi_forest_count(model->forest), err);
    POSI_SCRATCH(double, sums, (size_t)layout->nvars *POSI_LARGEST_PART, err);
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD) {
        g_auto(posi_listing) list = {0};
        POSI_TRY(posi_diagram_nodes(rule->root, &list.nodes, &list.count, err));
        for (int32_t n = 0; n < list.count; n++) {
            const posi_node *node = list.nodes[n];
            best[node->id] = node->var == POSI_LEAF ? node->mean : -INFINITY;
            for (int32_t i = 0; node->var != POSI_LEAF && i < node->count; i++)
                best[node->id] = fmax(best[node->id], best[node->children[i]->id]);
            if (node->var == POSI_LEAF || layout->vars[node->var].kind != POSI_HIDDEN)
                continue;
            for (int32_t k = 0; k < layout->vars[node->var].size; k++)
                sums[node->var * POSI_LARGEST_PART + k] += best[posi_diagram_child(node, k)->id];
        }
    }
    POSI_EACH (var, layout, POSI_HIDDEN) {
        const double *own = sums + (size_t)var * POSI_LARGEST_PART;
        for (int32_t k = 1; k < layout->vars[var].size; k++)
            held[var] = own[k] < own[held[var]] ? k : held[var];
        held[layout->vars[var].link] = held[var];
    }
    return POSI_OK;
}

typedef struct {
    const posi_model *model;
    int32_t group;
    const int32_t *held;
} cut;

static bool is_foreign(const cut *c, int32_t var)
{
    return var >= c->model->layout->first[POSI_HIDDEN] &&
           c->model->structure.group_of[var] != c->group;
}

static int32_t hold(void *context, int32_t var)
{
    return is_foreign(context, var) ? ((const cut *)context)->held[var] : -1;
}

/* The foreign sub-states stay at their first values in the flat form, where nothing reads them. */
static posi_status cut_out(cut c, posi_flat **out, posi_error *err)
{
    const posi_model *model = c.model;
    const posi_layout *layout = model->layout;
    g_autoptr(posi_forest) forest = NULL;
    g_autoptr(posi_model) alone = NULL;
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_SCRATCH(const posi_node *, roots, (size_t)model->nrules + 1, err);
    for (int32_t r = model->first[POSI_STAGE_SIGHT]; r < model->nrules; r++) {
        bool foreign = false;
        for (int32_t t = 0; t < model->rules[r].ntargets; t++)
            foreign |= is_foreign(&c, model->rules[r].targets[t]);
        if (!foreign)
            POSI_TRY(posi_diagram_rebuild(forest, model->rules[r].root,
                                          &(posi_rewrite){.fix = hold, .context = &c}, &roots[r],
                                          err));
    }
    POSI_TRY(posi_model_with_roots(model, layout, roots, &alone, err));

    const posi_group *g = &model->structure.groups[c.group];
    g_auto(posi_state_lists) lists = {0};
    POSI_SCRATCH(int32_t, frame, (size_t)layout->nvars, err);
    for (int32_t state = 0, id, values[POSI_LARGEST_PART]; state < (int32_t)g->size; state++) {
        posi_vars_decode(layout, g->nstates, g->vars, state, values);
        posi_group_put(g, g->nstates, values, frame);
        POSI_TRY(posi_index_add(&lists.hidden, frame + layout->first[POSI_HIDDEN],
                                sizeof *frame * posi_layout_count(layout, POSI_HIDDEN), &id, NULL,
                                err));
    }
    return posi_flat_over(alone, &lists, out, err);
}

typedef struct {
    posi_group_part *part;
    posi_budget *budget;
    posi_arena arena;
    posi_site_masks masks;
    posi_spread spread;
    double *sums;
    posi_index alike;
    int32_t count, *choices; /* those of the case at hand that differ */
} builder;

static void builder_clear(builder *b)
{
    posi_site_masks_clear(&b->masks);
    posi_spread_clear(&b->spread);
    posi_index_clear(&b->alike);
    posi_arena_clear(&b->arena);
    POSI_FREE(b->sums, b->choices);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

/* Lead the newest option to the corners around a posterior, at nodes of this query. */
static posi_status add_edges(posi_group_part *part, posi_weights run, int32_t query,
                             posi_error *err)
{
    const posi_flat *flat = part->flat;
    double belief[POSI_LARGEST_PART] = {0}, mass = 0;
    posi_corner corners[POSI_LARGEST_PART];
    for (size_t i = 0; i < run.count; i++)
        mass += belief[run.items[i].state % flat->nhidden] = run.items[i].prob;
    posi_divide(belief, flat->nhidden, mass);
    for (int32_t k = posi_grid_mix(&part->grid, belief, corners) - 1; k >= 0; k--) {
        int32_t node = posi_part_node(flat->model->layout, &part->grid, flat->nvisible, query,
                                      run.items->state / flat->nhidden, corners[k].point);
        size_t at = part->options[part->noptions - 1].first;
        while (at < part->nedges && part->edges[at].node != node)
            at++;
        if (at == part->nedges)
            POSI_TRY(POSI_APPEND(part->edges, part->nedges, err, (posi_part_edge){node, 0}));
        part->edges[at].prob += mass * corners[k].weight;
    }
    return POSI_OK;
}

/* The choice is of a query if that is -1, and otherwise of an act. */
static posi_status add_option(builder *b, int32_t query, int32_t choice, int32_t visible,
                              const double *belief, posi_error *err)
{
    posi_group_part *part = b->part;
    posi_flat *flat = part->flat;
    posi_moment moment = {.query = query, .act = choice};
    const posi_table *table;
    const double *rewards = NULL;
    POSI_TRY(query < 0 ? posi_flat_sights(flat, 0, choice, &table, err)
                       : posi_flat_moves(flat, moment, &table, err));
    if (query >= 0)
        POSI_TRY(posi_flat_rewards(flat, moment, &rewards, err));
    posi_entry weights[POSI_LARGEST_PART];
    size_t count = 0, base = (size_t)visible * flat->nhidden;
    for (int32_t h = 0; h < flat->nhidden; h++)
        if (belief[h] > 0)
            weights[count++] = (posi_entry){0, (int32_t)base + h, belief[h]};
    double reward = rewards ? posi_dot(belief, rewards + base, flat->nhidden) : 0;
    POSI_TRY(POSI_APPEND(part->options, part->noptions, err,
                         (posi_part_option){choice, reward, part->nedges}));
    POSI_TRY(posi_push(flat, table, (posi_weights){weights, count}, &b->sums, &b->spread, err));
    POSI_EACH_RUN (run, &b->spread)
        if (query < 0 || !posi_table_ends(table, run.items->signal))
            POSI_TRY(add_edges(part, run, query < 0 ? choice : -1, err));
    b->budget->spent += OPTION_WORK + 40.0 * (double)b->spread.count;
    return posi_budget_check(b->budget, "planning each group apart", err);
}

/* Most acts are alike to one group. Those that agree at a belief in general position are merged. */
static posi_status list_choices(builder *b, int32_t query, int32_t visible, posi_error *err)
{
    posi_group_part *part = b->part;
    int32_t mask, size = part->flat->nhidden, id;
    double belief[POSI_LARGEST_PART];
    for (int32_t h = 0; h < size; h++)
        belief[h] = sqrt(G_PI + 7 * h);
    posi_divide(belief, size, posi_sum(belief, size));
    POSI_TRY(posi_site_masks_find(&b->masks, (posi_moment){.query = query}, visible * size, NULL,
                                  &mask, err));
    posi_index_reset(&b->alike);
    b->count = 0;
    for (int32_t i = 0; i < b->masks.items[mask].count; i++) {
        int32_t choice = b->masks.items[mask].numbers[i];
        POSI_TRY(add_option(b, query, choice, visible, belief, err));
        const posi_part_option *option = &part->options[--part->noptions];
        double key = option->reward;
        for (; part->nedges > option->first; part->nedges--)
            key += part->edges[part->nedges - 1].prob *
                   posi_scenario_uniform(0, (uint64_t)part->edges[part->nedges - 1].node);
        bool added;
        key = nearbyint(key * 1e12);
        POSI_TRY(posi_index_add(&b->alike, &key, sizeof key, &id, &added, err));
        if (added)
            POSI_TRY(POSI_APPEND(b->choices, b->count, err, choice));
    }
    return POSI_OK;
}

posi_status posi_part_build(const posi_model *model, int32_t group, const int32_t *held,
                            posi_budget *budget, posi_group_part *out, posi_error *err)
{
    POSI_TRY(cut_out((cut){model, group, held}, &out->flat, err));
    const posi_flat *flat = out->flat;
    bool sights = posi_layout_has_sights(model->layout);
    POSI_TRY(posi_grid_init(&out->grid, flat->nhidden,
                            posi_part_points(&model->structure.groups[group]), err));
    out->nopenings = flat->nvisible * out->grid.count;
    POSI_TRY(POSI_NEW(out->first, (size_t)out->nopenings * (sights + flat->nqueries) + 1, err));
    g_auto(builder) b = {.part = out, .budget = budget};
    b.masks = (posi_site_masks){.flat = flat, .arena = &b.arena};
    for (int32_t query = -sights; query < flat->nqueries; query++) {
        for (int32_t visible = 0; visible < flat->nvisible; visible++) {
            POSI_TRY(list_choices(&b, query, visible, err));
            for (int32_t point = 0; point < out->grid.count; point++) {
                double belief[POSI_LARGEST_PART];
                posi_grid_point(&out->grid, point, belief);
                for (int32_t i = 0; i < b.count; i++)
                    POSI_TRY(add_option(&b, query, b.choices[i], visible, belief, err));
                out->first[++out->count] = out->noptions;
            }
        }
    }
    POSI_TRY(POSI_GROW(out->options, out->noptions + 1, err));
    out->options[out->noptions].first = out->nedges;
    return POSI_OK;
}

void posi_group_part_clear(posi_group_part *part)
{
    posi_flat_unref(part->flat);
    POSI_FREE(part->grid.ranks, part->first, part->options, part->edges);
}
