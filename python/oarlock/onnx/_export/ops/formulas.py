"""An op with a formula, a user's too, is exported step by step. See docs/formulas.md."""

from __future__ import annotations

import json
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

from oarlock._dtype import DType
from oarlock.onnx._export.graph import NO_MAPPING, Term, UnsupportedError
from oarlock.onnx._export.ops import elementwise
from oarlock.onnx._export.ops.mapping import built_in, is_op, precise, schema_of


def _node(op_type: str) -> Callable[..., Term]:
    return lambda x, *others: x.op(op_type, *others)


def _of_floats(function: Callable[[Term], Term]) -> Callable[[Term], Term]:
    return lambda x: function(x) if x.dtype.is_floating else x


# What the language has itself.
_INTRINSICS: dict[str, Callable[..., Term]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "neg": operator.neg,
    "abs": operator.abs,
    "sqrt": _node("Sqrt"),
    "floor": _of_floats(_node("Floor")),
    "ceil": _of_floats(_node("Ceil")),
    "trunc": _of_floats(lambda x: (x < 0).where(x.op("Ceil"), x.op("Floor"))),
    "maximum": _node("Max"),
    "minimum": _node("Min"),
    **elementwise.COMPARISONS,
    "logical_and": operator.and_,
    "logical_or": operator.or_,
    "logical_not": operator.invert,
    "where": Term.where,
    "fma": lambda a, b, c: a * b + c,
    "exp_of_nonpositive": _node("Exp"),
    "normal_cdf": lambda x: ((x / math.sqrt(2)).op("Erf") + 1) * 0.5,
}

# The ops whose formula is a function in C++, and those that ONNX has a node for.
_NAMED_ALIKE = "sigmoid exp log sin cos tan asin acos atan sinh cosh tanh erf pow".split()
_OPS: dict[str, Callable[..., Term]] = {
    **{name: _node(name.capitalize()) for name in _NAMED_ALIKE},
    "relu": lambda x: x.op("Relu") if x.dtype.is_floating else x.op("Max", 0),
    "expm1": elementwise.expm1,
    "log1p": elementwise.log1p,
    "log2": lambda x: x.op("Log") / math.log(2),
    "log10": lambda x: x.op("Log") / math.log(10),
    "atan2": elementwise.atan2,
    "floor_divide": elementwise.floor_divide,
    "remainder": elementwise.remainder,
}
_BY_NAME = {built_in(name): function for name, function in _OPS.items()}


def apply(kind: str, out: Term, *arguments: Any) -> Term:
    dtype = precise(out.graph.constant(0, out.dtype)).dtype
    terms = []
    for value, declared in zip(arguments, schema_of(kind)["arguments"], strict=True):
        if declared["type"] == "BOOL":
            terms.append(value.cast(DType.bool) if isinstance(value, Term) else bool(value))
        else:
            terms.append(out.graph.term(value, dtype))
    return _evaluate(kind, terms, dtype)


def evaluate(name: str, terms: Sequence[Term | bool], dtype: DType) -> Term:
    """One of oarlock's own ops, on terms of that dtype."""
    return _evaluate(built_in(name), terms, dtype)


def _evaluate(kind: str, arguments: Sequence[Any], dtype: DType) -> Term:
    if kind in _BY_NAME:
        return _BY_NAME[kind](*arguments)
    schema, graph = schema_of(kind), next(a.graph for a in arguments if isinstance(a, Term))
    given = {each["name"]: a for each, a in zip(schema["arguments"], arguments, strict=True)}
    values: list[Any] = []
    reads: list[set[str]] = []  # The arguments that each value follows from.
    for step, name, places in json.loads(schema["formula"] or ""):
        if name == "where" and isinstance(values[places[0]], bool):
            chosen = places[1 if values[places[0]] else 2]
            values.append(values[chosen])
            reads.append(reads[chosen])
            continue
        operands = [values[place] for place in places]
        operands = [graph.constant(o, DType.bool) if isinstance(o, bool) else o for o in operands]
        reads.append({name} if step == "ARGUMENT" else set().union(*(reads[p] for p in places)))
        if step in ("ARGUMENT", "FLAG"):
            values.append(given[name])
        elif step == "NUMBER":
            values.append(graph.constant(float(name), dtype))
        elif step == "INTRINSIC":
            values.append(_INTRINSICS[name](*operands))
        elif step == "OP":
            values.append(
                _evaluate(name if is_op(name) else name.partition(".")[2], operands, dtype)
            )
        else:
            raise UnsupportedError(NO_MAPPING)
    result: Term = values[-1]
    for each in schema["arguments"]:
        if each["type"] == "TENSOR" and each["name"] not in reads[-1]:
            result = result.expand(given[each["name"]].shape())
    return result
