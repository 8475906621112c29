/* env.h - What lies behind posi.h's environments. */
#ifndef POSI_RUN_ENV_ENV_H
#define POSI_RUN_ENV_ENV_H
#include "run/env/spaces.h"

/* Streams of the seed. An agent draws from stream 0, and may well have been given the same seed. */
enum { POSI_ENV_NATURE = 2, POSI_ENV_SAMPLER };

const posi_spaces *posi_env_spaces(const posi_env *env);
bool posi_env_is_strict(const posi_env *env);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_env, posi_env_free)

#endif
