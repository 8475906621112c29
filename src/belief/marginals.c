/* marginals.c - Bayes' rule on each sub-state's own distribution, one rule at a time. */
#include "belief/marginals.h"

#include "belief/cases.h"
#include "model/row.h"
#include "model/step.h"

/* The share of a distribution that is spread evenly, where it made a sight impossible. */
#define BLUR 1e-3
#define LEAST_CHANCE 1e-300

static bool involves(const int32_t *vars, int32_t count, const bool *flags)
{
    for (int32_t i = 0; i < count; i++)
        if (flags[vars[i]])
            return true;
    return false;
}

/* What tells only of the present state goes before the hidden x', which then profit by it. */
static posi_status order_rules(posi_marginals *self, posi_error *err)
{
    const posi_model *model = self->flows.model;
    const posi_layout *layout = model->layout;
    POSI_SCRATCH(bool, later, (size_t)layout->nvars, err);
    POSI_SCRATCH(bool, is_late, (size_t)model->nrules + 1, err);
    POSI_EACH (var, layout, POSI_NEXT_HIDDEN)
        later[var] = true;
    for (int32_t r = 0; r < model->nrules; r++) {
        const posi_rule *rule = &model->rules[r];
        is_late[r] = involves(rule->reads, rule->nreads, later) ||
                     involves(rule->targets, rule->ntargets, later);
        for (int32_t t = 0; is_late[r] && t < rule->ntargets; t++)
            later[rule->targets[t]] = rule->targets[t] >= layout->first[POSI_HIDDEN];
    }
    int32_t count = 0;
    for (int late = 0; late < 2; late++)
        for (int32_t r = 0; r < model->nrules; r++)
            if (is_late[r] == late && model->rules[r].stage != POSI_STAGE_REWARD)
                self->order[count++] = r;
    self->order[count] = -1;
    return POSI_OK;
}

posi_status posi_marginals_init(posi_marginals *self, const posi_model *model, posi_error *err)
{
    posi_arena *arena = &self->flows.arena;
    POSI_TRY(posi_flows_init(&self->flows, model, err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->field, posi_field_size(&self->flows), err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->priors, posi_field_size(&self->flows), err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->slopes, posi_field_size(&self->flows), err));
    POSI_TRY(POSI_ARENA_NEW(arena, self->order, model->nrules + 1, err));
    return order_rules(self, err);
}

void posi_marginals_clear(posi_marginals *self)
{
    posi_flows_clear(&self->flows);
}

double posi_marginals_work(const posi_marginals *self)
{
    const posi_model *model = self->flows.model;
    double work = 30.0 * (double)posi_marginals_size(self);
    for (int32_t r = model->first[POSI_STAGE_SIGHT]; r < model->first[POSI_STAGE_REWARD]; r++)
        work += 40 + 20.0 * model->rules[r].nreads;
    return work;
}

static int32_t size_of(const posi_marginals *self, int32_t var)
{
    return self->flows.offsets[var + 1] - self->flows.offsets[var];
}

static void blur(posi_marginals *self, const posi_circuit *circuit)
{
    for (int32_t i = 0; i < circuit->nvars; i++) {
        double *probs = self->field + self->flows.offsets[circuit->vars[i]];
        for (int32_t k = 0, size = size_of(self, circuit->vars[i]); k < size; k++)
            probs[k] += BLUR * (1.0 / size - probs[k]);
    }
}

/* The likelihood is linear in each variable's distribution, so its slopes give the posterior. */
static void condition(posi_marginals *self, const posi_circuit *circuit)
{
    const posi_flows *flows = &self->flows;
    for (int32_t i = 0; i < circuit->nvars; i++)
        posi_fill(self->slopes + flows->offsets[circuit->vars[i]], size_of(self, circuit->vars[i]),
                  0);
    double total =
        posi_circuit_pull(circuit, self->field, flows->masses, false, flows->values, self->slopes);
    for (int32_t i = 0; i < circuit->nvars; i++) {
        int32_t offset = flows->offsets[circuit->vars[i]], size = size_of(self, circuit->vars[i]);
        double *probs = self->field + offset, *joint = self->slopes + offset;
        double base = total - posi_dot(probs, joint, size), sum = 0;
        for (int32_t k = 0; k < size; k++)
            sum += joint[k] = probs[k] * MAX(base + joint[k], 0);
        for (int32_t k = 0; sum > 0 && k < size; k++)
            probs[k] = joint[k] / sum;
    }
}

