/* effort.c - The limit on a check's work, and how its sizes are written. */
#include "check/effort.h"

#include <math.h>

static const double WHOLE_BUDGET = 6e10;

posi_budget posi_effort_budget(double effort)
{
    return posi_budget_new(WHOLE_BUDGET * (effort > 0 ? effort : 1), INFINITY);
}

void posi_effort_cap(posi_budget *budget, double effort, double share)
{
    budget->limit = fmin(budget->limit, budget->spent + share * posi_effort_budget(effort).limit);
}

double posi_log10_size(const posi_layout *layout, posi_kind kind)
{
    double sum = 0;
    POSI_EACH (var, layout, kind)
        sum += log10(layout->vars[var].size);
    return sum;
}

double posi_log10_states(const posi_layout *layout)
{
    return posi_log10_size(layout, POSI_VISIBLE) + posi_log10_size(layout, POSI_HIDDEN);
}

posi_digits posi_power_text(double exponent)
{
    if (!isfinite(exponent) || fabs(exponent) < 300) {
        double power = pow(10, exponent);
        /* The logarithm of a count loses its last digits. */
        bool whole = power < 1e12 && fabs(power - round(power)) < 1e-13 * power;
        return posi_number_brief(whole ? round(power) : power);
    }
    double whole = floor(exponent + 1e-6);
    posi_digits digits;
    g_snprintf(digits.text, sizeof digits.text, "%se%+.0f",
               posi_number_brief(fmax(1, pow(10, exponent - whole))).text, whole);
    return digits;
}
