"""Tensors from data that is outside oarlock."""

import functools
from collections.abc import Sequence
from typing import TypeAlias

from oarlock import _C, _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike, as_dtype, numpy_stand_in
from oarlock._keywords import also_named
from oarlock._numpy import Array, ArrayLike, NumpyDType, np
from oarlock._tensor import Tensor

__all__ = ["from_dlpack", "is_tensor", "to_dlpack", "to_tensor"]
__pure__ = ["is_tensor", "to_dlpack", "to_tensor"]

TensorData: TypeAlias = Tensor | ArrayLike | Sequence["TensorData"]

_LARGE_ARRAY = 1 << 16


def _first_leaf(data: object) -> object:
    while isinstance(data, list | tuple | range) and len(data) > 0:
        data = data[0]
    return data


def _holds_float64(data: object) -> bool:
    """Whether some part of the data says so itself, which a Python float does not."""
    if not isinstance(data, list | tuple):
        return getattr(getattr(data, "dtype", None), "name", None) == "float64"
    return not set(map(type, data)) <= {bool, int, float} and any(map(_holds_float64, data))


@functools.lru_cache(maxsize=64)
def _counterpart(dtype: NumpyDType) -> DType | None:
    """The dtype of the same name, which NumPy takes microseconds to spell."""
    return DType.__members__.get(np.dtype(dtype).name)


def _default_dtype(data: object, array: Array) -> DType:
    """Arrays and tensors keep their dtype, and Python's floats get the default one."""
    leaf = _first_leaf(data)
    if isinstance(leaf, Tensor) and numpy_stand_in(leaf.dtype).name == array.dtype.name:
        return leaf.dtype
    if array.dtype == np.float64 and not (hasattr(data, "__array__") or _holds_float64(data)):
        return _C.precision.default_dtype()
    if array.dtype == np.uint64 and isinstance(leaf, int):
        return DType.int64  # NumPy's choice for a large integer; the range check refuses it.
    if (own := _counterpart(array.dtype)) is None:
        raise TypeError(f"to_tensor: there is no dtype {array.dtype}; pass dtype= to convert")
    return own


def _check_fits(array: Array, dtype: DType) -> None:
    if array.size == 0 or not dtype._traits["is_integer"]:
        return
    if np.can_cast(array.dtype, dtype.name):
        return
    limits = np.iinfo(dtype.name)
    for extreme in (array.min().item(), array.max().item()):
        if not limits.min - 1 < extreme < limits.max + 1:
            raise OverflowError(f"to_tensor: {extreme} does not fit in {dtype.name}")


def _is_quicker_to_borrow(array: Array, dtype: DType) -> bool:
    """Whether to copy it as a tensor: in one pass, whatever its layout, and on every thread."""
    return (
        array.size >= _LARGE_ARRAY
        and array.flags.writeable
        and array.flags.aligned
        and array.dtype.isnative
        and array.dtype.kind != "b"
        and (own := _counterpart(array.dtype)) is not None
        and dtype in (own, DType.float32, DType.float64)
        and all(stride >= 0 and stride % array.itemsize == 0 for stride in array.strides)
    )


def host_tensor(data: TensorData, dtype: DType | None) -> Tensor:
    """A copy of `data` on the CPU, which no tracer hears of."""
    try:
        array = np.asarray(data)
    except ValueError as error:
        raise ValueError(f"to_tensor: the rows of the data differ in length ({error})") from None
    if array.dtype == object and all(type(item) in (int, float) for item in array.flat):
        if dtype is None and all(type(item) is int for item in array.flat):
            raise OverflowError("to_tensor: an integer does not fit in int64")
        array = array.astype(np.float64)
    if array.dtype.kind not in "biuf":
        raise TypeError(
            f"to_tensor: expected real numbers, got {_first_leaf(data)!r:.80} as {array.dtype}"
        )
    dtype = dtype or _default_dtype(data, array)
    _check_fits(array, dtype)
    if dtype is DType.int64 and array.dtype.kind == "f" and isinstance(data, list | tuple):
        array = np.array(data, np.int64)  # One float among large integers had rounded them all.
    if _is_quicker_to_borrow(array, dtype):
        return _C.exchange.copied(_C.exchange.from_capsule(array.__dlpack__()), dtype)
    stand_in = numpy_stand_in(dtype)
    tensor = _C.exchange.from_bytes(
        np.ascontiguousarray(array, stand_in.name), array.shape, stand_in, "cpu"
    )
    return tensor if stand_in is dtype else _C.exchange.converted(tensor, dtype, "cpu")


