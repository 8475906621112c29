/* filter.c - Bayesian filtering, one group at a time.
 * During an update a group's distribution is a list of CASES: weighted assignments of its
 * variables. Each rule extends the cases of the one group that it touches, or reweights them.
 * All weights are masses. */
#include "belief/filter.h"

#include "base/index.h"
#include "base/mass.h"
#include "model/step.h"

#include <math.h>
#include <string.h>

enum { MAX_GROUP = 1 << 24, WORTH_MERGING = 32 };

typedef struct {
    size_t count;
    int32_t *values; /* `width` per case */
    double *weights;
} case_list;

typedef struct {
    const int32_t *vars;
    int32_t width, nstates; /* its variables, and how many of them are sub-states */
    int32_t size;           /* joint values of the sub-states */
    size_t offset;
    case_list cases;
} group;

/* A case continued by one entry of a rule's leaf. */
typedef struct {
    size_t from;
    const int32_t *outcome;
    double weight;
} extension;

struct posi_filter {
    posi_model *model;
    int32_t first_hidden;
    group *groups; /* with an empty one at the end, for rules that touch nothing hidden */
    size_t size;
    int32_t *slot;      /* by variable: its place in its group's cases */
    int32_t *last_read; /* by variable: the last rule of the move that needs it */
    case_list spare;
    extension *extensions;
    double *odds;
    posi_index merger;
    int32_t *frame;
    double *memo; /* by node, valid if it has the current stamp */
    uint64_t *stamps, stamp;

    /* The update under way. */
    int32_t *row;
    posi_chooser *chooser;
    const double *belief;
    double prob; /* of the cells so far */
};

void posi_filter_free(posi_filter *f)
{
    if (!f)
        return;
    for (int32_t g = 0; f->groups && g <= f->model->structure.ngroups; g++) {
        posi_free(f->groups[g].cases.values);
        posi_free(f->groups[g].cases.weights);
    }
    void *blocks[] = {f->groups,     f->slot, f->last_read, f->spare.values, f->spare.weights,
                      f->extensions, f->odds, f->frame,     f->memo,         f->stamps};
    for (size_t i = 0; i < G_N_ELEMENTS(blocks); i++)
        posi_free(blocks[i]);
    posi_index_clear(&f->merger);
    posi_model_unref(f->model);
    g_free(f);
}

static posi_status describe_group(posi_filter *f, int32_t index, posi_error *err)
{
    const posi_structure *s = &f->model->structure;
    const posi_var *vars = f->model->layout->vars;
    group *g = &f->groups[index];
    g->vars = s->group_vars + s->group_first[index];
    g->width = s->group_first[index + 1] - s->group_first[index];
    double size = 1;
    for (int32_t i = 0; i < g->width; i++) {
        f->slot[g->vars[i]] = i;
        if (vars[g->vars[i]].kind == POSI_HIDDEN) {
            g->nstates++;
            size *= vars[g->vars[i]].size;
        }
    }
    if (size > MAX_GROUP)
        return posi_fail(err, POSI_ELIMIT,
                         "the belief about %s and the %d sub-states tied to it has %.4g joint "
                         "values, past the limit of %d",
                         vars[g->vars[0]].name, g->nstates - 1, size, MAX_GROUP);
    g->size = g->nstates ? (int32_t)size : 0;
    g->offset = f->size;
    f->size += (size_t)g->size;
    return POSI_OK;
}

