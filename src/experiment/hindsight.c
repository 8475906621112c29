/* hindsight.c - Replay each single choice; or, where the reward is a sum over the parts of a
 * choice, add up what each part would have earned, and replay only the best. */
#include "experiment/hindsight.h"

#include "base/process.h"
#include "model/mean_reward.h"
#include "model/measures.h"
#include "model/row.h"
#include "plan/large/policies.h"

/* Rules that may be walked, in replaying all the choices. */
static const double MOST_WORK = 2e9;

static posi_status create(const posi_learner *learner, G_GNUC_UNUSED const posi_task *task,
                          void **state, G_GNUC_UNUSED posi_error *err)
{
    *state = (void *)&learner->settings;
    return POSI_OK;
}

static posi_status plan(void *state, G_GNUC_UNUSED int64_t k, posi_offer *offer,
                        G_GNUC_UNUSED posi_error *err)
{
    offer->policy = *(posi_policy **)state;
    return POSI_OK;
}

static posi_status update(G_GNUC_UNUSED void *state, G_GNUC_UNUSED const posi_episode *episode,
                          G_GNUC_UNUSED posi_error *err)
{
    return POSI_OK;
}

static posi_status recommend(void *state, posi_recommendation *recommendation,
                             G_GNUC_UNUSED posi_error *err)
{
    *recommendation = (posi_recommendation){.count = 1, .policies = state};
    return POSI_OK;
}

static void destroy(G_GNUC_UNUSED void *state)
{
}

/* Its settings are its policy. */
static const posi_learner_type single_choice = {.name = "a single choice",
                                                .create = create,
                                                .plan = plan,
                                                .update = update,
                                                .recommend = recommend,
                                                .destroy = destroy};

/* Keep the earnings of the row's choice, if they are the most so far. */
static posi_status replay(const posi_run *given, const int32_t *row, posi_comparators *best,
                          posi_error *err)
{
    const posi_points *points = given->points;
    g_autoptr(posi_policy) policy = NULL;
    posi_auto posi_outcome *outcome =
        posi_alloc(1, posi_outcome_size(points->count, posi_measure_count(given->model)), err);
    POSI_NEED(outcome);
    POSI_TRY(posi_policy_repeated(given->model, row, &policy, err));
    posi_learner learner = {&single_choice, (char *)single_choice.name, .settings = policy};
    posi_run run = {.learner = &learner,
                    .model = given->model,
                    .points = points,
                    .every = 1,
                    .trace = given->trace,
                    .seed = given->seed};
    POSI_TRY(posi_run_play(&run, NULL, outcome, NULL, err));
    double mean = -outcome->regret[points->count - 1] / (double)posi_points_last(points);
    if (mean <= best->lower)
        return POSI_OK;
    best->lower = best->upper = mean;
    for (int32_t i = 0; i < points->count; i++)
        best->hindsight[i] = -outcome->regret[i];
    return POSI_OK;
}

typedef struct {
    const posi_run *run;
    const posi_node **terms;
    int32_t *chosen; /* by term: the choice variable that it reads; or the step, if none */
    double **gains;  /* by variable and value */
    int32_t *frame;
} tally;

/* False if a term needs more than the row and one choice. */
static bool add_row(const tally *t, const int32_t *row, int32_t step, double weight)
{
    const posi_model *model = t->run->model;
    const posi_layout *layout = model->layout;
    t->frame[0] = step;
    posi_row_copy(layout, POSI_VISIBLE, POSI_VISIBLE, row, t->frame);
    posi_row_copy(layout, POSI_HIDDEN, POSI_HIDDEN, row, t->frame);
    for (int32_t i = 0; i < model->first[POSI_STAGE_UNTIL] - model->first[POSI_STAGE_REWARD]; i++) {
        int32_t var = t->chosen[i];
        if (var == 0)
            continue;
        for (t->frame[var] = 0; t->frame[var] < layout->vars[var].size; t->frame[var]++) {
            const posi_node *leaf = posi_diagram_walk(t->terms[i], t->frame);
            if (leaf->var != POSI_LEAF)
                return false;
            t->gains[var][t->frame[var]] += weight * leaf->mean;
        }
        t->frame[var] = POSI_UNSEEN;
    }
    return true;
}

static posi_status add_trace(const tally *t, bool *separable, posi_error *err)
{
    const posi_run *run = t->run;
    bool unbroken = posi_objective_is_average(run->model);
    int64_t length = posi_points_last(run->points);
    for (int64_t k = 0; k < (unbroken ? 1 : length) && *separable; k++) {
        const posi_episode *piece = &run->trace.pieces[k];
        int64_t steps = unbroken ? length : MIN(piece->length, run->model->layout->horizon);
        double weight = 1;
        for (int32_t step = 0; step < steps && *separable; step++) {
            POSI_TRY(posi_poll(err));
            *separable = add_row(t, posi_episode_row(piece, step), step, weight);
            weight *= run->model->layout->discount;
        }
    }
    return POSI_OK;
}

