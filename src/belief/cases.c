/* cases.c - Bayes' rule for one group of hidden variables. */
#include "belief/cases.h"

#include "base/mass.h"

/* The work of keeping one case, and each of its cells. */
enum { CASE_WORK = 400, CELL_WORK = 50 };
/* Work that has a budget makes many lists, so it is hopeless if one is larger than this. */
enum { MOST_BYTES = 1 << 26 };

posi_status posi_cases_too_many(posi_error *err)
{
    return posi_fail(err, POSI_ELIMIT, "there are too many beliefs to list");
}

static inline posi_status make_room(posi_cases *cases, size_t more, posi_error *err)
{
    double work = CASE_WORK + CELL_WORK * (cases->nseen + cases->nvars);
    if (cases->budget && more > 0 &&
        (!posi_budget_take(cases->budget, (double)more * work) || posi_budget_over(cases->budget)))
        return posi_cases_too_many(err);
    size_t needed = (cases->count + more) * cases->size;
    if (cases->budget && needed > MOST_BYTES)
        return posi_cases_too_many(err);
    if (needed > cases->room)
        POSI_TRY(POSI_GROW(cases->bytes, needed, err));
    cases->room = MAX(cases->room, needed);
    return POSI_OK;
}

/* There is room for it. */
static inline int32_t *append(posi_cases *cases, double weight, const int32_t *values)
{
    posi_case *added = posi_case_at(cases, cases->count++);
    added->weight = weight;
    for (int32_t i = 0; i < cases->nvars; i++)
        added->cells[cases->nseen + i] = values ? values[i] : POSI_UNSEEN;
    return added->cells;
}

posi_status posi_cases_add(posi_cases *cases, double weight, posi_error *err)
{
    POSI_TRY(make_room(cases, 1, err));
    append(cases, weight, NULL);
    return POSI_OK;
}

double posi_cases_weight(const posi_cases *cases, size_t first, size_t count)
{
    double total = 0;
    for (size_t i = first; i < first + count; i++)
        posi_mass_add(&total, posi_case_at(cases, i)->weight);
    return total;
}

double posi_cases_normalise(posi_cases *cases, size_t first, size_t count)
{
    double total = posi_cases_weight(cases, first, count);
    for (size_t i = first; i < first + count; i++)
        posi_case_at(cases, i)->weight = posi_mass_over(posi_case_at(cases, i)->weight, total);
    return total;
}

/* The first entry of a leaf whose first target has at least this value. Entries are sorted. */
static size_t first_entry(const posi_node *leaf, int32_t value)
{
    size_t low = 0, high = (size_t)leaf->count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (leaf->values[middle * leaf->width] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

posi_status posi_cases_draw(const posi_model *model, const posi_rule *rule, const posi_node *hidden,
                            int32_t given, const posi_cases *from, posi_cases *to, double *ending,
                            posi_error *err)
{
    const int32_t *slot_of = model->structure.slot_of;
    int32_t nseen = 0;
    for (int32_t t = 0; t < rule->ntargets; t++)
        nseen += slot_of[rule->targets[t]] < 0;
    posi_cases_begin(to, nseen, from->nvars);
    for (size_t i = 0; i < from->count; i++) {
        const int32_t *values = posi_case_values(from, i);
        const posi_node *leaf = hidden;
        while (leaf->var != POSI_LEAF)
            leaf = posi_diagram_child(leaf, values[slot_of[leaf->var]]);
        double weight = posi_case_at(from, i)->weight;
        size_t entry = given < 0 ? 0 : first_entry(leaf, given);
        size_t end = given < 0 ? (size_t)leaf->count : first_entry(leaf, given + 1);
        if (rule->stage == POSI_STAGE_UNTIL) {
            end = leaf->amounts[0] == 0; /* of its amounts 0 and 1, only the first goes on */
            posi_mass_add(ending, posi_mass_times(weight, leaf->mean));
        }
        POSI_TRY(make_room(to, end - entry, err));
        for (; entry < end; entry++) {
            int32_t *cells = append(to, posi_mass_times(weight, leaf->probs[entry]), values);
            for (int32_t t = 0, shown = 0; t < rule->ntargets; t++) {
                int32_t slot = slot_of[rule->targets[t]];
                cells[slot < 0 ? shown++ : nseen + slot] = leaf->values[entry * leaf->width + t];
            }
        }
    }
    return POSI_OK;
}

posi_status posi_cases_show(int32_t slot, const posi_cases *from, posi_cases *to, posi_error *err)
{
    posi_cases_begin(to, 1, from->nvars);
    POSI_TRY(make_room(to, from->count, err));
    for (size_t i = 0; i < from->count; i++) {
        const int32_t *values = posi_case_values(from, i);
        append(to, posi_case_at(from, i)->weight, values)[0] = values[slot];
    }
    return POSI_OK;
}
