"""The losses that have kernels. The others are composites."""

from __future__ import annotations

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Term
from oarlock.onnx._export.ops.elementwise import log1p
from oarlock.onnx._export.ops.mapping import Table, moved, precise


def _class_loss(
    log_chances: Term,
    label: Term,
    weight: Term | None,
    ignored: int,
    reduction: str,
    axis: int,
    smoothing: float = 0,
) -> Term:
    rows = moved(log_chances, [axis % log_chances.rank], to_front=False)
    graph, dtype, last = rows.graph, rows.dtype, rows.rank - 1
    factors = 1 if weight is None else weight.cast(dtype)
    if label.dtype.is_floating:
        shares = moved(label, [axis % label.rank], to_front=False).cast(dtype)
        counted, divisor = (
            graph.constant(True, DType.bool),
            graph.term(rows.count(range(last)), dtype),
        )
    else:
        indices = label.cast(DType.int64).reshape([*rows.sizes_of(range(last)), 1])
        counted = ~indices.equals(ignored)
        shares = (indices.equals(graph.range(rows.size(last))) & counted).cast(dtype)
        divisor = (shares * factors).op("ReduceSum", keepdims=0)
    target = (shares * (1 - smoothing) + smoothing / graph.term(rows.size(last), dtype)) * factors
    losses = -(counted & ~target.equals(0)).where(target * rows, 0).reduce("ReduceSum", [last])
    if reduction == "none":
        return losses.unsqueeze(axis) if label.rank == rows.rank else losses
    total = losses.op("ReduceSum", keepdims=0)
    return total / divisor if reduction == "mean" else total


def _cross_entropy(
    _: Term,
    x: Term,
    label: Term,
    weight: Term | None,
    ignored: int,
    reduction: str,
    __: bool,
    axis: int,
    use_softmax: bool,
    smoothing: float,
) -> Term:
    logs = precise(x).op("LogSoftmax", axis=axis) if use_softmax else precise(x).op("Log")
    return _class_loss(logs.sized(x.sizes), label, weight, ignored, reduction, axis, smoothing)


def _bce_loss(_: Term, chances: Term, label: Term) -> Term:
    chances, label = precise(chances), precise(label)
    return (label - 1) * log1p(-chances).op("Max", -100) - label * chances.op("Log").op("Max", -100)


TABLE: Table = {
    "cross_entropy": _cross_entropy,
    "nll_loss": lambda _, x, label, weight, ignored, reduction: _class_loss(
        precise(x), label, weight, ignored, reduction, min(x.rank - 1, 1)
    ),
    "bce_loss": _bce_loss,
}
