"""Which functions that are not the user's may run while tracing.

A function runs once, when it is traced, and its result becomes part of the program. That is right
only if the result follows from the arguments and nothing else happens. oarlock's functions say so
themselves. Those of a few other packages may try, while `watch` looks for evidence against them.
Everything else is refused.
"""

from __future__ import annotations

import enum
import sys
from types import BuiltinFunctionType, CodeType, FunctionType, ModuleType
from typing import Any

from oarlock import _C
from oarlock._tensor import Tensor
from oarlock.jit._errors import ConversionError, refusal
from oarlock.jit._ir import Location
from oarlock.jit._tracing.values import objects


class Verdict(enum.Enum):
    PURE = enum.auto()
    LATER = enum.auto()  # It has an effect and no result, so the program calls it at each run.
    VOLATILE = enum.auto()  # Its result differs from call to call.
    UNKNOWN = enum.auto()


_PURE_PACKAGES = frozenset(
    """abc bisect builtins cmath collections collections_abc contextlib copy copyreg dataclasses
    decimal enum fractions functools heapq itertools json math numbers numpy operator re
    reprlib statistics string struct textwrap thread threading types typing unicodedata""".split()
)
_VOLATILE_PACKAGES = frozenset(
    "contextvars datetime io os posix queue random secrets socket subprocess time uuid".split()
)
# A function is listed by its `public_name`, or by its whole module.
_EXCEPTIONS = {
    Verdict.PURE: "time.sleep logging.getLogger",
    Verdict.LATER: """builtins.print warnings.warn logging.debug logging.info logging.warning
        logging.error logging.critical logging.log oarlock.seed oarlock.set_value
        oarlock.autograd.backward oarlock.autograd.clear_grad oarlock.autograd.retain_grads
        oarlock.nn.clear_gradients oarlock.optimizer.step oarlock.optimizer.clear_grad
        oarlock.optimizer.set_lr oarlock.amp.step oarlock.amp.unscale_ oarlock.amp.update""",
    Verdict.VOLATILE: """builtins.input numpy.random numpy.load numpy.loadtxt numpy.genfromtxt
        numpy.fromfile threading.get_ident threading.current_thread thread.get_ident
        threading.is_set threading.is_alive thread.locked threading.active_count
        threading.enumerate thread.get_native_id functools.cache_info decimal.getcontext
        numpy.geterr numpy.get_printoptions numpy.fromregex numpy.memmap
        oarlock.get_rng_state oarlock.load oarlock.from_dlpack""",
    Verdict.UNKNOWN: """builtins.eval builtins.exec builtins.globals builtins.locals builtins.dir
        builtins.breakpoint numpy.save numpy.savez numpy.savetxt numpy.tofile oarlock.save
        oarlock.set_rng_state oarlock.set_num_threads oarlock.npu oarlock.optimizer
        oarlock.autograd.register_hook oarlock.jit.enable_to_static oarlock.jit.enable
        oarlock.jit.save oarlock.jit.load threading.start thread.start_new_thread
        functools.cache_clear decimal.setcontext numpy.seterr numpy.set_printoptions
        numpy.savez_compressed numpy.dump""",
}
_BY_NAME = {name: verdict for verdict, names in _EXCEPTIONS.items() for name in names.split()}
_SELF_REPORTING = (Tensor.__mro__[-2], _C.guards.GuardBase)
_HARMLESS = ("posix.fspath", "time.sleep")

DRAW_WITH_OPS = "Use oarlock's random ops, such as oarlock.rand, or draw outside and pass it in"


def module_of(function: Any) -> str:
    if type(function) is FunctionType:
        return str(function.__globals__.get("__name__"))
    owner = getattr(function, "__self__", None)
    is_plain = isinstance(function, type) or owner is None or isinstance(owner, ModuleType)
    is_plain = is_plain or type(owner).__module__ == "pybind11_builtins"
    if is_plain or hasattr(function, "__objclass__"):
        owner = getattr(function, "__objclass__", function)
        return getattr(owner, "__module__", None) or type(function).__module__
    # A built-in method belongs to the class that defines it, whoever derives from that.
    cls = owner if isinstance(owner, type) else type(owner)
    name = getattr(function, "__name__", "")
    return next((base for base in cls.__mro__ if name in vars(base)), type(owner)).__module__


