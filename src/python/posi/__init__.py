"""POMDPs with partial state queries: check, solve, evaluate and learn them.

    m = posi.model("channels", sensed=1, H=20)
    plan = posi.solve(m, gap=1e-3)
    posi.evaluate(m, plan.policy).value

Every function of the language's library is here, under the same name and with the same arguments. A
Python keyword gains an underscore, as in `with_` and `class_`. Positions count from 1.
`posi.gym` has the environments.
"""
from . import _convert, _core
from ._callbacks import View as View, pure as pure
from ._caller import interrupt as interrupt
from ._data import (Distribution as Distribution, Record as Record, Result as Result,
                    Table as Table)
from ._errors import (Error as Error, Failure as Failure, InputError as InputError,
                      Interrupted as Interrupted, LimitError as LimitError,
                      PosiWarning as PosiWarning)
from ._figure import Figure as Figure
from ._library import *
from ._objects import Function as Function, Model as Model, Object as Object, Policy as Policy
from ._settings import settings as settings
from ._sources import definitions as definitions, model as model

__version__ = _core.VERSION

del _convert
