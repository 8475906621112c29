/* transfer.h - The matrices that one model gives to the links of some chains. */
#ifndef POSI_INFER_TRANSFER_H
#define POSI_INFER_TRANSFER_H
#include "base/mass.h"
#include "infer/chains.h"

/* One entry of a link's matrix. Its weight is a mass, as is a path's scale. */
typedef struct {
    int32_t from, to;
    double weight;
} posi_transfer_entry;

/* One way for the rules of a link to come out: `scale` times some parameters adds to an arc. */
typedef struct {
    size_t arc;
    double scale;
    int32_t nfactors; /* the paths' factors lie one after another */
} posi_path;

typedef struct {
    size_t arc, path, factor;
    int32_t states; /* of its block */
    bool faint;     /* an arc's weight is faint */
} posi_extent;

/* The product of two masses that are not faint is a plain number. */
static inline bool posi_is_faint(double mass)
{
    return mass != 0 && mass < 1e-140;
}

/* Start with `posi_transfer transfer = {0}`. */
typedef struct {
    /* Set this to get paths. By node id: the parameter that is a leaf's first probability, with
     * the others after it; or -1 if the leaf has none. */
    const int32_t *parameter_of;
    int32_t nlinks;
    posi_extent *extents; /* where each link's data start, and then where they all end */
    posi_transfer_entry *arcs;
    posi_path *paths;
    int32_t *factors;
} posi_transfer;

/* Add the links that are new. The model has the chains' signature, and is the same each time. */
posi_status posi_transfer_extend(posi_transfer *transfer, const posi_chains *chains,
                                 const posi_model *model, posi_error *err);
/* Recompute the arcs from their paths. */
void posi_transfer_weigh(posi_transfer *transfer, const double *parameters);
void posi_transfer_clear(posi_transfer *transfer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_transfer, posi_transfer_clear)

/* A path's weight. Moves `factors` on to those of the next path. */
static inline double posi_path_weight(const posi_path *path, const int32_t **factors,
                                      const double *parameters)
{
    double weight = path->scale;
    for (int32_t i = 0; i < path->nfactors; i++)
        weight = posi_mass_times(weight, parameters[*(*factors)++]);
    return weight;
}

#endif
