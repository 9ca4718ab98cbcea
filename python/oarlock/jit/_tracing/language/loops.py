"""Loops, which unroll while Python decides them and enter the program once a tensor does."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._ir import Node
from oarlock.jit._tracing.language.protocols import Indexed, iterable, steps_of, truth
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.paths.branches import branch, region, split, trace_path
from oarlock.jit._tracing.paths.merge import Merge, Path
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.symbolic import Choice, Jump, Number, Run, Scope

_MAX_PASSES = 8
_SHORT_RANGE = 8  # With fewer rounds left, unrolling is as cheap as finding the loop's types.
_PATIENCE = 1000  # Rounds to unroll before trying a loop of the program, though Python decides.
_MAX_GUARDED_ROUNDS = 1000


class _Flag:
    """A fact about the trace itself, which no branch rolls back."""

    is_set = False


def _resumed(outcome: object) -> Any:
    """`continue` has done its work once the round is over."""
    options = outcome.alternatives if type(outcome) is Choice else [outcome]
    if not any(option is Jump.CONTINUE for option in options):
        return outcome
    return split(lambda option: None if option is Jump.CONTINUE else option, outcome)


def _leave(outcome: object, orelse: Callable[[], object]) -> object:
    """What the loop's statement gives, when its last round ended with `outcome`."""

    def leave(option: object) -> object:
        return orelse() if option is None else None if option is Jump.BREAK else option

    return split(leave, outcome)


def _goes_on(outcome: object, test: Callable[[], object]) -> bool | Number:
    going: bool | Number = split(lambda option: option is None and truth(test()), outcome)
    return going


def _run(
    test: Callable[[], object],
    body: Callable[[], object],
    outcome: object = None,
    patience: int = _PATIENCE,
) -> object:
    """Run a while loop, of which a round has just ended with `outcome`. Returns the last one's."""
    nodes = current().scope.nodes
    rounds, size = 0, len(nodes)
    while (going := _goes_on(outcome, test)) is True:
        if rounds == patience and (len(nodes) > size or rounds == 0):
            for ended in _attempt(partial(_trace_loop, True, outcome, test, body)):
                return ended
        outcome = _resumed(body())
        rounds += 1
    return outcome if going is False else _trace_loop(going, outcome, test, body)


def _attempt(loop: Callable[[], object]) -> list[object]:
    """The outcome of `loop` in a list, which is empty if it is refused and has to be unrolled."""
    tracer = current()
    if tracer.refusal is not None:
        raise tracer.refusal
    try:
        return [loop()]
    except ConversionError:
        tracer.refusal = None
        return []


def _trace_loop(
    going: object, outcome: object, test: Callable[[], object], body: Callable[[], object]
) -> object:
    """Trace the body until the state that it starts from covers the state that it ends in."""
    tracer = current()
    start, outer = tracer.tick(), tracer.scope
    condition: list[object] = []
    starts: list[int] = []  # The point at which each pass does.

    def one_round() -> object:
        merge.apply()
        starts.append(tracer.points.reach())
        ended = _resumed(body())
        condition[:] = [tracer.operand(_goes_on(ended, test))]
        return ended

    with region(tracer, [test, body, outcome], repeats=True) as before:
        paths = [Path(outer, outcome, {})]
        merge = Merge(tracer, before, start, paths, loops=True)
        for _ in range(_MAX_PASSES):
            scope = Scope(outer)
            scope.params += merge.symbols
            for symbol in merge.symbols:
                symbol.scope = scope
            path = trace_path(tracer, before, scope, one_round)
            paths += [] if path is None else [path]
            previous, merge = merge, Merge(tracer, before, start, paths, loops=True)
            if merge.signature == previous.signature:
                break
        else:
            raise refusal(
                "the length of this loop depends on a tensor, and a string, a rank or a container "
                "takes a new form in every round. Keep what it carries in tensors, numbers, or "
                "lists of tensors that are alike"
            )
    if path is None:
        scope.results = [False, *scope.params]
    else:
        scope.results = [*condition, *merge.operands(len(paths) - 1, scope)]
    tracer.points.note_loop(starts[-1], scope)
    inputs = [tracer.operand(going), *merge.operands(0, outer)]
    tracer.add_node(Node("while", inputs, list(merge.symbols), [scope]))
    merge.apply()
    return merge.result


