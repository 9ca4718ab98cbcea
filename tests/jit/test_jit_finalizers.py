"""An object that the call makes may have a `__del__`, which may use what that object holds."""

import collections
import copy
import dataclasses
import gc
import types
import weakref

import pytest
from agreement import (
    agree,
    agree_over,
    agree_when_saved,
    const,
    ints,
    made_eagerly,
    observe,
    spread,
)
from handles import Careful, Handle
from hooking import backward, hooked

import oarlock as ol
from oarlock import jit


def agree_aloud(f, capsys):
    """Compare the results, the writes and the printed text."""

    def scenario(convert):
        converted = convert(f)
        for value in (1, -1, 9):
            OUTSIDE.is_open = True
            result = converted(x := const([value]))
            yield observe(result), x, OUTSIDE.is_open, capsys.readouterr().out
            del result
            gc.collect()
            yield capsys.readouterr().out

    agree_over(scenario)


class Holder:
    def __init__(self, value):
        self.value, self.is_closed = value, False

    def close(self):
        if not self.is_closed and hasattr(self, "value"):
            del self.value
        self.is_closed = True

    def __del__(self):
        self.close()


@pytest.mark.filterwarnings("error")
def test_a_finalizer_that_keeps_to_its_object_converts():
    agree(lambda x: Holder(x * 2 if x.sum() > 0 else Holder(-x).value))
    gc.collect()


@pytest.mark.filterwarnings("error")
def test_a_finalizer_may_change_what_its_object_was_given():
    class Emptying(Holder):
        def close(self):
            self.value.clear()

    assert jit.to_static(lambda: Emptying([1]).value)() == []


class Pool:
    def __init__(self, handle=None):
        self.items, self.handle, self.name = None, handle, "pool"

    def __del__(self):
        if self.handle is not None:
            print("closing", self.name)
            self.handle.close()
        if self.items is not None:
            self.items.clear()

    def __len__(self):
        return len(self.items)

    def fill(self, x):
        self.items = [x]
        self.items.append(x * 2)
        return self


@pytest.mark.filterwarnings("error")
def test_a_finalizer_may_clear_what_only_its_object_has():
    def f(x):
        pool = Pool().fill(x) if x.sum() > 0 else Pool().fill(-x)
        return ol.stack(pool.items) * len(pool), pool

    agree(f)
    gc.collect()


def given_a_list(x):
    pool, items = Pool(), [x]
    pool.items = items
    del pool
    return len(items)


def through_a_method(x):
    pool = Pool().fill(x)
    take = pool.items.copy
    del pool
    return len(take())


def by_a_second_name(x):
    pool = Pool().fill(x)
    items = pool.items
    del pool
    return len(items)


