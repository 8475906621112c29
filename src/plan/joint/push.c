/* push.c - Carry beliefs forward along a branch, and values back. */
#include "plan/joint/sites.h"

#include "belief/push.h"

int32_t posi_sites_push(posi_sites *sites, const posi_menu *menu, const posi_transition *branch,
                        posi_sparse_belief belief, posi_budget *budget)
{
    if (branch->count == 0)
        return 0;
    const posi_observation *outcomes = menu->outcomes + branch->first;
    size_t offset = 0; /* the outcomes' regions lie end to end */
    for (int32_t o = 0; o < branch->count; o++) {
        sites->by_signal[outcomes[o].signal] = offset;
        offset += outcomes[o].size;
    }
    bool sparse = 2 * branch->nentries * belief.count < branch->width * menu->size;
    posi_flow flow = {sites->sums, sparse ? sites->touched : NULL, sites->by_signal, branch->local,
                      0};
    size_t flows = 0;
    for (int32_t i = 0; sparse && i < belief.count; i++)
        flows += posi_flow_add(flow, true, branch->table, menu->states[belief.at[i]], belief.p[i]);
    for (int32_t i = 0; !sparse && i < belief.count; i++)
        flows += posi_flow_add(flow, false, branch->table, menu->states[belief.at[i]], belief.p[i]);
    budget->spent += 40 + 4 * flows + 8 * branch->count + branch->width / (sparse ? 32.0 : 0.5);

    int32_t found = 0;
    offset = 0;
    for (int32_t o = 0; o < branch->count; offset += outcomes[o++].size) {
        posi_sparse_belief after;
        double mass = posi_flow_posterior(&flow, offset, outcomes[o].size,
                                          sites->positions + offset, sites->probs + offset, &after);
        if (mass > 0)
            sites->successors[found++] = (posi_successor){branch->first + o, mass, after};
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
