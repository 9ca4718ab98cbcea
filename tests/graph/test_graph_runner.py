import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

import oarlock
from examples import gpt2
from oarlock import jit, nn
from tests.graph.building import noise, tensor

RUNNER = str(Path(oarlock.__file__).parent / "bin" / "oarlock-run")
DIGITS_RUNNER = "tests/graph/digits_runner.stripped"
SAMPLE = "tests/graph/samples/version_1"
X = np.array([[1, 2], [-3, 0.5]], "float32")


@pytest.fixture
def run(tmp_path):
    def run(program, inputs, *options, runner=RUNNER):
        """The outputs, or else the message."""
        source, target = tmp_path / "in.safetensors", tmp_path / "out.safetensors"
        target.unlink(missing_ok=True)
        save_file(inputs, source)
        command = [runner, program, "--input", source, f"--output={target}", *options]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
        assert result.returncode == (0 if target.exists() else 1), result.stderr
        return load_file(target) if target.exists() else result.stderr

    return run


@pytest.mark.parametrize("device", ["cpu", "npu:1"])
def test_it_gives_what_python_gives(run, device):
    outputs = run(SAMPLE, {"x": X, "steps": np.array(2)}, "--device", device)
    states, _ = jit.load(SAMPLE)(tensor(X), tensor(2, "int64"))
    np.testing.assert_allclose(outputs.pop("output.0"), states.numpy(), atol=1e-6)
    assert outputs == {"output.1.rows": 2, "output.1.last": 1, "output.1.limit": np.inf}


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float16", "float64"])
def test_every_dtype_passes_through(run, tmp_path, dtype):
    jit.save(lambda x: (x.t(), x[:0]), tmp_path / "flip", [jit.InputSpec([2, 2], dtype)])
    x = np.array([[1, 0], [3, 2]]).astype(dtype)
    outputs = run(tmp_path / "flip", {"x": x})
    np.testing.assert_array_equal(outputs["output.0"], x.T, strict=True)
    assert outputs["output.1"].shape == (0, 2)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"x": X}, "inputs are 'x', 'steps', but it got 'x'"),
        ({"x": X, "steps": np.array(1), "y": X}, "inputs are 'x', 'steps', but"),
        ({"x": X[0], "steps": np.array(1)}, "'x' must have the shape [?, 2], but has [2]"),
        ({"x": X.astype("float64"), "steps": np.array(1)}, "'x' must be a tensor of float32"),
        ({"x": X.astype("uint16"), "steps": np.array(1)}, "'x' has unsupported dtype U16"),
        ({"x": X, "steps": np.array(11)}, 'too many steps: 11\n  File "sample.py", line 3'),
    ],
)
def test_a_failure_is_a_message_and_no_output(run, inputs, message):
    assert message in run(SAMPLE, inputs)


def test_stop_gradient_reads_as_under_load_or_is_an_error(run, tmp_path):
    trained, frozen = nn.Parameter(oarlock.ones([1])), nn.Parameter(oarlock.ones([1]), False)

    def flags(x):
        derived = (x * trained).stop_gradient if x.sum() > 100 else None
        known = x, trained, frozen, x * frozen, trained.detach()
        return [each.stop_gradient for each in known], derived

    jit.save(flags, tmp_path / "flags", [jit.InputSpec([2, 2])])
    expected, _ = jit.load(tmp_path / "flags")(tensor(X))
    outputs = run(tmp_path / "flags", {"x": X})
    assert [outputs[f"output.0.{i}"] for i in range(5)] == expected == flags(tensor(X))[0]
    assert "reads stop_gradient of a tensor that may need" in run(tmp_path / "flags", {"x": X + 99})


def test_missing_files_and_devices(run):
    assert "absent.json: No such file" in run("absent", {})
    assert "absent.so" in run(SAMPLE, {}, "--load", "absent.so")
    assert "gpu" in run(SAMPLE, {}, "--device", "gpu")


