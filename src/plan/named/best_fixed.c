/* best_fixed.c - The best policy that follows one sub-state. Alone, each sub-state is a Markov
 * decision process, which backward induction solves; or policy iteration, for its average. */
#include "base/chain.h"
#include "base/process.h"
#include "model/choice.h"
#include "model/objective.h"
#include "model/step.h"
#include "plan/named/policies.h"

#include <math.h>

#define MAX_WORK 2e9
#define TIE 1e-12
/* Of the amounts at hand: policy iteration ignores a smaller improvement, as rounding. */
#define ROUNDING 1e-11
enum { MAX_ITERATIONS = 1000 };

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
    double *rewards; /* by value and action, in the phase at hand; -inf where that is illegal */
    double *later, *now;
    double *later_gains, *gains; /* for the average; the two above are then biases */
} induction;

/* Whether the followed sub-state and the step settle all that is legal. */
static bool allows_suit(const posi_layout *layout)
{
    return !posi_choice_reads(layout, POSI_QUERY, POSI_VISIBLE) &&
           !posi_choice_reads(layout, POSI_ACT, POSI_VISIBLE) &&
           !posi_choice_reads(layout, POSI_ACT, POSI_EMIT) &&
           (layout->query_max <= 1 || !(posi_choice_reads(layout, POSI_ACT, POSI_QUERIED) ||
                                        posi_choice_reads(layout, POSI_ACT, POSI_HIDDEN)));
}

bool posi_best_fixed_applies(const posi_model *model)
{
    return model->structure.independent.holds && model->structure.picked_reward.holds &&
           model->layout->query_max > 0 && !model->layout->probe && !posi_model_may_end(model) &&
           allows_suit(model->layout);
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
                         : posi_model_may_end(model)
                             ? "an `until` can end its episodes"
                             : "its allows read more than the sub-state that it would follow";
    posi_fail(err, POSI_EINPUT, "best_fixed() does not apply to %s: %s", model->name, reason);
    if (!trait.holds && trait.rule >= 0 && model->rules[trait.rule].place.path)
        posi_error_note(err, "see the rule at %s:%d", model->rules[trait.rule].place.path,
                        model->rules[trait.rule].place.line);
    return err->status;
}

