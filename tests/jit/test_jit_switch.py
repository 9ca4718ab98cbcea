import asyncio
import functools
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from agreement import agree, agree_over

import oarlock as ol
from oarlock import jit


@jit.to_static
def converted():
    return jit.in_to_static_mode()


def on_new_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def test_a_guard_changes_nothing_until_entered_and_nests():
    off = jit.enable_to_static_guard(False)
    assert converted()
    with off:
        assert not converted()
        assert not jit.ProgramTranslator().enable_to_static
        with jit.enable_to_static_guard(True):
            assert converted()
            with off:
                assert not converted()
            assert converted()
        assert not converted()
    assert converted()
    assert not jit.in_to_static_mode()


def test_a_guard_decorates_functions_and_generators():
    @jit.enable_to_static_guard(False)
    def steps():
        yield converted()
        yield converted()

    assert not jit.enable_to_static_guard(False)(converted)()
    assert [(inside, converted()) for inside in steps()] == [(False, True)] * 2


def test_exceptions_restore_both_states():
    @jit.to_static
    def fails():
        with jit.enable_to_static_guard(False), ol.no_grad():
            raise KeyError(jit.in_to_static_mode())

    with jit.enable_to_static_guard(False):
        with pytest.raises(KeyError, match="True"), jit.enable_to_static_guard(True):
            fails()
        assert not converted()
    assert converted()
    assert not jit.in_to_static_mode()


def test_setting_inside_a_guard_ends_with_it():
    with jit.enable_to_static_guard(True):
        jit.enable_to_static(False)
        assert not converted()
        assert on_new_thread(converted)
    assert converted()


def test_setting_outside_a_guard_is_the_default_of_the_process():
    jit.ProgramTranslator().enable(False)
    try:
        assert not converted()
        with jit.enable_to_static_guard(True):
            assert converted()
            assert not on_new_thread(converted)
    finally:
        jit.enable_to_static(True)


def test_another_thread_is_not_being_converted():
    started, finished = threading.Event(), threading.Event()

    @jit.to_static
    def waits(x):
        started.set()
        finished.wait(30)
        return x + 1

    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(waits, ol.ones([1]))
        assert started.wait(30)
        seen = jit.in_to_static_mode(), (ol.ones([1]) * 3).tolist()
        finished.set()
    assert seen == (False, [3])
    assert result.result().tolist() == [2]


def test_each_task_has_its_own_switch():
    async def task(flag):
        with jit.enable_to_static_guard(not flag):
            jit.enable_to_static(flag)
            await asyncio.sleep(0)
            return converted()

    @jit.enable_to_static_guard(False)
    async def decorated():
        await asyncio.sleep(0)
        return converted()

    async def unguarded():
        return converted()

    async def main():
        return await asyncio.gather(task(False), task(True), decorated(), unguarded())

    assert asyncio.run(main()) == [False, True, False, True]


@pytest.mark.parametrize("setter", [jit.enable_to_static, jit.enable_to_static_guard])
def test_the_flag_is_a_bool(setter):
    with pytest.raises(TypeError, match="True or False"):
        setter("off")


@pytest.mark.to_static_on_and_off
def test_the_marker_sets_the_switch(to_static_enabled):
    assert converted() is to_static_enabled


def test_the_plugin_fails_the_very_test_that_leaks(pytester):
    pytester.makepyfile(
        """
        import pytest
        import oarlock as ol

        @pytest.mark.to_static_on_and_off
        def test_twice(): pass

        def test_switch(): ol.jit.enable_to_static(False)
        def test_gradients(): ol.set_grad_enabled(False)
        def test_device(): ol.set_device("npu:1")
        def test_npu(): ol.npu.set_device(1)
        def test_stream(): ol.npu.set_stream(ol.npu.Stream(1))

        @pytest.fixture
        def restores():
            with ol.enable_grad():
                yield

        @pytest.fixture
        def leaks(): ol.set_grad_enabled(False)

        def test_restored(restores): ol.set_grad_enabled(False)
        def test_fixture(leaks): pass

        def test_afterwards():
            assert ol.jit.ProgramTranslator().enable_to_static and ol.is_grad_enabled()
            assert (ol.get_device(), ol.npu.current_device()) == ("cpu", 0)
            assert ol.npu.current_stream(1) == ol.npu.default_stream(1)
        """
    )
    reports = pytester.inline_run("-p", "oarlock.testing.plugin").getreports(
        "pytest_runtest_logreport"
    )
    failed = {report.head_line: str(report.longrepr) for report in reports if report.failed}
    leaks = {
        "test_switch": "the to_static switch was True and is now False",
        "test_gradients": "the gradient mode",
        "test_device": "the default device was cpu and is now npu:1",
        "test_npu": "the current NPU",
        "test_stream": "the stream of npu:1",
        "test_fixture": "the gradient mode",
    }
    assert failed.keys() == leaks.keys()
    assert all(text in failed[name] for name, text in leaks.items())
    assert {"test_twice[to_static]", "test_twice[eager]"} <= {r.head_line for r in reports}


def test_guards_convert_in_every_form():
    shared = ol.no_grad()

    @ol.no_grad()
    def halves(x):
        yield x / 2

    doubled = ol.no_grad(lambda x: x * 2)

    def f(x):
        with shared, ol.set_grad_enabled(True), ol.device_guard("cpu"):
            recorded = x * 3
        with shared:
            frozen = x * 4 if x.sum() > 0 else -x
        return recorded, frozen, doubled(x), *halves(x), x * 5

    agree(f)


@pytest.mark.parametrize("kind", ["object", "method", "partial", "layer"])
def test_whatever_a_guard_decorates_is_converted_and_followed(kind):
    def scenario(convert):
        class Scaler:
            factor = 2

            def __call__(self, x):
                return x * self.factor if x.sum() > 0 else -x

        ol.seed(0)
        scaler, layer = Scaler(), ol.nn.Linear(2, 2)
        targets = {
            "object": scaler,
            "method": scaler.__call__,
            "partial": functools.partial(Scaler.__call__, scaler),
            "layer": layer,
        }
        guarded = ol.no_grad(targets[kind])
        functions = [convert(guarded), convert(lambda x: guarded(x) + 1)]
        for scaler.factor in (2, 5):
            layer.weight = ol.nn.Linear(2, 2).weight
            yield [f(ol.to_tensor([1.0, 2.0], stop_gradient=False)) for f in functions]

    agree_over(scenario)
