"""What an op computes, as nodes. Where its results lie in memory is left to calls.py."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._input_spec import map_leaves
from oarlock.onnx._export.graph import Graph, Term, UnsupportedError
from oarlock.onnx._export.ops import (
    creation,
    elementwise,
    formulas,
    indexing,
    layers,
    losses,
    reductions,
    shapes,
    windows,
)
from oarlock.onnx._export.ops.mapping import (
    NoShortcutError,
    Table,
    built_in,
    is_op,
    may_vary,
    schema_of,
    stand_in,
)

_TABLE: Table = {
    built_in(name): mapping
    for module in (creation, elementwise, indexing, layers, losses, reductions, shapes, windows)
    for name, mapping in module.TABLE.items()
}


def _mapping_of(kind: str) -> Callable[..., Any]:
    if kind in _TABLE:
        return _TABLE[kind]
    if schema_of(kind)["formula"] is not None:
        return functools.partial(formulas.apply, kind)
    plain = kind.removesuffix("_")
    if plain != kind and is_op(plain) and _names_of(plain) == _names_of(kind):
        return _mapping_of(plain)
    raise NoShortcutError


def _names_of(kind: str) -> list[str]:
    return [argument["name"] for argument in schema_of(kind)["arguments"]]


def apply(kind: str, arguments: list[Any], graph: Graph) -> list[Any]:
    """One result for each output. Those that the op writes in place are only computed."""
    mapping, stand_ins = _mapping_of(kind), []
    for value, declared in zip(arguments, schema_of(kind)["arguments"], strict=True):
        is_number = not declared["type"].startswith("TENSOR")
        entries = value if isinstance(value, list) else [value]
        if is_number and Term in map(type, entries) and not _may_vary(mapping, declared["name"]):
            raise UnsupportedError(f"only a run knows its {declared['name']}")
        if isinstance(value, Term) and value.is_sequence:
            if kind not in shapes.TAKE_SEQUENCES:
                raise UnsupportedError("only a run knows the length of its list")
            return [mapping(value, value, *arguments[1:])]
        stand_ins.append(map_leaves(functools.partial(stand_in, is_number=is_number), value))
    try:
        models = _C.tracing.infer(kind, tuple(stand_ins))
    except (ValueError, TypeError, IndexError) as error:
        raise UnsupportedError(str(error)) from None
    first = models[0][0] if isinstance(models[0], list) and models[0] else models[0]
    out = graph.model(first.dtype, first._static_shape) if isinstance(first, Tensor) else None
    results = mapping(out, *arguments) if out is not None else []
    pairs = zip(results if isinstance(results, tuple) else [results], models, strict=True)
    return [_typed(result, model) for result, model in pairs]


def _may_vary(mapping: Callable[..., Any], name: str) -> bool:
    return isinstance(mapping, functools.partial) or may_vary(mapping, name)


def _typed(result: Any, model: Any) -> Any:
    if isinstance(model, list):
        return [_typed(*pair) for pair in zip(result, model, strict=True)]
    if model is None or not isinstance(result, Term):
        return None if model is None else result
    if 0 in model._static_shape and None not in model._static_shape:
        return result.graph.empty(model.shape, model.dtype)  # Runtimes mishandle some of these.
    return result.cast(model.dtype).sized(model._static_shape)
