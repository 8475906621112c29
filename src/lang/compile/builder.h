/* builder.h - A model while its body runs: the variables, and the rules that it has stated. */
#ifndef POSI_LANG_COMPILE_BUILDER_H
#define POSI_LANG_COMPILE_BUILDER_H
#include "lang/compile/formula.h"
#include "lang/compile/term.h"
#include "lang/eval/frame.h"
#include "model/draft.h"

/* The object of a POSI_VARIABLE. */
typedef struct {
    int32_t id;     /* in the draft */
    int32_t rule;   /* the statement that draws it; for a sub-state, its `start`; or -1 */
    int32_t pinned; /* the one value that evaluation assumes for it, or -1 */
    uint8_t types;  /* a bit for each posi_label_type in its set; 0 until it is asked for */
    bool ascends;   /* its set is of numbers in increasing order; known with `types` */
    bool needed;    /* at the last step, a rule that counts reads it */
    const posi_node *values; /* the term that reads it, once it is made */
    posi_span span;
} posi_variable;

/* A rule, as it was given to the draft. */
typedef struct {
    posi_stage stage;
    int32_t ntargets;
    const int32_t *targets;
    bool joint; /* its outcomes are lists */
    posi_span span;
    const posi_node *root;
    const posi_node *source; /* the term that it was made from */
    /* Only if some of its outcomes are faulty: the term, and what to show if one can occur. */
    const posi_node *term;
    posi_locals *locals;
    const char *measure; /* the measure that it is a term of, in the reward's stage; or NULL */
} posi_stated;

/* A call of a function of variables that is under way. */
typedef struct posi_caller {
    const char *name;
    posi_span span;
    const struct posi_caller *outer;
} posi_caller;

struct posi_builder {
    posi_frame *frame; /* of the model's body */
    posi_draft *draft;
    posi_terms terms;
    posi_arena arena;

    posi_variable **variables[POSI_KINDS + 1]; /* the last is for POSI_DRAFT_PROBE */
    int32_t counts[POSI_KINDS + 1];
    int32_t *members;    /* by slot: the id of the first variable with that name, or 0 */
    posi_value last_set; /* the latest set as it was written, so that an array shares one */
    posi_set *set;
    int32_t query_min, query_max;
    /* Of those statements; without a source until there is one. */
    posi_span horizon_span, discount_span, query_span, pick_span;
    int32_t horizon; /* 0 while it is not known */
    double discount;
    bool reads_step, looked_ahead;

    posi_stated *rules;
    int32_t nrules;
    posi_value *drawn; /* by slot: the distribution there, once a rule has drawn from it */
    bool in_rule;

    /* What evaluation may assume: see branch.c. */
    struct posi_guard *guard;
    const posi_node *split;
    int32_t branches;
    uint64_t epoch, epochs; /* the first is 0 unless a variable is pinned */
    const posi_caller *caller;
    int32_t recursions;
    int64_t work; /* in the current statement */
};

static inline posi_variable *posi_builder_variable(const posi_builder *builder, int32_t id)
{
    return builder->variables[posi_draft_kind(id)][posi_draft_rank(id)];
}

static inline posi_value posi_builder_value(const posi_builder *builder, int32_t id)
{
    return (posi_value){POSI_VARIABLE, .object = (posi_object *)posi_builder_variable(builder, id)};
}

static inline posi_variable *posi_value_variable(posi_value value)
{
    return (posi_variable *)value.object;
}

static inline const char *posi_builder_name(const posi_builder *builder, int32_t id)
{
    return posi_draft_var(builder->draft, id)->name;
}

/* Run the body of the model whose parameters are in `frame`, and give the model. */
posi_status posi_builder_run(posi_frame *frame, posi_value *out);
/* Make objects for the variables that the draft has gained. */
posi_status posi_builder_adopt(posi_builder *builder, posi_span span, posi_error *err);
/* Refuse `draw` where one draw would stand for many. */
posi_status posi_builder_allow(const posi_builder *builder, const posi_builtin *builtin,
                               posi_error *err);

/* variable.c. The size of the step's set is the horizon, and asking for it counts as a read. */
int32_t posi_variable_size(posi_builder *builder, int32_t id);
posi_label posi_variable_label(const posi_builder *builder, int32_t id, int32_t index);
/* The variable, with `types` and `ascends` filled in. A bool counts as a number. */
const posi_variable *posi_variable_survey(const posi_builder *builder, int32_t id);
/* The term of a variable's values, or of their positions from 1. */
posi_status posi_variable_term(posi_builder *builder, int32_t id, bool positions,
                               const posi_node **out, posi_error *err);
/* Go down a diagram for as long as it tests pinned variables. */
const posi_node *posi_variable_follow(const posi_builder *builder, const posi_node *node);

