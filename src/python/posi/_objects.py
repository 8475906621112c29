"""Models, policies, functions and the rest of what is not plain data."""
import copy
import pickle
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Self

from . import _core
from ._caller import Caller, current, posi_names, run
from ._data import Record, Table

Recipe = tuple[Callable[..., Any], Sequence[Any], Mapping[str, Any]]


def follow(function: Callable[..., Any], arguments: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    return function(*arguments, **keywords)


class Value:
    """Nothing changes one, so it is its own copy."""

    def _datum_for(self, caller: Caller) -> _core.Datum:
        raise NotImplementedError

    def __repr__(self) -> str:
        return run(lambda session: session.make(self).show())

    def __copy__(self) -> Self:
        return self

    def __deepcopy__(self, memo: object) -> Self:
        return self


class Object(Value):
    """A learner, a class of models, or another value that only posi can look into.

    It lives in the thread that made it. For another thread, or for a pickle, the call that returned
    it is made again.
    """

    def __init__(self, datum: _core.Datum) -> None:
        self._datum = datum
        self._pins = current().pins
        self._text = datum.show()
        self._recipe: Recipe | None = None
        self._twin: Object | None = None  # the latest that was made for another thread

    def __repr__(self) -> str:
        return self._text

    def _travels(self, caller: Caller) -> bool:
        return self._recipe is not None or self._datum.session is caller.session

    def _datum_for(self, caller: Caller) -> _core.Datum:
        own = self if self._datum.session is caller.session else self._twin
        if own is None or own._datum.session is not caller.session:
            if self._recipe is None:
                raise RuntimeError(f"{self!r} can be used only in the thread that it was made in")
            own = self._twin = follow(*self._recipe)
        caller.pin(own._pins)
        return own._datum

    def _check_pickle(self) -> None:
        if self._recipe is None:
            raise pickle.PicklingError(f"{self!r} is made of functions, and came from within a call")

    def __reduce__(self) -> tuple[Any, ...]:
        self._check_pickle()
        return follow, self._recipe


def snapshot(value: Any) -> Any:
    """Its data as it is now. Functions and posi's objects stay themselves."""
    if type(value) in (list, tuple, Table):
        return type(value)(map(snapshot, value))
    if type(value) in (dict, Record):
        return type(value)((key, snapshot(item)) for key, item in dict.items(value))
    return value if callable(value) else copy.deepcopy(value)


def remember(result: Any, function: Callable[..., Any], arguments: Sequence[Any],
             keywords: Mapping[str, Any]) -> Any:
    """Return the result of a call, which can be made again if it is an Object."""
    if isinstance(result, Object):
        result._recipe = function, snapshot(arguments), snapshot(keywords)
    return result


class Function(Object):
    """A function or a model's definition, written in the language."""

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        result = run(lambda session: session.apply(self, arguments, posi_names(keywords)).value())
        return remember(result, self, arguments, keywords)


class Policy(Value):
    """A way of playing a model, from `solve`, `policy`, `myopic` and the like."""

    def _check_pickle(self) -> None:
        pass


class FunctionPolicy(Object, Policy):
    """One that calls functions."""


class CompiledPolicy(Policy):
    def __init__(self, capsule: object) -> None:
        self._capsule = capsule

    def _datum_for(self, caller: Caller) -> _core.Datum:
        return caller.session.make(self._capsule, _core.POLICY)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack_policy, (run(lambda session: session.pack(self._capsule)),)


def described(value: Any) -> Any:
    """With a text in place of each Object, which would tie it to a thread."""
    if isinstance(value, list):
        return type(value)(map(described, value))
    if type(value) is Record:
        return Record((key, described(item)) for key, item in dict.items(value))
    return repr(value) if isinstance(value, Object) else value


class Model(Value):
    """A compiled model, from `posi.model` or `load`. Any thread may use it."""

    def __init__(self, capsule: object, parameters: Record | None) -> None:
        self._capsule = capsule
        self._parameters = parameters

    def _datum_for(self, caller: Caller) -> _core.Datum:
        return caller.session.make((self._capsule, self._parameters), _core.MODEL)

    def __reduce__(self) -> tuple[Any, ...]:
        return unpack_model, (run(lambda session: session.pack(self._capsule)), self._parameters)

    @property
    def parameters(self) -> Record:
        """The arguments that it was built with, defaults included."""
        return copy.deepcopy(self._parameters or Record())

    @property
    def variables(self) -> Table:
        """Each declared variable's `name`, `kind` and `values`."""
        return Table(Record(name=name, kind=kind, values=self._set_of(number))
                     for number, (name, kind) in enumerate(_core.variables(self._capsule))
                     if kind not in ("step", "queried", "next", "ended"))

    @property
    def measures(self) -> list[str]:
        """The names of its measures."""
        return _core.measures(self._capsule)

    @property
    def horizon(self) -> float:
        """The steps in an episode; it may be infinite."""
        horizon: float = self._info.horizon
        return horizon

    @property
    def discount(self) -> float:
        return float(self._info.discount)

    @cached_property
    def _info(self) -> Any:
        return run(lambda session: session.apply(session.find("info"), [self], {}).value())

    def _set_of(self, variable: int) -> list[Any]:
        return current().session.set_of(self._capsule, variable)


def unpack_model(text: str, parameters: Record | None) -> Model:
    return Model(run(lambda session: session.unpack(text, _core.MODEL)), parameters)


def unpack_policy(text: str) -> Policy:
    return CompiledPolicy(run(lambda session: session.unpack(text, _core.POLICY)))
