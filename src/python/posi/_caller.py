"""Each thread's session, and the frame around each of its calls."""
import functools
import keyword
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, ParamSpec, TypeVar
from weakref import WeakKeyDictionary, WeakValueDictionary

from . import _core
from ._errors import Error, PosiWarning

P = ParamSpec("P")
T = TypeVar("T")

# posi holds Python's functions only weakly, since the garbage collector cannot see into its values
# and an agent often holds a policy made of its own methods. PINS hold them instead, for as long as
# posi has a use for each: those of a call, and then of every object that it returned.
Pins = WeakKeyDictionary[object, object]

FOLDER = Path(__file__).parent
# A wheel has the library of models in it.
MODELS = os.fsencode(FOLDER / "models") if (FOLDER / "models").is_dir() else b""


class Caller:
    def __init__(self) -> None:
        self.session = _core.Session(MODELS, threading.current_thread() is threading.main_thread())
        self.pins: Pins | None = None  # of the innermost call
        self.settings: dict[str, Any] = {"seed": 1, "threads": 0, "memory": 0, "checkpoint": None}

    def pin(self, more: Mapping[object, object] | Pins | None) -> None:
        if more:
            if self.pins is None:
                self.pins = WeakKeyDictionary()
            if more is not self.pins:
                self.pins.update(more)


class _Local(threading.local):
    caller: Caller | None = None


local = _Local()
_callers: WeakValueDictionary[int, Caller] = WeakValueDictionary()


def current() -> Caller:
    caller = local.caller
    if caller is None:
        caller = local.caller = _callers[threading.get_ident()] = Caller()
    return caller


def _is_ours(frame: FrameType) -> bool:
    return os.path.dirname(frame.f_code.co_filename) == str(FOLDER)


def briefly(function: Callable[P, T]) -> Callable[P, T]:
    """Leave this package's frames out of the traceback of a diagnostic."""
    @functools.wraps(function)
    def call(*arguments: P.args, **keywords: P.kwargs) -> T:
        try:
            return function(*arguments, **keywords)
        except Error as error:
            if all(_is_ours(frame) for frame, _ in traceback.walk_tb(error.__traceback__)):
                error.__traceback__ = None
            raise

    return call


def warn(text: str) -> None:
    """At the line outside this package from which the call came."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and _is_ours(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(text.removeprefix("posi: warning: ").rstrip("\n"), PosiWarning, level)


def run(work: Callable[[_core.Session], T]) -> T:
    """Do `work` with pins of its own, and then give its warnings."""
    caller = current()
    outer, caller.pins = caller.pins, None
    try:
        return work(caller.session)
    except KeyboardInterrupt:
        caller.session.warnings.clear()  # they are about a result that is not given
        raise
    finally:
        caller.pins = outer
        texts = caller.session.warnings[:]
        caller.session.warnings.clear()
        for text in texts:
            warn(text)


def interrupt(thread: threading.Thread) -> bool:
    """Stop the call of posi that a thread is making, which raises Interrupted there.

    Ctrl-C reaches only the main thread. Returns whether there was such a call.
    """
    caller = _callers.get(thread.ident or 0) if thread.is_alive() else None
    return caller is not None and caller.session.interrupt()


def python_name(name: str) -> str:
    return name + "_" if keyword.iskeyword(name) else name


def posi_name(name: str) -> str:
    return name[:-1] if name.endswith("_") and keyword.iskeyword(name[:-1]) else name


def posi_names(keywords: Mapping[str, Any]) -> dict[str, Any]:
    named = {posi_name(name): value for name, value in keywords.items()}
    if len(named) < len(keywords):
        raise TypeError("an argument is given twice, with and without its underscore")
    return named
