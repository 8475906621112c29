/* ledger.c - Save and load the fields of a learner's state. */
#include "learn/ledger.h"

#include "model/archive.h"

/* What the JSON library takes for a number, which is not counted against the memory limit. */
static const double BYTES_PER_NUMBER = 64;

posi_status posi_ledger_refuse(const char *name, posi_error *err)
{
    return posi_fail(err, POSI_EINPUT, "the field `%s` is missing, or does not fit", name);
}

size_t posi_ledger_count(const posi_ledger *ledger, const char *name)
{
    return json_array_size(json_object_get(ledger->object, name));
}

static posi_status stored(bool failed, posi_error *err)
{
    return failed ? posi_fail(err, POSI_ELIMIT, "there is no memory to save what was learned")
                  : POSI_OK;
}

posi_status posi_ledger_part(posi_ledger *ledger, const char *name, posi_ledger *part,
                             posi_error *err)
{
    *part = (posi_ledger){ledger->loading ? json_object_get(ledger->object, name) : json_object(),
                          ledger->loading};
    if (ledger->loading)
        return json_is_object(part->object) ? POSI_OK : posi_ledger_refuse(name, err);
    return stored(json_object_set_new(ledger->object, name, part->object) != 0, err);
}

/* The list to read; or a new one, to fill. */
static posi_status open_list(posi_ledger *ledger, const char *name, size_t count, json_t **list,
                             posi_error *err)
{
    if (ledger->loading) {
        *list = json_object_get(ledger->object, name);
        return json_is_array(*list) && json_array_size(*list) == count
                   ? POSI_OK
                   : posi_ledger_refuse(name, err);
    }
    POSI_TRY(posi_memory_check(BYTES_PER_NUMBER * (double)count, "saving what was learned", err));
    return stored(json_object_set_new(ledger->object, name, *list = json_array()) != 0, err);
}

posi_status posi_ledger_numbers(posi_ledger *ledger, const char *name, double *numbers,
                                size_t count, posi_range range, posi_error *err)
{
    json_t *list = NULL;
    POSI_TRY(open_list(ledger, name, count, &list, err));
    for (size_t i = 0; i < count && !ledger->loading; i++)
        POSI_TRY(stored(json_array_append_new(list, isfinite(numbers[i]) ? json_real(numbers[i])
                                                                         : json_null()) != 0,
                        err));
    for (size_t i = 0; i < count && ledger->loading; i++) {
        const json_t *item = json_array_get(list, i);
        double number = json_number_value(item);
        if (json_is_null(item) && !isfinite(numbers[i]))
            continue;
        if (!json_is_number(item) || number < range.low || number > range.high)
            return posi_ledger_refuse(name, err);
        numbers[i] = number;
    }
    return POSI_OK;
}

posi_status posi_ledger_count_of(posi_ledger *ledger, const char *name, int64_t *count,
                                 posi_error *err)
{
    if (!ledger->loading)
        return stored(json_object_set_new(ledger->object, name, json_integer(*count)) != 0, err);
    const json_t *item = json_object_get(ledger->object, name);
    *count = json_integer_value(item);
    return json_is_integer(item) && *count >= 0 && (double)*count <= POSI_ANY_COUNT.high
               ? POSI_OK
               : posi_ledger_refuse(name, err);
}

posi_status posi_ledger_cells(posi_ledger *ledger, const char *name, int32_t *cells, size_t count,
                              posi_error *err)
{
    json_t *list = NULL;
    POSI_TRY(open_list(ledger, name, count, &list, err));
    for (size_t i = 0; i < count && !ledger->loading; i++)
        POSI_TRY(stored(json_array_append_new(list, json_integer(cells[i])) != 0, err));
    for (size_t i = 0; i < count && ledger->loading; i++) {
        json_int_t cell = json_integer_value(json_array_get(list, i));
        if (!json_is_integer(json_array_get(list, i)) || cell < POSI_UNSEEN || cell > INT32_MAX)
            return posi_ledger_refuse(name, err);
        cells[i] = (int32_t)cell;
    }
    return POSI_OK;
}

posi_status posi_ledger_mark(posi_ledger *ledger, const char *name, const char *text, bool *same,
                             posi_error *err)
{
    *same = true;
    if (!ledger->loading)
        return stored(json_object_set_new(ledger->object, name, json_string(text)) != 0, err);
    const char *saved = json_string_value(json_object_get(ledger->object, name));
    *same = g_strcmp0(saved, text) == 0;
    return saved ? POSI_OK : posi_ledger_refuse(name, err);
}

static posi_status keep_rows(posi_ledger *entry, const posi_episode *episode, posi_error *err)
{
    size_t length = (size_t)episode->length;
    POSI_TRY(posi_ledger_cells(entry, "cells", episode->cells, length * episode->width, err));
    return posi_ledger_numbers(entry, "rewards", episode->rewards, length, POSI_ANY_NUMBER, err);
}

static bool fits(const posi_layout *layout, const posi_episode *episode)
{
    for (int32_t step = 0; step < episode->length; step++) {
        const int32_t *row = posi_episode_row(episode, step);
        for (int32_t var = 0; var < layout->width; var++)
            if (row[var] >= layout->vars[var].size || (var == 0 && row[var] < 0))
                return false;
    }
    return episode->length > 0 && episode->length <= layout->horizon;
}

static posi_status load_episode(json_t *object, const posi_layout *layout, posi_log *log,
                                posi_error *err)
{
    posi_ledger entry = {object, true};
    size_t length = posi_ledger_count(&entry, "rewards");
    if (length > INT32_MAX || posi_ledger_count(&entry, "cells") != length * layout->width)
        return posi_ledger_refuse("cells", err);
    POSI_SCRATCH(int32_t, cells, length * layout->width + 1, err);
    POSI_SCRATCH(double, rewards, length + 1, err);
    posi_episode episode = {(int32_t)length, layout->width, cells, rewards, false};
    POSI_TRY(keep_rows(&entry, &episode, err));
    episode.continues = cells[0] > 0;
    return fits(layout, &episode) ? posi_log_add(log, &episode, err)
                                  : posi_ledger_refuse("cells", err);
}

posi_status posi_ledger_log(posi_ledger *ledger, const char *name, const posi_layout *layout,
                            posi_log *log, const posi_episode *last, posi_error *err)
{
    size_t count =
        ledger->loading ? posi_ledger_count(ledger, name) : (size_t)log->count + (last->length > 0);
    json_t *list = NULL;
    POSI_TRY(open_list(ledger, name, count, &list, err));
    for (size_t i = 0; i < count && ledger->loading; i++)
        POSI_TRY(load_episode(json_array_get(list, i), layout, log, err));
    for (size_t i = 0; i < count && !ledger->loading; i++) {
        posi_ledger entry = {json_object(), false};
        POSI_TRY(stored(json_array_append_new(list, entry.object) != 0, err));
        POSI_TRY(keep_rows(&entry, i < (size_t)log->count ? &log->episodes[i] : last, err));
    }
    return POSI_OK;
}
