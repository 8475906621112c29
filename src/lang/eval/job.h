/* job.h - One run of a file or a text: what interp.c does for model_files.c too. */
#ifndef POSI_LANG_EVAL_JOB_H
#define POSI_LANG_EVAL_JOB_H
#include "lang/eval/modules.h"

typedef enum { POSI_RUN_SCRIPT, POSI_RUN_EXPRESSION, POSI_RUN_DEFINITIONS } posi_job_kind;

typedef struct {
    posi_interp *interp;
    posi_job_kind kind;
    const posi_source *source;
    const char *wanted; /* text whose names count among the definitions */
    GPtrArray *models;  /* if set, it gets the names of the file's own models */
    posi_value *out;    /* for an expression */
    GHashTable *scope;  /* NULL means the global one */
    bool functions;     /* they all count among the definitions, in place of `wanted` */
} posi_job;

/* Run `text`, or the file called `name` if there is none. */
posi_status posi_job_run(posi_job j, const char *name, const char *text, posi_error *err);
/* Each override must name a `param`, or a parameter of `model` if that is a function. Only the
 * first script is held to this, not what is typed at the prompt after it. */
posi_status posi_overrides_check(const posi_interp *interp, posi_value model, posi_error *err);
bool posi_function_has_parameter(posi_value function, const char *name);
/* For sorting an array of them. */
int posi_compare_names(const void *a, const void *b);

#endif
