"""What the formula of an element-wise op is: for each output, the steps that compute it."""

import math
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

MAX_INPUTS = 8  # What a loop can take, which generated loops assert of kMaxLoopInputs.


class Kind(Enum):
    """What a step is, and so what its name means."""

    ARGUMENT = auto()
    FLAG = auto()  # A bool attribute, which is a condition.
    NUMBER = auto()  # The name is the float's repr.
    INTRINSIC = auto()
    OP = auto()  # Another op with a formula. Once linked, its name is "LIBRARY.NAME".
    SIMD = auto()  # A C++ function of vectors.


class Step(NamedTuple):
    kind: Kind
    name: str
    operands: tuple[int, ...] = ()  # Earlier steps.


Term = tuple[Step, ...]  # Its value is that of the last step, which needs all the others.


@dataclass(frozen=True)
class Formula:
    written: tuple[Term, ...]  # For each output.
    inlined: tuple[Term, ...] = ()  # The same without Kind.OP, once linked.
    takes_integers: bool = False
    makes_kernel: bool = True  # False if the entry names a kernel of its own.
    # Arguments of a gradient op: the gradient that it is given, and one with each output's shape.
    incoming: str = ""
    shaped_like: tuple[str, ...] = ()


@dataclass(frozen=True)
class Intrinsic:
    """An operation that the language has itself. On tensors it is the op of its name."""

    operands: int
    on_vectors: str
    conditions: int = 0  # How many of its first operands are conditions, and not numbers.
    gives_condition: bool = False
    takes_integers: bool = True
    is_costly: bool = False
    on_numbers: Callable[..., float] | None = None
    on_tensors: str | None = None  # If there is no such op.


def _comparison(mark: str) -> Intrinsic:
    return Intrinsic(2, f"{{0}} {mark} {{1}}", gives_condition=True)


INTRINSICS = {
    "add": Intrinsic(2, "{0} + {1}", on_numbers=operator.add),
    "subtract": Intrinsic(2, "{0} - {1}", on_numbers=operator.sub),
    "multiply": Intrinsic(2, "{0} * {1}", on_numbers=operator.mul),
    "divide": Intrinsic(2, "{0} / {1}", takes_integers=False, on_numbers=operator.truediv),
    "neg": Intrinsic(1, "-{0}", on_numbers=operator.neg),
    "abs": Intrinsic(1, "xsimd::abs({0})"),
    "sqrt": Intrinsic(1, "xsimd::sqrt({0})", takes_integers=False, on_numbers=math.sqrt),
    "floor": Intrinsic(1, "vector_floor({0})"),
    "ceil": Intrinsic(1, "vector_ceil({0})"),
    "trunc": Intrinsic(1, "vector_trunc({0})"),
    "maximum": Intrinsic(2, "larger({0}, {1})"),
    "minimum": Intrinsic(2, "smaller({0}, {1})"),
    "equal": _comparison("=="),
    "not_equal": _comparison("!="),
    "less_than": _comparison("<"),
    "less_equal": _comparison("<="),
    "greater_than": _comparison(">"),
    "greater_equal": _comparison(">="),
    "logical_and": Intrinsic(2, "{0} & {1}", conditions=2, gives_condition=True),
    "logical_or": Intrinsic(2, "{0} | {1}", conditions=2, gives_condition=True),
    "logical_not": Intrinsic(1, "!{0}", conditions=1, gives_condition=True),
    "where": Intrinsic(3, "xsimd::select({0}, {1}, {2})", conditions=1),
    "fma": Intrinsic(
        3,
        "xsimd::fma({0}, {1}, {2})",
        on_tensors="::oarlock::add(::oarlock::multiply({0}, {1}), {2})",
    ),
    "exp_of_nonpositive": Intrinsic(
        1,
        "exp_of_nonpositive({0})",
        takes_integers=False,
        is_costly=True,
        on_tensors="::oarlock::exp({0})",
    ),
    "normal_cdf": Intrinsic(
        1,
        "normal_cdf({0})",
        takes_integers=False,
        is_costly=True,
        on_tensors="::oarlock::composite::FormulaTerms::normal_cdf({0})",
    ),
}


class Steps:
    """Gathers steps, of which equal ones are made once."""

    def __init__(self) -> None:
        self._steps: list[Step] = []
        self._places: dict[Step, int] = {}

    def __getitem__(self, index: int) -> Step:
        return self._steps[index]

    def __len__(self) -> int:
        return len(self._steps)

    def add(self, step: Step) -> int:
        if step not in self._places:
            self._places[step] = len(self._steps)
            self._steps.append(step)
        return self._places[step]

    def add_term(self, term: Term, replace: Callable[[Step], int | None]) -> int:
        """`replace` sees each step with its operands here, and may name another in its stead."""
        places: list[int] = []
        for step in term:
            moved = step._replace(operands=tuple([places[index] for index in step.operands]))
            other = replace(moved)
            places.append(self.add(moved) if other is None else other)
        return places[-1]

    def term(self, result: int) -> Term:
        needed = {result}
        for index in range(result, -1, -1):
            if index in needed:
                needed.update(self._steps[index].operands)
        places = {old: new for new, old in enumerate(sorted(needed))}
        kept = [self._steps[index] for index in places]
        return tuple([s._replace(operands=tuple([places[i] for i in s.operands])) for s in kept])


def names_read(term: Term) -> set[str]:
    return {step.name for step in term if step.kind in (Kind.ARGUMENT, Kind.FLAG)}


def is_condition(step: Step) -> bool:
    if step.kind is Kind.INTRINSIC:
        return INTRINSICS[step.name].gives_condition
    return step.kind is Kind.FLAG


def is_choice(step: Step) -> bool:
    return step.kind is Kind.INTRINSIC and step.name == "where"


def choosing_flag(term: Term) -> str | None:
    """The first bool attribute that chooses between two values by itself."""
    tests = (term[step.operands[0]] for step in term if is_choice(step))
    return next((test.name for test in tests if test.kind is Kind.FLAG), None)


def with_flag(term: Term, flag: str, value: bool) -> Term:
    """The term without what that flag does not choose."""
    steps = Steps()

    def chosen(step: Step) -> int | None:
        if is_choice(step) and steps[step.operands[0]] == Step(Kind.FLAG, flag):
            return step.operands[1 if value else 2]
        return None

    return steps.term(steps.add_term(term, chosen))


def add_call(steps: Steps, callee: Term, arguments: Mapping[str, int]) -> int:
    """Adds an op's term, with these steps for its arguments."""
    return steps.add_term(callee, lambda s: arguments[s.name] if s.kind is Kind.ARGUMENT else None)
