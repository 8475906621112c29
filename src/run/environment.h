/* environment.h - The order of a step: a model that can be reset, queried and acted on.
 *
 *     reset;  then until done:  open a row, [query]  sight, [act]  move
 *
 * The caller makes the choices in brackets, in the row. The environment keeps the frame, and copies
 * to the row only what the agent may see. With an enumerating chooser it lists every outcome. */
#ifndef POSI_RUN_ENVIRONMENT_H
#define POSI_RUN_ENVIRONMENT_H
#include "model/episode.h"
#include "model/lookup.h"
#include "run/policy.h"

/* The caller fills in all but the last two fields, and owns what they point to. */
typedef struct {
    const posi_model *model;
    int32_t *frame; /* all of its state */
    posi_chooser *chooser;
    int32_t steps; /* an episode is cut after this many */
    /* If set, the sub-states of step h come from row h of this, in place of `start` and `next`.
     * A sub-state that a row lacks is drawn as usual, and so is x' after its last row. */
    const posi_episode *trace;
    /* If set, nature draws by the scenario, and the chooser serves only the player. Each rule then
     * has its own draw in each step, so policies that are compared meet the same luck. */
    const posi_lookups *lookups;
    uint64_t scenario;
    /* By variable: how often an aimed rule has read it first, from 0. Such a draw goes by that
     * count and not by the step, so a policy that looks later sees the same. */
    uint32_t *looks;
    /* May be NULL. From posi_lookups_new for `model`: a sampling chooser then makes the same draws,
     * faster. They are not used with a trace. */
    const posi_lookups *shortcuts;
    bool skip_rewards;   /* draw none, and give 0 */
    bool skip_last_move; /* only where nothing can see it, and no reward or `until` reads it */

    double reward; /* of the latest move */
    bool done;     /* no step follows it */
} posi_environment;

/* The `shortcuts` for a `model`, in an empty arena. They only save time, so they are NULL if
 * memory is short. */
const posi_lookups *posi_environment_shortcuts(const posi_model *rules, posi_arena *arena);

/* The number for the step after one of an endless run. It goes back before it can overflow, to one
 * past every horizon. It does not stand still, since policies that play in turn go by it. */
static inline int32_t posi_step_renumber(int32_t step)
{
    return step > POSI_ENDLESS - 2 ? 1 << 30 : step;
}

/* Draw the first state. */
void posi_environment_reset(posi_environment *env);
/* Make a row show the present step and the visible sub-states. */
void posi_environment_open(const posi_environment *env, int32_t *row);
/* Take the query of an opened row, and add the sight. */
void posi_environment_query(posi_environment *env, int32_t *row);
/* Take the row's act, move, and complete the row. The frame then holds the whole step; unless the
 * episode is `done`, posi_environment_go_on makes it the next one's. */
void posi_environment_act(posi_environment *env, int32_t *row);
void posi_environment_go_on(posi_environment *env);

/* The same with a player's turns between: the start of an episode, and one step. */
posi_status posi_environment_begin(posi_environment *env, posi_player *player, void *memory,
                                   int32_t *row, posi_error *err);
posi_status posi_environment_play(posi_environment *env, posi_player *player, void *memory,
                                  int32_t *row, posi_error *err);

#endif
