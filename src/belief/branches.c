/* branches.c - Interned beliefs, and the memoised effect of each rule on them. */
#include "belief/branches.h"

#include "base/index.h"
#include "base/mass.h"
#include "base/process.h"

#include <string.h>

/* Probabilities that agree in all but their last bits are the same, but 0 equals only 0. */
enum { IGNORED_BITS = 9 };
enum { MAX_STACK_CELLS = 1 << 23 };
/* The work of a look-up, and of one entry of a belief that is new and each of its cells. */
enum { LOOKUP_WORK = 50, ENTRY_WORK = 400, CELL_WORK = 50 };
/* What can happen to a belief, besides a rule. */
enum { OBSERVE = -1, SETTLE = -2 };

/* Sparse masses over the variables of a group. Those not yet drawn are POSI_UNSEEN. */
typedef struct {
    int32_t count, nvars;
    const double *probs;
    const int32_t *values;
} belief;

typedef struct {
    double prob;
    int32_t belief;
    const int32_t *seen;
} outcome;

typedef struct {
    int32_t count, nseen;
    const outcome *outcomes;
} effect;

/* An entry of a belief under construction: the cells that were seen, then the group's values. */
typedef struct {
    double prob;
    int32_t values[];
} entry;

typedef struct posi_belief_cache {
    posi_arena arena;
    posi_index belief_keys, effect_keys;
    belief *all;
    effect *effects;
    int32_t nothing;     /* the belief over no variables */
    int32_t *slot;       /* by variable: its place in its group */
    int32_t *frame;      /* POSI_UNSEEN between uses */
    int32_t *nsubstates; /* by group */
    int32_t *rule_group; /* the group of a rule's hidden targets, or -1 */
    int32_t *first_seen; /* rule r shows seen[first_seen[r] .. first_seen[r + 1] - 1] */
    int32_t *seen;
    bool *late; /* by rule: a reward that reads what the move draws */
    bool any_late;
    size_t capacity;
    char *entries;
    size_t nentries, entry_size;
    int32_t nvalues;
} posi_belief_cache;

static entry *entry_at(const posi_belief_cache *b, size_t index)
{
    return (entry *)(b->entries + index * b->entry_size);
}

static void begin_entries(posi_belief_cache *b, int32_t nvalues)
{
    b->nentries = 0;
    b->nvalues = nvalues;
    b->entry_size = sizeof(entry) + (size_t)(nvalues + 1) / 2 * 8;
}

static posi_status out_of_work(posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "there are too many beliefs to list");
}

static posi_status add_entry(posi_branches *t, double prob, entry **out, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    if (!posi_budget_take(&t->budget, ENTRY_WORK + CELL_WORK * b->nvalues))
        return out_of_work(err);
    POSI_TRY(POSI_GROW(b->entries, (b->nentries + 1) * b->entry_size, err));
    *out = memset(entry_at(b, b->nentries++), 0, b->entry_size);
    (*out)->prob = prob;
    return POSI_OK;
}

static int compare_entries(const void *left, const void *right, void *nvalues)
{
    return memcmp(((const entry *)left)->values, ((const entry *)right)->values,
                  *(const int32_t *)nvalues * sizeof(int32_t));
}

static void merge_entries(posi_belief_cache *b)
{
    g_qsort_with_data(b->entries, (int)b->nentries, b->entry_size, compare_entries, &b->nvalues);
    size_t kept = 0;
    for (size_t i = 0; i < b->nentries; i++) {
        entry *next = entry_at(b, i);
        if (kept > 0 && compare_entries(entry_at(b, kept - 1), next, &b->nvalues) == 0)
            posi_mass_add(&entry_at(b, kept - 1)->prob, next->prob);
        else if (next->prob != 0)
            memmove(entry_at(b, kept++), next, b->entry_size);
    }
    b->nentries = kept;
}

