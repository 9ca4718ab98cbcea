"""Text that is printed, logged or raised, and so can quote what only the program knows."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from oarlock.jit._errors import eagerly
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language.calls import call
from oarlock.jit._tracing.language.operands import LeftOperand
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor, is_user_class
from oarlock.jit._tracing.values.symbolic import Field, Formatting, Number, Text, number_kind


def format_string(template: str, /, *args: object, **kwargs: object) -> str:
    return template.format(*args, **kwargs)


def _quotes_data(value: Any) -> bool:
    if type(value) in (list, tuple, dict):
        return any(map(_quotes_data, value.values() if type(value) is dict else value))
    return type(value) in (Number, Array, Text) or is_tensor(value)


def text_of(fields: Iterable[Field]) -> Text:
    return Text([part for field in fields for part in _spelt_out(field)])


def _spelt_out(field: Field) -> Iterator[Field]:
    """A shape as its brackets and numbers, which a saved program can show without Python."""
    value = field.value
    if field.spec or field.conversion not in ("", "s"):
        yield field
    elif type(value) is Text:
        yield from value.parts
    elif number_kind(value) in (bool, int, float):
        yield Field(value)
    elif type(value) in (list, tuple) and all(number_kind(item) is int for item in value):
        opening, closing = "[]" if type(value) is list else ("(", ",)" if len(value) == 1 else ")")
        yield Field(opening)
        for position, item in enumerate(value):
            yield from (Field(", "), Field(item)) if position else (Field(item),)
        yield Field(closing)
    else:
        yield field


def shown_call(function: Any, /, *args: Any, **kwargs: Any) -> object:
    """What may be `str(value)`, `repr(value)` or `template.format(...)`."""
    if conversion.tracer is None or not _quotes_data((args, kwargs)):
        return call(function, *args, **kwargs)
    picks.whole(conversion.tracer.reads, [*args, *kwargs.values()])
    if (function is str or function is repr) and len(args) == 1 and not kwargs:
        return text_of([Field(*args, "s" if function is str else "r")])
    template = getattr(function, "__self__", None)
    if type(template) is not str:
        return call(function, *args, **kwargs)
    first, *pieces = template.split("{}")
    if len(pieces) != len(args) or not {"{", "}"}.isdisjoint("".join([first, *pieces])):
        return Text([Field(Formatting(format_string, (template, *args), kwargs))])
    quoted = (Field(each) for pair in zip(args, pieces, strict=True) for each in pair)
    return text_of([Field(first), *quoted])


def shown_modulo(left: Any, right: Any) -> object:
    if type(left) is str and _quotes_data(right):
        if conversion.tracer is not None:
            right = picks.after_modulo(conversion.tracer.reads, left, right)
        return Text([Field(Formatting(operator.mod, (left, right), {}))])
    return modulo(left, right)


def modulo(left: Any, right: Any) -> Any:
    """`left % right`, which may format text."""
    if conversion.tracer is not None:
        right = picks.after_modulo(conversion.tracer.reads, left, right)
    return (call if type(left) in (str, bytes) else eagerly)(operator.mod, left, right)


def combine(function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """An operator whose operands may be unread containers."""
    if (tracer := conversion.tracer) is not None:
        left, right = picks.operands(tracer.reads, left, right)
        if is_user_class(type(right)) and type(left) is not LeftOperand:
            left = LeftOperand(left)
    return eagerly(function, left, right)


def shown_sum(left: Any, right: Any) -> object:
    is_text = Text in (type(left), type(right))
    return (
        text_of([Field(left), Field(right)])
        if is_text and {type(left), type(right)} <= {str, Text}
        else combine(operator.add, left, right)
    )
