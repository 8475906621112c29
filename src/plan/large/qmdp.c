/* qmdp.c - The QMDP policy of Littman, Cassandra and Kaelbling, "Learning Policies for Partially
 * Observable Environments: Scaling Up".
 *
 * The tables leave out each observation that no rule reads. Such a READING weighs the belief by
 * itself, state by state, so that the joint values of many are never listed. */
#include "plan/large/policies.h"

#include "belief/cases.h"
#include "belief/recall.h"
#include "model/submodel.h"
#include "plan/large/known_state.h"

#include <math.h>

#define TIE 1e-9
#define NEGLIGIBLE 1e-16 /* of a belief, in choosing an act */

/* When a reading is taken: after a sight; or, of a move, in the state before it or after it. */
typedef enum { NO_READING, OF_SIGHT, BEFORE_MOVE, AFTER_MOVE } timing;

typedef struct {
    posi_known_state *known;
    timing *timings;   /* by rule */
    int32_t *cells;    /* of each hidden part */
    int32_t most_acts; /* at a site */
    double work;       /* of a step */
} plan;

/* The memory. After what the model calls impossible the site is -1. */
typedef struct {
    int64_t site;
    double belief[]; /* over the site's region */
} position;

typedef struct {
    double *next, *worth;
    int32_t *row, *places;
    int32_t *slots;          /* by signal: its outcome within a branch */
    posi_recaller *recaller; /* once it is needed */
} workspace;

static timing timing_of(const posi_model *model, const posi_rule *rule)
{
    const posi_layout *layout = model->layout;
    bool sight = rule->stage == POSI_STAGE_SIGHT;
    /* What each query may show has to be listed, to choose among them. */
    if (sight ? posi_choice_count(layout, POSI_QUERY, NULL) > 1 : rule->stage != POSI_STAGE_MOVE)
        return NO_READING;
    for (const int32_t *var = rule->targets; var < rule->targets + rule->ntargets; var++)
        if (layout->vars[*var].kind != (sight ? POSI_EMIT : POSI_FEEDBACK) ||
            model->is_read[*var] || posi_allows_read(layout, *var))
            return NO_READING;
    bool before = posi_rule_first_read(layout, rule, POSI_HIDDEN) >= 0;
    bool after = posi_rule_first_read(layout, rule, POSI_NEXT_HIDDEN) >= 0;
    if ((before && after) || posi_rule_first_read(layout, rule, POSI_NOISE) >= 0)
        return NO_READING;
    return sight ? OF_SIGHT : after ? AFTER_MOVE : BEFORE_MOVE;
}

static const posi_policy_type type;

/* The data of the other type is a QMDP policy. */
static const plan *plan_of(const posi_player *player)
{
    const posi_policy *policy = player->policy;
    return (policy->type == &type ? policy : (const posi_policy *)policy->data)->data;
}

static const posi_site *site_at(const posi_player *player, const position *at)
{
    return &plan_of(player)->known->sites->sites[at->site];
}

static void lose(const posi_player *player, position *at)
{
    memset(at, 0, player->memory_size);
    at->site = -1;
}

static void normalise(const posi_player *player, position *at)
{
    int32_t size = site_at(player, at)->menu->size;
    double total = posi_sum(at->belief, size);
    if (!(total >= DBL_MIN))
        lose(player, at);
    for (int32_t i = 0; at->site >= 0 && i < size; i++)
        at->belief[i] *= 1 / total;
}

