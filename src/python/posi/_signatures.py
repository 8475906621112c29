"""The signatures in the table of builtins, as Python's; and the text of `_library.pyi`."""
import json
import textwrap
from inspect import Parameter, Signature

from . import _core
from ._caller import python_name

# The table has no types, so these are by the names that it uses everywhere for the same thing.
TYPES = {"m": "Model | Callable[..., Any]", "path": "str | PathLike[str]", "seed": "SupportsFloat",
         "policy": "Policy | Callable[[], Policy]"}
RETURNS = {"plot": "Figure", "with": "Model"}


def signature(parameters: str) -> Signature:
    listed: list[Parameter] = []
    for text in filter(None, parameters.split(", ")):
        name, _, default = text.partition(" = ")
        after_rest = any(earlier.kind is Parameter.VAR_POSITIONAL for earlier in listed)
        kind = (Parameter.VAR_KEYWORD if default == "..." else
                Parameter.VAR_POSITIONAL if name.endswith("...") else
                Parameter.KEYWORD_ONLY if after_rest else Parameter.POSITIONAL_OR_KEYWORD)
        value = (Parameter.empty if default in ("", "...") else
                 json.loads({"none": "null", "inf": "Infinity"}.get(default, default)))
        listed.append(Parameter(python_name(name.rstrip(".")), kind, default=value))
    return Signature(listed)


def _typed(parameter: Parameter) -> str:
    stars = ("*" if parameter.kind is Parameter.VAR_POSITIONAL else
             "**" if parameter.kind is Parameter.VAR_KEYWORD else "")
    default = parameter.default
    kind = ("builtins.bool" if isinstance(default, bool) else "str" if isinstance(default, str) else
            TYPES.get(parameter.name, "Any"))
    kind += " | None" if default is None and kind != "Any" else ""
    return f"{stars}{parameter.name}: {kind}" + ("" if default is Parameter.empty else f" = {default!r}")


def _wrapped(text: str) -> str:
    return textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)


def stub() -> str:
    lines = ['"""Written by `python3 -c "import posi._signatures as s; print(s.stub())"`."""',
             "import builtins", "from collections.abc import Callable", "from os import PathLike",
             "from typing import Any, SupportsFloat", "", "from ._figure import Figure",
             "from ._objects import Model, Policy", ""]
    entries = sorted(_core.library())
    lines += ["__all__ = [", _wrapped(", ".join(f'"{python_name(name)}"' for name, _, _ in entries)), "]"]
    for name, parameters, words in entries:
        if parameters is None:
            lines += ["", f"{python_name(name)}: Any"]
            continue
        typed = [_typed(parameter) for parameter in signature(parameters).parameters.values()]
        head = f"def {python_name(name)}({', '.join(typed)}) -> {RETURNS.get(name, 'Any')}:"
        if len(head) > 100:
            head = head.replace(", ".join(typed), "".join(f"\n    {text}," for text in typed) + "\n")
        lines += ["", head, _wrapped(f'"""{words}"""')]
    return "\n".join(lines)
