/* memory.h - Allocation against the memory limit.
 * GLib aborts when memory runs out, so whatever grows with the input is allocated here. */
#ifndef POSI_BASE_MEMORY_H
#define POSI_BASE_MEMORY_H
#include "base/error.h"

/* `count` zeroed items; or NULL, with POSI_ELIMIT in `err`. Thread safe. */
void *posi_alloc(size_t count, size_t size, posi_error *err);
void posi_free(void *block);
/* posi_free of each argument. */
#define POSI_FREE(...)                                                                             \
    posi_free_each((void *[]){__VA_ARGS__}, sizeof((void *[]){__VA_ARGS__}) / sizeof(void *))
void posi_free_each(void *const *blocks, size_t count);

/* Point `pointer` at `count` zeroed items. Evaluates to a status. */
#define POSI_NEW(pointer, count, err)                                                              \
    (((pointer) = posi_alloc((count), sizeof *(pointer), (err))) ? POSI_OK : POSI_ELIMIT)

/* Make room for `count` items behind `pointer` (NULL at first), keeping the old ones and zeroing
 * the new. The block remembers its capacity, which grows geometrically. Evaluates to a status. */
#define POSI_GROW(pointer, count, err) posi_grow(&(pointer), (count), sizeof *(pointer), (err))
posi_status posi_grow(void *address, size_t count, size_t size, posi_error *err);
/* Put an item, which is the last argument, after the `count` of such a block and count it. */
#define POSI_APPEND(pointer, count, err, ...)                                                      \
    (POSI_GROW(pointer, (size_t)(count) + 1, err)                                                  \
         ? POSI_ELIMIT                                                                             \
         : ((pointer)[(count)++] = (__VA_ARGS__), POSI_OK))

/* `posi_auto double *x = NULL;` calls posi_free(x) at the end of the scope. */
#define posi_auto __attribute__((cleanup(posi_free_at)))
void posi_free_at(void *address);
/* Declare `name` as `count` zeroed items that last as long as that, or return the failure. */
#define POSI_SCRATCH(type, name, count, err)                                                       \
    posi_auto __typeof__(type) *name = NULL; /* NOLINT(bugprone-macro-parentheses) */              \
    POSI_TRY(POSI_NEW(name, count, err))

/* Return POSI_ELIMIT if a call that allocates, and so has set the error, gave NULL. */
#define POSI_NEED(block) POSI_TRY((block) ? POSI_OK : POSI_ELIMIT)

/* Define TYPE_ref and TYPE_unref for an object made by g_atomic_rc_box_new. Both take NULL, and the
 * last unref calls `release` on the object. */
#define POSI_DEFINE_REFERENCES(type, release)                                                      \
    __typeof__(type) *type##_ref(const type *object)                                               \
    {                                                                                              \
        return object ? g_atomic_rc_box_acquire((void *)object) : NULL;                            \
    }                                                                                              \
    void type##_unref(__typeof__(type) *object)                                                    \
    {                                                                                              \
        if (object)                                                                                \
            g_atomic_rc_box_release_full(object, release);                                         \
    }

/* Exchange two things of one type, such as the present and the next layer of a recursion. */
#define POSI_SWAP(a, b)                                                                            \
    do {                                                                                           \
        __typeof__(a) posi_spare = (a);                                                            \
        (a) = (b);                                                                                 \
        (b) = posi_spare;                                                                          \
    } while (0)

/* The context's. By default half of what the machine, `ulimit` and cgroups allow. */
size_t posi_memory_limit(void);
void posi_memory_set_limit(size_t bytes);
/* Under an account, as its task sees it. */
size_t posi_memory_used(void);
/* Fail unless `bytes` more would fit. `what` is the subject of "... would need 3 GB". */
posi_status posi_memory_check(double bytes, const char *what, posi_error *err);
/* Count bytes against the limit that GLib may be asked for later, where failure is no option.
 * They are on behalf of a block from posi_alloc. */
posi_status posi_memory_reserve(const void *block, size_t bytes, posi_error *err);
void posi_memory_release(const void *block, size_t bytes);
/* How often the calling thread has been refused memory, by the limit or by the system. Work during
 * which this rises may have made do with less. */
size_t posi_memory_refusals(void);
/* Add to that count, for work that another thread did on behalf of this one. */
void posi_memory_add_refusals(size_t count);

/* The memory of one of several independent tasks. It is refused as if no other task had begun, so
 * what it makes do with depends on neither their order nor their threads. If the others leave it
 * less than that, it is `crowded`: it is refused from then on, and its result must be dropped. */
typedef struct posi_account {
    size_t base;    /* what was in use before any task began */
    ptrdiff_t own;  /* what it has taken since */
    double refused; /* the least above `base` that it was refused; infinite if nothing */
    bool in_company, crowded, common;
    struct posi_account *outer;
} posi_account;

/* Charge the calling thread to `account` until it is closed. Accounts nest. `in_company` says that
 * other tasks run meanwhile. */
void posi_account_open(posi_account *account, size_t base, bool in_company);
/* Within a task, for work whose result is kept for all tasks by whichever needs it first. */
void posi_account_open_common(posi_account *account);
void posi_account_close(posi_account *account);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_account, posi_account_close)
/* Fail if this thread's task is crowded. Call it before keeping a result for other tasks. */
posi_status posi_account_check(posi_error *err);
/* For a thread that works on behalf of another. Returns the account that was in force, or NULL. */
posi_account *posi_account_swap(posi_account *account);

/* Many small blocks that are freed together. Start with `posi_arena arena = {0}`. */
typedef struct {
    struct posi_chunk *chunk;
    size_t used, size;
} posi_arena;

/* Zeroed and aligned to 8 bytes; or NULL, with POSI_ELIMIT in `err`. */
void *posi_arena_alloc(posi_arena *arena, size_t count, size_t size, posi_error *err);
/* Like POSI_NEW, but in an arena. */
#define POSI_ARENA_NEW(arena, pointer, count, err)                                                 \
    (((pointer) = posi_arena_alloc((arena), MAX(count, 1), sizeof *(pointer), (err)))              \
         ? POSI_OK                                                                                 \
         : POSI_ELIMIT)
void *posi_arena_copy(posi_arena *arena, const void *bytes, size_t size, posi_error *err);
/* A copy of `length` bytes with a NUL after them. */
char *posi_arena_text(posi_arena *arena, const char *text, size_t length, posi_error *err);
void posi_arena_clear(posi_arena *arena);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_arena, posi_arena_clear)

#endif
