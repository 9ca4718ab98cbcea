"""The SIMD loops that formulas give. See cc/kernels/cpu/simd/span_loop.h."""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from .. import cpp
from ..formula import INTRINSICS, MAX_INPUTS, Kind, Step, Term, choosing_flag, with_flag
from ..model import Argument, Attribute, AttrType, Library, Op
from . import files

CPU = "::oarlock::cpu"
FINDER_HEADER = "cc/kernels/cpu/simd/span_loop.h"
# The functions that gain enough from `interleaved`, in loop_builders.h, to repay its code.
_LONG_CHAINS = ("vector_log1p", "vector_sigmoid", "vector_tanh")


class Tag(NamedTuple):
    """The type that names a loop."""

    namespace: str
    name: str

    def __str__(self) -> str:
        return f"::{self.namespace}::{self.name}"

    @property
    def declaration(self) -> str:
        return f"namespace {self.namespace} {{ struct {self.name}; }}"

    @property
    def finder(self) -> str:
        return f"&{CPU}::span_loop<{self}>"


def tag_of(library_name: str, op_name: str) -> Tag:
    return Tag(f"{library_name}::cpu::Loop", op_name)


class Loop(NamedTuple):
    tag: Tag
    inputs: Sequence[Argument]
    term: Term
    takes_integers: bool = False

    @property
    def operands(self) -> str:
        return f"{{{', '.join(arg.name for arg in self.inputs)}}}"

    @property
    def grain(self) -> str:
        return f"{CPU}::Grain::{'kCostly' if any(map(_is_costly, self.term)) else 'kCheap'}"


def _is_costly(step: Step) -> bool:
    if step.kind is Kind.INTRINSIC:
        return INTRINSICS[step.name].is_costly
    return step.kind is Kind.SIMD


def loop_files(
    library: Library,
    options: files.Options,
    name: str,
    ops: Iterable[Op],
    loops_of: Callable[[Op], Iterable[Loop]],
) -> files.Files:
    """Sources to compile once for each instruction set."""
    written = {}
    for path, shard in files.shards(name, ops, options.shards).items():
        loops = [loop for op in shard for loop in loops_of(op)]
        lines = [loop.tag.declaration for loop in loops]
        definitions = [line for loop in loops for line in _definition(loop)]
        limit = [f"static_assert(kMaxLoopInputs == {MAX_INPUTS});"] if loops else []
        lines += ["", *cpp.in_namespace("oarlock::cpu", definitions + limit)]
        paths = ["cc/kernels/cpu/simd/formula.h"] if loops else []
        written[path] = files.source(library, paths, lines)
    return written


def _definition(loop: Loop) -> list[str]:
    dtypes = "Numbers{}" if loop.takes_integers else "Floats{}"
    if flag := choosing_flag(loop.term):
        builder = f"flagged_loop<{[arg.name for arg in loop.inputs].index(flag)}>"
        terms = [with_flag(loop.term, flag, value) for value in (True, False)]
    else:
        builder = f"FormulaLoop<{loop.tag}>::find<{4 if _is_brief(loop.term) else 1}>"
        terms = [loop.term]
    formulas = ", ".join(_formula(loop.inputs, term) for term in terms)
    return [
        f"OARLOCK_LOOP({loop.tag}) {{",
        f"  return {builder}(dtype, {dtypes}, {formulas});",
        "}",
        "",
    ]


def _is_brief(term: Term) -> bool:
    quick = """add subtract multiply neg maximum minimum abs ceil floor trunc less_than less_equal
        greater_than greater_equal""".split()
    picking = ("equal", "not_equal", "where")
    calls = [step for step in term if step.operands]
    if any(step.kind is not Kind.INTRINSIC for step in calls):
        return False
    others = [step.name for step in calls if step.name not in picking]
    return len(others) <= 6 and all(name in quick for name in others)


def _formula(inputs: Sequence[Argument], term: Term) -> str:
    parameters = [f"_in_{arg.name}" for arg in inputs]
    floats = {a.name for a in inputs if isinstance(a, Attribute) and a.type is AttrType.FLOAT}
    values = [_on_vectors(term, step) for step in term]
    for index, step in enumerate(term):
        if step.kind is Kind.ARGUMENT and step.name in floats:
            values[index] = f"as_float_attribute({values[index]})"
    calls = {step.name: at for at, step in enumerate(term) if step.operands}
    if (cut := calls.get("normal_cdf")) is not None:
        (x,) = term[cut].operands
        first = _lambda(parameters, [*values[:cut], f"start_of_normal_cdf(_{x})"])
        values[cut] = f"normal_cdf_from(_start, _{x})"
        return f"in_two_steps({first}, {_lambda(['_start', *parameters], values)})"
    whole = _lambda(parameters, values)
    return f"interleaved({whole})" if calls.keys() & _LONG_CHAINS else whole


def _lambda(parameters: Sequence[str], values: Sequence[str]) -> str:
    declared = ", ".join(f"[[maybe_unused]] V {name}" for name in parameters)
    steps = [f"    [[maybe_unused]] const auto _{at} = {value};" for at, value in enumerate(values)]
    last = f"    return _{len(values) - 1};"
    return "\n".join([f"[]<class V>({declared}) -> V {{", *steps, last, "  }"])


def number(step: Step) -> str:
    if math.isinf(float(step.name)):
        return step.name.replace("inf", "std::numeric_limits<double>::infinity()")
    return step.name


def _on_vectors(term: Term, step: Step) -> str:
    operands = [f"_{index}" for index in step.operands]
    if step.kind is Kind.ARGUMENT:
        return f"_in_{step.name}"
    if step.kind is Kind.FLAG:
        return f"_in_{step.name} != constant<V>(0)"
    if step.kind is Kind.NUMBER:
        return f"constant<V>({number(step)})"
    if step.kind is Kind.SIMD:
        return f"{step.name}({', '.join(operands)})"
    # The compiler does not find these shorter forms.
    first, last = term[step.operands[0]], term[step.operands[-1]]
    if step.name in ("maximum", "minimum") and last.kind is Kind.NUMBER:
        bound = "at_least" if step.name == "maximum" else "at_most"
        return f"{bound}({operands[0]}, {number(last)})"
    if step.name == "fma" and first.kind is Kind.INTRINSIC and first.name == "neg":
        return f"xsimd::fnma(_{first.operands[0]}, {operands[1]}, {operands[2]})"
    return INTRINSICS[step.name].on_vectors.format(*operands)