@pytest.mark.parametrize(
    "f",
    [
        given_a_list,
        by_a_second_name,
        through_a_method,
        lambda x: len(Pool().fill(x).items),
        lambda x: len(getattr(Pool().fill(x), "items")),  # noqa: B009
        lambda x: len(vars(Pool().fill(x))["items"]),
        lambda x: len(copy.copy(Pool().fill(x))),
        lambda x: len(jit.not_to_static(lambda pool: pool.items)(Pool().fill(x))),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_finalizer_whose_work_can_be_seen(f, capsys):
    agree_aloud(f, capsys)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_finalizer_that_raises_makes_the_call_eager(capsys):
    with made_eagerly(r"Pool\.__del__, which raises"):
        agree_aloud(lambda x: Pool(handle=[x]).name, capsys)


def test_the_callers_list_is_changed_by_the_call_and_not_by_the_trace():
    @dataclasses.dataclass
    class Borrower:
        items: list

        def __del__(self):
            self.items.pop()

    items = [1, 2, 3]
    jit.to_static(lambda: len([Borrower(items)]))()
    gc.collect()
    assert items == [1, 2]


SETTINGS = types.SimpleNamespace(is_verbose=False, log=[])
IS_VERBOSE = False


class Owner:
    is_verbose = False

    def __init__(self, handle):
        self.handle = handle

    def __del__(self):
        if SETTINGS.is_verbose or SETTINGS.log or IS_VERBOSE or self.is_verbose:
            print("closing")
        self.handle.close()


class Subclass(Owner):
    def __del__(self):
        super().__del__()


class Group:
    __slots__ = ("members",)

    def __init__(self, members):
        self.members = members

    def __del__(self):
        for member in self.members:
            member.close()
        self.members.clear()


class Closing(Handle):
    def __del__(self):
        self.close()


def in_a_variable(x):
    owner = Subclass(handle := Handle())
    return owner.handle.write(x) + handle.write(x), handle.is_open


def in_branches(x):
    owner = Owner(Handle("a")) if x.sum() > 0 else Owner(Handle("b"))
    return owner.handle.write(x) if owner.handle.name == "a" else x


def in_a_loop(x):
    outer = Owner(Handle())
    while x.abs().max() > 1:
        owner = Owner(Handle())
        x = owner.handle.write(x) / outer.handle.write(x * 0 + 2)
    return outer.handle.write(x)


def in_a_group(x):
    group = Group([Handle(), Handle()])
    return group.members[0].write(x)


def in_a_chain(x):
    owner = Owner(Closing())
    return owner.handle.write(x)


def closed_by_hand(x):
    handle = Careful()
    y = handle.write(x)
    handle.close()
    return y


def only_its_name(x):
    handle = Owner(Handle()).handle
    return x * len(handle.name)


def returned(x):
    owner = Owner(Handle())
    return owner, owner.handle, owner.handle.write(x)


@pytest.mark.parametrize(
    "f",
    [
        in_a_variable,
        in_branches,
        in_a_loop,
        in_a_group,
        in_a_chain,
        closed_by_hand,
        only_its_name,
        returned,
        lambda x: Owner(Handle()) if x.sum() > 0 else None,
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_finalizer_may_call_into_what_its_object_holds(f, capsys):
    agree(f, spread())
    gc.collect()
    assert capsys.readouterr().out == ""


def test_such_a_function_can_be_saved(tmp_path):
    agree_when_saved(in_a_loop, tmp_path)


def test_a_returned_object_runs_its_own_finalizer():
    f = jit.to_static(returned)
    for _ in range(2):
        owner, handle, _ = f(const([1]))
        assert type(owner) is Owner and handle.is_open
        del owner
        assert not handle.is_open


def after_del(x):
    owner = Owner(handle := Handle())
    del owner
    return handle.write(x)


def after_del_on_a_path(x):
    owner = Owner(handle := Handle())
    if x.sum() > 0:
        owner = None
    return handle.write(x), owner is None


def after_a_merge(x):
    handle = Owner(Handle()).handle if x.sum() > 0 else Handle()
    return handle.is_open


def after_a_round(x):
    owner = Owner(handle := Handle())
    while x.abs().max() > 1:
        handle, owner, x = owner.handle, Owner(Handle()), x / 2
    return handle.is_open


def with_two_owners(x):
    owner = Owner(Handle())
    Owner(owner.handle)
    return owner.handle.is_open


def given_on_a_path(x):
    owner = Owner(Handle())
    if x.sum() > 0:
        owner.handle = handle = Handle()
        del owner
        return handle.is_open
    owner.handle = Handle()
    return True


def by_a_setting(x):
    SETTINGS.is_verbose = True
    Owner(Handle())
    SETTINGS.is_verbose = False


def by_a_list(x):
    SETTINGS.log.append(1)
    Owner(Handle())
    SETTINGS.log.pop()


def by_a_global(x):
    global IS_VERBOSE
    IS_VERBOSE = True
    Owner(Handle())
    IS_VERBOSE = False


def by_a_class_attribute(x):
    Owner.is_verbose = True
    Owner(Handle())
    Owner.is_verbose = False


def by_a_closure(x):
    is_loud = True
    Owner(types.SimpleNamespace(close=lambda: is_loud and print("closing")))
    is_loud = False


def by_a_named_list(x):
    Group(members := [Handle()])
    return len(members)


def closed_on_one_path(x):
    handle = Careful()
    if x.sum() > 0:
        handle.close()


def closed_in_the_last_round(x):
    handle = Careful()
    handle.close()
    while x.abs().max() > 1:
        handle.is_open = True
        handle, x = Careful(), x / 2
        handle.close()


def shown_to_a_hook(x):
    SETTINGS.shown = Owner(Handle()).handle
    backward(WEIGHT)
    SETTINGS.shown = None


OUTSIDE, WEIGHT = Handle(), hooked(lambda grad: grad * SETTINGS.shown.is_open)


@pytest.mark.parametrize(
    "f",
    [
        after_del,
        after_a_merge,
        with_two_owners,
        by_a_setting,
        by_a_list,
        by_a_global,
        by_a_class_attribute,
        by_a_closure,
        by_a_named_list,
        closed_on_one_path,
        shown_to_a_hook,
        lambda x: Owner(Handle()).handle,
        lambda x: Owner(OUTSIDE) is None,
        lambda x: Owner(types.SimpleNamespace(close=x.zero_)) is None,
        lambda x: vars(Owner(Handle()).handle)["is_open"],
        lambda x: jit.not_to_static(lambda handle: handle.is_open)(Owner(Handle()).handle),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_finalizer_whose_moment_matters(f, capsys):
    agree_aloud(f, capsys)


def test_what_a_finalizer_reads_is_checked_at_each_call(monkeypatch, capsys):
    f = agree(in_a_chain)
    monkeypatch.setattr(SETTINGS, "is_verbose", True)
    f(const([1, 2]))
    assert capsys.readouterr().out == "closing\n"


def test_an_error_runs_the_finalizer_as_eager_does_or_is_refused(capsys):
    def f(x, index, make, writes):
        handle = make()
        if writes:
            x.add_(1)
        assert index < 9
        y = ol.gather(x, index)
        handle.close()
        return y

    converted = jit.to_static(f)
    for index, error in ((5, IndexError), (9, AssertionError)):
        with pytest.raises(error):
            converted(const([1]), ints([index]), Careful, False)
        gc.collect()
        assert capsys.readouterr().out == "left open\n"
        with pytest.raises(jit.ConversionError, match="on the way out"):
            converted(const([1]), ints([index]), Careful, True)
        with pytest.raises(error):
            converted(const([1]), ints([index]), Closing, True)


def with_a_named_list(x):
    members = [Handle()]
    group = Group(members)
    members.append(Handle())
    return group.members[0].write(x) * len(members)


def test_an_owner_that_the_function_holds_to_its_end():
    agree(with_a_named_list)


def dropped_before_returning(x):
    group = Group(members := [Handle()])
    if x.sum() > 0:
        group = None
        return len(members)
    return group is None


def with_its_list_returned(x):
    _group = Group(members := [Handle()])
    return members


@pytest.mark.parametrize(
    "f",
    [
        with_its_list_returned,
        lambda x: len(with_its_list_returned(x)),
        lambda x: jit.not_to_static(lambda: Careful())() is None,
        lambda x: collections.defaultdict(Careful)[0].name,
        lambda x: Careful.__new__(Careful).__init__(),
    ],
)
@pytest.mark.filterwarnings("error")
def test_the_moment_matters_wherever_the_object_is_made(f, capsys):
    agree_aloud(f, capsys)


@pytest.mark.parametrize(
    "f",
    [
        after_del_on_a_path,
        after_a_round,
        given_on_a_path,
        closed_in_the_last_round,
        dropped_before_returning,
    ],
)
def test_a_moment_that_a_tensor_decides_makes_the_call_eager(f, capsys):
    with made_eagerly("at a moment that a tensor decides"):
        agree_aloud(f, capsys)


def test_an_older_object_that_such_code_finds_is_left_alone():
    careful = Careful()
    careful.close()
    find = weakref.ref(careful)
    hidden = jit.not_to_static(lambda: find() or Careful)
    assert jit.to_static(lambda: hidden().name)() == "handle"
    assert type(careful) is Careful


def test_a_finalizer_that_runs_in_code_that_is_not_rewritten_is_followed():
    def scenario(convert):
        state = types.SimpleNamespace(count=0)

        class Counted:
            def __del__(self):
                state.count += 1

        hidden = jit.not_to_static(lambda: Counted() is None)
        f = convert(lambda: hidden())
        for _ in range(3):
            yield f(), state.count

    agree_over(scenario)
