"""What the command's general options set."""
import operator
import os
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from ._caller import Caller, current

MOST = {"seed": 2**53, "threads": 1024, "memory": 2**62}
LEAST_MEMORY = 2**20


def _apply(caller: Caller, chosen: dict[str, Any], restarts: bool = False) -> None:
    caller.session.configure(chosen["seed"], chosen["threads"], chosen["memory"], chosen["checkpoint"],
                             restarts)
    caller.settings = chosen


def settings(*, seed: int | None = None, threads: int | None = None, memory: int | None = None,
             checkpoint: str | os.PathLike[str] | None = None) -> AbstractContextManager[Any]:
    """Set --seed, --threads, --memory (in bytes) or --checkpoint for this thread's calls.

    It takes effect at once; in a `with` statement, until the end of the block. 0 asks for the default
    of `threads` or `memory`, and "" for no checkpoints.
    """
    caller = current()
    before, chosen = caller.settings, dict(caller.settings)
    for name, value in (("seed", seed), ("threads", threads), ("memory", memory)):
        if value is not None:
            chosen[name] = operator.index(value)
            if not 0 <= chosen[name] <= MOST[name]:
                raise ValueError(f"{name} must be from 0 to {MOST[name]}, not {value}")
    if 0 < chosen["memory"] < LEAST_MEMORY:
        raise ValueError(f"memory is in bytes, and {memory} is less than 1 MiB")
    if checkpoint is not None:
        chosen["checkpoint"] = os.fsdecode(checkpoint) or None
    _apply(caller, chosen, restarts=seed is not None)
    restore = ExitStack()
    restore.callback(_apply, caller, before)
    return restore
