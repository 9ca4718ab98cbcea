"""Truth, length, iteration and indexing, for values that may be known only at run time."""

from __future__ import annotations

import collections
import functools
import itertools
import operator
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NoReturn

import numpy as np

from oarlock.jit._errors import eagerly, refusal
from oarlock.jit._tracing.language import decimal_functions, numpy_values
from oarlock.jit._tracing.language.calls import call, check_lasting_change, user_method
from oarlock.jit._tracing.language.drawing import draw_all
from oarlock.jit._tracing.language.finalizers import adopt
from oarlock.jit._tracing.language.numbers import as_python, compute
from oarlock.jit._tracing.native.scan import use_natively
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.paths.branches import (
    branch,
    picked_run_in,
    refuse_if,
    select,
    split,
    split_in_place,
    split_items,
    split_within,
)
from oarlock.jit._tracing.program import runs
from oarlock.jit._tracing.program.identity import note_as_key
from oarlock.jit._tracing.program.tracer import current
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import Array
from oarlock.jit._tracing.values.objects import is_tensor
from oarlock.jit._tracing.values.patterns import GroupPattern
from oarlock.jit._tracing.values.symbolic import (
    Choice,
    Number,
    Run,
    Text,
    Unusable,
    has_runs,
    options_of,
    refuse_the_rest,
)

_ARRAY_FLAGS = type(np.empty(0).flags)


