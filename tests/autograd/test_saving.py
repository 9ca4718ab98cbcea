"""A tensor is saved only if a gradient that is wanted reads it."""

import gc
import itertools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from gradient_tools import assert_values, leaf

import oarlock
from oarlock import _C, _ops, nn
from oarlock.nn import functional as F

pytestmark = pytest.mark.filterwarnings("ignore:.*falls back to the CPU")


class Reads(NamedTuple):
    function: Callable
    shapes: dict
    read_for: dict  # For each argument, those whose elements its gradient needs.


def batch_norm(training):
    def function(x, weight, bias):
        statistics = oarlock.zeros([3]), oarlock.ones([3])
        return _ops.batch_norm(x, *statistics, weight, bias, training)[0]

    return function


def fused_linear(activation):
    return lambda **tensors: F.fused_linear_activation(**tensors, activation=activation)


PAIR = {"x": [2, 3], "y": [3]}
LINEAR = {"x": [4, 2, 3], "weight": [3, 2], "bias": [2]}
NORM = {"x": [4, 3], "weight": [3], "bias": [3]}
CROSSED = {"x": {"y"}, "y": {"x"}}
AFFINE = {"x": {"weight"}, "weight": {"x"}, "bias": set()}
NORMALISED = AFFINE | {"x": {"x", "weight"}}
ATTENTION = dict.fromkeys(["query", "key", "value"], (1, 3, 2, 2))
OPS = {
    "multiply": Reads(oarlock.multiply, PAIR, CROSSED),
    "divide": Reads(oarlock.divide, PAIR, {"x": {"y"}, "y": {"x", "y"}}),
    "matmul": Reads(oarlock.matmul, {"x": [4, 2, 3], "y": [3, 2]}, CROSSED),
    "matmul of vectors": Reads(oarlock.matmul, {"x": [3], "y": [3]}, CROSSED),
    "linear": Reads(F.linear, LINEAR, AFFINE),
    "fused relu": Reads(fused_linear("relu"), LINEAR, AFFINE),
    "fused gelu": Reads(fused_linear("gelu"), LINEAR, {name: set(LINEAR) for name in LINEAR}),
    "conv2d": Reads(F.conv2d, {"x": [1, 2, 3, 3], "weight": [2, 2, 2, 2], "bias": [2]}, AFFINE),
    "embedding": Reads(
        lambda weight: F.embedding(oarlock.to_tensor([1, 0]), weight),
        {"weight": [3, 2]},
        {"weight": set()},
    ),
    "layer_norm": Reads(
        lambda x, weight, bias: F.layer_norm(x, [3], weight, bias), NORM, NORMALISED
    ),
    "batch_norm in training": Reads(batch_norm(training=True), NORM, NORMALISED),
    "batch_norm in evaluation": Reads(batch_norm(training=False), NORM, AFFINE),
    "attention": Reads(
        F.fused_attention,
        ATTENTION,
        {"query": set(ATTENTION), "key": set(ATTENTION), "value": {"query", "key"}},
    ),
}


def tensors_for(op, wanted):
    generator = np.random.default_rng(0)
    return {
        name: oarlock.to_tensor(
            generator.uniform(1, 2, shape), "float32", stop_gradient=name not in wanted
        )
        for name, shape in op.shapes.items()
    }


def gradients(out, tensors, wanted, create_graph=False):
    weights = oarlock.arange(float(out.size)).reshape(out.shape) + 1
    return oarlock.grad(out, [tensors[name] for name in wanted], weights, create_graph=create_graph)


@pytest.mark.parametrize("create_graph", [False, True])
@pytest.mark.parametrize("device", ["cpu", "npu"])
@pytest.mark.parametrize("op", OPS.values(), ids=OPS)
def test_only_what_a_wanted_gradient_reads_must_stay_unchanged(op, device, create_graph):
    names = list(op.shapes)
    subsets = [c for n in range(len(names)) for c in itertools.combinations(names, n + 1)]
    with oarlock.device_guard(device):
        tensors = tensors_for(op, names)
        every = dict(zip(names, gradients(op.function(**tensors), tensors, names), strict=True))
        for wanted, overwritten in itertools.product(subsets, names):
            tensors = tensors_for(op, wanted)
            out = op.function(**tensors)
            tensors[overwritten].detach().zero_()
            if any(overwritten in op.read_for[name] for name in wanted):
                with pytest.raises(RuntimeError, match="overwritten in place"):
                    gradients(out, tensors, wanted, create_graph)
                continue
            found = gradients(out, tensors, wanted, create_graph)
            for name, gradient in zip(wanted, found, strict=True):
                np.testing.assert_allclose(gradient.numpy(), every[name].numpy(), 1e-4, 1e-4)


def test_part_of_a_tensor_is_scaled_by_assignment():
    x = leaf([[1.0, 2.0], [3.0, 4.0]])
    y = x + 0
    y[:, 1] *= 3
    y[0] /= 2
    y.sum().backward()
    assert_values(x.grad, [[0.5, 1.5], [1.0, 3.0]])


@pytest.mark.parametrize("convert", [lambda layer: layer, oarlock.jit.to_static])
def test_frozen_layers_keep_no_activations(convert):
    frozen = nn.Sequential(
        nn.Conv2D(4, 4, 3, padding=1), nn.BatchNorm2D(4), nn.Linear(64, 64), nn.Linear(64, 64)
    )
    frozen.eval()
    for parameter in frozen.parameters():
        parameter.stop_gradient = True
    forward, x = convert(frozen), leaf(np.ones((8, 4, 64, 64)), "float32")
    forward(x)
    gc.collect()
    start = _C.host_memory_stats()["in_use"]
    total = forward(x).sum()
    assert _C.host_memory_stats()["in_use"] - start < x.size * x.element_size() / 2
    total.backward()
    assert x.grad.shape == x.shape
