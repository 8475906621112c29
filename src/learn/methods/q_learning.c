/* q_learning.c - Watkins's Q-learning, with the latest steps in place of the state. A query leads
 * to an act, and an act to the next query. The rate is that of Jin, Allen-Zhu, Bubeck and Jordan,
 * "Is Q-learning Provably Efficient?". */
#include "learn/baselines/state.h"
#include "model/row.h"

/* For an unbroken run; and the most steps over which a value is taken to look ahead. */
static const double USUAL_DISCOUNT = 0.9, LONGEST_LAG = 20;

/* Only legal choices have been tried. */
static double best_tried(const posi_arm_values *table, int32_t context)
{
    double best = -INFINITY;
    for (int32_t arm = 0; context >= 0 && arm < table->narms; arm++) {
        const posi_arm_value *value = &table->values[(size_t)context * table->narms + arm];
        best = value->count > 0 && value->mean > best ? value->mean : best;
    }
    return best > -INFINITY ? best : 0;
}

static void learn(const posi_baseline_state *self, posi_decision decision, int32_t context,
                  const int32_t *row, double target, double lag)
{
    posi_arm_values *table = &self->qtable->tables[decision];
    if (context < 0)
        return;
    table->visits[context]++;
    posi_qtable_learn(table, context, posi_qtable_choice(table, row, self->scratch), target, lag);
}

static posi_status take_step(posi_baseline_state *self, const int32_t *row, double reward,
                             bool last, posi_error *err)
{
    const posi_layout *layout = self->task->shape->layout;
    posi_qtable *qtable = self->qtable;
    bool unbroken = posi_shape_is_unbroken(self->task->shape);
    double discount = !isnan(self->settings->discount) ? self->settings->discount
                      : unbroken                       ? USUAL_DISCOUNT
                                                       : layout->discount;
    double lag = fmin(fmin(layout->horizon, 1 / (1 - discount)), LONGEST_LAG);
    int32_t asked, acted;
    POSI_TRY(posi_qtable_add(qtable, POSI_QUERY, self->past, row, self->scratch, &asked, err));
    POSI_TRY(posi_qtable_add(qtable, POSI_ACT, self->past, row, self->scratch, &acted, err));
    posi_qtable_remember(qtable, self->past, row);
    /* Without an end, a constant changes no choice. Taking the mean away keeps values near the 0
     * at which they start. */
    self->mean += (reward - self->mean) / ++self->steps;
    double target = unbroken ? reward - self->mean : reward;
    if (unbroken || !last) {
        posi_row_open(layout, row[0] + 1, row + layout->first[POSI_NEXT_VISIBLE], self->frame);
        target += discount * best_tried(&qtable->tables[POSI_QUERY],
                                        posi_qtable_find(qtable, POSI_QUERY, self->past,
                                                         self->frame, self->scratch));
    }
    learn(self, POSI_ACT, acted, row, target, lag);
    /* With nothing to see, there is nothing more to average over. */
    learn(self, POSI_QUERY, asked, row, best_tried(&qtable->tables[POSI_ACT], acted),
          posi_layout_has_sights(layout) ? lag : 1e18);
    return POSI_OK;
}

static posi_status update(void *state, const posi_episode *episode, posi_error *err)
{
    posi_baseline_state *self = state;
    if (!episode->continues)
        memset(self->past, 0, sizeof *self->past * posi_qtable_past(self->qtable));
    for (int32_t step = 0; step < episode->length; step++)
        POSI_TRY(take_step(self, posi_episode_row(episode, step), episode->rewards[step],
                           step + 1 == episode->length, err));
    return POSI_OK;
}

const posi_learner_type posi_learner_q_learning = POSI_BASELINE_TYPE("q_learning", update);
