"""From a finished graph to files."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import onnx
from onnx import helper

from oarlock._dtype import DType
from oarlock._tensor import Tensor
from oarlock.onnx._export.graph import Body, Graph, Step, Term, element_type

LARGEST_FILE = 2**31 - 2**20  # Protobuf's limit, less room for the headers of the weights.
_LARGEST_SMALL_TENSOR = 1024  # In bytes. Shape inference reads these, so they stay in the model.
_ALIGNMENT = 4096  # So that a runtime can map the data.


class Writer:
    def __init__(self, graph: Graph, size_names: dict[Term, list[str | None]]) -> None:
        """`size_names` has names for the unknown sizes of the graph's inputs and outputs."""
        self._graph, self._size_names = graph, size_names
        self._needed: set[Term] = set()

    def _info(self, term: Term) -> onnx.ValueInfoProto:
        shape: list[int | str | None] | None = None if term.sizes is None else list(term.sizes)
        for axis, name in enumerate(self._size_names.get(term, ())):
            if shape is not None and shape[axis] is None:
                shape[axis] = name
        make = (
            helper.make_tensor_sequence_value_info
            if term.is_sequence
            else helper.make_tensor_value_info
        )
        return make(term.name, element_type(term.dtype), shape)

    def _body(self, body: Body, name: str) -> onnx.GraphProto:
        """Without the nodes that no output needs."""
        self._needed.update(body.outputs)
        nodes, inner = [], []
        for step in reversed(body.steps):
            if not self._needed.isdisjoint(step.outputs):
                self._needed.update(term for term in step.inputs if term is not None)
                nodes.append(self._node(step))
                inner += [t for t in step.outputs if t.sizes is not None and t not in body.outputs]
        inputs, outputs = (list(map(self._info, terms)) for terms in (body.inputs, body.outputs))
        described = list(map(self._info, reversed(inner)))
        return helper.make_graph(nodes[::-1], name, inputs, outputs, value_info=described)

    def _node(self, step: Step) -> onnx.NodeProto:
        attributes = {
            key: self._body(value, f"{step.name}/{key}") if isinstance(value, Body) else value
            for key, value in step.attributes.items()
        }
        inputs = ["" if term is None else term.name for term in step.inputs]
        outputs = [term.name for term in step.outputs]
        return helper.make_node(step.op_type, inputs, outputs, step.name, **attributes)  # type: ignore[arg-type]

    def write(self, name: str, file: Path) -> None:
        opsets = [helper.make_opsetid("", self._graph.opset)]
        model = helper.make_model(
            self._body(self._graph.main, name),
            opset_imports=opsets,
            ir_version=helper.find_min_ir_version_for(opsets),
            producer_name="oarlock",
        )
        large: dict[Term, Tensor] = {}
        for term, tensor in self._graph.initializers.items():
            if term in self._needed and _size_of(tensor) > _LARGEST_SMALL_TENSOR:
                large[term] = tensor
            elif term in self._needed:
                _add_initializer(model, term).raw_data = _bytes_of(tensor).tobytes()
        self._check(model, list(large))

        file.parent.mkdir(parents=True, exist_ok=True)
        earlier, data = _data_files_of(file), None
        if model.ByteSize() + sum(_size_of(t) + 256 for t in large.values()) > LARGEST_FILE:
            data = _write_data(model, large, file)
        else:
            for term, tensor in large.items():
                _add_initializer(model, term).raw_data = _bytes_of(tensor).tobytes()
        try:
            with _draft_of(file) as draft:
                draft.write(model.SerializeToString())
                _publish(draft, file)
        except Exception:
            if data is not None and data not in earlier:
                data.unlink()
            raise
        for unused in earlier - {data}:
            unused.unlink()

    def _check(self, model: onnx.ModelProto, weights: list[Term]) -> None:
        """With the large weights as inputs, so that nothing copies them."""
        count = len(model.graph.input)
        model.graph.input.extend(map(self._info, weights))
        onnx.checker.check_model(model, full_check=True)
        del model.graph.input[count:]


def _size_of(tensor: Tensor) -> int:
    return tensor.size * tensor.dtype.itemsize


def _bytes_of(tensor: Tensor) -> memoryview:
    array = tensor.numpy().reshape(-1)
    if tensor.dtype is DType.bfloat16:  # NumPy has it as the upper halves of float32.
        array = (array.view(np.uint32) >> 16).astype(np.uint16)
    return array.view(np.uint8).data


def _add_initializer(model: onnx.ModelProto, term: Term) -> onnx.TensorProto:
    entry: onnx.TensorProto = model.graph.initializer.add(name=term.name, dims=term.known)
    entry.data_type = element_type(term.dtype)
    return entry


def _data_files_of(file: Path) -> set[Path]:
    pattern = re.compile(re.escape(file.name) + r"\.[0-9a-f]{16}\.data")
    return {other for other in file.parent.iterdir() if pattern.fullmatch(other.name)}


def _write_data(model: onnx.ModelProto, weights: dict[Term, Tensor], file: Path) -> Path:
    """Its name has its digest, so the old model keeps its own data until the new one is there."""
    digest, offsets = hashlib.sha256(), []
    with _draft_of(file) as draft:
        for tensor in weights.values():
            draft.write(bytes(-draft.tell() % _ALIGNMENT))
            offsets.append(draft.tell())
            elements = _bytes_of(tensor)
            digest.update(f"{len(elements)}:".encode())
            digest.update(elements)
            draft.write(elements)
        data = file.with_name(f"{file.name}.{digest.hexdigest():.16}.data")
        for (term, tensor), offset in zip(weights.items(), offsets, strict=True):
            entry = _add_initializer(model, term)
            entry.data_location = onnx.TensorProto.EXTERNAL
            where = {"location": data.name, "offset": offset, "length": _size_of(tensor)}
            for key, value in where.items():
                entry.external_data.add(key=key, value=str(value))
        _publish(draft, data)
    return data


@contextlib.contextmanager
def _draft_of(file: Path) -> Iterator[BinaryIO]:
    path = file.with_name(f"{secrets.token_hex(8)}.partial")
    try:
        with path.open("xb") as draft:
            yield draft
    finally:
        path.unlink(missing_ok=True)


def _publish(draft: BinaryIO, file: Path) -> None:
    draft.flush()
    os.fsync(draft.fileno())
    os.replace(draft.name, file)
