"""Python's functions, as posi calls them."""
import copy
import functools
import inspect
import operator
import sys
import weakref
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import Any, ParamSpec, TypeVar

from . import _core
from ._caller import Caller, local, python_name
from ._data import Record
from ._memories import Carried, Frozen, Memory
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
    sees only the episodes that are played, and its policy is simulated. A function that changes, as a
    network does in training, needs a new policy each time.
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

    def __init__(self, datum: _core.Datum, reads: Sequence[str], memory: Memory) -> None:
        self._datum, self._memory = datum, memory
        self._fields = [name for name in FIELDS[:datum.outline()[2]] if name in reads]

    def __getattr__(self, name: str) -> Any:
        if name not in vars(self).get("_fields", ()):
            raise AttributeError(
                "a view has a `memory` only if the policy has `init`" if name == "memory" else
                f"posi did not keep `{name}`, since the policy's function does not read it"
                if name in FIELDS else f"a view has no {name!r}; it has {', '.join(FIELDS)}")
        part = self._datum.part(name)
        value = vars(self)[name] = (History(part) if name == "history" else
                                    self._memory.take(part.value()) if name == "memory" else part.value())
        return value

    def __getitem__(self, name: str) -> Any:
        return getattr(self, name)

    def __repr__(self) -> str:
        return repr({name: self[name] for name in self._fields})


class Callback(Value):
    """A function, with how its arguments and its result cross over.

    With `reads`, its one argument is a view with those fields, which it is given only if `viewing`.
    If it `remembers`, its result is a memory; and so is its first argument, unless that is a view.
    """

    def __init__(self, function: Callable[..., Any], *, reads: tuple[str, ...] | None = None,
                 viewing: bool = True, memory: Memory = Memory(), remembers: bool = False) -> None:
        self.pure = isinstance(function, Pure)
        self.function = function.function if isinstance(function, Pure) else function
        self.name = str(getattr(self.function, "__name__", type(self.function).__name__))
        self.reads, self.viewing, self.memory, self.remembers = reads, viewing, memory, remembers

    def _datum_for(self, caller: Caller) -> _core.Datum:
        stub = Stub(self, caller)
        caller.pin({stub: self})
        return caller.session.make((stub, self.name, self.pure, self.reads), _core.FUNCTION)

    def answer(self, arguments: _core.Datum, named: _core.Datum) -> _core.Datum:
        if self.reads is not None:
            result = (self.function(View(arguments.part(0), self.reads, self.memory)) if self.viewing
                      else self.function())
        elif self.remembers:
            first, *rest = arguments.value()
            result = self.function(self.memory.take(first), *rest)
        else:
            keywords = {python_name(name): value for name, value in dict.items(named.value())}
            result = self.function(*arguments.value(), **keywords)
        session = arguments.session
        return self.memory.put(session, result) if self.remembers else session.make(result)


class Decision(Callback):
    """A function that chooses. A false promise of purity would give a wrong value that is called
    exact, so now and then a pure one is asked again what it has been asked before."""

    FIRST, PERIOD = 8, 16  # every one of the first calls is followed by that, and then one in so many
    calls = 0
    asked: tuple[tuple[_core.Datum, _core.Datum], ...] = ()  # calls 1, 2, 4, 8... and their answers

    def answer(self, arguments: _core.Datum, named: _core.Datum) -> _core.Datum:
        result = super().answer(arguments, named)
        if not self.pure or isinstance(self.memory, Carried):  # which may have changed since
            return result
        self.calls += 1
        if self.calls.bit_count() == 1:
            self.asked += ((arguments, result),)
        if self.calls <= self.FIRST or self.calls % self.PERIOD == 0:
            question, before = self.asked[self.calls // self.PERIOD % len(self.asked)]
            now = super().answer(question, named)
            if now.value() != before.value():
                raise ValueError(f"{self.name} is marked pure, but has answered the same question with "
                                 f"{before.show()} and with {now.show()}; leave out posi.pure, or make a "
                                 "new policy whenever the function changes")
        return result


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


def is_builtin(value: object) -> bool:
    """Whether it is one of the library's functions; a wrapper may have copied its attributes."""
    return type(value) is FunctionType and vars(value).get("_builtin") is value


def is_pythons(value: object) -> bool:
    """Whether it is a function that posi would have to call back."""
    return callable(value) and not isinstance(value, Value) and not is_builtin(value)


def needs_arguments(function: Callable[..., Any]) -> bool:
    try:
        inspect.signature(function).bind()
    except TypeError:
        return True
    except ValueError:  # a class such as dict has no signature
        pass
    return False


def _reads(function: Callable[..., Any]) -> tuple[str, ...]:
    return fields_read(function.function if isinstance(function, Pure) else function)


def adapt_policy(parts: dict[str, Any]) -> None:
    functions = [parts[name] for name in ("query", "act", "init", "update") if callable(parts.get(name))]
    memory = (Memory() if not functions or not all(map(is_pythons, functions)) else
              Frozen() if all(isinstance(function, Pure) for function in functions) else Carried())
    init = parts.get("init")
    if init is not None and not callable(init) and type(memory) is not Memory:
        parts["init"] = pure(functools.partial(copy.deepcopy, copy.deepcopy(init)))
    for name, function in parts.items():
        if name in ("query", "act") and is_pythons(function):
            parts[name] = Decision(function, reads=_reads(function), memory=memory)
        elif name == "init" and is_pythons(function):
            viewing = needs_arguments(function.function if isinstance(function, Pure) else function)
            parts[name] = Callback(function, reads=_reads(function) if viewing else (), viewing=viewing,
                                   memory=memory, remembers=True)
        elif name == "update" and is_pythons(function):
            parts[name] = Callback(function, memory=memory, remembers=True)


def adapt_learner(parts: dict[str, Any]) -> None:
    for name in ("init", "update"):
        if is_pythons(parts.get(name)):
            parts[name] = Callback(parts[name], memory=Carried(), remembers=True)
