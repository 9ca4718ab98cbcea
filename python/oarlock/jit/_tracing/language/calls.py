"""What a call in rewritten code does: convert the callee, run it as it is, defer it or refuse."""

from __future__ import annotations

import contextlib
import enum
import functools
import itertools
import warnings
from collections.abc import Callable, Iterable
from traceback import walk_tb
from types import (
    BuiltinFunctionType,
    CodeType,
    FunctionType,
    MethodType,
    MethodWrapperType,
    ModuleType,
    WrapperDescriptorType,
)
from typing import Any, TypeVar

from oarlock import _C
from oarlock.jit._converted import NOT_TO_STATIC, Converted
from oarlock.jit._errors import current_location, eagerly, raise_if_ours, refusal
from oarlock.jit._rewrite.function import is_rewritten, is_rewritten_code, rewrite
from oarlock.jit._switch import conversion
from oarlock.jit._tracing.language import finalizers
from oarlock.jit._tracing.language.strings import joined_later
from oarlock.jit._tracing.native import policy
from oarlock.jit._tracing.native.policy import Verdict
from oarlock.jit._tracing.native.scan import (
    Scan,
    assume_everything,
    check_use,
    look_into,
    scan_operators,
)
from oarlock.jit._tracing.native.watch import watched, with_finalizers_watched
from oarlock.jit._tracing.outside import picks
from oarlock.jit._tracing.outside.likeness import LAYER_BOOKKEEPING
from oarlock.jit._tracing.paths.branches import (
    picked_run_in,
    split,
    split_in_place,
    split_items,
    split_within,
)
from oarlock.jit._tracing.program.callbacks import call_later
from oarlock.jit._tracing.program.identity import (
    assume_result,
    meeting,
    note_keys_of,
    pin,
    pin_addresses,
)
from oarlock.jit._tracing.program.output import REDIRECTS
from oarlock.jit._tracing.program.tracer import Tracer
from oarlock.jit._tracing.values import objects
from oarlock.jit._tracing.values.arrays import ON_THE_HOST, Array
from oarlock.jit._tracing.values.symbolic import NEEDS_NUMBER, Choice, Number, Run, Text, Unusable
from oarlock.nn import Layer, LayerList

Args = tuple[Any, ...]
Kwargs = dict[str, Any]
F = TypeVar("F", bound=Callable[..., object])

# Replacements, which `caches` and the modules named `*_functions` register.
_OVERRIDES: dict[int, Callable[..., object]] = {}  # By the id of the function replaced.
_FAMILY_OVERRIDES: dict[object, Callable[..., object]] = {}  # By the class or code of many.
_BUILT_IN_METHODS: dict[tuple[type, str], Callable[..., object]] = {}  # By class and name.
METHOD_OVERRIDES: dict[str, Callable[..., object]] = {}  # For the methods of built-in containers.

# These keep or pass on their arguments, without looking into them.
_STORING = frozenset(map(id, (callable, slice, super, functools.partial, *REDIRECTS.values())))
_READING = frozenset(map(id, (sum, min, max, sorted, set, frozenset, str, repr)))
_BY_POSITION = frozenset("count index insert pop remove reverse sort".split())  # Of a list.
# The position at which each takes a function to call.
_CALLBACK_POSITIONS = {
    **dict.fromkeys(map(id, (map, filter, functools.reduce, functools.cmp_to_key)), 0),
    **dict.fromkeys(map(id, (itertools.starmap, itertools.takewhile, itertools.dropwhile)), 0),
    **dict.fromkeys(map(id, (itertools.filterfalse, contextlib._GeneratorContextManager)), 0),
    **dict.fromkeys(map(id, (itertools.accumulate, itertools.groupby)), 1),
}
_CALLBACK_KEYWORDS = ("key", "func")
_LAYER_METHODS = frozenset({"__call__", "_call_with_hooks", "forward", "apply", "_apply"})
_BOUND_BUILT_INS = (BuiltinFunctionType, MethodWrapperType)
_INSTANTIATE = vars(type)["__call__"]


def override(*originals: object) -> Callable[[F], F]:
    """Use the decorated function in place of each original, which it is given first."""

    def register(replacement: F) -> F:
        for original in originals:
            _OVERRIDES[id(original)] = functools.partial(replacement, original)
        return replacement

    return register


def override_all(*families: type | CodeType) -> Callable[[F], F]:
    """Like `override`, for every instance of a class, or every closure of some code."""

    def register(replacement: F) -> F:
        _FAMILY_OVERRIDES.update(dict.fromkeys(families, replacement))
        return replacement

    return register


