/* snap.h - Make computed leaves that are equal in theory the same leaf.
 * Their rounding differs, which would look like a dependence. The first of those that agree to
 * about 13 digits stands for them all. */
#ifndef POSI_MODEL_SNAP_H
#define POSI_MODEL_SNAP_H
#include "base/index.h"
#include "model/diagram.h"

/* Start with zeros. */
typedef struct {
    posi_index seen;
    const posi_node **leaves;
    int64_t *key;
} posi_snapper;

void posi_snapper_clear(posi_snapper *s);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_snapper, posi_snapper_clear)

posi_status posi_snap(posi_snapper *s, const posi_node **leaf, posi_error *err);

#endif
