/* search.c - Paired simulations in a tree of histories. */
#include "plan/online/search.h"

#include "base/index.h"
#include "model/objective.h"
#include "model/row.h"
#include "model/step.h"
#include "plan/online/choices.h"
#include "run/environment.h"
#include "run/sampling.h"

#include <math.h>

/* Challengers that share one simulation of the guide's choice. */
enum { RIVALS = 4 };
/* A node is tried once it has been reached so often. The search goes below it once its challengers
 * have had so many trials each. */
enum { RECURRING = 4, MATURE = 3 };
/* With so many simulations, or in so long, a simulation stops after so many steps, or where the
 * rest weighs this share. With more, it looks further. */
#define USUAL_SIMULATIONS 1e3
#define USUAL_SECONDS 0.1
#define USUAL_DEPTH 100
#define USUAL_TAIL 0.01
#define TREE_BYTES 2e8
/* Of the trials. The other levels of the tree share the rest equally. */
#define ROOT_SHARE 0.2
/* Of those at a node whose choice seems settled: the share that is still made. */
#define SETTLED_SHARE 0.1

/* A simulated episode, paused where the guide has just made a choice. */
typedef struct {
    posi_environment env;
    int32_t *row;
    void *memory;
    posi_decision decision;
    int32_t node; /* or -1, off the tree */
    double weight, total;
} walk;

struct posi_online_search {
    posi_player *guide;
    const posi_keeper *keeper;
    double simulations, seconds;
    int32_t depth;
    const posi_lookups *lookups;
    gsl_rng *rng;
    posi_chooser chooser; /* for the guide, which also meets the same luck in a scenario */
    walk fork, copy;
    int32_t *key;
    posi_arena lasting;

    /* Of the decision under way. Node 0 is the root, and the others follow their keys' numbers. */
    posi_index histories;
    posi_challengers *nodes;
    posi_arena arena;
    double spent, bytes;
    int32_t deepest; /* decisions from the root to a node that has been tried */
};

static const posi_layout *layout_of(const posi_online_search *self)
{
    return self->guide->layout;
}

void posi_online_search_free(posi_online_search *self)
{
    if (!self)
        return;
    gsl_rng_free(self->rng);
    gsl_rng_free(self->chooser.rng);
    posi_index_clear(&self->histories);
    posi_arena_clear(&self->lasting);
    posi_arena_clear(&self->arena);
    POSI_FREE(self->nodes, self);
}

static posi_status equip(posi_online_search *self, walk *w, posi_error *err)
{
    const posi_model *model = self->keeper->model;
    w->env =
        (posi_environment){.model = model, .chooser = &self->chooser, .lookups = self->lookups};
    POSI_TRY(POSI_ARENA_NEW(&self->lasting, w->env.frame, model->layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&self->lasting, w->env.looks, model->layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&self->lasting, w->row, model->layout->width, err));
    POSI_NEED(w->memory = posi_arena_alloc(&self->lasting, 1, self->guide->memory_size + 1, err));
    return POSI_OK;
}

posi_status posi_online_search_new(posi_player *guide, const posi_keeper *keeper,
                                   double simulations, double seconds, posi_online_search **out,
                                   posi_error *err)
{
    const posi_layout *layout = keeper->model->layout;
    POSI_TRY(POSI_NEW(*out, 1, err));
    posi_online_search *self = *out;
    *self = (posi_online_search){guide, keeper, simulations, .seconds = seconds};
    double effort = fmax(fmin(simulations / USUAL_SIMULATIONS, seconds / USUAL_SECONDS), 1);
    double steps = posi_objective_is_undiscounted(layout)
                       ? INFINITY
                       : (double)posi_objective_steps(layout, USUAL_TAIL / effort);
    self->depth = (int32_t)fmin(steps, USUAL_DEPTH * sqrt(fmin(effort, 1e6)));
    POSI_TRY(posi_random_new(0, 0, &self->rng, err));
    /* This generator is quick to start again. */
    if (!(self->chooser.rng = gsl_rng_alloc(gsl_rng_taus2)))
        return posi_fail(err, POSI_ELIMIT, "no memory for a random stream");
    POSI_TRY(posi_lookups_new(keeper->model, &self->lasting, &self->lookups, err));
    POSI_TRY(POSI_ARENA_NEW(&self->lasting, self->key, layout->width + 1, err));
    POSI_TRY(equip(self, &self->fork, err));
    return equip(self, &self->copy, err);
}

