"""The floating dtype of what is made without one."""

from oarlock import _C
from oarlock._dtype import DTypeLike, as_dtype

__all__ = ["get_default_dtype", "set_default_dtype"]
__pure__ = ["get_default_dtype"]


def set_default_dtype(d: DTypeLike) -> None:
    """Sets, for all threads, the dtype of factories, of Python's floats and of new layers."""
    if not (dtype := as_dtype(d)).is_floating:
        raise TypeError(f"the default dtype must be a floating-point one, got {dtype.name}")
    _C.precision.set_default_dtype(dtype)


def get_default_dtype() -> str:
    """The name of the default dtype, which is "float32" at first."""
    return _C.precision.default_dtype().name
