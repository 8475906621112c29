"""The library's functions and constants, made from the table of builtins."""
from collections.abc import Callable, Sequence
from typing import Any

from . import _core, _figure
from ._callbacks import adapt_learner, adapt_policy, is_pythons, needs_arguments
from ._caller import briefly, posi_name, posi_names, python_name, run
from ._data import Record
from ._objects import remember
from ._signatures import signature

Call = Callable[[dict[str, Any]], Any]


def _policy(call: Call, parts: dict[str, Any]) -> Any:
    adapt_policy(parts)
    return call(parts)


def _learner(call: Call, parts: dict[str, Any]) -> Any:
    adapt_learner(parts)
    return call(parts)


def _arrays(call: Call, arguments: dict[str, Any]) -> Record:
    """Each is filled a part at a time, since Python's lists would take several times its memory."""
    import numpy

    def convert(name: str, datum: _core.Datum) -> Any:
        count = datum.outline()[2]
        if count == 0 or name not in ("start", "sight", "transition", "observation", "outcome", "reward",
                                      "legal"):
            return datum.value()
        array = numpy.empty((count, *numpy.shape(datum.part(0).value())), bool if name == "legal" else float)
        for index in range(count):
            array[index] = datum.part(index).value()
        return array

    def work(session: _core.Session) -> Record:
        arrays = session.apply(session.find("arrays"), (), arguments)
        names = session.apply(session.find("keys"), [arrays], {}).value()
        return Record((name, convert(name, arrays.part(name))) for name in names)

    return run(work)


def _playing(call: Call, arguments: dict[str, Any]) -> Any:
    """A bare function would be called with no arguments, as `myopic` stands for `myopic()`."""
    for name in ("policy", "learner", "rollout"):
        given: Any = arguments.get(name)
        for item in given if isinstance(given, (list, tuple)) else [given]:
            if is_pythons(item) and needs_arguments(item):
                raise TypeError(f"`{name}` is given a bare function; say which decision it makes, as in "
                                "posi.policy(query=..., act=...), or make a posi.learner of it")
    return call(arguments)


# The functions whose arguments or results have another form in Python.
_ADAPTERS: dict[str, Callable[[Call, dict[str, Any]], Any]] = {
    "policy": _policy, "learner": _learner, "arrays": _arrays, "plot": _figure.draw,
    "evaluate": _playing, "simulate": _playing, "learn": _playing, "online": _playing}


def _apply(name: str, arguments: Sequence[Any], named: dict[str, Any]) -> Any:
    return run(lambda session: session.apply(session.find(name), arguments, named).value())


def _function(name: str, parameters: str, words: str) -> Callable[..., Any]:
    shape = signature(parameters)
    names = [posi_name(parameter) for parameter in shape.parameters]
    adapter = _ADAPTERS.get(name)

    @briefly
    def function(*arguments: Any, **keywords: Any) -> Any:
        named = posi_names(keywords)
        # posi itself says what is wrong with arguments that do not fit.
        if adapter and len(arguments) <= len(names) and not named.keys() & names[:len(arguments)]:
            result = adapter(lambda given: _apply(name, (), given), dict(zip(names, arguments)) | named)
        else:
            result = _apply(name, arguments, named)
        return remember(result, function, arguments, keywords)

    function.__name__ = function.__qualname__ = python_name(name)
    function.__module__ = "posi"
    function.__doc__ = words
    vars(function).update(__signature__=shape, _builtin=function)
    return function


def entry(name: str, parameters: str | None, words: str) -> Any:
    return (run(lambda session: session.find(name).value()) if parameters is None
            else _function(name, parameters, words))
