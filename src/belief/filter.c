/* filter.c - Bayesian filtering, one group at a time.
 * During an update a group's distribution is a list of cases. Each rule extends the cases of the
 * one group that it touches, and those that disagree with the row are dropped. */
#include "belief/filter.h"

#include "base/index.h"
#include "base/mass.h"
#include "belief/cases.h"
#include "belief/vague.h"
#include "model/row.h"
#include "model/step.h"

#include <math.h>

enum { MAX_GROUP = 1 << 24, WORTH_MERGING = 32, WORTH_POLLING = 4096 };

struct posi_filter {
    posi_model *model;
    size_t *offsets;    /* by group, and then the size of a belief */
    posi_cases *cases;  /* by group; none until the update touches it */
    posi_cases made;    /* those that the latest rule led to */
    int32_t *last_read; /* by variable: the last rule of the move that needs it */
    double *odds;
    uint8_t *fates; /* by group, while absorbing */
    posi_index merger;

    /* For rewards. */
    int32_t *frame, *values;
    double *means;         /* by node */
    uint64_t *terms, term; /* a mean is valid if it is from the present reward term */
    bool reuse_means;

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
    for (int32_t g = 0; f->cases && g <= f->model->structure.ngroups; g++)
        posi_free(f->cases[g].bytes);
    POSI_FREE(f->offsets, f->cases, f->made.bytes, f->last_read, f->odds, f->frame, f->values,
              f->means, f->terms, f->fates);
    posi_index_clear(&f->merger);
    posi_model_unref(f->model);
    g_free(f);
}