class Indexed:
    """An iterable of unknown length, which a loop of the program walks by position."""

    _holds_traced_values = True

    def __init__(self, length: Callable[[], Any] | None, get: Callable[[Any], object]) -> None:
        self.length = length  # None if it is endless. It may be negative, for an empty range.
        self.get = get
        self._cls: type = Indexed
        self._is_used = [False]  # In a list, so that each path has its own answer.

    def standing_for(self, cls: type) -> Indexed:
        """As traced code holds it, in place of a range or of an iterator such as `zip`."""
        twin = Indexed(self.length, self.get)
        twin._cls = cls
        return twin

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return self._cls

    @property
    def is_iterator(self) -> bool:
        return hasattr(self._cls, "__next__")

    def start(self) -> Indexed:
        """Its items. An iterator gives them only once."""
        if not self.is_iterator:
            return self
        if self._is_used[0] is not False:
            raise refusal(
                "how far this iterator has got depends on a tensor. Make a list of it first"
            )
        current().heap.will_change(self._is_used)
        self._is_used[0] = True
        return Indexed(self.length, self.get)

    def has(self, position: Any) -> object:
        return True if self.length is None else position < self.length()

    def refuse(self, *_: object) -> NoReturn:
        raise refusal(
            "the number of items here depends on a tensor. Use a for statement or a list "
            "comprehension, outside any generator"
        )

    @staticmethod
    def of(items: Any) -> Indexed:
        if type(items) is Indexed:
            return items
        if type(items) is range:
            return Indexed.of_range(items.start, items.stop, items.step)
        if is_tensor(items) or type(items) is Array or isinstance(items, list | tuple):
            return Indexed(functools.partial(length, items), functools.partial(get_item, items))
        # The items are taken now, though only the program knows how many the loop will use.
        heap, iterator = current().heap, eagerly(iter, items)
        heap.check_iterator(iterator)
        if type(iterator) is itertools.count:
            first = next(iterator)
            step = next(iterator) - first
            heap.spoil(iterator)
            return Indexed(None, lambda position: first + position * step)
        if type(iterator) is itertools.repeat and operator.length_hint(iterator, -1) < 0:
            item = next(iterator)
            return Indexed(None, lambda _: item)
        drawn, check = draw_all(current(), iterator)

        def get(position: object) -> object:
            check()
            return get_item(drawn, position)

        return Indexed(lambda: len(drawn), get)

    @staticmethod
    def of_range(start: Any, stop: Any, step: Any) -> Indexed:
        if objects.same(start, 0) and objects.same(step, 1):
            return Indexed(lambda: stop, lambda position: position)
        count = -((start - stop) // step)
        return Indexed(lambda: count, lambda position: start + position * step)


refuse_the_rest(Indexed, Indexed.refuse, range)


def is_stand_in(value: object) -> bool:
    """Whether it passes for a value of another class, which is its `__class__`."""
    return type(value) in (Number, Array, Text, Indexed)


def is_symbolic(value: object) -> bool:
    """Whether it is, or is a container that holds, something known only at run time."""
    cls = type(value)
    if cls in (Number, Choice, Run, Unusable, Indexed, Array) or is_tensor(value):
        return True
    if issubclass(cls, dict):
        return any(map(is_symbolic, dict.values(value)))  # type: ignore[arg-type]
    return issubclass(cls, list | tuple) and any(map(is_symbolic, value))  # type: ignore[call-overload]


def truth(value: Any) -> Any:
    """`bool(value)`, as a bool or a Number."""
    cls = type(value)
    if cls in objects.PRIMITIVES:
        return bool(value)
    if cls is Choice or cls is Unusable:
        return split(truth, value)
    if cls is Number or is_tensor(value):
        if cls is Number and value.python_kind is bool:
            return as_python(value)
        return compute("bool", bool, value)
    if cls is Array:
        return truth(numpy_values.as_scalar(value, bool))
    if cls is Indexed and value.is_iterator:
        return True
    if cls is Indexed or has_runs(value):
        picks.truth(current().reads, value)
        return length(value) > 0
    tracer = current()
    picks.truth(tracer.reads, value)
    method = user_method(tracer, value, "__bool__") or user_method(tracer, value, "__len__")
    if method is not None:
        return truth(call(method, value))
    if hasattr(cls, "__len__") or hasattr(cls, "__bool__"):
        use_natively(tracer, value)
    return eagerly(bool, value)


def negation(condition: Any) -> Any:
    return not condition if type(condition) is bool else compute("not", bool, condition)


def length(value: Any) -> Any:
    if type(value) is Array:
        eagerly(len, numpy_values.sample(value))
        value = value.tensor
    if type(value) is Indexed and value.is_iterator:
        raise TypeError(f"object of type {value.__class__.__name__!r} has no len()")
    if is_tensor(value) and value.ndim > 0:
        return value.shape[0]
    if has_runs(value):
        return runs.length(value)
    if type(value) is Indexed and value.length is not None:
        return compute("max", int, value.length(), 0)
    method = user_method(current(), value, "__len__")
    if method is not None:
        return call(method, value)
    use_natively(current(), value)
    return eagerly(len, value)


def as_index(value: Any) -> Any:
    """`operator.index(value)`, as an int or a Number."""
    if type(value) is Number and value.kind is int:
        return value
    if type(value) is Array or (type(value) is Number and value.kind is np.bool_):
        eagerly(operator.index, numpy_values.sample(value))
        value = numpy_values.tensor_key(value)
    if type(value) is Number or is_tensor(value):
        return compute("index", int, value)
    return eagerly(operator.index, value)


def iterable(value: Any) -> Any:
    """An Indexed if only the program can count the items, and otherwise something to iterate."""
    if type(value) is Indexed:
        return value.start()
    if type(value) is Array:
        count = length(value)
        items = Indexed.of(value)
        return items if type(count) is Number else map(items.get, range(count))
    if has_runs(value) or (is_tensor(value) and value._static_shape[:1] == (None,)):
        return Indexed.of(value)
    tracer = current()
    if (method := user_method(tracer, value, "__iter__")) is not None:
        value = call(method, value)
    elif hasattr(type(value), "__iter__"):
        use_natively(tracer, value)
    if (method := user_method(tracer, value, "__next__")) is not None:
        return map(functools.partial(call, method), itertools.repeat(value))
    if not hasattr(type(value), "__iter__") and user_method(tracer, value, "__getitem__"):
        return _by_index(value)
    return value


def stepwise(source: object, items: Any) -> Any:
    """`items`, of `source`, for code that takes them where the tracer does not see it."""
    if type(items) not in (Indexed, Choice):
        return picks.stepwise(current().reads, source, items)
    picks.whole(current().reads, [source])
    return items


def steps_of(items: object) -> Iterator[Any]:
    """An iterator for the tracer's own loops, whose errors are the user's."""
    return map(functools.partial(eagerly, next), itertools.repeat(eagerly(iter, items)))


def _by_index(sequence: object) -> Any:
    for position in itertools.count():
        try:
            yield get_item(sequence, position)
        except IndexError:
            return


def _is_run_time(key: Any) -> bool:
    parts = (key.start, key.stop, key.step) if type(key) is slice else (key,)
    return any(type(part) in (Number, Array) or is_tensor(part) for part in parts)


def _run_time_key(key: Any) -> Any:
    if type(key) is not slice:
        return as_index(key)
    return slice(
        *(None if part is None else as_index(part) for part in (key.start, key.stop, key.step))
    )


def _at_position(size: int, index: Any, action: Callable[[int], object]) -> object:
    """`action(position)` for the position that a run-time index names in a Python sequence."""

    def out_of_range() -> NoReturn:
        raise IndexError("list index out of range")

    if size == 0:
        out_of_range()
    arms = [functools.partial(action, position) for position in range(size)]
    return branch(
        (index >= -size) & (index < size), lambda: select(index % size, arms), out_of_range
    )


def _check_steps(key: Any) -> None:
    """A negative step makes a copy, with other ops, so the program must know of it beforehand."""
    problem = "a slice's step depends on a tensor, and is negative. Use flip and a positive step"
    for part in key if type(key) is tuple else (key,):
        if type(part) is slice and type(part.step) is Number:
            refuse_if(compute("lt", bool, part.step, 0), problem)


def _access(name: str, container: Any, key: Any, *item: object) -> object:
    tracer = current()
    if is_tensor(container):
        _check_steps(key)
        return split_within(
            lambda parts: call(
                eagerly(getattr, type(container), name), container, *numpy_values.tensor_key(parts)
            ),
            (key, *item),
        )
    is_scalar = type(container) is Number and numpy_values.is_numpy(container)
    if (
        type(container) is Array
        or (is_scalar and name == "__getitem__")
        or (
            name == "__getitem__"
            and type(container) is np.ndarray
            and any(map(_is_run_time, key if type(key) is tuple else (key,)))
        )
    ):
        if name == "__delitem__":
            raise ValueError("cannot delete array elements")
        use_natively(tracer, container)
        access: Any = numpy_values.get_item if name == "__getitem__" else numpy_values.set_item
        return split_within(lambda parts: access(container, *parts), (key, *item))
    if (method := user_method(tracer, container, name)) is not None:
        return call(method, container, key, *item)
    if isinstance(container, type) and name == "__getitem__":
        entry = tracer.reads.class_attribute(container, "__class_getitem__")
        if objects.is_user_function(function := getattr(entry, "__func__", None)):
            return call(function, container, key)
    if (flags := tracer.reads.decimals.behind(container)) is not None and name != "__delitem__":
        return decimal_functions.access(tracer, flags, key, *item)
    if name != "__getitem__" and type(container) is _ARRAY_FLAGS:
        check_lasting_change(tracer, container, "set an item of")
    for option in options_of(*item) if item and type(key) is slice else ():
        tracer.heap.check_iterator(option)
    use_natively(tracer, container)
    note_as_key(tracer, key, container)
    if name != "__getitem__" or isinstance(container, collections.defaultdict):
        tracer.heap.will_change(container)
    found = split_within(lambda key: _access_builtin(name, container, key, *item), key)
    return adopt(tracer, found) if isinstance(container, collections.defaultdict) else found


def _access_builtin(name: str, container: Any, key: Any, *item: object) -> object:
    native = functools.partial(eagerly, getattr(operator, name))
    cls = type(container)
    if picked_run_in(container) is not None:
        if name == "__getitem__" or cls is tuple:
            return split_items(lambda items: _access_builtin(name, items, key, *item), container)
        return split_in_place(lambda: _access_builtin(name, container, key, *item), container)
    is_layers = objects.is_layer_class(cls) and name == "__getitem__" and not hasattr(cls, "keys")
    if not (issubclass(cls, list | tuple | range) or is_layers) or not (
        has_runs(container) or _is_run_time(key)
    ):
        return native(container, key, *item)
    key = _run_time_key(key)
    items: Sequence[object] = container
    holds_data = (
        name == "__getitem__"
        and not is_layers
        and len(items) > 0
        and not isinstance(runs.common_pattern(items), GroupPattern | None)
        and type(items[0]) is not str
    )
    if type(key) is not slice and not has_runs(container) and not holds_data:
        return _at_position(
            len(container), key, lambda position: native(container, position, *item)
        )
    if name == "__getitem__":
        return runs.get_item(list(container) if cls is range else container, key)
    if name == "__setitem__" and issubclass(cls, list):
        return runs.set_item(container, key, *item)  # type: ignore[func-returns-value]
    return Run.refuse() if type(key) is slice else runs.pop(container, key)


def get_item(container: Any, key: Any) -> Any:
    if type(container) is Indexed:
        container.refuse()
    return split(lambda option: _access("__getitem__", option, key), container)


def set_item(container: Any, key: Any, item: object) -> None:
    split(lambda option: _access("__setitem__", option, key, item), container)


def delete_item(container: Any, key: Any) -> None:
    split(lambda option: _access("__delitem__", option, key), container)
