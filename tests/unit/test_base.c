/* test_base.c - Errors, sources, memory, the index, random streams, text and deep stacks. */
#include "base/budget.h"
#include "base/file.h"
#include "base/index.h"
#include "base/linalg.h"
#include "base/process.h"
#include "base/random.h"
#include "base/source.h"
#include "base/stack.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/twister.h"
#include "support.h"

#include <glib/gstdio.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

static posi_source *source_of(const char *text)
{
    posi_source *source;
    OK(posi_source_new("a.posi", text, strlen(text), &source, ERR));
    return source;
}

static posi_span span_of(const posi_source *source, const char *word)
{
    uint32_t begin = (uint32_t)(strstr(source->text, word) - source->text);
    return (posi_span){source, begin, begin + (uint32_t)strlen(word)};
}

START_TEST(a_diagnostic_has_its_place_excerpt_and_notes)
{
    g_autoptr(posi_source) source = source_of("\xEF\xBB\xBFone\r\ntwo\rlet α = oops\n");
    g_auto(posi_error) err = {0};
    posi_fail_at(&err, span_of(source, "oops"), POSI_EINPUT, "%d faults", 2);
    posi_error_locate(&err, span_of(source, "one"));
    posi_fail(ERR, POSI_ELIMIT, "replaced");
    ck_assert_int_eq(posi_error_note(&err, "mend %s", "them"), POSI_EINPUT);
    FAILS(posi_error_move(ERR, &err), POSI_EINPUT,
          "a.posi:3:9: error: 2 faults\n"
          "    3 | let α = oops\n"
          "      |         ^~~~\n"
          "note: mend them\n");
    ck_assert_ptr_null(err.message);
}
END_TEST

START_TEST(lines_are_counted_across_the_blocks_of_the_index)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int line = 1; line <= 1000; line++)
        g_string_append_printf(text, "<%d>%s", line, line % 3 ? "\r\n" : "\n");
    g_autoptr(posi_source) source = source_of(text->str);
    for (int line = 1; line <= 1000; line++) {
        g_autofree char *word = g_strdup_printf("<%d>", line);
        ck_assert_int_eq(posi_span_place(span_of(source, word)).line, line);
    }
}
END_TEST

START_TEST(an_excerpt_of_a_long_line_is_short_and_harmless)
{
    g_autofree char *filler = g_strnfill(5000, 'x');
    g_autofree char *line = g_strconcat(filler, "\033[2J\xFFhere", filler, NULL);
    g_autoptr(posi_source) source = source_of(line);
    g_autofree char *excerpt = posi_span_excerpt(span_of(source, "here"));
    ck_assert_int_lt(strlen(excerpt), 400);
    ck_assert(strstr(excerpt, "here") && !strchr(excerpt, '\033'));
    ck_assert(g_utf8_validate(excerpt, -1, NULL));
}
END_TEST

START_TEST(files_are_written_whole_or_not_at_all)
{
    g_autofree char *folder = g_dir_make_tmp("posi-XXXXXX", NULL);
    g_autofree char *path = g_build_filename(folder, "a", NULL);
    g_autofree char *astray = g_build_filename(folder, "none", "a", NULL);
    g_autoptr(posi_source) source = NULL;
    FAILS(posi_source_read(path, &source, ERR), POSI_EINPUT, "cannot read");
    FAILS(posi_source_read(folder, &source, ERR), POSI_EINPUT, "cannot read");
    FAILS(posi_file_write(astray, "x", 1, ERR), POSI_EINPUT, "no folder");
    FAILS(posi_file_write(folder, "x", 1, ERR), POSI_EINPUT, "not a plain file");
    OK(posi_file_write(path, "a\0b", 3, ERR));
    OK(posi_source_read(path, &source, ERR));
    ck_assert_int_eq(source->length, 3);
    ck_assert_mem_eq(source->text, "a\0b\0", 5);
    ck_assert(g_remove(path) == 0 && g_rmdir(folder) == 0);
}
END_TEST

START_TEST(diverted_warnings_are_kept_once)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    posi_warn_divert(texts);
    for (int i = 0; i < 4; i++)
        posi_warn("number %d", i % 2);
    ck_assert_ptr_eq(posi_warn_divert(NULL), texts);
    ck_assert_int_eq(texts->len, 2);
    ck_assert_str_eq(texts->pdata[1], "posi: warning: number 1\n");
}
END_TEST

