/* posi.h - The C interface of libposi: load a model, check it, solve it, and step a policy or a
 * learner.
 *
 * Compile with `pkg-config --cflags --libs posi`. What a call gives through `out` is the caller's,
 * to pass to the matching _free, which accepts NULL. Objects keep alive what they need, so they
 * can be freed in any order. Models and policies may be shared between threads; agents may not.
 * The library turns off GSL's error handler, and writes warnings to standard error. */
#ifndef POSI_H
#define POSI_H
#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* How a call ended. The values are the command's exit statuses. */
typedef enum {
    POSI_OK = 0,
    POSI_EFAILED = 1,     /* an assertion or a requested condition failed */
    POSI_EINPUT = 2,      /* bad input or usage */
    POSI_ELIMIT = 3,      /* a limit was reached */
    POSI_EINTERRUPT = 130 /* Ctrl-C */
} posi_status;

/* Why a call failed. Start with `posi_error err = {0}`; release with posi_error_clear. */
typedef struct {
    posi_status status;
    char *message; /* the cause */
    char *place;   /* "file:line:column", or NULL */
    char *excerpt; /* the underlined source line, or NULL */
    char *notes;   /* lines that start with "note: ", or NULL */
} posi_error;

/* The whole diagnostic, ending in a line break. The caller frees it with free(). */
char *posi_error_text(const posi_error *err);
void posi_error_clear(posi_error *err);

typedef struct posi_model posi_model;
typedef struct posi_policy posi_policy;
typedef struct posi_agent posi_agent;

/* Read a .posi, .pomdp or .pomdpx file. For a .posi file, `expression` gives the model, as in
 * "Channels(H = 3)"; NULL means the file's only one. For the others it must be NULL.
 * A `horizon` above 0 replaces the model's own, or supplies it. */
posi_status posi_model_load(const char *path, const char *expression, int horizon, posi_model **out,
                            posi_error *err);
void posi_model_free(posi_model *model);

typedef struct {
    double alpha;       /* the revealing constant, which may underflow to 0 */
    double log10_alpha; /* -inf if the model is not revealing */
    bool revealing, decodable;
} posi_conditions;

/* Check the conditions over windows of `steps` steps. */
posi_status posi_model_check(const posi_model *model, int steps, posi_conditions *out,
                             posi_error *err);

typedef struct {
    double lower, upper; /* they enclose the optimal value */
    bool exact;          /* they agree to 1e-9 relative */
    bool simulated;      /* `lower` is a confidence bound */
} posi_bounds;

/* Plan until the bounds are within `gap` or `seconds` have passed; 0 asks for the default of
 * either. `policy`, unless NULL, gets a policy that achieves the lower bound. */
posi_status posi_model_solve(const posi_model *model, double gap, double seconds, posi_bounds *out,
                             posi_policy **policy, posi_error *err);

/* The JSON files of the language's `save` and `load`. */
posi_status posi_policy_save(const posi_policy *policy, const char *path, posi_error *err);
posi_status posi_policy_load(const char *path, posi_policy **out, posi_error *err);
void posi_policy_free(posi_policy *policy);

/* An agent runs a policy. It goes on until it needs to see something, or has acted. Read its
 * choices, show it each value that it needs, and step. After the horizon a new episode starts.
 * It makes only legal choices. A member of an array is named as in "x[2][3]". */
posi_status posi_agent_new(const posi_policy *policy, uint64_t seed, posi_agent **out,
                           posi_error *err);
void posi_agent_free(posi_agent *agent);
/* Whether this step's query holds a sub-state, such as "ch[2]". */
bool posi_agent_queried(const posi_agent *agent, const char *name);
/* This step's value of the pick, an action or a named probe, as posi prints it, until this is
 * called again. NULL if the agent has not chosen it yet, or the name is none of those. */
const char *posi_agent_choice(posi_agent *agent, const char *name);
/* The name of a variable that the agent waits for, counting from 0; NULL after the last. */
const char *posi_agent_need(const posi_agent *agent, int index);
/* Show it a value, as posi prints it: "idle", "2", "true". */
posi_status posi_agent_see(posi_agent *agent, const char *name, const char *value, posi_error *err);
/* Go on. `impossible`, unless NULL, tells if the policy's model rules out what was just shown.
 * With a horizon, the agent then finishes the episode without useful beliefs. On an endless model
 * it recovers a belief from its last 100 steps, by the time that the next step begins. */
posi_status posi_agent_step(posi_agent *agent, bool *impossible, posi_error *err);
/* End the episode now, as an `until` does, and start the next. */
posi_status posi_agent_restart(posi_agent *agent, posi_error *err);

/* An agent that learns as it plays. It is told only the model's shape. `learner` is a name such as
 * "psrl", or an expression in which `m` is the model: "psrl(tables(m, known = [\"ack\"]))".
 * `length` is the number of episodes, or of steps in an unbroken run, that its rates are tuned to;
 * 0 asks for the default. It goes on from the file `state`, if that is not NULL and exists. */
posi_status posi_agent_new_learner(const posi_model *model, const char *learner, int64_t length,
                                   const char *state, uint64_t seed, posi_agent **out,
                                   posi_error *err);
/* Once it has acted, its last need is "reward". Give that, by this call or by posi_agent_see,
 * before it steps; and with the step's feedback, before a restart that stands for an `until`. */
posi_status posi_agent_reward(posi_agent *agent, double reward, posi_error *err);
/* Write what it has learned, atomically. An unfinished episode is left out. */
posi_status posi_agent_save(posi_agent *agent, const char *path, posi_error *err);

#ifdef __cplusplus
}
#endif
#endif
