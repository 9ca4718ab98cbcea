"""Where text goes and how arrays are shown, which traced code may change around a callback."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

_REDIRECTS = {"stdout": contextlib.redirect_stdout, "stderr": contextlib.redirect_stderr}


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
            stack.enter_context(_REDIRECTS[name](stream))
        if print_options:
            stack.enter_context(np.printoptions(**print_options))
        return function(*args, **kwargs)
