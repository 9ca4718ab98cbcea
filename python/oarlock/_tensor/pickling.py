"""Copying and pickling tensors.

A copy is a new leaf with the same values, `stop_gradient`, class and attributes.
"""

import copy
from typing import Any, TypeVar

from oarlock import _C, _ops
from oarlock._tensor import Tensor

__pure__ = True

FORMAT_VERSION = 2  # Version 1 has no class and no attributes.

T = TypeVar("T", bound=Tensor)


def restore(version: int, record: dict[str, Any]) -> Tensor:
    """Pickles name this function, so it keeps its name and reads every version."""
    if version > FORMAT_VERSION:
        raise ValueError(f"this tensor was pickled in format {version}, by a newer oarlock")
    if record["layout"] == "strided":
        tensor = _C.exchange.from_bytes(
            record["data"], record["shape"], record["dtype"], record["place"]
        )
    else:
        tensor = _sparse_from(record["layout"], record["data"], record["shape"], record["place"])
    tensor.stop_gradient = record["stop_gradient"]
    cls: type[Tensor] = record.get("class", Tensor)
    return _as_instance_of(cls, tensor)


def _as_instance_of(cls: type[T], tensor: Tensor) -> T:
    """As for any object that is copied, the class's own constructor is not called."""
    if type(tensor) is cls:
        return tensor
    instance = Tensor.__new__(cls)
    Tensor.__init__(instance, tensor)
    return instance


def _sparse_from(layout: str, parts: dict[str, Tensor], shape: list[int], place: str) -> Tensor:
    parts = {name: part.to(place) for name, part in parts.items()}
    if layout == "sparse_coo":
        return _ops.sparse_coo_tensor(parts["indices"], parts["values"], shape)
    return _ops.sparse_csr_tensor(parts["crows"], parts["cols"], parts["values"], shape)


def reduce(tensor: Tensor) -> tuple[object, ...]:
    dense = tensor._layout == "strided"
    record = {
        "class": type(tensor),
        "layout": tensor._layout,
        "data": tensor._bytes() if dense else _C.exchange.sparse_parts(tensor),
        "shape": tensor.shape,
        "dtype": tensor.dtype.name,
        "place": str(tensor.place),
        "stop_gradient": tensor.stop_gradient,
    }
    return restore, (FORMAT_VERSION, record), tensor.__getstate__()


def shallow_copy(tensor: T) -> T:
    """A new leaf on the same memory."""
    duplicate = _like(tensor, tensor.detach())
    _set_state(duplicate, tensor.__getstate__())
    return duplicate


def deep_copy(tensor: T, memo: dict[int, object]) -> T:
    if tensor._layout != "strided":
        parts = {name: _ops.assign(part) for name, part in _C.exchange.sparse_parts(tensor).items()}
        data = _sparse_from(tensor._layout, parts, tensor.shape, str(tensor.place))
    else:
        data = _ops.assign(tensor.detach())
    memo[id(tensor)] = duplicate = _like(tensor, data)  # First, as an attribute may lead back here.
    _set_state(duplicate, copy.deepcopy(tensor.__getstate__(), memo))
    return duplicate


def _like(original: T, data: Tensor) -> T:
    duplicate = _as_instance_of(type(original), data)
    duplicate.stop_gradient = original.stop_gradient
    return duplicate


def _set_state(tensor: Tensor, state: Any) -> None:
    """What `pickle` does with the result of `__getstate__`."""
    if state is None:
        return
    if hasattr(tensor, "__setstate__"):
        tensor.__setstate__(state)
        return
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(tensor).update(attributes or {})
    for name, value in slots.items():
        setattr(tensor, name, value)
