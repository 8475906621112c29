"""posi's errors as exceptions."""
from . import _core


class Error(Exception):
    """A call failed. Its text is the whole diagnostic, as the command would write it."""

    message: str = ""
    """The cause alone."""
    place: str | None = None
    """"file:line:column", where it lies in a source."""
    notes: tuple[str, ...] = ()


class InputError(Error, ValueError):
    """Bad input."""


class LimitError(Error):
    """A limit on memory, size or work was reached."""


class Failure(Error, AssertionError):
    """An `assert` in a model or a function failed."""


class Interrupted(KeyboardInterrupt):
    """A call was stopped by `interrupt`, or by a Ctrl-C whose handler raised nothing itself."""


class PosiWarning(UserWarning):
    """The category of all of posi's warnings."""


def failure(status: int, text: bytes, message: bytes | None, place: bytes | None,
            notes: bytes | None) -> BaseException:
    whole = text.decode().removeprefix("posi: error: ").rstrip("\n")
    if status == _core.INTERRUPT:
        return Interrupted(whole)
    error = {_core.FAILED: Failure, _core.INPUT: InputError, _core.LIMIT: LimitError}[status](whole)
    error.message = (message or b"").decode(errors="replace")
    error.place = place.decode(errors="replace") if place else None
    error.notes = tuple(note.rstrip("\n") for note in
                        ("\n" + (notes or b"").decode(errors="replace")).split("\nnote: ")[1:])
    return error
