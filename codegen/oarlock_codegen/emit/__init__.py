"""Emitters. Each part is a module here with `emit(library, options) -> Files`."""

import importlib
from collections.abc import Iterable

from ..model import Library
from .files import Files, Options

# These read no backward entry, so they can be generated from the forward files alone.
FORWARD_PARTS = ("forward_api", "forward_table", "bindings", "stubs", "package", "reference")
PARTS = (
    *FORWARD_PARTS,
    "backward_api_base",
    "backward_api",
    "dygraph_functions",
    "dygraph_grad_functions",
    "recording_table",
)


def emit(library: Library, options: Options, parts: Iterable[str] = PARTS) -> Files:
    files: Files = {}
    for part in parts:
        files.update(importlib.import_module(f".{part}", __name__).emit(library, options))
    return files
