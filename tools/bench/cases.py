"""The rows of the table."""

import math
from dataclasses import dataclass
from enum import Enum

from tools.bench import models, sweep
from tools.bench import workloads as w

EAGER = ("oarlock", "torch", "paddle")
WITH_TORCH = ("oarlock", "torch")
WITH_ONNX_RUNTIME = ("oarlock", "onnxruntime")
WITH_JAX = ("oarlock", "jax")
COMPILERS = (*EAGER, "jax")


class Measure(Enum):
    STEADY = "the time of a call, once warm"
    FIRST_CALL = "the time of the first call, in a new process"
    IMPORT = "the time of a process that imports the library and makes a tensor from data"
    PEAK_MEMORY = "the most memory that a new process has had resident"
    ADDED_MEMORY = "the same, less what was resident once the library was imported"

    @property
    def is_memory(self) -> bool:
        return self in (Measure.PEAK_MEMORY, Measure.ADDED_MEMORY)


@dataclass(frozen=True)
class Case:
    name: str
    build: w.Builder | None
    libraries: tuple[str, ...] = EAGER
    measure: Measure = Measure.STEADY
    sample_seconds: float = 0.08
    tolerance: float = 1e-3  # As a share of the result's largest value.


SQUARE = (1024, 1024)
ODD = (1021, 1031)
TALL = (10240, 1024)
SMALL_WIDTHS = (64, 128, 64, 10)
SMALL = (SMALL_WIDTHS, 32)
ODD_MLP = ((61, 127, 67, 10), 29)
LARGE = ((512, 1024, 512, 10), 256)
OPERATORS = ("gelu", "softmax", "layer_norm", "sum(0)")


def _inference(name: str, model: models.Model, shape: w.Shape) -> Case:
    size = " x ".join(map(str, shape))
    return Case(f"{name} inference, {size}", w.inference(model, shape), WITH_ONNX_RUNTIME)


def _convnet_step(name: str, model: models.Model, shape: w.Shape) -> Case:
    size = " x ".join(map(str, shape))
    return Case(f"{name} step, {size}", w.convnet_step(model, shape), WITH_TORCH)


def _gpt_step(batch: int, tokens: int) -> Case:
    return Case(f"GPT step, {batch} x {tokens} tokens", w.gpt_step(batch, tokens), WITH_TORCH)


def _lstm_cell_step(width: int, batch: int, steps: int) -> Case:
    name = f"hand-written LSTM {width} step, {batch} x {steps}"
    return Case(name, w.lstm_cell_step(width, batch, steps), WITH_TORCH)


CONVNETS = {"ResNet-18": models.resnet18, "MobileNetV2": models.mobilenet_v2}

