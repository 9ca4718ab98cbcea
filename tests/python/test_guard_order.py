"""Guards that end in any order, on any thread or task, or by Ctrl-C."""

import asyncio
import contextlib
import contextvars
import dataclasses
import functools
import gc
import random
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import oarlock as ol
from oarlock import amp, jit, npu

START = {"switch": True, "grad": True, "device": "cpu", "npu": 0, "stream0": 0, "stream1": 0}
START["cast"] = "float32"


@pytest.fixture(scope="module")
def streams():
    """For each device, its default stream and another."""
    return [[npu.default_stream(i), npu.Stream(i)] for i in range(2)]


def seen(streams, first="grad"):
    """The state, as ops see it where they can. `first` is read before anything else is called."""
    readers = {
        "switch": lambda: jit.ProgramTranslator().enable_to_static,
        "grad": lambda: not (LEAF * 2).stop_gradient,
        "cast": lambda: (LEAF @ LEAF).dtype.name,
        "device": lambda: str(ol.ones([1]).place),
        "npu": lambda: LEAF.detach().to("npu").place.index,
        "stream0": lambda: streams[0].index(npu.current_stream(0)),
        "stream1": lambda: streams[1].index(npu.current_stream(1)),
    }
    return {name: readers[name]() for name in (first, *readers)}


LEAF = ol.to_tensor([1.0], stop_gradient=False)


@dataclasses.dataclass
class Option:
    guard: object
    set: object
    changes: dict


def options(streams):
    def option(guard, setter, argument, **changes):
        return Option(guard(argument), lambda: setter(argument), changes)

    def grad_guard(on):
        return ol.enable_grad() if on else ol.no_grad()

    for on in (False, True):
        yield option(jit.enable_to_static_guard, jit.enable_to_static, on, switch=on)
        yield option(grad_guard, ol.set_grad_enabled, on, grad=on)
    for dtype in ("float16", "bfloat16", "float32"):
        guard = amp.auto_cast(dtype != "float32", dtype=dtype)
        yield Option(guard, functools.partial(guard._switch.set, guard._value), {"cast": dtype})
    for name in ("cpu", "npu:0", "npu:1"):
        yield option(ol.device_guard, ol.set_device, name, device=name)
    for index in range(2):
        yield option(npu.device, npu.set_device, index, npu=index)
        for number, stream in enumerate(streams[index]):
            yield option(
                npu.stream, npu.set_stream, stream, npu=index, **{f"stream{index}": number}
            )


def holding(guard):
    with guard:
        yield


@dataclasses.dataclass(eq=False)
class Block:
    generator: object
    values: dict


class Task:
    """A context on a thread, and a model of what it should see."""

    def __init__(self, thread, of_thread, of_process):
        self._thread, self._context = thread, contextvars.Context()
        self._of_thread, self._of_process = of_thread, of_process
        self.blocks = []

    def run(self, function, *args):
        return self._thread.submit(self._context.run, function, *args).result()

    def holder_of(self, name):
        holders = [self._of_process, self._of_thread, *(block.values for block in self.blocks)]
        return [holder for holder in holders if name in holder][-1]


@pytest.mark.parametrize("seed", range(12))
def test_each_task_sees_its_innermost_open_block(seed, streams):
    chance, choices = random.Random(seed), list(options(streams))
    of_process = {"switch": True}
    with contextlib.ExitStack() as cleanup:
        cleanup.callback(jit.enable_to_static, True)
        tasks = []
        for _ in range(2):
            thread = cleanup.enter_context(ThreadPoolExecutor(1))
            of_thread = {name: value for name, value in START.items() if name != "switch"}
            tasks += [Task(thread, of_thread, of_process) for _ in range(2)]

        for step in range(150):
            task, option, other = map(chance.choice, (tasks, choices, tasks))
            action = chance.choice(["enter", "enter", "end", "set"] if step < 80 else ["end"])
            if action == "enter":
                task.blocks.append(Block(holding(option.guard), dict(option.changes)))
                task.run(next, task.blocks[-1].generator)
            elif action == "set":
                task.run(option.set)
                for name, value in option.changes.items():
                    task.holder_of(name)[name] = value
            elif task.blocks:
                generator = task.blocks.pop(chance.randrange(len(task.blocks))).generator
                ender = chance.choice([task, other])
                ender.run(chance.choice([list, lambda g: g.close()]), generator)
            for each in (other, task):
                expected = {name: each.holder_of(name)[name] for name in START}
                assert each.run(seen, streams, chance.choice(list(START))) == expected, step
        for task in tasks:
            for block in task.blocks:
                block.generator.close()


@pytest.fixture(params=["switch", "grad", "device", "npu", "stream1", "cast"])
def option(request, streams):
    """A guard that changes the state, which must be back at the end of the test."""
    name = request.param
    yield next(o for o in options(streams) if o.changes.get(name, START[name]) != START[name])
    assert seen(streams) == START