START_TEST(memory_is_counted_and_limited)
{
    size_t before = posi_memory_used();
    int32_t *block = NULL, *other = NULL;
    posi_memory_set_limit(before + 100000);
    for (int32_t count = 1; count <= 24000; count++) {
        OK(POSI_GROW(block, count, ERR));
        ck_assert(block[count - 1] == 0 && (count == 1 || block[count - 2] == count - 1));
        block[count - 1] = count;
    }
    ck_assert_uint_eq(posi_memory_refusals(), 0);
    FAILS(POSI_NEW(other, 2000, ERR), POSI_ELIMIT, "--memory");
    FAILS(POSI_GROW(block, 26000, ERR), POSI_ELIMIT, "memory limit");
    FAILS(POSI_GROW(block, SIZE_MAX / 4 + 2, ERR), POSI_ELIMIT, "more than 10^18");
    ck_assert_uint_eq(posi_memory_refusals(), 3);
    ck_assert_int_eq(block[23999], 24000);
    posi_free(block);
    ck_assert_uint_eq(posi_memory_used(), before);
}
END_TEST

START_TEST(a_task_is_refused_as_if_it_were_alone)
{
    size_t base = posi_memory_used();
    posi_auto char *kept = NULL;
    posi_auto char *block = NULL;
    posi_account task;
    posi_memory_set_limit(base + 100000);
    OK(POSI_NEW(kept, 40000, ERR));

    posi_account_open(&task, base, true);
    FAILS(POSI_NEW(block, 80000, ERR), POSI_ELIMIT, "too little memory");
    FAILS(POSI_NEW(block, 1, ERR), POSI_ELIMIT, "too little memory");
    posi_account_close(&task);
    ck_assert(task.crowded);

    posi_account_open(&task, base, false);
    OK(POSI_NEW(block, 80000, ERR));
    FAILS(posi_memory_check(30000, "more", ERR), POSI_ELIMIT, "memory limit");
    posi_account_close(&task);
    ck_assert(!task.crowded);
    ck_assert_double_eq_tol(task.refused, 110000, 100);
}
END_TEST

START_TEST(an_arena_gives_aligned_blocks_that_stay)
{
    size_t before = posi_memory_used();
    posi_arena arena = {0};
    char *texts[3000];
    g_autofree char *filler = g_strnfill(3000, 'x');
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        texts[i] = posi_arena_text(&arena, filler, i, ERR);
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        ck_assert(strlen(texts[i]) == i && (uintptr_t)texts[i] % 8 == 0);
    ck_assert_ptr_null(posi_arena_alloc(&arena, SIZE_MAX / 2, 4, ERR));
    FAILS(test_error.status, POSI_ELIMIT, "memory limit");
    posi_arena_clear(&arena);
    ck_assert_uint_eq(posi_memory_used(), before);
}
END_TEST

START_TEST(the_index_numbers_keys_in_order)
{
    g_auto(posi_index) index = {0};
    ck_assert_int_eq(posi_index_find(&index, "", 0), -1);
    for (int32_t count = 3000; count > 0; count /= 60) {
        for (int32_t i = 0; i < 2 * count; i++) {
            g_autofree char *key = g_strdup_printf("%.0d", i % count); /* the first is empty */
            int32_t id;
            bool added;
            OK(posi_index_add(&index, key, strlen(key), &id, &added, ERR));
            ck_assert(id == i % count && added == (i < count));
            ck_assert(posi_index_find(&index, key, strlen(key)) == id);
            ck_assert(posi_index_key_size(&index, id) == strlen(key));
            ck_assert(memcmp(posi_index_key(&index, id), key, strlen(key)) == 0);
        }
        posi_index_reset(&index);
        ck_assert_int_eq(posi_index_find(&index, "7", 1), -1);
    }
}
END_TEST

static unsigned long first_draw(uint64_t seed, uint64_t stream)
{
    g_autoptr(gsl_rng) rng = NULL;
    OK(posi_random_new(seed, stream, &rng, ERR));
    return gsl_rng_get(rng);
}

START_TEST(streams_repeat_and_differ)
{
    ck_assert_uint_eq(first_draw(7, 3), first_draw(7, 3));
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (uint64_t seed = 0; seed < 20; seed++)
        for (uint64_t stream = 0; stream < 20; stream++)
            ck_assert(g_hash_table_add(seen, GSIZE_TO_POINTER(first_draw(seed, stream))));
}
END_TEST

START_TEST(the_twister_gives_the_numbers_of_gsl)
{
    const unsigned long seeds[] = {0, 1, 4357, 0x80000000U, UINT32_MAX};
    g_autoptr(gsl_rng) own = gsl_rng_alloc(&posi_twister_type);
    g_autoptr(gsl_rng) theirs = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t s = 0; s < G_N_ELEMENTS(seeds); s++) {
        gsl_rng_set(own, seeds[s]);
        gsl_rng_set(theirs, seeds[s]);
        for (unsigned long i = 1; i <= 1000; i++)
            if (gsl_rng_get(own) != gsl_rng_get(theirs) ||
                gsl_rng_uniform(own) != gsl_rng_uniform(theirs) ||
                gsl_rng_uniform_int(own, i) != gsl_rng_uniform_int(theirs, i))
                ck_abort_msg("seed %lu differs in round %lu", seeds[s], i);
    }
}
END_TEST

