"""Runs ops on the current NPU and on the CPU, and reports where they differ."""

import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from typing import NamedTuple

import numpy as np

from oarlock import _ops
from oarlock._device import device_guard
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.autograd import grad
from oarlock.npu._cases import Case, Data, Fixed, TestedDType
from oarlock.npu._debug import cpu_fallback_counts, reset_cpu_fallback_counts
from oarlock.npu._errors import DeviceFaultError

# As shares of the largest element. No kernel computes in float64.
TOLERANCES = {"float32": 1e-4, "float16": 2e-2, "bfloat16": 6e-2}
DTYPES = (*TOLERANCES, "int64", "int32", "int16", "int8", "uint8", "bool")


class Verdict(Enum):
    PASSED = "passed"
    FELL_BACK = "fell back"
    FAILED = "failed"


class Outcome(NamedTuple):
    op: str
    dtype: str
    verdict: Verdict
    reason: str = ""


class _Call:
    """A case's call on the default device. Each device gets the same elements."""

    def __init__(self, case: Case, dtype: str) -> None:
        self._op = case.op
        self._dtype = dtype
        self._random = np.random.default_rng(0)
        self._inputs: list[Tensor] = []
        self._arguments = [self._made(argument) for argument in case.arguments]

    def _made(self, argument: object) -> object:
        match argument:
            case list():
                return [self._made(each) for each in argument]
            case TestedDType():
                return self._dtype
            case Fixed(values):
                return to_tensor(
                    np.array(values, np.float32 if isinstance(values, float) else None)
                )
            case Data():
                tensor = self._tensor(argument, self._dtype)
                trained = argument.trained and self._dtype in TOLERANCES
                tensor.stop_gradient = not trained or self._op.endswith("_")
                self._inputs.append(tensor)
                return tensor
        return argument

    def _tensor(self, data: Data, dtype: str) -> Tensor:
        count = math.prod(data.shape)
        shares = (self._random.permutation(count) + 0.375) / count
        values = np.reshape(data.low + (data.high - data.low) * shares, data.shape)
        if dtype == "bool":
            return to_tensor(np.asarray(values > 0))
        if dtype not in TOLERANCES:
            values = np.ceil(abs(values) * 16) * (1 if dtype == "uint8" else np.sign(values))
        return to_tensor(np.asarray(values), dtype)

    def results(self) -> list[Tensor]:
        """The outputs, their gradients, and the inputs, which only an in-place op may change."""
        returned = getattr(_ops, self._op)(*self._arguments)
        outputs = list(_tensors_in(returned))
        recorded = [each for each in outputs if not each.stop_gradient]
        trained = [each for each in self._inputs if not each.stop_gradient]
        weights = [self._tensor(Data(*each.shape, low=0.5), each.dtype.name) for each in recorded]
        found = grad(recorded, trained, weights, allow_unused=True) if recorded else []
        gradients = [each for each in found if each is not None]
        if self._op == "dropout":
            return _whatever_is_drawn(trained[0], weights[0], outputs[0], gradients[0])
        return [*outputs, *gradients, *self._inputs]


def _tensors_in(value: object) -> Iterator[Tensor]:
    if isinstance(value, Tensor):
        yield value
    elif isinstance(value, list | tuple):
        for each in value:
            yield from _tensors_in(each)


def _whatever_is_drawn(x: Tensor, weights: Tensor, out: Tensor, gradient: Tensor) -> list[Tensor]:
    """Devices draw different masks, but keep the same share and scale it alike."""
    factors, slopes = _values(out) / _values(x), _values(gradient) / _values(weights)
    kept = factors != 0
    facts = [kept.mean().round(1) in (0.7, 0.8), factors.max(), (kept == (slopes != 0)).all()]
    return [to_tensor(np.array([*facts, slopes.max()]), out.dtype, "cpu")]


def _values(tensor: Tensor) -> np.ndarray[tuple[int, ...], np.dtype[np.float64]]:
    return tensor.detach().cpu().astype("float64").numpy()


def difference(found: Tensor, wanted: Tensor, tolerance: float, finite_only: bool = False) -> str:
    """How a result differs from the CPU's, or "" if it is as near as the tolerance asks."""
    if (found.shape, found.dtype) != (wanted.shape, wanted.dtype):
        return f"is {found.dtype.name} {found.shape}, not {wanted.dtype.name} {wanted.shape}"
    if wanted.dtype.is_floating:
        actual, expected = _values(found), _values(wanted)
        largest = abs(expected[np.isfinite(expected)]).max(initial=1)
        wrong = ~np.isclose(actual, expected, tolerance, tolerance * largest, equal_nan=True)
        if finite_only:
            wrong &= np.isfinite(expected)
    else:
        actual, expected = found.numpy(), wanted.numpy()
        wrong = actual != expected
    if not wrong.any():
        return ""
    first = f"first {actual[wrong][0]} for {expected[wrong][0]}"
    return f"has {wrong.sum()} of {wrong.size} elements wrong, {first}"


def _compare(case: Case, dtype: str, expected: Sequence[Tensor]) -> Outcome:
    reset_cpu_fallback_counts()  # So that each kernel says again why it falls back.
    with warnings.catch_warnings(record=True) as caught, device_guard("npu"):
        warnings.simplefilter("always")
        found = _Call(case, dtype).results()
    tolerance = TOLERANCES.get(dtype, TOLERANCES["float32"])
    for index, pair in enumerate(zip(found, expected, strict=True)):
        # The 910 and 310P have neither infinity nor NaN.
        if problem := difference(*pair, tolerance, finite_only=True):
            return Outcome(case.op, dtype, Verdict.FAILED, f"result {index} {problem}")
    if not cpu_fallback_counts():
        return Outcome(case.op, dtype, Verdict.PASSED)
    # Without the kernel's name, so that ops with one reason are reported together.
    reason = re.sub(r" '[\w.]+'|, so it falls back.*", "", str(caught[0].message))
    return Outcome(case.op, dtype, Verdict.FELL_BACK, reason)


def check(cases: Iterable[Case]) -> Iterator[Outcome]:
    """Tries each case in each dtype that the CPU takes. A device fault ends the run."""
    for case in cases:
        for dtype in DTYPES:
            try:
                with device_guard("cpu"):
                    expected = _Call(case, dtype).results()
            except TypeError:
                continue
            try:
                yield _compare(case, dtype, expected)
            except Exception as error:
                yield Outcome(case.op, dtype, Verdict.FAILED, f"{type(error).__name__}: {error}")
                if isinstance(error, DeviceFaultError):
                    return


def report(outcomes: Sequence[Outcome]) -> str:
    """The totals, and what did not pass by its reason."""
    totals = Counter(outcome.verdict for outcome in outcomes)
    counts = ", ".join(f"{totals[verdict]} {verdict.value}" for verdict in Verdict)
    lines = [f"{len(outcomes)} calls of {len({outcome.op for outcome in outcomes})} ops: {counts}"]
    for verdict in (Verdict.FAILED, Verdict.FELL_BACK):
        reasons: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for outcome in outcomes:
            if outcome.verdict is verdict:
                reasons[outcome.reason][outcome.dtype].add(outcome.op)
        for reason, ops_by_dtype in reasons.items():
            lines.append(f"{verdict.value}: {reason}")
            lines += [f"  {dtype}: {' '.join(sorted(ops))}" for dtype, ops in ops_by_dtype.items()]
    return "\n".join(lines)
