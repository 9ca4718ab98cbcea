"""Emitters. Each part is a module here with `emit(library, options) -> Files`."""

import importlib
from collections.abc import Sequence
from functools import partial

from ..model import Library
from . import _background
from .files import Files, Options

# These read no backward entry, so they can be generated from the forward files alone.
FORWARD_CC_PARTS = (
    "forward_api",
    "forward_formulas",
    "forward_table",
    "kernel_table",
    "npu_kernels",
)
BACKWARD_CC_PARTS = (
    "backward_api_base",
    "backward_api",
    "backward_formulas",
    "backward_kernel_table",
    "backward_npu_kernels",
    "dygraph_functions",
    "dygraph_grad_functions",
    "recording_table",
)
PYTHON_PARTS = ("bindings", "stubs", "package")
FORWARD_PARTS = (*FORWARD_CC_PARTS, *PYTHON_PARTS, "reference")
PARTS = (*FORWARD_PARTS, *BACKWARD_CC_PARTS)

# About half of the work. A second process does it, for a library that is large enough to gain.
_BACKGROUND_PARTS = {
    "bindings",
    "stubs",
    "reference",
    "dygraph_functions",
    "dygraph_grad_functions",
}
_LARGE_LIBRARY = 400


def emit(library: Library, options: Options, parts: Sequence[str] = PARTS) -> Files:
    here = [part for part in parts if part not in _BACKGROUND_PARTS]
    there = [part for part in parts if part in _BACKGROUND_PARTS]
    if here and there and len(library.ops) >= _LARGE_LIBRARY and _background.can_fork():
        return _background.both(*(partial(_emit, library, options, half) for half in (here, there)))
    return _emit(library, options, parts)


def _emit(library: Library, options: Options, parts: Sequence[str]) -> Files:
    files: Files = {}
    for part in parts:
        files.update(importlib.import_module(f".{part}", __name__).emit(library, options))
    return files
