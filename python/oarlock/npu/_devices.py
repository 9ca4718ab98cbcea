"""Counting, choosing and waiting for NPUs."""

import os
from dataclasses import dataclass
from typing import SupportsIndex, TypeAlias

from oarlock._C import guards as _guards
from oarlock._C import npu as _npu
from oarlock._device import Place
from oarlock._guard import Guard
from oarlock._tensor import Tensor

__pure__ = ["device_count", "is_available", "is_simulated", "synchronize"]

DeviceLike: TypeAlias = SupportsIndex | str | Place


def index_of(device: DeviceLike | None) -> int:
    """The index of an NPU that exists. None and "npu" mean the current one."""
    return _guards.npu_index(device)


@dataclass(frozen=True)
class DriverInfo:
    """What the search for CANN found.

    `problem` says why there is no device, if there is none. `operator_problems` says why ops would
    fall back or fail, such as an operator library that could not be loaded.
    """

    found: bool
    simulated: bool
    library: str
    version: str
    searched: tuple[str, ...]
    problem: str
    operator_problems: str = ""

    def __str__(self) -> str:
        if not self.found:
            return "\n  looked for ".join([f"NPU: {self.problem}", *self.searched])
        kind = "the simulator" if self.simulated else f"CANN {self.version or '(unknown version)'}"
        problems = filter(None, [self.problem, self.operator_problems])
        return "\n  ".join([f"NPU: {kind}, from {self.library}", *problems])


def driver_info() -> DriverInfo:
    """Looks for CANN, without initialising it or raising."""
    found, simulated, library, version, searched, problem, operator_problems = _npu.driver_info()
    return DriverInfo(
        found=found,
        simulated=simulated,
        library=os.fsdecode(library),
        version=version.decode(errors="replace"),
        searched=tuple(map(os.fsdecode, searched)),
        problem=problem.decode(errors="replace"),
        operator_problems=operator_problems.decode(errors="replace"),
    )


def device_count() -> int:
    """The number of NPUs, which is 0 without a driver. Asking does not start CANN."""
    return _npu.device_count()


def is_available() -> bool:
    """Whether there is an NPU, real or simulated."""
    return device_count() > 0


def is_simulated() -> bool:
    """Whether the devices are the simulator's, which `OARLOCK_NPU_SIMULATOR=N` selects."""
    return _npu.is_simulated()


def init() -> None:
    """Initialises CANN now. Otherwise the first use of a device does."""
    _npu.initialize()


def is_initialized() -> bool:
    """Whether CANN has been initialised, after which a forked child cannot use it."""
    return _npu.is_initialized()


def get_device_name(device: DeviceLike | None = None) -> str:
    """The chip's name, such as "Ascend910B4"."""
    return _npu.device_name(index_of(device))


def current_device() -> int:
    """The NPU that "npu" means on this thread. Every thread starts with 0."""
    return index_of(None)


def set_device(device: DeviceLike) -> None:
    """Makes an NPU current on this thread. `oarlock.set_device` chooses where tensors are made."""
    if device is None:
        raise TypeError("set_device needs a device, got None")
    index = index_of(device)
    _guards.NPU.set(index)
    _npu.set_device(index)  # It opens the device even if that was current already.


def synchronize(device: DeviceLike | None = None) -> None:
    """Waits for the work of all of a device's streams."""
    _npu.synchronize(index_of(device))


class device(Guard, usual_type=int):
    """A scope, or a decorator, in which an NPU is current. With None it does nothing."""

    _switch = _guards.NPU

    def __init__(self, device: DeviceLike | None) -> None:
        self._value = device


class device_of(device):
    """`device` for the NPU that holds a tensor. For a tensor elsewhere it does nothing."""

    def __init__(self, tensor: Tensor) -> None:
        if not isinstance(tensor, Tensor):
            raise TypeError(f"device_of takes a tensor, got {type(tensor).__name__}")
        place = tensor.place
        self._value = place.index if place.type == "npu" else None
