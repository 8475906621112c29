/* tail.c - Value iteration by incremental pruning. It is cheap while few vectors are needed, and it
 * spares forward search its widest layers, or all of them. */
#include "plan/joint/tail.h"

#include "plan/joint/prune.h"

#include <string.h>

/* The most numbers in one set of vectors. */
#define LARGEST_SET 8e6

/* Each vector has a label of `width` numbers: its choice, then the slot that it follows after each
 * outcome of the menu. */
typedef struct {
    int32_t count;
    double *values;
    int32_t *labels;
} front;

typedef struct {
    posi_tail *tail;
    posi_pruner pruner;
    const posi_site *site;
    size_t size, width;
    front all, sums, next, parts;
    double *flows; /* [outcome of the branch][slot][state] */
    bool refused;  /* the budget ran out */
} builder;

static void builder_clear(builder *self)
{
    front *fronts[] = {&self->all, &self->sums, &self->next, &self->parts};
    for (size_t i = 0; i < G_N_ELEMENTS(fronts); i++)
        POSI_FREE(fronts[i]->values, fronts[i]->labels);
    posi_free(self->flows);
    posi_pruner_clear(&self->pruner);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(builder, builder_clear)

static double *values_of(const builder *self, const front *set, int32_t k)
{
    return set->values + k * self->size;
}

static int32_t *label_of(const builder *self, const front *set, int32_t k)
{
    return set->labels + k * self->width;
}

static void copy(const builder *self, front *to, int32_t k, const front *from, int32_t j)
{
    memcpy(values_of(self, to, k), values_of(self, from, j), self->size * sizeof(double));
    memcpy(label_of(self, to, k), label_of(self, from, j), self->width * sizeof(int32_t));
}

/* Charge for writing this many numbers, or refuse if they are too many. */
static bool afford(builder *self, double numbers)
{
    posi_budget *budget = self->tail->budget;
    self->refused |= numbers > LARGEST_SET || budget->spent + 2 * numbers > self->pruner.end;
    if (!self->refused)
        budget->spent += 20 + 2 * numbers;
    return !self->refused;
}

/* Give a set room for `count` vectors; it has none once the work is refused. */
static posi_status resize(builder *self, front *set, double count, posi_error *err)
{
    set->count = afford(self, count * (double)(self->size + self->width)) ? (int32_t)count : 0;
    POSI_TRY(POSI_GROW(set->values, set->count * self->size, err));
    return POSI_GROW(set->labels, set->count * self->width, err);
}

static posi_status prune(builder *self, front *set, posi_error *err)
{
    posi_pruner *pruner = &self->pruner;
    if (set->count <= 1)
        return POSI_OK;
    POSI_TRY(posi_pruner_run(pruner, set->values, set->count, self->size, err));
    set->count = pruner->count;
    self->refused |= set->count == 0;
    for (int32_t k = 0; k < set->count; k++)
        if (pruner->kept[k] > k)
            copy(self, set, k, set, pruner->kept[k]);
    return POSI_OK;
}

static const posi_tiled *vectors_after(const builder *self, size_t outcome)
{
    return &self->tail->alpha_sets[self->site->next[outcome]].matrix;
}

/* Carry every vector that may follow a branch back to the site's states. */
static posi_status pull_all(builder *self, const posi_transition *branch, size_t *slots,
                            posi_error *err)
{
    const posi_menu *menu = self->site->menu;
    posi_sites *sites = self->tail->sites;
    *slots = 0;
    for (int32_t o = branch->first; o < branch->first + branch->count; o++)
        *slots = MAX(*slots, (size_t)vectors_after(self, o)->count);
    size_t total = branch->count * *slots * self->size;
    self->tail->budget->spent += 4.0 * (double)(branch->nentries * *slots);
    if (total == 0 || !afford(self, (double)total))
        return POSI_OK;
    POSI_TRY(POSI_GROW(self->flows, total, err));
    memset(self->flows, 0, total * sizeof(double));
    posi_sites_number(sites, menu, branch);
    for (size_t i = 0; i < self->size; i++) {
        const size_t *first = branch->table->first + menu->states[i];
        for (size_t e = first[0]; e < first[1]; e++) {
            if (branch->local[e] < 0)
                continue;
            posi_entry entry = branch->table->entries[e];
            size_t o = sites->by_signal[entry.signal];
            const posi_tiled *matrix = vectors_after(self, o);
            double *flows = self->flows + (o - branch->first) * *slots * self->size + i;
            for (int32_t k = 0; k < matrix->count; k++)
                flows[k * self->size] +=
                    menu->discount * entry.prob *
                    posi_tiled_column(matrix, k)[(size_t)branch->local[e] * POSI_TILE];
        }
    }
    return POSI_OK;
}

/* Replace `sums` with all their sums with `parts`, whose labels differ in one place. */
static posi_status cross(builder *self, size_t place, posi_error *err)
{
    front *next = &self->next, *parts = &self->parts, old = self->sums;
    POSI_TRY(resize(self, next, (double)old.count * parts->count, err));
    for (int32_t k = 0; k < next->count; k++) {
        copy(self, next, k, &old, k / parts->count);
        label_of(self, next, k)[place] = label_of(self, parts, k % parts->count)[place];
        double *sum = values_of(self, next, k);
        const double *part = values_of(self, parts, k % parts->count);
        for (size_t i = 0; i < self->size; i++)
            sum[i] += part[i];
    }
    self->sums = *next;
    *next = old;
    /* Adding one vector to all of a set leaves them all needed. */
    return old.count > 1 && parts->count > 1 ? prune(self, &self->sums, err) : POSI_OK;
}

static void put_rewards(const builder *self, int32_t choice, double *out)
{
    const posi_menu *menu = self->site->menu;
    for (size_t i = 0; i < self->size; i++)
        out[i] = menu->rewards[i * menu->nchoices + choice];
}

/* Add to `all` the plans that begin with a branch. */
static posi_status sum_branch(builder *self, int32_t b, posi_error *err)
{
    const posi_menu *menu = self->site->menu;
    const posi_transition *branch = &menu->branches[b];
    front *sums = &self->sums, *parts = &self->parts;
    size_t slots;
    POSI_TRY(pull_all(self, branch, &slots, err));
    int32_t count = 0;
    for (int32_t c = 0; c < menu->nchoices; c++)
        count += menu->branch_of[c] == b;
    self->tail->budget->spent += 2.0 * menu->nchoices;
    POSI_TRY(resize(self, sums, count, err));
    for (int32_t c = 0, k = 0; k < sums->count; c++) {
        if (menu->branch_of[c] == b) {
            put_rewards(self, c, values_of(self, sums, k));
            *label_of(self, sums, k++) = c;
        }
    }
    POSI_TRY(prune(self, sums, err));
    for (int32_t o = branch->first; o < branch->first + branch->count && !self->refused; o++) {
        POSI_TRY(resize(self, parts, vectors_after(self, o)->count, err));
        for (int32_t k = 0; k < parts->count; k++) {
            memcpy(values_of(self, parts, k),
                   self->flows + ((o - branch->first) * slots + k) * self->size,
                   self->size * sizeof(double));
            label_of(self, parts, k)[o + 1] = k;
        }
        POSI_TRY(prune(self, parts, err));
        POSI_TRY(cross(self, o + 1, err));
    }
    int32_t earlier = self->all.count;
    POSI_TRY(resize(self, &self->all, earlier + sums->count, err));
    for (int32_t k = earlier; k < self->all.count; k++)
        copy(self, &self->all, k, sums, k - earlier);
    return POSI_OK;
}

static posi_status add_vector(builder *self, posi_alpha_set *set, const double *values,
                              const int32_t *label, posi_error *err)
{
    int32_t plan;
    POSI_TRY(posi_alpha_sets_plan(self->tail->alpha_sets, self->site, label[0], label + 1,
                                  self->tail->graph, &plan, err));
    return posi_alpha_set_add(set, values, plan, err);
}

/* `loss` gets how far the site's vectors may be below the best backup. */
static posi_status solve_site(builder *self, int32_t s, double tolerance, double *loss,
                              posi_error *err)
{
    self->site = &self->tail->sites->sites[s];
    const posi_menu *menu = self->site->menu;
    posi_pruner *pruner = &self->pruner;
    self->size = menu->size;
    self->width = (size_t)menu->noutcomes + 1;
    self->all.count = 0;
    *loss = 0;
    for (int32_t b = 0; b < menu->nbranches && !self->refused; b++) {
        pruner->loss = 0;
        pruner->tolerance = tolerance / 2 / (2 * menu->branches[b].count + 1);
        POSI_TRY(sum_branch(self, b, err));
        *loss = MAX(*loss, pruner->loss);
    }
    pruner->loss = *loss;
    pruner->tolerance = tolerance / 2;
    if (menu->nbranches > 1 && !self->refused)
        POSI_TRY(prune(self, &self->all, err));
    *loss = pruner->loss;
    posi_alpha_set *set = &self->tail->alpha_sets[s];
    set->matrix.count = 0;
    for (int32_t k = 0; k < self->all.count && !self->refused; k++)
        POSI_TRY(add_vector(self, set, values_of(self, &self->all, k),
                            label_of(self, &self->all, k), err));
    return POSI_OK;
}

/* In the last layer, a vector for each choice is enough. */
static posi_status list_choices(builder *self, int32_t s, posi_error *err)
{
    POSI_TRY(POSI_GROW(self->flows, self->size, err));
    for (int32_t c = 0; c < self->site->menu->nchoices; c++) {
        put_rewards(self, c, self->flows);
        POSI_TRY(add_vector(self, &self->tail->alpha_sets[s], self->flows, &c, err));
    }
    return POSI_OK;
}

posi_status posi_tail_extend(posi_tail *tail, double tolerance, double allowance, posi_error *err)
{
    const int32_t *layers = tail->sites->layers;
    bool last = tail->back == tail->sites->nlayers;
    g_auto(builder) self = {tail, .pruner = {tail->budget, .end = tail->budget->spent + allowance}};
    double most = 0, loss;
    for (int32_t s = layers[tail->back - 1]; s < layers[tail->back]; s++) {
        POSI_TRY(solve_site(&self, s, tolerance, &loss, err));
        if (self.refused && !last)
            return POSI_OK;
        if (self.refused)
            POSI_TRY(list_choices(&self, s, err));
        most = MAX(most, loss);
    }
    tail->back--;
    tail->loss += most;
    return POSI_OK;
}