posi_status posi_filter_new(const posi_model *model, posi_filter **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_filter) f = g_new0(posi_filter, 1);
    f->model = posi_model_ref(model);
    f->first_hidden = layout->first[POSI_HIDDEN];
    POSI_TRY(POSI_NEW(f->groups, (size_t)model->structure.ngroups + 1, err));
    POSI_TRY(POSI_NEW(f->slot, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(f->last_read, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(f->frame, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(f->memo, (size_t)posi_forest_count(model->forest), err));
    POSI_TRY(POSI_NEW(f->stamps, (size_t)posi_forest_count(model->forest), err));
    for (int32_t g = 0; g < model->structure.ngroups; g++)
        POSI_TRY(describe_group(f, g, err));
    f->groups[model->structure.ngroups].offset = f->size;
    for (int32_t r = model->first[POSI_STAGE_MOVE]; r < model->nrules; r++)
        for (int32_t i = 0;
             model->rules[r].stage != POSI_STAGE_REWARD && i < model->rules[r].nreads; i++)
            f->last_read[model->rules[r].reads[i]] = r;
    POSI_EACH (v, layout, POSI_NEXT_HIDDEN)
        f->last_read[v] = INT32_MAX;
    *out = g_steal_pointer(&f);
    return POSI_OK;
}

size_t posi_filter_size(const posi_filter *filter)
{
    return filter->size;
}

double posi_filter_work(const posi_filter *filter)
{
    double work = 0;
    for (const group *g = filter->groups; g->nstates > 0; g++)
        work += (double)g->size * g->nstates * (200 + 30.0 * g->width);
    return work;
}

size_t posi_filter_offset(const posi_filter *filter, int32_t group)
{
    return filter->groups[group].offset;
}

static posi_status reserve(case_list *list, size_t count, int32_t width, posi_error *err)
{
    POSI_TRY(POSI_GROW(list->values, count * (size_t)width, err));
    return POSI_GROW(list->weights, count, err);
}

/* The group of a hidden variable, or the empty one for POSI_LEAF, with its cases made ready. */
static posi_status open_group(posi_filter *f, int32_t var, group **out, posi_error *err)
{
    const posi_structure *s = &f->model->structure;
    group *g = *out = &f->groups[var == POSI_LEAF ? s->ngroups : s->group_of[var]];
    case_list *cases = &g->cases;
    bool known = f->belief && g->nstates > 0;
    for (int32_t state = 0, fresh = cases->count == 0; fresh && state < (known ? g->size : 1);
         state++) {
        double weight = known ? f->belief[g->offset + state] : 1;
        if (weight == 0)
            continue;
        POSI_TRY(reserve(cases, cases->count + 1, g->width, err));
        int32_t *values = cases->values + cases->count * g->width;
        for (int32_t i = g->width - 1, code = state; i >= 0; i--) {
            int32_t size = i < g->nstates ? f->model->layout->vars[g->vars[i]].size : 1;
            values[i] = code % size;
            code /= size;
        }
        cases->weights[cases->count++] = weight;
    }
    return POSI_OK;
}

/* Follow the seen variables, which come first. */
static const posi_node *given_row(const posi_filter *f, const posi_node *node)
{
    while (node->var != POSI_LEAF && node->var < f->first_hidden)
        node = posi_diagram_child(node, f->row[node->var]);
    return node;
}

static const posi_node *given_case(const posi_filter *f, const posi_node *node, const group *g,
                                   size_t i)
{
    while (node->var != POSI_LEAF)
        node = posi_diagram_child(node, g->cases.values[i * g->width + f->slot[node->var]]);
    return node;
}

static double total_weight(const case_list *cases)
{
    double total = 0;
    for (size_t i = 0; i < cases->count; i++)
        posi_mass_add(&total, cases->weights[i]);
    return total;
}

/* Keep the extensions whose outcome[place] is the value of `var`, choosing it first if asked to.
 * `before` is their weight, with that of any that were left out for having another value. */
static posi_status observe(posi_filter *f, int32_t var, int32_t place, double before, size_t *count,
                           posi_error *err)
{
    extension *all = f->extensions;
    double after = 0;
    if (f->chooser && before != 0) {
        int32_t size = f->model->layout->vars[var].size;
        POSI_TRY(POSI_GROW(f->odds, (size_t)size, err));
        memset(f->odds, 0, (size_t)size * sizeof *f->odds);
        for (size_t i = 0; i < *count; i++)
            f->odds[all[i].outcome[place]] += posi_mass_share(all[i].weight, before);
        f->row[var] = posi_choose(f->chooser, size, f->odds);
    }
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++) {
        if (all[i].outcome[place] == f->row[var]) {
            posi_mass_add(&after, all[i].weight);
            all[kept++] = all[i];
        }
    }
    for (size_t i = 0; i < kept; i++)
        all[i].weight = posi_mass_over(all[i].weight, after);
    *count = kept;
    f->prob = after != 0 ? posi_mass_times(f->prob, posi_mass_over(after, before)) : 0;
    return POSI_OK;
}

/* Make the extensions the group's cases. Long lists are merged over what no later rule reads,
 * which keeps coupled sub-states from costing the square of their joint size. */
static posi_status adopt(posi_filter *f, group *g, int32_t r, size_t count, posi_error *err)
{
    const posi_rule *rule = r >= 0 ? &f->model->rules[r] : NULL;
    bool merge = rule && rule->stage == POSI_STAGE_MOVE && count > WORTH_MERGING;
    size_t size = (size_t)g->width * sizeof(int32_t);
    case_list *made = &f->spare;
    POSI_TRY(reserve(made, count, g->width, err));
    made->count = 0;
    if (merge)
        posi_index_reset(&f->merger);
    for (const extension *e = f->extensions; e < f->extensions + count; e++) {
        int32_t *values = made->values + made->count * g->width;
        memcpy(values, g->cases.values + e->from * g->width, size);
        for (int32_t t = 0; rule && t < rule->ntargets; t++)
            if (rule->targets[t] >= f->first_hidden)
                values[f->slot[rule->targets[t]]] = e->outcome[t];
        int32_t id = (int32_t)made->count;
        bool added = true;
        for (int32_t i = 0; merge && i < g->width; i++)
            values[i] = f->last_read[g->vars[i]] > r ? values[i] : 0;
        if (merge)
            POSI_TRY(posi_index_add(&f->merger, values, size, &id, &added, err));
        made->weights[id] = added ? e->weight : posi_mass_plus(e->weight, made->weights[id]);
        made->count += added;
    }
    case_list old = g->cases;
    g->cases = *made;
    *made = old;
    return POSI_OK;
}

/* The first entry of a leaf whose first target has at least this value. */
static size_t first_entry(const posi_node *leaf, int32_t value)
{
    size_t low = 0, high = (size_t)leaf->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (leaf->values[middle * leaf->width] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static posi_status apply_rule(posi_filter *f, int32_t r, posi_error *err)
{
    const posi_rule *rule = &f->model->rules[r];
    const posi_node *node = given_row(f, rule->root);
    int32_t touched = node->var;
    for (int32_t t = 0; t < rule->ntargets; t++)
        if (rule->targets[t] >= f->first_hidden)
            touched = rule->targets[t];
    group *g;
    POSI_TRY(open_group(f, touched, &g, err));
    bool given = !f->chooser && rule->targets[0] < f->first_hidden;
    size_t count = 0;
    for (size_t i = 0; i < g->cases.count; i++) {
        const posi_node *leaf = given_case(f, node, g, i);
        size_t e = given ? first_entry(leaf, f->row[rule->targets[0]]) : 0;
        size_t end = given ? first_entry(leaf, f->row[rule->targets[0]] + 1) : (size_t)leaf->count;
        POSI_TRY(POSI_GROW(f->extensions, count + end - e, err));
        for (; e < end; e++)
            f->extensions[count++] =
                (extension){i, leaf->values + e * leaf->width,
                            posi_mass_times(g->cases.weights[i], leaf->probs[e])};
    }
    for (int32_t t = 0, nseen = 0; t < rule->ntargets && f->prob != 0; t++)
        if (rule->targets[t] < f->first_hidden)
            POSI_TRY(observe(f, rule->targets[t], t, nseen++ ? 1 : total_weight(&g->cases), &count,
                             err));
    return adopt(f, g, r, count, err);
}

static posi_status apply_stage(posi_filter *f, posi_stage stage, posi_error *err)
{
    for (int32_t r = f->model->first[stage]; r < f->model->first[stage + 1] && f->prob != 0; r++)
        POSI_TRY(apply_rule(f, r, err));
    return POSI_OK;
}

static posi_status apply_query(posi_filter *f, int32_t var, posi_error *err)
{
    group *g;
    POSI_TRY(open_group(f, var, &g, err));
    size_t count = g->cases.count;
    POSI_TRY(POSI_GROW(f->extensions, count, err));
    for (size_t i = 0; i < count; i++)
        f->extensions[i] = (extension){i, g->cases.values + i * g->width, g->cases.weights[i]};
    POSI_TRY(observe(f, var, f->slot[var], total_weight(&g->cases), &count, err));
    return adopt(f, g, -1, count, err);
}

/* Condition on going on, which factors although ending need not; then account for the cell. */
static posi_status apply_untils(posi_filter *f, posi_error *err)
{
    const posi_model *model = f->model;
    double odds[2] = {1, 0};
    for (int32_t r = model->first[POSI_STAGE_UNTIL]; r < model->nrules && odds[0] != 0; r++) {
        const posi_node *node = given_row(f, model->rules[r].root);
        group *g;
        POSI_TRY(open_group(f, node->var, &g, err));
        double going = 0, ending = 0;
        for (size_t i = 0; i < g->cases.count; i++) {
            const posi_node *leaf = given_case(f, node, g, i);
            double *weight = &g->cases.weights[i];
            posi_mass_add(&ending, posi_mass_times(*weight, leaf->mean));
            *weight = leaf->amounts[0] == 0 ? posi_mass_times(*weight, leaf->probs[0]) : 0;
            posi_mass_add(&going, *weight);
        }
        double total = posi_mass_plus(going, ending);
        posi_mass_add(&odds[1], posi_mass_times(odds[0], posi_mass_over(ending, total)));
        odds[0] = posi_mass_times(odds[0], posi_mass_over(going, total));
    }
    int32_t *ended = &f->row[model->layout->first[POSI_ENDED]];
    if (f->chooser)
        *ended = posi_choose(f->chooser, 2,
                             (double[]){posi_mass_plain(odds[0]), posi_mass_plain(odds[1])});
    f->prob = posi_mass_times(f->prob, odds[*ended > 0]);
    return POSI_OK;
}

static void begin(posi_filter *f, int32_t *row, posi_chooser *chooser, const double *belief)
{
    f->row = row;
    f->chooser = chooser;
    f->belief = belief;
    f->prob = 1;
    for (int32_t g = 0; g <= f->model->structure.ngroups; g++)
        f->groups[g].cases.count = 0;
}

/* Write back the groups that were touched. In a case each x' follows the group's sub-states. */
static void finish(posi_filter *f, bool moved, double *belief, double *log_prob)
{
    *log_prob = posi_mass_log(f->prob);
    for (const group *g = f->groups; g->nstates > 0 && f->prob != 0; g++) {
        double total = total_weight(&g->cases), *probs = belief + g->offset;
        if (total == 0)
            continue;
        memset(probs, 0, (size_t)g->size * sizeof *probs);
        for (size_t i = 0; i < g->cases.count; i++) {
            const int32_t *values = g->cases.values + i * g->width + (moved ? g->nstates : 0);
            int32_t state = 0;
            for (int32_t j = 0; j < g->nstates; j++)
                state = state * f->model->layout->vars[g->vars[j]].size + values[j];
            posi_mass_add(&probs[state], posi_mass_over(g->cases.weights[i], total));
        }
    }
}

posi_status posi_filter_start(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                              double *belief, double *log_prob, posi_error *err)
{
    begin(filter, row, chooser, NULL);
    row[0] = 0;
    POSI_TRY(apply_stage(filter, POSI_STAGE_START, err));
    finish(filter, false, belief, log_prob);
    return POSI_OK;
}

posi_status posi_filter_see(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                            double *belief, double *log_prob, posi_error *err)
{
    const posi_layout *layout = filter->model->layout;
    begin(filter, row, chooser, belief);
    POSI_EACH (bit, layout, POSI_QUERIED)
        if (row[bit] > 0 && !layout->probe && filter->prob != 0)
            POSI_TRY(apply_query(filter, layout->vars[bit].link, err));
    POSI_TRY(apply_stage(filter, POSI_STAGE_SIGHT, err));
    finish(filter, false, belief, log_prob);
    return POSI_OK;
}

posi_status posi_filter_move(posi_filter *filter, int32_t *row, posi_chooser *chooser,
                             double *belief, double *log_prob, posi_error *err)
{
    begin(filter, row, chooser, belief);
    POSI_TRY(apply_stage(filter, POSI_STAGE_MOVE, err));
    if (filter->prob != 0)
        POSI_TRY(apply_untils(filter, err));
    finish(filter, true, belief, log_prob);
    return POSI_OK;
}

/* Average over the joint value of a sub-state's group. */
static double over_group(void *context, int32_t var, const posi_node *node, int32_t *frame)
{
    posi_filter *f = context;
    const group *g = &f->groups[f->model->structure.group_of[var]];
    /* A lone sub-state at the top of a rule that reads no outcome leaves no trace below it. */
    bool reusable = f->stamp % 2 == 1;
    if (reusable && f->stamps[node->id] == f->stamp)
        return f->memo[node->id];
    double mean = 0;
    for (int32_t state = 0; state < g->size; state++) {
        double prob = posi_mass_plain(f->belief[g->offset + state]);
        if (prob == 0)
            continue;
        for (int32_t i = g->nstates - 1, code = state; i >= 0; i--) {
            frame[g->vars[i]] = code % f->model->layout->vars[g->vars[i]].size;
            code /= f->model->layout->vars[g->vars[i]].size;
        }
        mean += prob * posi_step_expect_over(f->model, node, frame, over_group, f);
    }
    for (int32_t i = 0; i < g->nstates; i++)
        frame[g->vars[i]] = POSI_UNSEEN;
    f->stamps[node->id] = f->stamp;
    return f->memo[node->id] = mean;
}

posi_status posi_filter_reward(posi_filter *filter, const int32_t *row, const double *belief,
                               double *reward, posi_error *err G_GNUC_UNUSED)
{
    const posi_model *model = filter->model;
    const posi_layout *layout = model->layout;
    for (int32_t v = 0; v < layout->nvars; v++)
        filter->frame[v] = v < layout->first[POSI_NEXT_VISIBLE] ? row[v] : POSI_UNSEEN;
    filter->belief = belief;
    *reward = 0;
    for (int32_t r = model->first[POSI_STAGE_REWARD]; r < model->first[POSI_STAGE_UNTIL]; r++) {
        const posi_rule *rule = &model->rules[r];
        /* An odd stamp allows the memo. */
        bool reusable = model->structure.factored.holds && !posi_rule_reads_move(model, rule);
        filter->stamp = (filter->stamp / 2 + 1) * 2 + reusable;
        *reward += posi_step_expect_over(model, rule->root, filter->frame, over_group, filter);
    }
    return POSI_OK;
}

void posi_filter_marginal(const posi_filter *filter, const double *belief, int32_t var,
                          double *probs)
{
    const posi_var *vars = filter->model->layout->vars;
    const group *g = &filter->groups[filter->model->structure.group_of[var]];
    int32_t stride = 1;
    for (int32_t i = filter->slot[var] + 1; i < g->nstates; i++)
        stride *= vars[g->vars[i]].size;
    memset(probs, 0, (size_t)vars[var].size * sizeof *probs);
    for (int32_t state = 0; state < g->size; state++)
        probs[state / stride % vars[var].size] += posi_mass_plain(belief[g->offset + state]);
}
