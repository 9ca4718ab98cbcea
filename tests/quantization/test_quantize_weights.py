import copy
import pickle
import subprocess
from pathlib import Path

import numpy as np
import pytest

import oarlock
from oarlock import jit, nn
from oarlock.nn import functional as F
from oarlock.quantization import quantize_weights

RUNNER = Path(oarlock.__file__).parent / "bin" / "oarlock-run"
WORDS, WIDTH = 37, 20
IDS = oarlock.to_tensor([[3, 0, 36], [5, 5, 1]])


@pytest.fixture(params=["bfloat16", "int8"])
def dtype(request):
    oarlock.seed(0)
    return request.param


def rounded(rows, dtype):
    """What each row becomes, by NumPy."""
    if dtype == "int8":
        step = np.abs(rows).max(1, keepdims=True) / np.float32(127)
        return np.round(rows / np.where(step == 0, 1, step)) * step
    bits = np.ascontiguousarray(rows).view("uint32")
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view("float32")


def rounded_twin(model, dtype):
    """An ordinary model with the values that quantizing should give."""
    twin = copy.deepcopy(model)
    for layer in twin.sublayers(include_self=True):
        if isinstance(layer, nn.Linear):
            layer.weight.set_value(rounded(layer.weight.numpy().T, dtype).T)
        elif isinstance(layer, nn.Embedding):
            layer.weight.set_value(rounded(layer.weight.numpy(), dtype))
    return twin


def assert_close(actual, expected, tolerance=1e-5):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    wide = [each.astype("float64").numpy() for each in (actual, expected)]
    np.testing.assert_allclose(*wide, rtol=tolerance, atol=tolerance)


class Head(nn.Layer):
    def __init__(self, table):
        super().__init__()
        self.table = table

    def forward(self, x):
        return x @ self.table.T


class Tied(nn.Layer):
    """Its output layer is its embedding, in one of the ways that people write that."""

    WAYS = ("matmul", "linear", "holder", "view")

    def __init__(self, way="matmul"):
        super().__init__()
        self.way = way
        self.embed = nn.Embedding(WORDS, WIDTH, padding_idx=0)
        self.inner = nn.Linear(WIDTH, WIDTH, bias_attr=nn.initializer.Normal())
        self.norm = nn.LayerNorm(WIDTH)
        if way == "holder":
            self.head = Head(self.embed.weight)
        elif way == "view":
            self.head = nn.Linear(WIDTH, WORDS, bias_attr=False)
            self.head.weight = nn.Parameter(self.embed.weight.t())

    def forward(self, ids):
        x = self.norm(self.inner(self.embed(ids).astype(self.embed.weight.dtype)))
        if self.way == "matmul":
            return oarlock.matmul(x, self.embed.weight, transpose_y=True)
        return F.linear(x, self.embed.weight.t()) if self.way == "linear" else self.head(x)


@pytest.mark.parametrize("rows", [1, 2, 3, 8, 9, 70])
@pytest.mark.parametrize("shape", [(1, 1), (7, 5), (131, 67), (600, 1030)])
def test_a_linear_layer_multiplies_by_its_rounded_weight(dtype, rows, shape):
    layer, x = nn.Linear(*shape, bias_attr=nn.initializer.Normal()), oarlock.randn([rows, shape[0]])
    expected = x.numpy() @ rounded(layer.weight.numpy().T, dtype).T + layer.bias.numpy()
    assert quantize_weights(layer, dtype) is layer
    assert_close(layer(x), oarlock.to_tensor(expected))


@pytest.mark.parametrize("way", Tied.WAYS)
def test_tied_weights_are_stored_once_and_never_widened_by_a_program(dtype, way):
    model = Tied(way)
    expected = rounded_twin(model, dtype)(IDS)
    quantize_weights(model, dtype)
    matrices = [each for each in model.buffers() if each.shape[1] == WIDTH]
    assert [each.dtype.name for each in matrices] == [dtype, dtype]
    assert all(each.ndim == 1 for each in model.parameters())
    assert_close(model(IDS), expected)
    converted = jit.to_static(model.forward)
    assert_close(converted(IDS), expected)
    assert "widened_weight" not in str(converted.program)


@pytest.mark.parametrize("ids", [IDS, IDS[0], IDS[0, 0]])
def test_a_product_with_rows_that_were_looked_up(dtype, ids):
    table, x = quantize_weights(nn.Embedding(WORDS, WIDTH), dtype), oarlock.randn([2, 1, WIDTH])

    def scores(x, ids):
        return oarlock.matmul(x, table(ids), transpose_y=True)

    assert_close(jit.to_static(scores)(x, ids), scores(x, ids))


def test_a_product_sees_a_write_between_it_and_the_reading_of_the_weight(dtype):
    layer = quantize_weights(nn.Linear(4, 3), dtype)

    @jit.to_static
    def doubled(x):
        weight = layer.weight.clone()
        weight *= 2
        return x @ weight

    @jit.to_static
    def cleared(x):
        weight = layer.weight
        getattr(layer, f"weight_{dtype}").zero_()
        return x @ weight

    x = oarlock.randn([2, 4])
    expected = x @ layer.weight
    assert_close(doubled(x), 2 * expected)
    assert_close(cleared(x), expected)


