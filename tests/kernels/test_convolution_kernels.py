"""Convolution and its gradients beside NumPy, at sizes that cross each edge of the kernels."""

from dataclasses import dataclass

import numpy as np
import pytest

import oarlock
import oarlock.nn.functional as F

# Of the largest element of a result. docs/tensors.md states those of float32.
TOLERANCES = {"float32": 1e-6, "float64": 1e-14}
WINOGRAD_TOLERANCE = 1e-5


@dataclass
class Case:
    x: tuple
    weight: tuple
    stride: tuple = (1, 1)
    padding: tuple = (0, 0, 0, 0)
    dilation: tuple = (1, 1)

    @property
    def groups(self):
        return self.x[1] // self.weight[1]

    def draw(self, dtype, mean=0):
        """x, weight, bias, and the gradient of the output."""
        random = np.random.default_rng(self.x + self.weight)
        shapes = self.x, self.weight, self.weight[:1], self.out_shape()
        return [random.normal(mean, size=shape).astype(dtype) for shape in shapes]

    def out_shape(self):
        def size(axis):
            padded = self.x[2 + axis] + sum(self.padding[2 * axis : 2 * axis + 2])
            extent = (self.weight[2 + axis] - 1) * self.dilation[axis] + 1
            return (padded - extent) // self.stride[axis] + 1

        return self.x[0], self.weight[0], size(0), size(1)

    def found(self, x, weight, bias, incoming, dtype=None):
        inputs = [
            oarlock.to_tensor(array, dtype, stop_gradient=False) for array in (x, weight, bias)
        ]
        out = F.conv2d(*inputs, self.stride, list(self.padding), self.dilation, self.groups)
        gradients = oarlock.grad([out], inputs[:2], [oarlock.to_tensor(incoming, dtype)])
        return [tensor.numpy() for tensor in (out, *gradients)]

    def wanted(self, *arrays):
        """The output and the gradients of x and weight, in float64, one tap at a time."""
        x, weight, bias, incoming = (array.astype("float64") for array in arrays)
        batch, _, height, width = incoming.shape
        top, bottom, left, right = self.padding
        x = np.pad(x, [(0, 0), (0, 0), (top, bottom), (left, right)])
        x = x.reshape(batch, self.groups, -1, *x.shape[2:])
        weight = weight.reshape(self.groups, -1, *weight.shape[1:])
        incoming = incoming.reshape(batch, self.groups, -1, height * width)
        out, x_grad, weight_grad = map(np.zeros_like, (incoming, x, weight))
        for down, across in np.ndindex(self.weight[2:]):
            rows = np.arange(height)[:, None] * self.stride[0] + down * self.dilation[0]
            columns = np.arange(width) * self.stride[1] + across * self.dilation[1]
            seen, tap = x[..., rows, columns], weight[..., down, across].copy()
            flat = np.ascontiguousarray(seen).reshape(*seen.shape[:3], -1)
            out += tap @ flat
            x_grad[..., rows, columns] += (tap.swapaxes(1, 2) @ incoming).reshape(seen.shape)
            weight_grad[..., down, across] = (incoming @ flat.swapaxes(2, 3)).sum(0)
        x_grad = x_grad[..., top : top + self.x[2], left : left + self.x[3]]
        out = out.reshape(self.out_shape()) + bias[:, None, None]
        return out, x_grad.reshape(self.x), weight_grad.reshape(self.weight)

    def check(self, dtype, tolerance, mean=0):
        arrays = self.draw(dtype, mean)
        results = zip(self.found(*arrays), self.wanted(*arrays), strict=True)
        for name, (found, wanted) in zip(("out", "x_grad", "weight_grad"), results, strict=True):
            limit = tolerance * np.abs(wanted).max()
            np.testing.assert_allclose(found, wanted, 0, limit, err_msg=f"{name} of {self}")


ONE = (1, 1, 1, 1)

DIRECT = {
    "stem": Case((3, 3, 45, 41), (20, 3, 7, 7), (2, 2), (3, 3, 3, 3)),
    "pointwise": Case((5, 27, 19, 23), (41, 27, 1, 1)),
    "deep pointwise": Case((7, 530, 2, 2), (150, 530, 1, 1)),
    "one pixel": Case((9, 35, 1, 1), (19, 35, 1, 1)),
    "shortcut": Case((3, 18, 9, 8), (33, 18, 1, 1), (2, 2)),
    "mostly padding": Case((13, 70, 2, 2), (37, 70, 3, 3), padding=ONE),
    "strided": Case((5, 33, 13, 12), (17, 33, 3, 3), (2, 2), ONE),
    "long row": Case((2, 5, 1, 1500), (9, 5, 1, 9), (1, 2), (0, 0, 4, 7), (1, 3)),
    "wide image": Case((1, 2, 11, 300), (3, 2, 3, 3), padding=ONE),
    "more taps than a block": Case((2, 2, 20, 25), (5, 2, 17, 19), padding=(8, 8, 9, 9)),
    "groups": Case((3, 15, 9, 9), (57, 5, 3, 2), padding=(1, 0, 2, 1)),
    "multiplier": Case((2, 6, 9, 9), (12, 1, 3, 3), padding=ONE),
    "depthwise": Case((5, 43, 21, 35), (43, 1, 3, 3), padding=ONE),
    "strided depthwise": Case((3, 150, 7, 150), (150, 1, 5, 3), (2, 2), (2, 2, 1, 1)),
    "small depthwise": Case((70, 24, 2, 2), (24, 1, 3, 3), padding=ONE),
    "patches of only padding": Case((1, 3, 2, 2), (3, 1, 2, 2), padding=(40, 40, 90, 90)),
    "planes of a page": Case((2, 50, 32, 32), (67, 50, 3, 2), (2, 2), (1, 0, 0, 1)),
    "wide planes of a page": Case((1, 130, 4, 256), (130, 65, 2, 2), padding=(6, 5, 0, 1)),
    "pointwise planes of a page": Case((1, 300, 32, 32), (64, 300, 1, 1)),
    "planes of a page that share a patch": Case((3, 48, 4, 256), (64, 48, 4, 1), (1, 2)),
}

