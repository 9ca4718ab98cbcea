"""How a tensor prints."""

from typing import Any

from oarlock import _C
from oarlock._numpy import np
from oarlock._ranges import non_negative
from oarlock._tensor import Tensor

__pure__ = ["describe"]

_INDENT = " " * len("Tensor(")
_options: dict[str, Any] = {"precision": 6}  # Those that replace NumPy's own.


def set_printoptions(
    precision: int | None = None,
    threshold: int | None = None,
    edgeitems: int | None = None,
    sci_mode: bool | None = None,
    linewidth: int | None = None,
) -> None:
    """Changes how tensors print, and not NumPy's arrays. None leaves an option as it is.

    A tensor of more than `threshold` elements shows `edgeitems` at each end of each axis.
    """
    counts = {
        "precision": precision,
        "threshold": threshold,
        "edgeitems": edgeitems,
        "linewidth": linewidth,
    }
    given = {name: count for name, count in counts.items() if count is not None}
    for name, count in given.items():
        if not isinstance(count, int):
            raise TypeError(f"{name} must be an int, got {type(count).__name__}")
        non_negative(name, count)
    _options.update(given)
    if sci_mode is not None:
        _options["suppress"] = not sci_mode
        _options["formatter"] = {"float_kind": _scientific} if sci_mode else None


def _scientific(number: float) -> str:
    return f"{number:.{_options['precision']}e}"


def _elements(tensor: Tensor) -> str:
    with np.printoptions(**_options):
        return np.array2string(tensor.numpy(), separator=", ", prefix=_INDENT)


def describe(tensor: Tensor) -> str:
    """The shape, dtype, place and elements. A long tensor is shortened."""
    # A tracer refuses the read, since the text would keep the values of the first call.
    _C.tracing.announce_read(tensor, "repr")
    head = (
        f"Tensor(shape={list(tensor._static_shape)}, dtype={tensor.dtype.name}, "
        f"place={tensor.place}, stop_gradient={tensor.stop_gradient}"
    )
    if tensor._is_placeholder:
        return f"{head}, no data)"
    if tensor._layout == "strided":
        return f"{head},\n{_INDENT}{_elements(tensor)})"
    parts = ", ".join(
        f"\n{_INDENT}{name}=\n{_INDENT}{_elements(part)}"
        for name, part in _C.exchange.sparse_parts(tensor).items()
    )
    return f"{head}, layout={tensor._layout},{parts})"
