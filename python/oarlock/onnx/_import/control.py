"""Branches and loops of the program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar, cast

from oarlock.jit._ir import UNDEFINED, Block, Value
from oarlock.onnx._import.blocks import Int, Number, building, compute, emit, known, operand_of
from oarlock.onnx._import.kinds import (
    ANY_SHAPES,
    HIGHEST_RANK,
    Shape,
    ShapeError,
    TensorKind,
    UnsupportedError,
    either,
)
from oarlock.onnx._import.values import Array, Datum, VagueError, datum, full, op

D = TypeVar("D", bound=Datum)

_MOST_COPIES = 100  # Of one node, for the ranks that its inputs may have.


def branch(
    condition: Int, then: Callable[[], Sequence[D]], otherwise: Callable[[], Sequence[D]]
) -> list[D]:
    if not isinstance(condition, Number):
        return list(then() if condition else otherwise())
    blocks, arms, errors = [Block(), Block()], [], []
    for block, arm in zip(blocks, (then, otherwise), strict=True):
        with building(block):
            try:
                arms.append(arm())
                block.results = list(map(operand_of, arms[-1]))
            except ShapeError as error:
                errors.append(error)
                emit("raise", ["ValueError", str(error)], 0)
    if not arms:
        raise errors[0]
    if len(arms[0]) != len(arms[-1]):
        raise ValueError(f"its branches give {len(arms[0])} and {len(arms[-1])} values")
    kinds = [either(a.kind, b.kind) for a, b in zip(arms[0], arms[-1], strict=True)]
    for block in blocks:
        block.results = block.results or [UNDEFINED] * len(kinds)
    return cast(list[D], list(map(datum, emit("if", [condition], len(kinds), blocks), kinds)))


def for_axis(x: Array, axis: Int, work: Callable[[int], Array]) -> Array:
    """`work(axis)`, with a branch for each axis of `x` if only a run knows which."""
    if not isinstance(axis, Number):
        return work(x.axis(axis))

    def starting_at(first: int) -> list[Array]:
        if first == x.rank:
            raise ShapeError(f"the axis is out of range for {x.rank} dimensions")
        matches = compute("or", compute("eq", axis, first), compute("eq", axis, first - x.rank))
        return branch(matches, lambda: [work(first)], lambda: starting_at(first + 1))

    return starting_at(0)[0]


def for_each_shape(
    work: Callable[[list[Datum | None]], list[Datum]], inputs: list[Datum | None], copies: int = 1
) -> list[Datum]:
    """`work(inputs)`, with a branch for each rank or length that it needs and only a run knows."""
    try:
        return work(inputs)
    except VagueError as error:
        vague = error.array
        if vague not in inputs or len(vague.kind.shape or ()) > 1:
            raise
        if vague.kind.shape is None:
            cases = {len(shape): shape for shape in vague.kind.shapes or ANY_SHAPES}
            selector: Int = Number(emit("tensor.rank", [vague])[0])
        else:
            cases = {length: (length,) for length in range(HIGHEST_RANK + 1)}
            selector = vague.size(0)
        if copies * len(cases) > _MOST_COPIES:
            raise

    def assuming(shape: Shape) -> list[Datum]:
        exact = Array(vague.operand, TensorKind(vague.dtype, shape))
        given = [exact if each is vague else each for each in inputs]
        try:
            return for_each_shape(work, given, copies * len(cases))
        except UnsupportedError as error:
            if vague.kind.alternatives or isinstance(error, VagueError):
                raise
            raise ShapeError(f"oarlock cannot run this with {error}") from None
        except (ValueError, IndexError) as error:
            raise ShapeError(str(error)) from None

    def first_of(keys: list[int]) -> list[Datum]:
        if not keys:
            raise ShapeError(f"a rank that varies may be at most {HIGHEST_RANK}")
        matches = compute("eq", selector, keys[0])
        return branch(matches, lambda: assuming(cases[keys[0]]), lambda: first_of(keys[1:]))

    return first_of(list(cases))


class Round(NamedTuple):
    """What one round of a loop gives."""

    states: Sequence[Datum]
    collected: Sequence[Array]
    goes_on: Int = True


def loop(
    count: Int | None,
    starts: Int,
    initial: Sequence[Datum],
    body: Callable[[Number, list[Datum]], Round],
) -> Round:
    """Gives the last states, and what was collected, stacked along a new first axis."""
    # The body is converted again until the states that it takes cover those that it gives.
    kinds, wider = None, [state.kind for state in initial]
    while wider != kinds:
        kinds, step = wider, Number(Value(), is_size=True)
        block = Block([Value() for _ in kinds])
        with building(block):
            last = body(step, list(map(datum, block.params, kinds)))
        wider = [either(a, b.kind) for a, b in zip(kinds, last.states, strict=True)]
    lists = [Value() for _ in last.collected]
    block.params = [cast(Value, step.operand), *block.params, *lists]
    with building(block):
        pairs = zip(lists, last.collected, strict=True)
        longer = [emit("list.append", pair)[0] for pair in pairs]
        following = step + 1
        results = [_allows(count, following, last.goes_on), following, *last.states, *longer]
        block.results = list(map(operand_of, results))
    inputs: list[object] = [_allows(count, 0, starts), 0, *initial, *([] for _ in lists)]
    outputs = emit("while", inputs, len(block.params), [block])[1:]
    is_counted = count is not None and starts is True and last.goes_on is True
    length = known(count) if count is not None and is_counted else None
    stacks = [
        _stacked(items, item.kind, length)
        for items, item in zip(outputs[len(initial) :], last.collected, strict=True)
    ]
    return Round(list(map(datum, outputs, wider)), stacks)


def without_rounds(
    count: Int | None, starts: Int, initial: Sequence[Datum], error: ShapeError
) -> list[Datum]:
    """For a loop whose body would fail with `error`, which is no fault if no run enters it."""

    def fail() -> list[Datum]:
        raise error

    return branch(_allows(count, 0, starts), fail, lambda: initial)


def _allows(count: Int | None, step: Int, condition: Int) -> Int:
    return condition if count is None else compute("and", compute("lt", step, count), condition)


def _stacked(items: Value, item: TensorKind, length: int | None) -> Array:
    shape = Array(None, item).shape
    count = Number(emit("list.len", [items])[0]) if length is None else length
    return branch(
        compute("gt", count, 0),
        lambda: [op("stack", items, gives=TensorKind(item.dtype, (length, *shape)))],
        lambda: [full([0, *(size or 0 for size in shape)], 0, item.dtype)],
    )[0]
