/* bandits.c - UCB1 (Auer, Cesa-Bianchi and Fischer) and Thompson sampling, which take each step's
 * reward for a draw from the arms that were chosen. They differ only in how they explore. */
#include "learn/baselines/state.h"

/* What each choice variable earned: the known terms of the reward that read it, and what is left of
 * the reward if a term that the row does not settle reads it too. One that no term reads gets all.
 */
static void share_reward(const posi_baseline_state *self, const int32_t *row, double reward)
{
    enum { UNREAD, SETTLED, OPEN };
    const posi_shape *shape = self->task->shape;
    int32_t end = shape->layout->first[POSI_VISIBLE];
    double *credits = self->credits, *marks = credits + end, rest = reward;
    memset(credits, 0, 2 * sizeof *credits * end);
    memcpy(self->frame, row, sizeof *row * shape->layout->width);
    for (int32_t r = shape->first[POSI_STAGE_REWARD];
         shape->known_reward && r < shape->first[POSI_STAGE_UNTIL]; r++) {
        const posi_rule *rule = &shape->rules[r];
        const posi_node *leaf = posi_diagram_walk(rule->root, self->frame);
        bool settled = leaf->var == POSI_LEAF && leaf->count == 1;
        rest -= settled ? leaf->mean : 0;
        for (const int32_t *var = rule->reads; var < rule->reads + rule->nreads && *var < end;
             var++) {
            credits[*var] += settled ? leaf->mean : 0;
            marks[*var] = MAX(marks[*var], settled ? SETTLED : OPEN);
        }
    }
    for (int32_t var = 0; var < end; var++)
        credits[var] += marks[var] == UNREAD ? reward : marks[var] == OPEN ? rest : 0;
}

static posi_status count(posi_baseline_state *self, posi_decision decision, const int32_t *row,
                         double reward, posi_error *err)
{
    posi_arm_values *table = &self->qtable->tables[decision];
    int32_t context = -1;
    if (table->nvars > 0)
        POSI_TRY(posi_qtable_add(self->qtable, decision, NULL, row, self->scratch, &context, err));
    if (context < 0)
        return POSI_OK;
    table->visits[context]++;
    if (table->listed) {
        posi_qtable_learn(table, context, posi_qtable_choice(table, row, self->scratch), reward, 0);
        return POSI_OK;
    }
    share_reward(self, row, reward);
    for (const int32_t *var = table->vars; var < table->vars + table->nvars; var++)
        posi_qtable_learn(table, context,
                          posi_qtable_arm(self->qtable, table, *var, row[*var], row),
                          self->credits[*var], 0);
    return POSI_OK;
}

static posi_status update(void *state, const posi_episode *episode, posi_error *err)
{
    for (int32_t step = 0; step < episode->length; step++)
        for (posi_decision decision = POSI_QUERY; decision <= POSI_ACT; decision++)
            POSI_TRY(count(state, decision, posi_episode_row(episode, step), episode->rewards[step],
                           err));
    return POSI_OK;
}

const posi_learner_type posi_learner_ucb = POSI_BASELINE_TYPE("ucb", update);
const posi_learner_type posi_learner_thompson = POSI_BASELINE_TYPE("thompson", update);
