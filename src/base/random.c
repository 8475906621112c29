/* random.c - Random streams, and choices that can be either drawn or enumerated. */
#include "base/random.h"

#include "base/index.h"
#include "base/twister.h"

posi_status posi_random_new(uint64_t seed, uint64_t stream, gsl_rng **out, posi_error *err)
{
    *out = gsl_rng_alloc(&posi_twister_type);
    if (!*out)
        return posi_fail(err, POSI_ELIMIT, "no memory for a random stream");
    posi_random_restart(*out, seed, stream);
    return POSI_OK;
}

void posi_random_restart(gsl_rng *rng, uint64_t seed, uint64_t stream)
{
    /* The generator keeps 32 bits and treats 0 as 4357, so count through 1 .. 2^32 - 1. */
    uint64_t start = posi_hash(&seed, sizeof seed) % UINT32_MAX;
    gsl_rng_set(rng, (unsigned long)((start + stream % UINT32_MAX) % UINT32_MAX + 1));
}

/* A point on the current path at which there was a choice. */
typedef struct {
    int32_t answer;
    int32_t following; /* the next possible answer, or -1 */
    double prob;
} fork_point;

static int32_t possible_from(int32_t answer, int32_t count, const double *probs)
{
    while (answer < count && probs && probs[answer] <= 0)
        answer++;
    return answer < count ? answer : -1;
}

int32_t posi_choose(posi_chooser *chooser, int32_t count, const double *probs)
{
    if (count == 1)
        return 0;
    if (chooser->rng)
        return probs ? posi_random_index(chooser->rng, count, probs)
                     : (int32_t)gsl_rng_uniform_int(chooser->rng, (unsigned long)count);
    if (!chooser->path)
        chooser->path = g_array_new(FALSE, FALSE, sizeof(fork_point));
    if (chooser->depth == chooser->path->len) {
        fork_point fresh = {.answer = MAX(possible_from(0, count, probs), 0)};
        g_array_append_val(chooser->path, fresh);
    }
    fork_point *point = &g_array_index(chooser->path, fork_point, chooser->depth++);
    point->following = possible_from(point->answer + 1, count, probs);
    point->prob = probs ? probs[point->answer] : 1.0 / count;
    return point->answer;
}

double posi_chooser_weight(const posi_chooser *chooser)
{
    double weight = 1;
    for (size_t i = 0; i < chooser->depth; i++)
        weight *= g_array_index(chooser->path, fork_point, i).prob;
    return weight;
}

bool posi_chooser_next(posi_chooser *chooser)
{
    size_t depth = chooser->depth;
    while (depth > 0 && g_array_index(chooser->path, fork_point, depth - 1).following < 0)
        depth--;
    if (depth > 0) {
        fork_point *point = &g_array_index(chooser->path, fork_point, depth - 1);
        point->answer = point->following;
    }
    if (chooser->path)
        g_array_set_size(chooser->path, (guint)depth);
    chooser->depth = 0;
    return depth > 0;
}

void posi_chooser_clear(posi_chooser *chooser)
{
    g_clear_pointer(&chooser->path, g_array_unref);
    chooser->depth = 0;
}
