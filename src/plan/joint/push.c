/* Carry beliefs forward along a branch, and values back. */
#include "plan/joint/sites.h"

/* Add the belief's flow to `sums`, in which the outcomes' regions lie end to end. */
static inline size_t scatter(posi_sites *sites, const posi_menu *menu,
                             const posi_transition *branch, posi_sparse_belief belief, bool mark)
{
    const posi_entry *entries = branch->table->entries;
    const int32_t *local = branch->local;
    const size_t *offsets = sites->by_signal;
    double *sums = sites->sums;
    size_t count = 0;
    for (int32_t i = 0; i < belief.count; i++) {
        const size_t *first = branch->table->first + menu->states[belief.at[i]];
        size_t end = first[1];
        double p = belief.p[i];
        count += end - first[0];
        for (size_t e = first[0]; e < end; e++) {
            if (local[e] < 0)
                continue;
            size_t slot = offsets[entries[e].signal] + local[e];
            sums[slot] += p * entries[e].prob;
            if (mark)
                sites->touched[slot / 64] |= (uint64_t)1 << slot % 64;
        }
    }
    return count;
}

/* Both move the positive sums of one outcome to `at` and `p`, and return their number. */
static int32_t gather_all(double *sums, int32_t size, int32_t *at, double *p)
{
    int32_t count = 0;
    for (int32_t i = 0; i < size; i++) {
        double sum = sums[i];
        sums[i] = 0;
        at[count] = i;
        p[count] = sum;
        count += sum > 0;
    }
    return count;
}

static int32_t gather_marked(posi_sites *sites, size_t offset, int32_t size, int32_t *at, double *p)
{
    int32_t count = 0;
    size_t end = offset + size;
    for (size_t word = offset / 64; word * 64 < end; word++) {
        for (uint64_t *bits = &sites->touched[word]; *bits; *bits &= *bits - 1) {
            size_t slot = word * 64 + __builtin_ctzll(*bits);
            if (slot >= end)
                break;
            at[count] = (int32_t)(slot - offset);
            p[count] = sites->sums[slot];
            sites->sums[slot] = 0;
            count += p[count] > 0;
        }
    }
    return count;
}

int32_t posi_sites_push(posi_sites *sites, const posi_menu *menu, const posi_transition *branch,
                        posi_sparse_belief belief, posi_budget *budget)
{
    if (branch->count == 0)
        return 0;
    const posi_observation *outcomes = menu->outcomes + branch->first;
    size_t offset = 0;
    for (int32_t o = 0; o < branch->count; o++) {
        sites->by_signal[outcomes[o].signal] = offset;
        offset += outcomes[o].size;
    }
    bool sparse = 2 * branch->nentries * belief.count < branch->width * menu->size;
    size_t flows = sparse ? scatter(sites, menu, branch, belief, true)
                          : scatter(sites, menu, branch, belief, false);
    budget->spent += 40 + 4 * flows + 8 * branch->count + branch->width / (sparse ? 32.0 : 0.5);

    int32_t found = 0;
    offset = 0;
    for (int32_t o = 0; o < branch->count; offset += outcomes[o++].size) {
        int32_t *at = sites->positions + offset;
        double *p = sites->probs + offset, mass = 0;
        int32_t count = sparse ? gather_marked(sites, offset, outcomes[o].size, at, p)
                               : gather_all(sites->sums + offset, outcomes[o].size, at, p);
        for (int32_t i = 0; i < count; i++)
            mass += p[i];
        /* Less than this has no finite reciprocal, and no effect on any value. */
        if (mass < 1e-300)
            continue;
        double scale = 1 / mass;
        for (int32_t i = 0; i < count; i++)
            p[i] *= scale;
        sites->successors[found++] = (posi_successor){branch->first + o, mass, {count, at, p}};
    }
    return found;
}

void posi_sites_pull(posi_sites *sites, const posi_menu *menu, int32_t choice,
                     const posi_strided *after, double *out, posi_budget *budget)
{
    const posi_transition *branch = &menu->branches[menu->branch_of[choice]];
    posi_sites_number(sites, menu, branch);
    for (int32_t i = 0; i < menu->size; i++) {
        double future = 0;
        if (branch->count > 0) {
            const posi_entry *entries = branch->table->entries;
            const size_t *first = branch->table->first + menu->states[i];
            for (size_t e = first[0]; e < first[1]; e++) {
                if (branch->local[e] < 0)
                    continue;
                posi_strided next = after[sites->by_signal[entries[e].signal]];
                future += entries[e].prob * next.values[branch->local[e] * next.stride];
            }
        }
        out[i] = menu->rewards[(size_t)i * menu->nchoices + choice] + menu->discount * future;
    }
    budget->spent += 20 + 4.0 * (branch->nentries + menu->size);
}
