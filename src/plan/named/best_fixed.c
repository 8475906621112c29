/* best_fixed.c - The best policy that follows one sub-state. Alone, each sub-state is a Markov
 * decision process, which backward induction solves. */
#include "base/process.h"
#include "model/choice.h"
#include "model/objective.h"
#include "model/step.h"
#include "plan/named/policies.h"

#include <math.h>

#define MAX_WORK 2e9
#define TIE 1e-12

typedef struct {
    int32_t position, var;
    int32_t nsteps; /* later steps use the last one's actions */
    double value;
    int32_t actions[]; /* by step and value */
} plan;

typedef struct {
    const posi_model *model;
    int32_t *frame;
    int32_t nactions;
    double *rewards; /* by value and action, in the phase at hand */
    double *later, *now;
} induction;

bool posi_best_fixed_applies(const posi_model *model)
{
    return model->structure.independent.holds && model->structure.picked_reward.holds &&
           model->layout->query_max > 0 && !model->layout->probe && !posi_model_may_end(model);
}

static posi_status refuse(const posi_model *model, posi_error *err)
{
    const posi_structure *structure = &model->structure;
    posi_trait trait =
        structure->independent.holds ? structure->picked_reward : structure->independent;
    const char *reason = model->layout->query_max == 0 ? "it has no query"
                         : model->layout->probe ? "it probes, so no sub-state is seen exactly"
                         : !structure->independent.holds ? "its sub-states are not independent"
                         : !trait.holds ? "a reward reads more than the picked sub-state"
                                        : "an `until` can end its episodes";
    posi_fail(err, POSI_EINPUT, "best_fixed() does not apply to %s: %s", model->name, reason);
    if (!trait.holds && trait.rule >= 0 && model->rules[trait.rule].place.path)
        posi_error_note(err, "see the rule at %s:%d", model->rules[trait.rule].place.path,
                        model->rules[trait.rule].place.line);
    return err->status;
}

/* Query and pick a position; the first others fill up the query. */
static void follow(const posi_layout *layout, int32_t position, int32_t *row)
{
    int32_t others = MAX(layout->query_min, 1) - 1;
    for (int32_t i = 0; i < posi_layout_count(layout, POSI_QUERIED); i++)
        row[layout->first[POSI_QUERIED] + i] = i == position || others-- > 0;
}

static void set_case(const induction *in, const plan *p, int32_t value, int32_t action)
{
    in->frame[p->var] = value;
    posi_action_put(in->model->layout, action, in->frame);
}

static double mean_of(const posi_node *leaf, const double *values)
{
    double mean = 0;
    for (int32_t i = 0; i < leaf->count; i++)
        mean += leaf->probs[i] * values[leaf->values[i]];
    return mean;
}

static void back_up(induction *in, plan *p, int32_t step, bool new_phase)
{
    const posi_model *model = in->model;
    const posi_var *var = &model->layout->vars[p->var];
    const posi_node *next = model->rules[model->rule_of[var->link]].root;
    int32_t *actions = p->actions + (size_t)MIN(step, p->nsteps - 1) * var->size;
    in->frame[model->layout->first[POSI_STEP]] = step;
    for (int32_t value = 0; value < var->size; value++) {
        for (int32_t action = 0; action < in->nactions; action++) {
            double *reward = &in->rewards[(size_t)value * in->nactions + action];
            set_case(in, p, value, action);
            if (new_phase)
                *reward = posi_step_reward(model, in->frame);
            double total = *reward + model->layout->discount *
                                         mean_of(posi_diagram_walk(next, in->frame), in->later);
            if (action == 0 || total > in->now[value] + TIE * fabs(in->now[value])) {
                in->now[value] = total;
                actions[value] = action;
            }
        }
    }
    POSI_SWAP(in->later, in->now);
}

