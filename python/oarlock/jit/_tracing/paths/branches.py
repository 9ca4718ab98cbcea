"""Traces both sides of a condition that only the program can decide."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from oarlock.jit._errors import ConversionError, raise_if_ours, refusal
from oarlock.jit._ir import Node
from oarlock.jit._tracing.outside.journal import Snapshot
from oarlock.jit._tracing.paths.headroom import stack_headroom
from oarlock.jit._tracing.paths.merge import UNASSIGNED, Merge, Path
from oarlock.jit._tracing.paths.raising import AlwaysRaises, raise_later
from oarlock.jit._tracing.program.tracer import Modes, Tracer, current
from oarlock.jit._tracing.values.symbolic import Choice, Number, Return, Run, Scope, Unusable

_MAX_DEPTH = 250  # A program's blocks nest at most 256 deep.


@contextlib.contextmanager
def region(tracer: Tracer, roots: Sequence[object], *, repeats: bool = False) -> Iterator[Snapshot]:
    """Follow the changes that code holding `roots` makes, so that each path starts afresh."""
    if len(tracer.heap.open) >= _MAX_DEPTH:
        raise refusal(
            f"conditions on tensors are nested more than {_MAX_DEPTH} deep. If this is recursion "
            "that a tensor ends, write it as a while loop"
        )
    before = tracer.heap.snapshot([*roots, *tracer.reads.decimals.variables()])
    clock, loop_start = tracer.clock, tracer.clock.loop_start
    tracer.heap.open.append(before)
    try:
        if repeats:
            clock.loop_start = clock.earliest()
        with stack_headroom(len(tracer.heap.open)):
            yield before
    finally:
        clock.loop_start = loop_start
        tracer.heap.open.pop()


def trace_path(
    tracer: Tracer, before: Snapshot, scope: Scope, body: Callable[[], object]
) -> Path | None:
    """Trace `body` into `scope` and undo its changes. None if the path ends by raising."""
    modes, older_locks = Modes.now(), set(tracer.open_locks)
    has_ended = False
    try:
        with tracer.inside(scope):
            try:
                result = body()
                for key in [key for key in tracer.open_locks if key not in older_locks]:
                    tracer.open_locks.pop(key)()
                if tracer.mortals is not None:
                    tracer.mortals.reap()
                has_ended = True
            except AlwaysRaises:
                return None
            except Exception as error:
                raise_if_ours(error)
                raise_later(tracer, error)
                return None
        if Modes.now() != modes:
            raise refusal(
                "the gradient mode or the default device would depend on a tensor. Use no_grad, "
                "enable_grad or device_guard in a with statement"
            )
    finally:
        for key in tracer.open_locks.keys() - older_locks:
            del tracer.open_locks[key]
        changes = tracer.heap.journal.roll_back(before)
        problem = before.put_back_unseen()
        modes.restore()
        if tracer.mortals is not None and not has_ended:
            tracer.mortals.abandon_path(scope)
    if problem is not None:
        raise refusal(problem)
    if tracer.mortals is not None:
        tracer.mortals.end_path(before, scope, changes, result)
    return Path(scope, result, changes)


def only_returns(outcome: object) -> bool:
    options = outcome.alternatives if type(outcome) is Choice else [outcome]
    return all(type(option) is Return for option in options)


def branch(condition: bool | Number, then: Callable[[], Any], orelse: Callable[[], Any]) -> Any:
    """`then() if condition else orelse()`."""
    if type(condition) is bool:
        return then() if condition else orelse()
    tracer = current()
    start, operand = tracer.tick(), tracer.operand(condition)
    scopes = [Scope(tracer.scope), Scope(tracer.scope)]
    with region(tracer, [then, orelse]) as before:
        before.is_branch = True
        traced = [
            trace_path(tracer, before, s, arm)
            for s, arm in zip(scopes, (then, orelse), strict=True)
        ]
        paths = [path for path in traced if path is not None]
        node = Node("if", [operand], [], list(scopes))
        if not paths:
            tracer.add_node(node)
            raise AlwaysRaises
        for index, path in enumerate(paths):
            if only_returns(path.result) and tracer.shortcuts.finalizers:  # Else they may hold one.
                paths[index] = path._replace(dead=frozenset(map(id, tracer.private_cells[-1])))
        merge = Merge(tracer, before, start, paths, loops=False)
    for scope in scopes:
        scope.results = [symbol.filler for symbol in merge.symbols]
    for index, path in enumerate(paths):
        path.scope.results = merge.operands(index, path.scope)
    node.outputs += merge.symbols
    for scope in scopes:
        scope.arm_of = node
    tracer.add_node(node)
    merge.apply()
    return merge.result


def refuse_if(condition: bool | Number, problem: str) -> None:
    """Refuse the runs in which `condition` holds."""

    def refuse() -> None:
        current().add_node(Node("raise", [ConversionError, problem], []))
        raise AlwaysRaises

    branch(condition, refuse, lambda: None)


def select(index: Number, arms: Sequence[Callable[[], Any]], first: int = 0) -> Any:
    """`arms[index - first]()`, for an index that is known to be in range."""
    if len(arms) == 1:
        return arms[0]()
    half = len(arms) // 2
    return branch(
        index < first + half,  # type: ignore[operator]
        lambda: select(index, arms[:half], first),
        lambda: select(index, arms[half:], first + half),
    )


def split(function: Callable[..., Any], *values: Any) -> Any:
    """`function(*values)`, traced once for each alternative of each Choice among the values."""
    for position, value in enumerate(values):
        if type(value) is Choice:
            return _split_at(function, values, position)
        if type(value) is Unusable:
            raise (
                refusal(value.message)
                if value.kind is ConversionError
                else value.kind(value.message)
            )
    return function(*values)


def _split_at(function: Callable[..., Any], values: tuple[Any, ...], position: int) -> Any:
    tracer, choice = current(), values[position]

    # Each alternative is used on one path only, so one that is an iterator needs no rolling back.
    branches = len(choice.alternatives) > 1 and id(choice) not in tracer.decided
    iterators = tracer.heap.free_iterators(choice.alternatives) if branches else []

    def with_alternative(alternative: object) -> Any:
        outer = tracer.decided
        tracer.decided = {**outer, id(choice): alternative}
        is_lent = any(alternative is iterator for iterator in iterators)
        try:
            with tracer.heap.lending(alternative) if is_lent else contextlib.nullcontext():
                return split(function, *values[:position], alternative, *values[position + 1 :])
        finally:
            tracer.decided = outer

    if id(choice) in tracer.decided:
        return with_alternative(tracer.decided[id(choice)])
    arms = [functools.partial(with_alternative, option) for option in choice.alternatives]
    return select(Number(choice.selector, int), arms)


def picked_run_in(value: Any) -> int | None:
    """The position of a Run of unlike items, in a list or a tuple."""
    items = value if type(value) in (list, tuple) and not current().shortcuts.updates else ()
    found = (at for at, item in enumerate(items) if type(item) is Run and item.picked is not None)
    return next(found, None)


def split_items(function: Callable[..., Any], *values: Any) -> Any:
    """`function(*values)`, with a copy of each list for each alternative of its unlike items."""
    found = ((index, at) for index, at in enumerate(map(picked_run_in, values)) if at is not None)
    if (first := next(found, None)) is None:
        return function(*values)
    index, at = first
    items = values[index]

    def with_items(picked: tuple[object, ...]) -> Any:
        copy = type(items)([*items[:at], *picked, *items[at + 1 :]])
        return split_items(function, *values[:index], copy, *values[index + 1 :])

    return split(with_items, items[at].picked)


def split_in_place(action: Callable[[], Any], items: Any) -> Any:
    """The same, for an `action` that may change the list. A merge then joins it again."""
    if type(items) is not list or (at := picked_run_in(items)) is None:
        return action()

    def with_items(picked: tuple[object, ...]) -> Any:
        current().heap.will_change(items)
        items[at : at + 1] = picked
        return split_in_place(action, items)

    return split(with_items, items[at].picked)


def assigned(value: Any) -> Any:
    """A read of a variable, which raises on the paths that have not assigned it."""
    if value is UNASSIGNED:
        return split(assigned, value)
    if type(value) is not Choice or not any(each is UNASSIGNED for each in value.alternatives):
        return value
    decided = current().decided
    if id(value) in decided:
        return assigned(decided[id(value)])
    others = [each for each in value.alternatives if each is not UNASSIGNED]
    for index, option in enumerate(value.alternatives):
        if option is UNASSIGNED:
            selector: Any = Number(value.selector, int)
            branch(selector == index, lambda: assigned(UNASSIGNED), lambda: None)
    return others[0] if len(others) == 1 else value


def split_within(function: Callable[[Any], Any], value: Any) -> Any:
    """Like `split`, for the Choices inside tuples, lists, dicts and slices, which it copies."""
    if not _has_choices(value):
        return function(value)
    choices = list({id(choice): choice for choice in _choices_in(value)}.values())

    def with_alternatives(*alternatives: object) -> Any:
        chosen = dict(zip(map(id, choices), alternatives, strict=True))
        return split_within(function, _substitute(value, chosen))

    return split(with_alternatives, *choices)


def _parts(value: Any) -> Sequence[object]:
    if type(value) is slice:
        return value.start, value.stop, value.step
    if type(value) is dict:
        return list(value.values())
    return value if type(value) in (list, tuple) else ()


def _has_choices(value: object) -> bool:
    cls = type(value)
    if cls in (list, tuple, dict, slice):
        return any(map(_has_choices, _parts(value)))
    return cls is Choice or cls is Unusable


def _choices_in(value: object) -> Iterator[object]:
    if type(value) in (Choice, Unusable):
        yield value
    for part in _parts(value):
        yield from _choices_in(part)


def _substitute(value: Any, chosen: dict[int, object]) -> object:
    if id(value) in chosen:
        return chosen[id(value)]
    if not _has_choices(value):
        return value
    parts = [_substitute(part, chosen) for part in _parts(value)]
    if type(value) is dict:
        return dict(zip(value, parts, strict=True))
    return slice(*parts) if type(value) is slice else type(value)(parts)
