import ctypes
import os
import re
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from ctypes import c_char_p, c_void_p

import numpy as np
import pytest

import oarlock
from oarlock import jit
from tests.c_api.library import FUNCTIONS, PATH, DLTensor, Library, Receiver, Status

SUMS = "tests/graph/samples/version_2"
VECTOR = jit.InputSpec([None])
c = Library()


class Call:
    def __init__(self, program):
        self.program, self.handle = program, c_void_p()
        assert c.call_create(program, self.handle) == Status.OK

    def __del__(self):
        c.call_free(self.handle)

    def run(self, *inputs, receiver=None):
        tensors = [each if isinstance(each, DLTensor) else DLTensor.over(each) for each in inputs]
        function = Receiver(lambda _, name, value: bool(receiver(name, value[0].tolist())))
        array = (DLTensor * len(tensors))(*tensors)
        return c.call_run(self.handle, array, len(array), function if receiver else Receiver(), 0)

    def output(self, index):
        name, value = c_char_p(), DLTensor()
        assert c.call_output(self.handle, index, name, value) == Status.OK
        return name.value.decode(), value

    def outputs(self):
        found = map(self.output, range(c.call_output_count(self.handle)))
        return {name: value.tolist() for name, value in found}


@pytest.fixture
def load(tmp_path):
    programs = []

    def load(source, *spec, device=None):
        if callable(source):
            jit.save(source, tmp_path / "program", spec)
            source = tmp_path / "program"
        programs.append(program := c_void_p())
        assert c.program_load(os.fsencode(source), device, program) == Status.OK, c.last_error()
        return program

    yield load
    for program in programs:
        c.program_free(program)


def steps(count):
    return np.int64([3]), np.array(count)


def test_it_exports_the_functions_of_its_version():
    symbols = subprocess.check_output(["readelf", "-W", "--dyn-syms", PATH], text=True)
    assert set(re.findall(r"FUNC .* \d+ oarlock_(\w+)", symbols)) == FUNCTIONS.keys()
    assert c.abi_version() == 1


def test_a_program_describes_itself(load):
    program, name, form = load(SUMS), c_char_p(), DLTensor()
    assert (c.program_input_count(program), c.program_output_count(program)) == (2, 1)
    assert c.program_input(program, 0, name, form) == Status.OK
    assert (name.value, form.shape[: form.ndim], form.code, form.bits) == (b"tokens", [-1], 0, 64)
    assert c.program_output(program, 0, name) == Status.OK and name.value == b"output"
    assert b"emits token\n" in c.program_summary(program)
    assert c.program_input(program, 2, name, form) == Status.INVALID_ARGUMENT
    assert c.last_error() == b"there is no input 2: the count is 2"


def test_it_runs_on_the_memory_of_the_caller_and_keeps_none_of_it(load):
    kept = jit.State(oarlock.zeros([3]))

    def double(x):
        previous = kept.value
        kept.value = x.scale_(2)
        return x, previous, kept.value, x[:0], x.shape[0], None

    call, memory = Call(load(double, VECTOR)), np.arange(7, dtype="float32")
    view = DLTensor.over(memory[:6:2], byte_offset=4)
    assert call.run(view) == Status.OK
    assert memory.tolist() == [0, 2, 2, 6, 4, 10, 6]
    memory[:] = -1
    assert list(call.outputs().values()) == [[2, 6, 10], [0, 0, 0], [2, 6, 10], [], 3]

    assert call.run(call.output(0)[1]) == Status.OK
    assert list(call.outputs().values())[:2] == [[4, 12, 20], [2, 6, 10]]


@pytest.mark.parametrize("device", [b"cpu", b"npu:1"])
def test_it_streams_and_keeps_state_until_it_is_reset(load, device):
    call, heard = Call(load(SUMS, device=device)), []
    assert call.run(*steps(2), receiver=lambda *item: heard.append(item)) == Status.OK
    assert heard == [(b"token", 3), (b"token", 6)]
    call = Call(call.program)
    assert call.run(*steps(1)) == Status.OK and call.outputs() == {"output": [3, 3, 6, 3, 15]}
    assert c.program_reset(call.program) == Status.OK
    assert call.run(*steps(1)) == Status.OK and call.outputs() == {"output": [3, 3]}


def test_a_receiver_cancels_one_run(load):
    call = Call(load(SUMS))
    assert call.run(*steps(10**12), receiver=lambda _, token: token > 10) == Status.CANCELLED
    assert call.outputs() == {}
    assert call.run(*steps(0)) == Status.OK and call.outputs() == {"output": [3, 3, 6, 3]}


def test_another_thread_cancels_a_call_for_good(load):
    call, started = Call(load(SUMS)), threading.Event()
    with ThreadPoolExecutor() as pool:
        status = pool.submit(call.run, *steps(10**12), receiver=lambda *_: started.set())
        started.wait()
        c.call_cancel(call.handle)
    assert status.result() == call.run(*steps(0)) == Status.CANCELLED
    assert Call(call.program).run(*steps(0)) == Status.OK


