/* layout.h - A model's variables and the rules of play, without any probabilities.
 *
 * A FRAME is an array of int32_t with one cell per variable: the index of its value in its set,
 * or POSI_UNSEEN. Variables are numbered by kind, in the order below, then by declaration.
 * A ROW is the first `width` cells of a frame, holding only what the agent saw and chose in one
 * step. In C, steps and query positions count from 0. */
#ifndef POSI_MODEL_LAYOUT_H
#define POSI_MODEL_LAYOUT_H
#include "model/legal.h"
#include "model/set.h"

enum { POSI_UNSEEN = -1, POSI_ENDLESS = INT32_MAX };

/* All that the agent sees comes before all that is hidden. */
typedef enum {
    POSI_STEP,         /* always one variable */
    POSI_PICK,         /* none or one: a query position, or the number of positions for `none` */
    POSI_QUERIED,      /* one bit per query position */
    POSI_ACTION,       /* zero or more, as are the rest */
    POSI_VISIBLE,      /* sub-states that are always seen */
    POSI_EMIT,         /* seen before acting */
    POSI_NEXT_VISIBLE, /* x' of each visible sub-state, in the same order */
    POSI_FEEDBACK,     /* seen after acting */
    POSI_ENDED,        /* always one bit: whether an `until` ended the episode. No rule reads it */
    POSI_HIDDEN,       /* hidden sub-states; a row holds those that a query showed */
    POSI_NEXT_HIDDEN,  /* x' of each hidden sub-state, in the same order */
    POSI_NOISE,
    POSI_KINDS
} posi_kind;

static inline bool posi_kind_is_state(posi_kind kind)
{
    return kind == POSI_VISIBLE || kind == POSI_HIDDEN;
}

/* Whether variables of this kind are chosen after the sight. */
static inline bool posi_kind_is_act(posi_kind kind)
{
    return kind == POSI_PICK || kind == POSI_ACTION;
}

/* Whether variables of this kind are an x'. */
static inline bool posi_kind_is_next(posi_kind kind)
{
    return kind == POSI_NEXT_VISIBLE || kind == POSI_NEXT_HIDDEN;
}

typedef struct {
    posi_kind kind;
    int32_t size;           /* of the set; for the step, the horizon */
    posi_set *set;          /* step: NULL; pick: 1..n, then none if a query may be empty */
    const char *name;       /* as in the source: ch[2], ch[2]', queried(ch[2]), step */
    const char *base;       /* the declared name: ch */
    const int32_t *indices; /* in its array, each from 1, and then 0; NULL if it is in none */
    int32_t member;         /* the last of those, or 0 */
    int32_t link;     /* for a sub-state its x'; for an x' or a queried bit its sub-state; or -1 */
    int32_t position; /* for a hidden sub-state its query position; otherwise -1 */
    int32_t order;    /* rank of the declaration in the source, for tables and files */
    posi_place place;
} posi_var;

/* Immutable and reference counted. */
typedef struct {
    int32_t nvars, width;
    posi_var *vars;
    int32_t first[POSI_KINDS + 1]; /* kind k has the variables first[k] .. first[k + 1] - 1 */
    int32_t horizon;               /* or POSI_ENDLESS */
    double discount;
    int32_t query_min, query_max; /* both 0 without a query */
    bool probe;                   /* the query shows nothing by itself */
    /* The set of a NAMED PROBE, `probe method : Set`, or NULL. Each of its WAYS is a position whose
     * bit has no sub-state, and exactly one is queried. See query.h. */
    posi_set *ways;
    posi_legality *legality; /* NULL if the model has no `allow` */
    posi_set *measures;      /* their names alone, to know their columns in a log; or NULL */
    struct posi_names *names;
} posi_layout;

#define POSI_EACH(var, layout, kind)                                                               \
    for (int32_t var = (layout)->first[kind]; (var) < (layout)->first[(kind) + 1]; (var)++)

static inline int32_t posi_layout_count(const posi_layout *layout, posi_kind kind)
{
    return layout->first[kind + 1] - layout->first[kind];
}

