/* branches.c - Interned beliefs, and the memoised effect of each rule on them. */
#include "belief/branches.h"

#include "base/index.h"
#include "base/mass.h"
#include "base/process.h"
#include "base/vector.h"
#include "belief/cases.h"
#include "model/row.h"

/* Probabilities that agree in all but their last bits are the same, but 0 equals only 0. */
enum { IGNORED_BITS = 9 };
enum { MAX_STACK_CELLS = 1 << 23 };
enum { LOOKUP_WORK = 50 };
enum { RECENT_BITS = 10 };
/* What can happen to a belief besides a rule: a query shows a slot, or each x' turns current. */
enum { SHOW = -1, SHIFT = -2 };

typedef struct {
    double prob;
    int32_t belief;
    const int32_t *seen;
} outcome;

typedef struct {
    int32_t count, nseen;
    const outcome *outcomes;
} effect;

typedef struct posi_belief_cache {
    posi_arena arena;
    posi_index belief_keys, effect_keys;
    posi_cases *all; /* by number. Variables that are not yet drawn are POSI_UNSEEN */
    effect *effects;
    posi_cases made; /* what an effect is being worked out in */
    int32_t nothing; /* the belief of the empty group */
    int32_t *frame;  /* POSI_UNSEEN between uses */
    bool *late;      /* by rule: a reward that reads what the move draws */
    bool any_late;
    size_t capacity;
    /* Tried before the index, since a search asks for a few effects again and again. */
    struct recent_effect {
        int32_t kind, which, from;
        int32_t number; /* the id + 1, or 0 */
    } recent[1 << RECENT_BITS];
} posi_belief_cache;

static int compare_cells(const void *left, const void *right, void *count)
{
    return memcmp(((const posi_case *)left)->cells, ((const posi_case *)right)->cells,
                  *(const int32_t *)count * sizeof(int32_t));
}

/* Sort the cases, which brings together those with one sight, and add up equal ones. */
static void merge_cases(posi_cases *cases)
{
    int32_t ncells = cases->nseen + cases->nvars;
    g_qsort_with_data(cases->bytes, (int)cases->count, cases->size, compare_cells, &ncells);
    size_t kept = 0;
    for (size_t i = 0; i < cases->count; i++) {
        posi_case *next = posi_case_at(cases, i);
        if (kept > 0 && compare_cells(posi_case_at(cases, kept - 1), next, &ncells) == 0)
            posi_mass_add(&posi_case_at(cases, kept - 1)->weight, next->weight);
        else if (next->weight != 0)
            memmove(posi_case_at(cases, kept++), next, cases->size);
    }
    cases->count = kept;
}

/* Number the belief that `count` of the made cases are, once normalised. */
static posi_status intern(posi_belief_cache *b, size_t first, size_t count, outcome *out,
                          posi_error *err)
{
    int32_t nvars = b->made.nvars;
    size_t size = sizeof(int32_t) * nvars;
    POSI_SCRATCH(char, key, sizeof nvars + count * (sizeof(uint64_t) + size), err);
    char *end = (char *)memcpy(key, &nvars, sizeof nvars) + sizeof nvars;
    out->prob = posi_mass_plain(posi_cases_normalise(&b->made, first, count));
    for (size_t i = first; i < first + count; i++, end += sizeof(uint64_t) + size) {
        uint64_t bits = posi_rounded_bits(posi_case_at(&b->made, i)->weight, IGNORED_BITS);
        memcpy(end, &bits, sizeof bits);
        memcpy(end + sizeof bits, posi_case_values(&b->made, i), size);
    }
    bool added;
    POSI_TRY(posi_index_add(&b->belief_keys, key, end - key, &out->belief, &added, err));
    if (!added)
        return POSI_OK;
    POSI_TRY(POSI_GROW(b->all, b->belief_keys.count, err));
    posi_cases *kept = &b->all[out->belief];
    posi_cases_begin(kept, 0, nvars);
    POSI_TRY(POSI_ARENA_NEW(&b->arena, kept->bytes, count * kept->size, err));
    for (size_t i = 0; i < count; i++, kept->count++) {
        posi_case_at(kept, i)->weight = posi_case_at(&b->made, first + i)->weight;
        memcpy(posi_case_values(kept, i), posi_case_values(&b->made, first + i), size);
    }
    return POSI_OK;
}

