"""The objects that a call can reach, and what they held before it."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
import zlib
from collections.abc import Iterator
from types import CodeType, FunctionType, MemberDescriptorType, MethodType, ModuleType
from typing import Any

import numpy as np

from oarlock._tensor import Tensor
from oarlock.jit._errors import is_user_module

_PLAIN = (type(None), bool, int, float, complex, str, bytes, np.generic, enum.Enum)
_SEQUENCES = (list, tuple, collections.deque)
# The classes from these hold the user's data, although they are not the user's.
_DATA_MODULES = (
    "argparse",
    "collections",
    "oarlock.distributed._data_parallel",
    "oarlock.nn",
    "oarlock.optimizer",
    "types",
)


def is_plain(value: object) -> bool:
    """Whether its type and its repr say all that there is to it."""
    return isinstance(value, (*_PLAIN, _Version))


def parts_of(value: Any) -> dict[str, object]:
    """What `value` holds, by the text that would follow its name: `.weight`, `[0]`."""
    if is_plain(value) or isinstance(value, Tensor | ModuleType | FunctionType):
        return {}
    if isinstance(value, type):
        return _named(vars(value)) if is_user_module(value.__module__) else {}
    parts: dict[str, object] = {}
    if isinstance(value, dict):
        for index, (key, item) in enumerate(dict.items(value)):
            parts[f"[{key!r}]" if is_plain(key) else f"[key {index}]"] = item
    elif isinstance(value, _SEQUENCES):
        base: Any = next(base for base in _SEQUENCES if isinstance(value, base))
        parts = {f"[{index}]": item for index, item in enumerate(base.__iter__(value))}
    elif isinstance(value, set | frozenset):
        return {" (its members)": ", ".join(sorted(map(repr, filter(is_plain, value))))}
    module = str(type(value).__module__)
    if is_user_module(module) or module.startswith(_DATA_MODULES):
        parts |= _named(_attributes(value))
    return parts


def _named(attributes: Any) -> dict[str, object]:
    return {f".{name}": item for name, item in attributes.items() if name != "__slotnames__"}


def _attributes(value: object) -> dict[str, object]:
    found = dict(object.__getattribute__(value, "__dict__")) if type(value).__dictoffset__ else {}
    for base in type(value).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            try:
                if isinstance(slot, MemberDescriptorType):
                    found[name] = slot.__get__(value)
            except AttributeError:
                continue
    return found


def _names_in(code: CodeType) -> Iterator[str]:
    yield from filter(str.isidentifier, code.co_names)  # pytest adds others, for its asserts.
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)


class Variables:
    """The closure of a function, and the globals that its code names."""

    def __init__(self, function: FunctionType) -> None:
        self._function = function
        is_users = is_user_module(function.__globals__.get("__name__"))
        self._names = list(dict.fromkeys(_names_in(function.__code__))) if is_users else []

    def now(self) -> dict[str, object]:
        function = self._function
        found = {name: function.__globals__[name] for name in self._in(function.__globals__)}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            try:
                found[name] = cell.cell_contents
            except ValueError:
                continue
        for name, value in list(found.items()):
            if isinstance(value, ModuleType) and is_user_module(value.__name__):
                found |= {f"{name}.{part}": vars(value)[part] for part in self._in(vars(value))}
        return found

    def _in(self, namespace: dict[str, object]) -> list[str]:
        return [name for name in self._names if name in namespace]


@dataclasses.dataclass
class Holder:
    """An object that is older than the call."""

    name: str
    value: Any
    before: dict[str, object] = dataclasses.field(init=False)

    def __post_init__(self) -> None:
        self.before = self.now()

    def now(self) -> dict[str, object]:
        value = self.value
        if isinstance(value, Variables):
            return value.now()
        if isinstance(value, Tensor):
            grad = value.grad if value.is_leaf else None
            return {
                "": _Version.of(value),
                ".stop_gradient": value.stop_gradient,
                ".grad": None if grad is None else _Version.of(grad),
            }
        if isinstance(value, np.ndarray):
            return {"": _Version(value, id(value), zlib.crc32(value.tobytes()))}
        return parts_of(value)

    def changed(self) -> dict[str, object]:
        """The parts that are not as they were. One that is gone is ABSENT."""
        now = self.now()
        return {
            part: held.owner if isinstance(held, _Version) else held
            for part in self.before | now
            if not _is_same(self.before.get(part, ABSENT), held := now.get(part, ABSENT))
        }


@dataclasses.dataclass(frozen=True)
class _Version:
    """Stands for the elements of a tensor or an array, which are read only if they change."""

    owner: object = dataclasses.field(repr=False)  # Kept, so that nothing takes its identity.
    identity: int
    writes: int

    @staticmethod
    def of(tensor: Tensor) -> _Version:
        return _Version(tensor, tensor._storage_identity, tensor._version)


class _Absent(enum.Enum):
    ABSENT = enum.auto()

    def __repr__(self) -> str:
        return "nothing"


ABSENT = _Absent.ABSENT


def _is_same(a: object, b: object) -> bool:
    return a is b or (is_plain(a) and type(a) is type(b) and repr(a) == repr(b))


def _code_behind(value: Any) -> list[object]:
    """What may run when `value` is called, or when its attributes are used."""
    if isinstance(value, MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, functools.partial):
        return [value.func, value.args, value.keywords]
    if isinstance(value, property):
        return [value.fget, value.fset]
    if isinstance(value, FunctionType):
        return [Variables(value), value.__defaults__, value.__kwdefaults__]
    if isinstance(value, type):
        return list(value.__bases__)
    if is_user_module(type(value).__module__):
        return [type(value)]
    is_wrapper = callable(value) or isinstance(value, classmethod)
    return [getattr(value, "__wrapped__", None)] if is_wrapper else []


def holders_from(roots: dict[str, object]) -> dict[int, Holder]:
    """By id, and each under its shortest name."""
    holders: dict[int, Holder] = {}
    pending = collections.deque(roots.items())
    while pending:
        name, value = pending.popleft()
        if id(value) in holders or is_plain(value) or isinstance(value, ModuleType):
            continue
        if isinstance(value, type | Variables):
            name = getattr(value, "__name__", "")
        holder = holders[id(value)] = Holder(name, value)
        pending += [(name + part, held) for part, held in holder.before.items()]
        pending += [(name, code) for code in _code_behind(value)]
    return holders
