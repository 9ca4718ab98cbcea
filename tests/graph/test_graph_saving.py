import json
import os
import resource
import signal
import zlib
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import oarlock
from oarlock import jit, nn
from oarlock.jit import InputSpec
from tests.graph.building import noise, tensor

SAMPLE = Path("tests/graph/samples/version_1")


class Recurrent(nn.Layer):
    def __init__(self):
        super().__init__()
        self.cells = nn.LayerList([nn.Linear(3, 3)])
        self.dropout = nn.Dropout(0.5)
        self.register_buffer("calls", oarlock.zeros([], "int64"))

    def forward(self, x, steps):
        self.calls.add_(1)
        if steps < 0:
            raise LookupError("steps must not be negative")
        for _ in range(steps):
            x = oarlock.tanh(self.dropout(self.cells[0](x))) + oarlock.to_tensor([0.0, 0.5, 1.0])
        return {"state": x, "more": (x.sum(), [x.shape[0], None])}


SPEC = [InputSpec([None, 3]), InputSpec([], "int64")]


@pytest.fixture
def saved(tmp_path):
    layer = Recurrent()
    jit.save(layer, tmp_path / "model", SPEC)
    return layer, tmp_path / "model"


def steps(count):
    return tensor(count, "int64")


def test_a_loaded_layer_gives_the_results_of_evaluation_mode(saved):
    layer, path = saved
    assert layer.training and layer.dropout.training and int(layer.calls) == 0
    loaded = jit.load(path)
    for rows, count in [(2, 3), (5, 0)]:
        got, wanted = (f(noise(rows, 3), steps(count)) for f in (loaded, layer.eval()))
        np.testing.assert_allclose(got["state"].numpy(), wanted["state"].numpy(), atol=1e-6)
        assert isinstance(got["more"], tuple) and got["more"][1] == [rows, None]
    assert int(loaded.calls) == 2
    assert [(spec.name, list(spec.shape)) for spec in loaded.input_spec] == [
        ("x", [None, 3]),
        ("steps", []),
    ]


def test_a_loaded_layer_can_be_trained(saved):
    layer, path = saved
    loaded = jit.load(f"{path}.json")
    assert loaded.state_dict().keys() == layer.state_dict().keys()
    results = []
    for model in (loaded, layer.eval()):
        model(noise(2, 3), steps(2))["more"][0].backward()
        oarlock.optimizer.SGD(0.1, parameters=model.parameters()).step()
        results.append(model(noise(2, 3), steps(2))["state"].numpy())
    np.testing.assert_allclose(*results, atol=1e-6)


def test_every_way_to_name_a_layer_saves_its_weights_in_evaluation_mode(tmp_path):
    class Decorated(Recurrent):
        forward = jit.to_static(Recurrent.forward, SPEC)

    called = jit.to_static(Recurrent())
    called(noise(2, 3), steps(1))
    targets = [(Recurrent().forward, SPEC), (jit.to_static(Recurrent().forward, SPEC), None)]
    targets += [(Decorated(), None), (Decorated().forward, None), (called, None)]
    for target, spec in targets:
        jit.save(target, tmp_path / "model", spec)
        loaded = jit.load(tmp_path / "model")
        assert "cells.0.bias" in loaded.state_dict() and "dropout" not in loaded.program()


def test_loading_onto_another_device(saved):
    layer, path = saved
    with oarlock.no_grad():
        got = jit.load(path, "npu:1")(noise(2, 3).to("npu:1"), steps(2).to("npu:1"))["state"]
        wanted = layer.eval()(noise(2, 3), steps(2))["state"]
    assert got.place == "npu:1" and oarlock.get_device() == "cpu"
    np.testing.assert_allclose(got.numpy(), wanted.numpy(), atol=1e-5)


def test_inputs_are_checked_and_exceptions_keep_their_type(saved):
    loaded = jit.load(saved[1])
    with pytest.raises(ValueError, match=r"'x' must have the shape \[\?, 3\], but has \[2, 4\]"):
        loaded(noise(2, 4), steps(1))
    with pytest.raises(TypeError, match="'steps' must be a tensor of int64"):
        loaded(noise(2, 3), 1)
    with pytest.raises(TypeError, match="must be 2 in number, got 1"):
        loaded(noise(2, 3))
    with pytest.raises(LookupError, match="must not be negative"):
        loaded(noise(2, 3), steps(-1))
    with pytest.raises(jit.ConversionError, match="loaded program"):
        jit.to_static(lambda x, count: loaded(x, count))(noise(2, 3), steps(1))


