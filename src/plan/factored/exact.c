/* exact.c - List the beliefs that can be reached, before the query and before the act, as a graph;
 * value them backwards from the horizon; then follow the best choices to make the policy.
 *
 * Equal beliefs share a node, and so do those that differ by a permutation of identical sub-states.
 * Unless the rules read the step, one node serves for every step at which its belief occurs. */
#include "plan/factored/exact.h"

#include "base/index.h"
#include "base/process.h"
#include "belief/branches.h"
#include "belief/cases.h"
#include "model/choice.h"
#include "model/row.h"
#include "model/symmetry.h"
#include "run/graph/labelled.h"

#include <math.h>

/* Making the policy recurses as deep as the horizon is long. */
enum { MAX_STEPS = 1000 };
enum { MOST_LISTED = 10000 }; /* queries */
/* A table of more nodes outgrows the nearer caches, so several look-ups wait for memory at once. */
enum { CACHED_NODES = 20000 };
/* The work of finding a belief in a table, of adding one, and of one use of an edge or a value. */
enum { FIND_WORK = 150, ADD_WORK = 200, FINAL_WORK = 40, EDGE_WORK = 4, VALUE_WORK = 80 };

/* A choice at a node. Its edges start where those of the one before it end. */
typedef struct {
    size_t end;
    double reward;
} option;

/* The nodes of one stage, numbered in the order of the first step that reaches them. */
typedef struct {
    posi_index nodes;
    int32_t *reached; /* by step: how many nodes it and the earlier steps reach */
    size_t *first;    /* node n has the options first[n] .. first[n + 1] - 1 */
    option *options;
    size_t noptions, nedges;
    double *probs; /* by edge */
    int32_t *children;
} side;

typedef struct {
    const posi_layout *layout;
    posi_branches *branches;
    int32_t *twins;    /* by position: the nearest earlier one that is identical, or -1 */
    int32_t *group_at; /* by position */
    bool symmetric, bit_per_group, stepped;
    bool by_queried; /* at the last step, only the queried sub-states matter */
    int32_t *read;   /* the emissions that rules or allows read */
    int32_t nread;
    int64_t period; /* acts this far apart lead to the same beliefs; 0 if none do */
    int32_t *key;
    side queries, acts;
    double **values; /* by step, and by node before the query from the step's first on */
    posi_index finals;
    double *final_values;
    /* If every belief has the same few queries: for each, its size and then its positions. */
    int32_t *listed;
    size_t nlisted;
    double *futures;
    posi_index planned;
    int32_t *plans;
    posi_labelled_builder graph;
} search;

static void side_clear(side *self)
{
    posi_index_clear(&self->nodes);
    POSI_FREE(self->reached, self->first, self->options, self->probs, self->children);
}

