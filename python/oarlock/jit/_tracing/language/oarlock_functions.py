"""oarlock's own functions that cannot simply be traced through."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from oarlock import _C, _ops
from oarlock._dtype import DType, as_dtype
from oarlock._functions.threads import get_num_threads
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.amp import GradScaler
from oarlock.autograd import PyLayer, PyLayerContext, grad, hessian, jacobian, no_grad
from oarlock.jit._errors import ConversionError, eagerly, refusal
from oarlock.jit._tracing.language import numpy_values
from oarlock.jit._tracing.language.attributes import get_attribute
from oarlock.jit._tracing.language.calls import call, call_native, override
from oarlock.jit._tracing.language.loops import collect
from oarlock.jit._tracing.language.protocols import is_symbolic
from oarlock.jit._tracing.paths.branches import branch, region, split_within, trace_path
from oarlock.jit._tracing.paths.raising import AlwaysRaises
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.patterns import GroupPattern, Pattern, TensorPattern
from oarlock.jit._tracing.values.symbolic import (
    Number,
    Run,
    Scope,
    Symbol,
    Unusable,
    has_runs,
    untraced,
)
from oarlock.nn.utils import clip_grad_norm_, clip_grad_value_
from oarlock.optimizer import Optimizer


@override(to_tensor)
def _to_tensor(
    _: object, data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True
) -> object:
    if type(data) is Array:
        data, place = data.tensor, _C.default_device() if place is None else place
    if is_tensor(data) or not is_symbolic(data):
        return call_native(current(), to_tensor, (data, dtype, place, stop_gradient), {})

    def build(data: object) -> Tensor:
        wanted = _common_dtype(data) if dtype is None else eagerly(as_dtype, dtype)
        tensor = _stacked(
            data,
            wanted,
            _C.default_device() if place is None else eagerly(_C.resolve_device, place),
        )
        if not stop_gradient:
            tensor.stop_gradient = False
        return tensor

    return split_within(build, data)


def _samples(data: Any) -> list[object]:
    """A number of the type of each leaf, or of each pattern that the leaves of a run fit."""
    cls = type(data)
    if cls is Run or cls is GroupPattern:
        return _samples(data.pattern if cls is Run else list(data.parts))
    if cls is TensorPattern or is_tensor(data):
        return [_ops.full([], 0, data.dtype, "cpu")]
    if isinstance(data, list | tuple | range):
        return [sample for item in data for sample in _samples(item)]
    if isinstance(data, np.ndarray):
        return [numpy_values.sample(data).dtype.type(0)]
    return [data(1) if cls is type else numpy_values.sample(data)]


def _common_dtype(data: object) -> DType:
    """What `to_tensor` chooses depends on the types of the leaves alone."""
    with untraced():
        made: Tensor = eagerly(to_tensor, _samples(data), None, "cpu")
    return made.dtype


def _stacked(data: Any, dtype: DType, place: Any) -> Tensor:
    if type(data) is Number:
        return numpy_values.number_to_tensor(data, dtype, place)
    if type(data) is Array:
        return to_tensor(data.tensor, dtype, place)
    if is_tensor(data) or not is_symbolic(data):
        return to_tensor(data, dtype, place)
    if not has_runs(data):
        return _ops.stack([_stacked(item, dtype, place) for item in data])
    # Unlike stack, to_tensor takes an empty list.
    rows: Any = collect(data, lambda item: [_ops.unsqueeze(_stacked(item, dtype, place), 0)])
    pattern = runs.required_pattern(rows)
    assert isinstance(pattern, TensorPattern)
    return _ops.concat(
        [_ops.full([0], 0, dtype, place), *rows] if len(pattern.shape) == 1 else rows
    )


@override(get_num_threads)
def _num_threads(function: Any) -> object:
    current().reads.result_of(function, "the number of threads")
    return function()


@override(Tensor.tolist)
def _tolist(_: object, tensor: Tensor) -> object:
    return tensor.item() if tensor.ndim == 0 else collect(tensor, lambda row: [_tolist(_, row)])


@override(grad)
def _grad(_: object, *args: object, **kwargs: object) -> object:
    tracer, bound = current(), eagerly(inspect.signature(grad).bind, *args, **kwargs)
    inputs = bound.arguments["inputs"]
    sources = bound.arguments["inputs"] = [inputs] if is_tensor(inputs) else eagerly(list, inputs)
    (found,) = call_later(tracer, grad, bound.args, bound.kwargs, outputs=1)
    pattern = runs.required_pattern([sources])
    if bound.arguments.get("allow_unused", False) is False:
        return runs.decode(found, pattern)
    assert isinstance(pattern, GroupPattern)

    def tensor_or_none(symbol: Symbol, part: Pattern) -> object:
        is_none = tracer.emit_number("is", bool, symbol, None)
        return branch(is_none, lambda: None, lambda: runs.decode(symbol, part))

    symbols = tracer.emit("list.unpack", [found], len(sources))
    return list(map(tensor_or_none, symbols, pattern.parts))


@override(vars(PyLayer)["apply"].__func__)
def _apply(apply: Any, cls: type[PyLayer], *args: object, **kwargs: object) -> object:
    """The program calls the PyLayer itself. Its forward is traced only to learn what it returns."""
    tracer = current()

    def forward() -> object:
        with no_grad():
            return call(get_attribute(cls, "forward"), PyLayerContext(), *args, **kwargs)

    acts = tracer.act_count
    with region(tracer, [forward]) as before:
        path = trace_path(tracer, before, Scope(tracer.scope), forward)
    is_seen_whole = tracer.act_count == acts  # Otherwise it may call back too, and so run hooks.
    since = before.taken_at if is_seen_whole else None
    (result,) = call_later(
        tracer, apply, (cls, *args), kwargs, outputs=1, only_reads=is_seen_whole, traced_since=since
    )
    if path is None:
        raise AlwaysRaises
    pattern = runs.common_pattern([path.result])
    if path.changes or pattern is None:
        raise refusal(
            f"{cls.__name__}.forward must return tensors of a fixed rank and dtype, and change no "
            "Python object but its context. Call it outside the converted function otherwise"
        )
    return runs.decode(result, pattern)


@override(Optimizer.zero_grad)
def _zero_grad(_: object, optimizer: Optimizer, set_to_none: bool = True) -> None:
    call_later(current(), optimizer.clear_grad, (not set_to_none,), {})


@override(Optimizer.minimize, GradScaler.minimize)
def _minimize(minimize: Any, *args: object, **kwargs: object) -> object:
    call_later(current(), minimize, args, kwargs)
    return [], Unusable(ConversionError, "minimize's pairs cannot be converted. Read each .grad")


@override(clip_grad_norm_, clip_grad_value_)
def _clip(clip: Any, parameters: Any, *args: object, **kwargs: object) -> Tensor | None:
    tracer, listed = current(), _listed(parameters)
    (norm,) = call_later(tracer, clip, (listed, *args), kwargs, outputs=1)
    if clip is clip_grad_value_:
        return None
    return tracer.placeholder([], listed[0], norm) if listed else clip_grad_norm_([], 0.0)


@override(jacobian, hessian)
def _matrices(function: Any, ys: Any, xs: Any, batch_axis: int | None = None) -> object:
    tracer, outputs, inputs = current(), _listed(ys), _listed(xs)

    def blocks(ys: object, xs: list[Tensor]) -> list[Tensor]:
        return [block for row in function(ys, xs, batch_axis) for block in row]

    blocks.__name__ = function.__name__
    rows = inputs if function is hessian else outputs
    (found,) = call_later(
        tracer, blocks, (ys if function is hessian else outputs, inputs), {}, outputs=1
    )
    symbols = iter(tracer.emit("list.unpack", [found], len(rows) * len(inputs)))
    skipped = 0 if batch_axis is None else 1

    def row_of(y: Tensor) -> object:
        row = tuple(
            tracer.placeholder([*y._static_shape, *x._static_shape[skipped:]], x, next(symbols))
            for x in inputs
        )
        return row[0] if is_tensor(xs) else row

    results = tuple(map(row_of, rows))
    return results[0] if is_tensor(xs if function is hessian else ys) else results


def _listed(tensors: Any) -> list[Tensor]:
    return [tensors] if is_tensor(tensors) else eagerly(list, tensors)
