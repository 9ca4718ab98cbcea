"""Switches that show where a program leaves the device. They apply to the whole process."""

from typing import Literal, TypeAlias

from oarlock._C import npu as _npu

SyncDebugMode: TypeAlias = Literal["off", "warn", "error"]
FallbackMode: TypeAlias = Literal["warn", "error"]

_SYNC_DEBUG_MODES: tuple[SyncDebugMode, ...] = ("off", "warn", "error")


def set_sync_debug_mode(mode: SyncDebugMode | Literal["default", 0, 1, 2]) -> None:
    """Sets what happens when the host has to wait for a device. PyTorch's spellings work too."""
    spellings = {"off": 0, "default": 0, "warn": 1, "error": 2, 0: 0, 1: 1, 2: 2}
    if not isinstance(mode, str | int) or mode not in spellings:
        raise ValueError(f"the sync debug mode is 'off', 'warn' or 'error', got {mode!r}")
    _npu.set_sync_debug_mode(spellings[mode])


def get_sync_debug_mode() -> SyncDebugMode:
    """What `set_sync_debug_mode` last set. It starts as "off"."""
    return _SYNC_DEBUG_MODES[_npu.sync_debug_mode()]


def set_cpu_fallback(mode: FallbackMode) -> None:
    """Sets whether a call with no NPU kernel runs on the CPU, warning once, or is an error."""
    if mode not in ("warn", "error"):
        raise ValueError(f"the CPU fallback mode is 'warn' or 'error', got {mode!r}")
    _npu.set_cpu_fallback_allowed(mode == "warn")


def get_cpu_fallback() -> FallbackMode:
    """What `set_cpu_fallback` last set. It starts as "warn"."""
    return "warn" if _npu.cpu_fallback_allowed() else "error"


def cpu_fallback_counts() -> dict[str, int]:
    """How often each kernel has run on the CPU in place of a device."""
    return _npu.cpu_fallback_counts()


def reset_cpu_fallback_counts() -> None:
    """Forgets the counts, so that each kernel warns again."""
    _npu.reset_cpu_fallback_counts()
