"""What the extension leaves to Python: all that is not a number, a string, a list or a dict."""
import numbers
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from . import _core
from ._callbacks import Callback, is_builtin
from ._caller import current, posi_name
from ._data import Distribution, Record, Report, Result, Table
from ._errors import failure
from ._objects import CompiledPolicy, Function, FunctionPolicy, Model, Object, Value, described


def _result(result: Result) -> _core.Datum:
    caller = current()
    fields = dict(dict.items(result))
    # Nothing that takes a result can use a policy of functions.
    if isinstance(fields.get("policy"), Object) and not fields["policy"]._travels(caller):
        fields["policy"] = None
    return caller.session.make(fields, _core.RESULT)


def _array(array: Any) -> Any:
    """Of NumPy, pandas or the like."""
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(array, (pandas.DataFrame, pandas.Series)):
        if array.ndim == 2 and not array.columns.is_unique:
            raise ValueError("two columns of the DataFrame have the same name")
        if array.ndim == 2 and not all(isinstance(name, str) for name in array.columns):
            raise TypeError("a DataFrame's columns need names; for a matrix, give its .to_numpy()")
        known = array.astype(object).where(array.notna(), None)
        return known.tolist() if array.ndim == 1 else known.to_dict("records")
    dtype = getattr(array, "dtype", None)
    if getattr(dtype, "kind", "") in ("m", "M"):
        raise TypeError("posi takes no dates or durations; make them numbers")
    names = getattr(dtype, "names", None)
    if names:
        return list(array) if array.ndim else {name: array[name] for name in names}
    plain = array.tolist()
    return float(plain) if type(plain) is type(array) else plain  # a long double stays one


def simplify(value: Any) -> Any:
    if isinstance(value, Value):
        return value._datum_for(current())
    if isinstance(value, Result):
        return _result(value)
    if isinstance(value, Distribution):
        return current().session.make((value.outcomes, value.probabilities), _core.DISTRIBUTION)
    if isinstance(value, Mapping):
        return {key: value[key] for key in value}
    if is_builtin(value):
        return current().session.find(posi_name(value.__name__))
    if isinstance(value, os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, type) and (hasattr(type(value), "tolist") or hasattr(value, "to_records")):
        return _array(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Sequence) and not isinstance(value, (bytes, bytearray)):
        return list(value)
    if callable(value):
        return Callback(value)
    raise TypeError(f"posi cannot take a value of type {type(value).__name__}: it takes numbers, "
                    "strings, None, lists, dicts, arrays, functions and its own objects")


def interpret(datum: _core.Datum) -> Any:
    code, kind, _ = datum.outline()
    if code in (_core.REPORT, _core.RESULT):
        return (Result if code == _core.RESULT else Report)(dict.items(datum.contents()), datum.show())
    if code == _core.DISTRIBUTION:
        return Distribution(zip(*datum.contents()))
    if code == _core.MODEL:
        capsule, parameters = datum.contents()
        return Model(capsule, described(parameters))
    if code == _core.POLICY:
        return CompiledPolicy(datum.contents())
    return (Function if code == _core.FUNCTION else FunctionPolicy if kind == "a policy" else Object)(datum)


_core.bind(simplify, interpret, failure, Record, Table)