/* declare.c */
posi_status posi_declare_horizon(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_discount(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_variables(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_query(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_probe(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_pick(posi_frame *frame, const posi_syntax *node);
posi_status posi_declare_set(posi_value value, posi_span span, posi_set **out, posi_error *err);
/* After the body: a model that cannot end takes the length on offer, or is refused. */
posi_status posi_declare_length(posi_builder *builder, posi_error *err);
/* The horizon, if need be from a statement further down; 0 if that cannot be known yet. */
int32_t posi_declare_steps(posi_builder *builder);
/* Append the items of `value` that are not lists, at any depth, to the list `items`. */
posi_status posi_declare_flatten(posi_value value, posi_value *items, posi_error *err);

/* Evaluate what may not depend on a variable. `what` is for the message: "a set". */
posi_status posi_declare_fixed(posi_frame *frame, const posi_syntax *node, const char *what,
                               posi_value *out);
/* Whether a value is a whole number from 0; and whether a list is first, first + 1, ... */
bool posi_declare_is_count(posi_value value);
bool posi_declare_counts_from(posi_value value, double first);

/* arrays.c. Declare the members that a statement names, with the builder's `set`. `added` gets a
 * level of lists for each index that is a range. */
posi_status posi_array_declare(posi_frame *frame, const posi_syntax *node, posi_kind kind,
                               posi_value *added);
/* Make outcomes that have the lists within lists of `targets` into flat lists. */
posi_status posi_array_flatten_outcomes(posi_builder *builder, posi_value targets, posi_span span,
                                        posi_value *value, posi_error *err);

/* rules.c. `next` and `start`; `reward` and `until`; and the rule for `targets`, a flat list of
 * the variables in `shape`. It is joint if that is a list. */
posi_status posi_rules_add_transition(posi_frame *frame, const posi_syntax *node);
posi_status posi_rules_add_amount(posi_frame *frame, const posi_syntax *node);
posi_status posi_rules_add(posi_frame *frame, posi_stage stage, posi_value targets,
                           posi_value shape, const posi_syntax *statement);
/* Add an opened value to a measure. */
posi_status posi_rules_add_measure(posi_builder *builder, const char *name, posi_value value,
                                   posi_span span, posi_error *err);

/* clauses.c. After the body: refuse a measure that has the name of a variable. */
posi_status posi_measures_check_names(const posi_builder *builder, posi_error *err);

/* A rule's value as a distribution: any other value is its one outcome. */
static inline int32_t posi_outcome_count(posi_value value)
{
    return value.type == POSI_DISTRIBUTION ? posi_distribution_count(value) : 1;
}

static inline posi_value posi_outcome_at(posi_value value, int32_t index)
{
    return value.type == POSI_DISTRIBUTION ? posi_distribution_outcome(value, index) : value;
}

static inline const double *posi_outcome_probs(posi_value value)
{
    static const double one = 1;
    return value.type == POSI_DISTRIBUTION ? posi_distribution_probs(value) : &one;
}

/* recording.c. Keep the rules of the model that a recorded run has just built. */
posi_status posi_recording_keep(struct posi_recording *recording, posi_builder *builder,
                                const posi_model *model, posi_error *err);

/* lower.c. For each outcome of a value, its targets' positions or, if there are none, its amount.
 */
posi_status posi_lower_outcomes(const posi_builder *builder, const posi_stated *rule,
                                posi_value value, int32_t *members, double *amounts,
                                posi_error *err);
/* The model's leaf for a term's leaf. Fails with the fault, if it is one. */
posi_status posi_lower_leaf(posi_builder *builder, const posi_stated *rule, const posi_node *leaf,
                            const posi_node **out, posi_error *err);
/* Set the rule's root from `term`, and its term too if it has faults. */
posi_status posi_lower_rule(posi_builder *builder, posi_stated *rule, const posi_node *term,
                            posi_error *err);
/* Fail unless an outcome has an item for each target; and fail for an item that is not drawn. */
posi_status posi_lower_check_joint(const posi_builder *builder, const posi_stated *rule,
                                   posi_value outcome, posi_error *err);
posi_status posi_lower_fail_nested(posi_error *err);
/* Put the rule's targets into a message about its probabilities. */
void posi_lower_blame(const posi_builder *builder, const posi_stated *rule, posi_error *err);

/* reach.c. Fail if legal choices and the step's earlier rules can reach a rule's fault.
 * `limited` is the finished model if it has allows, and otherwise NULL. */
posi_status posi_reach_check(posi_builder *builder, const posi_model *limited, posi_error *err);
/* Whether some query of the right size, and a pick in it, make a term true. If so, the variables
 * that it tests are pinned there. */
posi_status posi_reach_choices(posi_builder *builder, const posi_node *condition, bool *found,
                               posi_error *err);

#endif
