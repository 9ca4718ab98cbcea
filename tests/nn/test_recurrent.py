import copy
import pickle

import numpy as np
import pytest

import oarlock as ol
from oarlock import jit, nn
from tests.jit.agreement import agree, const, ints, var

RNG = np.random.default_rng(0)
X = RNG.normal(size=(3, 4, 2))
LENGTHS = [4, 1, 2]


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def numpy_step(cell, x, h, c):
    from_x = cell.weight_ih.numpy() @ x + cell.bias_ih.numpy()
    from_h = cell.weight_hh.numpy() @ h + cell.bias_hh.numpy()
    if isinstance(cell, nn.LSTMCell):
        i, f, g, o = np.split(from_x + from_h, 4)
        c = sigmoid(f) * c + sigmoid(i) * np.tanh(g)
        h = sigmoid(o) * np.tanh(c)
        return h @ cell.weight_ho.numpy() if cell.proj_size else h, c
    if isinstance(cell, nn.GRUCell):
        reset, update, _ = np.split(sigmoid(from_x + from_h), 3)
        new = np.tanh(np.split(from_x, 3)[2] + reset * np.split(from_h, 3)[2])
        return update * h + (1 - update) * new, c
    return np.tanh(from_x + from_h) if cell.activation == "tanh" else (from_x + from_h).clip(0), c


def numpy_sequence(stack, xs, starts):
    """One sequence without padding, from a (hidden, memory) pair for each cell."""
    ends = []
    for level in stack:
        sides = []
        for cell, order in zip(level.children(), (1, -1), strict=False):
            (h, c), outputs = starts[len(ends)], []
            for x in xs[::order]:
                h, c = numpy_step(cell, x, h, c)
                outputs.append(h)
            sides.append(outputs[::order])
            ends.append((h, c))
        xs = np.concatenate(sides, -1)
    return xs, *map(np.array, zip(*ends, strict=True))


def assert_close(found, expected):
    assert found.shape == list(expected.shape)
    np.testing.assert_allclose(found.numpy(), np.asarray(expected), 1e-9, 1e-12)


STACKS = {
    "tanh": lambda **options: nn.SimpleRNN(2, 5, 2, **options),
    "relu": lambda **options: nn.SimpleRNN(2, 5, 2, activation="relu", **options),
    "gru": lambda **options: nn.GRU(2, 5, 2, **options),
    "lstm": lambda **options: nn.LSTM(2, 5, 2, **options),
    "projected": lambda **options: nn.LSTM(2, 5, 2, proj_size=3, **options),
}


@pytest.mark.parametrize("kind", STACKS)
@pytest.mark.parametrize("direction", ["forward", "bidirect"])
@pytest.mark.parametrize("time_major", [False, True])
@pytest.mark.parametrize("is_bare", [False, True], ids=["states and lengths", "inputs alone"])
def test_each_sequence_gets_what_it_would_alone(kind, direction, time_major, is_bare):
    stack = STACKS[kind](direction=direction, time_major=time_major).astype("float64")
    cells, is_lstm = 2 * stack.num_directions, isinstance(stack, nn.LSTM)
    h = RNG.normal(size=(cells, 3, 3 if kind == "projected" else 5)) * (not is_bare)
    c = RNG.normal(size=(cells, 3, 5)) * (not is_bare)
    extras = [] if is_bare else [(const(h), const(c)) if is_lstm else const(h), ints(LENGTHS)]
    outputs, states = stack(const(X.swapaxes(0, 1) if time_major else X), *extras)
    for row, length in enumerate([4] * 3 if is_bare else LENGTHS):
        starts = list(zip(h[:, row], c[:, row], strict=True))
        expected, last_h, last_c = numpy_sequence(stack, X[row, :length], starts)
        padded = np.pad(expected, [(0, 4 - length), (0, 0)])
        assert_close(outputs[:, row] if time_major else outputs[row], padded)
        assert_close((states[0] if is_lstm else states)[:, row], last_h)
        if is_lstm:
            assert_close(states[1][:, row], last_c)