/* 0 with probability 1/4; else 1, 2 or 3, equally. */
static int32_t decide(posi_chooser *chooser)
{
    if (posi_choose(chooser, 4, (double[]){0, 0.25, 0.75, 0}) == 1)
        return 0;
    return 1 + posi_choose(chooser, 3, NULL);
}

START_TEST(a_chooser_samples_what_it_enumerates)
{
    enum { DRAWS = 40000 };
    g_auto(posi_chooser) all = {0};
    g_autoptr(gsl_rng) rng = NULL;
    double exact[4] = {0}, sampled[4] = {0};
    for (int round = 0; round < 2; round++) {
        do {
            int32_t answer = decide(&all);
            exact[answer] += posi_chooser_weight(&all) / 2;
        } while (posi_chooser_next(&all));
    }
    OK(posi_random_new(1, 0, &rng, ERR));
    for (int i = 0; i < DRAWS; i++)
        sampled[decide(&(posi_chooser){.rng = rng})] += 1.0 / DRAWS;
    for (int i = 0; i < 4; i++) {
        ck_assert_double_eq_tol(exact[i], 0.25, 1e-15);
        ck_assert_double_eq_tol(sampled[i], 0.25, 0.01);
    }
}
END_TEST

START_TEST(numbers_read_back_exactly)
{
    const double numbers[] = {0.1, 1.0 / 3, 0.1 + 0.2, 5e-324, DBL_MAX, -1e22, INFINITY};
    for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++)
        ck_assert(g_ascii_strtod(posi_number_exact(numbers[i]).text, NULL) == numbers[i]);
    ck_assert_str_eq(posi_number_exact(0.1).text, "0.1");
    ck_assert_str_eq(posi_number_exact(-0.0).text, "0");
    ck_assert_str_eq(posi_number_brief(2.0 / 3).text, "0.666667");
    ck_assert_str_eq(posi_number_brief(123456789012).text, "123456789012");
}
END_TEST

static const char *nearest(const char *word)
{
    static const char *const known[] = {"reward", "horizon", "idle", "idly", "x"};
    posi_guess guess = {.word = word};
    for (size_t i = G_N_ELEMENTS(known); i-- > 0;)
        posi_guess_offer(&guess, known[i]);
    return guess.best;
}

START_TEST(only_near_misses_are_guessed)
{
    ck_assert_pstr_eq(nearest("rewrad"), "reward");
    ck_assert_pstr_eq(nearest("HORIZN"), "horizon");
    ck_assert_pstr_eq(nearest("idl"), "idle");
    ck_assert_pstr_eq(nearest("y"), NULL);
    ck_assert_pstr_eq(nearest("discount"), NULL);
}
END_TEST

START_TEST(an_interrupt_lasts_until_it_is_cleared)
{
    posi_interrupt_install();
    OK(posi_poll(ERR));
    raise(SIGINT);
    FAILS(posi_poll(ERR), POSI_EINTERRUPT, "interrupted");
    posi_interrupt_clear();
    OK(posi_poll(ERR));
}
END_TEST

/* It raises Ctrl-C, and does not end until the caller has gone on without it. */
static void outlast(void *stage)
{
    raise(SIGINT);
    while (g_atomic_int_get((int *)stage) == 0)
        g_usleep(1000);
}

static void count_release(void *stage)
{
    g_atomic_int_inc((int *)stage);
}

START_TEST(work_that_cannot_poll_is_left_behind)
{
    int stage = 0;
    posi_interrupt_install();
    FAILS(posi_threads_await(outlast, count_release, &stage, ERR), POSI_EINTERRUPT, "interrupted");
    ck_assert(posi_threads_left_behind());
    g_atomic_int_set(&stage, 1);
    while (posi_threads_left_behind())
        g_usleep(1000);
    ck_assert_int_eq(stage, 2);
    posi_interrupt_clear();
}
END_TEST

START_TEST(large_decompositions_heed_an_interrupt)
{
    const size_t n = 200;
    g_autofree double *a = g_new0(double, 3 * n * n);
    double *b = a + n * n, *c = b + n * n;
    size_t used = posi_memory_used();
    posi_interrupt_install();
    raise(SIGINT);
    FAILS(posi_svd_values(n, n, a, b, ERR), POSI_EINTERRUPT, "interrupted");
    FAILS(posi_pseudo_inverse(n, n, a, b, ERR), POSI_EINTERRUPT, "interrupted");
    FAILS(posi_qr_triangle(n, n, a, b, ERR), POSI_EINTERRUPT, "interrupted");
    FAILS(posi_eigen_symmetric(n, a, b, c, ERR), POSI_EINTERRUPT, "interrupted");
    FAILS(posi_add_product(n, n, n, 1, a, b, false, c, ERR), POSI_EINTERRUPT, "interrupted");
    ck_assert_uint_eq(posi_memory_used(), used);
    posi_interrupt_clear();
}
END_TEST

