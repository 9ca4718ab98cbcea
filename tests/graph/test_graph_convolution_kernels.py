"""The kernels of fused convolutions, at every kind of size."""

import numpy as np
import pytest

import oarlock
from oarlock import jit
from oarlock.nn import functional as F
from oarlock.static import InputSpec
from tests.graph.building import noise, tensor
from tests.graph.convolving import (
    WINOGRAD_TOLERANCE,
    assert_close,
    check,
    check_fused,
    run_and_list_ops,
)


def block(**options):
    def forward(x, weight, bias, residual):
        return F.relu6(F.conv2d(x, weight, bias, **options) + residual)

    return forward


def block_inputs(x_shape, weight_shape, **options):
    x, weight = noise(*x_shape), noise(*weight_shape, seed=1) / np.prod(weight_shape[1:]) ** 0.5
    return x, weight, noise(weight_shape[0]), noise(*F.conv2d(x, weight, **options).shape, seed=2)


@pytest.mark.parametrize("seed", range(60))
def test_any_geometry(seed):
    rng = np.random.default_rng(seed)
    kernel, stride, dilation = (rng.integers(1, high, 2).tolist() for high in (6, 4, 3))
    if seed % 3 == 0:
        groups, channels, filters = int(rng.integers(2, 45)), 1, 1
    else:
        groups, channels, filters = rng.integers(1, [4, 12, 40]).tolist()
    padding = "SAME" if seed % 7 == 0 else rng.integers(0, 3, 4).tolist()
    plane = [(k - 1) * d + int(rng.integers(2, 20)) for k, d in zip(kernel, dilation, strict=True)]
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    x_shape = [int(rng.integers(1, 4)), groups * channels, *plane]
    weight_shape = [groups * filters, channels, *kernel]
    check_fused(block(**options), *block_inputs(x_shape, weight_shape, **options))


@pytest.mark.parametrize(
    ("x_shape", "weight_shape", "options"),
    [
        ([1, 1, 1, 1], [1, 1, 1, 1], {}),
        ([1, 3, 61, 67], [64, 3, 7, 7], {"stride": 2, "padding": 3}),
        ([1, 130, 3, 2], [333, 130, 3, 3], {"padding": 1}),
        ([2, 200, 5, 5], [250, 100, 1, 1], {"groups": 2}),
        ([2, 150, 29, 31], [150, 1, 3, 3], {"padding": 1, "groups": 150}),
        ([1, 20, 2, 2], [20, 1, 3, 3], {"padding": 4, "groups": 20}),
        ([1, 8, 9, 9], [16, 1, 3, 3], {"padding": 1, "groups": 8}),
        ([1, 20, 9, 9], [20, 20, 3, 3], {"padding": 12, "dilation": 12}),
    ],
)
def test_sizes_that_threads_share_and_windows_of_padding(x_shape, weight_shape, options):
    check_fused(block(**options), *block_inputs(x_shape, weight_shape, **options))


@pytest.mark.parametrize("stride", [1, 2])
@pytest.mark.parametrize("padding", [0, 1, [1, 0, 0, 1], [2, 2, 1, 0]])
def test_depthwise_rows_of_every_width(stride, padding):
    options = {"stride": stride, "padding": padding, "groups": 11}
    for outputs in (6, 7, 8, 9, 14, 15, 17):
        for width in range(outputs * stride, (outputs + 1) * stride):
            check_fused(
                block(**options), *block_inputs([2, 11, 4, width], [11, 1, 3, 3], **options)
            )


@pytest.mark.parametrize(
    ("x_shape", "filters", "padding"),
    [
        ([1, 16, 12, 12], 16, 1),
        ([1, 19, 15, 22], 37, 0),
        ([3, 24, 30, 27], 17, [2, 0, 1, 3]),
        ([10, 96, 7, 7], 100, 1),
        ([1, 512, 14, 14], 32, 1),
    ],
)
@pytest.mark.parametrize("offset", [0, 10])
def test_winograd_keeps_to_its_tolerance(x_shape, filters, padding, offset):
    x, *rest = block_inputs(x_shape, [filters, x_shape[1], 3, 3], padding=padding)

    def forward(x, weight, bias, residual):
        return F.relu(F.conv2d(x, weight, bias, padding=padding) + residual)

    check_fused(forward, x + offset, *rest, tolerance=WINOGRAD_TOLERANCE)


