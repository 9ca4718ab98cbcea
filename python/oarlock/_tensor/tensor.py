"""The Tensor class. Methods that are ops come from the YAML, through `TensorOps`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, Never, Self, TypeAlias, TypeVar, cast, overload

from oarlock import _C, _ops
from oarlock._device import Place, PlaceLike
from oarlock._dtype import DType, DTypeLike, as_dtype, numpy_stand_in
from oarlock._generated.tensor import TensorOps
from oarlock._numpy import Array, NumpyDType, np

if TYPE_CHECKING:
    from oarlock._tensor_methods import AttachedMethods as _Base
else:
    _Base = TensorOps

__pure__ = True

# The rank decides how deep it is, and types do not know the rank.
NestedList: TypeAlias = list[Any] | Any

_DLPACK_CPU = (1, 0)

_Value = TypeVar("_Value")


class _UnlessAssigned(Generic[_Value]):
    """A property that gives way to a value assigned to the tensor, as a parameter's name is."""

    def __init__(self, read: Callable[[Tensor], _Value]) -> None:
        self._read = read
        self.__doc__ = read.__doc__

    def __get__(self, tensor: Tensor | None, owner: type | None = None) -> _Value:
        return cast(_Value, self) if tensor is None else self._read(tensor)


class GradNode:
    """What a tensor's `grad_fn` is: the step at which its gradient arrives."""

    def __init__(self, op: str) -> None:
        self._op = op

    def name(self) -> str:
        """That of the recorded op, or "leaf"."""
        return self._op

    def __repr__(self) -> str:
        return f"<GradNode {self._op}>"


