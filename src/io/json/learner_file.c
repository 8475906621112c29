/* learner_file.c - Save and load what a learner has learned. */
#include "io/json/learner_file.h"

#include "base/file.h"
#include "io/json/document.h"

enum { FORMAT_VERSION = 1 };

posi_status posi_agent_save(posi_agent *agent, const char *path, posi_error *err)
{
    posi_pupil *pupil = posi_pupil_of(agent);
    if (!pupil)
        return posi_fail(err, POSI_EINPUT, "this agent plays a policy, and has learned nothing");
    g_autoptr(json_t) document = posi_document_new(POSI_LEARNER_FORMAT, FORMAT_VERSION);
    POSI_TRY(posi_pupil_keep(pupil, &(posi_ledger){document, false}, 0, err));
    return posi_document_write(document, path, "learner", "a smaller class or window needs less",
                               err);
}

static posi_status from_document(posi_pupil *pupil, json_t *document, uint64_t seed,
                                 posi_error *err)
{
    if (g_strcmp0(json_string_value(json_object_get(document, "format")), POSI_LEARNER_FORMAT) != 0)
        return posi_fail(err, POSI_EINPUT, "this is not a saved learner");
    POSI_TRY(posi_document_check_version(document, "learner", FORMAT_VERSION, err));
    return posi_pupil_keep(pupil, &(posi_ledger){document, true}, seed, err);
}

posi_status posi_pupil_read(posi_pupil *pupil, const posi_source *source, uint64_t seed,
                            posi_error *err)
{
    g_autoptr(json_t) document = NULL;
    if (posi_document_read(source, "learner", &document, err) == POSI_OK &&
        from_document(pupil, document, seed, err) == POSI_OK)
        return POSI_OK;
    return posi_error_note(err, "%s is left as it is; name another file to learn afresh",
                           source->path);
}

posi_status posi_pupil_resume(posi_pupil *pupil, const char *path, uint64_t seed, posi_error *err)
{
    g_autoptr(posi_source) source = NULL;
    POSI_TRY(posi_pupil_check_keeping(pupil, err));
    POSI_TRY(posi_file_check(path, err));
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return POSI_OK;
    POSI_TRY(posi_source_read(path, &source, err));
    return posi_pupil_read(pupil, source, seed, err);
}
