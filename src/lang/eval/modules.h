/* modules.h - Files and the names that they share: imports, globals and --set. */
#ifndef POSI_LANG_EVAL_MODULES_H
#define POSI_LANG_EVAL_MODULES_H
#include "lang/eval/machine.h"

struct posi_modules {
    GHashTable *globals;  /* from an interned name to a posi_value * */
    GHashTable *files;    /* from a real path to the file, once it has been imported */
    GHashTable *imports;  /* from an IMPORT statement that may still run to its file */
    GHashTable *params;   /* the names of the `param`s that have been read */
    GPtrArray *overrides; /* of posi_override */
    bool overrides_checked;
    int32_t running; /* files and entries under way: `load` runs one inside another */
    int32_t loading; /* calls of `load` under way */
};

typedef struct {
    const char *name; /* interned */
    const char *text; /* of the expression; or NULL, and then it has a value */
    posi_value value; /* borrowed */
} posi_override;

posi_status posi_modules_new(const char *const *overrides, struct posi_modules **out,
                             posi_error *err);
void posi_modules_free(struct posi_modules *modules);
/* Add an override by value, for a name that has none. */
void posi_modules_override(struct posi_modules *modules, const char *name, posi_value value);

/* A scope maps interned names to values, which it holds. */
GHashTable *posi_scope_new(void);
void posi_scope_set(GHashTable *scope, const char *name, posi_value value);

/* Parse `source` and all that it imports, and check their names. `scope` may be NULL. */
posi_status posi_modules_compile(posi_interp *interp, const posi_source *source,
                                 posi_parse_mode mode, GHashTable *scope, posi_tree **out,
                                 posi_error *err);
/* Run a compiled tree in `scope`, which gets the names that it sets, even if it then fails. */
posi_status posi_modules_run(posi_interp *interp, const posi_tree *tree, GHashTable *scope,
                             posi_value *out, posi_error *err);
/* Forget the imported files that have not run, so that they are read again when next wanted. */
void posi_modules_tidy(struct posi_modules *modules);

/* The value of an override's expression in `scope`. */
posi_status posi_override_value(posi_interp *interp, const posi_override *override,
                                GHashTable *scope, posi_value *out, posi_error *err);

#endif
