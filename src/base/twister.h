/* twister.h - Matsumoto and Nishimura's MT19937, as a GSL generator that an inner loop can read
 * without a call. It gives the same numbers as gsl_rng_mt19937, but makes a block at a time. */
#ifndef POSI_BASE_TWISTER_H
#define POSI_BASE_TWISTER_H

#include <gsl/gsl_rng.h>
#include <stddef.h>
#include <stdint.h>

enum { POSI_TWISTER_WORDS = 2 * 624 };

/* The generator's state: plain bytes, which may be copied. */
typedef struct {
    uint32_t words[POSI_TWISTER_WORDS]; /* the recurrence's, and then the block of output */
    /* The word that comes next. A caller may take words by adding to it, until they run out; a draw
     * through GSL then makes more. */
    size_t next;
} posi_twister;

extern const gsl_rng_type posi_twister_type;

/* NULL if there is no generator, or it is of another type. */
static inline posi_twister *posi_twister_of(const gsl_rng *rng)
{
    return rng && rng->type == &posi_twister_type ? rng->state : NULL;
}

/* What gsl_rng_uniform makes of a word. */
static inline double posi_twister_uniform(uint32_t word)
{
    return word * 0x1p-32;
}

#endif
