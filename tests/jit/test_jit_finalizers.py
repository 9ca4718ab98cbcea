"""An object that the call makes may have a `__del__`, if nothing can tell when that runs."""

import copy
import dataclasses
import gc

import pytest
from agreement import agree, const, refused

import oarlock as ol
from oarlock import jit


def test_making_an_object_with_a_finalizer_is_refused():
    class Noisy:
        def __del__(self):
            print("gone")

    with refused("Noisy.__del__"):
        jit.to_static(lambda: Noisy())()  # here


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


def test_a_finalizer_that_changes_what_its_object_holds_is_refused():
    class Emptying(Holder):
        def close(self):
            self.value.clear()

    with pytest.raises(jit.ConversionError, match=r"Emptying\.__del__"):
        jit.to_static(lambda: Emptying([1]).value)()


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
        lambda x: Pool(handle=[x]).name,
        lambda x: len(Pool().fill(x).items),
        lambda x: len(getattr(Pool().fill(x), "items")),  # noqa: B009
        lambda x: len(vars(Pool().fill(x))["items"]),
        lambda x: len(copy.copy(Pool().fill(x))),
        lambda x: len(jit.not_to_static(lambda pool: pool.items)(Pool().fill(x))),
    ],
)
@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_finalizer_whose_work_could_be_seen_is_refused(f):
    with pytest.raises(jit.ConversionError, match=r"Pool\.__del__"):
        jit.to_static(f)(const([1]))
    gc.collect()


def test_a_refused_object_leaves_the_callers_list_alone():
    @dataclasses.dataclass
    class Borrower:
        items: list

        def __del__(self):
            self.items.clear()

    items = [1]
    with pytest.raises(jit.ConversionError, match=r"Borrower\.__del__"):
        jit.to_static(lambda: len([Borrower(items)]))()
    gc.collect()
    assert items == [1]