def test_weights_that_share_memory_still_do(tmp_path):
    table = tensor([[1, 2], [3, 4]])
    column = table[:, 1]

    def bump(x):
        column.add_(x)
        return table * 1

    jit.save(bump, tmp_path / "bump", [InputSpec([2])])
    assert jit.load(tmp_path / "bump")(tensor([10, 20])).tolist() == [[1, 12], [3, 24]]


def test_the_files_are_plain_json_and_safetensors(saved):
    layer, path = saved
    assert sorted(os.listdir(path.parent)) == ["model.json", "model.safetensors"]
    text, weights = path.with_suffix(".json").read_text(), path.with_suffix(".safetensors")
    assert json.loads(text)["weights_crc32"] == f"{zlib.crc32(weights.read_bytes()):08x}"
    assert os.path.dirname(__file__) not in text
    stored = safetensors.numpy.load_file(weights)["cells.0.weight"]
    np.testing.assert_array_equal(stored, layer.cells[0].weight.numpy())


def test_saving_twice_gives_the_same_bytes(saved, tmp_path):
    jit.save(saved[0], tmp_path / "new" / "folder" / "again", SPEC)
    for suffix in (".json", ".safetensors"):
        again = tmp_path / "new" / "folder" / f"again{suffix}"
        assert again.read_bytes() == saved[1].with_suffix(suffix).read_bytes()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_call_to_python_is_refused_at_its_line(saved):
    def chatty(x):
        print(x)
        return x

    before = contents(saved[1].parent)
    line = chatty.__code__.co_firstlineno + 1
    with pytest.raises(ValueError, match=f"(?s)without Python.*line {line}"):
        jit.save(chatty, saved[1], [InputSpec([2])])
    assert contents(saved[1].parent) == before


def test_a_full_disk_leaves_the_old_files(saved):
    before = contents(saved[1].parent)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before["model.json"]) - 1, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            jit.save(Recurrent(), saved[1], SPEC)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert contents(saved[1].parent) == before


def test_a_save_that_is_killed_between_its_renames_loads_as_old_or_new(saved, tmp_path):
    old, path = saved
    new = Recurrent()
    jit.save(new, tmp_path / "other" / "model", SPEC)
    files = contents(tmp_path / "other")
    checksum = json.loads(files["model.json"])["weights_crc32"]
    for name, data, layer in [
        (f"model.safetensors.{checksum}", files["model.safetensors"], old),
        ("model.json", files["model.json"], new),
    ]:
        (tmp_path / name).write_bytes(data)
        weight = jit.load(path).state_dict()["cells.0.weight"]
        assert weight.tolist() == layer.cells[0].weight.tolist()


@pytest.mark.parametrize("linked", [[".json", ".safetensors"], [".json"]], ids=["both", "one"])
def test_a_save_goes_through_links_and_keeps_permissions(saved, linked, tmp_path):
    path, links, new = saved[1], tmp_path / "links", Recurrent()
    links.mkdir()
    for suffix in linked:
        (links / f"latest{suffix}").symlink_to(f"../model{suffix}")
    path.with_suffix(".safetensors").chmod(0o666)
    jit.save(new, links / "latest", SPEC)
    for name in (path, links / "latest"):
        weight = jit.load(name).state_dict()["cells.0.weight"]
        assert weight.tolist() == new.cells[0].weight.tolist()
    assert [each.is_symlink() for each in links.iterdir()] == [True] * len(linked)
    assert sorted(os.listdir(tmp_path)) == ["links", "model.json", "model.safetensors"]
    assert path.with_suffix(".safetensors").stat().st_mode & 0o777 == 0o666


def test_links_that_loop_or_meet_are_refused(tmp_path):
    (tmp_path / "loop.json").symlink_to("loop.json")
    with pytest.raises(OSError, match="symbolic links"):
        jit.save(Recurrent(), tmp_path / "loop", SPEC)
    (tmp_path / "meet.safetensors").symlink_to("meet.json")
    with pytest.raises(ValueError, match="lead to the same file"):
        jit.save(Recurrent(), tmp_path / "meet", SPEC)
    assert sorted(os.listdir(tmp_path)) == ["loop.json", "meet.safetensors"]


@pytest.mark.parametrize("suffix", [".json", ".safetensors"])
def test_a_git_lfs_pointer_is_named(sample, suffix):
    sample.with_suffix(suffix).write_text("version https://git-lfs.github.com/spec/v1\nsize 9\n")
    with pytest.raises(ValueError, match=f"sample{suffix} is a Git LFS pointer"):
        jit.load(sample)


