"""The three libraries behind one interface, each used as its own documentation recommends."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

Array = np.typing.NDArray[Any]
Layers = Sequence[tuple[Array, Array]]  # The weight, [in, out], and the bias of each.

NAMES = ("oarlock", "torch", "paddle")


class Framework:
    """oarlock or Paddle, which share their names. `Torch` replaces what differs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.module: Any = importlib.import_module(name)
        self.functional: Any = self.module.nn.functional

    def tensor(self, array: Array, *, recorded: bool = False) -> Any:
        return self.module.to_tensor(array, stop_gradient=not recorded)

    def array(self, tensor: Any) -> Array:
        return np.asarray(tensor.numpy())

    def convert(self, function: Any) -> Any:
        return self.module.jit.to_static(function, full_graph=True)

    def linear(self, weight: Array, bias: Array) -> Any:
        layer = self.module.nn.Linear(*weight.shape)
        layer.weight.set_value(weight)
        layer.bias.set_value(bias)
        return layer

    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        """The functions that take a step and clear the gradients."""
        optimizer = self.module.optimizer.Adam(1e-3, parameters=model.parameters())
        return optimizer.step, optimizer.clear_grad

    def assign(self, parameter: Any, array: Array) -> None:
        parameter.set_value(array)

    def lstm(self, features: int, size: int, two_way: bool) -> Any:
        return self.module.nn.LSTM(features, size, direction="bidirect" if two_way else "forward")

    def perceptron(self, layers: Layers) -> Any:
        nn = self.module.nn
        parts = [part for layer in layers for part in (self.linear(*layer), nn.ReLU())]
        return nn.Sequential(*parts[:-1])


class Torch(Framework):
    def tensor(self, array: Array, *, recorded: bool = False) -> Any:
        return self.module.tensor(array, requires_grad=recorded)

    def array(self, tensor: Any) -> Array:
        return np.asarray(tensor.detach().numpy())

    def convert(self, function: Any) -> Any:
        return self.module.compile(function)

    def linear(self, weight: Array, bias: Array) -> Any:
        layer = self.module.nn.Linear(*weight.shape)
        layer.load_state_dict({"weight": self.tensor(weight.T), "bias": self.tensor(bias)})
        return layer

    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optim.Adam(model.parameters(), 1e-3)
        return optimizer.step, optimizer.zero_grad

    def assign(self, parameter: Any, array: Array) -> None:
        parameter.detach().copy_(self.tensor(array))

    def lstm(self, features: int, size: int, two_way: bool) -> Any:
        return self.module.nn.LSTM(features, size, batch_first=True, bidirectional=two_way)


class TorchWithFusedAdam(Torch):
    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optim.Adam(model.parameters(), 1e-3, fused=True)
        return optimizer.step, optimizer.zero_grad


def load(name: str) -> Framework:
    return Torch(name) if name == "torch" else Framework(name)
