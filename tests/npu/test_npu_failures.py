"""Each driver call of each kind of kernel, and of its gradient, is made to fail in turn."""

import itertools

import numpy as np
import pytest

import oarlock
from oarlock import _ops, nn, npu
from oarlock.nn import functional as F


def update(x, ids):
    (grad,) = (clipped for _, clipped in nn.ClipGradByGlobalNorm(1)([(x, x.detach())]))
    _ops.check_finite_and_unscale_([grad], oarlock.full([], 2.0))
    _ops.adamw_([x.detach().clone()], [grad], [grad.clone()], [grad.abs()], 1, 0.1)
    return x


# Each takes a [2, 2, 2, 2] tensor, and two indices that the host does not know.
PATHS = {
    "numbers and a formula": lambda x, ids: F.leaky_relu(1 - x.astype("float16") * 0.1),
    "a tensor list": lambda x, ids: oarlock.concat([x, x]),
    "indexing": lambda x, ids: x[:, ids],
    "writing": lambda x, ids: oarlock.scatter(x, ids, x),
    "embedding": lambda x, ids: F.embedding(ids, x.flatten(1), padding_idx=0),
    "sorting": lambda x, ids: x.topk(1)[0].cumsum(0),
    "dropout": lambda x, ids: F.dropout(x),
    "convolution": lambda x, ids: F.conv2d(x, x, padding="SAME"),
    "pooling": lambda x, ids: F.max_pool2d(x, 2) + F.avg_pool2d(x, 2),
    "batch norm": lambda x, ids: F.batch_norm(
        x, oarlock.zeros([2]), oarlock.ones([2]), training=True
    ),
    "rms norm": lambda x, ids: F.rms_norm(x, [2], oarlock.ones([2]))[0],
    "flash attention": lambda x, ids: F.scaled_dot_product_attention(x, x, x, is_causal=True),
    "cross entropy": lambda x, ids: F.cross_entropy(x.flatten(1), ids),
    "an update": update,
}


@pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)
def test_each_driver_call_fails_cleanly_in_turn(path, simulator):
    values = np.linspace(-1, 1, 16, dtype="float32").reshape([2] * 4)
    x = oarlock.to_tensor(values, place="npu:0", stop_gradient=False)
    ids = oarlock.to_tensor([1, 0], place="npu:0") + 0

    def gradient():
        oarlock.seed(0)
        with oarlock.device_guard("npu:0"):
            return oarlock.grad(path(x, ids).sum(), x)[0].tolist()

    def settle():
        npu.synchronize(0)
        counts = [simulator.count(kind) for kind in ("descriptors", "executors")]
        return counts, npu.memory_stats(0)["allocation.all.current"]

    expected, before = gradient(), settle()
    for nth in itertools.count(1):
        raised = ""
        simulator.fail("*", nth)
        try:
            found = gradient()
        except npu.DriverError as error:
            raised = error.call
        injected = simulator.failed_function()
        simulator.fail("*", 0)
        assert raised == injected, nth
        assert settle() == before, (nth, injected)
        if not injected:
            break
    assert (nth > 50, found) == (True, expected)