posi_status posi_filter_new(const posi_model *model, posi_filter **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    g_autoptr(posi_filter) f = g_new0(posi_filter, 1);
    f->model = posi_model_ref(model);
    POSI_TRY(POSI_NEW(f->offsets, (size_t)model->structure.ngroups + 1, err));
    POSI_TRY(POSI_NEW(f->cases, (size_t)model->structure.ngroups + 1, err));
    POSI_TRY(POSI_NEW(f->fates, (size_t)model->structure.ngroups + 1, err));
    POSI_TRY(POSI_NEW(f->last_read, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(f->frame, (size_t)layout->nvars, err));
    POSI_TRY(POSI_NEW(f->values, (size_t)layout->width, err));
    POSI_TRY(POSI_NEW(f->means, (size_t)posi_forest_count(model->forest), err));
    POSI_TRY(POSI_NEW(f->terms, (size_t)posi_forest_count(model->forest), err));
    for (int32_t i = 0; i < model->structure.ngroups; i++) {
        const posi_group *g = &model->structure.groups[i];
        if (g->size > MAX_GROUP)
            return posi_fail(err, POSI_ELIMIT,
                             "the belief about %s and the %d sub-states tied to it has %.4g joint "
                             "values, past the limit of %d",
                             layout->vars[g->vars[0]].name, g->nstates - 1, g->size, MAX_GROUP);
        f->offsets[i + 1] = f->offsets[i] + (g->nstates > 0 ? (size_t)g->size : 0);
    }
    for (int32_t r = model->first[POSI_STAGE_MOVE]; r < model->nrules; r++)
        for (int32_t i = 0;
             model->rules[r].stage != POSI_STAGE_REWARD && i < model->rules[r].nreads; i++)
            f->last_read[model->rules[r].reads[i]] = r;
    POSI_EACH (v, layout, POSI_NEXT_HIDDEN)
        f->last_read[v] = INT32_MAX;
    *out = g_steal_pointer(&f);
    return POSI_OK;
}

void posi_filter_charge(posi_filter *filter, posi_budget *budget)
{
    filter->made.budget = budget;
    for (int32_t g = 0; g <= filter->model->structure.ngroups; g++)
        filter->cases[g].budget = budget;
}

size_t posi_filter_size(const posi_filter *filter)
{
    return filter->offsets[filter->model->structure.ngroups];
}

double posi_filter_work(const posi_filter *filter)
{
    double work = 0;
    for (const posi_group *g = filter->model->structure.groups; g->nstates > 0; g++)
        work += g->size * g->nstates * (200 + 30.0 * g->nvars);
    return work;
}

/* List a group's cases from the belief, unless the update has touched it already. */
static posi_status open_group(posi_filter *f, int32_t group, posi_error *err)
{
    const posi_group *g = &f->model->structure.groups[group];
    posi_cases *cases = &f->cases[group];
    if (cases->count > 0)
        return POSI_OK;
    posi_cases_begin(cases, 0, g->nvars);
    if (!f->belief || g->nstates == 0)
        return posi_cases_add(cases, 1, err);
    const double *masses = f->belief + f->offsets[group];
    for (int32_t state = 0; state < (int32_t)g->size; state++) {
        if (masses[state] == 0)
            continue;
        POSI_TRY(posi_cases_add(cases, masses[state], err));
        posi_vars_decode(f->model->layout, g->nstates, g->vars, state,
                         posi_case_values(cases, cases->count - 1));
    }
    return POSI_OK;
}

/* Keep the made cases whose seen cell at `place` is the value of `var`, choosing it first if asked
 * to. `before` is their weight, with that of any that were left out for having another value. */
static posi_status observe(posi_filter *f, int32_t var, int32_t place, double before,
                           posi_error *err)
{
    posi_cases *made = &f->made;
    if (f->chooser && before != 0) {
        int32_t size = f->model->layout->vars[var].size;
        POSI_TRY(POSI_GROW(f->odds, (size_t)size, err));
        memset(f->odds, 0, (size_t)size * sizeof *f->odds);
        for (size_t i = 0; i < made->count; i++) {
            const posi_case *c = posi_case_at(made, i);
            f->odds[c->cells[place]] += posi_mass_share(c->weight, before);
        }
        f->row[var] = posi_choose(f->chooser, size, f->odds);
    }
    size_t kept = 0;
    for (size_t i = 0; i < made->count; i++)
        if (posi_case_at(made, i)->cells[place] == f->row[var] && kept++ < i)
            memcpy(posi_case_at(made, kept - 1), posi_case_at(made, i), made->size);
    made->count = kept;
    double after = posi_cases_normalise(made, 0, kept);
    f->prob = after != 0 ? posi_mass_times(f->prob, posi_mass_over(after, before)) : 0;
    return POSI_OK;
}

/* Sum the made cases over what no rule after `rule` reads. This is variable elimination: it keeps
 * coupled sub-states from costing the square of their joint size. */
static posi_status eliminate(posi_filter *f, const posi_group *g, int32_t rule, posi_error *err)
{
    posi_cases *made = &f->made;
    posi_index_reset(&f->merger);
    for (size_t i = 0; i < made->count; i++) {
        int32_t *values = posi_case_values(made, i), id;
        bool added;
        for (int32_t slot = 0; slot < g->nvars; slot++)
            values[slot] = f->last_read[g->vars[slot]] > rule ? values[slot] : 0;
        POSI_TRY(posi_index_add(&f->merger, values, sizeof *values * g->nvars, &id, &added, err));
        posi_case *from = posi_case_at(made, i), *to = posi_case_at(made, id);
        if (added)
            memmove(to, from, made->size);
        else
            to->weight = posi_mass_plus(from->weight, to->weight);
    }
    made->count = f->merger.count;
    return POSI_OK;
}

static double weight_of(const posi_cases *cases)
{
    return posi_cases_weight(cases, 0, cases->count);
}

/* An `until` leaves in `odds` the chances that the episode goes on, and that it has ended. */
static posi_status apply_rule(posi_filter *f, int32_t r, double *odds, posi_error *err)
{
    const posi_model *model = f->model;
    const posi_rule *rule = &model->rules[r];
    const posi_node *node = posi_hidden_part(model->layout, rule->root, f->row);
    int32_t group = posi_touched_group(model, rule, node),
            hidden = model->layout->first[POSI_HIDDEN];
    bool given = !f->chooser && rule->ntargets > 0 && rule->targets[0] < hidden;
    double ending = 0;
    POSI_TRY(open_group(f, group, err));
    if (f->cases[group].count > WORTH_POLLING)
        POSI_TRY(posi_poll(err));
    POSI_TRY(posi_cases_draw(model, rule, node, given ? f->row[rule->targets[0]] : POSI_UNSEEN,
                             &f->cases[group], &f->made, &ending, err));
    for (int32_t t = 0, place = 0; t < rule->ntargets && f->prob != 0; t++) {
        if (rule->targets[t] >= hidden)
            continue;
        POSI_TRY(observe(f, rule->targets[t], place, place ? 1 : weight_of(&f->cases[group]), err));
        place++;
    }
    if (rule->stage == POSI_STAGE_MOVE && f->made.count > WORTH_MERGING)
        POSI_TRY(eliminate(f, &model->structure.groups[group], r, err));
    if (rule->stage == POSI_STAGE_UNTIL) {
        double going = weight_of(&f->made), total = posi_mass_plus(going, ending);
        posi_mass_add(&odds[1], posi_mass_times(odds[0], posi_mass_over(ending, total)));
        odds[0] = posi_mass_times(odds[0], posi_mass_over(going, total));
    }
    POSI_SWAP(f->cases[group], f->made);
    return POSI_OK;
}

static posi_status apply_query(posi_filter *f, int32_t var, posi_error *err)
{
    int32_t group = f->model->structure.group_of[var];
    POSI_TRY(open_group(f, group, err));
    POSI_TRY(posi_cases_show(f->model->structure.slot_of[var], &f->cases[group], &f->made, err));
    POSI_TRY(observe(f, var, 0, weight_of(&f->made), err));
    POSI_SWAP(f->cases[group], f->made);
    return POSI_OK;
}

/* Condition on going on, which factors although ending need not; then account for the cell. */
static posi_status apply_untils(posi_filter *f, posi_error *err)
{
    double odds[2] = {1, 0};
    for (int32_t r = f->model->first[POSI_STAGE_UNTIL]; r < f->model->nrules && odds[0] != 0; r++)
        POSI_TRY(apply_rule(f, r, odds, err));
    int32_t *ended = &f->row[f->model->layout->first[POSI_ENDED]];
    if (f->chooser)
        *ended = posi_choose(f->chooser, 2,
                             (double[]){posi_mass_plain(odds[0]), posi_mass_plain(odds[1])});
    f->prob = posi_mass_times(f->prob, odds[*ended > 0]);
    return POSI_OK;
}

/* Write back the groups that were touched. In a case each x' follows the group's sub-states. */
static void write_belief(const posi_filter *f, bool moved, double *belief)
{
    const posi_cases *cases = f->cases;
    for (const posi_group *g = f->model->structure.groups; g->nstates > 0; g++, cases++) {
        double total = weight_of(cases), *probs = belief + f->offsets[cases - f->cases];
        if (total == 0)
            continue;
        memset(probs, 0, (size_t)g->size * sizeof *probs);
        for (size_t i = 0; i < cases->count; i++) {
            const int32_t *values = posi_case_values(cases, i) + (moved ? g->nstates : 0);
            int32_t state = 0;
            for (int32_t j = 0; j < g->nstates; j++)
                state = state * f->model->layout->vars[g->vars[j]].size + values[j];
            posi_mass_add(&probs[state], posi_mass_over(posi_case_at(cases, i)->weight, total));
        }
    }
}

static void begin_update(posi_filter *f, posi_stage stage, int32_t *row, posi_chooser *chooser,
                         const double *belief)
{
    f->row = row;
    f->chooser = chooser;
    f->belief = stage == POSI_STAGE_START ? NULL : belief;
    f->prob = 1;
    for (int32_t g = 0; g <= f->model->structure.ngroups; g++)
        f->cases[g].count = 0;
}

posi_status posi_filter_update(posi_filter *filter, posi_stage stage, int32_t *row,
                               posi_chooser *chooser, double *belief, double *log_prob,
                               posi_error *err)
{
    const posi_model *model = filter->model;
    begin_update(filter, stage, row, chooser, belief);
    if (stage == POSI_STAGE_START)
        row[0] = 0;
    if (stage == POSI_STAGE_SIGHT)
        POSI_EACH (bit, model->layout, POSI_QUERIED)
            if (posi_row_shown(model->layout, row, bit) >= 0 && filter->prob != 0)
                POSI_TRY(apply_query(filter, model->layout->vars[bit].link, err));
    for (int32_t r = model->first[stage]; r < model->first[stage + 1] && filter->prob != 0; r++)
        POSI_TRY(apply_rule(filter, r, (double[2]){0}, err));
    if (stage == POSI_STAGE_MOVE && filter->prob != 0)
        POSI_TRY(apply_untils(filter, err));
    *log_prob = posi_mass_log(filter->prob);
    if (filter->prob != 0)
        write_belief(filter, stage == POSI_STAGE_MOVE, belief);
    return POSI_OK;
}

static void forget_group(const posi_filter *f, int32_t group, double *belief)
{
    const posi_group *g = &f->model->structure.groups[group];
    posi_vague_belief(f->model, g->nstates, g->vars, belief + f->offsets[group]);
}

void posi_filter_forget(const posi_filter *filter, double *belief)
{
    for (int32_t g = 0; filter->model->structure.groups[g].nstates > 0; g++)
        forget_group(filter, g, belief);
}

enum { SETTLED, PENDING, REFUTED };

/* After a query or a rule has touched a group. */
static void judge(posi_filter *f, int32_t group)
{
    if (f->prob == 0 || f->cases[group].count == 0) {
        f->fates[group] = REFUTED;
        f->cases[group].count = 0;
    }
    f->prob = 1;
}

/* Update each pending group, unless the row refutes it. */
static posi_status update_pending(posi_filter *f, posi_stage stage, int32_t *row, double *belief,
                                  posi_error *err)
{
    const posi_model *model = f->model;
    const posi_layout *layout = model->layout;
    begin_update(f, stage, row, NULL, belief);
    for (int32_t bit = layout->first[POSI_QUERIED];
         stage == POSI_STAGE_SIGHT && bit < layout->first[POSI_ACTION]; bit++) {
        int32_t shown = posi_row_shown(layout, row, bit);
        if (shown < 0 || f->fates[model->structure.group_of[shown]] != PENDING)
            continue;
        POSI_TRY(apply_query(f, shown, err));
        judge(f, model->structure.group_of[shown]);
    }
    int32_t end = stage == POSI_STAGE_MOVE ? model->nrules : model->first[stage + 1];
    for (int32_t r = model->first[stage]; r < end; r++) {
        const posi_rule *rule = &model->rules[r];
        if (rule->stage == POSI_STAGE_REWARD)
            continue;
        int32_t group = posi_touched_group(model, rule, posi_hidden_part(layout, rule->root, row));
        if (f->fates[group] != PENDING)
            continue;
        POSI_TRY(apply_rule(f, r, (double[2]){1, 0}, err));
        judge(f, group);
    }
    write_belief(f, stage == POSI_STAGE_MOVE, belief);
    return POSI_OK;
}

posi_status posi_filter_absorb(posi_filter *filter, posi_stage stage, int32_t *row, double *belief,
                               posi_error *err)
{
    const posi_structure *s = &filter->model->structure;
    for (int32_t g = 0; g <= s->ngroups; g++)
        filter->fates[g] = s->groups[g].nstates > 0 ? PENDING : SETTLED;
    POSI_TRY(update_pending(filter, stage, row, belief, err));
    bool again = false;
    for (int32_t g = 0; g < s->ngroups; g++) {
        bool refuted = filter->fates[g] == REFUTED;
        filter->fates[g] = refuted ? PENDING : SETTLED;
        again |= refuted;
        if (refuted)
            forget_group(filter, g, belief);
    }
    return again ? update_pending(filter, stage, row, belief, err) : POSI_OK;
}

posi_status posi_filter_track(posi_filter *filter, posi_stage stage, posi_tracked *memory,
                              int32_t *row, posi_error *err)
{
    double log_prob = 0;
    if (!memory->lost)
        POSI_TRY(posi_filter_update(filter, stage, row, NULL, memory->belief, &log_prob, err));
    if (log_prob == -INFINITY) {
        memset(memory, 0, posi_tracked_size(filter));
        memory->lost = true;
    }
    return POSI_OK;
}

/* Average over the joint value of a sub-state's group. */
static double over_group(void *context, int32_t var, const posi_node *node, int32_t *frame)
{
    posi_filter *f = context;
    int32_t group = f->model->structure.group_of[var];
    const posi_group *g = &f->model->structure.groups[group];
    if (f->reuse_means && f->terms[node->id] == f->term)
        return f->means[node->id];
    double mean = 0;
    for (int32_t state = 0; state < (int32_t)g->size; state++) {
        double prob = posi_mass_plain(f->belief[f->offsets[group] + state]);
        if (prob == 0)
            continue;
        posi_vars_decode(f->model->layout, g->nstates, g->vars, state, f->values);
        posi_group_put(g, g->nstates, f->values, frame);
        mean += prob * posi_step_expect(f->model, node, frame, over_group, f);
    }
    posi_group_put(g, g->nstates, NULL, frame);
    f->terms[node->id] = f->term;
    return f->means[node->id] = mean;
}

double posi_filter_reward(posi_filter *filter, const int32_t *row, const double *belief)
{
    return posi_filter_terms(filter, row, belief, NULL);
}

double posi_filter_terms(posi_filter *filter, const int32_t *row, const double *belief,
                         double *terms)
{
    const posi_model *model = filter->model;
    const posi_layout *layout = model->layout;
    for (int32_t v = 0; v < layout->nvars; v++)
        filter->frame[v] = v < layout->first[POSI_NEXT_VISIBLE] ? row[v] : POSI_UNSEEN;
    filter->belief = belief;
    double reward = 0;
    POSI_EACH_RULE (rule, model, POSI_STAGE_REWARD) {
        /* With independent sub-states and no outcome of the move, the mean below a node does not
         * depend on the path to it. */
        filter->reuse_means = model->structure.factored.holds && !posi_rule_reads_move(model, rule);
        filter->term++;
        double mean = posi_step_expect(model, rule->root, filter->frame, over_group, filter);
        reward += mean;
        if (terms)
            *terms++ = mean;
    }
    return reward;
}

void posi_filter_marginal(const posi_filter *filter, const double *belief, int32_t var,
                          double *probs)
{
    const posi_structure *s = &filter->model->structure;
    const posi_var *vars = filter->model->layout->vars;
    const posi_group *g = &s->groups[s->group_of[var]];
    const double *masses = belief + filter->offsets[s->group_of[var]];
    int32_t stride = 1;
    for (int32_t i = s->slot_of[var] + 1; i < g->nstates; i++)
        stride *= vars[g->vars[i]].size;
    memset(probs, 0, (size_t)vars[var].size * sizeof *probs);
    for (int32_t state = 0; state < (int32_t)g->size; state++)
        probs[state / stride % vars[var].size] += posi_mass_plain(masses[state]);
}