/* Split the made cases by what they show. */
static posi_status finish_effect(posi_belief_cache *b, effect *out, posi_error *err)
{
    posi_cases *made = &b->made;
    merge_cases(made);
    int32_t count = made->count > 0, nseen = made->nseen;
    for (size_t i = 1; i < made->count; i++)
        count += compare_cells(posi_case_at(made, i - 1), posi_case_at(made, i), &nseen) != 0;
    size_t size = sizeof(int32_t) * nseen;
    outcome *outcomes = posi_arena_alloc(&b->arena, count + 1, sizeof(outcome) + size, err);
    POSI_NEED(outcomes);
    int32_t *seen = (int32_t *)(outcomes + count);
    for (size_t i = 0, first = 0, end = 0; i < (size_t)count; i++, first = end) {
        while (end < made->count &&
               compare_cells(posi_case_at(made, first), posi_case_at(made, end), &nseen) == 0)
            end++;
        outcomes[i].seen = memcpy(seen + i * nseen, posi_case_at(made, first)->cells, size);
        POSI_TRY(intern(b, first, end - first, &outcomes[i], err));
    }
    *out = (effect){count, nseen, outcomes};
    return POSI_OK;
}

/* Make the x' of a group with `nstates` sub-states current, and forget all else. */
static posi_status shift_cases(int32_t nstates, const posi_cases *from, posi_cases *to,
                               posi_error *err)
{
    posi_cases_begin(to, 0, from->nvars);
    for (size_t i = 0; i < from->count; i++) {
        POSI_TRY(posi_cases_add(to, posi_case_at(from, i)->weight, err));
        memcpy(posi_case_values(to, i), posi_case_values(from, i) + nstates,
               sizeof(int32_t) * nstates);
    }
    return POSI_OK;
}

/* `kind` is a rule, with `node` the hidden part of its diagram; or SHOW, of the slot `which`; or
 * SHIFT, of `which` sub-states. */
static posi_status number_effect(posi_branches *t, int32_t kind, int32_t which,
                                 const posi_node *node, int32_t from, int32_t *out, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    int32_t key[] = {kind, which, from}, id;
    bool added;
    POSI_TRY(posi_index_add(&b->effect_keys, key, sizeof key, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(b->effects, id + 1, err));
        POSI_TRY(node ? posi_cases_draw(t->model, &t->model->rules[kind], node, POSI_UNSEEN,
                                        &b->all[from], &b->made, &(double){0}, err)
                      : (kind == SHOW ? posi_cases_show : shift_cases)(which, &b->all[from],
                                                                       &b->made, err));
        POSI_TRY(finish_effect(b, &b->effects[id], err));
    }
    *out = id;
    return POSI_OK;
}

static inline posi_status find_effect(posi_branches *t, int32_t kind, int32_t which,
                                      const posi_node *node, int32_t from, const effect **out,
                                      posi_error *err)
{
    uint32_t hash = ((uint32_t)from * 61 + (uint32_t)which * 7 + (uint32_t)kind) * 0x9E3779B1U;
    struct recent_effect *recent = &t->beliefs->recent[hash >> (32 - RECENT_BITS)];
    t->budget.spent += LOOKUP_WORK;
    if (!recent->number || recent->from != from || recent->which != which || recent->kind != kind) {
        int32_t id;
        POSI_TRY(number_effect(t, kind, which, node, from, &id, err));
        *recent = (struct recent_effect){kind, which, from, id + 1};
    }
    *out = &t->beliefs->effects[recent->number - 1];
    return POSI_OK;
}

static posi_status make_room(posi_branches *t, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    t->budget.spent += 8 + t->stride;
    if (posi_budget_over(&t->budget))
        return t->budget.stopped == POSI_STOP_INTERRUPT ? posi_poll(err) : posi_cases_too_many(err);
    if (t->top < b->capacity)
        return POSI_OK;
    if (t->top * t->stride > MAX_STACK_CELLS)
        return posi_cases_too_many(err);
    b->capacity = 2 * t->top + 16;
    POSI_TRY(POSI_GROW(t->cells, b->capacity * t->stride, err));
    return POSI_GROW(t->probs, b->capacity, err);
}

posi_status posi_branches_copy(posi_branches *branches, size_t from, posi_error *err)
{
    POSI_TRY(make_room(branches, err));
    memcpy(posi_branch(branches, branches->top), posi_branch(branches, from),
           sizeof(int32_t) * branches->stride);
    branches->probs[branches->top++] = 1;
    return POSI_OK;
}

/* The first outcome replaces the branch, and the others are pushed. What they show goes to those
 * of `targets` that are below `hidden`. */
