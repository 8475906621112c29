/* datum.c - Datum: a value of a session, not yet converted. */
#include "core.h"

#include <structmember.h>

PyObject *wrap(Session *session, posi_datum datum)
{
    Datum *self = PyObject_New(Datum, datum_type);
    if (self) {
        self->session = (Session *)Py_NewRef((PyObject *)session);
        self->datum = posi_datum_ref(datum);
    }
    return (PyObject *)self;
}

static void dealloc(PyObject *object)
{
    Datum *self = (Datum *)object;
    session_drop(self->session, self->datum);
    Py_DECREF((PyObject *)self->session);
    free_instance(object);
}

typedef PyObject *reader(Session *session, posi_datum datum);

static PyObject *read_with(PyObject *object, reader *read)
{
    Datum *self = (Datum *)object;
    AUTO_VISIT visit = {0};
    return visit_begin(&visit, self->session) ? read(self->session, self->datum) : NULL;
}

static PyObject *read_text(Session *Py_UNUSED(session), posi_datum datum)
{
    AUTO_ERROR err = {0};
    AUTO_FREE char *text = NULL;
    return succeeds(posi_datum_show(datum, &text, &err), &err) ? text_to_python(text) : NULL;
}

static PyObject *read_digest(Session *Py_UNUSED(session), posi_datum datum)
{
    AUTO_ERROR err = {0};
    AUTO_FREE char *text = NULL;
    return succeeds(posi_datum_digest(datum, &text, &err), &err) ? PyUnicode_FromString(text)
                                                                 : NULL;
}

static PyObject *read_outline(Session *Py_UNUSED(session), posi_datum datum)
{
    return Py_BuildValue("isL", (int)posi_datum_type_of(datum), posi_datum_kind(datum),
                         (long long)posi_datum_count(datum));
}

static PyObject *value(PyObject *self, PyObject *Py_UNUSED(args))
{
    return read_with(self, to_python);
}

static PyObject *contents(PyObject *self, PyObject *Py_UNUSED(args))
{
    return read_with(self, contents_of);
}

static PyObject *show(PyObject *self, PyObject *Py_UNUSED(args))
{
    return read_with(self, read_text);
}

static PyObject *digest(PyObject *self, PyObject *Py_UNUSED(args))
{
    return read_with(self, read_digest);
}

static PyObject *outline(PyObject *self, PyObject *Py_UNUSED(args))
{
    return read_with(self, read_outline);
}

/* By a position or a key. */
static PyObject *part(PyObject *object, PyObject *where)
{
    Datum *self = (Datum *)object;
    AUTO_VISIT visit = {0};
    if (!visit_begin(&visit, self->session))
        return NULL;
    if (PyUnicode_Check(where)) {
        const char *key = text_of(where);
        return key ? wrap(self->session, posi_datum_field(self->datum, key)) : NULL;
    }
    long long index = PyLong_AsLongLong(where);
    return PyErr_Occurred() ? NULL : wrap(self->session, posi_datum_at(self->datum, index));
}

static PyMethodDef methods[] = {{"value", value, METH_NOARGS, NULL},
                                {"contents", contents, METH_NOARGS, NULL},
                                {"show", show, METH_NOARGS, NULL},
                                {"digest", digest, METH_NOARGS, NULL},
                                {"outline", outline, METH_NOARGS, NULL},
                                {"part", part, METH_O, NULL},
                                {0}};
static PyMemberDef members[] = {{"session", T_OBJECT, offsetof(Datum, session), READONLY, NULL},
                                {0}};
static PyType_Slot slots[] = {
    {Py_tp_dealloc, dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}};
PyType_Spec datum_spec = {"posi._core.Datum", sizeof(Datum), 0,
                          Py_TPFLAGS_DEFAULT | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