static void search_clear(search *s)
{
    posi_branches_free(s->branches);
    posi_labelled_clear(&s->graph);
    side_clear(&s->queries);
    side_clear(&s->acts);
    posi_index_clear(&s->finals);
    posi_index_clear(&s->planned);
    for (int32_t step = 0; s->values && step < s->layout->horizon; step++)
        posi_free(s->values[step]);
    POSI_FREE(s->twins, s->group_at, s->read, s->key, s->values, s->final_values, s->listed,
              s->futures, s->plans);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(search, search_clear)

static int32_t step_of(const search *s, size_t at)
{
    return posi_branch(s->branches, at)[s->layout->first[POSI_STEP]];
}

/* An insertion sort within each set of identical sub-states. */
static void sort_twins(const search *s, int32_t *ids)
{
    for (int32_t i = 1; i < posi_layout_count(s->layout, POSI_QUERIED); i++) {
        int32_t id = ids[s->group_at[i]], at = i;
        for (; s->twins[at] >= 0 && ids[s->group_at[s->twins[at]]] > id; at = s->twins[at])
            ids[s->group_at[at]] = ids[s->group_at[s->twins[at]]];
        ids[s->group_at[at]] = id;
    }
}

/* Write to `key` all that a branch's future depends on, and give the number of cells. */
static int32_t make_key(search *s, const posi_index *index, posi_stage stage, size_t at)
{
    const posi_layout *layout = s->layout;
    const int32_t *row = posi_branch(s->branches, at), *bits = row + layout->first[POSI_QUERIED];
    int32_t ngroups = s->branches->stride - layout->width, *key = s->key, size = 0;
    for (; size < ngroups; size++)
        key[size] = 2 * row[layout->width + size];
    bool merging = index != &s->planned;
    key[size++] = 2 * (merging && !s->stepped ? 0 : step_of(s, at)) + (stage == POSI_STAGE_MOVE);
    POSI_EACH (var, layout, POSI_VISIBLE)
        key[size++] = row[var];
    if (stage == POSI_STAGE_MOVE) {
        for (int32_t i = 0, count = posi_layout_count(layout, POSI_QUERIED); i < count; i++) {
            if (s->bit_per_group)
                key[s->group_at[i]] += bits[i];
            else
                key[size++] = bits[i];
        }
        for (int32_t i = 0; i < s->nread; i++)
            key[size++] = row[s->read[i]];
    }
    if (s->symmetric && merging)
        sort_twins(s, key);
    return size;
}

/* Number a branch by its key. */
static posi_status look_up(search *s, posi_index *index, posi_stage stage, size_t at, int32_t *id,
                           bool *added, posi_error *err)
{
    int32_t size = make_key(s, index, stage, at);
    POSI_TRY(posi_index_add(index, s->key, size * sizeof *s->key, id, added, err));
    s->branches->budget.spent += FIND_WORK + size + (*added ? ADD_WORK + 8 * size : 0);
    return POSI_OK;
}

/* Push the branch of a node before the query. */
static posi_status push_node(search *s, int32_t id, int32_t step, posi_error *err)
{
    const posi_layout *layout = s->layout;
    POSI_TRY(posi_branches_copy(s->branches, 0, err));
    const int32_t *key = posi_index_key(&s->queries.nodes, id);
    int32_t *row = posi_branch(s->branches, s->branches->top - 1);
    for (int32_t cell = layout->width; cell < s->branches->stride; cell++)
        row[cell] = *key++ / 2;
    row[layout->first[POSI_STEP]] = step;
    POSI_EACH (var, layout, POSI_VISIBLE)
        row[var] = *++key;
    return POSI_OK;
}

/* Whether the query passes over a sub-state that is just like a later one that it takes. */
static bool is_redundant(const search *s, const int32_t *row)
{
    const int32_t *bits = row + s->layout->first[POSI_QUERIED], *ids = row + s->layout->width;
    for (int32_t i = 1; s->symmetric && i < posi_layout_count(s->layout, POSI_QUERIED); i++)
        for (int32_t j = bits[i] ? s->twins[i] : -1; j >= 0; j = s->twins[j])
            if (!bits[j] && ids[s->group_at[j]] == ids[s->group_at[i]])
                return true;
    return false;
}

/* Push the branches of the next step. */
static posi_status push_moves(search *s, size_t at, posi_error *err)
{
    size_t base = s->branches->top;
    POSI_TRY(posi_branches_update(s->branches, POSI_STAGE_MOVE, at, err));
    for (size_t next = base; next < s->branches->top; next++)
        posi_row_shift(s->layout, posi_branch(s->branches, next));
    return POSI_OK;
}

static posi_status expand_act(search *s, size_t at, int32_t id, posi_error *err);

/* Add an option whose edges lead to the branches from `base` up, which are dropped. */
static posi_status add_option(search *s, side *from, size_t base, double reward, posi_error *err)
{
    posi_branches *t = s->branches;
    bool sights = from == &s->queries;
    posi_index *nodes = sights ? &s->acts.nodes : &s->queries.nodes;
    posi_stage stage = sights ? POSI_STAGE_MOVE : POSI_STAGE_SIGHT;
    POSI_TRY(POSI_GROW(from->probs, from->nedges + t->top - base, err));
    POSI_TRY(POSI_GROW(from->children, from->nedges + t->top - base, err));
    for (size_t at = base; nodes->count > CACHED_NODES && t->top - base > 1 && at < t->top; at++)
        posi_index_fetch(nodes, s->key, make_key(s, nodes, stage, at) * sizeof *s->key);
    for (size_t at = base, end = t->top; at < end; at++) {
        int32_t id;
        bool added;
        POSI_TRY(look_up(s, nodes, stage, at, &id, &added, err));
        if (added && sights)
            POSI_TRY(expand_act(s, at, id, err));
        from->probs[from->nedges] = t->probs[at];
        from->children[from->nedges++] = id;
    }
    t->top = base;
    return POSI_APPEND(from->options, from->noptions, err, (option){from->nedges, reward});
}

static posi_status close_node(side *self, int32_t id, posi_error *err)
{
    POSI_TRY(POSI_GROW(self->first, id + 2, err));
    self->first[id + 1] = self->noptions;
    return POSI_OK;
}

/* Acts with the same future are one option, with the best of their rewards. */
static posi_status expand_act(search *s, size_t at, int32_t id, posi_error *err)
{
    size_t first = s->acts.noptions, base = s->branches->top;
    int64_t tried = 0;
    POSI_EACH_CHOICE (s->layout, POSI_ACT, posi_branch(s->branches, at)) {
        double reward;
        POSI_TRY(posi_branches_reward(s->branches, at, &reward, err));
        if (s->period && tried >= s->period) {
            option *same = &s->acts.options[first + tried % s->period];
            same->reward = fmax(same->reward, reward);
        } else {
            POSI_TRY(push_moves(s, at, err));
            POSI_TRY(add_option(s, &s->acts, base, reward, err));
        }
        tried++;
    }
    return close_node(&s->acts, id, err);
}

static posi_status expand_query(search *s, int32_t id, int32_t step, posi_error *err)
{
    posi_branches *t = s->branches;
    size_t at = t->top;
    /* The least that each node which is waiting will cost. */
    double each = step + 2 >= s->layout->horizon || posi_choice_is_limited(s->layout, POSI_QUERY)
                      ? 0
                      : posi_choice_count(s->layout, POSI_QUERY, NULL) * t->stride;
    POSI_TRY(push_node(s, id, step, err));
    POSI_EACH_CHOICE (s->layout, POSI_QUERY, posi_branch(t, at)) {
        t->budget.spent += t->stride;
        if (each * (s->queries.nodes.count - id - 1) > posi_budget_left(&t->budget))
            return posi_cases_too_many(err);
        if (is_redundant(s, posi_branch(t, at)))
            continue;
        POSI_TRY(posi_branches_update(t, POSI_STAGE_SIGHT, at, err));
        POSI_TRY(add_option(s, &s->queries, at + 1, 0, err));
    }
    t->top = at;
    return close_node(&s->queries, id, err);
}

/* The first node that a step has to value. */
static int32_t first_node(const search *s, const side *self, int32_t step)
{
    return s->stepped && step > 0 ? self->reached[step - 1] : 0;
}

/* Whether the power law through the costs up to the last two steps leads far past the work that is
 * left. Costs level off once beliefs settle, so it is trusted only for as many steps again. */
static bool is_hopeless(const search *s, int32_t steps, double cost, double earlier_cost)
{
    double left = posi_budget_left(&s->branches->budget);
    if (steps == 1 || cost < left / 200)
        return false;
    double power = log(cost / earlier_cost) / log(steps / (steps - 1.0));
    return cost * pow(fmin(2, (s->layout->horizon - 1.0) / steps), power) > 3 * left;
}

enum { SAMPLED_PART = 16 };

/* The branches of the first step are on the stack. Nodes that only the last step reaches get no
 * options, and the work of valuing the rest is paid for as they are listed. */
static posi_status list_nodes(search *s, posi_error *err)
{
    posi_branches *t = s->branches;
    int32_t last = s->layout->horizon - 1, expanded = 0;
    double before = t->budget.spent, cost = 0;
    for (size_t at = 0; at < t->top; at++) {
        int32_t id;
        bool added;
        POSI_TRY(look_up(s, &s->queries.nodes, POSI_STAGE_SIGHT, at, &id, &added, err));
    }
    for (int32_t step = 0; step <= last; step++) {
        int32_t count = s->queries.reached[step] = s->queries.nodes.count, fresh = count - expanded;
        size_t nedges = s->queries.nedges + s->acts.nedges;
        for (double began = t->budget.spent; step < last && expanded < count; expanded++) {
            POSI_TRY(expand_query(s, expanded, step, err));
            /* A sample of a step foretells its cost; but later nodes add fewer new beliefs. */
            double whole = (t->budget.spent - began) * SAMPLED_PART;
            if (fresh > 1000 && fresh - (count - expanded) == fresh / SAMPLED_PART &&
                is_hopeless(s, step + 1, began - before + whole / 2, cost))
                return posi_cases_too_many(err);
        }
        s->acts.reached[step] = s->acts.nodes.count;
        nedges = s->queries.nedges + s->acts.nedges - nedges;
        t->budget.spent += (EDGE_WORK * (double)nedges + VALUE_WORK * (double)fresh) *
                           (s->stepped ? 1 : last + 1 - step);
        if (posi_budget_left(&t->budget) < 0 ||
            (step < last && is_hopeless(s, step + 1, t->budget.spent - before, cost)))
            return posi_cases_too_many(err);
        cost = t->budget.spent - before;
    }
    return POSI_OK;
}

static size_t first_edge(const side *self, size_t option)
{
    return option ? self->options[option - 1].end : 0;
}

/* The value of a node before the act, given those of the next step. */
static double act_value(const search *s, int32_t id, int32_t step)
{
    const side *acts = &s->acts;
    const double *later = step + 1 < s->layout->horizon ? s->values[step + 1] : NULL;
    int32_t offset = first_node(s, &s->queries, step + 1);
    double best = -INFINITY;
    for (size_t i = acts->first[id]; i < acts->first[id + 1]; i++) {
        double mean = 0;
        for (size_t edge = first_edge(acts, i); later && edge < acts->options[i].end; edge++)
            mean += acts->probs[edge] * later[acts->children[edge] - offset];
        best = MAX(best, acts->options[i].reward + s->layout->discount * mean);
    }
    return best;
}

/* The value of a node before the query, and the rank of its best option. `act_values` is NULL if
 * they have not been worked out for the step. */
static posi_best_choice node_value(const search *s, int32_t id, int32_t step,
                                   const double *act_values)
{
    const side *queries = &s->queries;
    posi_best_choice best = {-INFINITY, 0};
    for (size_t i = queries->first[id]; i < queries->first[id + 1]; i++) {
        double mean = 0;
        for (size_t edge = first_edge(queries, i); edge < queries->options[i].end; edge++) {
            int32_t child = queries->children[edge];
            mean +=
                queries->probs[edge] * (act_values ? act_values[child] : act_value(s, child, step));
        }
        if (mean > best.value)
            best = (posi_best_choice){mean, (int64_t)(i - queries->first[id])};
    }
    return best;
}

/* The node of a branch that the listing has reached. */
static posi_status find_node(search *s, posi_stage stage, size_t at, int32_t *id, posi_error *err)
{
    side *self = stage == POSI_STAGE_MOVE ? &s->acts : &s->queries;
    bool added;
    POSI_TRY(look_up(s, &self->nodes, stage, at, id, &added, err));
    /* Rounding could take a belief off the graph after a permutation of sub-states. */
    return *id < self->reached[step_of(s, at)] ? POSI_OK : posi_cases_too_many(err);
}

/* The mean value of the branches of one step from `base` up, which are dropped. */
static posi_status mean_value(search *s, size_t base, double *mean, posi_error *err)
{
    *mean = 0;
    for (size_t at = base; at < s->branches->top; at++) {
        int32_t id, step = step_of(s, at);
        POSI_TRY(find_node(s, POSI_STAGE_SIGHT, at, &id, err));
        *mean += s->branches->probs[at] * s->values[step][id - first_node(s, &s->queries, step)];
    }
    s->branches->top = base;
    return POSI_OK;
}

static bool is_last(const search *s, size_t at)
{
    return step_of(s, at) + 1 == s->layout->horizon;
}

/* A decision at a branch. The stack may move, so each score sets `row` again. */
typedef struct {
    search *s;
    size_t at;
    bool ahead; /* an act's value includes the next step's */
    int32_t *row;
} decision;

static posi_status score_act(void *context, int64_t rank, double *value, posi_error *err)
{
    decision *d = context;
    search *s = d->s;
    POSI_TRY(posi_branches_reward(s->branches, d->at, value, err));
    if (d->ahead) {
        int64_t future = s->period ? rank % s->period : rank;
        if (future == rank) {
            size_t base = s->branches->top;
            POSI_TRY(POSI_GROW(s->futures, future + 1, err));
            POSI_TRY(push_moves(s, d->at, err));
            POSI_TRY(mean_value(s, base, &s->futures[future], err));
        }
        *value += s->layout->discount * s->futures[future];
    }
    s->branches->budget.spent += 10;
    d->row = posi_branch(s->branches, d->at);
    return POSI_OK;
}

static posi_status best_act(search *s, size_t at, bool ahead, posi_best_choice *best,
                            posi_error *err)
{
    decision d = {s, at, ahead, posi_branch(s->branches, at)};
    return posi_choice_best(s->layout, POSI_ACT, &d.row, 0, score_act, &d, best, err);
}

static posi_status query_value(search *s, size_t at, double *mean, posi_error *err)
{
    posi_branches *t = s->branches;
    size_t base = t->top;
    POSI_TRY(posi_branches_update(t, POSI_STAGE_SIGHT, at, err));
    *mean = 0;
    for (size_t sight = base; sight < t->top; sight++) {
        posi_best_choice act;
        int32_t id;
        if (is_last(s, at)) {
            POSI_TRY(best_act(s, sight, false, &act, err));
        } else {
            POSI_TRY(find_node(s, POSI_STAGE_MOVE, sight, &id, err));
            act.value = act_value(s, id, step_of(s, at));
        }
        *mean += t->probs[sight] * act.value;
    }
    t->top = base;
    return POSI_OK;
}

/* Most beliefs are at the last step. If only the picked sub-state pays, a query there is worth the
 * same whatever is believed of the sub-states that it leaves out. */
static posi_status final_query_value(search *s, size_t at, double *value, posi_error *err)
{
    const int32_t *row = posi_branch(s->branches, at), *bits = row + s->layout->first[POSI_QUERIED];
    int32_t size = 0, id;
    bool added;
    for (int32_t i = 0, count = posi_layout_count(s->layout, POSI_QUERIED); i < count; i++) {
        if (bits[i]) {
            s->key[size++] = i;
            s->key[size++] = row[s->layout->width + s->group_at[i]];
        }
    }
    POSI_TRY(posi_index_add(&s->finals, s->key, size * sizeof *s->key, &id, &added, err));
    s->branches->budget.spent += FINAL_WORK;
    if (added) {
        POSI_TRY(POSI_GROW(s->final_values, id + 1, err));
        POSI_TRY(query_value(s, at, &s->final_values[id], err));
    }
    *value = s->final_values[id];
    return POSI_OK;
}

static posi_status score_query(void *context, G_GNUC_UNUSED int64_t rank, double *value,
                               posi_error *err)
{
    decision *d = context;
    posi_branches *t = d->s->branches;
    bool final = is_last(d->s, d->at) && d->s->by_queried;
    t->budget.spent += t->stride;
    *value = -INFINITY;
    if (!is_redundant(d->s, d->row))
        POSI_TRY((final ? final_query_value : query_value)(d->s, d->at, value, err));
    d->row = posi_branch(t, d->at);
    return POSI_OK;
}

/* Without symmetry a node's options are its branch's queries, in order. */
static posi_status best_query(search *s, size_t at, posi_best_choice *best, posi_error *err)
{
    decision d = {s, at, .row = posi_branch(s->branches, at)};
    if (s->symmetric || is_last(s, at))
        return posi_choice_best(s->layout, POSI_QUERY, &d.row, 0, score_query, &d, best, err);
    int32_t id;
    POSI_TRY(find_node(s, POSI_STAGE_SIGHT, at, &id, err));
    *best = node_value(s, id, step_of(s, at), NULL);
    return POSI_OK;
}

/* The best of final_query_value at a branch, at the same charge, but from the list of queries. */
static posi_status best_listed_query(search *s, size_t at, double *best, posi_error *err)
{
    const posi_layout *layout = s->layout;
    *best = -INFINITY;
    for (const int32_t *query = s->listed; query < s->listed + s->nlisted; query += 1 + *query) {
        int32_t *row = posi_branch(s->branches, at), *key = s->key;
        for (int32_t i = 1; i <= *query; i++) {
            *key++ = query[i];
            *key++ = row[layout->width + s->group_at[query[i]]];
        }
        int32_t id = posi_index_find(&s->finals, s->key, (size_t)(key - s->key) * sizeof *key);
        double value;
        s->branches->budget.spent += s->branches->stride;
        if (id >= 0) {
            s->branches->budget.spent += FINAL_WORK;
            value = s->final_values[id];
        } else {
            POSI_EACH (bit, layout, POSI_QUERIED)
                row[bit] = 0;
            for (int32_t i = 1; i <= *query; i++)
                row[layout->first[POSI_QUERIED] + query[i]] = 1;
            POSI_TRY(final_query_value(s, at, &value, err));
        }
        *best = value > *best ? value : *best;
    }
    return POSI_OK;
}

static posi_status value_step(search *s, int32_t step, double *act_values, posi_error *err)
{
    const posi_layout *layout = s->layout;
    for (int32_t id = first_node(s, &s->acts, step); id < s->acts.reached[step]; id++)
        act_values[id] = act_value(s, id, step);
    int32_t first = first_node(s, &s->queries, step);
    int32_t expanded = layout->horizon > 1 ? s->queries.reached[layout->horizon - 2] : 0;
    POSI_TRY(POSI_NEW(s->values[step], s->queries.reached[step] - first + 1, err));
    for (int32_t id = first; id < s->queries.reached[step]; id++) {
        posi_best_choice best;
        if (id < expanded) {
            best = node_value(s, id, step, act_values);
        } else {
            POSI_TRY(push_node(s, id, step, err));
            size_t at = s->branches->top - 1;
            POSI_TRY(s->listed ? best_listed_query(s, at, &best.value, err)
                               : best_query(s, at, &best, err));
            s->branches->top--;
        }
        s->values[step][id - first] = best.value;
    }
    if (posi_budget_seconds(&s->branches->budget) < 0)
        return posi_cases_too_many(err);
    return posi_poll(err);
}

static posi_status plan_of(search *s, posi_stage stage, size_t at, int32_t *node, posi_error *err);

/* Make the node whose choice is in the branch `at`, and whose edges are those from `base` up. */
static posi_status make_node(search *s, posi_stage stage, size_t at, size_t base, int32_t *node,
                             posi_error *err)
{
    posi_branches *t = s->branches;
    size_t end = t->top;
    for (size_t edge = base; edge < end; edge++) {
        int32_t child;
        POSI_TRY(posi_branches_copy(t, edge, err));
        if (stage == POSI_STAGE_MOVE)
            posi_row_shift(s->layout, posi_branch(t, end));
        POSI_TRY(plan_of(s, stage == POSI_STAGE_SIGHT ? POSI_STAGE_MOVE : POSI_STAGE_SIGHT, end,
                         &child, err));
        POSI_TRY(posi_labelled_edge(&s->graph, stage, posi_branch(t, edge), child, err));
        t->top = end;
    }
    t->top = base;
    return posi_labelled_node(&s->graph, stage, posi_branch(t, at), end - base, node, err);
}

/* The optimal policy from a branch on. */
static posi_status plan_of(search *s, posi_stage stage, size_t at, int32_t *node, posi_error *err)
{
    int32_t id;
    bool added, acts = stage == POSI_STAGE_MOVE;
    POSI_TRY(look_up(s, &s->planned, stage, at, &id, &added, err));
    if (!added) {
        *node = s->plans[id];
        return POSI_OK;
    }
    POSI_TRY(POSI_GROW(s->plans, id + 1, err));
    posi_best_choice best;
    /* If all acts have the same future, the rewards alone choose between them. */
    POSI_TRY(acts ? best_act(s, at, s->period != 1 && !is_last(s, at), &best, err)
                  : best_query(s, at, &best, err));
    posi_choice_put(s->layout, acts ? POSI_ACT : POSI_QUERY, best.rank,
                    posi_branch(s->branches, at));
    size_t base = s->branches->top;
    if (!acts || !is_last(s, at))
        POSI_TRY(posi_branches_update(s->branches, stage, at, err));
    POSI_TRY(make_node(s, stage, at, base, node, err));
    s->plans[id] = *node;
    return POSI_OK;
}

static bool future_reads(const posi_model *model, posi_kind kind)
{
    for (int32_t i = model->first[POSI_STAGE_MOVE]; i < model->nrules; i++)
        for (int32_t j = 0; j < model->rules[i].nreads; j++)
            if (model->rules[i].stage != POSI_STAGE_REWARD &&
                model->layout->vars[model->rules[i].reads[j]].kind == kind)
                return true;
    return false;
}

static posi_status list_queries(search *s, posi_error *err)
{
    const posi_layout *layout = s->layout;
    POSI_SCRATCH(int32_t, row, layout->width, err);
    posi_row_open(layout, 0, NULL, row);
    POSI_EACH_CHOICE (layout, POSI_QUERY, row) {
        POSI_TRY(POSI_GROW(s->listed, s->nlisted + 1 + layout->query_max, err));
        int32_t *query = s->listed + s->nlisted;
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (row[bit])
                query[++query[0]] = bit - layout->first[POSI_QUERIED];
        s->nlisted += 1 + query[0];
    }
    return POSI_OK;
}

static posi_status prepare(search *s, const posi_model *model, posi_error *err)
{
    const posi_layout *layout = model->layout;
    int32_t count = posi_layout_count(layout, POSI_QUERIED);
    POSI_TRY(POSI_NEW(s->twins, count + 1, err));
    POSI_TRY(POSI_NEW(s->group_at, count + 1, err));
    POSI_TRY(POSI_NEW(s->read, layout->width, err));
    POSI_TRY(POSI_NEW(s->key, s->branches->stride, err));
    POSI_TRY(POSI_NEW(s->queries.reached, layout->horizon, err));
    POSI_TRY(POSI_NEW(s->acts.reached, layout->horizon, err));
    POSI_TRY(POSI_NEW(s->values, layout->horizon, err));
    POSI_TRY(posi_symmetry_twins(model, s->twins, err));
    for (int32_t i = 0; i < count && !layout->ways; i++) {
        s->group_at[i] = model->structure.group_of[posi_layout_queryable(layout, i)];
        s->symmetric |= s->twins[i] >= 0;
    }
    s->stepped = model->structure.nphases > 1;
    s->bit_per_group = s->symmetric || (model->structure.factored.holds && !layout->ways);
    POSI_EACH (var, layout, POSI_EMIT)
        if (model->is_read[var] || posi_allows_read(layout, var))
            s->read[s->nread++] = var;
    s->by_queried = model->structure.picked_reward.holds && !layout->probe &&
                    !posi_choice_reads(layout, POSI_ACT, POSI_VISIBLE) &&
                    !posi_choice_reads(layout, POSI_ACT, POSI_EMIT);
    if (s->by_queried && !s->symmetric && !posi_choice_is_limited(layout, POSI_QUERY) &&
        posi_choice_count(layout, POSI_QUERY, NULL) <= MOST_LISTED)
        POSI_TRY(list_queries(s, err));
    if (!future_reads(model, POSI_PICK))
        s->period = !future_reads(model, POSI_ACTION)          ? 1
                    : posi_choice_is_limited(layout, POSI_ACT) ? 0
                                                               : (int64_t)posi_action_count(layout);
    return posi_labelled_begin(&s->graph, layout, err);
}

posi_status posi_exact_solve(const posi_model *model, posi_budget budget, double *value,
                             posi_policy **policy, posi_error *err)
{
    const posi_layout *layout = model->layout;
    double choices = posi_choice_count(layout, POSI_QUERY, NULL) *
                     fmin(posi_action_count(layout), posi_choice_count(layout, POSI_ACT, NULL));
    if (layout->horizon > MAX_STEPS || choices * layout->horizon * layout->width > budget.limit)
        return posi_fail(err, POSI_ELIMIT, "there are too many steps or choices to try them all");
    g_auto(search) s = {.layout = layout};
    POSI_TRY(posi_branches_new(model, budget, &s.branches, err));
    POSI_TRY(prepare(&s, model, err));
    POSI_TRY(posi_branches_update(s.branches, POSI_STAGE_START, 0, err));
    POSI_TRY(list_nodes(&s, err));
    POSI_SCRATCH(double, act_values, s.acts.nodes.count + 1, err);
    for (int32_t step = layout->horizon - 1; step >= 0; step--)
        POSI_TRY(value_step(&s, step, act_values, err));
    POSI_TRY(mean_value(&s, 0, value, err));

    /* The values are worth nothing without the policy, so it gets a budget of its own. */
    s.branches->budget = posi_budget_new(budget.limit, INFINITY);
    int32_t root;
    POSI_TRY(posi_branches_update(s.branches, POSI_STAGE_START, 0, err));
    POSI_TRY(make_node(&s, POSI_STAGE_START, 0, 0, &root, err));
    return posi_labelled_policy(&s.graph, model, policy, err);
}

posi_status posi_plan_factored(posi_solver *s, double share, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    posi_budget budget = posi_solver_budget(s, share * s->budget.limit, 0.3);
    double value;
    POSI_TRY(posi_exact_solve(s->model, budget, &value, &policy, err));
    return posi_solver_settle(s, policy, value, "exact search of factored beliefs", err);
}
