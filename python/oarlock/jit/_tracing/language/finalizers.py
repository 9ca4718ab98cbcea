"""A program drops no object as eager code does, so a `__del__` must make no difference.

One that keeps to its object's own attributes never does. Any other is traced on the side, once the
call has been. It may change what its object holds, if nothing can see that after the object's end.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from types import BuiltinMethodType, CodeType, FunctionType, MethodType
from typing import Any, NamedTuple, TypeVar

from oarlock.jit._errors import ConversionError, current_location, raise_if_ours
from oarlock.jit._ir import Block, Location
from oarlock.jit._tracing.language.finalizer_source import displays_given, keeps_to_itself, uses_at
from oarlock.jit._tracing.paths.branches import region, trace_path
from oarlock.jit._tracing.program.lifetimes import (
    ANY_NAME,
    CANNOT_FOLLOW,
    CONTAINERS,
    Access,
    Given,
    Instance,
    Lifetimes,
    disarm,
    refuse_finalizer,
)
from oarlock.jit._tracing.program.tracer import Cleanup, Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.objects import is_user_function
from oarlock.jit._tracing.values.symbolic import Scope, options_of

T = TypeVar("T")

_ATTRIBUTE_METHODS = ("__getattr__", "__getattribute__", "__setattr__", "__delattr__")
_BY_ANY_NAME = frozenset({"getattr", "setattr", "vars", "__dict__", "__setattr__"})
_MAX_AT_AN_ERROR = 32  # Each raise traces them all, so their number must be bounded.


def needs_following(tracer: Tracer, cls: type) -> bool:
    """Before an instance is made."""
    entry = functools.partial(tracer.reads.class_attribute, cls)
    if not is_user_function(entry("__del__")):
        return False
    is_plain = not any(is_user_function(entry(name)) for name in _ATTRIBUTE_METHODS)
    if is_plain and keeps_to_itself(entry):
        return False
    tracer.met_a_finalizer = True
    if not (((is_plain and tracer.lifetimes) or tracer.mortals) and objects.layout_of(cls)):
        raise refuse_finalizer(cls, CANNOT_FOLLOW)
    return True


def follow(tracer: Tracer, instance: object, init: object, given: dict[int | str, object]) -> None:
    """Before its `__init__`, which is `given` those arguments."""
    if tracer.mortals is not None:
        try:
            tracer.mortals.follow(instance)
        except BaseException:
            # After Ctrl-C, its `__del__` would undo an `__init__` that never ran.
            disarm(instance, type(instance))
            raise
        return
    lifetimes, location = tracer.lifetimes, current_location()
    assert lifetimes is not None
    if not lifetimes.instances:
        run = functools.partial(_at_an_error, tracer, lifetimes)
        tracer.cleanups.insert(0, Cleanup(run, location, [], []))
        lifetimes.on_built = lambda value: _try_out(tracer, lifetimes.instances[id(value)])
    lifetimes.note_instance(instance, location)
    for key in given.keys() & displays_given(location, type(instance)):
        if type(init) is FunctionType:
            lifetimes.displays[id(given[key])] = Given(given[key], init.__code__)


def adopt(tracer: Tracer, result: T) -> T:
    """`result`, in which code that is not rewritten may have made such objects."""
    older, known = tracer.older_instances, tracer.lifetimes.instances if tracer.lifetimes else {}
    made = [
        value
        for key, value in (_reach(tracer, [result]).items() if older else ())
        if type(value) in older and key not in older[type(value)] and key not in known
    ]
    try:
        for value in made:
            if needs_following(tracer, type(value)):
                follow(tracer, value, None, {})
    except ConversionError:
        for value in made:
            disarm(value, type(value))
        raise
    return result


def check(tracer: Tracer, function: object, result: object, error: Exception | None) -> None:
    """At the end of the call."""
    if (lifetimes := tracer.lifetimes) is None:
        return
    held = lifetimes.held_to_the_end(function)
    tracer.cleanups.clear()
    lifetimes.on_built = None
    roots = [result, *tracer.heap.journal.held_by_changed()]
    in_error = _reach(tracer, [] if error is None else [error.args, vars(error)])
    judge = _Judge(tracer, lifetimes, [*roots, *in_error.values()])
    for instance in list(lifetimes.instances.values()):
        if id(instance.value) in in_error:
            raise instance.refusal(CANNOT_FOLLOW)
        judge.check(instance, _try_out(tracer, instance), is_held=id(instance.value) in held)


def _at_an_error(tracer: Tracer, lifetimes: Lifetimes, _: Exception) -> bool | None:
    """The `run` of a Cleanup."""
    if len(lifetimes.instances) > _MAX_AT_AN_ERROR:
        return None
    for instance in list(lifetimes.instances.values()):
        _try_out(tracer, instance)
    return False


class _Trial(NamedTuple):
    """What a `__del__` would do, if it ran now."""

    accesses: list[Access]
    changed: list[object]
    variables: set[int]  # The ids of the globals and cells that it may read.


def _try_out(tracer: Tracer, instance: Instance) -> _Trial:
    """Refuses one whose work reaches beyond the objects that the call has made."""
    lifetimes, heap = tracer.lifetimes, tracer.heap
    assert lifetimes is not None
    held = _reach(tracer, [instance.value]).keys() & lifetimes.instances.keys()
    changed: list[object] = []
    scope, counts = Scope(tracer.scope), (tracer.act_count, tracer.write_count)

    def run() -> None:
        _finalize(tracer, instance)
        heap.journal.settle()
        changed.extend(before.holders[key].holder for key in before.changes())
        # Those that it holds may go with it, in the state that it has left them in.
        for key in sorted(held - {id(instance.value)}, key=lambda k: lifetimes.instances[k].born):
            _finalize(tracer, lifetimes.instances[key])

    with lifetimes.on_the_side() as accesses, region(tracer, [instance.value]) as before:
        path = trace_path(tracer, before, scope, run)
    if (
        path is None
        or (tracer.act_count, tracer.write_count) != counts
        or _raises_or_calls_back(scope)
        or any(heap.is_outside(before.holders[key].holder) for key in path.changes)
    ):
        raise instance.refusal("has effects outside the objects that the call makes")
    return _Trial(accesses, changed, tracer.reads.variables.named_since(before.taken_at))


def _finalize(tracer: Tracer, instance: Instance) -> None:
    try:
        tracer.operators.call(tracer.reads.class_attribute(instance.cls, "__del__"), instance.value)
    except ConversionError as error:
        tracer.refusal = None
        raise instance.refusal("does what cannot be converted") from error
    except Exception as error:  # Python ignores it.
        raise_if_ours(error)


def _raises_or_calls_back(block: Block) -> bool:
    return any(
        node.kind in ("raise", "python.call") or any(map(_raises_or_calls_back, node.blocks))
        for node in block.nodes
    )


class _Judge:
    """Decides whether it matters when a `__del__` runs."""

    def __init__(self, tracer: Tracer, lifetimes: Lifetimes, roots: list[object]) -> None:
        """`roots` lead to all that outlasts the call."""
        self._tracer, self._lifetimes, self._roots = tracer, lifetimes, roots
        self._variables: dict[int, object] = {}
        self._lasting = _reach(tracer, roots)
        self._surely_lasting = _reach_without_choices(tracer, roots)

    def check(self, instance: Instance, trial: _Trial, *, is_held: bool) -> None:
        """One that `is_held` by a variable of the converted function goes after all else."""
        if is_held and not self._is_left_to_others(instance, trial):
            return
        if self._reads_what_changes(instance, trial):
            raise instance.refusal("reads what the call may change after the object has gone")
        if self._work_may_be_seen(instance, trial):
            raise instance.refusal("uses what other code may use after the object has gone")

    def _is_left_to_others(self, instance: Instance, trial: _Trial) -> bool:
        """Whether what it changes may outlast the call, or be seen by another `__del__`."""
        changed, own = (
            self._related(instance, trial.changed),
            _reach(self._tracer, [instance.value]),
        )
        others = [each.value for key, each in self._lifetimes.instances.items() if key not in own]
        is_shared = not _reach(self._tracer, others).keys().isdisjoint(map(id, changed))
        return is_shared or self._outlasts(instance, changed)

    def _reads_what_changes(self, instance: Instance, trial: _Trial) -> bool:
        tracer, lifetimes = self._tracer, self._lifetimes
        if not self._variables.keys() >= trial.variables:
            self._variables = tracer.heap.variables()
        variables = [self._variables[key] for key in trial.variables]
        values = [value for each in variables for value in _contents(each)]
        values += [access.value for access in trial.accesses]
        seen = _with_items(values)
        outside = (each for each in seen if tracer.heap.is_outside(each) and _is_container(each))
        return (
            any(map(tracer.reads.may_assign, variables))
            or not tracer.heap.journal.ever_changed.keys().isdisjoint(map(id, outside))
            or any(_changes_unseen(each) and not tracer.heap.is_outside(each) for each in seen)
            or any(
                _may_come_after(write, instance)
                for access in trial.accesses
                for write in lifetimes.by_variable.get(access.name, ())
            )
        )

    def _work_may_be_seen(self, instance: Instance, trial: _Trial) -> bool:
        is_outside, own = self._tracer.heap.is_outside, instance.value
        containers = {id(each): each for each in trial.changed if isinstance(each, CONTAINERS)}
        names: dict[int, tuple[object, dict[str, bool]]] = {}  # With whether each is assigned.
        for access in trial.accesses:
            if access.owner is not own:
                used = names.setdefault(id(access.owner), (access.owner, {}))[1]
                used[access.name] = access.is_write or used.get(access.name, False)
            for option in () if access.is_write else options_of(access.value):
                uses = uses_at(access.location, access.name)
                is_shallow = bool(uses) and all(use.sees_no_item for use in uses)
                seen = [option] if is_shallow else _with_items([option])
                containers |= {
                    id(each): each
                    for each in seen
                    if isinstance(each, CONTAINERS) and not is_outside(each)
                }
        containers.pop(id(own), None)
        changed = [each for each in trial.changed if each is not own]
        held = {access.name for key in containers for access in self._sites_of(key)}
        return (
            any(id(each) not in names and id(each) not in containers for each in changed)
            or not all(map(self._is_private, self._related(instance, containers.values())))
            or any(self._is_used_after(instance, *each) for each in names.values())
            or self._outlasts(instance, self._related(instance, changed))
            or any(_may_use(code, held, names.values()) for code in self._tracer.scanned_code)
        )

    def _sites_of(self, container: int) -> list[Access]:
        return self._lifetimes.by_container.get(container, [])

    def _related(self, instance: Instance, values: Iterable[object]) -> list[object]:
        """With what merges made them of, and made of them without copying the instance too."""
        lifetimes, values = self._lifetimes, list(values)
        covered = _reach(self._tracer, lifetimes.copies.get(id(instance.value), ()))
        sources = _closure(values, lambda each: lifetimes.sources.get(id(each), ()))
        copies = _closure(
            values,
            lambda each: (c for c in lifetimes.copies.get(id(each), ()) if id(c) not in covered),
        )
        return list((sources | copies).values())

    def _is_private(self, container: object) -> bool:
        """Whether it was made for an attribute, and is only ever used through that."""
        given, sites = self._lifetimes.displays.get(id(container)), self._sites_of(id(container))
        if id(container) not in self._lifetimes.sources and not (sites and sites[0].is_write):
            return False
        for site in sites:
            uses = uses_at(site.location, site.name)
            if site is sites[0] and given is not None and site.location is not None and uses:
                file = site.location.file
                uses = [use for use in uses if not use.only_stores_a_parameter(given.init, file)]
            elif not uses:
                return False
            if not all(use.is_private for use in uses):
                return False
        return True

    def _is_used_after(self, instance: Instance, owner: object, names: dict[str, bool]) -> bool:
        is_outside = self._tracer.heap.is_outside(owner)
        for each in self._related(instance, [owner]):
            if id(each) in self._lifetimes.handed_out and not is_outside:
                return True
            for access in self._lifetimes.by_owner.get(id(each), ()):
                is_assigned = any(names.values()) if access.name == ANY_NAME else False
                may_write = access.is_write or (_is_container(access.value) and not is_outside)
                matters = is_assigned or (
                    access.name in names and (names[access.name] or may_write)
                )
                if matters and _may_come_after(access, instance):
                    return True
        return False

    def _outlasts(self, instance: Instance, changed: list[object]) -> bool:
        """Whether any of them may outlast the call, other than in the instance."""
        key, keys = id(instance.value), set(map(id, changed))
        if key in self._surely_lasting or keys.isdisjoint(self._lasting):
            return False
        apart = self._tracer.heap.walk(self._roots, known={key})
        return any(id(value) in keys for value, _ in apart)


def _may_come_after(access: Access, instance: Instance) -> bool:
    return access.tick > instance.born and id(instance.value) not in access.alive


def _may_use(
    code: CodeType, held: set[str], others: Iterable[tuple[object, dict[str, bool]]]
) -> bool:
    """For code that is not rewritten. `held` are the names under which containers are held."""
    if "__create_fn__" in code.co_qualname and code.co_name == "__init__":
        return False  # A dataclass's only fills a new object.
    if not _BY_ANY_NAME.isdisjoint(code.co_names):
        return True
    for name in held.intersection(code.co_names):
        lines = {Location(code.co_filename, line) for *_, line in code.co_lines() if line}
        uses = [use for line in lines for use in uses_at(line, name)]
        if not (uses and all(use.assigned is None and use.is_private for use in uses)):
            return True
    return any(not names.keys().isdisjoint(code.co_names) for _, names in others)


def _is_container(value: object) -> bool:
    return any(isinstance(option, CONTAINERS) for option in options_of(value))


def _changes_unseen(value: object) -> bool:
    """Whether it has state that is in no attribute and no container."""
    if type(value) is FunctionType:
        return value.__closure__ is not None
    is_bound = type(value) in (MethodType, BuiltinMethodType, functools.partial)
    is_bound = is_bound and not objects.is_constant(value)
    return is_bound or objects.is_array(value) or hasattr(type(value), "__next__")


def _contents(value: object) -> list[object]:
    contents = objects.contents_of(value)
    return [] if contents is None else contents.values()


def _closure(values: Iterable[Any], step: Callable[[Any], Iterable[Any]]) -> dict[int, object]:
    pending, met = list(values), dict[int, object]()
    while pending:
        if id(value := pending.pop()) not in met:
            met[id(value)] = value
            pending += step(value)
    return met


def _with_items(values: Iterable[object]) -> list[object]:
    def parts(value: object) -> Iterable[object]:
        return _contents(value) if isinstance(value, (*CONTAINERS, tuple)) else options_of(value)

    return list(_closure(values, parts).values())


def _reach(tracer: Tracer, roots: Iterable[object]) -> dict[int, object]:
    return {id(value): value for value, _ in tracer.heap.walk(roots)}


def _reach_without_choices(tracer: Tracer, roots: list[object]) -> dict[int, object]:
    return _closure(roots, lambda each: () if tracer.heap.is_outside(each) else _contents(each))