METHODS = {
    "direct": ([16, 16, 3, 2], 1),
    "depthwise": ([16, 1, 3, 3], 16),
    "winograd": ([16, 16, 3, 3], 1),
}


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", ["x", "weight", "bias", "residual"])
def test_what_is_not_finite_goes_where_the_ops_take_it(method, value, place):
    weight_shape, groups = METHODS[method]
    options = {"padding": 1, "groups": groups}
    inputs = block_inputs([1, 16, 13, 14], weight_shape, **options)
    spoilt = inputs[["x", "weight", "bias", "residual"].index(place)]
    spoilt.reshape([-1])[spoilt.size // 3] = value
    (check_fused if place in ("x", "residual") else check)(
        block(**options), *inputs, tolerance=WINOGRAD_TOLERANCE
    )


def test_sums_that_overflow_only_in_winograds_transform():
    x = oarlock.full([1, 16, 12, 12], 3e38)
    check_fused(lambda x, w: F.conv2d(x, w, padding=1), x, noise(16, 16, 3, 3) * 1e-3)


def test_padding_far_larger_than_the_work_is_not_made():
    def forward(x, weight):
        return F.conv2d(x, weight, stride=2**20, padding=2**20)

    assert "conv2d" in check(forward, noise(1, 2, 3, 3), noise(2, 2, 1, 1))


@pytest.mark.parametrize("method", METHODS)
def test_the_thread_count_changes_no_bit(method):
    weight_shape, groups = METHODS[method]
    inputs = block_inputs([2, 16, 40, 41], weight_shape, groups=groups)
    converted, before, results = jit.to_static(block(groups=groups)), oarlock.get_num_threads(), []
    try:
        for threads in (1, 3, 16):
            oarlock.set_num_threads(threads)
            results.append(run_and_list_ops(converted, *inputs)[0].numpy().tobytes())
    finally:
        oarlock.set_num_threads(before)
    assert len(set(results)) == 1


POOLS = [
    lambda y: F.max_pool2d(y, 3, 2, 1),
    lambda y: F.max_pool2d(y, [2, 3], [3, 2], ceil_mode=True),
    lambda y: F.max_pool2d(y, 4, 3, "SAME"),
    lambda y: F.avg_pool2d(y, 3, 2, 1),
    lambda y: F.avg_pool2d(y, 3, 2, 1, ceil_mode=True, exclusive=False),
    lambda y: F.avg_pool2d(y, 2, 2, 2, divisor_override=7),
    lambda y: F.adaptive_avg_pool2d(y, 1),
    lambda y: F.adaptive_avg_pool2d(y, [5, 30]),
    lambda y: F.adaptive_max_pool2d(y, [3, 2]),
]


@pytest.mark.parametrize("pool", POOLS)
def test_pooling(pool):
    x = noise(2, 19, 12, 23)
    x[0, 2, 3, 4], x[1, 18, 11, 22], x[1, 5, 0, 0] = np.nan, np.inf, -np.inf
    check_fused(lambda x, w: pool(F.conv2d(x, w, groups=19)), x, noise(19, 1, 1, 1))


def test_the_largest_of_only_padding_is_the_lowest_float():
    converted = jit.to_static(lambda x, w: F.max_pool2d(F.conv2d(x, w), 1, 1, [0, 0, 1, 0]))
    result, _ = run_and_list_ops(converted, tensor([[[[2]]]]), tensor([[[[3]]]]))
    assert result.flatten().tolist() == [np.finfo("float32").min, 6]


@pytest.mark.parametrize("padding", [[2, 0, 0, 0], [0, 0, 0, 3]])
@pytest.mark.parametrize("pools_first", [False, True])
def test_sums_of_the_largest_of_only_padding_overflow_as_in_the_ops(padding, pools_first):
    def forward(x, first, second, mean, variance):
        pooled = F.max_pool2d(x if pools_first else F.conv2d(x, first), 2, 1, padding)
        return F.batch_norm(F.conv2d(pooled, second, padding=1), mean, variance)

    weights = noise(9, 9, 1, 1), noise(9, 9, 3, 3, seed=1) / 4
    inputs = noise(1, 9, 6, 6), *weights, noise(9), oarlock.full([9], 16.0)
    expected = forward(*inputs).numpy()
    assert np.isinf(expected).any()
    result, _ = run_and_list_ops(jit.to_static(forward), *inputs)
    np.testing.assert_array_equal(result.numpy(), expected)


@pytest.mark.parametrize(
    ("pool", "fuses"),
    [
        (lambda x: F.max_pool2d(x, 2, 1, [x.shape[2] // 3, 0, 0, 0]), False),
        (lambda x: F.max_pool2d(x, x.shape[2] // 3, 1, [2, 0, 0, 0]), False),
        (lambda x: F.max_pool2d(x, x.shape[2] // 3, 1), True),
    ],
)
def test_a_computed_window_may_hold_only_padding_unless_there_is_none(pool, fuses):
    def forward(x):
        return F.batch_norm(F.conv2d(pool(x), weight, padding=1), mean, variance)

    weight, mean, variance = noise(9, 9, 3, 3, seed=1) / 4, noise(9), oarlock.full([9], 16.0)
    x = noise(1, 9, 6, 6)
    converted = jit.to_static(forward, input_spec=[InputSpec([1, 9, None, None])])
    result, ops = run_and_list_ops(converted, x)
    assert ("fused.convolutions" in ops) == fuses
    assert np.isfinite(result.numpy()).all() == fuses
    assert_close(result, forward(x))


@pytest.mark.parametrize("width", [3, 10, 25])
def test_the_mean_of_the_lowest_floats_is_finite(width):
    x = oarlock.full([1, 5, 1, width], float(np.finfo("float32").min))
    check_fused(
        lambda x, w: F.adaptive_avg_pool2d(F.conv2d(x, w, groups=5), 1),
        x,
        oarlock.ones([5, 1, 1, 1]),
    )
