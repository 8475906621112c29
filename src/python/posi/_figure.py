"""Plots in a notebook."""
import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any


class Figure:
    """What `plot` has drawn. A notebook shows it as a cell's value, or with `display`."""

    def __init__(self, contents: bytes, suffix: str) -> None:
        self.contents = contents
        self.suffix = suffix

    def _repr_svg_(self) -> str | None:
        return self.contents.decode(errors="replace") if self.suffix == ".svg" else None

    def _repr_png_(self) -> bytes | None:
        return self.contents if self.suffix == ".png" else None

    def __repr__(self) -> str:
        return f"<figure: {self.suffix}>"


def draw(plot: Callable[[dict[str, Any]], Any], arguments: dict[str, Any]) -> Figure:
    """Without a path, and outside a notebook, it is also drawn in characters, as in the language."""
    if arguments.get("path") is not None:
        plot(arguments)
        path = Path(os.fsdecode(arguments["path"]))
        return Figure(path.read_bytes() if path.is_file() else b"", path.suffix.lower())
    if "ipykernel" not in sys.modules:
        plot(arguments)
    with tempfile.TemporaryDirectory() as folder:
        return draw(plot, {**arguments, "path": Path(folder, "figure.svg")})
