import asyncio
import contextvars
import copy
import functools
import inspect
import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

import oarlock as ol


def test_a_guard_changes_nothing_until_entered_and_nests_in_itself():
    guard = ol.device_guard("npu:1")
    assert ol.get_device() == "cpu"
    with guard, ol.device_guard("cpu"), guard:
        assert ol.to_tensor(1).place == "npu:1"
    assert ol.get_device() == "cpu"


def test_an_exception_and_a_change_inside_are_both_undone():
    with pytest.raises(KeyError), ol.device_guard("npu:1"):
        ol.set_device("npu:0")
        raise KeyError
    assert ol.get_device() == "cpu"


def test_a_missing_device_changes_nothing():
    with pytest.raises(IndexError), ol.device_guard("npu:9"):
        pass
    assert ol.get_device() == "cpu"


def test_the_default_device_belongs_to_the_thread():
    with ol.device_guard("npu:1"), ThreadPoolExecutor(1) as pool:
        assert pool.submit(ol.get_device).result() == "cpu"


def test_a_decorator_keeps_the_signature():
    @ol.device_guard("npu:1")
    def where(first, second=2):
        return ol.get_device()

    assert (where(1), ol.get_device()) == ("npu:1", "cpu")
    assert str(inspect.signature(where)) == "(first, second=2)"


def test_a_generator_keeps_its_own_state_and_leaks_none():
    @ol.device_guard("npu:1")
    def places():
        yield ol.get_device()
        with ol.device_guard("npu:0"):
            yield ol.get_device()
            yield ol.get_device()
        yield ol.get_device()

    seen = [(inside, ol.get_device()) for inside in places()]
    assert seen == [(inside, "cpu") for inside in ("npu:1", "npu:0", "npu:0", "npu:1")]


def test_coroutines_on_one_thread_do_not_see_each_other():
    async def place():
        await asyncio.sleep(0)
        return ol.get_device()

    @ol.device_guard("npu:0")
    async def places():
        yield await place()

    async def collect():
        return [(inside, ol.get_device()) async for inside in places()]

    async def main():
        return await asyncio.gather(ol.device_guard("npu:1")(place)(), place(), collect())

    assert asyncio.run(main()) == ["npu:1", "cpu", [("npu:0", "cpu")]]


def test_decorated_methods_of_every_kind_bind_as_before():
    def describe(*args):
        return args, ol.is_grad_enabled()

    class Recorder:
        __call__ = describe

    recorder = Recorder()

    class Holder:
        plain = ol.no_grad(describe)
        static = ol.no_grad(staticmethod(describe))
        of_class = ol.no_grad(classmethod(describe))
        bound = ol.no_grad(recorder.__call__)
        instance = ol.no_grad(recorder)

    holder = Holder()
    assert holder.plain(1) == ((holder, 1), False)
    assert holder.static(1) == ((1,), False)
    assert holder.of_class(1) == ((Holder, 1), False)
    assert holder.bound(1) == holder.instance(1) == ((recorder, 1), False)
    method = ol.nn.Linear(1, 1).forward
    assert inspect.signature(ol.no_grad(method)) == inspect.signature(method)


@pytest.mark.parametrize("wrap", [lambda f: f, functools.partial, staticmethod])
def test_a_callable_that_suspends_itself_is_guarded_while_it_runs(wrap):
    class Awaits:
        async def __call__(self):
            await asyncio.sleep(0)
            return ol.is_grad_enabled()

    class Yields(ol.nn.Layer):
        def forward(self):
            yield ol.is_grad_enabled()

    assert asyncio.run(ol.no_grad(wrap(Awaits()))()) is False
    assert [(x, ol.is_grad_enabled()) for x in ol.no_grad(wrap(Yields()))()] == [(False, True)]


@pytest.mark.parametrize("target", [int, property(len), 3])
def test_what_is_not_a_function_is_refused(target):
    with pytest.raises(TypeError, match="decorates a function"):
        ol.no_grad()(target)


def test_leaving_a_guard_that_was_not_entered_is_an_error():
    with pytest.raises(RuntimeError, match="left more often than entered"):
        ol.no_grad().__exit__(None, None, None)


def test_a_guard_that_is_entered_and_dropped_stays_on():
    def enter():
        ol.device_guard("npu:1").__enter__()
        return ol.get_device()

    assert contextvars.Context().run(enter) == "npu:1"
    assert ol.get_device() == "cpu"


def test_guards_are_copied_and_unpickled():
    # What the first release wrote for `no_grad()`.
    stored = (
        b"\x80\x02coarlock.autograd._grad_mode\nGradMode\n)\x81}X\x08\x00\x00\x00_enabled\x89sb."
    )
    with pickle.loads(stored), copy.deepcopy(ol.device_guard("npu:1")):
        assert (ol.is_grad_enabled(), ol.get_device()) == (False, "npu:1")


def test_every_way_of_making_a_guard_checks_and_keeps_its_argument():
    class on_the_last(ol.device_guard):
        def __init__(self, kind):
            super().__init__(f"{kind}:1")

    for guard in (
        ol.device_guard(device="npu:1"),
        ol.device_guard(ol.Place("npu:1")),
        on_the_last("npu"),
    ):
        assert guard(ol.get_device)() == "npu:1"
    with pytest.raises(ValueError, match="unknown device type"):
        ol.device_guard("abacus")
    with pytest.raises(TypeError):
        ol.device_guard("cpu", "cpu")
