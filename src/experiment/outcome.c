/* outcome.c - A run's outcome as JSON, for checkpoints and for other ranks. */
#include "experiment/run.h"

#include "base/text.h"

#include <math.h>

size_t posi_outcome_size(int32_t npoints, int32_t nmeasures)
{
    return sizeof(posi_outcome) + sizeof(double) * npoints * nmeasures;
}

json_t *posi_json_number(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

double posi_json_number_value(const json_t *number)
{
    return json_is_number(number) ? json_number_value(number) : NAN;
}

json_t *posi_json_curve(const double *values, int32_t count)
{
    json_t *array = json_array();
    for (int32_t i = 0; i < count; i++)
        json_array_append_new(array, posi_json_number(values[i]));
    return array;
}

void posi_outcome_write(const posi_outcome *outcome, int32_t npoints, int32_t nmeasures,
                        json_t *object)
{
    json_t *extras = json_object();
    for (int32_t i = 0; i < outcome->nextras; i++)
        json_object_set_new(extras, outcome->extras[i].name,
                            posi_json_number(outcome->extras[i].value));
    json_object_update_new(
        object,
        json_pack("{so so sI so sb so ss*}", "regret", posi_json_curve(outcome->regret, npoints),
                  "regret_fixed", posi_json_curve(outcome->regret_fixed, npoints), "realised",
                  (json_int_t)outcome->realised, "gap", posi_json_number(outcome->gap), "gap_exact",
                  outcome->gap_exact, "extras", extras, "approximate", outcome->approximate));
    if (outcome->reached < npoints)
        json_object_set_new(object, "reached", json_integer(outcome->reached));
    if (nmeasures > 0)
        json_object_set_new(object, "measures",
                            posi_json_curve(outcome->measures, nmeasures * npoints));
}

posi_status posi_outcome_read(json_t *object, int32_t npoints, int32_t nmeasures, posi_outcome *out,
                              posi_error *err)
{
    json_t *regret = NULL, *fixed = NULL, *gap = NULL, *extras = NULL, *extra = NULL;
    const json_t *measures = json_object_get(object, "measures");
    json_int_t realised = 0, reached = npoints;
    int gap_exact = 0;
    const char *approximate = NULL, *name = NULL;
    if (json_unpack(object, "{so so sI so sb so s?s s?I}", "regret", &regret, "regret_fixed",
                    &fixed, "realised", &realised, "gap", &gap, "gap_exact", &gap_exact, "extras",
                    &extras, "approximate", &approximate, "reached", &reached) != 0 ||
        reached < 1 || reached > npoints || json_array_size(regret) != (size_t)npoints ||
        json_array_size(fixed) != (size_t)npoints ||
        json_array_size(measures) != (size_t)nmeasures * npoints ||
        json_object_size(extras) > POSI_MAX_EXTRAS)
        return posi_fail(err, POSI_EINPUT, "a stored run is not in the form that posi writes");
    *out = (posi_outcome){.reached = (int32_t)reached,
                          .realised = realised,
                          .gap = posi_json_number_value(gap),
                          .gap_exact = gap_exact,
                          .approximate = posi_intern(approximate)};
    for (int32_t i = 0; i < npoints; i++) {
        out->regret[i] = posi_json_number_value(json_array_get(regret, i));
        out->regret_fixed[i] = posi_json_number_value(json_array_get(fixed, i));
    }
    for (size_t i = 0; i < json_array_size(measures); i++)
        out->measures[i] = posi_json_number_value(json_array_get(measures, i));
    json_object_foreach (extras, name, extra)
        out->extras[out->nextras++] =
            (posi_extra){posi_intern(name), posi_json_number_value(extra)};
    return POSI_OK;
}
