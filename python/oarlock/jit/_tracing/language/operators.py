"""What rewritten code calls, as `jit__`. On Python values, each does what Python does."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib
import operator
import sys
from collections.abc import Callable
from types import FunctionType
from typing import Any

from oarlock.jit._errors import eagerly, raise_eagerly, raise_if_ours, refusal
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language import (
    builtin_functions,  # noqa: F401 (registers overrides)
    caches,  # noqa: F401 (registers overrides)
    library_functions,  # noqa: F401 (registers overrides)
    number_functions,  # noqa: F401 (registers overrides)
    oarlock_functions,  # noqa: F401 (registers overrides)
    protocols,
    threading_functions,  # noqa: F401 (registers overrides)
)
from oarlock.jit._tracing.language.access import for_picking, for_updating, on
from oarlock.jit._tracing.language.arithmetic import operate
from oarlock.jit._tracing.language.attributes import get_attribute
from oarlock.jit._tracing.language.calls import call, call_for_picking, call_for_returning
from oarlock.jit._tracing.language.comparisons import compare
from oarlock.jit._tracing.language.generators import allow_dropping
from oarlock.jit._tracing.language.loops import collect, for_, while_
from oarlock.jit._tracing.language.managers import catching, cleaning_up, entered, managed
from oarlock.jit._tracing.language.messages import (
    combine,
    modulo,
    shown_call,
    shown_modulo,
    shown_sum,
    text_of,
)
from oarlock.jit._tracing.language.operands import left_operand, updated
from oarlock.jit._tracing.language.protocols import (
    Indexed,
    is_symbolic,
    iterable,
    negation,
    stepwise,
    truth,
)
from oarlock.jit._tracing.language.strings import joined_later
from oarlock.jit._tracing.language.unpacking import unpack, unpack_each
from oarlock.jit._tracing.native.scan import look_into
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.paths.branches import assigned, branch, split, split_items, split_within
from oarlock.jit._tracing.paths.raising import AlwaysRaises
from oarlock.jit._tracing.program.identity import note_keys_of, note_operands, pin_addresses
from oarlock.jit._tracing.program.rebuild import format_parts
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import (
    Choice,
    Field,
    Jump,
    Number,
    Return,
    Run,
    has_runs,
    options_of,
)

__all__ = [
    "Return",
    "allow_dropping",
    "assigned",
    "call",
    "call_for_picking",
    "call_for_returning",
    "catching",
    "cleaning_up",
    "collect",
    "compare",
    "entered",
    "for_",
    "for_picking",
    "for_updating",
    "left_operand",
    "managed",
    "modulo",
    "on",
    "operate",
    "shown_call",
    "shown_modulo",
    "shown_sum",
    "split",
    "truth",
    "unpack",
    "unpack_each",
    "updated",
    "while_",
]

BREAK, CONTINUE = Jump.BREAK, Jump.CONTINUE

plus, times, union = (
    functools.partial(combine, each) for each in (operator.add, operator.mul, operator.or_)
)

Block = Callable[[], Any]


def nothing() -> None:
    """An empty block."""


def if_(condition: object, then: Block, orelse: Block) -> Any:
    return branch(truth(condition), then, orelse)


def match_(subject: object, *blocks: Callable[..., Any]) -> Any:
    """`blocks` has the test of each case, which takes the subject, and then its body."""

    def from_case(first: int, subject: object) -> Any:
        for index in range(first, len(blocks), 2):
            if (holds := truth(blocks[index](subject))) is not False:
                rest = functools.partial(from_case, index + 2, subject)
                return branch(holds, blocks[index + 1], rest)
        return None

    return split(functools.partial(from_case, 0), subject)


def and_(left: object, right: Block) -> Any:
    return split(lambda left: branch(truth(left), right, lambda: left), left)


def or_(left: object, right: Block) -> Any:
    return split(lambda left: branch(truth(left), lambda: left, right), left)


def not_(value: object) -> Any:
    return negation(truth(value))


def chain(left: object, comparison: str, right: Block, *rest: Any) -> Any:
    """`left < right() < ...`, with each further comparison and its operand in `rest`."""
    middle = right()
    result = compare(left, comparison, middle)
    return and_(result, lambda: chain(middle, *rest)) if rest else result


def assert_(condition: object, *message: Block) -> None:
    def fail() -> None:
        raise AssertionError(*(part() for part in message))

    branch(truth(condition), nothing, fail)


def raise_(error: Any, *cause: Any) -> Any:
    """`raise error`, or `raise error from cause`."""

    def throw(error: Any, *cause: Any) -> None:
        if conversion.tracer is not None and issubclass(type(error), BaseException):
            conversion.tracer.heap.will_change_error(error)
        raise_eagerly(error, *cause)

    return split(throw, error, *cause)


def then(outcome: object, rest: Block) -> Any:
    """Go on to `rest`, on the paths where the statement before it did not jump."""
    return split(lambda option: rest() if option is None else option, outcome)


def run(body: Any, private_names: tuple[str, ...]) -> Any:
    """Run the body of a function that returns from inside its control flow."""
    cells = zip(body.__code__.co_freevars, body.__closure__ or (), strict=True)
    stack = current().private_cells
    stack.append([cell for name, cell in cells if name in private_names])
    try:
        outcome = body()
    finally:
        stack.pop()
    return split(lambda option: None if option is None else option.value, outcome)


def jumped(outcome: object) -> bool:
    if type(outcome) is Choice:
        raise refusal("a tensor decides whether this finally clause jumps. Move the jump out of it")
    return outcome is not None


def decided(condition: object) -> bool:
    """The truth of a condition in a construct that cannot become part of a program."""
    holds = truth(condition)
    if type(holds) is Number:
        raise refusal(
            "a tensor cannot decide a case guard, the filter of a dict, set or generator "
            "comprehension, or a statement that yields or that leaves a generator. Use an if "
            "statement or a list comprehension"
        )
    return bool(holds)


def assign(variable: FunctionType, value: object) -> object:
    """`name := value`, where `variable` is `lambda: name`."""
    assert variable.__closure__ is not None
    variable.__closure__[0].cell_contents = value
    return value


def stored(variable: FunctionType) -> None:
    """After an assignment to a global or a nonlocal, where `variable` is `lambda: name`."""
    if (tracer := conversion.tracer) is not None:
        cells, names = variable.__closure__, variable.__code__.co_names
        holder = cells[0] if cells else tracer.heap.binding(variable.__globals__, names[0])
        tracer.reads.storing(holder, objects.VALUE, variable())


def unrolled(source: Any) -> Any:
    """The items of an iterable whose length has to be known."""
    if conversion.tracer is None:
        return source
    return stepwise(source, source if type(source) is Choice else iterable(source))


def spread(source: Any) -> Any:
    """`*source`. A run may be copied into a list or tuple; `call` refuses it as an argument."""
    if conversion.tracer is not None:
        picks.glance(conversion.tracer.reads, source)
    return source if has_runs(source) else unrolled(source)


def mapping(source: Any) -> Any:
    """`**source`."""
    if conversion.tracer is None or isinstance(source, dict) or not hasattr(type(source), "keys"):
        return source
    keys = unrolled(call(get_attribute(source, "keys")))
    return {key: protocols.get_item(source, key) for key in keys}


def keyed(container: object) -> object:
    """Around a display, a comprehension or a `|`, which may make a dict or a set."""
    return container if conversion.tracer is None else note_keys_of(conversion.tracer, container)


def operand(value: object, place: str | None) -> object:
    """Of the operator at `place`, such as `-`, which compares the members of sets unseen.

    Without a place, they may meet any others.
    """
    if (tracer := conversion.tracer) is not None:
        for option in options_of(value):
            tracer.heap.check_iterator(option)  # As in `table.keys() - iterator`.
        note_operands(tracer, place, value)
    return value


def is_builtin(function: object, name: str) -> bool:
    """If so, it is given a list in place of a generator, and a list keeps its items alive."""
    is_timed = conversion.tracer is not None and conversion.tracer.mortals is not None
    return function is getattr(builtins, name) and not is_timed


def subject(value: Any, *constants: Block) -> Any:
    """A value that Python is about to look into by itself, to match or to format it.

    `constants` read the names in the patterns, which cannot be rewritten where they are.
    """
    classes = []
    for constant in constants:
        with contextlib.suppress(AttributeError, NameError):
            classes += [found] if isinstance(found := constant(), type) else []
    if type(value) not in objects.PRIMITIVES and conversion.tracer is not None:
        if type(value) in (Choice, Run, Indexed):
            value.refuse()
        look_into(conversion.tracer, [value])
        for part, _ in conversion.tracer.heap.walk([value]):
            if type(part) is Number and part.kind is bool:
                bool(part)  # This refuses. `case True` would ask by identity, and not be refused.
            for cls in classes if objects.is_tensor(part) else ():
                call(isinstance, part, cls)  # It refuses if a condition decides that.
    return value


def _fields(parts: tuple[Any, ...]) -> list[Any]:
    fields = [(part, "", "") if type(part) is str else part for part in parts]
    if (tracer := conversion.tracer) is None:
        return fields
    return [(*picks.operands(tracer.reads, value), *how) for value, *how in fields]


def formatted(*parts: Any) -> Any:
    """An f-string. Each part is a string, or a value with its conversion and its format."""
    fields = _fields(parts)
    is_chosen = any(type(value) is Choice for value, _, _ in fields)
    if is_chosen and all(not how and objects.same(spec, "") for _, how, spec in fields):
        if (joined := joined_later([value for value, _, _ in fields])) is not None:
            return joined

    def spell(fields: list[Any]) -> str:
        spelt = format_parts([Field(subject(value), *how) for value, *how in fields])
        return spelt if conversion.tracer is None else pin_addresses(conversion.tracer, spelt)

    def with_values(*values: object) -> object:
        pairs = zip(values, fields, strict=True)
        return split_within(spell, [(value, *how) for value, (_, *how) in pairs])

    if conversion.tracer is None:
        return split_within(spell, fields)
    return split_items(with_values, *(value for value, _, _ in fields))


def text(*parts: Any) -> object:
    """An f-string that is printed, logged or raised."""
    fields = _fields(parts)
    return text_of(Field(*field) for field in fields) if is_symbolic(fields) else formatted(*fields)


def screen() -> tuple[()]:
    """The classes of a first except clause: it catches nothing, but our errors skip the others."""
    error = sys.exception()
    if isinstance(error, AlwaysRaises):
        raise error
    raise_if_ours(error)
    return ()


def bare_super(function: object, implied: Block) -> Any:
    """`super()`, which could not find its class and instance from inside a block."""
    return eagerly(super, *implied()) if function is super else call(function)


def decorator(function: object) -> Callable[..., Any]:
    return functools.partial(call, function)


def imported(module: str, *names: str) -> None:
    """After `from module import names`, which reads them."""
    source = importlib.import_module(module, sys._getframe(1).f_globals.get("__package__"))
    for name in names:
        get_attribute(source, name)


def refuse_definition(what: str) -> None:
    raise refusal(f"{what} cannot be defined while converting. Define it outside the function")
