"""A run drops an outside object as it ends. If its `__del__` could tell, the call is eager."""

import sys
import types

import pytest
from agreement import agree_over, const, made_eagerly
from handles import Careful, Handle

from oarlock import jit


class Owner:
    def __init__(self, handle):
        self.handle = handle

    def __del__(self):
        self.handle.close()


def test_a_dropped_outside_object_is_finalized_in_that_call():
    def scenario(convert):
        state, f = types.SimpleNamespace(), convert(lambda state: replaced(state))
        for _ in range(2):
            state.owner = Owner(handle := Handle())
            yield f(state), handle.is_open

    def replaced(state):
        was_open, state.owner = state.owner.handle.is_open, None
        return was_open

    agree_over(scenario)


class Tallied:
    dropped = 0

    def __del__(self):
        Tallied.dropped += 1


@pytest.mark.parametrize(
    ("make", "go_on"),
    [
        (Owner, lambda handle: handle.is_open),
        (lambda handle: [Owner(handle)], lambda handle: len(handle.pending)),
        (lambda _: Careful(), lambda _: print("going on")),
        (lambda _: Tallied(), lambda _: Tallied.dropped),
    ],
)
def test_using_what_its_finalizer_uses_after_that(make, go_on, capsys):
    def scenario(convert):
        def f(state):
            state.owner = None
            return go_on(handle)

        Tallied.dropped, handle = 0, Handle()
        handle.write(1)
        yield convert(f)(types.SimpleNamespace(owner=make(handle))), capsys.readouterr().out

    with made_eagerly("after dropping the object"):
        agree_over(scenario)


@pytest.mark.parametrize("make_first", [lambda: None, lambda: Owner(Handle())])
def test_a_later_call_may_drop_another_object(make_first):
    @jit.to_static
    def f(state):
        state.owner = None
        return handle.is_open

    handle = Handle()
    assert f(types.SimpleNamespace(owner=make_first() or 0))
    with made_eagerly("after dropping the object"):
        is_open = f(types.SimpleNamespace(owner=Owner(handle)))
    assert not is_open


class Notifying:
    def __init__(self, notify):
        self.notify = notify

    def __del__(self):
        self.notify()


class ByAnItem(Notifying):
    def __del__(self):
        self.notify[0] = 5


class ByAProperty(Notifying):
    @property
    def emptied(self):
        return self.notify.reverse()

    def __del__(self):
        _ = self.emptied


class ByAVariableName(Notifying):
    def __init__(self, notify):
        self.notify, self.method = notify, "reverse"

    def __del__(self):
        getattr(self.notify, self.method)()


@pytest.mark.parametrize(
    ("make_shared", "make"),
    [
        (lambda: [1, 2], lambda shared: Notifying(shared.reverse)),
        (lambda: [1, 2], ByAnItem),
        (lambda: [1, 2], ByAProperty),
        (lambda: [1, 2], ByAVariableName),
        (lambda: const([1, 2]), ByAnItem),
    ],
)
def test_a_finalizer_that_does_not_name_what_it_changes(make_shared, make):
    def scenario(convert):
        def f(state):
            state.owner = None
            return shared[0] * 2

        shared = make_shared()
        yield convert(f)(types.SimpleNamespace(owner=make(shared))), shared

    with made_eagerly("after dropping the object"):
        agree_over(scenario)


def test_a_warm_call_does_not_walk_a_large_value_that_it_assigns_over():
    class Item:
        pass

    state, data = Item(), [[Item()] for _ in range(2000)]

    @jit.to_static
    def f():
        state.current = None

    for _ in range(2):
        state.current = data
        f()
    state.current, events = data, []
    sys.setprofile(lambda *_: events.append(None))
    try:
        f()
    finally:
        sys.setprofile(None)
    assert state.current is None
    assert len(events) < len(data)
