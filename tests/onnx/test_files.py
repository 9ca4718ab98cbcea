"""Files that are unsupported, damaged, or in several parts."""

import os
import random
import re

import onnx
import pytest

import oarlock as ol
from tests.onnx.models import loaded, normal, parsed, written
from tests.onnx.test_control_flow import FUNCTIONS, NESTED
from tests.onnx.test_layer import CONVNET


def test_all_that_is_unsupported_is_listed_at_once(tmp_path):
    text = """m (float[1,1,2,2] x, string[1] words, bool c) => (float[] y) <uint32[1] big = {1}> {
        a = own.Magic (x)
        b = own.Magic (a)
        d = GridSample <mode = "cubic"> (b, b)
        e = Cast <to = 14> (d)
        f = Relu <sharp = 1> (e)
        g, places = MaxPool <kernel_shape = [1, 1], dilations = [2, 2]> (x)
        y = If (c) <then_branch = t () => (float[] p) { p = DFT (f) },
            else_branch = e () => (float[] q) { q = own.noise (f) }> }
        <domain: "own", opset_import: ["": 21]> noise (v) => (w) {
            w = RandomNormalLike <seed = 1.0> (v) }"""
    with pytest.raises(NotImplementedError) as caught:
        loaded(parsed(text), tmp_path)
    assert {line.strip() for line in str(caught.value).splitlines()[1:]} == {
        "the type string (input 'words')",
        "the type uint32 (initializer 'big')",
        "the operator own.Magic (own.Magic node 0 and 1 more)",
        "mode='cubic' in GridSample (GridSample node 2)",
        "the type complex64 (Cast node 3)",
        "the attribute sharp of Relu (Relu node 4)",
        "MaxPool with indices, for integers or with dilations (MaxPool node 5)",
        "the operator DFT (DFT node 0)",
        "the attribute seed of RandomNormalLike (RandomNormalLike node 0)",
    }


@pytest.mark.parametrize(("opset", "problem"), [(6, "Add as it is in opset 6"), (999, "opset 999")])
def test_an_opset_out_of_range_is_refused(opset, problem, tmp_path):
    with pytest.raises(NotImplementedError, match=problem):
        loaded(parsed("m (float[2] x) => (float[2] y) { y = Add (x, x) }", opset), tmp_path)


def test_names_from_the_file_cannot_act_on_a_terminal(tmp_path):
    model = parsed("m (float[2] x) => (float[2] y) { y = Neg (x) }")
    model.graph.node[0].op_type = model.graph.node[0].name = "\x1b[2J\nok"
    with pytest.raises(NotImplementedError, match=re.escape(r"the operator \x1b[2J\nok (")):
        loaded(model, tmp_path)


@pytest.mark.parametrize(
    ("nodes", "problem"),
    [
        ("y = Neg (z)", "Neg node 0: the value 'z' is not defined"),
        ("y = Neg (x) y = Neg (x)", "Neg node 1: the value 'y' is defined twice"),
        ("y = Add (x)", "cannot take 1 inputs"),
        ("y = Add (x, i)", r"must be a tensor\(float\), but is a tensor\(int64\)"),
        ("y = Concat (x)", "lacks the attribute axis"),
        ("y = Concat <axis = 0.5> (x)", "axis must be INT"),
        ("y = Softmax <axis = 3> (x)", "Softmax node 0: .*axis 3"),
        ("y = Reshape (x, i)", "Reshape node 0: reshape"),
        (
            f"a = Unsqueeze (x, j) y = DepthToSpace <blocksize = {2**40}> (a)",
            "DepthToSpace node 1: .*overflow",
        ),
        ("y = Identity (i)", r"'y' is int64\[1\], and not as declared"),
    ],
)
def test_an_invalid_node_is_named(nodes, problem, tmp_path):
    text = "m (float[2] x) => (float[2] y) "
    text += f"<int64[1] i = {{7}}, int64[3] j = {{0, 2, 3}}> {{ {nodes} }}"
    with pytest.raises(ValueError, match=rf"model\.onnx: .*{problem}"):
        loaded(parsed(text), tmp_path)


