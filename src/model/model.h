/* model.h - The IR: an immutable list of variables and of rules over them.
 * Every leaf of every rule is a valid distribution, also for combinations that cannot occur. */
#ifndef POSI_MODEL_MODEL_H
#define POSI_MODEL_MODEL_H
#include "model/diagram.h"
#include "model/layout.h"

typedef enum {
    POSI_STAGE_START,  /* targets are sub-states */
    POSI_STAGE_SIGHT,  /* `emit` */
    POSI_STAGE_MOVE,   /* `noise`, `next` (targets are the x') and `feedback` */
    POSI_STAGE_REWARD, /* no targets: the step's reward is the sum of independent draws */
    POSI_STAGE_UNTIL,  /* no targets: the episode ends if any of them draws 1 */
    POSI_STAGES
} posi_stage;

typedef struct {
    posi_stage stage;
    int32_t ntargets;
    const int32_t *targets;
    const posi_node *root;
    posi_place place;
    int32_t nreads;       /* this and the rest are filled in by posi_model_new */
    const int32_t *reads; /* the variables that the diagram tests, ascending */
    bool for_reward;      /* it draws noise that only rewards read, or other such noise */
} posi_rule;

/* Whether a model has a property; if not, a rule that keeps it out and the variable that it should
 * not read or set (-1 if no single one is to blame). */
typedef struct {
    bool holds;
    int32_t rule, var;
} posi_trait;

typedef struct {
    const int32_t *vars; /* ascending: the sub-states, then their x', then noise */
    int32_t nvars, nstates;
    double size; /* how many joint values the sub-states have */
} posi_group;

/* The values, in order, that a joint value of some variables gives them. The first is slowest. */
static inline void posi_vars_decode(const posi_layout *layout, int32_t count, const int32_t *vars,
                                    int32_t code, int32_t *values)
{
    for (int32_t i = count - 1; i >= 0; i--) {
        values[i] = code % layout->vars[vars[i]].size;
        code /= layout->vars[vars[i]].size;
    }
}

/* Copy the first `count` slots of a group to a frame; or, if `values` is NULL, make them unseen. */
static inline void posi_group_put(const posi_group *group, int32_t count, const int32_t *values,
                                  int32_t *frame)
{
    for (int32_t i = 0; i < count; i++)
        frame[group->vars[i]] = values ? values[i] : POSI_UNSEEN;
}

typedef struct {
    /* Each start reads nothing; each next reads only its sub-state, the step and the actions. */
    posi_trait independent;
    /* Rewards read only the step, the actions, the pick and the picked sub-state. When exactly one
     * sub-state is queried, it is the pick. */
    posi_trait picked_reward;
    /* Every group below has at most one hidden sub-state. */
    posi_trait factored;

    /* Hidden sub-states, their x' and noise fall into GROUPS. Once the seen variables are fixed,
     * each rule but the rewards touches at most one group, so a belief is a product over groups.
     * The groups that have sub-states come first, in the order of their first sub-states.
     * After the last is an empty one, for rules that touch nothing hidden. */
    int32_t ngroups;
    const posi_group *groups;
    /* By variable: its group and its place there; -1 if it is seen, or summed-out noise. */
    const int32_t *group_of, *slot_of;

    /* Steps from phases[i] up to the next entry have the same rules. phases[0] is 0. */
    int32_t nphases;
    const int32_t *phases;
    /* Bounds on one step's reward, not always tight. */
    double reward_low, reward_high;
    double reward_unit; /* the least size of any term's amounts but 0; or 0 if there are none */
} posi_structure;

/* Reference counted, and safe to share between threads. */
struct posi_model {
    char *name; /* "Channels" */
    posi_layout *layout;
    posi_forest *forest;
    /* Sorted by stage. Each rule reads only what earlier ones, or the agent, have set. */
    int32_t nrules;
    posi_rule *rules;
    int32_t first[POSI_STAGES + 1]; /* stage s has the rules first[s] .. first[s + 1] - 1 */
    int32_t *rule_of;               /* by variable: the rule that draws it, or -1 */
    bool *is_read;                  /* by variable: whether any rule tests it */
    posi_structure structure;
    /* The source read `step`, so its rules were checked only up to its horizon. */
    bool reads_step;
    /* `rules` has private noise summed out and products split. If noise was lost that way, this is
     * the model with it still in place, for showing episodes. Otherwise NULL. */
    posi_model *written;
    posi_clauses *measures; /* their terms, or NULL; see measures.h. `written` has none */
    posi_arena arena;
};

#define POSI_EACH_RULE(rule, model, stage)                                                         \
    for (const posi_rule *(rule) = (model)->rules + (model)->first[stage];                         \
         (rule) < (model)->rules + (model)->first[(stage) + 1]; (rule)++)

/* Make a model from rules that already meet the conditions above, with diagrams in `forest`.
 * Copies the rules and takes references to the rest. Time is linear in the diagrams' size.
 * Readers of files use a draft instead. */
posi_status posi_model_new(const char *name, const posi_layout *layout, const posi_forest *forest,
                           int32_t nrules, const posi_rule *rules, posi_model **out,
                           posi_error *err);
/* Fail unless each variable that nature draws has one rule, before those that read it. */
posi_status posi_model_check_order(const posi_model *model, posi_error *err);
void posi_model_unref(posi_model *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_model, posi_model_unref)

/* The model with another horizon and discount. Refuses a longer horizon if it `reads_step`. */
posi_status posi_model_with(const posi_model *model, int32_t horizon, double discount,
                            posi_model **out, posi_error *err);
/* The index in `structure.phases` of the phase that holds a step. */
int32_t posi_model_phase(const posi_model *model, int32_t step);
/* The first variable of a kind that a rule reads, or -1. */
int32_t posi_rule_first_read(const posi_layout *layout, const posi_rule *rule, posi_kind kind);
/* Whether a rule reads an outcome of the move: noise, an x' or feedback. */
bool posi_rule_reads_move(const posi_model *model, const posi_rule *rule);
/* A rule that draws noise which a reward reads in the source, or NULL. It may be of `written`. */
const posi_rule *posi_model_reward_noise(const posi_model *model);
/* A bound on the size of one step's reward. */
static inline double posi_model_largest_reward(const posi_model *model)
{
    return MAX(model->structure.reward_high, -model->structure.reward_low);
}
/* Whether an `until` can end an episode before the horizon. */
static inline bool posi_model_may_end(const posi_model *model)
{
    return model->first[POSI_STAGE_UNTIL] < model->nrules;
}

/* The rules that still draw every noise. Episodes that are shown are played by these, so that
 * hiding the noise or not gives the same one. */
static inline const posi_model *posi_model_written(const posi_model *model)
{
    return model->written ? model->written : model;
}

/* Where run i of a test ends: the first value past it. */
static inline int32_t posi_run_end(const posi_layout *layout, const posi_node *node, int32_t i)
{
    return i + 1 < node->count ? node->starts[i + 1] : layout->vars[node->var].size;
}

#endif
