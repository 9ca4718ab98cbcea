"""Which nodes join a network of convolutions, and that nothing but rounding shows it."""

import numpy as np
import pytest

import oarlock
from oarlock import jit
from oarlock.nn import functional as F
from tests.graph.building import noise
from tests.graph.convolving import check, check_fused, run_and_list_ops

X, W = noise(2, 5, 6, 7), noise(5, 5, 3, 3) / 6
STATISTICS = noise(5, seed=1), noise(5, seed=2).exp(), noise(5, seed=3), noise(5, seed=4)


def conv(x, w):
    return F.conv2d(x, w, padding=1)


def norm(x, mean, variance, gain=None, shift=None):
    return F.batch_norm(x, mean, variance, gain, shift, epsilon=0.01)


@pytest.mark.parametrize(
    "forward",
    [
        lambda x, w, *s: F.relu(norm(F.conv2d(x, w, s[2], padding=1), *s) + x),
        lambda x, w, *s: norm(conv(x, w), *s[:2]),
        lambda x, w, *s: norm(norm(conv(x, w), *s), *s),
        lambda x, w, *s: conv(F.relu(norm(F.relu(conv(x, w)), *s)), w),
        lambda x, w, *s: norm(conv(x, w) + x, *s),
        lambda x, w, *s: (norm(y := conv(x, w), *s), y),
    ],
)
def test_batch_norm_in_any_place(forward):
    check_fused(forward, X, W, *STATISTICS)


def test_a_variance_of_zero_gives_infinities():
    def forward(x, w, mean, variance):
        return F.batch_norm(conv(x, w), mean, variance, epsilon=0.0)

    check(forward, X, W, STATISTICS[0], oarlock.zeros([5]))


def squeeze_and_excite(x, w):
    y = F.hardswish(conv(x, w))
    return conv(y * F.hardsigmoid(conv(F.adaptive_avg_pool2d(y, 1), w)), w)


def dense(x, w):
    y = F.silu(conv(x, w))
    return F.max_pool2d(oarlock.concat([x, y, conv(y, w), y], 1), 2)


def in_place(x, w):
    y = conv(x, w)
    earlier = y * 2
    y.add_(x).clip_(-1, 0.5)
    return earlier, y, conv(F.relu_(y), w)


@pytest.mark.parametrize(
    "forward",
    [
        squeeze_and_excite,
        dense,
        in_place,
        lambda x, w: F.relu(conv(x, w)) + x,
        lambda x, w: x + conv(x, w) + x,
        lambda x, w: conv(conv(x, w), w) + conv(x, w),
        lambda x, w: (y := conv(x, w)) + y,
        lambda x, w: F.relu6(F.relu(conv(x, w) * 9)),
        lambda x, w: F.hardtanh(F.relu(conv(x, w)), -1, 0.5),
        lambda x, w: 1 - conv(x, w).clip(max=0.25) + 3,
        lambda x, w: (F.leaky_relu(y := conv(x, w), 0.2), F.relu(y), y),
        lambda x, w: F.adaptive_avg_pool2d(conv(x, w), 1) + x,
    ],
)
def test_what_stays_in_one_network(forward):
    check_fused(forward, X, W)


@pytest.mark.parametrize(
    "shape", [[], [1], [7], [6, 1], [5, 1, 1], [5, 6, 7], [1, 5, 6, 7], [2, 1, 6, 7], [2, 5, 1, 1]]
)
def test_broadcasts(shape):
    def forward(x, w, other):
        y = conv(x, w)
        doubled = other * 2
        return doubled * (y + other), doubled

    check_fused(forward, X, W, noise(*shape))


@pytest.mark.parametrize(
    "view",
    [
        lambda x: x.transpose([0, 2, 3, 1]).contiguous().transpose([0, 3, 1, 2]),
        lambda x: x.transpose([0, 1, 3, 2]),
        lambda x: x[1:, :, ::2],
        lambda x: x[:1, :1].expand([3, 5, 6, 7]),
    ],
)
def test_strided_inputs(view):
    inputs = view(X), W.transpose([1, 0, 3, 2]), noise(10).abs()[::2]
    check_fused(lambda x, w, values: norm(conv(x, w), values, values, values) + x, *inputs)


