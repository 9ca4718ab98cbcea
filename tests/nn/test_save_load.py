import json
import math
import os
import resource
import signal
import threading
import zipfile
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


@pytest.mark.parametrize("dtype", oarlock.dtype)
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


@pytest.mark.parametrize("dtype", oarlock.dtype)
def test_the_official_package_agrees_on_every_dtype_both_ways(dtype, path):
    tensor = oarlock.arange(6).reshape([2, 3]).astype(dtype)
    elements = np.frombuffer(tensor._bytes(), np.uint8)
    spec = safetensors.TensorSpec(
        dtype=dtype.name, shape=[2, 3], data_ptr=elements.ctypes.data, data_len=elements.size
    )
    official = safetensors.serialize({'größe "x"\n': spec}, {"format": "pt"})
    path.write_bytes(official)
    ((name, loaded),) = oarlock.load(path).items()
    assert (name, loaded.dtype, loaded.tolist()) == ('größe "x"\n', dtype, tensor.tolist())
    oarlock.save({name: tensor}, path)
    assert safetensors.deserialize(path.read_bytes()) == safetensors.deserialize(official)


def test_arrays_of_every_layout_are_saved(path):
    grid = np.arange(12.0).reshape(3, 4)
    arrays = [
        grid.T,
        grid[::-1, ::2],
        grid.astype(">f8"),
        np.broadcast_to(grid[0], (2, 4)),
        np.frombuffer(b"\0" + grid.tobytes(), offset=1),
        np.array([(1, 2.0), (3, 4.0)], "i1,f4")["f1"],
        np.array(True),
        grid[:0],
    ]
    oarlock.save(arrays, path)
    for loaded, array in zip(oarlock.load(path), arrays, strict=True):
        assert (loaded.dtype.name, tuple(loaded.shape)) == (array.dtype.name, array.shape)
        assert loaded.tolist() == array.tolist()


@pytest.mark.parametrize("place", ["cpu", "npu:0"])
def test_large_views_are_saved_in_order(place, path):
    elements = np.arange(1301 * 1103, dtype="int64").reshape(1, 1301, 1103)
    tensor = oarlock.to_tensor(elements, place=place)
    oarlock.save([tensor[:, 1:], tensor.transpose([0, 2, 1])[:, 3:]], path)
    rows, columns = oarlock.load(path)
    assert np.array_equal(rows.numpy(), elements[:, 1:])
    assert np.array_equal(columns.numpy(), elements.transpose(0, 2, 1)[:, 3:])


def test_loaded_tensors_do_not_depend_on_the_file(path):
    oarlock.save(oarlock.ones([100_000]), path)
    loaded = oarlock.load(path)
    with open(path, "r+b") as file:
        file.write(bytes(200_000))
        file.truncate()
    assert loaded.sum().item() == 100_000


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


def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    oarlock.save("old", path)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            oarlock.save(oarlock.ones([1000]), path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert oarlock.load(path) == "old"
    assert list(path.parent.iterdir()) == [path]


def test_ctrl_c_stops_a_save_and_leaves_the_old_file(path):
    def interrupt_once_it_writes(number, frame):
        if len(os.listdir(path.parent)) > 1:
            raise KeyboardInterrupt

    oarlock.save("old", path)
    previous = signal.signal(signal.SIGALRM, interrupt_once_it_writes)
    signal.setitimer(signal.ITIMER_REAL, 0.002, 0.002)
    try:
        with pytest.raises(KeyboardInterrupt):
            oarlock.save(oarlock.ones([1 << 18]).expand([256, 1 << 18]), path)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)
    assert oarlock.load(path) == "old"
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("mode", [0o600, 0o666], ids=oct)
def test_saving_makes_folders_and_keeps_links_and_permissions(mode, tmp_path):
    target, link = tmp_path / "new" / "file", tmp_path / "link"
    oarlock.save(1, target)
    target.chmod(mode)
    link.symlink_to(target)
    oarlock.save(2, link)
    assert (link.is_symlink(), oarlock.load(target)) == (True, 2)
    assert target.stat().st_mode & 0o777 == mode
    with pytest.raises(ValueError, match="not a regular file"):
        oarlock.save(3, tmp_path)


@pytest.mark.parametrize("name", ["n" * 255, "caf\udce9"], ids=["longest", "not UTF-8"])
def test_any_name_will_do(name, tmp_path):
    oarlock.save(1, tmp_path / name)
    assert oarlock.load(tmp_path / name) == 1


def test_a_pipe_is_read(path):
    os.mkfifo(path)
    writer = threading.Thread(target=path.write_bytes, args=[SAMPLE.read_bytes()])
    writer.start()
    assert oarlock.load(path)["notes"]["epoch"] == 3
    writer.join()


@pytest.mark.parametrize("length", [0x7B, 0x280, 0x4B50, 0x7B20], ids=hex)
def test_a_header_length_is_not_taken_for_the_start_of_another_format(length, path):
    path.write_bytes(length.to_bytes(8, "little") + b"{}".ljust(length))
    assert oarlock.load(path) == {}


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
        (json.dumps({"version": 1, "value": {"tensor": "absent"}}), "corrupt.*'absent'"),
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


@pytest.mark.parametrize("container", [dict, list])
def test_a_tensor_that_the_metadata_does_not_list_is_named(container, path):
    one = oarlock.ones([1])
    oarlock.save({"a": one} if container is dict else [one], path)
    metadata = safetensors.safe_open(path, "np").metadata()
    arrays = {**safetensors.numpy.load_file(path), "added": np.zeros(1)}
    safetensors.numpy.save_file(arrays, path, metadata)
    with pytest.warns(UserWarning, match="does not list 'added'") as caught:
        loaded = oarlock.load(path)
    assert caught[0].filename == __file__
    assert len(loaded) == (2 if container is dict else 1)


def test_every_entry_of_a_dtype_that_we_lack_is_named(path):
    arrays = {"x": np.ones(1, "uint16"), "y": np.ones(1), "z": np.ones(1, "uint32")}
    safetensors.numpy.save_file(arrays, path)
    with pytest.raises(ValueError, match=r"'z' has unsupported dtype U32, 'x' has unsupported"):
        oarlock.load(path)


def test_files_of_other_kinds_are_named(path):
    path.write_text("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 90868376\n")
    with pytest.raises(ValueError, match="is a Git LFS pointer"):
        oarlock.load(path)
    path.write_text("<!DOCTYPE html><title>404</title>")
    with pytest.raises(ValueError, match='it is text, which starts with "<!DOCTYP"'):
        oarlock.load(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("model/data.pkl", "")
    with pytest.raises(ValueError, match="PyTorch's pickle, which oarlock never loads"):
        oarlock.load(path)
    oarlock.jit.save(nn.ReLU(), path, [oarlock.ones([1])])
    with pytest.raises(ValueError, match=r"jit\.load reads"):
        oarlock.load(f"{path}.json")
