/* visit.c - Who may use a session when: Python's lock, Ctrl-C, and calls back into Python. */
#include "core.h"

void session_drop(Session *session, posi_datum datum)
{
    if (!session->running) {
        posi_datum_free(datum);
        return;
    }
    posi_datum *more = realloc(session->orphans, (session->norphans + 1) * sizeof *more);
    if (more)
        (session->orphans = more)[session->norphans++] = datum;
}

static void stop_running(Session *session)
{
    session->running = false;
    while (session->norphans > 0)
        posi_datum_free(session->orphans[--session->norphans]);
}

bool visit_begin(Visit *visit, Session *session)
{
    if (session->running || session->thread != PyThread_get_thread_ident()) {
        PyErr_SetString(PyExc_RuntimeError,
                        session->thread == PyThread_get_thread_ident()
                            ? "posi cannot be called while it is writing output"
                            : "this belongs to a call of posi in another thread");
        return false;
    }
    *visit = (Visit){session, .outer = posi_context_enter(session->context)};
    session->depth++;
    return true;
}

void visit_end(Visit *visit)
{
    if (!visit->session)
        return;
    posi_context_enter(visit->outer);
    if (--visit->session->depth == 0)
        posi_context_reset(visit->session->context);
}

/* Python's handler only notes the signal, to act on it once it has the lock again. So while posi
 * works for the main thread, ours stands before it. */
static struct sigaction pythons_action;
static posi_context *volatile listening;

static void on_ctrl_c(int number)
{
    posi_context *context = listening;
    if (context)
        posi_context_interrupt(context);
    pythons_action.sa_handler(number);
}

static bool hook_ctrl_c(posi_context *context)
{
    struct sigaction action;
    if (listening || sigaction(SIGINT, NULL, &action) != 0 || action.sa_handler == SIG_DFL ||
        action.sa_handler == SIG_IGN || action.sa_flags & SA_SIGINFO)
        return false;
    if (action.sa_handler != on_ctrl_c)
        pythons_action = action;
    listening = context;
    action.sa_handler = on_ctrl_c;
    return sigaction(SIGINT, &action, NULL) == 0;
}

/* A callback may have set a handler of its own, which stays. */
static void unhook_ctrl_c(void)
{
    struct sigaction action;
    if (sigaction(SIGINT, &pythons_action, &action) == 0 && action.sa_handler != on_ctrl_c)
        sigaction(SIGINT, &action, NULL);
    listening = NULL;
}

bool visit_unlock(Visit *visit)
{
    visit->hooked = visit->session->hears_ctrl_c && hook_ctrl_c(visit->session->context);
    if (PyErr_CheckSignals() != 0) {
        if (visit->hooked)
            unhook_ctrl_c();
        return false;
    }
    visit->session->running = true;
    visit->thread = PyEval_SaveThread();
    return true;
}

bool visit_relock(Visit *visit, posi_status status, const posi_error *err)
{
    Session *session = visit->session;
    PyEval_RestoreThread(visit->thread);
    if (visit->hooked)
        unhook_ctrl_c();
    PyObject *raised = session->raised;
    session->raised = NULL;
    stop_running(session);
    if (!raised)
        return PyErr_CheckSignals() == 0 && succeeds(status, err);
    PyErr_Restore(Py_NewRef((PyObject *)Py_TYPE(raised)), raised, PyException_GetTraceback(raised));
    return false;
}

void session_keep_exception(Session *session)
{
    AUTO_OBJECT *type = NULL;
    AUTO_OBJECT *exception = NULL;
    AUTO_OBJECT *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback)
        PyException_SetTraceback(exception, traceback);
    if (!session->raised)
        session->raised = Py_NewRef(exception);
}

/* Callbacks */

static void release_reference(void *object)
{
    PyGILState_STATE lock = PyGILState_Ensure();
    Py_DECREF((PyObject *)object);
    PyGILState_Release(lock);
}

bool make_pointer(PyObject *object, posi_datum *out)
{
    AUTO_ERROR err = {0};
    return succeeds(posi_datum_of_pointer(Py_NewRef(object), release_reference, out, &err), &err);
}

static bool ask(Session *session, PyObject *callable, posi_datum arguments, posi_datum named,
                posi_datum *out)
{
    AUTO_OBJECT *first = wrap(session, arguments);
    AUTO_OBJECT *second = first ? wrap(session, named) : NULL;
    AUTO_OBJECT *answer =
        second ? PyObject_CallFunctionObjArgs(callable, first, second, NULL) : NULL;
    return answer && from_python(session, answer, out);
}

/* `data` is (session, callable). An exception stops the call as Ctrl-C would, since that is the one
 * failure which posi never works around. */
static posi_status call_back(void *data, posi_datum arguments, posi_datum named, posi_datum *out,
                             posi_error *err)
{
    PyGILState_STATE lock = PyGILState_Ensure();
    Session *session = (Session *)PyTuple_GetItem(data, 0);
    unsigned long caller = session->thread;
    session->thread = PyThread_get_thread_ident();
    stop_running(session);
    bool answered =
        !session->raised && ask(session, PyTuple_GetItem(data, 1), arguments, named, out);
    if (!answered && PyErr_Occurred())
        session_keep_exception(session);
    session->thread = caller;
    session->running = true;
    PyGILState_Release(lock);
    return answered ? POSI_OK : posi_error_set(err, POSI_EINTERRUPT, "a Python function raised");
}

bool make_callback(Session *session, PyObject *spec, posi_datum *out)
{
    enum { MOST_FIELDS = 8 };
    const char *fields[MOST_FIELDS + 1] = {0};
    posi_callback callback = {.call = call_back, .release = release_reference};
    PyObject *callable, *reads;
    int pure;
    if (!PyArg_ParseTuple(spec, "OspO", &callable, &callback.name, &pure, &reads))
        return false;
    callback.pure = pure;
    if (PyTuple_Check(reads) && PyTuple_Size(reads) <= MOST_FIELDS) {
        callback.reads = fields;
        for (Py_ssize_t i = 0; i < PyTuple_Size(reads); i++)
            if (!(fields[i] = text_of(PyTuple_GetItem(reads, i))))
                return false;
    }
    AUTO_ERROR err = {0};
    callback.data = PyTuple_Pack(2, session, callable);
    return callback.data && succeeds(posi_datum_of_callback(&callback, out, &err), &err);
}
