"""The base of every scoped switch: a context manager and a decorator."""

import functools
import inspect
import sys
import types
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

from oarlock import _C

# Not the wrappers of a decorator: to_static must convert them, to follow what they call.
__pure__ = ["Guard", "_drive"]

P = ParamSpec("P")
R = TypeVar("R")

# What stored pickles of guards call `_value`.
_STORED_NAMES = frozenset({"_device", "_enabled", "_flag", "_stream"})


class Guard(_C.guards.GuardBase):
    """Changes nothing until entered, and restores on every way out, in any order.

    One guard may be nested in itself, and shared by threads and tasks. On a generator or a
    coroutine it holds only while that is running, so it never leaks into the caller's code.

    A subclass names its `_switch`, and keeps in `_value` what to set it to. It must not override
    `__enter__` or `__exit__`: python/ext/guards.cc says why.
    """

    _switch: ClassVar[_C.guards.Switch]

    def __init_subclass__(cls, usual_type: type | None = None, **options: Any) -> None:
        """A lone argument of `usual_type` becomes `_value` without a call of `__init__`."""
        super().__init_subclass__(**options)
        if usual_type is not None:
            _C.guards.add_shortcut(cls, usual_type)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        self._take_back()
        if isinstance(function, staticmethod | classmethod):
            return cast(Callable[P, R], type(function)(self(function.__func__)))
        if not callable(function) or isinstance(function, type):
            raise TypeError(f"{type(self).__name__} decorates a function, got {function!r}")
        if inspect.ismethod(function) or not hasattr(type(function), "__get__"):
            return _wrapper_without_self(self, function)
        return _wrapper(self, function, like=function)

    def __getstate__(self) -> dict[str, object]:
        return {**vars(self), "_value": self._value}

    def __setstate__(self, state: dict[str, object]) -> None:
        for name, value in state.items():
            setattr(self, "_value" if name in _STORED_NAMES else name, value)


def _wrapper_without_self(guard: Guard, function: Callable[..., Any]) -> Callable[..., Any]:
    """For a callable that in a class would not be given `self`, as a function would."""
    if sys.version_info < (3, 13):
        return functools.wraps(function)(functools.partial(_wrapper(guard, function, function)))
    else:
        # A partial is bound too from Python 3.14, and warns of that in 3.13. A method is not.
        wrapper = _wrapper(guard, _apply, like=function)
        unbound = function.__func__ if inspect.ismethod(function) else type(function).__call__
        vars(wrapper)["__wrapped__"] = unbound  # A method's signature drops the first parameter.
        return types.MethodType(wrapper, function)


def _apply(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    return function(*args, **kwargs)


def _wrapper(
    guard: Guard, function: Callable[..., Any], like: Callable[..., Any]
) -> Callable[..., Any]:
    """Calls `function` under the guard. It has the name of `like`, and suspends itself likewise."""

    def call(*args: Any, **kwargs: Any) -> Any:
        with guard:
            return function(*args, **kwargs)

    def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
        return (yield from _drive(guard._steps(), function(*args, **kwargs)))

    async def run(*args: Any, **kwargs: Any) -> Any:
        return await _drive(guard._steps(), function(*args, **kwargs))

    async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
        steps, inner = guard._steps(), function(*args, **kwargs)
        advance, given = inner.asend, None
        while True:
            try:
                item = await _drive(steps, advance(given))
            except StopAsyncIteration:
                return
            try:
                advance, given = inner.asend, (yield item)
            except BaseException as error:
                advance, given = inner.athrow, error

    code, named = _code_run_by(like), functools.wraps(like)
    if inspect.isgeneratorfunction(code):
        return named(generate)
    if inspect.iscoroutinefunction(code):
        return named(run)
    return named(generate_async) if inspect.isasyncgenfunction(code) else named(call)


def _code_run_by(function: Any) -> object:
    """The function behind a partial, a callable object or a layer."""
    while isinstance(function, functools.partial):
        function = function.func
    if inspect.isroutine(function):
        return function
    method = type(function).__call__
    is_layer = getattr(method, "__module__", "").startswith("oarlock.nn")
    return function.forward if is_layer and hasattr(function, "forward") else method


@types.coroutine
def _drive(steps: _C.guards.Steps, inner: Any) -> Generator[Any, Any, Any]:
    """Runs something that suspends itself, with the guard held during each step alone."""
    advance, given = inner.send, None
    while True:
        with steps:
            try:
                item = advance(given)
            except StopIteration as stop:
                return stop.value
        try:
            advance, given = inner.send, (yield item)
        except BaseException as error:
            advance, given = inner.throw, error
