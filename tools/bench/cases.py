"""The rows of the table."""

from dataclasses import dataclass
from enum import Enum

from tools.bench import workloads as w
from tools.bench.frameworks import NAMES


class Measure(Enum):
    STEADY = "the time of a call, once warm"
    FIRST_CALL = "the time of the first call, in a new process"
    IMPORT = "the time of a process that only imports the library"
    PEAK_MEMORY = "the most memory that a new process has had resident"
    ADDED_MEMORY = "the same, less what was resident once the library was imported"

    @property
    def is_memory(self) -> bool:
        return self in (Measure.PEAK_MEMORY, Measure.ADDED_MEMORY)


@dataclass(frozen=True)
class Case:
    name: str
    build: w.Builder | None
    target: float | None = None  # The better peer's figure over ours, at least.
    measure: Measure = Measure.STEADY
    libraries: tuple[str, ...] = NAMES


SQUARE = (1024, 1024)
ODD = (1021, 1031)
TALL = (10240, 1024)
SMALL = ((64, 128, 64, 10), 32)
LARGE = ((512, 1024, 512, 10), 256)
OPERATORS = ("gelu", "softmax", "layer_norm", "sum(0)")
WITH_TORCH = ("oarlock", "torch")

CASES = (
    Case("a + b, 16 elements", w.add((16,), (16,)), 3),
    Case("a + b, 16 elements, recorded", w.add((16,), (16,), recorded=True), 3),
    Case("small MLP step", w.training_step(*SMALL), 4),
    Case("small MLP step, converted", w.training_step(*SMALL, converted=True), 5),
    Case(
        "small MLP step, converted, first call",
        w.training_step(*SMALL, converted=True),
        5,
        Measure.FIRST_CALL,
    ),
    Case("large MLP step", w.training_step(*LARGE), 1.1),
    Case("LSTM 128-256 step, 32 x 50", w.lstm_step(128, 256, 32, 50), 1, libraries=WITH_TORCH),
    Case("matmul 1024 cubed", w.matmul(SQUARE, SQUARE), 0.9),
    *(Case(f"{name} 1024 x 1024", w.operator(name, SQUARE), 1) for name in OPERATORS),
    Case("chain 1024 x 1024", w.chain(SQUARE), 1.5),
    Case("chain 1024 x 1024, converted", w.chain(SQUARE, converted=True), 2),
    Case("import", None, 7, Measure.IMPORT),
    Case("MiniLM, 8 x 64 tokens", w.minilm, 1, libraries=WITH_TORCH),
    Case(f"distilgpt2, {w.NEW_TOKENS} tokens", w.distilgpt2, 1.3, libraries=WITH_TORCH),
    Case("peak memory, large MLP step", w.training_step(*LARGE), 1, Measure.PEAK_MEMORY),
    Case("peak memory, MiniLM", w.minilm, 1, Measure.PEAK_MEMORY, WITH_TORCH),
    Case("added memory, large MLP step", w.training_step(*LARGE), None, Measure.ADDED_MEMORY),
    Case("added memory, MiniLM", w.minilm, None, Measure.ADDED_MEMORY, WITH_TORCH),
    # The same paths at other sizes, layouts and precisions.
    Case("small MLP step, PyTorch's fused Adam", w.training_step(*SMALL, fused_adam=True)),
    Case("large MLP step, PyTorch's fused Adam", w.training_step(*LARGE, fused_adam=True)),
    Case("MLP 61-127-67-10 step, batch 29", w.training_step((61, 127, 67, 10), 29)),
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
    Case("chain 10240 x 1024, converted", w.chain(TALL, converted=True)),
    Case("chain float64", w.chain(SQUARE, "float64")),
)
BY_NAME = {case.name: case for case in CASES}
