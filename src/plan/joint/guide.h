/* guide.h - Play a policy through a model's sites, to show a search the beliefs that it meets. */
#ifndef POSI_PLAN_JOINT_GUIDE_H
#define POSI_PLAN_JOINT_GUIDE_H
#include "plan/joint/sites.h"
#include "run/policy.h"

/* Start with zeros. It borrows the sites. */
typedef struct {
    const posi_sites *sites;
    posi_player *player;
    posi_chooser chooser;
    void *memory;
    int32_t *row;
    int32_t steps; /* after which the rest of an episode weighs little */
} posi_guide;

posi_status posi_guide_init(posi_guide *self, const posi_sites *sites, const posi_policy *policy,
                            uint64_t seed, posi_error *err);
void posi_guide_clear(posi_guide *self);

/* Start an episode at a root, which is drawn. */
posi_status posi_guide_begin(posi_guide *self, int32_t *root, posi_error *err);
/* The branch that the policy takes at the site that it has come to; -1 if the episode is over. */
posi_status posi_guide_choose(posi_guide *self, const posi_menu *menu, int32_t *branch,
                              posi_error *err);
/* Draw one of the sites' `count` successors along that branch, and show it to the policy. */
posi_status posi_guide_see(posi_guide *self, const posi_menu *menu, int32_t branch, int32_t count,
                           int32_t *successor, posi_error *err);

#endif