/* Make a belief of `count` entries, which are overwritten, without their first `nseen` values. */
static posi_status intern(posi_belief_cache *b, size_t first, int32_t count, int32_t nseen,
                          outcome *out, posi_error *err)
{
    int32_t nvars = b->nvalues - nseen;
    size_t size = sizeof(int32_t) * nvars;
    posi_auto char *key = NULL;
    POSI_TRY(POSI_NEW(key, sizeof nvars + count * (sizeof(uint64_t) + size), err));
    char *end = (char *)memcpy(key, &nvars, sizeof nvars) + sizeof nvars;
    double total = 0;
    for (int32_t i = 0; i < count; i++)
        posi_mass_add(&total, entry_at(b, first + i)->prob);
    out->prob = posi_mass_plain(total);
    for (int32_t i = 0; i < count; i++, end += sizeof(uint64_t) + size) {
        entry *e = entry_at(b, first + i);
        e->prob = posi_mass_over(e->prob, total);
        uint64_t bits;
        memcpy(&bits, &e->prob, sizeof bits);
        bits = (bits + (1 << (IGNORED_BITS - 1))) >> IGNORED_BITS;
        memcpy(end, &bits, sizeof bits);
        memcpy(end + sizeof bits, e->values + nseen, size);
    }
    bool added;
    POSI_TRY(posi_index_add(&b->belief_keys, key, end - key, &out->belief, &added, err));
    if (!added)
        return POSI_OK;
    POSI_TRY(POSI_GROW(b->all, b->belief_keys.count, err));
    double *probs = posi_arena_alloc(&b->arena, count, sizeof(double) + size, err);
    if (!probs)
        return POSI_ELIMIT;
    int32_t *values = (int32_t *)(probs + count);
    for (int32_t i = 0; i < count; i++) {
        probs[i] = entry_at(b, first + i)->prob;
        memcpy(values + (size_t)i * nvars, entry_at(b, first + i)->values + nseen, size);
    }
    b->all[out->belief] = (belief){count, nvars, probs, values};
    return POSI_OK;
}

/* Split the entries by the `nseen` values with which they start. */
static posi_status finish_effect(posi_belief_cache *b, int32_t nseen, effect *out, posi_error *err)
{
    merge_entries(b);
    int32_t count = b->nentries > 0;
    for (size_t i = 1; i < b->nentries; i++)
        count += compare_entries(entry_at(b, i - 1), entry_at(b, i), &nseen) != 0;
    size_t size = sizeof(int32_t) * nseen;
    outcome *outcomes = posi_arena_alloc(&b->arena, count + 1, sizeof(outcome) + size, err);
    if (!outcomes)
        return POSI_ELIMIT;
    int32_t *seen = (int32_t *)(outcomes + count);
    for (size_t i = 0, first = 0, end = 0; i < (size_t)count; i++, first = end) {
        while (end < b->nentries &&
               compare_entries(entry_at(b, first), entry_at(b, end), &nseen) == 0)
            end++;
        outcomes[i].seen = memcpy(seen + i * nseen, entry_at(b, first)->values, size);
        POSI_TRY(intern(b, first, (int32_t)(end - first), nseen, &outcomes[i], err));
    }
    *out = (effect){count, nseen, outcomes};
    return POSI_OK;
}

/* Put one entry of a group's belief in the frame; NULL takes it out again. */
static void assume(const posi_branches *t, int32_t group, int32_t nvars, const int32_t *values)
{
    const posi_structure *structure = &t->model->structure;
    for (int32_t i = 0; i < nvars; i++)
        t->beliefs->frame[structure->group_vars[structure->group_first[group] + i]] =
            values ? values[i] : POSI_UNSEEN;
}

/* The entries that one leaf of a rule makes of one entry of a belief. */
static posi_status draw_leaf(posi_branches *t, int32_t index, const posi_node *leaf, double prob,
                             const int32_t *values, posi_error *err)
{
    const posi_belief_cache *b = t->beliefs;
    const posi_rule *rule = &t->model->rules[index];
    int32_t nseen = b->first_seen[index + 1] - b->first_seen[index];
    bool until = rule->stage == POSI_STAGE_UNTIL;
    for (int32_t i = 0; i < (until ? leaf->amounts[0] == 0 : leaf->count); i++) {
        entry *e;
        POSI_TRY(add_entry(t, posi_mass_times(prob, leaf->probs[i]), &e, err));
        memcpy(e->values + nseen, values, sizeof(int32_t) * (b->nvalues - nseen));
        for (int32_t j = 0, shown = 0; j < rule->ntargets; j++) {
            int32_t slot = b->slot[rule->targets[j]];
            e->values[slot < 0 ? shown++ : nseen + slot] = leaf->values[i * leaf->width + j];
        }
    }
    return POSI_OK;
}