/* The sub-state of an x'; any other variable is itself. */
static inline int32_t posi_layout_unprimed(const posi_layout *layout, int32_t var)
{
    return posi_kind_is_next(layout->vars[var].kind) ? layout->vars[var].link : var;
}

/* Whether anything can be seen between a step's start and its act. */
static inline bool posi_layout_has_sights(const posi_layout *layout)
{
    return layout->query_max > 0 || posi_layout_count(layout, POSI_EMIT) > 0;
}

/* How many indices a variable has. All members of an array have as many. */
static inline int32_t posi_var_depth(const posi_var *var)
{
    int32_t depth = 0;
    while (var->indices && var->indices[depth])
        depth++;
    return depth;
}

static inline bool posi_var_same_array(const posi_var *a, const posi_var *b)
{
    return a->kind == b->kind && a->member > 0 && b->member > 0 && strcmp(a->base, b->base) == 0;
}

/* Set `cell` to the place of a value in the variable's set, or to POSI_UNSEEN and fail as the next
 * does. `name` is the caller's for the variable. */
posi_status posi_var_find(const posi_var *var, const char *name, posi_label value, int32_t *cell,
                          posi_error *err);
posi_status posi_var_refuse(const posi_var *var, const char *name, const char *value,
                            posi_error *err);

/* The sub-state at a query position, or -1 under a named probe. Its queried bit is
 * first[POSI_QUERIED] + position. */
static inline int32_t posi_layout_queryable(const posi_layout *layout, int32_t position)
{
    return layout->vars[layout->first[POSI_QUERIED] + position].link;
}

/* Copy a layout that a draft has filled in, but for `width` and `names`. */
posi_status posi_layout_new(const posi_layout *plan, posi_layout **out, posi_error *err);
posi_layout *posi_layout_ref(const posi_layout *object);
void posi_layout_unref(posi_layout *object);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_layout, posi_layout_unref)

/* A copy with another horizon and discount. */
posi_status posi_layout_with(const posi_layout *layout, int32_t horizon, double discount,
                             posi_layout **out, posi_error *err);
/* Give a layout that nothing else holds yet the names of the measures that have these terms. */
posi_status posi_layout_name_measures(posi_layout *layout, const posi_clauses *terms,
                                      posi_error *err);
/* Whether a name could head a column, and is not one that every table of episodes may have. */
bool posi_measure_may_be_called(const char *name);
/* The variable with this `name`, or -1. Constant time. */
int32_t posi_layout_find(const posi_layout *layout, const char *name);
/* The number of joint values of a kind; it may be infinite. */
double posi_layout_joint_size(const posi_layout *layout, posi_kind kind);
/* The joint values of the visible and the hidden sub-states together. */
static inline double posi_layout_states(const posi_layout *layout)
{
    return posi_layout_joint_size(layout, POSI_VISIBLE) *
           posi_layout_joint_size(layout, POSI_HIDDEN);
}
/* The joint value of a kind's cells, first variable slowest, and back. The size must fit. */
int64_t posi_layout_encode(const posi_layout *layout, posi_kind kind, const int32_t *frame);
void posi_layout_decode(const posi_layout *layout, posi_kind kind, int64_t code, int32_t *frame);

/* Count up by one in the variables of a kind. False if that wraps round. */
static inline bool posi_layout_increment(const posi_layout *layout, posi_kind kind, int32_t *frame)
{
    for (int32_t v = layout->first[kind + 1] - 1; v >= layout->first[kind]; v--) {
        if (++frame[v] < layout->vars[v].size)
            return true;
        frame[v] = 0;
    }
    return false;
}

/* Set a kind's cells to POSI_UNSEEN. */
void posi_layout_forget(const posi_layout *layout, posi_kind kind, int32_t *frame);
/* Append "ch[2] = idle"; for a named probe's bit, "method = sonar" or "method != sonar". */
void posi_layout_append(GString *text, const posi_layout *layout, int32_t var, int32_t value);

/* Succeed if rows mean the same under both: variables, sets and query agree. Noise, horizon and
 * discount may differ. Otherwise the error names the first difference. */
posi_status posi_layout_match(const posi_layout *layout, const posi_layout *other, posi_error *err);

#endif
