/* policy.h - The policy interface.
 *
 * A POLICY is immutable and can be shared between threads. Opening it gives a PLAYER, the workspace
 * of one thread. All that a player remembers within an episode is its MEMORY: plain bytes that the
 * caller owns and may copy or compare, which lets exact evaluation branch and merge. */
#ifndef POSI_RUN_POLICY_H
#define POSI_RUN_POLICY_H
#include "base/budget.h"
#include "base/random.h"
#include "model/choice.h"
#include "model/episode.h"
#include "model/model.h"

#include <jansson.h>

typedef struct posi_player posi_player;

/* One decision or update. `row` holds the step so far, and POSI_UNSEEN in all other cells.
 * All randomness comes from `chooser`. */
typedef posi_status (*posi_turn)(posi_player *player, void *memory, int32_t *row,
                                 posi_chooser *chooser, posi_error *err);

/* Where a player is to go on from, in the middle of a run. See resume.h. */
typedef struct {
    const posi_episode *recent;
    int32_t *row;
    posi_chooser *chooser;
    bool recovering; /* the memory is the player's own, and is lost; otherwise it is zeroed */
} posi_handover;

typedef struct {
    const char *name; /* also the `kind` in a saved policy */
    /* Set the player's `memory_size` and `state`. NULL if it needs neither. */
    posi_status (*open)(posi_player *player, posi_error *err);
    /* Release `state`, also after a failed `open`. May be NULL. */
    void (*close)(posi_player *player);
    posi_turn begin;   /* memory is zeroed; the row has step 0 and the visible cells. May be NULL */
    posi_turn query;   /* set every queried bit. Called even if the model has no query */
    posi_turn act;     /* the row has gained the sight: set the pick and the actions */
    posi_turn advance; /* the row is complete, and another step follows. May be NULL */
    /* A short cut to the exact value in `model`, which sets `found` and `value`. May be NULL. */
    posi_status (*value)(const posi_policy *policy, const posi_model *model, bool *found,
                         double *value, posi_error *err);
    /* A short cut to the expected reward of the last step of the player's own model, from the
     * memory with which it begins. It may set `reward`, at a cost to `budget`. May be NULL. */
    posi_status (*last_reward)(posi_player *player, const void *memory, double *reward,
                               posi_budget *budget, posi_error *err);
    /* Add to a JSON object what is needed, beside the model, to make the policy again. NULL if the
     * type cannot be saved. */
    posi_status (*save)(const posi_policy *policy, json_t *object, posi_error *err);
    void (*destroy)(void *data); /* may be NULL */
    /* If set, a policy without a model is never played itself: this makes the one that it stands
     * for in the model being played. */
    posi_status (*fit)(const posi_policy *policy, const posi_model *model, posi_policy **out,
                       posi_error *err);
    bool takes_over; /* it keeps a belief or nothing, so it can go on from another's choices */
    /* Stands for `begin` at a later step. A type that has `begin` needs it. */
    posi_status (*resume)(posi_player *player, void *memory, const posi_handover *from,
                          posi_error *err);
    /* Whether it has no belief or node to choose by. NULL if that cannot happen. */
    bool (*is_lost)(const posi_player *player, const void *memory);
} posi_policy_type;

/* Reference counted. */
struct posi_policy {
    const posi_policy_type *type;
    posi_model *model; /* the model that it was made for, or NULL if it fits any */
    bool serial;       /* it calls the interpreter, so it runs only on that thread */
    uint64_t id;       /* no other policy in this process has had it */
    void *data;
};

struct posi_player {
    posi_policy *policy;
    posi_layout *layout; /* of the model being played */
    /* The source of beliefs: the policy's own model, else the one being played. NULL if there is
     * neither, as inside a learner. */
    posi_model *model;
    size_t memory_size; /* memory is aligned for doubles */
    double step_work; /* operations in a step's decisions, if many more than the memory suggests */
    bool busy;        /* it does that work at every turn, and not only for its query */
    /* From this step on, its choices do not depend on the row's step, except through its model's
     * rules and horizon. POSI_ENDLESS if there is no such step. Exact values rely on it. */
    int32_t steady_from;
    /* May be NULL. For the average in the player's own model, straight after a step: an amount
     * with no higher a mean in the long run than the reward's, and with less noise. */
    double (*steadier)(struct posi_player *player);
    /* Set by the caller while it plays on copies of a memory that it will come back to. Otherwise,
     * under a chooser that draws, a turn may spoil all memories but the one that it is given. */
    bool rehearsing;
    void *state;
};

/* Takes over `data`, also on failure, and a new reference to `model`, which may be NULL. */
posi_status posi_policy_new(const posi_policy_type *type, const posi_model *model, void *data,
                            posi_policy **out, posi_error *err);
void posi_policy_unref(posi_policy *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_policy, posi_policy_unref)

/* Prepare to play under `layout`, which must match that of the policy's own model.
 * `known` is the model being played, or NULL where the policy must not see it. */
posi_status posi_player_open(const posi_policy *policy, const posi_layout *layout,
                             const posi_model *known, posi_player **out, posi_error *err);
void posi_player_close(posi_player *player);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_player, posi_player_close)

/* The size of its memory, rounded up so that what follows is aligned for doubles too. */
static inline size_t posi_player_padded_size(const posi_player *player)
{
    return (player->memory_size + sizeof(double) - 1) / sizeof(double) * sizeof(double);
}

/* Let the player answer a stage: `begin` the start, `act` the sight, and `advance` the move.
 * Both this and the next fail if an `allow` of the model being played forbids the choice. */
static inline posi_status posi_player_answer(posi_player *player, posi_stage stage, void *memory,
                                             int32_t *row, posi_chooser *chooser, posi_error *err)
{
    const posi_policy_type *type = player->policy->type;
    posi_turn turn = stage == POSI_STAGE_START   ? type->begin
                     : stage == POSI_STAGE_SIGHT ? type->act
                                                 : type->advance;
    POSI_TRY(turn ? turn(player, memory, row, chooser, err) : POSI_OK);
    return stage == POSI_STAGE_SIGHT && player->layout->legality
               ? posi_choice_check(player->layout, POSI_ACT, row, err)
               : POSI_OK;
}

/* After the start, and after each move that another step follows. */
static inline posi_status posi_player_query(posi_player *player, void *memory, int32_t *row,
                                            posi_chooser *chooser, posi_error *err)
{
    POSI_TRY(player->policy->type->query(player, memory, row, chooser, err));
    return player->layout->legality ? posi_choice_check(player->layout, POSI_QUERY, row, err)
                                    : POSI_OK;
}

/* For a choice that was made under the allows of the policy's own model. */
static inline void posi_player_obey(const posi_player *player, posi_decision decision, int32_t *row,
                                    posi_chooser *chooser)
{
    if (player->layout->legality && !posi_choice_is_legal(player->layout, decision, row))
        posi_choice_draw(player->layout, decision, row, chooser);
}

/* The refusal of a policy that has no model, where it may not see the one being played. */
posi_status posi_policy_needs_model(const posi_policy *policy, posi_error *err);
/* Add to a saved policy the fields of a json_pack, and the version that its kind needs. */
posi_status posi_policy_save_fields(json_t *object, json_t *fields, posi_error *err);
/* The `save` of a policy that its type's name and its model are enough to make again: the first for
 * kinds that need that version, and the second for those that every version has. */
posi_status posi_policy_save_kind(const posi_policy *policy, json_t *object, posi_error *err);
posi_status posi_policy_save_nothing(const posi_policy *policy, json_t *object, posi_error *err);

#endif
