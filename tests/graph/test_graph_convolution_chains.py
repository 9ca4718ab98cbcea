"""Depthwise convolutions that share a pass with the layers on either side."""

import numpy as np
import pytest

import oarlock
from oarlock import jit
from oarlock.nn import functional as F
from tests.graph.building import noise
from tests.graph.convolving import assert_close, check_fused, run_and_list_ops


@pytest.fixture
def _threads():
    before = oarlock.get_num_threads()
    yield
    oarlock.set_num_threads(before)


def weight(*shape):
    return noise(*shape, seed=sum(shape)) / np.prod(shape[1:]) ** 0.5


def inverted_residual(x, expanding, filtering, projecting, bias):
    wide = F.relu6(F.conv2d(x, expanding, bias))
    wide = F.relu6(F.conv2d(wide, filtering, bias, padding=1, groups=wide.shape[1]))
    return F.conv2d(wide, projecting) + x


def block_inputs(images=1, height=30, width=21):
    weights = weight(40, 7, 1, 1), weight(40, 1, 3, 3), weight(7, 40, 1, 1)
    return noise(images, 7, height, width), *weights, noise(40)


def random_chain(seed):
    """A function and its inputs. Most are as in real networks, and the rest have any geometry."""
    rng = np.random.default_rng(seed)
    channels, wide, filters = rng.integers([1, 2, 1], [12, 70, 40]).tolist()
    is_usual = seed % 3 > 0
    window = [3, 3] if is_usual else rng.integers(1, 6, 2).tolist()
    options = {
        "stride": rng.integers(1, 3 if is_usual else 5, 2).tolist(),
        "padding": rng.integers(0, 2 if is_usual else 5, 4).tolist(),
        "dilation": 1 if is_usual else [1, int(rng.integers(1, 3))],
        "groups": wide,
    }
    first_window, first_stride = [(1, 1), (1, 1), (3, 2), (1, 2)][rng.integers(4)]
    ending = ["none", "residual", "projection", "both"][rng.integers(4)]

    def forward(x, expanding, filtering, projecting, bias, residual=None):
        y = F.relu6(F.conv2d(x, expanding, bias, first_stride, first_window // 2))
        y = F.conv2d(y, filtering, bias, **options)
        if ending in ("projection", "both"):
            y = F.conv2d(F.relu(y), projecting)
        return y if residual is None else y + residual

    plane = (rng.integers([5, 9], [50, 140]) * first_stride).tolist()
    inputs = [
        noise(int(rng.integers(1, 4)), channels, *plane),
        weight(wide, channels, first_window, first_window),
        weight(wide, 1, *window),
        weight(filters, wide, 1, 1),
        noise(wide),
    ]
    if ending in ("residual", "both"):
        inputs.append(noise(*forward(*inputs).shape, seed=1))
    return forward, inputs


@pytest.mark.usefixtures("_threads")
@pytest.mark.parametrize("seed", range(36))
def test_any_geometry_gives_the_same_bits_on_any_number_of_threads(seed):
    forward, inputs = random_chain(seed)
    converted, results = jit.to_static(forward), set()
    for threads in (1, 2, 7):
        oarlock.set_num_threads(threads)
        results.add(run_and_list_ops(converted, *inputs)[0].numpy().tobytes())
    assert len(results) == 1
    check_fused(forward, *inputs)


@pytest.mark.parametrize(("height", "width"), [(1, 30), (2, 12), (12, 2), (30, 1), (3, 3)])
def test_images_no_larger_than_a_window(height, width):
    check_fused(inverted_residual, *block_inputs(2, height, width))


@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_what_is_not_finite_reaches_only_its_neighbours(value):
    x, *rest = block_inputs()
    x[0, 3, 0, 0] = x[0, 1, 13, 20] = x[0, 6, 29, 8] = value
    check_fused(inverted_residual, x, *rest)


@pytest.mark.parametrize("written", [1, 2, 3, 4])
def test_a_write_to_any_weight_is_seen(written):
    inputs, converted = block_inputs(), jit.to_static(inverted_residual)
    run_and_list_ops(converted, *inputs)
    inputs[written][2] = 0.25
    assert_close(run_and_list_ops(converted, *inputs)[0], inverted_residual(*inputs))


@pytest.mark.parametrize("kept", [0, 1])
def test_an_inner_result_that_is_also_returned(kept):
    def forward(x, expanding, filtering, projecting, bias):
        inner = [F.relu(F.conv2d(x, expanding, bias))]
        inner.append(F.conv2d(inner[0], filtering, groups=40))
        return F.conv2d(inner[1], projecting), inner[kept]

    check_fused(forward, *block_inputs())


def test_depthwise_and_pointwise_layers_in_turn():
    def forward(x, first, filtering, mixing):
        y = F.conv2d(x, first)
        for stride in (1, 2, 1):
            y = F.relu(F.conv2d(y, filtering, stride=stride, padding=1, groups=20))
            y = F.relu(F.conv2d(y, mixing))
        return y

    weights = weight(20, 3, 3, 3), weight(20, 1, 3, 3), weight(20, 20, 1, 1)
    check_fused(forward, noise(2, 3, 33, 27), *weights)