def test_overlapping_tasks_do_not_see_each_other(option, streams):
    async def inside(rounds):
        with option.guard:
            for _ in range(rounds):
                await asyncio.sleep(0)
                assert seen(streams) == START | option.changes
        assert seen(streams) == START

    async def outside():
        for _ in range(4):
            await asyncio.sleep(0)
            assert seen(streams) == START

    async def main():
        await asyncio.gather(inside(1), outside(), inside(3))

    asyncio.run(main())


def test_a_task_starts_inside_the_blocks_of_its_maker(option, streams):
    async def child():
        await asyncio.sleep(0)
        return seen(streams)

    async def parent():
        return await asyncio.create_task(child())

    with option.guard:
        assert asyncio.run(parent()) == START | option.changes
    assert asyncio.run(option.guard(parent)()) == START | option.changes


def test_a_task_that_outlives_the_block_and_a_thread_keep_only_the_switch(streams):
    async def child():
        return seen(streams)

    async def main():
        with jit.enable_to_static_guard(False), ol.no_grad(), ol.device_guard("npu:1"):
            on_thread = await asyncio.to_thread(seen, streams)
            task = asyncio.create_task(child())
        return on_thread, await task, seen(streams)

    assert asyncio.run(main()) == (START | {"switch": False}, START | {"switch": False}, START)


def test_a_setter_in_a_task_leaves_the_block_of_its_maker_alone():
    async def child():
        ol.set_grad_enabled(True)
        await asyncio.sleep(0)
        return ol.is_grad_enabled()

    async def main():
        with ol.no_grad():
            return await asyncio.create_task(child()), ol.is_grad_enabled()

    assert asyncio.run(main()) == (True, False)


def test_an_abandoned_async_generator_ends_its_block(option, streams):
    async def items():
        with option.guard:
            yield 1
            yield 2

    async def main():
        async for _ in items():
            break
        gc.collect(0)
        for _ in range(3):  # The loop closes it, in a task of its own.
            await asyncio.sleep(0)
        return seen(streams)

    assert asyncio.run(main()) == START


def test_a_decorated_generator_may_move_between_threads(option, streams):
    @option.guard
    def states():
        while True:
            yield seen(streams)

    running = states()
    with ThreadPoolExecutor(1) as pool:
        for _ in range(2):
            assert next(running) == pool.submit(next, running).result() == START | option.changes
            assert seen(streams) == pool.submit(seen, streams).result() == START


def test_a_block_may_begin_or_end_inside_a_backward_pass():
    def backward_with(action):
        x = ol.to_tensor(1.0, stop_gradient=False)
        x.register_hook(lambda gradient: action())
        y = x * 2
        return y.backward

    opened, closed = holding(ol.enable_grad()), holding(ol.no_grad())
    backward_with(lambda: next(opened))()
    opened.close()
    assert ol.is_grad_enabled()

    backward = backward_with(closed.close)
    next(closed)
    backward()
    assert ol.is_grad_enabled()


def test_very_many_blocks_may_be_open_or_overlap():
    with contextlib.ExitStack() as stack:
        for _ in range(20_000):
            stack.enter_context(ol.no_grad())
        assert not ol.is_grad_enabled()
    previous = holding(ol.no_grad())
    for _ in range(1000):
        next(following := holding(ol.no_grad()))
        previous.close()
        previous = following
        assert not ol.is_grad_enabled()
    previous.close()
    assert ol.is_grad_enabled()


@pytest.fixture
def interrupt():
    """Runs a function over and over until Ctrl-C, which comes at a random moment."""
    chance = random.Random(0)

    def interrupt(function):
        with contextlib.suppress(KeyboardInterrupt):
            # It comes again, since Python ignores one that falls in a finalizer or a gc callback.
            signal.setitimer(signal.ITIMER_REAL, chance.uniform(1e-4, 3e-4), 1)
            while True:
                function()
        signal.setitimer(signal.ITIMER_REAL, 0)

    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    yield interrupt
    signal.signal(signal.SIGALRM, previous)


@pytest.mark.skipif(
    sys.version_info[:2] == (3, 14),
    reason="an interrupt can skip any __exit__: CPython's gh-148874",
)
@pytest.mark.parametrize("form", ["with", "decorator", "generator"])
def test_ctrl_c_never_leaves_a_block_open(option, streams, interrupt, form):
    def block():
        with option.guard:
            pass

    numbers = option.guard(lambda: (yield from range(50)))
    forms = {"with": block, "decorator": option.guard(lambda: 0), "generator": lambda: [*numbers()]}
    for _ in range(60):
        interrupt(forms[form])
        assert seen(streams) == START


@pytest.mark.parametrize("make", [lambda: ol.set_grad_enabled(False), ol.no_grad])
def test_ctrl_c_between_making_a_guard_and_its_block(interrupt, make):
    def block():
        with make():
            pass

    for _ in range(200):
        interrupt(block)
        assert ol.is_grad_enabled()
