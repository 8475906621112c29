/* module.c - The module: its types, its errors, and what needs no session. */
#include "core.h"

#include "config.h"

Hooks hooks;
PyTypeObject *session_type, *datum_type;

bool succeeds(posi_status status, const posi_error *err)
{
    if (status == POSI_OK)
        return true;
    AUTO_FREE char *text = posi_error_text(err);
    AUTO_OBJECT *exception = PyObject_CallFunction(hooks.failure, "iyyyy", (int)status, text,
                                                   err->message, err->place, err->notes);
    if (exception)
        PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    return false;
}

void free_instance(PyObject *self)
{
    PyTypeObject *type = Py_TYPE(self);
    PyObject_Free(self);
    Py_DECREF(type);
}

static void free_model(PyObject *capsule)
{
    posi_model_free(PyCapsule_GetPointer(capsule, MODEL_CAPSULE));
}

static void free_policy(PyObject *capsule)
{
    posi_policy_free(PyCapsule_GetPointer(capsule, POLICY_CAPSULE));
}

PyObject *capsule_of_model(posi_model *model)
{
    PyObject *capsule = PyCapsule_New(model, MODEL_CAPSULE, free_model);
    if (!capsule)
        posi_model_free(model);
    return capsule;
}

PyObject *capsule_of_policy(posi_policy *policy)
{
    PyObject *capsule = PyCapsule_New(policy, POLICY_CAPSULE, free_policy);
    if (!capsule)
        posi_policy_free(policy);
    return capsule;
}

static PyObject *bind_hooks(PyObject *Py_UNUSED(module), PyObject *args)
{
    if (!PyArg_ParseTuple(args, "OOOOO", &hooks.simplify, &hooks.interpret, &hooks.failure,
                          &hooks.record, &hooks.table))
        return NULL;
    Py_INCREF(args); /* which holds them for good */
    return Py_NewRef(Py_None);
}

/* Takes the item. If that fails, the list is cleared. */
static void append(PyObject **list, PyObject *item)
{
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

static PyObject *library(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args))
{
    PyObject *list = PyList_New(0);
    posi_library_entry entry;
    for (int i = 0; list && posi_library_at(i, &entry); i++)
        append(&list, Py_BuildValue("szs", entry.name, entry.parameters, entry.help));
    return list;
}

static PyObject *variables(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const posi_model *model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE);
    PyObject *list = model ? PyList_New(0) : NULL;
    posi_variable_entry entry;
    for (int32_t i = 0; list && posi_model_variable(model, i, &entry); i++)
        append(&list, Py_BuildValue("ss", entry.name, entry.kind));
    return list;
}

static PyObject *measures(PyObject *Py_UNUSED(module), PyObject *capsule)
{
    const posi_model *model = PyCapsule_GetPointer(capsule, MODEL_CAPSULE);
    PyObject *list = model ? PyList_New(0) : NULL;
    for (int32_t i = 0; list && posi_model_measure(model, i); i++)
        append(&list, PyUnicode_FromString(posi_model_measure(model, i)));
    return list;
}

static bool add_type(PyObject *module, PyType_Spec *spec, PyTypeObject **type)
{
    *type = (PyTypeObject *)PyType_FromSpec(spec);
    return *type && PyModule_AddType(module, *type) == 0;
}

static bool add_constants(PyObject *module)
{
    static const struct {
        const char *name;
        int value;
    } constants[] = {{"REPORT", POSI_IS_REPORT},
                     {"RESULT", POSI_IS_RESULT},
                     {"DISTRIBUTION", POSI_IS_DISTRIBUTION},
                     {"MODEL", POSI_IS_MODEL},
                     {"POLICY", POSI_IS_POLICY},
                     {"FUNCTION", POSI_IS_FUNCTION},
                     {"POINTER", POSI_IS_POINTER},
                     {"FAILED", POSI_EFAILED},
                     {"INPUT", POSI_EINPUT},
                     {"LIMIT", POSI_ELIMIT},
                     {"INTERRUPT", POSI_EINTERRUPT}};
    for (size_t i = 0; i < sizeof constants / sizeof *constants; i++)
        if (PyModule_AddIntConstant(module, constants[i].name, constants[i].value) != 0)
            return false;
    return PyModule_AddStringConstant(module, "VERSION", PACKAGE_VERSION) == 0;
}

PyMODINIT_FUNC PyInit__core(void)
{
    static PyMethodDef functions[] = {{"bind", bind_hooks, METH_VARARGS, NULL},
                                      {"library", library, METH_NOARGS, NULL},
                                      {"variables", variables, METH_O, NULL},
                                      {"measures", measures, METH_O, NULL},
                                      {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "posi._core", .m_size = -1,
                                     .m_methods = functions};
    static PyTypeObject *env_type;
    PyObject *module = PyModule_Create(&definition);
    if (module && !(add_type(module, &session_spec, &session_type) &&
                    add_type(module, &datum_spec, &datum_type) &&
                    add_type(module, &env_spec, &env_type) && add_constants(module)))
        Py_CLEAR(module);
    return module;
}
