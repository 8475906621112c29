/* ranking.c - Make the rankings by reward, by index and by prices. */
#include "plan/arms/ranking.h"

#include "model/choice.h"
#include "plan/arms/prices.h"

#include <math.h>

/* The work for all the arms, and about what a node takes of it. */
#define INDEX_WORK 3e9
#define INDEX_NODE_WORK 6e3
#define REWARD_WORK 3e8
#define REWARD_NODE_WORK 1e3
/* For each node, however many arms there are; and at most on a grid, which is itself only near. */
#define LEAST_INDEX_WORK 2e3
#define GRID_INDEX_WORK 6e3

void posi_ranking_free(posi_ranking *r)
{
    if (!r)
        return;
    for (int32_t i = 0; r->indices && i < r->graphs->tables->count; i++)
        posi_free(r->indices[i]);
    if (r->relaxation)
        posi_relaxation_free(r->relaxation);
    else
        posi_arm_graphs_free(r->graphs);
    POSI_FREE(r->levers, r->indices, r);
}

static void note_uses(posi_ranking *r, const posi_arm_graph *graph)
{
    const posi_arm_tables *tables = r->graphs->tables;
    const posi_arm_table *table = graph->table;
    int32_t first = posi_resource_column(tables, 0), counts[2] = {0, 0};
    for (int32_t c = first; c < table->width; c++) {
        posi_decision decision =
            tables->arms->resources[table->columns[c] - first].of_query ? POSI_QUERY : POSI_ACT;
        r->sorts[decision] &= ++counts[decision] == 1;
        for (int32_t v = 0; v < table->nversions; v++) {
            for (int32_t option = 0; option < graph->versions[v].noptions; option++) {
                double use = posi_option_amounts(&graph->versions[v], option)[c];
                r->sorts[decision] &= use == 0 || use == 1;
            }
        }
    }
}

static void find_sorts(posi_ranking *r)
{
    r->sorts[POSI_QUERY] = r->sorts[POSI_ACT] = true;
    for (int32_t i = 0; i < r->graphs->tables->count; i++)
        note_uses(r, &r->graphs->graphs[i]);
}

static posi_status make_graphs(posi_ranking *r, posi_arm_tables *tables, double work,
                               double node_work, int32_t digits, posi_error *err)
{
    POSI_TRY(posi_arm_graphs_new(tables, posi_arm_graphs_afford(tables, work, node_work), digits,
                                 true, 1, &r->graphs, err));
    find_sorts(r);
    return POSI_OK;
}

posi_status posi_ranking_by_reward(const posi_model *model, posi_ranking **out, posi_error *err)
{
    g_autoptr(posi_ranking) r = NULL;
    posi_arm_tables *tables;
    POSI_TRY(POSI_NEW(r, 1, err));
    POSI_TRY(posi_arm_tables_of(model, (posi_tabulation){0}, &tables, err));
    POSI_TRY(make_graphs(r, tables, REWARD_WORK, REWARD_NODE_WORK, POSI_FINE_BELIEFS, err));
    *out = g_steal_pointer(&r);
    return POSI_OK;
}

static bool lead_alike(const posi_arm_options *from, int32_t a, int32_t b)
{
    const posi_arm_option *options = from->options;
    int32_t count = options[a + 1].first - options[a].first;
    return count == options[b + 1].first - options[b].first &&
           memcmp(from->links + options[a].first, from->links + options[b].first,
                  sizeof *from->links * count) == 0;
}

/* Whether the index leaves a choice among acts that differ in more than their rewards. */
static bool has_lasting_acts(const posi_arm_graph *graph, posi_lever lever)
{
    for (const posi_arm_options *from = graph->versions;
         from < graph->versions + graph->table->nversions; from++) {
        for (int32_t spot = graph->nnodes; spot < from->nvertices; spot++) {
            int32_t firsts[2] = {-1, -1};
            POSI_EACH_OPTION (option, from, spot) {
                int32_t *first =
                    &firsts[posi_lever_is_active(lever, posi_option_amounts(from, option))];
                *first = *first < 0 ? option : *first;
                if (!lead_alike(from, *first, option))
                    return true;
            }
        }
    }
    return false;
}

static posi_status add_indices(posi_ranking *r, int32_t table, double work, posi_error *err)
{
    const posi_arm_tables *tables = r->graphs->tables;
    const posi_arm_graph *graph = &r->graphs->graphs[table];
    double discount = posi_whittle_playing_discount(tables->arms->model->layout);
    if (!posi_arm_graph_is_closed(graph))
        work = fmin(work, GRID_INDEX_WORK * graph->nnodes);
    POSI_TRY(POSI_NEW(r->indices[table], (size_t)graph->table->nversions * graph->nnodes, err));
    for (int32_t v = 0; v < graph->table->nversions && r->levers[table].column > 0; v++) {
        g_auto(posi_subsidy) paid = {0};
        POSI_TRY(posi_subsidy_begin(&paid, tables, graph, v, discount, err));
        POSI_TRY(posi_whittle_indices(&paid, fmax(work, LEAST_INDEX_WORK * graph->nnodes),
                                      r->indices[table] + (size_t)v * graph->nnodes, &(int32_t){0},
                                      err));
    }
    return POSI_OK;
}

static posi_status add_values(posi_ranking *r, posi_error *err)
{
    posi_budget budget = posi_budget_new(INDEX_WORK, INFINITY);
    posi_status status = posi_relaxation_new(r->graphs, 1, &r->relaxation, err);
    if (status != POSI_OK) {
        r->graphs = NULL;
        return status;
    }
    POSI_TRY(posi_prices_steady(r->relaxation, &budget, err));
    return posi_relaxation_settle(r->relaxation, false, err);
}

