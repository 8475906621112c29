/* kernel.h - Functions that are compiled for several instruction sets.
 * The loader picks the version of a POSI_KERNEL that the processor can run. No version fuses a
 * product with a sum or reorders one, so all give the same bits. */
#ifndef POSI_BASE_KERNEL_H
#define POSI_BASE_KERNEL_H
#include <stdint.h>

/* ThreadSanitizer is not ready when the loader chooses. */
#if defined(__x86_64__) && defined(__GLIBC__) && defined(__has_attribute) &&                       \
    !defined(__SANITIZE_THREAD__)
#if __has_attribute(target_clones)
#define POSI_KERNEL __attribute__((target_clones("avx2", "default")))
#endif
#endif
#ifndef POSI_KERNEL
#define POSI_KERNEL
#endif

/* GCC aligns such a type to 16 bytes where it lays data out, but assumes 32 in an AVX2 version. So
 * these promise no more than a double does. */
typedef double posi_quad __attribute__((vector_size(32), aligned(8), may_alias));
typedef int64_t posi_quad_mask __attribute__((vector_size(32), aligned(8)));
#define POSI_ANY(mask) (((mask)[0] | (mask)[1] | (mask)[2] | (mask)[3]) != 0)

#endif
