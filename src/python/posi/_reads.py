"""Which fields of its view a policy's function may read.

As in the language, posi keeps a belief or a history only for a function that may read it. Whatever
this cannot follow counts as reading everything.
"""
import dis
from collections.abc import Callable
from functools import lru_cache
from types import CodeType, FunctionType, MethodType
from typing import Any

FIELDS = ("now", "history", "last", "belief", "memory")


def _attributes(code: CodeType, name: str) -> set[str]:
    """Those that are taken of a variable, with "" for any other use of it."""
    found = set()
    in_cell = name in code.co_cellvars + code.co_freevars
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for step, after in zip(steps, steps[1:]):
        names = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        # Other instructions on a cell only hand it to the inner functions, which are read below.
        if name in names and (step.opname.endswith("DEREF") if in_cell else step.opcode in dis.haslocal):
            takes = name not in names[:-1] and after.opname == "LOAD_ATTR"
            found.add(after.argval if takes else "")
    for inner in code.co_consts:
        if isinstance(inner, CodeType) and name in inner.co_freevars:
            found |= _attributes(inner, name)
    return found


@lru_cache(maxsize=256)
def _fields(code: CodeType, position: int) -> tuple[str, ...]:
    if code.co_argcount <= position or {"locals", "vars", "eval", "exec"} & set(code.co_names):
        return FIELDS
    found = _attributes(code, code.co_varnames[position])
    return tuple(found) if found <= set(FIELDS) else FIELDS


def fields_read(function: Callable[..., Any]) -> tuple[str, ...]:
    if not isinstance(function, (FunctionType, MethodType)):
        function = getattr(function, "__call__")
    position = int(isinstance(function, MethodType))
    plain = getattr(function, "__func__", function)
    return _fields(plain.__code__, position) if isinstance(plain, FunctionType) else FIELDS
