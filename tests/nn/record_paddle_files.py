"""Writes the samples in data/paddle with Paddle 3.3.1. Run by hand, from the repository's root."""

from pathlib import Path
from unittest import mock

import numpy as np
import paddle
from paddle.framework import io_utils

FOLDER = Path("tests/nn/data/paddle")


def save(value, name, **options):
    paddle.save(value, str(FOLDER / name), **options)


class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.unused = paddle.nn.Linear(2, 2)
        self.first = paddle.nn.Linear(2, 2)
        self.second = paddle.nn.Linear(2, 2)

    def forward(self, x):
        return self.second(self.first(x).tanh())


def train(model, optimizer, schedule):
    for _ in range(3):
        model(paddle.to_tensor([[1.0, 2.0], [-1.0, 0.5]])).square().sum().backward()
        optimizer.step()
        optimizer.clear_grad()
        schedule.step()


paddle.seed(0)
for kind in ("SGD", "Momentum", "Adam", "AdamW"):
    model, schedule = Net(), paddle.optimizer.lr.ExponentialDecay(0.05, 0.9)
    optimizer = getattr(paddle.optimizer, kind)(schedule, parameters=model.parameters())
    train(model, optimizer, schedule)
    save(model.state_dict(), f"{kind}.pdparams")
    save(optimizer.state_dict(), f"{kind}.pdopt")
    train(model, optimizer, schedule)
    save(model.state_dict(), f"{kind}_later.pdparams")

grid = paddle.arange(6).reshape([2, 3])
names = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64".split()
nested = {
    "dtypes": {name: grid.astype(name) for name in names},
    "shapes": [grid.t(), grid[1, 1], grid[:0]],
    "pair": ("label", grid),
    "dense": grid.value().get_tensor(),
    "notes": {"epoch": 3, "loss": np.float32(0.5), (1, "größe"): [None, True, 2**70, {4}]},
}
for protocol in (2, 3, 4):
    save(nested, f"nested_{protocol}.pdparams", protocol=protocol)

# Paddle splits at a GiB, and the first `int` that it calls gives that limit in elements.
with mock.patch.object(io_utils, "int", lambda size: min(int(size), 4), create=True):
    save({"big": grid.astype("bfloat16"), "small": grid[0]}, "split.pdparams", protocol=2)
