"""PyTorch's ways to make a tensor from data. All of them end in `to_tensor`."""

from oarlock import _C, _ops
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._numpy import Array, np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import TensorData, from_dlpack, to_tensor
from oarlock._tensor.options import with_options

__all__ = [
    "BFloat16Tensor",
    "BoolTensor",
    "ByteTensor",
    "CharTensor",
    "DoubleTensor",
    "FloatTensor",
    "HalfTensor",
    "IntTensor",
    "LongTensor",
    "ShortTensor",
    "as_tensor",
    "asarray",
    "from_numpy",
]
# Nothing here is declared pure, so that converted code rewrites it and reaches its own `to_tensor`.


def as_tensor(
    data: TensorData,
    dtype: DTypeLike | None = None,
    device: PlaceLike | None = None,
    requires_grad: bool = False,
    pin_memory: bool = False,
) -> Tensor:
    """`to_tensor`, with PyTorch's names for the arguments. As in Paddle, it always copies."""
    tensor: Tensor = with_options(
        "as_tensor",
        to_tensor(data, dtype, device),
        requires_grad=requires_grad,
        pin_memory=pin_memory,
    )
    return tensor


def asarray(
    obj: TensorData,
    *,
    dtype: DTypeLike | None = None,
    device: PlaceLike | None = None,
    copy: bool | None = None,
    requires_grad: bool = False,
) -> Tensor:
    """`as_tensor`. If `copy` is false it shares the memory of a tensor or an array, or raises."""
    if copy is None or copy:
        return as_tensor(obj, dtype, device, requires_grad)
    if isinstance(obj, Tensor):
        shared = obj.detach()
    elif isinstance(obj, np.ndarray):
        shared = from_dlpack(obj, copy=False)
    else:
        raise ValueError("asarray: only a tensor or an array can be taken with no copy")
    is_converted = dtype is not None and as_dtype(dtype) is not shared.dtype
    if is_converted or (device is not None and _C.resolve_device(device) != shared.place):
        raise ValueError("asarray: another dtype or device needs a copy")
    return shared.requires_grad_(requires_grad)


def from_numpy(ndarray: Array) -> Tensor:
    """A copy of an array, as in Paddle. `from_dlpack` shares its memory."""
    if not isinstance(ndarray, np.ndarray):
        raise TypeError(f"from_numpy: expected an array, got {type(ndarray).__name__}")
    return to_tensor(ndarray)


class TypedConstructor:
    """Makes a tensor of one dtype: from data, or of sizes that are given as separate integers."""

    def __init__(self, dtype: DType) -> None:
        self._dtype = dtype

    def __call__(self, *given: TensorData, device: PlaceLike | None = None) -> Tensor:
        parts: tuple[object, ...] = given
        sizes = [each for each in parts if isinstance(each, int)]
        if len(sizes) == len(given):
            return _ops.empty(sizes or [0], self._dtype, device=device)
        if len(given) > 1:
            raise TypeError(f"expected integers or one piece of data, got {len(given)} arguments")
        return to_tensor(given[0], self._dtype, device)


BFloat16Tensor = TypedConstructor(DType.bfloat16)
BoolTensor = TypedConstructor(DType.bool)
ByteTensor = TypedConstructor(DType.uint8)
CharTensor = TypedConstructor(DType.int8)
DoubleTensor = TypedConstructor(DType.float64)
FloatTensor = TypedConstructor(DType.float32)
HalfTensor = TypedConstructor(DType.float16)
IntTensor = TypedConstructor(DType.int32)
LongTensor = TypedConstructor(DType.int64)
ShortTensor = TypedConstructor(DType.int16)
