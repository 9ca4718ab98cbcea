"""Devices, and the one on which a thread creates tensors."""

import functools
from typing import TypeAlias

from oarlock import _C
from oarlock._guard import Guard

__pure__ = True


class Place:
    """A device: `Place("cpu")`, `Place("npu:1")`. It prints as its name, and equals it."""

    __slots__ = ("_name",)

    def __init__(self, name: "PlaceLike") -> None:
        self._name = _C.canonical_device(name)

    @staticmethod
    @functools.cache
    def _named(name: str) -> "Place":
        return Place(name)

    @property
    def type(self) -> str:
        """The name without its index: `cpu` or `npu`."""
        return self._name.partition(":")[0]

    @property
    def index(self) -> int | None:
        """None for the CPU, and for a name such as "npu" that means the current device."""
        number = self._name.partition(":")[2]
        return int(number) if number else None

    def is_cpu_place(self) -> bool:
        return self.type == "cpu"

    def is_custom_place(self) -> bool:
        """Whether it is an NPU, which Paddle counts among its custom devices."""
        return self.type == "npu"

    def is_gpu_place(self) -> bool:
        """False: a place is the CPU or an NPU."""
        return False

    is_cuda_pinned_place = is_ipu_place = is_xpu_pinned_place = is_xpu_place = is_gpu_place

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Place({self._name})"

    def __eq__(self, other: object) -> bool:
        return self._name == str(other) if isinstance(other, Place | str) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._name)

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Place, (self._name,)


PlaceLike: TypeAlias = Place | str

_C.register_place_class(Place)


def CPUPlace() -> Place:
    """`Place("cpu")`, as Paddle spells it."""
    return Place("cpu")


def set_device(device: PlaceLike) -> Place:
    """Makes this thread create its tensors on `device`. Every thread starts with the CPU."""
    _C.guards.DEFAULT_DEVICE.set(device)
    return _C.default_device()


def get_device() -> str:
    """The name of the device on which this thread creates tensors."""
    return str(_C.default_device())


class device_guard(Guard, usual_type=str):
    """A scope, or a decorator, in which tensors are created on `device`."""

    _switch = _C.guards.DEFAULT_DEVICE

    def __init__(self, device: PlaceLike) -> None:
        self._value = str(Place(device))
