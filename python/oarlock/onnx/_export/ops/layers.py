"""Products, normalisation, attention and recurrence."""

from __future__ import annotations

import math
from collections.abc import Callable

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Size, Term, UnsupportedError, element_type, promoted
from oarlock.onnx._export.ops.formulas import evaluate
from oarlock.onnx._export.ops.mapping import NoShortcutError, Table, precise, varying, widened
from oarlock.onnx._export.ops.reductions import mean


def _flipped(x: Term) -> Term:
    return x.transpose([*range(x.rank - 2), x.rank - 1, x.rank - 2]) if x.rank > 1 else x


def _matmul(_: Term, x: Term, y: Term, flip_x: bool, flip_y: bool) -> Term:
    x, y = widened(_flipped(x) if flip_x else x), widened(y)
    if flip_y and (x.rank, y.rank) == (2, 2) and x.dtype.is_floating:
        return x.op("Gemm", y, transB=1)  # A runtime would keep a transposed copy of a weight.
    return x.op("MatMul", _flipped(y) if flip_y else y)


def _einsum(_: Term, equation: str, operands: list[Term]) -> Term:
    """Its parts would hold only for sizes that do not broadcast."""
    is_plain = "->" in equation and "..." not in equation  # ONNX reads the others differently.
    if not is_plain or all(None not in operand.known for operand in operands):
        raise NoShortcutError
    first, *others = map(widened, promoted(*operands))
    return first.op("Einsum", *others, equation=equation.replace(" ", ""))


def _linear(_: Term, x: Term, weight: Term, bias: Term | None) -> Term:
    product = widened(x).op("MatMul", widened(weight))
    return product if bias is None else product + widened(bias)


def _linear_activation(out: Term, x: Term, weight: Term, bias: Term | None, name: str) -> Term:
    y = _linear(out, x, weight, bias)
    if name == "none":
        return y
    y, flags = precise(y), [name == "gelu_tanh"] if name.startswith("gelu") else []
    return evaluate(name.removesuffix("_tanh"), [y, *flags], y.dtype)


def _quantized_matmul(out: Term, x: Term, weight: Term, scale: Term | None) -> Term:
    restored = widened(weight.cast(x.dtype))
    if scale is not None:
        restored = (restored * scale.cast(restored.dtype)).sized(weight.sizes)
    return _matmul(out, x, restored, False, True)


def _softmax(op_type: str) -> Callable[..., Term]:
    def softmax(out: Term, x: Term, axis: int, _: object) -> Term:
        x = widened(x.cast(out.dtype))
        return x.op(op_type, axis=axis) if x.rank else x.reshape([1]).op(op_type).reshape([])

    return softmax


def _affine(x: Term, weight: Term | None, bias: Term | None) -> Term:
    x = x if weight is None else x * weight.cast(x.dtype)
    return x if bias is None else x + bias.cast(x.dtype)


def _moments(x: Term, axes: list[int]) -> tuple[Term, Term]:
    centre = mean(x, axes, keep=True)
    centred = x - centre
    return centre, mean((centred * centred).sized(x.sizes), axes, keep=True)


@varying("normalized_shape")
def _layer_norm(
    _: Term, x: Term, shape: list[Size], weight: Term | None, bias: Term | None, epsilon: float
) -> Term:
    first = x.rank - len(shape)
    weight, bias = (
        each if each is None or each.rank == len(shape) else each.reshape(shape)
        for each in (weight, bias)
    )
    if x.graph.opset >= 17 and weight is not None and x.dtype is not DType.float64:
        x = precise(x)
        affine = [each.cast(x.dtype) for each in (weight, bias) if each is not None]
        return x.op("LayerNormalization", *affine, axis=first, epsilon=epsilon)
    x = precise(x)
    centre, variance = _moments(x, list(range(first, x.rank)))
    return _affine((x - centre) / (variance + epsilon).op("Sqrt"), weight, bias)


def _add_layer_norm(
    out: Term, x: Term, residual: Term, weight: Term | None, bias: Term | None, epsilon: float
) -> Term:
    total = (precise(x) + precise(residual)).sized(out.sizes)
    return _layer_norm(out, total, [total.size(-1)], weight, bias, epsilon)


def _rms_norm(_: Term, x: Term, weight: Term, epsilon: float) -> tuple[Term, Term]:
    x = precise(x)
    squares = mean((x * x).sized(x.sizes), list(range(x.rank - weight.rank, x.rank)), keep=True)
    factors = 1 / (squares + epsilon).op("Sqrt")
    return _affine(x * factors, weight, None), factors.reshape([-1])


