"""The library's names. They have a module to themselves, since many are also Python's."""
from . import _core
from ._caller import python_name as _python_name
from ._functions import entry as _entry

_names = {_python_name(row[0]): _entry(*row) for row in _core.library()}
__all__ = sorted(_names)
globals().update(_names)