CASES = (
    *(_inference(*named, (1, 3, 224, 224)) for named in CONVNETS.items()),
    Case(
        "ResNet-18 from ONNX inference, 1 x 3 x 224 x 224",
        w.imported_inference(models.resnet18, (1, 3, 224, 224)),
        WITH_ONNX_RUNTIME,
    ),
    _inference("encoder", models.encoder, (1, 16, 384)),
    _inference("encoder", models.encoder, (4, 128, 384)),
    *(_convnet_step(*named, (16, 3, 64, 64)) for named in CONVNETS.items()),
    _gpt_step(8, 128),
    _lstm_cell_step(64, 16, 50),
    Case("small MLP step, converted", w.perceptron_step(*SMALL, converted=True), COMPILERS),
    Case(
        "small MLP step, converted, first call",
        w.perceptron_step(*SMALL, converted=True),
        COMPILERS,
        Measure.FIRST_CALL,
    ),
    Case("small MLP step", w.perceptron_step(*SMALL)),
    Case("large MLP step", w.perceptron_step(*LARGE)),
    Case("LSTM 128-256 step, 32 x 50", w.lstm_step(128, 256, 32, 50), WITH_TORCH),
    Case("a + b, 16 elements", w.add((16,), (16,))),
    Case("a + b, 16 elements, recorded", w.add((16,), (16,), recorded=True)),
    Case("matmul 1024 cubed", w.matmul(SQUARE, SQUARE)),
    *(Case(f"{name} 1024 x 1024", w.operator(name, SQUARE)) for name in OPERATORS),
    Case("chain 1024 x 1024", w.chain(SQUARE)),
    Case("chain 1024 x 1024, converted", w.chain(SQUARE, converted=True), COMPILERS),
    Case("import, and a first tensor", None, COMPILERS, Measure.IMPORT),
    Case("MiniLM, 8 x 64 tokens", w.minilm, WITH_TORCH),
    Case(f"distilgpt2, {w.NEW_TOKENS} tokens", w.distilgpt2, WITH_TORCH),
    Case("peak memory, large MLP step", w.perceptron_step(*LARGE), EAGER, Measure.PEAK_MEMORY),
    Case("peak memory, MiniLM", w.minilm, WITH_TORCH, Measure.PEAK_MEMORY),
    Case("added memory, large MLP step", w.perceptron_step(*LARGE), EAGER, Measure.ADDED_MEMORY),
    Case("added memory, MiniLM", w.minilm, WITH_TORCH, Measure.ADDED_MEMORY),
    # The same paths at odd sizes, ten times the batch, and other layouts and precisions.
    *(
        _inference(*named, shape)
        for shape in ((1, 3, 199, 231), (10, 3, 224, 224))
        for named in CONVNETS.items()
    ),
    *(
        _inference("encoder", models.encoder, (batch, tokens, 384))
        for batch, tokens in ((3, 37), (10, 16), (40, 128))
    ),
    *(
        _convnet_step(*named, shape)
        for shape in ((13, 3, 57, 71), (160, 3, 64, 64))
        for named in CONVNETS.items()
    ),
    _gpt_step(7, 101),
    _gpt_step(80, 128),
    _lstm_cell_step(61, 13, 47),
    _lstm_cell_step(64, 160, 50),
    Case(
        "MLP 61-127-67-10 step, batch 29, converted",
        w.perceptron_step(*ODD_MLP, converted=True),
        WITH_JAX,
    ),
    Case(
        "small MLP step, batch 320, converted",
        w.perceptron_step(SMALL_WIDTHS, 320, converted=True),
        WITH_JAX,
    ),
    Case("small MLP step, PyTorch's fused Adam", w.perceptron_step(*SMALL, fused_adam=True)),
    Case("large MLP step, PyTorch's fused Adam", w.perceptron_step(*LARGE, fused_adam=True)),
    Case("MLP 61-127-67-10 step, batch 29", w.perceptron_step(*ODD_MLP)),
    *(
        Case(
            f"LSTM {n}-{size} step, {batch} x {steps}, two-way",
            w.lstm_step(n, size, batch, steps, two_way=True),
            libraries=WITH_TORCH,
        )
        for n, size, batch, steps in ((32, 64, 16, 100), (200, 500, 61, 35))
    ),
    Case("a + b, 1024 x 1024", w.add(SQUARE, SQUARE)),
    Case("a + b, a row broadcast", w.add(SQUARE, (1024,))),
    Case("a + b, a column broadcast", w.add(SQUARE, (1024, 1))),
    Case("a + b, rows of 3 broadcast", w.add((349525, 3), (3,))),
    Case("a + b, b transposed", w.add(SQUARE, SQUARE, transposed=True)),
    Case("matmul 1021 x 1031 x 1021, transposed", w.matmul(ODD, ODD, transposed=True)),
    Case("matmul 10240 x 1024 x 1024", w.matmul(TALL, SQUARE)),
    Case("matmul 1024 cubed, float64", w.matmul(SQUARE, SQUARE, "float64")),
    Case("matmul 200 cubed", w.matmul((200, 200), (200, 200))),
    Case("matmul 96 of 64 cubed", w.matmul((96, 64, 64), (96, 64, 64))),
    Case("matmul 1 x 4096 x 4096", w.matmul((1, 4096), (4096, 4096))),
    *(Case(f"{name} 1021 x 1031", w.operator(name, ODD)) for name in OPERATORS),
    *(Case(f"{name} 10240 x 1024", w.operator(name, TALL)) for name in OPERATORS),
    *(Case(f"{name} float64", w.operator(name, SQUARE, "float64")) for name in OPERATORS),
    *(Case(f"{name} transposed", w.operator(name, SQUARE, transposed=True)) for name in OPERATORS),
    Case("sum() 1024 x 1024", w.operator("sum()", SQUARE)),
    Case("chain 1021 x 1031", w.chain(ODD)),
    Case("chain 10240 x 1024", w.chain(TALL)),
    Case("chain 10240 x 1024, converted", w.chain(TALL, converted=True), COMPILERS),
    Case("chain float64", w.chain(SQUARE, "float64")),
)
# The sweep's tolerance allows for half precision.
SWEEP = tuple(
    Case(
        row.expression,
        row,
        WITH_TORCH,
        sample_seconds=0.01,
        tolerance=1e-2 if row.results_agree else math.inf,
    )
    for row in sweep.rows()
)
BY_NAME = {case.name: case for case in (*CASES, *SWEEP)}