@pytest.mark.parametrize("make", [nn.SimpleRNNCell, nn.GRUCell, nn.LSTMCell])
def test_a_cell_starts_from_zeros(make):
    cell = make(2, 5).astype("float64")
    expected = [numpy_step(cell, x, np.zeros(5), np.zeros(5))[0] for x in X[0]]
    assert_close(cell(const(X[0]))[0], np.array(expected))


@pytest.mark.parametrize("kind", ["gru", "projected"])
def test_gradients_match_a_finite_difference(kind):
    stack, x = STACKS[kind](direction="bidirect").astype("float64"), var(X)
    with ol.no_grad():
        start = stack(x)[1]

    def loss():
        outputs, states = stack(x, start, ints(LENGTHS))
        return outputs.square().sum() + states[-1].sum()

    tensors, before = [x, *stack.parameters()], loss()
    before.backward()
    slope = 0
    with ol.no_grad():
        for tensor in tensors:
            direction = const(RNG.normal(size=tensor.shape))
            slope += (tensor.grad * direction).sum().item()
            tensor.add_(direction * 1e-7)
    assert (loss() - before).item() / 1e-7 == pytest.approx(slope, rel=1e-4)


def test_dropout_acts_between_layers_and_only_in_training():
    stack, x = nn.GRU(2, 5, 2, dropout=1.0).astype("float64"), const(X)
    assert_close(stack(x)[0], stack[1](const(np.zeros((3, 4, 5))))[0])
    assert_close(stack.eval()(x)[0], stack[1](stack[0](x)[0])[0])


def test_parameters_have_both_of_paddle_s_names():
    stack = nn.LSTM(2, 5, direction="bidirectional")
    kinds = ["weight_ih", "weight_hh", "bias_ih", "bias_hh"]
    flat = [f"{kind}_l0{suffix}" for suffix in ("", "_reverse") for kind in kinds]
    nested = [f"0.cell_{side}.{kind}" for side in ("fw", "bw") for kind in kinds]
    assert list(stack.state_dict()) == flat + nested
    assert [name for name, _ in stack.named_parameters()] == flat
    for twin in (stack, copy.deepcopy(stack), pickle.loads(pickle.dumps(stack))):
        assert twin.bias_hh_l0_reverse is twin[0].cell_bw.bias_hh
        twin.weight_ih_l0 = replacement = nn.Parameter(ol.zeros([20, 2]))
        assert twin[0].cell_fw.weight_ih is replacement


def test_a_parameter_that_is_left_out_is_frozen():
    cell = nn.GRUCell(2, 1, weight_ih_attr=False, bias_hh_attr=False)
    assert (cell.weight_ih.tolist(), cell.bias_hh.tolist()) == ([[1, 1]] * 3, [0] * 3)
    assert [each.trainable for each in cell.parameters()] == [False, True, True, False]


class Totals(nn.RNNCellBase):
    """Takes a pair, gives a dict, and keeps a sum and a count."""

    state_shape = ([2], [])
    state_dtype = ("float64", "int64")

    def forward(self, inputs, states, scale=1.0):
        (x, y), (total, count) = inputs, states
        total = total + x * y * scale
        return {"total": total, "inputs": [x]}, (total, count + 1)


def test_a_cell_of_one_s_own_takes_nests_and_keywords():
    layer = nn.RNN(Totals(), is_reverse=True)
    outputs, (total, count) = layer((const(X), const(X)), None, ints(LENGTHS), scale=2.0)
    assert_close(outputs["total"][0], 2 * (X[0, ::-1] ** 2).cumsum(0)[::-1])
    assert_close(outputs["inputs"][0], X)
    assert_close(total[2], 2 * (X[2, :2] ** 2).sum(0))
    assert (count.tolist(), count.dtype) == (LENGTHS, ol.int64)


def test_a_standard_cell_s_hooks_and_overrides_run():
    class Silent(nn.GRUCell):
        def forward(self, inputs, states=None):
            return inputs * 0, super().forward(inputs, states)[1]

    assert not nn.RNN(Silent(2, 5).astype("float64"))(const(X))[0].any()
    layer, seen = nn.RNN(nn.LSTMCell(2, 5)).astype("float64"), []
    expected = layer(const(X))[0]
    layer.cell.register_forward_pre_hook(lambda _, args: seen.append(args[0].shape))
    assert_close(layer(const(X))[0], expected)
    assert seen == [[3, 2]] * 4


