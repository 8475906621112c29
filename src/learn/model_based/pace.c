/* pace.c - When a learner refits, reviews its fit, and chooses its planner again. */
#include "learn/model_based/pace.h"

#include "base/vector.h"
#include "learn/model_based/quick.h"

/* In an unbroken run whose plans are cheap, the growth falls towards the second, as far as leaves
 * about so much work on likelihoods for each step. */
static const double USUAL_GROWTH = 1.1, QUICK_GROWTH = 1.01, STEP_WORK = 3e4;
/* The planner is chosen again each time the data have grown so many times. */
enum { CONTEST_EVERY = 3, FEWEST_TO_FIT = 8 };
/* One step in so many is watched, and a row must be met in so many of those. */
enum { WATCH_EVERY = 4, FEWEST_VISITS = 32 };
/* Early refits for each of the others. */
static const double EARLY_SHARE = 0.25;

void posi_pace_clear(posi_pace *pace)
{
    POSI_FREE(pace->earlier, pace->frame);
}

static void watch_row(posi_pace *pace, const posi_tables *tables, const int32_t *row)
{
    const posi_model *skeleton = tables->skeleton;
    memcpy(pace->frame, row, sizeof *row * skeleton->layout->width);
    for (int32_t r = skeleton->first[POSI_STAGE_SIGHT]; r < skeleton->nrules; r++) {
        const posi_node *leaf = posi_diagram_walk(skeleton->rules[r].root, pace->frame);
        int32_t at = leaf->var == POSI_LEAF ? tables->parameter_of[leaf->id] : -1;
        if (at >= 0 && ++pace->lately[at] >= fmax(pace->earlier[at], FEWEST_VISITS) &&
            pace->credit >= 1 && pace->due > 0) {
            pace->credit -= 1 + EARLY_SHARE;
            pace->due = 0;
        }
    }
}

posi_status posi_pace_watch(posi_pace *pace, const posi_episode *stretch, posi_error *err)
{
    const posi_tables *tables = pace->evidence->class->tables;
    if (!tables || !isnan(pace->growth))
        return POSI_OK;
    if (!pace->frame) {
        POSI_TRY(POSI_NEW(pace->earlier, 2 * (size_t)tables->size + 1, err));
        pace->lately = pace->earlier + tables->size;
        POSI_TRY(POSI_NEW(pace->frame, tables->skeleton->layout->nvars, err));
        posi_unset_all(pace->frame, tables->skeleton->layout->nvars);
    }
    for (int32_t step = 0; step < stretch->length; step++)
        if (posi_scenario_bits(0, (uint64_t)(pace->evidence->seen + step)) % WATCH_EVERY == 0)
            watch_row(pace, tables, posi_episode_row(stretch, step));
    return POSI_OK;
}

/* A stretch of an unbroken run is long enough for a plan to show its worth, as in Ouyang, Gagrani,
 * Nayyar and Jain, "Learning Unknown Markov Decision Processes: A Thompson Sampling Approach". */
void posi_pace_schedule(posi_pace *pace, bool cheap)
{
    const posi_evidence *evidence = pace->evidence;
    double seen = (double)evidence->seen, growth = pace->growth, least = 1;
    if (isnan(growth) && evidence->unbroken) {
        double work = evidence->estimator ? evidence->estimator->work / (seen + 1) : 0;
        least += floor(sqrt(seen));
        growth = cheap ? CLAMP(1 + work / STEP_WORK, QUICK_GROWTH, USUAL_GROWTH) : growth;
    }
    pace->credit += EARLY_SHARE;
    if (pace->frame) {
        posi_add_multiple(pace->earlier, 1, pace->lately, evidence->estimator->size);
        posi_fill(pace->lately, evidence->estimator->size, 0);
    }
    growth = isnan(growth) ? USUAL_GROWTH : growth;
    pace->due = (int64_t)fmin(fmax(seen + least, seen * growth), 1e18);
}

posi_status posi_pace_review(posi_pace *pace, double *point, posi_error *err)
{
    const posi_evidence *evidence = pace->evidence;
    posi_estimator *e = evidence->estimator;
    if (evidence->seen < pace->next_review)
        return POSI_OK;
    pace->next_review = 2 * evidence->seen;
    if (!evidence->class->tables || evidence->seen < FEWEST_TO_FIT)
        return POSI_OK;
    POSI_TRY(posi_estimator_review(e, point, &(bool){0}, err));
    posi_score score;
    POSI_TRY(e->type->score(e, point, &score, err));
    if (score.impossible > 0)
        posi_warn("some of what the learner saw is impossible in all the tables of its class, and "
                  "teaches it nothing; check the model's rewards, and any rules that are `known`");
    return POSI_OK;
}

posi_status posi_pace_choose_planner(posi_pace *pace, const double *point, posi_error *err)
{
    posi_estimator *e = pace->evidence->estimator;
    g_autoptr(posi_model) model = NULL;
    int64_t seen = pace->evidence->seen;
    if (seen < pace->next_contest)
        return POSI_OK;
    pace->next_contest = CONTEST_EVERY * seen + 1;
    POSI_TRY(e->type->model(e, point, &model, err));
    return posi_quick_suffices(model, POSI_PLAN_WORK, seen, &pace->quick, err);
}
