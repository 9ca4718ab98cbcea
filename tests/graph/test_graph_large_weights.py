"""Products with large weights: joined, and packed but never stale."""

import ctypes
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import oarlock
from oarlock import jit, nn
from oarlock.nn import functional as F
from oarlock.quantization import quantize_weights
from tests.graph.building import noise
from tests.graph.convolving import run_and_list_ops

DEPTH = 190
ACTIVATIONS = [F.relu, F.silu, F.gelu, lambda x: F.gelu(x, True), oarlock.tanh, F.sigmoid]


def assert_close(actual, expected):
    for left, right in zip(actual, expected, strict=True):
        assert (left.shape, left.dtype) == (right.shape, right.dtype)
        np.testing.assert_allclose(left.numpy(), right.numpy(), rtol=1e-4, atol=1e-4)


def linear(inputs, outputs, bias=True):
    return nn.Linear(inputs, outputs, bias_attr=nn.initializer.Normal() if bias else False)


def random_product(rng, depth):
    """A function of x, in one of the ways to write a layer, and the size of its result."""
    columns = rng.choice([3, 192, 201, 333, 530])
    layer = linear(depth, columns, rng.random() < 0.6)
    by_output = layer.weight.detach().t().contiguous()
    bias = noise(columns)
    way = rng.choice(["layer", "layer", "int8", "bfloat16", "matmul", "transposed", "strided"])
    if way in ("int8", "bfloat16"):
        quantize_weights(layer, way)
    elif way == "strided":
        wider = noise(depth, 2 * columns) / 16
        layer.weight = nn.Parameter(rng.choice([by_output.t(), wider[:, ::2]]))
    product = {
        "matmul": lambda x: x @ layer.weight + bias,
        "transposed": lambda x: oarlock.matmul(x, by_output, transpose_y=True),
    }.get(way, layer)
    activation = rng.choice([*ACTIVATIONS, *[lambda x: x] * 5])
    return (lambda x: activation(product(x))), columns


def random_program(rng):
    """Each step reads one of the earlier values, most often the same as the step before."""
    steps, sizes, source = [], [DEPTH], 0
    for _ in range(rng.randint(2, 7)):
        if rng.random() < 0.3:
            source = rng.randrange(len(sizes))
        step, size = random_product(rng, sizes[source])
        if rng.random() < 0.1:
            step, size = (lambda x: x.scale_(0.5) + 1), sizes[source]
        steps.append((step, source))
        sizes.append(size)

    def run(x):
        values = [x.clone().transpose([1, 0, 2])]
        for step, source in steps:
            values.append(step(values[source]))
        return values

    return run


@pytest.mark.parametrize("seed", range(25))
def test_random_programs_agree_with_eager(seed):
    oarlock.seed(seed)
    function = random_program(random.Random(seed))
    converted = jit.to_static(function, [jit.InputSpec([None, None, DEPTH])])
    with oarlock.no_grad():
        for leading in [(1, 1), (1, 3), (2, 2), (1, 5), (3, 7), (2, 0), (7, 41)]:
            x = noise(*leading, DEPTH)
            first = converted(x)
            assert_close(first, function(x))
            assert all((a == b).all() for a, b in zip(first, converted(x), strict=True))


@pytest.mark.parametrize("rows", [1, 7])
@pytest.mark.parametrize("transposed", [False, True])
def test_long_sums_are_as_accurate_as_in_eager(rows, transposed):
    x, weight = oarlock.ones([rows, 40000]), oarlock.full([64, 40000], 0.1).t()
    weight = weight if transposed else weight.contiguous()
    eager_error = (F.linear(x, weight) - 4000).abs().max().item()
    error = (jit.to_static(F.linear)(x, weight) - 4000).abs().max().item()
    assert error <= max(2 * eager_error, 0.01)


