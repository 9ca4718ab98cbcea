"""Reading the pickles that `paddle.save` writes, such as .pdparams and .pdopt files.

`pickle.Unpickler` can be told which classes to refuse, but it holds the bytes of every array until
the end, and a damaged file can crash it or make it fill the memory. So the few instructions that
arrays and plain containers need are carried out here. Nothing that a file names is imported or
called.
"""

import io
import pickletools
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from oarlock import _C, _ops
from oarlock._dtype import DType
from oarlock._numpy import np
from oarlock._tensor import Tensor

_NAMES_KEY = "StructuredToParameterName@@"
_SPLIT_KEY = "UnpackBigParamInfor@@"

_KNOWN_NAMES = {
    "_codecs.encode",
    "builtins.bytes",
    "builtins.eval",  # Of the text "data" alone, which is how Paddle stores a DenseTensor.
    "builtins.frozenset",
    "builtins.set",
    "builtins.tuple",
    "collections.OrderedDict",
    "numpy._core.multiarray._reconstruct",
    "numpy._core.multiarray.scalar",
    "numpy.dtype",
    "numpy.ndarray",
}
_OLD_MODULES = {"__builtin__": "builtins", "numpy.core.multiarray": "numpy._core.multiarray"}

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_EMPTY_CONTAINERS = {"EMPTY_LIST": list, "EMPTY_DICT": dict, "EMPTY_SET": set}
_LITERALS = {
    *("BININT", "BININT1", "BININT2", "INT", "LONG1", "LONG4", "BINFLOAT"),
    *("SHORT_BINUNICODE", "BINUNICODE", "BINUNICODE8", "SHORT_BINSTRING", "BINSTRING"),
    *("SHORT_BINBYTES", "BINBYTES", "BINBYTES8"),
}
_ATOM = bool | int | float | str | bytes | None

# An array's bytes are copied at most twice here, and once more if Paddle split it.
_COPIES_OF_THE_FILE = 3


@dataclass(eq=False)
class _Part:
    """What goes into making an array, and cannot be an entry itself."""

    name: str


class _Global(_Part):
    pass


class _EmptyArray(_Part):
    pass


@dataclass(eq=False)
class _ElementType(_Part):
    code: str  # Such as "f4".
    order: str = "="


@dataclass(eq=False)
class _Arguments(_Part):
    """A tuple with a part in it."""

    items: tuple[object, ...]


def read_paddle_pickle(file: io.BufferedIOBase, path: str) -> Any:
    try:
        return _Reader(file).read()
    except (ValueError, TypeError, OverflowError) as error:
        raise ValueError(f"{path} is a pickle that oarlock cannot load: {error}") from None


class _BoundedFile(io.BufferedIOBase):
    """A damaged length would otherwise be allocated before it is found to be too long."""

    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file = file
        self.size = file.seek(0, io.SEEK_END)
        file.seek(0)

    def read(self, size: int | None = -1, /) -> bytes:
        return self._file.read(min(size or 0, self.size))

    def tell(self) -> int:
        return self._file.tell()