/* The masses are those of the rule's circuit. Without a row, every entry counts. */
static void draw_hidden(posi_marginals *self, const posi_rule *rule, const posi_circuit *circuit,
                        const int32_t *row)
{
    const posi_layout *layout = self->flows.model->layout;
    const double *masses = self->flows.masses + circuit->ngates;
    for (int32_t t = 0; t < rule->ntargets; t++) {
        int32_t var = rule->targets[t], size = size_of(self, var);
        if (var < layout->first[POSI_HIDDEN])
            continue;
        double *probs = self->field + self->flows.offsets[var], sum = 0;
        posi_fill(probs, size, 0);
        for (int32_t i = 0; i < circuit->nleaves; i++) {
            const posi_node *leaf = circuit->leaves[i];
            const int32_t *values = leaf->values;
            for (int32_t e = 0; e < leaf->count; e++, values += leaf->width) {
                double mass = !row || posi_entry_fits(layout, rule, values, row)
                                  ? masses[i] * leaf->probs[e]
                                  : 0;
                probs[values[t]] += mass;
                sum += mass;
            }
        }
        double *priors = self->priors + self->flows.offsets[var], scale = 1 / sum;
        for (int32_t k = 0; k < size; k++)
            priors[k] = probs[k] *= scale;
    }
}

static posi_status apply(posi_marginals *self, const posi_rule *rule, const int32_t *row,
                         posi_error *err)
{
    const posi_layout *layout = self->flows.model->layout;
    const posi_node *node = posi_hidden_part(layout, rule->root, row);
    if (posi_rule_keeps(layout, rule, node)) {
        const double *from = self->field + self->flows.offsets[node->var];
        for (int32_t k = 0, to = self->flows.offsets[rule->targets[0]]; k < node->count; k++)
            self->priors[to + k] = self->field[to + k] = from[k];
        return POSI_OK;
    }
    int32_t nseen = 0;
    for (int32_t t = 0; t < rule->ntargets; t++)
        nseen += rule->targets[t] < layout->first[POSI_HIDDEN];
    bool tells = nseen > 0 || rule->ntargets == 0, possible = false;
    if (node->var == POSI_LEAF && nseen == rule->ntargets && !self->scoring)
        return POSI_OK;
    const posi_circuit *circuit;
    POSI_TRY(posi_flows_circuit(&self->flows, node, &circuit, err));
    double *masses = self->flows.masses, *likelihoods = self->flows.values + circuit->ngates;
    for (int32_t i = 0; tells && i < circuit->nleaves; i++)
        likelihoods[i] = posi_leaf_likelihood(layout, rule, circuit->leaves[i], row);
    for (int attempt = 0; attempt <= tells && !possible; attempt++) {
        if (attempt > 0)
            blur(self, circuit);
        posi_circuit_push(circuit, self->field, masses);
        double chance =
            tells ? posi_dot(masses + circuit->ngates, likelihoods, circuit->nleaves) : 0;
        possible = chance > LEAST_CHANCE;
        if (self->scoring && tells && attempt == 0)
            self->log_prob += log(MAX(chance, LEAST_CHANCE));
    }
    if (nseen < rule->ntargets)
        draw_hidden(self, rule, circuit, possible ? row : NULL);
    if (possible)
        condition(self, circuit);
    return POSI_OK;
}

posi_status posi_marginals_update(posi_marginals *self, posi_stage stage, const int32_t *row,
                                  double *belief, posi_error *err)
{
    const posi_model *model = self->flows.model;
    const posi_layout *layout = model->layout;
    self->log_prob = 0;
    if (stage == POSI_STAGE_SIGHT && layout->query_max == 0 &&
        model->first[stage] == model->first[stage + 1])
        return POSI_OK;
    size_t bytes = posi_marginals_size(self) * sizeof *belief;
    memcpy(self->field + posi_field_start(&self->flows, POSI_HIDDEN), belief, bytes);
    if (stage == POSI_STAGE_SIGHT) {
        POSI_EACH (bit, layout, POSI_QUERIED) {
            int32_t shown = posi_row_shown(layout, row, bit);
            if (shown >= 0 && self->scoring)
                self->log_prob +=
                    log(MAX(self->field[self->flows.offsets[shown] + row[shown]], LEAST_CHANCE));
            if (shown >= 0)
                posi_field_fix(&self->flows, shown, row[shown], self->field);
        }
    }
    if (stage == POSI_STAGE_MOVE) {
        for (const int32_t *r = self->order + model->first[stage]; *r >= 0; r++)
            POSI_TRY(apply(self, &model->rules[*r], row, err));
    } else {
        POSI_EACH_RULE (rule, model, stage)
            POSI_TRY(apply(self, rule, row, err));
    }
    posi_kind now = stage == POSI_STAGE_MOVE ? POSI_NEXT_HIDDEN : POSI_HIDDEN;
    memcpy(belief, self->field + posi_field_start(&self->flows, now), bytes);
    return POSI_OK;
}
