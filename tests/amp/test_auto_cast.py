import pickle

import numpy as np
import pytest

import oarlock as ol
from oarlock import amp, jit, nn
from oarlock.nn import functional as F

HALVES = ["float16", "bfloat16"]


def matrix(dtype="float32", place="cpu"):
    return ol.to_tensor(np.linspace(0.1, 2.3, 16).reshape(4, 4), dtype, place)


def dtypes(x, half):
    """Of an op of each policy."""
    results = {
        "half": x @ x,
        "float32": half.exp(),
        "same": F.relu(half),
        "wide": F.relu(x),
        "mixed": ol.concat([half, x]),
        "view": x.reshape([-1]),
    }
    return {name: result.dtype.name for name, result in results.items()}


@pytest.mark.parametrize("place", ["cpu", "npu:1"])
@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("convert", [lambda f: f, jit.to_static], ids=["eager", "converted"])
@pytest.mark.parametrize(
    ("options", "narrow"),
    [
        ({"level": "O1"}, "half same"),
        ({"level": "OD"}, "half"),
        ({"level": "O2"}, "half same float32"),
        ({"level": "O2", "use_promote": False}, "half same float32 wide mixed"),
        ({"custom_white_list": ["exp", "relu"]}, "half same float32 wide"),
        ({"custom_black_list": {"matmul_v2", "relu"}}, ""),
    ],
)
def test_the_level_and_the_lists_choose_each_dtype(place, dtype, convert, options, narrow):
    x, half = matrix(place=place), matrix(dtype, place)
    with amp.auto_cast(dtype=dtype, **options):
        found = convert(dtypes)(x, half)
    assert found == {name: dtype if name in narrow.split() else "float32" for name in found}


@pytest.mark.parametrize("dtype", HALVES)
def test_values_and_gradients_are_those_of_casts_by_hand(dtype):
    layer, x = nn.Linear(4, 3), matrix()
    with amp.auto_cast(dtype=dtype):
        loss = F.relu(layer(x)).sum()
    narrow = [each.astype(dtype) for each in (x, layer.weight, layer.bias)]
    by_hand = F.relu(F.linear(*narrow)).astype("float32").sum()
    assert loss.dtype is ol.float32 and loss.item() == by_hand.item()
    for found, wanted in zip(
        *(ol.grad(y, layer.parameters()) for y in (loss, by_hand)), strict=True
    ):
        np.testing.assert_array_equal(found.numpy(), wanted.numpy(), strict=True)


def test_what_a_cast_would_spoil_is_left_alone():
    x, wide = matrix(), matrix("float64")
    with amp.auto_cast(level="O2", use_promote=False):
        assert (wide @ wide).dtype is ol.float64
        assert x.astype("float64").tolist() == x.clone().tolist() == x.tolist()
        assert ol.isfinite(ol.full([], 1e30)).item()
        x.add_(matrix())
        x[0].fill_(7.0)
    assert x.dtype is ol.float32 and x[0, 0].item() == 7
    np.testing.assert_array_equal(x[1:].numpy(), 2 * matrix()[1:].numpy())


def test_norms_keep_their_parameters_and_statistics_in_float32():
    batch, layer = nn.BatchNorm1D(4), nn.LayerNorm(4)
    with amp.auto_cast(level="O2", use_promote=False):
        assert batch(matrix()).dtype is layer(matrix("float16")).dtype is ol.float16
    expected = 0.1 * matrix("float16").numpy().astype("float64").mean(0)
    np.testing.assert_allclose(batch._mean.numpy(), expected, rtol=1e-6)


def test_an_optimizer_is_not_cast():
    def stepped(guard):
        weight = nn.Parameter(matrix())
        weight.grad = matrix() * 1e-6
        with guard:
            ol.optimizer.RMSProp(0.1, parameters=[weight]).step()
        return weight.tolist()

    assert stepped(amp.auto_cast(level="O2", use_promote=False)) == stepped(amp.auto_cast(False))