static posi_status make_rule_effect(posi_branches *t, int32_t index, const posi_node *node,
                                    int32_t group, belief from, effect *out, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    int32_t nseen = b->first_seen[index + 1] - b->first_seen[index];
    begin_entries(b, nseen + from.nvars);
    for (int32_t i = 0; i < from.count; i++) {
        const int32_t *values = from.values + (size_t)i * from.nvars;
        assume(t, group, from.nvars, values);
        const posi_node *leaf = posi_diagram_walk(node, b->frame);
        assume(t, group, from.nvars, NULL);
        POSI_TRY(draw_leaf(t, index, leaf, from.probs[i], values, err));
    }
    return finish_effect(b, nseen, out, err);
}

/* OBSERVE shows the variable in slot `which`. SETTLE makes the x' of the first `which` current. */
static posi_status make_plain_effect(posi_branches *t, int32_t kind, int32_t which, belief from,
                                     effect *out, posi_error *err)
{
    int32_t nseen = kind == OBSERVE;
    begin_entries(t->beliefs, nseen + from.nvars);
    for (int32_t i = 0; i < from.count; i++) {
        const int32_t *values = from.values + (size_t)i * from.nvars;
        entry *e;
        POSI_TRY(add_entry(t, from.probs[i], &e, err));
        if (kind == OBSERVE) {
            e->values[0] = values[which];
            memcpy(e->values + 1, values, sizeof(int32_t) * from.nvars);
        } else {
            for (int32_t j = 0; j < from.nvars; j++)
                e->values[j] = j < which ? values[which + j] : POSI_UNSEEN;
        }
    }
    return finish_effect(t->beliefs, nseen, out, err);
}

/* `kind` is a rule, with `node` the hidden part of its diagram; or OBSERVE or SETTLE. */
static posi_status find_effect(posi_branches *t, int32_t kind, int32_t which, const posi_node *node,
                               int32_t group, int32_t from, const effect **out, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    int32_t key[] = {kind, which, from}, id;
    bool added;
    t->budget.spent += LOOKUP_WORK;
    POSI_TRY(posi_index_add(&b->effect_keys, key, sizeof key, &id, &added, err));
    if (added) {
        POSI_TRY(POSI_GROW(b->effects, id + 1, err));
        POSI_TRY(node ? make_rule_effect(t, kind, node, group, b->all[from], &b->effects[id], err)
                      : make_plain_effect(t, kind, which, b->all[from], &b->effects[id], err));
    }
    *out = &b->effects[id];
    return POSI_OK;
}

static posi_status make_room(posi_branches *t, posi_error *err)
{
    posi_belief_cache *b = t->beliefs;
    t->budget.spent += 8 + t->stride;
    if (posi_budget_over(&t->budget))
        return t->budget.stopped == POSI_STOP_INTERRUPT ? posi_poll(err) : out_of_work(err);
    if (t->top < b->capacity)
        return POSI_OK;
    if (t->top * t->stride > MAX_STACK_CELLS)
        return out_of_work(err);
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

/* The first outcome replaces the branch, and the others are pushed. */
static posi_status split(posi_branches *t, size_t at, const effect *how, int32_t group,
                         const int32_t *shown, posi_error *err)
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
        for (int32_t j = 0; j < how->nseen; j++)
            row[shown[j]] = how->outcomes[i].seen[j];
        if (group >= 0)
            row[t->model->layout->width + group] = how->outcomes[i].belief;
    }
    return POSI_OK;
}

static const posi_node *hidden_part(const posi_layout *layout, const posi_node *node,
                                    const int32_t *row)
{
    while (node->var != POSI_LEAF && node->var < layout->first[POSI_HIDDEN])
        node = posi_diagram_child(node, row[node->var]);
    return node;
}

/* Run a stage on the branches from `base` up. */
static posi_status run_stage(posi_branches *t, posi_stage stage, size_t base, posi_error *err)
{
    const posi_model *model = t->model;
    const posi_belief_cache *b = t->beliefs;
    for (int32_t rule = model->first[stage]; rule < model->first[stage + 1]; rule++) {
        for (size_t at = base, end = t->top; at < end; at++) {
            const int32_t *row = posi_branch(t, at);
            const posi_node *node = hidden_part(model->layout, model->rules[rule].root, row);
            int32_t group =
                node->var == POSI_LEAF ? b->rule_group[rule] : model->structure.group_of[node->var];
            int32_t from = group < 0 ? b->nothing : row[model->layout->width + group];
            const effect *how;
            POSI_TRY(find_effect(t, rule, node->id, node, group, from, &how, err));
            POSI_TRY(split(t, at, how, group, b->seen + b->first_seen[rule], err));
        }
    }
    return POSI_OK;
}

