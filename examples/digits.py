"""Trains a multilayer perceptron on handwritten digits, eagerly and then under to_static."""

import argparse
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import oarlock
from examples import digits_training
from examples.command_line import device, positive_int, user_path
from oarlock import jit, nn


@dataclass(frozen=True)
class Run:
    model: nn.Sequential
    loss: float
    accuracy: float
    seconds: float


def make_model() -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU(), nn.Linear(64, 10)
    )


def run(
    place: str, epochs: int, converted: bool, after_epoch: Callable[[], object] = lambda: None
) -> Run:
    """Trains a new model. Every run starts from the same weights."""
    train_set, test_set = digits_training.load()
    with oarlock.device_guard(place):
        oarlock.seed(0)
        model = make_model()
        optimizer = oarlock.optimizer.Adam(learning_rate=1e-3, parameters=model.parameters())
        forward: digits_training.Model = model
        if converted:
            forward = jit.to_static(model, input_spec=[jit.InputSpec([None, 64])])
        title = "to_static" if converted else "eager"
        training = digits_training.train(forward, optimizer, train_set, epochs, title, after_epoch)
        accuracy = digits_training.accuracy(forward, test_set)
    return Run(model, training.loss, accuracy, training.seconds)


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="digits", description=__doc__)
    parser.add_argument("--device", type=device, default="cpu", help="cpu, npu or npu:N")
    parser.add_argument("--epochs", type=positive_int, default=30)
    parser.add_argument("--save", type=user_path, metavar="PATH", help="write it with jit.save")
    options = parser.parse_args(arguments)

    plan = [(options.device, False), (options.device, True)]
    if options.device != "cpu":
        plan.insert(0, ("cpu", False))  # To compare with.
        if oarlock.npu.is_simulated():
            print(f"{options.device} is simulated, so its times say nothing about hardware.")
    for place, converted in plan:
        result = run(place, options.epochs, converted)
        print(
            f"{'to_static' if converted else 'eager':9} on {place:5}  loss {result.loss:.6f}  "
            f"held-out accuracy {result.accuracy:.1%}  {result.seconds:.2f} s"
        )
    if options.save:
        jit.save(result.model, options.save, input_spec=[jit.InputSpec([None, 64], name="images")])
        print(f"saved to {options.save}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
