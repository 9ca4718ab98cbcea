"""The program's `num.` primitives: Python's arithmetic, on 0-d terms of bool, int64 and float64."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

from oarlock._dtype import DType
from oarlock.onnx._export.graph import NO_MAPPING, Term, UnsupportedError
from oarlock.onnx._export.ops import elementwise
from oarlock.onnx._export.ops.formulas import evaluate
from oarlock.onnx._export.ops.mapping import widened

Function = Callable[..., Term]

# These fail as Python's do if their second operand is zero.
DIVISIONS = frozenset({"truediv", "floordiv", "mod"})


def _as_op(name: str) -> Function:
    return lambda *terms: evaluate(name, terms, terms[0].dtype)


def _whole(op_type: str) -> Function:
    return lambda x: (x.op(op_type) if x.dtype.is_floating else x).cast(DType.int64)


def _power_of_two(exponent: Term) -> Term:
    powers = exponent.graph.constant([2**bit for bit in range(63)], DType.int64)
    return powers.gather(exponent.op("Min", 62))


def _integer_root(x: Term) -> Term:
    root = x.cast(DType.float64).op("Sqrt").cast(DType.int64)
    return root - (root * root > x).cast(DType.int64)


def _first_unless(beats: Callable[[Term, Term], Term]) -> Function:
    return lambda x, y: beats(y, x).where(y, x)


# The operands are brought to one dtype, in which bool counts as int.
_ON_NUMBERS: dict[str, Function] = {
    **{name: getattr(operator, name) for name in "add sub mul neg abs lt le gt ge".split()},
    "eq": Term.equals,
    "ne": lambda x, y: ~x.equals(y),
    "floordiv": elementwise.floor_divide,
    "mod": elementwise.remainder,
    "invert": lambda x: -x - 1,
    "lshift": lambda x, y: x * _power_of_two(y),
    "rshift": lambda x, y: elementwise.floor_divide(x, _power_of_two(y)),
    "isqrt": _integer_root,
    "floor": _whole("Floor"),
    "ceil": _whole("Ceil"),
    "round": _whole("Round"),
}
# The same, but bools stay as they are if all are.
_ON_BOOLS_TOO: dict[str, Function] = {
    "and": lambda x, y: elementwise.bitwise("And", x, y),
    "or": lambda x, y: elementwise.bitwise("Or", x, y),
    "xor": lambda x, y: elementwise.bitwise("Xor", x, y),
    "min": _first_unless(lambda x, y: widened(x) < widened(y)),
    "max": _first_unless(lambda x, y: widened(x) > widened(y)),
    "bool": lambda x: x.cast(DType.bool),
    "not": lambda x: ~x.cast(DType.bool),
    "int": lambda x: x.cast(DType.int64),
    "index": lambda x: x.cast(DType.int64),
}
_LIKE_OPS = """sqrt exp expm1 log log2 log10 log1p sin cos tan asin acos atan sinh cosh tanh asinh
    acosh atanh erf atan2 hypot""".split()
_ON_FLOATS: dict[str, Function] = {
    **{name: _as_op(name) for name in _LIKE_OPS},
    "float": lambda x: x,
    "truediv": operator.truediv,
    "float_pow": lambda x, y: x.op("Pow", y),
    "exp2": lambda x: (x * math.log(2)).op("Exp"),
    "fmod": lambda x, y: x.op("Mod", y, fmod=1),
    "copysign": lambda x, y: abs(x) * elementwise.sign_bit(y),
}


def compute(name: str, terms: list[Term], result: DType | None) -> Term:
    """`result` is the dtype that the program's types give, if they do."""
    dtypes = {term.dtype for term in terms}
    dtype = DType.float64 if DType.float64 in dtypes else DType.int64
    if name == "pow" and result is not None:
        base, exponent = (term.cast(result) for term in terms)
        return base.op("Pow", exponent)
    if name in _ON_FLOATS:
        return _ON_FLOATS[name](*(term.cast(DType.float64) for term in terms))
    if name in ("min", "max") and len(dtypes) > 1:
        raise UnsupportedError("only a run knows the type of its result. Give numbers of one type")
    if name in _ON_BOOLS_TOO:
        return _ON_BOOLS_TOO[name](*(t if len(dtypes) == 1 else t.cast(dtype) for t in terms))
    if name in _ON_NUMBERS:
        return _ON_NUMBERS[name](*(term.cast(dtype) for term in terms))
    raise UnsupportedError(NO_MAPPING)