double posi_online_search_work(const posi_online_search *self)
{
    double step = posi_evaluate_step_work(self->keeper->model, self->guide);
    return fmin(self->simulations * step * self->depth / 2, 2e9 * self->seconds);
}

/* Go from a node to the one for its row, which is made if `growing`. */
static posi_status descend(posi_online_search *self, walk *w, bool growing, posi_error *err)
{
    if (w->node < 0)
        return POSI_OK;
    size_t size = sizeof *self->key * ((size_t)layout_of(self)->width + 1);
    self->key[0] = w->node;
    memcpy(self->key + 1, w->row, size - sizeof *self->key);
    int32_t id = posi_index_find(&self->histories, self->key, size);
    if (id < 0 && growing && self->bytes < TREE_BYTES) {
        POSI_TRY(POSI_GROW(self->nodes, (size_t)self->histories.count + 2, err));
        POSI_TRY(posi_index_add(&self->histories, self->key, size, &id, NULL, err));
        self->nodes[id + 1] = (posi_challengers){0};
        self->bytes += 2.0 * (double)(size + sizeof *self->nodes);
    }
    w->node = id < 0 ? -1 : id + 1;
    return POSI_OK;
}

/* Carry out the row's choice, and go on to the next decision. The guide's choices are not checked,
 * since a particle may be a state that cannot occur. */
static posi_status proceed(posi_online_search *self, walk *w, bool growing, posi_error *err)
{
    posi_player *guide = self->guide;
    const posi_policy_type *type = guide->policy->type;
    if (w->decision == POSI_ACT) {
        posi_environment_act(&w->env, w->row);
        w->total += w->weight * w->env.reward;
        if (w->env.done)
            return POSI_OK;
        w->weight *= w->env.model->layout->discount;
        POSI_TRY(descend(self, w, growing, err));
        if (type->advance)
            POSI_TRY(type->advance(guide, w->memory, w->row, &self->chooser, err));
        posi_step_shift(w->env.model->layout, w->env.frame);
        posi_environment_open(&w->env, w->row);
        POSI_TRY(type->query(guide, w->memory, w->row, &self->chooser, err));
        w->decision = POSI_QUERY;
        if (guide->layout->query_max > 0)
            return POSI_OK;
    }
    posi_environment_query(&w->env, w->row);
    if (posi_layout_has_sights(guide->layout))
        POSI_TRY(descend(self, w, growing, err));
    w->decision = POSI_ACT;
    return type->act(guide, w->memory, w->row, &self->chooser, err);
}

/* What the fork earns with this choice, and then with the best that are known. */
static posi_status simulate(posi_online_search *self, const posi_challenger *choice, double *total,
                            posi_error *err)
{
    const posi_layout *layout = layout_of(self);
    const walk *from = &self->fork;
    walk *w = &self->copy;
    memcpy(w->env.frame, from->env.frame, sizeof(int32_t) * (size_t)w->env.model->layout->nvars);
    memcpy(w->env.looks, from->env.looks, sizeof(uint32_t) * (size_t)w->env.model->layout->nvars);
    memcpy(w->row, from->row, sizeof(int32_t) * (size_t)layout->width);
    memcpy(w->memory, from->memory, self->guide->memory_size);
    w->env.scenario = from->env.scenario;
    w->env.steps = from->env.steps;
    w->env.done = false;
    w->decision = from->decision;
    w->node = from->node;
    w->weight = 1;
    w->total = 0;
    gsl_rng_set(self->chooser.rng, (unsigned long)(w->env.scenario >> 32));
    self->spent++;
    while (!w->env.done) {
        posi_challenger_put(choice, layout, w->row);
        POSI_TRY(proceed(self, w, false, err));
        choice = w->node >= 0 ? self->nodes[w->node].best : NULL;
    }
    *total = w->total;
    return posi_poll(err);
}

