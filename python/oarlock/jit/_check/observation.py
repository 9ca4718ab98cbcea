"""All that can be seen of one run of a call, in a form that two processes can compare."""

from __future__ import annotations

import contextlib
import dataclasses
import io
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import grad
from oarlock.jit._check.copies import NotCheckable
from oarlock.jit._check.reach import Holder, is_plain, parts_of
from oarlock.jit._errors import ConversionError

RESULT, EXCEPTION, PRINTED, RANDOM = "the result", "the exception", "the output", "the random state"

# As a share of the largest element. A program may join ops, and then rounds differently.
_TOLERANCES = {"float64": 1e-9, "float32": 1e-4, "float16": 1e-2, "bfloat16": 5e-2}
_DECIMAL = re.compile(r"(-?\d+\.\d*(?:e[-+]?\d+)?)")


@dataclasses.dataclass
class Fact:
    text: str  # What must be equal.
    numbers: Any = None  # An array that must be close.
    tolerance: float = 0.0
    holder: int | None = None  # The id of the older object that it is a change to.

    def agrees_with(self, other: Fact) -> bool:
        a, b = self.numbers, other.numbers
        if self.text != other.text or a is None or b is None:
            return self.text == other.text and a is b
        if not self.tolerance:
            return bool(a.shape == b.shape and a.tobytes() == b.tobytes())
        margin = self.tolerance * np.abs(a[np.isfinite(a)].astype(float)).max(initial=0.0)
        return a.shape == b.shape and np.allclose(a, b, 0.0, margin, equal_nan=True)

    def __str__(self) -> str:
        if self.numbers is None:
            return self.text
        if self.text.count("{}") == self.numbers.size > 0:
            pieces = zip(self.text.split("{}"), [*self.numbers.flat, ""], strict=True)
            return "".join(f"{text}{number}" for text, number in pieces)
        return f"{np.array2string(self.numbers, threshold=12, separator=', ')}, {self.text}"


def tensor_fact(tensor: Tensor, *, with_flag: bool = True) -> Fact:
    dtype = str(tensor.dtype).removeprefix("oarlock.")
    dense = tensor if tensor._layout == "strided" else tensor.to_dense()
    values = dense.detach().astype("float32") if dtype == "bfloat16" else dense
    flag = f", stop_gradient={tensor.stop_gradient}" if with_flag else ""
    text = f"a tensor of {dtype}{tensor.shape} on {tensor.place}{flag}"
    return Fact(text, values.numpy(), _TOLERANCES.get(dtype, 0.0))


def _text_fact(text: str) -> Fact:
    """Text, with the decimals in it compared as numbers."""
    numbers = np.array([float(number) for number in _DECIMAL.findall(text)])
    return Fact(repr(_DECIMAL.sub("{}", text)), numbers if numbers.size else None, 1e-4)


class Observer:
    """Its `facts` are in the order in which a difference is most likely to mean something."""

    def __init__(self, holders: dict[int, Holder]) -> None:
        self.facts: dict[str, Fact] = {}
        self.printed = io.StringIO()
        self.error: Exception | None = None
        self._holders = holders
        self._new: dict[int, tuple[str, object]] = {}  # The first name of each new object.
        self._outputs: list[Tensor] = []

    def run(self, call: Callable[[], object]) -> object:
        with contextlib.redirect_stdout(self.printed), contextlib.redirect_stderr(self.printed):
            try:
                return call()
            except Exception as error:
                self.error = error
        if "forked from one that had initialised" in str(self.error):
            raise NotCheckable(
                "it names an NPU, which a forked process cannot use. Check it on the CPU"
            )
        return None

    def observe(self, call: Callable[[], object]) -> dict[str, Fact] | None:
        """None if the call is refused, which is no silent difference."""
        result = self.run(call)
        if isinstance(self.error, ConversionError):
            return None
        self.facts[EXCEPTION] = Fact("none" if self.error is None else type(self.error).__name__)
        if self.error is None:
            self._add(RESULT, result)
        elif type(self.error).__module__ != "builtins":  # A program words those in its own way.
            self._add(f"{EXCEPTION}'s args", self.error.args)
        for key, holder in self._holders.items():
            for part, value in holder.changed().items():
                self._add(holder.name + part, value, key)
        self.facts[PRINTED] = _text_fact(self.printed.getvalue())
        self.facts[RANDOM] = Fact(str(_C.random.get_state()))
        self._add_gradients()
        return self.facts

    def _add(self, name: str, root: object, holder: int | None = None) -> None:
        pending = [(name, root)]
        while pending:
            name, value = pending.pop()
            fact = self._fact(name, value)
            if fact is None:
                parts = parts_of(value)
                layout = " ".join(parts) if isinstance(value, dict) else f"{len(parts)} parts"
                fact = Fact(f"a {type(value).__name__} of {layout}")
                pending += [(name + part, held) for part, held in reversed(parts.items())]
            fact.holder = holder
            self.facts.setdefault(name, fact)

    def _fact(self, name: str, value: object) -> Fact | None:
        """None for a new object that is described by its parts."""
        if isinstance(value, Tensor):
            if not value.stop_gradient and id(value) not in self._holders:
                self._outputs.append(value)
            return tensor_fact(value)
        if isinstance(value, float | np.floating):
            return Fact(f"{{}}, a {type(value).__name__}", np.array(value), 1e-6)
        if is_plain(value):
            return Fact(repr(value))
        if isinstance(value, np.ndarray) and value.dtype != object:
            tolerance = _TOLERANCES.get(value.dtype.name, 0.0)
            return Fact(f"an array of {value.dtype}", np.asarray(value), tolerance)
        if isinstance(value, tuple | frozenset):  # Which of two equal ones it is does not matter.
            return None
        if id(value) in self._holders:
            return Fact(f"the same object as {self._holders[id(value)].name}")
        first, _ = self._new.setdefault(id(value), (name, value))
        return None if first == name else Fact(f"the same object as {first}")

    def _add_gradients(self) -> None:
        """Those of a weighted sum of the outputs. Zeros count as no gradient."""
        inputs = [
            holder
            for holder in self._holders.values()
            if isinstance(holder.value, Tensor) and not holder.value.stop_gradient
        ]
        outputs = [output for output in self._outputs if output._layout == "strided"]
        if not (inputs and outputs):
            return
        weights = [
            to_tensor(
                np.cos(np.arange(math.prod(output.shape)) + index).reshape(output.shape),
                output.dtype,
                output.place,
            )
            for index, output in enumerate(outputs)
        ]
        tensors = [holder.value for holder in inputs]
        try:
            gradients = grad(outputs, tensors, weights, allow_unused=True)
        except RuntimeError:  # The call has run backward itself, or overwritten what that needs.
            self.facts["whether backward can follow"] = Fact("it cannot")
            return
        for holder, gradient in zip(inputs, gradients, strict=True):
            fact = None if gradient is None else tensor_fact(gradient, with_flag=False)
            if fact is not None and fact.numbers.any():
                self.facts[f"the gradient of {holder.name}"] = fact


def first_difference(eager: dict[str, Fact], converted: dict[str, Fact]) -> str | None:
    """The name of the first fact on which they disagree."""
    for name in eager | converted:
        if not (name in eager and name in converted and eager[name].agrees_with(converted[name])):
            return name
    return None