def test_the_state_can_be_read_and_turned_off_inside():
    assert (ol.is_autocast_enabled(), ol.get_autocast_dtype()) == (False, "float16")
    with pickle.loads(pickle.dumps(ol.autocast("cpu", ol.bfloat16))):
        assert (ol.is_autocast_enabled(), ol.get_autocast_cpu_dtype()) == (True, "bfloat16")
        for off in (amp.auto_cast(False), amp.auto_cast(level="O0")):
            with off:
                assert (matrix() @ matrix()).dtype is ol.float32


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"level": "O3"}, "level must be one of"),
        ({"dtype": "float32"}, "float16 or bfloat16"),
        ({"custom_white_list": ["matmull"]}, "did you mean 'matmul'"),
        ({"custom_white_list": ["add_"]}, "writes in place"),
        ({"custom_white_list": "add"}, "a list"),
        ({"custom_white_list": ["sum"], "custom_black_list": ["reduce_sum"]}, "both"),
    ],
)
def test_bad_arguments_are_refused(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        amp.auto_cast(**options)


def test_a_converted_function_has_a_program_for_each_state():
    square = jit.to_static(lambda x: x @ x)
    for _ in range(2):
        for dtype in HALVES:
            with amp.auto_cast(dtype=dtype):
                assert square(matrix()).dtype.name == dtype
        assert square(matrix()).dtype is ol.float32
    assert square.trace_count == 3


class Mixed(nn.Layer):
    def __init__(self):
        super().__init__()
        self.first, self.second = nn.Linear(4, 4), nn.Linear(4, 4)

    @amp.auto_cast(dtype="bfloat16")
    def inner(self, x):
        return self.first(x)

    def forward(self, x):
        y = self.inner(x)
        with amp.auto_cast(custom_black_list=["tanh"]):
            if x.sum() > 0:
                x = self.second(x).tanh()
        return y, x, x @ self.first.weight


def test_guards_inside_convert_and_are_saved(tmp_path):
    model, x = Mixed(), matrix()
    expected = model(x)
    assert [each.dtype.name for each in expected] == ["bfloat16", "float32", "float32"]
    jit.save(model, tmp_path / "model", [jit.InputSpec([None, 4])])
    for other in (jit.load(tmp_path / "model"), jit.to_static(model)):
        for found, wanted in zip(other(x), expected, strict=True):
            assert (found.dtype, found.tolist()) == (wanted.dtype, wanted.tolist())


def test_a_pylayer_in_a_converted_block_is_cast_too():
    class Square(ol.autograd.PyLayer):
        @staticmethod
        def forward(context, x):
            return x @ x

    @jit.to_static
    def square(x):
        with amp.auto_cast():
            return Square.apply(x)

    assert square(matrix()).dtype is ol.float16


@pytest.mark.parametrize("level", ["O1", "O2"])
@pytest.mark.parametrize(
    "make",
    [
        lambda: nn.LSTM(4, 4),
        lambda: nn.GRU(4, 4),
        lambda: nn.TransformerEncoderLayer(4, 2, 8, dropout=0.0),
        lambda: nn.Sequential(nn.Conv1D(2, 2, 3), nn.BatchNorm1D(2), nn.GroupNorm(1, 2)),
    ],
    ids=["LSTM", "GRU", "Transformer", "Conv"],
)
def test_layers_stay_close_to_float32_and_convert(make, level):
    def first(result):
        return result[0] if isinstance(result, tuple) else result

    ol.seed(0)
    layer, x = make(), ol.randn([3, 2, 4])
    exact = first(layer(x))
    amp.decorate(layer, level=level)
    with amp.auto_cast(level=level):
        eager = first(layer(x))
        converted = first(jit.to_static(layer, [jit.InputSpec([None, None, 4])])(x))
    assert eager.dtype is converted.dtype
    np.testing.assert_allclose(converted.numpy(), eager.numpy(), atol=2e-3)
    np.testing.assert_allclose(eager.numpy(), exact.numpy(), atol=2e-2)
