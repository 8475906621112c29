/* memory.c - Allocation against the memory limit. */
#include "base/memory.h"

#include "base/context.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

/* Stands before each block, and keeps malloc's alignment. */
typedef struct {
    _Alignas(16) size_t capacity;
    posi_context *payer;
} header;

/* What a block costs beside its contents: our header, and about as much for malloc's. */
enum { OVERHEAD = 2 * sizeof(header), SMALL_BLOCK = 1000 };

static _Thread_local size_t refusals;
static _Thread_local posi_account *current;

/* The least limit in a file of this name, from a control group's folder up to the root. */
static size_t group_limit(const char *root, const char *group, const char *name)
{
    size_t least = SIZE_MAX;
    g_autofree char *folder = g_strdup(group);
    for (char *end = folder + strlen(folder); end; end = strrchr(folder, '/')) {
        *end = '\0';
        g_autofree char *path = g_build_filename(root, folder, name, NULL);
        g_autofree char *text = NULL;
        if (g_file_get_contents(path, &text, NULL, NULL) && g_ascii_isdigit(*text))
            least = MIN(least, g_ascii_strtoull(text, NULL, 10));
    }
    return least;
}

static size_t cgroup_limit(void)
{
    size_t least = SIZE_MAX;
    g_autofree char *text = NULL;
    if (!g_file_get_contents("/proc/self/cgroup", &text, NULL, NULL))
        return least;
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3);
        size_t found = SIZE_MAX;
        if (g_strv_length(fields) == 3 && *fields[1] == '\0')
            found = group_limit("/sys/fs/cgroup", fields[2], "memory.max");
        else if (g_strv_length(fields) == 3 && strstr(fields[1], "memory"))
            found = group_limit("/sys/fs/cgroup/memory", fields[2], "memory.limit_in_bytes");
        least = MIN(least, found);
    }
    return least;
}

static size_t available(void)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t group = cgroup_limit(), least = MIN(machine, group);
    struct rlimit cap;
    if (getrlimit(RLIMIT_AS, &cap) == 0)
        least = MIN(least, cap.rlim_cur);
    if (getrlimit(RLIMIT_DATA, &cap) == 0)
        least = MIN(least, cap.rlim_cur);
    return least;
}

size_t posi_memory_limit(void)
{
    size_t bytes = atomic_load_explicit(&posi_own_context->limit, memory_order_relaxed);
    if (bytes == 0)
        atomic_store(&posi_own_context->limit, bytes = available() / 2);
    return bytes;
}

void posi_memory_set_limit(size_t bytes)
{
    atomic_store(&posi_own_context->limit, bytes);
}

static size_t in_use(void)
{
    return atomic_load_explicit(&posi_own_context->used, memory_order_relaxed);
}

size_t posi_memory_used(void)
{
    if (current)
        return (size_t)MAX((ptrdiff_t)current->base + current->own, 0);
    return in_use();
}

static void charge(const header *block, size_t bytes)
{
    atomic_fetch_add_explicit(&block->payer->used, bytes, memory_order_relaxed);
    if (current)
        current->own += (ptrdiff_t)bytes;
}

static void refund(const header *block, size_t bytes)
{
    posi_context_refund(block->payer, bytes);
    if (current)
        current->own -= (ptrdiff_t)bytes;
}

posi_account *posi_account_swap(posi_account *account)
{
    posi_account *before = current;
    current = account;
    return before;
}

void posi_account_open(posi_account *account, size_t base, bool in_company)
{
    *account = (posi_account){.base = base, .in_company = in_company, .refused = INFINITY};
    account->outer = posi_account_swap(account);
}

void posi_account_open_common(posi_account *account)
{
    *account = (posi_account){0};
    if (!current)
        return;
    posi_account_open(account, current->base, current->in_company);
    account->common = true;
}

void posi_account_close(posi_account *account)
{
    if (current != account)
        return;
    current = account->outer;
    if (account->common) {
        current->crowded |= account->crowded;
        if (account->crowded || isinf(account->refused))
            return;
    }
    /* Any task may have used what was made for all, whichever of them made it. */
    posi_context *context = posi_own_context;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&context->lock);
    account->refused = fmin(account->refused, context->common_refused);
    if (account->common) {
        context->common_refused = account->refused;
    } else if (current) {
        current->own += account->own;
        current->refused = fmin(current->refused, account->refused);
    }
}

posi_status posi_account_check(posi_error *err)
{
    if (!current || !current->crowded)
        return POSI_OK;
    posi_fail(err, POSI_ELIMIT, "what earlier runs have kept leaves this one too little memory");
    return posi_error_note(err, "give learn() fewer models and learners at a time, or raise the "
                                "limit with --memory");
}

/* A task that runs alone must get all of its room, also when others have kept some memory. */
static posi_status check_crowding(double bytes, posi_error *err)
{
    if (!current)
        return POSI_OK;
    double ceiling = (double)posi_memory_limit() * (current->in_company ? 1 : 1.5);
    current->crowded |= (double)in_use() + bytes > ceiling;
    refusals += current->crowded;
    return posi_account_check(err);
}

size_t posi_memory_refusals(void)
{
    return refusals;
}

void posi_memory_add_refusals(size_t count)
{
    refusals += count;
}

static char *size_text(double bytes)
{
    return bytes < 1e18 ? g_format_size_full((guint64)bytes, G_FORMAT_SIZE_IEC_UNITS)
                        : g_strdup("more than 10^18 bytes");
}

