"""What happens to a name that a module lacks: it is loaded late, or the error says what to use.

This is installed from outside, so type checkers still reject unknown attributes. The tables are
imported at the first miss.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import sys
from collections.abc import Callable
from importlib.machinery import ModuleSpec
from types import ModuleType

_LOADED_AT_FIRST_USE = [
    "oarlock.amp",
    "oarlock.distributed",
    "oarlock.io",
    "oarlock.linalg",
    "oarlock.metric",
    "oarlock.onnx",
    "oarlock.profiler",
    "oarlock.quantization",
    "oarlock.testing",
]
_WATCHED = ("", *".autograd .device .jit .nn .nn.functional .optimizer .sparse .static".split())


def _attribute(module: str, own_getattr: Callable[[str], object] | None, name: str) -> object:
    if own_getattr:
        with contextlib.suppress(AttributeError):
            return own_getattr(name)
    path, message = f"{module}.{name}", f"module {module!r} has no attribute {name!r}"
    if not name.startswith("_"):
        from oarlock import _deep_paths, _left_out

        if path in _LOADED_AT_FIRST_USE or path in _deep_paths.MODULES:
            return importlib.import_module(path)
        if path == "oarlock.DataParallel":
            return importlib.import_module("oarlock.distributed").DataParallel
        message = _left_out.explanation(path) or message
    raise AttributeError(message)


class _Importer:
    """Asked only for a module that is in no file."""

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if not name.startswith("oarlock."):
            return None
        from oarlock import _deep_paths, _left_out

        if name in _deep_paths.MODULES:
            return ModuleSpec(name, self, is_package=True)  # type: ignore[arg-type]
        if explanation := _left_out.explanation(name):
            raise ModuleNotFoundError(explanation)  # With a `name`, `from ... import` hides it.
        return None

    def create_module(self, spec: ModuleSpec) -> ModuleType | None:
        from oarlock import _deep_paths

        return _deep_paths.TensorModule(spec.name) if spec.name == "oarlock.tensor" else None

    def exec_module(self, module: ModuleType) -> None:
        from oarlock import _deep_paths

        vars(module).update(_deep_paths.contents(module.__name__))
        _watch(module)


def _watch(module: ModuleType) -> None:
    own_getattr = vars(module).get("__getattr__")
    vars(module)["__getattr__"] = functools.partial(_attribute, module.__name__, own_getattr)
    vars(module).setdefault("__path__", [])  # Only a package's submodules are looked for.


def install() -> None:
    for suffix in _WATCHED:
        _watch(sys.modules[f"oarlock{suffix}"])
    sys.meta_path.append(_Importer())