class _Reader:
    def __init__(self, file: io.BufferedIOBase) -> None:
        self._file: Any = _BoundedFile(file)
        self._allowance: int = _COPIES_OF_THE_FILE * self._file.size
        self._stack: list[Any] = []
        self._outer_stacks: list[list[Any]] = []
        self._memo: dict[int, object] = {}
        self._memo_keys: dict[int, int] = {}  # By `id`.

    def read(self) -> Any:
        for instruction, argument, position in pickletools.genops(self._file):
            try:
                self._step(instruction.name, argument)
            except LookupError:
                raise ValueError(f"it is damaged at byte {position}") from None
        if len(self._stack) != 1 or self._outer_stacks or self._file.read(1):
            raise ValueError("it does not hold exactly one value")
        value = _entry(self._stack.pop())
        self._memo.clear()
        if isinstance(value, dict):
            self._join_split_tensors(value)
            _name_tensors(value)
        return value

    def _step(self, instruction: str, argument: Any) -> None:
        match instruction:
            case "PROTO" | "FRAME" | "STOP":
                pass
            case "MARK":
                self._outer_stacks.append(self._stack)
                self._stack = []
            case "MEMOIZE" | "BINPUT" | "LONG_BINPUT":
                self._remember(len(self._memo) if argument is None else argument, self._stack[-1])
            case "APPEND":
                self._add(list, self._take(1))
            case "SETITEM":
                self._add(dict, self._take(2))
            case "APPENDS":
                self._add(list, self._take_to_mark())
            case "SETITEMS":
                self._add(dict, self._take_to_mark())
            case "ADDITEMS":
                self._add(set, self._take_to_mark())
            case _:
                value = self._make(instruction, argument)
                self._stack.append(value)

    def _make(self, instruction: str, argument: Any) -> object:
        match instruction:
            case _ if instruction in _LITERALS:
                return argument
            case _ if instruction in _CONSTANTS:
                return _CONSTANTS[instruction]
            case _ if instruction in _EMPTY_CONTAINERS:
                return _EMPTY_CONTAINERS[instruction]()
            case "BINGET" | "LONG_BINGET":
                return self._memo[argument]
            case "TUPLE1" | "TUPLE2" | "TUPLE3":
                return _tuple(self._take(int(instruction[-1])))
            case "TUPLE":
                return _tuple(self._take_to_mark())
            case "FROZENSET":
                return frozenset(map(self._key, self._take_to_mark()))
            case "GLOBAL":
                return _global(*argument.split(" ", 1))
            case "STACK_GLOBAL":
                return _global(*self._take(2))
            case "REDUCE":
                return self._call(*self._take(2))
            case "BUILD":
                return self._build(*self._take(2))
        raise ValueError(f"it has the instruction {instruction}, which paddle.save does not write")

    def _take(self, count: int) -> list[Any]:
        return [self._stack.pop() for _ in range(count)][::-1]

    def _take_to_mark(self) -> list[Any]:
        items, self._stack = self._stack, self._outer_stacks.pop()
        return items

    def _remember(self, key: int, value: object) -> None:
        self._memo[key] = value
        self._memo_keys[id(value)] = key

    def _replace(self, old: object, new: object) -> None:
        key = self._memo_keys.pop(id(old), None)
        if key is not None and self._memo.get(key) is old:
            self._remember(key, new)

    def _release(self, used: object) -> None:
        """Keeps the memo from holding the bytes of an array, which nothing refers to twice."""
        self._replace(used, _Part("the contents of another array"))

    def _spend(self, size: int) -> None:
        self._allowance -= size
        if self._allowance < 0:
            raise ValueError("it unpacks to far more than its own size")

    def _bytes(self, data: bytes | str) -> bytes:
        self._spend(len(data))
        if len(data) > 1:  # Python shares shorter ones.
            self._release(data)
        return data.encode("latin-1") if isinstance(data, str) else data

    def _key(self, key: object) -> object:
        """Hashing tuples that are nested can take for ever, or overflow the stack."""
        members = key if isinstance(key, tuple) else [key]
        self._spend(len(members))
        if not all(isinstance(member, _ATOM) for member in members):
            raise ValueError("a key must be a number or a text, or a tuple of those")
        return key

    def _add(self, kind: type, items: list[Any]) -> None:
        container = self._stack[-1]
        if not isinstance(container, kind):
            raise ValueError(f"it adds entries to what is not a {kind.__name__}")
        if isinstance(container, dict):
            container.update(self._pairs(zip(items[::2], items[1::2], strict=True)))
        elif isinstance(container, list):
            container += map(_entry, items)
        elif isinstance(container, set):
            container.update(map(self._key, items))

    def _pairs(self, pairs: Iterable[Any]) -> dict[object, object]:
        return {self._key(key): _entry(value, key) for key, value in pairs}

    def _call(self, function: object, arguments: object) -> object:
        if not isinstance(function, _Global):
            raise ValueError(f"it calls a {type(function).__name__}")
        match function.name, _items(arguments):
            case "numpy._core.multiarray._reconstruct", [_Global("numpy.ndarray"), _, _]:
                return _EmptyArray("an array with no contents")
            case "numpy.dtype", [str(code), _, _]:
                return _ElementType("a numpy.dtype", code)
            case "numpy._core.multiarray.scalar", [_ElementType() as kind, bytes() | str() as data]:
                dtype = _numpy_dtype(kind)
                if dtype is None:
                    return _Part(f"a number of NumPy's type {kind.code!r:.20}")
                return np.frombuffer(self._bytes(data), dtype).item()
            case "builtins.tuple", [(str(name), Tensor() as tensor)]:
                vars(tensor)["name"] = name
                return tensor
            case "builtins.tuple", [_Arguments() as unreadable]:
                return _Part(unreadable.name)
            case "builtins.eval", ["data", {"data": Tensor() as tensor}]:
                return tensor
            case "_codecs.encode", [str(text), "latin1"]:
                self._release(arguments)
                return self._bytes(text)
            case "builtins.bytes", []:
                return b""
            case "builtins.set", [list(members)]:
                return set(map(self._key, members))
            case "builtins.frozenset", [list(members)]:
                return frozenset(map(self._key, members))
            case "collections.OrderedDict", []:
                return {}
        raise ValueError(f"it calls {function.name} for something other than an array or container")

    def _build(self, target: object, state: object) -> object:
        match target, _items(state):
            case _ElementType() as kind, [_, str(order), *_]:
                kind.order = order
                return kind
            case _EmptyArray(), [1, tuple(shape), _ElementType() as kind, by_column, data]:
                array = self._array(shape, kind, bool(by_column), data)
                self._release(state)
                self._replace(target, array)
                return array
        raise ValueError("it sets the state of something other than an array")

    def _array(
        self, shape: tuple[int, ...], kind: _ElementType, by_column: bool, data: object
    ) -> Tensor | _Part:
        stored = _numpy_dtype(kind)
        # NumPy has no bfloat16, so Paddle stores its bits.
        name = kind.code if stored is None else stored.name.replace("uint16", "bfloat16")
        if stored is None or name not in DType.__members__ or not isinstance(data, bytes | str):
            return _Part(f"an array of unsupported dtype {name:.20}")
        elements = np.frombuffer(self._bytes(data), stored).reshape(
            shape, order="F" if by_column else "C"
        )
        elements = np.ascontiguousarray(elements, stored.newbyteorder("="))
        return _C.exchange.from_bytes(elements, shape, DType[name], _C.default_device())

    def _join_split_tensors(self, state: dict[object, Any]) -> None:
        """With protocols 2 and 3, Paddle stores an array of a GiB or more in flat slices."""
        try:
            for key, split in state.pop(_SPLIT_KEY, {}).items():
                slices = [state.pop(self._key(name)) for name in split["slices"]]
                self._spend(sum(part.size * part.element_size() for part in slices))
                joined = _ops.concat([part.cpu() for part in slices])
                state[key] = _ops.reshape(joined, split["OriginShape"]).to(_C.default_device())
        except (LookupError, AttributeError) as error:
            raise ValueError(f"its {_SPLIT_KEY!r} does not fit it: {error!r:.200}") from None


