/* env.c - Env: an environment, which writes to bytearrays that NumPy can view. */
#include "core.h"

#define AGENT_CAPSULE "posi.agent"

enum { OBSERVATIONS, REWARDS, MEASURES, TERMINATED, TRUNCATED, ILLEGAL, OUTPUTS };
/* A step of so many cells takes long enough to be worth giving up Python's lock for. */
enum { LONG_STEP = 100000 };

typedef struct {
    PyObject_HEAD posi_env *env;
    const posi_env_shape *shape;
    Py_buffer outputs[OUTPUTS]; /* held, so that none can be resized */
    posi_env_outcome outcome;
    int64_t *actions; /* our own, which no other thread can change once they are checked */
    bool busy;
} Env;

static void dealloc(PyObject *object)
{
    Env *self = (Env *)object;
    posi_env_free(self->env);
    for (int i = 0; i < OUTPUTS; i++)
        PyBuffer_Release(&self->outputs[i]);
    free(self->actions);
    free_instance(object);
}

static PyObject *new_bytes(const Env *self, size_t each)
{
    return PyByteArray_FromStringAndSize(NULL, (Py_ssize_t)(each * (size_t)self->shape->copies));
}

static size_t action_size(const Env *self)
{
    return (size_t)self->shape->action_width * sizeof *self->actions;
}

static bool furnish(Env *self)
{
    const posi_env_shape *shape = self->shape = posi_env_describe(self->env);
    const size_t sizes[OUTPUTS] = {(size_t)shape->width * sizeof(int32_t),
                                   sizeof(double),
                                   (size_t)shape->measures * sizeof(double),
                                   sizeof(bool),
                                   sizeof(bool),
                                   sizeof(bool)};
    Py_buffer *outputs = self->outputs;
    for (int i = 0; i < OUTPUTS; i++) {
        AUTO_OBJECT *bytes = new_bytes(self, sizes[i]);
        if (!bytes || PyObject_GetBuffer(bytes, &outputs[i], PyBUF_WRITABLE) != 0)
            return false;
        memset(outputs[i].buf, 0, (size_t)outputs[i].len);
    }
    self->outcome =
        (posi_env_outcome){outputs[OBSERVATIONS].buf, outputs[REWARDS].buf,   outputs[MEASURES].buf,
                           outputs[TERMINATED].buf,   outputs[TRUNCATED].buf, outputs[ILLEGAL].buf};
    self->actions = calloc((size_t)shape->copies, action_size(self));
    return self->actions || PyErr_NoMemory();
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    Session *session;
    PyObject *capsule;
    int copies, strict, restarts;
    long long max_steps;
    if (!PyArg_ParseTuple(args, "O!OiLpp", session_type, &session, &capsule, &copies, &max_steps,
                          &strict, &restarts))
        return NULL;
    const posi_model *model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE);
    AUTO_OBJECT *object = model ? PyType_GenericAlloc(type, 0) : NULL;
    Env *self = (Env *)object;
    posi_env_options options = {copies, max_steps, strict, restarts};
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    return self && visit_begin(&visit, session) &&
                   UNLOCKED(&visit, posi_env_new(model, options, &self->env, &err), &err) &&
                   furnish(self)
               ? Py_NewRef(object)
               : NULL;
}

static bool is_free(const Env *self)
{
    if (self->busy)
        PyErr_SetString(PyExc_RuntimeError, "the environment is in use in another thread");
    return !self->busy;
}

/* Copy exactly so many bytes. */
static bool read_bytes(PyObject *object, void *to, size_t size)
{
    Py_buffer view;
    if (PyObject_GetBuffer(object, &view, PyBUF_SIMPLE) != 0)
        return false;
    bool fits = (size_t)view.len == size;
    if (fits)
        memcpy(to, view.buf, size);
    PyBuffer_Release(&view);
    return fits || PyErr_Format(PyExc_ValueError, "an array of %zu bytes is wanted", size);
}

static PyObject *bytes_of(const void *items, int32_t count, size_t size)
{
    return PyByteArray_FromStringAndSize(items, (Py_ssize_t)((size_t)count * size));
}

