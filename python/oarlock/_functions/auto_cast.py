"""The guard of mixed precision. python/ext/precision.cc does its casts."""

import functools
from collections.abc import Iterable
from typing import Literal, NamedTuple

from oarlock import _C
from oarlock._device import PlaceLike
from oarlock._dtype import DType, DTypeLike, as_dtype
from oarlock._guard import Guard
from oarlock._ranges import one_of

__all__ = ["autocast", "get_autocast_cpu_dtype", "get_autocast_dtype", "is_autocast_enabled"]
__pure__ = True

Policy = _C.precision.Policy


class AutoCastRules(NamedTuple):
    """Entering a guard hashes it, and must run no Python, so it holds no enum."""

    dtype: str
    level: str
    promotes: bool
    half_ops: frozenset[str]
    float32_ops: frozenset[str]

    @property
    def keeps_float32(self) -> bool:
        """Whether `amp : float32` in an op's entry counts."""
        return self.level != "O2"

    @property
    def otherwise(self) -> Policy:
        """For the ops whose entries do not decide."""
        if self.level == "OD":
            return Policy.FLOAT32
        return Policy.HALF if self.level == "O2" and not self.promotes else Policy.WIDEST


class Casting(Guard):
    """Takes `AutoCastRules`, or None for no casts."""

    _switch = _C.guards.AUTO_CAST


class auto_cast(Casting):
    """A scope, or a decorator, in which ops cast their floating tensors as their entries say.

    Products and convolutions run in `dtype`. At `level` "O1" losses, norms, sums and the like run
    in float32, and other ops in the widest dtype that they are given. "O2" treats the second group
    as the third, or without `use_promote` runs both in `dtype`. "OD" runs both in float32, and "O0"
    casts nothing. The lists name ops that are to run in `dtype`, and in float32.
    """

    def __init__(
        self,
        enable: bool = True,
        custom_white_list: Iterable[str] | None = None,
        custom_black_list: Iterable[str] | None = None,
        level: Literal["O0", "OD", "O1", "O2"] = "O1",
        dtype: DTypeLike = "float16",
        use_promote: bool = True,
    ) -> None:
        self._value = None
        if enable:
            white, black = _names(custom_white_list), _names(custom_black_list)
            self._value = _rules(level, half_dtype(dtype), bool(use_promote), white, black)


def half_dtype(dtype: DTypeLike) -> DType:
    found = as_dtype(dtype)
    if found is not DType.float16 and found is not DType.bfloat16:
        raise ValueError(f"mixed precision needs float16 or bfloat16, got {found.name}")
    return found


def _names(ops: Iterable[str] | None) -> frozenset[str]:
    if isinstance(ops, str):
        raise TypeError(f"auto_cast takes a list of ops' names, got the string {ops!r}")
    return frozenset(ops or ())


@functools.lru_cache(maxsize=64)
def _rules(
    level: str, dtype: DType, promotes: bool, white: frozenset[str], black: frozenset[str]
) -> AutoCastRules | None:
    level = one_of("level", str(level).upper(), "O0", "OD", "O1", "O2")
    if level == "O0":
        return None
    half_ops, float32_ops = _castable_ops(white), _castable_ops(black)
    if both := half_ops & float32_ops:
        raise ValueError(f"both custom lists name {', '.join(sorted(both))}")
    return AutoCastRules(dtype.name, level, promotes, half_ops, float32_ops)


def _castable_ops(names: frozenset[str]) -> frozenset[str]:
    if not names:
        return names
    from oarlock._functions.op_names import table_names

    ops = table_names(names)
    for op in ops:
        if any(output["writes"] is not None for output in _C.tracing.op_schema(op)["outputs"]):
            raise ValueError(f"auto_cast cannot cast for {op}, which writes in place")
    return ops


def autocast(
    device_type: str | None,
    dtype: DTypeLike = "float16",
    enabled: bool = True,
    cache_enabled: bool = True,
) -> auto_cast:
    """`amp.auto_cast` as PyTorch spells it. As in Paddle, it covers every device.

    No cast is cached, so `cache_enabled` changes nothing.
    """
    if not isinstance(device_type, str | None):
        raise TypeError(f"autocast takes the type of a device first, got {device_type!r}")
    return auto_cast(enabled, dtype=dtype)


def is_autocast_enabled(device_type: PlaceLike | None = None) -> bool:
    """Whether `auto_cast` is casting, which it does on every device or on none."""
    return _C.precision.auto_cast_rules() is not None


def get_autocast_dtype(device_type: PlaceLike | None = None) -> str:
    """The name of the half dtype of `auto_cast`. Outside it, "float16"."""
    rules = _C.precision.auto_cast_rules()
    return "float16" if rules is None else rules.dtype


get_autocast_cpu_dtype = get_autocast_dtype
