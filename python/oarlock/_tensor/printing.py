"""How a tensor prints."""

from oarlock import _C
from oarlock._numpy import np
from oarlock._tensor import Tensor

__pure__ = True

_INDENT = " " * len("Tensor(")


def _elements(tensor: Tensor) -> str:
    return np.array2string(tensor.numpy(), separator=", ", prefix=_INDENT, precision=6)


def describe(tensor: Tensor) -> str:
    """The shape, dtype, place and elements; NumPy's print options shorten a long tensor."""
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
