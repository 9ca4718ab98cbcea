"""Where text goes and how arrays are shown, which traced code may change around a callback."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple, NoReturn

import numpy as np

from oarlock.jit._errors import ConversionError

REDIRECTS = {"stdout": contextlib.redirect_stdout, "stderr": contextlib.redirect_stderr}


class Output(NamedTuple):
    streams: dict[str, Any]
    print_options: dict[str, Any]

    @staticmethod
    def now() -> Output:
        return Output({"stdout": sys.stdout, "stderr": sys.stderr}, dict(np.get_printoptions()))

    def changes(self) -> Output | None:
        """The settings that are no longer these."""
        streams, options = Output.now()
        changed = Output(
            {name: each for name, each in streams.items() if each is not self.streams[name]},
            {name: each for name, each in options.items() if each != self.print_options[name]},
        )
        return changed if any(changed) else None

    def for_a_run(self, usable: Callable[[object], object]) -> Output:
        """With `usable(each)` in place of each stream and function."""

        def option(value: Any) -> object:
            if type(value) is dict:
                return {name: option(each) for name, each in value.items()}
            return usable(value) if callable(value) else value

        streams = {name: usable(each) for name, each in self.streams.items()}
        return Output(streams, {name: option(each) for name, each in self.print_options.items()})


class Refusing:
    """A run has it for a stream or a formatter that the call makes. Most never use that."""

    def __init__(self, problem: str) -> None:
        self._problem = problem

    def write(self, _: object) -> NoReturn:
        raise ConversionError(self._problem)

    def flush(self) -> None:
        pass

    __call__ = write


def call_with(
    function: Callable[..., object],
    streams: dict[str, Any],
    print_options: dict[str, Any],
    /,
    *args: object,
    **kwargs: object,
) -> object:
    with contextlib.ExitStack() as stack:
        for name, stream in streams.items():
            stack.enter_context(REDIRECTS[name](stream))
        if print_options:
            stack.enter_context(np.printoptions(**print_options))
        return function(*args, **kwargs)
