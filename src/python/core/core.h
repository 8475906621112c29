/* core.h - posi._core, which passes Python's calls to posi.h and has no other knowledge of posi.
 * A function that returns false or NULL has set a Python exception. */
#ifndef POSI_PYTHON_CORE_H
#define POSI_PYTHON_CORE_H
/* The stable interface, so that one build serves every later Python. */
#define Py_LIMITED_API 0x030B0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "posi.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

static inline void release_object(PyObject **object)
{
    Py_XDECREF(*object);
}

static inline void release_datum(posi_datum *datum)
{
    posi_datum_free(*datum);
}

static inline void release_block(void *address)
{
    void *block;
    memcpy(&block, address, sizeof block);
    free(block);
}

/* These free a variable at the end of its scope. */
#define AUTO_OBJECT __attribute__((cleanup(release_object))) PyObject
#define AUTO_DATUM __attribute__((cleanup(release_datum))) posi_datum
#define AUTO_ERROR __attribute__((cleanup(posi_error_clear))) posi_error
#define AUTO_FREE __attribute__((cleanup(release_block)))

/* What the package gives to `bind`. */
typedef struct {
    PyObject *simplify;  /* from any other object to something nearer to data */
    PyObject *interpret; /* from a Datum that is not data to an object */
    PyObject *failure;   /* from the fields of a posi_error to an exception */
    PyObject *record, *table;
} Hooks;

extern Hooks hooks;
extern PyTypeObject *session_type, *datum_type;
extern PyType_Spec session_spec, datum_spec, env_spec;

/* Tell whether the status is POSI_OK, and otherwise raise the error. */
bool succeeds(posi_status status, const posi_error *err);
/* The end of a deallocation. */
void free_instance(PyObject *self);

/* Models and policies travel in capsules, which any thread may use. The first two take over a
 * reference, also on failure. */
PyObject *capsule_of_model(posi_model *model);
PyObject *capsule_of_policy(posi_policy *policy);
#define MODEL_CAPSULE "posi.model"
#define POLICY_CAPSULE "posi.policy"

/* One thread's interpreter and context. Its values may be touched by whoever holds Python's lock,
 * unless it is `running`. */
typedef struct {
    PyObject_HEAD posi_context *context;
    posi_session *session;
    unsigned long thread; /* the one that may call it now */
    int depth;            /* of visits */
    bool running;         /* posi is at work on it, without the lock */
    bool hears_ctrl_c;
    PyObject *warnings;  /* a list of those that the package has not yet taken */
    PyObject *raised;    /* by a callback: it ends the call, which then raises it */
    posi_datum *orphans; /* dropped while it was running */
    size_t norphans;
} Session;

typedef struct {
    Session *session; /* NULL unless it has begun */
    posi_context *outer;
    PyThreadState *thread;
    bool hooked;
} Visit;

/* Use a session until the end of the scope of an AUTO_VISIT. */
bool visit_begin(Visit *visit, Session *session);
void visit_end(Visit *visit);
#define AUTO_VISIT __attribute__((cleanup(visit_end))) Visit

/* Make a call of posi.h without Python's lock, and let Ctrl-C stop it. Tell whether it succeeded
 * and nothing was raised meanwhile; it may have given a result even if not. */
#define UNLOCKED(visit, call, err) (visit_unlock(visit) && visit_relock(visit, call, err))
bool visit_unlock(Visit *visit);
bool visit_relock(Visit *visit, posi_status status, const posi_error *err);

/* Keep the present exception for the call to raise, unless it has one. */
void session_keep_exception(Session *session);
/* Free a datum as soon as that is safe. */
void session_drop(Session *session, posi_datum datum);
/* `spec` is (callable, name, pure, reads). */
bool make_callback(Session *session, PyObject *spec, posi_datum *out);
bool make_pointer(PyObject *object, posi_datum *out);

typedef struct {
    PyObject_HEAD Session *session;
    posi_datum datum;
} Datum;

/* A Datum with a new reference to `datum`. */
PyObject *wrap(Session *session, posi_datum datum);
/* These are for use within a visit. */
PyObject *to_python(Session *session, posi_datum datum);
PyObject *contents_of(Session *session, posi_datum datum);
bool from_python(Session *session, PyObject *object, posi_datum *out);
/* Bytes that are not UTF-8 are replaced. */
PyObject *text_to_python(const char *text);
/* NULL if it is no string, or holds a NUL. */
const char *text_of(PyObject *string);

#endif
