/* session.c - Session: the calls of one thread. */
#include "core.h"

#include <structmember.h>

static void hear(void *data, posi_notice notice, const char *text)
{
    Session *self = data;
    PyGILState_STATE lock = PyGILState_Ensure();
    {
        AUTO_OBJECT *line = text_to_python(text);
        AUTO_OBJECT *output = Py_XNewRef(PySys_GetObject("stdout"));
        bool failed = !line;
        if (line && notice == POSI_NOTICE_WARNING)
            failed = PyList_Append(self->warnings, line) != 0;
        else if (line && output && output != Py_None)
            failed = PyFile_WriteObject(line, output, Py_PRINT_RAW) != 0;
        if (failed)
            session_keep_exception(self);
    }
    PyGILState_Release(lock);
}

static void dealloc(PyObject *object)
{
    Session *self = (Session *)object;
    posi_session_free(self->session);
    posi_context_free(self->context);
    Py_XDECREF(self->warnings);
    Py_XDECREF(self->raised);
    free(self->orphans);
    free_instance(object);
}

static PyObject *create(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords))
{
    const char *models;
    int hears_ctrl_c;
    if (!PyArg_ParseTuple(args, "yp", &models, &hears_ctrl_c))
        return NULL;
    AUTO_OBJECT *object = PyType_GenericAlloc(type, 0);
    Session *self = (Session *)object;
    if (!self || !(self->warnings = PyList_New(0)))
        return NULL;
    self->thread = PyThread_get_thread_ident();
    self->hears_ctrl_c = hears_ctrl_c;
    self->context = posi_context_new();
    posi_context_listen(self->context, hear, self);
    posi_context_set_models(self->context, *models ? models : NULL);
    AUTO_ERROR err = {0};
    return succeeds(posi_session_new(&self->session, &err), &err) ? Py_NewRef(object) : NULL;
}

static PyObject *configure(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    long long seed;
    int threads, restarts;
    Py_ssize_t bytes;
    const char *checkpoint;
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    if (!PyArg_ParseTuple(args, "Linzp", &seed, &threads, &bytes, &checkpoint, &restarts) ||
        !visit_begin(&visit, self))
        return NULL;
    if (self->depth > 1)
        return PyErr_Format(PyExc_RuntimeError, "the settings cannot change during a call of posi");
    if (!succeeds(posi_session_configure(self->session, (uint64_t)seed, checkpoint, &err), &err))
        return NULL;
    if (restarts)
        posi_session_restart_draws(self->session);
    posi_context_limit(self->context, (size_t)bytes, threads);
    return Py_NewRef(Py_None);
}

static PyObject *interrupt(PyObject *object, PyObject *Py_UNUSED(args))
{
    Session *self = (Session *)object;
    if (self->depth > 0)
        posi_context_interrupt(self->context);
    return PyBool_FromLong(self->depth > 0);
}

static bool make_pair(Session *self, posi_datum_type type, PyObject *value, posi_datum *out)
{
    PyObject *first, *second;
    AUTO_DATUM one = {0}, other = {0};
    AUTO_ERROR err = {0};
    if (!PyArg_ParseTuple(value, "OO", &first, &second) || !from_python(self, second, &other))
        return false;
    if (type == POSI_IS_DISTRIBUTION)
        return from_python(self, first, &one) &&
               succeeds(posi_datum_of_distribution(one, other, out, &err), &err);
    const posi_model *model = PyCapsule_GetPointer(first, MODEL_CAPSULE);
    return model && succeeds(posi_datum_of_model(model, other, out, &err), &err);
}

static bool make_datum(Session *self, posi_datum_type type, PyObject *value, posi_datum *out)
{
    AUTO_DATUM record = {0};
    AUTO_ERROR err = {0};
    const posi_policy *policy;
    switch (type) {
    case POSI_IS_RESULT:
        return from_python(self, value, &record) &&
               succeeds(posi_datum_of_result(record, out, &err), &err);
    case POSI_IS_DISTRIBUTION:
    case POSI_IS_MODEL:
        return make_pair(self, type, value, out);
    case POSI_IS_POLICY:
        policy = PyCapsule_GetPointer(value, POLICY_CAPSULE);
        return policy && succeeds(posi_datum_of_policy(policy, out, &err), &err);
    case POSI_IS_FUNCTION:
        return make_callback(self, value, out);
    case POSI_IS_POINTER:
        return make_pointer(value, out);
    default:
        return from_python(self, value, out);
    }
}

/* From what `contents` gives for a type; without one, from any value. */
static PyObject *make(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    PyObject *value;
    int type = POSI_IS_NONE;
    AUTO_VISIT visit = {0};
    AUTO_DATUM made = {0};
    return PyArg_ParseTuple(args, "O|i", &value, &type) && visit_begin(&visit, self) &&
                   make_datum(self, (posi_datum_type)type, value, &made)
               ? wrap(self, made)
               : NULL;
}

static PyObject *find(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    const char *name;
    AUTO_VISIT visit = {0};
    AUTO_DATUM found = {0};
    AUTO_ERROR err = {0};
    return PyArg_ParseTuple(args, "s", &name) && visit_begin(&visit, self) &&
                   succeeds(posi_session_find(self->session, name, &found, &err), &err)
               ? wrap(self, found)
               : NULL;
}

