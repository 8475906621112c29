/* arms.c - List a model's arms, and what ties them. */
#include "builtins/check/arms.h"

#include "model/ties.h"

enum { SHOWN_ARMS = 4 };

static void put_arm(posi_maker *list, const posi_layout *layout, const posi_arm *arm)
{
    static const posi_kind kinds[] = {POSI_VISIBLE, POSI_HIDDEN, POSI_EMIT, POSI_FEEDBACK,
                                      POSI_ACTION};
    g_auto(posi_maker) names = {.err = list->err};
    for (size_t k = 0; k < G_N_ELEMENTS(kinds); k++)
        for (int32_t i = 0; i < posi_arm_count(arm, kinds[k]); i++)
            posi_put_string(&names, NULL, layout->vars[posi_arm_vars(arm, kinds[k])[i]].name);
    posi_put_list(list, NULL, &names);
}

static void put_tie(posi_maker *list, const posi_arms *arms, posi_tie_kind kind)
{
    g_auto(posi_tie_text) text = {0};
    g_auto(posi_maker) row = {.err = list->err};
    posi_tie_describe(arms, kind, &text);
    posi_put_string(&row, "reason", text.reason);
    posi_put_string(&row, "file", text.place.path);
    posi_put(&row, "line", text.place.path ? posi_number(text.place.line) : posi_none());
    posi_put_string(&row, "advice", text.advice);
    posi_put_record(list, NULL, &row);
}

void posi_put_arms(posi_maker *info, const posi_arms *arms)
{
    g_auto(posi_maker) list = {.err = info->err};
    bool listed = arms->count > 1 || posi_arms_are_restless(arms), tied = false;
    for (int32_t i = 0; listed && i < arms->count; i++)
        put_arm(&list, arms->model->layout, &arms->arms[i]);
    if (listed)
        posi_put_list(info, "arms", &list);
    for (posi_tie_kind kind = 0; kind < (listed ? POSI_TIES : POSI_TIE_JOIN + 1); kind++) {
        tied |= posi_arms_have(arms, kind);
        if (posi_arms_have(arms, kind))
            put_tie(&list, arms, kind);
    }
    if (tied)
        posi_put_list(info, "ties", &list);
}

static const char *text_of(posi_value record, const char *key)
{
    return posi_string_text(posi_record_get(record, key));
}

void posi_show_arms(GString *text, posi_value info)
{
    posi_value arms = posi_record_get(info, "arms"), ties = posi_record_get(info, "ties");
    int64_t count = arms.type == POSI_LIST ? posi_list_count(arms) : 0;
    if (count > 0 || ties.type == POSI_LIST)
        g_string_append(text, "\n\nArms");
    for (int64_t i = 0; i < count; i++) {
        if (i == SHOWN_ARMS - 1 && count > SHOWN_ARMS) {
            g_string_append(text, "\n  ...");
            i = count - 1;
        }
        g_string_append_printf(text, "\n  %-6" G_GINT64_FORMAT, i + 1);
        for (int64_t k = 0; k < posi_list_count(posi_list_at(arms, i)); k++)
            g_string_append_printf(text, "%s%s", k > 0 ? ", " : "",
                                   posi_string_text(posi_list_at(posi_list_at(arms, i), k)));
    }
    for (int64_t i = 0; ties.type == POSI_LIST && i < posi_list_count(ties); i++) {
        posi_value tie = posi_list_at(ties, i);
        g_string_append_printf(text, "\n  tied: %s", text_of(tie, "reason"));
        if (posi_record_get(tie, "file").type == POSI_STRING)
            g_string_append_printf(text, " (%s:%.0f)", text_of(tie, "file"),
                                   posi_record_get(tie, "line").number);
        g_string_append_printf(text, "\n        to part them, %s", text_of(tie, "advice"));
    }
}
