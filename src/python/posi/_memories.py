"""How a policy's or a learner's memory is kept while posi has it."""
import pickle
from typing import Any

from . import _core


class Memory:
    """As data, which functions in the language can read too."""

    def put(self, session: _core.Session, value: Any) -> _core.Datum:
        return session.make(value)

    def take(self, kept: Any) -> Any:
        return kept


class Carried(Memory):
    """As the object itself, which may be changed in place."""

    def put(self, session: _core.Session, value: Any) -> _core.Datum:
        return session.make(None) if value is None else session.make(value, _core.POINTER)


class Frozen(Memory):
    """As a pickle. Each branch of an exact value then has its own copy, and equal ones merge."""

    def put(self, session: _core.Session, value: Any) -> _core.Datum:
        return session.make(None if value is None else pickle.dumps(value).hex())

    def take(self, kept: Any) -> Any:
        return pickle.loads(bytes.fromhex(kept))