def test_functions_without_end_are_refused_at_once(tmp_path):
    def function(name, callee):
        header = '<domain: "own", opset_import: ["": 21, "own": 1]>'
        return f"{header} f{name} (v) => (w) {{ u = own.f{callee} (v) w = own.f{callee} (u) }}"

    main = "m (float[2] x) => (float[2] y) { y = own.f0 (x) }"
    with pytest.raises(ValueError, match="calls itself"):
        loaded(parsed(main + function(0, 0)), tmp_path)
    with pytest.raises(ValueError, match="over 1000000 nodes"):
        loaded(parsed(main + "".join(function(n, n + 1) for n in range(40))), tmp_path)


def test_a_file_that_is_cut_short_or_no_model_is_an_error(tmp_path):
    path = written(CONVNET, tmp_path)
    whole = path.read_bytes()
    for content in [
        b"version https://git-lfs",
        *(whole[:n] for n in range(0, len(whole) - 20, 37)),
    ]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"model\.onnx: it is not an ONNX model"):
            ol.onnx.load(path)
    with pytest.raises(FileNotFoundError):
        ol.onnx.load(tmp_path / "absent.onnx")


@pytest.mark.parametrize("model", [CONVNET, parsed(NESTED), parsed(FUNCTIONS)], ids=range(3))
def test_a_changed_byte_gives_a_layer_or_an_error_that_names_the_file(model, tmp_path):
    path, generator, errors = written(model, tmp_path), random.Random(0), 0
    whole = path.read_bytes()
    for _ in range(300):
        content = bytearray(whole)
        content[generator.randrange(len(whole))] = generator.choice([0, 1, 2, 7, 127, 200])
        path.write_bytes(content)
        try:
            ol.onnx.load(path).program()
        except (ValueError, NotImplementedError) as error:
            assert str(error).startswith(str(path))
            errors += 1
    assert errors > 50


WEIGHT = normal(2, 3)


def with_external(folder, **entries):
    """A model that returns its weight, which is at offset 8 of `data/weights`."""
    (folder / "data").mkdir(parents=True)
    (folder / "data/weights").write_bytes(bytes(8) + WEIGHT.tobytes())
    model = parsed("m () => (float[2,3] y) { y = Identity (w) }", weights={"w": WEIGHT})
    (stored,) = model.graph.initializer
    stored.ClearField("raw_data")
    stored.data_location = onnx.TensorProto.EXTERNAL
    for key, value in ({"location": "data/weights", "offset": 8} | entries).items():
        stored.external_data.add(key=key, value=str(value))
    return written(model, folder)


def test_external_data_is_read(tmp_path):
    assert ol.onnx.load(with_external(tmp_path, length=24))().tolist() == WEIGHT.tolist()


def test_a_model_and_its_data_may_be_links_into_one_folder(tmp_path):
    blob = with_external(tmp_path / "blobs", location="weights")
    (tmp_path / "snapshot").mkdir()
    (tmp_path / "snapshot/model.onnx").symlink_to(blob)
    (tmp_path / "snapshot/weights").symlink_to(tmp_path / "blobs/data/weights")
    assert ol.onnx.load(tmp_path / "snapshot/model.onnx")().tolist() == WEIGHT.tolist()


@pytest.mark.parametrize(
    "location", ["../other/weights", "{other}/weights", "file", "folder/weights"]
)
def test_external_data_cannot_be_outside_the_folder(location, tmp_path):
    other = tmp_path / "other"
    other.mkdir()
    (other / "weights").write_bytes(bytes(32))
    path = with_external(tmp_path / "model", location=location.format(other=other))
    (path.parent / "file").symlink_to(other / "weights")
    (path.parent / "folder").symlink_to(other)
    with pytest.raises(ValueError, match="outside the model's folder"):
        ol.onnx.load(path)


@pytest.mark.parametrize(
    ("entries", "problem"),
    [
        ({"location": "absent"}, "no such file"),
        ({"location": "pipe"}, "no such file"),
        ({"location": "circle"}, "no such file"),
        ({"offset": 9}, "does not have 24 bytes at offset 9"),
        ({"offset": -1}, "does not have 24 bytes"),
        ({"length": 20}, "needs 24 bytes"),
    ],
)
def test_external_data_must_be_all_there(entries, problem, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    (tmp_path / "circle").symlink_to("circle")
    with pytest.raises(ValueError, match=f"the tensor 'w' cannot be read: .*{problem}"):
        ol.onnx.load(with_external(tmp_path, **entries))
