"""Operators that work element by element."""

from __future__ import annotations

import functools
import math
from functools import partial

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Scalar
from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, op

# Some are functions in later opsets, and are here for their kernels, or for the earlier opsets.
_UNARY = {
    **{
        name: name.lower()
        for name in """Abs Acos Acosh Asin Asinh Atan Atanh Ceil Cos Cosh Erf Exp Expm1 Floor IsNaN
        Log1p Mish Neg Reciprocal Relu Round Sigmoid Sin Sinh Softplus Softsign Sqrt Tan Tanh
        HardSwish""".split()
    },
    "BitwiseNot": "bitwise_not",
    "Not": "logical_not",
}
_BINARY = {
    "Add": "add",
    "And": "logical_and",
    "BitwiseAnd": "bitwise_and",
    "BitwiseOr": "bitwise_or",
    "BitwiseXor": "bitwise_xor",
    "Equal": "equal",
    "Greater": "greater_than",
    "GreaterOrEqual": "greater_equal",
    "Less": "less_than",
    "LessOrEqual": "less_equal",
    "Mul": "multiply",
    "Or": "logical_or",
    "Sub": "subtract",
    "Xor": "logical_xor",
}
_VARIADIC = {"Max": "maximum", "Min": "minimum", "Sum": "add"}
_FOR_8_BIT_FLOATS = ("saturate", "round_mode")


def _unary(name: str, x: Array) -> Array:
    return op(name, x).cast(DType.bool if name == "isnan" else x.dtype)


def _binary(name: str, x: Array, y: Array) -> Array:
    """A constant goes in as a number, as it would in code written by hand."""
    if x.dtype is not DType.bool and x.constant is None and _is_number(y):
        return op(name, x, y.number())
    return op(name, x, y)


def _is_number(x: Array) -> bool:
    return x.constant is not None and x.rank == 0


def _variadic(name: str, *operands: Array) -> Array:
    return functools.reduce(partial(op, name), operands)


for table, function in ((_UNARY, _unary), (_BINARY, _binary), (_VARIADIC, _variadic)):
    for operator, name in table.items():
        converts(operator)(partial(function, name))


@converts("Mean")
def mean(*operands: Array) -> Array:
    return _variadic("add", *operands) / len(operands)


@converts("Div")
def divide(x: Array, y: Array) -> Array:
    return _binary("divide", x, y) if x.dtype.is_floating else op("divide_rounded", x, y, "trunc")


@converts("Mod", only={"fmod": (0, 1)})
def modulo(x: Array, y: Array, *, fmod: int) -> Array:
    if not fmod:
        return op("remainder", x, y)
    if x.dtype.is_floating:
        return op("copysign", op("remainder", op("abs", x), op("abs", y)), x)
    return x - divide(x, y) * y


@converts("Pow")
def power(x: Array, y: Array) -> Array:
    if x.dtype is y.dtype or (x.dtype.is_floating and _is_number(y)):
        return _binary("pow", x, y).cast(x.dtype)
    wide = DType.float64 if x.dtype.is_floating or y.dtype.is_floating else DType.int64
    return op("pow", x.cast(wide), y.cast(wide)).cast(x.dtype)


@converts("BitShift", only={"direction": ("LEFT", "RIGHT")})
def shift(x: Array, y: Array, *, direction: str) -> Array:
    return op(f"bitwise_{direction.lower()}_shift", x, y)


@converts("Sign")
def sign(x: Array) -> Array:
    return op("where", op("isnan", x), x, op("sign", x)) if x.dtype.is_floating else op("sign", x)


@converts("IsInf")
def is_infinite(x: Array, *, detect_negative: int, detect_positive: int) -> Array:
    if detect_negative and detect_positive:
        return op("isinf", x)
    sought = math.inf if detect_positive else -math.inf if detect_negative else math.nan
    return op("equal", x, sought)


@converts("Where")
def where(condition: Array, x: Array, y: Array) -> Array:
    return op("where", condition, x, y)


@converts("Clip")
def clip(x: Array, min: Array | None = None, max: Array | None = None) -> Array:
    bounds = [bound for bound in (min, max) if bound is not None]
    if x.dtype.is_floating and all(bound.constant is not None for bound in bounds):
        low: Scalar = min.number() if min else -math.inf
        high: Scalar = max.number() if max else math.inf
        return op("relu6", x) if (low, high) == (0, 6) else op("clip", x, low, high)
    x = op("maximum", x, min.reshape([])) if min else x
    return op("minimum", x, max.reshape([])) if max else x


@converts("LeakyRelu")
def leaky_relu(x: Array, *, alpha: float) -> Array:
    return op("leaky_relu", x, alpha)


@converts("HardSigmoid")
def hard_sigmoid(x: Array, *, alpha: float, beta: float) -> Array:
    return op("hardsigmoid", x, alpha, beta)


@converts("Gelu", only={"approximate": ("none", "tanh")})
def gelu(x: Array, *, approximate: str) -> Array:
    return op("gelu", x, approximate == "tanh")


@converts("Cast", ignores=_FOR_8_BIT_FLOATS)
def cast(x: Array, *, to: DType | None) -> Array:
    if to is None:
        raise ValueError("it names no type")
    return x.cast(to)


@converts("CastLike", ignores=_FOR_8_BIT_FLOATS)
def cast_like(x: Array, model: Array) -> Array:
    return x.cast(model.dtype)


@converts("BitCast")
def bit_cast(x: Array, *, to: DType) -> Array:
    result = op("reinterpret", x.reshape([-1, 1]), to)
    if result.shape[1] != 1 or to is DType.bool:
        raise UnsupportedError(f"{x.dtype.name} as {to.name}")
    return result.reshape(x.sizes())
