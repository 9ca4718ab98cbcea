"""The layer that `load` gives, and the command that saves it."""

import copy
import pickle
import subprocess
import sys

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from tests.onnx.models import from_runner, from_runtime, loaded, normal, parsed, written

CONVNET = parsed(
    """m (float[n,2,h,w] image) => (float[n,3] logits, float[n,4] features)
    <int64[1] rest = {-1}, int64 first = {0}, int64[1] axes = {0}> {
    a = Conv <pads = [1, 1, 1, 1]> (image, "conv.weight")
    b = BatchNormalization (a, "norm.weight", "norm.bias", "norm.mean", "norm.variance")
    c = Relu (b)
    d = GlobalAveragePool (c)
    shape = Shape (image)
    batch = Gather (shape, first)
    batches = Unsqueeze (batch, axes)
    sizes = Concat <axis = 0> (batches, rest)
    features = Reshape (d, sizes)
    logits = Gemm <transB = 1> (features, "head.weight", "head.bias") }""",
    weights={
        "conv.weight": normal(4, 2, 3, 3),
        "norm.weight": normal(4),
        "norm.bias": normal(4, seed=1),
        "norm.mean": normal(4, seed=2),
        "norm.variance": normal(4, seed=3) ** 2 + 0.5,
        "head.weight": normal(3, 4),
        "head.bias": normal(3),
        "unused": normal(2),
    },
)
IMAGES = normal(3, 2, 5, 6)


@pytest.fixture
def layer(tmp_path):
    return loaded(CONVNET, tmp_path)


def assert_close(found, expected):
    for one, wanted in zip(found, expected, strict=True):
        one, wanted = (x.cpu().numpy() if isinstance(x, ol.Tensor) else x for x in (one, wanted))
        np.testing.assert_allclose(one, wanted, 1e-4, 1e-5)


def test_it_is_described_as_in_the_file(layer):
    assert layer.input_spec == [jit.InputSpec([None, 2, None, None], "float32", "image")]
    assert layer.output_names == ["logits", "features"]
    assert dict(layer.named_buffers()).keys() == {"norm.mean", "norm.variance"}
    assert layer.state_dict().keys() == {each.name for each in CONVNET.graph.initializer[3:-1]}


def test_arithmetic_on_shapes_leaves_no_tensor_ops(layer):
    assert "tensor.dim" in layer.program()
    assert [name for name in ("stack", "concat", "unsqueeze") if name in layer.program()] == []


def test_its_gradients_are_those_of_the_same_layers(layer):
    twin = nn.Sequential(
        ("conv", nn.Conv2D(2, 4, 3, padding=1, bias_attr=False)),
        ("norm", nn.BatchNorm2D(4)),
        ("pool", nn.Sequential(nn.ReLU(), nn.AdaptiveAvgPool2D(1), nn.Flatten())),
        ("head", nn.Linear(4, 3)),
    )
    state = layer.state_dict()
    state["head.weight"] = state["head.weight"].t()
    state["norm._mean"], state["norm._variance"] = (
        state.pop("norm.mean"),
        state.pop("norm.variance"),
    )
    twin.set_state_dict(state)
    twin.eval()
    twin(ol.to_tensor(IMAGES)).square().sum().backward()
    layer(ol.to_tensor(IMAGES))[0].square().sum().backward()
    assert_close(
        [layer.conv.weight.grad, layer.norm.bias.grad, layer.head.weight.grad.t()],
        [twin.conv.weight.grad, twin.norm.bias.grad, twin.head.weight.grad],
    )


@pytest.mark.parametrize("convert", [lambda step: step, jit.to_static], ids=["eager", "converted"])
def test_it_is_fine_tuned_and_saved_with_a_new_head(convert, layer, tmp_path):
    class Tuned(nn.Layer):
        def __init__(self):
            super().__init__()
            self.body, self.head = layer, nn.Linear(4, 1)

        def forward(self, x):
            return self.head(self.body(x)[1])

    ol.seed(0)
    model, x, before = Tuned(), ol.to_tensor(IMAGES), layer.conv.weight.clone()
    optimizer = ol.optimizer.Adam(0.02, parameters=model.parameters())

    @convert
    def step(x):
        loss = (model(x) - 3).square().mean()
        loss.backward()
        optimizer.step()
        optimizer.clear_grad()
        return loss

    losses = [step(x).item() for _ in range(30)]
    assert losses[-1] < losses[0] / 4 and not ol.allclose(layer.conv.weight, before)
    jit.save(model, tmp_path / "tuned", layer.input_spec)
    assert_close(from_runner(tmp_path / "tuned", {"image": IMAGES}).values(), [model(x)])