static void take_readings(const posi_player *player, timing when, const int32_t *row, position *at)
{
    const posi_model *model = player->model;
    const posi_layout *layout = model->layout;
    const plan *p = plan_of(player);
    size_t width = (size_t)posi_layout_count(layout, POSI_HIDDEN);
    int32_t first = layout->first[when == AFTER_MOVE ? POSI_NEXT_HIDDEN : POSI_HIDDEN];
    for (int32_t r = 0; r < model->first[POSI_STAGE_REWARD] && at->site >= 0; r++) {
        if (p->timings[r] != when)
            continue;
        const posi_menu *menu = site_at(player, at)->menu;
        const posi_node *node = posi_hidden_part(layout, model->rules[r].root, row), *last = NULL;
        int32_t base = menu->states[0] - menu->states[0] % p->known->sites->flat->nhidden;
        double likelihood = 0;
        for (int32_t i = 0; i < menu->size; i++) {
            if (at->belief[i] == 0)
                continue;
            const int32_t *cells = p->cells + (size_t)(menu->states[i] - base) * width;
            const posi_node *leaf = node;
            while (leaf->var != POSI_LEAF)
                leaf = posi_diagram_child(leaf, cells[leaf->var - first]);
            if (leaf != last)
                likelihood = posi_leaf_likelihood(layout, &model->rules[r], last = leaf, row);
            at->belief[i] *= likelihood;
        }
        normalise(player, at);
    }
}

/* Follow the row's choice, which has this number, and the signal that came of it. */
static void follow(const posi_player *player, int32_t number, const int32_t *row, position *at)
{
    const posi_model *model = player->model;
    const workspace *w = player->state;
    const posi_site *site = site_at(player, at);
    const posi_menu *menu = site->menu;
    int32_t choice = posi_menu_find(menu, number);
    const posi_transition *branch = choice < 0 ? NULL : &menu->branches[menu->branch_of[choice]];
    if (!branch || branch->count == 0) {
        lose(player, at);
        return;
    }
    memcpy(w->row, row, sizeof *row * (size_t)model->layout->width);
    for (int32_t r = 0; r < model->first[POSI_STAGE_REWARD]; r++)
        for (int32_t t = 0; plan_of(player)->timings[r] && t < model->rules[r].ntargets; t++)
            w->row[model->rules[r].targets[t]] = 0;
    int32_t signal = posi_table_get(branch->table, w->row);
    const posi_observation *seen = bsearch(&signal, menu->outcomes + branch->first,
                                           (size_t)branch->count, sizeof *seen, posi_compare_int32);
    if (!seen) {
        lose(player, at);
        return;
    }
    const posi_entry *entries = branch->table->entries;
    posi_fill(w->next, MAX(seen->size, menu->size), 0);
    for (int32_t i = 0; i < menu->size; i++) {
        const size_t *first = branch->table->first + menu->states[i];
        double weight = at->belief[i];
        for (size_t e = first[0], end = weight > 0 ? first[1] : e; e < end; e++)
            if (entries[e].signal == signal)
                w->next[branch->local[e]] += weight * entries[e].prob;
    }
    memcpy(at->belief, w->next, sizeof *w->next * (size_t)MAX(seen->size, menu->size));
    at->site = site->next[seen - menu->outcomes];
    normalise(player, at);
}

static int32_t first_best(const double *worth, int32_t count)
{
    int32_t best = 0;
    for (int32_t c = 1; c < count; c++)
        best = worth[c] > worth[best] + TIE * fabs(worth[best]) ? c : best;
    return best;
}

/* The mean, over what a query may show, of the best act's worth. */
static double query_worth(const posi_player *player, const position *at, int32_t choice)
{
    const posi_known_state *known = plan_of(player)->known;
    const workspace *w = player->state;
    const posi_site *site = site_at(player, at);
    const posi_menu *menu = site->menu;
    const posi_transition *branch = &menu->branches[choice];
    size_t stride = (size_t)plan_of(player)->most_acts;
    posi_fill(w->worth, (int64_t)stride * branch->count, 0);
    for (int32_t o = 0; o < branch->count; o++)
        w->slots[menu->outcomes[branch->first + o].signal] = o;
    for (int32_t i = 0; i < menu->size; i++) {
        const size_t *first = branch->table->first + menu->states[i];
        for (size_t e = first[0]; at->belief[i] > 0 && e < first[1]; e++) {
            int32_t o = w->slots[branch->table->entries[e].signal];
            int32_t next = site->next[branch->first + o];
            size_t count = (size_t)known->sites->sites[next].menu->nchoices;
            posi_add_multiple(w->worth + o * stride, at->belief[i] * branch->table->entries[e].prob,
                              known->worth[next] + branch->local[e] * count, count);
        }
    }
    double total = 0;
    for (int32_t o = 0; o < branch->count; o++)
        total += posi_range_of(w->worth + o * stride,
                               known->sites->sites[site->next[branch->first + o]].menu->nchoices)
                     .high;
    return total;
}

