"""A table of a model's layers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias, TypedDict, runtime_checkable

from oarlock import _ops
from oarlock._dtype import DTypeLike
from oarlock._tensor import Tensor
from oarlock.autograd import no_grad
from oarlock.nn._hooks import Hook
from oarlock.nn._layer import Layer


@runtime_checkable
class _Spec(Protocol):
    """An `InputSpec`, which lives on a higher floor."""

    @property
    def shape(self) -> Sequence[int | None]: ...
    @property
    def dtype(self) -> DTypeLike: ...


_Size: TypeAlias = int | Sequence[int | None] | _Spec


class Totals(TypedDict):
    total_params: int
    trainable_params: int


class Row(NamedTuple):
    layer: str
    inputs: str
    outputs: str
    number: str

    @staticmethod
    def of(name: str, inputs: object, outputs: object, number: int) -> "Row":
        return Row(name, _shapes(inputs), _shapes(outputs), f"{number:,}")


def summary(
    net: Layer,
    input_size: _Size | Sequence[_Size] | None = None,
    dtypes: DTypeLike | Sequence[DTypeLike] | None = None,
    input: Tensor | Sequence[Tensor] | Mapping[str, Tensor] | None = None,
) -> Totals:
    """Runs `net` once in `eval` mode, and prints the shapes and parameter counts of its layers.

    `input_size` is a shape or an `InputSpec`, or a list with one for each argument. A size of None
    or -1 is 1, and the arguments are zeros. `input`, if it is given, is the only argument instead.
    """
    arguments = [input] if input is not None else _zeros(net, input_size, dtypes)
    rows = [Row("Layer", "Input shape", "Output shape", "Parameters")]
    paths = {id(layer): path for path, layer in net.named_sublayers(include_self=True)}

    def record(layer: Layer, inputs: object, outputs: object) -> None:
        own = sum(each.size for each in layer.parameters(include_sublayers=False))
        name = f"{paths[id(layer)]} ({type(layer).__name__})".strip()
        rows.append(Row.of(name, inputs, outputs, own))

    run_with_hook(net, arguments, _listed(net), record)
    parameters = net.parameters()
    total = sum(each.size for each in parameters)
    trainable = sum(each.size for each in parameters if each.trainable)
    print_table(rows)
    print(f"Parameters: {total:,}, trainable: {trainable:,}")
    return {"total_params": total, "trainable_params": trainable}


def run_with_hook(net: Layer, arguments: Sequence[object], layers: list[Layer], hook: Hook) -> None:
    """Calls `net` in `eval` mode, with `hook` after each of `layers`, and leaves it as it was."""
    modes = [(layer, layer.training) for layer in net.sublayers(include_self=True)]
    handles = [layer.register_forward_post_hook(hook) for layer in layers]
    try:
        net.eval()
        with no_grad():
            net(*arguments)
    finally:
        for handle in handles:
            handle.remove()
        for layer, was_training in modes:
            layer.training = was_training


def print_table(rows: list[Row]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    header, *lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    rule = "-" * len(header)
    print(header, rule, *lines, rule, sep="\n")


def _listed(net: Layer) -> list[Layer]:
    """Those with no layers inside, or with parameters that are not listed under another."""
    listed, counted = [], set[int]()
    for layer in net.sublayers(include_self=True):
        own = {id(each) for each in layer.parameters(include_sublayers=False)}
        if not own <= counted or not (own or layer.sublayers()):
            listed.append(layer)
        if layer.sublayers():
            counted |= own
    return listed


def _zeros(net: Layer, input_size: Any, dtypes: Any) -> list[Tensor]:
    if input_size is None:
        raise ValueError("summary needs input_size or input")
    is_several = isinstance(input_size, Sequence) and any(
        isinstance(size, Sequence | _Spec) for size in input_size
    )
    sizes = input_size if is_several else [input_size]
    dtypes = dtypes if isinstance(dtypes, list | tuple) else [dtypes] * len(sizes)
    if len(dtypes) != len(sizes):
        raise ValueError(f"summary got {len(sizes)} sizes and {len(dtypes)} dtypes")
    place = next((each.place for each in net.parameters()), None)
    arguments = []
    for size, dtype in zip(sizes, dtypes, strict=True):
        is_spec = isinstance(size, _Spec)
        shape = size.shape if is_spec else size if isinstance(size, Sequence) else [size]
        known = [1 if length in (None, -1) else length for length in shape]
        arguments.append(_ops.full(known, 0, dtype or (size.dtype if is_spec else None), place))
    return arguments


def _shapes(value: object) -> str:
    if isinstance(value, Tensor):
        return str(value.shape)
    items = (
        value.values()
        if isinstance(value, Mapping)
        else value
        if isinstance(value, list | tuple)
        else ()
    )
    return ", ".join(filter(None, map(_shapes, items)))