@pytest.mark.parametrize("shape", [[5, 2, 1, 1], [1, 2, 1, 1], [2, 1, 1]])
@pytest.mark.parametrize("side", [170, 260])
def test_a_batch_of_large_images_is_run_in_parts(shape, side):
    def forward(x, w, other):
        y = conv(x, w)
        doubled = other * 2
        return F.max_pool2d(doubled * (y + x), 9), doubled

    check_fused(forward, noise(6, 2, side, side)[1:], noise(2, 2, 3, 3), noise(*shape))


def test_views_of_weights_do_not_end_a_network():
    def forward(x, w, bias):
        return conv(conv(x, w) + bias.reshape([1, 5, 1, 1]), w.transpose([1, 0, 2, 3]))

    assert check(forward, X, W, noise(5)) == ["reshape", "transpose", "fused.convolutions"]


def writes_through_a_view(x, w):
    y = conv(x, w)
    y[:, 0] = 7
    return conv(y, w), y


def writes_between(x, w):
    x, w = x.clone(), w.clone()
    y = conv(x, w)
    w.scale_(2)
    x.add_(y)
    return conv(y, w) + x


def loops(x, w):
    while x.abs().max() < 50:
        x = F.relu(conv(x, w)) + 2 * x
    return x


@pytest.mark.parametrize(
    "forward",
    [
        writes_through_a_view,
        writes_between,
        loops,
        lambda x, w: F.conv2d(y := conv(x, w), y),
        lambda x, w: F.max_pool2d(conv(x, w), 2, return_mask=True)[1].astype(x.dtype),
        lambda x, w: oarlock.concat([conv(x, w), x], 2),
        lambda x, w: F.conv2d(x.transpose([0, 2, 3, 1]), w, data_format="NHWC"),
        lambda x, w: F.conv1d(x[:, :, 0], w[:, :, 0]),
    ],
)
def test_what_ends_a_network(forward):
    ops = check(forward, X, W)
    assert "fused.convolutions" in ops


def test_an_in_place_result_is_its_target():
    def forward(x, w):
        y = conv(x, w)
        F.relu_(y)[0] = 5
        return y

    check(forward, X, W)


@pytest.mark.parametrize("mask", [X > 0, noise(2, 1, 1, 1, 1)])
def test_an_operand_that_is_no_image_ends_a_network_and_no_more(mask):
    ops = check(lambda x, w: conv(x, w) * mask, X, W)
    assert "fused.convolutions" in ops and "conv2d" not in ops


@pytest.mark.parametrize(
    "inputs",
    [[X.astype(dtype), W.astype(dtype)] for dtype in ("float64", "bfloat16")] + [[X[:0], W]],
)
def test_other_tensors_are_left_to_the_ops(inputs):
    actual, ops = run_and_list_ops(jit.to_static(conv), *inputs)
    expected = conv(*inputs)
    assert "conv2d" in ops and (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    assert bool((actual == expected).all())


def test_gradients_are_those_of_the_ops():
    gradients = []
    for forward in (squeeze_and_excite, jit.to_static(squeeze_and_excite)):
        w = noise(5, 5, 3, 3, grad=True)
        gradients.append(oarlock.grad(forward(X, w).sum(), w)[0].numpy())
    np.testing.assert_allclose(*gradients, rtol=1e-4, atol=1e-3)


@pytest.mark.parametrize(
    ("forward", "message"),
    [
        (lambda x, other: F.conv2d(other, W), "conv2d: .*channels"),
        (lambda x, other: F.max_pool2d(conv(x, W), 9), "max_pool2d: .*does not fit"),
        (lambda x, other: conv(x, W) + other, "add: .*broadcast"),
        (lambda x, other: oarlock.concat([conv(x, W), other], 1), "concat: "),
        (lambda x, other: F.adaptive_avg_pool2d(conv(x, W), 1).add_(x), "add_: .*in place"),
    ],
)
def test_errors_are_those_of_the_ops(forward, message, tmp_path):
    jit.save(jit.to_static(forward), tmp_path / "model", [jit.InputSpec([None] * 4)] * 2)
    with pytest.raises(ValueError, match=message), oarlock.no_grad():
        jit.load(tmp_path / "model")(X, noise(2, 3, 4, 4))