class Tensor(_Base):
    """An array on a device, which can record what is computed from it. Make one with `to_tensor`.

    `Tensor(other)` is another object for the same tensor, for subclasses to start from.
    """

    __module__ = "oarlock"
    __array_priority__ = 1000  # So that `array + tensor` is a tensor.

    persistable = False  # Nothing reads it: `register_buffer` says what a `state_dict` holds.

    @_UnlessAssigned
    def name(self) -> str:
        _C.tracing.announce_read(self, "the name of a tensor that was given none")
        return f"tensor_{id(self)}"

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self.shape)

    @property
    def T(self) -> Tensor:
        """A view with the axes in reverse order."""
        return _ops.transpose(self, range(self.ndim)[::-1])

    @property
    def mT(self) -> Tensor:
        """A view with the last two axes exchanged."""
        return self.swapaxes(-2, -1)

    @property
    def data(self) -> Tensor:
        """`detach()`. Assigning a tensor of this shape, dtype and place writes it, unrecorded."""
        return self.detach()

    @data.setter
    def data(self, value: Tensor) -> None:
        if not isinstance(value, Tensor):
            raise TypeError(f"data: expected a Tensor, got {type(value).__name__}")
        if value.dtype is not self.dtype or value.place != self.place:
            raise TypeError(
                f"data: expected {self.dtype.name} on {self.place}, got {value.dtype.name} on "
                f"{value.place}. Layer.to converts and moves parameters"
            )
        self.set_value(value)

    @property
    def device(self) -> Place:
        """`place`, under PyTorch's name."""
        return self.place

    @device.setter
    def device(self, device: Never) -> None:
        raise AttributeError("Tensor.device cannot be assigned. Use x = x.to(device)")

    @property  # Converted code reads it, and would not notice a value assigned later.
    def itemsize(self) -> int:
        """The size of one element, in bytes."""
        return self.dtype.itemsize

    @_UnlessAssigned
    def offset(self) -> int:
        """How many bytes into its memory the first element lies."""
        _C.tracing.announce_read(self, "offset")
        return self._offset

    @_UnlessAssigned
    def inplace_version(self) -> int:
        """How many times its memory was written in place."""
        _C.tracing.announce_read(self, "inplace_version")
        return self._version

    @property
    def requires_grad(self) -> bool:
        """The negation of `stop_gradient`."""
        return self.stop_gradient ^ True  # Unlike `not`, this takes a traced flag.

    @requires_grad.setter
    def requires_grad(self, required: bool) -> None:
        if not isinstance(required, bool):
            raise TypeError(f"requires_grad must be a bool, got {type(required).__name__}")
        self.stop_gradient = not required

    @property
    def grad_(self) -> Tensor | None:
        """`grad`."""
        return self.grad

    @grad_.setter
    def grad_(self, gradient: Tensor | None) -> None:
        self.grad = gradient

    @_UnlessAssigned
    def grad_fn(self) -> GradNode | None:
        """None unless it requires a gradient."""
        _C.tracing.announce_read(self, "grad_fn")
        return None if self.stop_gradient else GradNode(self._producer or "leaf")

    def requires_grad_(self, requires_grad: bool = True) -> Self:
        """Sets `requires_grad`."""
        self.requires_grad = requires_grad
        return self

    def detach_(self) -> Self:
        """Sets `stop_gradient`, which forgets how this tensor was computed."""
        return self.requires_grad_(False)

    def gradient(self) -> Array | None:
        """`grad` as a NumPy array."""
        return None if self.grad is None else self.grad.numpy()

    def dim(self) -> int:
        """The number of axes."""
        return self.ndim

    ndimension = dim

    @overload
    def stride(self, dim: None = None) -> list[int]: ...
    @overload
    def stride(self, dim: int) -> int: ...
    def stride(self, dim: int | None = None) -> list[int] | int:
        """`strides`, or that of one axis."""
        _C.tracing.announce_read(self, "stride")
        if dim is not None and not -self.ndim <= dim < self.ndim:
            raise IndexError(f"stride: axis {dim} is out of range for the shape {self.shape}")
        return self.strides if dim is None else self.strides[dim]

    def get_strides(self) -> list[int]:
        """`strides`."""
        return self.stride()

    def data_ptr(self) -> int:
        """The address of the first element, on its device."""
        _C.tracing.announce_read(self, "data_ptr")
        return self._address

    def get_device(self) -> int:
        """The index of its device, or -1 for the CPU."""
        index = self.place.index
        return -1 if index is None else index

    def is_dist(self) -> bool:
        """False: no tensor is spread over processes."""
        return False

    def element_size(self) -> int:
        """The size of one element, in bytes."""
        return self.dtype.itemsize

    def is_contiguous(self) -> bool:
        """Whether the elements lie in row-major order, without gaps."""
        return self._is_contiguous

    def contiguous(self) -> Tensor:
        """A view of this tensor if it is contiguous, and otherwise a copy that is."""
        return _ops.as_contiguous(self)

    def is_floating_point(self) -> bool:
        return self.dtype.is_floating

    def is_integer(self) -> bool:
        """Whether the dtype is an integer one, which bool is not."""
        return self.dtype._traits["is_integer"]

    def to(
        self,
        device: PlaceLike | DTypeLike | Tensor | None = None,
        dtype: DTypeLike | None = None,
        blocking: bool | None = None,
    ) -> Tensor:
        """This tensor on `device` and of `dtype`; itself if it is so already.

        The first argument may also be a dtype, or a tensor to match. Gradients flow back through
        the copy. A copy to or from the host always blocks.
        """
        if isinstance(device, Tensor):
            return self.to(device.place, dtype or device.dtype)
        if not isinstance(device, Place | str | None) or device in DType.__members__:
            if dtype is not None:
                raise TypeError(f"to: expected a device before the dtype, got {device!r}")
            return self.to(None, cast(DTypeLike, device))
        result = self
        if device is not None and _C.resolve_device(device) != self.place:
            result = _ops.copy_to(result, device)
        if dtype is not None and as_dtype(dtype) is not self.dtype:
            result = _ops.cast(result, dtype)
        return result

    def cpu(self) -> Tensor:
        """This tensor on the CPU."""
        return self.to("cpu")

    def numpy(self) -> Array:
        """A copy as a NumPy array; bfloat16 becomes float32. `np.from_dlpack` shares instead."""
        _C.tracing.announce_read(self, "numpy")
        dtype = numpy_stand_in(self.dtype)
        array = np.empty(self._known_shape(), dtype.name)
        _C.exchange.read_into(array, self, dtype)
        return array

    def tolist(self) -> NestedList:
        """The elements as nested lists of Python numbers."""
        _C.tracing.announce_read(self, "tolist")
        elements: NestedList = self.numpy().tolist()
        return elements

    def _rebind(self, other: Tensor) -> None:
        """Makes this very tensor view the memory of `other`, as moving a layer needs."""
        _C.tracing.announce_read(self, "rebind")
        _C.exchange.rebind(self, other)

    def _known_shape(self) -> list[int]:
        if self._is_placeholder:
            raise RuntimeError("this tensor has no data; was it made while a function was traced?")
        return [size for size in self._static_shape if size is not None]

    def _bytes(self) -> bytes:
        """The elements in row-major order, as `_C.exchange.from_bytes` takes them."""
        _C.tracing.announce_read(self, "numpy")
        raw = np.empty(self._known_shape(), f"V{self.dtype.itemsize}")
        _C.exchange.read_into(raw, self, self.dtype)
        return raw.tobytes()

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a 0-d tensor has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        return (self[row] for row in range(len(self)))

    def __contains__(self, value: Tensor | float) -> bool:
        return bool(_ops.any(self == value))

    def __pos__(self) -> Self:
        return self

    def __array__(self, dtype: NumpyDType | None = None, copy: bool | None = None) -> Array:
        if copy is False:
            raise ValueError("converting a tensor copies it; np.from_dlpack shares its memory")
        return np.asarray(self.numpy(), dtype)

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        _C.tracing.announce_read(self, "dlpack")
        if not self.stop_gradient and not copy:
            raise BufferError("autograd cannot see writes to shared memory; export x.detach()")
        if dl_device is not None and tuple(dl_device) != _DLPACK_CPU:
            raise BufferError(f"a tensor is exported to the host only, not to {dl_device}")
        self.__dlpack_device__()
        exported = _ops.assign(self.detach()) if copy else self
        return _C.exchange.to_capsule(exported, max_version is not None and max_version[0] >= 1)

    def __dlpack_device__(self) -> tuple[int, int]:
        if self.place != "cpu":
            raise BufferError(f"only host memory can be shared; this tensor is on {self.place}")
        return _DLPACK_CPU

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)


_C.register_tensor_class(Tensor)
