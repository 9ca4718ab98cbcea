"""Making a model before its parameters have memory."""

from oarlock import _C
from oarlock._guard import Guard


class LazyGuard(Guard):
    """A scope, or a decorator, in which new parameters get a shape and a dtype, but no values.

    A parameter gets them from its `initialize`, or from its layer's `set_state_dict`.
    """

    _switch = _C.guards.flag(False)

    def __init__(self) -> None:
        self._value = True


def is_lazy() -> bool:
    return LazyGuard._switch.is_on()
