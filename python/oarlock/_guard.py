"""The base of every scoped switch: a context manager and a decorator."""

import functools
import inspect
import sys
import threading
import types
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, Callable, Generator
from typing import Any, ClassVar, ParamSpec, TypeVar, cast

P = ParamSpec("P")
R = TypeVar("R")


def _caller() -> tuple[int, int]:
    """Tells apart the threads, and the asyncio tasks of one thread."""
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    return threading.get_ident(), id(task)


class Guard(ABC):
    """Changes nothing until entered, and restores on every way out.

    One guard may be nested in itself, and shared by threads and tasks. On a generator or a
    coroutine it holds only while that is running, so it never leaks into the caller's code.
    """

    # True where the state belongs to the task, and so can stay set across an `await`.
    _per_task: ClassVar[bool] = False

    @abstractmethod
    def _enter(self) -> Any:
        """Changes the state, and returns what `_exit` needs to restore it."""

    @abstractmethod
    def _exit(self, token: Any, /) -> None: ...

    def _for_current_state(self) -> "Guard":
        """A guard for the state as it is now, which a suspended function may have changed."""
        return self

    def __enter__(self) -> None:
        entries = self.__dict__.setdefault("_entries", {})
        caller = _caller()
        token = self._enter()
        entries.setdefault(caller, []).append(token)

    def __exit__(self, *exception: object) -> None:
        entries = self.__dict__.get("_entries")
        if not entries:
            raise RuntimeError(f"{type(self).__name__} was left more often than entered")
        caller = _caller()
        if caller not in entries:  # A generator may be finished by another task than began it.
            caller = next(reversed(entries))
        token = entries[caller].pop()
        if not entries[caller]:
            del entries[caller]
        self._exit(token)

    def __call__(self, function: Callable[P, R]) -> Callable[P, R]:
        if not callable(function) or isinstance(function, type):
            raise TypeError(f"{type(self).__name__} decorates a function, got {function!r}")
        return cast(Callable[P, R], functools.wraps(function)(self._wrapper(function)))

    def _wrapper(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            token = self._enter()
            try:
                return function(*args, **kwargs)
            finally:
                self._exit(token)

        def generate(*args: Any, **kwargs: Any) -> Generator[Any, Any, Any]:
            return (yield from _Steps(self).drive(function(*args, **kwargs)))

        async def run(*args: Any, **kwargs: Any) -> Any:
            if not self._per_task:
                return await _Steps(self).drive(function(*args, **kwargs))
            with self:
                return await function(*args, **kwargs)

        async def generate_async(*args: Any, **kwargs: Any) -> AsyncGenerator[Any, Any]:
            steps, inner = _Steps(self), function(*args, **kwargs)
            advance, given = inner.asend, None
            while True:
                try:
                    item = await steps.drive(advance(given))
                except StopAsyncIteration:
                    return
                try:
                    advance, given = inner.asend, (yield item)
                except BaseException as error:
                    advance, given = inner.athrow, error

        if inspect.isgeneratorfunction(function):
            return generate
        if inspect.iscoroutinefunction(function):
            return run
        return generate_async if inspect.isasyncgenfunction(function) else call


class _Steps:
    """Runs something that suspends itself, with a guard held during each step alone."""

    def __init__(self, guard: Guard) -> None:
        self._guard = guard

    @types.coroutine
    def drive(self, inner: Any) -> Generator[Any, Any, Any]:
        advance, given = inner.send, None
        while True:
            guard = self._guard
            token = guard._enter()
            try:
                item = advance(given)
            except StopIteration as stop:
                return stop.value
            finally:
                self._guard = guard._for_current_state()
                guard._exit(token)
            try:
                advance, given = inner.send, (yield item)
            except BaseException as error:
                advance, given = inner.throw, error
