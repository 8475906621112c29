/* test_json.c - Values to Jansson's documents and back. */
#include "builtins/core/json.h"
#include "models.h"

#include <math.h>

START_TEST(round_trip)
{
    json_auto_t *document = json_loads(
        "{\"b\": [1, 0.1, 1e300, true, false, null, \"inf\", \"-Infinity\"], \"a\": {}, \"c\": []}",
        0, NULL);
    json_auto_t *again = NULL;
    g_auto(posi_value) value = {0};
    OK(posi_value_from_json(document, &value, ERR));
    ck_assert_str_eq(posi_record_key(value, 0), "b");
    posi_value items = posi_record_at(value, 0);
    ck_assert_int_eq(posi_list_at(items, 6).type, POSI_STRING);
    ck_assert(posi_list_at(items, 7).number == -INFINITY);
    OK(posi_value_to_json(value, &again, ERR));
    ck_assert(json_equal(document, again));
}
END_TEST

START_TEST(a_document_can_nest_too_deep)
{
    g_autofree char *opening = g_strnfill(1001, '[');
    g_autofree char *closing = g_strnfill(1001, ']');
    g_autofree char *text = g_strconcat(opening, closing, NULL);
    json_auto_t *document = json_loads(text, 0, NULL);
    g_auto(posi_value) value = {0};
    FAILS(posi_value_from_json(document, &value, ERR), POSI_ELIMIT, "nest");
    OK(posi_value_from_json(json_array_get(document, 0), &value, ERR));
}
END_TEST

START_TEST(a_document_is_what_the_text_would_be_read_as)
{
    posi_value value =
        test_value("", "{a = [0, -0, 0.1, 999999999999999, 1e15, 2^53, 2^63, 1e-7, inf], "
                       "b = {c = none, d = [true, \"é\\n\"]}, e = bernoulli(0.25), f = len}");
    g_autoptr(GString) text = g_string_new(NULL);
    json_auto_t *document = NULL;
    OK(posi_json_append(text, value, ERR));
    OK(posi_value_to_json(value, &document, ERR));
    json_auto_t *parsed = json_loads(text->str, 0, NULL);
    ck_assert(json_equal(document, parsed));
}
END_TEST

void test_suite(TCase *tests)
{
    tcase_add_test(tests, round_trip);
    tcase_add_test(tests, a_document_can_nest_too_deep);
    tcase_add_test(tests, a_document_is_what_the_text_would_be_read_as);
}