/* Each level takes 16 KiB of stack. */
static posi_status descend(void *data, posi_error *err)
{
    volatile char ballast[1 << 14];
    int *left = data;
    if (posi_stack_low())
        return posi_stack_extend(descend, data, err);
    size_t at = (size_t)*left % sizeof ballast; /* a fixed index would let the compiler shrink it */
    ballast[at] = 0;
    if (--*left == 0)
        posi_warn("at the bottom");
    else
        POSI_TRY(descend(data, err));
    return ballast[at];
}

START_TEST(recursion_goes_as_deep_as_memory_allows)
{
    g_autoptr(GPtrArray) warnings = g_ptr_array_new_with_free_func(g_free);
    int left = 4000;
    posi_warn_divert(warnings);
    OK(descend(&left, ERR));
    ck_assert_int_eq(warnings->len, 1);
    posi_memory_set_limit(80 << 20);
    left = 1000000;
    FAILS(descend(&left, ERR), POSI_ELIMIT, "recursion this deep");
    ck_assert_uint_eq(posi_memory_refusals(), 1);
}
END_TEST

START_TEST(a_cause_stays_with_its_message)
{
    g_auto(posi_error) err = {0}, copy = {0};
    posi_fail(&err, POSI_EINPUT, "the probabilities sum to 2");
    ck_assert(!posi_error_has(&err, POSI_CAUSE_BAD_SUM));
    posi_error_mark(&err, POSI_CAUSE_BAD_SUM);
    posi_error_mark(&err, POSI_CAUSE_TRACED);
    posi_error_copy(&copy, &err);
    ck_assert(posi_error_has(&copy, POSI_CAUSE_BAD_SUM) &&
              !posi_error_has(&copy, POSI_CAUSE_SPLIT));
    posi_error_reword(&copy, "row 1: %s", copy.message);
    ck_assert_str_eq(copy.message, "row 1: the probabilities sum to 2");
    ck_assert(!posi_error_has(&copy, POSI_CAUSE_BAD_SUM) &&
              posi_error_has(&copy, POSI_CAUSE_TRACED));
    posi_fail(&err, POSI_EINPUT, "%s", err.message);
    ck_assert(!posi_error_has(&err, POSI_CAUSE_TRACED));
}
END_TEST

START_TEST(a_budget_says_why_it_stopped)
{
    posi_budget work = posi_budget_new(1e6, INFINITY), time = posi_budget_new(INFINITY, -1);
    ck_assert(posi_budget_take(&work, 9e5) && !posi_budget_over(&work));
    FAILS(posi_budget_spend(&work, 2e5, ERR, "listing %d states", 7), POSI_ELIMIT,
          "listing 7 states");
    ck_assert_double_eq(posi_budget_left(&work), 1e5);
    ck_assert(!posi_budget_take(&work, 2e5) && posi_budget_over(&work));
    ck_assert_int_eq(work.stopped, POSI_STOP_WORK);
    ck_assert(posi_budget_take(&time, 1e6) && posi_budget_over(&time));
    ck_assert_int_eq(time.stopped, POSI_STOP_SECONDS);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, a_diagnostic_has_its_place_excerpt_and_notes);
    tcase_add_test(tests, lines_are_counted_across_the_blocks_of_the_index);
    tcase_add_test(tests, an_excerpt_of_a_long_line_is_short_and_harmless);
    tcase_add_test(tests, files_are_written_whole_or_not_at_all);
    tcase_add_test(tests, diverted_warnings_are_kept_once);
    tcase_add_test(tests, memory_is_counted_and_limited);
    tcase_add_test(tests, a_task_is_refused_as_if_it_were_alone);
    tcase_add_test(tests, an_arena_gives_aligned_blocks_that_stay);
    tcase_add_test(tests, the_index_numbers_keys_in_order);
    tcase_add_test(tests, streams_repeat_and_differ);
    tcase_add_test(tests, the_twister_gives_the_numbers_of_gsl);
    tcase_add_test(tests, a_chooser_samples_what_it_enumerates);
    tcase_add_test(tests, numbers_read_back_exactly);
    tcase_add_test(tests, only_near_misses_are_guessed);
    tcase_add_test(tests, an_interrupt_lasts_until_it_is_cleared);
    tcase_add_test(tests, work_that_cannot_poll_is_left_behind);
    tcase_add_test(tests, large_decompositions_heed_an_interrupt);
    tcase_add_test(tests, recursion_goes_as_deep_as_memory_allows);
    tcase_add_test(tests, a_cause_stays_with_its_message);
    tcase_add_test(tests, a_budget_says_why_it_stopped);
}