def test_initial_states_take_a_shape_a_dtype_and_a_value():
    states = nn.RNNCellBase().get_initial_states([const(X)], {"a": [-1, 1]}, "int32", 7, 1)
    assert (states["a"].tolist(), states["a"].dtype) == ([[7]] * 4, ol.int32)


SPECS = [jit.InputSpec([None, None, 2], "float64"), jit.InputSpec([None], "int64")]
CALLS = [(var(X), ints(LENGTHS)), (var(X[:2, :3]), ints([2, 3])), (var(X[:1, :1]), ints([1]))]


@pytest.mark.parametrize("kind", ["relu", "gru", "projected"])
def test_one_program_serves_every_batch_and_length(kind):
    stack = STACKS[kind](direction="bidirect").astype("float64")
    agree(lambda x, lengths: stack(x, None, lengths), CALLS, input_spec=SPECS)


def test_states_known_shapes_and_one_s_own_cell_convert():
    stack, own = nn.LSTM(2, 3).astype("float64"), nn.RNN(Totals())
    agree(lambda x, lengths: stack(x, stack(x)[1], lengths), CALLS, input_spec=SPECS)
    agree(lambda x, lengths: stack(x, stack(x)[1], lengths), CALLS[:1])
    held = nn.Sequential(nn.Tanh(), stack)
    agree(lambda x, _: held(x), CALLS, input_spec=SPECS)
    agree(lambda x, lengths: own((x, x), None, lengths, scale=2.0), CALLS, input_spec=SPECS)


def test_a_saved_layer_runs_on_other_sizes(tmp_path):
    model = nn.LSTM(2, 3, direction="bidirect").astype("float64")

    def twice(x, lengths):
        return model(x, model(x)[1], lengths)

    jit.save(twice, str(tmp_path / "model"), SPECS)
    loaded = jit.load(str(tmp_path / "model"))
    for args in CALLS:
        (outputs, (_, memory)), (expected, (_, expected_memory)) = loaded(*args), twice(*args)
        assert_close(outputs, expected.detach())
        assert_close(memory, expected_memory.detach())


ONES = ol.ones([3, 4, 2])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: nn.LSTM(2, 0), ValueError, "hidden_size must be positive"),
        (lambda: nn.LSTM(2, 3, proj_size=3), ValueError, "proj_size must be from 0 to 2"),
        (lambda: nn.GRU(2, 3, direction="backward"), ValueError, "direction must be"),
        (lambda: nn.SimpleRNN(2, 3, activation="gelu"), ValueError, "tanh or relu"),
        (lambda: nn.BiRNN(nn.GRUCell(2, 3), nn.GRUCell(1, 3)), ValueError, "same input_size"),
        (lambda: nn.GRU(5, 3)(ONES), ValueError, "the last of size 5"),
        (lambda: nn.GRU(2, 3)(ONES[:, :0]), ValueError, "at least one step"),
        (lambda: nn.GRU(2, 3)(ONES, ol.ones([1, 1, 3])), ValueError, r"shape \[1, 3, 3\]"),
        (lambda: nn.LSTM(2, 3)(ONES, ol.ones([1, 3, 3])), ValueError, "initial_states must"),
        (lambda: nn.GRU(2, 3)(ONES, None, ints([1])), ValueError, r"the shape \[3\]"),
        (lambda: nn.GRU(2, 3)(ONES, None, LENGTHS), TypeError, "Tensor of integers"),
        (lambda: nn.GRUCell(2, 3)(ONES), ValueError, r"takes \[batch, features\]"),
        (lambda: nn.RNN(Totals())((ONES, ONES[:, 1:])), ValueError, "differ in batch or length"),
        (lambda: nn.RNN(nn.RNNCellBase())(ONES), NotImplementedError, "define state_shape"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()