static posi_status run_plain(posi_branches *t, int32_t kind, int32_t which, int32_t group,
                             int32_t shown, size_t base, posi_error *err)
{
    const effect *how = NULL;
    for (size_t at = base, end = t->top, latest = SIZE_MAX; at < end; at++) {
        int32_t from = posi_branch(t, at)[t->model->layout->width + group];
        if ((size_t)from != latest)
            POSI_TRY(find_effect(t, kind, which, NULL, group, from, &how, err));
        latest = from;
        POSI_TRY(split(t, at, how, group, &shown, err));
    }
    return POSI_OK;
}

static posi_status undrawn_belief(posi_branches *t, int32_t nvars, int32_t *out, posi_error *err)
{
    entry *e;
    outcome made;
    begin_entries(t->beliefs, nvars);
    POSI_TRY(add_entry(t, 1, &e, err));
    for (int32_t i = 0; i < nvars; i++)
        e->values[i] = POSI_UNSEEN;
    POSI_TRY(intern(t->beliefs, 0, 1, 0, &made, err));
    *out = made.belief;
    return POSI_OK;
}

posi_status posi_branches_start(posi_branches *branches, posi_error *err)
{
    const posi_layout *layout = branches->model->layout;
    const posi_structure *structure = &branches->model->structure;
    POSI_TRY(undrawn_belief(branches, 0, &branches->beliefs->nothing, err));
    POSI_TRY(make_room(branches, err));
    size_t base = branches->top++;
    int32_t *row = posi_branch(branches, base);
    branches->probs[base] = 1;
    for (int32_t var = 0; var < layout->width; var++)
        row[var] = var == layout->first[POSI_STEP] ? 0 : POSI_UNSEEN;
    for (int32_t group = 0; group < structure->ngroups; group++) {
        int32_t nvars = structure->group_first[group + 1] - structure->group_first[group];
        POSI_TRY(undrawn_belief(branches, nvars, &row[layout->width + group], err));
    }
    return run_stage(branches, POSI_STAGE_START, base, err);
}

posi_status posi_branches_see(posi_branches *branches, size_t from, posi_error *err)
{
    const posi_layout *layout = branches->model->layout;
    size_t base = branches->top;
    POSI_TRY(posi_branches_copy(branches, from, err));
    POSI_EACH (bit, layout, POSI_QUERIED) {
        int32_t var = layout->vars[bit].link;
        if (!layout->probe && posi_branch(branches, from)[bit] == 1)
            POSI_TRY(run_plain(branches, OBSERVE, branches->beliefs->slot[var],
                               branches->model->structure.group_of[var], var, base, err));
    }
    return run_stage(branches, POSI_STAGE_SIGHT, base, err);
}

posi_status posi_branches_move(posi_branches *branches, size_t from, posi_error *err)
{
    const posi_model *model = branches->model;
    size_t base = branches->top, kept = base;
    POSI_TRY(posi_branches_copy(branches, from, err));
    posi_branch(branches, base)[model->layout->first[POSI_ENDED]] = 0;
    POSI_TRY(run_stage(branches, POSI_STAGE_MOVE, base, err));
    POSI_TRY(run_stage(branches, POSI_STAGE_UNTIL, base, err));
    for (size_t at = base; at < branches->top; at++) {
        if (branches->probs[at] == 0)
            continue;
        if (kept < at)
            memcpy(posi_branch(branches, kept), posi_branch(branches, at),
                   sizeof(int32_t) * branches->stride);
        branches->probs[kept++] = branches->probs[at];
    }
    branches->top = kept;
    for (int32_t group = 0; group < model->structure.ngroups; group++)
        POSI_TRY(run_plain(branches, SETTLE, branches->beliefs->nsubstates[group], group, -1, base,
                           err));
    return POSI_OK;
}

posi_status posi_branches_reveal(posi_branches *branches, size_t from, posi_error *err)
{
    const posi_model *model = branches->model;
    size_t base = branches->top;
    POSI_TRY(posi_branches_copy(branches, from, err));
    POSI_EACH (var, model->layout, POSI_HIDDEN)
        POSI_TRY(run_plain(branches, OBSERVE, branches->beliefs->slot[var],
                           model->structure.group_of[var], var, base, err));
    for (size_t at = base; at < branches->top; at++)
        posi_layout_forget(model->layout, POSI_HIDDEN, posi_branch(branches, at));
    return POSI_OK;
}

