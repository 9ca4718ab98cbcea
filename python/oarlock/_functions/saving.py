"""Saving tensors, alone or in containers, as safetensors files, and loading them.

The tensors are stored under their dotted paths, so a state dict is an ordinary safetensors file.
The metadata entry "oarlock" holds JSON: {"version": 1, "value": V}, where V is null, a bool, a
number, a string, {"tensor": name}, {"list": [V...]}, {"tuple": [V...]} or {"dict": [[key, V]...]}.
"""

import contextlib
import io
import json
import os
import stat
import warnings
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeAlias

from oarlock import _C
from oarlock._dtype import DType
from oarlock._functions.sharded import listing, read_sharded
from oarlock._numpy import Array, np
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import host_tensor

__all__ = ["load", "save"]

PathLike: TypeAlias = str | os.PathLike[str]
Warn: TypeAlias = Callable[[str], None]

_FORMAT_VERSION = 1
_METADATA_KEY = "oarlock"
_MAX_DEPTH = 100
_MAX_INDEX_BYTES = 100_000_000

_PICKLE_STARTS = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_PYTORCH_STARTS = (b"PK\x03\x04", b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46")  # Since 1.6, and before.
_BEFORE_JSON = b" \t\r\n\0\xef\xbb\xbf\xfe\xff"  # White space and byte order marks.


def save(obj: object, path: PathLike, protocol: int = 4) -> None:
    """Writes tensors, arrays, numbers, strings and None, in any nest of dicts, lists and tuples.

    The file at `path` is replaced whole or not at all. It is no pickle, so it is the same for each
    `protocol` that Paddle takes.
    """
    if protocol not in (2, 3, 4):
        raise ValueError(f"save: protocol must be 2, 3 or 4, got {protocol!r}")
    tensors: dict[str, Tensor] = {}
    description = {"version": _FORMAT_VERSION, "value": _describe(obj, (), tensors)}
    target = os.path.realpath(path)
    if os.fspath(path).endswith(os.sep) or (os.path.exists(target) and not os.path.isfile(target)):
        raise ValueError(f"cannot save to {os.fspath(path)!r}, which is not a regular file")
    os.makedirs(os.path.dirname(target), exist_ok=True)
    _C.files.write_tensors(os.fsencode(target), tensors, {_METADATA_KEY: json.dumps(description)})


def load(path: PathLike) -> Any:
    """Reads what `save` or `paddle.save` wrote, onto the default device. It runs no code.

    Any other safetensors file, or the index of a model in several, gives a dict of tensors.
    """
    notes: list[str] = []
    value: Any
    with _opened(path) as (file, name):
        if _is_json(file):
            index = file.read(min(os.fstat(file.fileno()).st_size, _MAX_INDEX_BYTES + 1))
            if len(index) > _MAX_INDEX_BYTES:
                raise ValueError(f"{name} is over {_MAX_INDEX_BYTES} bytes, too long for an index")
            value = read_sharded(index, name, _read_shard, notes.append)
        else:
            value, metadata = _read_file(file, name)
            if _METADATA_KEY in metadata:
                value = _as_described(metadata[_METADATA_KEY], value, name, notes.append)
    for note in notes:
        warnings.warn(note, stacklevel=2)
    return value


@contextlib.contextmanager
def _opened(path: PathLike) -> Iterator[tuple[io.BufferedIOBase, str]]:
    """A file that can be read at any position, and its name."""
    with open(path, "rb") as file:
        name = os.fsdecode(file.name) if isinstance(file.name, bytes) else str(file.name)
        mode = os.fstat(file.fileno()).st_mode
        if stat.S_ISREG(mode):
            yield file, name
        elif stat.S_ISFIFO(mode):
            import shutil  # Here, to keep them out of the time of `import oarlock`.
            import tempfile

            with tempfile.TemporaryFile() as spooled:
                shutil.copyfileobj(file, spooled)
                spooled.seek(0)
                yield spooled, name
        else:
            raise ValueError(f"{name} is not a regular file")


def _start_unless_safetensors(file: io.BufferedIOBase) -> bytes:
    """Such a file starts with a length, whose low bytes could pass for the start of anything."""
    start = os.pread(file.fileno(), 4096, 0)
    return b"" if start[4:8] == bytes(4) and start[8:9] != b"\0" else start


def _is_json(file: io.BufferedIOBase) -> bool:
    return _start_unless_safetensors(file).lstrip(_BEFORE_JSON).startswith(b"{")


def _read_file(file: io.BufferedIOBase, name: str) -> tuple[Any, dict[str, str]]:
    """What it holds, and its metadata."""
    start = _start_unless_safetensors(file)
    if start.startswith(_PYTORCH_STARTS):
        raise ValueError(
            f"{name} is a zip archive or PyTorch's pickle, which oarlock never loads; use a "
            "safetensors file, or give set_state_dict the result of torch.load"
        )
    if start.startswith(_PICKLE_STARTS):
        from oarlock._functions.paddle_pickle import read_paddle_pickle

        return read_paddle_pickle(file, name), {}
    tensors, metadata = _C.files.read_tensors(file.fileno(), os.fsencode(name), _C.default_device())
    return dict(sorted(tensors.items())), metadata


def _read_shard(path: str) -> Mapping[str, object]:
    with _opened(path) as (file, name):
        content, _ = _read_file(file, name)
    if not isinstance(content, dict):
        raise ValueError(f"{path} holds a {type(content).__name__}, and a shard must be a dict")
    return content


def _as_described(text: str, tensors: dict[str, Tensor], path: str, warn: Warn) -> object:
    unlisted = dict(tensors)

    def take(name: str) -> Tensor:
        if name not in tensors:
            raise ValueError(f"it lists the tensor {name!r}, which the file lacks")
        unlisted.pop(name, None)
        return tensors[name]

    try:
        description = json.loads(text)
        version = description["version"]
        value = _rebuild(description["value"], take) if version == _FORMAT_VERSION else None
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise ValueError(f"{path} has a corrupt description: {error!r:.200}") from None
    if version != _FORMAT_VERSION:
        raise ValueError(
            f"{path} has format version {version!r:.20}, and this oarlock reads version "
            f"{_FORMAT_VERSION}; upgrade oarlock"
        )
    if unlisted:
        problem = f"the metadata of {path} does not list {listing(unlisted)}"
        if isinstance(value, dict) and not value.keys() & unlisted.keys():
            value.update(unlisted)
            warn(f"{problem}; added to the dict all the same")
        else:
            warn(f"{problem}; left out, as there is no place for that in what was saved")
    return value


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
        tensors[name] = _dense(value, name) if isinstance(value, Tensor) else _over(value)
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


def _dense(tensor: Tensor, name: str) -> Tensor:
    if tensor._layout != "strided":
        raise TypeError(f"save: {name!r} is sparse; save its indices and values, or to_dense()")
    _C.tracing.announce_read(tensor, "numpy")
    tensor._known_shape()  # Raises if it has no data.
    return tensor


def _over(array: Array) -> Tensor:
    """A tensor on the array's own memory, unless no tensor can be laid out like that."""
    dtype = array.dtype
    if dtype.kind in "biuf" and dtype.name in DType.__members__:
        regular = all(stride >= 0 and stride % dtype.itemsize == 0 for stride in array.strides)
        if regular and dtype.isnative and array.flags.aligned:
            return _C.files.view_of_array(array, DType[dtype.name])
    return host_tensor(array, None)


def _rebuild(description: object, take: Callable[[str], Tensor]) -> object:
    match description:
        case None | bool() | int() | float() | str():
            return description
        case {"tensor": str(name)}:
            return take(name)
        case {"list": list(items)}:
            return [_rebuild(item, take) for item in items]
        case {"tuple": list(items)}:
            return tuple(_rebuild(item, take) for item in items)
        case {"dict": list(pairs)}:
            return {key: _rebuild(item, take) for key, item in pairs}
    raise ValueError(f"unknown value {description}")