/* Whether the best query and the best act can be had one after the other. */
static posi_status find_chosen(const tally *t, posi_arena *arena, bool *separable, posi_error *err)
{
    const posi_model *model = t->run->model;
    const posi_layout *layout = model->layout;
    bool read[POSI_KINDS] = {false};
    for (int32_t i = 0; i < model->first[POSI_STAGE_UNTIL] - model->first[POSI_STAGE_REWARD]; i++) {
        g_auto(posi_listing) list = {0};
        POSI_TRY(posi_diagram_nodes(t->terms[i], &list.nodes, &list.count, err));
        for (int32_t n = 0; n < list.count; n++) {
            int32_t var = list.nodes[n]->var;
            if (var <= 0 || var >= layout->first[POSI_VISIBLE])
                continue;
            t->chosen[i] = var;
            read[layout->vars[var].kind] = true;
            if (!t->gains[var])
                POSI_TRY(POSI_ARENA_NEW(arena, t->gains[var], layout->vars[var].size, err));
        }
    }
    *separable = !posi_model_may_end(model) && !(read[POSI_PICK] && read[POSI_QUERIED]) &&
                 !(read[POSI_PICK] && (layout->legality || layout->query_min == 0));
    for (posi_kind kind = 0; kind < POSI_KINDS; kind++)
        *separable &= !posi_choice_reads(layout, POSI_QUERY, kind) &&
                      !posi_choice_reads(layout, POSI_ACT, kind);
    return POSI_OK;
}

static posi_status choose_by_parts(const posi_run *run, int32_t *row, bool *separable,
                                   posi_error *err)
{
    const posi_model *model = run->model;
    const posi_layout *layout = model->layout;
    g_autoptr(posi_forest) forest = NULL;
    g_auto(posi_arena) arena = {0};
    tally t = {.run = run};
    POSI_TRY(posi_forest_new(&forest, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, t.terms, model->nrules, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, t.chosen, model->nrules, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, t.gains, layout->nvars, err));
    POSI_TRY(POSI_ARENA_NEW(&arena, t.frame, layout->nvars, err));
    posi_unset_all(t.frame, layout->nvars);
    POSI_TRY(posi_mean_rewards(model, true, forest, t.terms, err));
    POSI_TRY(find_chosen(&t, &arena, separable, err));
    POSI_TRY(add_trace(&t, separable, err));
    if (!*separable)
        return POSI_OK;
    /* The query has only to hold the best pick. */
    POSI_EACH (pick, layout, POSI_PICK)
        POSI_EACH (bit, layout, POSI_QUERIED)
            if (t.gains[pick]) {
                POSI_TRY(POSI_ARENA_NEW(&arena, t.gains[bit], 2, err));
                t.gains[bit][1] = t.gains[pick][bit - layout->first[POSI_QUERIED]];
            }
    posi_choice_maximise(layout, POSI_QUERY, (const double *const *)t.gains, row);
    posi_choice_maximise(layout, POSI_ACT, (const double *const *)t.gains, row);
    return POSI_OK;
}

static posi_status check_work(const posi_run *run, posi_error *err)
{
    const posi_layout *layout = run->model->layout;
    double choices =
        posi_choice_count(layout, POSI_QUERY, NULL) * posi_choice_count(layout, POSI_ACT, NULL);
    double rows = 0;
    for (int64_t k = 0; k < run->trace.count; k++)
        rows += run->trace.pieces[k].length;
    if (choices * rows * run->model->nrules <= MOST_WORK)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT,
              "%s has %.3g single choices, too many to replay each for the best in hindsight",
              run->model->name, choices);
    return posi_error_note(err, "give another comparator with `optimum =`");
}

posi_status posi_hindsight_find(const posi_run *run, posi_comparators *out, posi_error *err)
{
    const posi_layout *layout = run->model->layout;
    bool separable;
    POSI_SCRATCH(int32_t, row, layout->width, err);
    posi_unset_all(row, layout->width);
    *out = (posi_comparators){.source = POSI_IN_HINDSIGHT, .lower = -INFINITY, .fixed = NAN};
    POSI_TRY(choose_by_parts(run, row, &separable, err));
    if (separable)
        return replay(run, row, out, err);
    POSI_TRY(check_work(run, err));
    POSI_EACH_CHOICE (layout, POSI_QUERY, row)
        POSI_EACH_CHOICE (layout, POSI_ACT, row)
            POSI_TRY(replay(run, row, out, err));
    return POSI_OK;
}
