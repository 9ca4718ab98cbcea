"""The composites that a program holds as their parts, which then fuse with their neighbours."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from oarlock import _C
from oarlock._dtype import DType
from oarlock.jit._tracing.values.objects import is_tensor

# Each is little but formulas and products, and has the gradient of its parts.
EXPANDED = frozenset(
    f"oarlock.{name}"
    for name in """add_scaled addmm deg2rad gelu_by_word l1_loss log_loss logit margin_ranking_loss
    mm mse_loss rad2deg smooth_l1_loss soft_margin_loss square_error_cost stanh subtract_scaled
    swiglu""".split()
)

Record = Callable[[str, tuple[Any, ...]], object]


def record_parts(name: str, arguments: tuple[Any, ...], record: Record) -> object:
    """None, with nothing recorded, if the op has to stay whole. It must take the arguments."""
    if not all(map(_is_fixed, arguments)):
        return None
    traced: dict[int, object] = {}  # By the identity of the tensor that the composite sees.
    given = list(arguments)
    for index, tensor in enumerate(arguments):
        if is_tensor(tensor):
            given[index] = _C.tracing.placeholder(tensor.shape, tensor.dtype, "cpu")
            traced[given[index]._identity] = tensor
    try:
        parts, (result,) = _C.graph.parts_of(name, given)
    except TypeError:
        return None  # A number stands for one of its tensors.
    known = set(traced)
    for _, inputs, outputs in parts:
        if not (len(outputs) == 1 and is_tensor(outputs[0])) or any(
            is_tensor(each) and each._identity not in known for each in inputs
        ):
            return None
        known.add(outputs[0]._identity)
    if not parts or parts[-1][2][0]._identity != result._identity:
        return None
    for kind, inputs, (output,) in parts:
        operands = tuple(traced[each._identity] if is_tensor(each) else each for each in inputs)
        traced[output._identity] = record(kind, operands)
    return traced[result._identity]


def _is_fixed(argument: Any) -> bool:
    """Whether it is the same in every run, in all that a composite may branch on."""
    if not is_tensor(argument):
        return argument is None or type(argument) in (bool, int, float, str)
    is_plain = argument.dtype in (DType.float32, DType.float64) and argument._layout == "strided"
    return is_plain and argument.place == "cpu" and None not in argument._static_shape
