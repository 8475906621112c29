"""Python's functions, as posi calls them."""
import copy
import functools
import inspect
import operator
import sys
import weakref
from collections.abc import Callable, Sequence
from types import MethodType
from typing import Any, ParamSpec, TypeVar

from . import _core
from ._caller import Caller, local, python_name
from ._data import Record
from ._objects import Value
from ._reads import FIELDS, fields_read

P = ParamSpec("P")
T = TypeVar("T")


class Pure:
    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function, updated=())
        self.function = function

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        return self.function(*arguments, **keywords)

    def __get__(self, instance: object, owner: type | None = None) -> "Pure":
        return self if instance is None else Pure(MethodType(self.function, instance))

    def __reduce__(self) -> str | tuple[Any, ...]:
        name: str = getattr(self, "__qualname__", "")
        decorates = getattr(sys.modules.get(self.__module__), name, None) is self
        return name if decorates else (Pure, (self.function,))


def pure(function: Callable[P, T]) -> Callable[P, T]:
    """Promise that a function's result follows from its arguments alone.

    It keeps nothing between calls and draws no random numbers, though it may return a Distribution.
    posi may then ask it about every history, and so find a policy's exact value. Any other function
    sees only the episodes that are played, and its policy is simulated.
    """
    if not callable(function):
        raise TypeError(f"pure() takes a function, and not {type(function).__name__}")
    return function if isinstance(function, Pure) else Pure(function)


class History(Sequence[Record]):
    """The rows of an episode's earlier steps. Each is converted only when it is read."""

    def __init__(self, datum: _core.Datum) -> None:
        self._datum = datum
        self._length = datum.outline()[2]

    def __len__(self) -> int:
        return self._length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(self._length)[index]]
        if not -self._length <= operator.index(index) < self._length:
            raise IndexError(f"the history has {self._length} rows, and none at {index}")
        return self._datum.part(index % self._length).value()

    def __repr__(self) -> str:
        return repr(self[:])


class View:
    """What a policy's function is given."""

    now: Record
    """This step so far: `step`, the visible sub-states and, for `act`, the query and its sight."""
    last: Record | None
    """The whole of the step before."""
    history: Sequence[Record]
    """All the earlier steps."""
    belief: Record
    """A Distribution for each sub-state; None inside a learner, unless the policy has `beliefs`."""
    memory: Any
    """What `init` or `update` last returned."""

    def __init__(self, datum: _core.Datum, reads: Sequence[str]) -> None:
        self._datum = datum
        self._fields = [name for name in FIELDS[:datum.outline()[2]] if name in reads]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(
                "a view has a `memory` only if the policy has `init`" if name == "memory" else
                f"posi did not keep `{name}`, since the policy's function does not read it"
                if name in FIELDS else f"a view has no {name!r}; it has {', '.join(FIELDS)}")
        part = self._datum.part(name)
        value = vars(self)[name] = History(part) if name == "history" else part.value()
        return value

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._fields})


class Callback(Value):
    """A function, with how its arguments and its result cross over.

    With `reads`, its one argument is a view with those fields, which it is given only if `viewing`.
    If it `remembers`, posi carries its result as it is, and does not convert it.
    """

    def __init__(self, function: Callable[..., Any], *, reads: tuple[str, ...] | None = None,
                 viewing: bool = True, remembers: bool = False) -> None:
        self.pure = isinstance(function, Pure)
        self.function = function.function if isinstance(function, Pure) else function
        self.reads, self.viewing, self.remembers = reads, viewing, remembers

    def _datum_for(self, caller: Caller) -> _core.Datum:
        stub = Stub(self, caller)
        caller.pin({stub: self})
        name = getattr(self.function, "__name__", type(self.function).__name__)
        return caller.session.make((stub, str(name), self.pure, self.reads), _core.FUNCTION)

    def answer(self, arguments: _core.Datum, named: _core.Datum) -> _core.Datum:
        if self.reads is None:
            keywords = {python_name(name): value for name, value in dict.items(named.value())}
            result = self.function(*arguments.value(), **keywords)
        else:
            result = (self.function(View(arguments.part(0), self.reads)) if self.viewing
                      else self.function())
        return (arguments.session.make(result, _core.POINTER)
                if self.remembers and result is not None else arguments.session.make(result))


class Stub:
    """What posi holds of a Callback. Deep recursion may have it called on a thread of posi's."""

    def __init__(self, callback: Callback, caller: Caller) -> None:
        self.callback = weakref.ref(callback)
        self.caller = caller

    def __call__(self, arguments: _core.Datum, named: _core.Datum) -> _core.Datum:
        callback = self.callback()
        if callback is None:
            raise RuntimeError("this was made of a Python function that no longer exists")
        outer, local.caller = local.caller, self.caller
        try:
            return callback.answer(arguments, named)
        finally:
            local.caller = outer


def is_pythons(value: object) -> bool:
    """Whether it is a function that posi would have to call back."""
    return callable(value) and not isinstance(value, Value) and not hasattr(value, "_builtin")


def needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # a class such as dict has no signature
        pass
    return False


def _viewer(function: Callable[..., Any], viewing: bool = True, remembers: bool = False) -> Callback:
    plain = function.function if isinstance(function, Pure) else function
    return Callback(function, reads=fields_read(plain) if viewing else (), viewing=viewing,
                    remembers=remembers)


def adapt_policy(parts: dict[str, Any]) -> None:
    """Pure functions have data for a memory, so that an exact value can merge equal ones. Others
    may keep any object, and change it."""
    for name in ("query", "act"):
        if is_pythons(parts.get(name)):
            parts[name] = _viewer(parts[name])
    init, update = parts.get("init"), parts.get("update")
    keeper = update if update is not None else init
    remembers = is_pythons(keeper) and not isinstance(keeper, Pure)
    if remembers and init is not None and not callable(init):
        init = functools.partial(copy.deepcopy, copy.deepcopy(init))
    if init is not None and is_pythons(init):
        parts["init"] = _viewer(init, needs_arguments(init), remembers)
    if update is not None and is_pythons(update):
        parts["update"] = Callback(update, remembers=remembers)


def adapt_learner(parts: dict[str, Any]) -> None:
    for name in ("init", "update"):
        if is_pythons(parts.get(name)):
            parts[name] = Callback(parts[name], remembers=True)
