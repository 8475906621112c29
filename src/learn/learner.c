/* learner.c - Learners as shared values, and the pieces of their digests. */
#include "learn/learner.h"

posi_status posi_learner_new(const posi_learner_type *type, const char *name, void *settings,
                             posi_learner **out, G_GNUC_UNUSED posi_error *err)
{
    *out = g_atomic_rc_box_new(posi_learner);
    **out = (posi_learner){type, g_strdup(name ? name : type->name), .settings = settings};
    return POSI_OK;
}

static void clear_learner(void *block)
{
    posi_learner *learner = block;
    if (learner->type->free_settings)
        learner->type->free_settings(learner->settings);
    g_free(learner->name);
}
POSI_DEFINE_REFERENCES(posi_learner, clear_learner)

posi_status posi_learner_need_horizon(const posi_learner *learner, const posi_shape *shape,
                                      const char *reason, posi_error *err)
{
    if (shape->layout->horizon != POSI_ENDLESS)
        return POSI_OK;
    posi_fail(err, POSI_EINPUT, "%s needs a finite horizon, since it %s", learner->type->name,
              reason);
    return posi_error_note(err, "give it one, as in with(m, horizon = 20), or use psrl()");
}

posi_status posi_learner_digest(const posi_learner *learner, char **out, posi_error *err)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    posi_digest_text(sum, learner->type->name);
    if (learner->every > 0)
        posi_digest_number(sum, learner->every);
    POSI_TRY(learner->type->digest(learner, sum, err));
    *out = g_strdup(g_checksum_get_string(sum));
    return POSI_OK;
}
