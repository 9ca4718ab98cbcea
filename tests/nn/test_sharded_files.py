import json
import pickle

import numpy as np
import pytest
from safetensors.numpy import save_file

import oarlock

WEIGHT_MAP = {"c": "one.safetensors", "b": "parts/two.safetensors", "a": "./one.safetensors"}
EXPECTED = [("c", 3), ("b", 2), ("a", 1)]


@pytest.fixture
def index(tmp_path):
    folder = tmp_path / "model"
    (folder / "parts").mkdir(parents=True)
    save_file({"a": np.array(1), "c": np.array(3)}, folder / "one.safetensors")
    save_file({"b": np.array(2)}, folder / "parts" / "two.safetensors")
    path = folder / "model.safetensors.index.json"
    path.write_text(json.dumps({"metadata": {"total_size": 24}, "weight_map": WEIGHT_MAP}))
    return path


def values(path):
    return [(name, tensor.item()) for name, tensor in oarlock.load(path).items()]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_index_gives_the_tensors_of_all_shards(encoding, index):
    index.write_text("\r\n" + index.read_text(), encoding)
    assert values(index) == EXPECTED


def test_every_file_may_be_a_link_and_so_may_the_index_alone(index, tmp_path):
    for number, file in enumerate([path for path in index.parent.rglob("*") if path.is_file()]):
        file.symlink_to(file.rename(tmp_path / f"blob{number}"))
    assert values(index) == EXPECTED
    (tmp_path / "latest").symlink_to(f"model/{index.name}")
    assert values(tmp_path / "latest") == EXPECTED


def test_a_shard_may_be_paddle_s(index):
    (index.parent / "parts" / "two.safetensors").write_bytes(pickle.dumps({"b": np.array(2)}, 4))
    assert values(index) == EXPECTED


def test_a_tensor_that_the_index_does_not_list_there_is_named(index):
    shard = index.parent / "parts" / "two.safetensors"
    save_file({"b": np.array(2), "d": np.array(4)}, shard)
    with pytest.warns(UserWarning, match="does not list 'd'"):
        assert values(index) == [*EXPECTED, ("d", 4)]
    save_file({"b": np.array(2), "a": np.array(-1)}, shard)
    with pytest.warns(UserWarning, match="takes 'a' from another shard"):
        assert values(index) == EXPECTED


@pytest.mark.parametrize("shard", ["../outside", "parts/../../outside", "{folder}/outside"])
def test_a_shard_may_not_leave_the_folder(shard, index, tmp_path):
    save_file({"a": np.array(1)}, tmp_path / "outside")
    index.write_text(json.dumps({"weight_map": {"a": shard.format(folder=tmp_path)}}))
    with pytest.raises(ValueError, match="shard of 'a' must be a file in its folder"):
        oarlock.load(index)


@pytest.mark.parametrize(
    ("text", "error", "message"),
    [
        ('{"weight_map": {"z": "one.safetensors"}}', ValueError, "lists 'z' in one.safetensors"),
        ('{"weight_map": {"a": "absent"}}', FileNotFoundError, "absent"),
        ('{"weight_map": {"a": 1}}', ValueError, "must be a file"),
        ('{"weight_map": {"a": "x", "a": "y"}}', ValueError, "'a' has two values"),
        ('{"weight_map": {"a": "model.safetensors.index.json"}}', ValueError, "not a whole"),
        ('{"weight_map": {"a": "one', ValueError, "nor a whole index"),
        ('{"hidden_size": 384}', ValueError, "no 'weight_map'"),
    ],
)
def test_a_bad_index_is_explained(text, error, message, index):
    index.write_text(text)
    with pytest.raises(error, match=message):
        oarlock.load(index)


def test_a_shard_that_is_a_git_lfs_pointer_is_named(index):
    (index.parent / "one.safetensors").write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(ValueError, match=r"one\.safetensors is a Git LFS pointer"):
        oarlock.load(index)
