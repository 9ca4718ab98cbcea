import json
import math
import os
import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy

import oarlock
from oarlock import nn

SAMPLE = Path(__file__).parent / "data" / "checkpoint_v1.safetensors"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "file"


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
)
def test_tensors_keep_their_dtype_shape_and_values(dtype, path):
    grid = oarlock.arange(6).reshape([2, 3]).astype(dtype)
    tensors = [grid, grid.t(), grid[1, 1], grid[:0]]
    oarlock.save(tensors, path)
    for loaded, tensor in zip(oarlock.load(path), tensors, strict=True):
        assert (loaded.dtype, loaded.shape, loaded.tolist()) == (
            tensor.dtype,
            tensor.shape,
            tensor.tolist(),
        )


def test_containers_and_plain_values_round_trip(path):
    plain = {"größe 大": (1, [2.5, None], {3: True}), "big": 2**70, "inf": -math.inf, "\ud800": ""}
    one, two = oarlock.ones([1]), np.array([2], "int32")
    oarlock.save({**plain, "a.b": one, "a": {"b": two}, "__metadata__": one}, path)
    loaded = oarlock.load(path)
    assert [loaded.pop("a.b").item(), loaded.pop("a")["b"].item()] == [1, 2]
    assert loaded.pop("__metadata__").item() == 1
    assert loaded == plain


def test_the_stored_sample_of_version_1_loads():
    checkpoint = oarlock.load(SAMPLE)
    model = nn.Linear(2, 1)
    optimizer = oarlock.optimizer.Adam(0.5, parameters=model.parameters())
    assert model.set_state_dict(checkpoint["model"]) == ([], [])
    optimizer.set_state_dict(checkpoint["optimizer"])
    assert model.weight.flatten().tolist() == pytest.approx([0.5, 1.5])
    assert optimizer.state_dict()["0.moment1"].flatten().tolist() == pytest.approx([0.1, 0.1])
    assert checkpoint["notes"] == {"epoch": 3, 7: ("a", [1.5, None, True])}


def test_other_programs_read_a_state_dict_and_oarlock_reads_theirs(path):
    model = nn.Sequential(nn.Linear(2, 3))
    oarlock.save(model.state_dict(), path)
    arrays = safetensors.numpy.load_file(path)
    assert arrays["0.weight"].tolist() == model[0].weight.tolist()
    safetensors.numpy.save_file({"x": np.arange(3)}, path)
    assert oarlock.load(path)["x"].tolist() == [0, 1, 2]


def test_tensors_load_onto_the_default_device(path):
    oarlock.save(oarlock.to_tensor([1.0], place="npu:1"), path)
    assert oarlock.load(path).place == "cpu"
    with oarlock.device_guard("npu:1"):
        assert (oarlock.load(path).place, oarlock.load(path).item()) == ("npu:1", 1.0)


def endless():
    nest = []
    nest.append(nest)
    return nest


@pytest.mark.parametrize(
    ("value", "error", "message"),
    [
        ({"model": nn.ReLU()}, TypeError, r"ReLU at 'model'; save its state_dict\(\)"),
        ({(1, 2): 3}, TypeError, "key must be a str or an int"),
        (endless(), ValueError, "contains itself"),
    ],
    ids=["layer", "key", "cycle"],
)
def test_what_cannot_be_stored_leaves_the_old_file(value, error, message, path):
    oarlock.save("old", path)
    with pytest.raises(error, match=message):
        oarlock.save(value, path)
    assert oarlock.load(path) == "old"


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def full_disk(descriptor):
        raise OSError("No space left on device")

    oarlock.save("old", path)
    monkeypatch.setattr(os, "fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        oarlock.save("new", path)
    assert oarlock.load(path) == "old"
    assert list(path.parent.iterdir()) == [path]


def test_saving_makes_folders_and_keeps_links_and_permissions(tmp_path):
    target, link = tmp_path / "new" / "file", tmp_path / "link"
    oarlock.save(1, target)
    target.chmod(0o600)
    link.symlink_to(target)
    oarlock.save(2, link)
    assert (link.is_symlink(), oarlock.load(target)) == (True, 2)
    assert target.stat().st_mode & 0o777 == 0o600
    with pytest.raises(ValueError, match="not a regular file"):
        oarlock.save(3, tmp_path)


def test_every_truncation_is_a_clear_error(path):
    content = SAMPLE.read_bytes()
    for length in range(0, len(content), 7):
        path.write_bytes(content[:length])
        with pytest.raises(ValueError, match="not a whole safetensors file"):
            oarlock.load(path)


@pytest.mark.parametrize(
    ("description", "message"),
    [
        (json.dumps({"version": 2, "value": 1}), "format version 2"),
        (json.dumps({"version": 1, "value": {"tensor": "absent"}}), "corrupt"),
        (json.dumps({"version": 1, "value": {"dict": [1]}}), "corrupt"),
        (json.dumps({"version": 1, "value": {"set": []}}), "corrupt"),
        ("[" * 100_000, "corrupt"),
    ],
    ids=["too new", "no tensor", "no pair", "unknown kind", "too deep"],
)
def test_a_bad_description_is_a_clear_error(description, message, path):
    safetensors.numpy.save_file({"x": np.ones(1)}, path, {"oarlock": description})
    with pytest.raises(ValueError, match=message):
        oarlock.load(path)


def test_pickles_and_unknown_dtypes_are_refused(path):
    path.write_bytes(pickle.dumps({"a": 1}))
    with pytest.raises(ValueError, match="never loads"):
        oarlock.load(path)
    safetensors.numpy.save_file({"x": np.ones(1, "uint16")}, path)
    with pytest.raises(ValueError, match="'x' has unsupported dtype U16"):
        oarlock.load(path)
