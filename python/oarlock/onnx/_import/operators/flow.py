"""If, Loop and Scan."""

from __future__ import annotations

from collections.abc import Sequence

from oarlock._dtype import DType
from oarlock.onnx._import.blocks import Number
from oarlock.onnx._import.control import Round, branch, loop, without_rounds
from oarlock.onnx._import.kinds import ShapeError
from oarlock.onnx._import.table import Subgraph, converts
from oarlock.onnx._import.values import Array, Datum, full, op, scalar


def _tensors(values: Sequence[Datum]) -> list[Array]:
    tensors = [value for value in values if isinstance(value, Array)]
    if len(tensors) != len(values):
        raise ValueError("its body gives a sequence or an optional where it must give a tensor")
    return tensors


@converts("If")
def if_else(condition: Array, *, then_branch: Subgraph, else_branch: Subgraph) -> list[Datum]:
    return branch(condition.number(), lambda: then_branch([]), lambda: else_branch([]))


@converts("Loop")
def loop_while(
    most: Array | None = None,
    condition: Array | None = None,
    *initial: Datum,
    body: Subgraph,
    output_count: int,
) -> list[Datum]:
    holds = full([1] * condition.rank if condition else [], True, DType.bool)

    def one_round(step: Number, states: list[Datum]) -> Round:
        results = body([scalar(step), holds, *states])
        if len(results) <= len(states):
            raise ValueError(f"its body must give a condition and {len(states)} values, or more")
        goes_on, *collected = _tensors([results[0], *results[1 + len(states) :]])
        return Round(results[1 : 1 + len(states)], collected, goes_on.number())

    starts = condition.number() if condition else True
    count = most.number() if most else None
    try:
        last = loop(count, starts, initial, one_round)
    except ShapeError as error:
        if output_count > len(initial):  # Only a round could tell what it collects.
            raise
        return without_rounds(count, starts, initial, error)
    return [*last.states, *last.collected]


@converts("Scan", since=9)
def scan(
    *inputs: Array,
    body: Subgraph,
    num_scan_inputs: int,
    scan_input_axes: list[int] | None = None,
    scan_input_directions: list[int] | None = None,
    scan_output_axes: list[int] | None = None,
    scan_output_directions: list[int] | None = None,
) -> list[Datum]:
    if not 0 < num_scan_inputs <= len(inputs):
        raise ValueError(f"it cannot scan {num_scan_inputs} of {len(inputs)} inputs")
    initial, scanned = inputs[:-num_scan_inputs], inputs[-num_scan_inputs:]
    sources = [
        op("flip", x.moved(axis, 0), [0]) if is_reversed else x.moved(axis, 0)
        for x, axis, is_reversed in _with_settings(scanned, scan_input_axes, scan_input_directions)
    ]

    def one_round(step: Number, states: list[Datum]) -> Round:
        results = body([*states, *(source.at(0, step) for source in sources)])
        return Round(results[: len(states)], _tensors(results[len(states) :]))

    last = loop(sources[0].size(0), True, initial, one_round)
    outputs = _with_settings(last.collected, scan_output_axes, scan_output_directions)
    return [
        *last.states,
        *((op("flip", x, [0]) if flips else x).moved(0, axis) for x, axis, flips in outputs),
    ]


def _with_settings(
    values: Sequence[Array], axes: list[int] | None, directions: list[int] | None
) -> list[tuple[Array, int, int]]:
    zeros = [0] * len(values)
    return list(zip(values, axes or zeros, directions or zeros, strict=True))
