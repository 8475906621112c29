/* session.c - The library and models' files, through posi.h. */
#include "api/datum.h"
#include "base/process.h"
#include "base/text.h"
#include "builtins/table.h"
#include "io/formats.h"
#include "lang/eval/modules.h"

struct posi_session {
    posi_interp *interp;
    char *checkpoint;
};
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_session, posi_session_free)

bool posi_library_at(int index, posi_library_entry *out)
{
    for (const posi_builtin *const *area = posi_builtin_areas; *area; area++)
        for (const posi_builtin *b = *area; b->name; b++)
            if (index-- == 0) {
                *out = (posi_library_entry){
                    b->name, b->flags & POSI_CONSTANT ? NULL : b->parameters, b->help};
                return true;
            }
    return false;
}

posi_status posi_session_new(posi_session **out, posi_error *err)
{
    posi_init();
    g_autoptr(posi_session) session = g_new0(posi_session, 1);
    POSI_TRY(posi_interp_new(posi_builtin_areas, NULL, &session->interp, err));
    *out = g_steal_pointer(&session);
    return POSI_OK;
}

void posi_session_free(posi_session *session)
{
    if (!session)
        return;
    posi_interp_free(session->interp);
    g_free(session->checkpoint);
    g_free(session);
}

posi_interp *posi_session_interp(const posi_session *session)
{
    return session->interp;
}

posi_status posi_session_configure(posi_session *session, uint64_t seed, const char *checkpoint,
                                   posi_error *err)
{
    if (seed > UINT64_C(1) << 53)
        return posi_fail(err, POSI_EINPUT, "a seed is a whole number from 0 to 2^53");
    if (checkpoint && !*checkpoint)
        return posi_fail(err, POSI_EINPUT, "the folder for checkpoints needs a name");
    g_autofree char *before G_GNUC_UNUSED = session->checkpoint;
    session->interp->settings.checkpoint = session->checkpoint = g_strdup(checkpoint);
    session->interp->settings.seed = seed;
    return POSI_OK;
}

void posi_session_restart_draws(posi_session *session)
{
    posi_interp_restart_draws(session->interp);
}

posi_status posi_session_find(posi_session *session, const char *name, posi_datum *out,
                              posi_error *err)
{
    posi_value value;
    if (posi_interp_library(session->interp, name, &value)) {
        *out = posi_datum_of(posi_value_ref(value));
        return POSI_OK;
    }
    posi_guess guess = {.word = name};
    posi_library_entry entry;
    for (int i = 0; posi_library_at(i, &entry); i++)
        posi_guess_offer(&guess, entry.name);
    posi_fail(err, POSI_EINPUT, "the library has no '%s'", name);
    return guess.best ? posi_error_note(err, "did you mean '%s'?", guess.best) : POSI_EINPUT;
}

/* Each call has modules of its own, so that it reads files as they are now. */
typedef struct {
    posi_interp *interp;
    struct posi_modules *outer;
} visit;

static posi_status visit_begin(visit *v, posi_session *session, posi_error *err)
{
    POSI_TRY(posi_modules_new(NULL, &v->outer, err));
    v->interp = session->interp;
    POSI_SWAP(v->interp->modules, v->outer);
    return POSI_OK;
}

