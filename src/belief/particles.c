/* particles.c - Draw, weigh and resample. A particle that is chosen more than once then takes a
 * Metropolis step, with a fresh draw from its parent as the proposal, so that the copies part. */
#include "belief/particles.h"

#include "base/index.h"
#include "base/process.h"
#include "belief/cases.h"
#include "belief/recall.h"
#include "model/row.h"
#include "model/step.h"

#include <math.h>

enum { ATTEMPTS = 4 };
/* Particles are replaced once the marginals have foreseen some recent steps better, by the first of
 * these logarithms of a likelihood ratio: Page's CUSUM test. They are also replaced once few of
 * them differ, where many did, unless they have foreseen better by the second. */
#define MOST_LAG 3.0
#define LEAST_LEAD 2.0
#define MANY_DIFFER 0.5
#define FEW_DIFFER 0.15

/* Since the particles were last drawn afresh. */
typedef struct {
    double lag, lead;
    double variety; /* the largest share of them that has differed */
} standing;

/* A belief is the marginals, the particles' standing, and then the cells of each. */
struct posi_particles {
    posi_marginals marginals;
    int32_t count, width;
    posi_index distinct;
    int32_t *parents, *children, *frame;
    double *weights, *odds;  /* the first in logarithms */
    const posi_node **nodes; /* by rule: what is left of it once the row is followed */

    /* The update under way. */
    posi_stage stage;
    const int32_t *row;
    uint64_t scenario, draws;
};

static const posi_model *model_of(const posi_particles *self)
{
    return self->marginals.flows.model;
}

void posi_particles_free(posi_particles *self)
{
    if (!self)
        return;
    posi_marginals_clear(&self->marginals);
    posi_index_clear(&self->distinct);
    POSI_FREE(self->parents, self->children, self->frame, self->weights, self->odds, self->nodes,
              self);
}

