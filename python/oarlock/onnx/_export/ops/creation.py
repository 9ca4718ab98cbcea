"""New tensors, and copies."""

from __future__ import annotations

from oarlock._dtype import DType
from oarlock.onnx._export.graph import Number, Size, Term
from oarlock.onnx._export.ops.mapping import Table, varying, widened


def _spread(value: Term, shape: list[Size] | Term) -> Term:
    return widened(value).expand(shape) if value.dtype is DType.bfloat16 else value.expand(shape)


@varying("shape", "fill_value")
def _full(out: Term, shape: list[Size], value: Number, *_: object) -> Term:
    number = out.graph.term(value, out.dtype)
    return _spread(number, shape) if shape else number


@varying("fill_value", "value")
def _full_like(out: Term, x: Term, value: Number, *_: object) -> Term:
    return _spread(out.graph.term(value, out.dtype), x.shape())


def _is_float(number: Number) -> bool:
    return number.dtype.is_floating if isinstance(number, Term) else isinstance(number, float)


@varying("start", "end", "step")
def _arange(out: Term, start: Number, end: Number, step: Number, *_: object) -> Term:
    graph, given = out.graph, (start, end, step)
    if not any(map(_is_float, given)):
        return graph.op("Range", *(graph.term(number, DType.int64) for number in given))
    first, last, gap = (graph.term(number, DType.float64) for number in given)
    count = ((last - first) / gap).op("Ceil") if out.known[0] is None else out.known[0]
    return graph.range(graph.term(count, DType.int64)).cast(DType.float64) * gap + first


@varying("start", "stop", "num")
def _linspace(out: Term, start: Number, stop: Number, count: Size, *_: object) -> Term:
    graph = out.graph
    first, last, many = (graph.term(number, DType.float64) for number in (start, stop, count))
    places, gaps = graph.range(count).cast(DType.float64), (many - 1).op("Max", 1)
    # Halves, since the difference of the ends may overflow. The ends themselves are exact.
    between = ((places * ((last / 2 - first / 2) / gaps) + first / 2) * 2).cast(out.dtype)
    ends = [widened(graph.term(number, out.dtype)) for number in (start, stop)]
    return places.equals(0).where(ends[0], places.equals(gaps).where(ends[1], widened(between)))


@varying("num_rows", "num_columns")
def _eye(out: Term, rows: Size, columns: list[Size], *_: object) -> Term:
    return out.graph.range(rows).unsqueeze(1).equals(out.graph.range([*columns, rows][0]))


@varying("num_classes")
def _one_hot(_: Term, x: Term, classes: Size) -> Term:
    ids = x.cast(DType.int64)
    if not isinstance(classes, int) or classes == -1:
        enough = ids.reshape([-1]).reduce("ReduceMax", [0]).op("Max", -1) + 1
        classes = enough if classes == -1 else x.graph.term(classes, DType.int64)
        classes = classes.equals(-1).where(enough, classes)
    return ids.unsqueeze(-1).equals(x.graph.range(classes))


TABLE: Table = {
    "full": _full,
    "full_like": _full_like,
    "fill_": _full_like,
    "arange": _arange,
    "linspace": _linspace,
    "eye": _eye,
    "one_hot": _one_hot,
    "is_empty": lambda out, x: out.graph.term(x.count(), DType.int64).equals(0),
    "shape": lambda _, x: x.shape(),
    "copy_": lambda out, x, source: _spread(source.cast(out.dtype), x.shape()),
    **dict.fromkeys(("assign", "as_contiguous", "cast", "copy_to"), lambda _, x, *__: x),
}
