/* keeper.c - Choose between an exact belief and particles, and hide the difference. */
#include "belief/keeper.h"

#include "base/mass.h"
#include "belief/recall.h"
#include "model/choice.h"
#include "model/row.h"

/* Groups up to this size are always kept exactly. */
#define FEW_VALUES 4096
#define TRIAL_WORK 2e9
enum { TRIAL_STEPS = 3 };

/* Fail with POSI_ELIMIT if a few steps of random play are too much work for the filter. */
static posi_status try_filter(posi_filter *filter, const posi_layout *layout, posi_error *err)
{
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(0, 0, &rng, err));
    POSI_SCRATCH(double, belief, posi_filter_size(filter) + 1, err);
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    posi_chooser chooser = {.rng = rng};
    double log_prob;
    posi_row_open(layout, 0, NULL, row);
    POSI_TRY(posi_filter_update(filter, POSI_STAGE_START, row, &chooser, belief, &log_prob, err));
    while (row[0] < MIN(TRIAL_STEPS, layout->horizon) && row[layout->first[POSI_ENDED]] <= 0) {
        posi_choice_draw(layout, POSI_QUERY, row, &chooser);
        POSI_TRY(
            posi_filter_update(filter, POSI_STAGE_SIGHT, row, &chooser, belief, &log_prob, err));
        posi_choice_draw(layout, POSI_ACT, row, &chooser);
        POSI_TRY(
            posi_filter_update(filter, POSI_STAGE_MOVE, row, &chooser, belief, &log_prob, err));
        if (row[layout->first[POSI_ENDED]] <= 0)
            posi_row_shift(layout, row);
    }
    return POSI_OK;
}

posi_status posi_quick_filter_new(const posi_model *model, double most, posi_filter **out,
                                  posi_error *err)
{
    const posi_group *largest = &model->structure.groups[model->structure.ngroups];
    for (const posi_group *g = model->structure.groups; g->nstates > 0; g++)
        largest = g->nstates > 1 && g->size > largest->size ? g : largest;
    g_autoptr(posi_filter) filter = NULL;
    posi_budget budget = posi_budget_new(TRIAL_WORK, INFINITY);
    POSI_TRY(posi_filter_new(model, &filter, err));
    posi_filter_charge(filter, &budget);
    posi_status status = largest->size > most         ? POSI_ELIMIT
                         : largest->size > FEW_VALUES ? try_filter(filter, model->layout, err)
                                                      : POSI_OK;
    if (status == POSI_ELIMIT)
        return posi_fail(
            err, status,
            "the belief about %s and the %d sub-states tied to it is too slow to update",
            model->layout->vars[largest->vars[0]].name, largest->nstates - 1);
    POSI_TRY(status);
    posi_filter_charge(filter, NULL);
    *out = g_steal_pointer(&filter);
    return POSI_OK;
}

posi_status posi_keeper_init(posi_keeper *self, const posi_model *model, int32_t particles,
                             double most, posi_error *err)
{
    self->model = model;
    if (particles == 0)
        POSI_TRY(posi_budget_forgive(posi_quick_filter_new(model, most, &self->filter, err), err));
    if (self->filter) {
        self->size = posi_tracked_size(self->filter);
        self->work = posi_filter_work(self->filter);
        return POSI_OK;
    }
    self->count = particles > 0 ? particles : POSI_USUAL_PARTICLES;
    POSI_TRY(posi_particles_new(model, self->count, &self->particles, err));
    self->size = posi_particles_size(self->particles);
    self->work = posi_particles_work(self->particles);
    return POSI_OK;
}

void posi_keeper_clear(posi_keeper *self)
{
    posi_filter_free(self->filter);
    posi_particles_free(self->particles);
}

static posi_status draw_scenario(const posi_chooser *chooser, uint64_t *scenario, posi_error *err)
{
    if (!chooser->rng)
        return posi_fail(err, POSI_ELIMIT, "a policy that keeps particles can only be simulated");
    *scenario = (uint64_t)gsl_rng_get(chooser->rng) << 32;
    *scenario ^= gsl_rng_get(chooser->rng);
    return POSI_OK;
}

posi_status posi_keeper_track(posi_keeper *self, posi_stage stage, void *memory, int32_t *row,
                              posi_chooser *chooser, posi_error *err)
{
    if (self->filter)
        return posi_filter_track(self->filter, stage, memory, row, err);
    uint64_t scenario = 0;
    POSI_TRY(draw_scenario(chooser, &scenario, err));
    return posi_particles_update(self->particles, stage, row, scenario, memory, err);
}

posi_status posi_keeper_recall(posi_keeper *self, const posi_episode *recent, int32_t *row,
                               void *memory, posi_chooser *chooser, posi_error *err)
{
    if (self->filter)
        return posi_filter_recall(self->filter, recent, row, memory, err);
    uint64_t scenario = 0;
    POSI_TRY(draw_scenario(chooser, &scenario, err));
    return posi_particles_recall(self->particles, recent, row, scenario, memory, err);
}

void posi_keeper_marginal(const posi_keeper *self, const void *memory, int32_t var, double *probs)
{
    const posi_layout *layout = self->model->layout;
    if (self->filter) {
        posi_filter_marginal(self->filter, ((const posi_tracked *)memory)->belief, var, probs);
        return;
    }
    posi_fill(probs, layout->vars[var].size, 0);
    for (int32_t i = 0; i < self->count; i++)
        probs[posi_particle(self->particles, memory, i)[var - layout->first[POSI_HIDDEN]]]++;
    posi_divide(probs, layout->vars[var].size, self->count);
}

void posi_keeper_draw(const posi_keeper *self, const void *memory, uint64_t scenario,
                      int32_t *frame)
{
    const posi_layout *layout = self->model->layout;
    if (self->particles) {
        int32_t number = (int32_t)(posi_scenario_uniform(scenario, 0) * self->count);
        posi_copy_cells(frame + layout->first[POSI_HIDDEN],
                        posi_particle(self->particles, memory, number),
                        posi_layout_count(layout, POSI_HIDDEN));
        return;
    }
    const double *masses = ((const posi_tracked *)memory)->belief;
    uint64_t draws = 0;
    for (const posi_group *g = self->model->structure.groups; g->nstates > 0;
         masses += (size_t)g++->size) {
        double rest = posi_scenario_uniform(scenario, draws++);
        int32_t state = 0;
        for (int32_t s = 0; s < (int32_t)g->size && rest >= 0; s++) {
            state = masses[s] != 0 ? s : state;
            rest -= posi_mass_plain(masses[s]);
        }
        for (int32_t i = g->nstates - 1; i >= 0; state /= layout->vars[g->vars[i--]].size)
            frame[g->vars[i]] = state % layout->vars[g->vars[i]].size;
    }
}
