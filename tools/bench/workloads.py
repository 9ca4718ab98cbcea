"""The work that is measured. Each function returns a builder, which sets it up for one library."""

import tempfile
import timeit
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from tools.bench import jax_workloads, models
from tools.bench.frameworks import Framework, Torch, TorchWithFusedAdam, Work, normal

Builder = Callable[[Framework], Work]
Shape = tuple[int, ...]

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
GPT2 = "distilbert/distilgpt2"
NEW_TOKENS = 32


def _pair(library: Framework, x: Shape, y: Shape, dtype: str, transposed: bool) -> tuple[Any, Any]:
    right = library.tensor(normal(y, 1, dtype))
    return library.tensor(normal(x, 0, dtype)), right.t() if transposed else right


def add(x: Shape, y: Shape, *, recorded: bool = False, transposed: bool = False) -> Builder:
    def build(library: Framework) -> Work:
        a = library.tensor(normal(x), recorded=recorded)
        b = library.tensor(normal(y, 1), recorded=recorded)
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
        x = library.tensor(normal(shape, dtype=dtype))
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
        if library.name == "jax":
            return jax_workloads.chain(library.module, a, b)
        function = library.convert(formula) if converted else formula
        return lambda: function(a, b)

    return build


def _step(
    library: Framework,
    forward: Callable[[Any], Any],
    optimizer: tuple[Callable[[], None], Callable[[], None]],
) -> Callable[[Any, Any], Any]:
    update, clear = optimizer
    cross_entropy = library.functional.cross_entropy

    def step(inputs: Any, labels: Any) -> Any:
        loss = cross_entropy(forward(inputs), labels)
        loss.backward()
        update()
        clear()
        return loss

    return step


def _converted_if_ours(library: Framework, step: Callable[[Any, Any], Any]) -> Any:
    return library.convert(step) if library.name == "oarlock" else step


def perceptron_step(
    sizes: Sequence[int], batch: int, *, converted: bool = False, fused_adam: bool = False
) -> Builder:
    """With `converted`, oarlock and JAX compile the whole step, and the others the model."""

    def build(library: Framework) -> Work:
        inputs = library.tensor(normal((batch, sizes[0])))
        labels = library.tensor(np.arange(batch) % sizes[-1])
        if library.name == "jax":
            weights = models.perceptron_weights(sizes)
            return jax_workloads.perceptron_step(library.module, weights, inputs, labels)
        if fused_adam and library.name == "torch":
            library = TorchWithFusedAdam(library.name)
        model = models.perceptron(library, sizes)
        forward = library.convert(model) if converted and library.name != "oarlock" else model
        step = _step(library, forward, library.adam(model))
        step = _converted_if_ours(library, step) if converted else step
        return lambda: step(inputs, labels)

    return build


def inference(model: models.Model, shape: Shape) -> Builder:
    return lambda library: library.inference(model(library), normal(shape))


def imported_inference(model: models.Model, shape: Shape) -> Builder:
    """oarlock runs the file that ONNX Runtime does."""

    def build(library: Framework) -> Work:
        if isinstance(library, Torch):
            return inference(model, shape)(library)
        torch = Torch("torch")
        with tempfile.NamedTemporaryFile() as file:
            file.write(torch.as_onnx(model(torch), normal(shape)))
            file.flush()
            return library.inference(library.module.onnx.load(file.name), normal(shape))

    return build


def convnet_step(make: models.Model, shape: Shape) -> Builder:
    """PyTorch gets whichever memory format is the quicker for it."""

    def build_in(library: Framework, layout: Callable[[Any], Any]) -> Work:
        model = layout(make(library))
        inputs, labels = layout(library.tensor(normal(shape))), library.tensor(np.arange(shape[0]))
        step = _converted_if_ours(library, _step(library, model, library.momentum(model)))
        return lambda: step(inputs, labels)

    def as_it_is(given: Any) -> Any:
        return given

    def build(library: Framework) -> Work:
        if not isinstance(library, Torch):
            return build_in(library, as_it_is)

        def seconds(layout: Callable[[Any], Any]) -> float:
            return min(timeit.repeat(build_in(library, layout), number=1, repeat=3))

        return build_in(library, min((as_it_is, library.channels_last), key=seconds))

    return build


def gpt_step(batch: int, tokens: int) -> Builder:
    def build(library: Framework) -> Work:
        text = np.random.default_rng(0).integers(0, models.VOCABULARY, (batch, tokens + 1))
        ids, labels = library.tensor(text[:, :-1].copy()), library.tensor(text[:, 1:].flatten())
        model = models.gpt(library)
        step = _converted_if_ours(library, _step(library, model, library.adam(model)))
        return lambda: step(ids, labels)

    return build


def lstm_cell_step(width: int, batch: int, steps: int) -> Builder:
    def build(library: Framework) -> Work:
        inputs = library.tensor(normal((steps, batch, width)))
        labels = library.tensor(np.arange(batch) % width)
        model = models.lstm_cell(library, width)
        step = _converted_if_ours(library, _step(library, model, library.adam(model)))
        return lambda: step(inputs, labels)

    return build


def lstm_step(
    features: int, size: int, batch: int, steps: int, *, two_way: bool = False
) -> Builder:
    """One layer, whose mean output along the sequence is taken as the classes' scores."""

    def build(library: Framework) -> Work:
        model = library.lstm(features, size, two_way)
        for seed, parameter in enumerate(model.parameters()):
            library.assign(parameter, normal(tuple(parameter.shape), seed) * size**-0.5)
        inputs = library.tensor(normal((batch, steps, features)))
        labels = library.tensor(np.arange(batch) % size)
        step = _step(library, lambda x: model(x)[0].mean(1), library.adam(model))
        return lambda: step(inputs, labels)

    return build


def _without_gradients(library: Framework, work: Work) -> Work:
    def run() -> Any:
        with library.without_gradients():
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
