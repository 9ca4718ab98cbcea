"""Which devices there are, and how to add a kind. `oarlock.npu` has the rest."""

import os as _os

from oarlock import _C
from oarlock import npu as _npu
from oarlock._device import Place, PlaceLike, device_guard, get_device, set_device

__all__ = [
    "device_guard",
    "get_all_custom_device_type",
    "get_available_device",
    "get_device",
    "is_compiled_with_cinn",
    "is_compiled_with_cuda",
    "is_compiled_with_custom_device",
    "is_compiled_with_distribute",
    "is_compiled_with_ipu",
    "is_compiled_with_rocm",
    "is_compiled_with_xpu",
    "load_backend",
    "set_device",
    "synchronize",
]
__pure__ = True

_backend_paths: list[str] = []  # For a process that has to load the same back ends.


def load_backend(path: str | _os.PathLike[str]) -> None:
    """Loads a shared library that registers a back end, or kernels for one.

    Raises `ImportError` if it was built for another oarlock, before any of its code runs, or if it
    registers a kernel that no op would call.
    """
    absolute = _os.path.abspath(path)
    _C.load_library(absolute)
    if absolute not in _backend_paths:
        _backend_paths.append(absolute)


def is_compiled_with_cuda() -> bool:
    """False: no build of oarlock has CUDA, ROCm, XPU, IPU or CINN."""
    return False


is_compiled_with_cinn = is_compiled_with_ipu = is_compiled_with_cuda
is_compiled_with_rocm = is_compiled_with_xpu = is_compiled_with_cuda


def is_compiled_with_distribute() -> bool:
    """True: every build has `oarlock.distributed`. A job of several ranks also needs MPI."""
    return True


def is_compiled_with_custom_device(device_type: str) -> bool:
    """Whether `device_type` is "npu" and there is one, so that `set_device` would take it."""
    return device_type in get_all_custom_device_type()


def get_all_custom_device_type() -> list[str]:
    """`["npu"]` if there is one, real or simulated, and otherwise `[]`."""
    return ["npu"] if _npu.is_available() else []


def get_available_device() -> list[str]:
    """The name of each NPU, or of the CPU if there is none."""
    return [f"npu:{index}" for index in range(_npu.device_count())] or ["cpu"]


def synchronize(device: PlaceLike | None = None) -> None:
    """Waits for the work of `device`, or of the default one. The CPU never has any pending."""
    place = Place(get_device() if device is None else device)
    if not place.is_cpu_place():
        _npu.synchronize(place)