static posi_status begin(posi_player *player, void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const posi_sites *sites = plan_of(player)->known->sites;
    position *at = memory;
    int32_t visible = posi_flat_get_part(sites->flat, POSI_VISIBLE, row);
    const posi_root *root =
        bsearch(&visible, sites->roots, (size_t)sites->nroots, sizeof *root, posi_compare_int32);
    at->site = root ? root->site : -1;
    if (root)
        memcpy(at->belief, root->belief.p, sizeof(double) * (size_t)root->belief.count);
    return POSI_OK;
}

static posi_status query(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                         G_GNUC_UNUSED posi_error *err)
{
    const position *at = memory;
    const workspace *w = player->state;
    if (at->site < 0) {
        posi_choice_draw(player->layout, POSI_QUERY, row, chooser);
        return POSI_OK;
    }
    const posi_menu *menu = site_at(player, at)->menu;
    int32_t count = menu->query < 0 ? menu->nchoices : 0;
    for (int32_t c = 0; count > 1 && c < count; c++)
        w->next[c] = query_worth(player, at, c);
    posi_flat_put_query(plan_of(player)->known->sites->flat,
                        count > 0 ? menu->numbers[first_best(w->next, count)] : 0, row);
    posi_player_obey(player, POSI_QUERY, row, chooser);
    return POSI_OK;
}

static posi_status act(posi_player *player, void *memory, int32_t *row, posi_chooser *chooser,
                       G_GNUC_UNUSED posi_error *err)
{
    const posi_known_state *known = plan_of(player)->known;
    const workspace *w = player->state;
    position *at = memory;
    if (at->site >= 0 && site_at(player, at)->menu->query < 0)
        follow(player, posi_flat_get_query(known->sites->flat, row), row, at);
    take_readings(player, OF_SIGHT, row, at);
    if (at->site < 0) {
        posi_choice_draw(player->layout, POSI_ACT, row, chooser);
        return POSI_OK;
    }
    const posi_menu *menu = site_at(player, at)->menu;
    posi_sparse_belief likely = {0, w->places, w->next};
    for (int32_t i = 0; i < menu->size; i++) {
        w->places[likely.count] = i;
        w->next[likely.count] = at->belief[i];
        likely.count += at->belief[i] > NEGLIGIBLE;
    }
    if (player->policy->type != &type) {
        w->places[0] = w->places[first_best(w->next, likely.count)];
        likely.count = 1;
    }
    posi_sparse_expect(likely, known->worth[at->site], menu->nchoices, w->worth);
    posi_flat_put_act(known->sites->flat, menu->query,
                      menu->numbers[first_best(w->worth, menu->nchoices)], row);
    posi_player_obey(player, POSI_ACT, row, chooser);
    return POSI_OK;
}

static posi_status advance(posi_player *player, void *memory, int32_t *row,
                           G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    position *at = memory;
    take_readings(player, BEFORE_MOVE, row, at);
    if (at->site >= 0) {
        const posi_flat *flat = plan_of(player)->known->sites->flat;
        follow(player, posi_flat_get_act(flat, site_at(player, at)->menu->query, row), row, at);
    }
    take_readings(player, AFTER_MOVE, row, at);
    return POSI_OK;
}

/* Of the sites where a step begins with these visible values, the one whose region holds most of
 * the belief. One of this very step comes first. -1 if there is none. */