@pytest.mark.parametrize(
    "words",
    [
        [],
        [SAMPLE],
        [SAMPLE, "--output"],
        [SAMPLE, "--outptu", "x"],
        ["a", "b"],
        [SAMPLE, "--describe", "--threads", "0"],
        [SAMPLE, "--describe", "--seed", "1.5"],
        [SAMPLE, "--describe", "--seed=1", "--seed=1"],
        [SAMPLE, "--describe", "--by-op"],
        [SAMPLE, "--benchmark=3"],
        [SAMPLE, "--serve", "--benchmark"],
        [SAMPLE, "--serve", "--input", "x.npy"],
    ],
)
def test_bad_usage(words):
    result = subprocess.run([RUNNER, *words], capture_output=True, text=True, check=False)
    assert result.returncode == 2 and "usage:" in result.stderr


def test_describe():
    text = subprocess.check_output([RUNNER, SAMPLE, "--describe"], text=True)
    summary, code = text.split("\n\n")
    assert summary.startswith("input x: float32[?, 2]\ninput steps: int64[]\noutput output.0\n")
    assert "with 1 loop and" in summary and " 1 tanh" in summary
    assert code.startswith("program(") and "while(" in code


def test_the_runner_for_the_digits_model_is_small_and_has_just_its_ops(run, tmp_path):
    model = nn.Sequential(
        nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10)
    )
    jit.save(model, tmp_path / "digits", [jit.InputSpec([None, 64], name="images")])
    built_for = json.loads(Path("tests/graph/samples/digits.json").read_text())
    assert json.loads((tmp_path / "digits.json").read_text())["ops"] == built_for["ops"]

    images = noise(7, 64)
    outputs = run(tmp_path / "digits", {"images": images.numpy()}, runner=DIGITS_RUNNER)
    np.testing.assert_allclose(outputs["output"], model(images).numpy(), atol=1e-5)
    assert "no op called" in run(SAMPLE, {}, runner=DIGITS_RUNNER)
    assert os.path.getsize(DIGITS_RUNNER) <= 1_500_000


def test_a_runner_with_a_library_of_ops_and_the_npu(run):
    program, runner = "tests/graph/samples/lasso", "tests/graph/lasso_runner"
    for device in ("cpu", "npu"):
        outputs = run(program, {"x": X}, "--device", device, runner=runner)
        assert outputs["output"].tolist() == [[1.5, 2.5], [-1.5, 1]]
    assert "no op called 'soft_threshold'" in run(program, {"x": X})


def test_one_decoding_loop_serves_prompts_of_any_length(run, tmp_path):
    oarlock.seed(3)
    sizes = {"vocab_size": 12, "n_positions": 24, "n_embd": 16, "n_head": 2, "n_layer": 2}
    decoder = gpt2.Decoder(gpt2.Config(**sizes, layer_norm_epsilon=1e-5, eos_token_id=0)).eval()
    decoder.wpe.weight.set_value(noise(24, 16) * 3)
    spec = [jit.InputSpec([None], "int64"), jit.InputSpec([], "int64")]
    jit.save(decoder, tmp_path / "decoder", spec)
    converted = jit.to_static(decoder.forward, spec)

    def without_a_cache(tokens, limit):
        generated = []
        while len(generated) < limit and generated[-1:] != [0]:
            empty = [(oarlock.zeros([1, 0, 2, 8]),) * 2] * 2
            logits, _ = decoder.next_logits(tensor(tokens + generated, "int64"), empty)
            generated.append(int(logits.argmax()))
        return generated

    stopped_early = []
    for tokens, limit in [([5], 16), ([1, 2, 3], 2), ([7, 7, 4, 9, 11, 2], 12), ([3], 0)]:
        wanted = without_a_cache(tokens, limit)
        stopped_early.append(len(wanted) < limit)
        inputs = {"prompt": np.array(tokens), "limit": np.array(limit)}
        assert run(tmp_path / "decoder", inputs)["output"].tolist() == wanted
        for decode in (decoder, converted):
            assert decode(*map(oarlock.to_tensor, inputs.values())).tolist() == wanted
    assert any(stopped_early)
    too_long = {"prompt": np.array([1]), "limit": np.array(24)}
    assert "AssertionError: the text would be too long" in run(tmp_path / "decoder", too_long)