static void visit_end(visit *v)
{
    if (!v->interp)
        return;
    POSI_SWAP(v->interp->modules, v->outer);
    posi_modules_free(v->outer);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(visit, visit_end)

posi_status posi_session_apply(posi_session *session, posi_datum function, int32_t count,
                               const posi_datum *arguments, const char *const *names,
                               posi_datum *out, posi_error *err)
{
    for (int32_t i = 1; names && i < count; i++)
        if (names[i - 1] && !names[i])
            return posi_fail(err, POSI_EINPUT, "the argument after '%s' needs a name too",
                             names[i - 1]);
    posi_auto posi_value *values = NULL;
    g_auto(posi_value) result = {0};
    g_auto(visit) v = {0};
    POSI_TRY(posi_values_of(count, arguments, &values, err));
    POSI_TRY(visit_begin(&v, session, err));
    POSI_TRY(
        posi_interp_call(v.interp, posi_value_of(function), count, values, names, &result, err));
    /* An interrupted search returns what it has, which would pass for its answer. */
    return posi_datum_give(posi_poll(err), &result, out);
}

posi_status posi_session_call(posi_session *session, const char *name, int32_t count,
                              const posi_datum *arguments, const char *const *names,
                              posi_datum *out, posi_error *err)
{
    posi_datum function;
    POSI_TRY(posi_session_find(session, name, &function, err));
    g_auto(posi_value) held G_GNUC_UNUSED = posi_value_of(function);
    return posi_session_apply(session, function, count, arguments, names, out, err);
}

/* Models' files */

static bool is_text(const char *source)
{
    return strpbrk(source, "{\n") && !g_file_test(source, G_FILE_TEST_EXISTS);
}

/* `path` gets what a name stands for. */
static posi_origin origin_of(const char *source, char **path)
{
    return is_text(source) ? (posi_origin){"<source>", source}
                           : (posi_origin){*path = posi_model_path(source), NULL};
}

/* All but the horizon and the discount, if those are wanted, become overrides. */
static posi_status take_parameters(posi_interp *interp, posi_datum parameters, posi_length *length,
                                   posi_error *err)
{
    posi_value record = posi_value_of(parameters);
    if (record.type != POSI_NONE && record.type != POSI_RECORD)
        return posi_fail(err, POSI_EINPUT, "the parameters must be a record, and not %s",
                         posi_value_kind(record));
    for (int32_t i = 0; i < posi_datum_count(parameters); i++) {
        const char *key = posi_record_key(record, i);
        if (length && strcmp(key, "horizon") == 0)
            length->horizon = posi_record_at(record, i);
        else if (length && strcmp(key, "discount") == 0)
            length->discount = posi_record_at(record, i);
        else
            posi_modules_override(interp->modules, key, posi_record_at(record, i));
    }
    return POSI_OK;
}

/* Call `load` or `with`. */
static posi_status call_with_length(posi_interp *interp, const char *name, posi_value subject,
                                    posi_length length, posi_value *out, posi_error *err)
{
    posi_value arguments[] = {subject, length.horizon, length.discount};
    return posi_interp_call_library(interp, name, 3, arguments, NULL, out, err);
}

static posi_status load_data(posi_interp *interp, const char *path, const char *name,
                             posi_length length, posi_value *out, posi_error *err)
{
    if (posi_format_of(path)->kind != POSI_FILE_MODEL)
        return posi_fail(err, POSI_EINPUT, "%s is not a model's file; load() reads it", path);
    if (name || interp->modules->overrides->len > 0)
        return posi_fail(err, POSI_EINPUT,
                         "%s holds one model, which takes only a horizon and a discount", path);
    g_auto(posi_value) text = {0};
    POSI_TRY(posi_string_new(path, -1, &text, err));
    return call_with_length(interp, "load", text, length, out, err);
}

posi_status posi_session_model(posi_session *session, const char *source, const char *name,
                               posi_datum parameters, posi_datum *out, posi_error *err)
{
    g_auto(visit) v = {0};
    g_auto(posi_value) found = {0}, built = {0}, model = {0};
    g_autofree char *path = NULL;
    posi_length length = {0};
    POSI_TRY(visit_begin(&v, session, err));
    POSI_TRY(take_parameters(v.interp, parameters, &length, err));
    if (!is_text(source) && posi_format_is_data(source))
        return posi_datum_give(load_data(v.interp, source, name, length, &model, err), &model, out);
    POSI_TRY(posi_interp_find_model(v.interp, origin_of(source, &path), name, NULL, &found, err));
    POSI_TRY(posi_interp_build_model(v.interp, found, length, &built, err));
    if (length.horizon.type == POSI_NONE && length.discount.type == POSI_NONE)
        return posi_datum_give(POSI_OK, &built, out);
    return posi_datum_give(call_with_length(v.interp, "with", built, length, &model, err), &model,
                           out);
}

posi_status posi_session_definitions(posi_session *session, const char *source,
                                     posi_datum parameters, posi_datum *out, posi_error *err)
{
    g_auto(visit) v = {0};
    g_autofree char *path = NULL;
    posi_value record;
    POSI_TRY(visit_begin(&v, session, err));
    POSI_TRY(take_parameters(v.interp, parameters, NULL, err));
    return posi_datum_give(
        posi_interp_definitions(v.interp, origin_of(source, &path), &record, err), &record, out);
}