static PyObject *describe(PyObject *object, PyObject *Py_UNUSED(args))
{
    const posi_env_shape *shape = ((Env *)object)->shape;
    return Py_BuildValue("NNNii", bytes_of(shape->variables, shape->width, sizeof(int32_t)),
                         bytes_of(shape->sizes, shape->width, sizeof(int32_t)),
                         bytes_of(shape->action_sizes, shape->action_width, sizeof(int32_t)),
                         shape->queries, shape->acts);
}

static PyObject *outputs(PyObject *object, PyObject *Py_UNUSED(args))
{
    PyObject *tuple = PyTuple_New(OUTPUTS);
    for (int i = 0; tuple && i < OUTPUTS; i++)
        PyTuple_SetItem(tuple, i, Py_NewRef(((Env *)object)->outputs[i].obj));
    return tuple;
}

static PyObject *seed(PyObject *object, PyObject *args)
{
    Env *self = (Env *)object;
    int copy;
    unsigned long long number;
    AUTO_ERROR err = {0};
    return PyArg_ParseTuple(args, "iK", &copy, &number) && is_free(self) &&
                   succeeds(posi_env_seed(self->env, copy, number, &err), &err)
               ? Py_NewRef(Py_None)
               : NULL;
}

static PyObject *reset(PyObject *object, PyObject *mask)
{
    Env *self = (Env *)object;
    size_t copies = (size_t)self->shape->copies;
    AUTO_FREE char *which = mask == Py_None ? NULL : malloc(copies);
    if (mask != Py_None && !(which ? read_bytes(mask, which, copies) : !!PyErr_NoMemory()))
        return NULL;
    if (!is_free(self))
        return NULL;
    for (size_t i = 0; which && i < copies; i++)
        which[i] = (char)(which[i] != 0);
    posi_env_reset(self->env, (const bool *)which, self->outcome.observations);
    return Py_NewRef(Py_None);
}

static bool take_step(Env *self)
{
    posi_error err = {0};
    self->busy = (int64_t)self->shape->copies * self->shape->width >= LONG_STEP;
    PyThreadState *thread = self->busy ? PyEval_SaveThread() : NULL;
    posi_status status = posi_env_step(self->env, self->actions, &self->outcome, &err);
    if (thread)
        PyEval_RestoreThread(thread);
    self->busy = false;
    if (succeeds(status, &err))
        return true;
    posi_error_clear(&err);
    return false;
}

static PyObject *step(PyObject *object, PyObject *actions)
{
    Env *self = (Env *)object;
    return is_free(self) &&
                   read_bytes(actions, self->actions,
                              (size_t)self->shape->copies * action_size(self)) &&
                   take_step(self)
               ? Py_NewRef(Py_None)
               : NULL;
}

/* For one copy: the action is a number if it is listed. Gives the reward and the three flags. */
static PyObject *step_one(PyObject *object, PyObject *action)
{
    Env *self = (Env *)object;
    bool listed = self->shape->queries + self->shape->acts > 0;
    long long number = listed ? PyLong_AsLongLong(action) : 0;
    if ((number == -1 && PyErr_Occurred()) || !is_free(self))
        return NULL;
    self->actions[0] = number;
    if (!(listed || read_bytes(action, self->actions, action_size(self))) || !take_step(self))
        return NULL;
    const posi_env_outcome *out = &self->outcome;
    AUTO_OBJECT *reward = PyFloat_FromDouble(*out->rewards);
    return reward ? PyTuple_Pack(4, reward, *out->terminated ? Py_True : Py_False,
                                 *out->truncated ? Py_True : Py_False,
                                 *out->illegal ? Py_True : Py_False)
                  : NULL;
}

static PyObject *masks(PyObject *object, PyObject *args)
{
    Env *self = (Env *)object;
    Session *session;
    AUTO_OBJECT *bytes = new_bytes(self, (size_t)self->shape->mask_width);
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    if (!bytes || !PyArg_ParseTuple(args, "O!", session_type, &session) || !is_free(self) ||
        !visit_begin(&visit, session))
        return NULL;
    bool *cells = (bool *)PyByteArray_AsString(bytes);
    self->busy = true;
    bool found = UNLOCKED(&visit, posi_env_masks(self->env, cells, &err), &err);
    self->busy = false;
    return found ? Py_NewRef(bytes) : NULL;
}

