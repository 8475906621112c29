/* test_values.c - Values: sharing, hashing, digests, and what happens when memory runs out. */
#include "lang/value/operate.h"
#include "support.h"

static posi_value numbers(int64_t count, const double *items)
{
    posi_value list;
    OK(posi_list_numbers(items, count, &list, ERR));
    return list;
}

static posi_value pair(const char *first, double x, const char *second, double y)
{
    g_auto(posi_maker) maker = {.err = ERR};
    posi_value record;
    posi_put_number(&maker, first, x);
    posi_put_number(&maker, second, y);
    OK(posi_make_record(&maker, &record));
    return record;
}

/* TAKES both. */
static void expect_equal(posi_value a, posi_value b, bool identical)
{
    ck_assert(posi_value_equal(a, b));
    ck_assert(posi_value_identical(a, b) == identical);
    ck_assert_uint_eq(posi_value_hash(a), posi_value_hash(b));
    posi_value_unref(a);
    posi_value_unref(b);
}

START_TEST(equal_values_hash_alike)
{
    posi_value range, forwards, backwards;
    OK(posi_list_range(2, 3, &range, ERR));
    OK(posi_distribution_new((posi_value[]){posi_number(1), posi_none()}, (double[]){0.25, 0.75}, 2,
                             &forwards, ERR));
    OK(posi_distribution_new((posi_value[]){posi_none(), posi_number(1)}, (double[]){0.75, 0.25}, 2,
                             &backwards, ERR));
    expect_equal(posi_number(0.0), posi_number(-0.0), true);
    expect_equal(posi_bool(true), posi_number(1), false);
    expect_equal(range, numbers(3, (double[]){2, 3, 4}), true);
    expect_equal(pair("a", 1, "b", 2), pair("b", 2, "a", 1), false);
    expect_equal(forwards, backwards, false);
}
END_TEST

START_TEST(a_change_in_place_renews_the_hash)
{
    g_auto(posi_value) matrix = {0};
    posi_value wanted, keys[] = {posi_number(2), posi_number(1)};
    OK(posi_list_matrix((double[]){1, 5, 3, 7}, 2, 2, &matrix, ERR));
    OK(posi_list_matrix((double[]){1, 5, 9, 7}, 2, 2, &wanted, ERR));
    ck_assert_uint_ne(posi_value_hash(matrix), posi_value_hash(wanted));
    const posi_object *before = matrix.object;
    OK(posi_operate_store(&matrix, keys, 2, posi_number(9), ERR));
    ck_assert_ptr_eq(matrix.object, before);
    expect_equal(posi_value_ref(matrix), wanted, true);
}
END_TEST

START_TEST(rows_share_their_keys)
{
    g_auto(posi_value) table = {0};
    OK(posi_list_new(0, &table, ERR));
    OK(posi_list_push(&table, pair("a", 1, "b", 2), ERR));
    OK(posi_list_push(&table, pair("a", 3, "b", 4), ERR));
    ck_assert_ptr_eq(posi_record_keys(posi_list_at(table, 0)),
                     posi_record_keys(posi_list_at(table, 1)));
    g_auto(posi_value) wider = posi_value_ref(posi_list_at(table, 0));
    OK(posi_record_set(&wider, "c", posi_none(), ERR));
    ck_assert_int_eq(posi_record_count(wider), 3);
    ck_assert_int_eq(posi_record_count(posi_list_at(table, 1)), 2);
    posi_keys *keys;
    FAILS(posi_keys_new((const char *[]){"a", "a"}, 2, &keys, ERR), POSI_EINPUT, "repeated");
}
END_TEST

static void release_link(void *data)
{
    posi_value_clear(data);
    g_free(data);
}

static const posi_handle_type link_type = {.kind = "a link", .destroy = release_link};

START_TEST(a_long_chain_is_freed_without_recursion)
{
    size_t used = posi_memory_used();
    posi_value chain = {0};
    posi_status status = POSI_OK;
    for (int i = 0; i < 300000 && status == POSI_OK; i++)
        status = posi_handle_new(&link_type, g_memdup2(&chain, sizeof chain), &chain, ERR);
    OK(status);
    posi_value_unref(chain);
    ck_assert_uint_eq(posi_memory_used(), used);
}
END_TEST

