/* ranker.h - Play a model of arms: make the query, and then the act, whose scores under a ranking
 * have the highest sum that the resources allow. A step costs about as much as there are arms,
 * unless an allow that is no budget forbids that choice: then it costs a pass over the allows. */
#ifndef POSI_PLAN_ARMS_RANKER_H
#define POSI_PLAN_ARMS_RANKER_H
#include "plan/arms/ranking.h"
#include "run/policy.h"

/* A workspace for one thread, which borrows the ranking. Its turns are those of policy.h. */
typedef struct posi_ranker posi_ranker;

/* Sets the player's `memory_size`, `step_work` and `steady_from`. Free it also after a failure. */
posi_status posi_ranker_new(const posi_ranking *ranking, posi_ranker **out, posi_player *player,
                            posi_error *err);
void posi_ranker_free(posi_ranker *ranker);
posi_status posi_ranker_follow(posi_ranker *ranker, posi_stage stage, void *memory, int32_t *row,
                               posi_error *err);
posi_status posi_ranker_choose(posi_ranker *ranker, posi_decision decision, void *memory,
                               int32_t *row, posi_chooser *chooser, posi_error *err);
posi_status posi_ranker_resume(posi_ranker *ranker, void *memory, const posi_handover *from,
                               posi_error *err);
bool posi_ranker_is_lost(const posi_player *player, const void *memory);
/* For a player that had a `steadier` at the start, after both of a step's choices: how far they
 * fall short of the arms' own best choices at the ranking's prices. */
double posi_ranker_regret(posi_ranker *ranker);

#endif
