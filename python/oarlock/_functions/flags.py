"""Those of Paddle's flags that have an effect here."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from oarlock import _C

if TYPE_CHECKING:
    from oarlock._functions.nan_check import Checker

__all__ = ["get_flags", "set_flags"]

CHECK = "FLAGS_check_nan_inf"
LEVEL = "FLAGS_check_nan_inf_level"  # 0 raises, and 1 prints.

_values: dict[str, bool | int] = {CHECK: False, LEVEL: 0}
_WORDS = {"0": 0, "1": 1, "false": 0, "true": 1}


def set_flags(flags: Mapping[str, bool | str | float]) -> None:
    """Sets flags for the whole process.

    With "FLAGS_check_nan_inf", the first op that makes a NaN or an infinity raises RuntimeError.
    If "FLAGS_check_nan_inf_level" is 1, each such op prints that message instead.
    """
    if not isinstance(flags, Mapping):
        raise TypeError(f"set_flags takes a dict, got {type(flags).__name__}")
    values = _values | {_known(name): _zero_or_one(name, value) for name, value in flags.items()}
    from oarlock._functions.nan_check import Checker

    _values.update(values)
    set_checker(Checker(raises=values[LEVEL] == 0) if values[CHECK] else None)


def get_flags(flags: str | Sequence[str]) -> dict[str, bool | int]:
    """The values of one flag or several, by name."""
    return {name: _values[_known(name)] for name in ([flags] if isinstance(flags, str) else flags)}


def set_checker(checker: Checker | None) -> None:
    _C.observers.set_checker(checker)
    _values[CHECK] = checker is not None
    if checker is not None:
        _values[LEVEL] = int(not checker.raises)


def _known(name: str) -> str:
    if name not in _values:
        raise ValueError(f"{name!r} would have no effect here. The flags are {', '.join(_values)}")
    return name


def _zero_or_one(name: str, value: object) -> int:
    number = _WORDS.get(str(value).lower())
    if number is None:
        raise ValueError(f"{name} must be 0 or 1, got {value!r}")
    return number


if _from_environment := {name: os.environ[name] for name in _values if os.environ.get(name)}:
    set_flags(_from_environment)
