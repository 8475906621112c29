/* blas.c - Products and norms, and the care that OpenBLAS needs. */
#include "base/blas.h"

#include "base/process.h"

#include <dlfcn.h>
#include <gsl/gsl_cblas.h>
#include <sys/resource.h>

enum { LONG_VECTOR = 1000, LARGE_PRODUCT = 1 << 16, PRODUCT_BETWEEN_POLLS = 1 << 28 };
enum { OPENBLAS_OPENMP = 2 };

/* OpenBLAS's count of threads; NULL with any other BLAS. */
static int (*get_threads)(void);
static void (*set_threads)(int count);
/* Its OpenMP build follows OpenMP's count, of which each thread has its own. */
static bool count_per_thread;

/* By name, so that any other BLAS links too. */
static bool has_openblas(void)
{
    static gsize done;
    if (g_once_init_enter(&done)) {
        int (*get_parallel)(void) = dlsym(RTLD_DEFAULT, "openblas_get_parallel");
        count_per_thread = get_parallel && get_parallel() == OPENBLAS_OPENMP;
        if (get_parallel) {
            get_threads = dlsym(RTLD_DEFAULT, count_per_thread ? "omp_get_max_threads"
                                                               : "openblas_get_num_threads");
            set_threads = dlsym(RTLD_DEFAULT, count_per_thread ? "omp_set_num_threads"
                                                               : "openblas_set_num_threads");
        }
        g_once_init_leave(&done, 1);
    }
    return get_threads && set_threads;
}

typedef struct {
    int holds, threads_before;
} tenancy;

static GMutex lock;

static tenancy *current_tenancy(void)
{
    static tenancy of_process;
    static _Thread_local tenancy of_thread;
    return count_per_thread ? &of_thread : &of_process;
}

void posi_blas_one_thread(posi_blas_hold *hold)
{
    hold->held = has_openblas();
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    tenancy *t = current_tenancy();
    if (hold->held && t->holds++ == 0) {
        t->threads_before = get_threads();
        set_threads(1);
    }
}

void posi_blas_release(posi_blas_hold *hold)
{
    if (!hold->held)
        return;
    g_autoptr(GMutexLocker) locker G_GNUC_UNUSED = g_mutex_locker_new(&lock);
    tenancy *t = current_tenancy();
    if (--t->holds == 0)
        set_threads(t->threads_before);
    hold->held = false;
}

/* For large matrices OpenBLAS maps a buffer of 128 MiB, and tries for ever if `ulimit -v` leaves no
 * room for it. */
posi_status posi_blas_check_room(posi_error *err)
{
    struct rlimit space;
    if (!has_openblas() || getrlimit(RLIMIT_AS, &space) != 0 || space.rlim_cur == RLIM_INFINITY)
        return POSI_OK;
    return posi_memory_check(140e6, "the workspace of OpenBLAS", err);
}

static posi_status add_large_product(size_t rows, size_t columns, size_t inner, double scale,
                                     const double *a, const double *b, bool transposed, double *c,
                                     posi_error *err)
{
    g_auto(posi_blas_hold) hold = {0};
    POSI_TRY(posi_blas_check_room(err));
    posi_blas_one_thread(&hold);
    size_t band = MAX(PRODUCT_BETWEEN_POLLS / (columns * inner), 32);
    for (size_t row = 0; row < rows; row += band) {
        POSI_TRY(posi_poll(err));
        cblas_dgemm(CblasRowMajor, CblasNoTrans, transposed ? CblasTrans : CblasNoTrans,
                    (int)MIN(band, rows - row), (int)columns, (int)inner, scale, a + row * inner,
                    (int)inner, b, (int)(transposed ? inner : columns), 1, c + row * columns,
                    (int)columns);
    }
    return POSI_OK;
}

posi_status posi_add_product(size_t rows, size_t columns, size_t inner, double scale,
                             const double *a, const double *b, bool transposed, double *c,
                             posi_error *err)
{
    if (rows * columns * inner >= LARGE_PRODUCT)
        return add_large_product(rows, columns, inner, scale, a, b, transposed, c, err);
    for (size_t i = 0; i < rows; i++)
        for (size_t j = 0; j < columns; j++)
            for (size_t k = 0; k < inner; k++)
                c[i * columns + j] +=
                    scale * a[i * inner + k] * b[transposed ? j * inner + k : k * columns + j];
    return POSI_OK;
}

double posi_norm_1(size_t count, const double *x, size_t stride)
{
    g_auto(posi_blas_hold) hold = {0};
    if (count >= LONG_VECTOR)
        posi_blas_one_thread(&hold);
    return cblas_dasum((int)count, x, (int)stride);
}

double posi_norm_2(size_t count, const double *x)
{
    g_auto(posi_blas_hold) hold = {0};
    if (count >= LONG_VECTOR)
        posi_blas_one_thread(&hold);
    return cblas_dnrm2((int)count, x, 1);
}
