"""`to_static`, and the functions that it returns."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Sequence
from types import FunctionType, MethodType
from typing import (
    TYPE_CHECKING,
    Any,
    Concatenate,
    Generic,
    Literal,
    ParamSpec,
    Protocol,
    Self,
    TypeVar,
    overload,
)

from oarlock.jit._build_strategy import BuildStrategy
from oarlock.jit._converted import NOT_TO_STATIC, BoundConverted, Converted
from oarlock.jit._input_spec import normalized
from oarlock.nn import Layer

if TYPE_CHECKING:
    from oarlock.jit._cache import Cache
    from oarlock.jit._ir import Program

__pure__ = ["not_to_static", "to_static"]

P = ParamSpec("P")
Q = ParamSpec("Q")
R = TypeVar("R")
R_co = TypeVar("R_co", covariant=True)
S = TypeVar("S")
L = TypeVar("L", bound=Layer)
F = TypeVar("F", bound=Callable[..., object])


class StaticFunction(Converted, Generic[P, R_co]):
    """A converted function. Call it as you would the original."""

    __module__ = "oarlock.jit"
    __name__: str
    _cache: Cache

    def __init__(
        self,
        function: Callable[P, R_co],
        input_spec: Sequence[object] | None = None,
        full_graph: bool = True,
    ) -> None:
        from oarlock.jit._cache import Cache  # Only programs that convert pay for the import.

        functools.update_wrapper(self, function, updated=())
        self._cache = Cache(function, normalized(input_spec), full_graph)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> R_co:
        # No variable holds the result, since a trace's garbage can keep this frame alive.
        return self._cache.call(args, kwargs, 0)  # type: ignore[no-any-return]

    @overload
    def __get__(self, instance: None, owner: type, /) -> Self: ...
    @overload
    def __get__(
        self: StaticFunction[Concatenate[S, Q], R], instance: S, owner: type | None = None, /
    ) -> StaticFunction[Q, R]: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> object:
        if instance is None or not isinstance(self._cache.function, FunctionType):
            return self
        return BoundFunction(self, instance)

    @property
    def dygraph_function(self) -> Callable[P, R_co]:
        """The original function."""
        function = self._cache.function
        return MethodType(function, self._bound[0]) if self._bound else function

    @property
    def code(self) -> str:
        """The function's source, as conversion rewrites it."""
        from oarlock.jit._rewrite.function import rewrite

        function = inspect.unwrap(self._cache.function)
        function = inspect.unwrap(getattr(function, "__func__", function))
        rewritten = rewrite(function) if isinstance(function, FunctionType) else None
        if rewritten is None:
            raise OSError(f"the source of {function!r} is not available")
        return rewritten.source

    @property
    def program(self) -> Program:
        """The program that the last call ran. `print` shows its IR."""
        for entry in self._cache.entries[:1]:
            if entry.trace is not None:
                return entry.trace.program
        raise RuntimeError("there is no program until a call has been converted")

    @property
    def trace_count(self) -> int:
        """How many times the function has been traced."""
        return self._cache.trace_count

    @property
    def trace_reasons(self) -> list[str]:
        """Why each of the latest traces was needed, oldest first."""
        return list(self._cache.reasons)

    def train(self) -> None:
        """Checks that a method's layer is training. Only layers have a mode."""
        self._expect_mode("train")

    def eval(self) -> None:
        """Checks that a method's layer is evaluating. To record no gradients, use `no_grad`."""
        self._expect_mode("eval")

    def _expect_mode(self, mode: Literal["train", "eval"]) -> None:
        layer = getattr(self.dygraph_function, "__self__", None)
        if isinstance(layer, Layer) and layer.training != (mode == "train"):
            raise RuntimeError(f"a converted method follows its layer. Call the layer's {mode}()")

    def _rebound(self, layer: Layer, twin: Layer) -> StaticFunction[P, R_co]:
        """The forward for a shallow copy of `layer`."""
        cache, method = self._cache, self.dygraph_function
        if not isinstance(method, MethodType) or method.__self__ is not layer:
            return self
        return StaticFunction(MethodType(method.__func__, twin), cache.input_spec, cache.full_graph)

    def __reduce__(self) -> str | tuple[object, ...]:
        cache = self._cache
        if self._bound:
            return getattr, (self._bound[0], self.__name__)
        if _is_decorated(self):
            return self.__qualname__  # type: ignore[attr-defined, no-any-return]
        return StaticFunction, (cache.function, cache.input_spec, cache.full_graph)

    def __repr__(self) -> str:
        return f"<converted {self.dygraph_function!r}>"