def _name_tensors(state: dict[object, object]) -> None:
    """An optimizer's state refers to the parameters by these names."""
    names = state.pop(_NAMES_KEY, {})
    if not isinstance(names, dict):
        raise ValueError(f"its {_NAMES_KEY!r} is not a dict")
    for key, name in names.items():
        if isinstance(state.get(key), Tensor):
            vars(state[key])["name"] = name


def _global(module: object, name: object) -> _Global:
    if not (isinstance(module, str) and isinstance(name, str)):
        raise ValueError("it names a class by what is not a text")
    known = f"{_OLD_MODULES.get(module, module)}.{name}"
    if known not in _KNOWN_NAMES:
        raise ValueError(
            f"it refers to {module:.100}.{name:.100}, and only arrays and plain containers are read"
        )
    return _Global(known)


def _tuple(items: list[object]) -> object:
    part = next((item for item in items if isinstance(item, _Part)), None)
    return tuple(items) if part is None else _Arguments(part.name, tuple(items))


def _items(value: object) -> object:
    return value.items if isinstance(value, _Arguments) else value


def _entry(value: object, key: object = None) -> object:
    if isinstance(value, _Part):
        where = "it" if key is None else f"{key!r:.200}"
        raise ValueError(f"{where} holds {value.name}")
    return value


def _numpy_dtype(kind: _ElementType) -> "np.dtype[Any] | None":
    is_number = re.fullmatch(r"[<>|=][biufc]\d\d?", kind.order + kind.code)
    return np.dtype(kind.order + kind.code) if is_number else None
