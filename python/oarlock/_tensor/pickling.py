"""Copying and pickling tensors. A copy is a new leaf with the same values and `stop_gradient`."""

from typing import Any

from oarlock import _C, _ops
from oarlock._tensor import Tensor

FORMAT_VERSION = 1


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
    return tensor


def _sparse_from(layout: str, parts: dict[str, Tensor], shape: list[int], place: str) -> Tensor:
    parts = {name: part.to(place) for name, part in parts.items()}
    if layout == "sparse_coo":
        return _ops.sparse_coo_tensor(parts["indices"], parts["values"], shape)
    return _ops.sparse_csr_tensor(parts["crows"], parts["cols"], parts["values"], shape)


def reduce(tensor: Tensor) -> tuple[object, ...]:
    dense = tensor._layout == "strided"
    return restore, (
        FORMAT_VERSION,
        {
            "layout": tensor._layout,
            "data": tensor._bytes() if dense else _C.exchange.sparse_parts(tensor),
            "shape": tensor.shape,
            "dtype": tensor.dtype.name,
            "place": str(tensor.place),
            "stop_gradient": tensor.stop_gradient,
        },
    )


def deep_copy(tensor: Tensor, memo: dict[int, object]) -> Tensor:
    if tensor._layout != "strided":
        parts = {name: _ops.assign(part) for name, part in _C.exchange.sparse_parts(tensor).items()}
        duplicate = _sparse_from(tensor._layout, parts, tensor.shape, str(tensor.place))
    else:
        duplicate = _ops.assign(tensor.detach())
    duplicate.stop_gradient = tensor.stop_gradient
    return duplicate