void posi_branches_shift(posi_branches *branches, size_t at)
{
    const posi_layout *layout = branches->model->layout;
    int32_t *row = posi_branch(branches, at);
    row[layout->first[POSI_STEP]]++;
    POSI_EACH (var, layout, POSI_VISIBLE)
        row[var] = row[layout->vars[var].link];
    for (int32_t var = layout->first[POSI_PICK]; var < layout->first[POSI_VISIBLE]; var++)
        row[var] = POSI_UNSEEN;
    for (int32_t var = layout->first[POSI_EMIT]; var < layout->width; var++)
        row[var] = POSI_UNSEEN;
}

/* The mean of a diagram's hidden part. It is meaningless if the work runs out. */
static double expect(posi_branches *t, const posi_node *node, const int32_t *ids)
{
    node = posi_diagram_walk(node, t->beliefs->frame);
    if (node->var == POSI_LEAF)
        return node->mean;
    int32_t group = t->model->structure.group_of[node->var];
    const belief *b = &t->beliefs->all[ids[group]];
    double mean = 0;
    t->budget.spent += b->count * (8.0 + b->nvars);
    for (int32_t i = 0; i < b->count && posi_budget_left(&t->budget) >= 0; i++) {
        assume(t, group, b->nvars, b->values + (size_t)i * b->nvars);
        mean += posi_mass_plain(b->probs[i]) * expect(t, node, ids);
    }
    assume(t, group, b->nvars, NULL);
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
            sum += expect(t, hidden_part(model->layout, model->rules[i].root, row),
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
    return posi_budget_left(&branches->budget) < 0 ? out_of_work(err) : POSI_OK;
}

static void describe_groups(const posi_model *model, posi_belief_cache *b)
{
    const posi_structure *structure = &model->structure;
    for (int32_t var = 0; var < model->layout->nvars; var++)
        b->slot[var] = b->frame[var] = POSI_UNSEEN;
    for (int32_t group = 0; group < structure->ngroups; group++) {
        for (int32_t i = structure->group_first[group]; i < structure->group_first[group + 1];
             i++) {
            int32_t var = structure->group_vars[i];
            b->slot[var] = i - structure->group_first[group];
            b->nsubstates[group] += model->layout->vars[var].kind == POSI_HIDDEN;
        }
    }
}

static void describe_rules(const posi_model *model, posi_belief_cache *b)
{
    for (int32_t i = 0; i < model->nrules; i++) {
        const posi_rule *rule = &model->rules[i];
        b->rule_group[i] = -1;
        b->first_seen[i + 1] = b->first_seen[i];
        for (int32_t j = 0; j < rule->ntargets; j++) {
            if (b->slot[rule->targets[j]] >= 0)
                b->rule_group[i] = model->structure.group_of[rule->targets[j]];
            else
                b->seen[b->first_seen[i + 1]++] = rule->targets[j];
        }
        b->late[i] = rule->stage == POSI_STAGE_REWARD && posi_rule_reads_move(model, rule);
        b->any_late |= b->late[i];
    }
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
    POSI_TRY(POSI_NEW(b->slot, model->layout->nvars, err));
    POSI_TRY(POSI_NEW(b->frame, model->layout->nvars, err));
    POSI_TRY(POSI_NEW(b->seen, model->layout->nvars, err));
    POSI_TRY(POSI_NEW(b->nsubstates, model->structure.ngroups + 1, err));
    POSI_TRY(POSI_NEW(b->rule_group, model->nrules + 1, err));
    POSI_TRY(POSI_NEW(b->first_seen, model->nrules + 1, err));
    POSI_TRY(POSI_NEW(b->late, model->nrules + 1, err));
    describe_groups(model, b);
    describe_rules(model, b);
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
        void *blocks[] = {b->all,        b->effects,    b->slot, b->frame, b->nsubstates,
                          b->rule_group, b->first_seen, b->seen, b->late,  b->entries};
        for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
            posi_free(blocks[i]);
    }
    posi_free(b);
    posi_free(branches->cells);
    posi_free(branches->probs);
    posi_free(branches);
}