@pytest.mark.parametrize("threads", [1, 3, 16])
def test_any_number_of_threads_share_the_work(threads):
    layers = [
        linear(DEPTH, 4001),
        quantize_weights(linear(DEPTH, 2500), "int8"),
        linear(DEPTH, 999),
    ]

    def function(x):
        return [F.relu(layer(x)) for layer in layers]

    converted, before = jit.to_static(function), oarlock.get_num_threads()
    oarlock.set_num_threads(threads)
    try:
        with oarlock.no_grad():
            for x in (noise(2, DEPTH), noise(300, DEPTH)):
                assert_close(converted(x), function(x))
    finally:
        oarlock.set_num_threads(before)


class Projections(nn.Layer):
    def __init__(self):
        super().__init__()
        oarlock.seed(0)
        self.first, self.second = linear(DEPTH, 200), linear(DEPTH, 177)

    def forward(self, x):
        return self.first(x).reshape([-1]), F.gelu(self.second(x))


def check(program, layer, x):
    reference = Projections()
    reference.set_state_dict(layer.state_dict())
    with oarlock.no_grad():
        assert_close(program(x), reference(x))


@pytest.mark.parametrize("rows", [1, 9])
def test_layers_on_one_input_run_as_one(rows):
    layer = Projections()
    ops = run_and_list_ops(jit.to_static(lambda x: layer(x)), noise(rows, DEPTH))[1]
    assert sorted(ops) == ["fused.streaming", "reshape"]


def write_by_address(weight):
    ctypes.c_float.from_address(weight.data_ptr()).value += 1


def take_a_step(weight):
    with oarlock.enable_grad():
        weight.sum().backward()
    oarlock.optimizer.SGD(0.1, parameters=[weight]).step()


@pytest.mark.parametrize("loaded", [False, True])
@pytest.mark.parametrize(
    "write",
    [
        lambda weight: weight.scale_(2),
        lambda weight: weight.set_value(weight.numpy() + 0.5),
        lambda weight: weight.detach().reshape([-1])[-1:].fill_(3),
        lambda weight: np.from_dlpack(weight.detach()).__iadd__(0.5),
        write_by_address,
        take_a_step,
    ],
)
def test_packed_weights_follow_a_write(write, loaded, tmp_path):
    layer, x = Projections(), noise(9, DEPTH)
    program = jit.to_static(layer.forward)
    if loaded:
        jit.save(layer, tmp_path / "model", [jit.InputSpec([None, DEPTH])])
        layer = program = jit.load(tmp_path / "model")
    check(program, layer, x)
    for weight in layer.parameters():
        with oarlock.no_grad():
            write(weight)
        check(program, layer, x)


def test_a_write_inside_the_program():
    def function(layer, x):
        before = layer.first(x)
        layer.second.weight.scale_(2)
        return before, layer.second(x)

    ours, theirs, converted = Projections(), Projections(), jit.to_static(function)
    with oarlock.no_grad():
        for x in [noise(9, DEPTH), noise(1, DEPTH)] * 2:
            assert_close(converted(ours, x), function(theirs, x))


def test_gradients_pass_through_frozen_layers():
    def gradient(function):
        x = noise(9, DEPTH, grad=True)
        return oarlock.grad(sum(each.square().sum() for each in function(x)), [x])

    layer = Projections()
    assert_close(gradient(jit.to_static(layer.forward)), gradient(layer))


def test_an_input_of_the_wrong_size_is_refused():
    converted = jit.to_static(Projections().forward, [jit.InputSpec([None, None])])
    with oarlock.no_grad(), pytest.raises(ValueError, match="191"):
        converted(noise(2, DEPTH + 1))


def test_threads_share_a_program():
    converted = jit.to_static(Projections().forward, [jit.InputSpec([None, DEPTH])])
    inputs = [noise(rows, DEPTH) for rows in (1, 4, 20)]

    def run(x):
        with oarlock.no_grad():
            return [each.numpy().tobytes() for each in converted(x)]

    expected = [run(x) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, inputs * 10)) == expected * 10