/* Query a position, with as few others as can be. False if no legal query has it. */
static bool follow(const posi_layout *layout, int32_t position, int32_t *row)
{
    int32_t others = MAX(layout->query_min, 1) - 1, own = layout->first[POSI_QUERIED] + position;
    if (!posi_choice_is_limited(layout, POSI_QUERY)) {
        POSI_EACH (bit, layout, POSI_QUERIED)
            row[bit] = bit == own || others-- > 0;
        return true;
    }
    const double wanted[] = {0, layout->query_max}, unwanted[] = {0, -1};
    g_autofree const double **gains = g_new0(const double *, layout->first[POSI_ACTION]);
    POSI_EACH (bit, layout, POSI_QUERIED)
        gains[bit] = bit == own ? wanted : unwanted;
    posi_choice_maximise(layout, POSI_QUERY, gains, row);
    return row[own];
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

static const posi_node *move_of(const induction *in, const plan *p, int32_t value, int32_t action)
{
    const posi_model *model = in->model;
    set_case(in, p, value, action);
    return posi_diagram_walk(model->rules[model->rule_of[model->layout->vars[p->var].link]].root,
                             in->frame);
}

/* Read the rewards of the frame's step. False if the allows keep the plan from its sub-state. */
static bool enter_phase(induction *in, const plan *p)
{
    const posi_layout *layout = in->model->layout;
    bool possible = follow(layout, p->position, in->frame);
    for (int32_t value = 0; possible && value < layout->vars[p->var].size; value++) {
        possible = false;
        for (int32_t action = 0; action < in->nactions; action++) {
            set_case(in, p, value, action);
            bool legal = posi_choice_is_legal(layout, POSI_ACT, in->frame);
            in->rewards[(size_t)value * in->nactions + action] =
                legal ? posi_step_reward(in->model, in->frame) : -INFINITY;
            possible |= legal;
        }
    }
    return possible;
}

static void back_up(induction *in, const plan *p, int32_t *actions)
{
    for (int32_t value = 0; value < in->model->layout->vars[p->var].size; value++) {
        in->now[value] = -INFINITY;
        for (int32_t action = 0; action < in->nactions; action++) {
            double total =
                in->rewards[(size_t)value * in->nactions + action] +
                in->model->layout->discount * mean_of(move_of(in, p, value, action), in->later);
            if (in->now[value] == -INFINITY ||
                total > in->now[value] + TIE * fabs(in->now[value])) {
                in->now[value] = total;
                actions[value] = action;
            }
        }
    }
    POSI_SWAP(in->later, in->now);
}

/* For the average: replace each action by one with a higher gain or, failing that, a higher bias.
 * Say whether any changed. */
static bool improve(induction *in, const plan *p, int32_t *actions)
{
    double scale = posi_model_largest_reward(in->model);
    bool changed = false;
    for (int32_t value = 0; value < in->model->layout->vars[p->var].size; value++) {
        double best_gain = -INFINITY, best_total = -INFINITY;
        for (int32_t i = 0, held = actions[value]; i < in->nactions; i++) {
            int32_t action = (held + i) % in->nactions;
            const posi_node *move = move_of(in, p, value, action);
            double gain = mean_of(move, in->later_gains);
            double total =
                in->rewards[(size_t)value * in->nactions + action] + mean_of(move, in->later);
            bool better = gain > best_gain + ROUNDING * scale ||
                          (gain >= best_gain - ROUNDING * scale &&
                           total > best_total + ROUNDING * (scale + fabs(total)));
            if (total == -INFINITY || !better)
                continue;
            best_gain = gain;
            best_total = total;
            actions[value] = action;
            changed |= i > 0;
        }
        in->gains[value] = best_gain;
        in->now[value] = best_total - best_gain;
    }
    POSI_SWAP(in->later, in->now);
    POSI_SWAP(in->later_gains, in->gains);
    return changed;
}

static posi_status evaluate(induction *in, const plan *p, const int32_t *actions,
                            posi_budget *budget, posi_error *err)
{
    g_auto(posi_chain) chain = {0};
    for (int32_t value = 0; value < in->model->layout->vars[p->var].size; value++) {
        const posi_node *move = move_of(in, p, value, actions[value]);
        for (int32_t i = 0; i < move->count; i++)
            POSI_TRY(posi_chain_link(&chain, move->values[i], move->probs[i], err));
        POSI_TRY(posi_chain_add(&chain, 0, err));
        in->now[value] = in->rewards[(size_t)value * in->nactions + actions[value]];
    }
    return posi_chain_solve(&chain, 1, in->now, budget, in->later_gains, in->later, err);
}

/* Howard's policy iteration, for chains with several closed classes too. */
static posi_status iterate(induction *in, const plan *p, int32_t *actions, posi_error *err)
{
    posi_budget budget = posi_budget_new(MAX_WORK, INFINITY);
    improve(in, p, actions);
    for (int32_t i = 0; i < MAX_ITERATIONS; i++) {
        POSI_TRY(evaluate(in, p, actions, &budget, err));
        if (!improve(in, p, actions))
            return POSI_OK;
    }
    return posi_fail(err, POSI_ELIMIT, "rounding keeps best_fixed() from settling");
}

/* The plan is worth -inf if the allows rule it out. */
static posi_status plan_position(const posi_model *model, int32_t position, int32_t *frame,
                                 plan **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    const posi_structure *structure = &model->structure;
    int32_t var = posi_layout_queryable(layout, position), size = layout->vars[var].size;
    /* An endless episode is stationary in its last phase, and that part is value iteration. */
    bool endless = layout->horizon == POSI_ENDLESS;
    double nsteps = endless ? structure->phases[structure->nphases - 1] + 1 : layout->horizon;
    bool average = posi_objective_is_average(model);
    double total = endless && !average ? nsteps + posi_objective_steps(layout, 1e-14) : nsteps;
    double nactions = posi_action_count(layout);
    if (total * size * nactions * posi_layout_count(layout, POSI_QUERIED) > MAX_WORK)
        return posi_fail(err, POSI_ELIMIT,
                         "best_fixed() would compare more than %g steps, values and actions",
                         MAX_WORK);
    POSI_SCRATCH(double, block, (size_t)(size * (nactions + 4)), err);
    induction in = {model, frame,        (int32_t)nactions, block + 4 * size,
                    block, block + size, block + 2 * size,  block + 3 * size};
    plan *p = *out = posi_alloc(1, sizeof(plan) + sizeof(int32_t) * (size_t)nsteps * size, err);
    POSI_NEED(p);
    *p = (plan){.position = position, .var = var, .nsteps = (int32_t)nsteps, .value = -INFINITY};
    POSI_EACH (pick, layout, POSI_PICK)
        frame[pick] = position;
    for (int32_t step = (int32_t)total - 1, phase = -1; step >= 0; step--) {
        POSI_TRY(posi_poll(err));
        int32_t later_phase = phase;
        phase = posi_model_phase(model, step);
        frame[layout->first[POSI_STEP]] = step;
        if (phase != later_phase && !enter_phase(&in, p))
            return POSI_OK;
        int32_t *actions = p->actions + (size_t)MIN(step, p->nsteps - 1) * size;
        if (!average)
            back_up(&in, p, actions);
        else if (later_phase < 0)
            POSI_TRY(iterate(&in, p, actions, err));
        else
            improve(&in, p, actions);
    }
    p->value = mean_of(model->rules[model->rule_of[var]].root, average ? in.later_gains : in.later);
    return POSI_OK;
}

/* NULL if the allows rule out every plan. */
static posi_status find_plan(const posi_model *model, plan **out, posi_error *err)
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
        if (p->value > (best ? best->value + TIE * fabs(best->value) : -INFINITY)) {
            posi_free(best);
            best = g_steal_pointer(&p);
        }
    }
    *out = g_steal_pointer(&best);
    return POSI_OK;
}

static posi_status make_plan(const posi_model *model, plan **out, posi_error *err)
{
    POSI_TRY(find_plan(model, out, err));
    return *out ? POSI_OK
                : posi_fail(err, POSI_EINPUT,
                            "best_fixed() does not apply to %s: its allows let no sub-state be "
                            "queried and picked at every step",
                            model->name);
}

posi_status posi_best_fixed_value(const posi_model *model, double *value, posi_error *err)
{
    posi_auto plan *best = NULL;
    POSI_TRY(find_plan(model, &best, err));
    *value = best ? best->value : NAN;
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
    follow(player->model->layout, plan_of(player)->position, row);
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
                                            .takes_over = true,
                                            .destroy = posi_free};

posi_status posi_policy_best_fixed(const posi_model *model, posi_policy **out, posi_error *err)
{
    plan *made = NULL;
    if (model)
        POSI_TRY(make_plan(model, &made, err));
    return posi_policy_new(&fixed_type, model, made, out, err);
}
