"""Trains a small convolutional network on handwritten digits."""

import argparse
import sys
from collections.abc import Sequence

import oarlock
from examples import digits_training
from examples.command_line import device, positive_int
from oarlock import nn


class ConvNet(nn.Layer):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2D(1, 16, 3, padding=1),
            nn.BatchNorm2D(16),
            nn.ReLU(),
            nn.Conv2D(16, 32, 3, padding=1),
            nn.BatchNorm2D(32),
            nn.ReLU(),
            nn.MaxPool2D(2),
        )
        self.classifier = nn.Sequential(nn.Flatten(), nn.Dropout(0.25), nn.Linear(32 * 4 * 4, 10))

    def forward(self, pixels: oarlock.Tensor) -> oarlock.Tensor:
        return self.classifier(self.features(pixels.reshape([-1, 1, 8, 8])))


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="convnet", description=__doc__)
    parser.add_argument("--device", type=device, default="cpu", help="cpu, npu or npu:N")
    parser.add_argument("--epochs", type=positive_int, default=10)
    options = parser.parse_args(arguments)

    train_set, test_set = digits_training.load()
    with oarlock.device_guard(options.device):
        oarlock.seed(0)
        model = ConvNet()
        schedule = oarlock.optimizer.lr.CosineAnnealingDecay(3e-3, T_max=options.epochs)
        optimizer = oarlock.optimizer.AdamW(schedule, parameters=model.parameters())
        training = digits_training.train(
            model, optimizer, train_set, options.epochs, "convnet", after_epoch=schedule.step
        )
        accuracy = digits_training.accuracy(model.eval(), test_set)
    print(f"loss {training.loss:.6f}  held-out accuracy {accuracy:.1%}  {training.seconds:.2f} s")
    return 0


if __name__ == "__main__":
    sys.exit(main())