def while_(
    test: Callable[[], object], body: Callable[[], object], orelse: Callable[[], object]
) -> object:
    return _leave(_run(test, body), orelse)


def for_(source: object, body: Callable[[Any], object], orelse: Callable[[], object]) -> object:
    def loop(source: object) -> object:
        reads = current().reads
        picks.glance(reads, source)
        try:
            items = iterable(source)
            return _counted(items, body) if type(items) is Indexed else unroll(items, body)
        finally:
            picks.glance(reads, source)  # It is in use for as long as the loop lasts.

    return _leave(split(loop, source), orelse)


def _counted(
    items: Indexed, body: Callable[[Any], object], outcome: object = None, patience: int = _PATIENCE
) -> object:
    position: Any = 0
    is_of_the_program = type(outcome) is Choice or type(items.has(0)) is Number

    def one_round() -> object:
        nonlocal position
        if is_of_the_program and type(position) is int:
            # It is a number of the program in the second pass, and starting so saves a third.
            position = current().emit_number("num.abs", int, position)
        item = items.get(position)
        position += 1
        return body(item)

    return _run(lambda: items.has(position), one_round, outcome, patience)


def unroll(items: Any, body: Callable[[Any], object]) -> object:
    nodes = current().scope.nodes
    iterator, outcome, size = steps_of(items), None, len(nodes)
    for done, item in enumerate(iterator, 1):
        outcome = _resumed(body(_single(item)))
        if type(outcome) is Choice:
            rest = _countable_rest(items, done)
            if rest is not None and rest.length is None:
                return _counted(rest, body, outcome)
            for ended in () if rest is None else _attempt(partial(_counted, rest, body, outcome)):
                return ended
            return _guarded_rounds(iterator, body, outcome)
        if outcome is not None:
            break
        if (
            done == _PATIENCE
            and len(nodes) > size
            and (rest := _countable_rest(items, done)) is not None
        ):
            return _counted(rest, body, patience=0)
    return outcome


def _single(item: object) -> object:
    return item.refuse() if type(item) is Run else item


def _countable_rest(items: Any, done: int) -> Indexed | None:
    """The items after the first `done`, if a counter can give them and there are many."""
    if type(items) is itertools.count:
        return Indexed.of(items)
    if type(items) is range and items[done + _SHORT_RANGE :]:
        return Indexed.of(items[done:])
    if is_tensor(items) and len(items) > done + _SHORT_RANGE:
        return Indexed(lambda: len(items) - done, lambda position: items[done + position])
    return None


def _guarded_rounds(
    iterator: Iterator[object], body: Callable[[Any], object], outcome: object
) -> object:
    """Unroll the rounds that are left, each under the condition that no earlier one jumped."""
    exhausted = _Flag()

    def one_round(option: object) -> object:
        if option is not None:
            return option
        for item in iterator:
            return _resumed(body(_single(item)))
        exhausted.is_set = True
        return None

    for _ in range(_MAX_GUARDED_ROUNDS):
        options = outcome.alternatives if type(outcome) is Choice else [outcome]
        if exhausted.is_set or not any(option is None for option in options):
            current().heap.spoil(iterator)
            return outcome
        outcome = split(one_round, outcome)
    raise refusal(
        f"a tensor ends this loop, which has over {_MAX_GUARDED_ROUNDS} items to unroll. Loop "
        "over a range, and use the counter only with tensors"
    )


def collect(source: object, items_for: Callable[[Any], Any]) -> list[object]:
    """A list comprehension."""
    collected: list[object] = []
    for_(source, lambda item: split(collected.extend, items_for(item)), lambda: None)
    return collected


def any_or_all(source: object, stop_at: bool, test: Callable[[Any], Any] = truth) -> object:
    """`any(map(test, source))` if `stop_at` is True, and `all` if it is False."""

    def check(item: object) -> object:
        stop, go_on = (lambda: Jump.BREAK), (lambda: None)
        return branch(test(item), *((stop, go_on) if stop_at else (go_on, stop)))

    answer = [stop_at]
    for_(source, check, lambda: answer.__setitem__(0, not stop_at))
    return answer[0]
