/* results_file.c - Results of `learn` as a JSON document, and back. */
#include "builtins/core/json.h"
#include "builtins/learn/results.h"
#include "builtins/plan/policy_value.h"
#include "experiment/comparators.h"
#include "experiment/policy_kinds.h"
#include "io/json/document.h"
#include "model/archive.h"
#include "plan/named/saved.h"

#include <string.h>

/* Version 3 differs from 2 only in the models that its policies may hold. Version 4 adds
 * unbroken runs, other comparators and results without a gap. */
enum { FORMAT_VERSION = 4 };

static bool needs_latest(posi_value results)
{
    for (int64_t i = 0; i < posi_results_count(results); i++) {
        posi_value result = posi_results_at(results, i);
        if (posi_record_find(result, "earnings") >= 0 || posi_record_find(result, "stopped") >= 0 ||
            strcmp(posi_results_comparator(result), POSI_AGAINST_GIVEN) == 0)
            return true;
    }
    return false;
}

static posi_status write_result(posi_value result, json_t *list, posi_error *err)
{
    json_t *object = NULL, *saved = NULL;
    POSI_TRY(posi_value_to_json(result, &object, err));
    json_array_append_new(list, object);
    const posi_policy *policy = posi_value_policy(posi_record_get(result, "policy"));
    g_auto(posi_error) refusal = {0};
    if (policy && posi_policy_pack(policy, &saved, &refusal) != POSI_OK) {
        if (refusal.status != POSI_EINPUT)
            return posi_error_move(err, &refusal);
        posi_warn("the result of %s is saved without its policy: %s",
                  posi_string_text(posi_record_get(result, "learner")), refusal.message);
    }
    json_object_set_new(object, "policy", saved ? saved : json_null());
    return POSI_OK;
}

posi_status posi_results_to_json(posi_value results, json_t **out, posi_error *err)
{
    json_auto_t *list = json_array();
    for (int64_t i = 0; i < posi_results_count(results); i++)
        POSI_TRY(write_result(posi_results_at(results, i), list, err));
    int version = needs_latest(results) ? FORMAT_VERSION : posi_archive_version(list) > 1 ? 3 : 2;
    *out = posi_document_new(POSI_RESULTS_FORMAT, version);
    json_object_set(*out, "results", results.type == POSI_LIST ? list : json_array_get(list, 0));
    return POSI_OK;
}

/* Tables, plots and `print` rely on these fields. */
typedef struct {
    const char *keys; /* separated by spaces */
    json_type type;   /* JSON_REAL for any number, JSON_TRUE for either bool */
    bool optional;
} fields;

static const fields result_fields[] = {
    {"learner model version digest", JSON_STRING, false},
    {"parameters optimum", JSON_OBJECT, false},
    {"runs seed regret", JSON_REAL, false},
    {"gap low high slope regret_fixed low_fixed high_fixed slope_fixed best_fixed", JSON_REAL,
     true},
    {"exact gap_exact", JSON_TRUE, false},
    {"curve", JSON_ARRAY, false},
    {0}};
static const fields later_fields[] = {
    {"comparator", JSON_STRING, false}, {"gap_simulated", JSON_TRUE, false}, {0}};
static const fields optimum_fields[] = {
    {"lower upper", JSON_REAL, false}, {"exact", JSON_TRUE, false}, {0}};
static const fields point_fields[] = {
    {"regret", JSON_REAL, false},
    {"low high regret_fixed low_fixed high_fixed", JSON_REAL, true},
    {0}};

static bool fits(const json_t *value, const fields *wanted)
{
    if (!value)
        return false;
    const char *text = json_string_value(value);
    if (wanted->type == JSON_REAL && text)
        return strcmp(text + (*text == '-'), "Infinity") == 0;
    json_type type = json_is_number(value)    ? JSON_REAL
                     : json_is_boolean(value) ? JSON_TRUE
                                              : json_typeof(value);
    return type == wanted->type || (type == JSON_NULL && wanted->optional);
}

static posi_status check_fields(const json_t *object, const fields *wanted, const char *owner,
                                posi_error *err)
{
    for (; wanted->keys; wanted++) {
        g_auto(GStrv) keys = g_strsplit(wanted->keys, " ", -1);
        for (char **key = keys; *key; key++)
            if (!fits(json_object_get(object, *key), wanted))
                return posi_fail(err, POSI_EINPUT, "%s `%s` is missing or of the wrong type", owner,
                                 *key);
    }
    return POSI_OK;
}

