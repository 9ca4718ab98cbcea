"""Whether two traces have left the same program, and the same Python work around it."""

from __future__ import annotations

import collections
import dataclasses
import functools
import gc
from types import CellType, FunctionType, MethodType
from typing import Any

import numpy as np

from oarlock import _C
from oarlock.jit._ir import Block, Value
from oarlock.jit._tracing.outside.likeness import array_fingerprint
from oarlock.jit._tracing.program.sites import Site
from oarlock.jit._tracing.values import objects

_TRANSPARENT = (FunctionType, CellType, MethodType, functools.partial, slice)


def are_alike(first: object, second: object) -> bool:
    """Their values of the program must correspond one to one, and all else must be equal."""
    pending: list[tuple[Any, Any]] = [(first, second)]
    met: dict[tuple[int, int], object] = {}
    partners: dict[Value, Value] = {}
    while pending:
        a, b = pair = pending.pop()
        if objects.same(a, b) or (id(a), id(b)) in met:
            continue
        met[id(a), id(b)] = pair
        if type(a) is not type(b):
            return False
        if isinstance(a, Value):
            if partners.setdefault(a, b) is not b or partners.setdefault(b, a) is not a:
                return False
            continue
        ours, theirs = _parts_of(a), _parts_of(b)
        if ours is None or theirs is None or len(ours) != len(theirs):
            return False
        pending += zip(ours, theirs, strict=True)
    return True


def _parts_of(value: Any) -> list[object] | None:
    """None for a value that only itself is like. Ticks are left out, since any read takes one."""
    cls = type(value)
    if cls in _TRANSPARENT:
        return gc.get_referents(value)
    if cls is _C.training.FusedStep:  # It follows from the optimizer beside it.
        return []
    if objects.is_spelt(value):
        return [repr(value)]
    if objects.is_constant(value):
        return None
    if objects.is_tensor(value):
        return [value.dtype, value.place, value.numpy()]
    if cls is np.ndarray:
        return [array_fingerprint(value)]
    if isinstance(value, Block):
        return [value.params, value.nodes, value.results]
    if isinstance(value, BaseException):
        return [value.args, vars(value), value.__cause__]
    if (contents := objects.contents_of(value)) is not None:
        limit = value.maxlen if isinstance(value, collections.deque) else None
        return [*contents.values(), *contents.fields, limit]
    if isinstance(value, tuple):
        return list(value)
    if dataclasses.is_dataclass(value):
        value = dataclasses.replace(value, tick=0) if type(value) is Site else value
        return [getattr(value, field.name) for field in dataclasses.fields(value)]
    if objects.is_written_in_python(cls) and hasattr(value, "__dict__"):
        return [{name: part for name, part in vars(value).items() if name != "_tick"}]
    return None