posi_status posi_particles_new(const posi_model *model, int32_t count, posi_particles **out,
                               posi_error *err)
{
    g_autoptr(posi_particles) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->count = count;
    self->width = posi_layout_count(model->layout, POSI_HIDDEN);
    POSI_TRY(posi_marginals_init(&self->marginals, model, err));
    self->marginals.scoring = true;
    POSI_TRY(posi_memory_check(3.0 * count * self->width * sizeof(int32_t), "the particles", err));
    POSI_TRY(POSI_NEW(self->parents, (size_t)count * self->width + 1, err));
    POSI_TRY(POSI_NEW(self->children, (size_t)count * self->width + 1, err));
    POSI_TRY(POSI_NEW(self->frame, (size_t)model->layout->nvars, err));
    POSI_TRY(POSI_NEW(self->weights, (size_t)count, err));
    POSI_TRY(POSI_NEW(self->nodes, (size_t)model->nrules + 1, err));
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

static size_t cells_size(const posi_particles *self)
{
    return sizeof(int32_t) * (size_t)self->count * self->width;
}

size_t posi_particles_size(const posi_particles *self)
{
    return sizeof(double) * posi_marginals_size(&self->marginals) + sizeof(standing) +
           (cells_size(self) + 7) / 8 * 8;
}

double posi_particles_work(const posi_particles *self)
{
    return posi_marginals_work(&self->marginals) + 80.0 * self->count * model_of(self)->nrules;
}

static standing *standing_in(const posi_particles *self, const void *belief)
{
    return (standing *)((double *)belief + posi_marginals_size(&self->marginals));
}

const int32_t *posi_particle(const posi_particles *self, const void *belief, int32_t number)
{
    return (const int32_t *)(standing_in(self, belief) + 1) + (size_t)number * self->width;
}

static double uniform(posi_particles *self)
{
    return posi_scenario_uniform(self->scenario, self->draws++);
}

/* How much likelier the marginals found an entry's hidden values, after all that was seen. A little
 * is kept of any, since the marginals may be wrong. */
static double lean(const posi_particles *self, const posi_rule *rule, const int32_t *values)
{
    const posi_marginals *m = &self->marginals;
    double ratio = 1;
    for (int32_t t = 0; t < rule->ntargets; t++) {
        int32_t at = m->flows.offsets[rule->targets[t]] + values[t];
        if (rule->targets[t] >= model_of(self)->layout->first[POSI_HIDDEN] &&
            m->priors[at] > 1e-100)
            ratio *= m->field[at] / m->priors[at] + 1e-9;
    }
    return ratio;
}

/* Draw among the entries that agree with the row, and give what that does to the weight. */
static double draw_rule(posi_particles *self, const posi_rule *rule, const posi_node *leaf)
{
    const posi_layout *layout = model_of(self)->layout;
    double total = 0, *odds = self->odds;
    int32_t fitting = 0, entry = 0;
    for (int32_t e = 0; e < leaf->count; e++) {
        const int32_t *values = leaf->values + (size_t)e * leaf->width;
        bool fits = posi_entry_fits(layout, rule, values, self->row);
        total += odds[e] = fits ? leaf->probs[e] * lean(self, rule, values) : 0;
        fitting += fits;
        entry = fits ? e : entry;
    }
    if (total == 0)
        return 0;
    if (fitting > 1)
        entry = posi_index_at(uniform(self) * total, leaf->count, odds);
    posi_rule_assign(rule, leaf, entry, self->frame);
    return leaf->probs[entry] * total / odds[entry];
}

static bool is_applied(const posi_particles *self, const posi_rule *rule)
{
    return rule->stage == self->stage ||
           (rule->stage == POSI_STAGE_UNTIL && self->stage == POSI_STAGE_MOVE);
}

/* Draw a parent's child, and give the logarithm of its weight. */
static posi_status propose(posi_particles *self, int32_t parent, int32_t *child, double *log_weight,
                           posi_error *err)
{
    const posi_model *model = model_of(self);
    const posi_layout *layout = model->layout;
    size_t bytes = sizeof *child * (size_t)self->width;
    int32_t *frame = self->frame;
    double weight = 1;
    *log_weight = 0;
    memcpy(frame + layout->first[POSI_HIDDEN], self->parents + (size_t)parent * self->width, bytes);
    for (int32_t bit = layout->first[POSI_QUERIED];
         self->stage == POSI_STAGE_SIGHT && bit < layout->first[POSI_ACTION]; bit++) {
        int32_t shown = posi_row_shown(layout, self->row, bit);
        weight = shown >= 0 && frame[shown] != self->row[shown] ? 0 : weight;
    }
    for (int32_t r = model->first[self->stage]; r < model->nrules && weight > 0; r++) {
        if (!self->nodes[r])
            continue;
        const posi_node *leaf = posi_diagram_walk(self->nodes[r], frame);
        if (leaf->count > 2)
            POSI_TRY(POSI_GROW(self->odds, (size_t)leaf->count, err));
        weight *= leaf->width == 0 ? 1 - leaf->mean : draw_rule(self, &model->rules[r], leaf);
        if (weight < 1e-100 || weight > 1e100) {
            *log_weight += log(weight);
            weight = weight > 0;
        }
    }
    *log_weight += log(weight);
    memcpy(child,
           frame + layout->first[self->stage == POSI_STAGE_MOVE ? POSI_NEXT_HIDDEN : POSI_HIDDEN],
           bytes);
    return POSI_OK;
}

/* Systematically, so that equal weights change nothing. `most` is the largest of them, and `total`
 * their sum beside that. */
static posi_status resample(posi_particles *self, double most, double total, int32_t *cells,
                            posi_error *err)
{
    size_t width = (size_t)self->width;
    double owed = -uniform(self);
    int32_t made = 0, last = 0;
    for (int32_t i = 0; made < self->count; i++) {
        last = i < self->count && self->weights[i] > -INFINITY ? i : last;
        owed += i < self->count ? exp(self->weights[i] - most) / total * self->count : 1;
        for (int32_t copies = 0; owed > 0 && made < self->count; copies++, owed--) {
            int32_t *to = cells + made++ * width;
            double fresh = -INFINITY;
            if (copies > 0 && self->stage != POSI_STAGE_SIGHT)
                POSI_TRY(propose(self, last, to, &fresh, err));
            if (!(log(uniform(self)) < fresh - self->weights[last]))
                memcpy(to, self->children + last * width, sizeof *to * width);
        }
    }
    return POSI_OK;
}

/* `log_prob` is of the chance that the particles gave to what was seen. */
static posi_status review(posi_particles *self, double log_prob, const int32_t *cells,
                          standing *record, bool *stale, posi_error *err)
{
    posi_index_reset(&self->distinct);
    for (int32_t i = 0, id; i < self->count; i++, cells += self->width)
        POSI_TRY(posi_index_add(&self->distinct, cells, sizeof *cells * (size_t)self->width, &id,
                                NULL, err));
    double variety = (double)self->distinct.count / self->count,
           gain = log_prob - self->marginals.log_prob;
    *record = (standing){fmax(record->lag - gain, 0), record->lead + gain,
                         fmax(record->variety, variety)};
    *stale = record->lag > MOST_LAG ||
             (variety < FEW_DIFFER && record->variety > MANY_DIFFER && record->lead < LEAST_LEAD);
    return POSI_OK;
}

static void draw_afresh(posi_particles *self, const double *marginals, int32_t *cells)
{
    const posi_layout *layout = model_of(self)->layout;
    for (int32_t i = 0; i < self->count; i++)
        POSI_EACH (var, layout, POSI_HIDDEN)
            *cells++ = posi_index_at(uniform(self), layout->vars[var].size,
                                     marginals + posi_marginals_place(&self->marginals, var));
}

posi_status posi_particles_update(posi_particles *self, posi_stage stage, const int32_t *row,
                                  uint64_t scenario, void *belief, posi_error *err)
{
    const posi_model *model = model_of(self);
    if (stage == POSI_STAGE_SIGHT && model->layout->query_max == 0 &&
        model->first[stage] == model->first[stage + 1])
        return POSI_OK;
    int32_t *cells = (int32_t *)posi_particle(self, belief, 0);
    standing *record = standing_in(self, belief);
    self->stage = stage;
    self->row = row;
    self->scenario = scenario;
    self->draws = 0;
    POSI_TRY(POSI_GROW(self->odds, 2, err));
    POSI_TRY(posi_marginals_update(&self->marginals, stage, row, belief, err));
    for (int32_t r = 0; r < model->nrules; r++)
        self->nodes[r] = is_applied(self, &model->rules[r])
                             ? posi_hidden_part(model->layout, model->rules[r].root, row)
                             : NULL;
    memcpy(self->parents, cells, cells_size(self));
    for (int attempt = 0; attempt < (stage == POSI_STAGE_SIGHT ? 1 : ATTEMPTS); attempt++) {
        POSI_TRY(posi_poll(err));
        for (int32_t i = 0; i < self->count; i++)
            POSI_TRY(
                propose(self, i, self->children + (size_t)i * self->width, &self->weights[i], err));
        double most = posi_range_of(self->weights, self->count).high, total = 0;
        if (most == -INFINITY)
            continue;
        for (int32_t i = 0; i < self->count; i++)
            total += exp(self->weights[i] - most);
        bool stale;
        POSI_TRY(resample(self, most, total, cells, err));
        POSI_TRY(review(self, most + log(total / self->count), cells, record, &stale, err));
        if (!stale)
            return POSI_OK;
        break;
    }
    *record = (standing){0};
    draw_afresh(self, belief, cells);
    return review(self, self->marginals.log_prob, cells, record, &(bool){0}, err);
}

typedef struct {
    posi_particles *particles;
    uint64_t scenario, updates;
    void *belief;
} recalling;

static posi_status update_again(void *context, posi_stage stage, int32_t *row, posi_error *err)
{
    recalling *r = context;
    return posi_particles_update(r->particles, stage, row,
                                 posi_scenario_bits(r->scenario, ++r->updates), r->belief, err);
}

posi_status posi_particles_recall(posi_particles *self, const posi_episode *recent, int32_t *row,
                                  uint64_t scenario, void *belief, posi_error *err)
{
    int32_t *first = recent->length > 0 ? posi_episode_row(recent, 0) : row;
    POSI_TRY(posi_marginals_recall(&self->marginals, &(posi_episode){0}, first, belief, err));
    self->scenario = posi_scenario_bits(scenario, 0);
    self->draws = 0;
    *standing_in(self, belief) = (standing){0};
    draw_afresh(self, belief, (int32_t *)posi_particle(self, belief, 0));
    return posi_recall_stages(recent, row, update_again, &(recalling){self, scenario, 0, belief},
                              err);
}