static posi_status split(posi_branches *t, size_t at, const effect *how, int32_t group,
                         const int32_t *targets, int32_t hidden, posi_error *err)
{
    if (how->count == 0)
        t->probs[at] = 0;
    for (int32_t i = how->count - 1; i >= 0; i--) {
        size_t into = i > 0 ? t->top : at;
        if (i > 0)
            POSI_TRY(posi_branches_copy(t, at, err));
        int32_t *row = posi_branch(t, into);
        /* What is possible stays so, for a policy to have an answer to it. */
        double prob = t->probs[at] * how->outcomes[i].prob;
        t->probs[into] = t->probs[at] > 0 ? MAX(prob, DBL_MIN) : 0;
        for (int32_t j = 0, shown = 0; shown < how->nseen; j++)
            if (targets[j] < hidden)
                row[targets[j]] = how->outcomes[i].seen[shown++];
        if (group < t->model->structure.ngroups)
            row[t->model->layout->width + group] = how->outcomes[i].belief;
    }
    return POSI_OK;
}

/* Run a stage on the branches from `base` up. */
static posi_status run_stage(posi_branches *t, posi_stage stage, size_t base, posi_error *err)
{
    const posi_model *model = t->model;
    for (int32_t r = model->first[stage]; r < model->first[stage + 1]; r++) {
        const posi_rule *rule = &model->rules[r];
        for (size_t at = base, end = t->top; at < end; at++) {
            const int32_t *row = posi_branch(t, at);
            const posi_node *node = posi_hidden_part(model->layout, rule->root, row);
            int32_t group = posi_touched_group(model, rule, node);
            int32_t from = group < model->structure.ngroups ? row[model->layout->width + group]
                                                            : t->beliefs->nothing;
            const effect *how;
            POSI_TRY(find_effect(t, r, node->id, node, from, &how, err));
            POSI_TRY(
                split(t, at, how, group, rule->targets, model->layout->first[POSI_HIDDEN], err));
        }
    }
    return POSI_OK;
}

/* Show the sub-state `var` in the branches from `base` up; or, if it is -1, shift its group. */
static posi_status run_plain(posi_branches *t, int32_t group, int32_t var, size_t base,
                             posi_error *err)
{
    const posi_structure *s = &t->model->structure;
    int32_t which = var < 0 ? s->groups[group].nstates : s->slot_of[var];
    const effect *how = NULL;
    for (size_t at = base, end = t->top, latest = SIZE_MAX; at < end; at++) {
        int32_t from = posi_branch(t, at)[t->model->layout->width + group];
        if ((size_t)from != latest)
            POSI_TRY(find_effect(t, var < 0 ? SHIFT : SHOW, which, NULL, from, &how, err));
        latest = from;
        POSI_TRY(split(t, at, how, group, &var, INT32_MAX, err));
    }
    return POSI_OK;
}

static posi_status undrawn_belief(posi_belief_cache *b, int32_t nvars, int32_t *out,
                                  posi_error *err)
{
    outcome made;
    posi_cases_begin(&b->made, 0, nvars);
    POSI_TRY(posi_cases_add(&b->made, 1, err));
    POSI_TRY(intern(b, 0, 1, &made, err));
    *out = made.belief;
    return POSI_OK;
}

/* Push the branch in which nothing has been drawn. */
static posi_status push_root(posi_branches *t, posi_error *err)
{
    const posi_model *model = t->model;
    POSI_TRY(undrawn_belief(t->beliefs, 0, &t->beliefs->nothing, err));
    POSI_TRY(make_room(t, err));
    int32_t *row = posi_branch(t, t->top);
    t->probs[t->top++] = 1;
    posi_row_open(model->layout, 0, NULL, row);
    for (int32_t group = 0; group < model->structure.ngroups; group++)
        POSI_TRY(undrawn_belief(t->beliefs, model->structure.groups[group].nvars,
                                &row[model->layout->width + group], err));
    return POSI_OK;
}

/* After the rules of a move: keep the branches that go on, with the next step's beliefs. */
static posi_status go_on(posi_branches *t, size_t base, posi_error *err)
{
    POSI_TRY(run_stage(t, POSI_STAGE_UNTIL, base, err));
    size_t kept = base;
    for (size_t at = base; at < t->top; at++) {
        if (t->probs[at] == 0)
            continue;
        if (kept < at)
            memcpy(posi_branch(t, kept), posi_branch(t, at), sizeof(int32_t) * t->stride);
        posi_branch(t, kept)[t->model->layout->first[POSI_ENDED]] = 0;
        t->probs[kept++] = t->probs[at];
    }
    t->top = kept;
    for (int32_t group = 0; group < t->model->structure.ngroups; group++)
        POSI_TRY(run_plain(t, group, -1, base, err));
    return POSI_OK;
}

