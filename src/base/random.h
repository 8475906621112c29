/* random.h - Random streams, and choices that can be either drawn or enumerated. */
#ifndef POSI_BASE_RANDOM_H
#define POSI_BASE_RANDOM_H
#include "base/memory.h"

#include <gsl/gsl_rng.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(gsl_rng, gsl_rng_free)

/* A generator that depends only on its arguments. The first 2^32 - 1 streams of a seed differ. */
posi_status posi_random_new(uint64_t seed, uint64_t stream, gsl_rng **out, posi_error *err);
/* Start a generator again, as a new one with these arguments. */
void posi_random_restart(gsl_rng *rng, uint64_t seed, uint64_t stream);

/* A SCENARIO is a number that settles every draw of an episode, whatever is chosen in it. This is
 * its `count`th draw, by Steele, Lea and Flood's SplitMix; and so is a scenario drawn from another.
 * GSL has no generator that can go straight to a draw. */
static inline uint64_t posi_scenario_bits(uint64_t scenario, uint64_t count)
{
    uint64_t z = scenario + (count + 1) * 0x9E3779B97F4A7C15U;
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9U;
    z = (z ^ z >> 27) * 0x94D049BB133111EBU;
    return z ^ z >> 31;
}

/* The same as a number from 0 up to 1. */
static inline double posi_scenario_uniform(uint64_t scenario, uint64_t count)
{
    return (double)(int64_t)(posi_scenario_bits(scenario, count) >> 11) * 0x1p-53;
}

/* The index, among `count` probabilities that sum to 1, at which their sum passes `rest`; never one
 * of probability 0. */
static inline int32_t posi_index_at(double rest, int32_t count, const double *probs)
{
    int32_t i = 0;
    while (i < count - 1 && (rest -= probs[i]) >= 0)
        i++;
    while (i > 0 && probs[i] == 0)
        i--;
    return i;
}

/* An index drawn from `count` probabilities that sum to 1; never one of probability 0. */
static inline int32_t posi_random_index(gsl_rng *rng, int32_t count, const double *probs)
{
    if (count == 1)
        return 0;
    double rest = gsl_rng_uniform(rng);
    if (count == 2) /* with no branch, since a processor cannot predict a coin */
        return (rest >= probs[0]) & (probs[1] != 0);
    return posi_index_at(rest, count, probs);
}

/* Code that takes its randomness from a chooser can be sampled or summed over exactly.
 *
 *     posi_chooser draws = {.rng = rng};         g_auto(posi_chooser) all = {0};
 *     decide(&draws);                            do {
 *                                                    decide(&all);
 *                                                    use(posi_chooser_weight(&all));
 *                                                } while (posi_chooser_next(&all));
 *
 * When enumerating, `decide` must repeat itself exactly whenever it gets the same answers. After
 * the last path the chooser is ready for another enumeration. */
typedef struct {
    gsl_rng *rng;
    GArray *path;
    size_t depth;
    /* If set, a policy in the language lowers it to the least chance that it gives. */
    double *rarest;
} posi_chooser;

/* One of 0..count-1, with the given probabilities, or uniformly if `probs` is NULL. */
int32_t posi_choose(posi_chooser *chooser, int32_t count, const double *probs);
/* The probability of the answers given on this path. */
double posi_chooser_weight(const posi_chooser *chooser);
/* Move to the next path; false if there is none. */
bool posi_chooser_next(posi_chooser *chooser);
/* Release an enumerating chooser, or abandon its enumeration. */
void posi_chooser_clear(posi_chooser *chooser);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_chooser, posi_chooser_clear)

#endif