@pytest.mark.parametrize("way", ["matmul", "holder"])
def test_it_is_copied_pickled_saved_and_run(dtype, way, tmp_path):
    model = quantize_weights(Tied(way), dtype)
    expected = model(IDS)
    for twin in (copy.copy(model), copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert_close(twin(IDS), expected)
        assert len(twin.buffers()) == len(model.buffers())

    oarlock.save(model.state_dict(), tmp_path / "state")
    fresh = quantize_weights(Tied(way), dtype)
    assert fresh.set_state_dict(oarlock.load(tmp_path / "state")) == ([], [])
    assert_close(fresh(IDS), expected)

    jit.save(model, tmp_path / "m", [jit.InputSpec([None, None], "int64", "ids")])
    stored = oarlock.load(tmp_path / "m.safetensors").values()
    assert [each.dtype.name for each in stored if each.size == WORDS * WIDTH] == [dtype]
    assert_close(jit.load(tmp_path / "m")(IDS), expected)
    oarlock.save({"ids": IDS}, tmp_path / "in")
    subprocess.run([RUNNER, "m", "--input", "in", "--output", "out"], cwd=tmp_path, check=True)
    assert_close(oarlock.load(tmp_path / "out")["output"], expected)


def test_a_state_dict_of_floats_is_not_cast_into_it(dtype):
    layer = quantize_weights(nn.Linear(4, 3), dtype)
    before = layer.weight
    with pytest.warns(UserWarning, match="unexpected keys 'weight'"):
        layer.set_state_dict(nn.Linear(4, 3).state_dict())
    assert_close(layer.weight, before, 0)


def test_a_layer_that_was_converted_before_follows(dtype):
    for model, x in [(Tied(), IDS), (nn.Linear(4, 3), oarlock.randn([2, 4]))]:
        expected = rounded_twin(model, dtype)(x)
        jit.to_static(model)(x)
        assert_close(quantize_weights(model, dtype)(x), expected)


class Adapted(nn.Layer):
    def __init__(self, base):
        super().__init__()
        self.base = base
        self.down = nn.Parameter(oarlock.linspace(-1, 1, WIDTH * 4).sin().reshape([WIDTH, 4]))
        self.up = nn.Parameter(oarlock.zeros([4, WIDTH]))

    def forward(self, x):
        return self.base(x) + x @ self.down @ self.up


@pytest.mark.parametrize("convert", [lambda layer: layer, jit.to_static])
def test_lora_trains_as_it_does_on_the_same_values_in_float32(dtype, convert):
    def losses(model):
        for parameter in model.parameters():
            parameter.trainable = False
        model.inner = nn.Sequential(Adapted(model.inner), model.inner)
        optimizer = oarlock.optimizer.SGD(0.5, parameters=model.parameters())
        model, seen = convert(model), []
        for _ in range(10):
            loss = F.cross_entropy(model(IDS), IDS.flip(1))
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            seen.append(loss.item())
        return seen

    model = Tied()
    expected = losses(rounded_twin(model, dtype))
    assert expected[-1] < 0.95 * expected[0]
    np.testing.assert_allclose(losses(quantize_weights(model, dtype)), expected, rtol=1e-3)


class Doubling(nn.Linear):
    def forward(self, x):
        return super().forward(x) + F.linear(x, self.weight)


def test_subclasses_and_whole_transformers_keep_their_forward(dtype):
    model = nn.Sequential(Doubling(8, 8), nn.TransformerEncoderLayer(8, 2, 16)).eval()
    x = oarlock.randn([2, 3, 8])
    expected = rounded_twin(model, dtype)(x)
    assert_close(quantize_weights(model, dtype)(x), expected)
    assert_close(jit.to_static(model)(x), expected)
    assert isinstance(model[0], Doubling) and f"weight={dtype}" in repr(model[0])


@pytest.mark.parametrize(("activations", "tolerance"), [("float64", 1e-5), ("bfloat16", 0.05)])
def test_activations_keep_their_dtype(dtype, activations, tolerance):
    model = Tied().to(dtype=activations).to(dtype="float32")
    expected = rounded_twin(model, dtype)(IDS).astype(activations)
    before = quantize_weights(copy.deepcopy(model).to(dtype=activations), dtype)
    assert_close(before(IDS), expected, tolerance)
    assert_close(quantize_weights(model, dtype).to(dtype=activations)(IDS), expected, tolerance)


@pytest.mark.skipif(not oarlock.npu.is_available(), reason="needs an NPU or its simulator")
def test_it_moves_to_an_npu(dtype):
    model = quantize_weights(Tied(), dtype)
    expected = model(IDS)
    assert_close(model.to("npu")(IDS.to("npu")).to("cpu"), expected, 1e-4)


def add_to_the_attribute(layer):
    layer.weight += 1


def add_to_a_row(layer):
    layer.weight[0] += 1


def assign_the_data(layer):
    layer.weight.data = oarlock.ones([2, 3])


def clear_in_a_branch(layer):
    weight = oarlock.ones([2, 3])
    if weight.sum() > 0:
        weight = layer.weight
    weight.zero_()


WRITES = [
    lambda layer: layer.weight.set_value(oarlock.ones([2, 3])),
    lambda layer: layer.weight.add_(oarlock.ones([2, 3])),
    lambda layer: layer.weight.__setitem__(oarlock.to_tensor([1]), 1.0),
    lambda layer: layer.weight.detach().t()[1:].zero_(),
    lambda layer: layer.weight.reshape([-1]).fill_(1),
    lambda layer: layer.weight.contiguous().uniform_(),
    lambda layer: layer.weight.chunk(2)[0].copy_(oarlock.ones([1, 3])),
    lambda layer: layer.weight.data.scale_(2),
    lambda layer: oarlock.assign(oarlock.ones([2, 3]), layer.weight),
    lambda layer: oarlock.add(oarlock.ones([2, 3]), oarlock.ones([2, 3]), out=layer.weight),
    lambda layer: nn.initializer.Constant(1)(layer.weight),
    add_to_a_row,
    clear_in_a_branch,
]
UNCONVERTIBLE_WRITES = [
    lambda layer: layer.weight.reshape_([3, 2]),
    lambda layer: setattr(layer, "weight", oarlock.ones([2, 3])),
    add_to_the_attribute,
    assign_the_data,
]


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("convert", [lambda function: function, jit.to_static])
@pytest.mark.parametrize("kind", [nn.Linear, nn.Embedding])
def test_a_write_to_the_weight_is_refused(dtype, kind, convert, write):
    layer = quantize_weights(kind(2, 3), dtype)
    with pytest.raises(TypeError, match="quantized weight cannot be changed"):
        convert(write)(layer)


@pytest.mark.parametrize("write", UNCONVERTIBLE_WRITES)
def test_so_is_one_that_no_program_can_make(dtype, write):
    layer = quantize_weights(nn.Linear(2, 3), dtype)
    with pytest.raises(TypeError, match="quantized weight cannot be changed"):
        write(layer)
    with pytest.raises(jit.ConversionError):
        jit.to_static(write)(layer)


def test_the_weight_is_read_only_for_numpy(dtype):
    assert not np.from_dlpack(quantize_weights(nn.Linear(2, 3), dtype).weight).flags.writeable


@pytest.mark.skipif(not oarlock.npu.is_available(), reason="needs an NPU or its simulator")
def test_the_weight_is_read_only_on_an_npu(dtype):
    layer = quantize_weights(nn.Linear(2, 3), dtype).to("npu")
    with pytest.raises(TypeError, match="quantized weight cannot be changed"):
        layer.weight[0].zero_()


def test_what_is_made_from_the_weight_takes_writes(dtype):
    layer = quantize_weights(nn.Embedding(2, 3).to(dtype="bfloat16"), dtype)
    weight = layer.weight
    doubled = jit.to_static(lambda: layer.weight * 2)()
    copies = weight.clone(), copy.deepcopy(weight), nn.Parameter(weight, trainable=False)
    for made in (*copies, doubled, layer(IDS[0, 1]), *layer.buffers()):
        assert not made.zero_().any()
    assert weight.any()


def lazy_linear():
    with oarlock.LazyGuard():
        return nn.Linear(2, 2)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: nn.Linear(2, 2, nn.initializer.Constant(np.nan)), "has an infinity or a NaN"),
        (lambda: nn.Embedding(2, 2, max_norm=1.0), "cannot be frozen"),
        (lambda: nn.utils.weight_norm(nn.Linear(2, 2)), "is not a parameter"),
        (lambda: quantize_weights(nn.Linear(2, 2), "bfloat16"), "is stored as bfloat16 already"),
        (lazy_linear, "has no values yet"),
    ],
)
def test_a_refusal_names_the_weight_and_changes_nothing(make, message):
    model = nn.Sequential(nn.Linear(2, 2), make())
    with pytest.raises(ValueError, match=f"1.weight {message}"):
        quantize_weights(model, "int8")
    assert type(model[0]) is nn.Linear and list(model[0].state_dict()) == ["weight", "bias"]


def test_arguments_are_checked():
    with pytest.raises(ValueError, match='"bfloat16" or "int8", got float16'):
        quantize_weights(nn.Linear(2, 2), "float16")
    with pytest.raises(TypeError, match="takes a Layer, got dict"):
        quantize_weights({}, "int8")
    with pytest.warns(UserWarning, match="ReLU has no Linear or Embedding"):
        quantize_weights(nn.ReLU(), "int8")


def test_a_second_call_takes_only_what_is_new(dtype):
    model = quantize_weights(nn.Sequential(nn.Linear(2, 2)), dtype)
    first = model.buffers()
    model.append(nn.Linear(2, 2))
    buffers = quantize_weights(model, dtype).buffers()
    assert len(buffers) == 2 * len(first) and buffers[0] is first[0]
