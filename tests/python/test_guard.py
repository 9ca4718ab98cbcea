import asyncio
import inspect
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
