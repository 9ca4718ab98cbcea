"""Every op at a realistic size: reads sweep.txt, and makes the tensors that its rows name."""

import functools
import itertools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tools.bench.frameworks import Array, Framework, Work, normal

_SQUARE = (1024, 1024)
_CHOICES = re.compile(r"\{(.+?)\}")


def _uniform(low: float, high: float, shape: tuple[int, ...] = _SQUARE) -> Array:
    return np.random.default_rng(int(high)).uniform(low, high, shape).astype("float32")


def _integers(low: int, high: int, shape: tuple[int, ...] = _SQUARE) -> Array:
    return np.random.default_rng(high).integers(low, high, shape)


_ARRAYS: dict[str, Callable[[], Array]] = {
    "x": lambda: normal(_SQUARE),
    "y": lambda: normal(_SQUARE, 1),
    "double": lambda: normal(_SQUARE, dtype="float64"),
    "big": lambda: _uniform(1.5, 4),
    "unit": lambda: _uniform(0.05, 0.95),
    "thin": lambda: normal(_SQUARE) * (_uniform(0, 1) < 0.02),
    "row": lambda: normal((1024,), 2),
    "ordered": lambda: np.sort(normal((1024,), 2)),
    "chances": lambda: _uniform(0, 1, (1, 50257)),
    "triples": lambda: normal((2**18, 3)),
    "i": lambda: _integers(0, 10000),
    "j": lambda: _integers(1, 100),
    "small": lambda: _integers(0, 8),
    "octets": lambda: _integers(0, 256).astype("uint8"),
    "picture": lambda: _integers(0, 256, (720, 1280, 3)).astype("uint8"),
    "mask": lambda: normal(_SQUARE, 3) > 0,
    "other_mask": lambda: normal(_SQUARE, 4) > 0,
    "labels": lambda: np.random.default_rng(0).permutation(1024),
    "places": lambda: _integers(0, 1024),
    "orders": lambda: np.argsort(normal(_SQUARE, 5)),
    "pairs": lambda: _integers(0, 1024, (2**17, 2)),
    "square": lambda: normal((256, 256)),
    "definite": lambda: (np.eye(256) + np.cov(normal((256, 999))) / 9).astype("float32"),
    "stacks": lambda: normal((96, 64, 64)),
    "heads": lambda: normal((4, 256, 8, 64)),
    "sequences": lambda: normal((16, 32, 2048)),
    "images": lambda: normal((16, 32, 56, 56)),
    "volumes": lambda: normal((2, 32, 16, 32, 32)),
    "filters": lambda: normal((32, 32, 3, 3)),
    "features": lambda: normal((4, 128, 32, 32)),
    "wide_filters": lambda: normal((128, 64, 4, 4)),
    "channels": lambda: normal((32,)),
    "grid": lambda: _uniform(-1, 1, (16, 56, 56, 2)),
    "frames": lambda: normal((100, 16, 32)),
    "lengths": lambda: np.full(16, 20),
}


@functools.cache
def _array(name: str) -> Array:
    return _ARRAYS[name]()


def _variable(library: Framework, name: str) -> Any:
    module = library.module
    others: dict[str, Callable[[], Any]] = {
        "p": lambda: module,
        "F": lambda: library.functional,
        "L": lambda: module.linalg,
        "array": lambda: _array("x"),
        "numbers": lambda: _array("row").tolist(),
        "half": lambda: _variable(library, "x").to(module.float16),
        "brain": lambda: _variable(library, "x").to(module.bfloat16),
        "coo": lambda: library.sparse(_variable(library, "thin")),
        "csr": lambda: _variable(library, "thin").to_sparse_csr(),
    }
    if name in others:
        return others[name]()
    return library.tensor(_array(name)) if name in _ARRAYS else None


@dataclass(frozen=True)
class Row:
    expression: str
    in_pytorch: str
    results_agree: bool

    def __call__(self, library: Framework) -> Work:
        text = self.in_pytorch if library.name == "torch" else self.expression
        variables = {name: _variable(library, name) for name in re.findall(r"(?<![.\w])\w+", text)}
        known = {name: value for name, value in variables.items() if value is not None}
        work: Work = eval(f"lambda: {text}", known)
        return work


def rows() -> Iterator[Row]:
    for line in Path(__file__).with_name("sweep.txt").read_text().splitlines():
        if line and not line.startswith("#"):
            ours, _, theirs = line.removeprefix("~ ").partition(" | ")
            template = _CHOICES.sub("{}", ours)
            for chosen in itertools.product(*(each.split(",") for each in _CHOICES.findall(ours))):
                spellings = template.format(*chosen), (theirs or template).format(*chosen)
                yield Row(*spellings, results_agree=not line.startswith("~"))