static posi_status plan_position(const posi_model *model, int32_t position, int32_t *frame,
                                 plan **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_structure *structure = &model->structure;
    int32_t var = posi_layout_queryable(layout, position), size = layout->vars[var].size;
    /* An endless episode is stationary in its last phase, and that part is value iteration. */
    bool endless = layout->horizon == POSI_ENDLESS;
    double nsteps = endless ? structure->phases[structure->nphases - 1] + 1 : layout->horizon;
    double total = endless ? nsteps + posi_objective_steps(layout, 1e-14) : nsteps;
    double nactions = posi_action_count(layout);
    if (total * size * nactions * posi_layout_count(layout, POSI_QUERIED) > MAX_WORK)
        return posi_fail(err, POSI_ELIMIT,
                         "best_fixed() would compare more than %g steps, values and actions",
                         MAX_WORK);
    POSI_SCRATCH(double, block, (size_t)(size * (nactions + 2)), err);
    induction in = {model, frame, (int32_t)nactions, block + 2 * size, block, block + size};
    plan *p = *out = posi_alloc(1, sizeof(plan) + sizeof(int32_t) * (size_t)nsteps * size, err);
    POSI_NEED(p);
    *p = (plan){.position = position, .var = var, .nsteps = (int32_t)nsteps};
    follow(layout, position, frame);
    POSI_EACH (pick, layout, POSI_PICK)
        frame[pick] = position;
    for (int32_t step = (int32_t)total - 1, phase = -1; step >= 0; step--) {
        POSI_TRY(posi_poll(err));
        int32_t later_phase = phase;
        phase = posi_model_phase(model, step);
        back_up(&in, p, step, phase != later_phase);
    }
    p->value = mean_of(model->rules[model->rule_of[var]].root, in.later);
    return POSI_OK;
}

static posi_status make_plan(const posi_model *model, plan **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    if (!posi_best_fixed_applies(model))
        return refuse(model, err);
    posi_auto plan *best = NULL;
    POSI_SCRATCH(int32_t, frame, layout->nvars, err);
    for (int32_t var = 0; var < layout->nvars; var++) {
        int32_t rule = model->rule_of[var];
        frame[var] = rule >= 0 && model->rules[rule].stage == POSI_STAGE_MOVE ? POSI_UNSEEN : 0;
    }
    for (int32_t position = 0; position < posi_layout_count(layout, POSI_QUERIED); position++) {
        posi_auto plan *p = NULL;
        POSI_TRY(plan_position(model, position, frame, &p, err));
        if (!best || p->value > best->value + TIE * fabs(best->value)) {
            posi_free(best);
            best = g_steal_pointer(&p);
        }
    }
    *out = g_steal_pointer(&best);
    return POSI_OK;
}

posi_status posi_best_fixed_value(const posi_model *model, double *value, posi_error *err)
{
    posi_auto plan *best = NULL;
    POSI_TRY(make_plan(model, &best, err));
    *value = best->value;
    return POSI_OK;
}

static const plan *plan_of(const posi_player *player)
{
    return player->policy->model ? player->policy->data : player->state;
}

static posi_status open_fixed(posi_player *player, posi_error *err)
{
    if (!player->model)
        return posi_fail(err, POSI_EINPUT,
                         "a learner cannot see the true model, so write best_fixed(estimate)");
    plan *made = NULL;
    if (!player->policy->model)
        POSI_TRY(make_plan(player->model, &made, err));
    player->state = made;
    return POSI_OK;
}

static void close_fixed(posi_player *player)
{
    posi_free(player->state);
}

static posi_status query(posi_player *player, G_GNUC_UNUSED void *memory, int32_t *row,
                         G_GNUC_UNUSED posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    follow(player->layout, plan_of(player)->position, row);
    return POSI_OK;
}

static posi_status act(posi_player *player, G_GNUC_UNUSED void *memory, int32_t *row,
                       posi_chooser *chooser, G_GNUC_UNUSED posi_error *err)
{
    const posi_layout *layout = player->layout;
    const plan *p = plan_of(player);
    /* An exploring learner may have changed the query. */
    if (row[p->var] == POSI_UNSEEN) {
        posi_choice_draw(layout, POSI_ACT, row, chooser);
        return POSI_OK;
    }
    size_t step = MIN(row[layout->first[POSI_STEP]], p->nsteps - 1);
    POSI_EACH (pick, layout, POSI_PICK)
        row[pick] = p->position;
    posi_action_put(layout, p->actions[step * layout->vars[p->var].size + row[p->var]], row);
    return POSI_OK;
}

static posi_status value_in(const posi_policy *policy, const posi_model *model, bool *found,
                            double *value, posi_error *err)
{
    *found = !policy->model || policy->model == model;
    if (!policy->model)
        return posi_best_fixed_value(model, value, err);
    if (*found)
        *value = ((const plan *)policy->data)->value;
    return POSI_OK;
}

static const posi_policy_type fixed_type = {.name = "best_fixed",
                                            .open = open_fixed,
                                            .close = close_fixed,
                                            .query = query,
                                            .act = act,
                                            .value = value_in,
                                            .save = posi_policy_save_nothing,
                                            .destroy = posi_free};

posi_status posi_policy_best_fixed(const posi_model *model, posi_policy **out, posi_error *err)
{
    plan *made = NULL;
    if (model)
        POSI_TRY(make_plan(model, &made, err));
    return posi_policy_new(&fixed_type, model, made, out, err);
}