def test_the_sample_of_version_1():
    loaded = jit.load(SAMPLE)
    weight, bias = np.array([[0.5, -1], [0.25, 2]]), np.array([1, -1])
    x = np.array([[1.0, 2.0], [-3.0, 0.5], [0.0, 0.0]])
    history = [x]
    for _ in range(2):
        history.append(np.tanh(history[-1] @ weight + bias) * 0.5 + weight[:, 0])
    states, summary = loaded(tensor(x), steps(2))
    np.testing.assert_allclose(states.numpy(), np.stack(history), atol=1e-6)
    assert (summary["rows"], summary["last"], summary["limit"]) == (3, 1, np.inf)
    assert set(loaded.state_dict()) == {"cell.weight", "cell.bias", "column"}
    with pytest.raises(UnboundLocalError, match="last"):
        loaded(tensor(x), steps(0))
    with pytest.raises(ValueError, match="too many steps: 11"):
        loaded(tensor(x), steps(11))


@pytest.fixture
def sample(tmp_path):
    for suffix in (".json", ".safetensors"):
        (tmp_path / f"sample{suffix}").write_bytes(SAMPLE.with_suffix(suffix).read_bytes())
    return tmp_path / "sample"


@pytest.mark.parametrize("suffix", [".json", ".safetensors"])
def test_truncations_and_flipped_bits_are_noticed(sample, suffix):
    file = sample.with_suffix(suffix)
    data = file.read_bytes()
    for at in range(0, len(data) - 1, 1 + len(data) // 300 * 2):
        for damaged in (data[:at], data[:at] + bytes([data[at] ^ 1 << at % 8]) + data[at + 1 :]):
            file.unlink()  # Some file systems flush a file that is overwritten.
            file.write_bytes(damaged)
            with pytest.raises(ValueError, match=f"sample{suffix}"):
                jit.load(sample)


def test_line_endings_indentation_and_a_byte_order_mark_do_not_matter(sample):
    file = sample.with_suffix(".json")
    text = json.dumps(json.loads(file.read_text()), indent="\t").replace("\n", "\r\n")
    file.write_bytes(text.encode("utf-8-sig"))
    assert jit.load(sample).program() == jit.load(SAMPLE).program()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 1', '"version": 3, "novel": 0', "version 3.*upgrade oarlock"),
        ('"oarlock.program"', '"onnx"', "not a program saved by oarlock"),
        ('"kind": "tanh"', '"kind": "tanhh"', "no op called 'tanhh'"),
        ('"kind": "tanh"', '"kind": "python.call"', "cannot call Python"),
        ('"kind": "tanh"', '"kind": "tanh", "kind": "exp"', '"kind" is repeated'),
        ('"kind": "tanh"', '"kind": "tanh", "extra": 1', 'unknown key "extra"'),
        ('"kind": "tanh"', '"kind": "reshape"', "reshape: 'shape' must be"),
        ('{"value": 0}', '{"value": 999}', "%999 is used where it is not defined"),
        ('{"value": 0}', "[" * 100 + "]" * 100, "lists may nest at most"),
        ('{"value": 0}', "[" * 100_000, "nests more than"),
        ('{"value": 0}', "9" * 30, "too large"),
        ('{"weight": "cell.bias"}', '{"weight": "gone"}', 'no weight "gone"'),
        ('"offset": 0', '"offset": 100', "sample.json"),
        ('"params": [0, 1]', '"params": [0]', "do not match"),
        ('"nesting": "[', '"nesting": "[0, ', "two trees"),
    ],
    ids=lambda text: text[:30],
)
def test_a_changed_program_is_checked_whole(sample, old, new, message):
    file = sample.with_suffix(".json")
    program = json.loads(file.read_text())
    del program["crc32"]
    assert old in json.dumps(program)
    file.write_text(json.dumps(program).replace(old, new, 1))
    with pytest.raises(ValueError, match=message):
        jit.load(sample)


def test_missing_foreign_and_odd_files(sample, saved):
    weights = sample.with_suffix(".safetensors")
    saved[1].with_suffix(".safetensors").replace(weights)
    with pytest.raises(ValueError, match="saved with another program"):
        jit.load(sample)
    weights.unlink()
    with pytest.raises(FileNotFoundError, match=r"sample\.safetensors"):
        jit.load(sample)
    os.mkfifo(weights)
    with pytest.raises(ValueError, match="not a regular file"):
        jit.load(sample)
    with pytest.raises(ValueError, match="not a regular file"):
        jit.save(saved[0], sample, SPEC)
    with pytest.raises(ValueError, match="folder/name"):
        jit.save(saved[0], f"{sample.parent}/", SPEC)
