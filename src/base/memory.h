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

/* `posi_auto double *x = NULL;` calls posi_free(x) at the end of the scope. */
#define posi_auto __attribute__((cleanup(posi_free_at)))
void posi_free_at(void *address);

/* By default half of what the machine, `ulimit` and cgroups allow. */
size_t posi_memory_limit(void);
void posi_memory_set_limit(size_t bytes);
/* Under an account, as its task sees it. */
size_t posi_memory_used(void);
/* Fail unless `bytes` more would fit. `what` is the subject of "... would need 3 GB". */
posi_status posi_memory_check(double bytes, const char *what, posi_error *err);
/* Count bytes against the limit that GLib may be asked for later, where failure is no option. */
posi_status posi_memory_reserve(size_t bytes, posi_error *err);
void posi_memory_release(size_t bytes);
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
