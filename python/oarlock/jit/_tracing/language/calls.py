"""What a call in rewritten code does: convert the callee, run it as it is, defer it or refuse."""

from __future__ import annotations

import contextlib
import enum
import functools
import itertools
import warnings
from collections.abc import Callable
from types import FunctionType, MethodType, ModuleType
from typing import Any, TypeVar

from oarlock import _C
from oarlock.jit._converted import NOT_TO_STATIC, Converted
from oarlock.jit._errors import current_location
from oarlock.jit._rewrite.function import is_rewritten, rewrite
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.policy import Verdict
from oarlock.jit._tracing.native.scan import (
    Scan,
    assume_everything,
    check_use,
    look_into,
    scan_operators,
)
from oarlock.jit._tracing.outside.reads import LAYER_BOOKKEEPING
from oarlock.jit._tracing.paths.branches import split, split_within
from oarlock.jit._tracing.program.rebuild import call_later
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.symbolic import Choice, Number, Run, Unusable

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
F = TypeVar("F", bound=Callable[..., object])

# Replacements, which `builtin_functions` and `oarlock_functions` register.
_OVERRIDES: dict[int, Callable[..., object]] = {}  # By the id of the function replaced.
METHOD_OVERRIDES: dict[str, Callable[..., object]] = {}  # For the methods of built-in containers.

# These keep or pass on their arguments, without looking into them.
_STORING = frozenset(
    map(id, (isinstance, issubclass, callable, id, slice, super, functools.partial))
)
_HIGHER_ORDER = frozenset(
    map(
        id,
        (
            *(map, filter, sorted, functools.reduce, itertools.accumulate, itertools.starmap),
            *(itertools.takewhile, itertools.dropwhile, contextlib._GeneratorContextManager),
        ),
    )
)
_LAYER_METHODS = frozenset({"__call__", "_call_with_hooks", "forward", "apply", "_apply"})
_INSTANTIATE = vars(type)["__call__"]
_LRU_CACHE = type(functools.lru_cache(id))


def override(*originals: object) -> Callable[[F], F]:
    """Use the decorated function in place of each original, which it is given first."""

    def register(replacement: F) -> F:
        for original in originals:
            _OVERRIDES[id(original)] = functools.partial(replacement, original)
        return replacement

    return register


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    tracer, cls = conversion.tracer, type(function)
    if tracer is None:
        return function(*args, **kwargs)
    if Run in map(type, args):
        Run.refuse()
    if id(function) in _OVERRIDES:
        return with_alternatives(_OVERRIDES[id(function)], args, kwargs)
    if cls is _C.Op:
        return function(*args, **kwargs)
    if cls is MethodType:
        return call(function.__func__, function.__self__, *args, **kwargs)
    if cls is FunctionType:
        return _call_function(tracer, function, args, kwargs)
    if cls is Choice or cls is Unusable:
        return split(lambda option: call(option, *args, **kwargs), function)
    if cls is Number:
        return function(*args, **kwargs)
    if cls is functools.partial:
        return call(function.func, *function.args, *args, **(function.keywords | kwargs))
    if issubclass(cls, Converted):
        return call_wrapped(tracer, function._cache.function, *function._bound, *args, **kwargs)
    if cls is _LRU_CACHE and objects.is_user_function(function.__wrapped__):
        # Not through its cache, which would be left holding placeholders.
        return call_wrapped(tracer, function.__wrapped__, *args, **kwargs)
    method = tracer.reads.class_attribute(cls, "__call__")
    if method is _INSTANTIATE and objects.is_user_class(function):
        return _construct(tracer, function, args, kwargs)
    if isinstance(method, FunctionType | Converted) and not issubclass(cls, enum.EnumType):
        return call(method, function, *args, **kwargs)
    if not callable(function):
        return function(*args, **kwargs)
    return call_native(tracer, function, args, kwargs)