static PyObject *sample(PyObject *object, PyObject *Py_UNUSED(args))
{
    Env *self = (Env *)object;
    if (!is_free(self))
        return NULL;
    posi_env_sample(self->env, self->actions);
    return bytes_of(self->actions, self->shape->copies, action_size(self));
}

static PyObject *choice(PyObject *object, PyObject *args)
{
    Session *session;
    long long action;
    AUTO_VISIT visit = {0};
    AUTO_DATUM record = {0};
    AUTO_ERROR err = {0};
    return PyArg_ParseTuple(args, "O!L", session_type, &session, &action) &&
                   visit_begin(&visit, session) &&
                   succeeds(posi_env_choice(((Env *)object)->env, action, &record, &err), &err)
               ? to_python(session, record)
               : NULL;
}

static PyObject *policy(PyObject *object, PyObject *args)
{
    Datum *function;
    AUTO_VISIT visit = {0};
    AUTO_DATUM made = {0};
    AUTO_ERROR err = {0};
    return PyArg_ParseTuple(args, "O!", datum_type, &function) &&
                   visit_begin(&visit, function->session) &&
                   succeeds(posi_env_policy(((Env *)object)->env, function->session->session,
                                            function->datum, &made, &err),
                            &err)
               ? wrap(function->session, made)
               : NULL;
}

static void free_agent(PyObject *capsule)
{
    posi_agent_free(PyCapsule_GetPointer(capsule, AGENT_CAPSULE));
}

static PyObject *agent(PyObject *Py_UNUSED(object), PyObject *args)
{
    Session *session;
    PyObject *capsule, *result = NULL;
    unsigned long long number;
    const posi_policy *played;
    posi_agent *made = NULL;
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    if (PyArg_ParseTuple(args, "O!OK", session_type, &session, &capsule, &number) &&
        (played = PyCapsule_GetPointer(capsule, POLICY_CAPSULE)) && visit_begin(&visit, session) &&
        UNLOCKED(&visit, posi_agent_new(played, number, &made, &err), &err))
        result = PyCapsule_New(made, AGENT_CAPSULE, free_agent);
    if (!result)
        posi_agent_free(made);
    return result;
}

/* An agent is used through the environment that made it, so `busy` guards it too. */
static PyObject *act(PyObject *object, PyObject *args)
{
    Env *self = (Env *)object;
    Session *session;
    PyObject *capsule, *given;
    posi_agent *player;
    size_t size = (size_t)self->shape->width * sizeof(int32_t);
    AUTO_FREE int32_t *observation = malloc(size);
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    if (!observation)
        return PyErr_NoMemory();
    if (!PyArg_ParseTuple(args, "O!OO", session_type, &session, &capsule, &given) ||
        !(player = PyCapsule_GetPointer(capsule, AGENT_CAPSULE)) ||
        !read_bytes(given, observation, size) || !is_free(self) || !visit_begin(&visit, session))
        return NULL;
    self->busy = true;
    bool acted =
        UNLOCKED(&visit, posi_agent_act(player, self->env, observation, self->actions, &err), &err);
    self->busy = false;
    return acted ? bytes_of(self->actions, 1, action_size(self)) : NULL;
}

static PyMethodDef methods[] = {{"describe", describe, METH_NOARGS, NULL},
                                {"outputs", outputs, METH_NOARGS, NULL},
                                {"seed", seed, METH_VARARGS, NULL},
                                {"reset", reset, METH_O, NULL},
                                {"step", step, METH_O, NULL},
                                {"step_one", step_one, METH_O, NULL},
                                {"masks", masks, METH_VARARGS, NULL},
                                {"sample", sample, METH_NOARGS, NULL},
                                {"choice", choice, METH_VARARGS, NULL},
                                {"policy", policy, METH_VARARGS, NULL},
                                {"agent", agent, METH_VARARGS, NULL},
                                {"act", act, METH_VARARGS, NULL},
                                {0}};
static PyType_Slot slots[] = {
    {Py_tp_new, create}, {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {0}};
PyType_Spec env_spec = {"posi._core.Env", sizeof(Env), 0, Py_TPFLAGS_DEFAULT, slots};
