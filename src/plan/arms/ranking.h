/* ranking.h - What a policy needs to score each arm's choices. Immutable, so threads may share it.
 */
#ifndef POSI_PLAN_ARMS_RANKING_H
#define POSI_PLAN_ARMS_RANKING_H
#include "plan/arms/relaxation.h"
#include "plan/arms/whittle.h"

typedef struct {
    posi_arm_graphs *graphs;
    /* If there is one, it owns the graphs, and a choice scores its reward, less its price, plus
     * the value of what follows. Otherwise it scores its reward. */
    posi_relaxation *relaxation;
    /* For the Whittle policy, in which being active scores the index instead. Both are by table,
     * and the indices then by version and node. */
    posi_lever *levers;
    double **indices;
    /* By decision: each arm uses one unit or none, of one resource, so the best scores can be had
     * by sorting. */
    bool sorts[2];
} posi_ranking;

/* Both fail with POSI_EINPUT, giving the reason, unless the model has such arms. */
posi_status posi_ranking_by_reward(const posi_model *model, posi_ranking **out, posi_error *err);
posi_status posi_ranking_by_index(const posi_model *model, posi_ranking **out, posi_error *err);
/* Takes over a relaxation that has been settled, also on failure. */
posi_status posi_ranking_by_prices(posi_relaxation *relaxation, posi_ranking **out,
                                   posi_error *err);
void posi_ranking_free(posi_ranking *ranking);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_ranking, posi_ranking_free)

/* Whether ranking by reward is known to maximise the step's expected reward. */
bool posi_ranking_is_myopic(const posi_ranking *ranking);

#endif
