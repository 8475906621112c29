/* landmarks.c - A short run finds the usual beliefs, several for a memory. Then a search through
 * all that may be seen finds one for each other memory, which is what a rare history needs. */
#include "run/landmarks.h"

#include "base/index.h"
#include "base/mass.h"
#include "belief/recall.h"
#include "model/row.h"
#include "model/step.h"
#include "run/environment.h"
#include "run/resume.h"

#define MOST_WORK 2e9
#define LEAST_STEP_WORK 5e3
/* The run is made of episodes of this length, and is longer if no search can follow it. */
enum { EPISODE = 100, SHORT_RUN = 300, LONG_RUN = 20000, MOST_BYTES = 64 << 20 };

typedef struct {
    int32_t step;
    int32_t place;  /* the number of its rules and visible values */
    int32_t memory; /* the number of those and its memory */
    int32_t next;   /* the next landmark at that place, or -1 */
} landmark;

typedef struct {
    int32_t first, last;
} chain;

struct posi_landmarks {
    posi_player *player;
    posi_recaller *recaller;
    int32_t last_change, count;
    landmark *marks;
    double *beliefs; /* by landmark */
    chain *chains;   /* by place */
    posi_index places, memories;
    size_t place_size;
    double steps_left;
    /* Scratch space. The key is a memory, and then a place. */
    void *memory;
    char *key;
    int32_t *row;
};

void posi_landmarks_free(posi_landmarks *self)
{
    if (!self)
        return;
    posi_recaller_free(self->recaller);
    posi_index_clear(&self->places);
    posi_index_clear(&self->memories);
    POSI_FREE(self->marks, self->beliefs, self->chains, self->memory, self->key, self->row, self);
}

static const int32_t *place_of(const posi_landmarks *self, const int32_t *row)
{
    const posi_layout *layout = self->player->layout;
    int32_t *place = (int32_t *)(self->key + posi_player_padded_size(self->player));
    place[0] = MIN(row[0], self->last_change);
    posi_copy_cells(place + 1, row + layout->first[POSI_VISIBLE],
                    posi_layout_count(layout, POSI_VISIBLE));
    return place;
}

static double *belief_of(const posi_landmarks *self, int32_t mark)
{
    return self->beliefs + (size_t)mark * self->recaller->size;
}

static bool has_room(const posi_landmarks *self)
{
    size_t each = sizeof(double) * self->recaller->size + self->player->memory_size +
                  2 * self->place_size + 100;
    return self->steps_left > 0 && (self->count == 0 || each * self->count < MOST_BYTES);
}

/* Make a landmark of the scratch memory and row, and the recaller's belief. */
static posi_status note(posi_landmarks *self, bool only_if_new, posi_error *err)
{
    size_t padded = posi_player_padded_size(self->player), size = self->recaller->size;
    landmark mark = {self->row[0], .next = -1};
    bool added;
    self->steps_left--;
    if (posi_player_is_lost(self->player, self->memory))
        return POSI_OK;
    const int32_t *place = place_of(self, self->row);
    memcpy(self->key, self->memory, self->player->memory_size);
    POSI_TRY(posi_index_add(&self->memories, self->key, padded + self->place_size, &mark.memory,
                            &added, err));
    if (only_if_new && !added)
        return POSI_OK;
    POSI_TRY(posi_index_add(&self->places, place, self->place_size, &mark.place, &added, err));
    POSI_TRY(POSI_GROW(self->chains, (size_t)self->places.count, err));
    POSI_TRY(POSI_GROW(self->beliefs, ((size_t)self->count + 1) * size + 1, err));
    memcpy(belief_of(self, self->count), self->recaller->belief, sizeof(double) * size);
    chain *own = &self->chains[mark.place];
    *(added ? &own->first : &self->marks[own->last].next) = self->count;
    own->last = self->count;
    POSI_TRY(POSI_APPEND(self->marks, self->count, err, mark));
    return posi_poll(err);
}

static posi_status run_episode(posi_landmarks *self, posi_environment *env, posi_error *err)
{
    int32_t *row = self->row;
    POSI_TRY(posi_environment_begin(env, self->player, self->memory, row, err));
    POSI_TRY(posi_recaller_update(self->recaller, POSI_STAGE_START, row, err));
    while (has_room(self)) {
        POSI_TRY(note(self, self->count >= SHORT_RUN, err));
        POSI_TRY(posi_environment_play(env, self->player, self->memory, row, err));
        if (env->done)
            break;
        POSI_TRY(posi_recaller_update(self->recaller, POSI_STAGE_SIGHT, row, err));
        POSI_TRY(posi_recaller_update(self->recaller, POSI_STAGE_MOVE, row, err));
        posi_step_shift(env->model->layout, env->frame);
        posi_environment_open(env, row);
    }
    return POSI_OK;
}

static posi_status run(posi_landmarks *self, posi_error *err)
{
    const posi_model *model = self->player->model;
    g_autoptr(gsl_rng) rng = NULL;
    POSI_TRY(posi_random_new(0, 0, &rng, err));
    POSI_SCRATCH(int32_t, frame, (size_t)model->layout->nvars, err);
    posi_environment env = {model, frame, &(posi_chooser){.rng = rng},
                            MIN(model->layout->horizon, EPISODE), .skip_rewards = true};
    double end = self->steps_left - (self->recaller->filter ? SHORT_RUN : LONG_RUN);
    while (self->steps_left > end && has_room(self))
        POSI_TRY(run_episode(self, &env, err));
    return POSI_OK;
}

