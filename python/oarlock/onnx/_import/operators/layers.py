"""Matrix products and normalisations."""

from __future__ import annotations

from oarlock.onnx._import.kinds import UnsupportedError
from oarlock.onnx._import.operators.reductions import at_least_float32
from oarlock.onnx._import.operators.shapes import padded
from oarlock.onnx._import.table import converts
from oarlock.onnx._import.values import Array, op


@converts("MatMul")
def matmul(a: Array, b: Array) -> Array:
    return op("matmul", a, b)


@converts("Gemm")
def gemm(
    a: Array,
    b: Array,
    c: Array | None = None,
    *,
    alpha: float,
    beta: float,
    transA: int,
    transB: int,
) -> Array:
    a = a.moved(-1, -2) if transA and a.rank > 1 else a
    b = b.transpose([1, 0] if transB else [0, 1])
    c = c if beta else None
    is_bias = c is None or (beta == 1 and c.shape == b.shape[1:] and None not in c.shape)
    if alpha == 1 and is_bias and a.dtype.is_floating:
        return op("linear", a, b, c)
    if not a.dtype.is_floating and not (alpha.is_integer() and beta.is_integer()):
        raise UnsupportedError("fractions of integers")
    result = _times(matmul(a, b), alpha)
    return result + _times(c, beta) if c else result


def _times(x: Array, factor: float) -> Array:
    return x if factor == 1 else x * (factor if x.dtype.is_floating else int(factor))


@converts("Einsum")
def einsum(*operands: Array, equation: str) -> Array:
    return op("einsum", equation.replace(" ", ""), operands).cast(operands[0].dtype)


@converts("Det")
def determinant(x: Array) -> Array:
    return op("det", at_least_float32(x)).cast(x.dtype)


@converts("BatchNormalization", only={"spatial": (1,)})
def batch_norm(
    x: Array,
    scale: Array,
    bias: Array,
    mean: Array,
    variance: Array,
    *,
    epsilon: float,
    momentum: float,
    output_count: int,
    training_mode: int = 0,
) -> list[Array]:
    for statistic in (mean, variance):
        if statistic.weight:
            statistic.weight.is_trained = False
    if output_count > 1 and not training_mode:
        raise UnsupportedError("statistics as outputs, but no training_mode")
    given = [mean, variance, scale, bias]
    wide = x if all(each.dtype is x.dtype for each in given) else at_least_float32(x)
    given = [each.cast(wide.dtype) for each in given]
    result = op("batch_norm", wide, *given, bool(training_mode), momentum, epsilon).cast(x.dtype)
    if not training_mode:
        return [result]
    axes = [0, *range(2, x.rank)]
    found = [op("mean", wide, axes), op("var", wide, axes, False)]
    pairs = zip((mean, variance), found, strict=True)
    return [result, *(old * momentum + new.cast(old.dtype) * (1 - momentum) for old, new in pairs)]


@converts("LayerNormalization")
def layer_norm(
    x: Array,
    scale: Array,
    bias: Array | None = None,
    *,
    axis: int,
    epsilon: float,
    stash_type: int,
    output_count: int,
) -> Array | None:
    shape = scale.shape
    fits = len(shape) == x.rank - x.axis(axis) and (bias is None or bias.shape == shape)
    # A size of 1 may be broadcast, which the op does not do.
    if output_count > 1 or stash_type != 1 or not fits or {1, None} & set(shape):
        return None
    return op("layer_norm", x, shape, scale, bias, epsilon)


@converts("InstanceNormalization")
def instance_norm(x: Array, scale: Array, bias: Array, *, epsilon: float) -> Array:
    wide, axes = at_least_float32(x), list(range(2, x.rank))
    centred = wide - op("mean", wide, axes, True)
    normal = centred * op("rsqrt", op("mean", centred * centred, axes, True) + epsilon)
    return normal.cast(x.dtype) * scale.along(1, x.rank) + bias.along(1, x.rank)


@converts("LpNormalization", only={"p": (1, 2)})
def lp_normalization(x: Array, *, axis: int, p: int) -> Array:
    norm = op("norm", x, p, [axis], True)
    return x / op("where", op("equal", norm, 0), op("ones_like", norm), norm)


@converts("LRN")
def response_norm(x: Array, *, alpha: float, beta: float, bias: float, size: int) -> Array:
    wide, others = at_least_float32(x), [0] * (x.rank - 2)
    squares = padded(wide * wide, [0, (size - 1) // 2, *others], [0, size // 2, *others])
    means = op("mean", op("sliding_windows", squares, 1, size, 1), [-1])
    return (wide / op("pow", means * alpha + bias, beta)).cast(x.dtype)
