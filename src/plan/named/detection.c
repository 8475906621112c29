/* detection.c - Solve a model whose actions change nothing but the step's reward. */
#include "plan/named/detection.h"

#include "plan/named/policies.h"
#include "plan/named/readings.h"
#include "run/evaluate.h"

#include <math.h>

/* About the least that one history costs in an exact evaluation. */
#define HISTORY_WORK 4e3

bool posi_only_detects(const posi_solver *s)
{
    const posi_model *model = s->model;
    double readings = posi_layout_joint_size(model->layout, POSI_EMIT);
    bool detects = posi_readings_suit(model) &&
                   pow(readings, model->layout->horizon - 1.0) <= s->budget.limit / HISTORY_WORK;
    for (int32_t r = 0; detects && r < model->nrules; r++)
        detects = model->rules[r].stage == POSI_STAGE_REWARD ||
                  posi_rule_first_read(model->layout, &model->rules[r], POSI_ACTION) < 0;
    return detects;
}

posi_status posi_plan_detection(posi_solver *s, G_GNUC_UNUSED double share, posi_error *err)
{
    g_autoptr(posi_policy) policy = NULL;
    g_autoptr(posi_player) player = NULL;
    g_auto(posi_deadline) outer G_GNUC_UNUSED =
        posi_deadline_in(posi_budget_seconds(&s->budget) / 2);
    bool found;
    double value;
    POSI_TRY(posi_policy_myopic(s->model, &policy, err));
    POSI_TRY(posi_player_open(policy, s->model->layout, s->model, &player, err));
    POSI_TRY(posi_evaluate_exact(s->model, player,
                                 fmin(s->budget.limit, 5e8 * posi_budget_seconds(&s->budget)),
                                 &found, &value, err));
    return found ? posi_solver_settle(s, policy, value,
                                      "myopic policy, since actions change only the reward", err)
                 : POSI_OK;
}