/* Let the chooser settle what a stage shows, and the player answer it. */
static posi_status show(posi_landmarks *self, posi_stage stage, posi_chooser *chooser,
                        posi_error *err)
{
    POSI_TRY(posi_filter_update(self->recaller->filter, stage, self->row, chooser,
                                self->recaller->belief, &(double){0}, err));
    return self->row[self->player->layout->first[POSI_ENDED]] > 0
               ? POSI_OK
               : posi_player_answer(self->player, stage, self->memory, self->row, chooser, err);
}

/* One way in which a step may go from a landmark; or the start, from -1. */
static posi_status go_on(posi_landmarks *self, int32_t from, posi_chooser *chooser, posi_error *err)
{
    const posi_layout *layout = self->player->layout;
    if (from < 0) {
        memset(self->memory, 0, self->player->memory_size);
        posi_row_open(layout, 0, NULL, self->row);
        POSI_TRY(show(self, POSI_STAGE_START, chooser, err));
        return note(self, true, err);
    }
    const landmark *mark = &self->marks[from];
    const int32_t *place = posi_index_key(&self->places, mark->place);
    memcpy(self->memory, posi_index_key(&self->memories, mark->memory), self->player->memory_size);
    memcpy(self->recaller->belief, belief_of(self, from), sizeof(double) * self->recaller->size);
    posi_row_open(layout, mark->step, place + 1, self->row);
    POSI_TRY(posi_player_query(self->player, self->memory, self->row, chooser, err));
    POSI_TRY(show(self, POSI_STAGE_SIGHT, chooser, err));
    POSI_TRY(show(self, POSI_STAGE_MOVE, chooser, err));
    if (self->row[layout->first[POSI_ENDED]] > 0) {
        self->steps_left--;
        return POSI_OK;
    }
    posi_row_shift(layout, self->row);
    return note(self, true, err);
}

static posi_status search(posi_landmarks *self, posi_error *err)
{
    int32_t last_step = self->player->model->layout->horizon - 1, searched = 0;
    for (int32_t from = -1; from < self->count && has_room(self); from++) {
        g_auto(posi_chooser) all = {0};
        /* Memories are numbered as they are met, so a lower number has had its turn. */
        if (from >= 0 &&
            (self->marks[from].step >= last_step || self->marks[from].memory < searched))
            continue;
        searched = from < 0 ? 0 : self->marks[from].memory + 1;
        do
            POSI_TRY(go_on(self, from, &all, err));
        while (has_room(self) && posi_chooser_next(&all));
    }
    return POSI_OK;
}

posi_status posi_landmarks_new(posi_player *player, posi_landmarks **out, posi_error *err)
{
    const posi_model *model = player->policy->model;
    g_autoptr(posi_landmarks) self = NULL;
    POSI_TRY(POSI_NEW(self, 1, err));
    self->player = player;
    self->last_change = posi_step_last_change(model);
    self->place_size = sizeof(int32_t) * (1 + posi_layout_count(model->layout, POSI_VISIBLE));
    POSI_TRY(posi_recaller_new(model, &self->recaller, err));
    self->steps_left = fmax(MOST_WORK / (self->recaller->work + LEAST_STEP_WORK), EPISODE);
    POSI_TRY(posi_grow(&self->memory, player->memory_size, 1, err));
    POSI_TRY(POSI_NEW(self->key, posi_player_padded_size(player) + self->place_size, err));
    POSI_TRY(POSI_NEW(self->row, (size_t)model->layout->width, err));
    /* What the model being played allows does not count in the policy's own. */
    posi_layout *played = player->layout;
    player->layout = model->layout;
    posi_status status = run(self, err);
    if (status == POSI_OK && self->recaller->filter)
        status = search(self, err);
    player->layout = played;
    POSI_TRY(status);
    *out = g_steal_pointer(&self);
    return POSI_OK;
}

posi_status posi_landmarks_nearest(posi_landmarks *self, const posi_handover *from, void *memory,
                                   posi_error *err)
{
    int32_t place = posi_index_find(&self->places, place_of(self, from->row), self->place_size);
    if (place < 0)
        return POSI_OK;
    int32_t nearest = self->chains[place].first;
    double least = INFINITY;
    POSI_TRY(posi_recaller_recall(self->recaller, from->recent, from->row, err));
    for (int32_t mark = nearest; mark >= 0; mark = self->marks[mark].next) {
        const double *own = belief_of(self, mark), *wanted = self->recaller->belief;
        double distance = 0;
        for (size_t i = 0; i < self->recaller->size && distance < least; i++)
            distance += fabs(posi_mass_plain(own[i]) - posi_mass_plain(wanted[i]));
        nearest = distance < least ? mark : nearest;
        least = fmin(least, distance);
    }
    memcpy(memory, posi_index_key(&self->memories, self->marks[nearest].memory),
           self->player->memory_size);
    return POSI_OK;
}
