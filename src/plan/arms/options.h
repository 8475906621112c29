/* options.h - What an arm can do from a belief, and where that leads.
 *
 * A NODE is a visible value with a belief, before the query; a SPOT is the same after the sight.
 * Both are VERTICES. A node's OPTIONS are its queries, whose links lead to spots, and a spot's are
 * its acts, whose links lead to the next step's nodes. A query that shows nothing and leaves one
 * act is DIRECT: it stands for that act too. Only options with an act have amounts. */
#ifndef POSI_PLAN_ARMS_OPTIONS_H
#define POSI_PLAN_ARMS_OPTIONS_H
#include "belief/arm_beliefs.h"

/* For a link's `seen`, where the belief that follows is replaced by a mixture. */
enum { POSI_MIXED = -1 };

typedef struct {
    int32_t to, seen;
    double prob;
} posi_arm_link;

typedef struct {
    int32_t first;             /* of its links, which end where the next option's begin */
    int32_t query, sight, act; /* the last two are -1 if it leads to spots */
} posi_arm_option;

/* Some vertices with their options. Start with zeros, and set the `width` of the amounts. */
typedef struct {
    int32_t width, nvertices, noptions, nlinks;
    int32_t *first;           /* by vertex, and one more: its first option */
    posi_arm_option *options; /* and one more */
    posi_arm_link *links;
    double *amounts; /* by option and column */
} posi_arm_options;

void posi_arm_options_clear(posi_arm_options *options);
posi_status posi_arm_options_reset(posi_arm_options *options, int32_t width, posi_error *err);
/* Widen a range by a column's amounts, in the options that have any. */
void posi_arm_options_include(const posi_arm_options *options, int32_t column, posi_range *range);

#define POSI_EACH_OPTION(option, from, vertex)                                                     \
    for (int32_t option = (from)->first[vertex]; (option) < (from)->first[(vertex) + 1]; (option)++)
#define POSI_EACH_ARM_LINK(link, from, option)                                                     \
    for (const posi_arm_link *(link) = (from)->links + (from)->options[option].first;              \
         (link) < (from)->links + (from)->options[(option) + 1].first; (link)++)

static inline const double *posi_option_amounts(const posi_arm_options *from, int32_t option)
{
    return from->amounts + (size_t)option * from->width;
}

/* The mean of `values`, which are by where the links lead. */
static inline double posi_option_mean(const posi_arm_options *from, int32_t option,
                                      const double *values)
{
    double mean = 0;
    POSI_EACH_ARM_LINK (link, from, option)
        mean += link->prob * values[link->to];
    return mean;
}

/* Adds vertices to two lists. The caller sets all but the last three members. */
typedef struct posi_arm_expander posi_arm_expander;
struct posi_arm_expander {
    posi_arm_options *nodes, *spots;
    int32_t naveraged; /* as for posi_arm_amounts */
    /* Link the newest option of `from` to a belief. `link` lacks its end. NULL adds no links. */
    posi_status (*link)(void *context, posi_arm_options *from, int32_t visible,
                        const double *belief, posi_arm_link link, posi_error *err);
    /* Give the number of a spot, which is that of the next if it is new. NULL if all are. */
    posi_status (*number)(void *context, const posi_arm_moment *at, int32_t *spot, posi_error *err);
    void *context;
    posi_posteriors sights, moves;
    double *amounts;
};

void posi_arm_expander_clear(posi_arm_expander *x);
posi_status posi_arm_add_node(posi_arm_expander *x, posi_arm_moment at, posi_error *err);
posi_status posi_arm_add_spot(posi_arm_expander *x, const posi_arm_moment *at, posi_error *err);

#endif
