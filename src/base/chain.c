/* chain.c - Build a Markov chain, and find its communicating classes. */
#include "base/chain.h"

#include "base/vector.h"

posi_status posi_chain_link(posi_chain *chain, int32_t to, double prob, posi_error *err)
{
    return prob > 0 ? POSI_APPEND(chain->links, chain->nlinks, err, (posi_link){to, prob})
                    : POSI_OK;
}

posi_status posi_chain_add(posi_chain *chain, double leak, posi_error *err)
{
    if (chain->count == INT32_MAX)
        return posi_fail(err, POSI_ELIMIT, "a Markov chain cannot have more than 2^31 states");
    POSI_TRY(POSI_GROW(chain->leaks, (size_t)chain->count + 1, err));
    /* POSI_EACH_LINK adds an offset to `links`, which C forbids if that is NULL. */
    POSI_TRY(POSI_GROW(chain->links, 1, err));
    chain->leaks[chain->count] = leak;
    return POSI_APPEND(chain->ends, chain->count, err, chain->nlinks);
}

void posi_chain_discount(posi_chain *chain, double leak)
{
    for (size_t k = 0; k < chain->nlinks; k++)
        chain->links[k].prob *= 1 - leak;
    for (int32_t state = 0; state < chain->count; state++)
        chain->leaks[state] += leak * (1 - chain->leaks[state]);
}

void posi_chain_clear(posi_chain *chain)
{
    POSI_FREE(chain->ends, chain->links, chain->leaks);
    *chain = (posi_chain){0};
}

/* Tarjan's algorithm, with a stack of its own in place of recursion. */
posi_status posi_chain_components(const posi_chain *chain, int32_t *component, int32_t *count,
                                  posi_error *err)
{
    size_t n = (size_t)chain->count;
    POSI_SCRATCH(int32_t, cells, 4 * n + 1, err);
    POSI_SCRATCH(size_t, cursor, n + 1, err);
    int32_t *found = cells, *low = cells + n, *open = cells + 2 * n, *path = cells + 3 * n;
    int32_t time = 0, nopen = 0;
    posi_unset_all(component, chain->count);
    *count = 0;
    for (int32_t root = 0; root < chain->count; root++) {
        int32_t depth = 0;
        if (!found[root])
            path[depth++] = root;
        while (depth > 0) {
            int32_t state = path[depth - 1];
            if (!found[state]) {
                found[state] = low[state] = ++time;
                cursor[state] = posi_chain_first(chain, state);
                open[nopen++] = state;
            }
            for (; cursor[state] < chain->ends[state]; cursor[state]++) {
                int32_t to = chain->links[cursor[state]].to;
                if (!found[to])
                    break;
                if (component[to] < 0)
                    low[state] = MIN(low[state], low[to]);
            }
            if (cursor[state] < chain->ends[state]) {
                path[depth++] = chain->links[cursor[state]].to;
                continue;
            }
            depth--;
            if (low[state] < found[state])
                continue;
            while (component[state] < 0)
                component[open[--nopen]] = *count;
            ++*count;
        }
    }
    return POSI_OK;
}

posi_status posi_chain_classes(const posi_chain *chain, posi_classes *out, posi_error *err)
{
    size_t n = (size_t)chain->count;
    POSI_TRY(POSI_NEW(out->of, n + 1, err));
    POSI_TRY(POSI_NEW(out->members, n + 1, err));
    POSI_TRY(posi_chain_components(chain, out->of, &out->count, err));
    POSI_TRY(POSI_NEW(out->first, (size_t)out->count + 2, err));
    POSI_TRY(POSI_NEW(out->transient, (size_t)out->count + 1, err));
    for (int32_t state = 0; state < chain->count; state++) {
        int32_t own = out->of[state];
        out->first[own + 2]++;
        out->transient[own] |= chain->leaks[state] > 0;
        for (size_t k = posi_chain_first(chain, state); k < chain->ends[state]; k++)
            out->transient[own] |= out->of[chain->links[k].to] != own;
    }
    for (int32_t own = 0; own < out->count; own++)
        out->first[own + 2] += out->first[own + 1];
    for (int32_t state = 0; state < chain->count; state++)
        out->members[out->first[out->of[state] + 1]++] = state;
    return POSI_OK;
}

void posi_classes_clear(posi_classes *classes)
{
    POSI_FREE(classes->of, classes->members, classes->first, classes->transient);
    *classes = (posi_classes){0};
}
