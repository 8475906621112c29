/* shifts.c - Pool the rows of a table by how far they move a sub-state. */
#include "infer/shifts.h"

#include "base/index.h"
#include "base/vector.h"

/* With fewer values, each row is soon tried. */
enum { FEWEST_VALUES = 5 };
/* Beside the group's other rows: the weight of all the rule's together, and of a uniform jump. */
static const double WHOLE_RULE = 0.5, ANYWHERE = 0.05;

/* The sub-state that a rule moves, if it reads that and has enough values; or -1. */
static int32_t shifted_state(const posi_layout *layout, const posi_rule *rule)
{
    const posi_var *target = rule->ntargets == 1 ? &layout->vars[rule->targets[0]] : NULL;
    for (int32_t i = 0; target && i < rule->nreads; i++)
        if (posi_kind_is_next(target->kind) && target->size >= FEWEST_VALUES &&
            rule->reads[i] == target->link)
            return target->link;
    return -1;
}

posi_status posi_shifts_find(posi_shifts *self, const posi_tables *tables, posi_error *err)
{
    const posi_model *skeleton = tables->skeleton;
    g_auto(posi_index) groups = {0};
    POSI_SCRATCH(int32_t, key, 2 * (size_t)skeleton->layout->nvars + 1, err);
    self->tables = tables;
    POSI_TRY(POSI_NEW(self->group, 2 * (size_t)tables->nrows + 1, err));
    self->from = self->group + tables->nrows;
    for (int32_t r = 0; r < tables->nrows; r++) {
        const posi_tables_row *row = &tables->rows[r];
        int32_t state = shifted_state(skeleton->layout, &skeleton->rules[row->rule]), length = 0;
        self->group[r] = -1;
        if (state < 0)
            continue;
        key[length++] = row->rule;
        for (int32_t at = row->given; at >= 0; at = tables->conditions[at].before) {
            posi_tables_condition condition = tables->conditions[at];
            if (condition.var == state)
                self->from[r] = condition.value;
            key[length++] = condition.var;
            key[length++] = condition.var == state ? 0 : condition.value;
        }
        POSI_TRY(posi_index_add(&groups, key, sizeof *key * length, &self->group[r], NULL, err));
    }
    self->ngroups = groups.count;
    return POSI_OK;
}

void posi_shifts_clear(posi_shifts *self)
{
    POSI_FREE(self->group, self->pooled);
}

/* Where the shift 0 is, among a row's group's or all the rule's; `group` is then -1. */
static double *pool_of(const posi_shifts *self, int32_t group, int32_t size)
{
    return self->pooled + (size_t)(group < 0 ? 0 : 1 + group - self->first_group) * 2 * size + size;
}

static double weight_of(const posi_tables_row *row, const double *uses)
{
    return 1 / fmax(posi_sum(uses + row->first, row->count), 1);
}

posi_status posi_shifts_pool(posi_shifts *self, int32_t first, int32_t end, const double *uses,
                             posi_error *err)
{
    int32_t size = self->tables->rows[first].count, last = self->first_group = self->group[first];
    for (int32_t r = first; r < end; r++)
        last = MAX(last, self->group[r]);
    size_t count = 2 * (size_t)size * (size_t)(last - self->first_group + 2);
    POSI_TRY(POSI_GROW(self->pooled, count, err));
    posi_fill(self->pooled, (int64_t)count, 0);
    for (int32_t r = first; r < end; r++) {
        const posi_tables_row *row = &self->tables->rows[r];
        double weight = weight_of(row, uses);
        posi_add_multiple(pool_of(self, -1, size) - self->from[r], weight, uses + row->first, size);
        posi_add_multiple(pool_of(self, self->group[r], size) - self->from[r], weight,
                          uses + row->first, size);
    }
    return POSI_OK;
}

void posi_shifts_suggest(const posi_shifts *self, int32_t row, const double *uses, double *probs)
{
    const posi_tables_row *own = &self->tables->rows[row];
    int32_t size = own->count, from = self->from[row];
    const double *all = pool_of(self, -1, size), *kin = pool_of(self, self->group[row], size);
    double weight = weight_of(own, uses);
    double others =
        posi_sum(all - size, 2 * (int64_t)size) - weight * posi_sum(uses + own->first, size);
    posi_fill(probs, size, ANYWHERE / size);
    for (int32_t shift = 1 - size; shift < size; shift++) {
        int32_t to = from + shift;
        double mine = to >= 0 && to < size ? weight * uses[own->first + to] : 0;
        probs[CLAMP(to, 0, size - 1)] +=
            fmax(kin[shift] - mine, 0) + WHOLE_RULE * fmax(all[shift] - mine, 0) / fmax(others, 1);
    }
    posi_divide(probs, size, posi_sum(probs, size));
}
