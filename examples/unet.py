"""Trains a small U-Net to mark the discs, and not the squares, in made-up noisy pictures.

It also runs under Paddle: change the line that imports oarlock.
"""

import argparse
import os
import sys
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

import oarlock as paddle

SIZE = 24
Sample = tuple[NDArray[np.float32], NDArray[np.float32]]


class Pictures(paddle.io.Dataset[Sample]):
    """A picture and the mask of its disc. The square is as bright as the disc."""

    def __init__(self, count: int, seed: int) -> None:
        self.count = count
        self.seed = seed

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int) -> Sample:
        random = np.random.default_rng([self.seed, index])

        def offsets() -> NDArray[np.int64]:
            return np.indices([SIZE, SIZE]) - random.integers(4, SIZE - 4, [2, 1, 1])

        disc = np.hypot(*offsets()) < random.uniform(4, 6)
        square = np.abs(offsets()).max(0) <= random.integers(1, 3)
        picture = (disc | square) + random.normal(0, 0.2, disc.shape)
        return picture[None].astype(np.float32), disc[None].astype(np.float32)


def block(inputs: int, outputs: int) -> paddle.nn.Sequential:
    return paddle.nn.Sequential(
        paddle.nn.Conv2D(inputs, outputs, 3, padding=1),
        paddle.nn.GroupNorm(2, outputs),
        paddle.nn.Silu(),
    )


class UNet(paddle.nn.Layer):
    """One level, around the levels at half its resolution. The deepest is a plain block."""

    def __init__(self, inputs: int, width: int, depth: int) -> None:
        super().__init__()
        self.before = block(inputs, width)
        self.down = paddle.nn.MaxPool2D(2)
        self.inner: paddle.nn.Layer = (
            UNet(width, 2 * width, depth - 1) if depth > 1 else block(width, 2 * width)
        )
        self.up = paddle.nn.Conv2DTranspose(2 * width, width, 2, stride=2)
        self.after = block(2 * width, width)

    def forward(self, x: paddle.Tensor) -> paddle.Tensor:
        fine = self.before(x)
        coarse = self.up(self.inner(self.down(fine)))
        output: paddle.Tensor = self.after(paddle.concat([fine, coarse], axis=1))
        return output


class Overlap(paddle.metric.Metric):
    """The pixels that are both marked and in a disc, over those that are either."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.both = self.either = 0

    def update(self, logits: paddle.Tensor, masks: paddle.Tensor) -> None:
        marked, wanted = logits.numpy() > 0, masks.numpy() > 0
        self.both += int(np.sum(marked & wanted))
        self.either += int(np.sum(marked | wanted))

    def accumulate(self) -> float:
        return self.both / self.either

    def name(self) -> str:
        return "overlap"


def overlap(model: paddle.nn.Layer, pictures: Pictures) -> float:
    metric = Overlap()
    model.eval()
    with paddle.no_grad():
        for images, masks in paddle.io.DataLoader(pictures, batch_size=32):
            metric.update(model(images), masks)
    return metric.accumulate()


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="unet", description=__doc__)
    parser.add_argument("--epochs", type=int, default=4, help="in all, with those of --checkpoint")
    parser.add_argument("--checkpoint", help="a file to go on from, and to save to each epoch")
    options = parser.parse_args(arguments)

    paddle.seed(0)
    model = paddle.nn.Sequential(UNet(1, 4, depth=2), paddle.nn.Conv2D(4, 1, 1))
    schedule = paddle.optimizer.lr.ExponentialDecay(0.02, gamma=0.7)
    optimizer = paddle.optimizer.Adam(schedule, parameters=model.parameters())
    # `bazel run` starts a program elsewhere than where the user stands.
    start = os.environ.get("BUILD_WORKING_DIRECTORY", "")
    path = options.checkpoint and os.path.join(start, options.checkpoint)
    done = 0
    if path and os.path.exists(path):
        checkpoint: Any = paddle.load(path)
        model.set_state_dict(checkpoint["model"])
        optimizer.set_state_dict(checkpoint["optimizer"])
        done = checkpoint["epochs"]

    held_out = Pictures(64, seed=0)
    for epoch in range(done + 1, options.epochs + 1):
        model.train()
        losses = []
        for images, masks in paddle.io.DataLoader(Pictures(128, seed=epoch), batch_size=8):
            loss = paddle.nn.functional.binary_cross_entropy_with_logits(model(images), masks)
            loss.backward()
            optimizer.step()
            optimizer.clear_grad()
            losses.append(loss.item())
        schedule.step()
        print(f"epoch {epoch}  loss {np.mean(losses):.6f}  overlap {overlap(model, held_out):.1%}")
        if path:
            state = {"model": model.state_dict(), "optimizer": optimizer.state_dict()}
            paddle.save({**state, "epochs": epoch}, path)
    return 0


if __name__ == "__main__":
    sys.exit(main())