def test_code_without_a_loop_is_cancelled_before_its_next_op(load):
    call, x = Call(load(lambda x: (jit.emit("go", 0), x.scale_(2)), VECTOR)), np.float32([1])
    assert call.run(x, receiver=lambda *_: c.call_cancel(call.handle)) == Status.CANCELLED
    assert x == 1


def test_a_running_call_and_its_state_are_busy(load):
    call, other, found = Call(load(SUMS)), Call(load(SUMS)), []

    def meddle(name, token):
        runs = [each.run(*steps(1)) for each in (call, Call(call.program), other)]
        found.append([*runs, c.program_reset(call.program)])

    assert call.run(*steps(2), receiver=meddle) == Status.OK
    assert found == [[Status.BUSY, Status.BUSY, Status.OK, Status.BUSY]] * 2


def test_threads_share_a_program_and_each_hears_its_own_values(load):
    def count_from(x):
        for _ in range(50):
            x = x + 1
            jit.emit("x", x)

    def listen(start):
        heard = []
        Call(program).run(np.float32([start]), receiver=lambda _, value: heard.extend(value))
        return heard

    program, starts = load(count_from, VECTOR), range(0, 400, 100)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(listen, starts)) == [list(range(n + 1, n + 51)) for n in starts]


def test_a_call_outlives_the_handle_of_its_program():
    program = c_void_p()
    c.program_load(SUMS.encode(), None, program)
    call = Call(program)
    c.program_free(program)
    assert call.run(*steps(1)) == Status.OK and call.outputs() == {"output": [3, 3]}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"bits": 64}, "'x' must be a tensor of float32[?]"),
        ({"lanes": 4}, "no dtype matches"),
        ({"device_type": 2}, "only host memory"),
        ({"ndim": 0}, "must have the shape [?]"),
        ({"ndim": -1}, "0 to 32 axes"),
        ({"shape": None}, "the shape is null"),
        ({"shape": (ctypes.c_int64 * 1)(-1)}, "cannot be negative"),
        ({"strides": (ctypes.c_int64 * 1)(-1)}, "are negative"),
        ({"data": None}, "the input 'x': the data is null"),
        ({"byte_offset": 1}, "not aligned"),
    ],
)
def test_a_bad_input_is_a_status_and_a_message(load, changes, message):
    call = Call(load(lambda x: x + 1, VECTOR))
    assert call.run(DLTensor.over(np.zeros(4, "float32"), **changes)) == Status.INVALID_ARGUMENT
    assert message in c.last_error().decode()
    assert call.run(DLTensor.over(np.float32([1, 2]), strides=None)) == Status.OK
    assert call.outputs() == {"output": [2, 3]}


def test_failures_of_a_program(load):
    def fill(count):
        if count < 0:
            raise ValueError("too few")
        return oarlock.zeros([count])

    call = Call(load(fill, jit.InputSpec([], "int64")))
    assert call.run() == Status.INVALID_ARGUMENT
    assert call.run(np.array(-1)) == Status.FAILED
    assert re.match(rb'ValueError: too few\n  File "test_c_api.py", line \d+', c.last_error())
    assert call.run(np.array(2**58)) == Status.OUT_OF_MEMORY
    with ThreadPoolExecutor() as pool:
        assert pool.submit(c.last_error).result() == b""


def test_failures_to_load():
    program = c_void_p(1)
    assert c.program_load(b"absent", None, program) == Status.BAD_FILE and not program
    assert b"absent.json: No such file" in c.last_error()
    assert c.program_load(SUMS.encode(), b"gpu", program) == Status.INVALID_ARGUMENT
    assert c.load_ops(b"absent.so") == Status.BAD_FILE and b"absent.so" in c.last_error()


@pytest.mark.parametrize("name", [name for name in FUNCTIONS if re.match("call|prog|load", name)])
def test_null_is_never_a_crash(name):
    result, *parameters = FUNCTIONS[name]
    found = getattr(c, name)(*(parameter() for parameter in parameters))
    assert found == Status.INVALID_ARGUMENT if result is Status else not found


def test_the_seed_and_the_threads_are_those_of_the_process(load):
    call, threads = Call(load(lambda: oarlock.rand([3]))), oarlock.get_num_threads()
    assert c.set_seed(5) == call.run() == Status.OK
    oarlock.seed(5)
    assert call.outputs() == {"output": oarlock.rand([3]).tolist()}
    assert c.set_threads(0) == Status.INVALID_ARGUMENT
    assert c.set_threads(threads + 1) == Status.OK and oarlock.get_num_threads() == threads + 1
    oarlock.set_num_threads(threads)
