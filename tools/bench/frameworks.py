"""The libraries behind one interface, each used as its own documentation recommends."""

import importlib
import io
import os
from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.typing.NDArray[Any]
Work = Callable[[], Any]  # Returns a tensor, which is compared between the libraries.

TITLES = {
    "oarlock": "oarlock",
    "torch": "PyTorch",
    "paddle": "Paddle",
    "onnxruntime": "ONNX Runtime",
    "jax": "JAX",
}
NAMES = tuple(TITLES)


def normal(shape: tuple[int, ...], seed: int = 0, dtype: str = "float32") -> Array:
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


class Framework:
    """oarlock or Paddle, which share their names. The subclasses replace what differs."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.module: Any = importlib.import_module(name)

    @property
    def version(self) -> str:
        return str(self.module.__version__)

    @property
    def functional(self) -> Any:
        return self.module.nn.functional

    @property
    def layer_class(self) -> Any:
        return self.module.nn.Layer

    def tensor(self, array: Array, *, recorded: bool = False) -> Any:
        return self.module.to_tensor(array, stop_gradient=not recorded)

    def array(self, tensor: Any) -> Array:
        # NumPy has no bfloat16.
        widened = tensor.to(self.module.float32) if tensor.dtype == self.module.bfloat16 else tensor
        return np.asarray(widened.detach().numpy())

    def sparse(self, matrix: Any) -> Any:
        return matrix.to_sparse_coo(2)

    def convert(self, function: Any) -> Any:
        return self.module.jit.to_static(function, full_graph=True)

    def without_gradients(self) -> Any:
        return self.module.no_grad()

    def inference(self, model: Any, array: Array) -> Work:
        """The quickest way that the library has to run a trained model."""
        model.eval()
        converted, inputs = self.convert(model), self.tensor(array)

        def run() -> Any:
            with self.without_gradients():
                return converted(inputs)

        return run

    def assign(self, parameter: Any, array: Array) -> None:
        parameter.set_value(array)

    def linear(self, weight: Array, bias: Array) -> Any:
        """The weight is [in, out]."""
        layer = self.module.nn.Linear(*weight.shape)
        layer.weight.set_value(weight)
        layer.bias.set_value(bias)
        return layer

    def convolution(self, inputs: int, outputs: int, size: int, **options: int) -> Any:
        return self.module.nn.Conv2D(inputs, outputs, size, bias_attr=False, **options)

    def batch_norm(self, mean: Array, variance: Array) -> Any:
        layer = self.module.nn.BatchNorm2D(len(mean))
        layer._mean.set_value(mean)
        layer._variance.set_value(variance)
        return layer

    def image_layer(self, kind: str, *arguments: int) -> Any:
        return getattr(self.module.nn, kind + "2D")(*arguments)

    def lstm(self, features: int, size: int, two_way: bool) -> Any:
        return self.module.nn.LSTM(features, size, direction="bidirect" if two_way else "forward")

    def attention(self, query: Any, key: Any, value: Any, *, causal: bool) -> Any:
        """Each is [batch, tokens, heads, size]."""
        return self.functional.scaled_dot_product_attention(query, key, value, is_causal=causal)

    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        """The functions that take a step and clear the gradients."""
        optimizer = self.module.optimizer.Adam(1e-3, parameters=model.parameters())
        return optimizer.step, optimizer.clear_grad

    def momentum(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optimizer.Momentum(1e-5, 0.9, parameters=model.parameters())
        return optimizer.step, optimizer.clear_grad


class Torch(Framework):
    @property
    def layer_class(self) -> Any:
        return self.module.nn.Module

    def tensor(self, array: Array, *, recorded: bool = False) -> Any:
        return self.module.tensor(array, requires_grad=recorded)

    def sparse(self, matrix: Any) -> Any:
        return matrix.to_sparse()

    def convert(self, function: Any) -> Any:
        return self.module.compile(function)

    def without_gradients(self) -> Any:
        return self.module.inference_mode()

    def channels_last(self, images_or_model: Any) -> Any:
        return images_or_model.to(memory_format=self.module.channels_last)

    def assign(self, parameter: Any, array: Array) -> None:
        parameter.detach().copy_(self.tensor(array))

    def linear(self, weight: Array, bias: Array) -> Any:
        layer = self.module.nn.Linear(*weight.shape)
        layer.load_state_dict({"weight": self.tensor(weight.T), "bias": self.tensor(bias)})
        return layer

    def convolution(self, inputs: int, outputs: int, size: int, **options: int) -> Any:
        return self.module.nn.Conv2d(inputs, outputs, size, bias=False, **options)

    def batch_norm(self, mean: Array, variance: Array) -> Any:
        layer = self.module.nn.BatchNorm2d(len(mean))
        self.assign(layer.running_mean, mean)
        self.assign(layer.running_var, variance)
        return layer

    def image_layer(self, kind: str, *arguments: int) -> Any:
        return getattr(self.module.nn, kind + "2d")(*arguments)

    def lstm(self, features: int, size: int, two_way: bool) -> Any:
        return self.module.nn.LSTM(features, size, batch_first=True, bidirectional=two_way)

    def attention(self, query: Any, key: Any, value: Any, *, causal: bool) -> Any:
        by_head = (part.transpose(1, 2) for part in (query, key, value))
        return super().attention(*by_head, causal=causal).transpose(1, 2)

    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optim.Adam(model.parameters(), 1e-3)
        return optimizer.step, optimizer.zero_grad

    def momentum(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optim.SGD(model.parameters(), 1e-5, 0.9)
        return optimizer.step, optimizer.zero_grad

    def as_onnx(self, model: Any, array: Array) -> bytes:
        file = io.BytesIO()
        example = (self.tensor(array),)
        self.module.onnx.export(model.eval(), example, file, input_names=["x"], dynamo=False)
        return file.getvalue()


class TorchWithFusedAdam(Torch):
    def adam(self, model: Any) -> tuple[Callable[[], None], Callable[[], None]]:
        optimizer = self.module.optim.Adam(model.parameters(), 1e-3, fused=True)
        return optimizer.step, optimizer.zero_grad


class OnnxRuntime(Torch):
    """Runs PyTorch's export of a model, with its sizes fixed and every optimisation on."""

    def __init__(self, name: str) -> None:
        super().__init__("torch")
        self.name = name
        self.runtime: Any = importlib.import_module(name)

    @property
    def version(self) -> str:
        return str(self.runtime.__version__)

    def array(self, tensor: Any) -> Array:
        return np.asarray(tensor)

    def inference(self, model: Any, array: Array) -> Work:
        options = self.runtime.SessionOptions()
        options.intra_op_num_threads = _threads()
        session = self.runtime.InferenceSession(self.as_onnx(model, array), options)
        return lambda: session.run(None, {"x": array})[0]


class Jax(Framework):
    """Has no layers: its rows are written in jax_workloads.py."""

    def __init__(self, name: str) -> None:
        # It has no thread count of its own, and uses every core that it may run on.
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: _threads()])
        super().__init__(name)
        # Handing a small step to another thread costs more than it saves.
        self.module.config.update("jax_cpu_enable_async_dispatch", False)

    def tensor(self, array: Array, *, recorded: bool = False) -> Any:
        return self.module.numpy.asarray(array)

    def array(self, tensor: Any) -> Array:
        return np.asarray(tensor)


def _threads() -> int:
    return int(os.environ["OMP_NUM_THREADS"])


def load(name: str) -> Framework:
    return {"torch": Torch, "onnxruntime": OnnxRuntime, "jax": Jax}.get(name, Framework)(name)