posi_status posi_branches_update(posi_branches *branches, posi_stage stage, size_t from,
                                 posi_error *err)
{
    const posi_model *model = branches->model;
    size_t base = branches->top;
    POSI_TRY(stage == POSI_STAGE_START ? push_root(branches, err)
                                       : posi_branches_copy(branches, from, err));
    if (stage == POSI_STAGE_SIGHT)
        POSI_EACH (bit, model->layout, POSI_QUERIED) {
            int32_t var = posi_row_shown(model->layout, posi_branch(branches, from), bit);
            if (var >= 0)
                POSI_TRY(run_plain(branches, model->structure.group_of[var], var, base, err));
        }
    POSI_TRY(run_stage(branches, stage, base, err));
    return stage == POSI_STAGE_MOVE ? go_on(branches, base, err) : POSI_OK;
}

posi_status posi_branches_reveal(posi_branches *branches, size_t from, posi_error *err)
{
    const posi_model *model = branches->model;
    size_t base = branches->top;
    POSI_TRY(posi_branches_copy(branches, from, err));
    POSI_EACH (var, model->layout, POSI_HIDDEN)
        POSI_TRY(run_plain(branches, model->structure.group_of[var], var, base, err));
    for (size_t at = base; at < branches->top; at++)
        posi_layout_forget(model->layout, POSI_HIDDEN, posi_branch(branches, at));
    return POSI_OK;
}

/* The mean of a diagram's hidden part. It is meaningless if the work runs out. */
static double expect(posi_branches *t, const posi_node *node, const int32_t *ids)
{
    node = posi_diagram_walk(node, t->beliefs->frame);
    if (node->var == POSI_LEAF)
        return node->mean;
    int32_t group = t->model->structure.group_of[node->var];
    const posi_group *g = &t->model->structure.groups[group];
    const posi_cases *b = &t->beliefs->all[ids[group]];
    double mean = 0;
    t->budget.spent += (double)b->count * (8.0 + g->nvars);
    for (size_t i = 0; i < b->count && posi_budget_left(&t->budget) >= 0; i++) {
        posi_group_put(g, g->nvars, posi_case_values(b, i), t->beliefs->frame);
        mean += posi_mass_plain(posi_case_at(b, i)->weight) * expect(t, node, ids);
    }
    posi_group_put(g, g->nvars, NULL, t->beliefs->frame);
    return mean;
}

static double sum_rewards(posi_branches *t, size_t at, bool late)
{
    const posi_model *model = t->model;
    const int32_t *row = posi_branch(t, at);
    double sum = 0;
    for (int32_t i = model->first[POSI_STAGE_REWARD]; i < model->first[POSI_STAGE_UNTIL]; i++) {
        t->budget.spent += 4;
        if (t->beliefs->late[i] == late)
            sum += expect(t, posi_hidden_part(model->layout, model->rules[i].root, row),
                          row + model->layout->width);
    }
    return sum;
}

posi_status posi_branches_reward(posi_branches *branches, size_t at, double *reward,
                                 posi_error *err)
{
    *reward = sum_rewards(branches, at, false);
    if (branches->beliefs->any_late) {
        size_t base = branches->top;
        POSI_TRY(posi_branches_copy(branches, at, err));
        POSI_TRY(run_stage(branches, POSI_STAGE_MOVE, base, err));
        for (size_t i = base; i < branches->top; i++)
            *reward += branches->probs[i] * sum_rewards(branches, i, true);
        branches->top = base;
    }
    return posi_budget_left(&branches->budget) < 0 ? posi_cases_too_many(err) : POSI_OK;
}

posi_status posi_branches_new(const posi_model *model, posi_budget budget, posi_branches **out,
                              posi_error *err)
{
    g_autoptr(posi_branches) t = NULL;
    POSI_TRY(POSI_NEW(t, 1, err));
    *t = (posi_branches){.model = model,
                         .stride = model->layout->width + model->structure.ngroups,
                         .budget = budget};
    POSI_TRY(POSI_NEW(t->beliefs, 1, err));
    posi_belief_cache *b = t->beliefs;
    b->made.budget = &t->budget;
    POSI_TRY(POSI_NEW(b->frame, model->layout->nvars, err));
    POSI_TRY(POSI_NEW(b->late, model->nrules + 1, err));
    posi_unset_all(b->frame, model->layout->nvars);
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++) {
        b->late[r] = posi_rule_reads_move(model, &model->rules[r]);
        b->any_late |= b->late[r];
    }
    *out = g_steal_pointer(&t);
    return POSI_OK;
}

void posi_branches_free(posi_branches *branches)
{
    if (!branches)
        return;
    posi_belief_cache *b = branches->beliefs;
    if (b) {
        posi_arena_clear(&b->arena);
        posi_index_clear(&b->belief_keys);
        posi_index_clear(&b->effect_keys);
        POSI_FREE(b->all, b->effects, b->made.bytes, b->frame, b->late);
    }
    POSI_FREE(b, branches->cells, branches->probs, branches);
}
