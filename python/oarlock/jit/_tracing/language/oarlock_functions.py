"""oarlock's own functions that cannot simply be traced through."""

from __future__ import annotations

from typing import Any

from oarlock import _C, _ops
from oarlock._dtype import DType, as_dtype
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import PyLayer, PyLayerContext, grad, no_grad
from oarlock.jit._errors import refusal
from oarlock.jit._tracing.language.attributes import get_attribute
from oarlock.jit._tracing.language.calls import call, call_native, override
from oarlock.jit._tracing.language.loops import collect
from oarlock.jit._tracing.language.protocols import is_symbolic
from oarlock.jit._tracing.paths.branches import AlwaysRaises, region, split_within, trace_path
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.rebuild import call_later
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.patterns import TensorPattern
from oarlock.jit._tracing.values.symbolic import Number, Run, Scope, has_runs, number_kind

_DEFAULT_DTYPES = {bool: DType.bool, int: DType.int64, float: DType.float32}


@override(to_tensor)
def _to_tensor(
    _: object, data: Any, dtype: Any = None, place: Any = None, stop_gradient: bool = True
) -> object:
    if is_tensor(data) or not is_symbolic(data):
        return call_native(current(), to_tensor, (data, dtype, place, stop_gradient), {})

    def build(data: object) -> Tensor:
        wanted = _common_dtype(_leaves(data)) if dtype is None else as_dtype(dtype)
        tensor = _stacked(
            data, wanted, _C.default_device() if place is None else _C.resolve_device(place)
        )
        if not stop_gradient:
            tensor.stop_gradient = False
        return tensor

    return split_within(build, data)


def _leaves(data: Any) -> list[Any]:
    if type(data) is Run:
        return [data.pattern]
    return (
        [leaf for item in data for leaf in _leaves(item)]
        if isinstance(data, list | tuple)
        else [data]
    )


def _common_dtype(leaves: list[Any]) -> DType:
    """What `to_tensor` would choose, where that is plain to see."""
    kinds = {leaf if leaf in _DEFAULT_DTYPES else None for leaf in leaves if type(leaf) is type}
    kinds |= {
        number_kind(leaf) or getattr(leaf, "dtype", None)
        for leaf in leaves
        if type(leaf) is not type
    }
    if kinds <= _DEFAULT_DTYPES.keys():
        return _DEFAULT_DTYPES[next(kind for kind in (float, int, bool) if kind in kinds)]
    if len(kinds) == 1 and isinstance(only := kinds.pop(), DType):
        return only
    raise refusal("to_tensor is given a mix of types that depend on tensors. Pass dtype=")


def _stacked(data: Any, dtype: DType, place: Any) -> Tensor:
    tracer = current()
    if type(data) is Number:
        symbol = tracer.emit("tensor.from", [data, dtype, place])[0]
        return tracer.adopt(_C.tracing.placeholder((), dtype, place), symbol)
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


@override(Tensor.tolist)
def _tolist(_: object, tensor: Tensor) -> object:
    return tensor.item() if tensor.ndim == 0 else collect(tensor, lambda row: [_tolist(_, row)])


@override(grad)
def _grad(_: object, outputs: Any, inputs: Any, *args: object, **kwargs: object) -> object:
    if kwargs.get("allow_unused") or len(args) > 4:
        raise refusal("grad with allow_unused cannot be converted. Leave the unused inputs out")
    tracer = current()
    sources = [inputs] if is_tensor(inputs) else list(inputs)
    (found,) = call_later(tracer, grad, (outputs, sources, *args), kwargs, outputs=1)
    return runs.decode(found, runs.required_pattern([sources]))


@override(vars(PyLayer)["apply"].__func__)
def _apply(apply: Any, cls: type[PyLayer], *args: object, **kwargs: object) -> object:
    """The program calls the PyLayer itself. Its forward is traced only to learn what it returns."""
    tracer = current()

    def forward() -> object:
        with no_grad():
            return call(get_attribute(cls, "forward"), PyLayerContext(), *args, **kwargs)

    with region(tracer, [forward]) as before:
        path = trace_path(tracer, before, Scope(tracer.scope), forward)
    (result,) = call_later(tracer, apply, (cls, *args), kwargs, outputs=1)
    if path is None:
        raise AlwaysRaises
    pattern = runs.common_pattern([path.result])
    if path.changes or pattern is None:
        raise refusal(
            f"{cls.__name__}.forward must return tensors of a fixed rank and dtype, and change no "
            "Python object but its context. Call it outside the converted function otherwise"
        )
    return runs.decode(result, pattern)
