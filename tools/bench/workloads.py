"""The work that is measured. Each function returns a builder, which sets it up for one library."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from tools.bench.frameworks import Array, Framework, TorchWithFusedAdam

Work = Callable[[], Any]  # Returns a tensor, which is compared between the libraries.
Builder = Callable[[Framework], Work]
Shape = tuple[int, ...]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GPT2 = "distilbert/distilgpt2"
NEW_TOKENS = 32


def _normal(shape: Shape, seed: int = 0, dtype: str = "float32") -> Array:
    return np.random.default_rng(seed).standard_normal(shape).astype(dtype)


def _pair(library: Framework, x: Shape, y: Shape, dtype: str, transposed: bool) -> tuple[Any, Any]:
    right = library.tensor(_normal(y, 1, dtype))
    return library.tensor(_normal(x, 0, dtype)), right.t() if transposed else right


def add(x: Shape, y: Shape, *, recorded: bool = False, transposed: bool = False) -> Builder:
    def build(library: Framework) -> Work:
        a = library.tensor(_normal(x), recorded=recorded)
        b = library.tensor(_normal(y, 1), recorded=recorded)
        b = b.t() if transposed else b
        return lambda: a + b

    return build


def matmul(x: Shape, y: Shape, dtype: str = "float32", *, transposed: bool = False) -> Builder:
    def build(library: Framework) -> Work:
        a, b = _pair(library, x, y, dtype, transposed)
        return lambda: a @ b

    return build


def operator(name: str, shape: Shape, dtype: str = "float32", transposed: bool = False) -> Builder:
    def build(library: Framework) -> Work:
        x = library.tensor(_normal(shape, dtype=dtype))
        x = x.t() if transposed else x
        size = x.shape[-1]
        weight, bias = _pair(library, (size,), (size,), dtype, False)
        functional = library.functional
        return {
            "gelu": lambda: functional.gelu(x),
            "softmax": lambda: functional.softmax(x, -1),
            "layer_norm": lambda: functional.layer_norm(x, [size], weight, bias),
            "sum(0)": lambda: x.sum(0),
            "sum()": lambda: x.sum(),
        }[name]

    return build


def chain(shape: Shape, dtype: str = "float32", *, converted: bool = False) -> Builder:
    def build(library: Framework) -> Work:
        def formula(x: Any, y: Any) -> Any:
            return (x * y + 1).tanh() * x - y * 0.5

        a, b = _pair(library, shape, shape, dtype, False)
        function = library.convert(formula) if converted else formula
        return lambda: function(a, b)

    return build


def training_step(
    sizes: Sequence[int], batch: int, *, converted: bool = False, fused_adam: bool = False
) -> Builder:
    def build(library: Framework) -> Work:
        if fused_adam and library.name == "torch":
            library = TorchWithFusedAdam(library.name)
        layers = [
            (_normal((m, n), m) * m**-0.5, np.zeros(n, "float32")) for m, n in pairwise(sizes)
        ]
        model = library.perceptron(layers)
        update, clear = library.adam(model)
        forward = library.convert(model) if converted else model
        inputs = library.tensor(_normal((batch, sizes[0])))
        labels = library.tensor(np.arange(batch) % sizes[-1])
        cross_entropy = library.functional.cross_entropy

        def step() -> Any:
            loss = cross_entropy(forward(inputs), labels)
            loss.backward()
            update()
            clear()
            return loss

        return step

    return build


def lstm_step(
    features: int, size: int, batch: int, steps: int, *, two_way: bool = False
) -> Builder:
    """One layer, whose mean output along the sequence is taken as the classes' scores."""

    def build(library: Framework) -> Work:
        model = library.lstm(features, size, two_way)
        for seed, parameter in enumerate(model.parameters()):
            library.assign(parameter, _normal(tuple(parameter.shape), seed) * size**-0.5)
        update, clear = library.adam(model)
        inputs = library.tensor(_normal((batch, steps, features)))
        labels = library.tensor(np.arange(batch) % size)

        def step() -> Any:
            loss = library.functional.cross_entropy(model(inputs)[0].mean(1), labels)
            loss.backward()
            update()
            clear()
            return loss

        return step

    return build


def _without_gradients(library: Framework, work: Work) -> Work:
    guard = library.module.inference_mode if library.name == "torch" else library.module.no_grad

    def run() -> Any:
        with guard():
            return work()

    return run


def minilm(library: Framework) -> Work:
    ids = library.tensor(np.random.default_rng(0).integers(1000, 20000, (8, 64)))
    mask = library.tensor(np.ones((8, 64), "int64"))
    if library.name == "torch":
        from transformers import AutoModel

        model = AutoModel.from_pretrained(MINILM, add_pooling_layer=False).eval()
        return _without_gradients(library, lambda: model(ids, mask).last_hidden_state)

    from examples.minilm import load_encoder
    from examples.pretrained import find_model

    encoder = load_encoder(find_model(MINILM))
    return _without_gradients(library, lambda: encoder.tokens(ids, mask))


def distilgpt2(library: Framework) -> Work:
    prompt = library.tensor(np.array([464, 5462, 5752, 276, 1973, 262, 13546, 290]))
    if library.name == "torch":
        from transformers import AutoModelForCausalLM

        model = AutoModelForCausalLM.from_pretrained(GPT2).eval()
        options = {"max_new_tokens": NEW_TOKENS, "do_sample": False, "pad_token_id": 50256}
        return _without_gradients(
            library, lambda: model.generate(prompt[None], **options)[0, len(prompt) :]
        )

    from examples.gpt2 import load_decoder
    from examples.pretrained import find_model

    decode = library.convert(load_decoder(find_model(GPT2)))
    limit = library.tensor(np.array(NEW_TOKENS))
    return lambda: decode(prompt, limit)
