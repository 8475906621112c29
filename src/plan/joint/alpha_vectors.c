#include "plan/joint/alpha_vectors.h"

/* Values rise as the search goes on, so a vector's heir is nearly always among the latest. */
enum { HEIR_WINDOW = 512 };

static double column_sum(const posi_bank *bank, int32_t slot)
{
    const double *values = posi_bank_column(bank, slot);
    double sum = 0;
    for (size_t row = 0; row < (size_t)bank->rows; row++)
        sum += values[row * POSI_TILE];
    return sum;
}

static void offer_general(posi_shelf *shelf, int32_t slot)
{
    double sum = column_sum(&shelf->bank, slot);
    if (slot == 0 || sum > shelf->general_sum) {
        shelf->general = slot;
        shelf->general_sum = sum;
    }
}

posi_status posi_shelf_add(posi_shelf *shelf, const double *values, int32_t plan, posi_error *err)
{
    int32_t slot = shelf->bank.count;
    POSI_TRY(POSI_GROW(shelf->notes, (size_t)slot + 1, err));
    POSI_TRY(posi_bank_add(&shelf->bank, values, err));
    shelf->notes[slot] = (posi_slot_note){.plan = plan, .born = ++shelf->clock};
    offer_general(shelf, slot);
    return POSI_OK;
}

/* The first slot that was born at `time` or later. */
static int32_t born_since(const posi_shelf *shelf, int32_t time)
{
    int32_t high = shelf->bank.count, low = MAX(high - (shelf->clock - time) - 1, 0);
    if (low >= shelf->kept)
        return low;
    while (low < high) {
        int32_t middle = low + (high - low) / 2;
        if (shelf->notes[middle].born < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

double posi_shelf_value(posi_shelf *shelf, posi_sparse belief, posi_recall *recall, int32_t *slot,
                        posi_meter *meter)
{
    int32_t from = 0, known = recall->born ? born_since(shelf, recall->born) : shelf->bank.count;
    double value = -G_MAXDOUBLE;
    *slot = 0;
    if (known < shelf->bank.count && shelf->notes[known].born == recall->born) {
        from = born_since(shelf, recall->clock + 1);
        value = posi_bank_dot(&shelf->bank, *slot = known, belief);
        meter->work += 30 + 2 * belief.count;
    }
    int32_t better = posi_bank_best(&shelf->bank, from, belief, &value, meter);
    if (better >= 0)
        *slot = better;
    *recall = (posi_recall){shelf->notes[*slot].born, shelf->clock};
    shelf->notes[*slot].used = true;
    return value;
}

void posi_shelf_prune(posi_shelf *shelf, posi_graph *graph, posi_meter *meter)
{
    posi_bank *bank = &shelf->bank;
    int32_t kept = 0;
    shelf->notes[shelf->general].used = true;
    for (int32_t slot = 0; slot < bank->count; slot++) {
        posi_slot_note note = shelf->notes[slot];
        int32_t heir = posi_bank_above(bank, MAX(slot + 1, bank->count - HEIR_WINDOW),
                                       posi_bank_column(bank, slot), POSI_TILE, meter);
        if (heir >= 0) {
            graph->nodes[note.plan].heir = shelf->notes[heir].plan;
            shelf->notes[heir].used |= note.used;
            shelf->notes[heir].pinned |= note.pinned;
        } else if (note.used || note.pinned) {
            posi_bank_copy(bank, kept, bank, slot);
            shelf->notes[kept] = (posi_slot_note){note.plan, note.born, .pinned = note.pinned};
            offer_general(shelf, kept++);
            meter->work += 4.0 * bank->rows;
        }
    }
    bank->count = shelf->kept = kept;
}

posi_status posi_shelves_new(const posi_sites *sites, posi_shelf **out, posi_error *err)
{
    POSI_TRY(POSI_NEW(*out, sites->count, err));
    for (int32_t s = 0; s < sites->count; s++)
        (*out)[s].bank.rows = sites->sites[s].menu->size;
    return POSI_OK;
}

void posi_shelves_free(const posi_sites *sites, posi_shelf *shelves)
{
    for (int32_t s = 0; shelves && s < sites->count; s++) {
        posi_bank_clear(&shelves[s].bank);
        posi_free(shelves[s].notes);
    }
    posi_free(shelves);
}

posi_status posi_site_plan(const posi_site *site, int32_t choice, int32_t narcs, posi_graph *graph,
                           int32_t *plan, posi_error *err)
{
    int32_t query = site->menu->query;
    return posi_graph_add(graph, query < 0 ? choice : query, query < 0 ? -1 : choice, narcs, plan,
                          err);
}

posi_status posi_shelves_plan(const posi_shelf *shelves, const posi_site *site, int32_t choice,
                              const int32_t *slots, posi_graph *graph, int32_t *plan,
                              posi_error *err)
{
    const posi_menu *menu = site->menu;
    const posi_branch *branch = &menu->branches[menu->branch_of[choice]];
    POSI_TRY(posi_site_plan(site, choice, branch->count, graph, plan, err));
    posi_arc *arc = posi_graph_arcs(graph, *plan);
    for (int32_t o = branch->first; o < branch->first + branch->count; o++)
        *arc++ = (posi_arc){menu->outcomes[o].signal, shelves[site->next[o]].notes[slots[o]].plan};
    return POSI_OK;
}