static posi_status try_node(posi_online_search *self, posi_error *err)
{
    const posi_layout *layout = layout_of(self);
    const walk *fork = &self->fork;
    posi_challengers *node = &self->nodes[fork->node];
    posi_challenger *rivals[RIVALS];
    int32_t before = node->count;
    POSI_TRY(posi_challengers_widen(node, layout, fork->decision, fork->row, self->copy.row,
                                    self->rng, &self->arena, err));
    self->bytes += (node->count - before) * (sizeof **rivals + 4.0 * layout->first[POSI_VISIBLE]);
    int32_t most = (int32_t)CLAMP(self->simulations - self->spent - 1, 1, RIVALS);
    int32_t count = posi_challengers_pick(node, most, self->rng, rivals);
    double base = NAN, total;
    for (int32_t i = 0; i < count; i++) {
        bool same = posi_challenger_is_in(rivals[i], layout, fork->row);
        if (!same && isnan(base))
            POSI_TRY(simulate(self, NULL, &base, err));
        if (!same)
            POSI_TRY(simulate(self, rivals[i], &total, err));
        posi_challenger_add(rivals[i], same ? 0 : total - base);
    }
    self->spent += isnan(base) ? 0.25 : 0;
    posi_challengers_judge(node);
    return POSI_OK;
}

/* Take the fork down the tree, and try the node at which it stops. */
static posi_status trial(posi_online_search *self, posi_error *err)
{
    walk *w = &self->fork;
    gsl_rng *rng = self->rng;
    int32_t wanted = gsl_rng_uniform(rng) < ROOT_SHARE
                         ? 0
                         : 1 + (int32_t)gsl_rng_uniform_int(rng, (unsigned long)self->deepest + 1);
    for (int32_t depth = 0;; depth++) {
        posi_challengers *node = &self->nodes[w->node];
        bool last = w->decision == POSI_ACT && w->env.frame[0] + 1 == w->env.steps;
        bool forced = node->complete && node->count == 1;
        if (last || (!forced && (node->trials * RIVALS < MATURE * MAX(node->count, RIVALS) ||
                                 depth >= wanted))) {
            self->deepest = MAX(self->deepest, depth);
            bool idle = depth > 0 && gsl_rng_uniform(rng) > SETTLED_SHARE &&
                        posi_challengers_are_settled(node);
            return idle ? POSI_OK : try_node(self, err);
        }
        posi_challenger_put(posi_challengers_follow(node, rng), layout_of(self), w->row);
        POSI_TRY(proceed(self, w, true, err));
        self->spent += 1.0 / MAX(self->depth, 8);
        if (w->env.done || w->node < 0 || ++self->nodes[w->node].visits < RECURRING)
            return POSI_OK;
    }
}

posi_status posi_online_search_decide(posi_online_search *self, posi_decision decision,
                                      const void *belief, const void *memory, int32_t *row,
                                      double began, posi_error *err)
{
    const posi_layout *layout = layout_of(self);
    size_t row_size = sizeof *row * (size_t)layout->width;
    if (posi_choice_count(layout, decision, row) == 1)
        return POSI_OK;
    /* The row has the step, so a choice that changes nothing is not made again for ever. */
    uint64_t seed = posi_hash(row, row_size) ^ posi_hash(belief, self->keeper->size);
    posi_random_restart(self->rng, seed, 0);
    gsl_rng_set(self->chooser.rng, (unsigned long)(seed >> 32));
    posi_index_reset(&self->histories);
    posi_arena_clear(&self->arena);
    POSI_TRY(POSI_GROW(self->nodes, 1, err));
    self->nodes[0] = (posi_challengers){0};
    self->spent = self->bytes = self->deepest = 0;
    walk *w = &self->fork;
    int32_t horizon = self->keeper->model->layout->horizon;
    w->env.steps = row[0] + CLAMP(horizon - row[0], 1, self->depth);
    double now = isfinite(self->seconds) ? posi_clock() : 0, longest = 0;
    for (uint64_t count = 0;
         self->spent < self->simulations && now + longest < began + self->seconds; count++) {
        memcpy(w->row, row, row_size);
        memcpy(w->env.frame, row, row_size);
        memset(w->env.looks, 0, sizeof(uint32_t) * (size_t)w->env.model->layout->nvars);
        memcpy(w->memory, memory, self->guide->memory_size);
        w->env.scenario = posi_scenario_bits(seed, count);
        posi_keeper_draw(self->keeper, belief, ~w->env.scenario, w->env.frame);
        w->env.done = false;
        w->decision = decision;
        w->node = 0;
        POSI_TRY(trial(self, err));
        double before = now;
        now = isfinite(self->seconds) ? posi_clock() : 0;
        longest = fmax(0.9 * longest, now - before);
    }
    posi_challenger_put(self->nodes[0].best, layout, row);
    return POSI_OK;
}
