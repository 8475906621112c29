/* convert.c - Data between Python and posi. All else goes to the package's hooks. */
#include "core.h"

#include <math.h>

static const double LARGEST_WHOLE = 0x1p53;
enum { ITEMS_BETWEEN_SIGNALS = 1 << 16, DEEPEST = 1000 };

/* Ctrl-C may stop a long conversion. */
static bool may_go_on(void)
{
    static unsigned items;
    return ++items % ITEMS_BETWEEN_SIGNALS != 0 || PyErr_CheckSignals() == 0;
}

/* To Python */

/* The language has one kind of number, and Python counts and indexes only with whole ones. */
static PyObject *number_to_python(double number)
{
    return fabs(number) <= LARGEST_WHOLE && number == floor(number) ? PyLong_FromDouble(number)
                                                                    : PyFloat_FromDouble(number);
}

PyObject *text_to_python(const char *text)
{
    return PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace");
}

static PyObject *items_to_python(Session *session, posi_datum datum)
{
    int64_t count = posi_datum_count(datum);
    PyObject *list = PyList_New((Py_ssize_t)count);
    for (int64_t i = 0; list && i < count; i++) {
        PyObject *item = to_python(session, posi_datum_at(datum, i));
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

static PyObject *list_to_python(Session *session, posi_datum datum)
{
    posi_datum_type first = posi_datum_type_of(posi_datum_at(datum, 0));
    AUTO_OBJECT *list = items_to_python(session, datum);
    return list && (first == POSI_IS_RECORD || first == POSI_IS_REPORT || first == POSI_IS_RESULT)
               ? PyObject_CallFunctionObjArgs(hooks.table, list, NULL)
               : Py_XNewRef(list);
}

static PyObject *record_to_python(Session *session, posi_datum datum)
{
    PyObject *record = PyObject_CallNoArgs(hooks.record);
    for (int64_t i = 0; record && i < posi_datum_count(datum); i++) {
        PyObject *text = text_to_python(posi_datum_key(datum, i));
        if (text) /* so that a table's rows share their keys */
            PyUnicode_InternInPlace(&text);
        AUTO_OBJECT *key = text;
        AUTO_OBJECT *field = key ? to_python(session, posi_datum_at(datum, i)) : NULL;
        if (!field || PyDict_SetItem(record, key, field) != 0)
            Py_CLEAR(record);
    }
    return record;
}

static PyObject *probabilities_to_python(posi_datum datum)
{
    PyObject *list = PyList_New((Py_ssize_t)posi_datum_count(datum));
    for (int64_t i = 0; list && i < posi_datum_count(datum); i++) {
        PyObject *item = PyFloat_FromDouble(posi_datum_probability(datum, i));
        if (!item || PyList_SetItem(list, (Py_ssize_t)i, item) != 0)
            Py_CLEAR(list);
    }
    return list;
}

PyObject *contents_of(Session *session, posi_datum datum)
{
    AUTO_OBJECT *first = NULL;
    switch (posi_datum_type_of(datum)) {
    case POSI_IS_REPORT:
    case POSI_IS_RESULT:
        return record_to_python(session, datum);
    case POSI_IS_DISTRIBUTION:
        first = items_to_python(session, datum);
        return first ? Py_BuildValue("ON", first, probabilities_to_python(datum)) : NULL;
    case POSI_IS_MODEL:
        first = to_python(session, posi_datum_parameters(datum));
        return first ? Py_BuildValue(
                           "NO", capsule_of_model(posi_model_ref(posi_datum_model(datum))), first)
                     : NULL;
    case POSI_IS_POLICY:
        return capsule_of_policy(posi_policy_ref(posi_datum_policy(datum)));
    default:
        return Py_NewRef(Py_None);
    }
}

static PyObject *object_to_python(Session *session, posi_datum datum, posi_datum_type type)
{
    if (type == POSI_IS_LIST)
        return list_to_python(session, datum);
    if (type == POSI_IS_RECORD)
        return record_to_python(session, datum);
    AUTO_OBJECT *wrapped = wrap(session, datum);
    return wrapped ? PyObject_CallFunctionObjArgs(hooks.interpret, wrapped, NULL) : NULL;
}

PyObject *to_python(Session *session, posi_datum datum)
{
    posi_datum_type type = posi_datum_type_of(datum);
    if (!may_go_on())
        return NULL;
    if (type == POSI_IS_NONE)
        return Py_NewRef(Py_None);
    if (type == POSI_IS_BOOL)
        return PyBool_FromLong(posi_datum_number(datum) != 0);
    if (type == POSI_IS_NUMBER)
        return number_to_python(posi_datum_number(datum));
    if (type == POSI_IS_STRING)
        return text_to_python(posi_datum_string(datum));
    if (type == POSI_IS_POINTER)
        return Py_NewRef((PyObject *)posi_datum_pointer(datum));
    return object_to_python(session, datum, type);
}

/* From Python */

const char *text_of(PyObject *string)
{
    if (!PyUnicode_Check(string)) {
        PyErr_Format(PyExc_TypeError,
                     "a record's fields have strings for names, and not %R; chances of other "
                     "outcomes go in a posi.Distribution",
                     string);
        return NULL;
    }
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(string, &length);
    if (!text || strlen(text) == (size_t)length)
        return text;
    PyErr_SetString(PyExc_ValueError, "posi takes no string with a NUL in it");
    return NULL;
}

static bool float_from_python(PyObject *object, posi_datum *out)
{
    double number = PyFloat_AsDouble(object);
    if (isnan(number))
        PyErr_SetString(PyExc_ValueError, "posi takes no NaN; a value that is missing is None");
    *out = posi_datum_of_number(number);
    return !isnan(number);
}

static bool int_from_python(PyObject *object, posi_datum *out)
{
    double number = PyLong_AsDouble(object);
    if (number == -1 && PyErr_Occurred())
        return false;
    *out = posi_datum_of_number(number);
    if (fabs(number) < LARGEST_WHOLE)
        return true;
    AUTO_OBJECT *rounded = PyFloat_FromDouble(number);
    int exact = rounded ? PyObject_RichCompareBool(rounded, object, Py_EQ) : -1;
    if (exact == 0)
        PyErr_Format(PyExc_ValueError, "posi's numbers are floats, which cannot hold %S", object);
    return exact > 0;
}

/* A list of the items of a tuple; or, with a tuple of keys, a record. A hook could change any other
 * container meanwhile. */
static bool items_from_python(Session *session, PyObject *keys, PyObject *items, posi_datum *out)
{
    Py_ssize_t count = PyTuple_Size(items), made = 0;
    AUTO_FREE posi_datum *data = calloc((size_t)count + 1, sizeof *data);
    AUTO_FREE const char **names = keys ? calloc((size_t)count + 1, sizeof *names) : NULL;
    if (!data || (keys && (!names || count > INT32_MAX)))
        return PyErr_NoMemory();
    while (made < count && (!keys || (names[made] = text_of(PyTuple_GetItem(keys, made)))) &&
           from_python(session, PyTuple_GetItem(items, made), &data[made]))
        made++;
    AUTO_ERROR err = {0};
    bool whole = made == count &&
                 succeeds(keys ? posi_datum_of_record((int32_t)count, names, data, out, &err)
                               : posi_datum_of_list(count, data, out, &err),
                          &err);
    while (made > 0)
        posi_datum_free(data[--made]);
    return whole;
}

static PyObject *tuple_of(PyObject *list)
{
    AUTO_OBJECT *taken = list;
    return taken ? PyList_AsTuple(taken) : NULL;
}

static bool object_from_python(Session *session, PyObject *object, posi_datum *out)
{
    if (PyList_Check(object) || PyTuple_Check(object)) {
        AUTO_OBJECT *items = PySequence_Tuple(object);
        return items && items_from_python(session, NULL, items, out);
    }
    if (PyDict_CheckExact(object) || Py_IS_TYPE(object, (PyTypeObject *)hooks.record)) {
        AUTO_OBJECT *copy = PyDict_New();
        PyObject *key, *field;
        for (Py_ssize_t at = 0; copy && PyDict_Next(object, &at, &key, &field);)
            if (PyDict_SetItem(copy, key, field) != 0)
                return false;
        AUTO_OBJECT *keys = copy ? tuple_of(PyDict_Keys(copy)) : NULL;
        AUTO_OBJECT *fields = keys ? tuple_of(PyDict_Values(copy)) : NULL;
        return fields && items_from_python(session, keys, fields, out);
    }
    AUTO_OBJECT *simpler = PyObject_CallFunctionObjArgs(hooks.simplify, object, NULL);
    return simpler && from_python(session, simpler, out);
}

bool from_python(Session *session, PyObject *object, posi_datum *out)
{
    if (!may_go_on())
        return false;
    if (object == Py_None || PyBool_Check(object)) {
        *out = object == Py_None ? (posi_datum){0} : posi_datum_of_bool(object == Py_True);
        return true;
    }
    if (PyFloat_Check(object))
        return float_from_python(object, out);
    if (PyLong_Check(object))
        return int_from_python(object, out);
    if (PyUnicode_Check(object)) {
        AUTO_ERROR err = {0};
        const char *text = text_of(object);
        return text && succeeds(posi_datum_of_string(text, out, &err), &err);
    }
    if (Py_IS_TYPE(object, datum_type) && ((Datum *)object)->session == session) {
        *out = posi_datum_ref(((Datum *)object)->datum);
        return true;
    }
    /* Python's own limit may be more than the stack holds of these frames. */
    static _Thread_local int depth;
    if (depth == DEEPEST)
        return PyErr_Format(PyExc_RecursionError,
                            "the value is nested too deeply, or holds itself");
    depth++;
    bool made = object_from_python(session, object, out);
    depth--;
    return made;
}