/* Given (function, positional arguments, named ones), as one value. */
static PyObject *apply(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    AUTO_VISIT visit = {0};
    AUTO_DATUM call = {0}, result = {0};
    AUTO_ERROR err = {0};
    if (!visit_begin(&visit, self) || !from_python(self, args, &call))
        return NULL;
    posi_datum positional = posi_datum_at(call, 1), named = posi_datum_at(call, 2);
    int64_t first = posi_datum_count(positional), count = first + posi_datum_count(named);
    AUTO_FREE posi_datum *arguments = calloc((size_t)count + 1, sizeof *arguments);
    AUTO_FREE const char **names = calloc((size_t)count + 1, sizeof *names);
    if (!arguments || !names)
        return PyErr_NoMemory();
    for (int64_t i = 0; i < count; i++) {
        arguments[i] = i < first ? posi_datum_at(positional, i) : posi_datum_at(named, i - first);
        names[i] = posi_datum_key(named, i - first);
    }
    return UNLOCKED(&visit,
                    posi_session_apply(self->session, posi_datum_at(call, 0), (int32_t)count,
                                       arguments, names, &result, &err),
                    &err)
               ? wrap(self, result)
               : NULL;
}

/* A model, or with `whole` the record of the definitions. */
static PyObject *read_source(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    const char *source, *name;
    PyObject *given;
    int whole;
    AUTO_VISIT visit = {0};
    AUTO_DATUM parameters = {0}, result = {0};
    AUTO_ERROR err = {0};
    if (!PyArg_ParseTuple(args, "yzOp", &source, &name, &given, &whole) ||
        !visit_begin(&visit, self) || !from_python(self, given, &parameters))
        return NULL;
    return UNLOCKED(
               &visit,
               whole ? posi_session_definitions(self->session, source, parameters, &result, &err)
                     : posi_session_model(self->session, source, name, parameters, &result, &err),
               &err)
               ? wrap(self, result)
               : NULL;
}

static PyObject *set_of(PyObject *object, PyObject *args)
{
    Session *self = (Session *)object;
    PyObject *capsule;
    int variable;
    const posi_model *model;
    AUTO_VISIT visit = {0};
    AUTO_DATUM values = {0};
    AUTO_ERROR err = {0};
    return PyArg_ParseTuple(args, "Oi", &capsule, &variable) &&
                   (model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE)) &&
                   visit_begin(&visit, self) &&
                   succeeds(posi_model_set(model, variable, &values, &err), &err)
               ? to_python(self, values)
               : NULL;
}

static PyObject *pack(PyObject *object, PyObject *capsule)
{
    bool is_model = PyCapsule_IsValid(capsule, MODEL_CAPSULE);
    const void *held = PyCapsule_GetPointer(capsule, is_model ? MODEL_CAPSULE : POLICY_CAPSULE);
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    AUTO_FREE char *text = NULL;
    return held && visit_begin(&visit, (Session *)object) &&
                   UNLOCKED(&visit,
                            is_model ? posi_model_to_json(held, &text, &err)
                                     : posi_policy_to_json(held, &text, &err),
                            &err)
               ? PyUnicode_FromString(text)
               : NULL;
}

static PyObject *unpack(PyObject *object, PyObject *args)
{
    const char *text;
    int type;
    posi_model *model = NULL;
    posi_policy *policy = NULL;
    AUTO_VISIT visit = {0};
    AUTO_ERROR err = {0};
    if (PyArg_ParseTuple(args, "si", &text, &type) && visit_begin(&visit, (Session *)object) &&
        UNLOCKED(&visit,
                 type == POSI_IS_MODEL ? posi_model_from_json(text, &model, &err)
                                       : posi_policy_from_json(text, &policy, &err),
                 &err))
        return model ? capsule_of_model(model) : capsule_of_policy(policy);
    posi_model_free(model);
    posi_policy_free(policy);
    return NULL;
}

static PyMethodDef methods[] = {
    {"configure", configure, METH_VARARGS, NULL}, {"interrupt", interrupt, METH_NOARGS, NULL},
    {"make", make, METH_VARARGS, NULL},           {"find", find, METH_VARARGS, NULL},
    {"apply", apply, METH_VARARGS, NULL},         {"read", read_source, METH_VARARGS, NULL},
    {"set_of", set_of, METH_VARARGS, NULL},       {"pack", pack, METH_O, NULL},
    {"unpack", unpack, METH_VARARGS, NULL},       {0}};
static PyMemberDef members[] = {{"warnings", T_OBJECT, offsetof(Session, warnings), READONLY, NULL},
                                {0}};
static PyType_Slot slots[] = {{Py_tp_new, create},
                              {Py_tp_dealloc, dealloc},
                              {Py_tp_methods, methods},
                              {Py_tp_members, members},
                              {0}};
PyType_Spec session_spec = {"posi._core.Session", sizeof(Session), 0, Py_TPFLAGS_DEFAULT, slots};