def public_name(function: Any) -> str:
    """Such as `numpy.random.rand`: the module without its private parts, and the function."""
    package, *rest = module_of(function).split(".")
    parts = [package.lstrip("_"), *(part for part in rest[:1] if not part.startswith("_"))]
    if parts[0] == "numpy" and parts[1:] != ["random"]:
        parts = ["numpy"]
    return ".".join([*parts, getattr(function, "__name__", type(function).__name__)])


def _says_it_is_pure(function: Any) -> bool:
    """A module of oarlock's lists such functions and classes in `__pure__`, or sets it to True."""
    owner = getattr(function, "__objclass__", None) or type(getattr(function, "__self__", None))
    if type(function) is not FunctionType and issubclass(owner, _SELF_REPORTING):
        return True  # The extension tells the tracer of these itself.
    # A class may claim a public module, so its methods show where it is defined.
    members = vars(function).values() if isinstance(function, type) else [function]
    namespaces = [member.__globals__ for member in members if type(member) is FunctionType]
    namespaces.append(vars(sys.modules.get(module_of(function), sys)))
    name = getattr(function, "__qualname__", "").partition(".")[0]
    return any(
        declared is True or name in declared
        for declared in (namespace.get("__pure__", ()) for namespace in namespaces)
    )


def is_undeclared(function: object) -> bool:
    """Whether it is oarlock's, and neither its module nor the table above says what it does."""
    name = public_name(function)
    is_listed = name in _BY_NAME or name.rpartition(".")[0] in _BY_NAME
    return name.startswith("oarlock.") and not is_listed and not _says_it_is_pure(function)


def verdict_on(function: object) -> Verdict:
    name = public_name(function)
    if name in _BY_NAME:
        return _BY_NAME[name]
    if name.startswith("oarlock.") and _says_it_is_pure(function):
        return Verdict.PURE
    if (module := name.rpartition(".")[0]) in _BY_NAME:
        return _BY_NAME[module]
    package = name.partition(".")[0]
    if package in _PURE_PACKAGES or (
        isinstance(function, type) and issubclass(function, Exception)
    ):
        return Verdict.PURE
    return Verdict.VOLATILE if package in _VOLATILE_PACKAGES else Verdict.UNKNOWN


def is_pure_builtin(function: object) -> bool:
    is_builtin = isinstance(function, BuiltinFunctionType | FunctionType)
    return (
        is_builtin
        and not module_of(function).startswith("oarlock")
        and not hasattr(function, "__wrapped__")
        and verdict_on(function) is Verdict.PURE
    )


def reads_the_world(builtin: object) -> bool:
    """Whether a built-in function that a library calls draws a number, or reads a clock or file."""
    name = public_name(builtin)
    return name.startswith(("random.", "time.", "posix.", "io.open")) and name not in _HARMLESS


def names_a_generator(code: CodeType, module: str) -> bool:
    """Whether code of a package that is taken to be pure mentions a `random` module."""
    is_trusted = module.partition(".")[0] in _PURE_PACKAGES
    return is_trusted and "random" in code.co_names and code.co_name != "__getattr__"


def refuse_call(function: object) -> ConversionError:
    name = public_name(function).removeprefix("builtins.")
    verdict = verdict_on(function)
    if "random" in name:
        advice = DRAW_WITH_OPS
    elif verdict is Verdict.VOLATILE:
        advice = "Call it outside the converted function, and pass the result in"
    elif verdict is Verdict.LATER:
        advice = "It works in code that is converted, which needs source and no not_to_static"
    else:
        advice = "Call it outside the converted function"
    return refuse_name(name, advice)


def refuse_name(name: str, advice: str, location: Location | None = None) -> ConversionError:
    problem = f"{name} would run once, while converting, and not at each call. {advice}"
    return refusal(problem, location)


def check_opaque(value: object) -> None:
    """Refuse to use an outside object whose state neither the checks nor the heap can see."""
    cls = type(value)
    is_view = cls.__name__.startswith(("memoryview", "odict_"))
    if is_view or not all(map(_is_harmless, cls.__mro__)):
        raise refusal(
            f"conversion cannot see when this {cls.__name__} changes. Take what is needed from it "
            "outside the converted function, and pass that in"
        )


def _is_harmless(cls: type) -> bool:
    if objects.is_user_class(cls):
        return objects.is_written_in_python(cls)
    return cls.__module__.partition(".")[0].lstrip("_") in (*_PURE_PACKAGES, "oarlock")
