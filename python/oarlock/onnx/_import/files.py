"""Reads a model, its types and its tensors, none of which are trusted."""

from __future__ import annotations

import math
import os
from pathlib import Path, PurePosixPath

import numpy as np
import onnx
from google.protobuf.message import DecodeError  # type: ignore[import-untyped]
from onnx import TensorProto, TypeProto

from oarlock import _ops
from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock._tensor.from_data import to_tensor
from oarlock.onnx._import.kinds import (
    Kind,
    OptionalKind,
    SequenceKind,
    TensorKind,
    UnsupportedError,
    element_of,
)

_DTYPES: dict[int, DType] = {
    TensorProto.BOOL: DType.bool,
    TensorProto.UINT8: DType.uint8,
    TensorProto.INT8: DType.int8,
    TensorProto.INT16: DType.int16,
    TensorProto.INT32: DType.int32,
    TensorProto.INT64: DType.int64,
    TensorProto.FLOAT16: DType.float16,
    TensorProto.BFLOAT16: DType.bfloat16,
    TensorProto.FLOAT: DType.float32,
    TensorProto.DOUBLE: DType.float64,
}
_CODES = {dtype: code for code, dtype in _DTYPES.items()}


def text(name: str | bytes) -> str:
    """Protobuf gives bytes for a string that is not UTF-8."""
    return name if isinstance(name, str) else name.decode(errors="backslashreplace")


def shown(name: str | bytes) -> str:
    """On one line, and with nothing that a terminal would act on."""
    return repr(text(name)[:200])[1:-1]


def read_model(path: Path) -> onnx.ModelProto:
    try:
        model: onnx.ModelProto = onnx.ModelProto.FromString(path.read_bytes())
    except DecodeError as error:
        raise ValueError(f"it is not an ONNX model, or is damaged or cut short ({error})") from None
    if not model.graph.output or not model.opset_import:
        raise ValueError("it is not an ONNX model, or is cut short: it has no outputs or no opset")
    return model


def dtype_of(code: int) -> DType:
    if code in _DTYPES:
        return _DTYPES[code]
    if code == TensorProto.UNDEFINED:
        raise ValueError("a tensor has no element type")
    is_named = code in TensorProto.DataType.values()
    name = TensorProto.DataType.Name(code).lower() if is_named else code
    raise UnsupportedError(f"the type {name}")


def kind_from(declared: TypeProto) -> Kind:
    match declared.WhichOneof("value"):
        case "tensor_type":
            tensor = declared.tensor_type
            sizes = [
                size.dim_value if size.HasField("dim_value") and size.dim_value >= 0 else None
                for size in tensor.shape.dim
            ]
            shape = tuple(sizes) if tensor.HasField("shape") else None
            return TensorKind(dtype_of(tensor.elem_type), shape)
        case "sequence_type":
            if isinstance(item := kind_from(declared.sequence_type.elem_type), TensorKind):
                return SequenceKind(item.dtype, item)
            raise UnsupportedError("a sequence of sequences or of optionals")
        case "optional_type":
            return OptionalKind(element_of(kind_from(declared.optional_type.elem_type)))
        case None:
            raise ValueError("it has no type")
        case other:
            raise UnsupportedError(f"the type {other.removesuffix('_type')}")


def as_proto(kind: Kind) -> TypeProto:
    if isinstance(kind, OptionalKind):
        return onnx.helper.make_optional_type_proto(as_proto(kind.element))
    if isinstance(kind, SequenceKind):
        item = kind.item or TensorKind(kind.dtype, None)
        return onnx.helper.make_sequence_type_proto(as_proto(item))
    return onnx.helper.make_tensor_type_proto(_CODES[kind.dtype], kind.shape)


def type_name(kind: Kind) -> str:
    """As ONNX's schemas spell it."""
    if isinstance(kind, OptionalKind):
        return f"optional({type_name(kind.element)})"
    code = _CODES[kind.dtype]
    tensor = f"tensor({TensorProto.DataType.Name(code).lower()})"
    return f"seq({tensor})" if isinstance(kind, SequenceKind) else tensor


def read_tensor(stored: TensorProto, model_path: Path) -> Tensor:
    dtype = dtype_of(stored.data_type)
    try:
        if any(size < 0 for size in stored.dims):
            raise ValueError(f"it has the shape {list(stored.dims)}")
        is_external = stored.data_location == TensorProto.EXTERNAL
        array = _external(stored, model_path) if is_external else onnx.numpy_helper.to_array(stored)
    except (ValueError, TypeError) as error:
        raise ValueError(f"the tensor '{shown(stored.name)}' cannot be read: {error}") from None
    if dtype is DType.bfloat16:
        return _ops.clone(_ops.reinterpret(to_tensor(array.view(np.int16), place="cpu"), dtype))
    return to_tensor(array.view(np.uint8) != 0 if dtype is DType.bool else array, dtype, "cpu")


def _external(stored: TensorProto, model_path: Path) -> np.ndarray:
    entries = {entry.key: text(entry.value) for entry in stored.external_data}
    location = entries.get("location", "")
    path = _within_folder(location, model_path)
    if not path.is_file():
        raise ValueError(f"its data should be in '{shown(location)}', but there is no such file")
    dtype, count = onnx.helper.tensor_dtype_to_np_dtype(stored.data_type), math.prod(stored.dims)
    offset, length = int(entries.get("offset", 0)), count * dtype.itemsize
    if int(entries.get("length", length)) != length:
        raise ValueError(f"it needs {length} bytes, but is given {int(entries['length'])}")
    if not 0 <= offset <= path.stat().st_size - length:
        raise ValueError(f"'{shown(location)}' does not have {length} bytes at offset {offset}")
    return np.fromfile(path, dtype, count, offset=offset).reshape(tuple(stored.dims))


def _within_folder(location: str, model_path: Path) -> Path:
    """A model that is a link, as in a hub's cache, also has the folder that it leads to."""
    given = PurePosixPath(location)
    if not given.is_absolute() and ".." not in given.parts:
        folders = [model_path.parent.resolve(), model_path.resolve().parent]
        paths = [Path(os.path.realpath(folder / given)) for folder in folders]
        path = paths[1] if not paths[0].exists() else paths[0]
        if any(map(path.is_relative_to, folders)):
            return path
    raise ValueError(f"its data is in '{shown(location)}', which is outside the model's folder")