def _is_decorated(function: Any) -> bool:
    """Whether it has taken the place of the original, under that one's name."""
    found: object = inspect.getmodule(function._cache.function)
    for name in getattr(function, "__qualname__", "?").split("."):
        found = getattr(found, name, None)
    return found is function


class BoundFunction(StaticFunction[..., Any], BoundConverted):
    """A converted method of one instance. All instances share the programs."""

    def __init__(self, function: StaticFunction[..., Any], instance: object) -> None:
        self._cache = function._cache
        self._bound = (instance,)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._cache.call(self._bound + args, kwargs, 1)

    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self

    def __getattr__(self, name: str) -> object:
        if name not in ("__name__", "__qualname__", "__wrapped__"):
            raise AttributeError(f"a converted method has no attribute {name!r}")
        return (
            self.dygraph_function if name == "__wrapped__" else getattr(self._cache.function, name)
        )


class _Converter(Protocol):
    @overload
    def __call__(self, function: L, /) -> L: ...  # type: ignore[overload-overlap]
    @overload
    def __call__(self, function: Callable[P, R], /) -> StaticFunction[P, R]: ...


@overload
def to_static(  # type: ignore[overload-overlap]
    function: L,
    input_spec: Sequence[object] | None = None,
    full_graph: bool = True,
    *,
    build_strategy: BuildStrategy | None = None,
    backend: Literal["CINN"] | None = None,
) -> L: ...
@overload
def to_static(
    function: Callable[P, R],
    input_spec: Sequence[object] | None = None,
    full_graph: bool = True,
    *,
    build_strategy: BuildStrategy | None = None,
    backend: Literal["CINN"] | None = None,
) -> StaticFunction[P, R]: ...
@overload
def to_static(
    function: None = None,
    input_spec: Sequence[object] | None = None,
    full_graph: bool = True,
    *,
    build_strategy: BuildStrategy | None = None,
    backend: Literal["CINN"] | None = None,
) -> _Converter: ...
def to_static(
    function: Any = None,
    input_spec: Sequence[object] | None = None,
    full_graph: bool = True,
    *,
    build_strategy: BuildStrategy | None = None,
    backend: Literal["CINN"] | None = None,
) -> Any:
    """Make calls of a function, a method or a layer run as a program, with eager's results.

    A layer is changed in place, and returned: its `forward` is converted. `input_spec` has an
    entry for each leading argument, and sizes that it gives as None share one program. What
    cannot be converted raises ConversionError or, without `full_graph`, warns and runs eagerly.
    `build_strategy` and `backend` tune Paddle's compiler, and change nothing here.
    """
    if not isinstance(build_strategy, BuildStrategy | None):
        raise TypeError(f"to_static: expected a static.BuildStrategy, got {build_strategy!r}")
    if backend not in ("CINN", None):
        raise ValueError(f'to_static: backend must be "CINN" or None, got {backend!r}')
    if type(full_graph) is not bool:
        raise TypeError(f"to_static: full_graph must be True or False, got {full_graph!r}")
    if function is None:
        return functools.partial(to_static, input_spec=input_spec, full_graph=full_graph)
    if isinstance(function, staticmethod | classmethod):
        return type(function)(to_static(function.__func__, input_spec, full_graph=full_graph))
    if isinstance(function, Layer):
        vars(function)["forward"] = to_static(function.forward, input_spec, full_graph=full_graph)
        return function
    if isinstance(function, StaticFunction):
        input_spec = function._cache.input_spec if input_spec is None else input_spec
        function = function.dygraph_function
    if not callable(function) or isinstance(function, type):
        raise TypeError(f"to_static takes a function, a method or a Layer, got {function!r}")
    if (
        inspect.iscoroutinefunction(function)
        or inspect.isgeneratorfunction(function)
        or inspect.isasyncgenfunction(function)
    ):
        raise TypeError(
            f"to_static cannot convert {function.__qualname__}, which yields or awaits. Convert "
            "a function that it calls instead"
        )
    return StaticFunction(function, input_spec, full_graph)


@overload
def not_to_static(function: F) -> F: ...
@overload
def not_to_static(function: None = None) -> Callable[[F], F]: ...
def not_to_static(function: Any = None) -> Any:
    """Keep a function's source as it is. Its ops are still traced when converted code calls it."""
    if function is None:
        return not_to_static
    plain = getattr(function, "__func__", function)
    if not isinstance(plain, FunctionType):
        raise TypeError(f"not_to_static takes a function or a method, got {function!r}")
    vars(plain)[NOT_TO_STATIC] = True
    return function