static posi_status check_result(const json_t *object, posi_error *err)
{
    POSI_TRY(check_fields(object, result_fields, "the field", err));
    POSI_TRY(
        check_fields(json_object_get(object, "optimum"), optimum_fields, "the optimum's", err));
    const json_t *curve = json_object_get(object, "curve");
    static const char *const records[] = {"measures", POSI_MEASURE_ERRORS};
    for (size_t i = 0; i < G_N_ELEMENTS(records) && json_object_get(object, "measures"); i++)
        POSI_TRY(check_fields(object, (fields[]){{records[i], JSON_OBJECT, false}, {0}},
                              "the field", err));
    bool unbroken = json_object_get(object, "steps");
    const fields length[] = {{unbroken ? "steps" : "episodes", JSON_REAL, false}, {0}};
    const fields time[] = {{unbroken ? "step" : "episode", JSON_REAL, false}, {0}};
    POSI_TRY(check_fields(object, length, "the field", err));
    /* An empty curve fails as a point without fields. */
    for (size_t i = 0; i < MAX(json_array_size(curve), 1); i++) {
        POSI_TRY(check_fields(json_array_get(curve, i), time, "the curve's", err));
        POSI_TRY(check_fields(json_array_get(curve, i), point_fields, "the curve's", err));
    }
    return POSI_OK;
}

/* Version 1 did not say whether a lower bound was simulated, and its `gap_exact` spoke only of the
 * recommended policy's value. The new fields go before the curve, as only extras follow it. */
static json_t *upgrade(json_t *old)
{
    json_t *object = json_object(), *member = NULL;
    bool solved = json_is_true(json_object_get(json_object_get(old, "optimum"), "exact"));
    const char *key = NULL;
    json_object_foreach (old, key, member) {
        if (strcmp(key, "optimum") == 0) {
            json_object_set_new(member, "simulated", solved ? json_false() : json_null());
            json_object_set_new(object, "comparator",
                                json_string(solved ? POSI_AGAINST_OPTIMUM : POSI_AGAINST_BOUND));
        }
        json_object_set(object, key, member);
        if (strcmp(key, "gap_exact") == 0) {
            json_object_set_new(object, key, json_boolean(solved && json_is_true(member)));
            json_object_set_new(object, "gap_simulated", json_boolean(!json_is_true(member)));
        }
    }
    return object;
}

static posi_status read_result(json_t *saved, int version, posi_maker *list, posi_error *err)
{
    POSI_TRY(check_result(saved, err));
    json_auto_t *object = version == 1 ? upgrade(saved) : json_incref(saved);
    POSI_TRY(check_fields(object, later_fields, "the field", err));
    g_auto(posi_maker) result = {.err = err, .display = &posi_results_display};
    const char *key = NULL;
    json_t *member = NULL;
    json_object_foreach (object, key, member) {
        g_autoptr(posi_policy) policy = NULL;
        posi_value value = {0};
        if (json_is_string(member) && strcmp(key, "horizon") != 0) {
            /* A learner may be called "Infinity". */
            posi_put_string(&result, key, json_string_value(member));
        } else if (strcmp(key, "policy") == 0 && !json_is_null(member)) {
            POSI_TRY(posi_policy_unpack(member, NULL, &policy, err));
            posi_put_policy(&result, key, policy);
        } else {
            POSI_TRY(posi_value_from_json(member, &value, err));
            posi_put_taken(&result, key, value);
        }
    }
    posi_put_record(list, NULL, &result);
    return list->status;
}

posi_status posi_result_from_record(posi_value record, posi_value *out, posi_error *err)
{
    json_auto_t *object = NULL;
    POSI_TRY(posi_value_to_json(record, &object, err));
    if (check_result(object, err) != POSI_OK ||
        check_fields(object, later_fields, "the field", err) != POSI_OK)
        return posi_error_note(err, "this is no longer a result as learn() gave it");
    g_auto(posi_maker) result = {.err = err, .display = &posi_results_display};
    for (int32_t i = 0; i < posi_record_count(record); i++)
        posi_put(&result, posi_record_key(record, i), posi_record_at(record, i));
    return posi_make_record(&result, out);
}

posi_status posi_results_from_json(json_t *document, const char *path, posi_value *out,
                                   posi_error *err)
{
    double version = json_number_value(json_object_get(document, "version"));
    if (version != 1 && version != 2 && version != 3 && version != FORMAT_VERSION)
        return posi_fail(
            err, POSI_EINPUT,
            "%s is not in version 1 to %d of the format of results, which this posi reads", path,
            FORMAT_VERSION);
    posi_register_policy_kinds();
    json_t *results = json_object_get(document, "results");
    bool listed = json_array_size(results) > 0;
    g_auto(posi_maker) maker = {.err = err};
    for (size_t i = 0; i < MAX(json_array_size(results), 1); i++)
        if (read_result(listed ? json_array_get(results, i) : results, (int)version, &maker, err) !=
            POSI_OK)
            return posi_error_note(err, "in result %zu of %s", i + 1, path);
    g_auto(posi_value) list = {0};
    POSI_TRY(posi_make_list(&maker, &list));
    *out = posi_value_ref(listed ? list : posi_list_at(list, 0));
    return POSI_OK;
}