def call_wrapped(tracer: Tracer, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the function inside an opaque wrapper, which the checks hold to its identity."""
    if not (type(function) is FunctionType and is_rewritten(function)):
        tracer.reads.root(function)
    return call(function, *args, **kwargs)


def with_alternatives(function: Callable[..., object], args: Args, kwargs: Kwargs) -> Any:
    """Call `function` once for each alternative of the arguments that are Choices."""

    def run(*values: object) -> object:
        return function(*values[: len(args)], **dict(zip(kwargs, values[len(args) :], strict=True)))

    return split(run, *args, *kwargs.values())


def user_method(tracer: Tracer, instance: object, name: str) -> FunctionType | None:
    """The special method that the user's class defines under `name`, if it does."""
    if not objects.is_user_class(type(instance)):
        return None
    method = tracer.reads.class_attribute(type(instance), name)
    return method if type(method) is FunctionType and _runs_user_code(method) else None


def _runs_user_code(function: object) -> bool:
    """Whether it is the user's function, or a decorator's wrapper around one."""
    while type(function) is FunctionType and not objects.is_user_function(function):
        function = vars(function).get("__wrapped__")
    return type(function) is FunctionType or issubclass(type(function), Converted)


def _carries_user_code(tracer: Tracer, values: Args) -> bool:
    pending, met = list(values), set()
    while pending:
        value = pending.pop()
        cls = type(value)
        if id(value) in met or cls in objects.PRIMITIVES or objects.is_tensor(value):
            continue
        met.add(id(value))
        if objects.is_layer_class(cls):
            pending.append(tracer.reads.class_attribute(cls, "forward"))
        elif objects.is_user_class(cls) or cls in (MethodType, functools.partial, Choice):
            return True
        elif _runs_user_code(value):
            return True
        contents = objects.contents_of(value)
        pending += [] if contents is None else contents.values()
    return False


def _call_function(tracer: Tracer, function: FunctionType, args: Args, kwargs: Kwargs) -> Any:
    if is_rewritten(function):
        return function(*args, **kwargs)
    is_opted_out = vars(function).get(NOT_TO_STATIC, False)
    if not _runs_user_code(function):
        is_of_layers = policy.module_of(function).startswith("oarlock.nn")
        runs_layers = is_of_layers and function.__name__ in _LAYER_METHODS
        if not (runs_layers and _carries_user_code(tracer, args)):
            return call_native(tracer, function, args, kwargs)
    rewritten = None if is_opted_out else rewrite(function)
    if rewritten is None:

        def run(*args: object, **kwargs: object) -> object:
            Scan(tracer, trusting=is_opted_out).add([function, args, tuple(kwargs.values())])
            return function(*args, **kwargs)

        return with_alternatives(run, args, kwargs)
    tracer.reads.enter(function)
    return rewritten.bind(function, tracer.operators)(*args, **kwargs)


def _construct(tracer: Tracer, cls: Any, args: Args, kwargs: Kwargs) -> object:
    new: Any = tracer.reads.class_attribute(cls, "__new__")
    init: Any = tracer.reads.class_attribute(cls, "__init__")
    is_named_tuple = hasattr(cls, "_fields") and "_make" in vars(_definer(cls, "__new__"))
    if objects.is_user_function(getattr(new, "__func__", None)) and not is_named_tuple:
        instance = call(cls.__new__, cls, *args, **kwargs)
    elif init is object.__init__ and not is_named_tuple:
        instance = with_alternatives(cls, args, kwargs)
    else:
        instance = cls.__new__(cls, *args, **kwargs)
    if _only_stores(cls, init):
        Scan(tracer).add([init])
        init(instance, *args, **kwargs)
    elif isinstance(instance, cls) and init is not object.__init__:
        call(init.__get__(instance), *args, **kwargs)
    scan_operators(tracer, instance)
    return instance


def _definer(cls: type, name: str) -> type:
    return next(base for base in cls.__mro__ if name in vars(base))


def _only_stores(cls: type, init: object) -> bool:
    """Whether `init` is the one that a dataclass generates, and looks into no argument."""
    is_dataclass = hasattr(cls, "__dataclass_fields__") and not hasattr(cls, "__post_init__")
    return is_dataclass and type(init) is FunctionType and rewrite(init) is None


def call_native(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """Call a function that is not the user's."""
    owner = getattr(function, "__self__", None)
    layout = objects.layout_of(type(owner))
    if layout is not None and layout.container and function.__name__ in METHOD_OVERRIDES:
        return METHOD_OVERRIDES[function.__name__](function, *args, **kwargs)
    if id(function) in _STORING or (
        isinstance(function, type) and issubclass(function, BaseException)
    ):
        return with_alternatives(function, args, kwargs)
    verdict = policy.verdict_on(function)
    if verdict is Verdict.LATER:
        call_later(tracer, _located(function), args, kwargs)
        return None
    if verdict is not Verdict.PURE and not isinstance(function, enum.EnumType):
        raise policy.refuse_call(function)
    if policy.module_of(function).startswith("oarlock"):
        return split_within(functools.partial(_call_library, tracer, function), (args, kwargs))
    return _call_pure(tracer, function, args, kwargs)


def _call_library(tracer: Tracer, function: Any, arguments: tuple[Args, Kwargs]) -> object:
    args, kwargs = arguments
    for value in (*args, *kwargs.values()):
        check_use(tracer, value)
    runs_layer = getattr(function, "__name__", "") in _LAYER_METHODS
    assume_everything(tracer, [*args, *kwargs.values()], LAYER_BOOKKEEPING if runs_layer else ())
    return function(*args, **kwargs)


def _call_pure(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> object:
    def run(*args: object, **kwargs: object) -> object:
        values = [getattr(function, "__self__", None), *args, *kwargs.values()]
        values = [value for value in values if not isinstance(value, ModuleType)]
        if id(function) in _HIGHER_ORDER:
            args = tuple(map(_converting, args))
            kwargs = {name: _converting(value) for name, value in kwargs.items()}
            values = [value for value in values if not callable(value)]
        look_into(tracer, values)
        return function(*args, **kwargs)

    if type(getattr(function, "__self__", None)) is str:  # It changes none of its arguments.
        return split_within(lambda args: with_alternatives(run, args, kwargs), args)
    return with_alternatives(run, args, kwargs)


def _converting(value: object) -> object:
    return functools.partial(call, value) if callable(value) else value


def _located(function: Callable[..., object]) -> Callable[..., object]:
    """A warning names the line that issued it, which is not running when the program is."""
    location = current_location()
    if function is not warnings.warn or location is None:
        return function

    def warn(
        message: str | Warning, category: type[Warning] | None = None, *_: object, **__: object
    ) -> None:
        warnings.warn_explicit(
            message, category or UserWarning, location.file, location.line, registry=seen
        )

    seen: dict[Any, Any] = {}
    return warn
