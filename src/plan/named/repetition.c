/* repetition.c - Successive halving: all play the same scenarios, and the worse half drops out. */
#include "plan/named/repetition.h"

#include "model/objective.h"
#include "model/row.h"
#include "plan/large/policies.h"
#include "run/sampling.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_CHOICES = 4096, MOST_STEPS = 100, MOST_EPISODES = 200 };
#define TAIL_SHARE 0.02

typedef struct {
    double loss;
    int32_t number;
    posi_player *player;
} runner;

typedef struct {
    int32_t count;
    runner *runners;
} race;

static void race_clear(race *r)
{
    for (int32_t i = 0; i < r->count; i++)
        posi_player_close(r->runners[i].player);
    posi_free(r->runners);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(race, race_clear)

static int compare_runners(const void *x, const void *y)
{
    const runner *a = x, *b = y;
    return a->loss != b->loss ? (a->loss > b->loss) - (a->loss < b->loss) : a->number - b->number;
}

static posi_status line_up(race *r, const posi_model *model, double most, gsl_rng *rng,
                           posi_error *err)
{
    const posi_layout *layout = model->layout;
    double count =
        posi_choice_count(layout, POSI_QUERY, NULL) * posi_choice_count(layout, POSI_ACT, NULL);
    POSI_SCRATCH(int32_t, row, (size_t)layout->width, err);
    POSI_TRY(POSI_NEW(r->runners, (size_t)fmin(count, most) + 1, err));
    posi_row_open(layout, POSI_UNSEEN, NULL, row);
    posi_choice_put(layout, POSI_QUERY, 0, row);
    posi_choice_put(layout, POSI_ACT, 0, row);
    while (r->count < fmin(count, most)) {
        g_autoptr(posi_policy) policy = NULL;
        POSI_TRY(posi_policy_repeated(model, row, &policy, err));
        r->runners[r->count].number = r->count;
        POSI_TRY(posi_player_open(policy, layout, model, &r->runners[r->count++].player, err));
        if (count > most) {
            posi_choice_draw(layout, POSI_QUERY, row, &(posi_chooser){.rng = rng});
            posi_choice_draw(layout, POSI_ACT, row, &(posi_chooser){.rng = rng});
        } else if (!posi_choice_next(layout, POSI_ACT, row)) {
            if (!posi_choice_next(layout, POSI_QUERY, row))
                break;
            posi_choice_put(layout, POSI_ACT, 0, row);
        }
        POSI_TRY(posi_poll(err));
    }
    return POSI_OK;
}

posi_status posi_best_repetition(const posi_model *model, uint64_t seed, posi_budget budget,
                                 posi_policy **out, posi_error *err)
{
    const posi_layout *layout = model->layout;
    int32_t steps = posi_objective_is_undiscounted(layout)
                        ? MOST_STEPS
                        : posi_objective_steps(layout, TAIL_SHARE);
    g_auto(posi_returns) sample = {.steps = MIN(steps, MOST_STEPS * 10),
                                   .scenarios = posi_scenarios_of(seed, 2)};
    g_auto(race) r = {0};
    g_autoptr(gsl_rng) rng = NULL;
    double work = isfinite(budget.deadline) ? 2e9 * posi_budget_seconds(&budget) : budget.limit;
    double episodes =
        work / (sample.steps * (10.0 * layout->nvars + posi_choice_draw_work(layout)));
    POSI_TRY(posi_random_new(seed, 2, &rng, err));
    POSI_TRY(line_up(&r, model, floor(CLAMP(episodes / 2, 1, MOST_CHOICES)), rng, err));
    double rounds = ceil(log2(r.count));
    uint64_t played = 0;
    for (int32_t left = r.count; left > 1; left = (left + 1) / 2) {
        uint64_t each = (uint64_t)CLAMP(episodes / rounds / left, 1, MOST_EPISODES);
        for (runner *one = r.runners; one < r.runners + left; one++) {
            for (sample.next = played; sample.next < played + each; one->loss -= sample.latest)
                POSI_TRY(posi_returns_play(&sample, model, one->player, NULL, 1, rng, err));
        }
        played += each;
        qsort(r.runners, (size_t)left, sizeof *r.runners, compare_runners);
    }
    *out = posi_policy_ref(r.runners[0].player->policy);
    return POSI_OK;
}