def override_methods(classes: tuple[type, ...], *names: str) -> Callable[[F], F]:
    """Like `override`, for methods of built-in classes. It is given the bound method."""

    def register(replacement: F) -> F:
        _BUILT_IN_METHODS.update(dict.fromkeys(itertools.product(classes, names), replacement))
        return replacement

    return register


def call(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    tracer, cls = conversion.tracer, type(function)
    if tracer is None:
        return function(*args, **kwargs)
    if Run in map(type, args):
        Run.refuse()
    if tracer.reads.unread and cls is not MethodType and not issubclass(cls, Converted):
        # A key function might change it meanwhile, but for `sorted`, which copies it first.
        if function is sorted or not any(map(callable, kwargs.values())):
            args = picks.with_copy(tracer.reads, function, args)
        picks.arguments(tracer.reads, function, args, kwargs, lazily=function is tracer.callee)
    if not tracer.shortcuts.updates and _only_reads_lists(function):
        if any(picked_run_in(each) is not None for each in args):
            picks.whole(tracer.reads, args)
            return split_items(functools.partial(call, function, **kwargs), *args)
    if id(function) in _OVERRIDES:
        return with_alternatives(_OVERRIDES[id(function)], args, kwargs)
    if cls is _C.Op:
        if Choice in map(
            type, (*args, *kwargs.values())
        ):  # It may decide the overload, or be `out`.
            return with_alternatives(functools.partial(eagerly, function), args, kwargs)
        return eagerly(function, *args, **kwargs)
    if cls is MethodType:
        return call(function.__func__, function.__self__, *args, **kwargs)
    family = function.__code__ if cls is FunctionType else cls
    if family in _FAMILY_OVERRIDES:
        return with_alternatives(
            functools.partial(_FAMILY_OVERRIDES[family], function), args, kwargs
        )
    if cls is FunctionType:
        return _call_function(tracer, function, args, kwargs)
    if cls is Choice or cls is Unusable:
        return split(lambda option: call(option, *args, **kwargs), function)
    if cls is Number:
        raise TypeError(f"{function.kind.__name__!r} object is not callable")
    if cls is functools.partial:
        return call(function.func, *function.args, *args, **(function.keywords | kwargs))
    if issubclass(cls, Converted):
        return call_wrapped(tracer, function._cache.function, *function._bound, *args, **kwargs)
    method = tracer.reads.class_attribute(cls, "__call__")
    if method is _INSTANTIATE and objects.is_user_class(function):
        return _construct(tracer, function, args, kwargs)
    if isinstance(method, FunctionType | Converted) and not issubclass(cls, enum.EnumType):
        return call(method, function, *args, **kwargs)
    if not callable(function):
        return eagerly(function, *args, **kwargs)
    return call_native(tracer, function, args, kwargs)


def _only_reads_lists(function: Any) -> bool:
    """Whether it neither changes nor keeps a list that it is given, so that a copy will do."""
    if type(function) is _C.Op or id(function) in _READING:
        return True
    if type(function) is BuiltinFunctionType:
        return type(function.__self__) is str or function.__module__ in ("numpy", "math")
    is_ours = type(function) is FunctionType and policy.module_of(function).startswith("oarlock.")
    return is_ours and function.__name__ == function.__qualname__  # A method may keep it.


def call_for_returning(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Like `call`, where the containers in the result stay unread, since it is only returned."""
    if (tracer := conversion.tracer) is None:
        return function(*args, **kwargs)
    tracer.callee = function.__func__ if type(function) is MethodType else function
    try:
        return call(function, *args, **kwargs)
    finally:
        tracer.callee = None


def call_for_picking(function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Like `call`, where the result stays unread, since it is only picked from."""
    result = call_for_returning(function, *args, **kwargs)
    if conversion.tracer is not None and id(result) not in conversion.tracer.reads.unread:
        picks.returned(conversion.tracer.reads, result)
    return result


def call_wrapped(tracer: Tracer, function: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the function inside an opaque wrapper, which the checks hold to its identity."""
    if not (type(function) is FunctionType and is_rewritten(function)):
        tracer.reads.root(function)
    return call(function, *args, **kwargs)


def with_alternatives(function: Callable[..., object], args: Args, kwargs: Kwargs) -> Any:
    """Call `function` once for each alternative of the arguments that are Choices."""

    def run(*values: object) -> object:
        named = dict(zip(kwargs, values[len(args) :], strict=True))
        return eagerly(function, *values[: len(args)], **named)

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
            forward = tracer.reads.class_attribute(cls, "forward")
            if policy.is_undeclared(forward):
                return True  # Such as a recurrent layer's, which is converted as the user's is.
            pending.append(forward)
        elif objects.is_user_class(cls) or cls in (MethodType, functools.partial, Choice):
            return True
        elif _runs_user_code(value):
            return True
        contents = objects.contents_of(value)
        pending += [] if contents is None else contents.values()
    return False


def _runs_layers(function: FunctionType) -> bool:
    """Whether it is a method of oarlock's that may call the layers which a layer holds."""
    module = policy.module_of(function)
    if module in (Layer.__module__, LayerList.__module__):
        return function.__name__ in _LAYER_METHODS
    is_method = "." in function.__qualname__ and not function.__name__.startswith("__")
    return module.startswith("oarlock.nn") and is_method


def _call_function(tracer: Tracer, function: FunctionType, args: Args, kwargs: Kwargs) -> Any:
    if is_rewritten(function):
        return eagerly(function, *args, **kwargs)
    is_opted_out = vars(function).get(NOT_TO_STATIC, False)
    if not _runs_user_code(function):
        holds_users_layers = _runs_layers(function) and _carries_user_code(tracer, args)
        if not (holds_users_layers or (policy.is_undeclared(function) and rewrite(function))):
            return call_native(tracer, function, args, kwargs)
    elif id(function) not in tracer.reads.steps and function.__code__ not in tracer.scanned_code:
        if objects.is_user_function(function):
            tracer.reads.root(function)  # A library has handed it out, from where it kept it.
    rewritten = None if is_opted_out else rewrite(function)
    if rewritten is None:

        def run(*args: object, **kwargs: object) -> object:
            Scan(tracer, trusting=is_opted_out).add([function, args, tuple(kwargs.values())])
            result = with_finalizers_watched(tracer, function, args, kwargs, trusting=is_opted_out)
            return finalizers.adopt(tracer, result)

        return with_alternatives(run, args, kwargs)
    tracer.reads.enter(function, is_rewritten=True)
    if tracer.mortals is not None:
        tracer.mortals.note_entry(function.__code__)
    stays_unread, tracer.callee = function is tracer.callee, None
    result = eagerly(rewritten.bind(function, tracer.operators), *args, **kwargs)
    if not stays_unread:
        picks.returned(tracer.reads, result)
    return result


def _construct(tracer: Tracer, cls: Any, args: Args, kwargs: Kwargs) -> object:
    is_followed = finalizers.needs_following(tracer, cls)
    new: Any = tracer.reads.class_attribute(cls, "__new__")
    init: Any = tracer.reads.class_attribute(cls, "__init__")
    is_named_tuple = hasattr(cls, "_fields") and "_make" in vars(_definer(cls, "__new__"))
    if objects.is_user_function(getattr(new, "__func__", None)) and not is_named_tuple:
        instance = call(cls.__new__, cls, *args, **kwargs)
    elif init is object.__init__ and not is_named_tuple:
        instance = with_alternatives(cls, args, kwargs)
    else:
        instance = eagerly(cls.__new__, cls, *args, **kwargs)
    if is_followed and type(instance) is cls and not tracer.heap.is_outside(instance):
        finalizers.follow(tracer, instance, init, dict(enumerate(args)) | kwargs)
    if _only_stores(cls, init):
        Scan(tracer).add([init])
        eagerly(init, instance, *args, **kwargs)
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


def check_lasting_change(tracer: Tracer, owner: Any, deed: str) -> None:
    """Before a change that the heap can neither roll back nor repeat."""
    if tracer.heap.predates_the_path(owner):
        raise refusal(
            f"a program cannot {deed} this {type(owner).__name__}. Do it outside the converted "
            "function, or where the object is made"
        )


def call_native(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> Any:
    """Call a function that is not the user's."""
    if (
        type(function) is WrapperDescriptorType
        and function.__name__ == "__getattribute__"
        and args
        and args[0] is not None
    ):
        return split(
            lambda owner: call(eagerly(function.__get__, owner), *args[1:], **kwargs), args[0]
        )
    owner = getattr(function, "__self__", None)
    if type(owner) is list and picked_run_in(owner) is not None:
        if function.__name__ in _BY_POSITION:
            return split_in_place(lambda: call_native(tracer, function, args, kwargs), owner)
    layout = objects.layout_of(type(owner))
    if layout is not None and layout.container and function.__name__ in METHOD_OVERRIDES:
        if function.__name__ not in ("get", "items", "keys", "values", "copy"):
            tracer.heap.will_change(owner)
        return eagerly(METHOD_OVERRIDES[function.__name__], function, *args, **kwargs)
    for base in type(owner).__mro__ if type(function) in _BOUND_BUILT_INS else ():
        if (replacement := _BUILT_IN_METHODS.get((base, function.__name__))) is not None:
            return with_alternatives(functools.partial(replacement, function), args, kwargs)
    if id(function) in _STORING or (
        isinstance(function, type) and issubclass(function, BaseException)
    ):
        return with_alternatives(function, args, kwargs)
    if isinstance(owner, type) and function.__name__ == "__subclasses__":
        return [*assume_result(tracer, lambda: (*function(),), f"the subclasses of {owner}")]
    verdict = policy.verdict_on(function)
    if verdict is Verdict.LATER:
        call_later(tracer, _located(function), args, kwargs)
        return None
    if verdict is not Verdict.PURE and not isinstance(function, enum.EnumType):
        raise policy.refuse_call(function)
    if type(function) is FunctionType:
        pin(tracer, function)  # No check covers what its closure holds.
    if policy.module_of(function).startswith("oarlock"):
        return split_within(lambda given: _call_library(tracer, function, *given), (args, kwargs))
    return call_pure(tracer, function, args, kwargs)


def _call_library(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> object:
    for value in (*args, *kwargs.values()):
        check_use(tracer, value)
    runs_layer = getattr(function, "__name__", "") in _LAYER_METHODS
    but = LAYER_BOOKKEEPING if runs_layer else ()
    try:
        if assume_everything(tracer, [*args, *kwargs.values()], but):
            return watched(tracer, function, *args, **kwargs)
        return eagerly(function, *args, **kwargs)
    except TypeError:
        if isinstance(function, type):  # Unlike an op, a guard takes no number of the program.
            _check_no_stand_ins(tracer, args, kwargs)
        raise


def call_pure(tracer: Tracer, function: Any, args: Args, kwargs: Kwargs) -> object:
    def run(*args: object, **kwargs: object) -> object:
        owner, position = getattr(function, "__self__", None), _CALLBACK_POSITIONS.get(id(function))
        given: dict[int | str, object] = dict(enumerate(args)) | kwargs
        keywords = _CALLBACK_KEYWORDS if position is not None or _is_ordering(function) else ()
        callbacks = {
            name: functools.partial(call, value)
            for name, value in given.items()
            if (name == position or name in keywords) and callable(value)
        }
        values = [owner, *(value for name, value in given.items() if name not in callbacks)]
        if isinstance(function, enum.EnumType) or not isinstance(
            function, type | FunctionType | BuiltinFunctionType
        ):
            values.append(function)
        given |= callbacks
        positional = [given.pop(index) for index in range(len(args))]
        with meeting(tracer, function, values):
            look_into(tracer, [value for value in values if not isinstance(value, ModuleType)])
            result = _run_pure(tracer, function, positional, given)  # type: ignore[arg-type]
        return note_keys_of(tracer, finalizers.adopt(tracer, result))

    if type(getattr(function, "__self__", None)) is str:  # It changes none of its arguments.
        if function.__name__ == "join" and len(args) == 1 and type(args[0]) in (list, tuple):
            pieces = [piece for item in args[0] for piece in (function.__self__, item)]
            if (joined := joined_later(pieces[1:])) is not None:
                return joined
        return split_within(lambda args: with_alternatives(run, args, kwargs), args)
    return with_alternatives(run, args, kwargs)


def _is_ordering(function: object) -> bool:
    name = policy.public_name(function)
    return name in ("builtins.sorted", "builtins.sort") or name.startswith(("heapq.", "bisect."))


def _check_no_stand_ins(tracer: Tracer, args: Iterable[object], kwargs: Kwargs) -> None:
    """Built-in code tells a stand-in from the real value, so its complaint may not be eager's."""
    for value, _ in tracer.heap.walk([*args, *kwargs.values()]):
        if type(value) in (Number, Array, Text):
            raise refusal(ON_THE_HOST if type(value) is Array else NEEDS_NUMBER)


def _run_pure(tracer: Tracer, function: Any, args: list[object], kwargs: Kwargs) -> object:
    if policy.module_of(function).startswith("numpy") and any(map(_names_the_present, args)):
        raise policy.refuse_name("NumPy's clock", "Read it outside, and pass the result in")
    try:
        result = watched(tracer, function, *args, **kwargs)
    except TypeError as error:
        raise_if_ours(error)
        if not any(is_rewritten_code(frame.f_code) for frame, _ in walk_tb(error.__traceback__)):
            _check_no_stand_ins(tracer, args, kwargs)
        raise
    if result is NotImplemented:
        _check_no_stand_ins(tracer, args, kwargs)
    return pin_addresses(tracer, result)


def _names_the_present(value: object) -> bool:
    return type(value) is str and value in ("now", "today")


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
