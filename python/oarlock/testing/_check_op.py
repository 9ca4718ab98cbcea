"""Runs an op's cases, in a process that a faulty kernel may end."""

from __future__ import annotations

import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from oarlock import _C, device, jit
from oarlock._device import device_guard
from oarlock.autograd import enable_grad
from oarlock.testing._cases import Case, forward_cases
from oarlock.testing._example import Example, Mismatch
from oarlock.testing._gradient_cases import gradient_cases

# The search path comes first, since the op's package may be needed to read the rest.
_WORKER = """
import pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from oarlock.testing._check_op import work
work(sys.argv[1], int(sys.argv[2]))
"""


@dataclass
class _Outcome:
    case: str
    cause: str
    failure: str | None

    def __str__(self) -> str:
        return f"  {self.case}: {self.failure}\n    Likely cause: {self.cause}."


def check_op(
    op: Callable[..., object],
    /,
    *args: object,
    order: int = 2,
    tolerance: float = 1.0,
    isolate: bool = True,
    **kwargs: object,
) -> None:
    """Holds an op to its entry, on calls that are derived from `op(*args, **kwargs)`.

    Raises AssertionError, which names each case that fails and its likely cause. The cases run in a
    new process, so that a crash is reported too; `isolate=False` keeps them in this one, for a
    debugger. Gradients are checked up to `order`, which is 0, 1 or 2.
    `tolerance` multiplies the rounding errors that are allowed.
    """
    if not isinstance(op, _C.Op):
        raise TypeError(f"check_op: {op!r} is not an op of a library. Use gradcheck for a function")
    if not tolerance > 0:
        raise ValueError(f"check_op: tolerance must be positive, got {tolerance}")
    if order not in (0, 1, 2):
        raise ValueError(f"check_op: order must be 0, 1 or 2, got {order}")
    example = Example.of(op, args, kwargs, tolerance)
    outcomes: list[_Outcome] = []
    if isolate:
        outcomes = _in_a_new_process(example, order)
    else:
        _run_cases(example, order, outcomes, lambda: None)
    if failures := [str(outcome) for outcome in outcomes if outcome.failure]:
        raise AssertionError("\n".join([f"{example.name} does not keep to its entry:", *failures]))


def _cases(example: Example, order: int) -> Iterator[Case]:
    cause = "the example does not suit the op, or the rule or the kernel is at fault"
    yield Case("the example", cause, lambda: example.run(example.copies()))
    yield from forward_cases(example)
    yield from gradient_cases(example, order)


def _run_cases(
    example: Example, order: int, outcomes: list[_Outcome], report: Callable[[], object]
) -> None:
    """Calls `report` when `outcomes` is what should be known if the process ends now."""
    random_state = _C.random.get_state()
    try:
        with enable_grad(), device_guard("cpu"), jit.enable_to_static_guard(True):
            for case in _cases(example, order):
                outcomes.append(outcome := _Outcome(case.name, case.cause, "it did not finish"))
                report()
                try:
                    case.check()
                    outcome.failure = None
                except Exception as error:
                    is_finding = isinstance(error, AssertionError)
                    outcome.failure = (
                        str(error) if is_finding else f"{type(error).__name__}: {error}"
                    )
                    outcome.cause = (isinstance(error, Mismatch) and error.cause) or case.cause
                if outcomes[0].failure:
                    return  # Every other case would fail in the same way.
    finally:
        report()
        _C.random.set_state(*random_state)


def work(path: str, order: int) -> None:
    for backend in pickle.load(sys.stdin.buffer):
        device.load_backend(backend)
    outcomes: list[_Outcome] = []
    example = Example.of(*pickle.load(sys.stdin.buffer))
    _run_cases(example, order, outcomes, lambda: Path(path).write_bytes(pickle.dumps(outcomes)))


def _in_a_new_process(example: Example, order: int) -> list[_Outcome]:
    call = (example.op, *example.arguments, example.tolerance)
    request = b"".join(map(pickle.dumps, (sys.path, device._backend_paths, call)))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outcomes")
        command = [sys.executable, "-c", _WORKER, str(path), str(order)]
        ended = subprocess.run(command, input=request, stderr=subprocess.PIPE, check=False)
        outcomes: list[_Outcome] = pickle.loads(path.read_bytes()) if path.exists() else []
    if ended.returncode == 0:
        return outcomes
    last_words = ended.stderr.decode(errors="replace").strip()[-2000:]
    if not outcomes:
        raise RuntimeError(f"check_op: the op cannot be loaded in a new process:\n{last_words}")
    how = signal.strsignal(-ended.returncode) or "" if ended.returncode < 0 else "an exit"
    if outcomes[-1].failure is None:
        cause = "an earlier case wrote outside a tensor, and damaged the heap"
        outcomes.append(_Outcome("after the last case that ran", cause, None))
    outcomes[-1].failure = f"the process crashed ({how}). {last_words}".strip()
    return outcomes
