"""Mixed precision: casts by op, loss scaling and master weights."""

from oarlock import _left_out
from oarlock._functions.auto_cast import (
    auto_cast,
    autocast,
    get_autocast_cpu_dtype,
    get_autocast_dtype,
    is_autocast_enabled,
)
from oarlock.amp import debugging
from oarlock.amp._decorate import decorate, is_bfloat16_supported, is_float16_supported
from oarlock.amp._scaler import GradScaler

__all__ = [
    "GradScaler",
    "auto_cast",
    "autocast",
    "debugging",
    "decorate",
    "get_autocast_cpu_dtype",
    "get_autocast_dtype",
    "is_autocast_enabled",
    "is_bfloat16_supported",
    "is_float16_supported",
]

_left_out.explain_misses(__name__)
