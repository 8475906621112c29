/* ties.h - Say what ties a model's arms together, and what would part them. */
#ifndef POSI_MODEL_TIES_H
#define POSI_MODEL_TIES_H
#include "model/arms.h"

/* "`next ch[1]`", "the reward". The caller frees it with g_free. */
char *posi_rule_name(const posi_layout *layout, const posi_rule *rule);

/* Start with `g_auto(posi_tie_text) text = {0}`. */
typedef struct {
    char *reason, *advice;
    posi_place place;
} posi_tie_text;

/* The arms have a tie of this kind. */
void posi_tie_describe(const posi_arms *arms, posi_tie_kind kind, posi_tie_text *out);
/* Why the model is no restless bandit. There may be no advice, and no place. */
void posi_arms_describe_lack(const posi_arms *arms, posi_tie_text *out);
void posi_tie_text_clear(posi_tie_text *text);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(posi_tie_text, posi_tie_text_clear)

/* Fail with POSI_EINPUT: this tie leaves the model no Whittle index. */
posi_status posi_tie_refuse_index(const posi_arms *arms, posi_tie_kind kind, posi_error *err);
/* Fail in the same way unless the model is a restless bandit. */
posi_status posi_arms_require_restless(const posi_arms *arms, posi_error *err);

#endif