static int32_t fittest_site(const posi_sites *sites, int32_t step, int32_t visible,
                            const double *chances)
{
    int32_t best = -1, nhidden = sites->flat->nhidden;
    double most = -1;
    for (int32_t s = 0; s < sites->count; s++) {
        const posi_menu *menu = sites->sites[s].menu;
        if ((menu->query < 0) != sites->nested || menu->states[0] / nhidden != visible)
            continue;
        double score = 2 * (sites->sites[s].step == MIN(step, sites->last_step));
        for (int32_t i = 0; i < menu->size; i++)
            score += chances[menu->states[i] % nhidden];
        best = score > most ? s : best;
        most = fmax(most, score);
    }
    return best;
}

static posi_status resume(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err)
{
    const posi_sites *sites = plan_of(player)->known->sites;
    const posi_flat *flat = sites->flat;
    workspace *w = player->state;
    position *at = memory;
    if (!w->recaller)
        POSI_TRY(posi_recaller_new(player->model, &w->recaller, err));
    POSI_TRY(posi_recaller_recall(w->recaller, from->recent, from->row, err));
    POSI_SCRATCH(double, chances, (size_t)flat->nhidden, err);
    for (int32_t part = 0; part < flat->nhidden; part++) {
        posi_flat_put_part(flat, POSI_HIDDEN, part, w->row);
        chances[part] = posi_recaller_chance(w->recaller, w->row);
    }
    lose(player, at);
    at->site = fittest_site(sites, from->row[0], posi_flat_get_part(flat, POSI_VISIBLE, from->row),
                            chances);
    if (at->site < 0)
        return POSI_OK;
    const posi_menu *menu = site_at(player, at)->menu;
    for (int32_t i = 0; i < menu->size; i++)
        at->belief[i] = chances[menu->states[i] % flat->nhidden];
    if (posi_sum(at->belief, menu->size) < DBL_MIN)
        posi_fill(at->belief, menu->size, 1);
    normalise(player, at);
    return POSI_OK;
}

static bool is_lost(G_GNUC_UNUSED const posi_player *player, const void *memory)
{
    return ((const position *)memory)->site < 0;
}

static posi_status open_qmdp(posi_player *player, posi_error *err)
{
    const posi_sites *sites = plan_of(player)->known->sites;
    workspace *w;
    size_t sights = 1, signals = 1;
    for (int32_t m = 0; m < sites->nmenus; m++) {
        for (int32_t b = 0; sites->menus[m]->query < 0 && b < sites->menus[m]->nbranches; b++) {
            sights = MAX(sights, (size_t)sites->menus[m]->branches[b].count);
            signals = MAX(signals, (size_t)sites->menus[m]->branches[b].table->nsignals);
        }
    }
    POSI_TRY(POSI_NEW(w, 1, err));
    player->state = w;
    player->memory_size = sizeof(position) + sizeof(double) * (size_t)sites->most_states;
    player->step_work = plan_of(player)->work;
    POSI_TRY(POSI_NEW(w->next, (size_t)MAX(sites->most_states, sites->most_choices), err));
    POSI_TRY(POSI_NEW(w->worth, sights * (size_t)plan_of(player)->most_acts, err));
    POSI_TRY(POSI_NEW(w->places, (size_t)sites->most_states, err));
    POSI_TRY(POSI_NEW(w->slots, signals, err));
    return POSI_NEW(w->row, (size_t)player->layout->width, err);
}

static void close_qmdp(posi_player *player)
{
    workspace *w = player->state;
    if (!w)
        return;
    posi_recaller_free(w->recaller);
    POSI_FREE(w->next, w->worth, w->row, w->places, w->slots, w);
}

static void destroy(void *data)
{
    plan *p = data;
    posi_known_state_free(p->known);
    POSI_FREE(p->timings, p->cells, p);
}

static const posi_policy_type type = {"qmdp",
                                      open_qmdp,
                                      close_qmdp,
                                      begin,
                                      query,
                                      act,
                                      advance,
                                      .save = posi_policy_save_kind,
                                      .destroy = destroy,
                                      .takes_over = true,
                                      .resume = resume,
                                      .is_lost = is_lost};

static void release_qmdp(void *qmdp)
{
    posi_policy_unref(qmdp);
}

