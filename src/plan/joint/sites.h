/* sites.h - A model as a graph of the points at which the agent decides.
 *
 * A SITE is a step, a region, and either the choice of a query or, once a query is made, the
 * choice of an act. Both kinds look alike to a search: each choice has a reward and a BRANCH, whose
 * OUTCOMES are what may be seen next, and each outcome leads to another site. A model that has no
 * query and no emission has only sites for acts. */
#ifndef POSI_PLAN_JOINT_SITES_H
#define POSI_PLAN_JOINT_SITES_H
#include "base/budget.h"
#include "belief/sparse.h"
#include "plan/joint/regions.h"

typedef struct {
    int32_t signal, region, size;
} posi_observation;

/* Acts with the same move table share a branch. At the last step it has no table or outcome. */
typedef struct {
    const posi_table *table;
    const int32_t *local; /* of the table's route */
    int32_t first, count; /* its outcomes within the menu, by ascending signal */
    size_t width;         /* the sum of their sizes */
    size_t nentries;      /* in the rows of the menu's states */
} posi_transition;

/* What the steps of one phase have in common. */
typedef struct {
    int32_t id;   /* 0, 1, 2... */
    int32_t size; /* of the region */
    const int32_t *states;
    int32_t query;       /* the one made, or -1 where the choice is of a query */
    int32_t step, sight; /* for which the flat form gives its rules */
    int32_t nchoices, nbranches, noutcomes;
    const int32_t *numbers; /* by choice: in the flat form. Only the legal ones are here */
    double discount;        /* of what follows */
    double *rewards;        /* [position * nchoices + choice] */
    int32_t *branch_of;
    posi_transition *branches;
    posi_observation *outcomes;
} posi_menu;

/* The choice that has a number of the flat form's, or -1 if that is not legal here. */
static inline int32_t posi_menu_find(const posi_menu *menu, int32_t number)
{
    int32_t choice = posi_last_at_most(menu->numbers, menu->nchoices, number);
    return menu->numbers[choice] == number ? choice : -1;
}

/* Of a choice of an act. */
static inline posi_moment posi_menu_moment(const posi_menu *menu, int32_t choice)
{
    return (posi_moment){menu->step, menu->query, menu->sight, menu->numbers[choice]};
}

typedef struct {
    const posi_menu *menu;
    int32_t step;
    int32_t *next; /* by outcome of the menu: a site */
} posi_site;

/* One value that the visible sub-states may start with. */
typedef struct {
    int32_t visible, site;
    double mass;
    posi_sparse_belief belief;
} posi_root;

typedef struct {
    int32_t outcome; /* within the menu */
    double mass;     /* its probability */
    posi_sparse_belief belief;
} posi_successor;

/* Also a workspace, so it serves one thread. */
typedef struct {
    posi_flat *flat;
    bool nested;       /* there are sites for queries */
    bool endless;      /* the graph has cycles, since... */
    int32_t last_step; /* ...this step then stands for all the later ones */
    int32_t count, nroots, nlayers, nmenus;
    posi_site *sites;
    posi_menu **menus;
    posi_root *roots;
    int32_t
        *layers; /* unless endless, layer k is layers[k] .. layers[k + 1] - 1, and leads to k + 1 */
    int32_t most_states, most_choices, most_outcomes; /* in any menu */
    double least_reward, most_reward;                 /* they enclose 0 */
    posi_regions regions;
    posi_arena arena;

    size_t *by_signal;
    double *sums, *probs;
    int32_t *positions;
    uint64_t *touched;
    posi_successor *successors;
} posi_sites;

/* The flat form for a search with this budget, of which it spends none, and its size. Fails with
 * POSI_ELIMIT if listing its tables would take most of the budget. */
posi_status posi_sites_states(const posi_model *model, const posi_budget *budget, posi_flat **out,
                              posi_flat_size *size, posi_error *err);
/* List the sites that the start can lead to. With `endless`, the last phase goes on for ever.
 * `flat` is as above, or NULL to make it. Fails with POSI_ELIMIT if the budget's time runs out. */
posi_status posi_sites_new(const posi_model *model, const posi_flat *flat, bool endless,
                           const posi_budget *budget, posi_sites **out, posi_error *err);
void posi_sites_free(posi_sites *sites);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_sites, posi_sites_free)

/* The sum of the discounts of the steps from this one on, of which the first counts 1. */
double posi_sites_weight(const posi_sites *sites, int32_t step);

/* Write to `sites->successors` the beliefs that can follow a branch, in the order of its outcomes,
 * and return how many there are. They last until the next call. */
int32_t posi_sites_push(posi_sites *sites, const posi_menu *menu, const posi_transition *branch,
                        posi_sparse_belief belief, posi_budget *budget);

/* Set `sites->by_signal` to the number within the menu of each of a branch's outcomes. */
static inline void posi_sites_number(posi_sites *sites, const posi_menu *menu,
                                     const posi_transition *branch)
{
    for (int32_t o = branch->first; o < branch->first + branch->count; o++)
        sites->by_signal[menu->outcomes[o].signal] = o;
}

/* Values over a region, `stride` doubles apart. */
typedef struct {
    const double *values;
    size_t stride;
} posi_strided;

/* Write each state's value of making a choice, then getting `after[o]` on the menu's outcome o. */
void posi_sites_pull(posi_sites *sites, const posi_menu *menu, int32_t choice,
                     const posi_strided *after, double *out, posi_budget *budget);

#endif
