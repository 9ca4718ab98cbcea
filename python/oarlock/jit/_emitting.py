"""Values that code hands out as it goes, such as the tokens of a decoding loop."""

from __future__ import annotations

import dataclasses
import itertools
import weakref
from collections.abc import Callable

from oarlock import _C
from oarlock._guard import Guard
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.jit._ir import NUMBER_DTYPES


@dataclasses.dataclass(frozen=True, eq=False)
class _Receiver:
    serial: int  # All that the switch can hold.
    function: Callable[[str, Tensor], object]


_serials = itertools.count(1)
_receivers: weakref.WeakValueDictionary[int, _Receiver] = weakref.WeakValueDictionary()


class on_emit(Guard):
    """In a block or a function, calls `receiver(name, value)` for each `emit`, as it happens.

    It holds for eager, converted and loaded code, in this thread or asyncio task. The value is a
    tensor of the receiver's own, with no gradient. To stop the code that emits, raise.
    """

    __module__ = "oarlock.jit"
    _switch = _C.guards.RECEIVER

    def __init__(self, receiver: Callable[[str, Tensor], object]) -> None:
        if not callable(receiver):
            raise TypeError(f"on_emit takes a function, got {type(receiver).__name__}")
        self._value = entry = _Receiver(next(_serials), receiver)
        _receivers[entry.serial] = entry

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._value.function,)


def emit(name: str, value: Tensor | bool | int | float) -> None:
    """Hands `value` to the innermost `on_emit`, or to whoever runs the saved program, if anyone.

    A number arrives as a 0-d tensor of bool, int64 or float64.
    """
    check_emitted(name, value, type(value))
    deliver(
        name,
        value if isinstance(value, Tensor) else to_tensor(value, NUMBER_DTYPES[type(value)], "cpu"),
    )


def check_emitted(name: object, value: object, cls: type) -> None:
    """`cls` is that of `value`, or of the number that it stands for while converting."""
    if type(name) is not str or not name.isprintable():
        raise TypeError(f"emit: the name must be a printable str, got {name!r}")
    if isinstance(value, Tensor):
        if value._layout != "strided":
            raise TypeError("a sparse tensor cannot be emitted")
    elif cls not in NUMBER_DTYPES:
        raise TypeError(f"emit: the value must be a Tensor, bool, int or float, got {cls.__name__}")


def has_receiver() -> bool:
    return _C.guards.receiver_serial() in _receivers


def deliver(name: str, value: Tensor) -> None:
    """A loaded program calls this too."""
    if (receiver := _receivers.get(_C.guards.receiver_serial())) is not None:
        receiver.function(name, value.detach().clone())
