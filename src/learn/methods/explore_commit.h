/* explore_commit.h - The baseline that plays at random, estimates once, and then stays put. */
#ifndef POSI_LEARN_METHODS_EXPLORE_COMMIT_H
#define POSI_LEARN_METHODS_EXPLORE_COMMIT_H
#include "learn/learner.h"

/* It explores for `explore` episodes; if that is 0, for K^(2/3), rounded up. */
posi_status posi_explore_commit_new(int64_t explore, posi_learner **out, posi_error *err);

#endif