posi_status posi_memory_check(double bytes, const char *what, posi_error *err)
{
    double total = (double)posi_memory_used() + bytes;
    if (total <= (double)posi_memory_limit())
        return check_crowding(bytes, err);
    refusals++;
    if (current)
        current->refused = fmin(current->refused, total - (double)current->base);
    g_autofree char *needed = size_text(total);
    g_autofree char *allowed = size_text((double)posi_memory_limit());
    posi_fail(err, POSI_ELIMIT, "%s would need %s, past the memory limit of %s", what, needed,
              allowed);
    return posi_error_note(err, "make the problem smaller, or raise the limit with --memory");
}

static posi_status refused(posi_error *err)
{
    refusals++;
    if (current) {
        current->refused = 0;
        current->crowded |= current->in_company;
    }
    posi_fail(err, POSI_ELIMIT, "the system has no more memory to give");
    return posi_error_note(err, "make the problem smaller, or lower the memory limit with "
                                "--memory so that searches stop in time");
}

posi_status posi_memory_reserve(const void *block, size_t bytes, posi_error *err)
{
    POSI_TRY(posi_memory_check((double)bytes, "this work", err));
    charge((const header *)block - 1, bytes);
    return POSI_OK;
}

void posi_memory_release(const void *block, size_t bytes)
{
    refund((const header *)block - 1, bytes);
}

/* glibc's calloc passes over the thread's cache of small blocks, which malloc uses. */
static header *new_block(size_t bytes)
{
    if (bytes > SMALL_BLOCK)
        return calloc(1, sizeof(header) + bytes);
    /* A pointer to an empty block would lie past it, and leak checkers would call it lost. */
    header *block = malloc(sizeof *block + MAX(bytes, 1));
    if (block)
        memset(block + 1, 0, bytes);
    return block;
}

/* A quick answer for a small block outside any account. */
static bool surely_fits(size_t count, size_t size)
{
    return !current && count <= SMALL_BLOCK && size <= SMALL_BLOCK &&
           in_use() + count * size + OVERHEAD <=
               atomic_load_explicit(&posi_own_context->limit, memory_order_relaxed);
}

void *posi_alloc(size_t count, size_t size, posi_error *err)
{
    if (!surely_fits(count, size) &&
        posi_memory_check((double)count * (double)size + OVERHEAD, "this work", err) != POSI_OK)
        return NULL;
    header *block = new_block(count * size);
    if (!block) {
        refused(err);
        return NULL;
    }
    *block = (header){count * size, posi_own_context};
    charge(block, block->capacity + OVERHEAD);
    return block + 1;
}

void posi_free(void *block)
{
    if (!block)
        return;
    header *start = (header *)block - 1;
    refund(start, start->capacity + OVERHEAD);
    free(start);
}

void posi_free_each(void *const *blocks, size_t count)
{
    for (size_t i = 0; i < count; i++)
        posi_free(blocks[i]);
}

void posi_free_at(void *address)
{
    void *block;
    memcpy(&block, address, sizeof block);
    posi_free(block);
}

posi_status posi_grow(void *address, size_t count, size_t size, posi_error *err)
{
    void *block;
    memcpy(&block, address, sizeof block);
    if (!block) {
        block = posi_alloc(count, size, err);
        memcpy(address, &block, sizeof block);
        return block ? POSI_OK : POSI_ELIMIT;
    }
    size_t old = ((header *)block - 1)->capacity, needed;
    if (!__builtin_mul_overflow(count, size, &needed) && needed <= old)
        return POSI_OK;

    POSI_TRY(posi_memory_check((double)count * (double)size - (double)old, "this work", err));
    size_t taken = posi_memory_used(), allowed = posi_memory_limit();
    size_t spare = allowed > taken ? allowed - taken : 0;
    size_t capacity = MAX(needed, old + MIN(old / 2 + 64, spare / 2));
    POSI_TRY(check_crowding((double)(capacity - old), err));
    header *moved = realloc((header *)block - 1, sizeof *moved + capacity);
    if (!moved)
        return refused(err);
    moved->capacity = capacity;
    charge(moved, capacity - old);
    block = moved + 1;
    memset((char *)block + old, 0, capacity - old);
    memcpy(address, &block, sizeof block);
    return POSI_OK;
}

struct posi_chunk {
    struct posi_chunk *previous;
    _Alignas(8) char bytes[];
};

void *posi_arena_alloc(posi_arena *arena, size_t count, size_t size, posi_error *err)
{
    double wanted = (double)count * (double)size;
    if (!arena->chunk || wanted > (double)(arena->size - arena->used)) {
        if (posi_memory_check(wanted, "this work", err) != POSI_OK)
            return NULL;
        size_t usual = CLAMP(2 * arena->size, 1024, 1 << 18);
        size_t room = MAX(usual, (count * size + 7) & ~(size_t)7);
        struct posi_chunk *chunk = posi_alloc(1, sizeof *chunk + room, err);
        if (!chunk)
            return NULL;
        chunk->previous = arena->chunk;
        *arena = (posi_arena){.chunk = chunk, .size = room};
    }
    void *block = arena->chunk->bytes + arena->used;
    arena->used += (count * size + 7) & ~(size_t)7;
    return block;
}

void *posi_arena_copy(posi_arena *arena, const void *bytes, size_t size, posi_error *err)
{
    void *copy = posi_arena_alloc(arena, 1, size, err);
    return copy && size > 0 ? memcpy(copy, bytes, size) : copy;
}

char *posi_arena_text(posi_arena *arena, const char *text, size_t length, posi_error *err)
{
    char *copy = posi_arena_alloc(arena, 1, length + 1, err);
    return copy && length > 0 ? memcpy(copy, text, length) : copy;
}

void posi_arena_clear(posi_arena *arena)
{
    while (arena->chunk) {
        struct posi_chunk *previous = arena->chunk->previous;
        posi_free(arena->chunk);
        arena->chunk = previous;
    }
    *arena = (posi_arena){0};
}
