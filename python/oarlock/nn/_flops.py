"""Paddle's count of a model's multiplications."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from oarlock import _ops
from oarlock._tensor import Tensor
from oarlock.nn._layer import Layer
from oarlock.nn._summary import Row, print_table, run_with_hook

Rule = Callable[[Any, Tensor, Tensor], int]


def _convolution(layer: Any, x: Tensor, y: Tensor) -> int:
    window = layer.in_channels // layer.groups * math.prod(layer.weight.shape[2:])
    return int(y.size * (window + (layer.bias is not None)))


def _adaptive_pooling(layer: Any, x: Tensor, y: Tensor) -> int:
    window = math.prod(size // wanted for size, wanted in zip(x.shape, y.shape, strict=True))
    return y.size * (window + 1)


# By the name of one of oarlock's classes.
_RULES: dict[str, Rule] = {
    **{f"Conv{n}D{kind}": _convolution for n in "123" for kind in ("", "Transpose")},
    **{f"AdaptiveAvgPool{n}D": _adaptive_pooling for n in "123"},
    **{f"AvgPool{n}D": lambda layer, x, y: y.size for n in "123"},
    **dict.fromkeys(("BatchNorm", "BatchNorm2D"), lambda layer, x, y: 2 * x.size),
    **dict.fromkeys(("Dropout", "ReLU", "ReLU6"), lambda layer, x, y: 0),
    "LeakyReLU": lambda layer, x, y: x.size,
    "Linear": lambda layer, x, y: layer.weight.shape[0] * y.size,
}


def flops(
    net: Layer,
    input_size: Sequence[int],
    custom_ops: Mapping[type[Layer], Callable[[Any, Any, Any], object]] | None = None,
    print_detail: bool = False,
) -> int:
    """Runs `net` once in `eval` mode, and counts as Paddle does: a multiply and its add are one.

    Only layers with none inside count, and those of a class with no rule are reported. A function
    in `custom_ops` gets a layer, its inputs and its output, and adds to `layer.total_ops`.
    """
    rows = [Row("Layer", "Input shape", "Output shape", "Flops")]
    counts: list[int] = []
    unknown: set[str] = set()

    def record(layer: Layer, inputs: Any, output: Any) -> None:
        cls = type(layer)
        if custom_ops and cls in custom_ops:
            counts.append(_custom_count(custom_ops[cls], layer, inputs, output))
        elif cls.__module__.startswith("oarlock.") and cls.__name__ in _RULES:
            counts.append(_RULES[cls.__name__](layer, inputs[0], output))
        else:
            unknown.add(cls.__name__)
            counts.append(0)
        rows.append(Row.of(layer.full_name(), inputs, output, counts[-1]))

    parameters = net.parameters()
    dtype, place = (parameters[0].dtype, parameters[0].place) if parameters else (None, None)
    leaves = [layer for layer in net.sublayers(include_self=True) if not layer.sublayers()]
    run_with_hook(net, [_ops.full(input_size, 0.0, dtype, place)], leaves, record)
    if print_detail:
        print_table(rows)
    if unknown:
        print(f"Not counted, for want of a rule in custom_ops: {', '.join(sorted(unknown))}")
    print(f"Total Flops: {sum(counts)}     Total Params: {sum(each.size for each in parameters)}")
    return sum(counts)


def _custom_count(rule: Callable[..., object], layer: Layer, inputs: object, output: object) -> int:
    vars(layer)["total_ops"] = 0
    try:
        rule(layer, inputs, output)
        return int(vars(layer)["total_ops"])
    finally:
        del vars(layer)["total_ops"]
