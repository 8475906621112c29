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
        self._shown_in: int | None = None  # the cell that has shown it

    def _ipython_display_(self) -> None:
        """Once in a cell, though `plot` has shown it and it is also the cell's value."""
        shell = sys.modules["IPython"].get_ipython()
        if self._shown_in != shell.execution_count:
            self._shown_in = shell.execution_count
            forms = {"text/plain": repr(self), "image/svg+xml": self._repr_svg_(),
                     "image/png": self._repr_png_()}
            shell.display_pub.publish({kind: form for kind, form in forms.items() if form})

    def _repr_svg_(self) -> str | None:
        return self.contents.decode(errors="replace") if self.suffix == ".svg" else None

    def _repr_png_(self) -> bytes | None:
        return self.contents if self.suffix == ".png" else None

    def __repr__(self) -> str:
        return f"<figure: {self.suffix}>"


def draw(plot: Callable[[dict[str, Any]], Any], arguments: dict[str, Any]) -> Figure:
    """Without a path it is shown at once: in a notebook, or else in characters."""
    if arguments.get("path") is not None:
        plot(arguments)
        path = Path(os.fsdecode(arguments["path"]))
        return Figure(path.read_bytes() if path.is_file() else b"", path.suffix.lower())
    with tempfile.TemporaryDirectory() as folder:
        figure = draw(plot, {**arguments, "path": Path(folder, "figure.svg")})
    if "ipykernel" in sys.modules and hasattr(sys.modules["IPython"].get_ipython(), "kernel"):
        figure._ipython_display_()
    else:
        plot(arguments)
    return figure
