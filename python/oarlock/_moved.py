"""Modules that stored pickles name, and where their contents are found."""

import functools
import pkgutil
import sys
from types import ModuleType

_TOP = ("oarlock", "oarlock:Tensor")
_FUNCTIONAL = ("oarlock.nn.functional",)

_HOMES = {
    "oarlock._creation": _TOP,
    "oarlock._factories": _TOP,
    "oarlock._io": _TOP,
    "oarlock._layer_ops": _FUNCTIONAL,
    "oarlock._layer_ops._batch_norm": _FUNCTIONAL,
    "oarlock._layer_ops._convolution": _FUNCTIONAL,
    "oarlock._layer_ops._dropout": _FUNCTIONAL,
    "oarlock._layer_ops._padding": _FUNCTIONAL,
    "oarlock._layer_ops._pooling": _FUNCTIONAL,
    "oarlock._indexing": ("oarlock._tensor.indexing",),
    "oarlock._manipulation": _TOP,
    "oarlock._math": _TOP,
    "oarlock._pickling": ("oarlock._tensor.pickling",),
    "oarlock._printing": ("oarlock._tensor.printing",),
    "oarlock._random": _TOP,
    "oarlock._threads": _TOP,
    "oarlock.nn._losses": _FUNCTIONAL,
    "oarlock.nn._similarity": _FUNCTIONAL,
    "oarlock.nn.functional._directions": _FUNCTIONAL,
}


def _find(module: str, name: str) -> object:
    if not name.startswith("__"):  # Such as `__path__`, which would make it pass for a package.
        for home in map(pkgutil.resolve_name, _HOMES[module]):
            if hasattr(home, name):
                return getattr(home, name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


def install() -> None:
    for name in _HOMES:
        sys.modules[name] = module = ModuleType(name)
        vars(module)["__getattr__"] = functools.partial(_find, name)