def _batch_norm(
    _: Term,
    x: Term,
    centre: Term | None,
    variance: Term | None,
    weight: Term | None,
    bias: Term | None,
    training: bool,
    __: float,
    epsilon: float,
) -> tuple[object, ...]:
    x, statistics = precise(x), (centre, variance)
    if training:
        statistics = (UnsupportedError("it updates its running statistics"),) * 2  # type: ignore[assignment]
        moments = _moments(x, [axis for axis in range(x.rank) if axis != 1])
        centre, variance = (each.reshape([-1]) for each in moments)
    assert centre is not None and variance is not None
    given = (
        x.graph.constant(default, x.dtype).expand([x.size(1)]) if term is None else term
        for term, default in ((weight, 1), (bias, 0))
    )
    inputs = [term.cast(x.dtype) for term in (*given, centre, variance)]
    return x.op("BatchNormalization", *inputs, epsilon=epsilon), *statistics


def _for_each_head(x: Term, heads: Size, order: list[int]) -> Term:
    """Each head of [batch, length, heads, size] serves an equal run of `heads`."""
    if x.known[2] is None or x.known[2] != heads:
        x = x.gather(x.graph.range(heads) // (heads // x.graph.term(x.size(2), DType.int64)), 2)
    return precise(x).transpose(order)


def _attend(
    query: Term, key: Term, value: Term, mask: Term | None, lead: Size | None, scale: float
) -> Term:
    """Query i sees the keys up to i + `lead`, if that is given."""
    graph, heads, by_head = query.graph, query.size(2), [0, 2, 1, 3]
    scores = (
        precise(query).transpose(by_head).op("MatMul", _for_each_head(key, heads, [0, 2, 3, 1]))
    )
    if math.isnan(scale):
        scores /= graph.term(query.size(3), scores.dtype).op("Sqrt")
    else:
        scores *= scale
    visible = mask
    if mask is not None and mask.dtype is not DType.bool:
        scores, visible = scores + precise(mask), ~precise(mask).equals(-math.inf)
    if lead is not None:
        earlier = graph.range(key.size(1)) <= (graph.range(query.size(1)) + lead).unsqueeze(1)
        visible = earlier if visible is None else visible & earlier
    if visible is None:
        weights = scores.op("Softmax")
    else:  # A query that sees nothing gives zeros.
        weights = visible.where(visible.where(scores, -math.inf).op("Softmax"), 0)
    return weights.op("MatMul", _for_each_head(value, heads, by_head)).transpose(by_head)


def _lstm(
    out: Term,
    gates: Term,
    hidden: Term,
    memory: Term,
    weight: Term,
    running: Term | None,
    reverse: bool,
) -> tuple[Term, ...]:
    graph, steps, size = gates.graph, gates.size(0), weight.size(1)
    outputs = graph.model(out.dtype, hidden.sizes, is_sequence=True)
    (empty,) = graph.ops("SequenceEmpty", [], [outputs], dtype=element_type(out.dtype))

    def step(turn: Term, hidden: Term, memory: Term, so_far: Term) -> list[Term]:
        time = steps - 1 - turn if reverse else turn
        sums = hidden.op("Gemm", weight, gates.gather(time), transB=1)
        admit, keep, candidate, show = (sums.slice(1, n * size, (n + 1) * size) for n in range(4))
        kept = keep.op("Sigmoid") * memory + admit.op("Sigmoid") * candidate.op("Tanh")
        shown = show.op("Sigmoid") * kept.op("Tanh")
        front = graph.constant(0, DType.int64) if reverse else None
        (grown,) = graph.ops("SequenceInsert", [so_far, shown, front], [outputs])
        if running is None:
            return [shown, kept, grown]
        is_running = running.gather(time).unsqueeze(1)
        return [is_running.where(shown, hidden), is_running.where(kept, memory), grown]

    hidden, memory, every = graph.repeat(steps, [hidden, memory, empty], step)
    return every.op("ConcatFromSequence", axis=0, new_axis=1), hidden, memory


TABLE: Table = {
    "matmul": _matmul,
    "einsum": _einsum,
    "linear": _linear,
    "fused_linear_activation": _linear_activation,
    "quantized_matmul": _quantized_matmul,
    "softmax": _softmax("Softmax"),
    "log_softmax": _softmax("LogSoftmax"),
    "layer_norm": _layer_norm,
    "fused_add_layer_norm": _add_layer_norm,
    "fused_rms_norm": _rms_norm,
    "batch_norm": _batch_norm,
    "fused_attention": lambda _, query, key, value, mask, is_causal, scale: _attend(
        query, key, value, mask, 0 if is_causal else None, scale
    ),
    "fused_attention_from_end": lambda _, query, key, value, mask, scale: _attend(
        query, key, value, mask, key.size(1) - query.size(1), scale
    ),
    "lstm_steps_at_once": _lstm,
}