posi_status posi_ranking_by_index(const posi_model *model, posi_ranking **out, posi_error *err)
{
    g_autoptr(posi_ranking) r = NULL;
    g_autoptr(posi_arms) arms = NULL;
    posi_arm_tables *tables;
    POSI_TRY(POSI_NEW(r, 1, err));
    POSI_TRY(posi_arms_find(model, &arms, err));
    POSI_TRY(posi_whittle_check(arms, err));
    POSI_TRY(posi_arm_tables_new(arms, (posi_tabulation){0}, &tables, err));
    POSI_TRY(make_graphs(r, tables, INDEX_WORK, INDEX_NODE_WORK, POSI_COARSE_BELIEFS, err));
    POSI_TRY(POSI_NEW(r->levers, tables->count, err));
    bool lasting = false;
    double nodes = 0;
    for (int32_t i = 0; i < tables->count; i++) {
        const posi_arm_graph *graph = &r->graphs->graphs[i];
        POSI_TRY(posi_whittle_lever(tables, graph, &r->levers[i], err));
        lasting = lasting || has_lasting_acts(graph, r->levers[i]);
        nodes += (double)graph->nnodes * graph->table->nversions;
    }
    if (lasting)
        POSI_TRY(add_values(r, err));
    POSI_TRY(POSI_NEW(r->indices, tables->count, err));
    for (int32_t i = 0; i < tables->count; i++)
        POSI_TRY(add_indices(r, i, INDEX_WORK * r->graphs->graphs[i].nnodes / nodes, err));
    *out = g_steal_pointer(&r);
    return POSI_OK;
}

posi_status posi_ranking_by_prices(posi_relaxation *relaxation, posi_ranking **out, posi_error *err)
{
    g_autoptr(posi_relaxation) taken = relaxation;
    POSI_TRY(POSI_NEW(*out, 1, err));
    **out = (posi_ranking){relaxation->graphs, .relaxation = g_steal_pointer(&taken)};
    find_sorts(*out);
    return POSI_OK;
}

/* The best reward of each role in a state: at rest, queried, and picked. Each has one case. */
static void find_roles(const posi_arm_tables *tables, const posi_arm_table *table, int32_t version,
                       int32_t visible, int32_t hidden, double *best)
{
    const posi_arm_rules *rules = &table->versions[version];
    int32_t nacts = table->codes->nacts, pick = posi_pick_column(tables, table);
    posi_fill(best, 3, -INFINITY);
    for (int32_t query = 0; query < 2; query++) {
        size_t first = (size_t)posi_arm_cases(table, version, visible, query)[hidden] * nacts;
        for (size_t row = first; row < first + nacts; row++) {
            const double *amounts = rules->amounts + row * table->width;
            double *role = &best[query + (amounts[pick] > 0)];
            *role = rules->first_move[row] < rules->first_move[row + 1] ? fmax(*role, amounts[0])
                                                                        : *role;
        }
    }
}

/* If only the picked arm pays, and pays one of two amounts, the best chance of the higher one comes
 * from the arms that are most likely to pay it. */
static bool pays_two_amounts(const posi_arm_tables *tables, int32_t phase)
{
    double first = NAN, second = NAN, best[3];
    for (const posi_arm_table *t = tables->tables; t < tables->tables + tables->count; t++) {
        const posi_arm_codes *codes = t->codes;
        if (codes->nqueries == 1)
            continue;
        if (codes->nqueries > 2 || codes->hidden.count > 1 || codes->sight.count > 1 ||
            posi_arm_count(codes->arm, POSI_EMIT) > 0)
            return false;
        for (int32_t state = 0; state < codes->visible.size * codes->hidden.size; state++) {
            find_roles(tables, t, posi_arm_version(t, phase), state / codes->hidden.size,
                       state % codes->hidden.size, best);
            double gain = best[2] - best[0];
            first = isnan(first) ? gain : first;
            second = isnan(second) && gain != first ? gain : second;
            if ((gain != first && gain != second) || best[1] != best[0])
                return false;
        }
    }
    return true;
}

bool posi_ranking_is_myopic(const posi_ranking *ranking)
{
    const posi_arm_tables *tables = ranking->graphs->tables;
    const posi_arms *arms = tables->arms;
    const posi_layout *layout = arms->model->layout;
    int32_t later = 0; /* resources that the act settles */
    for (int32_t i = 0; i < arms->nresources; i++)
        later += !arms->resources[i].of_query;
    if (posi_arms_have(arms, POSI_TIE_ALLOW) || !ranking->sorts[POSI_ACT])
        return false;
    if (layout->query_max == 0 || posi_choice_count(layout, POSI_QUERY, NULL) == 1)
        return true;
    /* An arm scores its query as if it then had its own way, and saw only its own readings. */
    const posi_tie *reading = &arms->ties[POSI_TIE_READING];
    if (!ranking->sorts[POSI_QUERY] || posi_arms_have(arms, POSI_TIE_ACTION) ||
        (reading->rule >= 0 && posi_layout_count(layout, POSI_EMIT) > 0 &&
         posi_layout_count(layout, POSI_ACTION) + later > 0))
        return false;
    if (later == 0)
        return true;
    if (later > 1 || arms->named[POSI_BY_PICK] < 0 || layout->probe || layout->legality ||
        layout->query_min < layout->query_max)
        return false;
    for (int32_t phase = 0; phase < arms->model->structure.nphases; phase++)
        if (!pays_two_amounts(tables, phase))
            return false;
    return true;
}