WINOGRAD = {
    "whole tiles": Case((5, 64, 16, 16), (64, 64, 3, 3), padding=ONE),
    "odd": Case((3, 83, 13, 19), (37, 83, 3, 3), padding=ONE),
    "one tile each": Case((16, 256, 4, 4), (280, 256, 3, 3), padding=ONE),
    "wide, unpadded": Case((1, 17, 22, 130), (24, 17, 3, 3)),
    "uneven padding": Case((2, 32, 30, 30), (32, 32, 3, 3), padding=(0, 5, 7, 2)),
    "groups": Case((4, 60, 12, 12), (75, 20, 3, 3), padding=ONE),
}


@pytest.mark.parametrize("dtype", TOLERANCES)
@pytest.mark.parametrize("name", DIRECT)
def test_direct_sums(name, dtype):
    DIRECT[name].check(dtype, TOLERANCES[dtype])


@pytest.mark.parametrize(
    "case",
    [
        *(DIRECT[name] for name in ("shortcut", "strided", "strided depthwise", "stem")),
        Case((2, 34, 14, 17), (6, 17, 2, 3), (3, 2), (4, 0, 1, 5), (2, 3)),
        Case((1, 64, 64, 64), (48, 64, 2, 2), (2, 2)),
    ],
)
def test_a_strided_transposed_convolution_is_the_gradient_of_the_input(case):
    x, weight, bias, incoming = case.draw("float32")
    out, x_grad, weight_grad = case.wanted(x, weight, 0 * bias, incoming)
    shift = np.arange(case.x[1], dtype="float32") / case.x[1]
    inputs = [oarlock.to_tensor(array, stop_gradient=False) for array in (incoming, weight, shift)]
    options = {"dilation": case.dilation, "groups": case.groups, "output_size": case.x[2:]}
    result = F.conv2d_transpose(*inputs, case.stride, list(case.padding), **options)
    results = result, *oarlock.grad([result], inputs, [oarlock.to_tensor(x)])
    expected = x_grad + shift[:, None, None], out, weight_grad, x.sum((0, 2, 3), "float64")
    for found, wanted in zip(results, expected, strict=True):
        limit = TOLERANCES["float32"] * np.abs(wanted).max()
        np.testing.assert_allclose(found.numpy(), wanted, 0, limit)


@pytest.mark.parametrize("seed", range(4))
def test_any_geometry(seed):
    random = np.random.default_rng(seed)

    def draw(low, high, count):
        return tuple(random.integers(low, high + 1, count).tolist())

    for _ in range(60):
        batch, groups, channels, filters = draw(1, 3, 4)
        x = (batch, groups * channels, *draw(1, 24, 2))
        weight = (groups * filters, channels, *draw(1, 5, 2))
        case = Case(x, weight, draw(1, 4, 2), draw(0, 5, 4), draw(1, 4, 2))
        if min(case.out_shape()) > 0:
            case.check("float64", TOLERANCES["float64"])


@pytest.mark.parametrize("mean", [0, 3])
@pytest.mark.parametrize("name", WINOGRAD)
def test_winograd_is_within_its_tolerance(name, mean):
    WINOGRAD[name].check("float32", WINOGRAD_TOLERANCE, mean)


def test_float64_is_summed_directly():
    case = WINOGRAD["odd"]
    whole = [np.round(array * 4) for array in case.draw("float64")]
    for found, wanted in zip(case.found(*whole), case.wanted(*whole), strict=True):
        np.testing.assert_array_equal(found, wanted)


@pytest.mark.parametrize("value", [np.inf, np.nan])
def test_what_is_not_finite_reaches_only_its_own_windows(value):
    case = WINOGRAD["odd"]
    x, weight, bias, incoming = case.draw("float32")
    x[1, 80, 5, 6] = incoming[2, 36, 7, 9] = value
    with np.errstate(invalid="ignore"):
        results = case.wanted(x, weight, bias, incoming)
    for found, wanted in zip(case.found(x, weight, bias, incoming), results, strict=True):
        assert 0 < np.isfinite(wanted).mean() < 1
        np.testing.assert_allclose(found, wanted, rtol=0, atol=1e-3)


@pytest.mark.parametrize(
    "case",
    [*(DIRECT[name] for name in ("pointwise", "deep pointwise", "depthwise")), WINOGRAD["odd"]],
)
def test_results_do_not_depend_on_the_thread_count(case):
    arrays, threads = case.draw("float32"), oarlock.get_num_threads()
    try:
        oarlock.set_num_threads(1)
        alone = case.found(*arrays)
        oarlock.set_num_threads(5)
        shared = case.found(*arrays)
    finally:
        oarlock.set_num_threads(threads)
    for one, many in zip(alone, shared, strict=True):
        np.testing.assert_array_equal(one, many)


def test_a_large_batch_of_halves_is_widened_in_parts():
    case = Case((5, 8, 200, 200), (2, 8, 2, 2), (2, 2))
    arrays = case.draw("float16")
    for found, wanted in zip(case.found(*arrays), case.wanted(*arrays), strict=True):
        np.testing.assert_allclose(found, wanted, rtol=2**-10, atol=1e-3)