def test_it_is_saved_without_a_spec(layer, tmp_path):
    jit.save(layer, tmp_path / "saved")
    again = jit.load(tmp_path / "saved")
    assert again.state_dict().keys() == layer.state_dict().keys()
    assert_close(again(ol.to_tensor(IMAGES)), from_runtime(tmp_path / "model.onnx", [IMAGES]))


@pytest.mark.skipif(not ol.npu.is_available(), reason="needs an NPU")
def test_it_runs_where_its_weights_are(layer, tmp_path):
    expected, on_npu = layer(ol.to_tensor(IMAGES)), ol.to_tensor(IMAGES, place="npu")
    for model in (loaded(CONVNET, tmp_path, "npu"), layer.to("npu"), jit.to_static(layer)):
        assert model(on_npu)[0].place == on_npu.place
        assert_close(model(on_npu), expected)
    text = "m () => (float[2] y) { y = Constant <value_floats = [1.0, 2.0]> () }"
    assert loaded(parsed(text), tmp_path, "npu")().place == on_npu.place


def test_a_copy_has_weights_of_its_own_which_can_be_replaced(layer):
    x, twin = ol.to_tensor(IMAGES), copy.deepcopy(layer)
    twin.head.bias = nn.Parameter(layer.head.bias.detach() + 1)
    assert_close([twin(x)[0]], [layer(x)[0] + 1])
    twin.head.bias = nn.Parameter(ol.ones([1]))
    with pytest.raises(ValueError, match=r"'head.bias' must be float32\[3\], got float32\[1\]"):
        twin(x)
    with pytest.raises(TypeError, match=r"Use jit\.save"):
        pickle.dumps(layer)


def test_inputs_are_checked(layer):
    with pytest.raises(TypeError, match=r"takes the inputs \['image'\], got 0"):
        layer()
    with pytest.raises(TypeError, match="'image' must be a Tensor, got ndarray"):
        layer(IMAGES)
    for wrong in (ol.ones([1, 3, 5, 5]), ol.ones([2, 5, 5]), ol.ones([1, 2, 5, 5], "float64")):
        with pytest.raises(ValueError, match=r"'image' must be float32\[None, 2, None, None\]"):
            layer(wrong)


def test_a_size_that_conversion_does_not_know_is_checked_in_each_run(layer):
    converted = jit.to_static(lambda x: layer(x), input_spec=[jit.InputSpec([None] * 4)])
    assert_close(converted(ol.to_tensor(IMAGES)), layer(ol.to_tensor(IMAGES)))
    with pytest.raises(ValueError, match=r"'image' must be float32\[None, 2, None, None\]"):
        converted(ol.ones([1, 3, 5, 5]))


def test_writing_to_an_output_leaves_the_model_alone(tmp_path):
    text = """m () => (int64[2] a, float[2,1] b, seq(int64[2]) c)
        <int64[2] fixed = {1, 2}, float[1,2] weight = {3, 4}> {
        a = Identity (fixed)
        b = Transpose (weight)
        c = SequenceConstruct (fixed) }"""
    layer = loaded(parsed(text), tmp_path)
    for _ in range(2):
        with ol.no_grad():
            a, b, (c,) = layer()
            assert [each.tolist() for each in (a, b, c)] == [[1, 2], [[3], [4]], [1, 2]]
            for each in (a, b, c):
                each.fill_(0)


def test_any_name_can_be_a_weight_s(tmp_path):
    names = [
        "forward",
        "__class__",
        "a",
        "a.b",
        "a_",
        "..",
        "_program",
        "x." * 999,
        "é\n",
        "c.d",
        "c",
    ]
    model = parsed("m () => (float[1] y) { y = Sum () }")
    model.graph.node[0].input.extend(names)
    weights = {name: np.float32([2**power]) for power, name in enumerate(names)}
    model.graph.initializer.extend(parsed("m () => () {}", weights=weights).graph.initializer)
    layer = loaded(model, tmp_path)
    jit.save(layer, tmp_path / "saved", [])
    assert len(layer.parameters()) == len(names)
    assert layer().item() == jit.load(tmp_path / "saved")().item() == 2 ** len(names) - 1


def convert(*arguments):
    command = [sys.executable, "-m", "oarlock.onnx", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_command_writes_a_program_with_the_file_s_names(tmp_path):
    path = written(CONVNET, tmp_path)
    assert convert(path, tmp_path / "program").stderr == ""
    found = from_runner(tmp_path / "program", {"image": IMAGES})
    assert_close([found["logits"], found["features"]], from_runtime(path, [IMAGES]))


def test_the_command_says_what_is_wrong_and_writes_nothing(tmp_path):
    path = written(parsed("m (float[2] x) => (float[2] y) { y = own.Magic (x) }"), tmp_path)
    done = convert(path, tmp_path / "program")
    assert done.returncode == 1 and "the operator own.Magic" in done.stderr
    assert "Traceback" not in done.stderr and list(tmp_path.iterdir()) == [path]
