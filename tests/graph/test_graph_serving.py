"""oarlock-run's .npy files, streaming, --serve and --benchmark."""

import io
import json
import re
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import oarlock
from oarlock import jit, nn
from tests.graph.building import tensor

RUNNER = Path(oarlock.__file__).parent.absolute() / "bin" / "oarlock-run"
SUMS = Path("tests/graph/samples/version_2").absolute()
DTYPES = "bool uint8 int8 int16 int32 int64 float16 float32 float64".split()


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*words, status=0, **options):
    """What it prints: its output, or else its message."""
    result = subprocess.run([RUNNER, *words], capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    return result.stdout or result.stderr


def save_identity(array):
    jit.save(lambda x: x, "same", [jit.InputSpec([None] * array.ndim, array.dtype.name)])


def passed_through(content):
    Path("in.npy").write_bytes(content)
    run("same", "--input", "in.npy", "--output", "out.npy")
    return np.load("out.npy")


def as_npy(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(text, data=b""):
    return b"\x93NUMPY\1\0" + len(text).to_bytes(2, "little") + text.encode() + data


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_in_every_order_and_version(dtype):
    array = (np.arange(24).reshape(2, 3, 4) % 7 * 9).astype(dtype)
    swapped = array.astype(array.dtype.newbyteorder(">"))
    save_identity(array)
    for stored, version in [(array, (1, 0)), (np.asfortranarray(array), (2, 0)), (swapped, (3, 0))]:
        np.testing.assert_array_equal(passed_through(as_npy(stored, version)), array, strict=True)


@pytest.mark.parametrize("shape", [(), (0,), (1,), (3, 0, 2), (1,) * 32])
def test_unusual_shapes(shape):
    array = np.full(shape, 1.5, "float32")
    save_identity(array)
    np.testing.assert_array_equal(passed_through(as_npy(array)), array, strict=True)


def test_a_header_from_another_writer():
    save_identity(np.zeros((1, 1), "uint8"))
    header = '{"shape":(2L, 1L),"fortran_order":False,"descr":"<u1"}'
    assert passed_through(with_header(header, b"\5\6")).tolist() == [[5], [6]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a .npy file"),
        (b"1,2,3\n4,5,6\n", "not a .npy file"),
        (b"PK\3\4 and so on", "numpy.savez"),
        (b"\x93NUMPY\4\0", "version 4"),
        (as_npy(np.zeros(3, "float32"))[:-1], "truncated: its array takes 12 bytes"),
        (as_npy(np.zeros(3, "float32"))[:40], "truncated"),
        (as_npy(np.zeros(3, "float32")) * 2, "too long"),
        (as_npy(np.zeros(3, "complex64")), 'unsupported dtype "<c8"'),
        (as_npy(np.array([None])), 'unsupported dtype "|O"'),
        (as_npy(np.zeros(3, [("a", "f4")])), "records"),
        (as_npy(np.zeros(3)), "must be a tensor of float32[?], but is"),
        (with_header("{'descr': '<f4', 'shape': (0,)}"), "header is damaged"),
        (with_header("{'descr': '<f4', 'fortran_order': False, 'shape': (-1,)}"), "damaged"),
        (with_header(f"{{'descr':'<f4','fortran_order':False,'shape':({2**40},)}}"), "truncated"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_a_bad_array_is_a_message(content, message):
    save_identity(np.zeros(1, "float32"))
    Path("in.npy").write_bytes(content)
    assert message in run("same", "--input", "in.npy", "--output", "out.npy", status=1)
    assert not Path("out.npy").exists()


@pytest.fixture
def two_by_two():
    jit.save(lambda a, b: {"less": a - b, "more": a + b}, "pair", [jit.InputSpec([1])] * 2)
    np.save("five.npy", np.float32([5]))
    np.save("lr=2.npy", np.float32([2]))
    save_file({"a": np.float32([5])}, "a.safetensors")


@pytest.mark.parametrize(
    "inputs",
    [
        ["five.npy", "./lr=2.npy"],
        ["b=lr=2.npy", "a=five.npy"],
        ["./lr=2.npy", "a=five.npy"],
        ["./lr=2.npy", "a.safetensors"],
    ],
)
def test_files_by_name_and_in_order(two_by_two, inputs):
    outputs = ["--output", "more=more.npy", "--output", "rest.npy", "--output", "all.safetensors"]
    run("pair", *(f"--input={file}" for file in inputs), *outputs)
    assert (np.load("rest.npy"), np.load("more.npy")) == (3, 7)
    assert load_file("all.safetensors") == {"less": 3, "more": 7}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--output out.npy", 'the outputs ["less", "more"] take one .npy file each'),
        ("--output lest=out.npy", 'no "lest" among the outputs ["less", "more"]'),
        ("--output out.npy --output out.npy", "given for two outputs"),
        ("--output out.npy --output absent/out.npy", "No such file"),
        ("--output out.npz", ".npz is not supported"),
        ("--output less=out.npy --input five.npy", 'the inputs ["a", "b"] take one'),
        ("--output less=out.npy --input c=five.npy", 'no "c" among the inputs'),
    ],
)
def test_files_that_do_not_match_leave_nothing(two_by_two, words, message):
    before = set(Path().iterdir())
    assert message in run("pair", *["--input", "five.npy"] * 2, *words.split(), status=1)
    assert set(Path().iterdir()) == before


def test_bfloat16_does_not_fit_in_npy():
    jit.save(lambda: oarlock.ones([1], "bfloat16"), "half", [])
    assert "NumPy has no bfloat16" in run("half", "--output", "out.npy", status=1)


def test_a_seed_draws_what_it_does_in_python():
    jit.save(lambda: oarlock.randn([5]), "draw", [])
    run("draw", "--seed", "12", "--threads", "1", "--output", "out.npy")
    oarlock.seed(12)
    assert np.load("out.npy").tolist() == oarlock.randn([5]).tolist()


def test_emitted_values_are_lines_of_json():
    def show(x):
        jit.emit('a "table"', x.t())
        jit.emit("flags", x[0] > 1)
        jit.emit("nothing", x[:0])
        jit.emit("count", 2**62 + 1)

    jit.save(show, "show", [jit.InputSpec([2, 2])])
    np.save("x.npy", np.float32([[1, 2.5], [np.nan, -np.inf]]))
    for device in ("cpu", "npu"):
        lines = run("show", "--input", "x.npy", "--device", device).splitlines()
        assert list(map(json.loads, lines)) == [
            {"emit": 'a "table"', "value": [[1, "nan"], [2.5, "-inf"]]},
            {"emit": "flags", "value": [False, True]},
            {"emit": "nothing", "value": []},
            {"emit": "count", "value": 2**62 + 1},
        ]


def test_a_value_is_printed_before_the_program_ends():
    def never_ends(x):
        jit.emit("first", 1)
        while x > 0:
            x = x * 1

    jit.save(never_ends, "endless", [jit.InputSpec([])])
    np.save("x.npy", np.float32(1))
    with subprocess.Popen([RUNNER, "endless", "--input=x.npy"], stdout=subprocess.PIPE) as process:
        line = process.stdout.readline()
        process.kill()
    assert json.loads(line) == {"emit": "first", "value": 1}


def test_serving_keeps_state_between_calls_and_outlives_a_bad_request():
    np.save("three.npy", np.int64([3]))
    np.save("one.npy", np.int64(1))
    call = {"input": ["three.npy", "one.npy"], "output": "history.npy"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([RUNNER, SUMS, "--serve"], **pipes) as server:

        def ask(request):
            print(json.dumps(request), file=server.stdin, flush=True)
            replies = [json.loads(server.stdout.readline())]
            while "emit" in replies[-1]:
                replies.append(json.loads(server.stdout.readline()))
            return replies

        assert ask(call) == [{"emit": "token", "value": 3}, {"done": True}]
        assert "absent.npy" in ask({"input": ["absent.npy", "one.npy"], "reset": True})[0]["error"]
        assert "inptu" in ask({"inptu": "three.npy"})[0]["error"]
        assert ask(call)[0]["value"] == 9
        assert np.load("history.npy").tolist() == [3, 3, 3, 9]
        assert ask({"reset": True}) == [{"done": True}]
        assert ask(call)[0]["value"] == 3
        assert ask(call | {"reset": True})[0]["value"] == 3
    assert server.returncode == 1
    assert run(SUMS, "--serve", input='\r\n{"reset": true}') == '{"done": true}\n'


def test_a_benchmark_counts_each_op_and_each_fused_group():
    model = nn.Sequential(nn.Linear(4, 4), nn.Softmax(), nn.Linear(4, 4), nn.Softmax())
    jit.save(lambda x: (model(x) * 2).exp().tanh(), "model", [jit.InputSpec([None, 4])])
    np.save("x.npy", np.ones((2, 4), "float32"))
    words = "--input x.npy --output y.npy --benchmark --by-op --runs 4 --threads 3"
    report, table = run("model", *words.split()).split("\n\n")
    facts = dict(line.split(": ") for line in report.splitlines())
    assert (facts["threads"], facts["runs"]) == ("3", "4")
    times = [float(facts[name].removesuffix(" ms")) for name in ("fastest", "median", "slowest")]
    assert 0 < times[0] <= times[1] <= times[2]

    calls = {name: int(count) for count, name in re.findall(r"% +(\d+)  (.+)", table)}
    assert calls["softmax"] == 2 and "exp" not in calls
    assert any(name.startswith("fused") for name in calls)
    assert sum(map(float, re.findall(r"([\d.]+)%", table))) == pytest.approx(100, abs=1)
    expected = (model(tensor(np.ones((2, 4)))) * 2).exp().tanh()
    np.testing.assert_allclose(np.load("y.npy"), expected.numpy(), rtol=1e-5)


def test_each_timed_call_starts_afresh_and_prints_no_values():
    calls = jit.State(tensor(0))

    def only_once(x):
        calls.value += 1
        jit.emit("x", x.add_(calls.value))
        assert x == 1

    jit.save(only_once, "once", [jit.InputSpec([])])
    np.save("x.npy", np.float32(0))
    assert "emit" not in run("once", "--input", "x.npy", "--benchmark", "--runs", "2")


def test_the_summary_tells_of_streams_and_state():
    assert run(SUMS, "--describe").startswith(
        "input tokens: int64[?]\ninput steps: int64[]\noutput output\nemits token\n"
        "state: 1 tensor of int64, 0 bytes at first\nweights: 0 tensors\n"
    )
