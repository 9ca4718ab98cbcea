"""Turns Python functions and layers into programs that C++ runs. See docs/to-static.md."""

from oarlock.jit._emitting import emit, on_emit
from oarlock.jit._errors import ConversionError, ConversionWarning
from oarlock.jit._input_spec import InputSpec
from oarlock.jit._saved import TranslatedLayer, load, save
from oarlock.jit._state import State
from oarlock.jit._static_function import StaticFunction, not_to_static, to_static
from oarlock.jit._switch import (
    ProgramTranslator,
    check_to_static_guard,
    enable_to_static,
    enable_to_static_guard,
    in_to_static_mode,
)

__all__ = [
    "ConversionError",
    "ConversionWarning",
    "InputSpec",
    "ProgramTranslator",
    "State",
    "StaticFunction",
    "TranslatedLayer",
    "check_to_static_guard",
    "emit",
    "enable_to_static",
    "enable_to_static_guard",
    "in_to_static_mode",
    "load",
    "not_to_static",
    "on_emit",
    "save",
    "to_static",
]
