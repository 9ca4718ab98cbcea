"""`jit.emit` and `jit.State` do the same eagerly, converted and loaded."""

import asyncio
import copy
import json
import threading
from pathlib import Path

import pytest

import oarlock
from oarlock import jit, nn
from tests.graph.building import tensor

SAMPLE = Path("tests/graph/samples/version_2")
VECTOR, COUNT = jit.InputSpec([None]), jit.InputSpec([], "int64")


@pytest.fixture(params=["eager", "converted", "loaded"])
def prepare(request, tmp_path):
    def prepare(target, *spec):
        if request.param == "loaded":
            jit.save(target, tmp_path / "program", spec)
            return jit.load(tmp_path / "program")
        return jit.to_static(target, spec) if request.param == "converted" else target

    return prepare


def heard(function, *arguments):
    values = []
    with jit.on_emit(lambda name, value: values.append((name, value))):
        function(*arguments)
    return [(name, value.dtype.name, value.tolist()) for name, value in values]


def halve(x, count):
    for step in range(count):
        x.scale_(0.5)
        jit.emit("x", x)
        if step % 2:
            jit.emit("odd step", step)
    jit.emit("is small", x.max().item() < 1)
    jit.emit("ratio", value=0.1)
    return x


def test_values_arrive_in_order_and_as_they_were(prepare):
    assert heard(prepare(halve, VECTOR, COUNT), tensor([2, 3]), tensor(2, "int64")) == [
        ("x", "float32", [1, 1.5]),
        ("x", "float32", [0.5, 0.75]),
        ("odd step", "int64", 1),
        ("is small", "bool", True),
        ("ratio", "float64", 0.1),
    ]


def test_a_receiver_that_raises_stops_the_loop_at_once(prepare):
    def stop(name, value):
        value.scale_(100)
        raise InterruptedError

    function, x = prepare(halve, VECTOR, COUNT), tensor([8])
    with pytest.raises(InterruptedError), jit.on_emit(stop):
        function(x, tensor(10**12, "int64"))
    assert x.tolist() == [4]
    assert function(x, tensor(1, "int64")).tolist() == [2]


def test_an_emitted_value_has_no_gradient_and_the_result_keeps_its_own(prepare):
    def square(x):
        y = x * x
        jit.emit("y", y)
        return y

    x, flags = tensor([3], grad=True), []
    with jit.on_emit(lambda _, value: flags.append(value.stop_gradient)):
        prepare(square, VECTOR)(x).backward()
    assert flags == [True] and x.grad.tolist() == [6]


def test_a_receiver_belongs_to_its_block_and_its_task():
    outer, inner = [], []

    async def in_a_worker():
        with jit.on_emit(lambda name, _: inner.append(name)):
            await asyncio.to_thread(jit.emit, "worker", 0)

    with jit.on_emit(lambda name, _: outer.append(name)):
        asyncio.run(in_a_worker())
        jit.emit("after", 0)
    start = threading.Event()
    thread = threading.Thread(target=lambda: start.wait() and jit.emit("stranger", 0))
    thread.start()
    with jit.on_emit(lambda name, _: outer.append(name)):
        start.set()
        thread.join()
    assert (outer, inner) == (["after"], ["worker"])


@pytest.mark.parametrize(("name", "value"), [(0, 1), ("a\0", 1), ("a", "text"), ("a", [1])])
def test_what_cannot_be_emitted(prepare, name, value):
    with pytest.raises(TypeError, match="emit: the"):
        prepare(lambda x: jit.emit(name, value), VECTOR)(tensor([1]))


def test_a_program_cannot_change_the_receiver():
    guard = jit.on_emit(print)

    def listens(x):
        with guard:
            jit.emit("x", x)

    with pytest.raises(jit.ConversionError, match="Enter this guard outside"):
        jit.to_static(listens)(tensor([1]))


def test_a_receiver_cannot_change_what_a_converted_function_counts_on():
    settings = {"stop": False}

    def until_stopped(x):
        while x < 100 and not settings["stop"]:
            x = x + 1
            jit.emit("x", x)
        return x

    with jit.on_emit(lambda *_: settings.update(stop=True)):
        with pytest.raises(jit.ConversionError, match=r"emit runs changed .*stop"):
            jit.to_static(until_stopped)(tensor(0))


class Recorder(nn.Layer):
    def __init__(self):
        super().__init__()
        self.gain = nn.Parameter(oarlock.ones([1]))
        self.seen = jit.State(tensor([7]), [None])
        self.calls = jit.State(oarlock.zeros([2]))

    def forward(self, x):
        before = self.seen.value
        if x.sum() < 0:
            self.seen.reset()
        for index in range(x.shape[0]):
            self.seen.value = oarlock.concat([self.seen.value, x[index : index + 1] * self.gain])
        self.calls.value[0] += 1
        self.calls.value += 10
        return before, self.seen.value, self.calls.value * 1

    def reset_state(self):
        self.seen.reset()
        self.calls.reset()


def call(function, *values):
    return [each.tolist() for each in function(tensor(values))]


