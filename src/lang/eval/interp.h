/* interp.h - Run programs. An interpreter has one global scope, which lasts from run to run. */
#ifndef POSI_LANG_EVAL_INTERP_H
#define POSI_LANG_EVAL_INTERP_H
#include "lang/value/call.h"

/* `areas` is a list of arrays of builtins, ending in NULL, such as posi_builtin_areas. It and what
 * the settings point to must outlive the interpreter. NULL settings mean seed 1 and nothing else.
 * Functions and handles may be released, but not called, after their interpreter is freed. */
posi_status posi_interp_new(const posi_builtin *const *areas, const posi_settings *settings,
                            posi_interp **out, posi_error *err);
void posi_interp_free(posi_interp *interp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(posi_interp, posi_interp_free)

/* Run a script. An override that names no `param` is an error before anything runs. */
posi_status posi_interp_run_file(posi_interp *interp, const char *path, posi_error *err);
/* `name` stands for the text in messages. Imports are sought from the working directory. */
posi_status posi_interp_run_text(posi_interp *interp, const char *name, const char *text,
                                 posi_error *err);
/* Evaluate one expression in the global scope. */
posi_status posi_interp_evaluate(posi_interp *interp, const char *name, const char *text,
                                 posi_value *out, posi_error *err);

/* Run only the file's definitions, and the `let`s that those read. Expressions can then use them,
 * among which the names in the text `wanted` count, unless that is NULL. */
posi_status posi_interp_run_definitions(posi_interp *interp, const char *path, const char *wanted,
                                        posi_error *err);
/* A file; or, if there is a text, what messages call that. */
typedef struct {
    const char *path, *text;
} posi_origin;
/* Do that, with all its functions wanted, and give a record of the global names. An override must
 * name a `param`. */
posi_status posi_interp_definitions(posi_interp *interp, posi_origin origin, posi_value *out,
                                    posi_error *err);
/* Or give the model or function called `name`, or the file's only model if `name` is
 * NULL. An override that names neither a `param` nor one of its parameters is an error. */
posi_status posi_interp_find_model(posi_interp *interp, posi_origin origin, const char *name,
                                   const char *wanted, posi_value *out, posi_error *err);
/* The model from what that gave, with the overrides as its arguments. */
posi_status posi_interp_build_model(posi_interp *interp, posi_value found, posi_length length,
                                    posi_value *out, posi_error *err);
/* Find and build a file's only model, in a scope of its own. A script may be running. */
posi_status posi_interp_load_model(posi_interp *interp, const char *path, posi_length length,
                                   posi_value *out, posi_error *err);
/* The folders of POSI_PATH, then the installed one; some may be "". Free them with g_strfreev. */
char **posi_model_folders(void);
/* The path of the library's file with this name, unless it is itself a file's or there is none:
 * then a copy of the name. Free it with g_free. */
char *posi_model_path(const char *name);

/* Start the script's own stream again, from the settings' seed. */
void posi_interp_restart_draws(posi_interp *interp);

/* Bind a global name for later runs and expressions. */
void posi_interp_define(posi_interp *interp, const char *name, posi_value value);
/* Set `out` to the borrowed value of a global or library name; false if there is none. */
bool posi_interp_lookup(const posi_interp *interp, const char *name, posi_value *out);
/* The same for a library name, even if a file has reused it. */
bool posi_interp_library(const posi_interp *interp, const char *name, posi_value *out);
/* posi_interp_call of the library's function of that name. */
posi_status posi_interp_call_library(posi_interp *interp, const char *name, int32_t count,
                                     const posi_value *args, const char *const *names,
                                     posi_value *out, posi_error *err);
/* The global and library names, sorted. The caller frees the array, but not the names. */
GPtrArray *posi_interp_names(const posi_interp *interp);
/* The descriptor of a builtin function, for help; NULL for any other value. */
const posi_builtin *posi_function_builtin(posi_value function);

/* uniform, row, queried, draw and the rest of what rules use. */
extern const posi_builtin posi_builtins_rules[];

#endif
