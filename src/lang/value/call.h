/* call.h - Builtins: how they are declared, how they read their arguments, and what they may ask
 * of the interpreter.
 *
 *     static posi_status call_solve(posi_call *call, posi_value *out, posi_error *err)
 *     {
 *         const posi_model *model;
 *         double gap = 1e-3;
 *         POSI_TRY(posi_arg_model(call, "m", &model, err));
 *         POSI_TRY(posi_arg_number(call, "gap", &gap, err));
 *         ...
 *     }
 *     const posi_builtin posi_builtins_plan[] = {
 *         {"solve", "m, gap = none", call_solve, 0, "The optimal value, with bounds."}, {0}};
 *
 * The interpreter gives a builtin's error the place of the call, unless it has one. */
#ifndef POSI_LANG_VALUE_CALL_H
#define POSI_LANG_VALUE_CALL_H
#include "base/random.h"
#include "lang/value/value.h"

typedef struct posi_interp posi_interp;
typedef struct posi_call posi_call;

enum {
    /* It only rearranges, counts or shows the items of lists and records, so a model's variables
     * in them are passed unread: len, concat. Other builtins are called once for each value. */
    POSI_KEEPS_VARIABLES = 1,
    /* It prints, writes or draws, so its arguments may not depend on a model's variables. */
    POSI_HAS_EFFECTS = 2,
    /* The name stands for the result of `run`, not for a function: pi, bool. */
    POSI_CONSTANT = 4,
    /* It gets a model's variables themselves, and not their values: queried, row. */
    POSI_NAMES_VARIABLES = 8,
    /* A call that a script is sure to make is also made before the script runs, with `ahead` set
     * and none for the arguments that are not known yet. It must then only check: save, plot. */
    POSI_CHECKS_AHEAD = 16,
    /* It is called once, with formulas as they are, and not for each of their values: allow. */
    POSI_TAKES_FORMULAS = 32,
    /* Its result does not follow from its arguments alone: load, read_csv. */
    POSI_READS_FILES = 64,
    /* It is the head of a posi_external, and not in the library. */
    POSI_EXTERNAL = 128
};

typedef struct {
    const char *name;
    /* Parameters, separated by ", ". Each is `name`, or `name = DEFAULT` with a number, inf, true,
     * false, none or a "string" without commas. `xs...` takes the remaining positional arguments
     * as a list; parameters after it can only be named. A last `name = ...` takes all other named
     * arguments as a record. */
    const char *parameters;
    posi_status (*run)(posi_call *call, posi_value *out, posi_error *err);
    int flags;
    const char *help; /* a sentence or two */
} posi_builtin;

/* A function of the program that is calling posi. The fields are those of a posi_callback. */
typedef struct {
    posi_builtin builtin;
    bool pure;
    char **reads;
} posi_external;

/* NULL for any other value. */
const posi_external *posi_function_external(posi_value function);

/* Everything in it is borrowed until the builtin returns. */
struct posi_call {
    posi_interp *interp;
    const posi_builtin *builtin;
    posi_span span;   /* of the whole call */
    posi_value *args; /* one for each parameter, in order */
    const struct posi_signature *signature;
    const posi_span *spans; /* of each argument; without a source where it was left out */
    posi_arena arena;       /* scratch memory */
    bool ahead;             /* see POSI_CHECKS_AHEAD */
};

/* The argument for a parameter, which must be in the signature. */
posi_value posi_arg(const posi_call *call, const char *name);
int32_t posi_arg_position(const posi_call *call, const char *name);
/* Whether it is none, and so is its default. */
bool posi_arg_left_out(const posi_call *call, const char *name);
/* Whether it is anything but none. */
bool posi_arg_given(const posi_call *call, const char *name);
/* Fail with POSI_EINPUT at the argument's place. */
posi_status posi_arg_fail(const posi_call *call, const char *name, posi_error *err,
                          const char *format, ...) G_GNUC_PRINTF(4, 5);
/* Return `status`; if it is a failure, give it the argument's place. */
posi_status posi_arg_locate(const posi_call *call, const char *name, posi_status status,
                            posi_error *err);
/* Fail with "the argument `name` of f() must be WANTED, but it is ...". */
posi_status posi_arg_wrong(const posi_call *call, const char *name, const char *wanted,
                           posi_error *err);

/* These check an argument's type. If the parameter's default is none and so is the argument, they
 * succeed and leave `out` as it is. What they give is borrowed until the builtin returns. */