def to_tensor(
    data: TensorData,
    dtype: DTypeLike | None = None,
    place: PlaceLike | None = None,
    stop_gradient: bool = True,
) -> Tensor:
    """A new tensor that holds a copy of `data`: a number, nested lists, an array or a tensor.

    Arrays and tensors keep their dtype; Python's floats get the default one, and integers int64.
    The place defaults to that of a tensor given as data, and otherwise to `get_device()`.
    """
    wanted = None if dtype is None else as_dtype(dtype)
    tracer = _C.tracing.get_tracer()
    if isinstance(data, Tensor):
        source = data.detach()
        tensor = source.to(place, wanted)
        if tensor is source:
            tensor = _ops.assign(source)
    else:
        tensor = host_tensor(data, wanted)
        device = _C.default_device() if place is None else _C.resolve_device(place)
        if device != "cpu":
            tensor = _C.exchange.converted(tensor, tensor.dtype, device)
        if tracer is not None:
            tensor = _C.tracing.ask("constant", tensor)
    if not stop_gradient:
        tensor.stop_gradient = False
    return tensor


def set_value(self: Tensor, value: Tensor | ArrayLike) -> None:
    """Overwrites the elements with those of `value`, which has the same shape, unrecorded."""
    _C.tracing.announce_read(self, "set_value")
    if not self.is_leaf:
        raise ValueError("set_value: gradients would miss this write; use copy_, or detach")
    if not isinstance(value, Tensor):
        value = host_tensor(value, self.dtype if self.dtype.is_floating else None)
    if value._static_shape != self._static_shape:
        raise ValueError(f"set_value: expected the shape {self.shape}, got {value.shape}")
    if value.dtype.is_floating and not self.dtype.is_floating:
        raise TypeError(f"set_value: {value.dtype} values do not fit in {self.dtype}")
    _C.exchange.overwrite(self, value)


@also_named({"obj": "x"})
def is_tensor(x: object) -> bool:
    """Whether `x` is a Tensor."""
    return isinstance(x, Tensor)


@also_named({"dlpack": "source"})
def from_dlpack(
    source: object, *, device: PlaceLike | None = None, copy: bool | None = None
) -> Tensor:
    """A tensor on the memory of a NumPy array, a PyTorch tensor or a DLPack capsule.

    It copies if the source is read-only, `device` is another, or `copy` is true. If `copy` is
    false, the first two are errors. Autograd cannot see writes that are made through the source.
    """
    if copy is False and isinstance(source, np.ndarray) and not source.flags.writeable:
        raise BufferError("from_dlpack: a read-only array needs a copy")
    export = getattr(source, "__dlpack__", None)
    if export is not None:
        try:
            source = export(max_version=(1, 0))
        except TypeError:  # An exporter from before DLPack 1.0.
            source = export()
    tensor = _C.exchange.from_capsule(source)
    moved = tensor.to(None if device is None else _C.resolve_device(device))
    if moved is tensor:
        return _ops.assign(tensor) if copy else tensor
    if copy is False:
        raise BufferError(f"from_dlpack: moving the source to {device} needs a copy")
    return moved


def to_dlpack(x: Tensor) -> object:
    """A DLPack capsule on the tensor's memory, for consumers that do not call `__dlpack__`."""
    return x.__dlpack__()
