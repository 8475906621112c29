/* mix.h - Sum a rule's targets out of a diagram that reads them. */
#ifndef POSI_MODEL_MIX_H
#define POSI_MODEL_MIX_H
#include "model/model.h"
#include "model/snap.h"

/* Set the first four members, and start the rest with zeros. */
typedef struct {
    const posi_layout *layout;
    posi_forest *forest; /* for the results */
    double budget;       /* of operations, since a small diagram can become exponentially larger */
    bool means;          /* leaves of amounts keep only their mean */
    const posi_rule *rule;
    posi_snapper snapper;
    posi_index seen;
    const posi_node **made;
} posi_mixer;

void posi_mixer_clear(posi_mixer *m);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_mixer, posi_mixer_clear)

/* The mixture of `reader` over the outcomes of `rule`: it reads what the rule reads, in place of
 * the rule's targets. NULL if the budget has run out. */
posi_status posi_mix(posi_mixer *m, const posi_rule *rule, const posi_node *reader,
                     const posi_node **out, posi_error *err);

#endif
