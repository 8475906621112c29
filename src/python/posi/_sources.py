"""Models and functions from .posi sources."""
import os
from typing import Any

from ._caller import briefly, posi_names, run
from ._data import Record
from ._objects import Model, Object, remember

Source = str | os.PathLike[str]


def _read(source: Source, name: str | None, parameters: dict[str, Any], whole: bool) -> Any:
    if not isinstance(source, (str, os.PathLike)):
        raise TypeError("a source is a name from posi.models(), a path or the text of a .posi file, "
                        f"and not {type(source).__name__}")
    return run(lambda session:
               session.read(os.fsencode(source), name, posi_names(parameters), whole).value())


@briefly
def model(source: Source, name: str | None = None, /, **parameters: Any) -> Model:
    """Build a model from a name in `models()`, a path, or the text of a .posi file.

    `name` chooses among several models in the source. The keywords are the model's parameters and
    the file's `param`s; `horizon` and `discount` replace the model's own.
    """
    built: Model = _read(source, name, parameters, False)
    return built


def _digest(value: Object) -> str | None:
    """None if it holds a function of Python's."""
    digest = value._datum.digest()
    return digest if digest == value._datum.digest() else None


def definition(source: Source, name: str, parameters: dict[str, Any], digest: str | None) -> Any:
    """One of the definitions again, for another thread or from a pickle."""
    again = dict.get(_read(source, None, parameters, True), name)
    if not isinstance(again, Object) or _digest(again) != digest:
        raise RuntimeError(f"the source of {name} has changed since it was read; read its definitions again")
    return remember(again, definition, (source, name, parameters, digest), {})


@briefly
def definitions(source: Source, /, **parameters: Any) -> Record:
    """The models, functions and sets that a source defines, and the values that those read.

    Nothing else in it is run. The keywords set its `param`s. A model is here a function that builds
    one, as `family` takes it.
    """
    record: Record = _read(source, None, parameters, True)
    for name, value in dict.items(record):
        if isinstance(value, Object):
            remember(value, definition, (source, name, parameters, _digest(value)), {})
    return record