def test_state_grows_persists_and_is_reset(prepare):
    recorder = prepare(Recorder(), VECTOR)
    for _ in range(2):
        assert call(recorder, 1, 2) == [[7], [7, 1, 2], [11, 10]]
        assert call(recorder, 3) == [[7, 1, 2], [7, 1, 2, 3], [22, 20]]
        assert call(recorder, -1) == [[7, 1, 2, 3], [7, -1], [33, 30]]
        recorder.reset_state()


def test_state_holds_a_copy_with_no_gradient(prepare):
    state = jit.State(tensor([0]))

    def swap(x):
        old = state.value
        state.value = x
        return old

    function, x = prepare(swap, VECTOR), tensor([1], grad=True)
    function(x)
    with oarlock.no_grad():
        x.scale_(5)
    old = function(x)
    assert old.tolist() == [1] and old.stop_gradient


def test_a_value_that_does_not_fit_is_refused_and_the_state_stays(prepare):
    state = jit.State(tensor([1, 2]))

    def add(x):
        state.value = x + state.value[0]
        return state.value

    function = prepare(add, VECTOR)
    with pytest.raises(ValueError, match=r"holds float32\[2\] on cpu, got float32\[3\] on cpu"):
        function(tensor([5, 5, 5]))
    assert function(tensor([0, 0])).tolist() == [1, 1]


def test_bad_states():
    with pytest.raises(TypeError, match="got list"):
        jit.State([1])
    with pytest.raises(ValueError, match=r"holds float32\[\?, 2\] on cpu, got float32\[1\]"):
        jit.State(tensor([1]), [None, 2])
    with pytest.raises(ValueError, match="got int64"):
        jit.State(tensor([1])).value = tensor([1], "int64")


def test_code_that_is_not_converted_cannot_leave_a_stand_in_in_a_state():
    state = jit.State(tensor([1]))

    @jit.not_to_static
    def assign(x):
        state.value = x

    with pytest.raises(jit.ConversionError):
        jit.to_static(lambda x: assign(x))(tensor([2]))
    assert state.value.tolist() == [1]


def test_a_converted_function_shares_state_with_eager_code_and_is_traced_once():
    recorder = Recorder()
    converted = jit.to_static(recorder.forward, [VECTOR])
    call(converted, 1)
    call(recorder, 2)
    assert call(converted, 3)[1] == [7, 1, 2, 3]
    assert len(converted._cache.entries) == 1


@pytest.mark.parametrize("device", ["cpu", "npu:1"])
def test_a_loaded_program_starts_afresh_and_its_copies_go_their_own_way(tmp_path, device):
    recorder = Recorder()
    call(recorder, 9)
    jit.save(recorder, tmp_path / "recorder", [VECTOR])
    assert recorder.seen.value.tolist() == [7, 9]

    loaded = jit.load(tmp_path / "recorder", device)
    assert list(loaded.state_dict()) == ["gain"]
    with oarlock.device_guard(device):
        call(loaded, 1)
        twin = copy.deepcopy(loaded)
        loaded.gain = nn.Parameter(oarlock.full([1], 2.0))
        assert call(loaded, 2)[1] == [7, 1, 4]
        assert call(twin, 3)[1] == [7, 1, 3]
        twin.reset_state()
        assert call(twin, 5)[1] == [7, 5]
        assert call(loaded, 3)[1] == [7, 1, 4, 6]


def test_version_1_is_written_whenever_it_is_enough(tmp_path):
    def version_of(target, *spec):
        jit.save(target, tmp_path / "program", spec)
        return json.loads((tmp_path / "program.json").read_text())["version"]

    assert version_of(lambda x: x + 1, VECTOR) == 1
    assert version_of(halve, VECTOR, COUNT) == version_of(Recorder(), VECTOR) == 2


def test_the_sample_of_version_2():
    """It appends the tokens to its history, and then `steps` times the sum of that."""
    loaded, three = jit.load(SAMPLE), tensor([3], "int64")
    assert heard(loaded, three, tensor(2, "int64")) == [("token", "int64", n) for n in (3, 6)]
    assert loaded(three, tensor(1, "int64")).tolist() == [3, 3, 6, 3, 15]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"role": "state"', '"role": "constant"', "there is no state"),
        ('"state.get"', '"tensor.detach"', "there is no weight"),
    ],
)
def test_a_file_cannot_mix_up_state_and_weights(tmp_path, old, new, message):
    document = json.loads(SAMPLE.with_suffix(".json").read_text().replace(old, new))
    del document["crc32"]
    (tmp_path / "edited.json").write_text(json.dumps(document))
    (tmp_path / "edited.safetensors").write_bytes(SAMPLE.with_suffix(".safetensors").read_bytes())
    with pytest.raises(ValueError, match=message):
        jit.load(tmp_path / "edited")


def test_a_receiver_may_come_after_a_call_that_had_none(prepare):
    def announce(x):
        jit.emit("double", x * 2)
        return x + 1

    function = prepare(announce, VECTOR)
    assert function(oarlock.to_tensor([1.0])).tolist() == [2]
    assert heard(function, oarlock.to_tensor([3.0])) == [("double", "float32", [6])]