/* TAKES the value. */
static char *digest_of(posi_value value)
{
    char *text;
    OK(posi_value_digest(value, &text, ERR));
    posi_value_unref(value);
    return text;
}

/* TAKES both. */
static posi_value list_of_two(posi_value a, posi_value b)
{
    posi_value list;
    OK(posi_list_of((posi_value[]){a, b}, 2, &list, ERR));
    posi_value_unref(a);
    posi_value_unref(b);
    return list;
}

START_TEST(digests_see_contents_and_not_sharing)
{
    posi_value row = pair("a", 1, "b", 2);
    g_autofree char *shared = digest_of(list_of_two(posi_value_ref(row), row));
    g_autofree char *apart = digest_of(list_of_two(pair("a", 1, "b", 2), pair("a", 1, "b", 2)));
    g_autofree char *other = digest_of(list_of_two(pair("a", 1, "b", 2), pair("a", 1, "c", 2)));
    ck_assert_str_eq(shared, apart);
    ck_assert_str_ne(shared, other);

    posi_value doubled = posi_none();
    for (int i = 0; i < 100; i++)
        doubled = list_of_two(posi_value_ref(doubled), doubled);
    g_autofree char *huge = digest_of(doubled);
    ck_assert_uint_eq(strlen(huge), 64);
}
END_TEST

START_TEST(labels_go_both_ways)
{
    g_auto(posi_arena) arena = {0};
    g_autoptr(posi_set) set = NULL;
    g_auto(posi_value) record = pair("a", 1, "b", 2);
    posi_value name, back;
    posi_label label;
    OK(posi_string_new("idle", -1, &name, ERR));
    posi_value member = list_of_two(list_of_two(posi_none(), posi_bool(true)), name);
    OK(posi_value_to_label(member, &arena, &label, ERR));
    OK(posi_set_new(&label, 1, &set, ERR));
    OK(posi_value_from_label(posi_set_label(set, 0), &back, ERR));
    ck_assert_int_eq(posi_value_find(set, back), 0);
    ck_assert_int_eq(posi_value_find(set, record), -1);
    FAILS(posi_value_to_label(record, &arena, &label, ERR), POSI_EINPUT, "cannot hold a record");
    expect_equal(member, back, true);
}
END_TEST

static posi_status make_table(posi_value *out)
{
    g_auto(posi_maker) table = {.err = ERR};
    for (int row = 0; row < 3; row++) {
        g_auto(posi_maker) fields = {.err = ERR};
        for (char key[] = "a"; *key < 'q'; ++*key)
            posi_put_string(&fields, key, key);
        posi_put_numbers(&fields, "xs", (double[]){1, 2}, 2);
        posi_put_record(&table, NULL, &fields);
    }
    return posi_make_list(&table, out);
}

START_TEST(nothing_leaks_wherever_memory_runs_out)
{
    size_t used = posi_memory_used(), limit = posi_memory_limit(), room = 1;
    posi_value table;
    for (posi_memory_set_limit(used + room); make_table(&table) != POSI_OK; room += 24) {
        ck_assert_int_eq(ERR->status, POSI_ELIMIT);
        ck_assert_uint_eq(posi_memory_used(), used);
        posi_memory_set_limit(used + room);
    }
    posi_memory_set_limit(limit);
    ck_assert_uint_gt(room, 1000);
    ck_assert_str_eq(posi_string_text(posi_record_get(posi_list_at(table, 2), "n")), "n");
    posi_value_unref(table);
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, equal_values_hash_alike);
    tcase_add_test(tests, a_change_in_place_renews_the_hash);
    tcase_add_test(tests, rows_share_their_keys);
    tcase_add_test(tests, a_long_chain_is_freed_without_recursion);
    tcase_add_test(tests, digests_see_contents_and_not_sharing);
    tcase_add_test(tests, labels_go_both_ways);
    tcase_add_test(tests, nothing_leaks_wherever_memory_runs_out);
}
