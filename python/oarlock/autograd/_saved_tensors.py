"""Hooks on the tensors that ops save for their gradients. python/ext/tape_watch.cc calls them."""

import itertools
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

from oarlock import _C
from oarlock._guard import Guard
from oarlock._tensor import Tensor
from oarlock.autograd._grad_mode import no_grad

T = TypeVar("T")


@dataclass(frozen=True)
class Hooks:
    serial: int
    pack: Callable[[Tensor], Any]
    unpack: Callable[[Any], Tensor]


_serials = itertools.count(1)
_hooks: weakref.WeakValueDictionary[int, Hooks] = weakref.WeakValueDictionary()


class saved_tensors_hooks(Guard):
    """A scope, or a decorator, in which ops keep `pack_hook(tensor)` in place of a saved tensor.

    The backward pass gives that to `unpack_hook`, which returns a tensor like the first.
    """

    _switch = _C.guards.SAVED_TENSORS

    def __init__(
        self, pack_hook: Callable[[Tensor], T], unpack_hook: Callable[[T], Tensor]
    ) -> None:
        if not callable(pack_hook) or not callable(unpack_hook):
            raise TypeError("saved_tensors_hooks takes two functions")
        self._value = hooks = Hooks(next(_serials), pack_hook, unpack_hook)
        _hooks[hooks.serial] = hooks

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._value.pack, self._value.unpack)


def pack(serial: int, tensor: Tensor) -> Callable[[], Tensor]:
    """Packs the tensor, and returns the function that unpacks it."""
    if (hooks := _hooks.get(serial)) is None:
        raise RuntimeError("a saved_tensors_hooks was entered, and dropped before it was left")
    expected = _kind(tensor)
    with no_grad():
        packed = hooks.pack(tensor)

    def unpack() -> Tensor:
        with no_grad():
            result = hooks.unpack(packed)
        if (found := _kind(result)) != expected:
            raise TypeError(f"unpack_hook must return {expected}, as was packed, got {found}")
        return result

    return unpack


def _kind(value: object) -> str:
    if not isinstance(value, Tensor):
        return type(value).__name__
    return f"a {value._layout} {value.dtype.name}{value.shape} on {value.place}"
