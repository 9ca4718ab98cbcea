import itertools

import numpy as np
import pytest

import oarlock
from oarlock import _C, _ops
from oarlock.nn import functional as F
from tests.graph.building import noise, program_of, tensor


def assert_same(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(actual.numpy(), expected.numpy())


def test_dead_code_goes_even_where_a_loop_carries_it():
    def write(b, x, count):
        b.branch(count, lambda b: b("cumsum", x), lambda b: x)
        return b.repeat(count, [x, x], lambda b, i, p, q: [b("sin", p), b("cos", q)])[0]

    text = str(program_of(write))
    assert "sin" in text and "cos" not in text and "cumsum" not in text and "if(" not in text


def test_writes_and_random_draws_are_never_dead():
    def write(b, x):
        b("uniform", [3])
        b.branch(x, lambda b: b("fill_", b("reshape", x, [1, 1]), 7), lambda b: None)
        return b("uniform", [3])

    x = tensor([1])
    oarlock.seed(1)
    (drawn,) = program_of(write)(x)
    oarlock.seed(1)
    assert x.tolist() == [7]
    assert_same(drawn, [_ops.uniform([3]) for _ in range(2)][1])


def test_constants_and_their_branches_are_folded():
    def write(b, x):
        size = b.branch(b("num.lt", 1, 2), lambda b: b("num.mul", 2, 2), lambda b: b("cos", x))
        steps = b("cumsum", b("full", [size], 1.0))
        return b("add", b("add", x, b("reshape", steps, [2, 2])), b("tensor.literal", tensor(10)))

    program = program_of(write)
    assert program(tensor(0))[0].tolist() == [[11, 12], [13, 14]]
    for kind in ("if(", "num.", "cos", "full", "cumsum", "reshape", "literal"):
        assert kind not in str(program)


@pytest.mark.parametrize(
    "expose",
    [
        lambda b, zeros: zeros,
        lambda b, zeros: b("reshape", zeros, [1, 2]),
        lambda b, zeros: b("list.get", b("split", zeros, [1, 1]), 0),
        lambda b, zeros: b("list.get", (zeros,), 0),
        lambda b, zeros: b("tensor.detach", zeros),
        lambda b, zeros: b("tensor.from", zeros, None, None),
        lambda b, zeros: b.branch(True, lambda b: zeros, lambda b: None),
        lambda b, zeros: b.repeat(1, [zeros], lambda b, i, carried: [carried])[0],
    ],
)
def test_a_constant_that_may_be_written_is_made_anew(expose):
    returned = program_of(lambda b: expose(b, b("full", [2], 0.0)))
    written = program_of(lambda b: b("mean", b("add_", expose(b, b("full", [2], 0.0)), 1)))
    for _ in range(2):
        assert float(returned()[0].add_(1).mean()) == float(written()[0]) == 1


def test_captured_tensors_are_not_folded():
    weight = tensor([1])
    program = program_of(lambda b, x: b("add", x, b("neg", weight)))
    program(tensor([0]))
    weight.add_(1)
    assert program(tensor([0]))[0].tolist() == [-2]


def test_an_error_among_constants_waits_for_its_branch():
    program = program_of(lambda b, x: b.branch(x, lambda b: b("num.mod", 1, 0), lambda b: 2))
    assert program(False) == (2,)
    with pytest.raises(ZeroDivisionError):
        program(True)


def fusable_ops():
    for name in _C.tracing.op_names():
        schema = _C.tracing.op_schema(name)
        arity = sum(not argument["has_default"] for argument in schema["arguments"])
        if arity in (1, 2) and len(schema["outputs"]) == 1:
            program = program_of(lambda b, x, y, *, op=name, n=arity: b(op, *[x, y][:n]))
            if "fused.elementwise" in str(program):
                yield name, arity, program


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_fused_op_gives_the_bits_of_eager(dtype):
    x = tensor([*np.linspace(-30, 30, 1001), 0.0, -0.0, np.nan, np.inf, -np.inf], dtype)
    found = list(fusable_ops())
    assert len(found) >= 40
    for name, arity, program in found:
        takes_numbers = _C.tracing.op_schema(name)["arguments"][arity - 1]["promoted"] or arity == 1
        for y in (noise(*x.shape, dtype=dtype), *([2, 0.5, -1, 3.0] if takes_numbers else [])):
            assert_same(
                program(x, y)[0], getattr(_ops, name.removeprefix("oarlock."))(*[x, y][:arity])
            )


def chain(b, x, y):
    product = b("multiply", x, y)
    half = b("multiply", y, 0.5)
    return [b("subtract", b("multiply", b("tanh", b("add", product, 1)), x), half), product]


SHAPES = [(), (1,), (1, 1, 1), (40,), (1, 40), (3, 1), (3, 40), (5, 1, 40), (5, 1, 1), (5, 3, 40)]


def test_a_chain_is_one_node_and_right_for_any_shapes_and_types():
    fused, plain = program_of(chain), program_of(chain, optimize=False)
    assert str(fused).count("fused.elementwise") == 1
    operands = [noise(*shape) for shape in SHAPES]
    operands += [noise(40, 3).t(), noise(3, 40, dtype="float64"), noise(40).astype("int32"), 2.5]
    pairs = [*itertools.product(operands, repeat=2), (noise(0, 40), noise(40))]
    pairs += [(noise(301, 703), other) for other in (noise(301, 703), noise(703), noise(301, 1))]
    pairs.append((noise(2101, 1003), noise(1003)))  # The next tile is fetched ahead.
    for x, y in pairs:
        for actual, expected in zip(fused(x, y), plain(x, y), strict=True):
            assert_same(actual, expected)


def test_a_long_chain_with_many_live_values():
    def write(b, x):
        terms = [b("scale", x, float(n)) for n in range(50)]
        while len(terms) > 1:
            terms.append(b("subtract", terms.pop(), b("sin", terms.pop())))
        return terms

    x = noise(5000)
    assert_same(program_of(write)(x)[0], program_of(write, optimize=False)(x)[0])


def test_a_chain_stops_at_a_write():
    def write(b, x):
        doubled = b("multiply", x, 2)
        b("fill_", x, 10)
        return b("add", doubled, x)

    assert program_of(write)(tensor([1, 2]))[0].tolist() == [12, 14]


def test_a_dead_buffer_is_reused_unless_something_shares_it():
    storages = []

    def write(b, x, keep):
        fresh = b("flip", x, [0])
        view = b.branch(keep, lambda b: b("reshape", fresh, [-1]), lambda b: None)
        b("python.call", lambda t: storages.append(t._storage_identity), fresh, outputs=0)
        return [b("neg", fresh), view]

    program = program_of(write)
    negated, _ = program(tensor([1, 2]), False)
    assert (negated.tolist(), negated._storage_identity) == ([-2, -1], storages[0])
    assert [each.tolist() for each in program(tensor([1, 2]), True)] == [[-2, -1], [2, 1]]


def test_the_memory_of_an_array_is_not_reused():
    array = np.ones(4, "float32")
    program = program_of(lambda b: b("neg", b("python.call", lambda: oarlock.from_dlpack(array))))
    assert program()[0].tolist() == [-1] * 4 and array.tolist() == [1] * 4


@pytest.mark.parametrize("activation", ["relu", "gelu", "tanh", "sigmoid", "silu"])
@pytest.mark.parametrize("spelling", ["linear", "matmul"])
def test_linear_layers_are_fused(spelling, activation):
    def write(b, x, weight, bias):
        if spelling == "linear":
            return b(activation, b("linear", x, weight, bias))
        return b(activation, b("add", bias, b("matmul", x, weight)))

    fused, plain = program_of(write), program_of(write, optimize=False)
    assert "fused.linear" in str(fused)
    biases = [noise(5), noise(3, 5), noise(1), 2.0] if spelling == "matmul" else [noise(5), None]
    for x, bias in itertools.product([noise(3, 4), noise(2, 3, 4), noise(4)], biases):
        (actual,), (expected,) = fused(x, noise(4, 5), bias), plain(x, noise(4, 5), bias)
        assert actual.shape == expected.shape
        np.testing.assert_allclose(actual.numpy(), expected.numpy(), rtol=1e-5, atol=1e-6)


def test_a_product_that_is_used_twice_is_not_fused():
    def write(b, x, weight):
        product = b("linear", x, weight)
        return [b("relu", product), product]

    assert "fused.linear" not in str(program_of(write))


def test_fused_code_has_second_order_gradients():
    def curvature(function):
        x = noise(3, 4, grad=True)
        (slope,) = oarlock.grad(function(x).sum(), x, create_graph=True)
        return oarlock.grad((slope * slope).sum(), x)[0]

    weight = noise(4, 4)
    program = program_of(lambda b, x: b("multiply", b("tanh", b("linear", x, weight)), x))
    expected = curvature(lambda x: oarlock.tanh(F.linear(x, weight)) * x)
    assert_same(curvature(lambda x: program(x)[0]), expected)