posi_status posi_arg_number(posi_call *call, const char *name, double *out, posi_error *err);
/* A number from `low` to `high`, inclusive. */
posi_status posi_arg_between(posi_call *call, const char *name, double low, double high,
                             double *out, posi_error *err);
posi_status posi_arg_whole(posi_call *call, const char *name, int64_t low, int64_t high,
                           int64_t *out, posi_error *err);
posi_status posi_arg_bool(posi_call *call, const char *name, bool *out, posi_error *err);
posi_status posi_arg_string(posi_call *call, const char *name, const char **out, posi_error *err);
posi_status posi_arg_list(posi_call *call, const char *name, posi_value *out, posi_error *err);
posi_status posi_arg_record(posi_call *call, const char *name, posi_value *out, posi_error *err);
posi_status posi_arg_function(posi_call *call, const char *name, posi_value *out, posi_error *err);
/* A list of numbers, copied; the builtin may change the copy. */
posi_status posi_arg_numbers(posi_call *call, const char *name, double **out, int64_t *count,
                             posi_error *err);
/* A list of rows of one length, with at least one number, copied row by row. */
posi_status posi_arg_matrix(posi_call *call, const char *name, double **out, int64_t *rows,
                            int64_t *columns, posi_error *err);
posi_status posi_arg_handle(posi_call *call, const char *name, const posi_handle_type *type,
                            void **out, posi_error *err);
/* A function `Name` means `Name()`; afterwards posi_arg gives the model value. */
posi_status posi_arg_model(posi_call *call, const char *name, const posi_model **out,
                           posi_error *err);
/* The argument `seed`, whose default is none, or else the session's. */
posi_status posi_arg_seed(posi_call *call, uint64_t *out, posi_error *err);

/* A model value from a model or a function `Name`, such as an item of a list of models. */
posi_status posi_interp_model(posi_interp *interp, posi_value value, posi_value *out,
                              posi_error *err);

/* A horizon and a discount that are about to replace a model's own, so that it need not state any.
 * The values are borrowed, and none where they are not given. */
typedef struct {
    posi_value horizon, discount;
    posi_value function; /* if this is a model function, they are for it alone */
} posi_length;

/* Offer `length` to the models that are built from now on. Returns the previous offer, for the
 * caller to put back. */
posi_length posi_interp_swap_length(posi_interp *interp, posi_length length);
/* posi_arg_model, with the call's arguments `horizon` and `discount` on offer. */
posi_status posi_arg_model_to_change(posi_call *call, const char *name, const posi_model **out,
                                     posi_error *err);

/* Call a function. `names` is NULL, or has a name or NULL for each argument; named ones come last.
 * A handle may keep `interp` and call later, on the interpreter's thread. */
posi_status posi_interp_call(posi_interp *interp, posi_value function, int32_t count,
                             const posi_value *args, const char *const *names, posi_value *out,
                             posi_error *err);
/* The same, but it TAKES the arguments, so that the function can update them in place. */
posi_status posi_interp_call_taking(posi_interp *interp, posi_value function, int32_t count,
                                    posi_value *args, const char *const *names, posi_value *out,
                                    posi_error *err);

/* The path of a data file: relative to the script that holds the call. Free it with g_free. */
char *posi_call_path(const posi_call *call, const char *path);

struct posi_tree;

/* What the command line sets. */
typedef struct {
    uint64_t seed;
    int32_t threads;              /* 0 means one for each processor */
    const char *checkpoint;       /* a directory, or NULL */
    bool json;                    /* standard output is for the result record */
    bool prompt;                  /* the prompt is open, where work goes on after Ctrl-C */
    const char *const *overrides; /* "name=EXPR" for each --set, then NULL; or NULL */
    /* Unless NULL, it is shown each text once that is parsed, and before any of it runs. */
    posi_status (*inspect)(const void *context, const struct posi_tree *tree, posi_error *err);
    const void *context;
} posi_settings;

const posi_settings *posi_interp_settings(const posi_interp *interp);
void posi_interp_open_prompt(posi_interp *interp);
/* Make `draw` use `stream`, which is borrowed; NULL means the script's own. Returns the previous
 * setting, for the caller to put back. */
gsl_rng *posi_interp_swap_stream(posi_interp *interp, gsl_rng *stream);
/* How many times `draw` has been called, to tell whether a function used it. */
uint64_t posi_interp_draws(const posi_interp *interp);

#endif
