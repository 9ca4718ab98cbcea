"""Saving tensors, alone or in containers, as safetensors files. Nothing is ever unpickled.

The tensors are stored under their dotted paths, so a state dict is an ordinary safetensors file.
The metadata entry "oarlock" holds JSON: {"version": 1, "value": V}, where V is null, a bool, a
number, a string, {"tensor": name}, {"list": [V...]}, {"tuple": [V...]} or {"dict": [[key, V]...]}.
"""

import contextlib
import json
import os
import stat
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias, TypeVar

from oarlock import _C
from oarlock._dtype import DType
from oarlock._numpy import Array, np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import host_tensor

__all__ = ["load", "save"]

PathLike: TypeAlias = str | os.PathLike[str]
T = TypeVar("T")

_FORMAT_VERSION = 1
_METADATA_KEY = "oarlock"
_MAX_DEPTH = 100
_DTYPES = {
    "BOOL": DType.bool,
    "U8": DType.uint8,
    "I8": DType.int8,
    "I16": DType.int16,
    "I32": DType.int32,
    "I64": DType.int64,
    "F16": DType.float16,
    "BF16": DType.bfloat16,
    "F32": DType.float32,
    "F64": DType.float64,
}


def save(obj: object, path: PathLike) -> None:
    """Writes tensors, arrays, numbers, strings and None, in any nest of dicts, lists and tuples.

    The file at `path` is replaced whole or not at all.
    """
    tensors: dict[str, Tensor] = {}
    description = {"version": _FORMAT_VERSION, "value": _describe(obj, (), tensors)}
    write_tensors(tensors, path, {_METADATA_KEY: json.dumps(description)})


def load(path: PathLike) -> Any:
    """Reads what `save` wrote, or any safetensors file as a dict, onto the default device."""
    tensors, metadata = read_tensors(path)
    if _METADATA_KEY not in metadata:
        return tensors
    try:
        description = json.loads(metadata[_METADATA_KEY])
        version = description["version"]
        if version == _FORMAT_VERSION:
            return _rebuild(description["value"], tensors)
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{os.fspath(path)} has a corrupt description: {error!r:.200}") from None
    raise ValueError(
        f"{os.fspath(path)} has format version {version!r:.20}, and this oarlock reads version "
        f"{_FORMAT_VERSION}; upgrade oarlock"
    )


def _describe(value: object, path: tuple[str, ...], tensors: dict[str, Tensor]) -> object:
    """`value` as JSON. Its tensors go into `tensors`."""
    if len(path) > _MAX_DEPTH:
        raise ValueError(f"save: the value contains itself, or is nested over {_MAX_DEPTH} deep")
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, bool | int | float | str):
        return value
    if isinstance(value, Tensor | np.ndarray):
        name = ".".join(path).encode(errors="backslashreplace").decode() or "tensor"
        while name in tensors or name == "__metadata__":
            name += "_"
        tensors[name] = value if isinstance(value, Tensor) else host_tensor(value, None)
        return {"tensor": name}
    if isinstance(value, list | tuple):
        items = [_describe(item, (*path, str(index)), tensors) for index, item in enumerate(value)]
        return {"list" if isinstance(value, list) else "tuple": items}
    where = f" at {'.'.join(path)!r}" if path else ""
    if not isinstance(value, Mapping):
        hint = "; save its state_dict()" if hasattr(value, "state_dict") else ""
        raise TypeError(f"save: cannot store the {type(value).__name__}{where}{hint}")
    for key in value:
        if not isinstance(key, str | int):
            raise TypeError(f"save: a key must be a str or an int, got {key!r}{where}")
    return {"dict": [[k, _describe(v, (*path, str(k)), tensors)] for k, v in value.items()]}


def _rebuild(description: object, tensors: Mapping[str, Tensor]) -> object:
    match description:
        case None | bool() | int() | float() | str():
            return description
        case {"tensor": str(name)}:
            return tensors[name]
        case {"list": list(items)}:
            return [_rebuild(item, tensors) for item in items]
        case {"tuple": list(items)}:
            return tuple(_rebuild(item, tensors) for item in items)
        case {"dict": list(pairs)}:
            return {key: _rebuild(item, tensors) for key, item in pairs}
    raise ValueError(f"unknown value {description}")


def write_tensors(tensors: Mapping[str, Tensor], path: PathLike, metadata: dict[str, str]) -> None:
    """Writes a safetensors file, atomically."""
    import safetensors  # Here, to keep it out of the time of `import oarlock`.

    buffers: dict[str, Array] = {}  # Alive while the specs point into them.
    specs = {}
    for name, tensor in tensors.items():
        if tensor._layout != "strided":
            raise TypeError(f"save: {name!r} is sparse; save its indices and values, or to_dense()")
        buffers[name] = np.frombuffer(tensor._bytes(), np.uint8)
        specs[name] = safetensors.TensorSpec(
            dtype=tensor.dtype.name,
            shape=tensor.shape,
            data_ptr=buffers[name].ctypes.data,
            data_len=buffers[name].size,
        )
    with atomic_write(path) as temporary, open(temporary, "wb") as file:
        file.write(safetensors.serialize(specs, metadata))


def read_tensors(path: PathLike) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The tensors of a safetensors file, on the default device, and its metadata."""
    import safetensors

    with open(path, "rb") as file:
        content = file.read()
    try:
        entries = safetensors.deserialize(content)  # type: ignore[no-untyped-call]
    except safetensors.SafetensorError as error:
        is_pickle = content[:2] == b"PK" or (content[:1] == b"\x80" and content[-1:] == b".")
        cause = "it is a pickle, which oarlock never loads" if is_pickle else error
        raise ValueError(f"{os.fspath(path)} is not a whole safetensors file: {cause}") from None
    # From the same bytes, in case the file is being replaced. `deserialize` has checked them.
    header = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])
    del content

    tensors = {}
    while entries:
        name, entry = entries.pop()
        if entry["dtype"] not in _DTYPES:
            raise ValueError(f"{os.fspath(path)}: {name!r} has unsupported dtype {entry['dtype']}")
        dtype, place = _DTYPES[entry["dtype"]], _C.default_device()
        tensors[name] = _C.exchange.from_bytes(entry["data"], entry["shape"], dtype, place)
    return dict(sorted(tensors.items())), header.get("__metadata__") or {}


@contextlib.contextmanager
def atomic_write(path: PathLike) -> Iterator[str]:
    """Gives the name of a new file to fill, which replaces `path` if the block succeeds."""
    target = os.path.realpath(path)  # A link stays a link.
    if os.fspath(path).endswith(os.sep) or (os.path.exists(target) and not os.path.isfile(target)):
        raise ValueError(f"cannot save to {os.fspath(path)!r}, which is not a regular file")
    folder = os.path.dirname(target)
    os.makedirs(folder, exist_ok=True)
    temporary = os.path.join(folder, f".oarlock-{os.urandom(8).hex()}.tmp")
    os.close(os.open(temporary, os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o666))
    try:
        yield temporary
        _flush(temporary)
        with contextlib.suppress(FileNotFoundError):
            os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)
        raise
    _flush(folder)


def _flush(path: str) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
