"""Element-wise ops on narrow and mixed dtypes, which are widened a tile at a time."""

import itertools
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import oarlock
from oarlock import _ops

HALVES = ["float16", "bfloat16"]
UNARY = """relu relu6 leaky_relu elu gelu sigmoid log_sigmoid silu mish softplus hardtanh
hardsigmoid hardswish neg abs sign square scale clip reciprocal sqrt rsqrt exp expm1 log log2 log10
log1p sin cos tan asin acos atan sinh cosh tanh erf floor ceil trunc round""".split()
BINARY = "add subtract multiply divide remainder pow maximum minimum atan2".split()
ON_INTEGERS = {
    **{name: getattr(np, name) for name in ("add", "subtract", "multiply", "maximum", "minimum")},
    **{name: getattr(np, name) for name in ("floor_divide", "remainder", "equal")},
    **{name: getattr(np, name) for name in ("bitwise_and", "bitwise_xor", "logical_and")},
    "less_than": np.less,
}


def wide(x):
    return x.astype("float32").numpy()


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("name", UNARY + BINARY)
def test_a_half_is_computed_in_float32_and_rounded_once(name, dtype):
    draw = np.random.default_rng(0).uniform
    count = 1 + (name in BINARY)
    halves = [oarlock.to_tensor(draw(-2, 2, 50)).astype(dtype) for _ in range(count)]
    floats = [half.astype("float32") for half in halves]
    for tensor in halves + floats:
        tensor.stop_gradient = False
    result, exact = getattr(_ops, name)(*halves), getattr(_ops, name)(*floats)
    assert result.dtype == halves[0].dtype
    assert_array_equal(wide(result), wide(exact.astype(dtype)))

    # Some gradients are computed from the rounded result.
    tolerance = 4e-3 if dtype == "float16" else 3e-2
    expected = oarlock.grad(exact.sum(), floats)
    for create_graph in (False, True):
        found = oarlock.grad(result.sum(), halves, retain_graph=True, create_graph=create_graph)
        for actual, wanted in zip(found, expected, strict=True):
            assert actual.dtype == result.dtype
            np.testing.assert_allclose(wide(actual), wide(wanted.astype(dtype)), *[tolerance] * 2)


@pytest.mark.parametrize("name", ON_INTEGERS)
def test_narrow_integers_promote_and_wrap_as_in_numpy(name):
    draw = np.random.default_rng(0).integers
    for left, right in itertools.product(["int8", "uint8", "int16", "int64"], repeat=2):
        x, y = draw(-40000, 40000, 70).astype(left), draw(-40000, 40000, 70).astype(right) | 1
        actual = getattr(_ops, name)(oarlock.to_tensor(x), oarlock.to_tensor(y))
        assert_array_equal(actual.numpy(), ON_INTEGERS[name](x, y), strict=True)


LAYOUTS = [
    lambda x: x,
    lambda x: x[:1],
    lambda x: x[:, :1],
    lambda x: x[:1, :1],
    lambda x: x[:1, :1].expand(x.shape),
    lambda x: x.t().contiguous().t(),
    lambda x: oarlock.concat([x, x], 1)[:, 1 : x.shape[1] + 1],
    lambda x: oarlock.concat([x, x], 1)[:, ::2],
]


@pytest.mark.parametrize("shape", [(3, 5000), (700, 7), (90, 100)])
@pytest.mark.parametrize(("left", "right"), [("float16", "int8"), ("int16", "float64")])
def test_tiles_are_converted_in_any_layout(left, right, shape):
    draw = np.random.default_rng(0).integers
    x, y = (oarlock.to_tensor(draw(-99, 99, shape)).astype(dtype) for dtype in (left, right))
    for first, second in itertools.product(LAYOUTS, repeat=2):
        a, b = first(x), second(y)
        assert_array_equal(wide(a - b), wide(a) - wide(b), strict=True)
        assert_array_equal(wide(oarlock.where(a < b, a, b)), np.minimum(wide(a), wide(b)))


@pytest.mark.parametrize("dtype", HALVES)
def test_attributes_are_not_rounded_to_a_half(dtype):
    x = oarlock.to_tensor([2.0**-10], dtype, stop_gradient=False)
    assert x.scale(2.0**20, 2.0**-40).item() == 1024
    assert _ops.leaky_relu(-x, 2.0**20).item() == -1024
    assert _ops.softplus(x, 2.0**20).item() == 2.0**-10
    assert oarlock.grad(x.scale(2.0**20), x, x.detach())[0].item() == 1024


@pytest.mark.parametrize("convert", [lambda function: function, oarlock.jit.to_static])
@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("shape", [[], [3]])
@pytest.mark.parametrize(
    ("function", "x", "value", "slope"),
    [
        (lambda x: x * 2**17, 2**-10, 2**7, 2**17),
        (lambda x: x / 2.0**-26, 2**-14, 2**12, 2**26),
        (lambda x: 2.0**17 / x, 2**4, 2**13, -(2**9)),
        (lambda x: 65600 - x, 64992, 608, -1),
        (lambda x: (x * 2**17).abs() * 2.0**-2, 2**-10, 2**5, 2**15),
    ],
)
def test_a_number_is_not_rounded_to_float16(
    function, x, value, slope, shape, create_graph, convert
):
    x = oarlock.full(shape, x, "float16")
    x.stop_gradient = False
    y = convert(function)(x)
    (gradient,) = oarlock.grad(y, x, oarlock.full_like(y, 2**-12), create_graph=create_graph)
    assert_array_equal(y.numpy(), np.full(shape, value, "float16"), strict=True)
    assert_array_equal(gradient.numpy(), np.full(shape, slope * 2**-12, "float16"), strict=True)


@pytest.mark.parametrize("convert", [lambda function: function, oarlock.jit.to_static])
@pytest.mark.parametrize("dtype", ["int8", "uint8", "int32"])
def test_an_integer_meets_a_number_that_it_cannot_hold(dtype, convert):
    def function(x):
        return x / 2**40, 2**40 / x, x < 2**40, x == -(2**40), oarlock.logical_and(x, 2**40)

    results = convert(function)(oarlock.to_tensor([4], dtype))
    assert [result.item() for result in results] == [2**-38, 2**38, True, False, True]
    assert results[0].dtype == oarlock.float32


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
def test_hardswish_does_not_overflow_on_the_way(dtype):
    x = oarlock.to_tensor([3e38], dtype)
    assert _ops.hardswish(x).item() == x.item()


@pytest.mark.parametrize("dtype", ["int8", "int16", "uint8"])
def test_a_bound_beyond_a_narrow_integer_is_no_bound(dtype):
    limits = np.iinfo(dtype)
    x = oarlock.to_tensor([limits.min, limits.max], dtype)
    assert x.clip(-(10**6), 10**6).tolist() == x.clip().tolist() == x.tolist()


def test_no_operand_is_widened_whole():
    code = """
import resource, oarlock
def peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
small, half, wide = (oarlock.ones([16 << 20], d) for d in ("uint8", "float16", "float32"))
before = peak()
small.add_(1), half.exp_(), wide.multiply_(half), wide.add_(small), small < half
print(peak() - before)
"""
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert int(result.stdout) < 32  # The comparison's result takes 16 MiB.
