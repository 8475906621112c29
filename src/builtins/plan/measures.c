/* measures.c - A policy's measures as fields of a result. */
#include "builtins/plan/measures.h"

#include "base/text.h"
#include "model/measures.h"

#include <math.h>

static posi_value number_or_none(double number)
{
    return isnan(number) ? posi_none() : posi_number(number);
}

void posi_put_measures(posi_maker *result, const posi_model *model, const posi_evaluation *worth)
{
    if (!model->measures)
        return;
    g_auto(posi_maker) values = {.err = result->err};
    g_auto(posi_maker) errors = {.err = result->err};
    for (int32_t m = 0; m < posi_measure_count(model); m++) {
        const char *name = posi_measure_name(model, m);
        posi_estimate found = worth->measures ? worth->measures[m] : (posi_estimate){NAN, NAN};
        if (worth->measures && isnan(found.value))
            posi_warn("the total of the measure '%s' has no limit, since an episode may go on for "
                      "ever with amounts of both signs; it is given as none",
                      name);
        posi_put(&values, name, number_or_none(found.value));
        posi_put(&errors, name, number_or_none(found.error));
    }
    posi_put_record(result, "measures", &values);
    if (worth->episodes > 0)
        posi_put_record(result, "measures_stderr", &errors);
}

void posi_show_measures(GString *text, posi_value result)
{
    posi_value values = posi_record_get(result, "measures");
    posi_value errors = posi_record_get(result, "measures_stderr");
    for (int32_t m = 0; values.type == POSI_RECORD && m < posi_record_count(values); m++) {
        const char *name = posi_record_key(values, m);
        posi_value value = posi_record_at(values, m);
        posi_value error = errors.type == POSI_RECORD ? posi_record_get(errors, name) : posi_none();
        g_string_append_printf(text, "\n%-8s %s = %s", m == 0 ? "measures" : "", name,
                               value.type == POSI_NUMBER ? posi_number_brief(value.number).text
                                                         : "none");
        if (error.type == POSI_NUMBER && error.number > 0)
            g_string_append_printf(text, " (with standard error %.2g)", error.number);
    }
}

posi_status posi_add_measures(const posi_model *model, const double *amounts, posi_value table,
                              posi_value *row, posi_error *err)
{
    int32_t count = posi_measure_count(model), own = posi_record_count(*row);
    if (posi_list_count(table) == 0) {
        for (int32_t m = 0; m < count; m++) {
            const char *name = posi_measure_name(model, m);
            if (posi_record_find(*row, name) >= 0)
                return posi_fail(err, POSI_EINPUT, "the measure '%s' has the name of a column",
                                 name);
            POSI_TRY(posi_record_set(row, name, posi_number(amounts[m]), err));
        }
        return POSI_OK;
    }
    g_auto(posi_value) narrow = posi_value_steal(row);
    POSI_SCRATCH(posi_value, values, (size_t)own + (size_t)count, err);
    for (int32_t i = 0; i < own + count; i++)
        values[i] =
            i < own ? posi_value_ref(posi_record_at(narrow, i)) : posi_number(amounts[i - own]);
    posi_status status =
        posi_record_new(posi_record_keys(posi_list_at(table, 0)), values, row, err);
    posi_values_unref(values, own);
    return status;
}
