"""PyTorch's keywords for functions that are written in Python. An op's are in its YAML entry."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast

__pure__ = True

Function = TypeVar("Function", bound=Callable[..., object])


def also_named(
    own_names: Mapping[str, str], then: Mapping[str, object] | None = None
) -> Callable[[Function], Function]:
    """Lets a function take each key of `own_names` for the parameter that it maps to.

    `then` has the defaults that differ in a call which uses one of them. Type checkers know such a
    keyword only from an overload.
    """

    def decorate(function: Function) -> Function:
        @functools.wraps(function)
        def renaming(*args: Any, **kwargs: Any) -> object:
            if not kwargs or own_names.keys().isdisjoint(kwargs):
                return function(*args, **kwargs)
            renamed = {own_names.get(name, name): value for name, value in kwargs.items()}
            if len(renamed) < len(kwargs):
                raise TypeError(f"{function.__qualname__}: an argument was given under two names")
            return function(*args, **{**(then or {}), **renamed})

        vars(renaming)["_keywords"] = own_names.keys  # As an op has it.
        return cast(Function, renaming)

    return decorate
