"""A formula on the NPU: each step is the NPU kernel of the op of its name."""

import math
from collections.abc import Iterator, Sequence

from .. import cpp
from ..formula import Kind, Step, Steps, Term, choosing_flag, is_condition, with_flag
from ..model import Op
from ..npu import DTYPES, FLOATS
from . import _loops

NPU = "::oarlock::npu"


def dtype_set(names: Sequence[str]) -> str:
    if tuple(names) == DTYPES:
        return "::oarlock::kAnyDType"
    if tuple(names) == FLOATS:
        return f"{NPU}::kFloats"
    return "{" + ", ".join(f"DType::{name.upper()}" for name in names) + "}"


def statements(op: Op) -> Iterator[str]:
    assert op.formula is not None and op.npu is not None
    for output, term in zip(op.outputs, op.formula.written, strict=True):
        pointer = cpp.output_name(op, output)
        wanted = f"{NPU}::is_wanted({pointer})"
        cases = {wanted: term}
        if flag := choosing_flag(term):
            cases = {
                f"{wanted} && {flag}": with_flag(term, flag, True),
                f"{wanted} && !{flag}": with_flag(term, flag, False),
            }
        for condition, case in cases.items():
            steps = _in_kernels(case)
            whole = op.formula.incoming or f"*{pointer}"
            count = sum(bool(step.operands) for step in steps)
            yield f"if ({condition}) {{"
            yield f"  {NPU}::Formula _f({whole}, *{pointer}, {count}, {dtype_set(op.npu.dtypes)});"
            yield from (f"  _f.{_step(step)};" for step in steps)
            yield "  _f.finish();"
            yield "}"


def _in_kernels(term: Term) -> Term:
    """The term without the intrinsics that are no op."""
    steps = Steps()

    def intrinsic(name: str, *operands: int) -> int:
        return steps.add(Step(Kind.INTRINSIC, name, operands))

    def number(value: float) -> int:
        return steps.add(Step(Kind.NUMBER, repr(value)))

    def expanded(step: Step) -> int | None:
        match step:
            case Step(Kind.INTRINSIC, "fma", (a, b, c)):
                return intrinsic("add", intrinsic("multiply", a, b), c)
            case Step(Kind.INTRINSIC, "exp_of_nonpositive", (x,)):
                return steps.add(Step(Kind.OP, "oarlock.exp", (x,)))
            case Step(Kind.INTRINSIC, "normal_cdf", (x,)):
                scaled = intrinsic("multiply", x, number(math.sqrt(0.5)))
                erf = steps.add(Step(Kind.OP, "oarlock.erf", (scaled,)))
                return intrinsic("multiply", intrinsic("add", erf, number(1.0)), number(0.5))
        return None

    return steps.term(steps.add_term(term, expanded))


def _step(step: Step) -> str:
    if step.kind is Kind.ARGUMENT:
        return f"value({step.name})"
    if step.kind is Kind.FLAG:
        return f"flag({step.name})"
    if step.kind is Kind.NUMBER:
        return f"value({_loops.number(step)})"
    library, _, name = step.name.rpartition(".")
    operands = ", ".join(map(str, step.operands))
    kernel = f"&::{library or 'oarlock'}::npu::{name}"
    return f"{'test' if is_condition(step) else 'step'}({kernel}, {operands})"