static const posi_policy_type likeliest_type = {"likeliest",
                                                open_qmdp,
                                                close_qmdp,
                                                begin,
                                                query,
                                                act,
                                                advance,
                                                .save = posi_policy_save_kind,
                                                .destroy = release_qmdp,
                                                .takes_over = true,
                                                .resume = resume,
                                                .is_lost = is_lost};

posi_status posi_policy_likeliest(const posi_policy *qmdp, posi_policy **out, posi_error *err)
{
    return posi_policy_new(&likeliest_type, qmdp->model, posi_policy_ref(qmdp), out, err);
}

static void find_work(plan *p, int32_t nreadings)
{
    const posi_sites *sites = p->known->sites;
    double most[2] = {0};
    for (int32_t m = 0; m < sites->nmenus; m++)
        if (sites->menus[m]->query >= 0)
            p->most_acts = MAX(p->most_acts, sites->menus[m]->nchoices);
    for (int32_t m = 0; m < sites->nmenus; m++) {
        const posi_menu *menu = sites->menus[m];
        double entries = 0;
        for (int32_t b = 0; b < menu->nbranches; b++)
            entries += (double)menu->branches[b].nentries;
        bool asks = menu->query < 0;
        double work =
            asks ? entries * (10 + p->most_acts)
                 : 4 * entries / menu->nbranches + menu->size * (menu->nchoices + 20.0 * nreadings);
        most[asks] = fmax(most[asks], work);
    }
    p->work = 300 + most[0] + most[1];
}

posi_status posi_policy_qmdp(const posi_model *model, posi_budget *budget, posi_policy **out,
                             posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_model) lean = NULL;
    plan *p;
    POSI_TRY(POSI_NEW(p, 1, err));
    POSI_TRY(posi_policy_new(&type, model, p, &policy, err));
    POSI_TRY(POSI_NEW(p->timings, (size_t)model->nrules + 1, err));
    POSI_SCRATCH(bool, kept, (size_t)model->nrules + 1, err);
    int32_t nreadings = 0;
    for (int32_t r = 0; r < model->nrules; r++) {
        p->timings[r] = timing_of(model, &model->rules[r]);
        kept[r] = p->timings[r] == NO_READING;
        nreadings += !kept[r];
    }
    POSI_TRY(posi_model_keep(model, kept, &lean, err));
    POSI_TRY(posi_known_state_solve(lean, budget, &p->known, err));
    find_work(p, nreadings);

    const posi_flat *flat = p->known->sites->flat;
    size_t width = (size_t)posi_layout_count(model->layout, POSI_HIDDEN);
    POSI_SCRATCH(int32_t, frame, (size_t)model->layout->nvars, err);
    POSI_TRY(POSI_NEW(p->cells, nreadings > 0 ? width * flat->nhidden + 1 : 1, err));
    for (int32_t part = 0; nreadings > 0 && part < flat->nhidden; part++) {
        posi_flat_put_part(flat, POSI_HIDDEN, part, frame);
        memcpy(p->cells + part * width, frame + model->layout->first[POSI_HIDDEN],
               width * sizeof *frame);
    }
    *out = g_steal_pointer(&policy);
    return POSI_OK;
}

double posi_qmdp_bound(const posi_policy *qmdp)
{
    return ((const plan *)qmdp->data)->known->upper;
}

posi_status posi_qmdp_load(const posi_model *model, G_GNUC_UNUSED const json_t *object,
                           posi_policy **out, posi_error *err)
{
    posi_budget budget = posi_budget_new(POSI_LOADING_WORK, INFINITY);
    return posi_policy_qmdp(model, &budget, out, err);
}

posi_status posi_likeliest_load(const posi_model *model, const json_t *object, posi_policy **out,
                                posi_error *err)
{
    g_autoptr(posi_policy) qmdp = NULL;
    POSI_TRY(posi_qmdp_load(model, object, &qmdp, err));
    return posi_policy_likeliest(qmdp, out, err);
}
