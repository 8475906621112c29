/* guide.c - Turn a site's choices and outcomes into rows, and back. */
#include "plan/joint/guide.h"

#include "model/objective.h"
#include "model/row.h"

#define TAIL_SHARE 0.01

posi_status posi_guide_init(posi_guide *self, const posi_sites *sites, const posi_policy *policy,
                            uint64_t seed, posi_error *err)
{
    const posi_model *model = sites->flat->model;
    self->sites = sites;
    self->steps = posi_objective_steps(model->layout, TAIL_SHARE);
    POSI_TRY(posi_player_open(policy, model->layout, model, &self->player, err));
    POSI_TRY(posi_random_new(seed, 3, &self->chooser.rng, err));
    POSI_TRY(posi_grow(&self->memory, self->player->memory_size + 1, 1, err));
    return POSI_NEW(self->row, (size_t)model->layout->width, err);
}

void posi_guide_clear(posi_guide *self)
{
    posi_player_close(self->player);
    gsl_rng_free(self->chooser.rng);
    POSI_FREE(self->memory, self->row);
    *self = (posi_guide){0};
}

posi_status posi_guide_begin(posi_guide *self, int32_t *root, posi_error *err)
{
    const posi_sites *sites = self->sites;
    double rest = gsl_rng_uniform(self->chooser.rng);
    for (*root = 0; *root + 1 < sites->nroots && (rest -= sites->roots[*root].mass) >= 0;)
        ++*root;
    memset(self->memory, 0, self->player->memory_size);
    posi_row_open(self->player->layout, 0, NULL, self->row);
    posi_flat_put_part(sites->flat, POSI_VISIBLE, sites->roots[*root].visible, self->row);
    return posi_player_answer(self->player, POSI_STAGE_START, self->memory, self->row,
                              &self->chooser, err);
}

posi_status posi_guide_choose(posi_guide *self, const posi_menu *menu, int32_t *branch,
                              posi_error *err)
{
    const posi_sites *sites = self->sites;
    *branch = -1;
    if (self->row[0] >= self->steps)
        return POSI_OK;
    if (menu->query < 0 || !sites->nested)
        POSI_TRY(posi_player_query(self->player, self->memory, self->row, &self->chooser, err));
    if (menu->query >= 0)
        POSI_TRY(posi_player_answer(self->player, POSI_STAGE_SIGHT, self->memory, self->row,
                                    &self->chooser, err));
    int32_t choice = posi_menu_find(
        menu, menu->query < 0 ? posi_flat_get_query(sites->flat, self->row)
                              : posi_flat_get_act(sites->flat, menu->query, self->row));
    *branch = choice < 0 ? -1 : menu->branch_of[choice];
    return POSI_OK;
}

posi_status posi_guide_see(posi_guide *self, const posi_menu *menu, int32_t branch, int32_t count,
                           int32_t *successor, posi_error *err)
{
    const posi_successor *next = self->sites->successors;
    double rest = 0;
    for (int32_t k = 0; k < count; k++)
        rest += next[k].mass;
    rest *= gsl_rng_uniform(self->chooser.rng);
    for (*successor = 0; *successor + 1 < count && (rest -= next[*successor].mass) >= 0;)
        ++*successor;
    posi_table_put(menu->branches[branch].table, menu->outcomes[next[*successor].outcome].signal,
                   self->row);
    if (menu->query < 0)
        return POSI_OK;
    POSI_TRY(posi_player_answer(self->player, POSI_STAGE_MOVE, self->memory, self->row,
                                &self->chooser, err));
    posi_row_shift(self->player->layout, self->row);
    return POSI_OK;
}
