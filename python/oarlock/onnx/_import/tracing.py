"""A call of a model while `to_static` or `jit.save` is tracing."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock._device import Place
from oarlock.jit._errors import refusal
from oarlock.jit._ir import Operand
from oarlock.jit._tracing.program import inlining
from oarlock.jit._tracing.values.symbolic import untraced
from oarlock.onnx._import.kinds import ANY_SHAPES, SequenceKind, TensorKind
from oarlock.onnx._import.program import Port, Program


def trace(program: Program, arguments: Sequence[object], place: Place) -> list[object]:
    with untraced():
        main = program.on(place)
    pairs = zip(program.outputs, inlining.inline(main, arguments), strict=True)
    return [_stand_in(port, result, place) for port, result in pairs]


def _stand_in(port: Port, result: Operand, place: Place) -> object:
    kind = port.kind
    if isinstance(kind, TensorKind):
        return inlining.as_tensor(result, kind.shapes or ANY_SHAPES, kind.dtype, place)
    if isinstance(kind, SequenceKind):
        if kind.item is None:
            return []
        if kind.item.shape is not None:
            return inlining.as_list(result, kind.item.shape, kind.dtype, place)
    raise refusal(
        f"the model's output {port.name!r} is optional, or a sequence whose items' rank is not "
        "known. Call the model outside the converted function"
    )
